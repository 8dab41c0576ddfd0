//! Loads a policy with all that Yoke knows: its languages, and the scanner's rules.

use anyhow::Result;
use std::sync::LazyLock;
use yoke_core::policy::Loader;
use yoke_core::policy::extends::{Remote, RemoteSettings};
use yoke_secrets::rules::RULES;

/// The scanner's rules, with their prefix.
pub static SECRET_RULES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let names = RULES.iter().map(|rule| format!("secret/{}", rule.name));
    names.collect()
});

/// One that asks no forge, and so goes without another repository's settings.
pub fn offline() -> Loader<'static> {
    Loader {
        secret_rules: Some(&SECRET_RULES),
        ..Loader::offline(&yoke_lang::KnownLanguages)
    }
}

pub fn reading(remote: &dyn Fn(Remote) -> Result<RemoteSettings>) -> Loader<'_> {
    Loader {
        remote,
        ..offline()
    }
}
