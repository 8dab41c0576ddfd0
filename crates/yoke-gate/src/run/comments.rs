//! What a run says on the pull request, once its lines are recorded.
//!
//! A forge has no lock, so two runs can both add the same comment. Each looks again just before it
//! adds one, and every run deletes the later of two.

use super::Run;
use crate::decide::reply;
use crate::marker;
use crate::observe::{Attempt, Conversation};
use crate::publish::summary::{self, PostedSummary, SummaryState};
use crate::publish::{escalation, inline, reactions};
use yoke_core::domain::{Comment, Decision};

impl Run<'_> {
    /// Reactions, the summary, replies and inline findings. `None` if the summary was not posted.
    pub(super) fn post_comments(
        &mut self,
        seen: &Conversation,
        attempt: &Attempt,
        decision: &Decision,
    ) -> Option<PostedSummary> {
        let forge = self.gate.forge;
        let number = seen.pull.number;
        let mut state = SummaryState::read(&seen.comments);
        let due = reply::due(&attempt.answers);

        // Reactions come first: the summary's marker and the replies mark them as given.
        let reacted = reactions::react(forge, &due, state.unacknowledged(&attempt.facts));
        if self.tolerate("react to a command", reacted).is_some() {
            state.acknowledge(&attempt.facts);
        }
        state.advance(&attempt.facts);

        let mut comments = seen.comments.clone();
        let has_summary = marker::summaries(&comments).next().is_some();
        if !has_summary || !due.is_empty() {
            self.read_again(&mut comments);
        }
        let was_announced = state.is_announced;
        let announced =
            escalation::announce(forge, &attempt.facts, decision, &comments, was_announced);
        // What failed is tried again by the next run.
        state.is_announced = self
            .tolerate("announce the escalation", announced)
            .unwrap_or(was_announced);
        let body = state.body(decision);
        let posted = summary::post(forge, number, &comments, &body);
        let summary = self.tolerate("post the summary", posted);

        let answered = marker::answered(&comments);
        for answer in &due {
            if !answered.contains(&answer.post) {
                let replied = forge.post_comment(number, &answer.reply(decision));
                self.tolerate("reply to a command", replied);
            }
        }
        if !due.is_empty() {
            self.read_again(&mut comments);
        }
        for double in marker::doubles(&comments) {
            self.tolerate("delete a doubled comment", forge.delete_comment(double));
        }

        if let Some(input) = &attempt.input {
            let posted = inline::post(forge, seen, &input.change, &attempt.scanner, decision);
            self.tolerate("post the inline findings", posted);
        }
        summary
    }

    fn read_again(&mut self, comments: &mut Vec<Comment>) {
        let present = self.gate.forge.comments(self.done.number);
        if let Some(present) = self.tolerate("read the comments again", present) {
            *comments = present;
        }
    }
}
