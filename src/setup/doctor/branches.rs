//! What the branches' rules mean for the gate: whether it is required, and where its record goes.

use super::forge::Remote;
use super::seen;
use super::workflows::hears_merge_groups;
use crate::setup::protection;
use crate::setup::workflows::Workflow;
use anyhow::Result;
use yoke_core::domain::{CheckResult, Finding};
use yoke_core::policy::Policy;
use yoke_forge::BranchRules;
use yoke_gate::CONTEXT;
use yoke_plans::source::cloverleaf::ROOT;

fn is_yoke(status: &impl AsRef<str>) -> bool {
    status.as_ref().eq_ignore_ascii_case(CONTEXT)
}

fn with_command(mut finding: Finding, command: String) -> Finding {
    finding.detail = Some(command);
    finding
}

pub(super) fn required(
    Remote { forge, branch, .. }: &Remote,
    workflows: &[Workflow],
) -> Result<CheckResult> {
    let rules = forge.branch_rules(branch)?;
    let mut findings = Vec::new();
    if !rules.required_statuses.iter().any(is_yoke) {
        let message = format!(
            "`{branch}` does not require the status `{CONTEXT}`, so a pull request can merge without it. Run:"
        );
        findings.push(with_command(
            Finding::error("doctor/not-required", message),
            protection::require_status(),
        ));
    } else if !rules.pinned_statuses.iter().any(is_yoke) {
        let message = format!(
            "anyone who may push, and any workflow, can set the status `{CONTEXT}`. To rule that out, run the gate as a GitHub App and choose it as the status's source"
        );
        findings.push(Finding::info("doctor/forgeable", message));
    }
    for name in rules
        .required_statuses
        .iter()
        .filter(|name| name.to_lowercase().starts_with("yoke / "))
    {
        let message = format!(
            "`{branch}` requires `{name}`, which GitHub can lose sight of; require only the status `{CONTEXT}`"
        );
        findings.push(Finding::warning("doctor/not-required", message));
    }
    if rules.merge_queue && !hears_merge_groups(workflows) {
        let message = "the merge queue would wait for ever, since the gate does not hear of its groups; add `merge_group` under `on:`, beside `pull_request`";
        findings.push(Finding::error("doctor/events", message));
    }
    Ok(seen(
        "required",
        format!("`{branch}` requires the status `{CONTEXT}`"),
        findings,
    ))
}

pub(super) fn record(
    Remote {
        forge,
        branch,
        files,
    }: &Remote,
    policy: &Policy,
) -> Result<CheckResult> {
    let rules = forge.branch_rules(branch)?;
    let state = policy.settings.state_branch();
    let (mut findings, mut holders) = (Vec::new(), vec![state]);
    let summary = match (
        &policy.settings.state_branch,
        unwise(&rules),
        refusal(&rules),
    ) {
        (Some(chosen), unwise, refusal) => {
            if chosen == branch {
                let warn = |why: String| {
                    Finding::warning(
                        "doctor/record",
                        format!("`state-branch` is `{branch}`, but {why}; remove that setting"),
                    )
                };
                findings.extend(unwise.map(str::to_owned).or(refusal).map(warn));
            }
            format!("goes to `{state}`, as `state-branch` says")
        }
        (None, ..) if !files.exists(ROOT) => {
            format!("goes to `{state}`, since `{branch}` has no {ROOT}/")
        }
        (None, Some(why), _) => format!("goes to `{state}` and not `{branch}`, since {why}"),
        (None, None, Some(why)) => format!("goes to `{state}` and not `{branch}`, since {why}"),
        (None, None, None) if rules.classic => {
            holders.push(branch);
            format!(
                "goes to `{branch}` if its classic protection, which only an admin can read, allows; else to `{state}`"
            )
        }
        (None, None, None) => {
            holders = vec![branch];
            format!("goes to `{branch}`")
        }
    };
    for holder in &holders {
        let rules = forge.branch_rules(holder)?;
        // Classic protection forbids deleting and force-pushing unless an admin allows them.
        if !rules.keeps_history && !rules.classic {
            let message = format!(
                "whoever may push can delete or rewrite `{holder}`, and with it an escalation. Run:"
            );
            let finding = with_command(
                Finding::warning("doctor/record", message),
                protection::keep_record(holder),
            );
            // The ruleset that requires the status covers this too.
            findings.extend(
                (holder != branch || rules.required_statuses.iter().any(is_yoke))
                    .then_some(finding),
            );
        }
        if holder != branch && (rules.pull_request || !rules.required_statuses.is_empty()) {
            let message = format!(
                "`{holder}` takes no direct commits, so the gate cannot keep its record; exempt it from those rules, or let Yoke's App bypass them"
            );
            findings.push(Finding::warning("doctor/record", message));
        }
    }
    if state != branch && holders.contains(&state) {
        let message = format!(
            "anyone who may push can add lines to `{state}`, such as a council's verdict. To rule that out, run the gate as a GitHub App, and restrict updates of that branch to it"
        );
        findings.push(Finding::info("doctor/forgeable", message));
    }
    Ok(seen("record", summary, findings))
}

/// Why the gate does not even try to commit to such a branch.
fn unwise(rules: &BranchRules) -> Option<&'static str> {
    let queue = rules
        .merge_queue
        .then_some("each commit would upset its merge queue");
    queue.or(rules
        .up_to_date
        .then_some("its \"up to date\" rule would outdate every pull request at each commit"))
}

/// Why such a branch would refuse the gate's commit.
fn refusal(rules: &BranchRules) -> Option<String> {
    let other = rules
        .required_statuses
        .iter()
        .find(|name| !is_yoke(name))
        .map(|name| format!("`{name}`"));
    let needs = rules
        .pull_request
        .then(|| "a pull request".to_owned())
        .or(other)?;
    Some(format!(
        "it requires {needs} (unless Yoke runs as an App that may bypass that)"
    ))
}
