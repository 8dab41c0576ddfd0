//! Cloverleaf's Discovery, done by agents and decided by a person. The agents only answer; Yoke writes.
//!
//! No lock is held while an agent works, so each answer is applied to the files as they are by then.

mod answers;
mod progress;

pub use progress::{DiscoveryStep, Next, Progress};

use super::runner::{Call, Phase, Runner, prompt};
use answers::{Breakdown, Proposal, SpikeReport};
use anyhow::{Context, Result};
use std::path::Path;
use yoke_core::change::{Repo, Snapshot};
use yoke_plans::source::cloverleaf::{Item, ItemKind, ItemStatus};
use yoke_plans::trail::discovery::{self, Created, NewSpike, find};
use yoke_plans::trail::{Actor, Workspace};

pub struct Discovery<'a> {
    pub runner: Runner,
    /// Is told what is being waited for, and what was written.
    pub say: &'a dyn Fn(&str),
}

impl Discovery<'_> {
    /// Has the researcher draft a new RFC.
    pub fn start(&self, brief: &str, project: Option<String>) -> Result<Item> {
        let workspace = Workspace::read(None)?;
        let task = format!("Draft an RFC for this brief:\n\n{}", brief.trim());
        // A project that cannot take the RFC is no fault of the agent's, and is found before it is paid.
        discovery::check_project(workspace.files(), project.as_deref())?;
        let call = self.call(Phase::Research, &workspace.root, "")?;
        let question = question(&workspace, include_str!("research.md"), &task)?;
        self.ask_and_write(
            &workspace,
            &call,
            &question,
            |files, proposal: &Proposal| {
                let new = proposal.as_rfc(project.clone());
                let rfc = discovery::new_rfc(files, &new, &Actor::agent("researcher"))?;
                with_spikes(files, rfc, proposal)
            },
        )
    }

    /// Has the researcher rewrite the RFC, with what the person asked for.
    pub fn research(&self, workspace: &Workspace, progress: &Progress) -> Result<Item> {
        let rfc = &progress.rfc;
        let requests = progress::revision_requests(workspace.files(), rfc)?;
        let task = format!(
            "Rewrite this RFC.\n\n{}{}",
            progress.for_agent(),
            requests.in_words()
        );
        discovery::check_rewritable(rfc)?;
        let call = self.call(Phase::Research, &workspace.root, &rfc.id)?;
        let question = question(workspace, include_str!("research.md"), &task)?;
        self.ask_and_write(workspace, &call, &question, |files, proposal: &Proposal| {
            let old = find(files, &[ItemKind::Rfc], &rfc.id)?;
            let rewritten =
                discovery::rewrite_rfc(files, old, &proposal.as_rfc(None), requests.count)?;
            with_spikes(files, rewritten, proposal)
        })
    }

    /// Runs the RFC's next open spike. An unknown that has none gets one first.
    pub fn spike(&self, workspace: &Workspace, progress: &Progress) -> Result<Item> {
        let Some(spike) = progress.open_spike() else {
            let question = progress.unasked().context("no spike is open")?.to_owned();
            let new = NewSpike {
                rfc: progress.rfc.id.clone(),
                question,
                method: "research".into(),
            };
            return self
                .apply(|files| discovery::new_spike(files, &new, &Actor::agent("researcher")));
        };
        let fields = spike.fields();
        let (Some(method), Some(asked)) = (fields.text("/method"), fields.text("/question")) else {
            anyhow::bail!(
                "{} lacks its `method` or its `question`; add it",
                spike.path()
            );
        };
        let mut copy = None;
        if method != "research" {
            copy = Some(copy_of_head(&workspace.root)?);
        }
        let mut call = self.call(Phase::Spike, &workspace.root, &spike.id)?;
        let mut place = "Read what you need, and change nothing.";
        if let Some(copy) = &copy {
            call = self
                .runner
                .call_writing(Phase::Spike, copy.root())
                .about(&spike.id);
            place = "You are in a copy of the last commit, which is thrown away afterwards. Build and run what you need.";
        }
        let task = format!(
            "{}\n\nMethod: {method}. {place}\n\n{}",
            asked,
            progress.for_agent()
        );
        let question = question(workspace, include_str!("spike.md"), &task)?;
        self.ask_and_write(
            workspace,
            &call,
            &question,
            |files, report: &SpikeReport| {
                let item = find(files, &[ItemKind::Spike], &spike.id)?;
                let writes = discovery::complete_spike(
                    files,
                    &item,
                    &report.findings,
                    &report.recommendation,
                )?;
                Ok(Created { item, writes })
            },
        )
    }

    /// Has the planner break the RFC into tasks, in place of its plan that is still undecided, if any.
    pub fn breakdown(&self, workspace: &Workspace, progress: &Progress) -> Result<Item> {
        progress.require_approved()?;
        let old = progress.undecided_plan();
        let mut task = progress.for_agent();
        let mut revisions = 0;
        if let Some(plan) = old {
            let requests = progress::revision_requests(workspace.files(), plan)?;
            task += &format!(
                "\nThe plan that yours replaces:\n\n{}{}",
                plan.text(),
                requests.in_words()
            );
            revisions = requests.count;
        }
        let call = self.call(Phase::Breakdown, &workspace.root, &progress.rfc.id)?;
        let question = question(workspace, include_str!("breakdown.md"), &task)?;
        self.ask_and_write(
            workspace,
            &call,
            &question,
            |files, breakdown: &Breakdown| {
                let plan = breakdown.as_plan(old, revisions)?;
                discovery::save_plan(
                    files,
                    &plan,
                    Some(&progress.rfc.id),
                    &Actor::agent("planner"),
                )
            },
        )
    }

    /// Brings an RFC or a plan to its gate, where it waits for a person.
    pub fn submit(&self, item: &Item) -> Result<()> {
        let workspace = Workspace::edit()?;
        let now = find(workspace.files(), &[item.kind], &item.id)?;
        workspace
            .write(discovery::advance(
                workspace.files(),
                &now,
                ItemStatus::GatePending,
                None,
                "",
            )?)
            .map(drop)
    }

    fn call(&self, phase: Phase, folder: &Path, item: &str) -> Result<Call> {
        self.runner.require(&[phase])?;
        let call = self.runner.call(phase, folder).about(item);
        let wanted = match phase {
            Phase::Spike => format!("to run the spike {item}"),
            Phase::Breakdown => format!("to break {item} into tasks"),
            _ => "for the RFC".to_owned(),
        };
        (self.say)(&format!("Asking `{}` {wanted}…", call.agent.program.name()));
        Ok(call)
    }

    /// Asks for an answer that `make` accepts, and writes what it makes of it.
    fn ask_and_write<T: serde::de::DeserializeOwned + schemars::JsonSchema>(
        &self,
        seen: &Workspace,
        call: &Call,
        question: &str,
        make: impl Fn(&Snapshot, &T) -> Result<Created>,
    ) -> Result<Item> {
        // A dry run, so that an answer that cannot be written goes back to the agent.
        let answer = call.ask(question, |answer: T| match make(seen.files(), &answer) {
            Ok(_) => Ok(answer),
            Err(error) => Err(format!("{error:#}")),
        })?;
        self.apply(|files| make(files, &answer))
    }

    fn apply(&self, make: impl FnOnce(&Snapshot) -> Result<Created>) -> Result<Item> {
        let workspace = Workspace::edit()?;
        let Created { item, writes } = make(workspace.files())?;
        workspace.write(writes)?;
        (self.say)(&format!("Wrote {}", item.path()));
        Ok(item)
    }
}

