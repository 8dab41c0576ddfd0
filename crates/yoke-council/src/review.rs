//! One member's paid review: each part of the diff is read, then the claims are grounded, merged and
//! put to a second call.

use super::answer::{self, Envelope};
use super::ask::{Line, together};
use super::brief::{self, Brief};
use super::ground::{self, Ground, Grounded, MAX_MESSAGE};
use super::view::View;
use crate::provider;
use anyhow::Result;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use yoke_core::domain::council::{Assessment, Met, Opinion};
use yoke_core::domain::text::{clip, count};
use yoke_core::domain::{Finding, Severity, Verdict};
use yoke_core::policy::council::{REVIEWER, SECURITY};

/// Of more findings, the worst are kept.
const MAX_FINDINGS: usize = 40;
/// Blocking findings past this many stand with no second call.
const MAX_VERIFIED: usize = 12;
const MAX_SEEN: usize = 300;
/// How many requests one member has under way.
const WIDTH: usize = 4;

/// What one finding of `member` means for its verdict. From the security member, a warning bounces.
pub(super) fn weight(member: &str, finding: &Finding) -> Verdict {
    match finding.severity {
        _ if !finding.stands() => Verdict::Pass,
        Severity::Warning if member == SECURITY => Verdict::Bounce,
        severity => severity.verdict(),
    }
}

pub(super) fn verdict(member: &str, findings: &[Finding]) -> Verdict {
    findings
        .iter()
        .map(|finding| weight(member, finding))
        .max()
        .unwrap_or(Verdict::Pass)
}

pub(super) struct Review<'a> {
    pub member: &'a str,
    pub prompt: &'a str,
    pub brief: &'a Brief<'a>,
    pub view: &'a View<'a>,
    pub line: &'a Line<'a>,
    pub evidence: String,
    pub earlier: Option<&'a Opinion>,
    pub waived: &'a BTreeMap<String, String>,
}

/// A grounded finding, and the part of the diff that it came from.
type Candidate = (Grounded, usize);

