//! What GitHub remembers. Times are seconds since 1970 by the stand-in's clock.

use super::auth::{App, Grant};
use super::git::Git;
use super::{Options, REPO};
use git2::Oid;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone)]
pub struct State {
    pub clock: i64,
    pub default_branch: String,
    pub private: bool,
    /// The organisation's other repositories, by name.
    pub others: BTreeMap<String, OtherRepository>,
    /// `admin`, `maintain`, `write`, `triage` or `read`, by login in lower case.
    pub roles: BTreeMap<String, String>,
    /// The `author_association` of a login, which says nothing of its permission.
    pub associations: BTreeMap<String, String>,
    /// Members, by `org/slug`.
    pub teams: BTreeMap<String, Vec<String>>,
    /// The login behind each e-mail address that a commit on the default branch has.
    pub commit_addresses: BTreeMap<String, String>,
    /// The e-mail address that each login's profile shows.
    pub public_addresses: BTreeMap<String, String>,
    pub protection: BTreeMap<String, Protection>,
    pub pulls: BTreeMap<u64, Pull>,
    pub issues: BTreeMap<u64, super::Issue>,
    /// The token may not see which issues were linked to a pull request.
    pub hides_links: bool,
    pub comments: Vec<Comment>,
    /// The ids of the comments that people typed, as against those posted through the API.
    pub typed: BTreeSet<u64>,
    pub reviews: Vec<Review>,
    pub inline: Vec<InlineComment>,
    /// Every move of a branch, oldest first.
    pub activity: Vec<Activity>,
    /// The token may not see that log, as with a private fork.
    pub hides_activity: bool,
    /// Who makes the pushes. With `None`, each is by the author of its branch's pull request.
    pub pusher: Option<String>,
    /// The events of each pull request's timeline.
    pub timeline: BTreeMap<u64, Vec<Value>>,
    pub statuses: Vec<Status>,
    pub check_runs: Vec<CheckRun>,
    pub runs: Vec<WorkflowRun>,
    /// While this is set, lists of runs come from it, as from an index that lags.
    pub indexed_runs: Option<Vec<WorkflowRun>>,
    pub artifacts: Vec<Artifact>,
    /// The ids of the inline comments whose threads are resolved.
    pub resolved: BTreeSet<u64>,
    /// The commits that GitHub signed.
    pub signed: BTreeSet<Oid>,
    /// The workflow token's requests in each hour. `None` lifts every rate limit.
    pub hourly_limit: Option<usize>,
    /// The most that a page holds. Lower it to page a short list.
    pub page_limit: usize,
    pub(super) url: String,
    pub(super) prefix: &'static str,
    pub(super) git: Git,
    pub(super) tokens: BTreeMap<String, Grant>,
    pub(super) app: Option<App>,
    /// When the present hour began, and its requests and writes so far.
    pub hour: (i64, usize, usize),
    pub last_id: u64,
}

#[derive(Clone, Debug)]
pub struct Activity {
    pub branch: String,
    pub actor: Option<String>,
    pub before: Option<Oid>,
    pub after: Oid,
}

/// The rules on one branch.
#[derive(Clone, Debug, Default)]
pub struct Protection {
    /// Contexts or check names that must pass.
    pub statuses: Vec<String>,
    /// Only the installed App's statuses count.
    pub pinned_to_app: bool,
    pub up_to_date: bool,
    /// Changes must come by pull request.
    pub pull_request: bool,
    pub merge_queue: bool,
    /// Nobody may push, but for an App that bypasses.
    pub restricts_updates: bool,
    /// The installed App may push past all this.
    pub app_bypasses: bool,
    /// Classic protection, which `rules/branches` does not list, instead of a ruleset.
    pub classic: bool,
}

