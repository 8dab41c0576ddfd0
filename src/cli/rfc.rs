//! `yoke rfc`

use super::common::Exit;
use super::documents::{Output, Person, moved, owner, project};
use anyhow::Result;
use std::path::PathBuf;
use yoke_core::output::text::{BOLD, paint, table};
use yoke_plans::source::cloverleaf::document::Document;
use yoke_plans::source::cloverleaf::{ItemKind, rfc};
use yoke_plans::trail::Workspace;
use yoke_plans::trail::discovery::{self, NewRfc, NewSpike, find};
use yoke_plans::trail::entry::PlanDecision;

const PLANNING: [ItemKind; 3] = [ItemKind::Rfc, ItemKind::Plan, ItemKind::Spike];

/// Plan work the Cloverleaf way: RFCs, their spikes, and the plans that create tasks
#[derive(clap::Args)]
#[command(after_help = "Examples:
  yoke rfc new \"Sign in with a passkey\" --problem \"Passwords leak\" --solution \"Use WebAuthn\"
  yoke rfc spike APP-001 \"Which browsers support it?\"
  yoke rfc findings APP-002 \"All current ones do\" --recommendation \"Go ahead\"
  yoke rfc approve APP-001
  yoke rfc plan plan.json --rfc APP-001
  yoke rfc approve APP-003
  yoke rfc tasks APP-001")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    New(New),
    /// Show an RFC, a spike or a plan
    Show {
        id: String,
        #[command(flatten)]
        output: Output,
    },
    /// List the plans and tasks under an RFC, and say whether they complete it
    Tasks {
        id: String,
        #[command(flatten)]
        output: Output,
    },
    /// Start a spike: a question that must be answered before the RFC is planned
    Spike {
        /// The RFC's id
        rfc: String,
        question: String,
        /// How it will be answered
        #[arg(long, default_value = "research", value_parser = ["research", "prototype", "benchmark"])]
        method: String,
        #[command(flatten)]
        output: Output,
    },
    /// Complete a spike with what it found
    Findings {
        /// The spike's id
        spike: String,
        findings: String,
        /// What to do about it
        #[arg(long, value_name = "TEXT")]
        recommendation: String,
    },
    /// Save a plan, putting tasks that share a file in order and refusing a cycle
    #[command(after_help = r#"FILE is a whole Cloverleaf plan, or as little as:
  {"tasks": [
    {"title": "Store keys", "acceptance_criteria": ["A key is kept"], "scope": {"files_touched": ["src/keys.rs"]}},
    {"title": "Sign in", "acceptance_criteria": ["A stored key signs in"], "after": [1]}
  ]}"#)]
    Plan {
        file: PathBuf,
        /// The RFC that it carries out [default: the file's `parent_rfc`]
        #[arg(long, value_name = "ID")]
        rfc: Option<String>,
        #[command(flatten)]
        output: Output,
    },
    /// Approve an RFC, or a plan, which creates its tasks
    Approve(Decide),
    /// Reject an RFC or a plan
    Reject(Decide),
    /// Send an RFC or a plan back to its author
    Revise(Decide),
    /// Move an RFC, a spike or a plan to a status, writing an event for each step on the way
    Advance {
        id: String,
        status: String,
        /// Why, for the events
        #[arg(long, default_value = "", hide_default_value = true)]
        reason: String,
        #[command(flatten)]
        person: Person,
    },
}

