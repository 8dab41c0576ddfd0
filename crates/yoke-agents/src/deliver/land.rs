//! Merges an item that passed, and puts the merge on record.

use super::journal::{self, Claim, Journal, Landing};
use super::judge::GATE_LOCK;
use super::work_tree::{self, WorkTree};
use super::{Delivery, Ending, Halt, Outcome};
use crate::project::Project;
use anyhow::{Context, Result};
use yoke_core::change::Oid;
use yoke_core::domain::{Account, Decision};
use yoke_core::output::summary;
use yoke_core::process::check_interrupt;
use yoke_council::provider::Models;
use yoke_forge::local::YOKE;
use yoke_forge::{Forge, fold};
use yoke_gate::{CONTEXT, Gate};

#[derive(Clone, Debug)]
pub enum Lander {
    /// This is their approval.
    Person(String),
    /// The loop. No approval is recorded.
    Unattended,
}

pub enum Landed {
    Merged(Oid),
    /// The base moved, so the branch must be proven again.
    Behind,
    Refused(String),
}

impl Delivery<'_> {
    /// Has the gate judge the branch as it is now, with no agent. It counts no bounce.
    pub fn rejudge(&mut self) -> Result<Outcome> {
        let judged = self.catch_up(false).and_then(|()| self.judge());
        check_interrupt()?;
        self.park()?;
        match judged {
            Ok(decision) if decision.report.passed() => {
                self.conclude(Ending::Passed { needs_human: None }, Some(decision))
            }
            Ok(decision) => self.conclude(Ending::Stopped(refusal(&decision)), Some(decision)),
            Err(error) => {
                let halt: Halt = error.downcast()?;
                self.conclude(Ending::Stopped(halt.to_string()), None)
            }
        }
    }

    /// Call it once a run has ended on [`Ending::Passed`].
    pub fn land(&mut self, lander: &Lander) -> Result<Landed> {
        let turn = self.project.lock_file(GATE_LOCK)?;
        turn.lock()?;
        check_interrupt()?;
        // A person may have committed while the question was open, and that has not been proven.
        if self.project.branch(self.branch()) != Some(self.head) {
            return Ok(Landed::Refused(format!(
                "`{}` has moved since it was judged; run it again",
                self.branch()
            )));
        }
        let input = self.input_for(self.head)?;
        let Some(evidence) = self.known_evidence(&input) else {
            return Ok(Landed::Behind);
        };
        if self.journal.passed.is_none() || self.is_behind()? {
            return Ok(Landed::Behind);
        }
        let (forge, pull) = (&self.project.forge, self.pull()?);
        let by = match lander {
            Lander::Person(name) => Account::person(name.as_str()),
            Lander::Unattended => Account {
                login: YOKE.into(),
                bot: true,
            },
        };
        if !by.bot {
            forge.comment(pull, &by, &format!("/yoke approve {}", self.head))?;
        }
        let decision = self
            .reconcile(&input, Some(evidence), by.bot)?
            .decision
            .context("the pull request closed by itself")?;
        if !decision.state.is_green() {
            return Ok(Landed::Refused(refusal(&decision)));
        }
        self.journal.landing = Some(Landing {
            pull,
            by: by.clone(),
        });
        self.claim.write(&self.journal)?;
        let commit = forge.merge(pull, &by, CONTEXT)?;
        tracing::info!(item = self.item.id, %commit, unattended = by.bot, "merged");
        finish(self.project, &self.claim, &mut self.journal)?;
        Ok(Landed::Merged(commit))
    }
}

fn refusal(decision: &Decision) -> String {
    let mut sentences = vec![summary::headline(decision)];
    sentences.extend_from_slice(&decision.remarks);
    sentences.join(". ")
}

/// Completes every merge that a crash cut short. Gives the ids of those items.
pub fn recover(project: &Project) -> Result<Vec<String>> {
    let mut landed = Vec::new();
    for seen in journal::all(project)? {
        if seen.landing.is_none() {
            continue;
        }
        let Some(claim) = Claim::take(project, &journal::file_name(&seen.id))? else {
            continue;
        };
        let Some(mut journal) = claim.read()? else {
            continue;
        };
        let turn = project.lock_file(GATE_LOCK)?;
        turn.lock()?;
        if finish(project, &claim, &mut journal)? {
            landed.push(journal.id);
        }
    }
    Ok(landed)
}

/// Records the merge and clears the item's things away; false if the merge never happened. Each step
/// may be repeated, and the journal goes last.
fn finish(project: &Project, claim: &Claim, journal: &mut Journal) -> Result<bool> {
    let Some(Landing { pull: number, by }) = journal.landing.clone() else {
        return Ok(false);
    };
    let pull = project.forge.pull(number)?;
    let head = pull.head.oid()?;
    if !project.repo.contains(project.tip()?, head) {
        journal.landing = None;
        claim.write(journal)?;
        return Ok(false);
    }
    if pull.open {
        project.forge.merge(number, &by, CONTEXT)?;
    }
    let models = Ok(Models::default());
    yoke_gate::reconcile(
        &Gate {
            unattended: by.bot,
            ..Gate::new(&project.forge, &models)
        },
        number,
    )?;
    // The first merge finds no `.cloverleaf/` on the base, so its record went to the state branch.
    let settings = project.present()?.policy.settings;
    if settings.state_branch.is_none() && settings.state_fold.is_none() {
        fold::locally(&project.repo, None)
            .with_context(|| format!("{} is merged, but not yet marked as done", journal.id))?;
    }
    WorkTree::at(project, &claim.name).remove(Some(head))?;
    if project.branch(&journal.branch) == Some(head) {
        work_tree::git(project, &["branch", "-D", &journal.branch])?;
    }
    claim.discard()?;
    Ok(true)
}
