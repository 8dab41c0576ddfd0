//! One check run for each check and council member that ran, and one for the verdict.

use anyhow::Result;
use std::cmp::Reverse;
use yoke_core::domain::lines::{LineProof, Passage};
use yoke_core::domain::text::{clip, one_line};
use yoke_core::domain::{
    CheckName, CheckResult, Decision, Finding, GateState, Severity, Side, Verdict, digest,
};
use yoke_core::output::{lines, markdown, summary};
use yoke_forge::{Annotation, CheckRun, Conclusion, Forge, PostedCheck};

const PREFIX: &str = "yoke / ";
const VERDICT_CHECK: &str = "yoke / verdict";
/// These only sum up or point elsewhere; the verdict's run shows them.
const WITHOUT_A_RUN: [CheckName; 3] = [CheckName::COUNCIL, CheckName::HOLD, CheckName::EVIDENCE];
/// More would cost a request for every fifty, and nobody reads them.
const MAX_ANNOTATIONS: usize = 500;

/// `is_first` says that no run has posted on this commit, so that there is nothing to look up.
pub(crate) fn post(forge: &dyn Forge, decision: &Decision, is_first: bool) -> Result<()> {
    if !forge.has_check_runs() {
        return Ok(());
    }
    let mut posted = Vec::new();
    if !is_first {
        posted = forge.check_runs(&decision.head)?.unwrap_or_default();
    }
    for mut run in wanted(decision, &posted) {
        // The workflow token's runs join a workflow's own suite, which one in progress may keep
        // from ever ending. An earlier verdict must still give way.
        if run.conclusion.is_none() && !forge.has_own_check_suite() {
            if posted.iter().all(|old| old.name != run.name) {
                continue;
            }
            run.conclusion = Some(Conclusion::ActionRequired);
        }
        run.title = clip(&one_line(&run.title).replace('`', ""), 250);
        run.digest = digest([serde_json::to_string(&run)?]);
        let to_update = match posted.iter().find(|old| old.name == run.name) {
            Some(old) if old.digest == run.digest => continue,
            Some(old) if !old.completed => Some(old.id),
            // Annotations can only be added to, so a finished run is replaced rather than changed.
            _ => None,
        };
        forge.put_check_run(&decision.head, to_update, &run)?;
    }
    Ok(())
}

fn wanted(decision: &Decision, posted: &[PostedCheck]) -> Vec<CheckRun> {
    let mut runs = Vec::new();
    for result in &decision.report.checks {
        if let Some(verdict) = result.verdict()
            && !WITHOUT_A_RUN.contains(&result.name)
        {
            runs.push(check_run(result, verdict, decision.advisory));
        }
    }
    // A check that ran on this commit before and does not now must not stay red or green.
    for old in posted {
        let is_yokes = old.name.starts_with(PREFIX) && !old.digest.is_empty();
        if is_yokes && old.name != VERDICT_CHECK && runs.iter().all(|run| run.name != old.name) {
            runs.push(CheckRun {
                name: old.name.clone(),
                conclusion: Some(Conclusion::Neutral),
                title: "Not run".into(),
                summary: format!("See `{VERDICT_CHECK}`."),
                ..CheckRun::default()
            });
        }
    }
    runs.push(verdict_run(decision));
    runs
}

fn verdict_run(decision: &Decision) -> CheckRun {
    let conclusion = match decision.state {
        _ if decision.state.is_green() => Some(Conclusion::Success),
        _ if decision.advisory => Some(Conclusion::Neutral),
        GateState::Waiting { .. } => None,
        GateState::NeedsApproval { .. } => Some(Conclusion::ActionRequired),
        _ => Some(Conclusion::Failure),
    };
    CheckRun {
        name: VERDICT_CHECK.into(),
        conclusion,
        title: summary::headline(decision),
        summary: summary::comment(decision),
        ..CheckRun::default()
    }
}

fn check_run(result: &CheckResult, verdict: Verdict, advisory: bool) -> CheckRun {
    let conclusion = match verdict {
        Verdict::Pass => Conclusion::Success,
        _ if advisory => Conclusion::Neutral,
        _ => Conclusion::Failure,
    };
    let mut findings: Vec<_> = result.findings.iter().collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let passages = result.lines.iter().flat_map(LineProof::to_read);
    let annotations = findings
        .into_iter()
        .filter_map(annotation)
        .chain(passages.filter_map(to_read));
    CheckRun {
        name: format!("{PREFIX}{}", clip(&one_line(&result.name), 80)),
        conclusion: Some(conclusion),
        title: markdown::title(result),
        summary: markdown::body(std::slice::from_ref(result)),
        annotations: annotations.take(MAX_ANNOTATIONS).collect(),
        ..CheckRun::default()
    }
}

/// `None` for removed lines, which the head does not have.
fn to_read(passage: Passage) -> Option<Annotation> {
    (passage.side == Side::New).then(|| Annotation {
        message: lines::reason(&passage).into(),
        path: passage.span.path,
        line: passage.span.start,
        end_line: passage.span.end,
        severity: Severity::Info,
        title: "To read".into(),
    })
}

/// `None` for a finding that is waived, has no file, or is only a remark on a whole file.
fn annotation(finding: &Finding) -> Option<Annotation> {
    if !finding.stands() || (finding.severity == Severity::Info && finding.line.is_none()) {
        return None;
    }
    // An annotation can only point into the head's version of a file.
    let in_head = finding.side == Side::New && finding.commit.is_none();
    let (line, end_line) = match finding.line {
        Some(line) if in_head => (line.max(1), finding.end_line.unwrap_or(line)),
        _ => (1, 1),
    };
    Some(Annotation {
        path: finding.path.clone()?,
        line,
        end_line: end_line.max(line),
        severity: finding.severity,
        title: clip(&format!("{} ({})", finding.rule, finding.id), 250),
        message: clip(&finding.message, 4000),
    })
}
