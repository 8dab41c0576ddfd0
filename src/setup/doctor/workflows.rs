//! Whether the workflows start the gate, keep code away from its token, and grant what it needs.

use super::checked;
use crate::setup::workflow_file::{Action, Filters, Job, Permissions, Step, Workflow};
use crate::setup::workflows::FOLDER;
use anyhow::Result;
use serde_json::Value;
use yoke_core::domain::{CheckResult, Finding, Severity};
use yoke_core::policy::Policy;
use yoke_core::{message, rules};
use yoke_gate::CONTEXT;

const WRITES: [&str; 4] = ["checks", "contents", "pull-requests", "statuses"];

pub(super) fn examine(all: &[Workflow], policy: &Policy) -> Result<Vec<CheckResult>> {
    let gate = all.iter().find(|workflow| workflow.runs(Action::Gate));
    let (Some(gate), Some((job, step))) = (gate, gate.and_then(|gate| gate.job(Action::Gate)))
    else {
        let message = message!(
            "doctor-no-gate",
            "no workflow in {folder} runs the gate; run `yoke init`",
            folder = FOLDER
        );
        let missing = Finding::new(rules::DOCTOR_WORKFLOW, message);
        return Ok(vec![CheckResult::ran("workflows", vec![missing])]);
    };
    let expected = policy.settings.prove.path();
    let prove = all
        .iter()
        .find(|workflow| workflow.path == expected && workflow.runs(Action::Prove));

    let mut findings = in_file(gate, events(gate, prove));
    findings.extend(deaf_to_issues(gate, policy).map(|it| it.in_file(&gate.path)));
    findings.extend(in_file(gate, safety(gate, job, prove.is_some())));
    let summary = match prove {
        Some(prove) => {
            findings.extend(in_file(prove, proving(gate, prove)));
            findings.extend(outdated(all, gate, prove));
            format!("{} and {}", gate.path, prove.path)
        }
        None => {
            findings.extend(without_proof(all, policy)?);
            format!("the gate alone, in {}", gate.path)
        }
    };
    let grants = in_file(gate, permissions(job, step, prove.is_some(), policy));
    Ok(vec![
        checked("workflows", summary, findings),
        checked("permissions", "the gate's job has what it needs", grants),
    ])
}

/// What the workflows of `yoke init` now do better.
fn outdated(all: &[Workflow], gate: &Workflow, prove: &Workflow) -> Option<Finding> {
    let message = if gate.on("schedule").is_some() {
        message!(
            "doctor-schedule-in-gate",
            "in a public repository GitHub switches a workflow with a `schedule` off after 60 quiet days, and the gate with it. Newer workflows avoid that, and start fewer jobs: delete this file and {prove}, run `yoke init`, and put your own edits back",
            prove = prove.path
        )
    } else if !all.iter().any(Workflow::is_sweep) {
        message!(
            "doctor-no-sweep",
            "nothing catches up on a dropped event or a spent allowance; `yoke init` adds the sweep's workflow"
        )
    } else if !prove.run_name.contains("'Prove'") {
        message!(
            "doctor-no-run-name",
            "each push starts the gate twice, since {prove} lacks the newer `run-name`; delete that file, run `yoke init`, and put your own edits back",
            prove = prove.path
        )
    } else {
        return None;
    };
    Some(Finding::new(rules::DOCTOR_OUTDATED, message).in_file(&gate.path))
}

/// Whether a merge queue's groups reach the gate.
pub(super) fn runs_for_merge_groups(all: &[Workflow]) -> bool {
    for gate in all.iter().filter(|workflow| workflow.runs(Action::Gate)) {
        for other in all {
            let starts_gate = other.path == gate.path || gate.follows(other);
            if starts_gate && other.on("merge_group").is_some() {
                return true;
            }
        }
    }
    false
}

pub(super) fn in_file(workflow: &Workflow, findings: Vec<Finding>) -> Vec<Finding> {
    findings
        .into_iter()
        .map(|finding| finding.in_file(&workflow.path))
        .collect()
}

