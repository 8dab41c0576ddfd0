//! Features that Spec Kit, OpenSpec and Kiro plan: each is a folder with a task list and scenarios.

mod criteria;
mod edit;
mod tasks;
mod tools;

pub use edit::{Edit, Tick, edits};
pub use tasks::Task;
pub(crate) use tasks::paths_in;
pub(crate) use tools::{KIRO, OPENSPEC, SPEC_KIT};

use super::{BranchName, Loaded, PlanSource, outline};
use crate::work::{Class, Criterion, Flaw, HiddenScope, Progress, WorkItem, Writes};
use anyhow::Result;
use lazy_regex::{regex, regex_captures};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use tasks::TaskList;
use tools::{TOOLS, Tool};
use yoke_core::change::Snapshot;
use yoke_core::input::{self, InputError};
use yoke_core::policy::Policy;
use yoke_core::policy::security::mentions_risk;

const LIST: &str = "tasks.md";
const MAX_FILE: usize = 1 << 20;

/// Where a feature is.
#[derive(Clone)]
struct Folder<'a> {
    tool: &'a Tool,
    id: String,
    path: String,
    archived: bool,
}

/// A feature, read in full.
#[derive(Clone)]
pub struct Feature {
    pub item: WorkItem,
    pub tasks: Vec<Task>,
}

/// A `[NEEDS CLARIFICATION]` mark.
pub struct Question {
    pub path: String,
    pub line: u32,
    pub text: String,
}

impl PlanSource for Tool {
    fn noun(&self) -> &'static str {
        "feature"
    }

    fn load(&self, files: &Snapshot, policy: &Policy) -> Result<Loaded> {
        // Nothing is held to finished work, which is most of a project's plans. So no file of an
        // archived feature is read, and no scenario of a finished one.
        let folders = self.folders(files)?;
        let current = folders.values().filter(|folder| !folder.archived);
        files.prefetch(current.map(|folder| folder.list_path()))?;
        let (mut lists, mut scenarios) = (Vec::new(), Vec::new());
        for folder in folders.values() {
            let list = if folder.archived {
                Ok(TaskList::read(""))
            } else {
                folder.read_list(files)
            };
            if let Ok(list) = &list
                && !folder.progress(&list.tasks).is_finished()
            {
                scenarios.extend(self.criteria.paths(files, &folder.path)?);
            }
            lists.push(list);
        }
        files.prefetch(scenarios)?;
        let mut loaded = Loaded::default();
        for (folder, list) in folders.values().zip(lists) {
            folder.load_into(&mut loaded, list, files, policy)?;
        }
        Ok(loaded)
    }

    fn is_plan_file(&self, path: &str, _plan_dir: &str) -> bool {
        self.plan_files.is_match(path)
    }

    fn branch(&self, item: &WorkItem) -> String {
        format!("{}{}", self.branch_prefix, item.id)
    }

    /// No prefix is these tools' own. A feature is named by the last part of any branch.
    fn read_branch<'a>(&self, _: &str, _: &'a str, _: &str) -> Option<BranchName<'a>> {
        None
    }

    /// A merge may be one of many, so only ticks finish a feature.
    fn mark_done(&self, _files: &Snapshot, _plan_dir: &str, _ids: &[&str]) -> Result<Writes> {
        Ok(Writes::new())
    }
}

impl Tool {
    /// By id. An open feature hides an archived one of its name.
    fn folders(&self, files: &Snapshot) -> Result<BTreeMap<String, Folder<'_>>> {
        let archive = self.archive.map(|name| format!("{}/{name}", self.root));
        let mut folders = BTreeMap::new();
        for parent in archive.as_deref().into_iter().chain([self.root]) {
            for name in files.list(parent)? {
                let list = format!("{parent}/{name}/{LIST}");
                if let Some(folder) = self.folder_of(&list)
                    && files.has(&list)?
                {
                    folders.insert(folder.id.clone(), folder);
                }
            }
        }
        Ok(folders)
    }

    /// The folder of the feature that holds the file `path`.
    fn folder_of(&self, path: &str) -> Option<Folder<'_>> {
        let inside = path.strip_prefix(self.root)?.strip_prefix('/')?;
        let (mut id, mut rest) = inside.split_once('/')?;
        let archived = self.archive == Some(id);
        if archived {
            (id, rest) = rest.split_once('/')?;
            if let Some((_, name)) = regex_captures!(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}-(.+)", id) {
                id = name;
            }
        }
        self.name.is_match(id).then(|| Folder {
            tool: self,
            id: id.to_owned(),
            path: path[..path.len() - rest.len() - 1].to_owned(),
            archived,
        })
    }
}

