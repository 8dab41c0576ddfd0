//! Cloverleaf's documents: reading them, their state machines, and the rules that they must keep.

pub mod classes;
pub(crate) mod dag;
pub mod document;
mod fields;
mod gate;
mod item;
pub(crate) mod json_pointer;
mod kind;
mod lint;
mod machine;
mod outline;
pub mod rfc;
pub mod schema;
mod status;
mod tasks;
mod tree;

pub use fields::{Edge, Fields};
pub(crate) use fields::{Reference, Relation};
pub use gate::Decision;
pub(crate) use gate::Gate;
pub(crate) use item::is_safe_id;
pub use item::{Item, ItemFile, MERGED_MARK, SECURITY_VERDICT};
pub use kind::ItemKind;
pub use machine::ActorKind;
pub use status::ItemStatus;
pub(crate) use tasks::{Tasks, delivered, normal_path, progress};
pub(crate) use tree::Project;
pub use tree::Tree;

use anyhow::Result;
use yoke_core::change::Snapshot;
use yoke_core::input::InputError;

pub const ROOT: &str = ".cloverleaf";
pub const PROJECTS: &str = ".cloverleaf/projects";
pub const EVENTS: &str = ".cloverleaf/events";
pub const FEEDBACK: &str = ".cloverleaf/feedback";
/// What a task with no RFC cites, after its project's key: the Standard demands a reference.
pub(crate) const NO_RFC: &str = "-RFC-000";

/// A document's file name without `.json`; `None` for the other files that a folder may hold.
fn stem(name: &str) -> Option<&str> {
    let stem = name.strip_suffix(".json")?;
    if stem.ends_with(".meta") || stem.starts_with('.') || stem.contains('/') {
        return None;
    }
    Some(stem)
}

/// Whether `path` is among the plans and the history, and not the settings or the pictures.
pub fn is_state(path: &str) -> bool {
    super::PlanSource::is_plan_file(&Tasks, path, "")
}

/// The stem of `path`, if it is a document directly in `folder`.
pub fn stem_in<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    stem(path.strip_prefix(folder)?.strip_prefix('/')?)
}

/// The stems of the documents in `folder`, in the order of their files' names.
pub(crate) fn stems(files: &Snapshot, folder: &str) -> Result<Vec<String>> {
    let names = files.list(folder)?;
    Ok(names
        .iter()
        .filter_map(|name| stem(name))
        .map(str::to_owned)
        .collect())
}

/// The paths of the documents in `folder`.
pub(crate) fn document_paths(files: &Snapshot, folder: &str) -> Result<Vec<String>> {
    let stems = stems(files, folder)?;
    Ok(stems
        .iter()
        .map(|stem| format!("{folder}/{stem}.json"))
        .collect())
}

/// An error from reading `path`, as one that names the file.
pub fn file_error(path: &str, error: anyhow::Error) -> InputError {
    match error.downcast() {
        Ok(error) => error,
        Err(other) => InputError::new(path, None, format!("{other:#}")),
    }
}
