//! One pull request in a story. Each act wakes the gate, as its event would; each claim is asserted.

use super::{Run, Story, source};
use yoke_testkit::github::{Comment, Event, InlineComment, Method};

#[derive(Clone, Copy)]
pub(crate) struct Pr<'a> {
    pub story: &'a Story,
    pub number: u64,
}

/// What happens.
impl Pr<'_> {
    pub(crate) fn head(self) -> String {
        self.story.head(self.number)
    }

    pub(crate) fn branch(self) -> String {
        self.story.pull(self.number).branch
    }

    pub(crate) fn event(self) -> Event {
        self.story
            .pull_event("pull_request_target", "synchronize", self.number)
    }

    #[track_caller]
    pub(crate) fn run(self) -> Run {
        let run = self.story.deliver(&self.event());
        let moves = run
            .requests
            .iter()
            .filter(|request| request.is_write() && request.target.contains("/git/refs"));
        assert!(
            moves
                .filter(|request| (200..300).contains(&request.status))
                .count()
                <= 1,
            "{}",
            run.told()
        );
        run
    }

    #[track_caller]
    pub(crate) fn gate(self) -> Self {
        self.run();
        self
    }

    /// Another run writes nothing.
    #[track_caller]
    pub(crate) fn is_settled(self) -> Self {
        assert_eq!(self.run().writes(), [""; 0]);
        self
    }

    #[track_caller]
    pub(crate) fn pushes(self, files: &[(&str, &str)]) -> Self {
        self.story.push(&self.branch(), "More work", files);
        self.gate()
    }

    /// Pushes another version of line 5 of `src/a.rs`.
    #[track_caller]
    pub(crate) fn changes(self, line: &str) -> Self {
        self.pushes(&[("src/a.rs", &source(&[(5, line)]))])
    }

    /// Force-pushes one commit on the default branch's tip, and wakes nothing.
    pub(crate) fn start_over(self, files: &[(&str, &str)]) -> Self {
        self.story.set_branch("scratch", &self.story.trunk());
        let commit = self.story.push("scratch", "Start over", files);
        self.story.set_branch(&self.branch(), &commit);
        self.story.delete_branch("scratch");
        self
    }

    /// The command that approves the present head.
    pub(crate) fn approval(self) -> String {
        format!("/yoke approve {}", &self.head()[..12])
    }

    #[track_caller]
    pub(crate) fn hears(self, who: &str, text: &str) -> Self {
        let id = self.story.comment(self.number, who, text);
        self.story.deliver(&self.story.comment_event(id));
        self
    }

    #[track_caller]
    pub(crate) fn approved_by(self, who: &str) -> Self {
        self.hears(who, &self.approval())
    }

    #[track_caller]
    pub(crate) fn reviewed_by(self, who: &str, verdict: &str) -> Self {
        self.story.review(self.number, who, verdict);
        self.story.deliver(
            &self
                .story
                .pull_event("pull_request_review", "submitted", self.number),
        );
        self
    }

    #[track_caller]
    pub(crate) fn merged_by(self, who: &str, method: Method) -> Self {
        let base = self.story.pull(self.number).base;
        let before = self.story.tip(&base).unwrap();
        self.story.merge(self.number, who, method).unwrap();
        self.story.deliver(&self.story.push_event(&base, &before));
        self
    }
}

