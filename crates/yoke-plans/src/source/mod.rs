//! The formats in which a repository can plan its work.
//!
//! A format is a folder with one [`PlanSource`], and a row in the table below. Binding, scope and
//! completion know formats only through that trait.

pub mod cloverleaf;
pub mod features;
pub mod herder;
pub mod issues;
mod outline;
pub mod prd;

use crate::work::{Flaw, WorkItem, Writes};
use anyhow::Result;
use serde::Serialize;
use yoke_core::change::Snapshot;
use yoke_core::domain::Note;
use yoke_core::policy::Policy;

macro_rules! sources {
    ($($variant:ident => $format:path,)+) => {
        /// Where a work item comes from. Ready work is listed in this order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        #[serde(rename_all = "lowercase")]
        pub enum Source {
            $($variant),+
        }

        impl Source {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),+];

            pub(crate) fn format(self) -> &'static dyn PlanSource {
                match self {
                    $(Self::$variant => &$format),+
                }
            }
        }
    };
}

sources! {
    Cloverleaf => cloverleaf::Tasks,
    Prd => prd::Stories,
    Herder => herder::Plans,
    SpecKit => features::SPEC_KIT,
    OpenSpec => features::OPENSPEC,
    Kiro => features::KIRO,
    Issue => issues::Issues,
}

impl Source {
    /// What its items are called.
    pub fn noun(self) -> &'static str {
        self.format().noun()
    }

    /// Whether its items are task lists, which several pull requests may work through.
    pub fn is_feature(self) -> bool {
        matches!(self, Self::SpecKit | Self::OpenSpec | Self::Kiro)
    }
}

/// A format of plans. `plan_dir` is the setting `work.plan-dir`.
pub(crate) trait PlanSource {
    fn noun(&self) -> &'static str;

    /// A broken plan is a flaw and no error, since the pull request that mends it has to be judged.
    fn load(&self, files: &Snapshot, policy: &Policy) -> Result<Loaded>;

    /// Whether `path` defines or records work, as opposed to being work.
    fn is_plan_file(&self, path: &str, plan_dir: &str) -> bool;

    /// The branch whose name binds a pull request to `item`.
    fn branch(&self, item: &WorkItem) -> String;

    /// What the branch `prefix/rest` says, if it is named in this format's way. `prefix` is in lower case.
    fn read_branch<'a>(
        &self,
        prefix: &str,
        rest: &'a str,
        plan_dir: &str,
    ) -> Option<BranchName<'a>>;

    /// The smallest edit that marks those of `ids` as done which are its own, open and readable.
    fn mark_done(&self, files: &Snapshot, plan_dir: &str, ids: &[&str]) -> Result<Writes>;

    /// The lower, the more urgent.
    fn priority(&self, item: &WorkItem) -> Option<f64> {
        item.document.get("priority")?.as_f64()
    }

    /// The checks of `item` that the proof does not run, for the approver.
    fn manual_checks(&self, _item: &WorkItem) -> Option<Note> {
        None
    }
}

#[derive(Default)]
pub(crate) struct Loaded {
    pub items: Vec<WorkItem>,
    pub flaws: Vec<Flaw>,
}

/// How a branch's name refers to a work item.
pub(crate) enum BranchName<'a> {
    /// Exactly this id.
    Id(&'a str),
    /// An id, perhaps with a description after it.
    StartsWithId(&'a str),
    /// An item of some place that Yoke does not read.
    Elsewhere(&'a str),
}
