//! Reviews, which also carry the inline comments.

use super::{Client, IsMe, same_text};
use crate::wire;
use anyhow::Result;
use http::Method;
use serde_json::{Value, json};
use yoke_core::domain::{CommitSha, Review};

impl Client {
    pub(crate) fn raw_reviews(&self, number: u64) -> Result<Vec<wire::Review>> {
        let path = self.path(format_args!("/pulls/{number}/reviews"));
        let mut reviews: Vec<wire::Review> = self.api.list(&path)?;
        // As with comments, one can show on two pages.
        reviews.sort_by_key(|review| review.id);
        reviews.dedup_by_key(|review| review.id);
        let ids = reviews.iter().map(|review| review.id);
        self.known_reviews.borrow_mut().extend(ids);
        Ok(reviews)
    }

    /// The submitted ones, oldest first.
    pub(crate) fn reviews(&self, number: u64) -> Result<Vec<Review>> {
        let mut reviews = Vec::new();
        for review in self.raw_reviews(number)? {
            reviews.extend(review.into_submitted()?);
        }
        // A review gets its id when it is begun, which may be long before it is submitted.
        reviews.sort_by_key(|review| (review.submitted_at, review.id));
        Ok(reviews)
    }

    /// `inline` holds the comments, in the forge's own shape.
    pub(crate) fn post_review(
        &self,
        number: u64,
        commit: &CommitSha,
        body: &str,
        inline: &[Value],
        is_me: IsMe<'_>,
    ) -> Result<()> {
        let path = self.path(format_args!("/pulls/{number}/reviews"));
        let request =
            json!({ "commit_id": commit, "event": "COMMENT", "body": body, "comments": inline });
        let known = self.known_reviews.borrow().clone();
        let since = self.just_now();
        let posted = self.api.http.once(
            || self.api.write(Method::POST, &path, &request),
            || {
                for old in self.reviews(number)? {
                    let is_new = !known.contains(&old.id) && old.submitted_at >= since;
                    if is_new && same_text(&old.body, body) && is_me(&old.author)? {
                        return Ok(Some(wire::Id { id: old.id }));
                    }
                }
                Ok(None)
            },
        )?;
        self.known_reviews.borrow_mut().insert(posted.id);
        Ok(())
    }
}
