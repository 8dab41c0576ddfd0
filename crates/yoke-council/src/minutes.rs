//! Writes down a finished council: its sections, and Cloverleaf's council result.

use super::bench::Hearing;
use super::ground;
use super::step::{Conclusion, NO_MODEL, Plan};
use super::subject::Subject;
use yoke_core::domain::council::{CouncilResult, MemberResult, Role, SecurityResult};
use yoke_core::domain::text::count;
use yoke_core::domain::{CheckResult, Finding, Note, Outcome, Verdict};
use yoke_core::policy::council::{Aggregation, CHAIR, FINAL_GATE, Member, SECURITY, TASK_REVIEW};

pub(super) struct Minutes<'a> {
    pub subject: &'a Subject<'a>,
    pub plan: Plan,
    pub hearings: Vec<Hearing>,
    pub conclusion: Conclusion,
}

pub(super) fn find<'a>(hearings: &'a [Hearing], id: &str) -> Option<&'a Hearing> {
    hearings.iter().find(|hearing| hearing.id == id)
}

/// The members that gave a verdict, in the plan's order.
pub(super) fn sat<'a>(plan: &'a Plan, hearings: &'a [Hearing]) -> Vec<(&'a Member, &'a Hearing)> {
    let heard = plan
        .seats()
        .filter_map(|member| Some((member, find(hearings, &member.id)?)));
    heard
        .filter(|(_, hearing)| hearing.section.verdict().is_some())
        .collect()
}

/// Gives a finding that repeats an earlier member's, at the same severity, that one's id and waiver: it is
/// then shown once, and one waiver serves both. Says whether it changed any.
pub(super) fn link_repeats(findings: &mut [Finding], earlier: &[Hearing]) -> bool {
    let mut linked = false;
    for finding in findings
        .iter_mut()
        .filter(|finding| finding.rule.starts_with("review/") && finding.stands())
    {
        let mut others = earlier.iter().flat_map(|hearing| &hearing.section.findings);
        let same = |other: &&Finding| {
            other.rule.starts_with("review/")
                && other.severity == finding.severity
                && ground::repeats(other, finding)
        };
        if let Some(other) = others.find(same) {
            *finding = other.clone();
            linked = true;
        }
    }
    linked
}

