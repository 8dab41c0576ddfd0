//! The one delivery loop: takes a task, story or plan from triage to the final gate, and lands it.
//!
//! An agent's word decides nothing. Each stage ends when Yoke has read the edits and run the tests.

mod allowed_paths;
mod attempt;
mod breakage;
mod brief;
pub(crate) mod journal;
mod judge;
mod land;
mod ledger;
mod needs_human;
mod open;
pub mod publish;
mod report;
mod review;
mod reviewer;
mod set_up;
mod stages;
mod submodules;
mod test_runs;
mod triage;
mod unproven;
mod update;
pub(crate) mod work_tree;

pub use journal::Stage;
pub(crate) use judge::run_setting;
pub use land::{Landed, Lander, recover};
pub(crate) use open::obstacle;
pub use reviewer::Review;

use super::project::Project;
use super::runner::{Phase, Runner};
use anyhow::Result;
use journal::{Claim, Journal};
use work_tree::WorkTree;
use yoke_checks::{CheckInput, Range};
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::text::one_line;
use yoke_core::domain::{Decision, Note, Proposal, Report};
use yoke_core::process::check_interrupt;
use yoke_lang::workspace::ecosystems;
use yoke_plans::work::{Source, WorkItem};

const PHASES: [Phase; 7] = [
    Phase::Triage,
    Phase::Red,
    Phase::Green,
    Phase::Execute,
    Phase::Rescue,
    Phase::Refactor,
    Phase::Document,
];

/// The agents and the options that every item of a command shares.
pub struct Agents<'a> {
    pub runner: Runner,
    /// Whether a refactor follows GREEN.
    pub refactor: bool,
    pub review: Review,
    /// False when the change goes to a real forge, whose gate keeps the trail.
    pub records: bool,
    /// Takes an item's id and a line of progress.
    pub say: &'a (dyn Fn(&str, &str) + Sync),
}

impl Agents<'_> {
    /// Fails unless every agent that a run may need is installed.
    pub fn require(&self) -> Result<()> {
        self.runner.require(&PHASES)
    }

    fn runner_for(&self, item: &WorkItem) -> Runner {
        let preferred = item.document.get("agent").and_then(|agent| agent.as_str());
        self.runner.preferring(preferred)
    }
}

pub struct Delivery<'a> {
    project: &'a Project,
    agents: &'a Agents<'a>,
    runner: Runner,
    pub item: WorkItem,
    claim: Claim,
    journal: Journal,
    work_tree: WorkTree<'a>,
    /// The tip of the item's branch.
    head: Oid,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// At the final gate. The reason, if any, is why only a person may land it.
    Passed { needs_human: Option<String> },
    /// The one stage that was asked for is done.
    StageDone,
    /// Nothing is held against the work, and the next run goes on from here.
    Stopped(String),
    /// It waits for a person to reopen it.
    Escalated(String),
}

pub struct Outcome {
    pub ending: Ending,
    /// What the run did.
    pub notes: Vec<Note>,
    /// What the gate last said, if the run came that far.
    pub report: Option<Report>,
}

/// Ends a run from within a stage. It is carried as an error, and is never Yoke's own failure.
#[derive(Debug, thiserror::Error)]
enum Halt {
    #[error("{0}")]
    Stop(String),
    #[error("{0}")]
    Escalate(String),
}

