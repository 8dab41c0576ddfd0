//! `yoke init`.

use super::common::{Exit, confirm, say, tell};
use crate::setup::init::{self, Options, Plan, Step};
use crate::setup::{instructions, protection};
use anyhow::Result;
use std::io::IsTerminal;
use yoke_core::change::Repo;
use yoke_core::domain::text::{count, printable};
use yoke_core::output::text::{BOLD, paint, table};
use yoke_gate::CONTEXT;

/// Add the gate to this repository: workflows, test stack, settings and a note for agents. Replaces nothing
#[derive(clap::Args)]
#[command(
    after_help = "It uses no network, commits nothing, and is safe to repeat.

Examples:
  yoke init
  yoke init --dry-run
  yoke init --yes --solo"
)]
pub(super) struct Args {
    /// Write the files without asking
    #[arg(long, short)]
    yes: bool,
    /// Print each file in full, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Let an admin approve their own pull requests, for a repository with one maintainer
    #[arg(long)]
    solo: bool,
    /// The project's language, in place of the detected one
    #[arg(long, value_name = "NAME")]
    language: Option<String>,
    /// The id of the GitHub App that runs the gate. The printed ruleset then lets only it write the record
    #[arg(long, value_name = "ID")]
    app_id: Option<u64>,
}

const LONE: &str =
    "You seem to work here alone, and by default nobody may approve their own pull request.";

pub(super) fn run(args: Args) -> Result<Exit> {
    let repo = Repo::here()?;
    let lone = !args.solo && init::could_be_solo(&repo)?;
    let asks = lone && !args.yes && !args.dry_run && std::io::stdin().is_terminal();
    let question = format!(
        "{LONE}\nLet an admin do so? An agent that acts under your login could then approve too."
    );
    let solo = args.solo || (asks && confirm(&question, false)?);
    let mut plan = Plan::new(
        &repo,
        &Options {
            language: args.language.as_deref(),
            solo,
        },
    )?;
    if lone && !asks {
        plan.remarks.push(format!(
            "{LONE} To allow it, set `approval.author: admin` in the settings (`--solo` does)."
        ));
    }
    say(&overview(&plan))?;
    if args.dry_run {
        return say(&contents(&plan)).map(|()| Exit::Passed);
    }
    let files = count(plan.writes().count(), "file");
    if plan.writes().next().is_none() {
        say("Everything is in place already.\n")?;
    } else if confirm(&format!("Write {files}?"), args.yes)? {
        plan.write()?;
        say(&format!("Wrote {files}.\n"))?;
    } else {
        tell("Nothing was written.\n");
        return Ok(Exit::Failed);
    }
    say(&next_steps(&plan, args.app_id)).map(|()| Exit::Passed)
}

fn overview(plan: &Plan) -> String {
    let mut rows = Vec::new();
    for file in &plan.files {
        let verb = match file.step {
            Step::Create(_) => "create",
            Step::Extend(_) => "add to",
            Step::Keep => "keep",
        };
        rows.push(vec![
            verb.to_owned(),
            file.path.clone(),
            file.purpose.clone(),
        ]);
    }
    let remarks: String = plan
        .remarks
        .iter()
        .map(|remark| printable(remark) + "\n")
        .collect();
    let gap = if remarks.is_empty() { "" } else { "\n" };
    format!("{remarks}{gap}{}\n", table(&["", "file", "purpose"], &rows))
}

fn contents(plan: &Plan) -> String {
    let mut shown = String::new();
    for file in &plan.files {
        let text = match &file.step {
            Step::Create(text) => text,
            Step::Extend(_) => instructions::SECTION,
            Step::Keep => continue,
        };
        let heading = paint(BOLD, &format!("▶ {}", file.path));
        shown += &format!("{heading}\n{}\n", printable(text));
    }
    shown + "Nothing was written.\n"
}

fn next_steps(plan: &Plan, app: Option<u64>) -> String {
    let Plan {
        branch,
        state_branch,
        ..
    } = plan;
    let record = if state_branch == branch {
        String::new()
    } else {
        protection::keep_record(state_branch, app)
    };
    let steps = format!(
        "1. Commit these files and get them onto `{branch}`. GitHub runs the gate only from there.
2. For a review council, set the repository's variable YOKE_MODEL, and its secret
   YOKE_ANTHROPIC_API_KEY or YOKE_OPENAI_API_KEY. Without them, the approver stands in.
3. Require the status `{CONTEXT}` on `{branch}`, and keep the record from being rewritten. Paste the
   commands below, or do the same under Settings > Rules > Rulesets. `yoke doctor` checks the result.

{}{record}",
        protection::require_status()
    );
    format!("\n{}\n{}", paint(BOLD, "Next"), printable(&steps))
}