/// What is then so.
impl Pr<'_> {
    /// The state of the status `yoke` on the head; `none` if there is none.
    pub(crate) fn state(self) -> String {
        self.story
            .status(&self.head(), "yoke")
            .map_or("none".into(), |status| status.state)
    }

    #[track_caller]
    pub(crate) fn has_status(self, state: &str, words: &str) -> Self {
        let status = self.story.status(&self.head(), "yoke");
        let fits = status
            .as_ref()
            .is_some_and(|status| status.state == state && status.description.contains(words));
        assert!(
            fits,
            "expected {state} with {words:?}, found {status:?}\n{:?}\n{:?}",
            self.summaries().last(),
            self.unread()
        );
        self
    }

    #[track_caller]
    pub(crate) fn awaits_approval(self) -> Self {
        self.has_status("pending", "Passed")
    }

    #[track_caller]
    pub(crate) fn is_green(self) -> Self {
        self.has_status("success", "")
    }

    #[track_caller]
    pub(crate) fn is_bounced(self, rule: &str) -> Self {
        self.has_status("failure", "Bounced").lists(rule)
    }

    #[track_caller]
    pub(crate) fn is_escalated(self, rule: &str) -> Self {
        self.has_status("failure", "Escalated").lists(rule)
    }

    fn yokes(self) -> Vec<Comment> {
        let state = self.story.state();
        let typed = |comment: &&Comment| state.typed.contains(&comment.id);
        state
            .comments
            .iter()
            .filter(|comment| comment.pull == self.number && !typed(comment))
            .cloned()
            .collect()
    }

    pub(crate) fn summaries(self) -> Vec<Comment> {
        self.yokes()
            .into_iter()
            .filter(|comment| comment.body.starts_with("<!-- yoke:summary"))
            .collect()
    }

    pub(crate) fn replies(self) -> Vec<Comment> {
        self.yokes()
            .into_iter()
            .filter(|comment| !comment.body.starts_with("<!-- yoke:summary"))
            .collect()
    }

    #[track_caller]
    pub(crate) fn summary(self) -> String {
        self.summaries().first().expect("no summary").body.clone()
    }

    #[track_caller]
    pub(crate) fn shows(self, text: &str) -> Self {
        assert!(
            self.summary().contains(text),
            "expected {text:?} in:\n{}",
            self.summary()
        );
        self
    }

    #[track_caller]
    pub(crate) fn omits(self, text: &str) -> Self {
        assert!(
            !self.summary().contains(text),
            "did not expect {text:?} in:\n{}",
            self.summary()
        );
        self
    }

    /// The summary has a finding whose rule starts so. Inline comments of that rule are then expected.
    #[track_caller]
    pub(crate) fn lists(self, rule: &str) -> Self {
        let named = format!("<sub>`{rule}");
        let inline = self
            .all_inline()
            .into_iter()
            .filter(|comment| comment.body.contains(&named));
        self.story
            .read
            .lock()
            .unwrap()
            .extend(inline.map(|comment| comment.id));
        self.shows(&named)
    }

    /// The id beside the first finding of that rule, as a person would copy it.
    #[track_caller]
    pub(crate) fn id_of(self, rule: &str) -> String {
        let summary = self.lists(rule).summary();
        summary
            .split_once(&format!("<sub>`{rule}"))
            .unwrap()
            .1
            .split('`')
            .nth(2)
            .unwrap()
            .to_owned()
    }

    fn all_inline(self) -> Vec<InlineComment> {
        self.story
            .state()
            .inline
            .iter()
            .filter(|comment| comment.pull == self.number)
            .cloned()
            .collect()
    }

    /// Reads them all.
    pub(crate) fn inline(self) -> Vec<InlineComment> {
        self.story
            .read
            .lock()
            .unwrap()
            .extend(self.all_inline().iter().map(|comment| comment.id));
        self.all_inline()
    }

    pub(super) fn unread(self) -> Vec<String> {
        let replies = self
            .replies()
            .into_iter()
            .map(|comment| (comment.id, comment.body));
        let said = replies.chain(
            self.all_inline()
                .into_iter()
                .map(|comment| (comment.id, comment.body)),
        );
        let read = self.story.read.lock().unwrap();
        said.filter(|(id, _)| !read.contains(id))
            .map(|(_, body)| body)
            .collect()
    }

    /// There is exactly one new reply, and it holds this.
    #[track_caller]
    pub(crate) fn replied(self, text: &str) -> Self {
        let mut new = self.replies();
        new.retain(|reply| self.story.read.lock().unwrap().insert(reply.id));
        assert!(
            matches!(&new[..], [reply] if reply.body.contains(text)),
            "expected one reply with {text:?}: {new:#?}"
        );
        self
    }

    /// The last comment that a person typed.
    pub(crate) fn last_comment(self) -> Comment {
        let typed = self.story.state().typed.clone();
        self.story
            .comments(self.number)
            .into_iter()
            .rfind(|comment| typed.contains(&comment.id))
            .unwrap()
    }

    pub(crate) fn reactions(self) -> Vec<String> {
        self.last_comment()
            .reactions
            .into_iter()
            .map(|(_, content)| content)
            .collect()
    }

    #[track_caller]
    pub(crate) fn accepted(self) -> Self {
        assert_eq!(self.reactions(), ["+1"], "{:?}", self.unread());
        self
    }

    #[track_caller]
    pub(crate) fn refused(self, why: &str) -> Self {
        assert_eq!(self.reactions(), ["confused"]);
        self.replied(why)
    }
}
