//! Judges a branch's past changes with today's settings, and counts the findings by rule.

use super::settings;
use anyhow::{Context, Result};
use lazy_regex::{regex, regex_captures};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use yoke_checks::CheckInput;
use yoke_core::change::{Change, Commit, Oid, Repo, Snapshot};
use yoke_core::domain::{CheckResult, Finding, Login, Proposal, Report, Severity};
use yoke_core::input;
use yoke_core::policy::Policy;
use yoke_core::policy::stacks::binding_path;
use yoke_gate::foresee::{Foreseen, foresee};
use yoke_plans::source::cloverleaf;
use yoke_plans::trail::Trail;

pub(crate) struct Options<'a> {
    /// The branch whose history is read; `None` is the default branch.
    pub base: Option<&'a str>,
    pub count: usize,
    /// Judge with the test stack that `yoke init` would write, if the settings have none.
    pub with_stack: bool,
    /// A file to judge by, in place of `.yoke/gate.yaml`.
    pub settings: Option<&'a Path>,
}

pub(crate) struct Replay {
    /// Newest first.
    pub changes: Vec<Replayed>,
    /// The clone lacks the history that was asked for.
    pub cut_short: bool,
    /// `yoke init` would add a test stack, whose rules took no part here.
    pub stack_left_out: bool,
    pub policy: Policy,
}

/// One merge, or one commit made on the branch itself.
pub(crate) struct Replayed {
    /// The commit that put the change on the branch.
    pub commit: Oid,
    pub base: Oid,
    pub head: Oid,
    pub title: String,
    pub report: Report,
    pub foreseen: Foreseen,
}

#[derive(Serialize)]
pub(crate) struct RuleCount {
    pub rule: String,
    pub severity: Severity,
    pub changes: usize,
    pub findings: usize,
    /// The newest commit that has one.
    pub latest: String,
}

