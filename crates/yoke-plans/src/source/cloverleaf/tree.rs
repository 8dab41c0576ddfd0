//! All the projects and work items of a repository, and what is wrong with them.

use super::document::{Document, place, unreadable};
use super::schema::Schema;
use super::{Item, ItemKind, PROJECTS, file_error, rules, stem, stem_in};
use anyhow::Result;
use regex::{Regex, RegexBuilder};
use std::collections::{BTreeMap, HashMap};
use yoke_core::change::Snapshot;
use yoke_core::domain::{Finding, text::clip};

#[derive(Default)]
pub struct Tree {
    /// By key, each with its own pattern for ids if it has one.
    pub(super) projects: BTreeMap<String, Option<Regex>>,
    items: BTreeMap<String, BTreeMap<ItemKind, Item>>,
    /// By path: what is wrong with a project's file, or with one that cannot be read.
    faults: BTreeMap<String, Vec<Finding>>,
}

impl Tree {
    pub fn load(files: &Snapshot) -> Result<Self> {
        let mut tree = Self::default();
        for folder in ItemKind::ALL
            .map(ItemKind::folder)
            .into_iter()
            .chain([PROJECTS])
        {
            for name in files
                .list(folder)?
                .iter()
                .filter(|name| stem(name).is_some())
            {
                tree.reload(files, &format!("{folder}/{name}"));
            }
        }
        Ok(tree)
    }

    /// Whether `path` is a project's file or a work item's.
    pub fn holds(path: &str) -> bool {
        ItemKind::of_path(path).is_some() || stem_in(PROJECTS, path).is_some()
    }

    /// The findings that appear when `paths` become what `after` has.
    pub fn broken_by(mut self, after: &Snapshot, paths: &[String]) -> Vec<Finding> {
        let mut known: HashMap<String, usize> = HashMap::new();
        for finding in self.findings() {
            *known.entry(finding.id).or_default() += 1;
        }
        for path in paths {
            self.reload(after, path);
        }
        let mut findings = self.findings();
        findings.retain(|finding| {
            known
                .get_mut(&finding.id)
                .filter(|count| **count > 0)
                .map(|count| *count -= 1)
                .is_none()
        });
        findings
    }

    pub fn findings(&self) -> Vec<Finding> {
        let of_items = self
            .items()
            .flat_map(|item| place(&item.path(), item.text(), rules::judge(self, item)));
        self.faults
            .values()
            .flatten()
            .cloned()
            .chain(of_items)
            .collect()
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.items.values().flat_map(BTreeMap::values)
    }

    /// The items of this id: more than one only by mistake.
    pub fn named(&self, id: &str) -> impl Iterator<Item = &Item> {
        self.items.get(id).into_iter().flat_map(BTreeMap::values)
    }

    pub fn get(&self, kind: ItemKind, id: &str) -> Option<&Item> {
        self.items.get(id)?.get(&kind)
    }

    /// A finding, unless the project `key` is declared.
    pub fn undeclared(&self, key: &str) -> Option<Finding> {
        (!self.projects.contains_key(key)).then(|| rules::undeclared(key))
    }

    /// Whether a file stands for this item, readable or not.
    pub fn has(&self, kind: ItemKind, id: &str) -> bool {
        self.get(kind, id).is_some() || self.faults.contains_key(&kind.path(id))
    }

    fn reload(&mut self, files: &Snapshot, path: &str) {
        self.faults.remove(path);
        let faults = if let Some((kind, id)) = ItemKind::of_path(path) {
            self.load_item(files, kind, id)
        } else if let Some(key) = stem_in(PROJECTS, path) {
            self.load_project(files, path, key)
        } else {
            return;
        };
        if !faults.is_empty() {
            self.faults.insert(path.to_owned(), faults);
        }
    }

    fn load_item(&mut self, files: &Snapshot, kind: ItemKind, id: &str) -> Vec<Finding> {
        let path = kind.path(id);
        let slot = self.items.entry(id.to_owned()).or_default();
        slot.remove(&kind);
        let text = files.text(&path).map_err(|error| file_error(&path, error));
        match text.and_then(|text| text.map(|text| Item::parse(kind, id, text)).transpose()) {
            Ok(item) => slot.extend(item.map(|item| (kind, item))),
            Err(error) => return vec![unreadable(error)],
        }
        Vec::new()
    }

    fn load_project(&mut self, files: &Snapshot, path: &str, key: &str) -> Vec<Finding> {
        self.projects.remove(key);
        let Some(read) = Document::read(files, path).transpose() else {
            return Vec::new();
        };
        // A broken project is reported once, and not again by each of its items.
        let pattern = self.projects.entry(key.to_owned()).or_default();
        let project = match read {
            Ok(project) => project,
            Err(error) => return vec![unreadable(error)],
        };
        let mut found = Vec::new();
        if project.value["key"]
            .as_str()
            .is_some_and(|written| written != key)
        {
            let message =
                format!("`key` must be `{key}`, as the file is named; change one of them");
            found.push((
                "/key".to_owned(),
                Finding::error("plan/id-pattern", message),
            ));
        }
        if let Some(written) = project.value["id_pattern"].as_str() {
            *pattern = id_pattern(written);
            if pattern.is_none() {
                let message = format!(
                    "`{}` is no usable regular expression; rewrite it without look-around",
                    clip(written, 80)
                );
                found.push((
                    "/id_pattern".to_owned(),
                    Finding::error("plan/id-pattern", message),
                ));
            }
        }
        [
            project.check(Schema::Project),
            place(path, &project.text, found),
        ]
        .concat()
    }
}

/// A project's `id_pattern`, if it is usable.
pub fn id_pattern(written: &str) -> Option<Regex> {
    RegexBuilder::new(written).size_limit(1 << 20).build().ok()
}
