//! Where pull requests live. One trait, and a client for each forge.

mod client;
pub mod fold;
mod git;
mod gitea;
pub mod github;
mod http;
pub mod local;
mod rest;
mod settings;
pub mod state_commit;
mod types;
mod wire;

pub use settings::Settings;
pub use types::*;

use anyhow::Result;
use jiff::Timestamp;
use std::collections::BTreeMap;
use std::time::Duration;
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::issue::Issue;
use yoke_core::domain::{Account, Comment, CommitSha, Login, Permission, PullRequest, Review};
use yoke_core::policy::extends::{Remote, RemoteSettings};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ForgeKind {
    GitHub,
    /// Forgejo too.
    Gitea,
}

/// A client for `OWNER/NAME`. With a token, this makes no request yet.
pub fn connect(
    kind: ForgeKind,
    repository: &str,
    settings: Settings<'_>,
) -> Result<Box<dyn Forge>> {
    Ok(match kind {
        ForgeKind::GitHub => Box::new(github::GitHub::connect(repository, settings)?),
        ForgeKind::Gitea => Box::new(gitea::Gitea::connect(repository, settings)?),
    })
}

/// Every list is whole or an error. A write happens once, even if its reply is lost. A write that
/// the token may not make gives the error [`ReadOnly`].
pub trait Forge {
    /// The forge's clock, as of its last reply.
    fn now(&self) -> Timestamp;
    /// Lets that much time pass.
    fn pause(&self, time: Duration) {
        std::thread::sleep(time);
    }
    /// Whether it is only a repository on this machine.
    fn is_local(&self) -> bool {
        false
    }
    fn default_branch(&self) -> Result<String>;
    fn pull(&self, number: u64) -> Result<PullRequest>;
    fn find_pulls(&self, query: &PullQuery) -> Result<Vec<PullRequest>>;
    /// Oldest first.
    fn comments(&self, number: u64) -> Result<Vec<Comment>>;
    /// Oldest first, without pending ones.
    fn reviews(&self, number: u64) -> Result<Vec<Review>>;
    /// Who pushed to its branch; `None` if the forge shows this token no such log.
    fn pushes(&self, pull: &PullRequest) -> Result<Option<PushLog>>;
    /// Who asked the bot that opened it to do the work, on a forge that has such bots.
    fn bot_requesters(&self, _pull: &PullRequest) -> Result<Vec<Account>> {
        Ok(Vec::new())
    }
    /// Everyone's comments on lines of the diff, on a forge where they can set a bot to work.
    fn line_comments(&self, _number: u64) -> Result<Vec<LineComment>> {
        Ok(Vec::new())
    }
    /// Whether `OWNER/NAME` is this repository.
    fn is_repository(&self, _name: &str) -> bool {
        false
    }
    /// This repository's issues that were linked to the pull request by hand, on a forge that has such links.
    fn linked_issues(&self, _pull: u64) -> Result<Vec<u64>> {
        Ok(Vec::new())
    }
    /// Those of `numbers` that are issues, in that order, each with how it got `label`. With no
    /// numbers, this makes no request.
    fn issues(&self, _numbers: &[u64], _label: &str) -> Result<Vec<Issue>> {
        Ok(Vec::new())
    }
    fn open_issues(&self) -> Result<Vec<OpenIssue>> {
        Ok(Vec::new())
    }
    /// Yoke's own inline comments.
    fn inline_comments(&self, number: u64) -> Result<Vec<PostedInline>>;
    fn permission(&self, login: &Login) -> Result<Permission>;
    /// The logins in `org/slug`.
    fn team(&self, team: &str) -> Result<Vec<Login>>;
    /// The login of the account that has this e-mail address, if the forge shows that.
    fn login_of(&self, _address: &str) -> Result<Option<Login>> {
        Ok(None)
    }
    /// The newest status of each context.
    fn statuses(&self, commit: &CommitSha) -> Result<Vec<Status>>;
    /// The newest check run of each name; `None` on a forge that has no check runs.
    fn check_runs(&self, commit: &CommitSha) -> Result<Option<Vec<PostedCheck>>>;
    fn branch_rules(&self, branch: &str) -> Result<BranchRules>;
    /// The runs of the workflow file on this head, newest first; `None` on a forge that has no workflows.
    fn workflow_runs(&self, workflow: &str, head: &CommitSha) -> Result<Option<Vec<WorkflowRun>>>;
    /// One run, if it is of this workflow file and head. The list can lag behind; this does not.
    fn workflow_run(
        &self,
        _id: u64,
        _workflow: &str,
        _head: &CommitSha,
    ) -> Result<Option<WorkflowRun>> {
        Ok(None)
    }
    /// The files of a run's artifact, by name; `None` if it has none of that name, or it expired.
    fn artifact(&self, run: u64, name: &str) -> Result<Option<BTreeMap<String, Vec<u8>>>>;
    /// The entries of the merge queue into `base`. Their commits are not fetched.
    fn merge_queue(&self, _base: &str) -> Result<Vec<QueueEntry>> {
        Ok(Vec::new())
    }
    /// The settings of the repository that `extends` names. An error says which token could read them.
    fn settings_of(&self, _remote: Remote) -> Result<RemoteSettings> {
        anyhow::bail!("this forge has no other repository")
    }
    /// False once so much of the token's allowance is used that the rest must be kept for events.
    fn has_requests_to_spare(&self) -> bool {
        true
    }
    /// Gives [`OutOfAllowance`] if too little is left for a run, and will be for longer than it waits.
    fn ensure_allowance(&self) -> Result<()> {
        Ok(())
    }
    /// Waits until the allowance is renewed, unless there are requests to spare.
    fn wait_for_allowance(&self) -> Result<()> {
        Ok(())
    }
    /// Whether this token can post check runs.
    fn has_check_runs(&self) -> bool {
        false
    }
    /// Whether its check runs are apart from those of the workflows, as an App's are.
    fn has_own_check_suite(&self) -> bool {
        false
    }

