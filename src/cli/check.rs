//! `yoke check`.

use super::common::{Exit, FormatArgs, WorkArgs};
use anyhow::Result;
use yoke_council::provider::Models;
use yoke_gate::local;

/// Judge a branch as the gate would. It runs no tests and writes nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  yoke check
  yoke check --uncommitted
  yoke check --base origin/release --task DEMO-001
  yoke check --only secret,scope --format sarif > yoke.sarif")]
pub(super) struct Args {
    #[command(flatten)]
    work: WorkArgs,
    /// Run only these: policy, secret, work, prd, plan, scope, tdd, shortcut, council
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    only: Vec<String>,
    #[command(flatten)]
    output: FormatArgs,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let mut input = args.work.input()?;
    super::issues::bind(&mut input)?;
    let judge = || local::judge(&input, &args.only, &Models::from_env(true));
    let report = args.work.noting_the_rest(&input, judge)?;
    input.change.repo.ensure_all_was_fetched()?;
    args.output.report(&report)
}
