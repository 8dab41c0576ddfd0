//! Hears the members on one subject: from the record where it can, from a model where it must.

use super::ask::{Budget, Line};
use super::brief::{self, Brief};
use super::ground::{self, MAX_MESSAGE};
use super::review::{self, Review};
use super::step::{NO_MODEL, Plan};
use super::view::View;
use super::{Memory, answer};
use crate::provider::Models;
use anyhow::{Result, anyhow};
use serde_json::json;
use std::sync::{Mutex, OnceLock};
use yoke_core::domain::council::Opinion;
use yoke_core::domain::{CheckResult, Finding, Note, Outcome, Severity, Verdict, digest};
use yoke_core::policy::council::{CHAIR, EVIDENCE_MEMBERS, Kind, Member, QA, SECURITY};

/// What came of one seat.
pub(super) struct Hearing {
    /// The member's id, or `chair`.
    pub id: String,
    pub section: CheckResult,
    pub opinion: Option<Opinion>,
    /// Whether `opinion` was paid for just now.
    pub fresh: bool,
}

impl Hearing {
    fn of(id: &str, section: CheckResult) -> Self {
        Self {
            id: id.to_owned(),
            section,
            opinion: None,
            fresh: false,
        }
    }

    /// One line, from a member that sat.
    pub(crate) fn summary(&self) -> Option<String> {
        let verdict = self.section.verdict()?;
        let said = self
            .opinion
            .as_ref()
            .filter(|opinion| opinion.verdict == verdict)
            .map(|opinion| opinion.summary.clone());
        let worst = self
            .section
            .findings
            .iter()
            .filter(|finding| finding.stands())
            .max_by_key(|finding| finding.severity);
        let worst = worst
            .filter(|_| verdict != Verdict::Pass)
            .map(|finding| finding.message.clone());
        Some(
            said.or(worst)
                .unwrap_or_else(|| "No blocking finding stands.".to_owned()),
        )
    }
}

pub(super) struct Bench<'a> {
    pub brief: Brief<'a>,
    pub memory: &'a Memory,
    pub models: &'a Models,
    pub budget: &'a Budget,
    /// Made only if a model is called.
    pub view: OnceLock<Result<View<'a>>>,
}

