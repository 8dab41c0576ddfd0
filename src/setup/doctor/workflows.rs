//! Whether the workflows wake the gate, keep code away from its token, and grant what it needs.

use super::seen;
use crate::setup::workflows::{Action, FOLDER, Workflow, items};
use serde_json::Value;
use yoke_core::domain::{CheckResult, Finding};
use yoke_core::policy::Policy;
use yoke_gate::CONTEXT;

const WRITES: [&str; 4] = ["checks", "contents", "pull-requests", "statuses"];

pub(super) fn examine(all: &[Workflow], policy: &Policy) -> Vec<CheckResult> {
    let Some((gate, (job, step))) = all
        .iter()
        .find_map(|workflow| Some((workflow, workflow.job(Action::Gate)?)))
    else {
        let missing = Finding::error(
            "doctor/workflow",
            format!("no workflow in {FOLDER} runs the gate; run `yoke init`"),
        );
        return vec![CheckResult::ran("workflows", vec![missing])];
    };
    let expected = policy.settings.prove.path();
    let prove = all
        .iter()
        .find(|workflow| workflow.path == expected && workflow.job(Action::Prove).is_some());
    let mut findings: Vec<_> = [events(gate, prove), safety(gate, job, prove.is_some())]
        .concat()
        .into_iter()
        .map(|found| found.in_file(&gate.path))
        .collect();
    if let Some(prove) = prove {
        findings.extend(
            proving(gate, prove)
                .into_iter()
                .map(|found| found.in_file(&prove.path)),
        );
    } else if let Some(other) = all
        .iter()
        .find(|workflow| workflow.job(Action::Prove).is_some())
    {
        let message = format!(
            "the gate takes evidence only from {expected}; rename this file, or set `prove.workflow`"
        );
        findings.push(Finding::error("doctor/workflow", message).in_file(&other.path));
    } else if policy.source.exists(&expected) {
        let message = "the gate waits for this workflow's evidence, but it has no `yoke-action/prove` step; add one";
        findings.push(Finding::error("doctor/workflow", message).in_file(&expected));
    } else if !policy.tests.stacks.is_empty() {
        let message = "there is a test stack, but no prove workflow, so no tests are run; `yoke init` adds it";
        findings.push(Finding::warning("doctor/no-proof", message));
    }
    let summary = prove.map_or(format!("the gate alone, in {}", gate.path), |prove| {
        format!("{} and {}", gate.path, prove.path)
    });
    let grants = permissions(gate, job, step, prove.is_some(), policy)
        .into_iter()
        .map(|found| found.in_file(&gate.path));
    vec![
        seen("workflows", summary, findings),
        seen(
            "permissions",
            "the gate's job has what it needs",
            grants.collect(),
        ),
    ]
}

/// Whether a merge queue's groups reach the gate.
pub(super) fn hears_merge_groups(all: &[Workflow]) -> bool {
    let mut gates = all
        .iter()
        .filter(|workflow| workflow.job(Action::Gate).is_some());
    gates.any(|gate| {
        let wakes = |other: &Workflow| other.path == gate.path || gate.follows(other.name());
        all.iter()
            .any(|other| other.on("merge_group").is_some() && wakes(other))
    })
}

fn events(gate: &Workflow, prove: Option<&Workflow>) -> Vec<Finding> {
    let direct = ["pull_request", "pull_request_target"]
        .into_iter()
        .find_map(|event| gate.on(event));
    let mut findings = direct.map(filters).unwrap_or_default();
    match prove {
        Some(prove) if !gate.follows(prove.name()) => findings.push(Finding::error(
            "doctor/events",
            format!(
                "the gate does not run when the evidence is ready; under `on:`, add `workflow_run: {{workflows: [\"{}\"], types: [requested, completed]}}`",
                prove.name()
            ),
        )),
        None if direct.is_none() => findings.push(Finding::error(
            "doctor/events",
            "no push to a pull request wakes the gate; `yoke init` adds the prove workflow, which does",
        )),
        _ => {}
    }
    if gate.on("issue_comment").is_none() {
        let message =
            "`/yoke approve` and the other commands are not heard; add `issue_comment` under `on:`";
        findings.push(Finding::error("doctor/events", message));
    }
    findings
}

/// What a pull request event's filters keep from the gate.
fn filters(filters: &Value) -> Vec<Finding> {
    let paths = ["paths", "paths-ignore"]
        .into_iter()
        .filter(|key| filters.get(key).is_some());
    let paths = paths.map(|key| {
        format!("with `{key}`, some pull requests never get the status `{CONTEXT}`; remove it")
    });
    let types = items(&filters["types"]);
    let lacks = |kind: &&str| !types.is_empty() && types.iter().all(|listed| listed != kind);
    let types = ["opened", "synchronize"].into_iter().filter(lacks);
    let types = types.map(|kind| {
        format!("some commits never get a verdict; add `{kind}` to the pull request's `types`")
    });
    paths
        .chain(types)
        .map(|message| Finding::error("doctor/events", message))
        .collect()
}

