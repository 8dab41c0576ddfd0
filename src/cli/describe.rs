//! What Yoke says of itself to other programs: `yoke completions` and `yoke schema`.

use super::Cli;
use super::common::{Exit, say};
use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use schemars::generate::SchemaSettings;
use yoke_core::input;
use yoke_core::policy::Settings;

/// Print a script that completes Yoke's commands in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  yoke completions bash > ~/.local/share/bash-completion/completions/yoke
  yoke completions zsh > ~/.zfunc/_yoke
  yoke completions fish > ~/.config/fish/completions/yoke.fish")]
pub(super) struct Completions {
    shell: Shell,
}

/// Print the JSON Schema of .yoke/gate.yaml
#[derive(clap::Args)]
#[command(after_help = "Example:\n  yoke schema > gate.schema.json")]
pub(super) struct Schema {}

pub(super) fn completions(args: Completions) -> Result<Exit> {
    // The generator panics when a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "yoke", &mut script);
    say(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Passed)
}

pub(super) fn schema(_: Schema) -> Result<Exit> {
    // Editors' YAML support is surest with draft 7.
    let schema = SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<Settings>();
    say(&input::json_pretty(&schema)?)?;
    Ok(Exit::Passed)
}
