//! Gitea and Forgejo. They have no check runs and no evidence artifacts, and their API cannot move a
//! branch by compare-and-swap, so state goes by `git push`.

mod pushes;

use super::client::{Client, Place};
use super::http::Http;
use super::rest::{Dialect, Pages, escape, escape_branch};
use super::{
    BranchRules, CheckRun, Committed, Forge, Inline, NewCommit, PostedCheck, PostedInline,
    PullQuery, PushLog, Reaction, ReadOnly, Settings, Status, WorkflowRun, wire,
};
use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::{Account, Comment, Permission, PullRequest, Review, Side};

static DIALECT: Dialect = Dialect {
    accept: "application/json",
    page_size: "limit=50",
    remedy,
};

/// Gitea cannot list pull requests by branch, so only this many closed ones are searched.
const RECENTLY_CLOSED: usize = 200;

pub(crate) struct Gitea {
    client: Client,
    me: OnceCell<wire::User>,
}

impl Gitea {
    /// Reads `GITHUB_SERVER_URL`, `GITHUB_API_URL` and `GITHUB_TOKEN`, the names that Gitea's own runner sets.
    pub(crate) fn connect(repository: &str, settings: Settings<'_>) -> Result<Self> {
        let (api, server) = match (
            settings.address("GITHUB_API_URL")?,
            settings.address("GITHUB_SERVER_URL")?,
        ) {
            (Some(api), Some(server)) => (api, server),
            (Some(api), None) => (
                api.clone(),
                api.as_str().trim_end_matches("/api/v1").parse()?,
            ),
            (None, Some(server)) => (
                format!("{}/api/v1", server.as_str().trim_end_matches('/')).parse()?,
                server,
            ),
            (None, None) => bail!(
                "set GITHUB_SERVER_URL to the address of your Gitea, such as https://git.example.com"
            ),
        };
        let place = Place::new(repository, api, server)?;
        let token = settings.token()?;
        let http = Rc::new(Http::new(settings, &place.api)?);
        let client = Client::new(http, place, Rc::new(move || Ok(token.clone())), &DIALECT)?;
        Ok(Self {
            client,
            me: OnceCell::new(),
        })
    }
}

fn remedy(path: &str, write: bool) -> String {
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
    let access = if write { "write" } else { "read" };
    format!("give the token the scope `{access}:{scope}`, and its account {access} access")
}

impl Gitea {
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

    fn list_pulls(&self, query: &str, pages: Pages) -> Result<Vec<PullRequest>> {
        self.adopt(
            self.client
                .api
                .pages(&self.client.path(format_args!("/pulls?{query}")), pages)?,
        )
    }

    /// Gitea describes a closed pull request by where its two branches are now. This restores what it was.
    fn adopt(&self, listed: Vec<wire::Pull>) -> Result<Vec<PullRequest>> {
        let mut pulls = Vec::new();
        for mut pull in listed {
            if let Some(label) = pull
                .head
                .label
                .take()
                .filter(|_| pull.head.branch.starts_with("refs/pull/"))
            {
                pull.head.branch = label;
            }
            if let Some(base) = pull
                .merge_base
                .take()
                .filter(|base| !base.is_empty() && pull.merged_at.is_some())
            {
                pull.base.sha = base;
            }
            pulls.push(self.client.adopt(pull)?);
        }
        let name = |pull: &PullRequest| format!("refs/pull/{}/head", pull.number);
        let heads = self.client.mirror.refs(
            &pulls
                .iter()
                .filter(|pull| !pull.open)
                .map(name)
                .collect::<Vec<_>>(),
        )?;
        for pull in &mut pulls {
            if let Some(head) = heads.get(&name(pull)) {
                pull.head = head.to_string();
            }
        }
        Ok(pulls)
    }
}

impl Forge for Gitea {
    fn now(&self) -> Timestamp {
        self.client.api.http.now()
    }

    fn default_branch(&self) -> Result<String> {
        self.client.default_branch()
    }

    fn pull(&self, number: u64) -> Result<PullRequest> {
        let pull = self
            .client
            .api
            .get(&self.client.path(format_args!("/pulls/{number}")))?;
        self.adopt(vec![pull])?
            .pop()
            .context("the pull request is missing")
    }

