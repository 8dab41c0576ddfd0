//! Reads issues from a forge and weighs them, for the gate and for the local commands alike.

use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use yoke_checks::CheckInput;
use yoke_checks::work::NamedIssue;
use yoke_core::domain::issue::{Edits, Issue};
use yoke_core::domain::{Account, Permission};
use yoke_core::policy::Policy;
use yoke_forge::Forge;
use yoke_plans::source::issues::{self, Doubt, Reference, Standing};
use yoke_plans::trail::Trail;

/// Each costs Gitea up to five requests.
const MAX_NAMED: usize = 50;

/// The issues that a change names.
pub(crate) struct Read {
    references: BTreeMap<u64, Reference>,
    pub issues: Vec<Issue>,
}

impl Read {
    /// `linked` were linked to its pull request by hand. Other repositories' issues are no plans here.
    pub(crate) fn named_by(input: &CheckInput, linked: &[u64], forge: &dyn Forge) -> Result<Self> {
        let mut references = BTreeMap::new();
        let written = input.binding.unread_issues.iter().filter(|reference| {
            let repository = reference.repository.as_ref();
            repository.is_none_or(|name| forge.is_repository(name))
        });
        let written = written.map(|reference| (reference.number, reference.is_task));
        for (number, is_task) in written.chain(linked.iter().map(|number| (*number, false))) {
            let reference = references.entry(number).or_insert(Reference {
                number,
                repository: None,
                is_task,
            });
            reference.is_task |= is_task;
        }
        ensure!(
            references.len() <= MAX_NAMED,
            "the change names more than {MAX_NAMED} issues; name fewer"
        );
        let numbers: Vec<_> = references.keys().copied().collect();
        let issues = forge.issues(&numbers, &input.policy.settings.work.issue_label)?;
        Ok(Self { references, issues })
    }

    /// `standings` are those of [`Self::issues`].
    pub(crate) fn bind(self, input: &mut CheckInput, standings: Vec<Standing>) -> Result<()> {
        let mut found = BTreeMap::new();
        for (issue, standing) in self.issues.into_iter().zip(standings) {
            found.insert(issue.number, (issue, standing.voucher));
        }
        let named = self.references.into_values().map(|reference| NamedIssue {
            found: found.remove(&reference.number),
            reference,
        });
        input.bind_issues(&named.collect::<Vec<_>>())
    }
}

pub(crate) fn standing(
    issue: &Issue,
    trail: &Trail,
    objection: impl FnMut(&Account) -> Result<Option<Doubt>>,
) -> Result<Standing> {
    let mut recorded = Vec::new();
    if matches!(issue.edits, Edits::Unknown { .. }) {
        let versions = trail
            .issue_versions()?
            .into_iter()
            .map(|(_, version)| version);
        recorded.extend(versions.filter(|version| version.issue == issue.number));
    }
    issues::standing(issue, &recorded, objection)
}

/// With no pull request, nobody is known as its author, so any writer's word counts.
pub fn standing_alone(issue: &Issue, trail: &Trail, forge: &dyn Forge) -> Result<Standing> {
    standing(issue, trail, |who| {
        let is_writer = !who.bot && forge.permission(&who.login)? >= Permission::Write;
        Ok((!is_writer).then(|| Doubt::NotWriter(who.login.clone())))
    })
}

/// Binds a local change to the issues that it names.
pub fn bind(input: &mut CheckInput, forge: &dyn Forge) -> Result<()> {
    if !input.needs_issues() {
        return Ok(());
    }
    let read = Read::named_by(input, &[], forge)?;
    let mut standings = Vec::new();
    for issue in &read.issues {
        standings.push(standing_alone(issue, &input.trail, forge)?);
    }
    read.bind(input, standings)
}

/// The open issues that have criteria and are plans, by number.
pub fn planned(policy: &Policy, trail: &Trail, forge: &dyn Forge) -> Result<Vec<Issue>> {
    let mut open = forge.open_issues()?;
    open.retain(|issue| issues::has_criteria(&issue.body));
    let mut numbers: Vec<_> = open.iter().map(|issue| issue.number).collect();
    numbers.sort_unstable();
    let mut plans = Vec::new();
    for issue in forge.issues(&numbers, &policy.settings.work.issue_label)? {
        if standing_alone(&issue, trail, forge)?.voucher.is_ok() {
            plans.push(issue);
        }
    }
    Ok(plans)
}
