//! Gitea and Forgejo. They have no check runs and no evidence artifacts, and their API cannot move a
//! branch by compare-and-swap, so state goes by `git push`.

mod issues;
mod pages;
mod pulls;
mod pushes;
mod rules;

use super::client::{Addresses, Client, CommentKind, Location, split_team};
use super::http::Http;
use super::rest::{Access, Dialect, Pages, escape};
use super::{
    BranchRules, CheckRun, Committed, Forge, Inline, NewCommit, NewPull, OpenIssue, PostedCheck,
    PostedInline, PullQuery, PushLog, Reaction, ReadOnly, Settings, Status, WorkflowRun, wire,
};
use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::issue::Issue;
use yoke_core::domain::{
    Account, Comment, CommitSha, Login, Permission, PullRequest, Review, Side,
};
use yoke_core::policy::extends::{Remote, RemoteSettings};

static DIALECT: Dialect = Dialect {
    accept: "application/json",
    page_size: "limit=50",
    no_such_user: "user does not exist",
    remedy,
};

#[derive(Deserialize)]
struct Team {
    id: u64,
    name: String,
}

#[derive(Deserialize)]
struct OwnAccess {
    permissions: Permissions,
}

#[derive(Deserialize)]
struct Permissions {
    push: bool,
}

pub(crate) struct Gitea {
    client: Client,
    me: OnceCell<wire::User>,
}

impl Gitea {
    /// Reads `GITHUB_SERVER_URL`, `GITHUB_API_URL` and `GITHUB_TOKEN`, the names that Gitea's own runner sets.
    pub(crate) fn connect(repository: &str, settings: Settings<'_>) -> Result<Self> {
        let location = Location::new(repository, addresses(settings)?)?;
        let token = settings.token()?;
        let http = Rc::new(Http::new(settings, &location.addresses.api)?);
        let client = Client::new(http, location, Rc::new(move || Ok(token.clone())), &DIALECT)?;
        Ok(Self {
            client,
            me: OnceCell::new(),
        })
    }

    fn me(&self) -> Result<&wire::User> {
        if let Some(me) = self.me.get() {
            return Ok(me);
        }
        let me = self.client.api.get("/user")?;
        Ok(self.me.get_or_init(|| me))
    }

    fn is_me(&self, account: &Account) -> Result<bool> {
        Ok(account.is(&self.me()?.login))
    }

    fn may_push(&self) -> Result<bool> {
        let repository: OwnAccess = self.client.api.get(&self.client.path(""))?;
        Ok(repository.permissions.push)
    }
}

/// Either address gives the other.
fn addresses(settings: Settings<'_>) -> Result<Addresses> {
    let api = settings.address("GITHUB_API_URL")?;
    let server = settings.address("GITHUB_SERVER_URL")?;
    Ok(match (api, server) {
        (Some(api), Some(server)) => Addresses { api, server },
        (Some(api), None) => Addresses {
            server: api.as_str().trim_end_matches("/api/v1").parse()?,
            api,
        },
        (None, Some(server)) => Addresses {
            api: format!("{}/api/v1", server.as_str().trim_end_matches('/')).parse()?,
            server,
        },
        (None, None) => bail!(
            "set GITHUB_SERVER_URL to the address of your Gitea, such as https://git.example.com"
        ),
    })
}

fn remedy(path: &str, access: Access) -> String {
    let parts: Vec<_> = path.split(['/', '?']).skip(1).collect();
    let scope = match parts.as_slice() {
        ["repos", _, _, "collaborators", ..] => {
            return "Gitea tells only a repository's admins who may approve, so make the token's account one".into();
        }
        ["repos", _, _, "issues", ..] => "issue",
        ["repos", ..] => "repository",
        ["user", ..] => "user",
        _ => "organization",
    };
    format!("give the token the scope `{access}:{scope}`, and its account {access} access")
}

impl Forge for Gitea {
    fn now(&self) -> Timestamp {
        self.client.api.http.now()
    }

    fn default_branch(&self) -> Result<String> {
        self.client.default_branch()
    }

    fn pull(&self, number: u64) -> Result<PullRequest> {
        pulls::get(&self.client, number)
    }

    fn find_pulls(&self, query: &PullQuery) -> Result<Vec<PullRequest>> {
        pulls::find(&self.client, query)
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        let mut comments = Vec::new();
        for comment in self.client.raw_comments(number)? {
            let mine = self.is_me(&comment.author())?;
            comments.push(comment.into_domain(mine));
        }
        Ok(comments)
    }

    fn reviews(&self, number: u64) -> Result<Vec<Review>> {
        self.client.reviews(number)
    }

    fn pushes(&self, pull: &PullRequest) -> Result<Option<PushLog>> {
        pushes::read(&self.client, pull.number).map(Some)
    }

