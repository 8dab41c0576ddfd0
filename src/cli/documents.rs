//! What `yoke task`, `yoke rfc` and `yoke state` share: their output format, and how they show an item.

use super::common::{Exit, say};
use anyhow::{Context, Result};
use yoke_core::domain::text::{count, one_line, printable};
use yoke_core::input;
use yoke_core::output::text::{BOLD, DIM, paint};
use yoke_plans::source::cloverleaf::Item;
use yoke_plans::trail::discovery::{Created, suggested_key};
use yoke_plans::trail::{Actor, Workspace};
use yoke_plans::work::Writes;

/// More paths than this are counted and not listed.
const MAX_LISTED: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
pub(super) struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

impl Output {
    /// Prints `value` as JSON, or else `text`, which is fit for a terminal.
    pub(super) fn print(
        &self,
        value: &impl serde::Serialize,
        text: impl FnOnce() -> String,
    ) -> Result<Exit> {
        say(&if self.format == Format::Json {
            input::json_pretty(value)?
        } else {
            text()
        })?;
        Ok(Exit::Passed)
    }

    pub(super) fn show(&self, item: &Item) -> Result<Exit> {
        self.print(&item.value, || describe(item))
    }

    /// Writes a new item, and shows it.
    pub(super) fn create(
        &self,
        workspace: &Workspace,
        Created { item, writes }: Created,
    ) -> Result<Exit> {
        let paths = workspace.write(writes)?;
        self.print(&item.value, || {
            format!("{}\n{}", describe(&item), wrote(&paths))
        })
    }
}

#[derive(clap::Args)]
pub(super) struct Person {
    /// The person who decides [default: git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
}

impl Person {
    pub(super) fn known(&self, workspace: &Workspace) -> Option<String> {
        self.by
            .clone()
            .filter(|name| !name.trim().is_empty())
            .or_else(|| workspace.user())
    }

    pub(super) fn name(&self, workspace: &Workspace) -> Result<String> {
        self.known(workspace)
            .context("a decision needs a person; name them with --by, or set git's user.name")
    }
}

/// Who owns a new item.
pub(super) fn owner(workspace: &Workspace) -> Actor {
    workspace
        .user()
        .map_or_else(Actor::yoke, |name| Actor::human(&name))
}

/// The project that the user named, or a key for the repository's first.
pub(super) fn project(workspace: &Workspace, named: Option<String>) -> Result<Option<String>> {
    named.map_or_else(
        || suggested_key(workspace.files(), &workspace.root),
        |key| Ok(Some(key)),
    )
}

/// Writes a change to `item`, and says where that leaves it.
pub(super) fn moved(workspace: &Workspace, item: &Item, writes: Writes) -> Result<Exit> {
    let now = Item::read(
        &yoke_plans::trail::with_writes(workspace.files(), &writes),
        item.kind,
        &item.id,
    )?;
    let decided = writes.keys().any(|path| path.ends_with("-gate.json"));
    let paths = workspace.write(writes)?;
    let mut text = printable(&format!(
        "{} is {}.\n",
        item.id,
        now.as_ref().unwrap_or(item).status()
    )) + &wrote(&paths);
    if decided {
        text += "Commit this on the default branch: in a pull request, a decision is made with `/yoke approve`.\n";
    }
    say(&text)?;
    Ok(Exit::Passed)
}

pub(super) fn wrote(paths: &[String]) -> String {
    match paths.len() {
        0 => "Nothing had to be written.\n".to_owned(),
        many if many > MAX_LISTED => format!("Wrote {}.\n", count(many, "file")),
        _ => paths
            .iter()
            .map(|path| printable(&format!("Wrote {path}\n")))
            .collect(),
    }
}

/// Lines under labels, each label shown once.
pub(super) fn labelled(lines: &[(&str, String)]) -> String {
    let width = lines
        .iter()
        .map(|(label, _)| label.len())
        .max()
        .unwrap_or(0);
    let mut shown = String::new();
    let mut previous = None;
    for (label, text) in lines {
        let is_repeated = previous.replace(label) == Some(label);
        let label = if is_repeated { "" } else { label };
        let label = paint(DIM, &format!("{label:width$}"));
        shown += &format!("  {label}  {}\n", printable(&one_line(text)));
    }
    shown
}

pub(super) fn describe(item: &Item) -> String {
    format!(
        "{} ({}) {}\n{}",
        paint(BOLD, &item.id),
        item.kind.noun(),
        printable(&one_line(&item.title())),
        labelled(&item.outline())
    )
}
