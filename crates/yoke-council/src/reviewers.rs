//! Gets the members' reviews of one subject: from the record where it can, from a model where it must.

use crate::answer::{self, WrittenRuling};
use crate::budget::Budget;
use crate::citations::{self, MAX_MESSAGE};
use crate::conversation::{ModelClient, Retry};
use crate::diff_view::DiffView;
use crate::procedure::Plan;
use crate::prompt::{self, Piece, PromptWriter, SystemPrompt};
use crate::provider::{Model, Models};
use crate::review::{self, Review};
use crate::schema::strict_schema;
use crate::{Memory, dropped};
use anyhow::{Result, bail};
use serde_json::json;
use std::sync::{Mutex, OnceLock};
use yoke_core::domain::council::{Opinion, Role};
use yoke_core::domain::{
    CheckResult, Finding, Message, Note, Outcome, Severity, Verdict, digest, short,
};
use yoke_core::policy::council::{CHAIR, EVIDENCE_MEMBERS, Member, MemberKind};
use yoke_core::rules;

/// What came of asking one member, or the chair.
pub(crate) struct MemberReview {
    /// The member's id, or `chair`.
    pub id: String,
    pub result: CheckResult,
    pub opinion: Option<Opinion>,
    source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    /// A model was asked just now.
    Model,
    Record,
    /// The prove job's run of `qa` or `ui`.
    Evidence,
    /// No model is set up, so the approver stands in.
    NoModel,
    /// A model was not asked for another reason, which the result gives.
    NotAsked,
}

impl MemberReview {
    fn without_opinion(id: &str, source: Source, result: CheckResult) -> Self {
        Self {
            id: id.to_owned(),
            result,
            opinion: None,
            source,
        }
    }

    pub(crate) fn role(&self) -> Role {
        Role::of(&self.id)
    }

    pub(crate) fn lacks_model(&self) -> bool {
        self.source == Source::NoModel
    }

    pub(crate) fn was_paid_for(&self) -> bool {
        self.source == Source::Model
    }

    /// One line, from a member that gave a verdict.
    pub(crate) fn summary(&self) -> Option<String> {
        let verdict = self.result.verdict()?;
        // After a waiver, the member's own summary may speak of another verdict.
        if let Some(opinion) = &self.opinion
            && opinion.verdict == verdict
        {
            return Some(opinion.summary.clone());
        }
        if verdict != Verdict::Pass
            && let Some(worst) = self.open_findings().max_by_key(|found| found.severity)
        {
            return Some(worst.message.clone());
        }
        Some("No blocking finding stands.".to_owned())
    }

    fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        let findings = self.result.findings.iter();
        findings.filter(|finding| finding.waived_by.is_none())
    }
}

pub(crate) fn by_id<'a>(reviews: &'a [MemberReview], id: &str) -> Option<&'a MemberReview> {
    reviews.iter().find(|review| review.id == id)
}

pub(crate) fn by_role(reviews: &[MemberReview], role: Role) -> Option<&MemberReview> {
    reviews.iter().find(|review| review.role() == role)
}

/// A member that gave a verdict.
pub(crate) struct Vote<'a> {
    pub member: &'a Member,
    pub review: &'a MemberReview,
    pub verdict: Verdict,
}

/// In the plan's order.
pub(crate) fn votes<'a>(plan: &'a Plan, reviews: &'a [MemberReview]) -> Vec<Vote<'a>> {
    let mut votes = Vec::new();
    for member in plan.members() {
        if let Some(review) = by_id(reviews, &member.id)
            && let Some(verdict) = review.result.verdict()
        {
            votes.push(Vote {
                member,
                review,
                verdict,
            });
        }
    }
    votes
}

pub(crate) struct Reviewers<'a> {
    writer: PromptWriter<'a>,
    memory: &'a Memory,
    models: &'a Models,
    budget: &'a Budget,
    /// Made only if a model is called.
    view: OnceLock<Result<DiffView<'a>>>,
}

