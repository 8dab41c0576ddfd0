//! Discovery by hand or by an agent: plain functions from the files as they are to the files to write.
//! Each refuses, and gives nothing to write, if its result would break one of the Standard's rules.

mod create;
mod defaults;
mod ids;
mod moves;
mod plan;

pub use create::{
    Created, NewRfc, NewSpike, NewTask, REVISIONS, check_rewritable, new_rfc, new_spike, new_task,
    rewrite_rfc, scope_path, scope_paths,
};
pub use ids::{check_project, documents, find, suggested_key};
pub use moves::{advance, complete_spike, decide, extend_scope};
pub use plan::save_plan;

use super::with_writes;
use crate::source::cloverleaf::Tree;
use crate::work::Writes;
use anyhow::{Result, bail};
use yoke_core::change::Snapshot;
use yoke_core::domain::{Finding, Severity};

/// `writes`, unless they break something that was whole.
fn checked(files: &Snapshot, writes: Writes) -> Result<Writes> {
    let paths: Vec<_> = writes.keys().cloned().collect();
    refuse(&Tree::load(files)?.broken_by(&with_writes(files, &writes), &paths))?;
    Ok(writes)
}

/// Fails with all the errors among `findings`.
fn refuse(findings: &[Finding]) -> Result<()> {
    let mut lines = String::new();
    for error in findings
        .iter()
        .filter(|finding| finding.severity >= Severity::Error)
    {
        lines += &format!("\n  {}", error.located_message());
    }
    if !lines.is_empty() {
        bail!("nothing was written, because the result would not be valid:{lines}");
    }
    Ok(())
}
