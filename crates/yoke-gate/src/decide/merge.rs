//! The decision core for a pull request that was merged or closed. It does no I/O.
//!
//! Nothing is judged again: the merge has changed the base. The record and the status say what held.

use super::facts::Facts;
use super::{approval, commands};
use yoke_core::domain::{Merge, Verdict};
use yoke_core::policy::gate::Required;
use yoke_plans::trail::entry::PlanDecision;
use yoke_plans::trail::{Event, RecordedCommand, Route};

/// What only the shell can find out.
#[derive(Default)]
pub struct Ending {
    /// Whether the status on the head is green.
    pub was_green: bool,
    /// Whether it went into a trusted branch, and so delivered its work.
    pub delivered: bool,
    /// The ids of the RFCs and plans that it adds or changes.
    pub plans: Vec<String>,
}

/// The head counts too, since numbers start again in a repository that was copied or moved.
pub fn is_recorded(facts: &Facts) -> bool {
    facts
        .lines()
        .any(|entry| matches!(entry.event, Event::Merge { .. }) && entry.head == facts.pull.head)
}

/// Adds to `facts` the lines that the record lacks.
pub fn close(facts: &mut Facts, ending: &Ending) {
    if is_recorded(facts) {
        return;
    }
    match facts.pull.merge.clone().filter(|_| ending.delivered) {
        Some(merge) => merged(facts, &merge, ending),
        None => closed(facts),
    }
}

fn closed(facts: &mut Facts) {
    // Closing at once must not shed an escalation that no run had heard yet.
    let known = facts.history.len();
    commands::hear(facts, || Err(String::new()));
    let heard = facts.history.split_off(known);
    let holds = |event: &Event| {
        matches!(
            event,
            Event::Command {
                command: RecordedCommand::Escalate { .. }
                    | RecordedCommand::Reject { .. }
                    | RecordedCommand::Revoke,
                ..
            }
        )
    };
    facts
        .history
        .extend(heard.into_iter().filter(|(_, entry)| holds(&entry.event)));
    if facts
        .lines()
        .next_back()
        .is_some_and(|last| last.event != Event::Closed)
    {
        facts.remember(facts.entry(Event::Closed));
    }
}

fn merged(facts: &mut Facts, merge: &Merge, ending: &Ending) {
    let last = facts
        .sightings()
        .rfind(|entry| entry.head == facts.pull.head)
        .cloned();
    if let Some(last) = &last {
        facts.fingerprint.clone_from(&last.fingerprint);
    }
    let passed = matches!(
        last.map(|entry| entry.event),
        Some(Event::Verdict {
            verdict: Verdict::Pass,
            ..
        })
    );
    let spoken = approval::unrevoked(facts).0;
    let approvals = spoken.iter().filter(|spoken| {
        *spoken.said == RecordedCommand::Approve && spoken.entry.fingerprint == facts.fingerprint
    });
    let mut approvers: Vec<_> = approvals
        .filter(|spoken| approval::giver(facts, spoken).is_some())
        .map(|spoken| spoken.by.to_owned())
        .collect();
    approvers.sort();
    approvers.dedup();
    let overridden = spoken.iter().any(|spoken| {
        matches!(spoken.said, RecordedCommand::Override { .. })
            && spoken.entry.head == facts.pull.head
    });
    let route = match ending.was_green {
        true if passed && !approvers.is_empty() => Route::Approved,
        true if overridden => Route::Overridden,
        true if passed && (facts.approval.required == Required::OnRisk || facts.unattended) => {
            Route::Unattended
        }
        _ => Route::Bypassed,
    };

    let mut events = plan_decisions(
        facts,
        ending,
        approvers.first().filter(|_| route == Route::Approved),
    );
    let by = merge
        .by
        .as_ref()
        .map_or("unknown", |account| &account.login)
        .to_owned();
    let by_bot = merge.by.as_ref().is_none_or(|account| account.bot);
    events.push(Event::Merge {
        commit: merge.commit.clone(),
        by,
        by_bot,
        approvers,
        route,
    });
    for event in events {
        facts.remember(facts.entry(event));
    }
}

/// For each plan: the rejections and revisions on the way, then the approval if there was one.
fn plan_decisions(facts: &Facts, ending: &Ending, approver: Option<&String>) -> Vec<Event> {
    let spoken = facts.spoken();
    let objections = spoken.iter().filter_map(|spoken| match spoken.said {
        RecordedCommand::Reject { reason } => {
            Some((PlanDecision::Reject, spoken.by, reason.clone()))
        }
        RecordedCommand::Revise { reason } => {
            Some((PlanDecision::Revise, spoken.by, reason.clone()))
        }
        _ => None,
    });
    let approval = approver.map(|by| {
        (
            PlanDecision::Approve,
            by.as_str(),
            format!("Approved in pull request {}.", facts.pull.number),
        )
    });
    let decisions: Vec<_> = objections.chain(approval).collect();
    let each = ending.plans.iter().flat_map(|item| {
        decisions
            .iter()
            .map(move |decision| (item, decision.clone()))
    });
    each.map(|(item, (decision, by, comment))| Event::PlanDecision {
        item: item.clone(),
        decision,
        by: by.to_owned(),
        comment,
    })
    .collect()
}
