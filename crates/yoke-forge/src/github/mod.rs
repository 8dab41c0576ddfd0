//! GitHub, on github.com or an Enterprise host.

mod actions;
mod addresses;
mod allowance;
mod auth;
mod authors;
mod checks;
mod commit;
mod event;
mod graphql;
mod issues;
mod origin;
mod queue;
mod rules;
mod threads;

pub use event::{NamedRun, SourceBranch, Trigger};
pub use origin::{Origin, repository};

use super::client::{Client, CommentKind, Location, split_team};
use super::http::Http;
use super::rest::{Access, Dialect, Pages, escape};
use super::{
    BranchRules, CheckRun, Committed, Forge, Inline, LineComment, NewCommit, NewPull, OpenIssue,
    PostedCheck, PostedInline, PullQuery, PushLog, QueueEntry, Reaction, Settings, Status,
    WorkflowRun, wire,
};
use anyhow::{Context, Result};
use auth::Identity;
use jiff::Timestamp;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::{BTreeMap, btree_map};
use std::rc::Rc;
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::issue::Issue;
use yoke_core::domain::{
    Account, Comment, CommitSha, Login, Permission, PullRequest, Review, Side,
};
use yoke_core::policy::extends::{Remote, RemoteSettings};

static DIALECT: Dialect = Dialect {
    accept: "application/vnd.github+json",
    page_size: "per_page=100",
    no_such_user: "is not a user",
    remedy,
};

pub(crate) struct GitHub {
    client: Client,
    identity: Identity,
    teams: RefCell<BTreeMap<String, Vec<Login>>>,
    rules: RefCell<BTreeMap<String, BranchRules>>,
    /// By pull request.
    threads: RefCell<BTreeMap<u64, Vec<threads::Thread>>>,
}

impl GitHub {
    /// Reads `GITHUB_API_URL`, `GITHUB_SERVER_URL`, and the token or App credentials from the action's
    /// inputs or the environment. With a token it makes no request.
    pub(crate) fn connect(repository: &str, settings: Settings<'_>) -> Result<Self> {
        let location = Location::new(repository, auth::addresses(settings)?)?;
        let http = Rc::new(Http::new(settings, &location.addresses.api)?);
        let identity = Identity::read(settings, &http, &location)?;
        let client = Client::new(http, location, Rc::clone(&identity.token), &DIALECT)?;
        Ok(Self {
            client,
            identity,
            teams: RefCell::default(),
            rules: RefCell::default(),
            threads: RefCell::default(),
        })
    }

    fn is_me(&self, account: &Account) -> Result<bool> {
        self.identity.is(account, &self.client.api)
    }

    fn app_slug(&self) -> Option<&str> {
        self.identity.app_slug.as_deref()
    }
}

fn remedy(path: &str, access: Access) -> String {
    let parts: Vec<_> = path.split(['/', '?']).skip(1).collect();
    let permission = match parts.as_slice() {
        ["orgs", ..] => {
            return "teams need App credentials with the organisation permission `members: read`"
                .into();
        }
        ["repos", _, _, "statuses", ..] | ["repos", _, _, "commits", _, "status", ..] => "statuses",
        ["repos", _, _, "check-runs", ..] | ["repos", _, _, "commits", _, "check-runs", ..] => {
            "checks"
        }
        ["repos", _, _, "pulls" | "issues", ..] | ["repos", _, _, "commits", _, "pulls", ..] => {
            "pull-requests"
        }
        ["repos", _, _, "actions", ..] => "actions",
        ["repos", ..] => "contents",
        _ => return "check the token or the App's credentials".into(),
    };
    format!("grant the token `{permission}: {access}`")
}

impl Forge for GitHub {
    fn now(&self) -> Timestamp {
        self.client.api.http.now()
    }

    fn default_branch(&self) -> Result<String> {
        self.client.default_branch()
    }

    fn pull(&self, number: u64) -> Result<PullRequest> {
        let path = self.client.path(format_args!("/pulls/{number}"));
        self.client.convert_pull(self.client.api.get(&path)?)
    }

    fn find_pulls(&self, query: &PullQuery) -> Result<Vec<PullRequest>> {
        let mut pages = Pages::default();
        let path = match query {
            PullQuery::Open => "/pulls?state=open".into(),
            PullQuery::Branch { owner, branch } => {
                let head = escape(&format!("{owner}:{branch}"));
                format!("/pulls?state=all&head={head}")
            }
            PullQuery::Commit(commit) => {
                // There is no such commit.
                pages.absent = &[422];
                format!("/commits/{}/pulls", escape(commit))
            }
            PullQuery::Closed(most) => {
                pages.most = Some(*most);
                "/pulls?state=closed&sort=updated&direction=desc".into()
            }
        };
        let mut listed: Vec<wire::Pull> = self.client.api.pages(&self.client.path(path), pages)?;
        // GitHub ignores a filter that it does not understand.
        if let PullQuery::Branch { branch, .. } = query {
            listed.retain(|pull| pull.head.branch == *branch);
        }
        let pulls = listed.into_iter();
        pulls.map(|pull| self.client.convert_pull(pull)).collect()
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        let mut listed = self.client.raw_comments(number)?;
        graphql::find_untouched(&self.client.api, &mut listed)?;
        let mut comments = Vec::new();
        for comment in listed {
            let mine = self.is_me(&comment.author())?;
            comments.push(comment.into_domain(mine));
        }
        Ok(comments)
    }

