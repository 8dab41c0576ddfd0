//! Answers commands: a reaction for each, and a reply where there is something to say.

use super::command::COMMANDS;
use super::commands::Answer;
use crate::marker;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::domain::Decision;
use yoke_core::domain::text::clip;
use yoke_core::output::{escape, summary};
use yoke_forge::{Forge, Reaction};

/// So that a flood of comments cannot use up the token. The rest are answered by later runs.
const MAX_REPLIES: usize = 10;

/// The replies that this run gives.
pub(crate) fn due(answers: &[Answer]) -> Vec<&Answer> {
    answers
        .iter()
        .filter(|answer| answer.needs_reply())
        .take(MAX_REPLIES)
        .collect()
}

/// `recorded` holds the comments whose commands are in the record.
pub(crate) fn react(forge: &dyn Forge, due: &[&Answer], recorded: BTreeSet<u64>) -> Result<()> {
    let mut reactions: BTreeMap<_, _> = recorded
        .into_iter()
        .map(|comment| (comment, Reaction::Accepted))
        .collect();
    for answer in due {
        reactions.insert(
            answer.comment,
            if answer.refusals.is_empty() {
                Reaction::Accepted
            } else {
                Reaction::Refused
            },
        );
    }
    let tried: Vec<_> = reactions
        .into_iter()
        .map(|(comment, reaction)| forge.react(comment, reaction))
        .collect();
    tried.into_iter().collect()
}

pub(crate) fn post(
    forge: &dyn Forge,
    number: u64,
    answer: &Answer,
    decision: &Decision,
) -> Result<()> {
    let mut body: String = answer
        .refusals
        .iter()
        .map(|refusal| format!("Not done. {}\n\n", escape::inline(&clip(refusal, 1000))))
        .collect();
    if answer.status {
        body += &summary::opening(decision);
    }
    if answer.help {
        body += "| Command | What it does |\n|---|---|\n";
        body.extend(COMMANDS.map(|(name, arguments, meaning)| {
            format!(
                "| `{}` | {meaning} |\n",
                format!("/yoke {name} {arguments}").trim_end()
            )
        }));
    }
    forge
        .post_comment(
            number,
            &marker::mark("reply", &[&answer.comment.to_string()], body.trim_end()),
        )
        .map(drop)
}