    fn inline_comments(&self, number: u64) -> Result<Vec<PostedInline>> {
        let mut mine = Vec::new();
        for review in self.client.raw_reviews(number)? {
            if review.comments_count > 0 && self.is_me(&wire::account(review.user.as_ref()))? {
                let path = self.client.path(format_args!(
                    "/pulls/{number}/reviews/{}/comments",
                    review.id
                ));
                let comments: Vec<wire::Comment> = self.client.api.get(&path)?;
                mine.extend(comments.into_iter().map(|one| PostedInline {
                    id: one.id,
                    body: one.body.unwrap_or_default(),
                }));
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

    fn permission(&self, login: &Login) -> Result<Permission> {
        self.client.permission(login)
    }

    fn login_of(&self, address: &str) -> Result<Option<Login>> {
        #[derive(Deserialize)]
        struct Found {
            data: Vec<wire::User>,
        }
        let path = format!("/users/search?q={}", escape(address));
        let found: Found = self.client.api.get(&path)?;
        // The search also looks at names, which anyone can set to another's address.
        for user in found.data {
            if user
                .email
                .is_some_and(|own| own.eq_ignore_ascii_case(address))
            {
                return Ok(Some(user.login));
            }
        }
        Ok(None)
    }

    fn settings_of(&self, remote: Remote) -> Result<RemoteSettings> {
        let read = self.client.other_settings.read(&self.client.api, remote);
        read.map_err(|error| {
            anyhow::anyhow!(
                "{error:#}. If it is there, set GITHUB_TOKEN to the token of an account that may read {} too",
                remote.repository
            )
        })
    }

    fn team(&self, team: &str) -> Result<Vec<Login>> {
        let (org, name) = split_team(team)?;
        let teams: Vec<Team> = self
            .client
            .api
            .list(&format!("/orgs/{}/teams", escape(org)))?;
        let found = teams
            .iter()
            .find(|team| team.name.eq_ignore_ascii_case(name));
        let found = found
            .with_context(|| format!("there is no team {team} that the token's account may see"))?;
        let members: Vec<wire::User> = self
            .client
            .api
            .list(&format!("/teams/{}/members", found.id))?;
        Ok(members.into_iter().map(|member| member.login).collect())
    }

    fn statuses(&self, commit: &CommitSha) -> Result<Vec<Status>> {
        self.client.statuses(commit, "statuses", Pages::default())
    }

    fn check_runs(&self, _commit: &CommitSha) -> Result<Option<Vec<PostedCheck>>> {
        Ok(None)
    }

    fn branch_rules(&self, branch: &str) -> Result<BranchRules> {
        rules::read(&self.client, branch)
    }

    fn workflow_runs(
        &self,
        _workflow: &str,
        _head: &CommitSha,
    ) -> Result<Option<Vec<WorkflowRun>>> {
        Ok(None)
    }

    fn artifact(&self, _run: u64, _name: &str) -> Result<Option<BTreeMap<String, Vec<u8>>>> {
        Ok(None)
    }

    fn set_status(&self, commit: &CommitSha, status: &Status) -> Result<()> {
        self.client
            .set_status(commit, status, &|| self.statuses(commit))
    }

    fn put_check_run(
        &self,
        _commit: &CommitSha,
        _update: Option<u64>,
        _run: &CheckRun,
    ) -> Result<()> {
        bail!("Gitea has no check runs")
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
            return self.client.add_label(number, label);
        }
        match self.client.label_id(number, label)? {
            Some(id) => self.client.remove_label(number, &id.to_string()),
            None => Ok(()),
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
        self.client
            .edit_comment(CommentKind::Conversation, id, body)
    }

    fn delete_inline_comment(&self, id: u64) -> Result<()> {
        self.client.delete_comment(CommentKind::Conversation, id)
    }

    /// No status is set first: Gitea asks for statuses at a merge, and not at a push.
    fn commit(&self, commit: &NewCommit<'_>) -> Result<Committed> {
        let me = self.me()?;
        let email = me.email.clone().filter(|email| !email.is_empty());
        let email = email.unwrap_or_else(|| format!("{}@noreply.invalid", me.login));
        let author = git2::Signature::new(
            &me.login,
            &email,
            &git2::Time::new(self.now().as_second(), 0),
        )?;
        let outcome = self.client.mirror.push(commit, &author)?;
        // Gitea turns a reader's push down in the same hook as one to a protected branch.
        if let Committed::Refused(reason) = &outcome
            && !self.may_push()?
        {
            return Err(ReadOnly(format!(
                "{reason}; give {} write access to the repository",
                me.login
            ))
            .into());
        }
        Ok(outcome)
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

/// Gitea has no ranges, so a comment goes on its last line.
fn inline(comment: &Inline) -> Value {
    let position = match comment.side {
        Side::Old => "old_position",
        Side::New => "new_position",
    };
    let line = comment.end_line.max(comment.line);
    json!({ "path": comment.path, "body": comment.body, position: line })
}
