//! The policy findings about what the gate itself rests on: its settings, and its source of evidence.

use super::CheckInput;
use yoke_core::domain::{Finding, Message};
use yoke_core::{message, rules};

pub(super) fn findings(input: &CheckInput) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in &input.policy.broken {
        let message = message!(
            "policy-mends-settings",
            "This mends a file that is broken on the base ({problem}), so it was judged by that file's defaults. Read the whole change before you approve.",
            problem = file.problem
        );
        findings.push(Finding::new(rules::POLICY_MENDS_SETTINGS, message).in_file(&file.path));
    }

    // Adding the workflow is how a team starts, so only a base that is known to lack it excuses an edit.
    let workflow = input.policy.settings.prove.path();
    if let Some(file) = input.change.file(&workflow)
        && !matches!(input.policy.source.has(&workflow), Ok(false))
    {
        let text = "This edits the workflow that makes its own evidence, so the evidence cannot be trusted. \
            Leave the workflow as it is, or have a maintainer read the edit and waive this.";
        let message = Message::keyed(&file.digest, text);
        findings.push(Finding::new(rules::POLICY_PROVE_WORKFLOW, message).in_file(&workflow));
    }
    findings
}
