//! Binds a change to the issues that are plans, and shows the others.

use crate::CheckInput;
use anyhow::Result;
use yoke_core::domain::issue::Issue;
use yoke_core::domain::text::{clip, one_line};
use yoke_core::domain::{Finding, Login, Message, Severity, digest};
use yoke_core::{message, rules};
use yoke_plans::source::issues::{self, Doubt, Reference};
use yoke_plans::work::{Source, WorkItem, some_of};

/// An issue that a change names, as its forge has it.
pub struct NamedIssue {
    pub reference: Reference,
    /// With whoever stands behind it. `None` if there is no such issue.
    pub found: Option<(Issue, Result<Login, Doubt>)>,
}

impl CheckInput {
    /// Whether issues can bear on it. Beside another work item, `Closes #14` does not.
    pub fn needs_issues(&self) -> bool {
        let binding = &self.binding;
        self.policy.settings.work.issues && binding.item.is_none() && binding.spoiled.is_empty()
    }

    /// `named` takes the place of the binding's unread issues.
    pub fn bind_issues(&mut self, named: &[NamedIssue]) -> Result<()> {
        self.binding.unread_issues.clear();
        let (mut plans, mut texts) = (Vec::new(), Vec::new());
        for NamedIssue { reference, found } in named {
            let Some((issue, voucher)) = found else {
                self.binding.findings.push(unknown(reference));
                continue;
            };
            let item = issues::item(issue, &self.policy);
            let why_not = match voucher {
                _ if !issue.open && !reference.is_task => "it is closed".to_owned(),
                Err(doubt) => format!(
                    "{doubt}. A writer who is no author makes it one by putting the label `{}` on it, anew if it is there",
                    self.policy.settings.work.issue_label
                ),
                Ok(_) => {
                    plans.push(item);
                    texts.extend([issue.id(), issue.digest()]);
                    continue;
                }
            };
            self.binding
                .findings
                .push(no_plan(reference, &item, &why_not));
        }
        let Some(item) = issues::combined(&plans) else {
            return Ok(());
        };
        self.fingerprint = self
            .change
            .fingerprint(Some(&digest(texts)), &self.declarations);
        self.binding.issues = plans.into_iter().map(|plan| plan.id).collect();
        self.work.items.push(item.clone());
        self.binding.item = Some(item);
        self.apply_recorded_extensions()
    }
}

fn unknown(reference: &Reference) -> Finding {
    let message = message!(
        "work-unknown-issue",
        "{id} is no issue of this repository that the token may read; correct the number",
        id = reference.id()
    );
    let finding = Finding::new(rules::WORK_UNKNOWN, message);
    match reference.is_task {
        true => finding,
        false => finding.with_severity(Severity::Warning),
    }
}

/// Closing a user's report is everyday work, so only an issue that looks like a plan is a warning.
fn no_plan(reference: &Reference, item: &WorkItem, why_not: &str) -> Finding {
    let text = format!(
        "{} \"{}\" is no plan for this change: {why_not}",
        item.id,
        clip(&one_line(&item.title), 100)
    );
    let mut finding = Finding::new(rules::WORK_ISSUE_NOT_A_PLAN, Message::keyed(&item.id, text));
    let asked: Vec<_> = item
        .criteria
        .iter()
        .map(|it| format!("- {}", it.text))
        .collect();
    if !asked.is_empty() {
        finding.detail = Some(asked.join("\n"));
    } else if item.scope.is_empty() && !reference.is_task {
        finding.severity = Severity::Info;
    }
    finding
}

/// `Task: #14` says what the work is, so no other item may be named beside it.
pub(super) fn conflict(input: &CheckInput) -> Option<Finding> {
    let item = input.item().filter(|item| item.source != Source::Issue)?;
    let issue = input.binding.unread_issues.iter().find(|it| it.is_task)?;
    let message = message!(
        "work-conflict-issue",
        "the change names more than one work item: {id}, and {issue} in a `Task:` line; write `Closes {issue}` instead",
        id = item.id,
        issue = issue.id()
    );
    Some(Finding::new(rules::WORK_CONFLICT, message))
}

/// Why the change's work item is unknown, if it names issues that nobody has read.
pub(super) fn unread(input: &CheckInput) -> Option<String> {
    let named = &input.binding.unread_issues;
    if !input.needs_issues() || named.is_empty() {
        return None;
    }
    let mut ids: Vec<_> = named.iter().map(Reference::id).collect();
    ids.dedup();
    Some(format!(
        "it names {}, which was not read; `yoke check` reads issues when it has a token in GITHUB_TOKEN",
        some_of(&ids)
    ))
}
