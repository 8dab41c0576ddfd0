//! `yoke replay`.

use super::common::{Exit, tell};
use super::documents::Output;
use crate::setup::replay::{self, Options, Replay, Replayed};
use anyhow::Result;
use serde_json::{Value, json};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};
use yoke_core::change::Repo;
use yoke_core::domain::text::{clip, count, one_line, printable};
use yoke_core::domain::{Finding, ReportVerdict, Severity, short};
use yoke_core::output::text::{BAD, BOLD, CAUTION, DIM, paint, table};

/// Without `--all`, so many changes are listed, and so many findings of each.
const CHANGES_SHOWN: usize = 10;
const FINDINGS_SHOWN: usize = 2;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

/// Show what the gate would have said of the last merged changes. Writes nothing, runs no tests, calls no model
#[derive(clap::Args)]
#[command(
    after_help = "It judges by the settings in your work tree, so edit them and replay to see the effect.
It exits 0 whatever the verdicts, and 2 if a change could not be judged.

Examples:
  yoke replay
  yoke replay -n 500 --tdd
  yoke replay --base origin/release --format json"
)]
pub(super) struct Args {
    /// How many changes to judge
    #[arg(short = 'n', long, value_name = "N", default_value = "100")]
    count: NonZeroUsize,
    /// The branch whose history is read [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Also apply the rules about tests that `yoke init` would turn on
    #[arg(long)]
    tdd: bool,
    /// List every finding, warnings too
    #[arg(long, short)]
    all: bool,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let options = Options {
        base: args.base.as_deref(),
        count: args.count.get(),
        with_stack: args.tdd,
    };
    let mut told = Instant::now();
    let replay = replay::replay(&Repo::here()?, &options, &mut |done, total| {
        if told.elapsed() >= PROGRESS_INTERVAL {
            told = Instant::now();
            tell(&format!("replaying: {done} of {total}\n"));
        }
    })?;
    args.output.print(&as_json(&replay), || {
        [listed(&replay, args.all), rules(&replay), totals(&replay)].concat()
    })?;
    if replay.cut_short {
        tell(&format!(
            "{}: the clone is shallow; `git fetch --unshallow` brings more.\n",
            paint(CAUTION, "note")
        ));
    }
    Ok(
        if with_verdict(&replay, ReportVerdict::Error).next().is_some() {
            Exit::CouldNotRun
        } else {
            Exit::Passed
        },
    )
}

fn with_verdict(replay: &Replay, verdict: ReportVerdict) -> impl Iterator<Item = &Replayed> {
    replay
        .changes
        .iter()
        .filter(move |change| change.report.overall() == verdict)
}

fn as_json(replay: &Replay) -> Value {
    let verdicts = [
        ReportVerdict::Pass,
        ReportVerdict::Bounce,
        ReportVerdict::Escalate,
        ReportVerdict::Error,
    ]
    .map(|verdict| (verdict.name(), with_verdict(replay, verdict).count()));
    let changes: Value = replay.changes.iter().map(change_as_json).collect();
    json!({ "verdicts": Value::from_iter(verdicts), "rules": replay.by_rule(), "changes": changes })
}

fn change_as_json(change: &Replayed) -> Value {
    json!({
        "commit": change.commit.to_string(),
        "base": change.base.to_string(),
        "head": change.head.to_string(),
        "title": change.title,
        "task": change.report.task,
        "verdict": change.report.overall(),
        "error": change.report.failure().map(|(_, reason)| reason),
        "findings": change.findings(Severity::Info),
    })
}

fn listed(replay: &Replay, all: bool) -> String {
    let (least, most_changes, most_findings) = if all {
        (Severity::Warning, usize::MAX, usize::MAX)
    } else {
        (Severity::Error, CHANGES_SHOWN, FINDINGS_SHOWN)
    };
    let mut changes = Vec::from_iter(&replay.changes);
    changes.retain(|change| !change.report.passed() || !change.findings(least).is_empty());
    let mut out = String::new();
    for change in changes.iter().take(most_changes) {
        let verdict = paint(
            if change.report.passed() { CAUTION } else { BAD },
            change.report.overall().name(),
        );
        let title = printable(&clip(&one_line(&change.title), 80));
        out += &format!(
            "{verdict} {} {title}\n",
            paint(BOLD, short(&change.commit.to_string()))
        );
        out.extend(
            change
                .report
                .failure()
                .map(|(_, reason)| printable(&format!("  {}\n", one_line(reason)))),
        );
        let findings = change.findings(least);
        out.extend(
            findings
                .iter()
                .take(most_findings)
                .map(|finding| line(finding)),
        );
        if findings.len() > most_findings {
            out += &format!("  and {} more\n", findings.len() - most_findings);
        }
        out.push('\n');
    }
    if changes.len() > most_changes {
        out += &format!(
            "And {} more; `--all` lists them.\n\n",
            changes.len() - most_changes
        );
    }
    out
}

fn line(finding: &Finding) -> String {
    let place = finding
        .place()
        .map_or(String::new(), |place| format!(" {place}"));
    let said = printable(&one_line(&format!("{place}: {}", finding.message)));
    let gap = if place.is_empty() { "" } else { " " };
    format!("  {}{gap}{said}\n", paint(DIM, &one_line(&finding.rule)))
}

fn rules(replay: &Replay) -> String {
    let mut rows = Vec::new();
    for counted in replay.by_rule() {
        rows.push(vec![
            counted.rule,
            counted.severity.name().into(),
            counted.changes.to_string(),
            counted.findings.to_string(),
            short(&counted.latest).into(),
        ]);
    }
    if rows.is_empty() {
        String::new()
    } else {
        table(
            &["rule", "severity", "changes", "findings", "latest"],
            &rows,
        ) + "\n"
    }
}

fn totals(replay: &Replay) -> String {
    if replay.changes.is_empty() {
        return "There is nothing to replay: the branch has no commit but its first.\n".into();
    }
    let warned = with_verdict(replay, ReportVerdict::Pass)
        .filter(|change| !change.findings(Severity::Warning).is_empty())
        .count();
    let mut parts = vec![format!(
        "{} would have passed ({warned} with a warning)",
        with_verdict(replay, ReportVerdict::Pass).count()
    )];
    for (verdict, word) in [
        (ReportVerdict::Bounce, "bounced"),
        (ReportVerdict::Escalate, "escalated"),
        (ReportVerdict::Error, "could not be judged"),
    ] {
        let n = with_verdict(replay, verdict).count();
        if n > 0 {
            parts.push(format!("{n} {word}"));
        }
    }
    let totals = paint(
        BOLD,
        &format!(
            "Of {}, {}.",
            count(replay.changes.len(), "change"),
            parts.join(", ")
        ),
    );
    let more = if replay.stack_left_out {
        " `--tdd` adds the rules about tests that `yoke init` turns on."
    } else {
        ""
    };
    format!("{totals}\nNo test was run and no model asked.{more}\n")
}
