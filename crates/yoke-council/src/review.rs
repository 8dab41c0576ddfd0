//! One member's paid review: each part of the diff is read, then the claims are tied to the change,
//! merged, and put to a second call.

use crate::answer::{self, CriterionAnswer, MemberAnswer, WrittenAnswer, WrittenRefutation};
use crate::citations::{Citations, CitedFinding, MAX_MESSAGE};
use crate::conversation::{ModelClient, Retry};
use crate::diff_view::DiffView;
use crate::dropped::{self, Dropped};
use crate::parallel::map_in_parallel;
use crate::prompt::{self, Piece, PromptWriter};
use crate::schema::strict_schema;
use crate::{provider, repeats};
use anyhow::Result;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use yoke_core::domain::council::{Assessment, Met, Opinion, Role};
use yoke_core::domain::text::count;
use yoke_core::domain::{Finding, Severity, Verdict};
use yoke_core::policy::council::Member;
use yoke_plans::work::Criterion;

/// Of more findings, the worst are kept.
const MAX_FINDINGS: usize = 40;
/// Of more claims in one answer, only the worst are looked up in the change.
const MAX_CLAIMS: usize = 400;
/// Blocking findings past this many count with no second call.
const MAX_VERIFIED: usize = 12;
/// Of more files, a later review takes the rest to have changed.
const MAX_SEEN: usize = 300;
/// How many requests one member has under way.
const MAX_REQUESTS: usize = 4;
const MAX_REASON: usize = 300;

/// What a finding of this severity means for a member's verdict.
pub(crate) fn severity_weight(role: Role, severity: Severity) -> Verdict {
    if role == Role::Security && severity == Severity::Warning {
        return Verdict::Bounce;
    }
    severity.verdict()
}

fn weight(role: Role, finding: &Finding) -> Verdict {
    if finding.waived_by.is_some() {
        Verdict::Pass
    } else if dropped::is_dropped(finding) {
        // Its severity already says whose it is.
        finding.severity.verdict()
    } else {
        severity_weight(role, finding.severity)
    }
}

/// The verdict of a member with these findings.
pub(crate) fn verdict<'a>(role: Role, findings: impl IntoIterator<Item = &'a Finding>) -> Verdict {
    let weights = findings.into_iter().map(|finding| weight(role, finding));
    weights.max().unwrap_or(Verdict::Pass)
}

pub(crate) struct Review<'a> {
    pub member: &'a Member,
    pub instructions: &'a str,
    pub writer: &'a PromptWriter<'a>,
    pub view: &'a DiffView<'a>,
    pub client: &'a ModelClient<'a>,
    pub evidence: String,
    /// The member's opinion of an earlier push.
    pub earlier: Option<&'a Opinion>,
    pub waived: &'a BTreeMap<String, String>,
}

