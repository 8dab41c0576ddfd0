//! The reaction that each comment with a command gets.

use crate::decide::Post;
use crate::decide::reply::Answer;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use yoke_forge::{Forge, Reaction};

/// `recorded` holds the comments whose commands are in the record.
pub(crate) fn react(forge: &dyn Forge, due: &[&Answer], recorded: BTreeSet<u64>) -> Result<()> {
    let mut reactions = BTreeMap::new();
    for comment in recorded {
        reactions.insert(comment, Reaction::Accepted);
    }
    for answer in due {
        // A review cannot be given a reaction.
        let Post::Comment(comment) = answer.post else {
            continue;
        };
        let reaction = if answer.is_refusal() {
            Reaction::Refused
        } else {
            Reaction::Accepted
        };
        reactions.insert(comment, reaction);
    }
    // One that fails does not keep the others from theirs.
    let mut outcome = Ok(());
    for (comment, reaction) in reactions {
        outcome = outcome.and(forge.react(comment, reaction));
    }
    outcome
}
