//! All the projects and work items of a repository, and what is wrong with them.

use super::document::{Document, Pointed, locate, unreadable};
use super::schema::Schema;
use super::{Fields, ItemFile, ItemKind, PROJECTS, document_paths, lint, stem_in};
use crate::work::introduced;
use anyhow::Result;
use regex::{Regex, RegexBuilder};
use std::collections::BTreeMap;
use yoke_core::change::Snapshot;
use yoke_core::domain::{Finding, text::clip};
use yoke_core::{message, rules};

#[derive(Default)]
pub struct Tree {
    /// By key.
    pub(super) projects: BTreeMap<String, Project>,
    /// By id, which two kinds share only by mistake.
    items: BTreeMap<String, BTreeMap<ItemKind, ItemFile>>,
    /// By path: what is wrong with a project's file, or with a file that cannot be read.
    faults: BTreeMap<String, Vec<Finding>>,
}

#[derive(Default)]
pub(crate) struct Project {
    /// Its own pattern for ids, if it has a usable one.
    pub id_pattern: Option<Regex>,
}

impl Project {
    pub(crate) fn of(document: &Document) -> Self {
        let written = Fields(&document.value).text("/id_pattern");
        let id_pattern =
            written.and_then(|written| RegexBuilder::new(written).size_limit(1 << 20).build().ok());
        Self { id_pattern }
    }
}

impl Tree {
    pub fn load(files: &Snapshot) -> Result<Self> {
        let mut tree = Self::default();
        for folder in ItemKind::ALL
            .map(ItemKind::folder)
            .into_iter()
            .chain([PROJECTS])
        {
            files.prefetch_folders(&[folder])?;
            for path in document_paths(files, folder)? {
                tree.reload(files, &path);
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
        let before = self.findings();
        for path in paths {
            self.reload(after, path);
        }
        introduced(before, self.findings())
    }

    pub(crate) fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<_> = self.faults.values().flatten().cloned().collect();
        for item in self.items() {
            findings.extend(locate(&item.path(), item.text(), lint::check(self, item)));
        }
        findings
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = &ItemFile> {
        self.items.values().flat_map(BTreeMap::values)
    }

    /// The items of this id: more than one only by mistake.
    pub(crate) fn named(&self, id: &str) -> impl Iterator<Item = &ItemFile> {
        self.items.get(id).into_iter().flat_map(BTreeMap::values)
    }

    /// A finding, unless the project `key` is declared.
    pub(crate) fn undeclared(&self, key: &str) -> Option<Finding> {
        if self.projects.contains_key(key) {
            return None;
        }
        let message = message!(
            "cloverleaf-undeclared-project",
            "the project `{key}` is not declared; add .cloverleaf/projects/{key}.json, or correct the key",
            key = clip(key, 80)
        );
        Some(Finding::new(rules::PLAN_CROSS_PROJECT_REF, message))
    }

    /// Whether this item has a file, readable or not.
    pub(crate) fn has(&self, kind: ItemKind, id: &str) -> bool {
        self.named(id).any(|item| item.kind == kind) || self.faults.contains_key(&kind.path(id))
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
        let by_kind = self.items.entry(id.to_owned()).or_default();
        by_kind.remove(&kind);
        match ItemFile::read(files, kind, id) {
            Ok(item) => {
                by_kind.extend(item.map(|item| (kind, item)));
                Vec::new()
            }
            Err(error) => vec![unreadable(error)],
        }
    }

    fn load_project(&mut self, files: &Snapshot, path: &str, key: &str) -> Vec<Finding> {
        match Document::read(files, path) {
            Ok(Some(document)) => {
                let project = Project::of(&document);
                let findings = lint_project(&document, key, &project);
                self.projects.insert(key.to_owned(), project);
                findings
            }
            Ok(None) => {
                self.projects.remove(key);
                Vec::new()
            }
            Err(error) => {
                // It counts as declared, so that it is reported once and not again by each of its items.
                self.projects.insert(key.to_owned(), Project::default());
                vec![unreadable(error)]
            }
        }
    }
}

fn lint_project(document: &Document, key: &str, project: &Project) -> Vec<Finding> {
    let fields = Fields(&document.value);
    let mut found = Vec::new();
    if fields.text("/key").is_some_and(|written| written != key) {
        let message = message!(
            "cloverleaf-project-key",
            "`key` must be `{key}`, as the file is named; change one of them",
            key
        );
        found.push(Pointed {
            pointer: "/key".to_owned(),
            finding: Finding::new(rules::PLAN_ID_PATTERN, message),
        });
    }
    if let Some(written) = fields.text("/id_pattern")
        && project.id_pattern.is_none()
    {
        let message = message!(
            "cloverleaf-project-pattern",
            "`{pattern}` is no usable regular expression; rewrite it without look-around",
            pattern = clip(written, 80)
        );
        found.push(Pointed {
            pointer: "/id_pattern".to_owned(),
            finding: Finding::new(rules::PLAN_ID_PATTERN, message),
        });
    }
    [
        document.check(Schema::Project),
        locate(&document.path, &document.text, found),
    ]
    .concat()
}
