//! Whether two lines of the record are about the same change.

use super::facts::Facts;
use yoke_core::domain::{CommitSha, Fingerprint};
use yoke_plans::trail::Entry;

/// One state of a pull request's change.
#[derive(Clone, Debug)]
pub(super) struct Version {
    pub head: CommitSha,
    /// Empty if the change could not be read.
    pub fingerprint: Fingerprint,
    /// Empty if there is nothing to place, or if the line was recorded without it.
    pub placement: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Likeness {
    Same,
    Different,
    /// It may be either. An approval then does not count, and a hold stays.
    Unknown,
}

impl Version {
    pub(super) fn of(entry: &Entry) -> Self {
        Self {
            head: entry.head.clone(),
            fingerprint: entry.fingerprint.clone(),
            placement: entry.placement.clone(),
        }
    }
}

impl Facts {
    pub(super) fn version(&self) -> Version {
        Version {
            head: self.pull.head.clone(),
            fingerprint: self.fingerprint.clone(),
            placement: self.placement.digest.clone(),
        }
    }

    /// Whether `entry` is about the present change.
    pub(super) fn likeness_to(&self, entry: &Entry) -> Likeness {
        self.compare(&Version::of(entry), &self.version())
    }

    pub(super) fn compare(&self, one: &Version, other: &Version) -> Likeness {
        let same_commit = one.head == other.head;
        if one.fingerprint.is_empty() || other.fingerprint.is_empty() {
            return if same_commit {
                Likeness::Unknown
            } else {
                Likeness::Different
            };
        }
        if one.fingerprint != other.fingerprint {
            return Likeness::Different;
        }
        if same_commit {
            return Likeness::Same;
        }
        if one.placement.is_empty() || other.placement.is_empty() {
            // An edit that fits in only one place cannot have moved.
            return if self.placement.is_ambiguous {
                Likeness::Unknown
            } else {
                Likeness::Same
            };
        }
        if one.placement == other.placement {
            Likeness::Same
        } else {
            Likeness::Different
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Likeness::{Different, Same, Unknown};
    use super::*;

    fn version([head, fingerprint, placement]: [&str; 3]) -> Version {
        Version {
            head: head.into(),
            fingerprint: fingerprint.into(),
            placement: placement.into(),
        }
    }

    #[test]
    fn a_line_without_a_placement_counts_unless_the_edit_could_have_moved() {
        let present = version(["head", "edit", "here"]);
        for (recorded, if_unique, if_ambiguous) in [
            (["rebased", "edit", "here"], Same, Same),
            (["moved", "edit", "there"], Different, Different),
            (["head", "other", "here"], Different, Different),
            (["head", "edit", ""], Same, Same),
            (["older", "edit", ""], Same, Unknown),
            (["head", "", ""], Unknown, Unknown),
            (["older", "", ""], Different, Different),
        ] {
            let mut facts = Facts::default();
            assert_eq!(facts.compare(&version(recorded), &present), if_unique);
            facts.placement.is_ambiguous = true;
            assert_eq!(facts.compare(&version(recorded), &present), if_ambiguous);
        }
    }
}
