//! A forge with no server: branches of a repository on this machine, and their pull requests in a
//! file in its git folder. The demo and the agent loop run the real gate on it.

mod branches;
mod store;

use super::{
    BranchRules, CheckRun, Committed, Forge, Inline, NewCommit, PostedCheck, PostedInline,
    PullQuery, Push, PushLog, Reaction, Status, StatusState, WorkflowRun,
};
use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use std::collections::BTreeMap;
use store::{State, Store};
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::{Account, Comment, Merge, Permission, Proposal, PullRequest, Review};

/// The login that Yoke itself acts as here.
pub const YOKE: &str = "yoke";

pub struct LocalForge {
    repo: Repo,
    default_branch: String,
    store: Store,
    from_one: bool,
}

impl LocalForge {
    pub fn open(repo: Repo) -> Result<Self> {
        let default_branch = repo
            .default_branch()
            .context("there is no main branch; create one first")?;
        Ok(Self::new(repo, &default_branch))
    }

    pub fn new(repo: Repo, default_branch: &str) -> Self {
        let store = Store::new(repo.git().commondir().join("yoke"));
        Self {
            repo,
            default_branch: default_branch.to_owned(),
            store,
            from_one: false,
        }
    }

    /// For a repository that will never meet another forge.
    pub fn numbering_from_one(self) -> Self {
        Self {
            from_one: true,
            ..self
        }
    }

    /// Opens a pull request into `base`. If its branch has an open one, that takes the new text.
    pub fn propose(&self, author: &Account, base: &str, proposal: Proposal) -> Result<PullRequest> {
        let head = self
            .tip(&proposal.branch)
            .with_context(|| format!("there is no branch `{}`", proposal.branch))?;
        let number = self.store.change(|state| {
            if let Some(open) = state
                .pulls
                .iter_mut()
                .find(|pull| pull.open && pull.proposal.branch == proposal.branch)
            {
                open.proposal = proposal;
                return Ok(open.number);
            }
            let number = state
                .pulls
                .last()
                .map_or(self.numbers_used(), |last| last.number)
                + 1;
            let (author, base, default_branch) =
                (author.clone(), base.to_owned(), self.default_branch.clone());
            state.pulls.push(PullRequest {
                number,
                proposal,
                author,
                head: head.to_string(),
                base,
                default_branch,
                open: true,
                ..PullRequest::default()
            });
            Ok(number)
        })?;
        self.pull(number)
    }

    /// Says something as `author`, such as `/yoke approve`.
    pub fn comment(&self, number: u64, author: &Account, body: &str) -> Result<Comment> {
        self.store.change(|state| {
            let id = state.comments.values().map(Vec::len).sum::<usize>() as u64 + 1;
            let (mine, author, body) = (
                author.bot && author.is(YOKE),
                author.clone(),
                body.to_owned(),
            );
            let comment = Comment {
                id,
                author,
                body,
                created_at: self.now(),
                edited: false,
                mine,
                url: String::new(),
            };
            state
                .comments
                .entry(number)
                .or_default()
                .push(comment.clone());
            Ok(comment)
        })
    }

    /// Makes a merge commit, as a protected branch would: only if the status `context` is green.
    pub fn merge(&self, number: u64, by: &Account, context: &str) -> Result<Oid> {
        self.store.change(|state| {
            let mut pull = self.present(state, number)?;
            let status = state
                .statuses
                .get(&pull.head)
                .and_then(|all| all.iter().find(|status| status.context == context));
            match status {
                _ if !pull.open => bail!("pull request {number} is no longer open"),
                Some(status) if status.state == StatusState::Success => {}
                Some(status) => bail!(
                    "the status `{context}` is not green: {}",
                    status.description
                ),
                None => bail!("the gate has not judged the branch's last commit"),
            }
            let commit = branches::merge(&self.repo, &pull)?;
            pull.merge = Some(Merge {
                commit: Some(commit.to_string()),
                by: Some(by.clone()),
                at: self.now(),
            });
            state.close(pull);
            Ok(commit)
        })
    }

    pub fn close(&self, number: u64) -> Result<()> {
        self.store
            .change(|state| self.present(state, number).map(|pull| state.close(pull)))
    }

    /// The record knows pull requests by number, so these start from the clock: far above a real
    /// forge's, and above those of any earlier clone.
    fn numbers_used(&self) -> u64 {
        if self.from_one {
            0
        } else {
            self.now().as_millisecond().unsigned_abs()
        }
    }

    fn tip(&self, branch: &str) -> Option<Oid> {
        self.repo.resolve(&format!("refs/heads/{branch}")).ok()
    }

    /// An open pull request follows its branches.
    fn present(&self, state: &State, number: u64) -> Result<PullRequest> {
        let stored = state.pulls.iter().find(|pull| pull.number == number);
        let mut pull = stored
            .with_context(|| format!("there is no pull request {number}"))?
            .clone();
        if pull.open {
            pull.head = self
                .tip(&pull.proposal.branch)
                .map_or(pull.head, |tip| tip.to_string());
            pull.base_commit = self
                .tip(&pull.base)
                .map_or(pull.base_commit, |tip| tip.to_string());
        }
        Ok(pull)
    }
}

/// Reviews, inline comments, reactions and check runs have no reader here, so they are not kept: the
/// summary and the status say the same.
impl Forge for LocalForge {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn default_branch(&self) -> Result<String> {
        Ok(self.default_branch.clone())
    }

