//! What a change does to a feature, and which boxes it ticks.

use super::{Feature, Folder, TOOLS, Task, TaskList, read_text};
use anyhow::Result;
use std::collections::{BTreeSet, HashMap};
use yoke_core::change::{Change, FileChange};
use yoke_core::input::InputError;
use yoke_core::policy::Policy;

/// A feature in whose folder a change edits something.
#[derive(Clone)]
pub struct Edit {
    pub id: String,
    /// At the merge base. `None` also if it could not be read there.
    pub before: Option<Feature>,
    /// At the head.
    pub after: Option<Feature>,
    /// Why it cannot be read at the head.
    pub fault: Option<InputError>,
    pub ticks: Vec<Tick>,
}

/// A box that the change ticks.
#[derive(Clone)]
pub struct Tick {
    pub task: Task,
    /// The task as it was worded before the change, if it was there.
    pub planned: Option<Task>,
}

pub fn edits(change: &Change, policy: &Policy) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for tool in TOOLS {
        let touched = change.paths().filter_map(|path| tool.folder_of(path));
        let ids: BTreeSet<_> = touched.map(|folder| folder.id).collect();
        if ids.is_empty() {
            continue;
        }
        let (before, after) = (tool.folders(&change.before)?, tool.folders(&change.after)?);
        for id in ids {
            let folders = [before.get(&id), after.get(&id)];
            if folders.iter().any(Option::is_some) {
                edits.push(Edit::read(id, folders, change, policy)?);
            }
        }
    }
    Ok(edits)
}

impl Edit {
    /// Whether it changes what the feature asks for or may touch, and not only its ticks.
    pub fn redefines(&self) -> bool {
        match (&self.before, &self.after) {
            (Some(old), Some(new)) => {
                let [was_required, is_required] =
                    [old, new].map(|it| it.tasks.iter().map(|task| task.required));
                old.item.criteria != new.item.criteria
                    || old.item.document != new.item.document
                    || !was_required.eq(is_required)
            }
            _ => true,
        }
    }

    fn read(
        id: String,
        [old, new]: [Option<&Folder>; 2],
        change: &Change,
        policy: &Policy,
    ) -> Result<Self> {
        let mut edit = Self {
            id,
            before: None,
            after: None,
            fault: None,
            ticks: Vec::new(),
        };
        if let Some(folder) = old {
            edit.before = own_fault(folder.read(&change.before, policy))?.ok();
        }
        let Some(folder) = new else { return Ok(edit) };
        match own_fault(folder.read(&change.after, policy))? {
            Ok(feature) => {
                edit.ticks = ticks(&earlier_tasks(change, old, folder)?, &feature.tasks);
                edit.after = Some(feature);
            }
            Err(fault) => edit.fault = Some(fault),
        }
        Ok(edit)
    }
}

/// Parts a fault of the file from a failure to read it.
fn own_fault<T>(read: Result<T>) -> Result<Result<T, InputError>> {
    match read {
        Ok(value) => Ok(Ok(value)),
        Err(error) => Ok(Err(error.downcast()?)),
    }
}

/// The tasks at the merge base, also of a feature that had another name there.
fn earlier_tasks(change: &Change, old: Option<&Folder>, new: &Folder) -> Result<Vec<Task>> {
    let moved = change.file(&new.list_path());
    let path = match (old, moved.and_then(FileChange::renamed_from)) {
        (Some(folder), _) => folder.list_path(),
        (None, Some(path)) => path.to_owned(),
        (None, None) => return Ok(Vec::new()),
    };
    // A list that could not be read shows no tick, so each at the head is this change's claim.
    let text = own_fault(read_text(&change.before, &path))?.unwrap_or_default();
    Ok(TaskList::read(&text.unwrap_or_default()).tasks)
}

/// A task is the same one if its text is, and else if its id is. So neither renumbering nor
/// rewording makes an old tick new.
fn ticks(before: &[Task], after: &[Task]) -> Vec<Tick> {
    let mut by_text: HashMap<&str, Vec<&Task>> = HashMap::new();
    for task in before.iter().rev() {
        by_text.entry(&task.text).or_default().push(task);
    }
    let same_text: Vec<_> = after
        .iter()
        .map(|task| by_text.get_mut(task.text.as_str())?.pop())
        .collect();
    let mut by_id = HashMap::new();
    for task in before {
        if by_text
            .get(task.text.as_str())
            .is_some_and(|left| !left.is_empty())
            && let Some(id) = &task.id
        {
            by_id.entry(id).or_insert(task);
        }
    }
    let mut ticks = Vec::new();
    for (task, planned) in after.iter().zip(same_text) {
        let planned = planned.or_else(|| by_id.remove(task.id.as_ref()?));
        if task.ticked && planned.is_none_or(|planned| !planned.ticked) {
            ticks.push(Tick {
                task: task.clone(),
                planned: planned.cloned(),
            });
        }
    }
    ticks
}
