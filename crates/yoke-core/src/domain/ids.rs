//! The names of things. Each is stored and printed as plain text, and none can stand in for another.

use git2::Oid;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

/// Lets a name be made from text, and read as text.
macro_rules! as_text {
    ($name:ident) => {
        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }

            pub fn is_empty(&self) -> bool {
                self.0.is_empty()
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                self.as_str()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self.as_str(), f)
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self::from(text.to_owned())
            }
        }
    };
}

/// A commit's id as a forge or a record spells it. It is unchecked until [`Self::oid`] reads it.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CommitSha(String);
as_text!(CommitSha);

impl CommitSha {
    /// The 12 digits by which people name it.
    pub fn short(&self) -> &str {
        super::short(&self.0)
    }

    pub fn oid(&self) -> Result<Oid, git2::Error> {
        Oid::from_str(&self.0)
    }
}

impl From<Oid> for CommitSha {
    fn from(id: Oid) -> Self {
        Self(id.to_string())
    }
}

/// The digest of what a change does, which a clean rebase keeps. Empty if it could not be read.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fingerprint(String);
as_text!(Fingerprint);

/// An account's name. It keeps its spelling, but letter case makes no difference, as on a forge.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Login(String);
as_text!(Login);

impl Login {
    /// Whether `name`, from the settings or from a forge, is this login.
    pub fn is(&self, name: &str) -> bool {
        self.0.eq_ignore_ascii_case(name)
    }

    fn lower_case(&self) -> impl Iterator<Item = u8> {
        self.0.bytes().map(|byte| byte.to_ascii_lowercase())
    }
}

impl PartialEq for Login {
    fn eq(&self, other: &Self) -> bool {
        self.is(&other.0)
    }
}

impl Eq for Login {}

impl Ord for Login {
    fn cmp(&self, other: &Self) -> Ordering {
        self.lower_case().cmp(other.lower_case())
    }
}

impl PartialOrd for Login {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Login {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_ascii_lowercase().hash(state);
    }
}

/// The logins as they are spelt, with `separator` between them.
pub fn join_logins(logins: &[Login], separator: &str) -> String {
    let names: Vec<_> = logins.iter().map(Login::as_str).collect();
    names.join(separator)
}

/// What a result is reported under: one of the gate's own checks, which are the constants, or a
/// council member or a command's step, which bring their own names.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CheckName(Cow<'static, str>);
as_text!(CheckName);

impl CheckName {
    pub const POLICY: Self = Self::built_in("policy");
    pub const SECRET: Self = Self::built_in("secret");
    pub const WORK: Self = Self::built_in("work");
    pub const PRD: Self = Self::built_in("prd");
    pub const PLAN: Self = Self::built_in("plan");
    pub const SCOPE: Self = Self::built_in("scope");
    pub const TDD: Self = Self::built_in("tdd");
    pub const SHORTCUT: Self = Self::built_in("shortcut");
    pub const VERIFY: Self = Self::built_in("verify");
    pub const COUNCIL: Self = Self::built_in("council");
    pub const REVIEWER: Self = Self::built_in("reviewer");
    pub const QA: Self = Self::built_in("qa");
    pub const UI: Self = Self::built_in("ui");
    pub const HOLD: Self = Self::built_in("hold");
    pub const EVIDENCE: Self = Self::built_in("evidence");
    pub const APPROVAL: Self = Self::built_in("approval");
    pub const CHANGE: Self = Self::built_in("change");
    pub const TRAIL: Self = Self::built_in("trail");

    const fn built_in(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }
}

impl From<&String> for CheckName {
    fn from(text: &String) -> Self {
        Self::from(text.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;
    use std::collections::{BTreeSet, HashSet};

    #[test]
    fn a_login_ignores_letter_case_and_keeps_its_spelling() {
        let logins = ["Bob", "ann", "ANN", "anne"].map(Login::from);
        assert_eq!(logins[1], logins[2]);
        assert_ne!(logins[1], logins[3]);
        assert!(logins[1] < logins[0]);
        assert_eq!(BTreeSet::from(logins.clone()).len(), 3);
        assert_eq!(HashSet::from(logins.clone()).len(), 3);
        assert_eq!(json!(logins), json!(["Bob", "ann", "ANN", "anne"]));
    }

    #[test]
    fn a_commit_goes_to_an_object_id_and_back() {
        let commit = CommitSha::from("0123456789".repeat(4));
        assert_eq!(CommitSha::from(commit.oid().unwrap()), commit);
        assert_eq!(commit.short(), "012345678901");
        assert!(CommitSha::from("main").oid().is_err());
    }

    #[test]
    fn a_stored_name_reads_as_its_constant() {
        let name: CheckName = serde_json::from_value(json!("secret")).unwrap();
        assert_eq!(name, CheckName::SECRET);
        assert_eq!(format!("{name:8}|"), "secret  |");
    }
}
