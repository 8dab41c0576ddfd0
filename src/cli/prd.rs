//! `yoke prd`.

use super::common::{Exit, say, tell};
use anyhow::{Result, bail};
use clap::Subcommand;
use std::path::{Path, PathBuf};
use yoke_agents::draft;
use yoke_agents::runner::{AgentFailed, Choice, Runner};
use yoke_core::change::{Repo, Snapshot};
use yoke_core::domain::text::printable;
use yoke_core::domain::{CheckName, CheckResult, Finding, Report, Severity};
use yoke_core::input;
use yoke_core::output::text::{BAD, GOOD, paint, table, tally};
use yoke_core::output::{self, Format};
use yoke_core::{message, rules};
use yoke_plans::source::prd::{self, Prd};

/// Work with the stories in .yoke/prd.yaml
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  yoke prd check\n  yoke prd draft --idea \"A command-line shopping list\""
)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Lint the PRD on disk, and report every error at once
    #[command(after_help = "Examples:\n  yoke prd check\n  yoke prd check ../shop --format json")]
    Check {
        /// The project's folder [default: this one if it has a PRD, else the repository's root]
        dir: Option<PathBuf>,
        /// How to print the report
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Have an agent write the PRD from an idea
    #[command(after_help = "Examples:
  yoke prd draft --idea \"A command-line shopping list\"
  yoke prd draft ../shop --idea \"Add coupons\" --runner codex --force

Exit status: 0 written, 1 not written, 2 the agent is missing.")]
    Draft {
        /// The project's folder [default: this one if it has a PRD, else the repository's root]
        dir: Option<PathBuf>,
        /// What to build
        #[arg(long, value_name = "TEXT")]
        idea: Option<String>,
        /// Replace the stories that the PRD has
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        choice: Choice,
    },
}

pub(super) fn run(args: Args) -> Result<Exit> {
    match args.command {
        Command::Check { dir, format } => check(&project(dir), format),
        Command::Draft {
            dir,
            idea,
            force,
            choice,
        } => draft(&project(dir), idea.as_deref().unwrap_or(""), force, &choice),
    }
}

fn project(dir: Option<PathBuf>) -> PathBuf {
    if let Some(dir) = dir {
        return dir;
    }
    // A PRD in this very folder wins over the repository's.
    if !Path::new(prd::PATH).exists()
        && let Ok(repo) = Repo::here()
        && let Ok(root) = repo.root()
    {
        return root;
    }
    ".".into()
}

/// Reads a flag that says what to build.
pub(super) fn idea(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned())
        .filter(|text| !text.is_empty())
        .ok_or("say in a sentence or more what to build")
}

fn draft(root: &Path, text: &str, force: bool, choice: &Choice) -> Result<Exit> {
    let idea = match idea(text) {
        Ok(idea) => idea,
        Err(remedy) => return Ok(not_written(&format!("there is no --idea; {remedy}"))),
    };
    if !root.is_dir() {
        bail!(
            "{} is no folder; to start a project, run `yoke new`",
            root.display()
        );
    }
    if let Some(held) = draft::would_replace(root)?
        && !force
    {
        return Ok(not_written(&format!(
            "{} holds {held}; pass --force to replace it",
            prd::PATH
        )));
    }
    drafted(root, choice, &idea, |text| {
        input::write_atomic(&root.join(prd::PATH), text)
    })
}

/// Drafts a PRD, gives a valid one to `save`, and reports.
pub(super) fn drafted(
    root: &Path,
    choice: &Choice,
    idea: &str,
    save: impl FnOnce(&str) -> Result<()>,
) -> Result<Exit> {
    let runner = Runner::new(&Snapshot::of_folder(root), choice)?;
    let draft = match draft::draft(root, &runner, idea, &|doing| {
        tell(&format!("{}\n", printable(doing)))
    }) {
        Err(error) if error.is::<AgentFailed>() => return Ok(not_written(&error.to_string())),
        draft => draft?,
    };
    tell(&draft.findings.iter().map(line).collect::<String>());
    if !draft.is_valid() {
        return Ok(not_written(&format!(
            "the agent's second draft has {}; try again",
            tally(&draft.findings)
        )));
    }
    save(&draft.text)?;
    let rows: Vec<_> = draft
        .stories
        .iter()
        .map(|item| vec![item.id.clone(), item.needs.join(", "), item.title.clone()])
        .collect();
    say(&table(&["Story", "Needs", "Title"], &rows))?;
    say(&format!(
        "{} — {} stories in {}\n",
        paint(GOOD, "✓ PRD drafted"),
        rows.len(),
        prd::PATH
    ))?;
    Ok(Exit::Passed)
}

fn not_written(why: &str) -> Exit {
    tell(&format!(
        "{} — {}\n",
        paint(BAD, "✗ PRD not written"),
        printable(why)
    ));
    Exit::Failed
}

fn check(root: &Path, format: Format) -> Result<Exit> {
    let prd = Prd::load(&Snapshot::of_folder(root))?;
    let findings = match &prd {
        Some(prd) => prd.problems.findings(),
        None => {
            let message = message!(
                "cli-no-prd",
                "there is no PRD; write one, or run `yoke prd draft`"
            );
            vec![Finding::new(rules::PRD_MISSING, message).in_file(prd::PATH)]
        }
    };
    let report = Report::of(vec![CheckResult::ran(CheckName::PRD, findings)]);
    let exit = if report.passed() {
        Exit::Passed
    } else {
        Exit::Failed
    };
    if format != Format::Text {
        return say(&output::render(&report, format)).map(|()| exit);
    }
    tell(&report.findings().map(line).collect::<String>());
    match prd {
        Some(prd) if exit == Exit::Passed => {
            say(&format!(
                "{} — {} stories, {} pass\n",
                paint(GOOD, "✓ PRD valid"),
                prd.stories.len(),
                prd.passing()
            ))?;
        }
        _ => tell(&format!(
            "{} — {}\n",
            paint(BAD, "✗ PRD invalid"),
            tally(report.findings())
        )),
    }
    Ok(exit)
}

/// A finding on one line, as linters print them.
pub(super) fn line(finding: &Finding) -> String {
    let style = match finding.severity {
        Severity::Blocker | Severity::Error => BAD,
        Severity::Warning => output::text::CAUTION,
        Severity::Info => output::text::DIM,
    };
    let text =
        printable(&format!("{} [{}]", finding.located_message(), finding.rule).replace('\n', " "));
    format!(
        "{} {text}\n",
        paint(style, &finding.severity.name().to_uppercase())
    )
}
