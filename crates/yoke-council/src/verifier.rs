//! Puts each blocking claim, by itself, to a second call that tries to refute it.

use crate::answer::{self, WrittenRefutation};
use crate::citations::{Citations, CitedFinding};
use crate::conversation::Retry;
use crate::parallel::map_in_parallel;
use crate::prompt::{self, Piece};
use crate::reading::Reading;
use crate::review::{self, FEW_LOOK_UPS, MAX_REASON, MAX_REQUESTS, Review};
use crate::schema::strict_schema;
use crate::{repeats, rows};
use yoke_core::domain::council::{Met, Opinion};
use yoke_core::domain::{Finding, Side, Verdict};

/// Blocking claims past this many count with no second call.
const MAX_VERIFIED: usize = 12;
/// A part of the diff that is no larger is shown whole.
const MAX_WHOLE: usize = 6000;
/// The rows on each side of a finding.
const AROUND: usize = 50;

pub(crate) struct Verifier<'a> {
    pub review: &'a Review<'a>,
    pub reading: &'a Reading<'a>,
}

impl Verifier<'_> {
    pub(crate) fn remove_refuted(
        &self,
        citations: &Citations,
        findings: &mut Vec<CitedFinding>,
        opinion: &mut Opinion,
    ) {
        let doubted = (0..findings.len()).filter(|at| self.is_doubted(&findings[*at].finding));
        let doubted: Vec<_> = doubted.take(MAX_VERIFIED).collect();
        let reasons = map_in_parallel(&doubted, MAX_REQUESTS, |at| self.refute(&findings[*at]));

        // From the end, so that the positions stay true.
        let first_remark = opinion.remarks.len();
        for (at, reason) in doubted.into_iter().zip(reasons).rev() {
            let Some(reason) = reason else { continue };
            let reason = citations.sanitizer.line(&reason, MAX_REASON);
            let finding = findings.remove(at).finding;
            let place = prompt::severity_and_place(&finding);
            let remark = format!("A second look refuted the {place}: {reason}");
            opinion.remarks.insert(first_remark, remark);
            // A refuted "not met" does not show that the criterion is met.
            if finding.path.is_none()
                && let Some(text) = &finding.excerpt
                && let Some(criterion) = citations.criterion(text)
                && let Some(said) = opinion.criteria.iter_mut().find(|it| it.id == criterion.id)
            {
                said.status = Met::Unknown;
                said.reason = reason;
            }
        }
    }

    /// A claim that stood before is not paid for again.
    fn is_doubted(&self, finding: &Finding) -> bool {
        let review = self.review;
        let mut earlier = review.earlier.iter().flat_map(|it| &it.findings);
        review::weight(review.role(), finding) != Verdict::Pass
            && !review.waived.contains_key(&finding.id)
            && !earlier.any(|old| repeats::is_same_claim(old, finding))
    }

    /// The reason, if a second call clearly refutes the finding. After any failure, it still counts.
    fn refute(&self, cited: &CitedFinding) -> Option<String> {
        let Review { writer, client, .. } = self.review;
        let claim = format!(
            "{}\nquote: {}",
            prompt::describe_finding(&cited.finding),
            cited.finding.excerpt.as_deref().unwrap_or("")
        );
        let claim = writer.sanitizer.block("claim", &claim);
        let look_ups = client.settings.tool_calls.min(FEW_LOOK_UPS);
        let material = [
            Piece::new("task", writer.task()),
            Piece::new("diff", self.surroundings(cited)),
            Piece::new("history", writer.edits(&self.reading.edits)),
            Piece::new("look_ups", prompt::look_ups(look_ups)),
            Piece::new("claim", format!("## The claim\n\n{claim}")),
        ];
        let question = writer.compose("verifier", prompt::VERIFIER, &material, "", look_ups);
        let schema = strict_schema::<WrittenRefutation>();
        match client.ask(&question, schema, Retry::Never, answer::read_refutation) {
            Ok(reason) => reason,
            Err(_) => {
                tracing::info!(finding = %cited.finding.id, "the second call failed, so the finding is kept");
                None
            }
        }
    }

    /// The rows around the finding, or else its whole part of the diff.
    fn surroundings(&self, cited: &CitedFinding) -> String {
        let Review { writer, view, .. } = self.review;
        let finding = &cited.finding;
        if self.reading.parts[cited.part].text.len() > MAX_WHOLE
            && let Some(shown) = finding.path.as_ref().and_then(|path| view.file(path))
            && let Some(at) = shown.rows.iter().position(|row| match finding.side {
                Side::New => row.removed.is_none() && Some(row.at) == finding.line,
                Side::Old => row.removed.is_some() && row.removed == finding.line,
            })
        {
            let near = &shown.rows[at.saturating_sub(AROUND)..shown.rows.len().min(at + AROUND)];
            let text = format!("{}\n{}", shown.title(), rows::written(near).join("\n"));
            return format!(
                "## The diff around the claim\n\nThe rest of the change is not shown, so what you miss here may be there.\n\n{}",
                writer.sanitizer.block("diff", &text)
            );
        }
        writer.diff(view, self.reading, cited.part)
    }
}
