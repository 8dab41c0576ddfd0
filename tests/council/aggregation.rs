//! Properties of the council's procedure, over random profiles and answers.

use fastrand::Rng;
use std::collections::BTreeMap;
use yoke_core::domain::Outcome;
use yoke_core::domain::Verdict::{self, Bounce, Escalate, Pass};
use yoke_core::policy::council::{Aggregation, Member, OnBounce};
use yoke_council::procedure::{Answers, Conclusion, Plan, Step, next_step};

const CASES: u64 = 20_000;

fn ran(verdict: Verdict) -> Outcome {
    Outcome::Ran { verdict }
}

fn any_plan(rng: &mut Rng) -> Plan {
    let mut ids = ["reviewer", "security", "a", "b", "c", "d"];
    rng.shuffle(&mut ids);
    let mut rounds = vec![Vec::new(); 3];
    for id in &ids[..rng.usize(1..=ids.len())] {
        let member = Member {
            blocking: rng.u8(..4) > 0,
            weight: rng.u8(1..5).into(),
            ..Member::named(id)
        };
        rounds[rng.usize(..3)].push(member);
    }
    use Aggregation::*;
    let rules = [
        AnyVeto,
        Unanimous,
        Majority,
        Weighted,
        Chair,
        Quorum(rng.usize(1..5)),
    ];
    Plan {
        rounds,
        aggregation: rng.choice(rules).unwrap(),
        on_bounce: if rng.bool() {
            OnBounce::Stop
        } else {
            OnBounce::Continue
        },
        chair_prompt: None,
        advisory: false,
        required: rng.bool().then(|| Member::named("security")),
    }
}

fn any_verdict(rng: &mut Rng) -> Outcome {
    ran(rng
        .choice([Pass, Pass, Pass, Pass, Bounce, Bounce, Escalate])
        .unwrap())
}

fn any_outcome(rng: &mut Rng) -> Outcome {
    match rng.u8(..12) {
        0 => Outcome::CouldNotRun {
            reason: "down".into(),
        },
        1 => Outcome::NotRun {
            reason: "no model".into(),
        },
        2 => Outcome::Waiting {
            reason: "a person".into(),
        },
        _ => any_verdict(rng),
    }
}

fn conclude(plan: &Plan, mut answer: impl FnMut() -> Outcome) -> (Answers, Conclusion) {
    let mut answers = Answers::default();
    loop {
        match next_step(plan, &answers) {
            Step::AskMembers(members) => {
                assert!(!members.is_empty());
                for member in members {
                    assert!(
                        answers.members.insert(member.id, answer()).is_none(),
                        "asked twice: {plan:?}"
                    );
                }
            }
            Step::AskChair => assert!(
                answers.chair.replace(answer()).is_none(),
                "asked twice: {plan:?}"
            ),
            Step::Done(conclusion) => return (answers, conclusion),
        }
    }
}

fn lets_through(outcome: &Outcome) -> bool {
    matches!(
        outcome,
        Outcome::Ran { verdict: Pass } | Outcome::NotRun { .. }
    )
}

#[test]
fn no_rule_weight_or_chair_lowers_an_escalation_or_passes_a_failure() {
    let mut escalations = BTreeMap::<_, usize>::new();
    for seed in 0..CASES {
        let mut rng = Rng::with_seed(seed);
        let plan = Plan {
            advisory: rng.u8(..5) == 0,
            ..any_plan(&mut rng)
        };
        let (answers, conclusion) = conclude(&plan, || any_outcome(&mut rng));
        let said = || answers.members.values().chain(&answers.chair);
        let story = || format!("seed {seed}: {plan:?} {answers:?} {conclusion:?}");
        if said().any(|outcome| *outcome == ran(Escalate)) {
            *escalations
                .entry(format!("{:?}", plan.aggregation))
                .or_default() += 1;
            assert_eq!(conclusion.opinion, ran(Escalate), "{}", story());
            assert!(
                plan.advisory || conclusion.outcome == ran(Escalate),
                "{}",
                story()
            );
        }
        if said().any(|outcome| {
            matches!(
                outcome,
                Outcome::CouldNotRun { .. } | Outcome::Waiting { .. }
            )
        }) {
            assert!(
                plan.advisory || !lets_through(&conclusion.outcome),
                "{}",
                story()
            );
        }
    }
    assert!(
        escalations.len() == 9 && escalations.values().all(|count| *count > 100),
        "{escalations:?}"
    );
}

#[test]
fn a_high_security_change_passes_only_with_the_security_members_pass_or_its_empty_seat() {
    for seed in 0..CASES {
        let mut rng = Rng::with_seed(seed);
        let plan = Plan {
            advisory: rng.bool(),
            required: Some(Member::named("security")),
            ..any_plan(&mut rng)
        };
        let (answers, conclusion) = conclude(&plan, || any_outcome(&mut rng));
        let security = answers.members.get("security");
        assert!(
            !lets_through(&conclusion.outcome) || security.is_some_and(lets_through),
            "seed {seed}"
        );
    }
}

#[test]
fn every_rule_counts_as_cloverleafs_table_says() {
    for seed in 0..CASES {
        let mut rng = Rng::with_seed(seed);
        let plan = Plan {
            required: None,
            ..any_plan(&mut rng)
        };
        let (answers, conclusion) = conclude(&plan, || any_verdict(&mut rng));
        let gave =
            |member: &Member, verdict| answers.members.get(&member.id) == Some(&ran(verdict));

        let ends = |member: &Member| {
            gave(member, Escalate)
                || (plan.on_bounce == OnBounce::Stop && member.blocking && gave(member, Bounce))
        };
        let last = plan
            .rounds
            .iter()
            .position(|round| round.iter().any(ends))
            .unwrap_or(2);
        let sat: Vec<_> = plan.rounds[..=last].iter().flatten().collect();
        assert_eq!(sat.len(), answers.members.len(), "seed {seed}");

        let blocking: Vec<_> = sat
            .iter()
            .copied()
            .filter(|member| member.blocking)
            .collect();
        let passed: Vec<_> = blocking
            .iter()
            .copied()
            .filter(|member| gave(member, Pass))
            .collect();
        let weight = |members: &[&Member]| members.iter().map(|member| member.weight).sum::<f64>();
        let passes = match plan.aggregation {
            Aggregation::AnyVeto | Aggregation::Unanimous | Aggregation::Chair => {
                passed.len() == blocking.len()
            }
            Aggregation::Majority => 2 * passed.len() > blocking.len(),
            Aggregation::Weighted => 2.0 * weight(&passed) > weight(&blocking),
            Aggregation::Quorum(quorum) => passed.len() >= quorum,
        };
        let expected = if sat.iter().any(|member| gave(member, Escalate)) {
            ran(Escalate)
        } else if blocking.is_empty() || passes {
            ran(Pass)
        } else if plan.aggregation == Aggregation::Chair {
            answers.chair.clone().unwrap()
        } else {
            ran(Bounce)
        };
        assert_eq!(
            conclusion.outcome, expected,
            "seed {seed}: {plan:?} {answers:?}"
        );
    }
}
