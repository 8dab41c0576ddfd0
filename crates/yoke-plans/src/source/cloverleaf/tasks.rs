//! Reads Cloverleaf's tasks into work items, with their order from plans and relationships.

use super::schema::Term;
use super::{Fields, Item, ItemFile, ItemKind, ItemStatus, ROOT, Relation, classes, stems};
use crate::source::{BranchName, Loaded, PlanSource, Source};
use crate::work::{Criterion, Flaw, HiddenScope, Progress, Work, WorkItem, Writes};
use anyhow::Result;
use std::collections::{BTreeSet, HashMap, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::input::{self, InputError};
use yoke_core::policy::Policy;
use yoke_core::policy::security::SecurityPaths;

/// The folders of `.cloverleaf/` that hold plans and history. The others hold settings and pictures.
const TRAIL_FOLDERS: [&str; 8] = [
    "projects", "rfcs", "spikes", "plans", "tasks", "events", "feedback", "yoke",
];

pub(crate) struct Tasks;

impl PlanSource for Tasks {
    fn noun(&self) -> &'static str {
        "task"
    }

    fn load(&self, files: &Snapshot, policy: &Policy) -> Result<Loaded> {
        load(files, &policy.security)
    }

    fn is_plan_file(&self, path: &str, _plan_dir: &str) -> bool {
        let mut parts = path.splitn(3, '/');
        let (Some(ROOT), Some(folder), Some(name)) = (parts.next(), parts.next(), parts.next())
        else {
            return false;
        };
        TRAIL_FOLDERS.contains(&folder)
            && [".json", ".jsonl", ".gitkeep"]
                .iter()
                .any(|end| name.ends_with(end))
    }

    fn branch(&self, item: &WorkItem) -> String {
        format!("cloverleaf/{}", item.id)
    }

    fn read_branch<'a>(
        &self,
        prefix: &str,
        rest: &'a str,
        _plan_dir: &str,
    ) -> Option<BranchName<'a>> {
        (prefix == "cloverleaf").then_some(BranchName::StartsWithId(rest))
    }

    /// A task is completed by events, which the trail writes.
    fn mark_done(&self, _files: &Snapshot, _plan_dir: &str, _ids: &[&str]) -> Result<Writes> {
        Ok(Writes::new())
    }
}

/// The tasks that have merged, or were superseded by tasks that all have.
pub(crate) fn delivered(files: &Snapshot) -> Result<HashSet<String>> {
    // The classes play no part here, so any patterns will do.
    let items = load(files, &SecurityPaths::default())?.items;
    let work = Work {
        items,
        ..Work::default()
    };
    Ok(work.delivered().into_iter().map(str::to_owned).collect())
}

pub(crate) fn progress(task: &Item) -> Progress {
    if task.is_merged() {
        return Progress::Done;
    }
    match task.status() {
        ItemStatus::Pending => Progress::Pending,
        ItemStatus::Rejected => Progress::Rejected,
        ItemStatus::Escalated => Progress::Escalated,
        _ => Progress::Active,
    }
}

fn load(files: &Snapshot, patterns: &SecurityPaths) -> Result<Loaded> {
    let mut reader = Reader {
        files,
        patterns,
        loaded: Loaded::default(),
        needs: Links::default(),
        supersedes: Links::default(),
    };
    files.prefetch_folders(&[ItemKind::Task.folder(), ItemKind::Plan.folder()])?;
    for id in stems(files, ItemKind::Task.folder())? {
        reader.read_task(&id)?;
    }
    for id in stems(files, ItemKind::Plan.folder())? {
        reader.read_plan(&id);
    }
    for item in &mut reader.loaded.items {
        item.needs = reader.needs.take(&item.id);
        item.supersedes = reader.supersedes.take(&item.id);
    }
    Ok(reader.loaded)
}

/// For each task's id, other ids.
#[derive(Default)]
struct Links(HashMap<String, BTreeSet<String>>);

impl Links {
    fn add(&mut self, from: &str, to: &str) {
        self.0
            .entry(from.to_owned())
            .or_default()
            .insert(to.to_owned());
    }

    fn take(&mut self, from: &str) -> Vec<String> {
        self.0.remove(from).into_iter().flatten().collect()
    }
}

struct Reader<'a> {
    files: &'a Snapshot,
    patterns: &'a SecurityPaths,
    loaded: Loaded,
    needs: Links,
    supersedes: Links,
}

