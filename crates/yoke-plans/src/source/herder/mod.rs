//! Herder plans, format V2: a folder of Markdown plans under an index.

mod body;
mod contract;
mod edit;
mod fields;
mod ids;
mod index;
mod listing;
mod markdown;
mod parts;
mod place;
mod read;
pub mod reports;
mod revise;
mod sections;
mod source;
mod status;
mod table;

pub use body::Body;
pub use edit::{StatusRow, set_status, statuses};
pub use fields::FieldName;
pub use parts::next_number;
pub use place::{Initialised, Place};
pub use revise::{Revised, Revision, revise};
pub(crate) use source::Plans;
pub use status::Status;

use crate::work::graph::Graph;
use crate::work::{Problems, WorkItem};
use anyhow::{Context, Result};

pub const INDEX: &str = "README.md";
const CONTEXT: &str = "CONTEXT.md";
/// The size limit of a plan and of the context. A plan of the advised length has about 10 KiB.
pub const MAX_PLAN: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Plan {
    pub id: String,
    /// Its file, or the index if it has none.
    pub path: String,
    pub title: String,
    pub status: Status,
    pub reason: String,
    /// Its line in the index.
    pub line: u32,
    /// What the index or the file says; in a valid folder they agree.
    pub needs: Vec<String>,
    /// `None` if the file is missing, unreadable or V1.
    pub body: Option<Body>,
}

#[derive(Clone, Debug, Default)]
pub struct Folder {
    pub dir: String,
    /// In the order of the index.
    pub plans: Vec<Plan>,
    pub context: Option<String>,
    pub problems: Problems,
    /// The ids of plan files that the index does not give, also when it cannot be read.
    pub unindexed: Vec<String>,
}

impl Folder {
    pub fn index_path(&self) -> String {
        format!("{}/{INDEX}", self.dir)
    }

    /// By its number, padded or not.
    pub fn plan(&self, id: &str) -> Option<&Plan> {
        let id = ids::number(id)?;
        self.plans.iter().find(|plan| plan.id == id)
    }

    /// [`Folder::plan`], for a number or a plan's file that a person gave.
    pub fn require(&self, id: &str) -> Result<&Plan> {
        self.plan(id)
            .or_else(|| self.plan_in_file(id))
            .with_context(|| {
                format!(
                    "there is no plan {id} in {}; see `yoke plan graph`",
                    self.dir
                )
            })
    }

    /// `written` may lead there from the root, from a folder below it, or from anywhere.
    fn plan_in_file(&self, written: &str) -> Option<&Plan> {
        let slashed = written.trim().replace('\\', "/");
        let mut parts = slashed
            .rsplit('/')
            .filter(|part| !matches!(*part, "." | ".."));
        let name = parts.next()?;
        if parts
            .next()
            .is_some_and(|folder| Some(folder) != self.dir.rsplit('/').next())
        {
            return None;
        }
        self.plans
            .iter()
            .find(|plan| plan.path.rsplit('/').next() == Some(name))
    }

    /// Its nodes are the positions in `plans`.
    pub fn graph(&self) -> Graph {
        Graph::new(
            self.plans
                .iter()
                .map(|plan| (plan.id.as_str(), &plan.needs[..])),
        )
    }

    pub fn items(&self) -> Vec<WorkItem> {
        self.plans.iter().map(Plan::item).collect()
    }

    pub fn context_path(&self) -> String {
        format!("{}/{CONTEXT}", self.dir)
    }
}

impl Plan {
    pub fn writes(&self) -> &[String] {
        self.body.as_ref().map_or(&[], |body| &body.writes)
    }
}
