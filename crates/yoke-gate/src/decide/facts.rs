//! All that the gate decides on, as plain data.

use super::people::People;
use super::risk::Risk;
use super::source::CommandSource;
use super::unattended::RuleFit;
use jiff::{SignedDuration, Timestamp};
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::change::Placement;
use yoke_core::domain::issue::Issue;
use yoke_core::domain::outline::Outline;
use yoke_core::domain::{
    Authors, CheckResult, Comment, CommitSha, Fingerprint, Login, PullRequest, Review,
};
use yoke_core::policy::gate::{Approval, Escalation, Mode, Required};
use yoke_core::policy::tuning::RulePattern;
use yoke_plans::trail::entry::{About, VERSION};
use yoke_plans::trail::{Entry, Event, RecordedCommand};

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub pull: PullRequest,
    pub comments: Vec<Comment>,
    pub reviews: Vec<Review>,
    pub people: People,
    /// Who had a hand in the change, beside whoever opened the pull request.
    pub authors: Authors,
    /// By the forge's clock.
    pub now: Timestamp,
    pub mode: Mode,
    pub enforce: Vec<RulePattern>,
    pub approval: Approval,
    pub escalation: Escalation,
    /// Whether the base names its council's members, so that one without a model is missed.
    pub has_own_council: bool,
    pub policy_commit: CommitSha,
    /// The commit of another repository whose settings the policy extends.
    pub extends_commit: CommitSha,
    /// Empty if the change could not be read.
    pub fingerprint: Fingerprint,
    pub placement: Placement,
    /// The bound work item's id.
    pub task: Option<String>,
    /// The issues that were read for it, plans or not.
    pub issues: Vec<Issue>,
    /// The records of all the issues that it stands for, and the pull requests that stood for one too.
    pub issue_records: Vec<String>,
    pub pulls_on_its_issues: BTreeSet<u64>,
    /// The item's own file says that it is escalated.
    pub task_escalated: bool,
    /// The results of the deterministic checks, before any waiver.
    pub checks: Vec<CheckResult>,
    pub outline: Outline,
    /// Its opener and its title, secrets masked.
    pub about: About,
    pub risk: Risk,
    /// One for each rule of `approval.unattended`, once the change is read.
    pub rule_fits: Vec<RuleFit>,
    pub high_security: bool,
    /// See [`crate::Gate::unattended`].
    pub unattended: bool,
    /// Each distinct set of code owners among the changed files, with one of its files.
    pub owners: BTreeMap<Vec<String>, String>,
    /// This pull request's lines and every escalation, each with its record's id, oldest first.
    pub history: Vec<(String, Entry)>,
}

/// A line of the record that holds a command.
#[derive(Clone)]
pub struct CommandEntry<'a> {
    pub entry: &'a Entry,
    pub by: &'a Login,
    pub source: CommandSource,
    pub command: &'a RecordedCommand,
    /// When it was written, which may be long before it was recorded.
    pub at: Timestamp,
}

impl<'a> CommandEntry<'a> {
    pub fn of(entry: &'a Entry) -> Option<Self> {
        let Event::Command {
            by,
            source,
            said_at,
            command,
            ..
        } = &entry.event
        else {
            return None;
        };
        Some(Self {
            entry,
            by,
            source: CommandSource::from_stored(source),
            command,
            at: *said_at,
        })
    }

    pub(super) fn is_hold(&self) -> bool {
        matches!(
            self.command,
            RecordedCommand::Revoke
                | RecordedCommand::Reject { .. }
                | RecordedCommand::Revise { .. }
                | RecordedCommand::Escalate { .. }
        )
    }
}

impl Facts {
    /// The id of the record that this run's lines go to.
    pub fn record(&self) -> String {
        match &self.task {
            Some(task) => task.clone(),
            None => format!("PR-{}", self.pull.number),
        }
    }

    /// The branch as an escalation remembers it. Forks often share branch names.
    pub(super) fn branch(&self) -> String {
        let branch = &self.pull.proposal.branch;
        match &self.pull.fork {
            Some(fork) => format!("{fork}:{branch}"),
            None => branch.clone(),
        }
    }

    /// Whether the settings and the change's risk let it pass without a person.
    pub(super) fn is_low_risk(&self) -> bool {
        self.approval.required == Required::OnRisk && self.risk == Risk::Low
    }

    /// Whether `entry` is one of this pull request's lines.
    pub(super) fn owns(&self, entry: &Entry) -> bool {
        entry.pr == Some(self.pull.number)
    }

    /// This pull request's lines, whichever item it was bound to at the time.
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        let entries = self.history.iter().map(|(_, entry)| entry);
        entries.filter(|entry| self.owns(entry))
    }

    /// The lines that say which change the gate showed: verdicts, and the holds in their place.
    pub fn verdict_entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.lines()
            .filter(|entry| matches!(entry.event, Event::Verdict { .. } | Event::Hold { .. }))
    }

    /// The last change that the gate had shown by `time`.
    pub(super) fn shown_at(&self, time: Timestamp) -> Option<&Entry> {
        self.verdict_entries().rfind(|entry| entry.at <= time)
    }

    /// This pull request's recorded commands, in the order in which they were written.
    pub fn commands(&self) -> Vec<CommandEntry<'_>> {
        let mut commands: Vec<_> = self.lines().filter_map(CommandEntry::of).collect();
        // Within one second an approving review comes first, so that a tie with a revocation is revoked.
        commands.sort_by_key(|given| {
            let is_review = matches!(given.source, CommandSource::ApprovingReview(_));
            (given.at, !is_review)
        });
        commands
    }

    /// A line about the present change.
    pub fn entry(&self, event: Event) -> Entry {
        let names_pull = matches!(
            event,
            Event::Verdict { .. } | Event::Hold { .. } | Event::Merge { .. }
        );
        Entry {
            pull: names_pull.then(|| self.about.clone()),
            v: VERSION,
            at: self.time_for_next_line(),
            pr: Some(self.pull.number),
            event,
            head: self.pull.head.clone(),
            fingerprint: self.fingerprint.clone(),
            placement: self.placement.digest.clone(),
            policy: self.policy_commit.clone(),
            extends: self.extends_commit.clone(),
        }
    }

    /// Lines are read in the order of their times, so a new one must not sort before the last.
    fn time_for_next_line(&self) -> Timestamp {
        let Some((record, last)) = self.history.iter().rfind(|(_, entry)| self.owns(entry)) else {
            return self.now;
        };
        let mut earliest = last.at;
        // Within one record, the order of the lines settles a tie. Between two, nothing would.
        if *record != self.record()
            && let Ok(later) = last.at.checked_add(SignedDuration::from_millis(1))
        {
            earliest = later;
        }
        self.now.max(earliest)
    }

    /// Takes `entry` into account, as if it were recorded.
    pub fn remember(&mut self, entry: Entry) {
        self.history.push((self.record(), entry));
    }
}
