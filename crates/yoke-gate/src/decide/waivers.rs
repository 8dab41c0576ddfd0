//! The findings that people have set aside on this pull request.

use super::facts::Facts;
use super::holds;
use super::refusal::Refusal;
use std::collections::BTreeMap;
use yoke_core::domain::{CheckResult, Finding, Outcome, Severity, Verdict};
use yoke_plans::trail::{Event, RecordedCommand};

/// Each map has a finding's id, and who set it aside.
#[derive(Default)]
pub(super) struct Waivers {
    waived: BTreeMap<String, String>,
    reopened: BTreeMap<String, String>,
}

impl Waivers {
    pub(super) fn of(facts: &Facts) -> Self {
        let mut waivers = Self::default();
        for given in facts.commands() {
            match given.command {
                RecordedCommand::Waive { finding, .. } => {
                    waivers.waived.insert(finding.clone(), given.by.to_string());
                }
                RecordedCommand::Reopen { findings, .. } => {
                    for id in findings {
                        waivers.reopened.insert(id.clone(), given.by.to_string());
                    }
                }
                _ => {}
            }
        }
        waivers
    }

    /// Who set each finding aside, in either way.
    pub(super) fn into_map(mut self) -> BTreeMap<String, String> {
        self.waived.extend(self.reopened);
        self.waived
    }

    /// No waiver reaches a blocker. That takes a reopening.
    pub(super) fn lifted_by(&self, finding: &Finding) -> Option<&String> {
        match finding.severity {
            Severity::Blocker => self.reopened.get(&finding.id),
            _ => self.waived.get(&finding.id).or(self.formerly(finding)),
        }
    }

    fn formerly(&self, finding: &Finding) -> Option<&String> {
        let mut by = None;
        for id in &finding.former_ids {
            by = Some(self.waived.get(id)?);
        }
        by
    }

    /// Marks the findings that are set aside, and lets each check's verdict follow.
    pub(super) fn apply_to_all(&self, checks: &[CheckResult]) -> Vec<CheckResult> {
        let mut checks = checks.to_vec();
        for check in &mut checks {
            for finding in &mut check.findings {
                finding.waived_by = self.lifted_by(finding).cloned();
            }
            // A check that could not run stays so, whatever is waived.
            if let Outcome::Ran { verdict } = &mut check.outcome
                && !check.findings.iter().all(Finding::stands)
            {
                *verdict = Verdict::of(&check.findings);
            }
        }
        checks
    }
}

/// The rule of the finding with this id, if a waiver can lift it.
pub(super) fn waivable_rule(facts: &Facts, id: &str) -> Result<String, Refusal> {
    let known = known_findings(facts);
    let Some(finding) = known.iter().find(|finding| finding.id == id) else {
        return Err(Refusal::NoSuchFinding(id.to_owned()));
    };
    if finding.severity == Severity::Blocker || holds::is_hold(finding) {
        return Err(Refusal::NotWaivable(id.to_owned()));
    }
    Ok(finding.rule.clone())
}

/// Every finding that this pull request has shown, the newest form of each first.
fn known_findings(facts: &Facts) -> Vec<&Finding> {
    let mut known = Vec::new();
    for check in &facts.checks {
        known.extend(&check.findings);
    }
    let mut in_opinions = Vec::new();
    for entry in facts.lines().rev() {
        match &entry.event {
            Event::Verdict { findings, .. } => known.extend(findings),
            // While another member is down there is no verdict, and only the opinion has them.
            Event::Opinion { opinion } => in_opinions.extend(&opinion.findings),
            _ => {}
        }
    }
    known.extend(in_opinions);
    known
}