impl Minutes<'_> {
    /// The council's own section, then one for each seat. Only the first can be decisive.
    pub(crate) fn sections(&self) -> Vec<CheckResult> {
        let decisive = self.subject.gate == TASK_REVIEW;
        let outcome = if decisive {
            &self.conclusion.outcome
        } else {
            &self.conclusion.finding
        };
        let notes = self
            .notes()
            .into_iter()
            .map(|text| Note::Text { text })
            .collect();
        let mut sections = vec![
            CheckResult {
                decisive,
                ..CheckResult::new(self.subject.label("council"), outcome.clone())
            }
            .with_notes(notes),
        ];
        let mut ids: Vec<_> = self.plan.seats().map(|member| member.id.as_str()).collect();
        ids.extend(find(&self.hearings, CHAIR).map(|_| CHAIR));
        let forward = self.forward();
        ids.sort_by_key(|id| {
            forward
                .iter()
                .position(|first| first == id)
                .unwrap_or(usize::MAX)
        });
        for id in ids {
            let unheard = || {
                CheckResult::not_run(self.subject.label(id), "the council ended before its turn")
            };
            let mut section =
                find(&self.hearings, id).map_or_else(unheard, |hearing| hearing.section.clone());
            let shown = |finding: &Finding| {
                sections
                    .iter()
                    .flat_map(|it| &it.findings)
                    .any(|it| it.id == finding.id)
            };
            let (repeated, own): (Vec<_>, _) = section.findings.into_iter().partition(shown);
            section.findings = own;
            let ids: Vec<_> = repeated.iter().map(|finding| finding.id.as_str()).collect();
            if !ids.is_empty() {
                section.notes.push(Note::Text {
                    text: format!("{} also raises {}.", section.name, ids.join(", ")),
                });
            }
            sections.push(CheckResult {
                decisive: false,
                role: decisive.then_some(Role::of(id)),
                ..section
            });
        }
        sections
    }

    fn forward(&self) -> &[String] {
        let ruling = find(&self.hearings, CHAIR).and_then(|chair| chair.opinion.as_ref());
        ruling.map_or(&[], |ruling| &ruling.forward)
    }

    fn rationale(&self) -> String {
        let ruling = find(&self.hearings, CHAIR).and_then(Hearing::summary);
        let rationale = &self.conclusion.rationale;
        ruling.map_or_else(
            || rationale.clone(),
            |ruling| format!("{rationale} The chair: {ruling}"),
        )
    }

    /// The members that would have sat, had there been a model.
    fn unseated(&self) -> Vec<&str> {
        let no_model = |hearing: &&Hearing| matches!(&hearing.section.outcome, Outcome::NotRun { reason } if reason == NO_MODEL);
        self.hearings
            .iter()
            .filter(no_model)
            .map(|hearing| hearing.id.as_str())
            .collect()
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let unseated = self.unseated();
        if self.subject.gate == TASK_REVIEW && !unseated.is_empty() {
            notes.push(format!(
                "No model is set up, so the approver stands in for: {}.",
                unseated.join(", ")
            ));
            if self.plan.guard.is_some() && unseated.contains(&SECURITY) {
                notes.push("This is a high-security change, and the security member did not sit. Approve it only after your own security review.".to_owned());
            }
        }
        let Outcome::Ran { verdict } = self.conclusion.finding else {
            return notes;
        };
        let sat = sat(&self.plan, &self.hearings);
        let objected = sat
            .iter()
            .any(|(_, hearing)| hearing.section.verdict() != Some(Verdict::Pass));
        let vetoed = matches!(
            self.plan.aggregation,
            Aggregation::AnyVeto | Aggregation::Unanimous
        ) && objected;
        let (name, rationale) = (self.subject.label("council"), self.rationale());
        if self.plan.advisory
            && self.conclusion.outcome
                == (Outcome::Ran {
                    verdict: Verdict::Pass,
                })
        {
            notes.push(format!(
                "The {name} is advisory and blocks nothing. Its verdict is {}: {rationale}",
                verdict.name()
            ));
        } else if verdict == Verdict::Pass && objected {
            notes.push(format!(
                "The {name} passes over an objection, whose findings do not block: {rationale}"
            ));
        } else if verdict == Verdict::Bounce && !vetoed {
            notes.push(format!("The {name} bounces: {rationale}"));
        }
        notes
    }

    /// `None` unless the council came to a verdict, or was left to the approver.
    pub(crate) fn result(&self) -> Option<CouncilResult> {
        let review = self.subject.gate == TASK_REVIEW;
        let final_verdict = match self.conclusion.finding {
            Outcome::Ran { verdict } => verdict,
            Outcome::NotRun { .. } if review => Verdict::Pass,
            _ => return None,
        };
        let members =
            sat(&self.plan, &self.hearings)
                .into_iter()
                .filter_map(|(member, hearing)| {
                    let blocking = member.blocking
                        || self
                            .plan
                            .guard
                            .as_ref()
                            .is_some_and(|guard| guard.id == member.id);
                    Some(MemberResult {
                        member: member.id.clone(),
                        verdict: hearing.section.verdict()?,
                        blocking,
                        weight: member.weight,
                    })
                });
        let walk: &[&str] = match (self.subject.gate, final_verdict) {
            (TASK_REVIEW, _) if self.plan.advisory => &["council"],
            (TASK_REVIEW, Verdict::Pass) => &["council", "final-gate"],
            (TASK_REVIEW, Verdict::Bounce) => &["council", "implementing"],
            (TASK_REVIEW, Verdict::Escalate) => &["council", "escalated"],
            (FINAL_GATE, _) => &["final-gate"],
            _ => &["gate-pending"],
        };
        let stand_in = if self.unseated().is_empty() {
            ""
        } else {
            " No model is set up; the approver stands in."
        };
        let chaired = self.plan.aggregation == Aggregation::Chair;
        Some(CouncilResult {
            gate: self.subject.gate.to_owned(),
            mode: self.plan.advisory.then(|| "advisory".to_owned()),
            final_verdict,
            rule: serde_json::json!(self.plan.aggregation),
            rationale: self.rationale() + stand_in,
            members: members.collect(),
            walk: walk.iter().map(|status| (*status).to_owned()).collect(),
            walk_note: (!review)
                .then(|| self.subject.id.clone())
                .filter(|id| !id.is_empty()),
            forward: chaired.then(|| {
                if final_verdict == Verdict::Bounce {
                    self.forward().to_vec()
                } else {
                    Vec::new()
                }
            }),
            security: review.then(|| self.security()),
        })
    }

    fn security(&self) -> SecurityResult {
        let section = find(&self.hearings, SECURITY).map(|hearing| &hearing.section);
        let verdict = section.and_then(CheckResult::verdict);
        let waived = section.map_or(0, |section| {
            section
                .findings
                .iter()
                .filter(|finding| !finding.stands())
                .count()
        });
        let escalated = self.conclusion.finding
            == Outcome::Ran {
                verdict: Verdict::Escalate,
            };
        let basis = match (verdict, section.map(|section| &section.outcome)) {
            (Some(Verdict::Pass), _) if waived > 0 => {
                format!(
                    "The security member passed the change once a maintainer had waived {}.",
                    count(waived, "finding")
                )
            }
            (Some(Verdict::Pass), _) => "The security member passed the change.".to_owned(),
            (Some(_), _) => "The security member objected.".to_owned(),
            (None, Some(Outcome::NotRun { .. })) => {
                "The security member did not sit: no model is set up. The approver is told so, and stands in."
                    .to_owned()
            }
            (None, Some(_)) => "The security member had a seat, and gave no verdict.".to_owned(),
            _ if self.plan.seats().all(|member| member.id != SECURITY) => {
                "The security member had no seat: this is no high-security change.".to_owned()
            }
            _ if escalated => "The security member did not sit: an escalation ended the council.".to_owned(),
            _ => "The security member did not sit: a bounce in an earlier round ended the council.".to_owned(),
        };
        let passed = self.conclusion.outcome
            == Outcome::Ran {
                verdict: Verdict::Pass,
            };
        SecurityResult {
            member_verdict: verdict.map_or("absent", Verdict::name).to_owned(),
            gating_verdict_set: verdict
                .filter(|verdict| *verdict == Verdict::Pass && passed && self.plan.guard.is_some()),
            basis,
        }
    }
}
