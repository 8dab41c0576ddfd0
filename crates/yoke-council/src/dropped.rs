//! Keeps an objection whose findings cite something that is not in the change.
//!
//! A quote that is slightly off does not show the objection to be false. So the approver gets its
//! text, and where the stakes are high, a person must answer it.

use crate::citations::MAX_MESSAGE;
use crate::review;
use std::cmp::Reverse;
use yoke_core::domain::council::{Opinion, Role};
use yoke_core::domain::text::count;
use yoke_core::domain::{Finding, Severity, Verdict};
use yoke_core::rules;

/// How many dropped findings are spelled out, the worst first.
const MAX_SHOWN: usize = 10;
pub(crate) const MAX_TEXT: usize = 2 * MAX_MESSAGE;

/// What one member said, and Yoke could not tie to the change.
#[derive(Default)]
pub(crate) struct Dropped {
    claims: Vec<DroppedClaim>,
    /// The worst verdict that the member gave on dropped findings alone, with its summary.
    verdict: Option<(Verdict, String)>,
}

struct DroppedClaim {
    severity: Severity,
    text: String,
}

impl Dropped {
    pub(crate) fn len(&self) -> usize {
        self.claims.len()
    }

    pub(crate) fn add_claim(&mut self, severity: Severity, text: String) {
        self.claims.push(DroppedClaim { severity, text });
    }

    pub(crate) fn add_verdict(&mut self, verdict: Verdict, summary: &str) {
        if verdict > self.given_verdict() {
            self.verdict = Some((verdict, summary.to_owned()));
        }
    }

    fn given_verdict(&self) -> Verdict {
        match self.verdict {
            Some((verdict, _)) => verdict,
            None => Verdict::Pass,
        }
    }

    pub(crate) fn remark(&self) -> Option<String> {
        if self.claims.is_empty() {
            return None;
        }
        Some(format!(
            "Dropped {} that cited something not in the change.",
            count(self.len(), "finding")
        ))
    }

    /// The severity of the finding that takes their place. `None` if the findings that were `kept`
    /// weigh as much, so that nothing is lost.
    pub(crate) fn severity(&self, role: Role, kept: &[Finding]) -> Option<Severity> {
        let worst = self.claims.iter().map(|claim| claim.severity).max()?;
        let meant = review::severity_weight(role, worst).max(self.given_verdict());
        if !kept.is_empty() && review::verdict(role, kept) >= meant {
            return None;
        }
        Some(match meant {
            Verdict::Escalate => Severity::Blocker,
            Verdict::Bounce if role == Role::Security => Severity::Error,
            Verdict::Bounce | Verdict::Pass => Severity::Warning,
        })
    }

    /// The member's own words, not yet sanitized.
    pub(crate) fn text(&self, label: &str) -> String {
        let mut claims: Vec<_> = self.claims.iter().collect();
        claims.sort_by_key(|claim| Reverse(claim.severity));
        let mut text = format!(
            "Unverified: `{label}` quoted code that Yoke could not find, so check its words yourself."
        );
        if let Some((_, summary)) = &self.verdict {
            text += &format!(" {}", yoke_core::domain::text::clip(summary, 300));
        }
        for claim in claims.iter().take(MAX_SHOWN) {
            text += &format!(" ({}) {}", claim.severity.name(), claim.text);
        }
        if claims.len() > MAX_SHOWN {
            text += &format!(" And {} more.", claims.len() - MAX_SHOWN);
        }
        text
    }
}

/// Whether one of a member's `findings` is a dropped objection that a person has yet to answer.
pub(crate) fn blocks(findings: &[Finding]) -> bool {
    let dropped = findings.iter().filter(|finding| is_dropped(finding));
    Verdict::of(dropped) != Verdict::Pass
}

/// Whether no vote could have weighed it against the code.
pub(crate) fn is_dropped(finding: &Finding) -> bool {
    finding.rule == rules::REVIEW_DROPPED.name || finding.rule == rules::REVIEW_UNREAD.name
}

/// Whether `opinion` is a pass that may hide an objection, so that its member must be asked again.
///
/// In format 1 of the record, dropped findings left only this remark: neither their text nor the
/// member's own verdict.
pub(crate) fn lost_its_text(opinion: &Opinion) -> bool {
    let mut remarks = opinion.remarks.iter();
    opinion.verdict == Verdict::Pass
        && opinion.dropped.is_none()
        && remarks.any(|remark| remark.starts_with("Dropped "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use Severity::{Blocker, Error, Info, Warning};
    use yoke_core::domain::Message;

    fn outcome(
        role: Role,
        verdict: Verdict,
        dropped: Severity,
        kept: &[Severity],
    ) -> Option<Severity> {
        let mut all = Dropped::default();
        all.add_claim(dropped, "Injection.".into());
        all.add_verdict(verdict, "No.");
        let finding = Finding::new(rules::REVIEW_FINDING, Message::keyed("key", "text"));
        let kept: Vec<_> = kept
            .iter()
            .map(|it| finding.clone().with_severity(*it))
            .collect();
        all.severity(role, &kept)
    }

    #[test]
    fn an_escalation_or_the_security_members_objection_blocks_and_the_rest_warns() {
        for (role, verdict, dropped, expected) in [
            (Role::Reviewer, Verdict::Bounce, Error, Warning),
            (Role::Reviewer, Verdict::Escalate, Error, Blocker),
            (Role::Custom, Verdict::Pass, Blocker, Blocker),
            (Role::Security, Verdict::Pass, Warning, Error),
            (Role::Security, Verdict::Bounce, Info, Error),
            (Role::Security, Verdict::Pass, Info, Warning),
        ] {
            assert_eq!(outcome(role, verdict, dropped, &[]), Some(expected));
        }
    }

    #[test]
    fn a_milder_finding_that_was_kept_hides_nothing() {
        let pass = Verdict::Pass;
        assert_eq!(outcome(Role::Security, pass, Error, &[Info]), Some(Error));
        assert_eq!(
            outcome(Role::Reviewer, pass, Blocker, &[Error]),
            Some(Blocker)
        );
        assert_eq!(outcome(Role::Reviewer, pass, Error, &[Error]), None);
    }

    #[test]
    fn only_a_pass_of_format_1_with_dropped_findings_is_asked_again() {
        let mut opinion = Opinion::blank("security", "key", "head".into(), "model");
        opinion.verdict = Verdict::Pass;
        assert!(!lost_its_text(&opinion));
        opinion.remarks = vec!["Dropped 1 finding that cited something not in the change.".into()];
        assert!(lost_its_text(&opinion));
        opinion.dropped = Some(1);
        assert!(!lost_its_text(&opinion));
    }
}
