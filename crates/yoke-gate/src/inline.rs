//! Inline comments: each finding is posted once, and its thread says when it is fixed or waived.

use super::marker;
use super::observe::Conversation;
use anyhow::Result;
use std::collections::HashSet;
use yoke_core::change::Change;
use yoke_core::domain::text::count;
use yoke_core::domain::{CheckResult, Decision, Finding, Severity, Side, short};
use yoke_core::output::{escape, markdown};
use yoke_forge::{Forge, Inline, PostedInline};

/// Open threads on one pull request. The summary and the annotations hold the other findings.
const MAX_THREADS: usize = 30;
const OPEN: &str = "open";

pub(crate) fn publish(
    forge: &dyn Forge,
    conversation: &Conversation,
    change: &Change,
    decision: &Decision,
) -> Result<()> {
    let number = conversation.pull.number;
    let anchored = if conversation.pull.draft {
        Vec::new()
    } else {
        anchored(decision, change)
    };
    // Inline comments come in reviews, so with no review there is none to bring up to date.
    if anchored.is_empty() && conversation.reviews.is_empty() {
        return Ok(());
    }
    let posted = forge.inline_comments(number)?;
    let (mut known, mut open) = (HashSet::new(), 0);
    for thread in posted.iter().filter_map(Thread::of) {
        // Two runs raced.
        if !known.insert(thread.id) {
            forge.delete_inline_comment(thread.comment.id)?;
            continue;
        }
        let (state, lead) = thread.present_state(decision);
        open += usize::from(state == OPEN);
        if state != thread.state {
            let body = marker::mark(
                "finding",
                &[thread.id, thread.section, state],
                &format!("{lead}\n\n{}", thread.finding_text()),
            );
            forge.edit_inline_comment(thread.comment.id, &body)?;
        }
    }

    let new: Vec<_> = anchored
        .into_iter()
        .filter(|(id, _)| known.insert(id))
        .map(|(_, comment)| comment)
        .take(MAX_THREADS.saturating_sub(open))
        .collect();
    if new.is_empty() {
        return Ok(());
    }
    let body = format!(
        "{} in `{}`. The summary comment has the verdict.",
        count(new.len(), "new finding"),
        short(&decision.head)
    );
    forge.post_review(
        number,
        &decision.head,
        &marker::mark("review", &[], &body),
        &new,
    )
}

/// Each finding that can be an inline comment, with its id, the worst first.
fn anchored<'a>(decision: &'a Decision, change: &Change) -> Vec<(&'a str, Inline)> {
    let sections = decision.judgement.sections.iter();
    let mut findings: Vec<_> = sections
        .flat_map(|section| {
            section
                .findings
                .iter()
                .map(move |finding| (section, finding))
        })
        .collect();
    findings.sort_by_key(|(_, finding)| std::cmp::Reverse(finding.severity));
    let inline = |(section, finding): (_, &'a Finding)| {
        Some((finding.id.as_str(), comment(section, finding, change)?))
    };
    findings.into_iter().filter_map(inline).collect()
}

/// `None` unless the diff shows the finding's line: one bad anchor would lose the whole review.
fn comment(section: &CheckResult, finding: &Finding, change: &Change) -> Option<Inline> {
    let line = finding.line.filter(|_| {
        finding.stands() && finding.severity > Severity::Info && finding.commit.is_none()
    })?;
    let file = change
        .file(finding.path.as_ref()?)
        .filter(|file| file.shows(finding.side, line, line))?;
    let wanted_end = finding.end_line.unwrap_or(line).max(line);
    let end_line = if file.shows(finding.side, line, wanted_end) {
        wanted_end
    } else {
        line
    };
    let suggestion = finding.suggestion.as_ref().filter(|text| {
        finding.side == Side::New
            && end_line == wanted_end
            && text.len() < 10_000
            && !text.contains(yoke_core::domain::text::is_hidden)
    });
    let body = markdown::paragraph(finding)
        + &suggestion.map_or(String::new(), |text| escape::fenced("suggestion", text));
    let body = marker::mark(
        "finding",
        &[&finding.id, &key(section), OPEN],
        body.trim_end(),
    );
    Some(Inline {
        path: file.path().to_owned(),
        side: finding.side,
        line,
        end_line,
        body,
    })
}

/// A section's name as a marker's field.
fn key(section: &CheckResult) -> String {
    section
        .name
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

struct Thread<'a> {
    comment: &'a PostedInline,
    id: &'a str,
    section: &'a str,
    state: &'a str,
}

impl<'a> Thread<'a> {
    fn of(comment: &'a PostedInline) -> Option<Self> {
        let [id, section, state] = marker::fields("finding", &comment.body)?[..] else {
            return None;
        };
        Some(Self {
            comment,
            id,
            section,
            state,
        })
    }

    /// The state that the thread should show, and the line that says so.
    fn present_state(&self, decision: &Decision) -> (&'a str, String) {
        let judgement = &decision.judgement;
        let looked_again = judgement
            .sections
            .iter()
            .any(|section| key(section) == self.section && section.verdict().is_some());
        match judgement
            .findings()
            .find(|finding| finding.id == self.id)
            .map(|finding| &finding.waived_by)
        {
            Some(Some(by)) => ("waived", format!("**Waived** by {}.", escape::code(by))),
            Some(None) => (OPEN, format!("**Back** in `{}`.", short(&decision.head))),
            None if looked_again => (
                "fixed",
                format!("**Fixed** in `{}`.", short(&decision.head)),
            ),
            None => (self.state, String::new()),
        }
    }

    /// The body without its marker, and without the line that an earlier state put on top.
    fn finding_text(&self) -> &'a str {
        let text = self
            .comment
            .body
            .split_once('\n')
            .map_or("", |(_, rest)| rest);
        if text.starts_with("**") {
            text.split_once('\n')
                .map_or("", |(_, rest)| rest.trim_start())
        } else {
            text
        }
    }
}
