//! The settings file of another repository, for `extends`.

use crate::rest::{Api, escape};
use anyhow::{Context, Result, ensure};
use base64::prelude::*;
use serde::Deserialize;
use std::cell::RefCell;
use std::collections::BTreeMap;
use yoke_core::domain::CommitSha;
use yoke_core::policy::SETTINGS;
use yoke_core::policy::extends::{Remote, RemoteSettings};

#[derive(Deserialize)]
struct Commit {
    sha: CommitSha,
}

#[derive(Deserialize)]
struct File {
    encoding: Option<String>,
    content: Option<String>,
}

/// Each is read once, so that one run judges by one commit of it.
#[derive(Default)]
pub(crate) struct OtherSettings(RefCell<BTreeMap<String, RemoteSettings>>);

impl OtherSettings {
    pub(crate) fn known(&self, remote: Remote) -> Option<RemoteSettings> {
        self.0.borrow().get(&newest_commit(remote)).cloned()
    }

    pub(crate) fn read(&self, api: &Api, remote: Remote) -> Result<RemoteSettings> {
        if let Some(known) = self.known(remote) {
            return Ok(known);
        }
        let commits: Vec<Commit> = api.get(&newest_commit(remote))?;
        let Commit { sha } = commits.into_iter().next().context("it has no commit")?;
        let (repository, commit) = (remote.repository, escape(&sha));
        let file: File = api.get(&format!(
            "/repos/{repository}/contents/{SETTINGS}?ref={commit}"
        ))?;
        // GitHub gives a larger file as empty, which would read as no settings.
        ensure!(
            file.encoding.as_deref() == Some("base64"),
            "its {SETTINGS} is no regular file of at most 1 MiB"
        );
        let mut encoded = file
            .content
            .context("the forge left out the file's content")?;
        encoded.retain(|c| !c.is_whitespace());
        let settings = RemoteSettings {
            commit: sha,
            bytes: BASE64_STANDARD.decode(encoded)?,
        };
        self.0
            .borrow_mut()
            .insert(newest_commit(remote), settings.clone());
        Ok(settings)
    }
}

/// GitHub and Gitea each read their own word for the page's size.
fn newest_commit(remote: Remote) -> String {
    let mut path = format!("/repos/{}/commits?per_page=1&limit=1", remote.repository);
    if let Some(revision) = remote.revision {
        path += &format!("&sha={}", escape(revision));
    }
    path
}
