//! The hidden first line by which Yoke knows its own comments.

use crate::decide::Post;
use std::collections::HashSet;
use yoke_core::domain::Comment;

/// `body` under a marker of this kind. The fields hold no space.
pub(crate) fn mark(kind: &str, fields: &[&str], body: &str) -> String {
    format!("<!-- yoke:{kind} {} -->\n{body}", fields.join(" "))
}

/// The fields of a marker of this kind. Only the start of the body counts, since the rest may quote anything.
pub(crate) fn fields<'a>(kind: &str, body: &'a str) -> Option<Vec<&'a str>> {
    let (inside, _) = body
        .strip_prefix("<!-- yoke:")?
        .strip_prefix(kind)?
        .split_once("-->")?;
    Some(inside.split_whitespace().collect())
}

/// With a personal token, its owner's own words come from the same login, and are not Yoke's.
pub(crate) fn is_yokes(comment: &Comment) -> bool {
    comment.mine && comment.body.starts_with("<!-- yoke:")
}

/// The summary comments, oldest first. Only racing runs leave more than one.
pub(crate) fn summaries(comments: &[Comment]) -> impl Iterator<Item = &Comment> {
    comments
        .iter()
        .filter(|comment| comment.mine && fields("summary", &comment.body).is_some())
}

/// The comment or review that this one is Yoke's reply to.
fn replies_to(reply: &Comment) -> Option<Post> {
    // Anyone can write the marker, or edit it into a comment of Yoke's.
    if !reply.mine || reply.edited {
        return None;
    }
    fields("reply", &reply.body)?.first()?.parse().ok()
}

/// The comments and reviews that Yoke has replied to.
pub(crate) fn answered(comments: &[Comment]) -> Vec<Post> {
    comments.iter().filter_map(replies_to).collect()
}

/// Which of a pull request's escalations this comment of Yoke's announces.
pub(crate) fn escalation_round(comment: &Comment) -> Option<usize> {
    if !comment.mine {
        return None;
    }
    fields("escalation", &comment.body)?.first()?.parse().ok()
}

/// The ids of the summaries, replies and announcements that repeat an earlier one.
pub(crate) fn doubles(comments: &[Comment]) -> Vec<u64> {
    let mut answered = HashSet::new();
    let replies = comments
        .iter()
        .filter(|comment| replies_to(comment).is_some_and(|id| !answered.insert(id)));
    let mut announced = HashSet::new();
    let announcements = comments
        .iter()
        .filter(|comment| escalation_round(comment).is_some_and(|round| !announced.insert(round)));
    summaries(comments)
        .skip(1)
        .chain(replies)
        .chain(announcements)
        .map(|comment| comment.id)
        .collect()
}
