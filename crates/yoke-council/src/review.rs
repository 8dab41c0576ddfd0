//! One member's paid review: each part of the diff is read, then the claims are tied to the code,
//! put to a second call, and merged.

use crate::answer::{self, MemberAnswer, WrittenAnswer};
use crate::citations::{Citations, CitedFinding, MAX_MESSAGE};
use crate::conversation::{ModelClient, Question, Retry};
use crate::criteria;
use crate::diff_view::DiffView;
use crate::dropped::{self, Dropped};
use crate::follow_up::{self, FollowUp};
use crate::parallel::map_in_parallel;
use crate::prompt::{self, Piece, PromptWriter};
use crate::reading::Reading;
use crate::schema::strict_schema;
use crate::verifier::Verifier;
use crate::{placing, provider, repeats};
use anyhow::Result;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use yoke_core::domain::council::{Met, Opinion, Role};
use yoke_core::domain::text::count;
use yoke_core::domain::{Finding, Severity, Verdict};
use yoke_core::policy::council::Member;

/// Of more findings, the worst are kept.
const MAX_FINDINGS: usize = 40;
/// Of more claims in one answer, only the worst are looked up in the change.
pub(crate) const MAX_CLAIMS: usize = 400;
/// Of more files, a later push is reviewed whole.
const MAX_REMEMBERED: usize = 300;
/// How many requests one member has under way.
pub(crate) const MAX_REQUESTS: usize = 4;
pub(crate) const MAX_REASON: usize = 300;
/// The bytes of related code for a part, and for one of a follow-up.
const RELATED: usize = 20_000;
const RELATED_AGAIN: usize = 5000;
/// A follow-up of fewer bytes has `FEW_LOOK_UPS`.
const SMALL_FOLLOW_UP: usize = 10_000;
pub(crate) const FEW_LOOK_UPS: usize = 3;

/// What a finding of this severity means for a member's verdict.
pub(crate) fn severity_weight(role: Role, severity: Severity) -> Verdict {
    if role == Role::Security && severity == Severity::Warning {
        return Verdict::Bounce;
    }
    severity.verdict()
}