    fn pull(&self, number: u64) -> Result<PullRequest> {
        self.present(&self.store.read()?, number)
    }

    fn find_pulls(&self, query: &PullQuery) -> Result<Vec<PullRequest>> {
        let state = self.store.read()?;
        let all = state
            .pulls
            .iter()
            .rev()
            .map(|pull| self.present(&state, pull.number))
            .collect::<Result<Vec<_>>>()?
            .into_iter();
        let merged_as =
            |pull: &PullRequest| pull.merge.as_ref().and_then(|merge| merge.commit.clone());
        Ok(match query {
            PullQuery::Open => all.filter(|pull| pull.open).collect(),
            PullQuery::Branch { branch, .. } => {
                all.filter(|pull| pull.proposal.branch == *branch).collect()
            }
            PullQuery::Commit(id) => all
                .filter(|pull| pull.head == *id || merged_as(pull).as_ref() == Some(id))
                .collect(),
            PullQuery::Closed(limit) => all.filter(|pull| !pull.open).take(*limit).collect(),
        })
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        Ok(self
            .store
            .read()?
            .comments
            .remove(&number)
            .unwrap_or_default())
    }

    fn reviews(&self, _: u64) -> Result<Vec<Review>> {
        Ok(Vec::new())
    }

    /// Nobody pushes here: a branch is the work of whoever proposed it.
    fn pushes(&self, pull: &PullRequest) -> Result<Option<PushLog>> {
        let push = Push {
            by: pull.author.clone(),
            before: None,
            after: Oid::from_str(&pull.head)?,
        };
        Ok(Some(PushLog {
            newest_first: vec![push],
            is_cut: false,
        }))
    }

    fn inline_comments(&self, _: u64) -> Result<Vec<PostedInline>> {
        Ok(Vec::new())
    }

    /// Whoever can run Yoke here can already change the repository.
    fn permission(&self, _: &str) -> Result<Permission> {
        Ok(Permission::Admin)
    }

    fn team(&self, team: &str) -> Result<Vec<String>> {
        bail!("only the real forge knows who is in `{team}`; open a pull request there")
    }

    fn statuses(&self, commit: &str) -> Result<Vec<Status>> {
        Ok(self
            .store
            .read()?
            .statuses
            .remove(commit)
            .unwrap_or_default())
    }

    fn check_runs(&self, _: &str) -> Result<Option<Vec<PostedCheck>>> {
        Ok(None)
    }

    fn branch_rules(&self, _: &str) -> Result<BranchRules> {
        Ok(BranchRules::default())
    }

    fn workflow_runs(&self, _: &str, _: &str) -> Result<Option<Vec<WorkflowRun>>> {
        Ok(None)
    }

    fn artifact(&self, _: u64, _: &str) -> Result<Option<BTreeMap<String, Vec<u8>>>> {
        Ok(None)
    }

    fn set_status(&self, commit: &str, status: &Status) -> Result<()> {
        self.store.change(|state| {
            let statuses = state.statuses.entry(commit.to_owned()).or_default();
            statuses.retain(|old| old.context != status.context);
            statuses.push(status.clone());
            Ok(())
        })
    }

    fn put_check_run(&self, _: &str, _: Option<u64>, _: &CheckRun) -> Result<()> {
        Ok(())
    }

    fn post_comment(&self, number: u64, body: &str) -> Result<Comment> {
        self.comment(
            number,
            &Account {
                login: YOKE.into(),
                bot: true,
            },
            body,
        )
    }

    fn edit_comment(&self, id: u64, body: &str) -> Result<()> {
        self.store.change(|state| {
            let comment = state
                .comments
                .values_mut()
                .flatten()
                .find(|comment| comment.id == id)
                .context("the comment is gone")?;
            (comment.body, comment.edited) = (body.to_owned(), true);
            Ok(())
        })
    }

    fn delete_comment(&self, id: u64) -> Result<()> {
        self.store.change(|state| {
            state
                .comments
                .values_mut()
                .for_each(|comments| comments.retain(|comment| comment.id != id));
            Ok(())
        })
    }

    fn react(&self, _: u64, _: Reaction) -> Result<()> {
        Ok(())
    }

    fn post_review(&self, _: u64, _: &str, _: &str, _: &[Inline]) -> Result<()> {
        Ok(())
    }

    fn edit_inline_comment(&self, _: u64, _: &str) -> Result<()> {
        Ok(())
    }

    fn delete_inline_comment(&self, _: u64) -> Result<()> {
        Ok(())
    }

    fn commit(&self, commit: &NewCommit) -> Result<Committed> {
        self.store.locked(|| branches::commit(&self.repo, commit))
    }

    fn open_pull(&self, head: &str, base: &str, title: &str, body: &str) -> Result<PullRequest> {
        self.propose(
            &Account {
                login: YOKE.into(),
                bot: true,
            },
            base,
            Proposal {
                title: title.into(),
                body: body.into(),
                branch: head.into(),
            },
        )
    }

    fn repo(&self) -> &Repo {
        &self.repo
    }

    fn fetch_branches(&self, branches: &[&str]) -> Result<BTreeMap<String, Oid>> {
        Ok(branches
            .iter()
            .filter_map(|branch| Some(((*branch).to_owned(), self.tip(branch)?)))
            .collect())
    }

    fn fetch_range(&self, _: Option<u64>, _: Oid, _: Oid) -> Result<()> {
        Ok(())
    }
}
