//! Inline comments: each finding is posted once, and its thread is resolved when it is fixed or waived.

use super::leaks::LeakGuard;
use crate::marker;
use crate::observe::Conversation;
use anyhow::Result;
use std::cmp::Reverse;
use std::collections::HashSet;
use yoke_core::change::{Change, FileChange};
use yoke_core::domain::outline::Links;
use yoke_core::domain::text::{count, is_hidden};
use yoke_core::domain::{CheckName, CheckResult, Decision, Finding, Severity, Side};
use yoke_core::output::{escape, markdown};
use yoke_forge::{Forge, Inline, PostedInline};
use yoke_secrets::Scanner;

/// Open threads on one pull request. The summary and the annotations hold the other findings.
const MAX_THREADS: usize = 30;
const MAX_SUGGESTION: usize = 10_000;

/// The marker stores the name.
#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum ThreadState {
    Open,
    Waived,
    Fixed,
}

pub(crate) fn post(
    forge: &dyn Forge,
    conversation: &Conversation,
    change: &Change,
    scanner: &Scanner,
    decision: &Decision,
) -> Result<()> {
    let number = conversation.pull.number;
    let candidates = if conversation.pull.draft {
        Vec::new()
    } else {
        candidates(decision, change)
    };
    // Inline comments come in reviews, so with no review there is none to bring up to date.
    if candidates.is_empty() && conversation.reviews.is_empty() {
        return Ok(());
    }
    let posted = forge.inline_comments(number)?;
    let mut finding_ids = HashSet::new();
    let mut open = 0;
    // A thread that cannot be resolved does not keep new findings from being posted.
    let mut resolving = Ok(());
    for thread in posted.iter().filter_map(Thread::of) {
        // A double comes of two runs that raced. A secret's thread is an earlier release's.
        if thread.check == CheckName::SECRET.as_str() || !finding_ids.insert(thread.finding_id) {
            forge.delete_inline_comment(thread.comment.id)?;
            continue;
        }
        let state = thread.update(forge, decision)?;
        if state == ThreadState::Open {
            open += 1;
        }
        // Only at a change, so that what a person resolved or reopened stays so.
        if state != thread.state && resolving.is_ok() {
            let resolved = state != ThreadState::Open;
            resolving = forge.set_thread_resolved(number, thread.comment.id, resolved);
        }
    }

    let mut guard = LeakGuard::new(change, scanner);
    let mut new = Vec::new();
    for candidate in candidates {
        if open + new.len() >= MAX_THREADS {
            break;
        }
        let finding = candidate.finding;
        if !finding_ids.insert(&finding.id) {
            continue;
        }
        if guard.allows(candidate.file, finding.side, candidate.line) {
            new.push(candidate.comment(&decision.outline.links));
        } else {
            tracing::info!(
                finding = finding.id,
                "no inline comment, since its hunk may hold a secret"
            );
        }
    }
    if new.is_empty() {
        return resolving;
    }
    let body = format!(
        "{} in `{}`. The summary comment has the verdict.",
        count(new.len(), "new finding"),
        decision.head.short()
    );
    let body = marker::mark("review", &[], &body);
    forge.post_review(number, &decision.head, &body, &new)?;
    resolving
}

/// A finding on a line that the diff shows. One comment anywhere else would lose the whole review.
struct Candidate<'a> {
    check: &'a CheckResult,
    finding: &'a Finding,
    file: &'a FileChange,
    line: u32,
}

/// The worst first.
fn candidates<'a>(decision: &'a Decision, change: &'a Change) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    for check in &decision.report.checks {
        // A thread of this check could only ever show a secret.
        if check.name == CheckName::SECRET {
            continue;
        }
        for finding in &check.findings {
            if finding.stands()
                && finding.severity > Severity::Info
                && finding.commit.is_none()
                && let (Some(path), Some(line)) = (&finding.path, finding.line)
                && let Some(file) = change.file(path)
                && file.shows(finding.side, line, line)
            {
                candidates.push(Candidate {
                    check,
                    finding,
                    file,
                    line,
                });
            }
        }
    }
    candidates.sort_by_key(|candidate| Reverse(candidate.finding.severity));
    candidates
}

impl Candidate<'_> {
    fn comment(&self, links: &Links) -> Inline {
        let finding = self.finding;
        let last_line = finding.end_line.unwrap_or(self.line).max(self.line);
        let is_whole = self.file.shows(finding.side, self.line, last_line);
        let mut body = markdown::paragraph(finding, links);
        // A suggestion replaces exactly the comment's lines, and is applied with one click.
        if let Some(suggestion) = &finding.suggestion
            && is_whole
            && finding.side == Side::New
            && suggestion.len() < MAX_SUGGESTION
            && !suggestion.contains(is_hidden)
        {
            body += &escape::fenced("suggestion", suggestion);
        }
        let check = marker_field(self.check);
        Inline {
            path: self.file.path().to_owned(),
            side: finding.side,
            line: self.line,
            end_line: if is_whole { last_line } else { self.line },
            body: mark(&finding.id, &check, ThreadState::Open, body.trim_end()),
        }
    }
}

fn mark(finding_id: &str, check: &str, state: ThreadState, body: &str) -> String {
    marker::mark("finding", &[finding_id, check, state.into()], body)
}

fn marker_field(check: &CheckResult) -> String {
    check
        .name
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// One of Yoke's posted inline comments.
struct Thread<'a> {
    comment: &'a PostedInline,
    finding_id: &'a str,
    check: &'a str,
    state: ThreadState,
}

impl<'a> Thread<'a> {
    fn of(comment: &'a PostedInline) -> Option<Self> {
        let [finding_id, check, state] = marker::fields("finding", &comment.body)?[..] else {
            return None;
        };
        Some(Self {
            comment,
            finding_id,
            check,
            state: state.parse().ok()?,
        })
    }

    /// Makes the thread say what became of its finding, and gives that.
    fn update(&self, forge: &dyn Forge, decision: &Decision) -> Result<ThreadState> {
        let report = &decision.report;
        let head = decision.head.short();
        let finding = report.findings().find(|found| found.id == self.finding_id);
        let (state, lead) = match finding.map(|finding| &finding.waived_by) {
            Some(Some(by)) => (
                ThreadState::Waived,
                format!("**Waived** by {}.", escape::code(by)),
            ),
            Some(None) => (ThreadState::Open, format!("**Back** in `{head}`.")),
            None if self.check_ran_in(decision) => {
                (ThreadState::Fixed, format!("**Fixed** in `{head}`."))
            }
            // Nobody looked, so nothing is known to be fixed.
            None => return Ok(self.state),
        };
        if state != self.state {
            let text = format!("{lead}\n\n{}", self.finding_text());
            let body = mark(self.finding_id, self.check, state, &text);
            forge.edit_inline_comment(self.comment.id, &body)?;
        }
        Ok(state)
    }

    fn check_ran_in(&self, decision: &Decision) -> bool {
        let mut checks = decision.report.checks.iter();
        checks.any(|check| marker_field(check) == self.check && check.verdict().is_some())
    }

    /// The body without its marker, and without the line that an earlier state put on top.
    fn finding_text(&self) -> &'a str {
        let text = after_first_line(&self.comment.body);
        if text.starts_with("**") {
            after_first_line(text).trim_start()
        } else {
            text
        }
    }
}

fn after_first_line(text: &str) -> &str {
    text.split_once('\n').map_or("", |(_, rest)| rest)
}