    fn find_pulls(&self, query: &PullQuery) -> Result<Vec<PullRequest>> {
        let open = || self.list_pulls("state=open", Pages::default());
        let closed = |most| self.list_pulls("state=closed&sort=recentupdate", Pages::first(most));
        match query {
            PullQuery::Open => open(),
            PullQuery::Closed(most) => closed(*most),
            PullQuery::Branch { owner, branch } => {
                let from_there = |pull: &PullRequest| {
                    let source = pull.fork.as_deref().and_then(|fork| fork.split('/').next());
                    pull.proposal.branch == *branch
                        && source
                            .unwrap_or(&self.client.place.owner)
                            .eq_ignore_ascii_case(owner)
                };
                Ok(open()?
                    .into_iter()
                    .chain(closed(RECENTLY_CLOSED)?)
                    .filter(from_there)
                    .collect())
            }
            PullQuery::Commit(commit) => {
                let path = self
                    .client
                    .path(format_args!("/commits/{}/pull", escape(commit)));
                let merged =
                    self.adopt(self.client.api.find(&path, &[404])?.into_iter().collect())?;
                Ok(open()?
                    .into_iter()
                    .filter(|pull| pull.head == *commit)
                    .chain(merged)
                    .collect())
            }
        }
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        self.client.comments(number, &|account| self.is_me(account))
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

    fn permission(&self, login: &str) -> Result<Permission> {
        self.client.permission(login)
    }

    fn login_of(&self, address: &str) -> Result<Option<String>> {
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

    fn team(&self, team: &str) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Team {
            id: u64,
            name: String,
        }
        let name = team.trim_start_matches('@').split_once('/');
        let (org, name) =
            name.with_context(|| format!("`{team}` names no team; write it as ORG/TEAM"))?;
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

    fn statuses(&self, commit: &str) -> Result<Vec<Status>> {
        self.client.statuses(commit, "statuses", Pages::default())
    }

    fn check_runs(&self, _commit: &str) -> Result<Option<Vec<PostedCheck>>> {
        Ok(None)
    }

    fn branch_rules(&self, branch: &str) -> Result<BranchRules> {
        let read = |path: String| -> Result<Value> {
            Ok(self
                .client
                .api
                .find(&self.client.path(path), &[403, 404])?
                .unwrap_or_default())
        };
        let branch = read(format!("/branches/{}", escape_branch(branch)?))?;
        let mut rules = BranchRules::default();
        if branch["enable_status_check"] == true {
            rules.required_statuses =
                Vec::deserialize(&branch["status_check_contexts"]).unwrap_or_default();
        }
        if let Some(rule) = branch["effective_branch_protection_name"]
            .as_str()
            .filter(|name| !name.is_empty())
        {
            rules.up_to_date = read(format!("/branch_protections/{}", escape(rule)))?["block_on_outdated_branch"]
                == true;
        }
        Ok(rules)
    }

    fn workflow_runs(&self, _workflow: &str, _head: &str) -> Result<Option<Vec<WorkflowRun>>> {
        Ok(None)
    }

    fn artifact(&self, _run: u64, _name: &str) -> Result<Option<BTreeMap<String, Vec<u8>>>> {
        Ok(None)
    }

    fn set_status(&self, commit: &str, status: &Status) -> Result<()> {
        self.client
            .set_status(commit, status, &|| self.statuses(commit))
    }

    fn put_check_run(&self, _commit: &str, _update: Option<u64>, _run: &CheckRun) -> Result<()> {
        bail!("Gitea has no check runs")
    }

    fn post_comment(&self, number: u64, body: &str) -> Result<Comment> {
        self.client
            .post_comment(number, body, &|account| self.is_me(account))
    }

    fn edit_comment(&self, id: u64, body: &str) -> Result<()> {
        self.client.edit_comment("issues", id, body)
    }

    fn delete_comment(&self, id: u64) -> Result<()> {
        self.client.delete_comment("issues", id)
    }

    fn react(&self, comment: u64, reaction: Reaction) -> Result<()> {
        self.client.react(comment, reaction)
    }

    fn post_review(
        &self,
        number: u64,
        commit: &str,
        body: &str,
        comments: &[Inline],
    ) -> Result<()> {
        let inline = |comment: &Inline| {
            let position = if comment.side == Side::Old {
                "old_position"
            } else {
                "new_position"
            };
            json!({ "path": comment.path, "body": comment.body, position: comment.end_line.max(comment.line) })
        };
        let comments = comments.iter().map(inline).collect();
        self.client
            .post_review(number, commit, body, comments, &|account| {
                self.is_me(account)
            })
    }

    fn edit_inline_comment(&self, id: u64, body: &str) -> Result<()> {
        self.client.edit_comment("issues", id, body)
    }

    fn delete_inline_comment(&self, id: u64) -> Result<()> {
        self.client.delete_comment("issues", id)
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
            && self.client.api.get::<Value>(&self.client.path(""))?["permissions"]["push"] == false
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
            owner: self.client.place.owner.clone(),
            branch: head.to_owned(),
        };
        self.client
            .open_pull([head, base], [title, body], &|| self.find_pulls(&query))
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
