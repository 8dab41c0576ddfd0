//! A forge with no server: branches of a repository on this machine, and their pull requests in a
//! file in its git folder. The demo and the agent loop run the real gate on it.

mod branches;
mod issues;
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
use yoke_core::domain::issue::Issue;
use yoke_core::domain::{
    Account, Comment, CommitSha, Login, Merge, Permission, Proposal, PullRequest, Review,
};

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
        let default_branch = repo.default_branch().with_context(|| {
            format!(
                "there is no main branch; {}",
                repo.remedy_for_missing_history("create one first")
            )
        })?;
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
        let head = self.tip(&proposal.branch)?;
        let head = head.with_context(|| format!("there is no branch `{}`", proposal.branch))?;
        let number = self.store.change(|state| {
            for pull in &mut state.pulls {
                if pull.open && pull.proposal.branch == proposal.branch {
                    pull.proposal = proposal;
                    return Ok(pull.number);
                }
            }
            let number = match state.pulls.last() {
                Some(last) => last.number + 1,
                None => self.numbers_used() + 1,
            };
            state.pulls.push(PullRequest {
                number,
                proposal,
                author: author.clone(),
                head: head.into(),
                base: base.to_owned(),
                default_branch: self.default_branch.clone(),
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
            // A count would give out an id twice once a comment is deleted.
            let ids = state.comments.values().flatten().map(|comment| comment.id);
            let comment = Comment {
                id: ids.max().unwrap_or(0) + 1,
                author: author.clone(),
                body: body.to_owned(),
                created_at: self.now(),
                edited: false,
                mine: author.bot && author.is(YOKE),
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
                commit: Some(commit.into()),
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

    fn tip(&self, branch: &str) -> Result<Option<Oid>> {
        self.repo.local_tip(branch)
    }

    /// An open pull request follows its branches.
    fn present(&self, state: &State, number: u64) -> Result<PullRequest> {
        let stored = state.pulls.iter().find(|pull| pull.number == number);
        let mut pull = stored
            .with_context(|| format!("there is no pull request {number}"))?
            .clone();
        if !pull.open {
            return Ok(pull);
        }
        if let Some(tip) = self.tip(&pull.proposal.branch)? {
            pull.head = tip.into();
        }
        if let Some(tip) = self.tip(&pull.base)? {
            pull.base_commit = tip.into();
        }
        Ok(pull)
    }
}

/// Reviews, inline comments, reactions and check runs have no reader here, so they are not kept: the
/// summary and the status say the same.
impl Forge for LocalForge {
    fn is_local(&self) -> bool {
        true
    }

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
        let mut pulls = Vec::new();
        for stored in state.pulls.iter().rev() {
            pulls.push(self.present(&state, stored.number)?);
        }
        match query {
            PullQuery::Open => pulls.retain(|pull| pull.open),
            PullQuery::Branch { branch, .. } => {
                pulls.retain(|pull| pull.proposal.branch == *branch)
            }
            PullQuery::Commit(id) => {
                pulls.retain(|pull| pull.head == *id || was_merged_as(pull, id))
            }
            PullQuery::Closed(most) => {
                pulls.retain(|pull| !pull.open);
                pulls.truncate(*most);
            }
        }
        Ok(pulls)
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
            after: pull.head.oid()?,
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
    fn issues(&self, numbers: &[u64], _label: &str) -> Result<Vec<Issue>> {
        let kept = numbers.iter().map(|number| self.kept_issue(*number));
        kept.filter_map(Result::transpose).collect()
    }

    fn permission(&self, _: &Login) -> Result<Permission> {
        Ok(Permission::Admin)
    }

    fn team(&self, team: &str) -> Result<Vec<Login>> {
        bail!("only the real forge knows who is in `{team}`; open a pull request there")
    }

    fn statuses(&self, commit: &CommitSha) -> Result<Vec<Status>> {
        Ok(self
            .store
            .read()?
            .statuses
            .remove(commit)
            .unwrap_or_default())
    }

    fn check_runs(&self, _: &CommitSha) -> Result<Option<Vec<PostedCheck>>> {
        Ok(None)
    }

    fn branch_rules(&self, _: &str) -> Result<BranchRules> {
        Ok(BranchRules::default())
    }

    fn workflow_runs(&self, _: &str, _: &CommitSha) -> Result<Option<Vec<WorkflowRun>>> {
        Ok(None)
    }

    fn artifact(&self, _: u64, _: &str) -> Result<Option<BTreeMap<String, Vec<u8>>>> {
        Ok(None)
    }

    fn set_status(&self, commit: &CommitSha, status: &Status) -> Result<()> {
        self.store.change(|state| {
            let statuses = state.statuses.entry(commit.to_owned()).or_default();
            statuses.retain(|old| old.context != status.context);
            statuses.push(status.clone());
            Ok(())
        })
    }

    fn put_check_run(&self, _: &CommitSha, _: Option<u64>, _: &CheckRun) -> Result<()> {
        Ok(())
    }

    fn post_comment(&self, number: u64, body: &str) -> Result<Comment> {
        self.comment(number, &yoke_account(), body)
    }

    fn edit_comment(&self, id: u64, body: &str) -> Result<()> {
        self.store.change(|state| {
            let comment = state
                .comments
                .values_mut()
                .flatten()
                .find(|comment| comment.id == id)
                .context("the comment is gone")?;
            comment.body = body.to_owned();
            comment.edited = true;
            Ok(())
        })
    }

    fn delete_comment(&self, id: u64) -> Result<()> {
        self.store.change(|state| {
            for comments in state.comments.values_mut() {
                comments.retain(|comment| comment.id != id);
            }
            Ok(())
        })
    }

    fn react(&self, _: u64, _: Reaction) -> Result<()> {
        Ok(())
    }

    fn post_review(&self, _: u64, _: &CommitSha, _: &str, _: &[Inline]) -> Result<()> {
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
            &yoke_account(),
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
        let mut tips = BTreeMap::new();
        for branch in branches {
            if let Some(tip) = self.tip(branch)? {
                tips.insert((*branch).to_owned(), tip);
            }
        }
        Ok(tips)
    }

    fn fetch_range(&self, _: Option<u64>, _: Oid, _: Oid) -> Result<()> {
        Ok(())
    }
}

fn yoke_account() -> Account {
    Account {
        login: YOKE.into(),
        bot: true,
    }
}

fn was_merged_as(pull: &PullRequest, commit: &CommitSha) -> bool {
    let merge = pull.merge.as_ref();
    merge.is_some_and(|merge| merge.commit.as_ref() == Some(commit))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forge(folder: &tempfile::TempDir) -> LocalForge {
        LocalForge::new(Repo::init_bare(folder.path()).unwrap(), "main")
    }

    #[test]
    fn a_damaged_branch_is_not_taken_for_a_missing_one() {
        let folder = tempfile::tempdir().unwrap();
        let forge = forge(&folder);
        assert!(forge.fetch_branches(&["state"]).unwrap().is_empty());
        std::fs::write(folder.path().join("refs/heads/state"), "not an id\n").unwrap();
        assert!(forge.fetch_branches(&["state"]).is_err());
    }

    #[test]
    fn two_comments_never_share_an_id() {
        let folder = tempfile::tempdir().unwrap();
        let forge = forge(&folder);
        let first = forge.post_comment(1, "one").unwrap();
        let second = forge.post_comment(1, "two").unwrap();
        forge.delete_comment(first.id).unwrap();
        assert!(forge.post_comment(1, "three").unwrap().id > second.id);
    }
}