impl<'a> Reviewers<'a> {
    pub(crate) fn new(
        writer: PromptWriter<'a>,
        memory: &'a Memory,
        models: &'a Models,
        budget: &'a Budget,
    ) -> Self {
        Self {
            writer,
            memory,
            models,
            budget,
            view: OnceLock::new(),
        }
    }

    pub(crate) fn ask_member(&self, member: &Member) -> MemberReview {
        let review = if member.judges_evidence() {
            self.ask_evidence_member(member)
        } else {
            self.ask_model_member(member, None)
        };
        tracing::info!(
            member = %review.result.name,
            source = ?review.source,
            outcome = ?review.result.outcome,
            findings = review.result.findings.len(),
            "a member's result"
        );
        review
    }

    /// A prompt on `qa` or `ui` adds a model's opinion to a run that passed. It never replaces the run.
    fn ask_evidence_member(&self, member: &Member) -> MemberReview {
        let run = self.judge_evidence(member, &self.writer.subject.label(&member.id));
        let has_prompt = self.custom_prompt(member.prompt.as_ref()).is_some();
        if !has_prompt || run.verdict() != Some(Verdict::Pass) {
            return MemberReview::without_opinion(&member.id, Source::Evidence, run);
        }
        let mut review = self.ask_model_member(member, Some(&run));
        if matches!(review.result.outcome, Outcome::NotRun { .. }) {
            return MemberReview::without_opinion(&member.id, Source::Evidence, run);
        }
        review.result.findings.extend(run.findings);
        review.result.notes.extend(run.notes);
        review
    }

    fn ask_model_member(&self, member: &Member, own_run: Option<&CheckResult>) -> MemberReview {
        let instructions = match self.custom_prompt(member.prompt.as_ref()) {
            Some(custom) => custom,
            None => prompt::built_in(member),
        };
        let verify = self.writer.input.policy.settings.council.verify;
        let verifier = if verify { prompt::VERIFIER } else { "" };
        let question = digest([instructions, prompt::ANSWER, verifier]);
        self.recall_or_ask(&member.id, &question, |client, opinion| {
            let review = Review {
                member,
                instructions,
                writer: &self.writer,
                view: self.view()?,
                client,
                evidence: self.writer.evidence(own_run),
                earlier: self.latest_opinion(&opinion.member),
                waived: &self.memory.waived,
            };
            review.fill_in(opinion)
        })
    }

    /// The chair's ruling on what the members said.
    pub(crate) fn ask_chair(&self, prompt_file: Option<&String>, votes: &[Vote]) -> MemberReview {
        let instructions = self.custom_prompt(prompt_file).unwrap_or(prompt::CHAIR);
        // By ids, since line numbers move in a rebase.
        let by_ids = describe_votes(votes, |finding| finding.id.clone());
        let question = digest([instructions, prompt::RULING, &by_ids]);
        let mut review = self.recall_or_ask(CHAIR, &question, |client, opinion| {
            self.fill_in_ruling(client, instructions, votes, opinion)
        });
        // The chair's bounce has no finding. And with its blocker set aside, the members still object.
        if let Outcome::Ran { verdict } = &mut review.result.outcome
            && let Some(opinion) = &review.opinion
            && opinion.verdict != Verdict::Pass
        {
            *verdict = Verdict::Bounce.max(*verdict);
        }
        review
    }

