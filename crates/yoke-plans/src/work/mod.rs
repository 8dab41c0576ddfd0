//! Cloverleaf tasks, PRD stories and Herder plans, each read into one [`WorkItem`].

mod binding;
pub mod graph;
pub(crate) mod problems;
pub mod scope;
pub mod view;

pub use binding::{Binding, Missing};
pub use problems::{Problem, Problems, some_of};

use crate::source::{cloverleaf, herder, prd};
use anyhow::Result;
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::input::{self, InputError};
use yoke_core::policy::Policy;

/// What agents are told of the project, and the lessons that they leave. No item owns those.
pub const CONTEXT: &str = ".yoke/context";

/// Whole files to write, by path from the repository's root.
pub type Writes = std::collections::BTreeMap<String, Vec<u8>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Cloverleaf,
    Prd,
    Herder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Progress {
    Pending,
    Active,
    Blocked,
    Escalated,
    Done,
    Rejected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Low,
    High,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Criterion {
    /// The plan's own id, or the position from 1.
    pub id: String,
    pub text: String,
    /// Commands that must pass after the change.
    pub verify: Vec<String>,
    /// Checks that only a person can make.
    pub manual: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorkItem {
    /// `DEMO-001`, `STORY-3`, or a Herder plan's `004`.
    pub id: String,
    pub source: Source,
    /// The file that defines it.
    pub path: String,
    pub title: String,
    /// The status in its own format's words.
    pub status: String,
    pub progress: Progress,
    pub criteria: Vec<Criterion>,
    /// Empty if it declares none.
    pub scope: Vec<String>,
    pub needs: Vec<String>,
    pub supersedes: Vec<String>,
    /// As declared, or else inferred.
    pub risk: Class,
    pub security: Class,
    /// False for a kind of work that changes no behaviour.
    pub needs_red: bool,
    /// The item as its file has it, for prompts and for council bindings by any field.
    pub document: serde_json::Value,
}

/// A fault in a plan file.
#[derive(Clone, Debug)]
pub struct Flaw {
    pub error: InputError,
    /// The items that nothing can be bound to until it is mended.
    pub items: Vec<String>,
    /// Whether it keeps items from being read at all, so that their scopes are unknown.
    pub hides: bool,
}

/// All the work that a repository plans.
#[derive(Clone, Default)]
pub struct Work {
    pub items: Vec<WorkItem>,
    pub flaws: Vec<Flaw>,
    /// The folder of the Herder plans.
    pub plan_dir: String,
}

impl Source {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Cloverleaf => "task",
            Self::Prd => "story",
            Self::Herder => "plan",
        }
    }
}

impl Progress {
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Rejected)
    }
}

impl Class {
    pub fn high_if(high: bool) -> Self {
        if high { Self::High } else { Self::Low }
    }
}

impl WorkItem {
    /// The branch whose name binds a pull request to this item.
    pub fn branch(&self) -> String {
        match self.source {
            Source::Cloverleaf => format!("cloverleaf/{}", self.id),
            Source::Prd
                if git2::Reference::is_valid_name(&format!(
                    "refs/heads/{}",
                    self.id.replace('\0', " ")
                )) =>
            {
                format!("yoke/{}", self.id)
            }
            // A story's id may have any shape, and git refuses many.
            Source::Prd => format!(
                "yoke/{}",
                self.id.replace(|c: char| !c.is_alphanumeric(), "-")
            ),
            Source::Herder => format!(
                "herder/{}/{}",
                self.path.rsplit('/').nth(1).unwrap_or_default(),
                self.id
            ),
        }
    }

    /// The title and the criteria, from which classes are inferred.
    pub(crate) fn brief(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.title.as_str()).chain(
            self.criteria
                .iter()
                .map(|criterion| criterion.text.as_str()),
        )
    }

    fn looks_sensitive(&self, policy: &Policy) -> bool {
        self.scope
            .iter()
            .any(|path| policy.security.matches_path(path) || policy.security.matches_text(path))
            || self.brief().any(|text| policy.security.matches_text(text))
    }
}

impl Work {
    /// A broken plan file does not fail this, since the pull request that mends it has to be judged.
    /// It becomes one of the `flaws`.
    pub fn load(files: &Snapshot, policy: &Policy) -> Result<Self> {
        let plan_dir = policy.settings.work.plan_dir.clone();
        let (items, errors) = cloverleaf::items(files)?;
        let flaws = errors
            .into_iter()
            .map(|error| cloverleaf_flaw(files, &items, error))
            .collect();
        let mut work = Self {
            items,
            flaws,
            plan_dir,
        };
        if let Some(prd) = prd::Prd::load(files)? {
            work.flaws.extend(prd.flaws());
            work.add(prd.into_items(), policy);
        }
        if let Some(folder) = herder::Folder::load(files, &work.plan_dir)? {
            work.flaws.extend(folder.flaws());
            work.add(folder.items(), policy);
        }
        work.note_shared_ids();
        Ok(work)
    }

