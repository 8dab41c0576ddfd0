//! What the gate says of a decision: the headline, the one next step, and the summary comment.

use super::escape::{code, inline};
use super::{markdown, text::tally};
use crate::domain::text::{clip, count};
use crate::domain::{Decision, Finding, GateState, Severity, Wanted, short};
use serde_json::{Value, json};

const ADVISORY: &str = "(Advisory) ";
const APPROVED: &str = "Passed and approved";
const UNATTENDED: &str = "Passed, and low-risk enough to need no approval";
const OVERRIDDEN: &str = "Overridden";

fn objections(decision: &Decision) -> impl Iterator<Item = &Finding> {
    decision
        .judgement
        .findings()
        .filter(|finding| finding.stands() && finding.severity > Severity::Info)
}

/// The standing in one plain line.
pub fn headline(decision: &Decision) -> String {
    let with_tally = |word: &str| match tally(objections(decision)) {
        tally if tally.is_empty() => word.to_owned(),
        tally => format!("{word}: {tally}"),
    };
    let line = match &decision.standing {
        GateState::Escalated => with_tally("Escalated"),
        GateState::Bounced => with_tally("Bounced"),
        GateState::CouldNotRun { reason } => format!("Could not run: {reason}"),
        GateState::Waiting { reason } => format!("Waiting for {reason}"),
        GateState::NeedsApproval { wanted } => format!("Passed, waiting for {wanted}"),
        GateState::Approved { by } => format!("{APPROVED} by `{}`", by.join("`, `")),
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
    let has = |prefix: &str| objections(decision).any(|finding| finding.rule.starts_with(prefix));
    match &decision.standing {
        GateState::Escalated if has("secret/") => {
            "Revoke the leaked credential and take it out of the branch. Then a maintainer comments `/yoke reopen REASON`.".into()
        }
        GateState::Escalated => "A maintainer deals with the blockers, then comments `/yoke reopen REASON`. No push lifts this.".into(),
        GateState::Bounced if has("hold/rejected") => "Whoever rejected this approves it, or a maintainer comments `/yoke reopen REASON`.".into(),
        GateState::Bounced if has("hold/revise") => "Revise it and push.".into(),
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
            format!("A maintainer reads {first}, then comments `/yoke approve {}`.", short(&decision.head))
        }
        GateState::Approved { .. } | GateState::Unattended | GateState::Overridden { .. } => "Merge it.".into(),
    }
}

fn icon(standing: &GateState) -> &'static str {
    match standing {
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
        icon(&decision.standing),
        inline(&clip(&headline(decision), 700)),
    );
    format!(
        "### {icon} {headline}\n\n**Next:** {}\n\n",
        inline(&clip(&next_step(decision), 700))
    )
}

/// `footnote` says where the trail is kept, if that is news.
pub fn comment(decision: &Decision, footnote: Option<&str>) -> String {
    let remarks: String = decision
        .remarks
        .iter()
        .take(5)
        .map(|remark| format!("> {}\n\n", inline(&clip(remark, 400))))
        .collect();
    let task = decision
        .judgement
        .task
        .as_ref()
        .map_or("no work item".into(), |task| code(&clip(task, 100)));
    let footnote = footnote.map_or(String::new(), |note| format!(" · {}", inline(note)));
    let approve = code(&format!("/yoke approve {}", short(&decision.head)));
    let body = markdown::body(&decision.judgement.sections);
    format!(
        "{}{remarks}{body}<sub>Yoke · {task} · {approve} · `/yoke help`{footnote}</sub>\n",
        opening(decision)
    )
}

/// The JSON report, with what only the gate knows.
pub fn json(decision: &Decision, number: u64) -> Value {
    #[derive(serde::Serialize)]
    struct GateReport<'a> {
        #[serde(flatten)]
        report: super::json::JsonReport<'a>,
        pull_request: u64,
        head: &'a str,
        mergeable: bool,
        headline: String,
        next_step: String,
    }
    let mut report = super::json::render(&decision.judgement);
    report.verdict = verdict(decision);
    json!(GateReport {
        report,
        pull_request: number,
        head: &decision.head,
        mergeable: decision.standing.is_green(),
        headline: headline(decision),
        next_step: next_step(decision),
    })
}

/// `pass`, `bounce`, `escalate`, `pending` or `error`.
pub fn verdict(decision: &Decision) -> &'static str {
    match decision.standing {
        GateState::CouldNotRun { .. } => "error",
        GateState::Waiting { .. } => "pending",
        _ => super::verdict_name(&decision.judgement),
    }
}