/// Why no evidence will arrive, unless none is wanted.
fn without_proof(all: &[Workflow], policy: &Policy) -> Result<Option<Finding>> {
    let expected = policy.settings.prove.path();
    if let Some(other) = all.iter().find(|workflow| workflow.runs(Action::Prove)) {
        let message = message!(
            "doctor-prove-misnamed",
            "the gate takes evidence only from {expected}; rename this file, or set `prove.workflow`",
            expected
        );
        return Ok(Some(
            Finding::new(rules::DOCTOR_WORKFLOW, message).in_file(&other.path),
        ));
    }
    if policy.source.has(&expected)? {
        let message = message!(
            "doctor-no-prove-step",
            "the gate waits for this workflow's evidence, but it has no `yoke-action/prove` step; add one"
        );
        return Ok(Some(
            Finding::new(rules::DOCTOR_WORKFLOW, message).in_file(expected),
        ));
    }
    if policy.tests.stacks.is_empty() {
        return Ok(None);
    }
    let message = message!(
        "doctor-no-proof",
        "there is a test stack, but no prove workflow, so no tests are run; `yoke init` adds it"
    );
    Ok(Some(Finding::new(rules::DOCTOR_NO_PROOF, message)))
}

/// An edit must void an approval at once, and not at the next sweep.
fn deaf_to_issues(gate: &Workflow, policy: &Policy) -> Option<Finding> {
    if !policy.settings.work.issues || gate.on("issues").is_some() {
        return None;
    }
    let message = message!(
        "doctor-no-issue-event",
        "`work.issues` is on, but an edit to an issue does not run the gate; under `on:`, add `issues: {{types: [edited, labeled, unlabeled, closed, reopened]}}`, and give the job `issues: read`"
    );
    Some(Finding::new(rules::DOCTOR_EVENTS, message))
}

fn events(gate: &Workflow, prove: Option<&Workflow>) -> Vec<Finding> {
    let direct = gate.on("pull_request").or(gate.on("pull_request_target"));
    let mut findings = direct.map(filtered_out).unwrap_or_default();
    match prove {
        Some(prove) if !gate.follows(prove) => {
            let message = message!(
                "doctor-not-following",
                "the gate does not run when the evidence is ready; under `on:`, add `workflow_run: {{workflows: [\"{name}\"], types: [requested, completed]}}`",
                name = prove.name
            );
            findings.push(Finding::new(rules::DOCTOR_EVENTS, message));
        }
        None if direct.is_none() => {
            let message = message!(
                "doctor-no-push-event",
                "no push to a pull request starts the gate; `yoke init` adds the prove workflow, which does"
            );
            findings.push(Finding::new(rules::DOCTOR_EVENTS, message));
        }
        _ => {}
    }
    if gate.on("issue_comment").is_none() {
        let message = message!(
            "doctor-no-comment-event",
            "`/yoke approve` and the other commands are not heard; add `issue_comment` under `on:`"
        );
        findings.push(Finding::new(rules::DOCTOR_EVENTS, message));
    }
    findings
}

/// What a pull request event's filters keep from the gate.
pub(super) fn filtered_out(filters: &Filters) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (key, paths) in [
        ("paths", &filters.paths),
        ("paths-ignore", &filters.paths_ignore),
    ] {
        if paths.is_some() {
            let message = message!(
                "doctor-path-filter",
                "with `{key}`, some pull requests never get the status `{status}`; remove it",
                key,
                status = CONTEXT
            );
            findings.push(Finding::new(rules::DOCTOR_EVENTS, message));
        }
    }
    for kind in ["opened", "synchronize"] {
        if !filters.admits(kind) {
            let message = message!(
                "doctor-type-filter",
                "some commits never get a verdict; add `{kind}` to the pull request's `types`",
                kind
            );
            findings.push(Finding::new(rules::DOCTOR_EVENTS, message));
        }
    }
    findings
}

fn safety(gate: &Workflow, job: &Job, has_prove_workflow: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    if job.steps.iter().any(checks_out_the_head) {
        let message = message!(
            "doctor-gate-checks-out",
            "the job that holds the write token checks out the pull request; remove that step, since the gate needs no checkout"
        );
        findings.push(Finding::new(rules::DOCTOR_EXPOSED, message));
    }
    if gate.on("pull_request").is_some() {
        let message = if has_prove_workflow {
            message!(
                "doctor-editable-pair",
                "a pull request from this repository can edit this workflow and so pass itself; remove `pull_request`"
            )
        } else {
            message!(
                "doctor-editable-alone",
                "a pull request from this repository can edit this workflow and so pass itself; to stop that, delete it and run `yoke init`"
            )
        };
        findings.push(Finding::new(rules::DOCTOR_EDITABLE, message));
    }
    if job.name == CONTEXT {
        let message = message!(
            "doctor-job-name",
            "the job has the name of the status, `{status}`, so GitHub mixes the two up; call it `gate`",
            status = CONTEXT
        );
        findings
            .push(Finding::new(rules::DOCTOR_WORKFLOW, message).with_severity(Severity::Warning));
    }
    findings
}

