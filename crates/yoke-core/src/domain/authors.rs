//! Who had a hand in a pull request, beside whoever opened it.
//!
//! The names in a commit are claims. Only what the forge attests counts here.

use super::Login;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What made someone an author.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Contribution {
    /// Pushed something of their own. Bringing the branch up to date is not that.
    Pushed,
    /// Set to work a bot that opened it or pushed to it.
    StartedBot,
    /// Recorded by a later release.
    #[serde(other)]
    Other,
}

/// How much the forge could tell.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Attestation {
    /// Every push up to the present head is accounted for.
    #[default]
    Whole,
    /// The forge shows this token no log of the branch, and never will: a private fork's, say. Only
    /// the pushes whose events reached the gate are known.
    EventsOnly,
    /// The log could not be read, or lacks the present head. The text is a clause that says why.
    Unknown(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Authors {
    known: BTreeMap<Login, Contribution>,
    pub attestation: Attestation,
}

/// Whether one person is among the [`Authors`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Authorship<'a> {
    Yes(Contribution),
    No,
    /// No event showed them pushing, and the forge keeps no log. Waiting would never end.
    NotSeen,
    /// It cannot be told now, for this reason. A later run may tell.
    Unknown(&'a str),
}

impl Authors {
    /// False if they were known already.
    pub fn add(&mut self, login: &Login, how: Contribution) -> bool {
        if self.contains(login) {
            return false;
        }
        self.known.insert(login.clone(), how);
        true
    }

    pub fn contains(&self, login: &Login) -> bool {
        self.known.contains_key(login)
    }

    /// All of them. `None` unless the forge accounted for every push.
    pub fn all(&self) -> Option<Vec<Login>> {
        (self.attestation == Attestation::Whole).then(|| self.known.keys().cloned().collect())
    }

    pub fn of(&self, login: &Login) -> Authorship<'_> {
        if let Some(how) = self.known.get(login) {
            return Authorship::Yes(*how);
        }
        match &self.attestation {
            Attestation::Whole => Authorship::No,
            Attestation::EventsOnly => Authorship::NotSeen,
            Attestation::Unknown(reason) => Authorship::Unknown(reason),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_log_clears_anyone() {
        let mut authors = Authors::default();
        assert!(authors.add(&"Ann".into(), Contribution::Pushed));
        assert!(!authors.add(&"ANN".into(), Contribution::StartedBot));
        assert_eq!(authors.of(&"bob".into()), Authorship::No);

        authors.attestation = Attestation::EventsOnly;
        assert_eq!(authors.of(&"bob".into()), Authorship::NotSeen);

        authors.attestation = Attestation::Unknown("it is down".into());
        assert_eq!(authors.of(&"bob".into()), Authorship::Unknown("it is down"));
        assert_eq!(
            authors.of(&"ann".into()),
            Authorship::Yes(Contribution::Pushed)
        );
    }
}
