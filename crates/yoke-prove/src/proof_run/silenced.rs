//! Finds the tests that pass on the base, are still written down, and no longer run.

use super::ProofRun;
use super::lookup::{may_be_changed, may_be_in, written_names};
use crate::run_result::RunResult;
use anyhow::Result;
use std::collections::{BTreeMap, HashMap, HashSet};
use yoke_checks::tdd::selection::{Picked, Selection};
use yoke_checks::tdd::stack_diff::{File, StackDiff};
use yoke_core::change::MAX_DIFF_FILE;
use yoke_core::input;
use yoke_core::policy::stacks::Role;
use yoke_lang::Language;
use yoke_lang::report::{Outcome, Status, TestId, leaf};
use yoke_lang::{Block, SourceFile};

/// A test that a file defines.
struct Written {
    path: String,
    name: String,
}

impl ProofRun<'_, '_> {
    /// Asks the base about each test that GREEN did not run, and says whether one passes there.
    pub(super) fn find_silenced_in_green(&mut self, diff: &StackDiff) -> Result<bool> {
        let green = std::rc::Rc::clone(&self.green);
        if !green.lists_every_test() || green.run.passed == 0 || !can_silence(diff) {
            return Ok(false);
        }
        let selection = match self.tests_of_head(diff)? {
            Some(written) => idle_tests(&green, &written, true),
            None => Some(Selection::All),
        };
        let Some(selection) = selection else {
            return Ok(false);
        };
        let base = self.run_base(&selection)?;
        Ok(!self.no_longer_run(&base, diff).is_empty())
    }

    /// The same for the old tests that the change edits or deletes, which only KEPT has.
    pub(super) fn find_silenced_in_kept(
        &mut self,
        kept: &RunResult,
        diff: &StackDiff,
    ) -> Result<()> {
        if !kept.lists_every_test() || self.has_new_unit_failure(kept) || !can_silence(diff) {
            return Ok(());
        }
        let mut written = Vec::new();
        for file in &diff.files {
            if !file.disturbed().is_empty() && can_be_silenced(&file.old.path) {
                written.extend(written_in(&file.old.path, file.disturbed()));
            }
        }
        if let Some(selection) = idle_tests(kept, &written, false) {
            self.run_base(&selection)?;
        }
        Ok(())
    }

    /// `None` if a test file cannot be read, so that it may hold any test.
    fn tests_of_head(&self, diff: &StackDiff) -> Result<Option<Vec<Written>>> {
        let (head, stack) = (&self.input.change.after, diff.stack);
        let mut written = Vec::new();
        for path in head.walk(&stack.folder)? {
            let owner = self.input.policy.tests.stack_of(&path);
            let is_own = owner.is_some_and(|owner| owner.folder == stack.folder);
            if !is_own || stack.role(&path) != Role::Test || !can_be_silenced(&path) {
                continue;
            }
            let Ok(Some(bytes)) = head.bytes(&path, MAX_DIFF_FILE) else {
                tracing::info!(path, "cannot list its tests, so the base runs all");
                return Ok(None);
            };
            let file = SourceFile::parse(&path, &input::decode(&bytes));
            let outline = file.outline();
            if let Some(error) = file.error() {
                // A fixture that is broken on purpose shows no test at all.
                let is_fixture = matches!(error, yoke_lang::syntax::ParseError::Syntax { .. })
                    && outline.tests.is_empty();
                if !is_fixture {
                    tracing::info!(path, %error, "cannot list its tests, so the base runs all");
                    return Ok(None);
                }
            }
            written.extend(written_in(&path, &outline.tests));
        }
        Ok(Some(written))
    }

    /// The tests that passed in `other`, are still written down, and did not run in GREEN.
    pub(super) fn no_longer_run<'o>(
        &self,
        other: &'o RunResult,
        diff: &StackDiff,
    ) -> Vec<(&'o TestId, &'o Outcome)> {
        let green = &self.green;
        if !green.lists_every_test() {
            return Vec::new();
        }
        // A file that this change keeps from loading is an error already, and explains what is absent.
        let has_new_unit_failure = green.failures().any(|(id, _)| {
            !id.is_named() && !self.base.as_ref().is_some_and(|base| base.fails(id))
        });
        let mut stopped = passed_only_in(other, green, diff);
        stopped.retain(|(id, outcome)| {
            green.has_status(id, Status::Skipped)
                || !(has_new_unit_failure || is_rewritten(outcome, diff))
        });
        stopped
    }

    /// The tests that passed on the base, and that KEPT did not run though it has them as they were.
    pub(super) fn not_run_in_kept(&self, diff: &StackDiff) -> Vec<(&TestId, &Outcome)> {
        let (Some(base), Some(kept)) = (&self.base, &self.kept) else {
            return Vec::new();
        };
        if kept.narrowed || !kept.lists_every_test() || self.has_new_unit_failure(kept) {
            return Vec::new();
        }
        let mut stopped = passed_only_in(base, kept, diff);
        stopped.retain(|(_, outcome)| {
            diff.files.iter().any(|file| {
                can_be_silenced(&file.old.path)
                    && may_be_in(outcome, &file.old.path)
                    && file
                        .disturbed()
                        .iter()
                        .any(|old| old.is_named_by(&outcome.name))
            })
        });
        stopped
    }
}

