//! The gate: observe a pull request's whole present state, decide, and make the forge match.
//!
//! `observe` reads the forge and git. `decide` does no I/O. `publish` writes to the forge. `run`
//! puts the three in an order that is safe when runs overlap or die.

pub mod decide;
pub mod foresee;
pub mod issues;
pub mod local;
mod marker;
mod observe;
mod publish;
mod run;

pub use run::{reconcile, run_trigger};

use yoke_core::domain::council::Opinion;
use yoke_core::domain::{Decision, Evidence};
use yoke_council::provider::Models;
use yoke_forge::github::NamedRun;
use yoke_forge::{Forge, Push};

/// The one status that branch protection requires.
pub const CONTEXT: &str = "yoke";

/// What a run works with.
pub struct Gate<'a> {
    pub forge: &'a dyn Forge,
    /// An error here is the council's "could not run", and does not stop the checks.
    pub models: &'a anyhow::Result<Models>,
    /// Decide, and write nothing.
    pub dry_run: bool,
    pub evidence: EvidenceSource,
    /// The story loop lands this change, so a pass asks for no person. Only the local forge has this.
    pub unattended: bool,
    /// The push whose event started this run.
    pub push: Option<&'a Push>,
    /// The workflow run whose event started this run.
    pub named_run: Option<&'a NamedRun>,
    /// Recording a merge also judges the open pull requests that it bears on.
    pub follows_merges: bool,
}

#[derive(Clone, Default)]
pub enum EvidenceSource {
    /// The prove workflow's runs, else the record.
    #[default]
    Recorded,
    /// A prove run has just ended, so its evidence replaces any older.
    NewRun,
    /// Made on this machine, or handed over by the CI that runs the gate.
    Given(Box<Evidence>),
}

impl<'a> Gate<'a> {
    pub fn new(forge: &'a dyn Forge, models: &'a anyhow::Result<Models>) -> Self {
        Self {
            forge,
            models,
            dry_run: false,
            evidence: EvidenceSource::default(),
            unattended: false,
            push: None,
            named_run: None,
            follows_merges: false,
        }
    }

    /// For another pull request than the one whose event or evidence this run was given.
    fn for_another(&self) -> Self {
        Self {
            evidence: EvidenceSource::Recorded,
            push: None,
            named_run: None,
            ..*self
        }
    }
}

/// What one reconcile came to.
#[derive(Clone, Debug, Default)]
pub struct Reconciled {
    pub number: u64,
    /// `None` for a pull request that is no longer open.
    pub decision: Option<Decision>,
    /// The token may not post the status, so the job must report instead.
    pub read_only: bool,
    /// The opinions that this reconcile paid for.
    pub paid: Vec<Opinion>,
    /// What was written, and what could not be, for the user.
    pub log: Vec<String>,
}
