//! The one summary comment, and what its hidden marker remembers from one run to the next.

use crate::decide::Post;
use crate::decide::facts::{CommandEntry, Facts};
use crate::marker;
use anyhow::Result;
use std::collections::BTreeSet;
use yoke_core::domain::{Comment, Decision, digest};
use yoke_core::output::summary;
use yoke_forge::Forge;
use yoke_plans::trail::Entry;

#[derive(Clone, Default)]
pub(crate) struct SummaryState {
    /// Names a recorded line, by whose absence a vanished trail is noticed.
    anchor: String,
    /// How many of the recorded commands have had their reaction.
    acknowledged: usize,
    /// Whether the standing escalation has had its label and its mention.
    pub is_announced: bool,
}

pub(crate) struct PostedSummary {
    /// Empty on a forge that has no pages.
    pub url: String,
    pub was_written: bool,
}

impl SummaryState {
    pub(crate) fn read(comments: &[Comment]) -> Self {
        let mut state = Self::default();
        let Some(summary) = marker::summaries(comments).next() else {
            return state;
        };
        // A field that cannot be read costs a repeated reaction, and no verdict.
        for field in marker::fields("summary", &summary.body).unwrap_or_default() {
            match field.split_once('=') {
                Some(("line", anchor)) => state.anchor = anchor.to_owned(),
                Some(("heard", count)) => state.acknowledged = count.parse().unwrap_or(0),
                Some(("announced", _)) => state.is_announced = true,
                _ => {}
            }
        }
        state
    }

    /// False if the record lacks a line that the summary once saw in it.
    pub(crate) fn is_in_record(&self, facts: &Facts) -> bool {
        self.anchor.is_empty() || facts.lines().any(|entry| anchor(entry) == self.anchor)
    }

    /// Moves the anchor to the newest line, once that is committed. A lost anchor stays, and so
    /// does its alarm.
    pub(crate) fn advance(&mut self, facts: &Facts) {
        if self.is_in_record(facts)
            && let Some(last) = facts.lines().next_back()
        {
            self.anchor = anchor(last);
        }
    }

    /// The comments whose commands are recorded, and may still lack their reaction.
    pub(crate) fn unacknowledged(&self, facts: &Facts) -> BTreeSet<u64> {
        let answered = marker::answered(&facts.comments);
        let mut ids = BTreeSet::new();
        for command in facts
            .lines()
            .filter_map(CommandEntry::of)
            .skip(self.acknowledged)
        {
            if let Some(id) = command.source.comment()
                && !answered.contains(&Post::Comment(id))
                && facts.comments.iter().any(|comment| comment.id == id)
            {
                ids.insert(id);
            }
        }
        ids
    }

    pub(crate) fn acknowledge(&mut self, facts: &Facts) {
        self.acknowledged = facts.commands().len();
    }

    /// The whole comment, marker included.
    pub(crate) fn body(&self, decision: &Decision) -> String {
        let mut fields = format!("line={} heard={}", self.anchor, self.acknowledged);
        if self.is_announced {
            fields += " announced=1";
        }
        marker::mark("summary", &[&fields], &summary::comment(decision))
    }
}

/// Posts the summary, or edits the one among `comments`.
pub(crate) fn post(
    forge: &dyn Forge,
    number: u64,
    comments: &[Comment],
    body: &str,
) -> Result<PostedSummary> {
    let Some(old) = marker::summaries(comments).next() else {
        return Ok(PostedSummary {
            url: forge.post_comment(number, body)?.url,
            was_written: true,
        });
    };
    // Forges trim a body and may change its line ends.
    let is_stale = old.body.replace("\r\n", "\n").trim() != body.trim();
    if is_stale {
        forge.edit_comment(old.id, body)?;
    }
    Ok(PostedSummary {
        url: old.url.clone(),
        was_written: is_stale,
    })
}

pub(crate) fn mark_merged(forge: &dyn Forge, comments: &[Comment]) -> Result<()> {
    if let Some(old) = marker::summaries(comments).next()
        && let Some(body) = summary::after_merge(&old.body)
    {
        forge.edit_comment(old.id, &body)?;
    }
    Ok(())
}

fn anchor(entry: &Entry) -> String {
    let mut anchor = digest([
        entry.at.to_string().as_str(),
        entry.head.as_str(),
        entry.fingerprint.as_str(),
    ]);
    anchor.truncate(12);
    anchor
}
