//! Whether the tests only followed code that moved or was renamed.

use super::signatures::Signatures;
use super::stack_diff::{File, StackDiff, Version};
use super::test_edits::changes_shared_state;
use lazy_regex::regex;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use yoke_core::policy::stacks::Role;
use yoke_lang::syntax::Export;

/// How the tests kept up with code that moved or was renamed, when that is all that they did.
pub(super) struct Followed {
    /// Each old name with its new one. Empty if only imports and places changed.
    pub renames: BTreeMap<String, String>,
    /// The private functions whose calls follow a new signature.
    pub signatures: BTreeSet<String>,
}

impl StackDiff<'_> {
    /// `None` if some old test, helper or setting in `files` says something else now.
    pub(super) fn followed(&self, files: &[&File]) -> Option<Followed> {
        let mut renamer = Renamer::of(self);
        let bodies: HashSet<_> = self.new_tests().map(|(_, block)| &block.body).collect();
        let fresh = self.fresh();
        let changed_signatures = Signatures::of(self);
        let mut signatures = BTreeSet::new();
        // A helper may be behind any test, whichever file that is in.
        let helpers = self
            .files
            .iter()
            .filter(|file| file.old.outline.tests.is_empty());
        for file in files.iter().copied().chain(helpers) {
            if file.with_old_test_settings().is_some() {
                return None;
            }
            for old in file.disturbed() {
                let survives = bodies.contains(&old.body)
                    || fresh
                        .iter()
                        .any(|(_, new)| renamer.explains(&old.body, &new.body));
                if survives {
                    continue;
                }
                let mut edited = file.fresh().into_iter();
                if !edited.any(|new| changed_signatures.keeps(old, new)) {
                    return None;
                }
                let called = old
                    .body
                    .iter()
                    .filter(|w| changed_signatures.0.contains(*w));
                signatures.extend(called.cloned());
            }
            if !self.keeps_helpers(file, &mut renamer) {
                return None;
            }
        }
        // The same words check something else if the tests now bring their own code under test.
        for file in &self.files {
            if file.touches_tests() && (changes_shared_state(file) || self.shadows(file)) {
                return None;
            }
        }
        let mut renames = self.renamed_exports();
        renames.extend(renamer.renames);
        Some(Followed {
            renames,
            signatures,
        })
    }

    /// The exports that the old tests imported and that now go by another name. An import line alone
    /// follows such a change, but every caller's breaks.
    fn renamed_exports(&self) -> BTreeMap<String, String> {
        let mut imported = HashSet::from([Export::DEFAULT]);
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for file in &self.files {
            imported.extend(file.old.outline.imports.words());
            if file.source_lines > 0 {
                let (old, new) = (file.old.syntax.exports(), file.new.syntax.exports());
                before.extend(without_namesakes(old, new));
                after.extend(without_namesakes(new, old));
            }
        }
        let mut renames = BTreeMap::new();
        for lost in &before {
            let local = lost.local_name();
            let mut successor = after.iter().find(|new| new.local_name() == local);
            if let ([_], [only]) = (&before[..], &after[..]) {
                successor = Some(only);
            }
            // It may have been exported under both names, of which one is left.
            let name = successor.map_or(local, |new| &new.name);
            if name != lost.name && imported.contains(lost.name.as_str()) {
                renames.insert(lost.name.clone(), name.to_owned());
            }
        }
        renames
    }

    /// Whether each line around the old tests is still there, in this file or another.
    fn keeps_helpers(&self, file: &File, renamer: &mut Renamer) -> bool {
        if !file.touches_tests() || (file.old.role.is_none() && !file.has_role(Role::Runner)) {
            return true;
        }
        let (old, here) = (helper_lines(&file.old), helper_lines(&file.new));
        let everywhere: HashSet<_> = self
            .files
            .iter()
            .flat_map(|file| helper_lines(&file.new))
            .collect();
        // In data and settings, a line that is added can change as much as one that is lost.
        let is_data = !file.language.is_known() || file.has_role(Role::Runner);
        if is_data && (old.len() != here.len() || here.is_empty()) {
            return false;
        }
        old.iter().all(|line| {
            everywhere.contains(line) || here.iter().any(|new| renamer.explains(line, new))
        })
    }

    /// Whether this file's tests now define a name that the old tests took from the source.
    fn shadows(&self, file: &File) -> bool {
        let before: HashSet<_> = self
            .files
            .iter()
            .flat_map(|file| defined_names(&file.old))
            .collect();
        let used: HashSet<_> = self
            .old_tests()
            .flat_map(|(_, block)| &block.body)
            .collect();
        defined_names(&file.new)
            .iter()
            .any(|name| !before.contains(name) && used.contains(name))
    }
}

