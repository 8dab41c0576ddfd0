//! The fields of an item's JSON, by name.
//!
//! The JSON stays a `Value`, because a rewrite must keep unknown fields and the lint must read broken
//! documents. A field that is missing or of another type is `None` here, and the schema reports it.

use serde::Serialize;
use serde_json::Value;
use strum::{Display, EnumString, VariantNames};

/// An RFC, spike, plan or task, or a plan's copy of a task.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Value);

/// How one item names another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Reference<'a> {
    pub project: &'a str,
    pub id: &'a str,
}

/// In a plan's graph: `first` must merge before `then` starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge<'a> {
    pub first: &'a str,
    pub then: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Relation {
    Blocks,
    IsBlockedBy,
    Duplicates,
    DuplicateOf,
    Supersedes,
    SupersededBy,
    SplitFrom,
    SplitTo,
    RelatesTo,
}

/// An entry of `relationships` whose type and target can be read.
pub(crate) struct Relationship<'a> {
    pub index: usize,
    pub relation: Relation,
    pub target: &'a str,
    pub project: Option<&'a str>,
}

impl Relation {
    /// The relation as the other item sees it.
    pub(crate) fn inverse(self) -> Self {
        match self {
            Self::Blocks => Self::IsBlockedBy,
            Self::IsBlockedBy => Self::Blocks,
            Self::Duplicates => Self::DuplicateOf,
            Self::DuplicateOf => Self::Duplicates,
            Self::Supersedes => Self::SupersededBy,
            Self::SupersededBy => Self::Supersedes,
            Self::SplitFrom => Self::SplitTo,
            Self::SplitTo => Self::SplitFrom,
            Self::RelatesTo => Self::RelatesTo,
        }
    }
}

impl<'a> Fields<'a> {
    /// The value at `pointer`. A `null` counts as absent.
    pub(crate) fn get(self, pointer: &str) -> Option<&'a Value> {
        self.0.pointer(pointer).filter(|value| !value.is_null())
    }

    pub fn text(self, pointer: &str) -> Option<&'a str> {
        self.get(pointer)?.as_str()
    }

    /// The entries of the list at `pointer`; none if there is no list.
    pub(crate) fn list(self, pointer: &str) -> &'a [Value] {
        match self.get(pointer) {
            Some(Value::Array(entries)) => entries,
            _ => &[],
        }
    }

    /// The strings in the list at `pointer`.
    pub fn texts(self, pointer: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.list(pointer).iter().filter_map(Value::as_str)
    }

    pub(crate) fn reference(self, pointer: &str) -> Option<Reference<'a>> {
        let target = Fields(self.get(pointer)?);
        Some(Reference {
            project: target.project()?,
            id: target.id()?,
        })
    }

    pub fn id(self) -> Option<&'a str> {
        self.text("/id")
    }

    pub(crate) fn project(self) -> Option<&'a str> {
        self.text("/project")
    }

    pub fn title(self) -> Option<&'a str> {
        self.text("/title")
    }

    /// As it is written, which may be no status that Yoke knows.
    pub fn status(self) -> Option<&'a str> {
        self.text("/status")
    }

    pub fn criteria(self) -> impl Iterator<Item = &'a str> {
        self.texts("/acceptance_criteria")
    }

    /// A task's scope, as it is written.
    pub fn files_touched(self) -> impl Iterator<Item = &'a str> {
        self.texts("/scope/files_touched")
    }

    pub(crate) fn relationships(self) -> impl Iterator<Item = Relationship<'a>> {
        self.list("/relationships")
            .iter()
            .enumerate()
            .filter_map(|(index, entry)| {
                let entry = Fields(entry);
                Some(Relationship {
                    index,
                    relation: entry.text("/type")?.parse().ok()?,
                    target: entry.text("/target/id")?,
                    project: entry.text("/target/project"),
                })
            })
    }

    /// A plan's copies of its tasks.
    pub fn tasks(self) -> impl Iterator<Item = Fields<'a>> {
        self.list("/tasks").iter().map(Fields)
    }

    /// The ids in a plan's graph.
    pub(crate) fn nodes(self) -> impl Iterator<Item = &'a str> {
        self.list("/task_dag/nodes")
            .iter()
            .filter_map(|node| Fields(node).id())
    }

    pub fn edges(self) -> impl Iterator<Item = Edge<'a>> {
        self.list("/task_dag/edges").iter().filter_map(|edge| {
            let edge = Fields(edge);
            Some(Edge {
                first: edge.text("/from/id")?,
                then: edge.text("/to/id")?,
            })
        })
    }
}