fn safety(gate: &Workflow, job: &Value, paired: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    let takes_head = |step: &Value| {
        step["uses"]
            .as_str()
            .is_some_and(|action| action.starts_with("actions/checkout@"))
            && step["with"]["ref"]
                .as_str()
                .is_some_and(|at| at.contains("head") || at.contains("refs/pull"))
    };
    if items(&job["steps"]).iter().any(takes_head) {
        let message = "the job that holds the write token checks out the pull request; remove that step, since the gate needs no checkout";
        findings.push(Finding::error("doctor/exposed", message));
    }
    if gate.on("pull_request").is_some() {
        let remedy = if paired {
            "remove `pull_request`"
        } else {
            "to stop that, delete it and run `yoke init`"
        };
        let message = format!(
            "a pull request from this repository can edit this workflow and so pass itself; {remedy}"
        );
        findings.push(Finding::warning("doctor/editable", message));
    }
    let named_like_status = job["name"]
        .as_str()
        .map_or(gate.document["jobs"][CONTEXT] == *job, |name| {
            name == CONTEXT
        });
    if named_like_status {
        let message = format!(
            "the job has the name of the status, `{CONTEXT}`, so GitHub mixes the two up; call it `gate`"
        );
        findings.push(Finding::warning("doctor/workflow", message));
    }
    findings
}

fn proving(gate: &Workflow, prove: &Workflow) -> Vec<Finding> {
    let deaf = || {
        vec![Finding::error(
            "doctor/events",
            "evidence counts only from a `pull_request` run; add that under `on:`",
        )]
    };
    let mut findings = prove.on("pull_request").map_or_else(deaf, filters);
    if prove
        .on("pull_request_review")
        .or(gate.on("pull_request_review"))
        .is_none()
    {
        let message =
            "an approving review does not wake the gate; add `pull_request_review` under `on:`";
        findings.push(Finding::warning("doctor/events", message));
    }
    let Some((job, _)) = prove.job(Action::Prove) else {
        return findings;
    };
    let may_write = match granted(prove, job) {
        Value::Object(scopes) => scopes.values().any(|level| level == "write"),
        all => all != "read-all",
    };
    if may_write {
        let message = "this job runs the pull request's code with a token that may write; give it `permissions: {contents: read}`";
        findings.push(Finding::error("doctor/exposed", message));
    }
    if [job, &prove.document["env"]].iter().any(|part| {
        part.to_string()
            .replace("secrets.GITHUB_TOKEN", "")
            .contains("secrets.")
    }) {
        let message = "this job runs the pull request's code, which can read the secrets given to it; do without them";
        findings.push(Finding::warning("doctor/exposed", message));
    }
    findings
}

/// A job's `permissions` replace its workflow's whole. Null means the repository's default.
fn granted<'a>(workflow: &'a Workflow, job: &'a Value) -> &'a Value {
    job.get("permissions")
        .unwrap_or(&workflow.document["permissions"])
}

fn permissions(
    gate: &Workflow,
    job: &Value,
    step: &Value,
    paired: bool,
    policy: &Policy,
) -> Vec<Finding> {
    let inputs = &step["with"];
    let own_token = inputs["github-token"].as_str().is_some_and(|token| {
        !token.contains("github.token") && !token.contains("secrets.GITHUB_TOKEN")
    });
    let mut findings = Vec::new();
    if !policy.settings.approval.teams.is_empty() && !own_token && inputs.get("app-id").is_none() {
        let message = "the workflow token cannot read `approval.teams`; give the action `app-id` and `app-private-key`";
        findings.push(Finding::error("doctor/permissions", message));
    }
    let granted = granted(gate, job);
    if granted == "write-all" {
        let message = format!(
            "`write-all` is more than the gate needs; grant `write` on {}, and `actions: read`",
            WRITES.join(", ")
        );
        findings.push(Finding::warning("doctor/permissions", message));
    } else if !own_token {
        let writes = WRITES
            .iter()
            .filter(|scope| granted[scope] != "write")
            .map(|scope| format!("`{scope}: write`"));
        let reads_runs =
            granted == "read-all" || matches!(granted["actions"].as_str(), Some("read" | "write"));
        let missing: Vec<_> = writes
            .chain((paired && !reads_runs).then(|| "`actions: read`".to_owned()))
            .collect();
        let message = format!(
            "the gate's job lacks {}; add that to its `permissions`",
            missing.join(", ")
        );
        findings
            .extend((!missing.is_empty()).then(|| Finding::error("doctor/permissions", message)));
    }
    findings
}
