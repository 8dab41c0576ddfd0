//! All that the gate decides on, as plain data.

use jiff::{SignedDuration, Timestamp};
use std::collections::BTreeMap;
use yoke_core::domain::{Account, Authors, CheckResult, Comment, Permission, PullRequest, Review};
use yoke_core::policy::gate::{Approval, Author, Mode};
use yoke_plans::trail::{Entry, Event, RecordedCommand, entry::VERSION};

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub pull: PullRequest,
    pub comments: Vec<Comment>,
    pub reviews: Vec<Review>,
    pub people: People,
    /// Who had a hand in it, beside whoever opened it.
    pub authors: Authors,
    /// By the forge's clock.
    pub now: Timestamp,
    pub mode: Mode,
    pub approval: Approval,
    pub policy_commit: String,
    /// Empty if the change could not be read.
    pub fingerprint: String,
    /// The bound item's id.
    pub task: Option<String>,
    /// The item's own file says that it is escalated.
    pub task_escalated: bool,
    /// The sections of the deterministic checks, before any waiver.
    pub checks: Vec<CheckResult>,
    /// Whether `approval.required: on-risk` may let it pass.
    pub low_risk: bool,
    pub high_security: bool,
    /// See [`crate::Gate::unattended`].
    pub unattended: bool,
    /// Each distinct set of code owners among the changed files, with one of its files.
    pub owners: BTreeMap<Vec<String>, String>,
    /// This pull request's lines and every escalation, each with its record's id, oldest first.
    pub history: Vec<(String, Entry)>,
}

/// Logins and teams are in lower case.
#[derive(Clone, Debug, Default)]
pub struct People {
    pub permissions: BTreeMap<String, Permission>,
    pub teams: BTreeMap<String, Vec<String>>,
    /// Whether a team could not be read.
    pub incomplete: bool,
}

impl People {
    pub fn permission(&self, login: &str) -> Permission {
        self.permissions
            .get(&login.to_lowercase())
            .copied()
            .unwrap_or(Permission::None)
    }

    /// Whether `name`, a login or a team, stands for `login`.
    pub fn names(&self, name: &str, login: &str) -> bool {
        let (name, login) = (
            name.trim_start_matches('@').to_lowercase(),
            login.to_lowercase(),
        );
        name == login
            || self
                .teams
                .get(&name)
                .is_some_and(|members| members.contains(&login))
    }
}

/// A recorded command.
#[derive(Clone, Copy)]
pub struct Spoken<'a> {
    pub entry: &'a Entry,
    pub by: &'a str,
    pub source: &'a str,
    pub said: &'a RecordedCommand,
    pub at: Timestamp,
}

impl<'a> Spoken<'a> {
    pub fn of(entry: &'a Entry) -> Option<Self> {
        match &entry.event {
            Event::Command {
                by,
                source,
                said_at,
                command,
                ..
            } => Some(Self {
                entry,
                by,
                source,
                said: command,
                at: *said_at,
            }),
            _ => None,
        }
    }

    /// The id of the comment that said it, unless a review did.
    pub fn comment(&self) -> Option<u64> {
        self.source
            .strip_prefix("comment/")?
            .split('#')
            .next()?
            .parse()
            .ok()
    }
}

impl Facts {
    /// The record that this run's lines go to.
    pub fn record(&self) -> String {
        self.task
            .clone()
            .unwrap_or_else(|| format!("PR-{}", self.pull.number))
    }

    /// The branch as an escalation remembers it. Forks often share branch names.
    pub fn branch(&self) -> String {
        let branch = &self.pull.proposal.branch;
        self.pull
            .fork
            .as_ref()
            .map_or_else(|| branch.clone(), |fork| format!("{fork}:{branch}"))
    }

    /// This pull request's lines, whichever item it was bound to at the time.
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.history
            .iter()
            .map(|(_, entry)| entry)
            .filter(|entry| entry.pr == Some(self.pull.number))
    }

    /// The lines that say which change the gate saw: verdicts and holds.
    pub fn sightings(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.lines()
            .filter(|entry| matches!(entry.event, Event::Verdict { .. } | Event::Hold { .. }))
    }

    /// The last change that the gate had shown by `time`.
    pub fn shown_at(&self, time: Timestamp) -> Option<&Entry> {
        self.sightings().rfind(|entry| entry.at <= time)
    }

    /// This pull request's commands in the order said. Within one second, reviews come first, so
    /// that a tie with a revocation is revoked.
    pub fn spoken(&self) -> Vec<Spoken<'_>> {
        let mut spoken: Vec<_> = self.lines().filter_map(Spoken::of).collect();
        spoken.sort_by_key(|spoken| (spoken.at, !spoken.source.starts_with("review/")));
        spoken
    }

    /// A line about the present change. It never sorts before an earlier one of this pull request.
    pub fn entry(&self, event: Event) -> Entry {
        let last = self
            .history
            .iter()
            .rfind(|(_, entry)| entry.pr == Some(self.pull.number));
        let earliest = last.map_or(self.now, |(record, entry)| {
            let step = SignedDuration::from_millis((*record != self.record()).into());
            entry.at.checked_add(step).unwrap_or(entry.at)
        });
        Entry {
            v: VERSION,
            at: self.now.max(earliest),
            pr: Some(self.pull.number),
            event,
            head: self.pull.head.clone(),
            fingerprint: self.fingerprint.clone(),
            policy: self.policy_commit.clone(),
        }
    }

    /// Takes `entry` into account, as if it were recorded.
    pub fn remember(&mut self, entry: Entry) {
        self.history.push((self.record(), entry));
    }

    /// Whether the author works from a fork and has no write permission.
    pub fn by_outsider(&self) -> bool {
        self.pull.fork.is_some()
            && self.people.permission(&self.pull.author.login) < Permission::Write
    }

    /// Whether `who` may hold this pull request back, or why not.
    pub fn may_write(&self, who: &Account) -> Result<(), String> {
        if who.bot {
            return Err("Only a person may do this, and this account is a bot.".into());
        }
        if self.people.permission(&who.login) < Permission::Write {
            return Err("This needs write permission on the repository.".into());
        }
        Ok(())
    }

    /// Like [`Self::may_write`], for what helps it towards a merge.
    pub fn may_favour(&self, who: &Account) -> Result<(), String> {
        self.may_write(who)?;
        let allowed = match self.approval.author {
            Author::Never => false,
            Author::Admin => self.people.permission(&who.login) == Permission::Admin,
            Author::Write => true,
        };
        if self.pull.author.is(&who.login) && !allowed {
            return Err(
                "Authors may not do this for their own pull request; ask another maintainer (see `approval.author`)."
                    .into(),
            );
        }
        Ok(())
    }

    /// Like [`Self::may_favour`], and among the named people and teams if there are any.
    pub fn may_approve(&self, who: &Account) -> Result<(), String> {
        self.may_favour(who)?;
        let named = [&self.approval.people[..], &self.approval.teams].concat();
        let is_owner = self
            .owners
            .keys()
            .flatten()
            .any(|owner| self.people.names(owner, &who.login));
        if self.is_named(&who.login) || is_owner {
            return Ok(());
        }
        Err(format!("Only these may do this: `{}`.", named.join("`, `")))
    }

    pub fn is_named(&self, login: &str) -> bool {
        let mut named = self
            .approval
            .people
            .iter()
            .chain(&self.approval.teams)
            .peekable();
        named.peek().is_none() || named.any(|name| self.people.names(name, login))
    }
}
