//! Which rule of `approval.unattended` lets a change that passed merge with no person.

use super::approval::requests_for_changes;
use super::facts::Facts;
use yoke_core::domain::text::clip;
use yoke_core::domain::{CheckResult, Outcome, Report, Severity};
use yoke_core::rules::{self, Rule};
use yoke_plans::trail::RecordedCommand;
use yoke_plans::trail::entry::Ruling;

const MAX_OBSTACLE: usize = 280;

/// Each says that a test failed, or that a run did not show what it was for.
const FAILED_RUNS: [Rule; 16] = [
    rules::TDD_NOT_GREEN,
    rules::TDD_NO_TESTS,
    rules::TDD_EARLY_EXIT,
    rules::TDD_TIMEOUT,
    rules::TDD_TEST_CHANGED,
    rules::TDD_TEST_SILENCED,
    rules::TDD_BROKEN,
    rules::TDD_FLAKY,
    rules::TDD_VERIFY_FAILED,
    rules::QA_FAILED,
    rules::QA_NO_TESTS,
    rules::QA_UNSTABLE,
    rules::UI_PAGE_FAILED,
    rules::UI_INSTALL_FAILED,
    rules::UI_NO_SERVER,
    rules::UI_NO_BROWSER,
];

/// How the change itself fits one rule. The conversation and the findings are judged here.
#[derive(Clone, Debug, Default)]
pub struct RuleFit {
    pub name: String,
    /// How many changed files are nothing like any of its kinds.
    pub strays: usize,
    /// The conditions that do not hold, each as a clause.
    pub unmet: Vec<String>,
    /// Those that only a test run could meet, of which there is no evidence.
    pub unshown: Vec<String>,
}

impl RuleFit {
    pub fn obstacle(&self) -> Option<&String> {
        self.unmet.first().or(self.unshown.first())
    }
}

/// The first rule that applies, or else the nearest. `None` if the settings have no rule.
pub(crate) fn ruling(facts: &Facts, report: &Report) -> Option<Ruling> {
    let nearest = nearest(facts)?;
    let obstacle = common_obstacle(facts, report).or_else(|| nearest.obstacle().cloned());
    Some(Ruling {
        rule: nearest.name.clone(),
        obstacle: obstacle.map(|why| clip(&why, MAX_OBSTACLE)),
    })
}

pub(crate) fn nearest(facts: &Facts) -> Option<&RuleFit> {
    let fits = facts.rule_fits.iter();
    fits.min_by_key(|fit| (fit.strays, fit.unmet.len(), fit.unshown.len()))
}

/// What keeps every rule from applying.
pub(crate) fn common_obstacle(facts: &Facts, report: &Report) -> Option<String> {
    // A waived finding counts too: a waiver is no approval.
    if let Some(finding) = report.findings().find(|it| it.severity > Severity::Info) {
        let severity = finding.severity.name();
        return Some(format!("it has the {severity} `{}`", finding.rule));
    }
    if let Some(rule) = lowered_guard(report) {
        return Some(format!(
            "it has a finding of `{rule}`, which counts here however it is tuned"
        ));
    }
    if facts.is_from_outsider() {
        return Some("it comes from an outsider's fork".into());
    }
    // Once it has been held back, only a person lets it go.
    for given in facts.commands() {
        if given.is_hold() || matches!(given.command, RecordedCommand::Reopen { .. }) {
            return Some("it has been held back or revoked".into());
        }
    }
    if let Some(login) = requests_for_changes(facts).into_keys().next() {
        return Some(format!("`{login}` requested changes"));
    }
    let unrun = report.checks.iter().find(|it| did_not_run(facts, it))?;
    Some(format!("`{}` did not run", unrun.name))
}

/// A rule whose finding the settings lowered, and that still asks for a person.
pub(super) fn lowered_guard(report: &Report) -> Option<&str> {
    let tuned = report.checks.iter().flat_map(|result| &result.tuned);
    let mut lowered = tuned.flat_map(|tuned| &tuned.lowered).map(String::as_str);
    lowered.find(|rule| {
        rules::is_about_a_secret(rule) || rule.starts_with("policy/") || is_a_failed_run(rule)
    })
}

pub(crate) fn is_a_failed_run(rule: &str) -> bool {
    FAILED_RUNS.iter().any(|failed| failed.name == rule)
}

/// Runs that lack their evidence are each rule's own obstacle; see [`RuleFit::unshown`].
fn did_not_run(facts: &Facts, result: &CheckResult) -> bool {
    match &result.outcome {
        Outcome::Ran { .. } => false,
        Outcome::NotRun { reason } => facts.has_own_council && reason == yoke_council::NO_MODEL,
        // A member of an advisory council holds no verdict back, but it was meant to look.
        Outcome::Waiting { .. } | Outcome::CouldNotRun { .. } => true,
    }
}
