//! Whether the tests only followed code that moved or was renamed.

use super::stack_diff::{File, StackDiff, Version};
use super::test_edits::changes_shared_state;
use lazy_regex::regex;
use std::collections::{BTreeMap, HashSet};
use yoke_core::policy::tests::Role;
use yoke_lang::Block;
use yoke_lang::syntax::Export;

/// How the tests kept up with code that moved or was renamed, when that is all that they did.
pub struct Followed {
    /// Each old name with its new one. Empty if only imports and places changed.
    pub renames: BTreeMap<String, String>,
}

impl StackDiff<'_> {
    /// `None` if some old test, helper or setting in `files` says something else now.
    pub fn followed(&self, files: &[&File]) -> Option<Followed> {
        let mut renamer = Renamer::of(self);
        let bodies: HashSet<_> = self.new_tests().map(|(_, block)| &block.body).collect();
        let fresh = self.fresh();
        let helpers = self
            .files
            .iter()
            .filter(|file| file.old.outline.tests.is_empty());
        for file in files.iter().copied().chain(helpers) {
            if file.with_old_test_settings().is_some() {
                return None;
            }
            let survives = |block: &&Block| {
                bodies.contains(&block.body)
                    || fresh
                        .iter()
                        .any(|(_, new)| renamer.explains(&block.body, &new.body))
            };
            if !file.disturbed().iter().all(survives) || !self.keeps_helpers(file, &mut renamer) {
                return None;
            }
        }
        let replaces = |file: &File| {
            file.touches_tests() && (changes_shared_state(file) || self.shadows(file))
        };
        if self.files.iter().any(replaces) {
            return None;
        }
        let mut renames = self.renamed_exports();
        renames.extend(renamer.renames);
        Some(Followed { renames })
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
        let data = !file.language.is_known() || file.has_role(Role::Runner);
        (!data || (old.len() == here.len() && !here.is_empty()))
            && old.iter().all(|line| {
                everywhere.contains(line) || here.iter().any(|new| renamer.explains(line, new))
            })
    }

    /// Whether this file's tests now define a name that the old tests took from the source.
    fn shadows(&self, file: &File) -> bool {
        let definition = regex!(
            r"(?m)\b(?:def|fn|func|function|class|struct|const|let|var|as)\s+(\w+)|^(\w+)\s*=[^=]"
        );
        let defined = |version: &Version| -> HashSet<String> {
            let code = version.outline.rest.without_literals() + &version.outline.imports;
            let names = definition
                .captures_iter(&code)
                .filter_map(|found| found.get(1).or(found.get(2)));
            names.map(|name| name.as_str().to_owned()).collect()
        };
        let before: HashSet<_> = self
            .files
            .iter()
            .flat_map(|file| defined(&file.old))
            .collect();
        let used: HashSet<_> = self
            .old_tests()
            .flat_map(|(_, block)| &block.body)
            .collect();
        defined(&file.new)
            .iter()
            .any(|name| !before.contains(name) && used.contains(name))
    }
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
    fn of(survey: &StackDiff) -> Self {
        let words = |side: for<'v> fn(&'v File) -> &'v Version| -> HashSet<String> {
            let sources = survey
                .files
                .iter()
                .filter(|file| side(file).role == Some(Role::Source));
            let code = sources.flat_map(|file| {
                side(file)
                    .source
                    .words()
                    .chain(side(file).path.split(['/', '.']))
            });
            code.map(str::to_owned).collect()
        };
        let (old, new) = (words(|file| &file.old), words(|file| &file.new));
        Self {
            gone: &old - &new,
            arrived: &new - &old,
            renames: BTreeMap::new(),
        }
    }

    /// Whether `new` is `old` under renames, which then hold for every later question.
    fn explains(&mut self, old: &[String], new: &[String]) -> bool {
        let pairs = || old.iter().zip(new).filter(|(old, new)| old != new);
        let renamed = |(old, new): (&String, &String)| {
            self.gone.contains(old)
                && self.arrived.contains(new)
                && self.renames.get(old).is_none_or(|known| known == new)
        };
        let explained = old.len() == new.len() && pairs().all(renamed);
        if explained {
            self.renames
                .extend(pairs().map(|(old, new)| (old.clone(), new.clone())));
        }
        explained
    }
}
