//! `yoke preflight`.

use super::common::{Exit, say};
use crate::setup::preflight;
use anyhow::Result;
use yoke_core::input;
use yoke_core::output::{checklist, json};

/// Check that the repository is ready for a release. Changes nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  yoke preflight
  yoke preflight --release 2.1.0 --json")]
pub(super) struct Args {
    /// The version to release [default: that of Cargo.toml, package.json, pyproject.toml, composer.json or VERSION]
    #[arg(long, value_name = "VERSION")]
    release: Option<String>,
    /// Trust the trail's history up to this commit, as `yoke state verify --since` does
    #[arg(long, value_name = "REF")]
    since: Vec<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct WithVersion<'a> {
    #[serde(flatten)]
    report: json::JsonReport<'a>,
    version: Option<String>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let (version, found) = preflight::examine(args.release, &args.since)?;
    if args.json {
        let report = json::render(&found);
        say(&input::json_pretty(&WithVersion { report, version })?)?;
    } else {
        say(&checklist::render(&found))?;
    }
    Ok(Exit::of(&found))
}