impl Delivery<'_> {
    /// Runs every stage that is left, or `only` one.
    pub fn run(&mut self, only: Option<Stage>) -> Result<Outcome> {
        self.journal.reviewer = match &self.agents.review {
            Review::By(agent) => Some(agent.clone()),
            Review::IfSetUp | Review::Required => self.runner.reviewer(),
        };
        let mut decision = None;
        let ending = match self.journal.escalated.clone() {
            Some(reason) => Ok(Ending::Escalated(reason)),
            None => match self.advance(only, &mut decision) {
                Ok(ending) => Ok(ending),
                Err(error) => self.ending_after(error),
            },
        };
        // After Ctrl-C no program starts, and the next run finds the work tree detached.
        check_interrupt()?;
        let parked = self.park();
        let ending = ending?;
        parked?;
        self.conclude(ending, decision)
    }

    /// The ending that a [`Halt`] stands for. Any other error stays one.
    fn ending_after(&mut self, error: anyhow::Error) -> Result<Ending> {
        match error.downcast()? {
            Halt::Stop(reason) => Ok(Ending::Stopped(reason)),
            Halt::Escalate(reason) => self.escalate(&reason),
        }
    }

    fn advance(&mut self, only: Option<Stage>, last: &mut Option<Decision>) -> Result<Ending> {
        self.work_tree.reset(self.head)?;
        match only {
            Some(stage) => self.enter(stage)?,
            None if self.journal.stage != Stage::Triage => {
                self.say(&format!("going on from {}", self.journal.stage))
            }
            None => {}
        }
        loop {
            if self.journal.stage != Stage::Review {
                self.step()?;
            } else if let Some(ending) = self.review(last, only.is_none())? {
                return Ok(ending);
            } else if only.is_some() {
                return Ok(Ending::Stopped("the gate bounced it".into()));
            }
            // A rescue is the end of GREEN.
            if only.is_some() && self.journal.stage != Stage::Rescue {
                return Ok(Ending::StageDone);
            }
        }
    }

    fn park(&self) -> Result<()> {
        self.discard()?;
        self.work_tree.park(&self.journal.branch)
    }

    /// Takes the work tree back to the branch. Nothing is lost: what it held stays under a ref.
    fn discard(&self) -> Result<()> {
        if let Some(saved) = self.work_tree.set_aside(Some(self.head))? {
            self.say(&format!(
                "the work that was not accepted is kept at {saved}"
            ));
        }
        self.work_tree.reset(self.head)
    }

    fn enter(&mut self, stage: Stage) -> Result<()> {
        tracing::info!(item = self.item.id, %stage, "entering a stage");
        self.journal.stage = stage;
        self.journal.tries = 0;
        self.journal.refusal.clear();
        self.claim.write(&self.journal)
    }

    /// Puts `commit` on the branch and goes on to `next`, so that a crash leaves both or neither.
    fn keep(&mut self, commit: Oid, next: Stage) -> Result<()> {
        self.journal.unapplied = Some(commit.to_string());
        self.enter(next)?;
        self.work_tree.reset(commit)?;
        self.work_tree.set_branch(&self.journal.branch, commit)?;
        self.head = commit;
        self.journal.unapplied = None;
        self.claim.write(&self.journal)
    }

    fn say(&self, text: &str) {
        (self.agents.say)(&self.item.id, text);
    }

    pub fn branch(&self) -> &str {
        &self.journal.branch
    }

    fn proposal(&self) -> Proposal {
        let id = &self.item.id;
        if self.item.source == Source::Issue {
            // The title opens each commit's message, where git takes a `#` for a comment.
            return Proposal {
                title: one_line(&format!("Close {id}: {}", self.item.title)),
                body: format!("Task: {id}\n\nCloses {id}"),
                branch: self.journal.branch.clone(),
            };
        }
        Proposal {
            title: one_line(&format!("{id}: {}", self.item.title)),
            body: if id.contains(char::is_whitespace) {
                format!("Task: `{id}`")
            } else {
                format!("Task: {id}")
            },
            branch: self.journal.branch.clone(),
        }
    }

    /// The change up to `commit`, as the gate will see it.
    fn input_for(&self, commit: Oid) -> Result<CheckInput> {
        // The proof borrows installed dependencies from its repository's work tree.
        let mut folders = ecosystems().flat_map(|ecosystem| ecosystem.install_folders);
        let installed = folders.any(|name| self.work_tree.folder.join(name).is_dir());
        let repo = if installed {
            Repo::discover(&self.work_tree.folder)?
        } else {
            self.project.repo.clone()
        };
        let range = Range {
            base: Some(self.project.tip()?.to_string()),
            head: Some(commit.to_string()),
            proposal: self.proposal(),
            ..Range::default()
        };
        let mut input = CheckInput::local(&repo, &range)?;
        yoke_gate::issues::bind(&mut input, &self.project.forge)?;
        Ok(input)
    }
}