    pub fn get(&self, id: &str) -> Option<&WorkItem> {
        self.items.iter().find(|item| item.id == id)
    }

    /// Whether the repository plans nothing.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.flaws.is_empty()
    }

    /// For each superseded id, the items that take its place. A rejected item takes nobody's.
    pub fn successors(&self) -> HashMap<&str, Vec<&WorkItem>> {
        let mut successors: HashMap<_, Vec<_>> = HashMap::new();
        for item in self
            .items
            .iter()
            .filter(|item| item.progress != Progress::Rejected)
        {
            for old in item.supersedes.iter().filter(|old| **old != item.id) {
                successors.entry(old.as_str()).or_default().push(item);
            }
        }
        successors
    }

    /// The items that are neither done, rejected nor superseded.
    pub fn open(&self) -> Vec<&WorkItem> {
        let superseded = self.successors();
        self.items
            .iter()
            .filter(|item| !item.progress.is_finished() && !superseded.contains_key(&*item.id))
            .collect()
    }

    /// The ids that satisfy a dependency: done, or superseded by work that is all done.
    pub fn delivered(&self) -> HashSet<&str> {
        let successors = self.successors();
        let mut queue: Vec<_> = self
            .items
            .iter()
            .filter(|item| item.progress == Progress::Done)
            .collect();
        let mut delivered: HashSet<_> = queue.iter().map(|item| item.id.as_str()).collect();
        while let Some(item) = queue.pop() {
            for old in &item.supersedes {
                let all_done =
                    |heirs: &Vec<&WorkItem>| heirs.iter().all(|heir| delivered.contains(&*heir.id));
                if successors.get(old.as_str()).is_some_and(all_done) && delivered.insert(old) {
                    queue.extend(self.get(old));
                }
            }
        }
        delivered
    }

    /// Whether `path` defines or records work, as opposed to being work.
    pub fn is_plan_file(&self, path: &str) -> bool {
        let under = |folder: &str| {
            path.strip_prefix(folder)
                .and_then(|rest| rest.strip_prefix('/'))
        };
        let records = [
            "projects", "rfcs", "spikes", "plans", "tasks", "events", "feedback", "yoke",
        ];
        prd::FILES.contains(&path)
            || under(&self.plan_dir)
                .is_some_and(|name| name.ends_with(".md") || name == ".gitignore")
            || under(".cloverleaf")
                .and_then(|rest| rest.split_once('/'))
                .is_some_and(|(folder, name)| {
                    records.contains(&folder)
                        && [".json", ".jsonl", ".gitkeep"]
                            .iter()
                            .any(|end| name.ends_with(end))
                })
    }

    fn add(&mut self, items: Vec<WorkItem>, policy: &Policy) {
        self.items.extend(items.into_iter().map(|item| {
            let security =
                Class::high_if(item.security == Class::High || item.looks_sensitive(policy));
            WorkItem { security, ..item }
        }));
    }

    fn note_shared_ids(&mut self) {
        let mut seen = HashMap::with_capacity(self.items.len());
        for item in &self.items {
            if let Some(first) = seen
                .insert(&item.id, item)
                .filter(|first| first.source != item.source)
            {
                let problem = format!(
                    "`{}` is also the id of {}; rename one of them",
                    item.id, first.path
                );
                let error = InputError::new(&item.path, None, problem);
                self.flaws.push(Flaw {
                    error,
                    items: vec![item.id.clone()],
                    hides: false,
                });
            }
        }
    }
}

/// A broken task spoils itself. A broken plan spoils the tasks it names, whose order is then unknown.
fn cloverleaf_flaw(files: &Snapshot, tasks: &[WorkItem], error: InputError) -> Flaw {
    let items = match error.path.strip_prefix(".cloverleaf/tasks/") {
        Some(name) => vec![name.trim_end_matches(".json").to_owned()],
        None => {
            let bytes = files
                .bytes(&error.path, input::MAX_FILE)
                .ok()
                .flatten()
                .unwrap_or_default();
            let text = input::decode(&bytes);
            let strings: HashSet<_> = text.split('"').collect();
            tasks
                .iter()
                .map(|task| &task.id)
                .filter(|id| strings.contains(id.as_str()))
                .cloned()
                .collect()
        }
    };
    Flaw {
        error,
        items,
        hides: true,
    }
}

/// The smallest edit that marks a story or a Herder plan as done. Empty if it is done already, if
/// `id` is neither, or if it is gone or unreadable.
pub fn completion(files: &Snapshot, policy: &Policy, id: &str) -> Result<Writes> {
    completions(files, policy, &[id])
}

/// [`completion`] for many items, reading each file once.
pub fn completions(files: &Snapshot, policy: &Policy, ids: &[&str]) -> Result<Writes> {
    let mut writes = prd::mark_passing(files, ids)?;
    writes.extend(herder::mark_done(
        files,
        &policy.settings.work.plan_dir,
        ids,
    )?);
    Ok(writes)
}