    fn set_status(&self, commit: &CommitSha, status: &Status) -> Result<()>;
    /// Adds a run, which takes the place of older ones of its name. With `update`, changes that run instead.
    fn put_check_run(&self, commit: &CommitSha, update: Option<u64>, run: &CheckRun) -> Result<()>;
    fn post_comment(&self, number: u64, body: &str) -> Result<Comment>;
    fn edit_comment(&self, id: u64, body: &str) -> Result<()>;
    /// One that is gone already is no error.
    fn delete_comment(&self, id: u64) -> Result<()>;
    fn react(&self, comment: u64, reaction: Reaction) -> Result<()>;
    /// Puts a label on a pull request, or takes it off, on a forge that has labels.
    fn set_label(&self, _number: u64, _label: &str, _wanted: bool) -> Result<()> {
        Ok(())
    }
    fn post_review(
        &self,
        number: u64,
        commit: &CommitSha,
        body: &str,
        comments: &[Inline],
    ) -> Result<()>;
    fn edit_inline_comment(&self, id: u64, body: &str) -> Result<()>;
    fn delete_inline_comment(&self, id: u64) -> Result<()>;
    /// Resolves or reopens the thread that this inline comment began, on a forge that can.
    fn set_thread_resolved(&self, _number: u64, _comment: u64, _resolved: bool) -> Result<()> {
        Ok(())
    }
    /// Moves a branch by compare-and-swap, never by force.
    fn commit(&self, commit: &NewCommit) -> Result<Committed>;
    fn open_pull(&self, head: &str, base: &str, title: &str, body: &str) -> Result<PullRequest>;

    /// Holds what [`Self::fetch_branches`] and [`Self::fetch_range`] brought. It may be a partial
    /// clone, which fetches a file's content when that is read.
    fn repo(&self) -> &Repo;
    /// The present tip of each branch that exists, with its files. History may be missing.
    fn fetch_branches(&self, branches: &[&str]) -> Result<BTreeMap<String, Oid>>;
    /// Brings both commits, and enough history for their true merge base and every commit that `head`
    /// has and `base` lacks. `head` may be a fork's, known only through pull request `number`.
    fn fetch_range(&self, number: Option<u64>, base: Oid, head: Oid) -> Result<()>;
}
