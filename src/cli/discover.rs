//! `yoke discover`.

use super::common::{Exit, ask, say, tell};
use super::documents::{Person, describe, project};
use super::prd::idea;
use anyhow::{Result, bail};
use std::io::IsTerminal;
use std::path::Path;
use yoke_agents::discover::{Discovery, DiscoveryStep, Next, Progress};
use yoke_agents::runner::{AgentFailed, Choice, Runner};
use yoke_core::domain::text::{count, printable};
use yoke_core::input;
use yoke_core::output::text::{BAD, DIM, GOOD, paint};
use yoke_plans::source::cloverleaf::{Item, ItemKind, ItemStatus};
use yoke_plans::trail::Workspace;
use yoke_plans::trail::discovery::{self, find};
use yoke_plans::trail::entry::PlanDecision;

const MAX_BRIEF: usize = 1 << 20;

/// Have agents turn a brief into an RFC, spikes and a plan of tasks, and decide on each
#[derive(clap::Args)]
#[command(after_help = "Examples:
  yoke discover \"Let people sign in with a passkey\"
  yoke discover --resume APP-001
  yoke discover --resume APP-001 --only breakdown

Without a terminal it stops at each decision. Make that with `yoke rfc approve` or in a pull request, and resume.")]
pub(super) struct Args {
    /// The work to look into, or a file that describes it
    #[arg(required_unless_present = "resume", conflicts_with = "resume", value_parser = idea)]
    brief: Option<String>,
    /// Go on with this RFC from wherever it stands
    #[arg(long, value_name = "ID")]
    resume: Option<String>,
    /// Run this one step, and stop
    #[arg(long, value_enum, value_name = "STEP")]
    only: Option<DiscoveryStep>,
    /// The project's key, which is created if it is new [default: the only project]
    #[arg(long, value_name = "KEY", conflicts_with = "resume")]
    project: Option<String>,
    #[command(flatten)]
    person: Person,
    #[command(flatten)]
    choice: Choice,
}

/// Cloverleaf's own command takes a file. A path that leads nowhere is not worth an agent's time.
fn read_brief(given: &str) -> Result<String> {
    let path = Path::new(given);
    let is_meant_as_file = !given.contains(char::is_whitespace)
        && path.extension().is_some_and(|it| it == "md" || it == "txt");
    if !path.is_file() && !is_meant_as_file {
        return Ok(given.to_owned());
    }
    let Some(bytes) = input::read_file(given, path, MAX_BRIEF)? else {
        bail!("there is no such file as {given}; give a file, or the brief itself");
    };
    idea(&input::text(given, &bytes)?).map_err(anyhow::Error::msg)
}

pub(super) fn run(mut args: Args) -> Result<Exit> {
    args.brief = args.brief.as_deref().map(read_brief).transpose()?;
    let workspace = Workspace::read(None)?;
    let progress = |text: &str| tell(&format!("{}\n", paint(DIM, &printable(text))));
    let discovery = Discovery {
        runner: Runner::new(workspace.files(), &args.choice)?,
        say: &progress,
    };
    let mut id = None;
    let result =
        begin(&args, &discovery, &workspace).and_then(|rfc| match (id.insert(rfc), args.only) {
            (id, Some(_)) if args.brief.is_some() => resumable(id),
            (id, Some(step)) => one_step(&args, &discovery, id, step),
            (id, None) => every_step(&args, &discovery, id),
        });
    match result {
        Err(error) if error.is::<AgentFailed>() => {
            tell(&format!(
                "{}: {}\n",
                paint(BAD, "error"),
                printable(&error.to_string())
            ));
            id.map(|id| resumable(&id)).transpose()?;
            Ok(Exit::Failed)
        }
        result => result,
    }
}

/// The RFC's id.
fn begin(args: &Args, discovery: &Discovery, workspace: &Workspace) -> Result<String> {
    match (&args.brief, args.only) {
        (None, _) => Ok(Progress::of(
            workspace.files(),
            args.resume.as_deref().unwrap_or_default(),
        )?
        .rfc
        .id
        .clone()),
        (Some(brief), None | Some(DiscoveryStep::Research)) => Ok(discovery
            .start(brief, project(workspace, args.project.clone())?)?
            .id
            .clone()),
        (Some(_), Some(_)) => {
            bail!("that step needs an RFC; give --resume ID in place of the brief")
        }
    }
}