    fn fill_in_ruling(
        &self,
        client: &ModelClient,
        instructions: &str,
        votes: &[Vote],
        opinion: &mut Opinion,
    ) -> Result<()> {
        let sanitizer = self.writer.sanitizer;
        let described = sanitizer.code(&describe_votes(votes, with_quote));
        let block = sanitizer.block("member verdicts", &described);
        let material = [
            Piece::new("task", self.writer.task()),
            Piece::new("member_verdicts", format!("## The members\n\n{block}")),
        ];
        let question = self.writer.compose(
            CHAIR,
            instructions,
            &material,
            prompt::RULING,
            client.settings.tool_calls,
        );
        let voters: Vec<_> = votes.iter().map(|vote| vote.member.id.as_str()).collect();
        let schema = strict_schema::<WrittenRuling>();
        let ruling = client.ask(&question, schema, Retry::Once, |object| {
            answer::read_ruling(object, &voters)
        })?;

        opinion.verdict = ruling.verdict;
        opinion.forward = ruling.forward;
        opinion.summary = sanitizer.line(&ruling.rationale, MAX_MESSAGE);
        if ruling.verdict == Verdict::Escalate {
            let text = format!(
                "The chair asks for a maintainer's decision. {}",
                opinion.summary
            );
            let message = Message::keyed(self.writer.input.fingerprint.as_str(), text);
            let blocker = Finding::new(rules::REVIEW_CHAIR, message);
            opinion.findings.push(blocker);
        }
        Ok(())
    }

    /// A warning for each failed run of `qa` or `ui` that `plan` does not list.
    pub(crate) fn unlisted_failures(&self, plan: &Plan) -> Vec<Finding> {
        let mut warnings = Vec::new();
        for id in EVIDENCE_MEMBERS {
            if plan.member(id).is_some() {
                continue;
            }
            let run = self.judge_evidence(&Member::named(id), id);
            if let Some(worst) = run.findings.iter().max_by_key(|found| found.severity)
                && worst.severity >= Severity::Error
            {
                let text = format!(
                    "`{id}` is not on this change's council, so this does not block: {}",
                    worst.message
                );
                let message = Message::keyed(&worst.id, text);
                warnings.push(Finding::new(rules::REVIEW_UNSEATED, message));
            }
        }
        self.writer.input.policy.tuning.apply(&mut warnings);
        self.apply_waivers(&mut warnings);
        warnings
    }

    /// The result of `qa` or `ui`, from the evidence.
    fn judge_evidence(&self, member: &Member, label: &str) -> CheckResult {
        let judged = if member.kind != MemberKind::Code {
            Ok(None)
        } else if member.role() == Role::Qa {
            yoke_checks::qa::member(self.writer.input)
        } else {
            yoke_checks::ui::member(self.writer.input)
        };
        let mut result = match judged {
            Ok(Some(result)) => result,
            Ok(None) => CheckResult::not_run(label, "nothing to check in this change"),
            Err(error) => self.failure(label, &error),
        };
        result.name = label.into();

        let before = Verdict::of(&result.findings);
        self.writer.input.policy.tuning.apply_to(&mut result);
        self.apply_waivers(&mut result.findings);
        let any_waived = result.findings.iter().any(|it| it.waived_by.is_some());
        if (any_waived || Verdict::of(&result.findings) != before) && result.verdict().is_some() {
            let verdict = Verdict::of(&result.findings);
            result.outcome = match yoke_checks::ui::baselines_pending(&result) {
                // Waiving the errors does not approve the screenshots.
                Some(reason) if verdict == Verdict::Pass => Outcome::Waiting { reason },
                _ => Outcome::Ran { verdict },
            };
        }
        result
    }

