//! The council's procedure, with no I/O: from the answers so far, to who must be asked next or to
//! the conclusion.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use yoke_core::domain::{Outcome, Verdict};
use yoke_core::policy::council::{Aggregation, Member, OnBounce};

pub(crate) const PASS: Outcome = Outcome::Ran {
    verdict: Verdict::Pass,
};
const BOUNCE: Outcome = Outcome::Ran {
    verdict: Verdict::Bounce,
};
pub(crate) const ESCALATE: Outcome = Outcome::Ran {
    verdict: Verdict::Escalate,
};

/// One gate's council for one item.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The active members, each once.
    pub rounds: Vec<Vec<Member>>,
    pub aggregation: Aggregation,
    pub on_bounce: OnBounce,
    pub chair_prompt: Option<String>,
    /// Its vote blocks nothing.
    pub advisory: bool,
    /// For a high-security change, the security member: its own pass is needed, however the vote goes.
    pub required: Option<Member>,
}

impl Plan {
    /// Every member, once.
    pub(crate) fn members(&self) -> Vec<&Member> {
        let mut members: Vec<_> = self.rounds.iter().flatten().collect();
        if let Some(required) = &self.required
            && !members.iter().any(|member| member.id == required.id)
        {
            members.push(required);
        }
        members
    }

    pub(crate) fn member(&self, id: &str) -> Option<&Member> {
        self.members().into_iter().find(|member| member.id == id)
    }

    /// Whether one objection is enough.
    pub(crate) fn has_veto(&self) -> bool {
        matches!(
            self.aggregation,
            Aggregation::AnyVeto | Aggregation::Unanimous
        )
    }
}

#[derive(Clone, Debug, Default)]
pub struct Answers {
    /// By the member's id.
    pub members: BTreeMap<String, Outcome>,
    pub chair: Option<Outcome>,
    /// The members whose objection blocks although its findings were dropped.
    pub dropped_objections: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// These members are needed, and may be asked at the same time.
    AskMembers(Vec<Member>),
    AskChair,
    Done(Conclusion),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conclusion {
    /// What the gate acts on.
    pub outcome: Outcome,
    /// What the council thinks. It differs from `outcome` only in advisory mode.
    pub opinion: Outcome,
    pub rationale: String,
}

/// What the profile's own rule makes of the answers.
struct Tally {
    outcome: Outcome,
    rationale: String,
}

struct Ballot<'a> {
    member: &'a Member,
    outcome: &'a Outcome,
}

impl Ballot<'_> {
    fn objects(&self) -> bool {
        self.member.blocking && *self.outcome == BOUNCE
    }
}

pub fn next_step(plan: &Plan, answers: &Answers) -> Step {
    let mut tally = match tally(plan, answers) {
        ControlFlow::Continue(tally) => tally,
        ControlFlow::Break(needed) => return needed,
    };
    // A vote or a chair can weigh a finding against the code. With the finding dropped there was
    // nothing to weigh, so only a person can set the objection aside.
    if tally.outcome == PASS
        && let Some(id) = answers.dropped_objections.first()
    {
        tally.outcome = BOUNCE;
        tally.rationale += &format!(
            " `{id}` left code unread, or objects to something that Yoke could not find in the change, and no vote overrules that."
        );
    }

    let conclusion = Conclusion {
        outcome: binding_outcome(plan, &tally.outcome),
        opinion: tally.outcome,
        rationale: tally.rationale,
    };
    if let Some(security) = &plan.required
        && lets_through(&conclusion.outcome)
    {
        return match answers.members.get(&security.id) {
            Some(answer) => Step::Done(with_required_answer(conclusion, &security.id, answer)),
            None => Step::AskMembers(vec![security.clone()]),
        };
    }
    Step::Done(conclusion)
}

fn lets_through(outcome: &Outcome) -> bool {
    *outcome == PASS || matches!(outcome, Outcome::NotRun { .. })
}

/// What the gate acts on, given how the vote went.
fn binding_outcome(plan: &Plan, vote: &Outcome) -> Outcome {
    if !plan.advisory {
        return vote.clone();
    }
    match vote {
        Outcome::Ran { .. } => PASS,
        Outcome::NotRun { .. } => vote.clone(),
        Outcome::Waiting { .. } | Outcome::CouldNotRun { .. } => Outcome::NotRun {
            reason: "the council is advisory, and did not finish".to_owned(),
        },
    }
}

/// A conclusion that would let a high-security change through, once the security member has answered.
fn with_required_answer(mut conclusion: Conclusion, id: &str, answer: &Outcome) -> Conclusion {
    if matches!(answer, Outcome::NotRun { .. }) {
        // There is no model. The approver is told, and stands in.
        return conclusion;
    }
    conclusion.outcome = attributed(id, answer);
    if *answer == PASS {
        if lets_through(&conclusion.opinion) {
            conclusion.opinion = PASS;
        }
    } else {
        if conclusion.opinion != ESCALATE {
            conclusion.opinion = conclusion.outcome.clone();
        }
        conclusion.rationale += " A high-security change needs the security member's own pass.";
    }
    conclusion
}

/// `outcome`, with a failure's reason saying whose it is.
fn attributed(id: &str, outcome: &Outcome) -> Outcome {
    match outcome {
        Outcome::CouldNotRun { reason } => Outcome::CouldNotRun {
            reason: format!("{id}: {reason}"),
        },
        other => other.clone(),
    }
}

