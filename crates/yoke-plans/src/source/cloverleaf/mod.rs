//! Cloverleaf's documents: reading them, their state machines, and the rules that they must keep.

pub mod classes;
pub mod dag;
pub mod document;
mod item;
pub mod json_text;
pub mod machine;
mod outline;
pub mod rfc;
pub mod rules;
pub mod schema;
mod tasks;
mod tree;

pub use item::{Item, MERGED_MARK, is_safe_id, reference, strings};
pub use machine::{ActorKind, ItemKind};
pub use tasks::{delivered, items, normal_path, progress};
pub use tree::{Tree, id_pattern};

pub const ROOT: &str = ".cloverleaf";
pub const PROJECTS: &str = ".cloverleaf/projects";
pub const EVENTS: &str = ".cloverleaf/events";
pub const FEEDBACK: &str = ".cloverleaf/feedback";

/// A document's file name without `.json`; `None` for the other files that a folder may hold.
pub fn stem(name: &str) -> Option<&str> {
    name.strip_suffix(".json")
        .filter(|stem| !stem.ends_with(".meta") && !stem.starts_with('.') && !stem.contains('/'))
}

/// The stem of `path`, if it is a document directly in `folder`.
pub fn stem_in<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    stem(path.strip_prefix(folder)?.strip_prefix('/')?)
}

/// An error from reading `path`, as one that names the file.
pub fn file_error(path: &str, error: anyhow::Error) -> yoke_core::input::InputError {
    error
        .downcast()
        .unwrap_or_else(|error| yoke_core::input::InputError::new(path, None, format!("{error:#}")))
}
