//! Keeps a change out of files that other open work owns, and shows where it leaves its own plan.

use super::CheckInput;
use anyhow::Result;
use yoke_core::domain::{CheckResult, Finding, Severity, Side};
use yoke_core::policy::work::Extension;
use yoke_plans::work::scope::{Contested, buckets};

pub fn check(case: &CheckInput) -> Result<Option<CheckResult>> {
    if case.work.items.is_empty() {
        return Ok(None);
    }
    // An item with a broken plan binds nothing, but its files are no rival's.
    let item = case
        .item()
        .or_else(|| case.work.get(&case.binding.spoiled.first()?.0));
    let buckets = buckets(&case.work, item, &case.policy.source, case.change.paths())?;
    let mut findings = Vec::new();
    for Contested { file, owner } in &buckets.contested {
        let remedy = match item {
            Some(item) => format!(
                "leave it to {owner}, or have a maintainer extend the scope of {}",
                item.id
            ),
            None => format!(
                "leave it to {owner}, or add `Task: {owner}` to the body if this is that work"
            ),
        };
        let finding = Finding::error(
            "scope/contested",
            format!("{owner} is open and owns this file; {remedy}"),
        );
        findings.push(located(case, file, finding.keyed(owner)));
    }
    // Extending the scope of an item that declares none must not make all its other files strays.
    let declared = case
        .item()
        .and_then(|item| case.work.get(&item.id))
        .filter(|item| !item.scope.is_empty());
    if let Some(item) = declared {
        let severity = match case.policy.settings.scope.extension {
            Extension::Warning => Severity::Warning,
            Extension::Error => Severity::Error,
        };
        let message = format!(
            "this file is outside the scope of {}; undo the edit, or have a maintainer extend the scope",
            item.id
        );
        let stray = |file: &String| {
            located(
                case,
                file,
                Finding::old("scope/extension", severity, &message),
            )
        };
        findings.extend(buckets.extension.iter().map(stray));
    }
    Ok(Some(CheckResult::ran("scope", findings)))
}

/// Points `finding` at the first changed line of `path`, on the side where that name exists.
pub(super) fn located(case: &CheckInput, path: &str, finding: Finding) -> Finding {
    let mut finding = finding.in_file(path);
    let Some(file) = case.change.file(path) else {
        return finding;
    };
    if file.new.as_ref().is_none_or(|new| new.path != path) {
        finding.side = Side::Old;
    }
    if let Some((side, line)) = file.first_changed_line().filter(|_| file.path() == path) {
        (finding.side, finding.line) = (side, Some(line));
    }
    finding
}
