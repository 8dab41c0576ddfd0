//! The review council. [`step`] is its procedure, with no I/O; this file is the shell that gets the
//! opinions which the procedure asks for.

mod answer;
mod ask;
mod bench;
mod brief;
mod ground;
mod guard;
pub mod json;
mod minutes;
mod omit;
pub mod provider;
mod review;
pub mod step;
mod subject;
mod tools;
mod view;

use crate::provider::Models;
use anyhow::{Result, bail};
use ask::Budget;
use bench::{Bench, Hearing};
use guard::Guard;
use minutes::Minutes;
use std::collections::{BTreeMap, BTreeSet};
use step::{Heard, Plan, Step};
use subject::Subject;
use yoke_checks::CheckInput;
use yoke_core::domain::council::{CouncilResult, Opinion, Tokens};
use yoke_core::domain::text::{clip, nearest};
use yoke_core::domain::{CheckResult, Note, Outcome, Report, Verdict};
use yoke_core::policy::council::{BUILT_IN, FINAL_GATE, Kind, Member, TASK_REVIEW, UI};

/// What the council knows beyond the case.
#[derive(Default)]
pub struct Memory {
    /// This pull request's recorded opinions, oldest first: for reuse, for follow-up reviews, and for the budget.
    pub opinions: Vec<Opinion>,
    /// Who waived or set aside each finding, by its id.
    pub waived: BTreeMap<String, String>,
    /// When set, no model may be called: a member with no reusable opinion makes the council wait for this.
    pub hold: Option<String>,
}

#[derive(Default)]
pub struct CouncilRun {
    /// The decisive section `council`, then one section (not decisive) for each member with a seat,
    /// then the same for each advisory council, none of it decisive. Empty if no council is bound.
    pub sections: Vec<CheckResult>,
    /// The `task.review` result first, then any advisory ones.
    pub results: Vec<CouncilResult>,
    /// The opinions paid for in this sitting, also when it could not finish.
    pub fresh: Vec<Opinion>,
    /// One line from each member that sat.
    pub summaries: BTreeMap<String, String>,
}

/// Call it only once the deterministic checks have passed. `checks` are their sections. Every failure
/// is a section that could not run.
pub fn convene(
    case: &CheckInput,
    checks: &[CheckResult],
    memory: &Memory,
    models: &Models,
) -> CouncilRun {
    let mut sitting = CouncilRun::default();
    let chamber = match Chamber::open(case, checks, memory, models) {
        Ok(chamber) => chamber,
        Err(error) => {
            return CouncilRun {
                sections: vec![CheckResult::could_not_run("council", format!("{error:#}"))],
                ..sitting
            };
        }
    };
    chamber.sit(&Subject::change(case, TASK_REVIEW), &mut sitting);
    // Advice is for the approver, so it is not paid for while the change still has to be fixed.
    if Report::of(sitting.sections.clone()).passed() {
        chamber.sit(&Subject::change(case, FINAL_GATE), &mut sitting);
        match Subject::plans(case) {
            Ok(plans) => plans
                .iter()
                .for_each(|plan| chamber.sit(plan, &mut sitting)),
            Err(error) => {
                let section = CheckResult::could_not_run("council (plans)", format!("{error:#}"));
                sitting.sections.push(CheckResult {
                    decisive: false,
                    ..section
                });
            }
        }
    }
    let spent = chamber.cost(memory.opinions.iter().chain(&sitting.fresh));
    if let Some(first) = sitting.sections.first_mut() {
        first.notes.extend(spent);
    }
    sitting
}

/// One member's opinion of the change, whether or not it would have had a seat.
pub fn consult(case: &CheckInput, id: &str, models: &Models) -> Result<CheckResult> {
    let (member, subject) = seat(case, id)?;
    let (checks, memory) = (yoke_checks::run(case, |_| true), Memory::default());
    let chamber = Chamber::open(case, &checks, &memory, models)?;
    let hearing = chamber.bench(&subject).hear(&member);
    let is_news = |text: &String| {
        hearing.opinion.is_some()
            && hearing
                .section
                .findings
                .iter()
                .all(|finding| finding.message != *text)
    };
    let summary = hearing
        .summary()
        .filter(is_news)
        .map(|text| Note::Text { text });
    let mut section = hearing.section;
    if matches!(&section.outcome, Outcome::NotRun { reason } if reason == step::NO_MODEL) {
        bail!(
            "`{id}` needs a model; pass --model, or set YOKE_MODEL (`yoke review --help` has examples)"
        );
    }
    section.notes.extend(
        summary
            .into_iter()
            .chain(chamber.cost(hearing.opinion.iter())),
    );
    Ok(section)
}