pub(crate) fn weight(role: Role, finding: &Finding) -> Verdict {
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
    /// After an error, `opinion` holds the findings of the parts that were read.
    pub(crate) fn fill_in(&self, opinion: &mut Opinion) -> Result<()> {
        let blank = opinion.clone();
        if let Some(earlier) = self.earlier
            && earlier.basis == opinion.basis
            && let Some(follow_up) = FollowUp::new(self.writer, self.view, earlier)
        {
            self.read(Some(&follow_up), opinion)?;
            if !self.lost_a_finding(earlier, opinion) {
                return Ok(());
            }
            *opinion = blank;
        }
        self.read(None, opinion)
    }

    /// Whether a follow-up left out a blocking finding on a file that is as it
    /// was. Its cause may lie in code that the member was not shown again.
    fn lost_a_finding(&self, earlier: &Opinion, now: &Opinion) -> bool {
        for old in earlier.findings.iter().filter(|it| follow_up::is_open(it)) {
            if let Some(path) = &old.path
                && earlier.read.get(path) == now.read.get(path)
                && weight(self.role(), old) != Verdict::Pass
                && !self.waived.contains_key(&old.id)
                && !now.findings.iter().any(|new| new.id == old.id)
            {
                return true;
            }
        }
        false
    }

    fn read(&self, follow_up: Option<&FollowUp>, opinion: &mut Opinion) -> Result<()> {
        let reading = Reading::new(self.writer, self.view, follow_up, self.room());
        let label = opinion.member.clone();
        let citations = Citations {
            view: self.view,
            head: &self.writer.input.change.after,
            gone: self.gone_lines(&reading.edits),
            sanitizer: self.writer.sanitizer,
            criteria: self.writer.subject.criteria,
            label: &label,
            fingerprint: &self.writer.input.fingerprint,
        };
        let questions = self.questions(&reading)?;
        let (answers, outcome) = self.ask_each(&questions, &citations);

        let mut findings = Vec::new();
        let mut dropped = Dropped::default();
        for (part, answer) in &answers {
            for cited in self.cite(&citations, answer, &mut dropped) {
                findings.push(CitedFinding {
                    part: *part,
                    ..cited
                });
            }
        }
        if let Some(remark) = dropped.remark() {
            opinion.remarks.push(remark);
            opinion.dropped = Some(dropped.len());
        }
        if self.role() == Role::Reviewer {
            findings.extend(criteria::assess(&citations, &answers, opinion));
            if let Some(earlier) = self.earlier
                && reading.is_follow_up
            {
                criteria::keep_met(earlier, opinion);
            }
        }

        let mut findings = repeats::distinct(findings);
        if self.client.settings.verify && outcome.is_ok() {
            let verifier = Verifier {
                review: self,
                reading: &reading,
            };
            verifier.remove_refuted(&citations, &mut findings, opinion);
        }
        keep(repeats::merge(findings), opinion);
        // After the second call, which could only refute it for not being in the code.
        if dropped.len() > 0 {
            let severity = dropped.severity(self.role(), &opinion.findings);
            let severity = severity.unwrap_or(Severity::Warning);
            let finding = citations.dropped(severity, &dropped.text(&label));
            opinion.findings.push(finding);
        }
        outcome?;

        if !reading.unread.is_empty() {
            let finding = citations.unread(&reading.unread_names());
            opinion.findings.push(finding);
        }
        opinion.verdict = verdict(self.role(), &opinion.findings);
        opinion.summary = self.summary(&answers, opinion);
        self.note_what_was_read(&reading, opinion);
        Ok(())
    }

    /// Without those that it objected to: a finding that only repeats such a quote is stale.
    fn gone_lines<'e>(&self, edits: &'e str) -> Vec<&'e str> {
        let earlier = self.earlier.iter().flat_map(|opinion| &opinion.findings);
        let quoted: Vec<_> = earlier
            .flat_map(|it| it.excerpt.iter().flat_map(|it| it.lines()))
            .collect();
        let removed = edits.lines().filter_map(|line| line.strip_prefix('-'));
        removed.filter(|line| !quoted.contains(line)).collect()
    }

    pub(crate) fn role(&self) -> Role {
        self.member.role()
    }

    fn note_what_was_read(&self, reading: &Reading, opinion: &mut Opinion) {
        for shown in &self.view.files {
            let path = shown.file.path();
            // The record takes no path that holds a secret.
            let is_plain = self.writer.sanitizer.code(path) == path;
            if self.view.files.len() <= MAX_REMEMBERED && is_plain && !reading.leaves_unread(path) {
                let versions = follow_up::versions(shown.file);
                opinion.read.insert(path.to_owned(), versions);
            }
        }
        for remark in reading.remarks().into_iter().chain(self.view.remarks()) {
            let remark = self.writer.sanitizer.line(&remark, 2000);
            opinion.remarks.push(remark);
        }
    }

    /// The bytes of diff that the budget can pay for. Half of it is kept for look-ups and answers.
    fn room(&self) -> usize {
        let bytes = self
            .client
            .budget
            .left()
            .saturating_mul(provider::BYTES_PER_TOKEN)
            / 2;
        let bytes = usize::try_from(bytes).unwrap_or(usize::MAX);
        let fixed = self.client.system.len()
            + self.instructions.len()
            + prompt::ANSWER.len()
            + self.writer.task().len()
            + self.evidence.len();
        let size = self.client.settings.part_size;
        let parts = bytes.div_ceil(size + fixed + related_room(size));
        bytes.saturating_sub(parts.saturating_mul(fixed)) / 5 * 4
    }

    fn questions(&self, reading: &Reading) -> Result<Vec<Question>> {
        let (writer, settings) = (self.writer, self.client.settings);
        let history = match self.earlier {
            Some(earlier) => writer.history(earlier, &reading.edits, self.waived),
            None => String::new(),
        };
        let task = writer.task();
        let mut questions = Vec::new();
        let mut tokens = 0;
        for (index, part) in reading.parts.iter().enumerate() {
            let mut look_ups = settings.tool_calls;
            let mut related = related_room(settings.part_size.min(self.room()));
            if reading.is_follow_up && part.text.len() < SMALL_FOLLOW_UP {
                look_ups = look_ups.min(FEW_LOOK_UPS);
                related = related.min(RELATED_AGAIN);
            }
            let material = [
                Piece::new("task", task.clone()),
                Piece::new("evidence", self.evidence.clone()),
                Piece::new("history", history.clone()),
                Piece::new("diff", writer.diff(self.view, reading, index)),
                Piece::new("related", writer.related(reading, index, related)),
                Piece::new("look_ups", prompt::look_ups(look_ups)),
            ];
            let id = &self.member.id;
            let question =
                writer.compose(id, self.instructions, &material, prompt::ANSWER, look_ups);
            tokens += provider::estimate_tokens(self.client.system.len() + question.len());
            questions.push(question);
        }
        self.client.budget.ensure_left(tokens)?;
        Ok(questions)
    }

    /// The answers that came, by their parts' numbers, and the failure that kept the others.
    fn ask_each(
        &self,
        questions: &[Question],
        citations: &Citations,
    ) -> (Vec<(usize, MemberAnswer)>, Result<()>) {
        let mut answers = Vec::new();
        let mut outcome = Ok(());
        let numbered: Vec<_> = questions.iter().enumerate().collect();
        // In batches, so that a failure stops the rest from being paid for.
        for batch in numbered.chunks(MAX_REQUESTS) {
            let replies = map_in_parallel(batch, MAX_REQUESTS, |(_, it)| self.ask(it, citations));
            for ((part, _), reply) in batch.iter().zip(replies) {
                match reply {
                    Ok(answer) => answers.push((*part, answer)),
                    Err(error) => outcome = outcome.and(Err(error)),
                }
            }
            if outcome.is_err() {
                break;
            }
        }
        (answers, outcome)
    }

    fn ask(&self, question: &Question, citations: &Citations) -> Result<MemberAnswer> {
        let schema = strict_schema::<WrittenAnswer>();
        let mut answer =
            self.client
                .ask(question, schema, Retry::Once, answer::read_member_answer)?;
        placing::ask_again(self.client, question, citations, &mut answer.claims);
        Ok(answer)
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

    /// The member's own summary, if that still speaks of the opinion's verdict.
    fn summary(&self, answers: &[(usize, MemberAnswer)], opinion: &Opinion) -> String {
        // Reversed, so that the first of equally bad answers is taken.
        if let Some((_, worst)) = answers
            .iter()
            .rev()
            .max_by_key(|(_, answer)| answer.verdict)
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

fn related_room(diff_bytes: usize) -> usize {
    RELATED.min(diff_bytes / 4)
}

/// Puts the worst of `findings` into `opinion`.
fn keep(mut findings: Vec<CitedFinding>, opinion: &mut Opinion) {
    if findings.len() > MAX_FINDINGS {
        let surplus = count(findings.len() - MAX_FINDINGS, "finding");
        let remark = format!("{surplus} past the worst {MAX_FINDINGS} left out.");
        opinion.remarks.push(remark);
        findings.truncate(MAX_FINDINGS);
    }
    for cited in findings {
        if let Some(anchor) = cited.anchor {
            opinion.anchors.insert(cited.finding.id.clone(), anchor);
        }
        opinion.findings.push(cited.finding);
    }
}
