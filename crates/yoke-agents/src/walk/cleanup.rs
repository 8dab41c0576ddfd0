//! Removes the work trees and the lock that ended runs left. Branches and commits stay.

use super::lock::{Held, Lock};
use crate::deliver::journal::Claim;
use crate::deliver::work_tree::WorkTree;
use crate::project::{LOCK, Project, WORK_TREES};
use anyhow::Result;
use std::path::Path;
use yoke_core::change::Snapshot;

#[derive(Default)]
pub struct Cleaned {
    /// One sentence for each thing removed, or left.
    pub lines: Vec<String>,
    pub failed: bool,
}

pub fn cleanup(root: &Path) -> Result<Cleaned> {
    let (mut cleaned, files) = (Cleaned::default(), Snapshot::of_folder(root));
    let names = files.list(WORK_TREES)?;
    if names.is_empty() && !files.has(LOCK)? {
        return Ok(cleaned);
    }
    let project = &Project::open(root)?;
    // Holding the lock keeps a loop from starting while its work trees go.
    let lock = match Lock::take(project) {
        Ok(lock) => lock,
        Err(error) => {
            let Held(holder) = error.downcast()?;
            cleaned.lines.push(format!(
                "A loop is running ({holder}), so nothing was removed."
            ));
            return Ok(cleaned);
        }
    };
    if lock.took_over {
        cleaned.lines.push(format!("Removed the stale {LOCK}."));
    }
    for name in names {
        let place = format!("{WORK_TREES}/{name}");
        let Some(claim) = Claim::take(project, &name)? else {
            cleaned
                .lines
                .push(format!("Left {place}: a run is working in it."));
            continue;
        };
        let branch = match claim.read() {
            Ok(Some(journal)) => project.branch(&journal.branch),
            // With no branch known, all that the base lacks is kept under a ref.
            Ok(None) | Err(_) => None,
        };
        let removed = WorkTree::at(project, &name).remove(branch);
        cleaned.failed |= removed.is_err();
        cleaned.lines.push(match removed {
            Ok(Some(saved)) => format!("Removed {place}; its unfinished work is kept at {saved}."),
            Ok(None) => format!("Removed {place}."),
            Err(error) => format!("Could not remove {place}: {error:#}"),
        });
    }
    Ok(cleaned)
}
