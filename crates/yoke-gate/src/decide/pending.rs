//! Finds the commands and approving reviews that the record does not have yet.

use super::facts::{CommandEntry, Facts};
use super::source::{CommandSource, Post};
use super::syntax::{self, Command};
use crate::marker;
use jiff::Timestamp;
use std::collections::HashSet;
use yoke_core::domain::{Account, Comment, Review, ReviewState};
use yoke_plans::trail::RecordedCommand;

/// A command that has been neither recorded nor answered.
pub struct PendingCommand {
    pub author: Account,
    pub(super) post: Post,
    pub(super) source: CommandSource,
    /// Or what is wrong with the line.
    pub(super) command: Result<Command, String>,
    pub(super) written_at: Timestamp,
    /// Whether the text may no longer be what its author first wrote.
    pub(super) is_edited: bool,
    /// The post has had its one reply, and gets no other.
    pub(super) is_answered: bool,
}

/// The text of a comment or a review.
struct Text<'a> {
    post: Post,
    author: &'a Account,
    posted_at: Timestamp,
    /// The latest time at which its words may have been written.
    written_at: Timestamp,
    is_edited: bool,
    commands: Vec<Result<Command, String>>,
}

impl<'a> Text<'a> {
    fn of_comment(facts: &Facts, comment: &'a Comment) -> Self {
        // An edit may be of any age, and a hold that it adds must void the approvals before it.
        let written_at = if comment.edited {
            facts.now.max(comment.created_at)
        } else {
            comment.created_at
        };
        Self {
            post: Post::Comment(comment.id),
            author: &comment.author,
            posted_at: comment.created_at,
            written_at,
            is_edited: comment.edited,
            commands: syntax::parse(&comment.body),
        }
    }

    /// No forge says whether a review was edited, so each is treated as if it was.
    fn of_review(facts: &Facts, review: &'a Review, was_read_before: bool) -> Self {
        let mut commands = syntax::parse(&review.body);
        if matches!(review.state, ReviewState::Approved | ReviewState::Dismissed) {
            // The review itself says that much.
            commands.retain(|command| !matches!(command, Ok(Command::Approve { .. })));
        }
        let written_at = if was_read_before {
            facts.now.max(review.submitted_at)
        } else {
            review.submitted_at
        };
        Self {
            post: Post::Review(review.id),
            author: &review.author,
            posted_at: review.submitted_at,
            written_at,
            is_edited: true,
            commands,
        }
    }
}

/// The comments and reviews that people wrote, oldest first.
fn texts(facts: &Facts) -> Vec<Text<'_>> {
    let mut texts = Vec::new();
    for comment in &facts.comments {
        if !marker::is_yokes(comment) {
            texts.push(Text::of_comment(facts, comment));
        }
    }
    // A run that left one of these lines had read every earlier review. A hold that it missed is newer.
    let last_run = facts
        .lines()
        .filter(|entry| entry.at < facts.now)
        .map(|entry| entry.at)
        .max();
    for review in &facts.reviews {
        let was_read_before = last_run >= Some(review.submitted_at);
        texts.push(Text::of_review(facts, review, was_read_before));
    }
    texts.sort_by_key(|text| text.posted_at);
    texts
}

/// A post is obeyed once. The exception is an edit that adds a hold, as when `revok` is corrected.
pub fn pending_commands(facts: &Facts) -> Vec<PendingCommand> {
    let answered: HashSet<Post> = marker::answered(&facts.comments).into_iter().collect();
    let recorded = facts.commands();
    let taken: HashSet<&CommandSource> = recorded.iter().map(|given| &given.source).collect();

    let mut pending = Vec::new();
    for text in texts(facts) {
        let is_answered = answered.contains(&text.post);
        for (command, position) in text.commands.into_iter().zip(1..) {
            let source = match &command {
                Ok(hold) if text.is_edited && hold.is_hold() => {
                    // An edit can move the lines, so a hold is known by its kind and not its position.
                    if has_hold(&recorded, text.post, hold) {
                        continue;
                    }
                    unused_source(&taken, text.post, position)
                }
                _ => {
                    let source = line(text.post, position, 0);
                    if is_answered || taken.contains(&source) {
                        continue;
                    }
                    source
                }
            };
            pending.push(PendingCommand {
                author: text.author.clone(),
                post: text.post,
                source,
                command,
                written_at: text.written_at,
                is_edited: text.is_edited,
                is_answered,
            });
        }
    }
    pending
}

fn line(post: Post, position: u32, edits: u32) -> CommandSource {
    CommandSource::Line {
        post,
        position,
        edits,
    }
}

fn unused_source(taken: &HashSet<&CommandSource>, post: Post, position: u32) -> CommandSource {
    let mut edits = 0;
    while taken.contains(&line(post, position, edits)) {
        edits += 1;
    }
    line(post, position, edits)
}

fn has_hold(recorded: &[CommandEntry], post: Post, hold: &Command) -> bool {
    recorded.iter().any(|given| {
        given.source.post() == Some(post)
            && matches!(
                (hold, given.command),
                (Command::Revoke, RecordedCommand::Revoke)
                    | (Command::Reject { .. }, RecordedCommand::Reject { .. })
                    | (Command::Revise { .. }, RecordedCommand::Revise { .. })
                    | (Command::Escalate { .. }, RecordedCommand::Escalate { .. })
            )
    })
}

/// The approving reviews that are not in the record.
pub(super) fn pending_reviews(facts: &Facts) -> Vec<&Review> {
    let commands = facts.commands();
    let recorded: HashSet<_> = commands.iter().map(|given| &given.source).collect();
    let mut pending = Vec::new();
    for review in &facts.reviews {
        if review.state == ReviewState::Approved
            && !recorded.contains(&CommandSource::ApprovingReview(review.id))
        {
            pending.push(review);
        }
    }
    pending
}
