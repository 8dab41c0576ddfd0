//! The table of rules, with one file for each family. Findings, SARIF and the manual's check read it.
//!
//! Vendors' secret formats are not here: they are the scanner's data.

use crate::domain::Severity;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    /// As it is printed and stored, so it never changes.
    pub name: &'static str,
    /// The usual one. The rule's page says when a finding has another.
    pub severity: Severity,
    /// The page under `docs/` that has its row.
    pub page: &'static str,
    pub description: &'static str,
}

/// Declares a constant for each rule, and the list of them, so that none can be left off the list.
macro_rules! rules {
    ($($constant:ident: $name:literal, $severity:ident, $page:literal, $description:literal;)+) => {
        $(
            #[doc = $description]
            pub const $constant: super::Rule = super::Rule {
                name: $name,
                severity: super::Severity::$severity,
                page: $page,
                description: $description,
            };
        )+
        pub(super) const FAMILY: &[super::Rule] = &[$($constant),+];
    };
}

mod doctor;
mod hold;
mod plan;
mod policy;
mod prd;
mod preflight;
mod qa;
mod review;
mod scope;
mod secret;
mod shortcut;
mod state;
mod tdd;
mod ui;
mod work;

pub use doctor::*;
pub use hold::*;
pub use plan::*;
pub use policy::*;
pub use prd::*;
pub use preflight::*;
pub use qa::*;
pub use review::*;
pub use scope::*;
pub use secret::*;
pub use shortcut::*;
pub use state::*;
pub use tdd::*;
pub use ui::*;
pub use work::*;

/// Whether a rule belongs to the secret scan. A team's own patterns do too, and no table has them.
pub fn is_about_a_secret(name: &str) -> bool {
    name.starts_with("secret/")
}

pub fn all() -> impl Iterator<Item = &'static Rule> {
    let families = [
        doctor::FAMILY,
        hold::FAMILY,
        plan::FAMILY,
        policy::FAMILY,
        prd::FAMILY,
        preflight::FAMILY,
        qa::FAMILY,
        review::FAMILY,
        scope::FAMILY,
        secret::FAMILY,
        shortcut::FAMILY,
        state::FAMILY,
        tdd::FAMILY,
        ui::FAMILY,
        work::FAMILY,
    ];
    families.into_iter().flatten()
}

pub fn named(name: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.name == name)
}

/// The page under `docs/` that explains a rule. Vendors' and teams' kinds of secret share one.
pub fn page(name: &str) -> Option<&'static str> {
    match named(name) {
        Some(rule) => Some(rule.page),
        None if is_about_a_secret(name) => Some(SECRET_JWT.page),
        None => None,
    }
}

/// Where a link to a rule leads, from the root of Yoke's repository. A row of a table has no anchor
/// of its own, so the fragment has the browser find the rule's name.
pub fn anchor(name: &str) -> Option<String> {
    let mut link = format!("docs/{}", page(name)?);
    if named(name).is_some() {
        link += "#:~:text=";
        link.extend(utf8_percent_encode(name, NON_ALPHANUMERIC));
    }
    Some(link)
}
