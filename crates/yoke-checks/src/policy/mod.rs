//! Shows the approver where a change edits the rules that changes are judged by, and stops one that
//! edits the record.

mod rule_files;
mod statuses;

use super::scope::located;
use super::{CheckInput, cloverleaf};
use anyhow::Result;
use rule_files::{
    HOOKS, RuleFiles, SETTINGS, TEST_COMMAND, kind_of, may_decide_stack, may_hold_hooks,
};
use std::collections::HashSet;
use yoke_core::change::FileChange;
use yoke_core::domain::{CheckName, CheckResult, Finding, Message};

pub(super) fn check(input: &CheckInput) -> Result<Option<CheckResult>> {
    let mut findings = cloverleaf::tampering(input)?;
    findings.extend(statuses::foreign_edits(input)?);

    let mut warnings = Vec::new();
    for file in &input.change.files {
        warnings.extend(edited_rules(input, file));
    }
    // What the trail already holds for the base was approved when it got there.
    if !warnings.is_empty() {
        let folded = folded(input);
        warnings.retain(|it| it.path.as_ref().is_none_or(|path| !folded.contains(path)));
    }
    findings.extend(warnings);
    findings.extend(input.policy.owners.warnings());
    Ok(Some(CheckResult::ran(CheckName::POLICY, findings)))
}

/// Whether `path` is among the files that changes are judged by, or that instruct agents.
pub fn holds_rules(path: &str) -> bool {
    kind_of(path).is_some()
}

/// The changed files that hold exactly what the trail has for the base, as `yoke state fold` writes them.
pub(super) fn folded(input: &CheckInput) -> HashSet<String> {
    let mut folded = HashSet::new();
    for (path, expected) in input.trail.unfolded() {
        // A file that cannot be read within that length is not the same, and earns no excuse.
        if input.change.file(&path).is_some()
            && let Ok(Some(bytes)) = input.change.after.bytes(&path, expected.len())
            && bytes == expected
        {
            folded.insert(path);
        }
    }
    folded
}

/// A warning, if `file` holds rules under its new name or its old one.
fn edited_rules(input: &CheckInput, file: &FileChange) -> Option<Finding> {
    if let Some(old) = &file.old
        && may_hold_hooks(&input.change.before, &old.path)
    {
        return Some(warning(input, file, &old.path, &HOOKS));
    }
    for path in std::iter::once(file.path()).chain(file.renamed_from()) {
        if let Some(kind) = kind_of(path) {
            return Some(warning(input, file, path, kind));
        }
        if input.policy.extended_file() == Some(path) {
            return Some(warning(input, file, path, &SETTINGS));
        }
    }
    let change = &input.change;
    for (version, files) in [(&file.old, &change.before), (&file.new, &change.after)] {
        if let Some(entry) = version
            && may_decide_stack(files, &entry.path)
        {
            return Some(warning(input, file, file.path(), &TEST_COMMAND));
        }
    }
    None
}

fn warning(input: &CheckInput, file: &FileChange, path: &str, kind: &RuleFiles) -> Finding {
    let verb = match (&file.old, &file.new) {
        (None, _) => "adds to",
        (_, None) => "removes part of",
        _ if file.renamed_from().is_some() => "moves part of",
        _ => "edits",
    };
    let text = format!(
        "this {verb} {}; it applies once merged, so read it before you approve",
        kind.what
    );
    let finding = Finding::new(kind.rule, Message::keyed(&file.digest, text));
    located(input, path, finding)
}