/// `progress` hears how many changes are done, and of how many.
pub(crate) fn replay(
    repo: &Repo,
    options: &Options,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Replay> {
    let tip = repo.base(options.base)?;
    // The work tree's settings, so that they can be tried before they are committed.
    let today = repo
        .root()
        .map(Snapshot::of_folder)
        .or_else(|_| repo.snapshot(tip))?;
    let mut policy = settings::load(repo, &today, options.settings)?;
    let mut stack = None;
    if policy.tests.stacks.is_empty()
        && let Ok(proposal) = yoke_prove::init::propose(&today, None)
        && !proposal.binding.test_command.is_empty()
    {
        stack = Some(proposal.binding);
    }
    if options.with_stack && policy.tests.stacks.is_empty() {
        let stack = stack
            .as_ref()
            .context("no test runner was found; name it with `yoke tdd init`")?;
        policy = settings::load(
            repo,
            &today.edited([(
                binding_path(),
                Some(input::json_pretty(stack)?.into_bytes()),
            )]),
            options.settings,
        )?;
    }

    let commits = landed(repo, tip, options.count)?;
    let mut changes = Vec::new();
    for (base, commit) in &commits {
        changes.push(judge(repo, &policy, *base, commit));
        progress(changes.len(), commits.len());
    }
    let cut_short = changes.len() < options.count && repo.git().is_shallow();
    Ok(Replay {
        changes,
        cut_short,
        stack_left_out: stack.is_some() && !options.with_stack,
        policy,
    })
}

/// The newest `count` commits along first parents, each after the branch's tip before it.
fn landed(repo: &Repo, tip: Oid, count: usize) -> Result<Vec<(Oid, Commit)>> {
    let mut found = Vec::new();
    let mut commit = repo.commit(tip)?;
    while found.len() < count
        && let Some(&parent) = commit.parents.first()
    {
        if !is_own_record(repo, parent, &commit)? && !is_cloverleaf_state(repo, parent, &commit)? {
            found.push((parent, commit));
        }
        commit = repo.commit(parent)?;
    }
    Ok(found)
}

/// The gate's own commits were never pull requests.
fn is_own_record(repo: &Repo, parent: Oid, commit: &Commit) -> Result<bool> {
    let subject = commit.message.lines().next().unwrap_or_default();
    if !subject.starts_with("cloverleaf: ") {
        return Ok(false);
    }
    let mut written = repo
        .deltas(Some(parent), commit.id)?
        .into_iter()
        .filter_map(|delta| delta.new);
    Ok(written.any(|entry| entry.path.starts_with(yoke_plans::trail::record::FOLDER)))
}

/// Cloverleaf commits its state straight to the branch. A merge or a squash was a pull request.
fn is_cloverleaf_state(repo: &Repo, parent: Oid, commit: &Commit) -> Result<bool> {
    let subject = commit.message.lines().next().unwrap_or_default();
    let is_squash = subject.ends_with(')') && subject.contains(" (#");
    if commit.parents.len() > 1 || is_squash || !subject.to_lowercase().contains("cloverleaf") {
        return Ok(false);
    }
    let deltas = repo.deltas(Some(parent), commit.id)?;
    let mut entries = deltas.iter().flat_map(|it| it.old.iter().chain(&it.new));
    Ok(!deltas.is_empty() && entries.all(|entry| cloverleaf::is_state(&entry.path)))
}

fn judge(repo: &Repo, policy: &Policy, base: Oid, commit: &Commit) -> Replayed {
    // A merge's second parent is the pull request's head. Any other commit stands for itself.
    let head = match commit.parents[..] {
        [_, merged]
            if repo
                .merge_base(base, merged)
                .is_ok_and(|shared| shared.is_some()) =>
        {
            merged
        }
        _ => commit.id,
    };
    let proposal = proposal(&commit.message);
    let title = proposal.title.clone();
    let (report, foreseen) =
        run_checks(repo, policy, base, head, proposal).unwrap_or_else(|error| {
            let failed = CheckResult::could_not_run("change", format!("{error:#}"));
            (Report::of(vec![failed]), Foreseen::default())
        });
    Replayed {
        commit: commit.id,
        base,
        head,
        title,
        report,
        foreseen,
    }
}

/// Today's settings, with the plans and the trail as they were then.
fn run_checks(
    repo: &Repo,
    today: &Policy,
    base: Oid,
    head: Oid,
    proposal: Proposal,
) -> Result<(Report, Foreseen)> {
    let files = repo.snapshot(base)?;
    let policy = Policy {
        source: files.clone(),
        ..today.clone()
    };
    let trail = Trail::open(&policy, &files, None)?;
    let change = Change::between(repo, base, head)?;
    let mut input = CheckInput::assemble(change, policy, base, trail, proposal, None)?;
    input.authors = Some(authors(&input.change)?);
    let report = Report {
        task: input.item().map(|item| item.id.clone()),
        checks: yoke_checks::run(&input, |_| true),
    };
    let foreseen = foresee(&input, &report)?;
    Ok((report, foreseen))
}

/// History does not say who pushed, so the commits' own word is taken: the login in an address that
/// GitHub made up, else the name. A squash names its further authors in its message.
fn authors(change: &Change) -> Result<Vec<Login>> {
    let mut authors = Vec::new();
    for commit in &change.commits {
        let git = change.repo.git();
        let found = git.find_commit(commit.id)?;
        let author = found.author();
        let (name, address) = (
            input::decode(author.name_bytes()),
            input::decode(author.email_bytes()),
        );
        authors.push(login(&name, &address));
        for named in regex!(r"(?im)^Co-authored-by: *(.*?) *<(.*)>").captures_iter(&commit.message)
        {
            authors.push(login(&named[1], &named[2]));
        }
    }
    Ok(authors)
}

fn login(name: &str, address: &str) -> Login {
    match regex_captures!(r"^(?:\d+\+)?(.+)@users\.noreply\.github\.com$", address) {
        Some((_, login)) => login.into(),
        None => name.into(),
    }
}

/// The first line, and the rest.
fn split(text: &str) -> (String, String) {
    let (first, rest) = text.trim().split_once('\n').unwrap_or((text.trim(), ""));
    (first.trim().to_owned(), rest.trim().to_owned())
}

/// As much of the pull request as its merge or squash commit tells.
fn proposal(message: &str) -> Proposal {
    let (subject, rest) = split(message);
    let source = subject
        .strip_prefix("Merge pull request #")
        .and_then(|named| named.split_once(" from "));
    let branch = match source {
        Some((_, source)) => source.split_once('/').map(|(_, branch)| branch),
        None => subject
            .strip_prefix("Merge branch '")
            .and_then(|named| named.split('\'').next()),
    };
    let branch = branch.unwrap_or_default().to_owned();
    let (title, body) = if source.is_some() && !rest.is_empty() {
        split(&rest)
    } else {
        (subject, rest)
    };
    Proposal {
        title,
        body,
        branch,
    }
}

impl Replayed {
    /// Its findings of this severity or worse, the worst first.
    pub(crate) fn findings(&self, least: Severity) -> Vec<&Finding> {
        let mut findings: Vec<_> = self
            .report
            .findings()
            .filter(|finding| finding.severity >= least)
            .collect();
        findings.sort_by_key(|finding| Reverse(finding.severity));
        findings
    }
}

impl Replay {
    /// The worst first, then the most frequent.
    pub(crate) fn by_rule(&self) -> Vec<RuleCount> {
        let mut counts: BTreeMap<(&str, Severity), RuleCount> = BTreeMap::new();
        for change in &self.changes {
            let mut here: BTreeMap<_, usize> = BTreeMap::new();
            for finding in change.report.findings() {
                *here
                    .entry((finding.rule.as_str(), finding.severity))
                    .or_default() += 1;
            }
            for ((rule, severity), findings) in here {
                let latest = change.commit.to_string();
                let first = RuleCount {
                    rule: rule.into(),
                    severity,
                    changes: 0,
                    findings: 0,
                    latest,
                };
                let count = counts.entry((rule, severity)).or_insert(first);
                count.changes += 1;
                count.findings += findings;
            }
        }
        let mut counts: Vec<_> = counts.into_values().collect();
        counts.sort_by_key(|count| Reverse((count.severity, count.changes)));
        counts
    }
}
