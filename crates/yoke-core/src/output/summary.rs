//! What the gate says of a decision: the headline, the one next step, and the summary comment.

use super::escape::{code, inline};
use super::{lines, markdown, text::tally};
use crate::domain::council::NO_MODEL;
use crate::domain::text::{clip, count};
use crate::domain::{
    CheckResult, CommitSha, Decision, Finding, GateState, Outcome, ReportVerdict, Severity, Wanted,
    join_logins,
};
use crate::rules::{self, Rule};
use serde_json::{Value, json};

const ADVISORY: &str = "(Advisory) ";
const APPROVED: &str = "Passed and approved";
const UNATTENDED: &str = "Passed, and low-risk enough to need no approval";
const OVERRIDDEN: &str = "Overridden";
/// Each starts a line, which no quoted text can.
const NEXT: &str = "\n**Next:** ";
const MERGED: &str = "\n**Merged.**";

fn objections(decision: &Decision) -> impl Iterator<Item = &Finding> {
    decision
        .report
        .findings()
        .filter(|finding| finding.stands() && finding.severity > Severity::Info)
}

fn with_tally(word: &str, decision: &Decision) -> String {
    let tally = tally(objections(decision));
    if tally.is_empty() {
        word.to_owned()
    } else {
        format!("{word}: {tally}")
    }
}

fn objects_under(decision: &Decision, rule: &Rule) -> bool {
    objections(decision).any(|finding| finding.rule == rule.name)
}

fn has_leak(decision: &Decision) -> bool {
    objections(decision).any(|finding| rules::is_about_a_secret(&finding.rule))
}

/// The state in one plain line.
pub fn headline(decision: &Decision) -> String {
    let line = match &decision.state {
        GateState::Escalated => with_tally("Escalated", decision),
        GateState::Bounced => with_tally("Bounced", decision),
        GateState::CouldNotRun { reason } => format!("Could not run: {reason}"),
        GateState::Waiting { reason } => format!("Waiting for {reason}"),
        GateState::NeedsApproval { wanted } => format!("Passed, waiting for {wanted}"),
        GateState::Approved { by } => format!("{APPROVED} by `{}`", join_logins(by, "`, `")),
        GateState::Unattended => UNATTENDED.into(),
        GateState::Overridden { by } => format!("{OVERRIDDEN} by `{by}`: not checked in full"),
    };
    if decision.advisory {
        format!("{ADVISORY}{line}")
    } else {
        line
    }
}

pub fn next_step(decision: &Decision) -> String {
    match &decision.state {
        GateState::Escalated if has_leak(decision) => {
            "Revoke the leaked credential and take it out of the branch. Then a maintainer comments `/yoke reopen REASON`.".into()
        }
        GateState::Escalated => "A maintainer deals with the blockers, then comments `/yoke reopen REASON`. No push lifts this.".into(),
        GateState::Bounced if objects_under(decision, &rules::HOLD_REJECTED) => "Whoever rejected this approves it, or a maintainer comments `/yoke reopen REASON`.".into(),
        GateState::Bounced if objects_under(decision, &rules::HOLD_REVISE) => "Revise it and push.".into(),
        GateState::Bounced => "Fix what is listed and push. If a finding is wrong, a maintainer comments `/yoke waive ID REASON`.".into(),
        GateState::CouldNotRun { .. } => {
            "Mend the cause, then comment `/yoke status` to run the gate again. In an outage, an admin can comment `/yoke override REASON`.".into()
        }
        GateState::Waiting { .. } => "Nothing else is needed: the gate goes on by itself after that.".into(),
        GateState::NeedsApproval { wanted: Wanted::Changes { .. } } => {
            "Make the changes. Then whoever asked for them approves, or a maintainer dismisses their review.".into()
        }
        GateState::NeedsApproval { .. } => {
            let warnings = objections(decision).count();
            let first = if warnings == 0 { "the change".into() } else { format!("the {} below", count(warnings, "warning")) };
            format!("A maintainer reads {first}, then comments `/yoke approve {}`.", decision.head.short())
        }
        GateState::Approved { .. } | GateState::Unattended | GateState::Overridden { .. } => "Merge it.".into(),
    }
}

