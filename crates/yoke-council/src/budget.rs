//! The tokens of one pull request, shared by the members that review at the same time.

use anyhow::{Result, bail};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) struct Budget {
    limit: u64,
    /// Spent, or set aside for a request under way.
    used: Mutex<u64>,
}

impl Budget {
    pub(crate) fn new(limit: u64, used: u64) -> Self {
        Self {
            limit,
            used: Mutex::new(used),
        }
    }

    /// Fails unless about `tokens` are left.
    pub(crate) fn ensure_left(&self, tokens: u64) -> Result<()> {
        self.check(*self.used(), tokens)
    }

    pub(crate) fn left(&self) -> u64 {
        self.limit.saturating_sub(*self.used())
    }

    /// Sets `tokens` aside for a request, until [`Self::settle`].
    pub(crate) fn reserve(&self, tokens: u64) -> Result<()> {
        let mut used = self.used();
        self.check(*used, tokens)?;
        *used += tokens;
        Ok(())
    }

    pub(crate) fn settle(&self, reserved: u64, spent: u64) {
        let mut used = self.used();
        *used = used.saturating_sub(reserved).saturating_add(spent);
    }

    fn check(&self, used: u64, tokens: u64) -> Result<()> {
        if used.saturating_add(tokens) > self.limit {
            bail!(
                "this pull request has used {used} of its budget of {} tokens, and the review needs about {tokens} more; \
                 raise `council.budget` on the base branch, or split the change",
                self.limit
            );
        }
        Ok(())
    }

    fn used(&self) -> MutexGuard<'_, u64> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_under_way_counts_until_its_real_cost_is_known() {
        let budget = Budget::new(100, 20);
        budget.reserve(70).unwrap();
        assert!(budget.reserve(11).is_err());
        budget.settle(70, 30);
        assert!(budget.ensure_left(50).is_ok());
        assert!(budget.ensure_left(51).is_err());
    }
}
