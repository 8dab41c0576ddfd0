//! The QA member: each rule of `qa-rules.json` that matches a changed file must have passed.

use crate::CheckInput;
use crate::evidence::{RecordedRuns, left_out};
use crate::tdd::baseline::{Baseline, ChangedDependency};
use crate::tdd::shows_a_passing_test;
use crate::tdd::wording::{reproduce, tally, with_detail, withheld};
use anyhow::Result;
use std::collections::HashSet;
use yoke_core::domain::tdd::{Exit, State, Suite};
use yoke_core::domain::{CheckName, CheckResult, Finding, Message, Note, Outcome};
use yoke_core::policy::stacks::QaRule;
use yoke_core::rules;

/// The rules that match this change, each folder and command once.
pub fn rules(input: &CheckInput) -> Vec<&QaRule> {
    let mut seen = HashSet::new();
    let mut matching = Vec::new();
    for rule in &input.policy.tests.qa {
        if rule.applies_to(&input.change) && seen.insert((&rule.folder, &rule.command)) {
            matching.push(rule);
        }
    }
    matching
}

/// This council member's result, from `input.evidence`; `None` if the change gives it nothing to do.
pub fn member(input: &CheckInput) -> Result<Option<CheckResult>> {
    let rules = rules(input);
    if rules.is_empty() {
        return Ok(None);
    }
    let Some(runs) = RecordedRuns::of(input)? else {
        let reason = "no evidence; `yoke prove` runs the QA rules";
        return Ok(Some(CheckResult::not_run(CheckName::QA, reason)));
    };
    let mut findings = Vec::new();
    let mut rows = Vec::new();
    let mut missing = None;
    for rule in rules {
        // A rule with no run must not take the other rules' errors with it.
        let Some(suite) = runs.qa_rule(rule) else {
            missing.get_or_insert(left_out(&format!("the QA rule `{}`", rule.command)));
            continue;
        };
        findings.extend(judge(input, rule, suite)?);
        let folder = if rule.folder.is_empty() {
            "."
        } else {
            &rule.folder
        };
        let result = tally(Some(&suite.green));
        rows.push(vec![rule.command.clone(), folder.to_owned(), result]);
    }
    let mut result = CheckResult::ran(CheckName::QA, findings);
    if !rows.is_empty() {
        result.notes.push(Note::Table {
            title: "QA rules".into(),
            header: ["command", "folder", "result"].map(String::from).into(),
            rows,
        });
    }
    if let Some(reason) = missing {
        result.outcome = Outcome::CouldNotRun { reason };
    }
    Ok(Some(result))
}

/// Whether a rule's failure is held against the change.
enum Blame<'a> {
    Excused,
    Change,
    ChangedDependency(&'a ChangedDependency),
}

fn judge(input: &CheckInput, rule: &QaRule, suite: &Suite) -> Result<Option<Finding>> {
    let (run, command) = (&suite.green, &rule.command);
    if suite.green_succeeded() && !run.ran_nothing() {
        return Ok(None);
    }
    let dependency = ChangedDependency::find(input, &rule.folder)?;
    let failed = format!("The QA rule `{command}` failed: {}.", tally(Some(run)));
    let (broken_rule, mut text) = match blame(suite, dependency.as_ref()) {
        _ if suite.green_succeeded() => (
            rules::QA_NO_TESTS,
            format!("The QA rule `{command}` ran no tests. Restore them, or correct the rule."),
        ),
        Blame::Excused => (
            rules::QA_UNSTABLE,
            format!(
                "The QA rule `{command}` fails only where it is flaky, or failed before this change."
            ),
        ),
        Blame::Change => (rules::QA_FAILED, format!("{failed} Make it pass.")),
        Blame::ChangedDependency(dependency) => (
            rules::QA_FAILED,
            format!("{failed} {} Make it pass.", dependency.explanation()),
        ),
    };
    if let Some(hint) = withheld(suite) {
        text = format!("{text} {hint}.");
    }
    let mut key = format!("{} {command}", rule.folder);
    if run.exit == Exit::TimedOut {
        // A waiver of a time-out ends with the push.
        key = format!("{key} {}", input.change.head);
    }
    let mut finding = Finding::new(broken_rule, Message::keyed(key, text));
    finding.reproduce = Some(reproduce(&rule.folder, command));
    Ok(Some(with_detail(finding, &run.output)))
}

fn blame<'a>(suite: &Suite, dependency: Option<&'a ChangedDependency>) -> Blame<'a> {
    let mut excused = 0;
    for test in &suite.tests {
        if test.green == Some(State::Flaky) {
            excused += 1;
        } else if test.fails_in_green() {
            match Baseline::of(test, suite, dependency) {
                // A linter that failed before may now fail for more, so only a named test is excused.
                Baseline::Failed if !test.name.is_empty() => excused += 1,
                Baseline::NotComparable(dependency) => return Blame::ChangedDependency(dependency),
                Baseline::Failed | Baseline::Passed | Baseline::Absent | Baseline::Unknown => {
                    return Blame::Change;
                }
            }
        }
    }
    let ran_to_its_end = !suite.green_is_unfinished();
    if excused > 0 && ran_to_its_end && suite.lists_every_failure() && shows_a_passing_test(suite) {
        Blame::Excused
    } else {
        Blame::Change
    }
}
