//! The local forge's file. A lock orders its changes among processes.

use crate::Status;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use yoke_core::domain::{Comment, CommitSha, PullRequest};
use yoke_core::input;

const MAX_SIZE: usize = 256 << 20;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct State {
    pub pulls: Vec<PullRequest>,
    /// By pull request.
    pub comments: BTreeMap<u64, Vec<Comment>>,
    /// By commit.
    pub statuses: BTreeMap<CommitSha, Vec<Status>>,
}

impl State {
    /// Stores `pull` as it is now, no longer following its branches.
    pub(super) fn close(&mut self, pull: PullRequest) {
        if let Some(stored) = self
            .pulls
            .iter_mut()
            .find(|stored| stored.number == pull.number)
        {
            *stored = PullRequest {
                open: false,
                ..pull
            };
        }
    }
}

pub(super) struct Store {
    folder: PathBuf,
}

impl Store {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    fn file(&self) -> PathBuf {
        self.folder.join("forge.json")
    }

    pub(super) fn read(&self) -> Result<State> {
        let name = self.file().display().to_string();
        let Some(bytes) = input::read_file(&name, &self.file(), MAX_SIZE)? else {
            return Ok(State::default());
        };
        Ok(input::json(&name, &input::text(&name, &bytes)?)?)
    }

    pub(super) fn change<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        self.locked(|| {
            let mut state = self.read()?;
            let result = change(&mut state)?;
            input::write_atomic(&self.file(), input::json_pretty(&state)?)?;
            Ok(result)
        })
    }

    /// The system releases the lock if the process dies, so it is never stale.
    pub(super) fn locked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let lock = std::fs::create_dir_all(&self.folder)
            .and_then(|()| std::fs::File::create(self.folder.join("forge.lock")));
        let _lock = lock
            .and_then(|lock| lock.lock().map(|()| lock))
            .with_context(|| format!("cannot lock {}", self.folder.display()))?;
        work()
    }
}