impl Protection {
    pub fn requiring(status: &str) -> Self {
        Self {
            statuses: vec![status.to_owned()],
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pull {
    pub number: u64,
    pub author: String,
    pub assignees: Vec<String>,
    pub labels: Vec<String>,
    pub title: String,
    pub body: String,
    /// `owner:branch` for a fork's.
    pub branch: String,
    pub head: String,
    pub base: String,
    /// As of the last push to the head, so usually stale.
    pub base_commit: String,
    /// For a layer of a native stack, the branch whose rules it must meet, and which it merges into.
    pub trunk: Option<String>,
    pub draft: bool,
    pub closed_at: Option<i64>,
    /// The commit, and who merged.
    pub merged: Option<(String, String)>,
    /// The head's repository was deleted, which GitHub shows as `null`.
    pub fork_deleted: bool,
    pub created_at: i64,
    pub updated_at: i64,
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.closed_at.is_none()
    }

    pub(super) fn target(&self) -> &str {
        self.trunk.as_deref().unwrap_or(&self.base)
    }
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: u64,
    pub pull: u64,
    pub author: String,
    pub body: String,
    pub created_at: i64,
    /// Moves with a reaction too: GitHub does not promise that only an edit moves it.
    pub updated_at: i64,
    pub edited: bool,
    /// Who, and with what.
    pub reactions: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct Review {
    pub id: u64,
    pub pull: u64,
    pub author: String,
    /// `APPROVED`, `CHANGES_REQUESTED`, `COMMENTED`, `DISMISSED` or `PENDING`.
    pub state: String,
    pub body: String,
    pub commit: String,
    pub at: i64,
}

#[derive(Clone, Debug)]
pub struct InlineComment {
    pub id: u64,
    pub pull: u64,
    pub review: u64,
    pub author: String,
    pub commit: String,
    pub path: String,
    pub side: String,
    pub start_line: Option<u64>,
    pub line: u64,
    pub body: String,
    pub created_at: i64,
    pub updated_at: i64,
}

#[derive(Clone, Debug)]
pub struct Status {
    pub id: u64,
    pub commit: String,
    pub context: String,
    pub state: String,
    pub description: String,
    pub url: Option<String>,
    pub author: String,
    pub at: i64,
}

#[derive(Clone, Debug, Default)]
pub struct CheckRun {
    pub id: u64,
    pub commit: String,
    pub name: String,
    pub author: String,
    pub external_id: String,
    /// `None` while in progress.
    pub conclusion: Option<String>,
    pub title: String,
    pub summary: String,
    pub annotations: Vec<Value>,
    /// Its suite was replaced by a reopening or a re-run, so protection no longer sees it.
    pub displaced: bool,
    pub at: i64,
}

#[derive(Clone, Debug)]
pub struct WorkflowRun {
    pub id: u64,
    /// The file's name.
    pub workflow: String,
    pub event: String,
    /// `owner:branch` for a fork's.
    pub branch: String,
    pub head: String,
    /// `None` while it runs.
    pub conclusion: Option<String>,
    pub at: i64,
}

#[derive(Clone, Debug)]
pub struct Artifact {
    pub id: u64,
    pub run: u64,
    pub name: String,
    pub zip: Vec<u8>,
    pub expired: bool,
    pub at: i64,
}

impl State {
    pub(super) fn new(git: Git, options: &Options) -> Self {
        let roles = [
            ("olga", "admin"),
            ("ada", "write"),
            ("bob", "write"),
            ("agent", "write"),
            ("rita", "read"),
        ];
        let clock = options.start.unwrap_or(jiff::Timestamp::now().as_second());
        Self {
            clock,
            default_branch: options.default_branch.to_owned(),
            private: true,
            roles: roles
                .iter()
                .map(|(login, role)| (login.to_string(), role.to_string()))
                .collect(),
            associations: BTreeMap::new(),
            teams: BTreeMap::new(),
            commit_addresses: BTreeMap::new(),
            public_addresses: BTreeMap::new(),
            protection: BTreeMap::new(),
            pulls: BTreeMap::new(),
            issues: BTreeMap::new(),
            hides_links: false,
            comments: Vec::new(),
            typed: BTreeSet::new(),
            reviews: Vec::new(),
            inline: Vec::new(),
            activity: Vec::new(),
            hides_activity: false,
            pusher: None,
            timeline: BTreeMap::new(),
            statuses: Vec::new(),
            check_runs: Vec::new(),
            runs: Vec::new(),
            indexed_runs: None,
            artifacts: Vec::new(),
            resolved: BTreeSet::new(),
            signed: BTreeSet::new(),
            hourly_limit: Some(1000),
            page_limit: 100,
            url: String::new(),
            prefix: if options.enterprise { "/api/v3" } else { "" },
            git,
            tokens: BTreeMap::new(),
            app: None,
            others: BTreeMap::new(),
            hour: (clock, 0, 0),
            // Real ids no longer fit 32 bits.
            last_id: 5_000_000_000,
        }
    }

    pub(super) fn id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub(super) fn tick(&mut self) -> i64 {
        self.clock += 1;
        self.clock
    }

    pub(super) fn api_url(&self) -> String {
        format!("{}{}", self.url, self.prefix)
    }

    pub(super) fn api(&self, path: impl std::fmt::Display) -> String {
        format!("{}/repos/{REPO}/{path}", self.api_url())
    }

    pub(super) fn web(&self, path: impl std::fmt::Display) -> String {
        format!("{}/{REPO}/{path}", self.url)
    }

    /// The newest status of each context, whose letter case does not matter.
    pub fn latest_statuses(&self, commit: &str) -> Vec<&Status> {
        let mut seen = BTreeSet::new();
        let newest_first = self
            .statuses
            .iter()
            .rev()
            .filter(|status| status.commit == commit);
        newest_first
            .filter(|status| seen.insert(status.context.to_lowercase()))
            .collect()
    }

    /// The newest run of each name and App.
    pub fn latest_checks(&self, commit: &str) -> Vec<&CheckRun> {
        let mut seen = BTreeSet::new();
        let newest_first = self
            .check_runs
            .iter()
            .rev()
            .filter(|run| run.commit == commit);
        newest_first
            .filter(|run| seen.insert((&run.name, &run.author)))
            .collect()
    }

    pub(super) fn add_pull(&mut self, mut pull: Pull) -> u64 {
        let number = (self.pulls.len() + self.issues.len()) as u64 + 1;
        (pull.number, pull.created_at) = (number, self.clock);
        self.pulls.insert(number, pull);
        self.follow_heads();
        number
    }

    pub(super) fn add_comment(&mut self, pull: u64, author: &str, body: &str) -> &Comment {
        let (id, at) = (self.id(), self.clock);
        self.pulls.get_mut(&pull).unwrap().updated_at = at;
        let (author, body) = (author.to_owned(), body.to_owned());
        self.comments.push(Comment {
            id,
            pull,
            author,
            body,
            created_at: at,
            updated_at: at,
            edited: false,
            reactions: Vec::new(),
        });
        self.comments.last().unwrap()
    }

    pub(super) fn move_branch(&mut self, branch: &str, commit: Oid) {
        self.activity.push(Activity {
            branch: branch.to_owned(),
            actor: self.pusher.clone(),
            before: self.git.tip(branch),
            after: commit,
        });
        self.git.set_branch(branch, commit);
        self.follow_heads();
    }

    pub(super) fn actor<'a>(&'a self, activity: &'a Activity) -> &'a str {
        let pull = self
            .pulls
            .values()
            .find(|pull| pull.branch == activity.branch);
        match (&activity.actor, pull) {
            (Some(actor), _) => actor,
            (None, Some(pull)) => &pull.author,
            (None, None) => "agent",
        }
    }

    /// Open pull requests follow their branches.
    pub(super) fn follow_heads(&mut self) {
        for pull in self.pulls.values_mut().filter(|pull| pull.is_open()) {
            let Some(head) = self
                .git
                .tip(&pull.branch)
                .filter(|head| head.to_string() != pull.head)
            else {
                continue;
            };
            self.git
                .set_ref(&format!("refs/pull/{}/head", pull.number), head);
            pull.head = head.to_string();
            pull.base_commit = self
                .git
                .tip(&pull.base)
                .expect("the base exists")
                .to_string();
            pull.updated_at = self.clock;
        }
    }
}

/// A repository with one branch, `main`, that holds only `.yoke/gate.yaml`.
#[derive(Clone, Debug, Default)]
pub struct OtherRepository {
    pub settings: String,
    pub private: bool,
    /// Whether the App is installed there too.
    pub has_app: bool,
}

impl OtherRepository {
    pub fn commit(&self) -> String {
        let id = git2::Oid::hash_object(git2::ObjectType::Blob, self.settings.as_bytes());
        id.unwrap().to_string()
    }
}
