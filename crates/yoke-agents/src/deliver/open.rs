//! Takes hold of an item: checks that it may be worked on, and readies its branch and work tree.

use super::journal::{self, Claim, Journal, Stage};
use super::tree::Tree;
use super::{Crew, Delivery, PHASES};
use crate::project::Project;
use anyhow::{Context, Result, bail};
use yoke_checks::CheckInput;
use yoke_core::change::Oid;
use yoke_core::domain::Verdict;
use yoke_core::domain::text::{one_line, tail};
use yoke_core::process::Job;
use yoke_plans::trail::{Event, RecordedCommand};
use yoke_plans::work::{Progress, WorkItem};

const DISCOVERY: &str = ".cloverleaf/config/discovery.json";

impl<'a> Delivery<'a> {
    /// For agents to work on.
    pub fn open(project: &'a Project, crew: &'a Crew<'a>, id: &str) -> Result<Self> {
        Self::take(project, crew, id, |item| {
            crew.runner_for(item).require(&PHASES)
        })
    }

    /// For a merge, which needs no agent but does need work.
    pub fn finished(project: &'a Project, crew: &'a Crew<'a>, id: &str) -> Result<Self> {
        Self::take(project, crew, id, |item| {
            let (branch, base) = (branch(item), project.tip()?);
            if project
                .branch(&branch)
                .is_none_or(|tip| project.repo.contains(base, tip))
            {
                bail!(
                    "`{branch}` holds no work to merge; `yoke run {}` has an agent do it",
                    item.id
                );
            }
            Ok(())
        })
    }

    fn take(
        project: &'a Project,
        crew: &'a Crew<'a>,
        id: &str,
        check: impl Fn(&WorkItem) -> Result<()>,
    ) -> Result<Self> {
        let present = project.present()?;
        let item = project.item(&present, id)?;
        if let Some(reason) = obstacle(&present, &item) {
            bail!("{} {} {reason}", item.source.noun(), item.id);
        }
        check(&item)?;
        let name = journal::file_name(&item.id);
        let claim = Claim::take(project, &name)?.with_context(|| {
            format!(
                "another Yoke is working on {}; wait for it, or stop it",
                item.id
            )
        })?;
        let branch = branch(&item);
        if branch == present.policy.settings.state_branch() {
            bail!(
                "`{branch}` holds the trail, so it cannot be the branch of {}; rename the item",
                item.id
            );
        }
        let tip = project.branch(&branch);
        // Deleting the branch is how a person starts an item afresh.
        let journal = match claim.read()?.filter(|_| tip.is_some()) {
            Some(journal) => journal,
            None => {
                // Commits that no journal explains are someone's work, which the gate is asked about first.
                let has_work =
                    tip.is_some_and(|tip| !project.repo.contains(present.policy_commit, tip));
                let stage = if has_work {
                    Stage::Review
                } else {
                    Stage::Triage
                };
                Journal {
                    id: item.id.clone(),
                    branch,
                    stage,
                    escalated: escalation(&present, &item)?,
                    ..Journal::default()
                }
            }
        };
        let mut head = tip.unwrap_or(present.policy_commit);
        let unapplied = journal
            .unapplied
            .as_deref()
            .and_then(|commit| project.repo.resolve(commit).ok());
        // A branch with no work yet starts from the newest base.
        for later in unapplied.into_iter().chain([present.policy_commit]) {
            if project.repo.contains(later, head) {
                head = later;
            }
        }
        let runner = crew.runner_for(&item);
        let mut delivery = Self {
            project,
            crew,
            runner,
            tree: Tree::at(project, &name),
            item,
            claim,
            journal,
            head,
        };
        delivery.ready_tree(&present, tip)?;
        Ok(delivery)
    }

