//! Whether the tests only followed code that moved or was renamed.

use super::lex::{self, Language};
use super::outline::Block;
use super::runner_settings;
use super::selection::patches;
use super::survey::{File, StackDiff, Version, written};
use lazy_regex::regex;
use std::collections::{BTreeMap, HashSet};
use yoke_core::policy::tests::Role;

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
            if file.has_role(Role::Manifest)
                && runner_settings::restored(&file.old, &file.new).is_some()
            {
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
        let replaces = |file: &File| file.touches_tests() && (patches(file) || self.shadows(file));
        (!self.files.iter().any(replaces)).then_some(Followed {
            renames: renamer.renames,
        })
    }

    /// Whether each line around the old tests is still there, in this file or another.
    fn keeps_helpers(&self, file: &File, renamer: &mut Renamer) -> bool {
        let lines = |language, version: &Version| -> Vec<_> {
            let code = lex::code(language, &version.outline.rest, true);
            let frame = regex!(
                r"^\s*(#\[cfg\(test\)\]|(pub )?mod \w+\s*[{;]|(package|namespace) .*|[)}\];]+|end)$"
            );
            written(&code)
                .filter(|line| !frame.is_match(line))
                .map(|line| lex::meaning(language, line))
                .collect()
        };
        if !file.touches_tests() || (file.old.role.is_none() && !file.has_role(Role::Runner)) {
            return true;
        }
        let (old, here) = (
            lines(file.language, &file.old),
            lines(file.language, &file.new),
        );
        let everywhere: HashSet<_> = self
            .files
            .iter()
            .flat_map(|file| lines(file.language, &file.new))
            .collect();
        let data = file.language == Language::Unknown || file.has_role(Role::Runner);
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
        let defined = |file: &File, version: &Version| -> HashSet<String> {
            let code =
                lex::code(file.language, &version.outline.rest, false) + &version.outline.imports;
            let names = definition
                .captures_iter(&code)
                .filter_map(|found| found.get(1).or(found.get(2)));
            names.map(|name| name.as_str().to_owned()).collect()
        };
        let before: HashSet<_> = self
            .files
            .iter()
            .flat_map(|file| defined(file, &file.old))
            .collect();
        let used: HashSet<_> = self
            .old_tests()
            .flat_map(|(_, block)| &block.body)
            .collect();
        defined(file, &file.new)
            .iter()
            .any(|name| !before.contains(name) && used.contains(name))
    }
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
                lex::words(file.language, &side(file).source)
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
