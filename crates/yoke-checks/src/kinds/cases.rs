//! The kind `tests`: only added cases, which ran and passed.

use super::{Fit, Kinds};
use crate::evidence::RecordedRuns;
use crate::tdd::only_adds_cases;
use crate::tdd::stack_diff::{File, StackDiff};
use anyhow::Result;
use yoke_core::change::FileChange;
use yoke_core::domain::text::clip;
use yoke_core::policy::stacks::Role;
use yoke_lang::written;

pub(super) fn fit(kinds: &Kinds, change: &FileChange) -> Result<Fit> {
    let Some((diff, file)) = kinds.in_stack(change)? else {
        return Ok(Fit::Other);
    };
    let path = change.path();
    if file.has_role(Role::Source) {
        // Tests may be written in a source file, whose other lines must then stay as they are.
        let is_same_product = written(&file.old.source).eq(written(&file.new.source));
        if !is_same_product || file.old.role != file.new.role {
            return Ok(Fit::Other);
        }
    } else if !file.touches_tests() {
        return Ok(Fit::Other);
    } else if let Some(importer) = kinds.sources()?.importer_of(path) {
        return Ok(Fit::No(format!("`{importer}` may import `{path}`")));
    }
    added_cases(kinds, diff, file)
}

/// Judges the part of `file` that is tests.
pub(super) fn added_cases(kinds: &Kinds, diff: &StackDiff, file: &File) -> Result<Fit> {
    let path = file.change.path();
    if !only_adds_cases(file) {
        return Ok(Fit::No(format!(
            "`{path}` changes in more than added test cases"
        )));
    }
    let suite = RecordedRuns::of(kinds.input)?.and_then(|runs| runs.stack(diff.stack));
    let passing = suite.and_then(|suite| suite.new_passing.get(path));
    for case in file.fresh() {
        if passing.is_none_or(|lines| !lines.contains(&case.line)) {
            let name = clip(&case.name, 100);
            return Ok(kinds.unshown(format!(
                "no evidence shows that the test `{name}` ran and passed"
            )));
        }
    }
    kinds.suites()
}