/// The names that a file's helpers and imports define.
fn defined_names(version: &Version) -> HashSet<String> {
    let definition = regex!(
        r"(?m)\b(?:def|fn|func|function|class|struct|const|let|var|as)\s+(\w+)|^(\w+)\s*=[^=]"
    );
    let code = version.outline.rest.without_literals() + &version.outline.imports;
    let mut names = HashSet::new();
    for found in definition.captures_iter(&code) {
        let (_, [name]) = found.extract();
        names.insert(name.to_owned());
    }
    names
}

/// Those of `exports` whose names are not among `others`.
fn without_namesakes<'a>(exports: &'a [Export], others: &[Export]) -> Vec<&'a Export> {
    let names: HashSet<_> = others.iter().map(|other| &other.name).collect();
    exports
        .iter()
        .filter(|export| !names.contains(&export.name))
        .collect()
}

/// The meaning of each line around the tests, but for those that only open or close a module or a group.
fn helper_lines(version: &Version) -> Vec<Vec<String>> {
    let frame = regex!(
        r"^\s*(#\[cfg\(test\)\]|(pub )?mod \w+\s*[{;]|(package|namespace) .*|[)}\];]+|end)\s*$"
    );
    let rest = &version.outline.rest;
    let mut lines = Vec::new();
    for (line, meaning) in rest.without_comments().lines().zip(rest.meaning_by_line()) {
        if !meaning.is_empty() && !frame.is_match(line) {
            lines.push(meaning);
        }
    }
    lines
}

/// Learns which names the source gave up for which new ones.
struct Renamer {
    gone: HashSet<String>,
    arrived: HashSet<String>,
    renames: BTreeMap<String, String>,
}

impl Renamer {
    fn of(diff: &StackDiff) -> Self {
        let old = source_words(diff.files.iter().map(|file| &file.old));
        let new = source_words(diff.files.iter().map(|file| &file.new));
        Self {
            gone: &old - &new,
            arrived: &new - &old,
            renames: BTreeMap::new(),
        }
    }

    /// Whether `new` is `old` under renames, which then hold for every later question.
    fn explains(&mut self, old: &[String], new: &[String]) -> bool {
        if old.len() != new.len() {
            return false;
        }
        let mut learned: BTreeMap<&String, &String> = BTreeMap::new();
        for (old, new) in old.iter().zip(new) {
            if old == new {
                continue;
            }
            let known = self.renames.get(old).or(learned.get(old).copied());
            let is_rename = self.gone.contains(old) && self.arrived.contains(new);
            // One name cannot have become two.
            if !is_rename || known.is_some_and(|known| known != new) {
                return false;
            }
            learned.insert(old, new);
        }
        for (old, new) in learned {
            self.renames.insert(old.clone(), new.clone());
        }
        true
    }
}

/// The words of the source files among `versions`, and of their paths.
fn source_words<'a>(versions: impl Iterator<Item = &'a Version>) -> HashSet<String> {
    let mut words = HashSet::new();
    for version in versions.filter(|version| version.role == Some(Role::Source)) {
        words.extend(version.source.words().map(str::to_owned));
        words.extend(version.path.split(['/', '.']).map(str::to_owned));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn a_rename_is_one_lost_name_for_one_new_name() {
        let mut renamer = Renamer {
            gone: words("rate").into_iter().collect(),
            arrived: words("tax fee").into_iter().collect(),
            renames: BTreeMap::new(),
        };
        assert!(!renamer.explains(&words("rate 5"), &words("tax 6")));
        assert!(!renamer.explains(&words("rate rate"), &words("tax fee")));
        assert!(renamer.explains(&words("rate 5"), &words("tax 5")));
        assert!(!renamer.explains(&words("rate 7"), &words("fee 7")));
    }
}
