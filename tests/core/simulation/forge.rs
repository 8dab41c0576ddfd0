//! The world, as one run of the gate sees it.

use super::repository::{Version, commit};
use super::runs::{Leash, SharedWorld};
use super::world::{MAIN, World, YOKE};
use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::MutexGuard;
use std::time::Duration;
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::{Comment, CommitSha, Login, Permission, PullRequest, Review};
use yoke_forge::{
    BranchRules, CheckRun, Committed, Forge, Inline, NewCommit, OutOfAllowance, PostedCheck,
    PostedInline, PullQuery, PushLog, Reaction, Status, WorkflowRun,
};

pub(super) struct MemoryForge {
    world: SharedWorld,
    repo: Repo,
    leash: Option<Leash>,
    granted: Cell<usize>,
    dead: Cell<bool>,
    /// As of this run's last look at the pull request.
    version: Cell<Version>,
    /// The time of its last request.
    clock: Cell<Timestamp>,
    /// The branches' tips, as this run last saw them.
    tips: RefCell<BTreeMap<String, Oid>>,
}

impl MemoryForge {
    pub(super) fn new(world: SharedWorld, leash: Option<Leash>) -> Self {
        let repo = world.lock().unwrap().repository.repo.clone();
        Self {
            world,
            repo,
            leash,
            granted: Cell::new(0),
            dead: Cell::new(false),
            version: Cell::default(),
            clock: Cell::default(),
            tips: RefCell::default(),
        }
    }

    pub(super) fn is_dead(&self) -> bool {
        self.dead.get()
    }

    /// Anything may happen before a request is served.
    fn request(&self) -> Result<MutexGuard<'_, World>> {
        if let Some(leash) = &self.leash {
            if self.granted.get() == 0 {
                leash.waits.send(()).unwrap();
                let Ok(requests) = leash.grants.recv() else {
                    self.dead.set(true);
                    bail!("the run was killed");
                };
                self.granted.set(requests);
            }
            self.granted.set(self.granted.get() - 1);
        }
        let mut world = self.world.lock().unwrap();
        world.tick();
        self.clock.set(world.now());
        Ok(world)
    }
}

/// What cannot change a verdict is not kept, and takes no turn.
impl Forge for MemoryForge {
    fn now(&self) -> Timestamp {
        self.clock.get()
    }

    fn pause(&self, _: Duration) {}

    fn default_branch(&self) -> Result<String> {
        Ok(MAIN.into())
    }

    fn pull(&self, _: u64) -> Result<PullRequest> {
        let world = self.request()?;
        self.version.set(world.version);
        Ok(world.pull.clone())
    }

    /// The only other one is a promotion, which no run judges.
    fn find_pulls(&self, _: &PullQuery) -> Result<Vec<PullRequest>> {
        Ok(Vec::from_iter(self.world.lock().unwrap().other_pull()))
    }

    fn comments(&self, _: u64) -> Result<Vec<Comment>> {
        Ok(self.request()?.comments.clone())
    }

    fn reviews(&self, _: u64) -> Result<Vec<Review>> {
        Ok(self.request()?.reviews.clone())
    }

    fn pushes(&self, pull: &PullRequest) -> Result<Option<PushLog>> {
        Ok(Some(PushLog {
            newest_first: self.world.lock().unwrap().rule.pushes_to(&pull.head),
            is_cut: false,
        }))
    }

    fn inline_comments(&self, _: u64) -> Result<Vec<PostedInline>> {
        Ok(Vec::new())
    }

    fn permission(&self, login: &Login) -> Result<Permission> {
        if self.request()?.writers.contains(login.as_str()) {
            Ok(Permission::Write)
        } else {
            Ok(Permission::Read)
        }
    }

    fn team(&self, team: &str) -> Result<Vec<Login>> {
        bail!("there is no team {team}")
    }

    fn statuses(&self, commit: &CommitSha) -> Result<Vec<Status>> {
        Ok(Vec::from_iter(self.request()?.status(commit).cloned()))
    }

    fn check_runs(&self, _: &CommitSha) -> Result<Option<Vec<PostedCheck>>> {
        Ok(None)
    }

    fn branch_rules(&self, _: &str) -> Result<BranchRules> {
        Ok(BranchRules {
            required_statuses: vec![YOKE.into()],
            up_to_date: true,
            ..BranchRules::default()
        })
    }

    fn ensure_allowance(&self) -> Result<()> {
        if self.world.lock().unwrap().is_out_of_requests {
            bail!(OutOfAllowance { until: self.now() });
        }
        Ok(())
    }

    fn workflow_runs(&self, _: &str, _: &CommitSha) -> Result<Option<Vec<WorkflowRun>>> {
        Ok(None)
    }

    fn artifact(&self, _: u64, _: &str) -> Result<Option<BTreeMap<String, Vec<u8>>>> {
        Ok(None)
    }

    fn set_status(&self, commit: &CommitSha, status: &Status) -> Result<()> {
        self.request()?
            .set_status(commit, status, self.version.get());
        Ok(())
    }

    fn put_check_run(&self, _: &CommitSha, _: Option<u64>, _: &CheckRun) -> Result<()> {
        bail!("there are no check runs")
    }

    fn post_comment(&self, _: u64, body: &str) -> Result<Comment> {
        let mut world = self.request()?;
        world.comment(YOKE, body);
        Ok(world.comments.last().unwrap().clone())
    }

    fn edit_comment(&self, id: u64, body: &str) -> Result<()> {
        let mut world = self.request()?;
        let comment = world.comments.iter_mut().find(|comment| comment.id == id);
        let comment = comment.context("the comment is gone")?;
        comment.body = body.to_owned();
        comment.edited = true;
        Ok(())
    }

    fn delete_comment(&self, id: u64) -> Result<()> {
        self.request()?.comments.retain(|comment| comment.id != id);
        Ok(())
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

    fn commit(&self, new: &NewCommit) -> Result<Committed> {
        let mut world = self.request()?;
        if new.parent != world.tips.get(new.branch).copied() {
            world.races += 1;
            return Ok(Committed::Raced);
        }
        let id = commit(&self.repo, new.parent, new.files, new.message);
        world.take_commit(new, id);
        self.tips.replace(world.tips.clone());
        Ok(Committed::Done(id))
    }

    fn open_pull(&self, _: &str, _: &str, _: &str, _: &str) -> Result<PullRequest> {
        bail!("the gate opens no pull request")
    }

    fn repo(&self) -> &Repo {
        &self.repo
    }

    fn fetch_branches(&self, branches: &[&str]) -> Result<BTreeMap<String, Oid>> {
        let mut world = self.request()?;
        let seen = self.tips.replace(world.tips.clone());
        // The gate looks at the record's two branches around its commit, and loses most races there.
        if branches.len() == 2 && seen != world.tips {
            world.races += 1;
        }
        let mut tips = world.tips.clone();
        tips.retain(|name, _| branches.contains(&name.as_str()));
        Ok(tips)
    }

    fn fetch_range(&self, _: Option<u64>, _: Oid, _: Oid) -> Result<()> {
        Ok(())
    }
}
