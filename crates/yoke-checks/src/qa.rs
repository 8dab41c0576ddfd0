//! The QA member: each rule of `qa-rules.json` that matches a changed file must have passed.

use super::CheckInput;
use super::tdd::{reproduce, tally, unproven};
use anyhow::Result;
use yoke_core::domain::tdd::{State, Suite, Test};
use yoke_core::domain::{CheckResult, Finding, Note};
use yoke_core::policy::tests::QaRule;

const NAME: &str = "qa";

/// The rules that this change wakes, each folder and command once.
pub fn rules(case: &CheckInput) -> Vec<&QaRule> {
    let mut seen = std::collections::HashSet::new();
    let woken = case
        .policy
        .tests
        .qa
        .iter()
        .filter(|rule| rule.applies_to(&case.change));
    woken
        .filter(|rule| seen.insert((&rule.folder, &rule.command)))
        .collect()
}

/// This council member's section, from `case.evidence`; `None` if the change gives it nothing to do.
pub fn member(case: &CheckInput) -> Result<Option<CheckResult>> {
    let rules = rules(case);
    if rules.is_empty() {
        return Ok(None);
    }
    let Some(evidence) = &case.evidence else {
        return Ok(Some(CheckResult::not_run(
            NAME,
            "no evidence; `yoke prove` runs the QA rules",
        )));
    };
    let (mut findings, mut rows) = (Vec::new(), Vec::new());
    for rule in rules {
        let Some(suite) = evidence
            .tests
            .as_ref()
            .and_then(|tests| tests.qa_rule(&rule.folder, &rule.command))
        else {
            return Ok(Some(CheckResult::could_not_run(
                NAME,
                unproven(&format!("the QA rule `{}`", rule.command)),
            )));
        };
        findings.extend(judge(rule, suite));
        let folder = if rule.folder.is_empty() {
            "."
        } else {
            &rule.folder
        };
        rows.push(vec![
            rule.command.clone(),
            folder.to_owned(),
            tally(Some(&suite.green)),
        ]);
    }
    let header = ["command", "folder", "result"].map(String::from).into();
    Ok(Some(CheckResult::ran(NAME, findings).with_notes(vec![
        Note::Table {
            title: "QA rules".into(),
            header,
            rows,
        },
    ])))
}

fn judge(rule: &QaRule, suite: &Suite) -> Option<Finding> {
    let (run, command) = (&suite.green, &rule.command);
    let failed = |state: Option<State>| state.is_some_and(State::is_failure);
    let excused = |test: &Test| {
        test.green == Some(State::Flaky) || (failed(test.base) && !test.name.is_empty())
    };
    let failures: Vec<_> = suite
        .tests
        .iter()
        .filter(|test| failed(test.green) || test.green == Some(State::Flaky))
        .collect();
    let accounted = failures
        .iter()
        .map(|test| test.more.saturating_add(1))
        .fold(0, usize::saturating_add);
    let mut finding = if run.succeeded() && !run.ran_nothing() {
        return None;
    } else if run.succeeded() {
        Finding::error(
            "qa/no-tests",
            format!("The QA rule `{command}` ran no tests. Restore them, or correct the rule."),
        )
    } else if accounted >= run.failed.max(1) && failures.iter().all(|test| excused(test)) {
        let message = format!(
            "The QA rule `{command}` fails only where it is flaky, or failed before this change."
        );
        Finding::warning("qa/unstable", message)
    } else {
        Finding::error(
            "qa/failed",
            format!(
                "The QA rule `{command}` failed: {}. Make it pass.",
                tally(Some(run))
            ),
        )
    };
    finding.detail = Some(run.output.clone()).filter(|output| !output.is_empty());
    finding.reproduce = Some(reproduce(&rule.folder, command));
    Some(finding.keyed(format!("{} {command}", rule.folder)))
}
