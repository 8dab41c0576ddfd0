//! What a change that passed the gate leaves open. Its agent gets it back once, and then a person decides.

use super::{Delivery, Stage};
use anyhow::Result;
use yoke_core::domain::Report;
use yoke_core::domain::lines::LineState;
use yoke_core::domain::text::count;
use yoke_core::output::{lines, markdown};

/// Why the change must not merge unattended; `None` if it has no such line and no shortcut.
pub(super) fn unproven(report: &Report) -> Option<String> {
    let mut parts = Vec::new();
    for (state, noun) in [
        (LineState::Unreached, "unreached line"),
        (LineState::Unpinned, "unpinned line"),
    ] {
        let proofs = report
            .checks
            .iter()
            .filter_map(|check| check.lines.as_ref());
        let size: usize = proofs.map(|proof| proof.count(|own| own == state)).sum();
        if size > 0 {
            parts.push(count(size, noun));
        }
    }
    let mut findings = report.findings();
    if let Some(shortcut) =
        findings.find(|found| found.stands() && found.rule.starts_with("shortcut/"))
    {
        parts.push(format!("the finding `{}`", shortcut.rule));
    }
    (!parts.is_empty()).then(|| format!("it has {}", parts.join(" and ")))
}

impl Delivery<'_> {
    /// Sets the stage that answers what `report` leaves open. False if there is nothing, or if the
    /// agent has had its turn.
    pub(super) fn hand_back(&mut self, report: &Report) -> Result<bool> {
        let Some(reason) = unproven(report) else {
            return Ok(false);
        };
        if self.journal.handed_back {
            return Ok(false);
        }
        self.say(&format!("review: back to the agent, since {reason}"));
        self.journal.handed_back = true;
        self.journal.feedback = format!(
            "{}\n{}{}",
            include_str!("prompts/unproven.md"),
            report.lines().map(lines::markdown).unwrap_or_default(),
            markdown::body(&report.checks)
        );
        self.enter(if self.is_test_driven() {
            Stage::Retest
        } else {
            Stage::Execute
        })?;
        Ok(true)
    }
}