impl Review<'_> {
    pub(crate) fn fill_in(&self, opinion: &mut Opinion) -> Result<()> {
        let answers = self.ask_each_part()?;
        let label = opinion.member.clone();
        let citations = Citations {
            view: self.view,
            sanitizer: self.writer.sanitizer,
            criteria: self.writer.subject.criteria,
            label: &label,
            fingerprint: &self.writer.input.fingerprint,
        };

        let mut findings = Vec::new();
        let mut dropped = Dropped::default();
        for (part, answer) in answers.iter().enumerate() {
            for cited in self.cite(&citations, answer, &mut dropped) {
                findings.push(CitedFinding { part, ..cited });
            }
        }
        if let Some(remark) = dropped.remark() {
            opinion.remarks.push(remark);
            opinion.dropped = Some(dropped.len());
        }
        if self.role() == Role::Reviewer {
            findings.extend(assess_criteria(&citations, &answers, opinion));
        }

        let mut findings = repeats::merge(findings);
        if findings.len() > MAX_FINDINGS {
            let surplus = count(findings.len() - MAX_FINDINGS, "finding");
            let remark = format!("{surplus} past the worst {MAX_FINDINGS} left out.");
            opinion.remarks.push(remark);
            findings.truncate(MAX_FINDINGS);
        }
        if self.client.settings.verify {
            self.remove_refuted(&citations, &mut findings, opinion);
        }
        for cited in findings {
            if let Some(anchor) = cited.anchor {
                opinion.anchors.insert(cited.finding.id.clone(), anchor);
            }
            opinion.findings.push(cited.finding);
        }
        // After the second call, which could only refute it for not being in the code.
        if let Some(severity) = dropped.severity(self.role(), &opinion.findings) {
            let finding = citations.dropped(severity, &dropped.text(&label));
            opinion.findings.push(finding);
        }

        opinion.verdict = verdict(self.role(), &opinion.findings);
        opinion.summary = self.summary(&answers, opinion);
        for shown in self.view.files.iter().take(MAX_SEEN) {
            opinion.seen.push(prompt::short_digest(shown.file));
        }
        for remark in self.view.remarks() {
            let remark = self.writer.sanitizer.line(&remark, 2000);
            opinion.remarks.push(remark);
        }
        Ok(())
    }

    fn role(&self) -> Role {
        self.member.role()
    }

    fn ask_each_part(&self) -> Result<Vec<MemberAnswer>> {
        let writer = self.writer;
        let history = match self.earlier {
            Some(earlier) => writer.history(earlier, self.view, self.waived),
            None => String::new(),
        };
        let task = writer.task();
        let mut questions = Vec::new();
        let mut tokens = 0;
        for part in 0..self.view.parts.len() {
            let material = [
                Piece::new("task", task.clone()),
                Piece::new("evidence", self.evidence.clone()),
                Piece::new("history", history.clone()),
                Piece::new("diff", writer.diff(self.view, part)),
            ];
            let question = writer.compose(
                &self.member.id,
                self.instructions,
                &material,
                prompt::ANSWER,
            );
            tokens += provider::estimate_tokens(self.client.system.len() + question.len());
            questions.push(question);
        }
        // Half a review is worth nothing, so none starts that the budget cannot finish.
        self.client.budget.ensure_left(tokens)?;

        let mut answers = Vec::new();
        // In batches, so that a failure stops the rest from being paid for.
        for batch in questions.chunks(MAX_REQUESTS) {
            for answer in map_in_parallel(batch, MAX_REQUESTS, |question| self.ask(question)) {
                answers.push(answer?);
            }
        }
        Ok(answers)
    }

    fn ask(&self, question: &str) -> Result<MemberAnswer> {
        let schema = strict_schema::<WrittenAnswer>();
        self.client
            .ask(question, schema, Retry::Once, answer::read_member_answer)
    }

    /// The findings of one answer that can be tied to the change. The others go to `dropped`.
    fn cite(
        &self,
        citations: &Citations,
        answer: &MemberAnswer,
        dropped: &mut Dropped,
    ) -> Vec<CitedFinding> {
        let dropped_before = dropped.len();
        let mut claims: Vec<_> = answer.claims.iter().collect();
        claims.sort_by_key(|claim| Reverse(claim.severity));
        let mut cited = Vec::new();
        for (index, claim) in claims.into_iter().enumerate() {
            if index < MAX_CLAIMS
                && let Some(finding) = citations.cite(claim)
            {
                cited.push(finding);
            } else {
                dropped.add_claim(claim.severity, claim.message.clone());
            }
        }

        // Only the reviewer is asked about the criteria.
        let mut has_unmet = false;
        for said in &answer.criteria {
            if self.role() != Role::Reviewer || said.status != Met::No {
                continue;
            }
            if citations.criterion(&said.name).is_some() {
                has_unmet = true;
            } else {
                let text = format!("Criterion {} is not met: {}", said.name, said.reason);
                dropped.add_claim(Severity::Error, text);
            }
        }

        let findings = cited.iter().map(|cited| &cited.finding);
        let is_backed = has_unmet || verdict(self.role(), findings) != Verdict::Pass;
        if answer.verdict == Verdict::Pass || is_backed {
            return cited;
        }
        // The member objects, and no blocking finding says why. Milder findings are taken for its
        // reasons, unless the stakes are high.
        let is_grave = answer.verdict == Verdict::Escalate || self.role() == Role::Security;
        if dropped.len() > dropped_before {
            dropped.add_verdict(answer.verdict, &answer.summary);
        } else if cited.is_empty() || is_grave {
            cited.push(citations.objection(answer.verdict, &answer.summary));
        }
        cited
    }

    /// Puts each blocking finding to a second call, and removes those that it refutes.
    fn remove_refuted(
        &self,
        citations: &Citations,
        findings: &mut Vec<CitedFinding>,
        opinion: &mut Opinion,
    ) {
        let blocking = findings.iter().filter(|cited| self.blocks(&cited.finding));
        let doubted: Vec<_> = blocking.take(MAX_VERIFIED).collect();
        let reasons = map_in_parallel(&doubted, MAX_REQUESTS, |cited| self.refute(cited));

        let mut refuted = Vec::new();
        for (cited, reason) in doubted.into_iter().zip(reasons) {
            let Some(reason) = reason else { continue };
            let reason = self.writer.sanitizer.line(&reason, MAX_REASON);
            let finding = &cited.finding;
            opinion.remarks.push(format!(
                "A second look refuted the {}: {reason}",
                prompt::severity_and_place(finding)
            ));
            // A refuted "not met" does not show that the criterion is met.
            if finding.path.is_none()
                && let Some(text) = &finding.excerpt
                && let Some(criterion) = citations.criterion(text)
            {
                for assessment in &mut opinion.criteria {
                    if assessment.id == criterion.id {
                        assessment.status = Met::Unknown;
                        assessment.reason = reason.clone();
                    }
                }
            }
            refuted.push(finding.id.clone());
        }
        findings.retain(|cited| !refuted.contains(&cited.finding.id));
    }

    fn blocks(&self, finding: &Finding) -> bool {
        weight(self.role(), finding) != Verdict::Pass && !self.waived.contains_key(&finding.id)
    }

    /// The reason, if a second call clearly refutes the finding. After any failure, it still counts.
    fn refute(&self, cited: &CitedFinding) -> Option<String> {
        let writer = self.writer;
        let claim = format!(
            "{}\nquote: {}",
            prompt::describe_finding(&cited.finding),
            cited.finding.excerpt.as_deref().unwrap_or("")
        );
        let claim = writer.sanitizer.block("claim", &claim);
        let material = [
            Piece::new("task", writer.task()),
            Piece::new("diff", writer.diff(self.view, cited.part)),
            Piece::new("claim", format!("## The claim\n\n{claim}")),
        ];
        let question = writer.compose("verifier", prompt::VERIFIER, &material, "");
        let schema = strict_schema::<WrittenRefutation>();
        match self
            .client
            .ask(&question, schema, Retry::Never, answer::read_refutation)
        {
            Ok(reason) => reason,
            Err(_) => {
                tracing::info!(finding = %cited.finding.id, "the second call failed, so the finding is kept");
                None
            }
        }
    }

    /// The member's own summary, if that still speaks of the opinion's verdict.
    fn summary(&self, answers: &[MemberAnswer], opinion: &Opinion) -> String {
        // Reversed, so that the first of equally bad answers is taken.
        if let Some(worst) = answers.iter().rev().max_by_key(|answer| answer.verdict)
            && worst.verdict == opinion.verdict
            && !worst.summary.trim().is_empty()
        {
            return self.writer.sanitizer.line(&worst.summary, MAX_MESSAGE);
        }
        let mut findings = opinion.findings.iter();
        match findings.find(|finding| weight(self.role(), finding) != Verdict::Pass) {
            Some(blocking) => blocking.message.clone(),
            None => "No blocking finding.".to_owned(),
        }
    }
}