impl Review<'_> {
    /// Fills in `opinion`.
    pub(crate) fn form(&self, opinion: &mut Opinion) -> Result<()> {
        let (guard, criteria) = (self.brief.guard, self.brief.subject.criteria);
        let envelopes = self.read()?;
        let label = opinion.member.clone();
        let ground = Ground {
            view: self.view,
            guard,
            criteria,
            member: &label,
        };
        let mut candidates = self.ground(&ground, &envelopes, opinion);
        if self.member == REVIEWER {
            candidates.extend(self.assess(&ground, &envelopes, opinion));
        }
        let mut candidates = merge(candidates);
        if candidates.len() > MAX_FINDINGS {
            opinion.remarks.push(format!(
                "{} past the worst {MAX_FINDINGS} left out.",
                count(candidates.len() - MAX_FINDINGS, "finding")
            ));
            candidates.truncate(MAX_FINDINGS);
        }
        if self.line.settings.verify {
            candidates = self.verify(&ground, candidates, opinion);
        }
        for (Grounded { finding, anchor }, _) in candidates {
            opinion
                .anchors
                .extend(anchor.map(|anchor| (finding.id.clone(), anchor)));
            opinion.findings.push(finding);
        }
        opinion.verdict = verdict(self.member, &opinion.findings);
        let worst = envelopes
            .iter()
            .rev()
            .max_by_key(|envelope| envelope.verdict);
        opinion.summary = match worst
            .filter(|worst| worst.verdict == opinion.verdict && !worst.summary.trim().is_empty())
        {
            Some(worst) => guard.said(&worst.summary, MAX_MESSAGE),
            None if opinion.verdict == Verdict::Pass => "No blocking finding.".to_owned(),
            None => opinion
                .findings
                .first()
                .map(|finding| finding.message.clone())
                .unwrap_or_default(),
        };
        opinion.seen = self
            .view
            .files
            .iter()
            .take(MAX_SEEN)
            .map(|shown| brief::stamp(shown.file))
            .collect();
        opinion.remarks.extend(
            coverage(self.view)
                .iter()
                .map(|remark| guard.said(remark, 2000)),
        );
        Ok(())
    }

    fn read(&self) -> Result<Vec<Envelope>> {
        let history = self
            .earlier
            .map(|earlier| self.brief.history(earlier, self.view, self.waived))
            .unwrap_or_default();
        let task = self.brief.task();
        let prompts = (0..self.view.parts.len()).map(|part| {
            let material = [
                ("task", task.clone()),
                ("evidence", self.evidence.clone()),
                ("history", history.clone()),
                ("diff", self.brief.diff(self.view, part)),
            ];
            self.brief
                .compose(self.member, self.prompt, &material, brief::ANSWER)
        });
        let prompts: Vec<_> = prompts.collect();
        // Half a review is worth nothing, so none starts that the budget cannot finish.
        self.line.budget.allows(
            prompts
                .iter()
                .map(|prompt| provider::estimate(self.line.system.len() + prompt.len()))
                .sum(),
        )?;
        let mut envelopes = Vec::new();
        for batch in prompts.chunks(WIDTH) {
            for envelope in together(batch, WIDTH, |prompt| {
                self.line
                    .ask(prompt, answer::envelope_schema(), 2, answer::envelope)
            }) {
                envelopes.push(envelope?);
            }
        }
        Ok(envelopes)
    }

    fn ground(
        &self,
        ground: &Ground,
        envelopes: &[Envelope],
        opinion: &mut Opinion,
    ) -> Vec<Candidate> {
        let (mut candidates, mut dropped) = (Vec::new(), 0);
        for (part, envelope) in envelopes.iter().enumerate() {
            let mut claims: Vec<_> = envelope.claims.iter().collect();
            claims.sort_by_key(|claim| Reverse(claim.severity));
            for claim in claims.into_iter().take(10 * MAX_FINDINGS) {
                match ground.claim(claim) {
                    Some(grounded) => candidates.push((grounded, part)),
                    None => dropped += 1,
                }
            }
            let unmet = envelope
                .criteria
                .iter()
                .filter(|(_, status, _)| self.member == REVIEWER && *status == Met::No);
            dropped += unmet
                .clone()
                .filter(|(name, ..)| ground.criterion(name).is_none())
                .count();
            if envelope.verdict != Verdict::Pass && envelope.claims.is_empty() && unmet.count() == 0
            {
                let severity = if envelope.verdict == Verdict::Bounce {
                    Severity::Error
                } else {
                    Severity::Blocker
                };
                candidates.push((
                    ground.objection(severity, &envelope.summary, &self.brief.case.fingerprint),
                    part,
                ));
            }
        }
        if dropped > 0 {
            opinion.remarks.push(format!(
                "Dropped {} that cited something not in the change.",
                count(dropped, "finding")
            ));
        }
        candidates
    }

    /// Answers every criterion, and gives a finding for each that is not met.
    fn assess(
        &self,
        ground: &Ground,
        envelopes: &[Envelope],
        opinion: &mut Opinion,
    ) -> Vec<Candidate> {
        let mut answers = BTreeMap::new();
        for (part, envelope) in envelopes.iter().enumerate() {
            for (name, status, reason) in &envelope.criteria {
                let Some(criterion) = ground.criterion(name) else {
                    continue;
                };
                let kept = answers
                    .entry(&criterion.id)
                    .or_insert((*status, reason.as_str(), part));
                *kept = std::cmp::max_by_key((*status, reason.as_str(), part), *kept, |answer| {
                    answer.0
                });
            }
        }
        let mut unmet = Vec::new();
        for criterion in ground.criteria {
            let (status, reason, part) =
                answers
                    .get(&criterion.id)
                    .copied()
                    .unwrap_or((Met::Unknown, "", 0));
            opinion.criteria.push(Assessment {
                id: criterion.id.clone(),
                status,
                reason: ground.guard.said(reason, 300),
            });
            if status == Met::No {
                unmet.push((ground.unmet(criterion, Severity::Error, reason), part));
            }
        }
        unmet
    }

    fn verify(
        &self,
        ground: &Ground,
        candidates: Vec<Candidate>,
        opinion: &mut Opinion,
    ) -> Vec<Candidate> {
        let blocks = |(grounded, _): &&Candidate| {
            weight(self.member, &grounded.finding) != Verdict::Pass
                && !self.waived.contains_key(&grounded.finding.id)
        };
        let doubted: Vec<_> = candidates
            .iter()
            .filter(blocks)
            .take(MAX_VERIFIED)
            .collect();
        let reasons = together(&doubted, WIDTH, |(grounded, part)| {
            self.refute(&grounded.finding, *part)
        });
        let mut refuted = Vec::new();
        for ((Grounded { finding, .. }, _), reason) in doubted.into_iter().zip(reasons) {
            let Some(reason) = reason.map(|reason| ground.guard.said(&reason, 300)) else {
                continue;
            };
            let place = finding
                .place()
                .map_or(String::new(), |place| format!(" at {place}"));
            opinion.remarks.push(format!(
                "A second look refuted the {}{place}: {reason}",
                finding.severity.name()
            ));
            let criterion = finding
                .excerpt
                .as_ref()
                .filter(|_| finding.path.is_none())
                .and_then(|text| ground.criterion(text));
            for assessment in opinion
                .criteria
                .iter_mut()
                .filter(|each| criterion.is_some_and(|it| it.id == each.id))
            {
                (assessment.status, assessment.reason) = (Met::Unknown, reason.clone());
            }
            refuted.push(finding.id.clone());
        }
        candidates
            .into_iter()
            .filter(|(grounded, _)| !refuted.contains(&grounded.finding.id))
            .collect()
    }

    /// The reason, if a second call clearly refutes `finding`. Any failure leaves it standing.
    fn refute(&self, finding: &Finding, part: usize) -> Option<String> {
        let claim = format!(
            "{}\nquote: {}",
            brief::one(finding),
            finding.excerpt.as_deref().unwrap_or("")
        );
        let claim = format!(
            "## The claim\n\n{}",
            self.brief.guard.block("claim", &claim)
        );
        let material = [
            ("task", self.brief.task()),
            ("diff", self.brief.diff(self.view, part)),
            ("claim", claim),
        ];
        let prompt = self
            .brief
            .compose("verifier", brief::VERIFIER, &material, "");
        self.line
            .ask(&prompt, answer::refutation_schema(), 1, |value| {
                Ok(answer::refutation(value))
            })
            .ok()?
    }
}

