//! `.yoke/loop.lock`: one walk at a time, whether Yoke's or that of `@hecer/yoke`.

use crate::project::{self, LOCK, Project};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fs::{File, TryLockError};
use yoke_core::input;

const MAX_LOCK: usize = 64 << 10;
/// Held by a live walk of Yoke's. The system frees it, so a reused process id cannot pass for one.
const LIVE: &str = "loop.live";
/// Held while the lock is looked at and taken, so that two never both take over a stale one.
const TURN: &str = "loop.turn";

/// Dropping it removes the file.
pub struct Lock<'a> {
    project: &'a Project,
    _live: File,
    /// Whether it replaced a stale or corrupt one.
    pub took_over: bool,
}

/// The process of a live walk, in words.
#[derive(Debug, thiserror::Error)]
#[error("another loop is running ({0}); wait for it, or ask it to stop with `yoke loop pause`")]
pub(super) struct Held(pub String);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct NewLock {
    pid: u32,
    started_at: String,
    owner_token: String,
    flock: bool,
}

/// What is read of a lock, which the other program may have written.
#[derive(Default, Deserialize)]
#[serde(default)]
struct FoundLock {
    pid: Option<i32>,
    /// Whether its writer holds [`LIVE`] for as long as it runs.
    flock: bool,
}

/// The two locks of a look that found no live walk.
struct Free {
    _turn: File,
    live: File,
}

impl<'a> Lock<'a> {
    /// Fails while another walk runs.
    pub fn take(project: &'a Project) -> Result<Self> {
        let free = require_free(project)?;
        let path = project.root.join(LOCK);
        let took_over = path.symlink_metadata().is_ok();
        let lock = NewLock {
            pid: std::process::id(),
            started_at: format!("{:.3}", jiff::Timestamp::now()),
            owner_token: uuid::Uuid::new_v4().to_string(),
            flock: true,
        };
        input::write_atomic(&path, serde_json::to_vec(&lock)?)?;
        Ok(Self {
            project,
            _live: free.live,
            took_over,
        })
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        // A lock that stays behind is stale, and the next walk takes it over.
        drop(project::remove(&self.project.root.join(LOCK)));
    }
}

/// Names the process of the live walk, if there is one.
pub fn holder(project: &Project) -> Result<Option<String>> {
    match require_free(project) {
        Ok(_) => Ok(None),
        Err(error) => Ok(Some(error.downcast::<Held>()?.0)),
    }
}

/// Fails with [`Held`] while a walk runs.
fn require_free(project: &Project) -> Result<Free> {
    let turn = project.lock_file(TURN)?;
    let live = project.lock_file(LIVE)?;
    turn.lock()?;
    // A file that cannot be read names no process, and `live` still tells of Yoke's own walks.
    let found = read(project).unwrap_or_default();
    let pid = found.pid.filter(|pid| *pid > 0);
    let is_held = match live.try_lock() {
        Ok(()) => !found.flock && pid.is_some_and(is_alive),
        Err(TryLockError::WouldBlock) => true,
        Err(TryLockError::Error(error)) => return Err(error.into()),
    };
    match pid {
        Some(pid) if is_held => Err(Held(format!("process {pid}")).into()),
        None if is_held => Err(Held("its lock file is gone".into()).into()),
        _ => Ok(Free { _turn: turn, live }),
    }
}

fn read(project: &Project) -> Result<FoundLock> {
    let bytes = input::read_file(LOCK, &project.root.join(LOCK), MAX_LOCK)?.unwrap_or_default();
    Ok(input::json(LOCK, &input::decode(&bytes))?)
}

#[cfg(unix)]
fn is_alive(pid: i32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    Pid::from_raw(pid).is_some_and(|pid| test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn is_alive(pid: i32) -> bool {
    let listing = yoke_core::process::Job::new("tasklist", std::path::Path::new("."))
        .args(["/FI", &format!("PID eq {pid}")]);
    listing
        .run()
        .is_ok_and(|listed| listed.stdout.contains(&format!(" {pid} ")))
}
