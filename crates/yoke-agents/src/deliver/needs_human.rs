//! Which changes that passed the gate still need a person.

use super::Delivery;
use super::allowed_paths::is_documentation;
use anyhow::Result;
use yoke_checks::CheckInput;
use yoke_core::domain::tdd::{TestEvidence, Verified};
use yoke_core::domain::{CheckName, Report, Severity};
use yoke_core::policy::stacks::binding_path;
use yoke_core::rules;
use yoke_plans::work::{CONTEXT, Class};

impl Delivery<'_> {
    /// Why a change that passed must not land unattended: the pass rests on an agent's word.
    pub(super) fn needs_human(&self, report: &Report) -> Result<Option<String>> {
        let input = self.input_for(self.head)?;
        if let Some(path) = changed_rules(&input, report) {
            return Ok(Some(format!(
                "it changes {path}, which holds rules that later work is judged by"
            )));
        }
        if input.security() == Class::High && report.security_verdict().is_none() {
            return Ok(Some(
                "it is a high-security change, and the security member did not review it".into(),
            ));
        }
        if let Some(reason) = super::unproven::unproven(report) {
            return Ok(Some(reason));
        }
        let mut results = report.checks.iter();
        if results.any(|result| result.name == CheckName::REVIEWER && result.verdict().is_some()) {
            return Ok(None);
        }
        if self.agents.review != super::Review::IfSetUp {
            return Ok(Some(
                "a review was asked for, and no reviewer gave one".into(),
            ));
        }
        if !input.declarations.changes_tests.is_empty() {
            return Ok(Some(
                "it changes old tests, and no model reviewed it".into(),
            ));
        }
        if !self.item.needs_red || self.is_shown_to_be_done(report) {
            return Ok(None);
        }
        let only_docs = input.change.paths().all(|path| {
            is_documentation(path) || path.starts_with(CONTEXT) || is_first_stack(&input, path)
        });
        let what = if only_docs {
            "it changes only documentation"
        } else {
            "no test fails without it"
        };
        Ok(Some(format!(
            "{what}, and no model reviewed it, so nothing shows that it is done"
        )))
    }

    /// Whether a test or a `verify` command fails without the change, and passes with it.
    fn is_shown_to_be_done(&self, report: &Report) -> bool {
        // One stack's RED does not make up for another that lacks it.
        let no_red = [rules::TDD_NO_RED, rules::TDD_WRONG_RED, rules::TDD_UNTESTED];
        let lacks_red = report
            .findings()
            .any(|finding| no_red.iter().any(|rule| finding.rule == rule.name));
        for evidence in &self.journal.evidence {
            if let Some(tests) = &evidence.tests
                && ((has_turned_green(tests) && !lacks_red)
                    || tests.verify.iter().any(failed_before))
            {
                return true;
            }
        }
        false
    }
}

fn changed_rules<'a>(input: &CheckInput, report: &'a Report) -> Option<&'a str> {
    for finding in report.findings() {
        if finding.rule.starts_with("policy/")
            && finding.severity > Severity::Info
            && let Some(path) = &finding.path
            && !is_first_stack(input, path)
        {
            return Some(path);
        }
    }
    None
}

/// The first test command replaces no rule.
fn is_first_stack(input: &CheckInput, path: &str) -> bool {
    input.policy.tests.stacks.is_empty() && path == binding_path()
}

fn has_turned_green(evidence: &TestEvidence) -> bool {
    let mut suites = evidence.stacks.iter();
    suites.any(|suite| suite.red_tests().next().is_some())
}

fn failed_before(verified: &Verified) -> bool {
    match &verified.before {
        Some(before) => !before.succeeded() || before.ran_nothing(),
        None => false,
    }
}
