//! The review council. [`procedure`] decides who is asked and what their answers come to, with no
//! I/O; `council` gets the opinions that it asks for, and `report` writes down the result.

mod answer;
mod budget;
mod citations;
mod conversation;
mod council;
mod criteria;
mod diff_view;
mod dropped;
mod follow_up;
pub mod json;
mod lenient;
mod omitted;
mod parallel;
mod parts;
mod placing;
pub mod procedure;
mod prompt;
pub mod provider;
mod quotes;
mod reading;
mod related;
mod repeats;
mod report;
mod review;
mod reviewers;
mod rows;
mod sanitizer;
mod schema;
mod subject;
mod tools;
mod verifier;

use anyhow::{Result, bail};
use council::Council;
use provider::Models;
use std::collections::{BTreeMap, BTreeSet};
use subject::{Gate, Subject};
use yoke_checks::CheckInput;
use yoke_core::domain::council::{CouncilResult, Opinion};
use yoke_core::domain::text::{clip, nearest};
use yoke_core::domain::{CheckName, CheckResult, Note, Report};
use yoke_core::policy::council::{BUILT_IN, CouncilConfig, Member, MemberKind};

pub use yoke_core::domain::council::NO_MODEL;

/// What the council knows beyond the change.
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
    /// The decisive result `council`, then one result (not decisive) for each member, then the same
    /// for each advisory council, none of it decisive. Empty if no council is bound.
    pub checks: Vec<CheckResult>,
    /// The `task.review` result first, then any advisory ones.
    pub results: Vec<CouncilResult>,
    /// The opinions paid for in this run, also when it could not finish.
    pub fresh: Vec<Opinion>,
    /// One line from each member that gave a verdict.
    pub summaries: BTreeMap<CheckName, String>,
}

/// Reviews the change. Call it only once the deterministic `checks` have passed. Every failure is a
/// result that could not run.
pub fn convene(
    input: &CheckInput,
    checks: &[CheckResult],
    memory: &Memory,
    models: &Models,
) -> CouncilRun {
    let mut run = CouncilRun::default();
    let council = match Council::new(input, checks, memory, models) {
        Ok(council) => council,
        Err(error) => {
            let failed = CheckResult::could_not_run(CheckName::COUNCIL, format!("{error:#}"));
            run.checks.push(failed);
            return run;
        }
    };
    council.review(&Subject::change(input, Gate::Review), &mut run);

    // Advice is for the approver, so it is not paid for while the change still has to be fixed.
    if Report::of(run.checks.clone()).passed() {
        council.review(&Subject::change(input, Gate::Final), &mut run);
        match Subject::plans(input) {
            Ok(plans) => {
                for plan in &plans {
                    council.review(plan, &mut run);
                }
            }
            Err(error) => run.checks.push(CheckResult {
                decisive: false,
                ..CheckResult::could_not_run("council (plans)", format!("{error:#}"))
            }),
        }
    }

    let cost = council.cost_note(memory.opinions.iter().chain(&run.fresh));
    if let Some(first) = run.checks.first_mut() {
        first.notes.extend(cost);
    }
    run
}

/// One member's opinion of the change, whether or not the change's profile lists that member.
pub fn consult(input: &CheckInput, id: &str, models: &Models) -> Result<CheckResult> {
    let member = find_member(input, id)?;
    let subject = subject_for(input, &member)?;
    let checks = yoke_checks::run(input, |_| true);
    let memory = Memory::default();
    let council = Council::new(input, &checks, &memory, models)?;

    let review = council.reviewers(&subject).ask_member(&member);
    if review.lacks_model() {
        bail!(
            "`{id}` needs a model; pass --model, or set YOKE_MODEL (`yoke review --help` has examples)"
        );
    }
    let summary = review.summary();
    let mut result = review.result;
    if review.opinion.is_some()
        && let Some(text) = summary
        && !result.findings.iter().any(|found| found.message == text)
    {
        result.notes.push(Note::Text { text });
    }
    result.notes.extend(council.cost_note(&review.opinion));
    Ok(result)
}

/// The member called `id`: as this change's profile has it, else as any profile does, else built in.
fn find_member(input: &CheckInput, id: &str) -> Result<Member> {
    if let Some(plan) = Subject::change(input, Gate::Review).plan(input)
        && let Some(member) = plan.member(id)
    {
        return Ok(member.clone());
    }
    let config = &input.policy.council;
    let listed: Vec<_> = config.members().filter(|member| member.id == id).collect();
    if let Some(member) = listed.iter().find(|member| member.kind == MemberKind::Code) {
        return Ok((*member).clone());
    }
    if BUILT_IN.contains(&id) {
        return Ok(Member::named(id));
    }
    match listed.first() {
        Some(member) => Ok((*member).clone()),
        None => bail!(unknown_member(config, id)),
    }
}

fn unknown_member(config: &CouncilConfig, id: &str) -> String {
    let mut known = BTreeSet::from(BUILT_IN);
    known.extend(config.members().map(|member| member.id.as_str()));
    let hint = match nearest(id, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`? "),
        None => String::new(),
    };
    format!(
        "there is no member `{}`; {hint}The members are: {}",
        clip(id, 80),
        Vec::from_iter(known).join(", ")
    )
}

fn subject_for<'a>(input: &'a CheckInput, member: &Member) -> Result<Subject<'a>> {
    if member.kind == MemberKind::Code {
        return Ok(Subject::change(input, Gate::Review));
    }
    for plan in Subject::plans(input)? {
        if plan.gate.kind() == member.kind {
            return Ok(plan);
        }
    }
    bail!(
        "`{}` reviews items of kind `{}`, and this change edits none",
        member.id,
        member.kind
    )
}