    fn reviews(&self, number: u64) -> Result<Vec<Review>> {
        self.client.reviews(number)
    }

    fn pushes(&self, pull: &PullRequest) -> Result<Option<PushLog>> {
        authors::pushes(&self.client, pull)
    }

    fn bot_requesters(&self, pull: &PullRequest) -> Result<Vec<Account>> {
        authors::bot_requesters(&self.client, pull)
    }

    fn line_comments(&self, number: u64) -> Result<Vec<LineComment>> {
        let mut comments = Vec::new();
        let path = self.client.path(format_args!("/pulls/{number}/comments"));
        for comment in self.client.api.list::<wire::Comment>(&path)? {
            comments.push(LineComment {
                author: comment.author(),
                body: comment.body.unwrap_or_default(),
            });
        }
        Ok(comments)
    }

    fn inline_comments(&self, number: u64) -> Result<Vec<PostedInline>> {
        let mut mine = Vec::new();
        let path = self.client.path(format_args!("/pulls/{number}/comments"));
        for comment in self.client.api.list::<wire::Comment>(&path)? {
            if self.is_me(&comment.author())? {
                mine.push(PostedInline {
                    id: comment.id,
                    body: comment.body.unwrap_or_default(),
                });
            }
        }
        Ok(mine)
    }

    fn is_repository(&self, name: &str) -> bool {
        self.client.location.is(name)
    }

    fn issues(&self, numbers: &[u64], label: &str) -> Result<Vec<Issue>> {
        issues::read(&self.client, numbers, label)
    }

    fn open_issues(&self) -> Result<Vec<OpenIssue>> {
        issues::open(&self.client)
    }

    fn linked_issues(&self, pull: u64) -> Result<Vec<u64>> {
        issues::linked(&self.client, pull)
    }

    fn permission(&self, login: &Login) -> Result<Permission> {
        self.client.permission(login)
    }

    fn login_of(&self, address: &str) -> Result<Option<Login>> {
        addresses::login_of(&self.client, address)
    }

    fn settings_of(&self, remote: Remote) -> Result<RemoteSettings> {
        let Client {
            api,
            other_settings,
            ..
        } = &self.client;
        if let Some(known) = other_settings.known(remote) {
            return Ok(known);
        }
        let read = match self.identity.api_for(remote.repository, api) {
            Ok(own) => other_settings.read(own.as_ref().unwrap_or(api), remote),
            Err(error) => Err(error),
        };
        read.map_err(|error| {
            anyhow::anyhow!(
                "{error:#}. The workflow's token reads no other private repository: install Yoke's App on {0} too, or set `github-token` to one with `contents: read` there",
                remote.repository
            )
        })
    }

    fn team(&self, team: &str) -> Result<Vec<Login>> {
        if let Some(logins) = self.teams.borrow().get(team) {
            return Ok(logins.clone());
        }
        let (org, slug) = split_team(team)?;
        let path = format!(
            "/orgs/{}/teams/{}/members",
            escape(org),
            escape(&slug.to_lowercase())
        );
        let members: Vec<wire::User> = self.client.api.list(&path).with_context(|| {
            format!(
                "cannot list the team {team}: it must exist, and {}",
                remedy(&path, Access::Read)
            )
        })?;
        let logins: Vec<_> = members.into_iter().map(|member| member.login).collect();
        self.teams
            .borrow_mut()
            .insert(team.to_owned(), logins.clone());
        Ok(logins)
    }

    fn statuses(&self, commit: &CommitSha) -> Result<Vec<Status>> {
        // With 422, GitHub says that it has no such commit.
        self.client.statuses(
            commit,
            "status",
            Pages {
                absent: &[422],
                ..Pages::under("statuses")
            },
        )
    }

    fn check_runs(&self, commit: &CommitSha) -> Result<Option<Vec<PostedCheck>>> {
        if !self.has_check_runs() {
            return Ok(None);
        }
        checks::list(&self.client, commit, self.app_slug()).map(Some)
    }

    fn branch_rules(&self, branch: &str) -> Result<BranchRules> {
        if let Some(rules) = self.rules.borrow().get(branch) {
            return Ok(rules.clone());
        }
        let rules = rules::read(&self.client, branch)?;
        self.rules
            .borrow_mut()
            .insert(branch.to_owned(), rules.clone());
        Ok(rules)
    }

    fn workflow_runs(&self, workflow: &str, head: &CommitSha) -> Result<Option<Vec<WorkflowRun>>> {
        actions::runs(&self.client, workflow, head).map(Some)
    }

    fn workflow_run(
        &self,
        id: u64,
        workflow: &str,
        head: &CommitSha,
    ) -> Result<Option<WorkflowRun>> {
        actions::run(&self.client, id, workflow, head)
    }

