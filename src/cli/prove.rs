//! `yoke prove`: runs everything that the gate cannot, and writes the evidence.

use super::common::{Exit, FormatArgs, RangeArgs, note_if_dirty, tell};
use anyhow::{Context, Result};
use std::path::PathBuf;
use yoke_core::change::Repo;
use yoke_core::domain::shard::Shard;
use yoke_core::domain::text::printable;
use yoke_core::domain::{CheckName, CheckResult, Note, Outcome, Report, evidence};
use yoke_core::output::text::{DIM, paint};
use yoke_core::rules;

/// Run the test proof, the QA rules and the UI review, and write the evidence for the gate
#[derive(clap::Args)]
#[command(
    after_help = "The exit status is 0 once the evidence is written, whatever it shows: the gate gives the verdict.

Examples:
  yoke prove
  yoke prove --base origin/main --out /tmp/evidence
  yoke prove --shard 2/4"
)]
pub(super) struct Args {
    #[command(flatten)]
    range: RangeArgs,
    /// Take the change from this payload of a `pull_request` event
    #[arg(long, value_name = "FILE", conflicts_with_all = ["base", "head", "task", "body"])]
    event: Option<PathBuf>,
    /// The folder for evidence.json [default: .git/yoke/evidence]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run only the I-th of N shares of the stacks, as one job of a matrix
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    output: FormatArgs,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let repo = Repo::here()?;
    let input = match &args.event {
        Some(payload) => yoke_prove::event::input(&repo, payload)?,
        None => Some(args.range.input()?),
    };
    let Some(mut input) = input else {
        tell("The edit changes nothing that is run, so the earlier evidence stands.\n");
        return Ok(Exit::Passed);
    };
    note_if_dirty(&input);
    let out = args
        .out
        .clone()
        .unwrap_or_else(|| repo.git().path().join("yoke/evidence"));
    std::fs::create_dir_all(&out)
        .with_context(|| format!("cannot make the folder {}", out.display()))?;
    let shard = args.shard.unwrap_or(Shard::WHOLE);
    input.evidence = Some(yoke_prove::prove_shard(&input, shard, &out, &progress)?);
    let mut checks = yoke_checks::run(&input, |name| *name == CheckName::TDD);
    checks.extend(
        [
            yoke_checks::qa::member(&input)?,
            yoke_checks::ui::member(&input)?,
        ]
        .into_iter()
        .flatten(),
    );
    if shard != Shard::WHOLE {
        checks.iter_mut().for_each(leave_to_the_gate);
    }
    if checks.is_empty() {
        checks.push(CheckResult::not_run(
            "prove",
            "this change affects no stack, `verify` command, QA rule or page",
        ));
    }
    checks.extend(yoke_checks::run(&input, |name| {
        *name == CheckName::SHORTCUT
    }));
    args.output.report(&Report {
        task: input.item().map(|item| item.id.clone()),
        checks,
    })?;
    tell(&printable(&format!(
        "Wrote {}\n",
        out.join(evidence::FILE).display()
    )));
    Ok(Exit::Passed)
}

/// One shard lacks the runs of the others, which is no fault. Its findings are still shown.
fn leave_to_the_gate(check: &mut CheckResult) {
    if matches!(check.outcome, Outcome::CouldNotRun { .. }) {
        let reason = "the other shards, which the gate joins with this one".into();
        check.outcome = Outcome::Waiting { reason };
        check
            .notes
            .retain(|note| matches!(note, Note::Table { .. }));
        check
            .findings
            .retain(|finding| finding.rule != rules::TDD_UNTESTED.name);
        check.lines = None;
    }
}

pub(super) fn progress(line: &str) {
    tell(&format!("{}\n", paint(DIM, line)));
}
