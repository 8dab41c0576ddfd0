//! The decision for a pull request that was merged or closed.
//!
//! Nothing is judged again: the merge has changed the base. The record and the status say what held.

use super::approval::{commands_in_force, verified_author};
use super::commands;
use super::facts::{CommandEntry, Facts};
use super::version::Likeness;
use yoke_core::domain::{Login, Merge, Verdict};
use yoke_core::policy::gate::Required;
use yoke_plans::trail::entry::PlanDecision;
use yoke_plans::trail::{Event, RecordedCommand, Route};

/// What the record cannot tell about a pull request's end.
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
    match facts.pull.merge.clone() {
        Some(merge) if ending.delivered => record_merge(facts, merge, ending),
        _ => record_closing(facts),
    }
}

fn record_closing(facts: &mut Facts) {
    // Closing at once must not shed an escalation that no run has read yet.
    let recorded = facts.history.len();
    commands::apply(facts, || Err("The pull request is closed.".into()));
    for (_, entry) in facts.history.split_off(recorded) {
        if CommandEntry::of(&entry).is_some_and(|given| outlives_closing(given.command)) {
            facts.remember(entry);
        }
    }
    // A pull request that the gate never saw gets no record.
    let last = facts.lines().next_back();
    if last.is_some_and(|last| last.event != Event::Closed) {
        facts.remember(facts.entry(Event::Closed));
    }
}

/// Other commands are about a version of the change, and wait until the pull request is reopened.
fn outlives_closing(command: &RecordedCommand) -> bool {
    matches!(
        command,
        RecordedCommand::Escalate { .. } | RecordedCommand::Reject { .. } | RecordedCommand::Revoke
    )
}

fn record_merge(facts: &mut Facts, merge: Merge, ending: &Ending) {
    let last = facts
        .verdict_entries()
        .rfind(|entry| entry.head == facts.pull.head);
    let mut passed = false;
    if let Some(last) = last.cloned() {
        passed = matches!(last.event, Event::Verdict { verdict, .. } if verdict == Verdict::Pass);
        facts.fingerprint = last.fingerprint;
        facts.placement.digest = last.placement;
    }
    let approvers = approvers(facts);
    let route = route(facts, ending, passed, &approvers);
    tracing::info!(pull = facts.pull.number, ?route, "recording the merge");

    let mut decisions = objections(facts);
    if route == Route::Approved
        && let Some(approver) = approvers.first()
    {
        decisions.push(PersonsDecision {
            decision: PlanDecision::Approve,
            by: approver.clone(),
            comment: format!("Approved in pull request {}.", facts.pull.number),
        });
    }
    for plan in &ending.plans {
        for decision in &decisions {
            facts.remember(facts.entry(decision.on(plan)));
        }
    }
    // Only a person may complete some items, and an unknown merger is not known to be one.
    let (by, by_bot) = match merge.by {
        Some(account) => (account.login, account.bot),
        None => (Login::from("unknown"), true),
    };
    facts.remember(facts.entry(Event::Merge {
        commit: merge.commit,
        by,
        by_bot,
        approvers,
        route,
    }));
}

/// Who approved the change that merged, in order of their logins.
fn approvers(facts: &Facts) -> Vec<Login> {
    let mut approvers = Vec::new();
    for given in commands_in_force(facts) {
        if *given.command == RecordedCommand::Approve
            && facts.likeness_to(given.entry) == Likeness::Same
            && verified_author(facts, &given).is_some()
        {
            approvers.push(given.by.to_owned());
        }
    }
    // The record has them by spelling, with capitals first.
    approvers.sort_by(|one, other| one.as_str().cmp(other.as_str()));
    approvers.dedup();
    approvers
}

fn route(facts: &Facts, ending: &Ending, passed: bool, approvers: &[Login]) -> Route {
    let was_overridden = commands_in_force(facts).iter().any(|given| {
        matches!(given.command, RecordedCommand::Override { .. })
            && given.entry.head == facts.pull.head
    });
    let may_be_unattended =
        facts.approval.required == Required::OnRisk || facts.unattended || had_a_rule(facts);
    if !ending.was_green {
        Route::Bypassed
    } else if passed && !approvers.is_empty() {
        Route::Approved
    } else if was_overridden {
        Route::Overridden
    } else if passed && may_be_unattended {
        Route::Unattended
    } else {
        Route::Bypassed
    }
}

/// Whether the last verdict on this head names a rule that let it merge with no person.
fn had_a_rule(facts: &Facts) -> bool {
    let mut verdicts = facts.verdict_entries();
    match verdicts
        .rfind(|entry| entry.head == facts.pull.head)
        .map(|entry| &entry.event)
    {
        Some(Event::Verdict {
            unattended: Some(ruling),
            ..
        }) => ruling.applies(),
        _ => false,
    }
}

/// What someone decided about the pull request, and so about each plan in it.
struct PersonsDecision {
    decision: PlanDecision,
    by: Login,
    comment: String,
}

impl PersonsDecision {
    fn on(&self, plan: &str) -> Event {
        Event::PlanDecision {
            item: plan.to_owned(),
            decision: self.decision,
            by: self.by.clone(),
            comment: self.comment.clone(),
        }
    }
}

/// The rejections and requests to revise on the way to the merge.
fn objections(facts: &Facts) -> Vec<PersonsDecision> {
    let mut objections = Vec::new();
    for given in facts.commands() {
        let (decision, reason) = match given.command {
            RecordedCommand::Reject { reason } => (PlanDecision::Reject, reason),
            RecordedCommand::Revise { reason } => (PlanDecision::Revise, reason),
            _ => continue,
        };
        objections.push(PersonsDecision {
            decision,
            by: given.by.to_owned(),
            comment: reason.clone(),
        });
    }
    objections
}
