//! The checks that differ on Gitea: its one workflow, and its branch protection.

use super::branches::{is_yoke, with_command};
use super::checked;
use super::forge::Remote;
use super::workflows::{checks_out_the_head, filtered_out, in_file};
use crate::setup::gitea;
use crate::setup::workflow_file::{Action, Job, Step, Workflow};
use anyhow::Result;
use yoke_core::domain::{CheckResult, Finding, Severity};
use yoke_core::policy::{Policy, SETTINGS};
use yoke_core::{message, rules};
use yoke_gate::CONTEXT;

pub(super) fn workflow(all: &[Workflow], policy: &Policy) -> CheckResult {
    let mut findings = Vec::new();
    if !policy.tests.stacks.is_empty() && !policy.settings.prove.required {
        let message = message!(
            "doctor-evidence-optional",
            "a change can pass with no test run, since nothing makes the gate wait for evidence; set `prove.required: true`"
        );
        findings.push(Finding::new(rules::DOCTOR_NO_PROOF, message).in_file(SETTINGS));
    }
    let gate = all.iter().find(|workflow| workflow.runs(Action::Gate));
    let (Some(gate), Some((job, step))) = (gate, gate.and_then(|gate| gate.job(Action::Gate)))
    else {
        let message = message!(
            "doctor-no-gitea-gate",
            "no workflow runs the gate; unless another CI runs `yoke gate`, run `yoke init --forge gitea`"
        );
        findings
            .push(Finding::new(rules::DOCTOR_WORKFLOW, message).with_severity(Severity::Warning));
        return CheckResult::ran("workflows", findings);
    };
    if gate.is_for_gitea() {
        findings.extend(in_file(gate, events(gate)));
        findings.extend(in_file(gate, jobs(gate, job, step, policy)));
    } else {
        let message = message!(
            "doctor-gate-for-github",
            "this runs the gate for GitHub; delete Yoke's workflows, and run `yoke init --forge gitea`"
        );
        findings.push(Finding::new(rules::DOCTOR_WORKFLOW, message).in_file(&gate.path));
    }
    checked("workflows", gate.path.clone(), findings)
}

fn events(gate: &Workflow) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(filters) = gate.on("pull_request_target") {
        findings.extend(filtered_out(filters));
    }
    for (event, severity) in [
        ("pull_request_target", Severity::Error),
        ("issue_comment", Severity::Error),
        ("pull_request_review", Severity::Warning),
    ] {
        if gate.on(event).is_none() {
            let message = message!(
                "doctor-gitea-event",
                "the gate misses what happens on a pull request; add `{event}` under `on:`",
                event
            );
            findings.push(Finding::new(rules::DOCTOR_EVENTS, message).with_severity(severity));
        }
    }
    findings
}

fn jobs(gate: &Workflow, job: &Job, step: &Step, policy: &Policy) -> Vec<Finding> {
    let mut findings = Vec::new();
    let prove = gate.job(Action::Prove);
    if job.steps.iter().any(checks_out_the_head) || prove.is_some_and(|(job, _)| job.has_secrets) {
        let message = message!(
            "doctor-gitea-exposed",
            "a job has both the pull request's code and a secret; give the prove job no secret, and the gate's job no checkout"
        );
        findings.push(Finding::new(rules::DOCTOR_EXPOSED, message));
    }
    if step.input("github-token").is_none() {
        let message = message!(
            "doctor-gitea-token",
            "a job's own token cannot ask who may approve; give the gate an admin's as `github-token`"
        );
        findings.push(Finding::new(rules::DOCTOR_PERMISSIONS, message));
    }
    if !policy.tests.stacks.is_empty() && (prove.is_none() || step.input("evidence").is_none()) {
        let message = message!(
            "doctor-gitea-no-evidence",
            "this gives the gate no evidence; unless another CI does, delete it and run `yoke init --forge gitea`"
        );
        findings.push(Finding::new(rules::DOCTOR_NO_PROOF, message));
    }
    findings
}

pub(super) fn required(remote: &Remote) -> Result<CheckResult> {
    let branch = &remote.branch;
    let protection = remote.forge.branch_rules(branch)?;
    let finding = if protection.required_statuses.iter().any(is_yoke) {
        let message = message!(
            "doctor-gitea-forgeable",
            "anyone who may write can set the status `{status}`, and Gitea cannot pin it to an account. Let agents work from forks, or require an approving review as well",
            status = CONTEXT
        );
        Finding::new(rules::DOCTOR_FORGEABLE, message)
    } else {
        let message = message!(
            "doctor-gitea-not-required",
            "`{branch}` does not require the status `{status}`, so a pull request can merge without it. Add it to the branch's rule under Settings > Branches. If there is no rule, run this, with the gate's login in the list:",
            branch,
            status = CONTEXT
        );
        let command = gitea::require_status(remote.repository, branch);
        with_command(Finding::new(rules::DOCTOR_NOT_REQUIRED, message), command)
    };
    let summary = format!("`{branch}` requires the status `{CONTEXT}`");
    Ok(checked("required", summary, vec![finding]))
}

pub(super) fn record(remote: &Remote, policy: &Policy) -> Result<CheckResult> {
    let (branch, state) = (&remote.branch, policy.settings.state_branch());
    let mut findings = Vec::new();
    if !remote.forge.branch_rules(state)?.keeps_history {
        let message = message!(
            "doctor-gitea-record",
            "whoever may push can write evidence to `{state}`, or delete it, and with it an escalation. Run this, with the gate's login in the list:",
            state
        );
        let command = gitea::keep_record(remote.repository, state);
        findings.push(with_command(
            Finding::new(rules::DOCTOR_RECORD, message),
            command,
        ));
    }
    let summary = if state == branch {
        format!("goes to `{state}`, as `state-branch` says")
    } else {
        format!("is on `{state}`, and reaches `{branch}` only if the gate's account may push there")
    };
    Ok(checked("record", summary, findings))
}
