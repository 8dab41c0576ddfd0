//! Jest's JSON report, which Vitest writes too.

use super::{Outcome, ReportError, Status, TestReport};
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    /// One for each file in each project.
    #[serde(rename = "testResults")]
    pub files: Vec<File>,
    #[serde(default)]
    was_interrupted: bool,
}

#[derive(Deserialize)]
pub(crate) struct File {
    #[serde(rename = "name")]
    pub path: String,
    status: Verdict,
    pub message: Option<String>,
    #[serde(rename = "assertionResults", default)]
    tests: Vec<Test>,
    /// The report leaves this out, so each runner fills it in its own way.
    #[serde(skip)]
    pub project: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    #[serde(default)]
    ancestor_titles: Vec<String>,
    title: String,
    status: Verdict,
    failure_messages: Option<Vec<Option<String>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Passed,
    Failed,
    #[serde(other)]
    NotRun,
}

impl Report {
    pub(crate) fn parse(text: &str) -> Result<Self, ReportError> {
        Ok(serde_json::from_str(text)?)
    }

    pub(crate) fn into_report(mut self) -> TestReport {
        let mut times_run: BTreeMap<String, usize> = BTreeMap::new();
        for file in &self.files {
            *times_run.entry(file.path.clone()).or_default() += 1;
        }
        // Files end in any order. Where projects have no names, that of their failures is steadier.
        self.files.sort_by_key(|file| !file.has_failed_test());
        let mut report = TestReport::default();
        for file in &self.files {
            let is_shared = times_run[&file.path] > 1;
            let place = if is_shared { &file.project } else { "" };
            for outcome in file.outcomes() {
                report.outcomes.push(outcome.in_file(&file.path).at(place));
            }
        }
        if self.was_interrupted {
            report.broke_off("", "the runner was interrupted");
        }
        report
    }
}

impl File {
    pub(crate) fn has_failed_test(&self) -> bool {
        self.tests.iter().any(|test| test.status == Verdict::Failed)
    }

    fn outcomes(&self) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        for test in &self.tests {
            outcomes.push(test.outcome(&self.path));
        }
        if self.status == Verdict::Failed && !self.has_failed_test() {
            let message = self.message.as_deref().unwrap_or("");
            outcomes.push(Outcome::new(&self.path, "", Status::Unstarted, message));
        }
        outcomes
    }
}

impl Test {
    fn outcome(&self, path: &str) -> Outcome {
        let mut titles = self.ancestor_titles.clone();
        titles.retain(|title| !title.is_empty());
        titles.push(self.title.clone());
        let status = match self.status {
            Verdict::Passed => Status::Passed,
            Verdict::Failed => Status::Failed,
            Verdict::NotRun => Status::Skipped,
        };
        let mut messages = Vec::new();
        for message in self.failure_messages.iter().flatten().flatten() {
            messages.push(message.as_str());
        }
        Outcome::new(path, &titles.join(" > "), status, &messages.join("\n"))
    }
}
