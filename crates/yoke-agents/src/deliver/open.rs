//! Takes hold of an item: checks that it may be worked on, and readies its branch and work tree.

use super::journal::{self, Claim, Journal, Stage};
use super::work_tree::WorkTree;
use super::{Agents, Delivery, PHASES};
use crate::project::Project;
use anyhow::{Context, Result, bail};
use yoke_checks::CheckInput;
use yoke_core::change::Oid;
use yoke_core::domain::Verdict;
use yoke_plans::trail::{Event, RecordedCommand};
use yoke_plans::work::{Progress, WorkItem};

impl<'a> Delivery<'a> {
    /// For agents to work on.
    pub fn open(project: &'a Project, agents: &'a Agents<'a>, id: &str) -> Result<Self> {
        Self::take(project, agents, id, |item| {
            agents.runner_for(item).require(&PHASES)
        })
    }

    /// For a merge, which needs no agent but does need work.
    pub fn finished(project: &'a Project, agents: &'a Agents<'a>, id: &str) -> Result<Self> {
        Self::take(project, agents, id, |item| {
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
        agents: &'a Agents<'a>,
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
        let journal = match (claim.read()?, tip) {
            (Some(journal), Some(_)) => journal,
            _ => new_journal(project, &present, &item, tip)?,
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
        let runner = agents.runner_for(&item);
        let mut delivery = Self {
            project,
            agents,
            runner,
            work_tree: WorkTree::at(project, &name),
            item,
            claim,
            journal,
            head,
        };
        delivery.prepare_work_tree(&present, tip)?;
        Ok(delivery)
    }

    fn prepare_work_tree(&mut self, present: &CheckInput, tip: Option<Oid>) -> Result<()> {
        let parked = self.work_tree.exists() && !self.work_tree.is_detached() && tip.is_some();
        if parked && self.work_tree.is_dirty()? {
            bail!(
                "{} has uncommitted changes; commit or discard them there",
                self.work_tree.folder.display()
            );
        }
        if parked {
            self.work_tree.detach()?;
            self.work_tree.reset(self.head)?;
        } else {
            // An agent may have outlived the crash, and must not go on writing in the new work tree.
            if let Some(saved) = self.work_tree.remove(Some(self.head))? {
                self.say(&format!(
                    "the last run was cut short; its unfinished work is kept at {saved}"
                ));
            }
            self.work_tree.create(self.head)?;
            self.set_up(present)?;
        }
        self.work_tree.set_branch(&self.journal.branch, self.head)?;
        self.journal.unapplied = None;
        self.claim.write(&self.journal)
    }
}

fn new_journal(
    project: &Project,
    present: &CheckInput,
    item: &WorkItem,
    tip: Option<Oid>,
) -> Result<Journal> {
    // Commits that no journal explains are someone's work, which the gate is asked about first.
    let stage = match tip {
        Some(tip) if !project.repo.contains(present.policy_commit, tip) => Stage::Review,
        _ => Stage::Triage,
    };
    Ok(Journal {
        id: item.id.clone(),
        branch: branch(item),
        stage,
        escalated: escalation(present, item)?,
        ..Journal::default()
    })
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
pub(crate) fn obstacle(present: &CheckInput, item: &WorkItem) -> Option<String> {
    let work = &present.work;
    if let Some(flaw) = work.flaws.iter().find(|flaw| flaw.items.contains(&item.id)) {
        return Some(format!("has a broken plan: {}", flaw.error));
    }
    if matches!(item.progress, Progress::Done | Progress::Rejected) {
        return Some(format!("is finished ({})", item.status));
    }
    if work.successors().contains_key(item.id.as_str()) {
        return Some("is superseded; run the task that supersedes it".into());
    }
    if item.progress == Progress::Escalated {
        return Some("is escalated, which is final for a task; make one that supersedes it".into());
    }
    if item.progress == Progress::Blocked {
        let (status, id) = (&item.status, &item.id);
        return Some(format!(
            "is {status}; settle that with `yoke grill --plan {id} --rework`"
        ));
    }
    let delivered = work.delivered();
    let mut waits = item.needs.clone();
    waits.retain(|need| !delivered.contains(need.as_str()));
    if !waits.is_empty() {
        return Some(format!(
            "waits for {}, which must be merged first",
            waits.join(", ")
        ));
    }
    if item.criteria.is_empty() {
        return Some("has no acceptance criteria; add some".into());
    }
    None
}

/// Why the trail holds the item escalated, if it does. No agent is paid for work that cannot pass.
fn escalation(present: &CheckInput, item: &WorkItem) -> Result<Option<String>> {
    for entry in present.trail.record(&item.id)?.into_iter().rev() {
        match entry.event {
            Event::Command {
                command: RecordedCommand::Reopen { .. },
                ..
            } => return Ok(None),
            Event::Command {
                command: RecordedCommand::Escalate { reason, .. },
                ..
            } => return Ok(Some(reason)),
            Event::Verdict {
                verdict: Verdict::Escalate,
                findings,
                ..
            } => {
                let reason = findings.into_iter().next().map(|finding| finding.message);
                return Ok(Some(reason.unwrap_or_default()));
            }
            _ => {}
        }
    }
    Ok(None)
}
