//! Matches the rows of the index with the files in the folder.

use super::index::Entry;
use super::{Plan, number};
use crate::work::Problems;
use crate::work::problems::{quoted, some_of};
use anyhow::Result;
use percent_encoding::percent_decode_str;
use std::collections::{BTreeMap, HashMap};
use yoke_core::change::Snapshot;

/// The plan files at the top of a folder, by id.
pub(super) struct Listing {
    dir: String,
    paths: BTreeMap<String, Vec<String>>,
}

/// The id in a name like `004-add-parser.md`.
pub(super) fn id_of(name: &str) -> Option<String> {
    let (digits, rest) = name.split_once('-')?;
    number(digits).filter(|_| digits.trim().len() >= 3 && rest.ends_with(".md"))
}

impl Listing {
    pub(super) fn of(files: &Snapshot, dir: &str) -> Result<Self> {
        let mut paths: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for name in files.list(dir)? {
            if let Some(id) = id_of(&name) {
                paths.entry(id).or_default().push(format!("{dir}/{name}"));
            }
        }
        Ok(Self {
            dir: dir.to_owned(),
            paths,
        })
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &String> {
        self.paths.keys()
    }

    /// The file that a row stands for.
    pub(super) fn file_of(
        &self,
        files: &Snapshot,
        entry: &Entry,
        problems: &mut Problems,
    ) -> Option<String> {
        let id = &entry.id;
        let listed = self.paths.get(id).map_or(&[][..], Vec::as_slice);
        let Some(link) = &entry.link else {
            if listed.is_empty() {
                problems.error(
                    "plan/link",
                    entry.row.line,
                    format!("no file is named `{id}-….md`; add it, or remove the row"),
                );
            }
            return listed.first().cloned();
        };
        let fault = match self.resolve(link) {
            None => "leaves the folder",
            Some(path) if path.rsplit('/').next().and_then(id_of).as_ref() != Some(id) => {
                "is not this plan's file"
            }
            Some(path) if listed.contains(&path) || files.exists(&path) => return Some(path),
            Some(_) => "leads to no file",
        };
        let message = format!(
            "the link {} {fault}; point it at `{id}-….md` in this folder",
            quoted(link)
        );
        problems.error("plan/link", entry.row.line, message);
        listed.first().cloned()
    }

    /// The path from the root, if the link stays in the folder.
    fn resolve(&self, link: &str) -> Option<String> {
        let target = percent_decode_str(link.split('#').next()?)
            .decode_utf8()
            .ok()?;
        if target.starts_with('/') || target.contains([':', '\\', '\0']) {
            return None;
        }
        let mut parts: Vec<_> = self.dir.split('/').collect();
        for part in target.split('/').filter(|part| !matches!(*part, "" | ".")) {
            match part {
                ".." => drop(parts.pop()?),
                _ => parts.push(part),
            }
        }
        Some(parts.join("/")).filter(|path| path.starts_with(&format!("{}/", self.dir)))
    }

    /// Reports files that share an id or have no row, and gives the ids of the latter.
    pub(super) fn check(&self, plans: &[Plan], problems: &mut Problems) -> Vec<String> {
        let indexed: HashMap<_, _> = plans.iter().map(|plan| (&plan.id, &plan.path)).collect();
        let mut unindexed = Vec::new();
        for (id, paths) in &self.paths {
            let Some(own) = indexed.get(id) else {
                let message = format!(
                    "plan {id} has no row in the index; add one with all its cells, or remove the file"
                );
                problems
                    .about(&paths[0], Some(id))
                    .error("plan/unindexed", 1, message);
                unindexed.push(id.clone());
                continue;
            };
            let others: Vec<_> = paths.iter().filter(|path| path != own).collect();
            if !others.is_empty() {
                let message = format!(
                    "the number {id} is also that of {}; give each plan its own",
                    some_of(&others)
                );
                problems
                    .about(own, Some(id))
                    .error("plan/duplicate-id", 1, message);
            }
        }
        unindexed
    }
}