/// Breaks with the step that must come first, if an answer is still missing.
fn tally(plan: &Plan, answers: &Answers) -> ControlFlow<Step, Tally> {
    let mut ballots = Vec::new();
    for round in &plan.rounds {
        let mut unasked = Vec::new();
        for member in round {
            match answers.members.get(&member.id) {
                Some(outcome) => ballots.push(Ballot { member, outcome }),
                None => unasked.push(member.clone()),
            }
        }
        if !unasked.is_empty() {
            return ControlFlow::Break(Step::AskMembers(unasked));
        }
        if let Some(end) = early_end(plan, &ballots) {
            return ControlFlow::Continue(end);
        }
        if plan.on_bounce == OnBounce::Stop && ballots.iter().any(Ballot::objects) {
            break;
        }
    }

    let mut outcomes = ballots.iter().map(|ballot| ballot.outcome);
    if !outcomes.any(|outcome| matches!(outcome, Outcome::Ran { .. })) {
        return ControlFlow::Continue(nobody_voted(&ballots));
    }
    let counted = count(plan.aggregation, &ballots);
    if counted.outcome == PASS || plan.aggregation != Aggregation::Chair {
        return ControlFlow::Continue(counted);
    }
    match &answers.chair {
        Some(ruling) => ControlFlow::Continue(with_ruling(counted, ruling, &ballots)),
        None => ControlFlow::Break(Step::AskChair),
    }
}

fn nobody_voted(ballots: &[Ballot]) -> Tally {
    let reason = match ballots.first().map(|ballot| ballot.outcome) {
        Some(Outcome::NotRun { reason }) => reason.clone(),
        _ => "no member is listed for this change".to_owned(),
    };
    Tally {
        outcome: Outcome::NotRun { reason },
        rationale: "No member of the profile reviewed the change.".to_owned(),
    }
}

/// A count that bounces, once the chair has ruled on it.
fn with_ruling(mut bounced: Tally, ruling: &Outcome, ballots: &[Ballot]) -> Tally {
    let a_run_failed = ballots
        .iter()
        .any(|ballot| ballot.objects() && ballot.member.judges_evidence());
    if matches!(ruling, Outcome::NotRun { .. }) {
        bounced.rationale += " The chair was not asked.";
    } else if *ruling == PASS && a_run_failed {
        bounced.rationale += " The chair cannot overrule what running the code showed.";
    } else {
        bounced.outcome = attributed("chair", ruling);
    }
    bounced
}

/// What ends the council with no count: an escalation, else a failure, else a member that waits.
fn early_end(plan: &Plan, ballots: &[Ballot]) -> Option<Tally> {
    for ballot in ballots {
        if *ballot.outcome == ESCALATE {
            return Some(ended_by(ballot, "escalated"));
        }
    }
    for ballot in ballots {
        if matches!(ballot.outcome, Outcome::CouldNotRun { .. }) {
            return Some(ended_by(ballot, "could not run"));
        }
    }
    // Under a veto, nothing that is still to come could undo an objection.
    if plan.has_veto() && ballots.iter().any(Ballot::objects) {
        return None;
    }
    for ballot in ballots {
        if matches!(ballot.outcome, Outcome::Waiting { .. }) {
            return Some(ended_by(ballot, "is waiting"));
        }
    }
    None
}

fn ended_by(ballot: &Ballot, what_it_did: &str) -> Tally {
    Tally {
        outcome: attributed(&ballot.member.id, ballot.outcome),
        rationale: format!("`{}` {what_it_did}.", ballot.member.id),
    }
}

#[derive(Default)]
struct Side {
    members: usize,
    weight: f64,
}

/// Counts the blocking members' verdicts under `rule`.
fn count(rule: Aggregation, ballots: &[Ballot]) -> Tally {
    let mut passed = Side::default();
    let mut objected = Side::default();
    let mut absent = Side::default();
    for ballot in ballots.iter().filter(|ballot| ballot.member.blocking) {
        let side = match *ballot.outcome {
            PASS => &mut passed,
            BOUNCE => &mut objected,
            _ => &mut absent,
        };
        side.members += 1;
        side.weight += ballot.member.weight;
    }
    let voters = passed.members + objected.members;
    if voters == 0 {
        return Tally {
            outcome: PASS,
            rationale: "No blocking member reviewed the change.".to_owned(),
        };
    }

    let passes = match rule {
        Aggregation::AnyVeto | Aggregation::Unanimous | Aggregation::Chair => objected.members == 0,
        Aggregation::Majority => passed.members > objected.members,
        // The margin keeps 0.1 + 0.2 against 0.3 a tie.
        Aggregation::Weighted => passed.weight > objected.weight * (1.0 + 1e-12),
        // The approver stands in for an absent member, but never against an objection.
        Aggregation::Quorum(quorum) if objected.members == 0 => {
            passed.members + absent.members >= quorum
        }
        Aggregation::Quorum(quorum) => passed.members >= quorum,
    };
    let needs = match rule {
        Aggregation::AnyVeto | Aggregation::Unanimous => "all must".to_owned(),
        Aggregation::Chair => "the chair decides unless all do".to_owned(),
        Aggregation::Majority => "more than half must".to_owned(),
        Aggregation::Weighted => "more than half of the weight must".to_owned(),
        Aggregation::Quorum(quorum) => format!("the quorum is {quorum}"),
    };
    Tally {
        outcome: if passes { PASS } else { BOUNCE },
        rationale: format!(
            "{} of {voters} blocking members passed; {needs}.",
            passed.members
        ),
    }
}
