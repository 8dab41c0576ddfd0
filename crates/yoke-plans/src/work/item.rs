//! One piece of planned work, as every format gives it.

use super::Source;
use serde::Serialize;
use yoke_core::domain::Note;
use yoke_core::policy::security::SecurityPaths;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Progress {
    Pending,
    Active,
    Blocked,
    Escalated,
    Done,
    Rejected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Low,
    High,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Criterion {
    /// The plan's own id, or the position from 1.
    pub id: String,
    pub text: String,
    /// Commands that must pass after the change.
    pub verify: Vec<String>,
    /// Checks that only a person can make.
    pub manual: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorkItem {
    /// `DEMO-001`, `STORY-3`, or a Herder plan's `004`.
    pub id: String,
    pub source: Source,
    /// The file that defines it.
    pub path: String,
    pub title: String,
    /// In its own format's words, to show. Decisions rest on `progress`.
    pub status: String,
    pub progress: Progress,
    pub criteria: Vec<Criterion>,
    /// Empty if it declares none.
    pub scope: Vec<String>,
    /// The files that it keeps other work out of, where that is less than its scope.
    #[serde(skip)]
    pub reserved: Option<Vec<String>>,
    pub needs: Vec<String>,
    pub supersedes: Vec<String>,
    /// As declared, or else inferred.
    pub risk: Class,
    pub security: Class,
    /// False for a kind of work that changes no behaviour.
    pub needs_red: bool,
    /// The item as its file has it, for prompts and for council bindings by any field.
    pub document: serde_json::Value,
}

impl Progress {
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Rejected)
    }
}

impl Class {
    pub fn high_if(high: bool) -> Self {
        if high { Self::High } else { Self::Low }
    }
}

impl Criterion {
    /// Criteria that are only text.
    pub fn numbered<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<Self> {
        let numbered = texts.zip(1u32..);
        numbered
            .map(|(text, position)| Self::new(position.to_string(), text.to_owned()))
            .collect()
    }

    /// One that has no checks.
    pub fn new(id: String, text: String) -> Self {
        Self {
            id,
            text,
            verify: Vec::new(),
            manual: Vec::new(),
        }
    }
}

impl WorkItem {
    /// The branch whose name binds a pull request to this item.
    pub fn branch(&self) -> String {
        self.source.format().branch(self)
    }

    /// The entries that it keeps other work out of.
    pub fn owns(&self) -> &[String] {
        self.reserved.as_deref().unwrap_or(&self.scope)
    }

    /// The checks that the proof does not run, for the approver.
    pub fn manual_checks(&self) -> Option<Note> {
        self.source.format().manual_checks(self)
    }

    /// The lower, the more urgent. `None` if it states none.
    pub(crate) fn priority(&self) -> Option<f64> {
        self.source.format().priority(self)
    }

    /// The title and the criteria, from which classes are inferred.
    pub(crate) fn wording(&self) -> impl Iterator<Item = &str> {
        let criteria = self
            .criteria
            .iter()
            .map(|criterion| criterion.text.as_str());
        std::iter::once(self.title.as_str()).chain(criteria)
    }

    /// Raises the security class of an item whose files or words look sensitive.
    pub(crate) fn infer_security(mut self, patterns: &SecurityPaths) -> Self {
        let has_sensitive_file = self
            .scope
            .iter()
            .any(|path| patterns.matches_path(path) || patterns.matches_text(path));
        if has_sensitive_file || self.wording().any(|text| patterns.matches_text(text)) {
            self.security = Class::High;
        }
        self
    }

    #[cfg(test)]
    pub(crate) fn example(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            source: Source::Cloverleaf,
            path: format!(".cloverleaf/tasks/{id}.json"),
            title: "Work".to_owned(),
            status: "pending".to_owned(),
            progress: Progress::Pending,
            criteria: Vec::new(),
            scope: Vec::new(),
            reserved: None,
            needs: Vec::new(),
            supersedes: Vec::new(),
            risk: Class::Low,
            security: Class::Low,
            needs_red: true,
            document: serde_json::Value::Null,
        }
    }
}
