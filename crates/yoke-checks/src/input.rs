//! Everything that a change is judged on.

use crate::TrustedBase;
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use yoke_core::change::{Change, Oid, Repo};
use yoke_core::domain::{Declarations, Evidence, Fingerprint, Login, Proposal};
use yoke_core::policy::Policy;
use yoke_plans::source::features;
use yoke_plans::trail::{Event, RecordedCommand, Trail};
use yoke_plans::work::{Binding, Class, PlanEdits, Progress, Work, WorkItem};

#[derive(Clone)]
pub struct CheckInput {
    pub change: Change,
    pub policy: Policy,
    /// The commit that `policy` was read from.
    pub policy_commit: Oid,
    pub trail: Trail,
    /// As the base has it, overlaid with the trail.
    pub work: Work,
    pub binding: Binding,
    pub feature_edits: Vec<features::Edit>,
    pub proposal: Proposal,
    pub declarations: Declarations,
    pub fingerprint: Fingerprint,
    /// Already matched to this change. With `None`, the proof, QA and UI read "not run".
    pub evidence: Option<Evidence>,
    /// Whether a run of the tests can still come, so that the diff alone blocks nothing that it could pass.
    pub expects_evidence: bool,
    /// Whoever opened it, pushed to it or set its bot to work. `None` unless all of them are known.
    pub authors: Option<Vec<Login>>,
}

/// A change in a local repository.
#[derive(Clone, Debug, Default)]
pub struct Range {
    pub base: Option<String>,
    pub head: Option<String>,
    /// Whether the work tree is the head.
    pub uncommitted: bool,
    pub task: Option<String>,
    /// An empty branch is taken from the head's name.
    pub proposal: Proposal,
}

impl CheckInput {
    pub fn assemble(
        change: Change,
        policy: Policy,
        policy_commit: Oid,
        trail: Trail,
        proposal: Proposal,
        task: Option<&str>,
    ) -> Result<Self> {
        refuse_unless_mended(&policy, &change)?;
        let work = Work::load(trail.view(), &policy)?;
        let declarations = change.declarations(&proposal);
        let feature_edits = features::edits(&change, &policy)?;
        let edits = PlanEdits {
            features: if change.is_promotion {
                &[]
            } else {
                &feature_edits
            },
            alone: !change.files.is_empty() && change.paths().all(|path| work.is_plan_file(path)),
        };
        let binding = if policy.settings.work.issues {
            let own = if change.is_promotion {
                &[]
            } else {
                &change.commits[..]
            };
            let messages = own.iter().map(|commit| commit.message.as_str());
            work.bind_with_issues(task, &declarations, &proposal, edits, messages)
        } else {
            work.bind(task, &declarations, &proposal, edits)
        };
        let fingerprint = change.fingerprint(
            binding.item.as_ref().map(|item| item.id.as_str()),
            &declarations,
        );
        let mut input = Self {
            change,
            policy,
            policy_commit,
            trail,
            work,
            binding,
            feature_edits,
            proposal,
            declarations,
            fingerprint,
            evidence: None,
            expects_evidence: false,
            authors: None,
        };
        input.apply_recorded_extensions()?;
        Ok(input)
    }

    pub(crate) fn apply_recorded_extensions(&mut self) -> Result<()> {
        let mut records = BTreeSet::from_iter(self.binding.issues.clone());
        records.extend(self.item().map(|item| item.id.clone()));
        for id in records {
            for entry in self.trail.record(&id)? {
                if let Event::Command {
                    command: RecordedCommand::ExtendScope { files, .. },
                    ..
                } = entry.event
                {
                    self.extend_scope(&files);
                }
            }
        }
        Ok(())
    }

    pub fn local(repo: &Repo, range: &Range) -> Result<Self> {
        let head_name = range.head.as_deref().unwrap_or("HEAD");
        let head = if range.uncommitted {
            repo.commit_work_tree()?
        } else {
            repo.resolve(head_name)?
        };
        let base = repo.base(range.base.as_deref())?;
        let trusted = TrustedBase::at(repo, base)?;
        let trail = trusted.trail()?;
        let policy = trusted.policy;
        let mut proposal = range.proposal.clone();
        if proposal.branch.is_empty() {
            proposal.branch = repo.branch_name(head_name).unwrap_or_default();
        }
        let mut input = Self::assemble(
            Change::between(repo, base, head)?,
            policy,
            base,
            trail,
            proposal,
            range.task.as_deref(),
        )?;
        input.expects_evidence = true;
        Ok(input)
    }

    pub fn item(&self) -> Option<&WorkItem> {
        self.binding.item.as_ref()
    }

    /// The bound item, or else a feature whose plan comes with the change.
    pub fn judged_by(&self) -> Option<&WorkItem> {
        self.item().or(self.binding.claimed.first())
    }

    pub fn feature_edit(&self, id: &str) -> Option<&features::Edit> {
        self.feature_edits.iter().find(|edit| edit.id == id)
    }

    /// Whether other pull requests, earlier or later, hold some of the work that it is judged by.
    pub fn is_part_of_a_feature(&self) -> bool {
        let Some(item) = self.judged_by().filter(|item| item.source.is_feature()) else {
            return false;
        };
        let Some(edit) = self.feature_edit(&item.id) else {
            return true;
        };
        let was_begun = edit
            .before
            .iter()
            .any(|it| it.item.progress != Progress::Pending);
        was_begun || edit.after.iter().all(|it| !it.item.progress.is_finished())
    }

    /// Whether every author is known, and is among `logins`.
    pub fn is_only_by(&self, logins: &[String]) -> bool {
        let Some(authors) = &self.authors else {
            return false;
        };
        let is_listed = |author: &Login| {
            let mut names = logins.iter();
            names.any(|name| author.is(name.trim_start_matches('@')))
        };
        !authors.is_empty() && authors.iter().all(is_listed)
    }

    /// Adds `files` to the scope of the bound item.
    pub fn extend_scope(&mut self, files: &[String]) {
        if let Some(item) = &mut self.binding.item {
            item.scope.extend_from_slice(files);
        }
    }

    /// The changed paths that make this a high-security change.
    pub fn security_paths(&self) -> Vec<&str> {
        self.change
            .paths()
            .filter(|path| self.policy.security.matches_path(path))
            .collect()
    }

    /// The item's class, raised by the paths that the change really touches.
    pub fn security(&self) -> Class {
        let declared = self.item().is_some_and(|item| item.security == Class::High);
        if declared || !self.security_paths().is_empty() {
            Class::High
        } else {
            Class::Low
        }
    }

    /// The item's class. Without an item, the title is read as its brief.
    pub fn risk(&self) -> Class {
        match self.item() {
            Some(item) => item.risk,
            None if yoke_core::policy::security::mentions_risk(&self.proposal.title) => Class::High,
            None => Class::Low,
        }
    }
}

/// With broken settings on the base, only the change that mends them can be judged.
fn refuse_unless_mended(policy: &Policy, change: &Change) -> Result<()> {
    let Some(broken) = policy.broken.first() else {
        return Ok(());
    };
    if change
        .paths()
        .all(|path| policy.broken.iter().all(|file| file.path != path))
    {
        return Err(broken.clone())
            .context("the base's settings are broken, and only a change that mends them can pass");
    }
    if let Some(untouched) = policy
        .broken
        .iter()
        .find(|file| change.file(&file.path).is_none())
    {
        return Err(untouched.clone())
            .context("this change must mend all of the base's broken settings");
    }
    Policy::load_with(&change.after, &crate::settings::offline())
        .map(drop)
        .context("the settings are still broken after this change")
}
