//! Writes down a finished council: its results for the report, and Cloverleaf's council result.

use crate::procedure::{Conclusion, ESCALATE, PASS, Plan};
use crate::reviewers::{self, MemberReview};
use crate::subject::{Gate, Subject};
use std::collections::HashSet;
use yoke_core::domain::council::{CouncilResult, MemberResult, Role, SecurityResult};
use yoke_core::domain::text::count;
use yoke_core::domain::{CheckResult, Note, Outcome, Verdict};
use yoke_core::policy::council::{Aggregation, CHAIR, SECURITY};

pub(crate) struct CouncilReport<'a> {
    pub subject: &'a Subject<'a>,
    pub plan: &'a Plan,
    pub reviews: &'a [MemberReview],
    pub conclusion: &'a Conclusion,
}

impl CouncilReport<'_> {
    /// The council's own result: the only one that can be decisive.
    pub(crate) fn overall(&self) -> CheckResult {
        let outcome = if self.is_decisive() {
            &self.conclusion.outcome
        } else {
            &self.conclusion.opinion
        };
        let mut result = CheckResult::new(self.subject.label("council"), outcome.clone());
        result.decisive = self.is_decisive();
        for text in self.absence_notes().into_iter().chain(self.vote_note()) {
            result.notes.push(Note::Text { text });
        }
        result
    }

    /// One result for each member. A finding that several raise is shown with the first of them.
    pub(crate) fn members(&self) -> Vec<CheckResult> {
        let mut results = Vec::new();
        let mut shown = HashSet::new();
        for id in self.reading_order() {
            let mut result = match reviewers::by_id(self.reviews, id) {
                Some(review) => review.result.clone(),
                None => {
                    let label = self.subject.label(id);
                    CheckResult::not_run(label, "the council ended before its turn")
                }
            };
            result.decisive = false;
            if self.is_decisive() {
                result.role = Some(Role::of(id));
            }
            let repeated: Vec<_> = result
                .findings
                .extract_if(.., |finding| shown.contains(&finding.id))
                .map(|finding| finding.id)
                .collect();
            if !repeated.is_empty() {
                let text = format!("{} also raises {}.", result.name, repeated.join(", "));
                result.notes.push(Note::Text { text });
            }
            shown.extend(result.findings.iter().map(|finding| finding.id.clone()));
            results.push(result);
        }
        results
    }

    /// `None` unless the council came to a verdict, or was left to the approver.
    pub(crate) fn cloverleaf_result(&self) -> Option<CouncilResult> {
        let final_verdict = match self.conclusion.opinion {
            Outcome::Ran { verdict } => verdict,
            Outcome::NotRun { .. } if self.is_decisive() => Verdict::Pass,
            _ => return None,
        };
        let statuses = self.status_walk(final_verdict).iter();
        let mut result = CouncilResult {
            gate: self.subject.gate.key().to_owned(),
            mode: None,
            final_verdict,
            rule: serde_json::json!(self.plan.aggregation),
            rationale: self.rationale(),
            members: self.member_results(),
            walk: statuses.map(|status| status.to_string()).collect(),
            walk_note: None,
            forward: None,
            security: None,
        };
        if self.plan.advisory {
            result.mode = Some("advisory".to_owned());
        }
        if !self.without_model().is_empty() {
            result.rationale += " No model is set up; the review is left to the approver.";
        }
        if self.plan.aggregation == Aggregation::Chair {
            result.forward = Some(match final_verdict {
                Verdict::Bounce => self.forwarded().to_vec(),
                Verdict::Pass | Verdict::Escalate => Vec::new(),
            });
        }
        if self.is_decisive() {
            result.security = Some(self.security_result());
        } else if !self.subject.id.is_empty() {
            result.walk_note = Some(self.subject.id.clone());
        }
        Some(result)
    }

    fn is_decisive(&self) -> bool {
        self.subject.gate == Gate::Review
    }

    fn chair(&self) -> Option<&MemberReview> {
        reviewers::by_role(self.reviews, Role::Chair)
    }

    /// The members whose findings the chair wants read first.
    fn forwarded(&self) -> &[String] {
        match self.chair().and_then(|chair| chair.opinion.as_ref()) {
            Some(ruling) => &ruling.forward,
            None => &[],
        }
    }

    fn reading_order(&self) -> Vec<&str> {
        let members = self.plan.members().into_iter();
        let mut ids: Vec<_> = members.map(|member| member.id.as_str()).collect();
        if self.chair().is_some() {
            ids.push(CHAIR);
        }
        let forwarded = self.forwarded();
        ids.sort_by_key(|id| {
            let position = forwarded.iter().position(|first| first == id);
            position.unwrap_or(usize::MAX)
        });
        ids
    }

    fn rationale(&self) -> String {
        let rationale = &self.conclusion.rationale;
        match self.chair().and_then(MemberReview::summary) {
            Some(ruling) => format!("{rationale} The chair: {ruling}"),
            None => rationale.clone(),
        }
    }

    /// The members that would have reviewed, had there been a model.
    fn without_model(&self) -> Vec<&str> {
        let absent = self.reviews.iter().filter(|review| review.lacks_model());
        absent.map(|review| review.id.as_str()).collect()
    }

    fn absence_notes(&self) -> Vec<String> {
        let absent = self.without_model();
        if !self.is_decisive() || absent.is_empty() {
            return Vec::new();
        }
        let mut notes = vec![format!(
            "No model is set up, so the approver reviews in place of: {}.",
            absent.join(", ")
        )];
        if let Some(security) = &self.plan.required
            && absent.contains(&security.id.as_str())
        {
            notes.push("This is a high-security change, and the security member did not review it. Approve it only after your own security review.".to_owned());
        }
        notes
    }

    /// Explains the verdict, where the members' own results do not make it plain.
    fn vote_note(&self) -> Option<String> {
        let Outcome::Ran { verdict } = self.conclusion.opinion else {
            return None;
        };
        let votes = reviewers::votes(self.plan, self.reviews);
        let objected = votes.iter().any(|vote| vote.verdict != Verdict::Pass);
        let vetoed = objected && self.plan.has_veto();
        let name = self.subject.label("council");
        let rationale = self.rationale();
        if self.plan.advisory && self.conclusion.outcome == PASS {
            return Some(format!(
                "The {name} is advisory and blocks nothing. Its verdict is {}: {rationale}",
                verdict.name()
            ));
        }
        match verdict {
            Verdict::Pass if objected => Some(format!(
                "The {name} passes over an objection, whose findings do not block: {rationale}"
            )),
            Verdict::Bounce if !vetoed => Some(format!("The {name} bounces: {rationale}")),
            _ => None,
        }
    }

    fn member_results(&self) -> Vec<MemberResult> {
        let required = self.plan.required.as_ref().map(|member| &member.id);
        let mut results = Vec::new();
        for vote in reviewers::votes(self.plan, self.reviews) {
            results.push(MemberResult {
                member: vote.member.id.clone(),
                verdict: vote.verdict,
                blocking: vote.member.blocking || required == Some(&vote.member.id),
                weight: vote.member.weight,
            });
        }
        results
    }

    /// The Cloverleaf statuses that the item goes through.
    fn status_walk(&self, verdict: Verdict) -> &'static [&'static str] {
        match (self.subject.gate, verdict) {
            (Gate::Review, _) if self.plan.advisory => &["council"],
            (Gate::Review, Verdict::Pass) => &["council", "final-gate"],
            (Gate::Review, Verdict::Bounce) => &["council", "implementing"],
            (Gate::Review, Verdict::Escalate) => &["council", "escalated"],
            (Gate::Final, _) => &["final-gate"],
            (Gate::TaskBatch | Gate::Strategy, _) => &["gate-pending"],
        }
    }

    fn security_result(&self) -> SecurityResult {
        let review = reviewers::by_role(self.reviews, Role::Security);
        let verdict = review.and_then(|review| review.result.verdict());
        let earned = verdict == Some(Verdict::Pass)
            && self.conclusion.outcome == PASS
            && self.plan.required.is_some();
        SecurityResult {
            member_verdict: verdict.map_or("absent", Verdict::name).to_owned(),
            gating_verdict_set: earned.then_some(Verdict::Pass),
            basis: match review {
                Some(review) => what_security_said(&review.result),
                None => self.why_security_was_not_asked().to_owned(),
            },
        }
    }

    fn why_security_was_not_asked(&self) -> &'static str {
        if self.plan.member(SECURITY).is_none() {
            "The security member was not asked: this is no high-security change."
        } else if self.conclusion.opinion == ESCALATE {
            "The security member did not review it: an escalation ended the council."
        } else {
            "The security member did not review it: a bounce in an earlier round ended the council."
        }
    }
}

fn what_security_said(result: &CheckResult) -> String {
    let findings = result.findings.iter();
    let waived = findings.filter(|found| found.waived_by.is_some()).count();
    match result.outcome {
        PASS if waived > 0 => format!(
            "The security member passed the change once a maintainer had waived {}.",
            count(waived, "finding")
        ),
        PASS => "The security member passed the change.".to_owned(),
        Outcome::Ran { .. } => "The security member objected.".to_owned(),
        Outcome::NotRun { .. } => {
            "The security member did not review it: no model is set up. The approver is told so, and reviews it instead."
                .to_owned()
        }
        Outcome::Waiting { .. } | Outcome::CouldNotRun { .. } => {
            "The security member was asked, and gave no verdict.".to_owned()
        }
    }
}
