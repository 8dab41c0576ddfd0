//! Judges one stack. GREEN, KEPT and RED each have a file; this one has their order and what they share.

use super::baseline::{Baseline, ChangedDependency};
use super::lines::{StackLines, unpinned};
use super::stack_diff::{File, StackDiff};
use super::wording::with_detail;
use super::{Findings, revert, weakened};
use crate::CheckInput;
use anyhow::Result;
use yoke_core::domain::tdd::{Exit, Suite, Test};
use yoke_core::domain::{Finding, Message};
use yoke_core::rules::Rule;
use yoke_lang::Block;

pub(super) struct Judge<'a> {
    pub input: &'a CheckInput,
    pub diff: &'a StackDiff<'a>,
    pub is_revert: bool,
    pub changed_dependency: Option<ChangedDependency>,
}

/// A test as it is written in a changed file.
#[derive(Clone, Copy)]
pub(super) struct WrittenTest<'a> {
    pub file: &'a File<'a>,
    pub block: &'a Block,
}

impl<'a> Judge<'a> {
    pub(super) fn new(input: &'a CheckInput, diff: &'a StackDiff<'a>) -> Result<Self> {
        Ok(Self {
            input,
            diff,
            is_revert: revert::is_revert(input),
            changed_dependency: ChangedDependency::find(input, &diff.stack.folder)?,
        })
    }

    /// `suite` is `None` when nothing was run.
    pub(super) fn judge(&self, suite: Option<&'a Suite>, out: &mut Findings) {
        // Where the runs say nothing, the diff is still judged: an override or a waiver of the
        // runs must not let through what `yoke check` would stop.
        let mut usable = None;
        if let Some(suite) = suite {
            if let Some(reason) = self.why_unusable(suite) {
                out.gaps.push(reason);
            } else {
                self.judge_green(suite, out);
                if suite.green.exit != Exit::TimedOut {
                    usable = Some(suite);
                }
            }
        }
        let changed_tests = match usable {
            Some(suite) => self.judge_kept(suite, out),
            None => Vec::new(),
        };
        let measured = usable.and_then(|suite| suite.lines.as_ref());
        let mut lines = StackLines::of(self.diff, measured);
        if usable.is_none_or(|suite| suite.red_tests().next().is_none()) {
            lines.without_red();
        }
        self.judge_red(usable, &lines, out);
        lines.add_to(&mut out.lines);
        out.survivors.extend(unpinned::survivors(&lines));
        if usable.is_some() {
            for reason in lines.why_unknown(measured) {
                out.note(reason);
            }
        }

        let mut weakened = weakened::weakened(self.diff);
        if let Some(suite) = usable {
            self.judge_silenced(suite, &weakened, out);
        }
        // KEPT has said more of a changed test than the diff can.
        weakened.retain(|found| !matches!(&found.test, Some(name) if changed_tests.contains(name)));
        out.findings.extend(weakened::by_cause(weakened));
    }

    pub(super) fn baseline(&self, test: &Test, suite: &Suite) -> Baseline<'_> {
        Baseline::of(test, suite, self.changed_dependency.as_ref())
    }

    pub(super) fn command(&self) -> &str {
        &self.diff.stack.binding.test_command
    }

    /// A finding at the place of `test`, with the runner's message.
    pub(super) fn about_test(&self, rule: Rule, test: &Test, text: String) -> Finding {
        let key = format!("{} {}", self.diff.stack.folder, test.id());
        let mut finding = Finding::new(rule, Message::keyed(key, text));
        if let Some(written) = self.on_head(test) {
            finding = finding.at(&written.file.new.path, written.block.line);
        } else if let Some(path) = &test.file
            // A finding counts with or without a place, so an error here loses nothing.
            && matches!(self.input.change.after.has(path), Ok(true))
        {
            finding = finding.in_file(path);
        }
        with_detail(finding, &test.message)
    }

    /// Where a changed file of the head has `test`.
    pub(super) fn on_head(&self, test: &Test) -> Option<WrittenTest<'a>> {
        locate(self.diff.new_tests(), test)
    }

    /// Where a changed file of the base has `test`.
    pub(super) fn on_base(&self, test: &Test) -> Option<WrittenTest<'a>> {
        locate(self.diff.old_tests(), test)
    }
}

/// The one of `blocks` that the runner calls `test`. Of several, the longest name fits best.
fn locate<'a>(
    blocks: impl Iterator<Item = (&'a File<'a>, &'a Block)>,
    test: &Test,
) -> Option<WrittenTest<'a>> {
    blocks
        .filter(|(file, block)| may_hold(file, test) && block.is_named_by(&test.name))
        .max_by_key(|(_, block)| block.name.len())
        .map(|(file, block)| WrittenTest { file, block })
}

fn may_hold(file: &File, test: &Test) -> bool {
    match &test.file {
        Some(path) => file.change.paths().any(|own| own == path),
        None => true,
    }
}
