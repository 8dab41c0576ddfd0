//! Whether an issue is a plan: whether someone whose word counts stands behind its present text.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use yoke_core::domain::issue::{Act, Edits, Issue, Labelling};
use yoke_core::domain::{Account, Login};

/// An issue as the gate saw it, in the record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IssueVersion {
    pub issue: u64,
    /// Of the title and the text, before any secret in them was masked.
    pub digest: String,
    pub title: String,
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blockers: Vec<String>,
    /// By these, the reopening of one finds the pull request.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closed_blockers: Vec<u64>,
    /// The event that gave it the label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Whether that label was put on this very text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub labelled: bool,
    /// Who stands behind it, if it is a plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<Login>,
}

pub struct Standing {
    pub voucher: Result<Login, Doubt>,
    /// Whether its label was put on its present text.
    pub labelled: bool,
}

/// Why an issue is no plan.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Doubt {
    #[error("{0}, who had the last word on it, is no person with write access")]
    NotWriter(Login),
    #[error("{0}, who had the last word on it, is one of this pull request's authors")]
    Author(Login),
    #[error("its text has changed since it was recorded, and the forge does not say by whom")]
    Changed,
}

/// `recorded` are its versions in the record, oldest first. `objection` tells why someone's word does
/// not count.
pub fn standing(
    issue: &Issue,
    recorded: &[IssueVersion],
    mut objection: impl FnMut(&Account) -> Result<Option<Doubt>>,
) -> Result<Standing> {
    let label = issue.label.as_ref();
    let label = label.filter(|label| is_on_present_text(label, issue, recorded));
    let hands = last_hands(issue, recorded);
    let mut voucher = hands
        .first()
        .map(|it| it.login.clone())
        .ok_or(Doubt::Changed);
    for hand in hands {
        if let Some(doubt) = objection(hand)? {
            voucher = Err(doubt);
        }
    }
    if voucher.is_err()
        && let Some(Labelling { act, .. }) = label
    {
        voucher = objection(&act.by)?.map_or(Ok(act.by.login.clone()), Err);
    }
    Ok(Standing {
        voucher,
        labelled: label.is_some(),
    })
}

/// Whoever last wrote the body, and whoever has changed the title since. Retitling a report is no
/// word for its body. Empty if that is unknown.
fn last_hands<'a>(issue: &'a Issue, recorded: &[IssueVersion]) -> Vec<&'a Account> {
    match &issue.edits {
        Edits::Known { body, title } => {
            let mut hands = vec![body.as_ref().map_or(&issue.author, |edit| &edit.by)];
            if let Some(title) = title
                && body.as_ref().is_none_or(|body| body.at <= title.at)
            {
                hands.push(&title.by);
            }
            hands
        }
        Edits::Unknown { .. } => match recorded.first() {
            Some(first) if first.digest != issue.digest() => Vec::new(),
            _ => vec![&issue.author],
        },
    }
}

fn is_on_present_text(label: &Labelling, issue: &Issue, recorded: &[IssueVersion]) -> bool {
    match &issue.edits {
        // Times are in whole seconds, so a tie may be an edit after the label.
        Edits::Known { body, title } => {
            let mut edits = body.iter().chain(title);
            edits.all(|edit: &Act| edit.at < label.act.at)
        }
        Edits::Unknown { touched_at } => {
            let digest = issue.digest();
            let mut with_label = recorded.iter();
            match with_label.find(|version| version.label.as_ref() == Some(&label.id)) {
                Some(first) => first.labelled && first.digest == digest,
                // The label is new. Either the text is not, or nothing has happened since the label.
                None => {
                    recorded.last().is_none_or(|last| last.digest == digest)
                        || *touched_at <= label.act.at
                }
            }
        }
    }
}
