//! The entries of a scope: a file, a folder or a glob.

use crate::work::problems::quoted;
use std::collections::BTreeSet;
use std::ops::Bound;
use yoke_core::domain::Finding;
use yoke_core::input::InputError;
use yoke_core::policy::globs::Globs;
use yoke_core::{message, rules};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// An entry as git would spell the path. `dir/`, `/dir/**` and `./dir/**` are all the folder `dir`.
pub(crate) fn normal(written: &str) -> String {
    let slashed = written.trim().replace('\\', "/");
    let parts: Vec<_> = slashed
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let entry = parts.join("/");
    match entry.strip_suffix("/**") {
        Some(folder) if !folder.contains(WILDCARDS) => folder.to_owned(),
        // Without its slash, a pattern for folders would match files instead.
        None if slashed.ends_with('/') && entry.contains(['*', '?']) && entry != "**" => {
            entry + "/**"
        }
        _ => entry,
    }
}

/// The `paths` that a normal `entry` names: as a file, else as a folder or a glob.
pub(crate) fn covered<'a>(entry: &str, paths: &BTreeSet<&'a str>) -> Vec<&'a str> {
    if entry.is_empty() {
        return Vec::new();
    }
    let Some(first_wildcard) = entry.find(WILDCARDS) else {
        let mut found = Vec::from_iter(paths.get(entry).copied());
        found.extend(starting_with(&format!("{entry}/"), paths));
        return found;
    };
    let mut candidates = starting_with(&entry[..first_wildcard], paths);
    // Compiling a glob is slow, and most entries of most items are far from the change.
    if !candidates.is_empty() {
        let readings = readings(entry);
        candidates.retain(|path| {
            let is_literal = path
                .strip_prefix(entry)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
            is_literal || readings.iter().any(|glob| glob.matches(path))
        });
    }
    candidates
}

/// The `paths` that any of the entries, as they are written, names.
pub fn covered_by_any<'a>(scope: &[String], paths: &BTreeSet<&'a str>) -> BTreeSet<&'a str> {
    scope
        .iter()
        .flat_map(|entry| covered(&normal(entry), paths))
        .collect()
}

fn starting_with<'a>(start: &str, paths: &BTreeSet<&'a str>) -> Vec<&'a str> {
    let from = paths.range::<str, _>((Bound::Included(start), Bound::Unbounded));
    from.copied()
        .take_while(|path| path.starts_with(start))
        .collect()
}

/// Brackets are a character class to some, and part of the name in `app/[id]/**` to others, so both
/// readings count. One that is no valid glob is left out, and [`misspelt`] says so.
fn readings(entry: &str) -> Vec<Globs> {
    let mut readings = Vec::from_iter(Globs::new("", [entry]));
    if entry.contains(['[', '{']) {
        readings.extend(Globs::literal_brackets("", [entry]));
    }
    readings
}

/// Refuses an entry that cannot mean what its writer meant, with the spelling that would.
pub fn check_spelling(written: &str) -> Result<(), InputError> {
    let entry = normal(written);
    if entry.is_empty() {
        let problem = format!(
            "{} names no file; write `**` for every file",
            quoted(written)
        );
        return Err(InputError::new("", None, problem));
    }
    // Only a bracket can fail to compile, and compiling is slow.
    if entry.contains(['[', '{']) && !has_closed_brackets(&entry) {
        Globs::new("", [&entry])?;
    }
    yoke_core::policy::globs::normalize("", &entry).map(drop)
}

/// `[...slug]` is no valid class, and a usual name for a file.
fn has_closed_brackets(entry: &str) -> bool {
    [('[', ']'), ('{', '}')]
        .iter()
        .all(|&(open, close)| entry.matches(open).count() == entry.matches(close).count())
}

/// A warning if Yoke does not understand this entry in the scope of `item`.
pub fn misspelt(item: &str, written: &str) -> Option<Finding> {
    let error = check_spelling(written).err()?;
    let message = message!(
        "scope-pattern",
        "{entry} in the scope of {item} is not understood, so it guards nothing",
        entry = quoted(written),
        item
    );
    Some(Finding::new(
        rules::SCOPE_PATTERN,
        message.followed_by(&format!(": {}", error.problem)),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(entry: &str, path: &str) -> bool {
        !covered_by_any(&[entry.to_owned()], &BTreeSet::from([path])).is_empty()
    }

    #[test]
    fn each_spelling_of_a_folder_covers_what_is_in_it_and_nothing_else() {
        for entry in [
            "dir", "dir/", "/dir/", "dir/**", "/dir/**", "./dir/**", "dir//**", "dir\\**", "d*r/",
            "./d?r/**",
        ] {
            assert!(
                covers(entry, "dir/a") && covers(entry, "dir/a/b"),
                "{entry}"
            );
            assert!(
                !covers(entry, "dirt/a") && !covers(entry, "x/dir/a"),
                "{entry}"
            );
            assert_eq!(check_spelling(entry), Ok(()), "{entry}");
        }
    }

    #[test]
    fn a_star_stops_at_a_slash() {
        assert!(covers("docs/*", "docs/a") && !covers("docs/*", "docs/a/b"));
    }

    #[test]
    fn what_cannot_be_honoured_is_named() {
        for entry in [
            "!src/gen",
            "../x",
            ".",
            "/",
            "src/{a,b",
            "src/[a",
            "*.@(js|ts)",
            "^src/.*",
        ] {
            assert!(misspelt("A-1", entry).is_some(), "{entry}");
        }
        for entry in ["app/[...slug]/page.tsx", "app/(shop)/a.ts", "x.{c,h}", "**"] {
            assert!(misspelt("A-1", entry).is_none(), "{entry}");
        }
    }
}
