//! What people can change on a pull request: its own fields, its comments and its reviews.

use crate::decide::syntax;
use crate::marker;
use anyhow::Result;
use yoke_core::domain::{Comment, PullRequest, Review, ReviewState};
use yoke_forge::Forge;
use yoke_secrets::Scanner;

#[derive(Clone)]
pub(crate) struct Conversation {
    pub pull: PullRequest,
    pub comments: Vec<Comment>,
    pub reviews: Vec<Review>,
}

impl Conversation {
    pub(crate) fn read(forge: &dyn Forge, pull: PullRequest) -> Result<Self> {
        Ok(Self {
            comments: forge.comments(pull.number)?,
            reviews: forge.reviews(pull.number)?,
            pull,
        })
    }

    /// Whether the two call for the same decision.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        same_pull(&self.pull, &other.pull)
            && self.commands().eq(other.commands())
            && self.verdicts().eq(other.verdicts())
    }

    /// A copy without secrets in what can reach the record: the branch's name and the reasons
    /// that commands give.
    pub(super) fn masked(&self, scanner: &Scanner) -> Self {
        let mut masked = self.clone();
        masked.pull.proposal.branch = scanner.mask(&self.pull.proposal.branch);
        let comments = masked.comments.iter_mut().map(|comment| &mut comment.body);
        let reviews = masked.reviews.iter_mut().map(|review| &mut review.body);
        for body in comments.chain(reviews) {
            if has_command(body) {
                *body = scanner.mask(body);
            }
        }
        masked
    }

    fn commands(&self) -> impl Iterator<Item = &Comment> {
        self.comments.iter().filter(|comment| is_command(comment))
    }

    /// The reviews that count, without their commits, which a forge may rewrite.
    fn verdicts(&self) -> impl Iterator<Item = Review> {
        let reviews = self.reviews.iter().filter(|review| has_weight(review));
        reviews.map(|review| Review {
            commit: None,
            ..review.clone()
        })
    }
}

/// Equal but for the base's tip, which every state commit moves.
pub(crate) fn same_pull(one: &PullRequest, other: &PullRequest) -> bool {
    let rebased = PullRequest {
        base_commit: other.base_commit.clone(),
        ..one.clone()
    };
    rebased == *other
}

pub(super) fn is_command(comment: &Comment) -> bool {
    !marker::is_yokes(comment) && has_command(&comment.body)
}

/// Whether the review can change a decision.
pub(super) fn has_weight(review: &Review) -> bool {
    review.state != ReviewState::Commented || has_command(&review.body)
}

fn has_command(text: &str) -> bool {
    !syntax::parse(text).is_empty()
}
