//! What running cannot see: old tests that still pass, but check less.

use super::causes;
use super::stack_diff::{File, StackDiff, example_checks};
use super::wording::old_and_new;
use std::collections::{HashMap, HashSet};
use yoke_core::domain::text::clip;
use yoke_core::domain::{Finding, Message, Side};
use yoke_core::{message, rules};
use yoke_lang::syntax::Mark;
use yoke_lang::{Block, Code, idioms};

/// How much a test checks.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Strength {
    assertions: usize,
    /// Comparisons with an expected value.
    exact: usize,
    /// Early returns, swallowed exceptions and branches that never run.
    escapes: usize,
}

impl Strength {
    fn of(test: &Code) -> Self {
        let vacuous: HashSet<_> = test.lines_with(Mark::Vacuous).into_iter().collect();
        Self {
            assertions: count_outside(test, Mark::Assertion, &vacuous),
            exact: count_outside(test, Mark::Exact, &vacuous),
            escapes: test.count(Mark::Escape),
        }
    }
}

/// Whether `new` has fewer or looser assertions than `old`, or more ways around them.
pub(super) fn is_weaker(old: &Block, new: &Block) -> bool {
    let (before, after) = (Strength::of(&old.code), Strength::of(&new.code));
    after.assertions < before.assertions
        || after.exact < before.exact
        || after.escapes > before.escapes
}

fn count_outside(code: &Code, mark: Mark, lines: &HashSet<u32>) -> usize {
    let marked = code.lines_with(mark);
    marked.iter().filter(|line| !lines.contains(line)).count()
}

/// What the change writes into the tests, in which an old test may live on under another shape.
#[derive(Default)]
struct Rewritten {
    values: HashSet<String>,
    words: HashSet<String>,
    has_assertion: bool,
    assertions: usize,
}

impl Rewritten {
    fn of(diff: &StackDiff) -> Self {
        let mut rewritten = Self::default();
        for file in &diff.files {
            for block in file.fresh() {
                rewritten.add(&block.code);
            }
            rewritten.add(
                &file
                    .new
                    .outline
                    .rest
                    .without_lines_of(&file.old.outline.rest),
            );
        }
        rewritten
    }

    fn add(&mut self, code: &Code) {
        self.values.extend(code.values().map(str::to_owned));
        self.words.extend(code.words().map(str::to_owned));
        self.assertions += code.count(Mark::Assertion);
        self.has_assertion |= code.count(Mark::Assertion) > 0 || code.words().any(names_a_check);
    }

    /// Whether all of the test's values, or its words if it has none, are still written somewhere.
    fn holds(&self, test: &Block) -> bool {
        // A message with a `%` is a format string, which a loop over a table words anew.
        let values: Vec<_> = test
            .code
            .values()
            .filter(|value| *value != test.name && !value.contains('%'))
            .collect();
        if values.is_empty() {
            let mut words = test.code.words();
            words.all(|word| word == test.name || self.words.contains(word))
        } else {
            values.iter().all(|value| self.values.contains(*value))
        }
    }
}

/// Whether a helper of this name is likely to assert.
fn names_a_check(word: &str) -> bool {
    let word = word.to_lowercase();
    word.contains("assert")
        || word.contains("expect")
        || matches!(word.as_str(), "error" | "errorf" | "fatal" | "fatalf")
}

pub(super) struct Weakened {
    /// The old test's name; `None` if the finding is about its whole file.
    pub test: Option<String>,
    pub finding: Finding,
}

pub(super) fn weakened(diff: &StackDiff) -> Vec<Weakened> {
    let fresh = diff.files.iter().flat_map(File::fresh);
    let fresh_bodies: HashSet<_> = fresh.map(|block| &block.body).collect();
    let rewritten = Rewritten::of(diff);
    let mut found = Vec::new();
    for file in &diff.files {
        let mut successors = HashMap::new();
        for block in file.fresh() {
            successors.insert(&block.name, block);
        }
        for old in file.disturbed() {
            let finding = match successors.get(&old.name) {
                Some(new) => checks_less(file, old, new, &rewritten),
                // It moved, was renamed, or became a row of a table.
                None if fresh_bodies.contains(&old.body) || rewritten.holds(old) => None,
                None => Some(deleted(file, old)),
            };
            if let Some(finding) = finding {
                let test = Some(old.name.clone());
                found.push(Weakened { test, finding });
            }
        }
        if let Some(finding) = skipped_as_a_group(file) {
            found.push(Weakened {
                test: None,
                finding,
            });
        }
    }
    found
}

fn deleted(file: &File, old: &Block) -> Finding {
    let message = message!(
        "tdd-test-gone",
        "The test `{name}` is gone. Restore it, or say why it is no longer needed.",
        name = clip(&old.name, 200)
    );
    let mut finding = Finding::new(rules::TDD_TEST_DELETED, message).at(&file.old.path, old.line);
    finding.side = Side::Old;
    finding
}

