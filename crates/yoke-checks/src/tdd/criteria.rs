//! The bound item's criteria, each with the commands that prove it.

use super::Findings;
use super::baseline::ChangedDependency;
use crate::CheckInput;
use crate::evidence::{RecordedRuns, left_out};
use anyhow::Result;
use std::collections::HashSet;
use yoke_core::domain::tdd::{Exit, Run, Verified};
use yoke_core::domain::{Finding, Message, Note};
use yoke_core::rules;
use yoke_plans::work::{Criterion, WorkItem};

/// The bound item's `verify` commands, each once.
pub fn verify_commands(input: &CheckInput) -> Vec<&str> {
    let Some(item) = input.item() else {
        return Vec::new();
    };
    let mut seen = HashSet::new();
    let commands = item.criteria.iter().flat_map(commands_of);
    commands.filter(|command| seen.insert(*command)).collect()
}

fn commands_of(criterion: &Criterion) -> impl Iterator<Item = &str> {
    let commands = criterion.verify.iter().map(|command| command.trim());
    commands.filter(|command| !command.is_empty())
}

fn holds(run: &Run) -> bool {
    run.succeeded() && !run.ran_nothing()
}

/// One command of one criterion.
struct Check<'a> {
    input: &'a CheckInput,
    item: &'a WorkItem,
    criterion: &'a Criterion,
    command: &'a str,
    /// Whether the run before the change had the base's own dependencies.
    is_comparable: bool,
}

/// Judges each command once, and lists every check for the approver.
pub(super) fn judge(
    input: &CheckInput,
    runs: Option<&RecordedRuns>,
    out: &mut Findings,
) -> Result<()> {
    let Some(item) = input.item() else {
        return Ok(());
    };
    let is_comparable = runs.is_none() || ChangedDependency::find(input, "")?.is_none();
    let mut rows = Vec::new();
    let mut judged = HashSet::new();
    for criterion in &item.criteria {
        let label = format!("{} {}", criterion.id, criterion.text);
        for command in commands_of(criterion) {
            let check = Check {
                input,
                item,
                criterion,
                command,
                is_comparable,
            };
            let verified = runs.and_then(|runs| runs.verified(command));
            if runs.is_some() && judged.insert(command) {
                check.judge(verified, out);
            }
            let before = check.result_before(verified.and_then(|runs| runs.before.as_ref()));
            let after = result(verified.map(|runs| &runs.after));
            rows.push([&label, command, before, after].map(String::from).into());
        }
        for manual in &criterion.manual {
            rows.push(
                [&label, manual, "-", "for the approver"]
                    .map(String::from)
                    .into(),
            );
        }
    }
    if !rows.is_empty() {
        let header = ["criterion", "test", "red (before)", "green (after)"];
        out.notes.push(Note::Table {
            title: format!("Criteria of {}", item.id),
            header: header.map(String::from).into(),
            rows,
        });
    }
    Ok(())
}

fn result(run: Option<&Run>) -> &'static str {
    match run {
        None => "not run",
        Some(run) if holds(run) => "passed",
        Some(_) => "failed",
    }
}

impl Check<'_> {
    fn judge(&self, verified: Option<&Verified>, out: &mut Findings) {
        let mut finding = match verified {
            Some(Verified { after, .. }) if !holds(after) => self.failed(after),
            Some(Verified {
                before: Some(before),
                ..
            }) => {
                if !self.item.needs_red || !holds(before) {
                    return;
                }
                self.already_passed()
            }
            _ => {
                let what = format!("the `verify` command `{}`", self.command);
                out.gaps.push(left_out(&what));
                return;
            }
        };
        finding.reproduce = Some(self.command.to_owned());
        out.findings.push(finding);
    }

    /// A failure shows that the command needs the change only if the base could have passed it.
    fn result_before(&self, run: Option<&Run>) -> &'static str {
        match run {
            Some(run) if run.exit == Exit::TimedOut => "timed out",
            Some(run) if !holds(run) && !self.is_comparable => "failed, with the new dependencies",
            _ => result(run),
        }
    }

    fn subject(&self) -> String {
        format!(
            "`{}`, which verifies criterion {} of {},",
            self.command, self.criterion.id, self.item.id
        )
    }

    fn failed(&self, run: &Run) -> Finding {
        let how = if run.succeeded() {
            "ran no tests".to_owned()
        } else if run.exit == Exit::Code(0) && run.failed == 0 {
            "did not report on every test".to_owned()
        } else {
            format!("fails ({})", run.exit)
        };
        let text = format!("{} {how} after the change. Make it pass.", self.subject());
        // A waiver of a time-out ends with the push.
        let key = match run.exit {
            Exit::TimedOut => format!("{} {}", self.command, self.input.change.head),
            Exit::Code(_) | Exit::Signal => self.command.to_owned(),
        };
        let finding = Finding::new(rules::TDD_VERIFY_FAILED, Message::keyed(key, text));
        super::wording::with_detail(finding, &run.output)
    }

    fn already_passed(&self) -> Finding {
        let text = format!(
            "{} passed before the change too, so it shows nothing. Check the criterion yourself.",
            self.subject()
        );
        let mut message = Message::keyed(self.command, text);
        if !self.is_comparable {
            message = message.followed_by(" The base ran with this change's dependencies.");
        }
        Finding::new(rules::TDD_VERIFY_ALREADY_PASSED, message)
    }
}
