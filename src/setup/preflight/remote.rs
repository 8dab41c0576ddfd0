//! The remote as it is now. A tracking branch only says what it was at the last fetch.

use super::{Checked, blocked, fine};
use anyhow::{Context, Result};
use std::collections::HashMap;
use std::time::Duration;
use yoke_core::change::{Oid, Repo};
use yoke_core::process::{Job, holds_credential};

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
        let pairs = || listed.lines().filter_map(|line| line.split_once('\t'));
        let default = pairs()
            .find_map(|(target, _)| target.strip_prefix("ref: refs/heads/"))
            .map(str::to_owned);
        let refs = pairs()
            .filter_map(|(id, name)| Some((name.to_owned(), Oid::from_str(id).ok()?)))
            .collect();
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
    let refuse = |message| blocked("preflight/remote", message);
    let Some(Remote {
        name,
        refs,
        default,
    }) = remote
    else {
        return refuse(
            "there is no remote to release from; add one with `git remote add origin URL`".into(),
        );
    };
    let branch = repo
        .branch_name("HEAD")
        .or_else(|| default.clone())
        .unwrap_or_default();
    match refs.get(&format!("refs/heads/{branch}")) {
        Some(tip) if *tip == head => fine(format!("level with {name}/{branch}")),
        Some(tip) if !repo.contains(head, *tip) => refuse(format!(
            "{name}/{branch} has commits that you lack; run `git pull`"
        )),
        _ => refuse(format!(
            "you have commits that {name}/{branch} lacks; merge or push them first"
        )),
    }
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