/// Start an RFC
#[derive(clap::Args)]
struct New {
    /// What it proposes, in a line
    title: String,
    /// What is wrong today [default: the title]
    #[arg(long, value_name = "TEXT")]
    problem: Option<String>,
    /// What to do about it [default: the title]
    #[arg(long, value_name = "TEXT")]
    solution: Option<String>,
    /// An acceptance criterion; repeat for more [default: the title]
    #[arg(long = "criterion", value_name = "TEXT")]
    criteria: Vec<String>,
    /// An open question; repeat for more
    #[arg(long = "unknown", value_name = "TEXT")]
    unknowns: Vec<String>,
    /// Something that it leaves out; repeat for more
    #[arg(long, value_name = "TEXT")]
    out_of_scope: Vec<String>,
    /// The project's key, which is created if it is new [default: the only project]
    #[arg(long, value_name = "KEY")]
    project: Option<String>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
struct Decide {
    /// The RFC's or plan's id
    id: String,
    /// Why, for the record
    #[arg(
        long,
        visible_alias = "reason",
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    comment: String,
    #[command(flatten)]
    person: Person,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let reads = matches!(args.command, Command::Show { .. } | Command::Tasks { .. });
    let workspace = &if reads {
        Workspace::read(None)?
    } else {
        Workspace::edit()?
    };
    let (files, owner) = (workspace.files(), &owner(workspace));
    match args.command {
        Command::New(New {
            title,
            problem,
            solution,
            criteria,
            unknowns,
            out_of_scope,
            project: key,
            output,
        }) => {
            let new = NewRfc {
                project: project(workspace, key)?,
                title,
                problem,
                solution,
                criteria,
                unknowns,
                out_of_scope,
            };
            output.create(workspace, discovery::new_rfc(files, &new, owner)?)
        }
        Command::Show { id, output } => output.show(&find(files, &PLANNING, &id)?),
        Command::Tasks { id, output } => {
            let view = rfc::view(files, &find(files, &[ItemKind::Rfc], &id)?)?;
            output.print(&view, || tasks(&view))
        }
        Command::Spike {
            rfc,
            question,
            method,
            output,
        } => output.create(
            workspace,
            discovery::new_spike(
                files,
                &NewSpike {
                    rfc,
                    question,
                    method,
                },
                owner,
            )?,
        ),
        Command::Findings {
            spike,
            findings,
            recommendation,
        } => {
            let spike = find(files, &[ItemKind::Spike], &spike)?;
            moved(
                workspace,
                &spike,
                discovery::complete_spike(files, &spike, &findings, &recommendation)?,
            )
        }
        Command::Plan { file, rfc, output } => output.create(
            workspace,
            discovery::save_plan(files, &Document::open(&file)?, rfc.as_deref(), owner)?,
        ),
        Command::Approve(args) => decide(workspace, &args, PlanDecision::Approve),
        Command::Reject(args) => decide(workspace, &args, PlanDecision::Reject),
        Command::Revise(args) => decide(workspace, &args, PlanDecision::Revise),
        Command::Advance {
            id,
            status,
            reason,
            person,
        } => {
            let item = find(files, &PLANNING, &id)?;
            moved(
                workspace,
                &item,
                discovery::advance(
                    files,
                    &item,
                    item.kind.status_named(&status)?,
                    person.known(workspace).as_deref(),
                    &reason,
                )?,
            )
        }
    }
}

fn decide(workspace: &Workspace, args: &Decide, decision: PlanDecision) -> Result<Exit> {
    let item = find(
        workspace.files(),
        &[ItemKind::Rfc, ItemKind::Plan],
        &args.id,
    )?;
    let writes = discovery::decide(
        workspace.files(),
        &item,
        decision,
        &args.person.name(workspace)?,
        &args.comment,
    )?;
    moved(workspace, &item, writes)
}

fn tasks(view: &rfc::View) -> String {
    let mut rows = Vec::new();
    for rfc::PlanView { plan, tasks } in &view.plans {
        rows.push(vec![
            plan.id.clone(),
            String::new(),
            plan.status.to_string(),
        ]);
        rows.extend(
            tasks
                .iter()
                .map(|task| vec![String::new(), task.id.clone(), task.status.to_string()]),
        );
    }
    rows.extend(
        view.standalone_tasks
            .iter()
            .map(|task| vec!["none".to_owned(), task.id.clone(), task.status.to_string()]),
    );
    let heading = paint(BOLD, &format!("{} is {}", view.rfc.id, view.rfc.status));
    if rows.is_empty() {
        return format!("{heading}, with no plan or task yet; `yoke rfc plan` saves a plan.\n");
    }
    let ending = if view.summary.can_auto_advance_rfc {
        "Its work is delivered; `yoke rfc advance ID completed` closes it.\n"
    } else {
        ""
    };
    format!(
        "{heading}\n{}{ending}",
        table(&["Plan", "Task", "Status"], &rows)
    )
}
