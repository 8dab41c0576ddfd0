//! What a comment or a review with commands is owed, and the text of the reply.

use super::refusal::Refusal;
use super::source::Post;
use super::syntax::CommandName;
use crate::marker;
use strum::IntoEnumIterator;
use yoke_core::domain::Decision;
use yoke_core::domain::text::clip;
use yoke_core::output::{escape, summary};

/// So that a flood of comments cannot use up the token. The rest are answered by later runs.
const MAX_REPLIES: usize = 10;
const MAX_REFUSAL: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub post: Post,
    pub(super) refusals: Vec<Refusal>,
    /// Whether it asked for `/yoke status`.
    pub(super) status: bool,
    /// Whether it asked for `/yoke help`.
    pub(super) help: bool,
}

impl Answer {
    pub(super) fn to(post: Post) -> Self {
        Self {
            post,
            refusals: Vec::new(),
            status: false,
            help: false,
        }
    }

    pub fn needs_reply(&self) -> bool {
        self.is_refusal() || self.status || self.help
    }

    pub(crate) fn is_refusal(&self) -> bool {
        !self.refusals.is_empty()
    }

    /// The whole comment, with the marker by which later runs know that the post is answered.
    pub(crate) fn reply(&self, decision: &Decision) -> String {
        let mut body = String::new();
        for refusal in &self.refusals {
            let why = escape::inline(&clip(&refusal.to_string(), MAX_REFUSAL));
            body += &format!("Not done. {why}\n\n");
        }
        if self.status {
            body += &summary::opening(decision);
        }
        if self.help {
            body += "| Command | What it does |\n|---|---|\n";
            for name in CommandName::iter() {
                body += &format!("| `{}` | {} |\n", name.usage(), name.meaning());
            }
        }
        marker::mark("reply", &[&self.post.to_string()], body.trim_end())
    }
}

/// The replies that this run gives.
pub(crate) fn due(answers: &[Answer]) -> Vec<&Answer> {
    answers
        .iter()
        .filter(|answer| answer.needs_reply())
        .take(MAX_REPLIES)
        .collect()
}