    /// The recorded answer to `question`, else the one that `fill_in` pays for.
    fn recall_or_ask(
        &self,
        id: &str,
        question: &str,
        fill_in: impl FnOnce(&ModelClient, &mut Opinion) -> Result<()>,
    ) -> MemberReview {
        let PromptWriter { input, subject, .. } = self.writer;
        let label = subject.label(id);
        let model = match self.models.for_member(id, &input.policy.settings.council) {
            Ok(Some(model)) => model,
            Ok(None) => {
                let absent = CheckResult::not_run(label, crate::NO_MODEL);
                return MemberReview::without_opinion(id, Source::NoModel, absent);
            }
            Err(error) => {
                let failed = self.failure(&label, &error);
                return MemberReview::without_opinion(id, Source::NotAsked, failed);
            }
        };
        if subject.files.is_empty() && subject.id.is_empty() {
            let idle = CheckResult::not_run(label, "the change is empty");
            return MemberReview::without_opinion(id, Source::NotAsked, idle);
        }

        // Records hold this key, so a change to any of its parts pays for every open review again.
        let key = digest([
            input.fingerprint.as_str(),
            &subject.digest(),
            id,
            prompt::SYSTEM,
            question,
            &model.name(),
        ]);
        if let Some(recorded) = self.recorded_opinion(&key) {
            return MemberReview {
                id: id.to_owned(),
                result: self.result_of(id, recorded),
                opinion: Some(recorded.clone()),
                source: Source::Record,
            };
        }
        if let Some(failed) = self.recorded_failure(&key) {
            return MemberReview::without_opinion(
                id,
                Source::Record,
                self.unfinished_result(failed),
            );
        }
        if let Some(hold) = &self.memory.hold {
            let waiting = CheckResult::waiting(label, hold);
            return MemberReview::without_opinion(id, Source::NotAsked, waiting);
        }
        let mut blank = Opinion::blank(&label, &key, input.change.head.into(), &model.name());
        let basis = digest([&subject.digest(), prompt::SYSTEM, question, &model.name()]);
        blank.basis = Some(short(&basis).to_owned());
        self.pay_for(id, &*model, blank, fill_in)
    }

    fn pay_for(
        &self,
        id: &str,
        model: &dyn Model,
        mut opinion: Opinion,
        fill_in: impl FnOnce(&ModelClient, &mut Opinion) -> Result<()>,
    ) -> MemberReview {
        let input = self.writer.input;
        let system = SystemPrompt::new(input, self.writer.sanitizer);
        let client = ModelClient {
            model,
            settings: &input.policy.settings.council,
            budget: self.budget,
            sanitizer: self.writer.sanitizer,
            models: self.models,
            change: &input.change,
            system: &system.text,
            spent: Mutex::default(),
            remarks: Mutex::default(),
        };
        let filled = fill_in(&client, &mut opinion);
        opinion.tokens = *client.spent();
        opinion.remarks.extend(client.remarks().iter().cloned());

        if let Err(error) = filled {
            let mut failed = self.failure(&opinion.member, &error);
            // A failure that cost nothing is not recorded, so the next run tries again.
            if opinion.tokens.total() == 0 {
                return MemberReview::without_opinion(id, Source::Model, failed);
            }
            let reason = format!("{error:#}");
            opinion.failure = Some(self.writer.sanitizer.line(&reason, MAX_MESSAGE));
            opinion.limits = Some(self.limits());
            failed.findings.clone_from(&opinion.findings);
            let mut review = MemberReview::without_opinion(id, Source::Model, failed);
            review.opinion = Some(opinion);
            return review;
        }
        opinion.unfinished = false;
        if opinion
            .findings
            .iter()
            .any(|it| it.rule == rules::REVIEW_UNREAD.name)
        {
            opinion.limits = Some(self.limits());
        }
        opinion.remarks.extend(system.remark);
        MemberReview {
            id: id.to_owned(),
            result: self.result_of(id, &opinion),
            opinion: Some(opinion),
            source: Source::Model,
        }
    }

    /// An opinion as it counts now: after a rebase, and after waivers.
    fn result_of(&self, id: &str, opinion: &Opinion) -> CheckResult {
        let mut findings = citations::relocated(opinion, &self.writer.input.change);
        let tuned = self.writer.input.policy.tuning.apply(&mut findings);
        self.apply_waivers(&mut findings);
        let verdict = review::verdict(Role::of(id), &findings);
        let mut result = CheckResult::new(&opinion.member, Outcome::Ran { verdict });
        result.findings = findings;
        result.tuned = Some(tuned);
        if !opinion.criteria.is_empty() {
            result.notes.push(self.criteria_table(opinion));
        }
        for remark in &opinion.remarks {
            let text = format!("{}: {remark}", opinion.member);
            result.notes.push(Note::Text { text });
        }
        result
    }