pub(super) fn checks_out_the_head(step: &Step) -> bool {
    let (Some(action), Some(Value::String(revision))) = (&step.uses, step.input("ref")) else {
        return false;
    };
    action.starts_with("actions/checkout@")
        && (revision.contains("head") || revision.contains("refs/pull"))
}

fn proving(gate: &Workflow, prove: &Workflow) -> Vec<Finding> {
    let mut findings = match prove.on("pull_request") {
        Some(filters) => filtered_out(filters),
        None => {
            let message = message!(
                "doctor-prove-event",
                "evidence counts only from a `pull_request` run; add that under `on:`"
            );
            vec![Finding::new(rules::DOCTOR_EVENTS, message)]
        }
    };
    if prove.on("pull_request_review").is_none() && gate.on("pull_request_review").is_none() {
        let message = message!(
            "doctor-no-review-event",
            "an approving review does not start the gate; add `pull_request_review` under `on:`"
        );
        findings.push(Finding::new(rules::DOCTOR_EVENTS, message).with_severity(Severity::Warning));
    }
    let Some((job, _)) = prove.job(Action::Prove) else {
        return findings;
    };
    // With no `permissions`, the repository's default applies, and that may write.
    if !job
        .permissions
        .as_ref()
        .is_some_and(Permissions::writes_nothing)
    {
        let message = message!(
            "doctor-prove-writes",
            "this job runs the pull request's code with a token that may write; give it `permissions: {{contents: read}}`"
        );
        findings.push(Finding::new(rules::DOCTOR_EXPOSED, message));
    }
    if job.has_secrets {
        let message = message!(
            "doctor-prove-secrets",
            "this job runs the pull request's code, which can read the secrets given to it; do without them"
        );
        findings
            .push(Finding::new(rules::DOCTOR_EXPOSED, message).with_severity(Severity::Warning));
    }
    findings
}

fn permissions(job: &Job, step: &Step, has_prove_workflow: bool, policy: &Policy) -> Vec<Finding> {
    let has_own_token = match step.input("github-token") {
        Some(Value::String(token)) => {
            !token.contains("github.token") && !token.contains("secrets.GITHUB_TOKEN")
        }
        _ => false,
    };
    let mut findings = Vec::new();
    if !policy.settings.approval.teams.is_empty()
        && !has_own_token
        && step.input("app-id").is_none()
    {
        let message = message!(
            "doctor-teams-need-app",
            "the workflow token cannot read `approval.teams`; give the action `app-id` and `app-private-key`"
        );
        findings.push(Finding::new(rules::DOCTOR_PERMISSIONS, message));
    }
    let granted = job.permissions.as_ref();
    let missing = missing_permissions(granted, has_prove_workflow);
    if granted.is_some_and(Permissions::writes_all) {
        let message = message!(
            "doctor-write-all",
            "`write-all` is more than the gate needs; grant `write` on {scopes}, and `actions: read`",
            scopes = WRITES.join(", ")
        );
        findings.push(
            Finding::new(rules::DOCTOR_PERMISSIONS, message).with_severity(Severity::Warning),
        );
    } else if !has_own_token && !missing.is_empty() {
        let message = message!(
            "doctor-lacks-permissions",
            "the gate's job lacks {missing}; add that to its `permissions`",
            missing = missing.join(", ")
        );
        findings.push(Finding::new(rules::DOCTOR_PERMISSIONS, message));
    }
    findings
}

fn missing_permissions(granted: Option<&Permissions>, has_prove_workflow: bool) -> Vec<String> {
    let mut missing = Vec::new();
    for scope in WRITES {
        if !granted.is_some_and(|granted| granted.writes(scope)) {
            missing.push(format!("`{scope}: write`"));
        }
    }
    // The gate downloads the evidence from the prove workflow's run.
    if has_prove_workflow && !granted.is_some_and(|granted| granted.reads("actions")) {
        missing.push("`actions: read`".to_owned());
    }
    missing
}