impl Reader<'_> {
    /// A broken task spoils itself, and hides as much of its scope and order as cannot be read.
    fn read_task(&mut self, id: &str) -> Result<()> {
        let file = match ItemFile::read(self.files, ItemKind::Task, id) {
            Ok(Some(file)) => file,
            Ok(None) => return Ok(()),
            Err(error) => {
                self.add_flaw(error, vec![id.to_owned()], HiddenScope::Unknown, true);
                return Ok(());
            }
        };
        self.relate(&file)?;
        let scope_fault = fault_in(Term::Scope, &file);
        let order_fault = fault_in(Term::Relationships, &file);
        let hides_order = order_fault.is_some();
        let hidden_scope = match scope_fault {
            Some(_) => HiddenScope::Unknown,
            None => HiddenScope::Nothing,
        };
        if let Err(error) = file.checked_status() {
            // It may be open, and it gives no work item that could guard its files.
            let hidden_scope = match hidden_scope {
                HiddenScope::Nothing => HiddenScope::Entries(scope(file.fields()).collect()),
                unknown => unknown,
            };
            self.add_flaw(error, vec![id.to_owned()], hidden_scope, hides_order);
            return Ok(());
        }
        let task = file.into_item()?;
        // Nothing is held to a finished task any more, and it owns no file.
        if !progress(&task).is_finished() {
            if let Some(error) = scope_fault.or(order_fault) {
                self.add_flaw(error, vec![id.to_owned()], hidden_scope, hides_order);
            } else if let Some(error) = fault_in(Term::Criteria, &task) {
                self.loaded
                    .flaws
                    .push(Flaw::spoiling(error, vec![id.to_owned()]));
            }
        }
        self.loaded.items.push(work_item(task, self.patterns));
        Ok(())
    }

    /// A broken plan spoils the tasks that it names, whose order is then unknown.
    fn read_plan(&mut self, id: &str) {
        let plan = match ItemFile::read(self.files, ItemKind::Plan, id) {
            Ok(Some(plan)) => plan,
            Ok(None) => return,
            // What is left of the text may not name all of its tasks.
            Err(error) => return self.add_plan_flaw(error, true),
        };
        match (plan.checked_status(), fault_in(Term::Edges, &plan)) {
            (Ok(ItemStatus::Rejected), _) => return,
            (Ok(ItemStatus::Completed), _) | (Ok(_), None) => {}
            (Ok(_), Some(error)) => self.add_plan_flaw(error, false),
            (Err(error), _) => return self.add_plan_flaw(error, false),
        }
        for edge in plan.fields().edges() {
            self.needs.add(edge.then, edge.first);
        }
    }

    fn add_plan_flaw(&mut self, error: InputError, hides_order: bool) {
        let mut named = Vec::new();
        // A file whose very bytes cannot be read names nobody, and `hides_order` covers that.
        if let Ok(Some(bytes)) = self.files.bytes(&error.path, input::MAX_FILE) {
            let text = input::decode(&bytes);
            let strings: HashSet<_> = text.split('"').collect();
            let tasks = self.loaded.items.iter().map(|task| &task.id);
            named.extend(tasks.filter(|id| strings.contains(id.as_str())).cloned());
        }
        self.add_flaw(error, named, HiddenScope::Nothing, hides_order);
    }

    fn add_flaw(
        &mut self,
        error: InputError,
        items: Vec<String>,
        hidden_scope: HiddenScope,
        hides_order: bool,
    ) {
        self.loaded.flaws.push(Flaw {
            error,
            items,
            hides: true,
            hidden_scope,
            hides_order_of: hides_order.then_some(Source::Cloverleaf),
        });
    }

    /// Either side of a relationship is enough, since the other file may lack its mirror.
    fn relate(&mut self, task: &ItemFile) -> Result<()> {
        for link in task.fields().relationships() {
            let in_own_project = link.project.is_none_or(|project| project == task.project());
            match link.relation {
                Relation::IsBlockedBy if self.is_task(link.target, in_own_project)? => {
                    self.needs.add(&task.id, link.target)
                }
                Relation::Blocks => self.needs.add(link.target, &task.id),
                // Superseding frees files and settles dependencies, so a task in doubt does neither.
                Relation::Supersedes if task.checked_status().is_ok() => {
                    self.supersedes.add(&task.id, link.target)
                }
                Relation::SupersededBy if task.checked_status().is_ok() => {
                    self.supersedes.add(link.target, &task.id)
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Only tasks are work items. An id with no file is a task that is still to come, unless it is
    /// another project's, which may live in another repository.
    fn is_task(&self, id: &str, in_own_project: bool) -> Result<bool> {
        if super::is_safe_id(id) {
            if self.files.has(&ItemKind::Task.path(id))? {
                return Ok(true);
            }
            for kind in ItemKind::PLANNING {
                if self.files.has(&kind.path(id))? {
                    return Ok(false);
                }
            }
        }
        Ok(in_own_project)
    }
}

fn fault_in(term: Term, file: &ItemFile) -> Option<InputError> {
    let fault = term.first_fault(&file.value)?;
    Some(file.error_at(&fault.pointer, fault.message().text()))
}

fn work_item(task: Item, patterns: &SecurityPaths) -> WorkItem {
    let fields = task.fields();
    // An old status is shown as its file has it.
    let status = match fields.status() {
        _ if task.is_merged() => ItemStatus::Merged.name(),
        Some(written) => written,
        None => task.status().name(),
    };
    WorkItem {
        id: task.id.clone(),
        source: Source::Cloverleaf,
        path: task.path(),
        title: task.title(),
        status: status.to_owned(),
        progress: progress(&task),
        criteria: Criterion::numbered(fields.criteria()),
        scope: scope(fields).collect(),
        needs: Vec::new(),
        supersedes: Vec::new(),
        reserved: None,
        risk: classes::risk(fields),
        security: classes::security(fields, patterns),
        needs_red: true,
        document: task.into_file().value,
    }
}

pub(super) fn scope(task: Fields) -> impl Iterator<Item = String> {
    task.files_touched()
        .filter(|entry| !entry.trim().is_empty())
        .map(normal_path)
}

/// A path as Cloverleaf compares it: with `/`, and without `./` before or `/` after.
pub(crate) fn normal_path(written: &str) -> String {
    let path = written.trim().replace('\\', "/");
    let bare = path.trim_start_matches("./").trim_end_matches('/');
    if bare.is_empty() {
        // The root is no entry. It stays as it is written, for the message that says so.
        path
    } else if path.ends_with('/') && bare.contains(['*', '?']) && !bare.ends_with("**") {
        // Without its slash, a pattern for folders would match files instead.
        format!("{bare}/**")
    } else {
        bare.to_owned()
    }
}