    fn criteria_table(&self, opinion: &Opinion) -> Note {
        let mut rows = Vec::new();
        for answer in &opinion.criteria {
            let mut criteria = self.writer.subject.criteria.iter();
            let text = match criteria.find(|criterion| criterion.id == answer.id) {
                Some(criterion) => self.writer.sanitizer.line(&criterion.text, 200),
                None => String::new(),
            };
            let status = answer.status.to_string();
            rows.push(vec![answer.id.clone(), text, status, answer.reason.clone()]);
        }
        let header = ["Id", "Criterion", "Reviewer", "Why"];
        Note::Table {
            title: yoke_checks::criteria::JUDGEMENTS.to_owned(),
            header: header.map(str::to_owned).into(),
            rows,
        }
    }

    fn recorded_opinion(&self, key: &str) -> Option<&Opinion> {
        let mut opinions = self.memory.opinions.iter();
        opinions.find(|old| {
            let may_read_more = old.limits.as_ref().is_some_and(|it| *it != self.limits());
            old.key == key && !old.unfinished && !may_read_more && !dropped::lost_its_text(old)
        })
    }

    /// A paid attempt that failed, and would be made in just the same way again.
    fn recorded_failure(&self, key: &str) -> Option<&Opinion> {
        let limits = Some(self.limits());
        let mut opinions = self.memory.opinions.iter();
        opinions.rfind(|old| old.key == key && old.failure.is_some() && old.limits == limits)
    }

    fn unfinished_result(&self, failed: &Opinion) -> CheckResult {
        let reason = format!(
            "{}. To pay for another try, comment `/yoke review`",
            failed.failure.as_deref().unwrap_or_default()
        );
        let mut result = CheckResult::could_not_run(&failed.member, reason);
        result.findings = citations::relocated(failed, &self.writer.input.change);
        result
    }

    /// A digest of the settings that can cut a review short.
    fn limits(&self) -> String {
        let settings = json!(self.writer.input.policy.settings.council).to_string();
        short(&digest([settings.as_str()])).to_owned()
    }

    fn latest_opinion(&self, label: &str) -> Option<&Opinion> {
        let mut opinions = self.memory.opinions.iter();
        opinions.rfind(|old| old.member == label && !old.unfinished)
    }

    fn custom_prompt(&self, file: Option<&String>) -> Option<&str> {
        let prompts = &self.writer.input.policy.council.prompts;
        Some(prompts.get(file?)?)
    }

    fn view(&self) -> Result<&DiffView<'a>> {
        let writer = &self.writer;
        let view = self
            .view
            .get_or_init(|| DiffView::new(writer.input, writer.subject, writer.sanitizer));
        match view {
            Ok(view) => Ok(view),
            Err(error) => bail!("{error:#}"),
        }
    }

    fn apply_waivers(&self, findings: &mut [Finding]) {
        for finding in findings {
            finding.waived_by = self.memory.waived.get(&finding.id).cloned();
        }
    }

    fn failure(&self, label: &str, error: &anyhow::Error) -> CheckResult {
        let reason = format!("{error:#}");
        CheckResult::could_not_run(label, self.writer.sanitizer.line(&reason, MAX_MESSAGE))
    }
}

/// The votes as JSON, for the chair. The key of a recorded ruling is hashed from these bytes.
fn describe_votes(votes: &[Vote], describe: fn(&Finding) -> String) -> String {
    let mut members = Vec::new();
    for vote in votes {
        members.push(json!({
            "member": vote.member.id,
            "verdict": vote.verdict,
            "blocking": vote.member.blocking,
            "weight": vote.member.weight,
            "summary": vote.review.opinion.as_ref().map(|opinion| &opinion.summary),
            "findings": Vec::from_iter(vote.review.open_findings().map(describe)),
        }));
    }
    format!("{:#}", json!(members))
}

fn with_quote(finding: &Finding) -> String {
    let quote = finding.excerpt.as_deref().unwrap_or("none");
    format!("{} Quote: {quote}", prompt::describe_finding(finding))
}
