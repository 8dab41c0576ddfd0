//! Sorts changed files by who owns them.

use super::{Work, WorkItem};
use anyhow::Result;
use ignore::gitignore::GitignoreBuilder;
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Bound;
use yoke_core::change::Snapshot;
use yoke_core::input;
use yoke_core::policy::globs::Globs;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// Each list is sorted by path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Buckets {
    pub contested: Vec<Contested>,
    pub own: Vec<String>,
    pub extension: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Contested {
    pub file: String,
    pub owner: String,
}

/// Sorts `paths` for a change bound to `item`, or to nothing. `base` gives the `.gitattributes`.
/// Plans and Cloverleaf's own files are in no bucket.
pub fn buckets<'a>(
    work: &Work,
    item: Option<&WorkItem>,
    base: &Snapshot,
    paths: impl IntoIterator<Item = &'a str>,
) -> Result<Buckets> {
    let mut left: BTreeSet<&str> = paths
        .into_iter()
        .filter(|path| !path.starts_with(".cloverleaf/") && !work.is_plan_file(path))
        .collect();
    left.retain(|path| {
        !path
            .strip_prefix(super::CONTEXT)
            .is_some_and(|rest| rest.starts_with("/lessons/") && rest.ends_with(".md"))
    });
    let mut buckets = Buckets::default();
    if let Some(item) = item {
        buckets.own = take(&mut left, &item.scope)
            .into_iter()
            .map(str::to_owned)
            .collect();
    }
    let mut rivals = work.open();
    rivals.retain(|rival| !rival.scope.is_empty() && item.is_none_or(|item| item.id != rival.id));
    rivals.sort_by_key(|rival| &rival.id);
    // An owner that lists the very file has a better claim than one that lists its folder.
    let mut claims = Vec::new();
    for rival in &rivals {
        let exact = rival
            .scope
            .iter()
            .filter_map(|entry| left.take(&*normal(entry)));
        claims.extend(exact.map(|path| (path, &rival.id)));
    }
    for rival in &rivals {
        claims.extend(
            take(&mut left, &rival.scope)
                .into_iter()
                .map(|path| (path, &rival.id)),
        );
    }
    claims.sort();
    for (path, owner) in claims {
        if merges_by_union(base, path)? {
            left.insert(path);
        } else {
            buckets.contested.push(Contested {
                file: path.to_owned(),
                owner: owner.clone(),
            });
        }
    }
    buckets.extension = left.into_iter().map(str::to_owned).collect();
    Ok(buckets)
}

/// Removes from `paths` those that `scope` covers, and gives them.
fn take<'a>(paths: &mut BTreeSet<&'a str>, scope: &[String]) -> BTreeSet<&'a str> {
    let covered: BTreeSet<_> = scope
        .iter()
        .flat_map(|entry| covered(&normal(entry), paths))
        .collect();
    for path in &covered {
        paths.remove(path);
    }
    covered
}

/// The `paths` that a normal `entry` names: as a file, else as a folder or a glob. A glob is compiled
/// only if some path starts as it does.
pub(super) fn covered<'a>(entry: &str, paths: &BTreeSet<&'a str>) -> Vec<&'a str> {
    if entry.is_empty() {
        return Vec::new();
    }
    let starting = |start: &str| -> Vec<&'a str> {
        let from = paths.range::<str, _>((Bound::Included(start), Bound::Unbounded));
        from.copied()
            .take_while(|path| path.starts_with(start))
            .collect()
    };
    let Some(wild) = entry.find(WILDCARDS) else {
        return paths
            .get(entry)
            .copied()
            .into_iter()
            .chain(starting(&format!("{entry}/")))
            .collect();
    };
    let mut candidates = starting(&entry[..wild]);
    if !candidates.is_empty() {
        // Brackets are a character class to some, and part of the name in `app/[id]/**` to others.
        let literal = entry
            .contains(['[', '{'])
            .then(|| Globs::literal_brackets("", [entry]));
        let globs: Vec<_> = literal
            .into_iter()
            .chain([Globs::new("", [entry])])
            .flatten()
            .collect();
        candidates.retain(|path| {
            path.strip_prefix(entry)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                || globs.iter().any(|glob| glob.matches(path))
        });
    }
    candidates
}

/// An entry as git would spell the path. `folder/**` is the folder.
pub fn normal(entry: &str) -> Cow<'_, str> {
    fn trim(mut entry: &str) -> &str {
        while let Some(rest) = entry.strip_prefix("./").or_else(|| entry.strip_prefix('/')) {
            entry = rest;
        }
        let entry = entry.trim_end_matches('/');
        entry
            .strip_suffix("/**")
            .filter(|folder| !folder.contains(WILDCARDS))
            .unwrap_or(entry)
    }
    let entry = entry.trim();
    if entry.contains('\\') {
        trim(&entry.replace('\\', "/")).to_owned().into()
    } else {
        trim(entry).into()
    }
}

/// Whether the base's attributes give `path` `merge=union`: git then merges everyone's lines, as in a
/// changelog, so nobody owns it.
fn merges_by_union(base: &Snapshot, path: &str) -> Result<bool> {
    let mut union = false;
    for start in std::iter::once(0).chain(path.match_indices('/').map(|(at, _)| at + 1)) {
        let (folder, name) = path.split_at(start);
        let bytes = match base.bytes(&format!("{folder}.gitattributes"), input::MAX_FILE) {
            // Git does not follow a link there either.
            Err(error) if error.is::<input::InputError>() => continue,
            read => read?.unwrap_or_default(),
        };
        for line in input::decode(&bytes).lines() {
            let (pattern, attributes) = yoke_core::domain::declarations::first_word(line.trim());
            let sets_merge = |word: &&str| {
                matches!(
                    word.trim_start_matches(['-', '!']).split('=').next(),
                    Some("merge")
                ) || *word == "binary"
            };
            let Some(merge) = attributes.split_whitespace().rfind(sets_merge) else {
                continue;
            };
            let mut builder = GitignoreBuilder::new("");
            let matcher = builder
                .add_line(None, pattern)
                .and_then(|builder| builder.build());
            if matcher.is_ok_and(|matcher| matcher.matched(name, false).is_ignore()) {
                union = merge == "merge=union";
            }
        }
    }
    Ok(union)
}
