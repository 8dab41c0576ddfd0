//! Makes the forge show a decision. What is there already is not posted again.

pub(crate) mod check_runs;
pub(crate) mod escalation;
pub(crate) mod fold;
pub(crate) mod inline;
mod leaks;
pub(crate) mod reactions;
pub(crate) mod record;
pub(crate) mod status;
pub(crate) mod summary;
