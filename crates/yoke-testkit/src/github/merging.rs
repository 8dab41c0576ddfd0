//! Branch protection, the three ways to merge, and the merge queue.

use super::git::oid;
use super::{Hub, Protection, State};
use git2::Oid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Merge,
    Squash,
    Rebase,
}

impl State {
    /// A status and a check run of one name must both pass.
    fn checks_pass(&self, rule: &Protection, commit: &str) -> Result<(), String> {
        let counts = |author: &str| !rule.pinned_to_app || self.is_installed_app(author);
        for name in &rule.statuses {
            let statuses = self.latest_statuses(commit).into_iter();
            let statuses = statuses.filter(|status| {
                status.context.eq_ignore_ascii_case(name) && counts(&status.author)
            });
            let runs = self.latest_checks(commit).into_iter();
            let runs =
                runs.filter(|run| run.name == *name && !run.displaced && counts(&run.author));
            let results: Vec<_> = (statuses.map(|status| status.state == "success"))
                .chain(runs.map(|run| {
                    matches!(
                        run.conclusion.as_deref(),
                        Some("success" | "neutral" | "skipped")
                    )
                }))
                .collect();
            if results.is_empty() || results.contains(&false) {
                let problem = if results.is_empty() {
                    "expected"
                } else {
                    "failing"
                };
                return Err(format!("Required status check \"{name}\" is {problem}."));
            }
        }
        Ok(())
    }

    pub(super) fn may_push(&self, branch: &str, commit: Oid, login: &str) -> Result<(), String> {
        match self.protection.get(branch) {
            None => Ok(()),
            Some(rule) if rule.app_bypasses && self.is_installed_app(login) => Ok(()),
            Some(rule) if rule.restricts_updates => Err("Cannot update this protected ref.".into()),
            Some(rule) if rule.merge_queue => {
                Err("Changes must be made through the merge queue".into())
            }
            Some(rule) if rule.pull_request => {
                Err("Changes must be made through a pull request.".into())
            }
            Some(rule) => self.checks_pass(rule, &commit.to_string()),
        }
    }

    /// Whether protection lets the pull request merge, or join the queue.
    fn ready(&self, number: u64) -> Result<(), String> {
        let pull = &self.pulls[&number];
        let Some(rule) = self.protection.get(pull.target()) else {
            return Ok(());
        };
        if rule.up_to_date
            && !self
                .git
                .contains(oid(&pull.head), self.git.tip(&pull.base).unwrap())
        {
            return Err("The head branch is not up to date with the base branch.".into());
        }
        self.checks_pass(rule, &pull.head)
    }

    /// The new tip that merging onto `tip` makes.
    fn merged_onto(&self, tip: Oid, number: u64, method: Method) -> Result<Oid, String> {
        let pull = &self.pulls[&number];
        let head = oid(&pull.head);
        let commit = |message: String, parents: &[Oid]| {
            self.git.merged_tree(tip, head).map(|tree| {
                self.git
                    .commit("GitHub", self.clock, &message, tree, parents)
            })
        };
        let made = match method {
            Method::Merge => commit(
                format!("Merge pull request #{number} from {}", pull.branch),
                &[tip, head],
            ),
            Method::Squash => commit(format!("{} (#{number})", pull.title), &[tip]),
            Method::Rebase => self.git.rebase(tip, head, self.clock),
        };
        match made {
            Some(commit) if pull.is_open() && !pull.draft => Ok(commit),
            _ => Err("Pull Request is not mergeable".into()),
        }
    }

    pub(super) fn merge(
        &mut self,
        number: u64,
        by: &str,
        method: Method,
        bypass: bool,
    ) -> Result<String, String> {
        let base = self.pulls[&number].target().to_owned();
        if !bypass {
            self.ready(number)?;
            if self
                .protection
                .get(&base)
                .is_some_and(|rule| rule.merge_queue)
            {
                return Err("Changes must be made through the merge queue".into());
            }
        }
        let commit = self.merged_onto(self.git.tip(&base).unwrap(), number, method)?;
        self.land(number, by, commit);
        Ok(commit.to_string())
    }

    fn land(&mut self, number: u64, by: &str, commit: Oid) {
        let now = self.tick();
        let pull = self.pulls.get_mut(&number).unwrap();
        (pull.closed_at, pull.updated_at, pull.merged) =
            (Some(now), now, Some((commit.to_string(), by.to_owned())));
        let base = pull.target().to_owned();
        pull.base_commit = self.git.tip(&base).unwrap().to_string();
        self.move_branch(&base, commit);
    }
}

/// Pull requests in the merge queue, each merged onto the one before.
#[derive(Clone, Debug)]
pub struct Group {
    pub base: String,
    pub base_commit: String,
    /// The last one's branch and commit.
    pub branch: String,
    pub head: String,
    members: Vec<(u64, Oid)>,
}

impl Hub {
    pub fn protect(&self, branch: &str, rule: Protection) {
        self.state().protection.insert(branch.to_owned(), rule);
    }

    /// Whether protection would let it merge now, and if not, why.
    pub fn may_merge(&self, number: u64) -> Result<(), String> {
        self.state().ready(number)
    }

    /// Gives the base's new tip, or GitHub's refusal.
    pub fn merge(&self, number: u64, by: &str, method: Method) -> Result<String, String> {
        self.state().merge(number, by, method, false)
    }

    /// An admin merges whatever protection says. Only a conflict or a draft refuses.
    pub fn bypass(&self, number: u64, by: &str, method: Method) -> Result<String, String> {
        self.state().merge(number, by, method, true)
    }

    /// Queues them in this order, on branches named as GitHub names them.
    pub fn enqueue(&self, numbers: &[u64]) -> Result<Group, String> {
        let mut state = self.state();
        state.tick();
        let base = state.pulls[&numbers[0]].base.clone();
        let mut tip = state.git.tip(&base).unwrap();
        let (base_commit, mut branch, mut members) = (tip.to_string(), String::new(), Vec::new());
        for &number in numbers {
            state.ready(number)?;
            branch = format!("gh-readonly-queue/{base}/pr-{number}-{tip}");
            tip = state.merged_onto(tip, number, Method::Merge)?;
            state.git.set_branch(&branch, tip);
            members.push((number, tip));
        }
        Ok(Group {
            base,
            base_commit,
            branch,
            head: tip.to_string(),
            members,
        })
    }

    /// Lands the group if its commit has the required checks, and its base has not moved.
    pub fn land_group(&self, group: &Group, by: &str) -> Result<(), String> {
        let mut state = self.state();
        if state.git.tip(&group.base) != Some(oid(&group.base_commit)) {
            return Err("The base moved, so the group must be rebuilt.".into());
        }
        state.checks_pass(&state.protection[&group.base], &group.head)?;
        group
            .members
            .iter()
            .for_each(|(number, commit)| state.land(*number, by, *commit));
        Ok(())
    }
}