    fn artifact(&self, run: u64, name: &str) -> Result<Option<BTreeMap<String, Vec<u8>>>> {
        actions::artifact(&self.client, run, name)
    }

    fn merge_queue(&self, base: &str) -> Result<Vec<QueueEntry>> {
        queue::read(&self.client, base)
    }

    fn has_requests_to_spare(&self) -> bool {
        allowance::has_requests_to_spare(&self.client.api)
    }

    fn ensure_allowance(&self) -> Result<()> {
        allowance::ensure(&self.client.api)
    }

    fn wait_for_allowance(&self) -> Result<()> {
        allowance::wait(&self.client.api)
    }

    /// Only Apps may make them. With a person's token the status and the comment have to do.
    fn has_check_runs(&self) -> bool {
        !self.identity.is_person()
    }

    /// A token that another step made may be an App's too, and "no" is the safe answer.
    fn has_own_check_suite(&self) -> bool {
        self.app_slug().is_some()
    }

    fn set_status(&self, commit: &CommitSha, status: &Status) -> Result<()> {
        self.client
            .set_status(commit, status, &|| self.statuses(commit))
    }

    fn put_check_run(&self, commit: &CommitSha, update: Option<u64>, run: &CheckRun) -> Result<()> {
        checks::put(&self.client, commit, update, run, self.app_slug())
    }

    fn post_comment(&self, number: u64, body: &str) -> Result<Comment> {
        self.client
            .post_comment(number, body, &|account| self.is_me(account))
    }

    fn edit_comment(&self, id: u64, body: &str) -> Result<()> {
        self.client
            .edit_comment(CommentKind::Conversation, id, body)
    }

    fn delete_comment(&self, id: u64) -> Result<()> {
        self.client.delete_comment(CommentKind::Conversation, id)
    }

    fn react(&self, comment: u64, reaction: Reaction) -> Result<()> {
        self.client.react(comment, reaction)
    }

    fn set_label(&self, number: u64, label: &str, wanted: bool) -> Result<()> {
        if wanted {
            self.client.add_label(number, label)
        } else {
            self.client.remove_label(number, label)
        }
    }

    fn post_review(
        &self,
        number: u64,
        commit: &CommitSha,
        body: &str,
        comments: &[Inline],
    ) -> Result<()> {
        let comments: Vec<_> = comments.iter().map(inline).collect();
        self.client
            .post_review(number, commit, body, &comments, &|account| {
                self.is_me(account)
            })
    }

    fn edit_inline_comment(&self, id: u64, body: &str) -> Result<()> {
        self.client.edit_comment(CommentKind::Inline, id, body)
    }

    fn delete_inline_comment(&self, id: u64) -> Result<()> {
        self.client.delete_comment(CommentKind::Inline, id)
    }

    fn set_thread_resolved(&self, number: u64, comment: u64, resolved: bool) -> Result<()> {
        let mut known = self.threads.borrow_mut();
        let listed = match known.entry(number) {
            btree_map::Entry::Occupied(listed) => listed.into_mut(),
            btree_map::Entry::Vacant(new) => new.insert(threads::list(&self.client, number)?),
        };
        match listed.iter_mut().find(|thread| thread.began_with(comment)) {
            Some(thread) => thread.set_resolved(&self.client, resolved),
            // It was deleted meanwhile.
            None => Ok(()),
        }
    }

    fn commit(&self, commit: &NewCommit<'_>) -> Result<Committed> {
        let new = commit::create(&self.client, commit)?;
        if let Some(status) = commit.status {
            self.set_status(&new.into(), status)?;
        }
        commit::publish(&self.client, commit, new)
    }

    fn open_pull(&self, head: &str, base: &str, title: &str, body: &str) -> Result<PullRequest> {
        let query = PullQuery::Branch {
            owner: self.client.location.owner.clone(),
            branch: head.to_owned(),
        };
        let new = NewPull {
            head,
            base,
            title,
            body,
        };
        self.client.open_pull(&new, &|| self.find_pulls(&query))
    }

    fn repo(&self) -> &Repo {
        &self.client.mirror.repo
    }

    fn fetch_branches(&self, branches: &[&str]) -> Result<BTreeMap<String, Oid>> {
        self.client.mirror.fetch_branches(branches)
    }

    fn fetch_range(&self, _number: Option<u64>, base: Oid, head: Oid) -> Result<()> {
        self.client.mirror.fetch_range(base, head)
    }
}

fn inline(comment: &Inline) -> Value {
    let Inline {
        path,
        body,
        line: first,
        ..
    } = comment;
    let side = match comment.side {
        Side::Old => "LEFT",
        Side::New => "RIGHT",
    };
    // GitHub refuses a range of one line.
    if comment.end_line > *first {
        json!({
            "path": path, "body": body, "side": side, "line": comment.end_line,
            "start_line": first, "start_side": side,
        })
    } else {
        json!({ "path": path, "body": body, "side": side, "line": first })
    }
}
