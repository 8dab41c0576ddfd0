//! The remote as it is now. A tracking branch only says what it was at the last fetch.

use super::{Checked, blocked, fine};
use anyhow::{Context, Result};
use std::collections::HashMap;
use std::time::Duration;
use yoke_core::change::{Oid, Repo};
use yoke_core::process::{Job, holds_credential};
use yoke_core::{message, rules};

pub(super) struct Remote {
    pub name: String,
    pub default: Option<String>,
    refs: HashMap<String, Oid>,
}

impl Remote {
    /// The current branch's remote, else `origin`; `None` if there is neither.
    pub(super) fn ask(repo: &Repo) -> Result<Option<Self>> {
        let key = format!(
            "branch.{}.remote",
            repo.branch_name("HEAD").unwrap_or_default()
        );
        let name = repo
            .git()
            .config()?
            .get_string(&key)
            .unwrap_or_else(|_| "origin".to_owned());
        if repo.git().find_remote(&name).is_err() {
            return Ok(None);
        }
        let listed = git(
            repo,
            &[
                "ls-remote",
                "--symref",
                "--",
                &name,
                "HEAD",
                "refs/heads/*",
                "refs/tags/*",
            ],
        )
        .with_context(|| format!("`{name}` did not answer; check the network and your access"))?;
        let mut default = None;
        let mut refs = HashMap::new();
        for (target, reference) in listed.lines().filter_map(|line| line.split_once('\t')) {
            if let Some(branch) = target.strip_prefix("ref: refs/heads/") {
                default.get_or_insert(branch.to_owned());
            } else if let Ok(id) = Oid::from_str(target) {
                refs.insert(reference.to_owned(), id);
            }
        }
        Ok(Some(Self {
            name,
            default,
            refs,
        }))
    }

    pub(super) fn has_tag(&self, tag: &str) -> bool {
        self.refs.contains_key(&format!("refs/tags/{tag}"))
    }
}

pub(super) fn level(repo: &Repo, remote: Option<&Remote>, head: Oid) -> Checked {
    let Some(remote) = remote else {
        let message = message!(
            "preflight-no-remote",
            "there is no remote to release from; add one with `git remote add origin URL`"
        );
        return blocked(rules::PREFLIGHT_REMOTE, message);
    };
    let branch = repo
        .branch_name("HEAD")
        .or(remote.default.clone())
        .unwrap_or_default();
    let theirs = format!("{}/{branch}", remote.name);
    let message = match remote.refs.get(&format!("refs/heads/{branch}")) {
        Some(tip) if *tip == head => return fine(format!("level with {theirs}")),
        Some(tip) if !repo.contains(head, *tip) => {
            message!(
                "preflight-behind",
                "{theirs} has commits that you lack; run `git pull`",
                theirs
            )
        }
        _ => message!(
            "preflight-ahead",
            "you have commits that {theirs} lacks; merge or push them first",
            theirs
        ),
    };
    blocked(rules::PREFLIGHT_REMOTE, message)
}

/// Runs git as the user, with their credentials.
pub(super) fn git(repo: &Repo, arguments: &[&str]) -> Result<String> {
    let job = Job::new("git", &repo.root()?)
        .keep_env(holds_credential)
        .env("GIT_TERMINAL_PROMPT", "0");
    job.args(arguments)
        .limit(Some(Duration::from_secs(60)))
        .run()?
        .output("git")
}