/// The worst first, with one finding for each place and complaint.
fn merge(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.sort_by_key(|(grounded, _)| Reverse(grounded.finding.severity));
    let mut merged: Vec<Candidate> = Vec::new();
    for candidate in candidates {
        let new = &candidate.0.finding;
        let mut kept = merged.iter_mut().map(|(grounded, _)| &mut grounded.finding);
        match kept.find(|kept| kept.id == new.id || ground::repeats(kept, new)) {
            Some(kept)
                if kept.message.contains(&new.message)
                    || ground::alike(&kept.message, &new.message) => {}
            Some(kept) => {
                kept.message = clip(
                    &format!("{} Also: {}", kept.message, new.message),
                    2 * MAX_MESSAGE,
                )
            }
            None => merged.push(candidate),
        }
    }
    merged
}

/// What the approver should know of how much the member saw.
fn coverage(view: &View) -> Vec<String> {
    let mut remarks = Vec::new();
    if view.parts.len() > 1 {
        remarks.push(format!(
            "The diff was reviewed in {} parts.",
            view.parts.len()
        ));
    }
    let mut names: Vec<_> = view
        .omitted
        .iter()
        .map(|(file, why)| format!("{} ({why})", file.path()))
        .collect();
    // The trail's files are many, and the checks have judged them.
    names.sort_by_key(|name| name.starts_with(".cloverleaf/"));
    if !names.is_empty() {
        remarks.push(format!(
            "{} not shown to a model: {}.",
            count(names.len(), "file"),
            names.join(", ")
        ));
    }
    remarks
}
