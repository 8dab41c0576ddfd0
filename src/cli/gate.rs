//! `yoke gate`.

use super::common::{Exit, ForgeName, say, tell};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use yoke_checks::evidence::{MAX_EVIDENCE, parse};
use yoke_checks::shards;
use yoke_core::domain::evidence::FILE;
use yoke_core::domain::text::printable;
use yoke_core::domain::{Evidence, GateState};
use yoke_core::input;
use yoke_core::output::{self, Format, summary};
use yoke_council::provider::Models;
use yoke_forge::Settings;
use yoke_forge::github::Trigger;
use yoke_gate::{EvidenceSource, Gate, Reconciled};

/// Reconcile one pull request, from any CI: judge it, post the verdict and keep the record
#[derive(clap::Args)]
#[command(
    after_help = "Reads GITHUB_TOKEN, GITHUB_API_URL and GITHUB_SERVER_URL. Exits 0 once the verdict is posted, whatever it is.

Examples:
  yoke gate --repo acme/shop --pr 42
  yoke gate --repo acme/shop --pr 42 --evidence evidence
  yoke gate --repo acme/shop --pr 42 --forge gitea --dry-run"
)]
pub(super) struct Args {
    /// The repository
    #[arg(long, value_name = "OWNER/NAME")]
    repo: String,
    /// The pull request's number
    #[arg(long, value_name = "N", required_unless_present = "issue")]
    pr: Option<u64>,
    /// Instead, each open pull request that this issue bears on
    #[arg(long, value_name = "N", conflicts_with = "pr")]
    issue: Option<u64>,
    /// Where the repository lives
    #[arg(long, value_enum, default_value_t = ForgeName::Github)]
    forge: ForgeName,
    /// The folder that `yoke prove --out` wrote for this pull request's head; give it once for each shard
    #[arg(long, value_name = "FOLDER", conflicts_with = "issue")]
    evidence: Vec<PathBuf>,
    /// Post and record nothing, and give the verdict as the exit status
    #[arg(long)]
    dry_run: bool,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let evidence = match args.evidence.split_first() {
        Some((first, others)) => EvidenceSource::Given(Box::new(read_shards(first, others)?)),
        None => EvidenceSource::Recorded,
    };
    let forge = yoke_forge::connect(args.forge.into(), &args.repo, Settings::ENVIRONMENT)?;
    let models = Models::from_env(false);
    let gate = Gate {
        dry_run: args.dry_run,
        follows_merges: true,
        evidence,
        ..Gate::new(&*forge, &models)
    };
    let mut results = Vec::from_iter(args.pr.map(|number| yoke_gate::reconcile(&gate, number)));
    if let Some(number) = args.issue {
        results = yoke_gate::run_trigger(&gate, &Trigger::Issue(number))?;
    }
    let mut exit = Exit::Passed;
    for done in results {
        let done = done?;
        print(&done, args.format)?;
        if args.dry_run || done.read_only {
            exit = exit.max(verdict_exit(&done));
        }
    }
    Ok(exit)
}

fn read_shards(first: &Path, others: &[PathBuf]) -> Result<Evidence> {
    let mut joined = read_evidence(first)?;
    for folder in others {
        joined = shards::join(&joined, read_evidence(folder)?)
            .with_context(|| format!("{} does not fit the other evidence", folder.display()))?;
    }
    Ok(joined)
}

fn read_evidence(folder: &Path) -> Result<Evidence> {
    let path = folder.join(FILE);
    let name = path.display().to_string();
    let bytes = input::read_file(&name, &path, MAX_EVIDENCE)?.with_context(|| {
        format!("{name} does not exist; give --evidence the folder that `yoke prove --out` wrote")
    })?;
    parse(&bytes).with_context(|| format!("{name} is not evidence; run `yoke prove` again"))
}

pub(super) fn print(done: &Reconciled, format: Format) -> Result<()> {
    for line in &done.log {
        tell(&printable(&format!("{line}\n")));
    }
    let Some(decision) = &done.decision else {
        tell(&format!(
            "Pull request {} is no longer open.\n",
            done.number
        ));
        return Ok(());
    };
    say(&match format {
        Format::Text => output::text::decision(decision, done.number),
        Format::Json => format!("{:#}\n", summary::json(decision, done.number)),
        Format::Markdown => summary::comment(decision),
        Format::Sarif => output::render(&decision.report, format),
    })
}

/// The exit status of a run that could not post its verdict.
pub(super) fn verdict_exit(done: &Reconciled) -> Exit {
    match done
        .decision
        .as_ref()
        .filter(|decision| !decision.advisory)
        .map(|decision| &decision.state)
    {
        Some(GateState::CouldNotRun { .. }) => Exit::CouldNotRun,
        Some(GateState::Escalated | GateState::Bounced | GateState::Waiting { .. }) => Exit::Failed,
        _ => Exit::Passed,
    }
}
