//! The histories whose settings let the author's documentation merge with no person.

use super::repository::Version;
use super::world::AUTHOR;
use yoke_core::domain::{Account, CommitSha};
use yoke_forge::Push;

/// This seed and all later ones have the rule.
pub(super) const FIRST_SEED: u64 = 1000;

/// The truth about who pushed.
pub(super) struct Rule {
    is_on: bool,
    pushes: Vec<Push>,
    /// How often green was given with too few approvals.
    pub uses: usize,
}

impl Rule {
    pub(super) fn of(seed: u64) -> Self {
        Self {
            is_on: seed >= FIRST_SEED,
            pushes: Vec::new(),
            uses: 0,
        }
    }

    pub(super) fn is_on(&self) -> bool {
        self.is_on
    }

    /// A line under `approval:`.
    pub(super) fn setting(&self) -> &'static str {
        if self.is_on {
            "  unattended: [{name: docs, authors: [author], changes: [docs]}]\n"
        } else {
            ""
        }
    }

    /// Now and then a push is another person's, or a bot's. `id` numbers what happens.
    pub(super) fn note_push(&mut self, id: u64, head: &CommitSha) {
        let by = match id % 7 {
            2 if self.is_on => Account::person("mallory"),
            3 if self.is_on => Account {
                login: "helper[bot]".into(),
                bot: true,
            },
            _ => Account::person(AUTHOR),
        };
        self.pushes.push(Push {
            by,
            before: None,
            after: head.oid().unwrap(),
        });
    }

    /// The pushes that led to `head`, newest first.
    pub(super) fn pushes_to(&self, head: &CommitSha) -> Vec<Push> {
        let later = |push: &&Push| CommitSha::from(push.after) != *head;
        self.pushes
            .iter()
            .rev()
            .skip_while(later)
            .cloned()
            .collect()
    }

    /// A task's scope lacks the documentation, so naming one gives a warning.
    pub(super) fn covers(&self, head: &CommitSha, version: Version) -> bool {
        let is_the_authors = self.pushes_to(head).iter().all(|push| push.by.is(AUTHOR));
        self.is_on && version.diff == Version::DOCS && version.text == 0 && is_the_authors
    }
}
