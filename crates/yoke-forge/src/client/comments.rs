//! Comments and their reactions.

use super::{Client, IsMe, same_text};
use crate::{Reaction, wire};
use anyhow::Result;
use http::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use yoke_core::domain::Comment;

/// Which list holds a comment, as a path names it.
#[derive(Clone, Copy, strum::Display)]
pub(crate) enum CommentKind {
    #[strum(to_string = "issues")]
    Conversation,
    #[strum(to_string = "pulls")]
    Inline,
}

impl Client {
    /// Oldest first.
    pub(crate) fn raw_comments(&self, number: u64) -> Result<Vec<wire::Comment>> {
        let path = self.path(format_args!("/issues/{number}/comments"));
        let mut comments: Vec<wire::Comment> = self.api.list(&path)?;
        // One that is added or deleted while the pages are read can push another onto two pages.
        comments.sort_by_key(|comment| comment.id);
        comments.dedup_by_key(|comment| comment.id);
        let ids = comments.iter().map(|comment| comment.id);
        self.known_comments.borrow_mut().extend(ids);
        Ok(comments)
    }

    pub(crate) fn post_comment(&self, number: u64, body: &str, is_me: IsMe<'_>) -> Result<Comment> {
        let path = self.path(format_args!("/issues/{number}/comments"));
        let request = json!({ "body": body });
        let known = self.known_comments.borrow().clone();
        let since = self.just_now();
        let posted = self.api.http.once(
            || self.api.write(Method::POST, &path, &request),
            || {
                for old in self.raw_comments(number)?.into_iter().rev() {
                    let is_new = !known.contains(&old.id) && old.created_at >= since;
                    if is_new && same_text(old.text(), body) && is_me(&old.author())? {
                        return Ok(Some(old));
                    }
                }
                Ok(None)
            },
        )?;
        self.known_comments.borrow_mut().insert(posted.id);
        Ok(posted.into_domain(true))
    }

    pub(crate) fn edit_comment(&self, kind: CommentKind, id: u64, body: &str) -> Result<()> {
        let path = self.path(format_args!("/{kind}/comments/{id}"));
        let request = json!({ "body": body });
        let _: IgnoredAny = self.api.write_repeatable(Method::PATCH, &path, &request)?;
        Ok(())
    }

    pub(crate) fn delete_comment(&self, kind: CommentKind, id: u64) -> Result<()> {
        let path = self.path(format_args!("/{kind}/comments/{id}"));
        self.write_unless_gone(&Method::DELETE, &path, None)
    }

    /// An account has each reaction at most once, so a repeat adds nothing.
    pub(crate) fn react(&self, comment: u64, reaction: Reaction) -> Result<()> {
        let content = match reaction {
            Reaction::Accepted => "+1",
            Reaction::Refused => "confused",
        };
        let path = self.path(format_args!("/issues/comments/{comment}/reactions"));
        self.write_unless_gone(&Method::POST, &path, Some(&json!({ "content": content })))
    }

    /// A write that may be repeated, to something that may have been deleted meanwhile.
    pub(super) fn write_unless_gone(
        &self,
        method: &Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<()> {
        self.api.http.retry(|| {
            let reply = self.api.send(method.clone(), path, body)?;
            if reply.status != 404 {
                self.api.accept_write(reply, path)?;
            }
            Ok(())
        })
    }
}