fn icon(state: &GateState) -> &'static str {
    match state {
        GateState::Escalated => "🛑",
        GateState::Bounced => "❌",
        GateState::CouldNotRun { .. } | GateState::Overridden { .. } => "⚠️",
        GateState::Waiting { .. } => "⏳",
        GateState::NeedsApproval { .. } => "👀",
        GateState::Approved { .. } | GateState::Unattended => "✅",
    }
}

/// The verdict and the next step.
pub fn opening(decision: &Decision) -> String {
    let (icon, headline) = (
        icon(&decision.state),
        inline(&clip(&headline(decision), 700)),
    );
    format!(
        "### {icon} {headline}\n{NEXT}{}\n\n",
        inline(&clip(&next_step(decision), 700))
    )
}

pub fn comment(decision: &Decision) -> String {
    let Decision {
        report, outline, ..
    } = decision;
    let mut text = opening(decision);
    for remark in decision.remarks.iter().take(5) {
        text += &format!("> {}\n\n", inline(&clip(remark, 400)));
    }
    let mut overview = report.lines().map(lines::markdown).unwrap_or_default();
    if decision.state.is_green() || matches!(decision.state, GateState::NeedsApproval { .. }) {
        overview += &super::outline::markdown(outline);
    }
    let is_escalated = decision.state == GateState::Escalated;
    let offers = markdown::Offers {
        links: outline.links.clone(),
        waivers: !is_escalated,
        scope: report.task.is_some(),
    };
    let mut checks = report.checks.clone();
    checks.retain(|check| !(outline.has_no_council && lacks_model(check)));
    text += &markdown::body_after(overview, &checks, &offers);

    let mut footer = vec!["Yoke".to_owned()];
    footer.extend(report.task.iter().map(|task| code(&clip(task, 100))));
    if !is_escalated && !decision.state.is_green() {
        footer.push(code(&format!("/yoke approve {}", decision.head.short())));
    }
    footer.push(code("/yoke help"));
    format!("{text}<sub>{}</sub>\n", footer.join(" · "))
}

fn lacks_model(check: &CheckResult) -> bool {
    matches!(&check.outcome, Outcome::NotRun { reason } if reason == NO_MODEL)
}

/// A posted [`comment`] as it reads once the pull request has merged. `None` if it does so already.
pub fn after_merge(posted: &str) -> Option<String> {
    let (before, rest) = posted.split_once(NEXT)?;
    let (_, after) = rest.split_once('\n')?;
    (!before.contains(MERGED)).then(|| format!("{before}{MERGED}\n{after}"))
}

/// The JSON report, with what only the gate knows.
pub fn json(decision: &Decision, number: u64) -> Value {
    #[derive(serde::Serialize)]
    struct GateReport<'a> {
        #[serde(flatten)]
        report: super::json::JsonReport<'a>,
        pull_request: u64,
        head: &'a CommitSha,
        mergeable: bool,
        headline: String,
        next_step: String,
    }
    let mut report = super::json::render(&decision.report);
    report.verdict = verdict(decision);
    json!(GateReport {
        report,
        pull_request: number,
        head: &decision.head,
        mergeable: decision.state.is_green(),
        headline: headline(decision),
        next_step: next_step(decision),
    })
}

/// The report's verdict, unless the gate itself could not run or waits.
pub fn verdict(decision: &Decision) -> ReportVerdict {
    match decision.state {
        GateState::CouldNotRun { .. } => ReportVerdict::Error,
        GateState::Waiting { .. } => ReportVerdict::Pending,
        _ => decision.report.overall(),
    }
}
