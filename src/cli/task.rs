//! `yoke task`

use super::common::{Exit, say};
use super::documents::{Output, Person, moved, owner, project, wrote};
use anyhow::{Context, Result};
use yoke_checks::{CheckInput, Range};
use yoke_core::change::Repo;
use yoke_core::domain::text::{count, printable};
use yoke_core::input;
use yoke_plans::source::cloverleaf::ItemKind;
use yoke_plans::trail::Workspace;
use yoke_plans::trail::discovery::{self, NewTask, find};
use yoke_plans::work::{Class, scope};

/// Create, show and move Cloverleaf tasks
#[derive(clap::Args)]
#[command(after_help = "Examples:
  yoke task new \"Greet by name\" --criterion \"greet(\\\"Ada\\\") says Hello, Ada\" --file src/greet.rs
  yoke task show APP-001
  yoke task scope APP-001
  yoke task extend-scope APP-001 src/names.rs --reason \"The names moved there\"")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    New(New),
    /// Show a task, with its status from the trail
    Show {
        id: String,
        #[command(flatten)]
        output: Output,
    },
    /// Add files to a task's scope
    ///
    /// The gate reads scopes from the base, so commit this there. On a pull request, a maintainer
    /// comments `/yoke extend-scope` instead.
    ExtendScope {
        id: String,
        /// Paths, folders or globs, from the repository's root
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<String>,
        /// Why the task needs them
        #[arg(long)]
        reason: String,
    },
    /// Sort a change's files into own, contested and extension, as JSON
    Scope {
        /// [default: from a `Task:` line or the branch name]
        id: Option<String>,
        /// The branch or commit to merge into [default: the default branch]
        #[arg(long, value_name = "REF")]
        base: Option<String>,
        /// The change [default: HEAD]
        #[arg(long, visible_alias = "branch", value_name = "REF")]
        head: Option<String>,
    },
    /// Move a task to a status, writing an event for each step on the way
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

/// Create a task, with its risk and security class inferred from its words and files
#[derive(clap::Args)]
struct New {
    /// What the work is, in a line
    title: String,
    /// The RFC that it belongs to
    #[arg(long, value_name = "ID")]
    rfc: Option<String>,
    /// Its risk class [default: inferred]
    #[arg(long, value_parser = ["low", "high"])]
    risk: Option<String>,
    /// Its security class [default: inferred]
    #[arg(long, value_parser = ["low", "high"])]
    security: Option<String>,
    /// An acceptance criterion; repeat for more [default: the title]
    #[arg(long = "criterion", value_name = "TEXT")]
    criteria: Vec<String>,
    /// A line of its definition of done; repeat for more
    #[arg(long, value_name = "TEXT")]
    done: Vec<String>,
    /// A path, folder or glob in its scope; repeat for more
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<String>,
    /// A task that must merge first; repeat for more
    #[arg(long, value_name = "ID")]
    needs: Vec<String>,
    /// A task whose place it takes, such as an escalated one
    #[arg(long, value_name = "ID")]
    supersedes: Vec<String>,
    /// The project's key, which is created if it is new [default: the only project]
    #[arg(long, value_name = "KEY")]
    project: Option<String>,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    match args.command {
        Command::New(new) => create(new),
        Command::Show { id, output } => output.show(&find(
            Workspace::read(None)?.files(),
            &[ItemKind::Task],
            &id,
        )?),
        Command::ExtendScope { id, paths, reason } => {
            let workspace = Workspace::edit()?;
            let task = find(workspace.files(), &[ItemKind::Task], &id)?;
            let (added, writes) =
                discovery::extend_scope(workspace.files(), &task, &paths, &reason)?;
            let paths = workspace.write(writes)?;
            say(&(printable(&format!(
                "Added {} to the scope of {}.\n",
                count(added.len(), "path"),
                task.id
            )) + &wrote(&paths)))?;
            Ok(Exit::Passed)
        }
        Command::Scope { id, base, head } => {
            let input = CheckInput::local(
                &Repo::here()?,
                &Range {
                    base,
                    head,
                    task: id.clone(),
                    ..Range::default()
                },
            )?;
            let item = input.item().with_context(|| match id {
                Some(id) => format!(
                    "`{id}` is no usable work item on the base; `yoke state status` lists them"
                ),
                None => "this change names no work item; give its id".to_owned(),
            })?;
            say(&input::json_pretty(&scope::buckets(
                &input.work,
                Some(item),
                &input.policy.source,
                input.change.paths(),
            )?)?)?;
            Ok(Exit::Passed)
        }
        Command::Advance {
            id,
            status,
            reason,
            person,
        } => {
            let workspace = Workspace::edit()?;
            let task = find(workspace.files(), &[ItemKind::Task], &id)?;
            moved(
                &workspace,
                &task,
                discovery::advance(
                    workspace.files(),
                    &task,
                    task.kind.status_named(&status)?,
                    person.known(&workspace).as_deref(),
                    &reason,
                )?,
            )
        }
    }
}

fn create(new: New) -> Result<Exit> {
    let workspace = Workspace::edit()?;
    let [risk, security] =
        [new.risk, new.security].map(|class| class.map(|class| Class::high_if(class == "high")));
    let New {
        title,
        rfc,
        criteria,
        done,
        files,
        needs,
        supersedes,
        output,
        ..
    } = new;
    let task = NewTask {
        project: project(&workspace, new.project)?,
        rfc,
        title,
        criteria,
        done,
        files,
        risk,
        security,
        needs,
        supersedes,
    };
    output.create(
        &workspace,
        discovery::new_task(workspace.files(), &task, &owner(&workspace))?,
    )
}
