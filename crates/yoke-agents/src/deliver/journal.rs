//! How far one item has come, kept in the git folder so that a run can go on after a crash.

use super::triage::Triage;
use crate::project::{self, Project};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use yoke_core::change::Snapshot;
use yoke_core::domain::tdd::Run;
use yoke_core::domain::{Account, Evidence, sha256};
use yoke_core::input;

const FOLDER: &str = "runs";
const MAX_NAME: usize = 80;

/// What a run does next.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    #[default]
    Triage,
    Red,
    /// RED again, for a bounce that faults the tests.
    #[value(skip)]
    Retest,
    Green,
    Execute,
    #[value(skip)]
    Rescue,
    Refactor,
    Document,
    Review,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Journal {
    pub id: String,
    pub branch: String,
    pub stage: Stage,
    /// An accepted commit that the branch may not have reached yet.
    pub unapplied: Option<String>,
    /// The refused tries of this stage, and why the last was.
    pub tries: u32,
    pub refusal: String,
    pub triage: Option<Triage>,
    /// The blob id of each file that RED wrote.
    pub frozen: BTreeMap<String, String>,
    /// The test runs that let a stage pass, each with the stage's name.
    pub runs: Vec<(String, Run)>,
    /// The heads that the gate bounced, and all that it said of the last.
    pub bounces: Vec<String>,
    pub feedback: String,
    /// Whether the agent has had its turn at what a passing change left unproven.
    pub handed_back: bool,
    pub rescued: bool,
    /// Whether tests that did not start have gone back to RED.
    pub returned_to_red: bool,
    pub escalated: Option<String>,
    pub lessons: Vec<String>,
    pub calls: Vec<AgentCall>,
    /// The agent that reviews where no model is set up.
    pub reviewer: Option<String>,
    /// The last head that passed, and the evidence that it passed on.
    pub passed: Option<String>,
    pub evidence: Vec<Evidence>,
    /// Set from just before the merge until it is on record.
    pub landing: Option<Landing>,
}

/// One run of an agent, for the report.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct AgentCall {
    pub phase: String,
    pub agent: String,
    pub seconds: u64,
    pub tokens: u64,
    pub result: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Landing {
    pub pull: u64,
    /// A bot, if the loop lands it.
    pub by: Account,
}

/// An item's journal file, and the lock that keeps other processes off the item.
pub(crate) struct Claim {
    pub name: String,
    path: PathBuf,
    _lock: File,
}

impl Claim {
    /// `None` while another process works on the item. `name` comes from [`file_name`].
    pub(crate) fn take(project: &Project, name: &str) -> Result<Option<Self>> {
        let lock = project.lock_file(&format!("{FOLDER}/{name}.lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Self {
                name: name.to_owned(),
                path: path(project, name),
                _lock: lock,
            })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).context("cannot lock the run's journal"),
        }
    }

    pub(crate) fn read(&self) -> Result<Option<Journal>> {
        read(&self.path)
    }

    pub(crate) fn write(&self, journal: &Journal) -> Result<()> {
        input::write_atomic(&self.path, serde_json::to_vec(journal)?)
    }

    pub(crate) fn discard(&self) -> Result<()> {
        project::remove(&self.path).map(drop)
    }
}

fn path(project: &Project, name: &str) -> PathBuf {
    project.private(&format!("{FOLDER}/{name}.json"))
}

fn read(path: &Path) -> Result<Option<Journal>> {
    let name = path.display().to_string();
    let Some(bytes) = input::read_file(&name, path, input::MAX_FILE)? else {
        return Ok(None);
    };
    let journal = input::text(&name, &bytes).and_then(|text| input::json(&name, &text));
    journal
        .map(Some)
        .context("the run's journal is damaged; delete it, and the run goes on from its branch")
}

/// Every journal that can be read, whoever holds it.
pub(crate) fn all(project: &Project) -> Result<Vec<Journal>> {
    let mut journals = Vec::new();
    for file in Snapshot::of_folder(project.private(FOLDER)).list("")? {
        let Some(name) = file.strip_suffix(".json") else {
            continue;
        };
        match read(&path(project, name)) {
            Ok(journal) => journals.extend(journal),
            // One damaged journal must not stop the other items. Its own next run reports it.
            Err(error) => tracing::warn!(file, "{error:#}"),
        }
    }
    Ok(journals)
}

/// Whether a run of the item has begun here.
pub(crate) fn begun(project: &Project, id: &str) -> bool {
    path(project, &file_name(id)).exists()
}

/// A story's id may be any text, and names a folder and a branch.
pub(crate) fn file_name(id: &str) -> String {
    let is_plain = id
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    if is_plain && !id.starts_with('-') && id.len() <= MAX_NAME {
        return id.to_owned();
    }
    let plain: String = id
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .take(MAX_NAME)
        .collect();
    format!("{plain}_{}", &sha256(id)[..8])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_id_gets_a_safe_name_of_its_own() {
        assert_eq!(file_name("STORY-3"), "STORY-3");
        assert!(file_name("../a").starts_with("___a_"));
        assert!(file_name("-f").starts_with("_f_"));
        assert_ne!(file_name("a b"), file_name("a/b"));
    }
}
