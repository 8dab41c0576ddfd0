//! The two mixed trees of the proof: one side's tests on the other side's source.

use super::workspace::Tree;
use yoke_checks::tdd::stack_diff::{File, StackDiff, Version};
use yoke_core::change::Entry;
use yoke_core::policy::tests::Role;

/// One side of a changed file.
type Side<'a> = (Option<&'a Entry>, &'a Version);

fn old<'a>(file: &'a File) -> Side<'a> {
    (file.change.old.as_ref(), &file.old)
}

fn new<'a>(file: &'a File) -> Side<'a> {
    (file.change.new.as_ref(), &file.new)
}

/// The head's tests on the base's source. The manifests are the head's, for the dependencies that
/// its tests have.
pub(crate) fn red(survey: &StackDiff, base: &Tree) -> Tree {
    let mut tree = mix(survey, base, old, new);
    if tree != *base {
        let manifests = survey
            .files
            .iter()
            .filter(|file| file.new.role == Some(Role::Manifest));
        manifests
            .filter_map(|file| file.change.new.as_ref())
            .for_each(|entry| tree.put(entry));
    }
    tree
}

/// The base's tests, helpers, snapshots and runner settings on the head's source.
pub(crate) fn kept(survey: &StackDiff, head: &Tree) -> Tree {
    let mut tree = mix(survey, head, new, old);
    for file in survey
        .files
        .iter()
        .filter(|file| file.has_role(Role::Manifest))
    {
        let entry = file.change.new.as_ref().or(file.change.old.as_ref());
        if let (Some(entry), Some(text)) = (entry, file.with_old_test_settings()) {
            tree.write(entry, text);
        }
    }
    tree
}

type Pick = for<'a> fn(&'a File) -> Side<'a>;

/// `tree`, which is the side `source`, with the tests of the side `tests`.
fn mix(survey: &StackDiff, tree: &Tree, source: Pick, tests: Pick) -> Tree {
    let mut tree = tree.clone();
    let test_files = |pick: Pick| {
        survey
            .files
            .iter()
            .map(pick)
            .filter(|(_, version)| version.is_test_side())
    };
    test_files(source)
        .filter_map(|(entry, _)| entry)
        .for_each(|entry| tree.remove(entry));
    test_files(tests)
        .filter_map(|(entry, _)| entry)
        .for_each(|entry| tree.put(entry));

    let rust: Vec<_> = survey
        .files
        .iter()
        .filter(|file| file.language.has_inline_tests() && file.has_role(Role::Source))
        .collect();
    // Tests whose file exists only on their own side, unless they only moved there.
    let has_strays = |file: &&&File| {
        let elsewhere = |body: &Vec<String>| {
            survey
                .files
                .iter()
                .flat_map(|other| &source(other).1.outline.tests)
                .any(|known| known.body == *body)
        };
        source(file).0.is_none()
            && tests(file)
                .1
                .outline
                .tests
                .iter()
                .any(|block| !elsewhere(&block.body))
    };
    let strays: Vec<_> = rust
        .iter()
        .filter(has_strays)
        .map(|file| tests(file).1.path.as_str())
        .collect();
    let leads_to_strays = |module: &str| {
        strays
            .iter()
            .any(|path| path.split(['/', '.']).any(|part| part == module))
    };
    for file in rust {
        let ((own, from), (other, with)) = (source(file), tests(file));
        if from.is_test_side() || with.is_test_side() {
            continue;
        }
        let Some(grafted) = from.syntax.with_tests_of(&with.syntax, leads_to_strays) else {
            continue;
        };
        let needed = match own {
            Some(_) => file.touches_tests() || (!strays.is_empty() && grafted != from.text),
            None => {
                !grafted.is_empty()
                    && (strays.contains(&with.path.as_str()) || with.outline.tests.is_empty())
            }
        };
        if let Some(entry) = own.or(other).filter(|_| needed) {
            tree.write(entry, grafted);
        }
    }
    tree
}
