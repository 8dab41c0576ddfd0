//! `.yoke/loop.lock`: one walk at a time, whether Yoke's or that of `@hecer/yoke`.

use crate::project::{self, LOCK, Project};
use anyhow::{Result, bail};
use serde_json::{Value, json};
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

impl<'a> Lock<'a> {
    pub fn take(project: &'a Project) -> Result<Self> {
        Self::try_take(project)?.or_else(|holder| {
            bail!("another loop is running ({holder}); wait for it, or ask it to stop with `yoke loop pause`")
        })
    }

    /// The inner error names the live holder.
    pub fn try_take(project: &'a Project) -> Result<Result<Self, String>> {
        let (_turn, live) = match look(project)? {
            Ok(free) => free,
            Err(holder) => return Ok(Err(holder)),
        };
        let path = project.root.join(LOCK);
        let took_over = path.symlink_metadata().is_ok();
        let lock = json!({
            "pid": std::process::id(),
            "startedAt": format!("{:.3}", jiff::Timestamp::now()),
            "ownerToken": uuid::Uuid::new_v4().to_string(),
            "flock": true,
        });
        input::write_atomic(&path, lock.to_string())?;
        Ok(Ok(Self {
            project,
            _live: live,
            took_over,
        }))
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
    Ok(look(project)?.err())
}

fn look(project: &Project) -> Result<Result<(File, File), String>> {
    let (turn, live) = (project.lock_file(TURN)?, project.lock_file(LIVE)?);
    turn.lock()?;
    let bytes = input::read_file(LOCK, &project.root.join(LOCK), MAX_LOCK)
        .ok()
        .flatten()
        .unwrap_or_default();
    let lock: Value = input::json(LOCK, &input::decode(&bytes)).unwrap_or_default();
    let pid = lock["pid"]
        .as_i64()
        .and_then(|pid| i32::try_from(pid).ok())
        .filter(|pid| *pid > 0);
    let held = match live.try_lock() {
        Ok(()) => lock["flock"] != true && pid.is_some_and(is_alive),
        Err(TryLockError::WouldBlock) => true,
        Err(TryLockError::Error(error)) => return Err(error.into()),
    };
    Ok(if held {
        Err(pid.map_or("its lock file is gone".into(), |pid| {
            format!("process {pid}")
        }))
    } else {
        Ok((turn, live))
    })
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