/// Whether the change touches code or data that a test can consult before it runs.
fn can_silence(diff: &StackDiff) -> bool {
    let mut sources = diff
        .files
        .iter()
        .filter(|file| file.source_lines > 0)
        .peekable();
    if sources.peek().is_none() {
        return diff.files.iter().any(|file| file.has_role(Role::Other));
    }
    sources.any(|file| !file.language.has_inline_tests())
}

/// A Rust test cannot skip itself, and each look at the base would cost a build.
fn can_be_silenced(path: &str) -> bool {
    let language = Language::of(path);
    language.is_known() && !language.has_inline_tests()
}

fn written_in<'b>(path: &str, blocks: impl IntoIterator<Item = &'b Block>) -> Vec<Written> {
    let mut written = Vec::new();
    for block in blocks {
        if !block.dynamic {
            written.push(Written {
                path: path.to_owned(),
                name: block.name.clone(),
            });
        }
    }
    written
}

/// The tests that `run` may not have run, of those `written`; with `any_skipped`, also every other
/// that it skipped. `None` if there is none.
fn idle_tests(run: &RunResult, written: &[Written], any_skipped: bool) -> Option<Selection> {
    let ran = RanTests::of(run);
    let mut times_written: HashMap<&str, usize> = HashMap::new();
    for test in written {
        *times_written.entry(&test.name).or_default() += 1;
    }
    let mut files: BTreeMap<String, Picked> = BTreeMap::new();
    for test in written {
        let namesakes = ran.named(&test.name);
        let groups: HashSet<_> = namesakes.iter().map(|(id, _)| group_of(id)).collect();
        let ran_in_its_file = namesakes.iter().any(|(_, ran)| may_be_in(ran, &test.path));
        if !ran_in_its_file || groups.len() < times_written[test.name.as_str()] {
            let picked = files.entry(test.path.clone()).or_default();
            picked.names.insert(test.name.clone());
        }
    }
    for outcome in run.outcomes.values() {
        let name = leaf(&outcome.name);
        if outcome.status != Status::Skipped || !(any_skipped || times_written.contains_key(name)) {
            continue;
        }
        // A file that is skipped as a whole lists no test, and its written ones are picked above.
        if !name.is_empty() {
            let picked = files
                .entry(outcome.file.clone().unwrap_or_default())
                .or_default();
            picked.names.insert(name.to_owned());
        }
    }
    if files.is_empty() {
        None
    } else {
        Some(Selection::Only(files))
    }
}

/// The tests that passed in `other`, and that `run` has neither run nor run in another form.
fn passed_only_in<'o>(
    other: &'o RunResult,
    run: &RunResult,
    diff: &StackDiff,
) -> Vec<(&'o TestId, &'o Outcome)> {
    let ran = RanTests::of(run);
    let mut stopped = Vec::new();
    for (id, outcome) in &other.outcomes {
        if outcome.status != Status::Passed {
            continue;
        }
        let has_stopped = match run.outcomes.get(id) {
            Some(now) => now.status == Status::Skipped,
            None => !ran.named(leaf(&id.name)).iter().any(|&(namesake, now)| {
                let has_other_parameters = group_of(namesake) == group_of(id);
                // A namesake that `other` has too is a test of its own.
                let has_moved = !other.outcomes.contains_key(namesake)
                    && (now.file == outcome.file || may_be_changed(now, diff));
                has_other_parameters || has_moved
            }),
        };
        if has_stopped {
            stopped.push((id, outcome));
        }
    }
    stopped
}

/// Whether the diff itself takes the test away, or its name comes and goes with the code.
fn is_rewritten(outcome: &Outcome, diff: &StackDiff) -> bool {
    if outcome.unit.starts_with("Doc-tests") {
        return true;
    }
    let mut files: Vec<&File> = diff.files.iter().collect();
    files.retain(|file| may_be_in(outcome, &file.old.path));
    let old: Vec<&Block> = files
        .iter()
        .flat_map(|file| &file.old.outline.tests)
        .collect();
    let new: Vec<&Block> = files
        .iter()
        .flat_map(|file| &file.new.outline.tests)
        .collect();
    match count_named(&old, outcome) {
        0 => old.iter().any(|block| block.dynamic),
        before => count_named(&new, outcome) < before,
    }
}

fn count_named(blocks: &[&Block], outcome: &Outcome) -> usize {
    let blocks = blocks.iter();
    blocks
        .filter(|block| block.is_named_by(&outcome.name))
        .count()
}

/// What the cases of one written test have in common: all but their parameters.
#[derive(PartialEq, Eq, Hash)]
struct Group<'a> {
    unit: &'a str,
    place: &'a str,
    /// The classes or groups that come before its own name.
    prefix: &'a str,
}

fn group_of(id: &TestId) -> Group<'_> {
    let start = id.name.find(leaf(&id.name)).unwrap_or(0);
    Group {
        unit: &id.unit,
        place: &id.place,
        prefix: &id.name[..start],
    }
}

/// The tests that a run ran, under each name that the source may give them.
struct RanTests<'a>(HashMap<&'a str, Vec<(&'a TestId, &'a Outcome)>>);

impl<'a> RanTests<'a> {
    fn of(run: &'a RunResult) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (id, outcome) in &run.outcomes {
            if outcome.status != Status::Skipped {
                for name in written_names(&id.name).collect::<HashSet<_>>() {
                    by_name.entry(name).or_default().push((id, outcome));
                }
            }
        }
        Self(by_name)
    }

    fn named(&self, name: &str) -> &[(&'a TestId, &'a Outcome)] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }
}
