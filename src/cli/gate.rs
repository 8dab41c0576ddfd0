//! `yoke gate`.

use super::common::{Exit, say, tell};
use anyhow::Result;
use yoke_core::domain::GateState;
use yoke_core::domain::text::printable;
use yoke_core::output::{self, Format, summary};
use yoke_council::provider::Models;
use yoke_forge::github::Trigger;
use yoke_forge::{ForgeKind, Settings};
use yoke_gate::{Gate, Reconciled};

/// Reconcile one pull request, from any CI: judge it, post the verdict and keep the record
#[derive(clap::Args)]
#[command(
    after_help = "Reads GITHUB_TOKEN, GITHUB_API_URL and GITHUB_SERVER_URL. Exits 0 once the verdict is posted, whatever it is.

Examples:
  yoke gate --repo acme/shop --pr 42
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
    #[arg(long, value_enum, default_value_t = Kind::Github)]
    forge: Kind,
    /// Post and record nothing, and give the verdict as the exit status
    #[arg(long)]
    dry_run: bool,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Github,
    #[value(alias = "forgejo")]
    Gitea,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let kind = match args.forge {
        Kind::Github => ForgeKind::GitHub,
        Kind::Gitea => ForgeKind::Gitea,
    };
    let forge = yoke_forge::connect(kind, &args.repo, Settings::ENVIRONMENT)?;
    let models = Models::from_env(false);
    let gate = Gate {
        dry_run: args.dry_run,
        follows_merges: true,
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
        Format::Markdown => summary::comment(decision, None),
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
