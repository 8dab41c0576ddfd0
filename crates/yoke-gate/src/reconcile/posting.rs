//! What a run says on the pull request, once its lines are recorded.
//!
//! A forge has no lock, so two runs can both add the same comment. Each looks again just before it
//! adds one, and every run deletes the later of two.

use super::Run;
use crate::decide::reply;
use crate::ground::Ground;
use crate::memo::Memo;
use crate::observe::{Conversation, Scene};
use crate::{inline, marker, publish, replies};
use yoke_core::domain::{Comment, Decision};
use yoke_core::output::summary;

impl Run<'_> {
    /// Reactions, the summary, replies and inline findings. Gives what [`publish::summary`] gave.
    pub(super) fn converse(
        &mut self,
        seen: &Conversation,
        ground: &Ground,
        scene: &Scene,
        decision: &Decision,
        mut memo: Memo,
    ) -> Option<(String, bool)> {
        let (forge, number) = (self.gate.forge, seen.pull.number);
        let due = reply::due(&scene.answers);
        // Reactions come first: the summary's memo and the replies mark them as given.
        let reacted = self.tolerate(
            "react to a command",
            replies::react(forge, &due, memo.unacknowledged(&scene.facts)),
        );
        if reacted.is_some() {
            memo.acknowledge(&scene.facts);
        }
        memo.advance(&scene.facts);

        let adds = !due.is_empty() || marker::summaries(&seen.comments).next().is_none();
        let mut comments = seen.comments.clone();
        if adds {
            self.read_again(&mut comments);
        }
        let body = memo.mark(&summary::comment(
            decision,
            memo.footnote(&ground.state_branch).as_deref(),
        ));
        let summary = self.tolerate(
            "post the summary",
            publish::summary(forge, number, &comments, &body),
        );
        let answered = marker::answered(&comments);
        for answer in due.iter().filter(|answer| !answered.contains(&answer.post)) {
            self.tolerate(
                "reply to a command",
                forge.post_comment(number, &answer.reply(decision)),
            );
        }
        if !due.is_empty() {
            self.read_again(&mut comments);
        }
        for double in marker::doubles(&comments) {
            self.tolerate("delete a doubled comment", forge.delete_comment(double));
        }
        if let Some(case) = &scene.case {
            self.tolerate(
                "post the inline findings",
                inline::publish(forge, seen, &case.change, decision),
            );
        }
        summary
    }

    fn read_again(&mut self, comments: &mut Vec<Comment>) {
        if let Some(present) = self.tolerate(
            "read the comments again",
            self.gate.forge.comments(self.done.number),
        ) {
            *comments = present;
        }
    }
}