impl Folder<'_> {
    fn list_path(&self) -> String {
        format!("{}/{LIST}", self.path)
    }

    fn read_list(&self, files: &Snapshot) -> Result<TaskList> {
        let text = read_text(files, &self.list_path())?;
        Ok(TaskList::read(&text.unwrap_or_default()))
    }

    fn read(&self, files: &Snapshot, policy: &Policy) -> Result<Feature> {
        let list = self.read_list(files)?;
        let criteria = self.tool.criteria.read(files, &self.path)?;
        Ok(Feature {
            item: self.item(&list, criteria, policy),
            tasks: list.tasks,
        })
    }

    fn load_into(
        &self,
        loaded: &mut Loaded,
        list: Result<TaskList>,
        files: &Snapshot,
        policy: &Policy,
    ) -> Result<()> {
        let list = match list {
            Ok(list) => list,
            Err(error) => {
                loaded.flaws.push(Flaw {
                    hides: true,
                    hidden_scope: self.hidden_scope(files),
                    ..Flaw::spoiling(error.downcast()?, vec![self.id.clone()])
                });
                return Ok(());
            }
        };
        let mut criteria = Vec::new();
        if !self.progress(&list.tasks).is_finished() {
            match self.tool.criteria.read(files, &self.path) {
                Ok(read) => criteria = read,
                Err(error) => {
                    let flaw = Flaw::spoiling(error.downcast()?, vec![self.id.clone()]);
                    loaded.flaws.push(flaw);
                }
            }
        }
        loaded.items.push(self.item(&list, criteria, policy));
        Ok(())
    }

    /// A list in an old code page still shows its paths. Any other that cannot be read may name any.
    fn hidden_scope(&self, files: &Snapshot) -> HiddenScope {
        match files.bytes(&self.list_path(), MAX_FILE) {
            Ok(Some(bytes)) if !bytes.contains(&0) => {
                HiddenScope::Entries(open_files(&TaskList::read(&input::decode(&bytes)).tasks))
            }
            _ => HiddenScope::Unknown,
        }
    }

    fn progress(&self, tasks: &[Task]) -> Progress {
        let is_begun = tasks.iter().any(|task| task.ticked);
        if self.archived || (is_begun && tasks.iter().all(|task| task.ticked || !task.required)) {
            Progress::Done
        } else if is_begun {
            Progress::Active
        } else {
            Progress::Pending
        }
    }

    fn item(&self, list: &TaskList, criteria: Vec<Criterion>, policy: &Policy) -> WorkItem {
        let tasks = &list.tasks;
        let title = list.title.clone();
        let title = title.unwrap_or_else(|| self.id.replace(['-', '_'], " "));
        let status = if self.archived {
            "archived".to_owned()
        } else {
            let ticked = tasks.iter().filter(|task| task.ticked).count();
            format!("{ticked} of {} ticked", tasks.len())
        };
        let paths = tasks.iter().flat_map(|task| &task.paths);
        let scope: BTreeSet<_> = paths.map(|path| scope_entry(path)).collect();
        let wordings: Vec<_> = tasks.iter().map(Task::wording).collect();
        let mut item = WorkItem {
            id: self.id.clone(),
            source: self.tool.source,
            path: self.list_path(),
            document: json!({"id": self.id, "title": title, "folder": self.path, "tasks": wordings}),
            title,
            status,
            progress: self.progress(tasks),
            criteria,
            scope: scope.into_iter().collect(),
            reserved: Some(open_files(tasks)),
            needs: Vec::new(),
            supersedes: Vec::new(),
            risk: Class::Low,
            security: Class::Low,
            needs_red: true,
        };
        let is_risky = item.wording().any(mentions_risk);
        item.risk = Class::high_if(is_risky);
        item.infer_security(&policy.security)
    }
}

/// A task's path as an entry of a scope. A name alone stands for that file in any folder.
pub fn scope_entry(path: &str) -> String {
    if path.contains('/') {
        path.to_owned()
    } else {
        format!("**/{path}")
    }
}

/// Many lists keep one box open for good, and must not keep all their files from other work by that.
fn open_files(tasks: &[Task]) -> Vec<String> {
    let open = tasks.iter().filter(|task| !task.ticked);
    let files: BTreeSet<_> = open.flat_map(Task::files).map(str::to_owned).collect();
    files.into_iter().collect()
}

fn read_text(files: &Snapshot, path: &str) -> Result<Option<String>> {
    match files.bytes(path, MAX_FILE)? {
        Some(bytes) => Ok(Some(input::text(path, &bytes)?)),
        None => Ok(None),
    }
}

/// The questions that are still open in the specification, the plan and the tasks of `feature`.
pub fn open_questions(files: &Snapshot, feature: &WorkItem) -> Result<Vec<Question>> {
    let folder = feature.path.strip_suffix(LIST).unwrap_or_default();
    let mut questions = Vec::new();
    for name in ["spec.md", "requirements.md", "proposal.md", "plan.md", LIST] {
        let path = format!("{folder}{name}");
        let bytes = match files.bytes(&path, MAX_FILE) {
            Ok(bytes) => bytes.unwrap_or_default(),
            // A file that anything rests on is reported as a broken plan.
            Err(error) if error.is::<InputError>() => continue,
            Err(error) => return Err(error),
        };
        let text = outline::visible(&input::decode(&bytes));
        for (line, number) in text.lines().zip(1..) {
            // In code, or before the word "markers", a mark is only spoken of.
            let marks = regex!(r"`[^`]*`|(\[NEEDS CLARIFICATION[^\]]*\]?)( mark)?");
            for found in marks.captures_iter(line) {
                if let (Some(mark), None) = (found.get(1), found.get(2)) {
                    questions.push(Question {
                        path: path.clone(),
                        line: number,
                        text: mark.as_str().to_owned(),
                    });
                }
            }
        }
    }
    Ok(questions)
}

/// The list of `feature` with every required box ticked, and each other byte as it was. `None` if
/// none is open.
pub fn with_all_ticked(files: &Snapshot, feature: &WorkItem) -> Result<Option<Vec<u8>>> {
    let Some(bytes) = files.bytes(&feature.path, MAX_FILE)? else {
        return Ok(None);
    };
    let mut text = input::text(&feature.path, &bytes)?;
    let mut open = TaskList::read(&text).tasks;
    open.retain(|task| task.required && !task.ticked);
    // From the end, so that each edit leaves the places of the others as they are.
    for task in open.iter().rev() {
        text.replace_range(task.mark.clone(), "x");
    }
    Ok((!open.is_empty()).then(|| input::encode_like(&bytes, &text)))
}
