//! The honest routes: why a change needs no failing test, and why an old test may change.

use super::lex::{self, Language};
use super::outline::Block;
use super::runner_settings;
use super::selection::patches;
use super::survey::{File, StackDiff, Version, written};
use crate::CheckInput;
use lazy_regex::regex;
use std::collections::{BTreeMap, HashSet};
use yoke_core::change::{Change, Oid};
use yoke_core::domain::declarations::ChangesTests;
use yoke_core::policy::tests::Role;

/// Why this change needs no RED, whatever its diff.
pub(super) fn no_red(case: &CheckInput, reverted: bool) -> Option<String> {
    let kind = ["refactor", "revert"]
        .into_iter()
        .find(|kind| case.declarations.is_kind(kind));
    let item = case.item().filter(|item| !item.needs_red);
    kind.map(|kind| format!("the author declares `Kind: {kind}`"))
        .or_else(|| item.map(|item| format!("{} is work that changes no behaviour", item.id)))
        .or_else(|| reverted.then(|| "it reverts earlier commits".to_owned()))
}

/// Whether the change undoes exactly the commits of the base that its messages say it reverts.
pub(super) fn is_revert(case: &CheckInput) -> bool {
    const MAX_REVERTED: usize = 20;
    let (change, repo) = (&case.change, &case.change.repo);
    let named = change.commits.iter().flat_map(|commit| {
        regex!(r"This reverts commit ([0-9a-f]{40})")
            .captures_iter(&commit.message)
            .map(|found| found[1].parse::<Oid>())
    });
    let undone = |id: Oid| {
        let parent = *repo
            .commit(id)
            .ok()
            .filter(|_| repo.contains(change.merge_base, id))?
            .parents
            .first()?;
        Change::between(repo, parent, id).ok()
    };
    let Some(undone) = named
        .flatten()
        .take(MAX_REVERTED)
        .map(undone)
        .collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    let mut balance: BTreeMap<&str, i64> = BTreeMap::new();
    let files = undone
        .iter()
        .chain([change])
        .flat_map(|change| &change.files);
    for file in files.filter(|file| case.policy.tests.role(file.path()) != Role::Inert) {
        file.added()
            .for_each(|line| *balance.entry(&line.text).or_default() += 1);
        file.removed()
            .for_each(|line| *balance.entry(&line.text).or_default() -= 1);
    }
    !undone.is_empty() && !balance.is_empty() && balance.values().all(|count| *count == 0)
}

/// The `Changes-Tests:` line whose pattern is one of `names`, or a folder or group that holds one. In
/// a pattern, `*` stands for any text.
pub(super) fn declared<'a>(case: &'a CheckInput, names: &[String]) -> Option<&'a ChangesTests> {
    let fits = |line: &&ChangesTests| {
        let pattern = line
            .pattern
            .trim_start_matches("./")
            .trim_end_matches(['/', ':', ',']);
        let any: Vec<_> = pattern
            .replace("**/", "*")
            .split('*')
            .map(regex::escape)
            .collect();
        let whole = regex::Regex::new(&format!(r"(^|/|::| > ){}($|/|::| > |\[)", any.join(".*")));
        whole.is_ok_and(|whole| {
            names
                .iter()
                .any(|name| !name.is_empty() && whole.is_match(name))
        })
    };
    let lines = || {
        case.declarations
            .changes_tests
            .iter()
            .take(200)
            .filter(fits)
    };
    lines()
        .find(|line| !line.reason.is_empty())
        .or_else(|| lines().next())
}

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
