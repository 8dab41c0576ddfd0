//! The bound item's criteria, each with the commands that prove it.

use super::{Findings, unproven};
use crate::CheckInput;
use yoke_core::domain::tdd::{Run, TestEvidence, Verified};
use yoke_core::domain::{Finding, Note};
use yoke_plans::work::{Criterion, WorkItem};

/// The bound item's `verify` commands, each once.
pub fn verify_commands(case: &CheckInput) -> Vec<&str> {
    let mut seen = std::collections::HashSet::new();
    let criteria = case.item().into_iter().flat_map(|item| &item.criteria);
    let commands = criteria
        .flat_map(|criterion| &criterion.verify)
        .map(|command| command.trim());
    commands
        .filter(|command| !command.is_empty() && seen.insert(*command))
        .collect()
}

fn holds(run: &Run) -> bool {
    run.succeeded() && !run.ran_nothing()
}

/// Judges each command once, and lists every check for the approver.
pub(super) fn judge(case: &CheckInput, evidence: Option<&TestEvidence>, out: &mut Findings) {
    let Some(item) = case.item() else { return };
    let (mut rows, mut judged) = (Vec::new(), std::collections::HashSet::new());
    for criterion in &item.criteria {
        let label = format!("{} {}", criterion.id, criterion.text);
        for command in criterion
            .verify
            .iter()
            .map(|command| command.trim())
            .filter(|command| !command.is_empty())
        {
            let verified = evidence
                .and_then(|evidence| evidence.verify.iter().find(|run| run.command == command));
            let complete =
                verified.filter(|verified| verified.before.is_some() || !holds(&verified.after));
            match complete {
                Some(verified) if judged.insert(command) => {
                    out.findings.extend(finding(item, criterion, verified))
                }
                None if evidence.is_some() => out
                    .gaps
                    .push(unproven(&format!("the `verify` command `{command}`"))),
                _ => {}
            }
            let word = |run: Option<&Run>| {
                run.map_or(
                    "not run",
                    |run| if holds(run) { "passed" } else { "failed" },
                )
            };
            let [red, green] = [
                verified.and_then(|run| run.before.as_ref()),
                verified.map(|run| &run.after),
            ]
            .map(word);
            rows.push(vec![
                label.clone(),
                command.to_owned(),
                red.into(),
                green.into(),
            ]);
        }
        let manual = |check: &String| {
            vec![
                label.clone(),
                check.clone(),
                "-".into(),
                "for the approver".into(),
            ]
        };
        rows.extend(criterion.manual.iter().map(manual));
    }
    if !rows.is_empty() {
        let header = ["criterion", "test", "red (before)", "green (after)"]
            .map(String::from)
            .into();
        out.notes.push(Note::Table {
            title: format!("Criteria of {}", item.id),
            header,
            rows,
        });
    }
}

fn finding(item: &WorkItem, criterion: &Criterion, verified: &Verified) -> Option<Finding> {
    let Verified {
        command,
        before,
        after,
    } = verified;
    let subject = format!(
        "`{command}`, which verifies criterion {} of {},",
        criterion.id, item.id
    );
    let mut finding = if !holds(after) {
        let how = if after.succeeded() {
            "ran no tests".to_owned()
        } else {
            format!("fails ({})", after.exit)
        };
        let finding = Finding::error(
            "tdd/verify-failed",
            format!("{subject} {how} after the change. Make it pass."),
        );
        let mut finding = finding.keyed(command);
        finding.detail = Some(after.output.clone()).filter(|output| !output.is_empty());
        finding
    } else if item.needs_red && before.as_ref().is_some_and(holds) {
        let message = format!(
            "{subject} passed before the change too, so it shows nothing. Check the criterion yourself."
        );
        Finding::warning("tdd/verify-already-passed", message).keyed(command)
    } else {
        return None;
    };
    finding.reproduce = Some(command.clone());
    Some(finding)
}
