//! The council's procedure, with no I/O: from what has been heard so far, to who must be heard next
//! or to the conclusion.

use std::collections::BTreeMap;
use yoke_core::domain::{Outcome, Verdict};
use yoke_core::policy::council::{Aggregation, Member, OnBounce};

pub const NO_MODEL: &str = "no model";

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
    pub guard: Option<Member>,
}

impl Plan {
    /// Everyone with a seat, each once.
    pub fn seats(&self) -> impl Iterator<Item = &Member> {
        let extra = self.guard.iter().filter(|guard| {
            self.rounds
                .iter()
                .flatten()
                .all(|member| member.id != guard.id)
        });
        self.rounds.iter().flatten().chain(extra)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Heard {
    pub members: BTreeMap<String, Outcome>,
    pub chair: Option<Outcome>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// These members are needed, and may sit at the same time.
    Hear(Vec<Member>),
    AskChair,
    Done(Conclusion),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conclusion {
    /// What the gate acts on.
    pub outcome: Outcome,
    /// What the council found. It differs from `outcome` only in advisory mode.
    pub finding: Outcome,
    pub rationale: String,
}

pub fn step(plan: &Plan, heard: &Heard) -> Step {
    let (vote, rationale) = match vote(plan, heard) {
        Ok(vote) => vote,
        Err(needed) => return needed,
    };
    let clear = |outcome: &Outcome| {
        matches!(
            outcome,
            Outcome::Ran {
                verdict: Verdict::Pass
            } | Outcome::NotRun { .. }
        )
    };
    let outcome = match &vote {
        vote if !plan.advisory || clear(vote) => vote.clone(),
        Outcome::Ran { .. } => ran(Verdict::Pass),
        _ => Outcome::NotRun {
            reason: "the council is advisory, and did not finish".to_owned(),
        },
    };
    let Some(guard) = plan.guard.as_ref().filter(|_| clear(&outcome)) else {
        return Step::Done(Conclusion {
            outcome,
            finding: vote,
            rationale,
        });
    };
    Step::Done(match heard.members.get(&guard.id) {
        None => return Step::Hear(vec![guard.clone()]),
        Some(Outcome::NotRun { .. }) => Conclusion {
            outcome,
            finding: vote,
            rationale,
        },
        Some(Outcome::Ran {
            verdict: Verdict::Pass,
        }) => {
            let finding = if clear(&vote) {
                ran(Verdict::Pass)
            } else {
                vote
            };
            Conclusion {
                outcome: ran(Verdict::Pass),
                finding,
                rationale,
            }
        }
        Some(other) => Conclusion {
            outcome: attributed(&guard.id, other),
            finding: if vote == ran(Verdict::Escalate) {
                vote
            } else {
                attributed(&guard.id, other)
            },
            rationale: format!(
                "{rationale} A high-security change needs the security member's own pass."
            ),
        },
    })
}

fn ran(verdict: Verdict) -> Outcome {
    Outcome::Ran { verdict }
}

fn attributed(id: &str, outcome: &Outcome) -> Outcome {
    match outcome {
        Outcome::CouldNotRun { reason } => Outcome::CouldNotRun {
            reason: format!("{id}: {reason}"),
        },
        other => other.clone(),
    }
}

type Seated<'a> = (&'a Member, &'a Outcome);

/// The profile's own result and its reason, or the step that must come first.
fn vote(plan: &Plan, heard: &Heard) -> Result<(Outcome, String), Step> {
    let mut seated: Vec<Seated> = Vec::new();
    for round in &plan.rounds {
        let unheard: Vec<_> = round
            .iter()
            .filter(|member| !heard.members.contains_key(&member.id))
            .cloned()
            .collect();
        if !unheard.is_empty() {
            return Err(Step::Hear(unheard));
        }
        seated.extend(
            round
                .iter()
                .filter_map(|member| Some((member, heard.members.get(&member.id)?))),
        );
        if let Some(end) = interruption(plan, &seated) {
            return Ok(end);
        }
        if plan.on_bounce == OnBounce::Stop && objectors(&seated).next().is_some() {
            break;
        }
    }
    if !seated
        .iter()
        .any(|(_, outcome)| matches!(outcome, Outcome::Ran { .. }))
    {
        let reason = match seated.first() {
            Some((_, Outcome::NotRun { reason })) => reason.clone(),
            _ => "no member has a seat for this change".to_owned(),
        };
        return Ok((
            Outcome::NotRun { reason },
            "No member of the profile sat.".to_owned(),
        ));
    }
    let (passes, rationale) = count(plan.aggregation, &seated);
    if passes || plan.aggregation != Aggregation::Chair {
        return Ok((
            ran(if passes {
                Verdict::Pass
            } else {
                Verdict::Bounce
            }),
            rationale,
        ));
    }
    Ok(match heard.chair.as_ref().ok_or(Step::AskChair)? {
        Outcome::NotRun { .. } => (
            ran(Verdict::Bounce),
            format!("{rationale} The chair did not sit."),
        ),
        Outcome::Ran {
            verdict: Verdict::Pass,
        } if objectors(&seated).any(Member::judges_evidence) => (
            ran(Verdict::Bounce),
            format!("{rationale} The chair cannot overrule what running the code showed."),
        ),
        ruling => (attributed("chair", ruling), rationale),
    })
}

/// The blocking members that bounced.
fn objectors<'a>(seated: &'a [Seated]) -> impl Iterator<Item = &'a Member> {
    let objects =
        |(member, outcome): &&Seated| member.blocking && **outcome == ran(Verdict::Bounce);
    seated.iter().filter(objects).map(|(member, _)| *member)
}

/// What ends the run with no count: an escalation, a failure, or a member that waits.
fn interruption(plan: &Plan, seated: &[Seated]) -> Option<(Outcome, String)> {
    let first = |wanted: fn(&Outcome) -> bool, did: &str| {
        let (member, outcome) = seated.iter().find(|(_, outcome)| wanted(outcome))?;
        Some((
            attributed(&member.id, outcome),
            format!("`{}` {did}.", member.id),
        ))
    };
    // Under a veto, nothing that is still to come could undo an objection.
    let vetoed = matches!(
        plan.aggregation,
        Aggregation::AnyVeto | Aggregation::Unanimous
    ) && objectors(seated).next().is_some();
    first(|outcome| *outcome == ran(Verdict::Escalate), "escalated")
        .or_else(|| {
            first(
                |outcome| matches!(outcome, Outcome::CouldNotRun { .. }),
                "could not run",
            )
        })
        .or_else(|| {
            first(
                |outcome| matches!(outcome, Outcome::Waiting { .. }),
                "is waiting",
            )
            .filter(|_| !vetoed)
        })
}

/// Whether the blocking members that sat pass the change under `rule`, and the count in words.
fn count(rule: Aggregation, seated: &[Seated]) -> (bool, String) {
    let blocking = || seated.iter().filter(|(member, _)| member.blocking);
    let passed: Vec<_> = blocking()
        .filter(|(_, outcome)| **outcome == ran(Verdict::Pass))
        .map(|seat| seat.0)
        .collect();
    let objected: Vec<_> = objectors(seated).collect();
    let sat = passed.len() + objected.len();
    if sat == 0 {
        return (true, "No blocking member sat.".to_owned());
    }
    let weight = |members: &[&Member]| members.iter().map(|member| member.weight).sum::<f64>();
    let (passes, needs) = match rule {
        Aggregation::AnyVeto | Aggregation::Unanimous => {
            (objected.is_empty(), "all must".to_owned())
        }
        Aggregation::Chair => (
            objected.is_empty(),
            "the chair decides unless all do".to_owned(),
        ),
        Aggregation::Majority => (
            passed.len() > objected.len(),
            "more than half must".to_owned(),
        ),
        // The margin keeps 0.1 + 0.2 against 0.3 a tie.
        Aggregation::Weighted => (
            weight(&passed) > weight(&objected) * (1.0 + 1e-12),
            "more than half of the weight must".to_owned(),
        ),
        Aggregation::Quorum(quorum) => {
            // The approver stands in for a seat that stayed empty, but never against an objection.
            let empty = if objected.is_empty() {
                blocking().count() - sat
            } else {
                0
            };
            (
                passed.len() + empty >= quorum,
                format!("the quorum is {quorum}"),
            )
        }
    };
    (
        passes,
        format!(
            "{} of {sat} blocking members passed; {needs}.",
            passed.len()
        ),
    )
}
