//! One place that looks like a shortcut; which of them are new; and the findings that they make.

use super::files::{Changed, Files, Version};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;
use yoke_core::domain::text::{clip, one_line};
use yoke_core::domain::{Finding, Message};
use yoke_core::rules::Rule;
use yoke_lang::Block;
use yoke_lang::syntax::Shape;

/// How many further places a finding lists.
const MAX_LISTED: usize = 10;

pub(super) struct Sighting {
    pub rule: Rule,
    pub path: String,
    pub lines: RangeInclusive<u32>,
    /// What makes it the same after a move or a push: never a line number, never layout.
    pub key: String,
    pub text: String,
}

impl Sighting {
    pub(super) fn at_line(rule: Rule, path: &str, line: u32, key: String, text: String) -> Self {
        Self {
            rule,
            path: path.to_owned(),
            lines: line..=line,
            key,
            text,
        }
    }

    pub(super) fn of_shape(rule: Rule, file: &Version, shape: &Shape, text: String) -> Self {
        let key = file.code(&shape.bytes).meaning().join(" ");
        Self {
            rule,
            path: file.path.clone(),
            lines: shape.lines.clone(),
            key,
            text,
        }
    }

    pub(super) fn of_test(rule: Rule, file: &Version, test: &Block, text: String) -> Self {
        Self::at_line(rule, &file.path, test.line, test.name.clone(), text)
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.lines.start() <= other.lines.end()
            && other.lines.start() <= self.lines.end()
            && self.path == other.path
    }
}

/// Text of the change, as a message quotes it.
pub(super) fn quoted(text: &str) -> String {
    format!("`{}`", clip(&one_line(text), 100).replace('`', "'"))
}

/// What `find` sees on the head, less what it sees on the base in any changed file.
pub(super) fn only_new(
    files: &Files,
    find: impl Fn(&Changed, &Version) -> Vec<Sighting>,
) -> Vec<Sighting> {
    let mut found = Vec::new();
    for file in &files.changed {
        let added: HashSet<_> = file.change.added().filter_map(|line| line.new).collect();
        for sighting in find(file, &file.new) {
            found.push((
                sighting.lines.clone().any(|line| added.contains(&line)),
                sighting,
            ));
        }
    }
    if found.is_empty() {
        return Vec::new();
    }
    let mut known: HashMap<String, usize> = HashMap::new();
    for file in &files.changed {
        for sighting in find(file, &file.old) {
            *known.entry(sighting.key).or_default() += 1;
        }
    }
    // Of several alike, those on untouched lines are the old ones.
    found.sort_by_key(|(is_touched, _)| *is_touched);
    let mut new = Vec::new();
    for (_, sighting) in found {
        match known.get_mut(&sighting.key) {
            Some(count) if *count > 0 => *count -= 1,
            _ => new.push(sighting),
        }
    }
    new
}

/// One finding for each rule and file.
pub(super) fn findings(sightings: Vec<Sighting>) -> Vec<Finding> {
    let mut groups: BTreeMap<_, Vec<Sighting>> = BTreeMap::new();
    for sighting in sightings {
        groups
            .entry((sighting.path.clone(), sighting.rule.name))
            .or_default()
            .push(sighting);
    }
    groups.into_values().filter_map(joined).collect()
}

fn joined(mut group: Vec<Sighting>) -> Option<Finding> {
    group.sort_by_key(|sighting| *sighting.lines.start());
    // A waiver covers these places, and none that a later push adds.
    let mut keys: Vec<_> = group.iter().map(|sighting| sighting.key.as_str()).collect();
    keys.sort_unstable();
    let first = group.first()?;
    let mut lines: Vec<_> = group
        .iter()
        .map(|sighting| sighting.lines.start().to_string())
        .collect();
    lines.dedup();
    let others = &lines[1..];
    let more = match others.len() {
        0 => String::new(),
        1 => format!(" See also line {}.", others[0]),
        2..=MAX_LISTED => format!(" See also lines {}.", others.join(", ")),
        count => format!(
            " See also lines {}, and {} more.",
            others[..MAX_LISTED].join(", "),
            count - MAX_LISTED
        ),
    };
    let message = Message::keyed(keys.join("\n"), &first.text).followed_by(&more);
    Some(Finding::new(first.rule, message).at(&first.path, *first.lines.start()))
}