    fn ready_tree(&mut self, present: &CheckInput, tip: Option<Oid>) -> Result<()> {
        let parked = self.tree.exists() && !self.tree.is_detached() && tip.is_some();
        if parked && self.tree.is_dirty()? {
            bail!(
                "{} has uncommitted changes; commit or discard them there",
                self.tree.folder.display()
            );
        }
        if parked {
            self.tree.reset(self.head)?;
        } else {
            // An agent may have outlived the crash, and must not go on writing in the new work tree.
            if let Some(saved) = self.tree.remove(Some(self.head))? {
                self.say(&format!(
                    "the last run was cut short; its unfinished work is kept at {saved}"
                ));
            }
            self.tree.create(self.head)?;
            self.set_up(present)?;
        }
        self.tree.set_branch(&self.journal.branch, self.head)?;
        self.journal.unapplied = None;
        self.claim.write(&self.journal)
    }

    /// Runs Cloverleaf's `worktree_setup_command`, as the base has it.
    fn set_up(&self, present: &CheckInput) -> Result<()> {
        let settings: serde_json::Value =
            present.policy.source.json(DISCOVERY)?.unwrap_or_default();
        let Some(command) = settings["worktree_setup_command"]
            .as_str()
            .filter(|line| !line.trim().is_empty())
        else {
            return Ok(());
        };
        self.say(&format!("setting up the work tree: {command}"));
        let finished = Job::shell(command, &self.tree.folder).merged().run()?;
        if !finished.succeeded() {
            bail!(
                "`{command}` failed: {}; mend `worktree_setup_command` in {DISCOVERY}",
                one_line(tail(&finished.stdout, 500))
            );
        }
        Ok(())
    }
}

/// The item's own branch, unless its id is more than git allows in a name.
fn branch(item: &WorkItem) -> String {
    let own = item.branch();
    let valid = !own.contains('\0') && git2::Reference::is_valid_name(&format!("refs/heads/{own}"));
    if valid {
        own
    } else {
        format!("yoke/{}", journal::file_name(&item.id))
    }
}

/// Why no agent may start on `item`. It completes "story ID …".
pub fn obstacle(present: &CheckInput, item: &WorkItem) -> Option<String> {
    let (work, delivered) = (&present.work, present.work.delivered());
    let flaw = work.flaws.iter().find(|flaw| flaw.items.contains(&item.id));
    let waits: Vec<_> = item
        .needs
        .iter()
        .filter(|need| !delivered.contains(need.as_str()))
        .cloned()
        .collect();
    Some(match (item.progress, flaw) {
        (_, Some(flaw)) => format!("has a broken plan: {}", flaw.error),
        (Progress::Done | Progress::Rejected, _) => format!("is finished ({})", item.status),
        _ if work.successors().contains_key(item.id.as_str()) => {
            "is superseded; run the task that supersedes it".into()
        }
        (Progress::Escalated, _) => {
            "is escalated, which is final for a task; make one that supersedes it".into()
        }
        (Progress::Blocked, _) => {
            format!(
                "is {}; settle that with `yoke grill --plan {} --rework`",
                item.status, item.id
            )
        }
        _ if !waits.is_empty() => {
            format!("waits for {}, which must be merged first", waits.join(", "))
        }
        _ if item.criteria.is_empty() => "has no acceptance criteria; add some".into(),
        _ => return None,
    })
}

/// Why the trail holds the item escalated, if it does. No agent is paid for work that cannot pass.
fn escalation(present: &CheckInput, item: &WorkItem) -> Result<Option<String>> {
    let last_word = present
        .trail
        .record(&item.id)?
        .into_iter()
        .rev()
        .find_map(|entry| match entry.event {
            Event::Command {
                command: RecordedCommand::Reopen { .. },
                ..
            } => Some(None),
            Event::Command {
                command: RecordedCommand::Escalate { reason, .. },
                ..
            } => Some(Some(reason)),
            Event::Verdict {
                verdict: Verdict::Escalate,
                findings,
                ..
            } => Some(Some(
                findings
                    .into_iter()
                    .next()
                    .map(|finding| finding.message)
                    .unwrap_or_default(),
            )),
            _ => None,
        });
    Ok(last_word.flatten())
}