/// The member called `id`, as this change's profile has it if that does, and what it reviews.
fn seat<'a>(case: &'a CheckInput, id: &str) -> Result<(Member, Subject<'a>)> {
    let change = Subject::change(case, TASK_REVIEW);
    let config = &case.policy.council;
    let bound = change
        .plan(case)
        .and_then(|plan| plan.seats().find(|member| member.id == id).cloned());
    let listed = config
        .members()
        .filter(|member| member.id == id)
        .min_by_key(|member| member.kind != Kind::Code);
    let built_in = BUILT_IN.contains(&id).then(|| Member::named(id));
    let listed = listed
        .filter(|member| member.kind == Kind::Code || built_in.is_none())
        .cloned();
    let Some(member) = bound.or(listed).or(built_in) else {
        let known: BTreeSet<_> = config
            .members()
            .map(|member| member.id.as_str())
            .chain(BUILT_IN)
            .collect();
        let hint = nearest(id, known.iter().copied())
            .map_or(String::new(), |near| format!("did you mean `{near}`? "));
        bail!(
            "there is no member `{}`; {hint}The members are: {}",
            clip(id, 80),
            Vec::from_iter(known).join(", ")
        );
    };
    if member.kind == Kind::Code {
        return Ok((member, change));
    }
    match Subject::plans(case)?
        .into_iter()
        .find(|plan| plan.kind == member.kind)
    {
        Some(plan) => Ok((member, plan)),
        None => bail!(
            "`{id}` reviews items of kind `{}`, and this change edits none",
            member.kind.name()
        ),
    }
}

/// What every council on one pull request shares.
struct Chamber<'a> {
    case: &'a CheckInput,
    checks: &'a [CheckResult],
    memory: &'a Memory,
    models: &'a Models,
    guard: Guard,
    budget: Budget,
}

fn total<'a>(opinions: impl Iterator<Item = &'a Opinion>) -> Tokens {
    let mut total = Tokens::default();
    opinions.for_each(|opinion| total += opinion.tokens);
    total
}

impl<'a> Chamber<'a> {
    fn open(
        case: &'a CheckInput,
        checks: &'a [CheckResult],
        memory: &'a Memory,
        models: &'a Models,
    ) -> Result<Self> {
        let budget = Budget::new(
            case.policy.settings.council.budget,
            total(memory.opinions.iter()).total(),
        );
        Ok(Self {
            case,
            checks,
            memory,
            models,
            guard: Guard::new(case)?,
            budget,
        })
    }

    fn bench<'b>(&'b self, subject: &'b Subject<'b>) -> Bench<'b> {
        let brief = brief::Brief {
            case: self.case,
            checks: self.checks,
            subject,
            guard: &self.guard,
        };
        Bench {
            brief,
            memory: self.memory,
            models: self.models,
            budget: &self.budget,
            view: Default::default(),
        }
    }

    fn sit(&self, subject: &Subject, sitting: &mut CouncilRun) {
        let Some(plan) = subject.plan(self.case) else {
            return;
        };
        let bench = self.bench(subject);
        let minutes = deliberate(&bench, plan);
        let mut sections = minutes.sections();
        if let Some(council) = sections.first_mut().filter(|council| council.decisive) {
            council.add(bench.unheeded(&minutes.plan));
        }
        sitting.sections.extend(sections);
        sitting.results.extend(minutes.result());
        for hearing in minutes.hearings {
            sitting.summaries.extend(
                hearing
                    .summary()
                    .map(|summary| (hearing.section.name.clone(), summary)),
            );
            sitting
                .fresh
                .extend(hearing.opinion.filter(|_| hearing.fresh));
        }
    }

    fn cost<'b>(&self, opinions: impl Iterator<Item = &'b Opinion>) -> Option<Note> {
        let (tokens, budget) = (total(opinions), self.case.policy.settings.council.budget);
        let Tokens {
            input,
            output,
            cached,
        } = tokens;
        let text = format!(
            "Tokens used: {} of {budget} ({input} in, of which {cached} cached; {output} out).",
            tokens.total()
        );
        (tokens.total() > 0).then_some(Note::Text { text })
    }
}

fn deliberate<'a>(bench: &Bench<'a>, plan: Plan) -> Minutes<'a> {
    let (mut heard, mut hearings) = (Heard::default(), Vec::<Hearing>::new());
    loop {
        match step::step(&plan, &heard) {
            Step::Hear(members) => {
                for mut hearing in
                    ask::together(&members, members.len(), |member| bench.hear(member))
                {
                    let section = &mut hearing.section;
                    if minutes::link_repeats(&mut section.findings, &hearings) {
                        section.outcome = Outcome::Ran {
                            verdict: review::verdict(&hearing.id, &section.findings),
                        };
                    }
                    heard
                        .members
                        .insert(hearing.id.clone(), section.outcome.clone());
                    hearings.push(hearing);
                }
            }
            Step::AskChair => {
                let ruling =
                    bench.chair(plan.chair_prompt.as_ref(), &minutes::sat(&plan, &hearings));
                heard.chair = Some(ruling.section.outcome.clone());
                hearings.push(ruling);
            }
            Step::Done(mut conclusion) => {
                // Outvoting the UI member's errors does not approve its screenshots.
                let pending = minutes::find(&hearings, UI)
                    .and_then(|ui| yoke_checks::ui::baselines_pending(&ui.section));
                let passes = conclusion.outcome
                    == Outcome::Ran {
                        verdict: Verdict::Pass,
                    };
                if let Some(reason) = pending.filter(|_| passes && !plan.advisory) {
                    conclusion.outcome = Outcome::Waiting { reason };
                    conclusion.finding = conclusion.outcome.clone();
                }
                return Minutes {
                    subject: bench.brief.subject,
                    plan,
                    hearings,
                    conclusion,
                };
            }
        }
    }
}
