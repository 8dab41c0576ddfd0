//! What the summary's hidden marker remembers from one run to the next.

use super::decide::Post;
use super::decide::facts::{CommandEntry, Facts};
use super::marker;
use super::state::REASONS;
use std::collections::BTreeSet;
use yoke_core::domain::{CheckResult, Comment, digest};
use yoke_plans::trail::Entry;

#[derive(Clone, Default)]
pub(crate) struct Memo {
    /// Names a recorded line, by whose absence a vanished trail is noticed.
    anchor: String,
    /// Which branch took the last commit, and why.
    pub place: String,
    /// How many of the recorded commands have had their reaction.
    heard: usize,
}

impl Memo {
    pub(crate) fn read(comments: &[Comment]) -> Self {
        let fields = marker::summaries(comments)
            .next()
            .and_then(|summary| marker::fields("summary", &summary.body))
            .unwrap_or_default();
        let field = |name: &str| {
            fields
                .iter()
                .find_map(|field| field.strip_prefix(name))
                .unwrap_or_default()
                .to_owned()
        };
        Self {
            anchor: field("line="),
            place: field("place="),
            heard: field("heard=").parse().unwrap_or(0),
        }
    }

    /// Moves the anchor to the newest line, once that is committed. A lost anchor stays, and so does its alarm.
    pub(crate) fn advance(&mut self, facts: &Facts) {
        if let Some(last) = facts.lines().next_back().filter(|_| self.holds(facts)) {
            self.anchor = anchor(last);
        }
    }

    fn holds(&self, facts: &Facts) -> bool {
        self.anchor.is_empty() || facts.lines().any(|entry| anchor(entry) == self.anchor)
    }

    pub(crate) fn mark(&self, body: &str) -> String {
        let Self {
            anchor,
            place,
            heard,
        } = self;
        marker::mark(
            "summary",
            &[
                &format!("line={anchor}"),
                &format!("place={place}"),
                &format!("heard={heard}"),
            ],
            body,
        )
    }

    /// The comments whose commands are recorded, and may still lack their reaction.
    pub(crate) fn unacknowledged(&self, facts: &Facts) -> BTreeSet<u64> {
        let answered = marker::answered(&facts.comments);
        let comments = facts
            .lines()
            .filter_map(CommandEntry::of)
            .skip(self.heard)
            .filter_map(|given| given.source.comment());
        comments
            .filter(|id| {
                !answered.contains(&Post::Comment(*id))
                    && facts.comments.iter().any(|comment| comment.id == *id)
            })
            .collect()
    }

    pub(crate) fn acknowledge(&mut self, facts: &Facts) {
        self.heard = facts.commands().len();
    }

    pub(crate) fn footnote(&self, state_branch: &str) -> Option<String> {
        let (_, reason) = REASONS.iter().find(|(word, _)| *word == self.place)?;
        Some(format!(
            "The trail is on `{state_branch}`, because {reason}; `yoke state fold` brings it over."
        ))
    }
}

fn anchor(entry: &Entry) -> String {
    digest([&entry.at.to_string(), &entry.head, &entry.fingerprint])
        .chars()
        .take(12)
        .collect()
}

/// Says so if the record lacks a line that the summary once saw in it.
pub(crate) fn vanished(facts: &Facts) -> Option<CheckResult> {
    let reason = "lines that were recorded for this pull request are gone from the trail. Restore the branch that held them.";
    (!Memo::read(&facts.comments).holds(facts)).then(|| CheckResult::could_not_run("trail", reason))
}
