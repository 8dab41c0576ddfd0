//! Takes the runner's settings in a manifest back to the base's, and leaves the head's dependencies.

use super::survey::{Version, written};
use lazy_regex::regex;
use std::collections::HashSet;

/// The head's manifest with the base's test settings; `None` if those are the same.
pub fn restored(old: &Version, new: &Version) -> Option<String> {
    let path = if new.role.is_some() {
        &new.path
    } else {
        &old.path
    };
    let (old, new) = (old.text.as_str(), new.text.as_str());
    match path
        .rsplit('/')
        .next()
        .unwrap_or(path)
        .to_lowercase()
        .as_str()
    {
        "pyproject.toml" => toml(
            old,
            new,
            &[&["tool", "pytest"], &["tool", "tox"], &["tool", "coverage"]],
        ),
        "cargo.toml" => cargo(old, new),
        "package.json" | "composer.json" => json(old, new),
        "setup.cfg" | "tox.ini" => ini(old, new),
        name if regex!(
            r"^(pom\.xml|.*\.gradle(\.kts)?|\w*makefile|rakefile|justfile|noxfile\.py|vite\..*)$"
        )
        .is_match(name) =>
        {
            whole(old, new)
        }
        _ => None,
    }
}

fn toml(old: &str, new: &str, keys: &[&[&str]]) -> Option<String> {
    let (before, head) = (
        old.parse::<toml::Table>().ok()?,
        new.parse::<toml::Table>().ok()?,
    );
    let mut restored = head.clone();
    for key in keys {
        let (last, parents) = key.split_last()?;
        let value = parents
            .iter()
            .try_fold(&before, |table, name| table.get(*name)?.as_table());
        let value = value.and_then(|table| table.get(*last));
        let holder = parents
            .iter()
            .try_fold(&mut restored, |table, name| match value {
                Some(_) => table
                    .entry(*name)
                    .or_insert(toml::Table::new().into())
                    .as_table_mut(),
                None => table.get_mut(*name)?.as_table_mut(),
            });
        match (holder, value) {
            (Some(holder), Some(value)) => drop(holder.insert((*last).into(), value.clone())),
            (Some(holder), None) => drop(holder.remove(*last)),
            (None, _) => {}
        }
    }
    (restored != head).then(|| restored.to_string())
}

fn cargo(old: &str, new: &str) -> Option<String> {
    let keys: [&[&str]; 7] = [
        &["test"],
        &["package", "autotests"],
        &["lib", "test"],
        &["lib", "doctest"],
        &["lib", "harness"],
        &["profile", "test"],
        &["workspace", "default-members"],
    ];
    if old.is_empty() {
        None
    } else {
        toml(old, new, &keys)
    }
}

fn json(old: &str, new: &str) -> Option<String> {
    let [before, head] =
        [old, new].map(|text| serde_json::from_str::<serde_json::Map<_, _>>(text).ok());
    let (before, head) = (before?, head?);
    let mut restored = head.clone();
    for key in ["jest", "vitest", "mocha", "ava"] {
        match before.get(key) {
            Some(value) => restored.insert(key.into(), value.clone()),
            None => restored.shift_remove(key),
        };
    }
    if let Some(scripts) = restored
        .get_mut("scripts")
        .and_then(|scripts| scripts.as_object_mut())
    {
        let old = before
            .get("scripts")
            .and_then(|scripts| scripts.as_object())
            .cloned()
            .unwrap_or_default();
        // A test script may call any other by name.
        let tests = old.iter().filter(|(name, _)| name.contains("test"));
        let called: String = tests.map(|(_, script)| script.to_string()).collect();
        scripts.retain(|name, _| {
            old.contains_key(name) || !matches!(name.as_str(), "pretest" | "posttest")
        });
        scripts.extend(
            old.into_iter()
                .filter(|(name, _)| name.contains("test") || called.contains(name.as_str())),
        );
    }
    (restored != head).then(|| format!("{:#}\n", serde_json::Value::Object(restored)))
}

fn ini(old: &str, new: &str) -> Option<String> {
    let split = |text: &str| {
        let (mut parts, mut inside) = ([String::new(), String::new()], false);
        for line in written(text) {
            if line.starts_with('[') {
                inside = regex!(r"^\[((tool:)?pytest|testenv|coverage)").is_match(line);
            }
            parts[usize::from(inside)] += &format!("{line}\n");
        }
        parts
    };
    let ([_, before], [others, after]) = (split(old), split(new));
    (before != after).then(|| others + &before)
}

/// A build script cannot be taken apart, so it goes back whole once a changed line bears on the tests.
fn whole(old: &str, new: &str) -> Option<String> {
    let [before, after] = [old, new].map(|text| written(text).collect::<HashSet<_>>());
    let bears = regex!(
        r"(?i)test|spec|surefire|skip|exclude|include|enabled|ignore|onlyIf|filter|\|\||^\t[-@]"
    );
    let dependency = regex!(
        r"(?i)<(scope|artifactId|groupId|version|[\w.-]+\.version)>|test(Implementation|RuntimeOnly|CompileOnly)"
    );
    let changed = before
        .symmetric_difference(&after)
        .any(|line| bears.is_match(line) && !dependency.is_match(line));
    (changed && !old.is_empty()).then(|| old.to_owned())
}
