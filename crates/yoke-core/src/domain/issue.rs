//! An issue, with what its forge attests about who had a hand in it.

use super::{Account, digest};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Issue {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub open: bool,
    pub author: Account,
    pub edits: Edits,
    /// How it got the label of `work.issue-label`, if it has that now.
    pub label: Option<Labelling>,
    /// The open issues that block it, as `#12` or `owner/name#12`.
    pub blockers: Vec<String>,
    /// The closed ones that would block it again. One of another repository may be among them.
    #[serde(default)]
    pub closed_blockers: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Edits {
    /// The last of each, if there was one.
    Known {
        body: Option<Act>,
        title: Option<Act>,
    },
    /// The forge keeps no history. Anything, such as a comment, moves this time.
    Unknown { touched_at: Timestamp },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Act {
    pub by: Account,
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Labelling {
    /// Of the event. Taking the label off and putting it on again gives another.
    pub id: String,
    pub act: Act,
}

impl Issue {
    /// As a work item's.
    pub fn id(&self) -> String {
        format!("#{}", self.number)
    }

    /// Of its title and its body.
    pub fn digest(&self) -> String {
        digest([&self.title, &self.body])
    }
}
