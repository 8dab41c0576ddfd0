//! `yoke init`.

use super::common::{Exit, ForgeName, confirm, say, tell};
use crate::setup::action_ref::ActionRef;
use crate::setup::init::{self, Options, Plan, Step};
use crate::setup::{gitea, instructions, protection};
use anyhow::Result;
use std::io::IsTerminal;
use yoke_core::change::Repo;
use yoke_core::domain::text::{count, printable};
use yoke_core::output::text::{BOLD, paint, table};
use yoke_forge::ForgeKind;
use yoke_forge::github::Origin;
use yoke_gate::CONTEXT;

/// Add the gate to this repository: workflows, test stack, settings and a note for agents. Replaces nothing
#[derive(clap::Args)]
#[command(
    after_help = "It uses no network, commits nothing, and is safe to repeat.

Examples:
  yoke init
  yoke init --dry-run
  yoke init --yes --solo
  yoke init --forge gitea --action acme/yoke-action@v1"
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
    /// Where the workflows get Yoke's actions [default: this release's]
    #[arg(long, value_name = "OWNER/REPO@REF", value_parser = ActionRef::parse)]
    action: Option<ActionRef>,
    /// Where the repository lives [default: gitea if it has .gitea/ or .forgejo/, else github]
    #[arg(long, value_enum)]
    forge: Option<ForgeName>,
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
    let forge = match args.forge {
        Some(name) => name.into(),
        None => gitea::detect(&repo)?,
    };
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
            forge,
            action: args.action.unwrap_or_else(ActionRef::built_in),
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
    offer_hooks(args.yes)?;
    let steps = match forge {
        ForgeKind::GitHub => next_steps(&plan, args.app_id),
        ForgeKind::Gitea => next_steps_on_gitea(&plan, &repo),
    };
    say(&steps).map(|()| Exit::Passed)
}

/// Hooks run on people's own machines, so `--yes` does not agree to them.
fn offer_hooks(yes: bool) -> Result<()> {
    const BENEFIT: &str = "hooks that stop a leaked key or a stub before it is committed";
    if yes || !std::io::stdin().is_terminal() {
        return say(&format!("`yoke retrofit` gives coding agents {BENEFIT}.\n"));
    }
    if confirm(&format!("Give coding agents {BENEFIT}?"), false)? {
        super::retrofit::run(Default::default())?;
    }
    Ok(())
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
   YOKE_ANTHROPIC_API_KEY or YOKE_OPENAI_API_KEY. Without them, the approver reviews alone.
3. Require the status `{CONTEXT}` on `{branch}`, and keep the record from being rewritten. Paste the
   commands below, or do the same under Settings > Rules > Rulesets. `yoke doctor` checks the result.

{}{record}",
        protection::require_status()
    );
    format!("\n{}\n{}", paint(BOLD, "Next"), printable(&steps))
}

fn next_steps_on_gitea(plan: &Plan, repo: &Repo) -> String {
    let (branch, account) = (&plan.branch, gitea::ACCOUNT);
    let repository = Origin::of(repo).map_or("OWNER/NAME".into(), |origin| origin.repository);
    let mut commands = gitea::require_status(&repository, branch);
    if plan.state_branch != *branch {
        commands += &gitea::keep_record(&repository, &plan.state_branch);
    }
    let steps = format!(
        "1. Make an account `{account}` an admin of the repository. Save a token of it as the repository's
   secret YOKE_TOKEN, with the scopes write:repository, write:issue and read:user.
2. Commit these files and get them onto `{branch}`. Gitea runs the gate only from there.
3. For a review council, set the repository's variable YOKE_MODEL, and its secret
   YOKE_ANTHROPIC_API_KEY or YOKE_OPENAI_API_KEY. Without them, the approver reviews alone.
4. Require the status `{CONTEXT}` on `{branch}`, and let only `{account}` push there and to the record. Set
   GITHUB_SERVER_URL to your Gitea's address and GITHUB_TOKEN to that token, and paste the commands
   below, or do the same under Settings > Branches. `yoke doctor` checks the result.

{commands}"
    );
    format!("\n{}\n{}", paint(BOLD, "Next"), printable(&steps))
}
