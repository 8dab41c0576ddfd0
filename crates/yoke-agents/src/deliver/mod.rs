//! The one delivery loop: takes a task, story or plan from triage to the final gate, and lands it.
//!
//! An agent's word decides nothing. Each stage ends when Yoke has read the edits and run the tests.

mod attempt;
mod brief;
mod doubt;
mod fence;
pub mod journal;
mod judge;
mod land;
mod ledger;
mod open;
pub mod publish;
mod report;
mod review;
mod stages;
mod suite;
pub mod tree;
mod triage;
mod update;

pub use journal::Stage;
pub use judge::run_setting;
pub use land::{Landed, Lander, recover};
pub use open::obstacle;

use super::project::Project;
use super::runner::{Phase, Runner};
use anyhow::Result;
use journal::{Claim, Journal};
use tree::Tree;
use yoke_checks::{CheckInput, Range};
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::text::one_line;
use yoke_core::domain::{Decision, Note, Proposal, Report};
use yoke_core::process::check_interrupt;
use yoke_plans::work::WorkItem;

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
pub struct Crew<'a> {
    pub runner: Runner,
    /// Whether a refactor follows GREEN.
    pub refactor: bool,
    /// False when the change goes to a real forge, whose gate keeps the trail.
    pub records: bool,
    /// Takes an item's id and a line of progress.
    pub say: &'a (dyn Fn(&str, &str) + Sync),
}

impl Crew<'_> {
    /// Fails unless every agent that a run may need is installed.
    pub fn require(&self) -> Result<()> {
        self.runner.require(&PHASES)
    }

    fn runner_for(&self, item: &WorkItem) -> Runner {
        self.runner.preferring(item.document["agent"].as_str())
    }
}

pub struct Delivery<'a> {
    project: &'a Project,
    crew: &'a Crew<'a>,
    runner: Runner,
    pub item: WorkItem,
    claim: Claim,
    journal: Journal,
    tree: Tree<'a>,
    /// The tip of the item's branch.
    head: Oid,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// At the final gate. The reason, if any, is why only a person may land it.
    Passed { doubt: Option<String> },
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
    pub judgement: Option<Report>,
}

/// Ends a run from within a stage. It is carried as an error, and is never Yoke's own failure.
#[derive(Debug)]
enum Halt {
    Stop(String),
    Escalate(String),
}

impl std::fmt::Display for Halt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Stop(reason) | Self::Escalate(reason)) = self;
        f.write_str(reason)
    }
}

impl std::error::Error for Halt {}

impl Delivery<'_> {
    /// Runs every stage that is left, or `only` one.
    pub fn run(&mut self, only: Option<Stage>) -> Result<Outcome> {
        self.journal.reviewer = self.runner.reviewer();
        let mut decision = None;
        let ending = match self.journal.escalated.clone() {
            Some(reason) => Ok(Ending::Escalated(reason)),
            None => self
                .advance(only, &mut decision)
                .or_else(|error| match error.downcast()? {
                    Halt::Stop(reason) => Ok(Ending::Stopped(reason)),
                    Halt::Escalate(reason) => self.escalate(&reason),
                }),
        };
        // After Ctrl-C no program starts, and the next run finds the work tree detached.
        check_interrupt()?;
        let parked = self.park();
        let ending = ending?;
        parked?;
        self.conclude(ending, decision)
    }

    fn advance(&mut self, only: Option<Stage>, last: &mut Option<Decision>) -> Result<Ending> {
        self.tree.reset(self.head)?;
        match only {
            Some(stage) => self.enter(stage)?,
            None if self.journal.stage != Stage::Triage => {
                self.say(&format!("going on from {}", self.journal.stage.name()))
            }
            None => {}
        }
        loop {
            if self.journal.stage != Stage::Review {
                self.step()?;
            } else if let Some(ending) = self.review(last)? {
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
        self.tree.park(&self.journal.branch)
    }

    /// Takes the work tree back to the branch. Nothing is lost: what it held stays under a ref.
    fn discard(&self) -> Result<()> {
        if let Some(saved) = self.tree.set_aside(Some(self.head))? {
            self.say(&format!(
                "the work that was not accepted is kept at {saved}"
            ));
        }
        self.tree.reset(self.head)
    }

    fn enter(&mut self, stage: Stage) -> Result<()> {
        (self.journal.stage, self.journal.tries) = (stage, 0);
        self.journal.refusal.clear();
        self.claim.write(&self.journal)
    }

    /// Puts `commit` on the branch and goes on to `next`, so that a crash leaves both or neither.
    fn keep(&mut self, commit: Oid, next: Stage) -> Result<()> {
        self.journal.unapplied = Some(commit.to_string());
        self.enter(next)?;
        self.tree.reset(commit)?;
        self.tree.set_branch(&self.journal.branch, commit)?;
        self.head = commit;
        self.journal.unapplied = None;
        self.claim.write(&self.journal)
    }

    fn say(&self, text: &str) {
        (self.crew.say)(&self.item.id, text);
    }

    pub fn branch(&self) -> &str {
        &self.journal.branch
    }

    fn proposal(&self) -> Proposal {
        let id = &self.item.id;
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
    fn case(&self, commit: Oid) -> Result<CheckInput> {
        // The proof borrows installed dependencies from its repository's work tree.
        let installed = ["node_modules", ".venv", "vendor"]
            .iter()
            .any(|name| self.tree.folder.join(name).is_dir());
        let repo = if installed {
            Repo::discover(&self.tree.folder)?
        } else {
            self.project.repo.clone()
        };
        let (base, head) = (
            Some(self.project.tip()?.to_string()),
            Some(commit.to_string()),
        );
        CheckInput::local(
            &repo,
            &Range {
                base,
                head,
                task: None,
                proposal: self.proposal(),
            },
        )
    }
}
