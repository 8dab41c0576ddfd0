//! The UI member's verdict. It runs nothing: it reads the evidence as untrusted input, and holds
//! it against the visits that the policy asks for and the baselines that the trail has now.

mod coverage;
mod obstacles;
mod pages;
mod screenshots;

use super::CheckInput;
use anyhow::{Context, Result};
use coverage::{Incomplete, Visited};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use yoke_core::domain::text::count;
use yoke_core::domain::ui::UiEvidence;
use yoke_core::domain::{CheckName, CheckResult, Finding, Note, Outcome, Verdict};
use yoke_core::policy::ui::{Plan, PlannedVisit};
use yoke_core::rules;
use yoke_plans::trail::baselines;
use yoke_plans::work::Writes;

/// The version in the driver's `package.json`; a browser's build must match it.
pub const PLAYWRIGHT: &str = "1.64.1";
const HOW_TO_APPROVE: &str = "comment `/yoke approve-baselines`, or run `yoke baselines approve`";

/// This council member's result, from `input.evidence`; `None` if the change gives it nothing to do.
pub fn member(input: &CheckInput) -> Result<Option<CheckResult>> {
    judge(input, evidence(input))
}

/// As [`member`], for evidence that has just been made.
pub fn judge(input: &CheckInput, evidence: Option<&UiEvidence>) -> Result<Option<CheckResult>> {
    let plan = input.policy.ui.plan(&input.change)?;
    let mut findings = screenshots::edited_baselines(input);
    if plan.is_empty() && findings.is_empty() {
        return Ok(None);
    }
    findings.extend(coverage::left_out(&plan));
    if plan.visits.is_empty() {
        return Ok(Some(CheckResult::ran(CheckName::UI, findings)));
    }
    let mut result = match evidence {
        Some(evidence) => from_evidence(input, &plan, evidence, findings)?,
        None if Verdict::of(&findings) != Verdict::Pass => {
            CheckResult::ran(CheckName::UI, findings)
        }
        None if input.evidence.is_some() => CheckResult::could_not_run(
            CheckName::UI,
            Incomplete::Lacks("the pages".into()).to_string(),
        ),
        None => CheckResult::not_run(
            CheckName::UI,
            "no browser has seen this change; `yoke review ui` or the prove job does that",
        ),
    };
    result
        .findings
        .sort_by_key(|finding| Reverse(finding.severity));
    Ok(Some(result))
}

/// The baselines that a person accepts by approving: the images that the member shows as new,
/// resized or changed, and no other that the evidence or the artifact may hold.
pub fn approve(input: &CheckInput, artifact: &BTreeMap<String, Vec<u8>>) -> Result<Writes> {
    let evidence = evidence(input)
        .context("there are no screenshots of this change; let the prove job take them")?;
    let plan = input.policy.ui.plan(&input.change)?;
    let visited = coverage::visited(&plan, evidence)?;
    let mut shown = UiEvidence::default();
    for changed in screenshots::changes(input, &visited)? {
        shown.visits.push(changed.page.visit.clone());
    }
    baselines::approve(&shown, artifact, input.trail.view())
}

/// What the member waits for while screenshots lack a baseline, whatever its verdict is. A caller
/// that waives the member's errors must still wait for this.
pub fn baselines_pending(result: &CheckResult) -> Option<String> {
    let mut findings = result.findings.iter();
    findings.find(|finding| finding.rule == rules::UI_BASELINE_PENDING.name)?;
    Some(format!(
        "a person to look at the new screenshots and {HOW_TO_APPROVE}"
    ))
}

fn evidence(input: &CheckInput) -> Option<&UiEvidence> {
    input.evidence.as_ref()?.ui.as_ref()
}

fn from_evidence(
    input: &CheckInput,
    plan: &Plan,
    evidence: &UiEvidence,
    mut findings: Vec<Finding>,
) -> Result<CheckResult> {
    let visited = match coverage::visited(plan, evidence) {
        Ok(visited) => visited,
        Err(incomplete) => {
            return Ok(CheckResult {
                findings,
                ..CheckResult::could_not_run(CheckName::UI, incomplete.to_string())
            });
        }
    };
    for obstacle in &evidence.obstacles {
        findings.extend(obstacles::finding(input, obstacle));
    }
    findings.extend(pages::findings(&input.policy.ui.review.axe, &visited));
    let changes = screenshots::changes(input, &visited)?;
    findings.extend(screenshots::findings(&changes));

    let mut result = CheckResult::ran(CheckName::UI, findings);
    if !visited.is_empty() {
        let pages = count(visited.chunk_by(Visited::is_same_page).count(), "page");
        let text = format!("Looked at {pages} in {}.", count(visited.len(), "view"));
        result.notes.push(Note::Text { text });
    }
    let pending = changes
        .iter()
        .filter(|changed| changed.needs_approval())
        .count();
    if pending > 0 && result.verdict() == Some(Verdict::Pass) {
        let screenshots = count(pending, "screenshot");
        let reason = format!("a person to look at {screenshots} and {HOW_TO_APPROVE}");
        result.outcome = Outcome::Waiting { reason };
    }
    Ok(result)
}

/// A finding on the page's own file, where it has one.
fn on_page(finding: Finding, planned: &PlannedVisit) -> Finding {
    match &planned.file {
        Some(file) => finding.in_file(file),
        None => finding,
    }
}