/// Adds a spike for each of the proposal's unknowns that has none, since only a spike can hold its method.
fn with_spikes(files: &Snapshot, mut rfc: Created, proposal: &Proposal) -> Result<Created> {
    for unknown in &proposal.unknowns {
        let files = yoke_plans::trail::with_writes(files, &rfc.writes);
        if !Progress::of(&files, &rfc.item.id)?.is_asked(&unknown.question) {
            let new = unknown.as_spike(&rfc.item.id);
            rfc.writes
                .extend(discovery::new_spike(&files, &new, &Actor::agent("researcher"))?.writes);
        }
    }
    Ok(rfc)
}

fn question(workspace: &Workspace, markdown: &str, task: &str) -> Result<String> {
    let documents = discovery::documents(workspace.files())?;
    let documents = documents
        .map(|place| format!(" The project's documents are at {place}."))
        .unwrap_or_default();
    Ok(prompt(
        markdown,
        &[("task", task.trim_end()), ("documents", &documents)],
    ))
}

fn copy_of_head(root: &Path) -> Result<yoke_prove::Workspace> {
    let repo = Repo::discover(root)
        .context("a prototype or a benchmark is built in a copy of the last commit")?;
    let copy = yoke_prove::Workspace::files_of(&repo, repo.resolve("HEAD")?)
        .context("cannot copy the last commit")?;
    for missing in copy.missing() {
        tracing::warn!("{missing}");
    }
    Ok(copy)
}