impl Bench<'_> {
    pub(crate) fn hear(&self, member: &Member) -> Hearing {
        let (case, label) = (self.brief.case, self.brief.subject.label(&member.id));
        let custom = member
            .prompt
            .as_ref()
            .and_then(|name| case.policy.council.prompts.get(name));
        let run = member
            .judges_evidence()
            .then(|| self.evidence(member, &label));
        if let Some(run) = run
            .as_ref()
            .filter(|run| custom.is_none() || run.verdict() != Some(Verdict::Pass))
        {
            return Hearing::of(&member.id, run.clone());
        }
        let prompt = custom
            .map(String::as_str)
            .unwrap_or(match member.id.as_str() {
                SECURITY => include_str!("prompts/security.md"),
                _ if member.kind == Kind::Code => include_str!("prompts/reviewer.md"),
                _ => include_str!("prompts/planner.md"),
            });
        let verifier = if case.policy.settings.council.verify {
            brief::VERIFIER
        } else {
            ""
        };
        let mut hearing = self.consult(
            &member.id,
            &digest([prompt, brief::ANSWER, verifier]),
            |line, opinion| {
                let view = self
                    .view
                    .get_or_init(|| View::new(case, self.brief.subject, self.brief.guard));
                let review = Review {
                    member: &member.id,
                    prompt,
                    brief: &self.brief,
                    view: view.as_ref().map_err(|error| anyhow!("{error:#}"))?,
                    line,
                    evidence: self.brief.evidence(run.as_ref()),
                    earlier: self
                        .memory
                        .opinions
                        .iter()
                        .rev()
                        .find(|old| old.member == label && !old.unfinished),
                    waived: &self.memory.waived,
                };
                review.form(opinion)
            },
        );
        // A prompt on `qa` or `ui` adds a model's opinion to a run that passed. It never replaces the run.
        match run {
            Some(run) if matches!(hearing.section.outcome, Outcome::NotRun { .. }) => {
                hearing.section = run
            }
            Some(run) => {
                hearing.section.findings.extend(run.findings);
                hearing.section.notes.extend(run.notes);
            }
            None => {}
        }
        hearing
    }

    /// The chair's ruling on what the members said.
    pub(crate) fn chair(&self, custom: Option<&String>, sat: &[(&Member, &Hearing)]) -> Hearing {
        let (case, guard) = (self.brief.case, self.brief.guard);
        let custom = custom.and_then(|name| case.policy.council.prompts.get(name));
        let prompt = custom.map_or(include_str!("prompts/chair.md"), String::as_str);
        let verdicts = |show: fn(&Finding) -> String| {
            let members = sat.iter().map(|(member, hearing)| {
                let findings: Vec<_> =
                    hearing.section.findings.iter().filter(|finding| finding.stands()).map(show).collect();
                let (verdict, summary) =
                    (hearing.section.verdict(), hearing.opinion.as_ref().map(|opinion| &opinion.summary));
                json!({"member": member.id, "verdict": verdict, "blocking": member.blocking, "weight": member.weight,
                    "summary": summary, "findings": findings})
            });
            format!("{:#}", members.collect::<serde_json::Value>())
        };
        // By ids, since line numbers move in a rebase.
        let question = digest([
            prompt,
            brief::RULING,
            &verdicts(|finding| finding.id.clone()),
        ]);
        let mut hearing = self.consult(CHAIR, &question, |line, opinion| {
            let quoted = |finding: &Finding| {
                format!(
                    "{} Quote: {}",
                    brief::one(finding),
                    finding.excerpt.as_deref().unwrap_or("none")
                )
            };
            let verdicts = guard.block("member verdicts", &guard.code(&verdicts(quoted)));
            let material = [
                ("task", self.brief.task()),
                ("member_verdicts", format!("## The members\n\n{verdicts}")),
            ];
            let ids: Vec<_> = sat.iter().map(|(member, _)| member.id.as_str()).collect();
            let prompt = self.brief.compose(CHAIR, prompt, &material, brief::RULING);
            let ruling = line.ask(&prompt, answer::ruling_schema(), 2, |value| {
                answer::ruling(value, &ids)
            })?;
            (opinion.verdict, opinion.forward) = (ruling.verdict, ruling.forward);
            opinion.summary = guard.said(&ruling.rationale, MAX_MESSAGE);
            if ruling.verdict == Verdict::Escalate {
                let message = format!(
                    "The chair asks for a maintainer's decision. {}",
                    opinion.summary
                );
                opinion.findings.push(
                    Finding::old("review/chair", Severity::Blocker, message)
                        .keyed(&case.fingerprint),
                );
            }
            Ok(())
        });
        // With its blocker set aside, the members' objections still stand.
        if let (Outcome::Ran { verdict }, Some(opinion)) =
            (&mut hearing.section.outcome, &hearing.opinion)
        {
            *verdict = opinion.verdict.min(Verdict::Bounce).max(*verdict);
        }
        hearing
    }

    /// The section of `qa` or `ui`, from the evidence.
    fn evidence(&self, member: &Member, label: &str) -> CheckResult {
        let judge = if member.id == QA {
            yoke_checks::qa::member
        } else {
            yoke_checks::ui::member
        };
        let found = if member.kind == Kind::Code {
            judge(self.brief.case)
        } else {
            Ok(None)
        };
        let mut section = match found {
            Ok(found) => found
                .unwrap_or_else(|| CheckResult::not_run(label, "nothing to check in this change")),
            Err(error) => CheckResult::could_not_run(
                label,
                self.brief.guard.said(&format!("{error:#}"), MAX_MESSAGE),
            ),
        };
        section.name = label.to_owned();
        self.waive(&mut section.findings);
        if section.verdict().is_some() && section.findings.iter().any(|finding| !finding.stands()) {
            section.outcome = match (
                Verdict::of(&section.findings),
                yoke_checks::ui::baselines_pending(&section),
            ) {
                (Verdict::Pass, Some(reason)) => Outcome::Waiting { reason },
                (verdict, _) => Outcome::Ran { verdict },
            };
        }
        section
    }

    /// A warning for each failed run of `qa` or `ui` that `plan` gives no seat.
    pub(crate) fn unheeded(&self, plan: &Plan) -> Vec<Finding> {
        let unseated = EVIDENCE_MEMBERS
            .into_iter()
            .filter(|id| plan.seats().all(|member| member.id != *id));
        let warnings = unseated.filter_map(|id| {
            let run = self.evidence(&Member::named(id), id);
            let worst = run
                .findings
                .iter()
                .filter(|finding| finding.severity >= Severity::Error)
                .max_by_key(|finding| finding.severity)?;
            let message = format!(
                "`{id}` has no seat on this change's council, so this does not block: {}",
                worst.message
            );
            Some(Finding::warning("review/unseated", message).keyed(&worst.id))
        });
        let mut warnings: Vec<_> = warnings.collect();
        self.waive(&mut warnings);
        warnings
    }

    fn waive(&self, findings: &mut [Finding]) {
        for finding in findings {
            finding.waived_by = self.memory.waived.get(&finding.id).cloned();
        }
    }

    /// The recorded answer to `question`, else the one that `form` pays for.
    fn consult(
        &self,
        id: &str,
        question: &str,
        form: impl FnOnce(&Line, &mut Opinion) -> Result<()>,
    ) -> Hearing {
        let Brief {
            case,
            subject,
            guard,
            ..
        } = self.brief;
        let (label, settings) = (subject.label(id), &case.policy.settings.council);
        let failed = |error: anyhow::Error| {
            CheckResult::could_not_run(&label, guard.said(&format!("{error:#}"), MAX_MESSAGE))
        };
        let model = match self.models.for_seat(id, settings) {
            Ok(Some(model)) => model,
            Ok(None) => return Hearing::of(id, CheckResult::not_run(&label, NO_MODEL)),
            Err(error) => return Hearing::of(id, failed(error)),
        };
        if subject.files.is_empty() && subject.id.is_empty() {
            return Hearing::of(id, CheckResult::not_run(&label, "the change is empty"));
        }
        let key = digest([
            &case.fingerprint,
            &subject.digest(),
            id,
            brief::SYSTEM,
            question,
            &model.name(),
        ]);
        if let Some(recorded) = self
            .memory
            .opinions
            .iter()
            .find(|old| old.key == key && !old.unfinished)
        {
            return Hearing {
                opinion: Some(recorded.clone()),
                ..Hearing::of(id, self.section(id, recorded))
            };
        }
        if let Some(hold) = &self.memory.hold {
            return Hearing::of(id, CheckResult::waiting(&label, hold));
        }
        let (system, files) = (&brief::system(case, guard), &case.change.after);
        let line = Line {
            model: &*model,
            settings,
            budget: self.budget,
            guard,
            files,
            system,
            spent: Mutex::default(),
        };
        let blank = Opinion::blank(&label, &key, &case.change.head.to_string(), &model.name());
        let mut opinion = Opinion {
            unfinished: false,
            ..blank.clone()
        };
        let formed = form(&line, &mut opinion);
        let tokens = line.spent();
        let (section, opinion) = match formed {
            Ok(()) => (
                self.section(id, &opinion),
                Some(Opinion { tokens, ..opinion }),
            ),
            Err(error) => (
                failed(error),
                (tokens.total() > 0).then_some(Opinion { tokens, ..blank }),
            ),
        };
        Hearing {
            id: id.to_owned(),
            section,
            opinion,
            fresh: true,
        }
    }

    /// An opinion as it counts now: after a rebase, and after waivers.
    fn section(&self, id: &str, opinion: &Opinion) -> CheckResult {
        let mut findings = ground::relocated(opinion, &self.brief.case.change);
        self.waive(&mut findings);
        let outcome = Outcome::Ran {
            verdict: review::verdict(id, &findings),
        };
        let rows = opinion.criteria.iter().map(|answer| {
            let criterion = self
                .brief
                .subject
                .criteria
                .iter()
                .find(|criterion| criterion.id == answer.id);
            let text = self
                .brief
                .guard
                .said(criterion.map_or("", |criterion| &criterion.text), 200);
            vec![
                answer.id.clone(),
                text,
                answer.status.name().to_owned(),
                answer.reason.clone(),
            ]
        });
        let table = (!opinion.criteria.is_empty()).then(|| Note::Table {
            title: "Acceptance criteria".to_owned(),
            header: ["Id", "Criterion", "Reviewer", "Why"]
                .map(str::to_owned)
                .into(),
            rows: rows.collect(),
        });
        let remarks = opinion.remarks.iter().map(|remark| Note::Text {
            text: format!("{}: {remark}", opinion.member),
        });
        CheckResult {
            findings,
            ..CheckResult::new(&opinion.member, outcome)
        }
        .with_notes(table.into_iter().chain(remarks).collect())
    }
}
