//! `yoke replay`.

use super::common::{Exit, tell};
use super::documents::Output;
use crate::setup::replay::{self, Options, Replay, Replayed};
use anyhow::Result;
use serde_json::{Value, json};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use yoke_core::change::Repo;
use yoke_core::domain::text::{clip, count, one_line, printable};
use yoke_core::domain::{Finding, ReportVerdict, Severity, short};
use yoke_core::output::text::{BAD, BOLD, CAUTION, DIM, paint, table};
use yoke_core::policy::extends::Extended;
use yoke_core::policy::gate::{Mode, Required};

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
  yoke replay --settings stricter.yaml
  yoke replay --base origin/release --format json"
)]
pub(super) struct Args {
    /// How many changes to judge
    #[arg(short = 'n', long, value_name = "N", default_value = "100")]
    count: NonZeroUsize,
    /// The branch whose history is read [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Judge by this file, in place of .yoke/gate.yaml
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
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
        settings: args.settings.as_deref(),
    };
    let mut told = Instant::now();
    let replay = replay::replay(&Repo::here()?, &options, &mut |done, total| {
        if told.elapsed() >= PROGRESS_INTERVAL {
            told = Instant::now();
            tell(&format!("replaying: {done} of {total}\n"));
        }
    })?;
    args.output.print(&as_json(&replay), || {
        [
            listed(&replay, args.all),
            rules(&replay),
            without_a_person(&replay),
            totals(&replay),
        ]
        .concat()
    })?;
    if let Some(note) = replay.policy.extended.as_ref().and_then(Extended::note) {
        tell(&format!(
            "{}: {}\n",
            paint(CAUTION, "note"),
            printable(&note)
        ));
    }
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

fn how_many(replay: &Replay, counts: impl Fn(&Replayed) -> bool) -> usize {
    replay
        .changes
        .iter()
        .filter(|change| counts(change))
        .count()
}

fn switched_off(replay: &Replay) -> usize {
    let changes = replay.changes.iter();
    changes.map(|change| change.report.switched_off()).sum()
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
    json!({
        "verdicts": Value::from_iter(verdicts),
        "needed_nobody": how_many(replay, |change| change.foreseen.needs_nobody),
        "awaits_run": how_many(replay, |change| change.foreseen.awaits_run),
        "switched_off": switched_off(replay),
        "rules": replay.by_rule(),
        "changes": changes,
    })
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
        "needed_nobody": change.foreseen.needs_nobody,
        "awaits_run": change.foreseen.awaits_run,
        "unattended": change.foreseen.ruling,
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

/// What each rule of `approval.unattended` would have let through.
fn without_a_person(replay: &Replay) -> String {
    let mut rows = Vec::new();
    for rule in &replay.policy.settings.approval.unattended {
        let (mut applied, mut awaiting) = (0, 0);
        for change in &replay.changes {
            if let Some(ruling) = &change.foreseen.ruling
                && ruling.rule == rule.name
            {
                applied += usize::from(ruling.applies());
                awaiting += usize::from(change.foreseen.awaits_run);
            }
        }
        rows.push(vec![
            rule.name.clone(),
            applied.to_string(),
            awaiting.to_string(),
        ]);
    }
    if rows.is_empty() {
        return String::new();
    }
    table(
        &["unattended", "needed nobody", "a test run decides"],
        &rows,
    ) + "\n"
}

/// A line for each way in which the settings would have spared people work.
fn spared(replay: &Replay) -> String {
    let settings = &replay.policy.settings;
    let mut out = String::new();
    if settings.approval.required == Required::OnRisk || !settings.approval.unattended.is_empty() {
        let nobody = how_many(replay, |change| change.foreseen.needs_nobody);
        out += &format!("{nobody} would have needed nobody");
        out += &match how_many(replay, |change| change.foreseen.awaits_run) {
            0 => ".\n".to_owned(),
            more => format!(", and for {more} more a test run decides.\n"),
        };
    }
    if settings.mode == Mode::Advisory {
        let blocked = how_many(replay, |change| {
            !change.foreseen.is_advisory && !change.report.passed()
        });
        out += &format!("In advisory mode, {blocked} would have been blocked.\n");
    }
    let off = switched_off(replay);
    if off > 0 {
        out += &format!("The settings switch off {}.\n", count(off, "finding"));
    }
    out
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
    let spared = spared(replay);
    format!("{totals}\n{spared}No test was run and no model asked.{more}\n")
}
