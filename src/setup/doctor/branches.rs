//! What the branches' rules mean for the gate: whether it is required, and where its record goes.

use super::checked;
use super::forge::Remote;
use super::workflows::runs_for_merge_groups;
use crate::setup::protection;
use crate::setup::workflow_file::Workflow;
use anyhow::Result;
use yoke_core::domain::{CheckResult, Finding, Severity};
use yoke_core::policy::Policy;
use yoke_core::policy::gate::{Required, StateFold, own_state_branch};
use yoke_core::{message, rules};
use yoke_forge::BranchRules;
use yoke_gate::CONTEXT;
use yoke_plans::source::cloverleaf::ROOT;

pub(super) fn is_yoke(status: &impl AsRef<str>) -> bool {
    status.as_ref().eq_ignore_ascii_case(CONTEXT)
}

pub(super) fn with_command(mut finding: Finding, command: String) -> Finding {
    finding.detail = Some(command);
    finding
}

pub(super) fn required(remote: &Remote, workflows: &[Workflow]) -> Result<CheckResult> {
    let branch = &remote.branch;
    let protection = remote.forge.branch_rules(branch)?;
    let mut findings = Vec::new();
    if !protection.required_statuses.iter().any(is_yoke) {
        let message = message!(
            "doctor-not-required",
            "`{branch}` does not require the status `{status}`, so a pull request can merge without it. Run:",
            branch,
            status = CONTEXT
        );
        let finding = Finding::new(rules::DOCTOR_NOT_REQUIRED, message);
        findings.push(with_command(finding, protection::require_status()));
    } else if !protection.pinned_statuses.iter().any(is_yoke) {
        let message = message!(
            "doctor-status-forgeable",
            "anyone who may push, and any workflow, can set the status `{status}`. To rule that out, run the gate as a GitHub App and choose it as the status's source",
            status = CONTEXT
        );
        findings.push(Finding::new(rules::DOCTOR_FORGEABLE, message));
    }
    for name in &protection.required_statuses {
        if name.to_lowercase().starts_with("yoke / ") {
            let message = message!(
                "doctor-check-run-required",
                "`{branch}` requires `{name}`, which GitHub can lose sight of; require only the status `{status}`",
                branch,
                name,
                status = CONTEXT
            );
            findings.push(
                Finding::new(rules::DOCTOR_NOT_REQUIRED, message).with_severity(Severity::Warning),
            );
        }
    }
    if protection.merge_queue && !runs_for_merge_groups(workflows) {
        let message = message!(
            "doctor-no-merge-group",
            "the merge queue would wait for ever, since the gate does not hear of its groups; add `merge_group` under `on:`, beside `pull_request`"
        );
        findings.push(Finding::new(rules::DOCTOR_EVENTS, message));
    }
    Ok(checked(
        "required",
        format!("`{branch}` requires the status `{CONTEXT}`"),
        findings,
    ))
}

pub(super) fn record(remote: &Remote, policy: &Policy) -> Result<CheckResult> {
    let branch = remote.branch.as_str();
    let forge = &remote.forge;
    let state = match &policy.settings.state_branch {
        Some(chosen) => chosen.as_str(),
        None => own_state_branch(|name| Ok(forge.fetch_branches(&[name])?.contains_key(name)))?,
    };
    let protection = forge.branch_rules(branch)?;
    let mut findings = safety_of_record(remote, state)?;
    if state == branch {
        let upset = "its \"up to date\" rule would outdate every pull request at each commit";
        if let Some(why) = obstacle(&protection).or(protection.up_to_date.then(|| upset.into())) {
            let message = message!(
                "doctor-state-branch",
                "`state-branch` is `{branch}`, but {why}; remove that setting",
                branch,
                why
            );
            findings.push(Finding::new(rules::DOCTOR_RECORD, message));
        }
        let summary = format!("goes to `{state}`, as `state-branch` says");
        return Ok(checked("record", summary, findings));
    }

    let fold = policy.state_fold()?;
    let is_chosen = policy.settings.state_fold.is_some();
    let summary = if !is_chosen && !remote.files.has(ROOT)? {
        format!("stays on `{state}`, since `{branch}` has no {ROOT}/")
    } else if fold == StateFold::Never {
        format!("stays on `{state}`, as the settings say")
    } else if let Some(why) = obstacle(&protection) {
        format!("stays on `{state}` and off `{branch}`, since {why}")
    } else {
        findings.extend(safety_of_record(remote, branch)?);
        let when = match fold {
            StateFold::Daily => "once a day",
            _ => "at each merge",
        };
        let proviso = if protection.classic {
            ", if its classic protection, which only an admin can read, allows"
        } else {
            ""
        };
        format!("waits on `{state}`, and goes to `{branch}` {when}{proviso}")
    };
    if !forge.branch_rules(state)?.restricts_updates {
        findings.push(forgeable_record(state, policy));
    }
    Ok(checked("record", summary, findings))
}

fn forgeable_record(state: &str, policy: &Policy) -> Finding {
    let approval = &policy.settings.approval;
    if approval.required == Required::OnRisk || !approval.unattended.is_empty() {
        let message = message!(
            "doctor-record-unattended",
            "changes merge without a person on what `{state}` says, and anyone who may push can write evidence there. Run the gate as a GitHub App, and paste the ruleset that `yoke init --app-id ID` prints",
            state
        );
        return Finding::new(rules::DOCTOR_RECORD, message);
    }
    let message = message!(
        "doctor-record-forgeable",
        "anyone who may push can add lines to `{state}`, such as a council's verdict. To rule that out, run the gate as a GitHub App, and restrict updates of that branch to it",
        state
    );
    Finding::new(rules::DOCTOR_FORGEABLE, message)
}

fn safety_of_record(remote: &Remote, holder: &str) -> Result<Vec<Finding>> {
    let protection = remote.forge.branch_rules(holder)?;
    let is_default = holder == remote.branch;
    let mut findings = Vec::new();
    // Classic protection forbids deleting and force-pushing unless an admin allows them.
    let can_be_rewritten = !protection.keeps_history && !protection.classic;
    // The ruleset that `required` asks for covers this too, so it is not asked for twice.
    let is_asked_for = is_default && !protection.required_statuses.iter().any(is_yoke);
    if can_be_rewritten && !is_asked_for {
        let message = message!(
            "doctor-record-rewritable",
            "whoever may push can delete or rewrite `{holder}`, and with it an escalation. Run:",
            holder
        );
        let finding = Finding::new(rules::DOCTOR_RECORD, message);
        findings.push(with_command(finding, protection::keep_record(holder, None)));
    }
    if !is_default && (protection.pull_request || !protection.required_statuses.is_empty()) {
        let message = message!(
            "doctor-record-refused",
            "`{holder}` takes no direct commits, so the gate cannot keep its record; exempt it from those rules, or let Yoke's App bypass them",
            holder
        );
        findings.push(Finding::new(rules::DOCTOR_RECORD, message));
    }
    Ok(findings)
}

/// Why the gate does not commit to a branch with these rules, or would be refused.
fn obstacle(protection: &BranchRules) -> Option<String> {
    if protection.merge_queue {
        return Some("each commit would upset its merge queue".into());
    }
    let needs = if protection.pull_request {
        "a pull request".to_owned()
    } else {
        format!(
            "`{}`",
            protection
                .required_statuses
                .iter()
                .find(|name| !is_yoke(name))?
        )
    };
    Some(format!(
        "it requires {needs} (unless Yoke runs as an App that may bypass that)"
    ))
}
