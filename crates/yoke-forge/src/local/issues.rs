//! Copies of the issues that agents work on here, so that each step and the merge see one text.

use super::LocalForge;
use anyhow::{Context, Result};
use std::path::PathBuf;
use yoke_core::domain::issue::Issue;
use yoke_core::input;

impl LocalForge {
    pub fn keep_issue(&self, issue: &Issue) -> Result<()> {
        input::write_atomic(&self.issue_file(issue.number), input::json_pretty(issue)?)
    }

    pub fn kept_issue(&self, number: u64) -> Result<Option<Issue>> {
        let path = self.issue_file(number);
        let name = path.display().to_string();
        let Some(bytes) = input::read_file(&name, &path, input::MAX_FILE)? else {
            return Ok(None);
        };
        let issue = input::json(&name, &input::text(&name, &bytes)?);
        issue.context("Yoke's copy of the issue is damaged; delete it")
    }

    fn issue_file(&self, number: u64) -> PathBuf {
        let folder = self.repo.git().commondir().join("yoke/issues");
        folder.join(format!("{number}.json"))
    }
}