fn checks_less(file: &File, old: &Block, new: &Block, rewritten: &Rewritten) -> Option<Finding> {
    let name = clip(&old.name, 200);
    let (before, after) = (Strength::of(&old.code), Strength::of(&new.code));
    let fewer = after.assertions < before.assertions || after.exact < before.exact;
    // A helper may have taken the assertions over, and then the values are still there.
    let emptied = after.assertions == 0 && before.assertions > 0 && !rewritten.has_assertion;
    // A repeated assertion has no value of its own to miss. If the test only lost text, the
    // assertion must turn up in another.
    let is_cut = after.assertions < before.assertions
        && rewritten.assertions < before.assertions
        && only_deletes(old, new);
    let mut finding = if new.code.count(Mark::Skip) > old.code.count(Mark::Skip) {
        let message = message!(
            "tdd-test-marked-skipped",
            "The test `{name}` is now skipped or expected to fail. Let it run again.",
            name
        );
        Finding::new(rules::TDD_TEST_SKIPPED, message)
    } else if after.escapes > before.escapes
        || emptied
        || is_cut
        || (fewer && !rewritten.holds(old))
    {
        let message = message!(
            "tdd-test-checks-less",
            "The test `{name}` checks less than it did. Restore its assertions.",
            name
        );
        Finding::new(rules::TDD_ASSERTIONS_REMOVED, message)
    } else {
        return None;
    };
    finding.detail = Some(old_and_new(Some(old), Some(new)));
    Some(finding.at(&file.new.path, new.line))
}

fn only_deletes(old: &Block, new: &Block) -> bool {
    let mut old = old.body.iter();
    new.body.iter().all(|token| old.any(|kept| kept == token))
}

/// The tests that one file loses or skips make one finding. Each that checks less shows its own edit.
pub(super) fn by_cause(weakened: Vec<Weakened>) -> Vec<Finding> {
    let cause = |found: &Weakened| {
        let finding = &found.finding;
        (found.test.is_some() && finding.rule != rules::TDD_ASSERTIONS_REMOVED.name)
            .then(|| (finding.rule.clone(), finding.path.clone()))
    };
    let mut findings = Vec::new();
    for group in causes::grouped(weakened, cause) {
        let named = group.into_iter();
        let named = named.map(|found| (found.test.unwrap_or_default(), found.finding));
        findings.extend(causes::folded(named.collect()));
    }
    findings
}

/// A skip around the tests, or a focus on one of them.
fn skipped_as_a_group(file: &File) -> Option<Finding> {
    let (old, new) = (&file.old.outline, &file.new.outline);
    let skipped =
        new.rest.count(Mark::Skip) > old.rest.count(Mark::Skip) + skips_for_new_tests(file);
    let focused = new.whole.count(Mark::Focus) > old.whole.count(Mark::Focus);
    if old.tests.is_empty() || !(skipped || focused) {
        return None;
    }
    let marked: HashSet<_> = new.whole.lines_with(Mark::Skip).into_iter().collect();
    let mut added = file.change.added().filter_map(|line| line.new);
    let line = added.find(|line| marked.contains(line)).unwrap_or(1);
    let message = message!(
        "tdd-file-marked-skipped",
        "Tests in this file are now skipped, or passed over for a focused one. Let them run again."
    );
    Some(Finding::new(rules::TDD_TEST_SKIPPED, message).at(&file.new.path, line))
}

/// How many lines give a conditional test a name that is new to the file. While the old tests stay as
/// they are, none of them can go by it.
fn skips_for_new_tests(file: &File) -> usize {
    if !file.disturbed().is_empty() {
        return 0;
    }
    let old_words: HashSet<_> = file.old.outline.whole.words().collect();
    let rest = file.new.outline.rest.without_literals();
    let names = rest.lines().filter_map(idioms::conditional_test_name);
    names
        .filter(|name| !old_words.contains(name) && only_opens_tests(name, &rest))
        .count()
}

/// Whether, but for its definition, each use of `name` starts a line and takes a title.
fn only_opens_tests(name: &str, code: &str) -> bool {
    let words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
    let opening = format!("{name}(\"");
    let tests = code
        .lines()
        .filter(|line| line.trim_start().starts_with(&opening));
    words.filter(|word| *word == name).count() == tests.count() + 1
}

/// A documentation test is a comment to the mixed trees, so only the diff shows that one was changed to fit.
pub(super) fn changed_examples(diff: &StackDiff) -> Vec<Finding> {
    let mut remaining = HashSet::new();
    for file in &diff.files {
        remaining.extend(example_checks(&file.new.text).map(|(_, line)| without_spaces(line)));
    }
    let mut findings = Vec::new();
    for file in &diff.files {
        if file.source_lines == 0 {
            continue;
        }
        let mut checks = example_checks(&file.old.text);
        let gone = checks.find(|(_, line)| !remaining.contains(&without_spaces(line)));
        let Some((number, line)) = gone else {
            continue;
        };
        let message = Message::keyed(
            line,
            "A documentation test changed along with the code that it checks. Restore it, or say why.",
        );
        let mut finding =
            Finding::new(rules::TDD_ASSERTIONS_REMOVED, message).at(&file.old.path, number);
        finding.side = Side::Old;
        findings.push(finding);
    }
    findings
}

fn without_spaces(line: &str) -> String {
    line.split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use yoke_lang::SourceFile;

    fn strength(body: &str) -> Strength {
        let file = SourceFile::parse("test_a.py", &format!("def test_a():\n    {body}\n"));
        Strength::of(&file.outline().tests[0].code)
    }

    #[test]
    fn an_assertion_that_cannot_fail_counts_for_nothing() {
        assert_eq!(strength("assert f() == 1").assertions, 1);
        assert_eq!(strength("assert f() == 1").exact, 1);
        for body in [
            "assert f() == 1 or True",
            "assert True",
            "'assert f() == 1'",
        ] {
            assert_eq!(strength(body), strength("pass"), "{body}");
        }
    }
}
