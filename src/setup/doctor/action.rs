//! Whether the workflows name a release of Yoke's actions.

use super::checked;
use crate::setup::action_ref::{PLACEHOLDER, Revision};
use crate::setup::workflow_file::{Step, Workflow};
use std::collections::BTreeSet;
use yoke_core::domain::{CheckResult, Finding, Severity};
use yoke_core::{message, rules};

/// `None` if no workflow uses them.
pub(super) fn examine(all: &[Workflow]) -> Option<CheckResult> {
    let (mut used, mut findings) = (BTreeSet::new(), Vec::new());
    for workflow in all {
        for step in workflow.own_steps() {
            let Some(uses) = &step.uses else { continue };
            used.insert(format!("`{uses}`"));
            findings.extend(fault(uses, step).map(|finding| finding.in_file(&workflow.path)));
        }
    }
    if used.is_empty() {
        return None;
    }
    Some(checked("action", Vec::from_iter(used).join(", "), findings))
}

fn fault(uses: &str, step: &Step) -> Option<Finding> {
    let (place, revision) = uses.split_once('@').unwrap_or((uses, ""));
    if format!("{place}/").starts_with(&format!("{PLACEHOLDER}/")) {
        let message = message!(
            "doctor-placeholder",
            "`{uses}` is a placeholder, so this workflow cannot run; replace `{placeholder}` with the repository that holds Yoke",
            uses,
            placeholder = PLACEHOLDER
        );
        return Some(Finding::new(rules::DOCTOR_ACTION, message));
    }
    if step.input("binary").is_some() {
        return None;
    }
    let (message, severity) = match Revision::of(revision) {
        Revision::Release => return None,
        Revision::Commit => (
            message!(
                "doctor-action-commit",
                "unless `{uses}` is the commit of a release's tag, every job compiles Yoke",
                uses
            ),
            Severity::Info,
        ),
        Revision::Other => (
            message!(
                "doctor-action-compiles",
                "`{uses}` names no release, so every job compiles Yoke, which takes minutes; use a release's tag, such as `v1`",
                uses
            ),
            Severity::Warning,
        ),
    };
    Some(Finding::new(rules::DOCTOR_ACTION, message).with_severity(severity))
}