fn every_step(args: &Args, discovery: &Discovery, id: &str) -> Result<Exit> {
    loop {
        let workspace = Workspace::read(None)?;
        let progress = Progress::of(workspace.files(), id)?;
        match progress.next(workspace.files())? {
            Next::Research => drop(discovery.research(&workspace, &progress)?),
            Next::Spike => drop(discovery.spike(&workspace, &progress)?),
            Next::Breakdown => drop(discovery.breakdown(&workspace, &progress)?),
            Next::Decide(item) if decide(args, discovery, &progress, item)? => {}
            Next::Decide(_) => return resumable(id),
            Next::Planned(plan) => return planned(plan),
            Next::Ended(item) => return ended(id, item),
        }
    }
}

fn one_step(args: &Args, discovery: &Discovery, id: &str, step: DiscoveryStep) -> Result<Exit> {
    loop {
        let workspace = Workspace::read(None)?;
        let progress = Progress::of(workspace.files(), id)?;
        match step {
            DiscoveryStep::Research => drop(discovery.research(&workspace, &progress)?),
            DiscoveryStep::Spikes if progress.has_unknowns() => {
                discovery.spike(&workspace, &progress)?;
                continue;
            }
            DiscoveryStep::Spikes => {
                say(&printable(&format!("Every unknown of {id} is answered.\n")))?
            }
            DiscoveryStep::Decide => {
                decide(args, discovery, &progress, progress.undecided()?)?;
            }
            DiscoveryStep::Breakdown => drop(discovery.breakdown(&workspace, &progress)?),
        }
        return resumable(id);
    }
}

/// Shows `item` and asks the person. False if it is left waiting at its gate.
fn decide(args: &Args, discovery: &Discovery, progress: &Progress, item: &Item) -> Result<bool> {
    discovery.submit(item)?;
    let seen = Workspace::read(None)?;
    let shown = find(seen.files(), &[item.kind], &item.id)?;
    say(&format!("\n{}", describe(&shown)))?;
    if item.kind == ItemKind::Rfc {
        for spike in &progress.spikes {
            say(&format!("\n{}", describe(spike)))?;
        }
    }
    let id = &shown.id;
    let Some((decision, comment)) = (if std::io::stdin().is_terminal() {
        hear(id)?
    } else {
        None
    }) else {
        let how = format!("`yoke rfc approve {id}`, `reject` or `revise`, or in a pull request");
        return say(&printable(&format!(
            "\n{id} waits for a person. Decide with {how}.\n"
        )))
        .map(|()| false);
    };
    let workspace = Workspace::edit()?;
    if find(workspace.files(), &[item.kind], id)?.text() != shown.text() {
        bail!(
            "{id} changed while you read, so nothing was decided; run `yoke discover --resume {id}`"
        );
    }
    workspace.write(discovery::decide(
        workspace.files(),
        &shown,
        decision,
        &args.person.name(&workspace)?,
        &comment,
    )?)?;
    Ok(true)
}

fn hear(id: &str) -> Result<Option<(PlanDecision, String)>> {
    let ask = |question: &str| ask(&printable(question), "nothing was decided");
    loop {
        let decided = match ask(&format!("\n{id}: approve, revise, reject or later?"))?
            .to_lowercase()
            .as_str()
        {
            "approve" | "a" | "yes" | "y" => (PlanDecision::Approve, String::new()),
            "revise" => (PlanDecision::Revise, ask("What should change?")?),
            "reject" => (PlanDecision::Reject, ask("Why?")?),
            "later" | "l" => return Ok(None),
            _ => continue,
        };
        return Ok(Some(decided));
    }
}

fn resumable(id: &str) -> Result<Exit> {
    say(&printable(&format!(
        "Go on with `yoke discover --resume {id}`.\n"
    )))
    .map(|()| Exit::Passed)
}

fn planned(plan: &Item) -> Result<Exit> {
    let done = format!(
        "✓ {} is {}, with {}",
        plan.id,
        plan.status(),
        count(plan.nodes().count(), "task")
    );
    let next = format!(
        "Next: commit .cloverleaf/ on the default branch, and run `yoke run-plan {}`.\n",
        plan.id
    );
    let next = if plan.status() == ItemStatus::Approved {
        printable(&next)
    } else {
        String::new()
    };
    say(&format!("{}\n{next}", paint(GOOD, &printable(&done)))).map(|()| Exit::Passed)
}

fn ended(rfc: &str, item: &Item) -> Result<Exit> {
    let step = if item.kind == ItemKind::Rfc {
        "research"
    } else {
        "breakdown"
    };
    let again = format!(" `yoke discover --resume {rfc} --only {step}` has it written anew.");
    let again = if item.status() == ItemStatus::Rejected {
        again.as_str()
    } else {
        ""
    };
    say(&printable(&format!(
        "{} is {}.{again}\n",
        item.id,
        item.status()
    )))?;
    Ok(if item.status() == ItemStatus::Completed {
        Exit::Passed
    } else {
        Exit::Failed
    })
}
