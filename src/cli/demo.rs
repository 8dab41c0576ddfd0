//! `yoke demo`.

use super::common::{Exit, say};
use super::{Cli, dispatch};
use crate::setup::demo;
use anyhow::{Context, Result, bail};
use clap::Parser;
use std::path::PathBuf;
use yoke_core::output::text::{BOLD, paint};

/// Watch the gate judge five pull requests in a sample repository. Needs no token, key or network
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  yoke demo\n  yoke demo sample-shop")]
pub(super) struct Args {
    /// A new or empty folder for the repository [default: a temporary one, which is kept]
    folder: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let root = match args.folder {
        Some(folder)
            if folder
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_some()) =>
        {
            bail!("{} is not empty; name a new folder", folder.display())
        }
        Some(folder) => folder,
        None => tempfile::Builder::new()
            .prefix("yoke-demo-")
            .tempdir()
            .context("cannot make a temporary folder")?
            .keep(),
    };
    demo::run(&root, &say)?;
    let folder = root.display().to_string();
    std::env::set_current_dir(&root).with_context(|| format!("cannot enter {folder}"))?;
    for line in ["yoke state log DEMO-002", "yoke state status --all"] {
        say(&format!(
            "\n{}\n",
            paint(BOLD, &format!("▶ The trail on main: {line}"))
        ))?;
        dispatch(Cli::try_parse_from(line.split(' '))?.command)?;
    }
    let folder =
        shlex::try_quote(&folder).context("the folder's name cannot be typed in a shell")?;
    say(&format!(
        "\n{}\n  cd {folder}\n  yoke state log DEMO-003\n  yoke state verify\n  yoke check --head cloverleaf/DEMO-001\n",
        paint(BOLD, "▶ The repository is yours to explore:")
    ))?;
    Ok(Exit::Passed)
}
