//! `yoke baselines`

use super::common::{Exit, RangeArgs, confirm, say};
use anyhow::Result;
use std::path::PathBuf;
use yoke_core::domain::short;
use yoke_core::domain::text::{count, printable};
use yoke_prove::ui::Approval;

/// Keep the approved screenshots that pages are compared with
#[derive(clap::Args)]
#[command(after_help = "Example:\n  yoke baselines approve")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Approve(Approve),
}

/// Make the new and changed screenshots of the UI report the baselines
///
/// Commits exactly the images that the report shows, to the state branch. Your work tree and your
/// branch stay as they are. On a pull request, comment `/yoke approve-baselines` instead.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  yoke review ui
  yoke baselines approve
  yoke baselines approve --from ~/Downloads/yoke-evidence --head origin/new-page")]
struct Approve {
    /// A folder from `yoke prove`, such as a run's unpacked artifact [default: the last `yoke review ui`]
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    range: RangeArgs,
}

pub(super) fn run(
    Args {
        command: Command::Approve(args),
    }: Args,
) -> Result<Exit> {
    let approval = Approval::prepare(args.range.input()?, args.from.as_deref())?;
    if approval.images.is_empty() {
        say("No screenshot waits for approval.\n")?;
        return Ok(Exit::Passed);
    }
    let list: String = approval
        .images
        .keys()
        .map(|path| format!("  {path}\n"))
        .collect();
    say(&printable(&format!(
        "As shown in {}:\n{list}",
        approval.report.display()
    )))?;
    let images = count(approval.images.len(), "baseline");
    if !confirm(&format!("Approve {images}?"), args.yes)? {
        say("Nothing was approved.\n")?;
        return Ok(Exit::Failed);
    }
    let (commit, branch) = (approval.commit()?.to_string(), approval.branch());
    let next = format!("For the gate to see it, run `git push origin {branch}`.");
    say(&printable(&format!(
        "Committed {images} to {branch} as {}. {next}\n",
        short(&commit)
    )))?;
    Ok(Exit::Passed)
}