/// Answers every criterion in `opinion`, and gives a finding for each that is not met.
fn assess_criteria(
    citations: &Citations,
    answers: &[MemberAnswer],
    opinion: &mut Opinion,
) -> Vec<CitedFinding> {
    // Over the parts of a split diff, the first of the greatest answers holds.
    let mut decisive: BTreeMap<&str, (usize, &CriterionAnswer)> = BTreeMap::new();
    for (part, answer) in answers.iter().enumerate() {
        for said in &answer.criteria {
            let Some(Criterion { id, .. }) = citations.criterion(&said.name) else {
                continue;
            };
            let (kept_part, kept) = decisive.entry(id).or_insert((part, said));
            if said.status > kept.status {
                *kept_part = part;
                *kept = said;
            }
        }
    }

    let mut unmet = Vec::new();
    for criterion in citations.criteria {
        let mut assessment = Assessment {
            id: criterion.id.clone(),
            status: Met::Unknown,
            reason: String::new(),
        };
        if let Some(&(part, said)) = decisive.get(criterion.id.as_str()) {
            assessment.status = said.status;
            assessment.reason = citations.sanitizer.line(&said.reason, MAX_REASON);
            if said.status == Met::No {
                let cited = citations.unmet(criterion, Severity::Error, &said.reason);
                unmet.push(CitedFinding { part, ..cited });
            }
        }
        opinion.criteria.push(assessment);
    }
    unmet
}
