//! Runs the procedure: asks the members that it names, until it comes to a conclusion.

use crate::budget::Budget;
use crate::parallel::map_in_parallel;
use crate::procedure::{Answers, Conclusion, PASS, Plan, Step, next_step};
use crate::prompt::PromptWriter;
use crate::provider::Models;
use crate::report::CouncilReport;
use crate::reviewers::{self, MemberReview, Reviewers};
use crate::sanitizer::Sanitizer;
use crate::subject::{Gate, Subject};
use crate::{CouncilRun, Memory, dropped, repeats, review};
use anyhow::Result;
use yoke_checks::CheckInput;
use yoke_core::domain::council::{Opinion, Role, Tokens};
use yoke_core::domain::{CheckResult, Note, Outcome};

/// What the reviews of all subjects of one pull request share.
pub(crate) struct Council<'a> {
    input: &'a CheckInput,
    checks: &'a [CheckResult],
    memory: &'a Memory,
    models: &'a Models,
    sanitizer: Sanitizer,
    budget: Budget,
}

impl<'a> Council<'a> {
    pub(crate) fn new(
        input: &'a CheckInput,
        checks: &'a [CheckResult],
        memory: &'a Memory,
        models: &'a Models,
    ) -> Result<Self> {
        let spent = total_tokens(&memory.opinions).counted();
        Ok(Self {
            input,
            checks,
            memory,
            models,
            sanitizer: Sanitizer::new(input)?,
            budget: Budget::new(input.policy.settings.council.budget, spent),
        })
    }

    pub(crate) fn reviewers<'b>(&'b self, subject: &'b Subject<'b>) -> Reviewers<'b> {
        let writer = PromptWriter {
            input: self.input,
            checks: self.checks,
            subject,
            sanitizer: &self.sanitizer,
        };
        Reviewers::new(writer, self.memory, self.models, &self.budget)
    }

    /// Reviews `subject`, if a council is bound to its gate, and adds what came of it to `run`.
    pub(crate) fn review(&self, subject: &Subject, run: &mut CouncilRun) {
        let Some(plan) = subject.plan(self.input) else {
            return;
        };
        let reviewers = self.reviewers(subject);
        let (reviews, conclusion) = follow_procedure(&reviewers, &plan);
        tracing::info!(
            gate = subject.gate.key(),
            outcome = ?conclusion.outcome,
            advisory = plan.advisory,
            "the council has concluded"
        );
        let report = CouncilReport {
            subject,
            plan: &plan,
            reviews: &reviews,
            conclusion: &conclusion,
        };
        let mut overall = report.overall();
        if subject.gate == Gate::Review {
            overall.add(reviewers.unlisted_failures(&plan));
        }
        run.checks.push(overall);
        run.checks.extend(report.members());
        run.results.extend(report.cloverleaf_result());

        for review in reviews {
            if let Some(summary) = review.summary() {
                run.summaries.insert(review.result.name.clone(), summary);
            }
            if review.was_paid_for() {
                run.fresh.extend(review.opinion);
            }
        }
    }

    /// `None` if no token was used.
    pub(crate) fn cost_note<'b>(
        &self,
        opinions: impl IntoIterator<Item = &'b Opinion>,
    ) -> Option<Note> {
        let tokens = total_tokens(opinions);
        if tokens.total() == 0 {
            return None;
        }
        let text = format!(
            "Tokens used: {} of {} ({} in, of which {} cached; {} out).",
            tokens.counted(),
            self.input.policy.settings.council.budget,
            tokens.input,
            tokens.cached,
            tokens.output
        );
        Some(Note::Text { text })
    }
}

fn total_tokens<'a>(opinions: impl IntoIterator<Item = &'a Opinion>) -> Tokens {
    let mut total = Tokens::default();
    for opinion in opinions {
        total += opinion.tokens;
    }
    total
}

fn follow_procedure(reviewers: &Reviewers, plan: &Plan) -> (Vec<MemberReview>, Conclusion) {
    let mut answers = Answers::default();
    let mut reviews = Vec::new();
    loop {
        match next_step(plan, &answers) {
            Step::AskMembers(members) => {
                let round =
                    map_in_parallel(&members, members.len(), |each| reviewers.ask_member(each));
                for mut review in round {
                    share_repeated_findings(&mut review, &reviews);
                    if dropped::blocks(&review.result.findings) {
                        answers.dropped_objections.insert(review.id.clone());
                    }
                    let outcome = review.result.outcome.clone();
                    answers.members.insert(review.id.clone(), outcome);
                    reviews.push(review);
                }
            }
            Step::AskChair => {
                let votes = reviewers::votes(plan, &reviews);
                let ruling = reviewers.ask_chair(plan.chair_prompt.as_ref(), &votes);
                answers.chair = Some(ruling.result.outcome.clone());
                reviews.push(ruling);
            }
            Step::Done(mut conclusion) => {
                // Outvoting the UI member's errors does not approve its screenshots.
                if conclusion.outcome == PASS
                    && !plan.advisory
                    && let Some(ui) = reviewers::by_role(&reviews, Role::Ui)
                    && let Some(reason) = yoke_checks::ui::baselines_pending(&ui.result)
                {
                    conclusion.outcome = Outcome::Waiting { reason };
                    conclusion.opinion = conclusion.outcome.clone();
                }
                return (reviews, conclusion);
            }
        }
    }
}

/// Gives a finding that repeats an earlier member's that one's id and waiver. It is then shown
/// once, and one waiver serves both.
fn share_repeated_findings(review: &mut MemberReview, earlier: &[MemberReview]) {
    let mut changed = false;
    for finding in &mut review.result.findings {
        let mut others = earlier.iter().flat_map(|other| &other.result.findings);
        if finding.waived_by.is_none()
            && let Some(same) = others.find(|other| repeats::can_share_id(other, finding))
        {
            *finding = same.clone();
            changed = true;
        }
    }
    if changed {
        let verdict = review::verdict(review.role(), &review.result.findings);
        review.result.outcome = Outcome::Ran { verdict };
    }
}
