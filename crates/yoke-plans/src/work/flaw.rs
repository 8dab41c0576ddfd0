//! A fault in a plan file, and what it leaves unknown.

use super::{Source, scope};
use std::collections::BTreeSet;
use yoke_core::input::InputError;

#[derive(Clone, Debug)]
pub struct Flaw {
    pub error: InputError,
    /// The items that nothing can be bound to until it is mended.
    pub items: Vec<String>,
    /// Whether it keeps items from being read at all.
    pub hides: bool,
    pub hidden_scope: HiddenScope,
    /// The format whose items may wait for others in a way that only this file tells.
    pub hides_order_of: Option<Source>,
}

/// The files that a broken plan may own, beyond those that its items are known to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HiddenScope {
    Nothing,
    Entries(Vec<String>),
    /// Any file.
    Unknown,
}

impl Flaw {
    /// One that harms only `items`, and hides nothing from other work.
    pub(crate) fn spoiling(error: InputError, items: Vec<String>) -> Self {
        Self {
            error,
            items,
            hides: false,
            hidden_scope: HiddenScope::Nothing,
            hides_order_of: None,
        }
    }

    /// A `source` of plans that could not be read at all, and whose items own no files.
    pub fn hiding(source: &str, error: &anyhow::Error) -> Self {
        Self {
            hides: true,
            ..Self::spoiling(
                InputError::new(source, None, format!("{error:#}")),
                Vec::new(),
            )
        }
    }

    /// Whether the broken plan may own one of `paths`.
    pub fn may_own(&self, paths: &BTreeSet<&str>) -> bool {
        match &self.hidden_scope {
            HiddenScope::Nothing => false,
            HiddenScope::Entries(entries) => !scope::covered_by_any(entries, paths).is_empty(),
            HiddenScope::Unknown => !paths.is_empty(),
        }
    }
}
