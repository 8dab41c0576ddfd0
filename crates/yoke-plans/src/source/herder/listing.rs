//! Matches the rows of the index with the files in the folder.

use super::index::Entry;
use super::{Plan, ids};
use crate::work::Problems;
use crate::work::problems::{quoted, some_of};
use anyhow::Result;
use percent_encoding::percent_decode_str;
use std::collections::{BTreeMap, HashMap};
use yoke_core::change::Snapshot;
use yoke_core::{message, rules};

/// The plan files at the top of a folder, by id.
pub(super) struct Listing {
    dir: String,
    paths: BTreeMap<String, Vec<String>>,
}

impl Listing {
    pub(super) fn of(files: &Snapshot, dir: &str) -> Result<Self> {
        let mut paths: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for name in files.list(dir)? {
            if let Some(id) = ids::of_file(&name) {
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

    /// More than one only by mistake.
    pub(super) fn paths_of(&self, id: &str) -> &[String] {
        self.paths.get(id).map_or(&[], Vec::as_slice)
    }

    /// The file that a row means: where its link leads, or else the one with its number.
    pub(super) fn file_of(
        &self,
        files: &Snapshot,
        entry: &Entry,
        problems: &mut Problems,
    ) -> Result<Option<String>> {
        let id = &entry.id;
        let numbered = self.paths_of(id);
        let Some(written) = &entry.link else {
            if numbered.is_empty() {
                let message = message!(
                    "herder-no-file",
                    "no file is named `{id}-….md`; add it, or remove the row",
                    id
                );
                problems.add(rules::PLAN_LINK, entry.row.line, message);
            }
            return Ok(numbered.first().cloned());
        };
        let link = quoted(written);
        let message = match self.resolve(written) {
            None => message!(
                "herder-link-outside",
                "the link {link} leaves the folder; point it at `{id}-….md` in this folder",
                link,
                id
            ),
            Some(path) if path.rsplit('/').next().and_then(ids::of_file).as_ref() != Some(id) => {
                message!(
                    "herder-link-other",
                    "the link {link} is not this plan's file; point it at `{id}-….md` in this folder",
                    link,
                    id
                )
            }
            Some(path) if numbered.contains(&path) || files.has(&path)? => return Ok(Some(path)),
            Some(_) => message!(
                "herder-link-broken",
                "the link {link} leads to no file; point it at `{id}-….md` in this folder",
                link,
                id
            ),
        };
        problems.add(rules::PLAN_LINK, entry.row.line, message);
        Ok(numbered.first().cloned())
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
        for part in target.split('/') {
            match part {
                "" | "." => {}
                ".." => {
                    parts.pop()?;
                }
                name => parts.push(name),
            }
        }
        let path = parts.join("/");
        path.starts_with(&format!("{}/", self.dir)).then_some(path)
    }

    /// Reports files that share an id or have no row, and gives the ids of the latter.
    pub(super) fn check(&self, plans: &[Plan], problems: &mut Problems) -> Vec<String> {
        let indexed: HashMap<_, _> = plans.iter().map(|plan| (&plan.id, &plan.path)).collect();
        let mut unindexed = Vec::new();
        for (id, paths) in &self.paths {
            let Some(own) = indexed.get(id) else {
                let message = message!(
                    "herder-unindexed",
                    "plan {id} has no row in the index; add one with all its cells, or remove the file",
                    id
                );
                problems
                    .about(&paths[0], Some(id))
                    .add(rules::PLAN_UNINDEXED, 1, message);
                unindexed.push(id.clone());
                continue;
            };
            let others: Vec<_> = paths.iter().filter(|path| path != own).collect();
            if !others.is_empty() {
                let message = message!(
                    "herder-number-twice",
                    "the number {id} is also that of {others}; give each plan its own",
                    id,
                    others = some_of(&others)
                );
                problems
                    .about(own, Some(id))
                    .add(rules::PLAN_DUPLICATE_ID, 1, message);
            }
        }
        unindexed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_must_stay_in_the_folder() {
        let listing = Listing {
            dir: "plans".to_owned(),
            paths: BTreeMap::new(),
        };
        assert_eq!(
            listing.resolve("../plans/./001-a%20b.md#top").as_deref(),
            Some("plans/001-a b.md")
        );
        for link in [
            "../001-a.md",
            "../../plans/001-a.md",
            "/plans/001-a.md",
            "https://x/001-a.md",
            "%2e%2e/001-a.md",
        ] {
            assert_eq!(listing.resolve(link), None, "{link}");
        }
    }
}
