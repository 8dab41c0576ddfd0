//! `yoke check`.

use super::common::{Exit, FormatArgs, RangeArgs, tell};
use anyhow::Result;
use yoke_checks::CheckInput;
use yoke_core::output::text::{CAUTION, paint};
use yoke_council::provider::Models;
use yoke_gate::local;

/// Judge a branch as the gate would. Reads commits only: it runs no tests and writes nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  yoke check
  yoke check --base origin/release --task DEMO-001
  yoke check --only secret,scope --format sarif > yoke.sarif")]
pub(super) struct Args {
    #[command(flatten)]
    range: RangeArgs,
    /// Run only these: policy, secret, work, prd, plan, scope, tdd, shortcut, council
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    only: Vec<String>,
    #[command(flatten)]
    output: FormatArgs,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let input = args.range.input_with_issues()?;
    warn_of_empty(&input);
    let report = local::judge(&input, &args.only, &Models::from_env(true))?;
    input.change.repo.ensure_all_was_fetched()?;
    args.output.report(&report)
}

pub(super) fn warn_of_empty(input: &CheckInput) {
    if input.change.commits.is_empty() {
        tell(&format!(
            "{}: the head has no commit that the base lacks. Commit your work on a branch, or name a --base.\n",
            paint(CAUTION, "note")
        ));
    }
}
