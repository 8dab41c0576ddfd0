//! Any JSON file of Cloverleaf's, and findings that point at places in one.

use super::file_error;
use super::json_pointer::Lines;
use super::schema::{Schema, SchemaFault, without_indexes};
use anyhow::{Result, bail};
use serde_json::Value;
use std::path::Path;
use yoke_core::change::Snapshot;
use yoke_core::domain::{Finding, Message};
use yoke_core::input::{self, InputError};
use yoke_core::rules;

pub struct Document {
    pub path: String,
    pub text: String,
    pub value: Value,
}

/// A finding, and the JSON pointer that it is about.
pub(super) struct Pointed {
    pub pointer: String,
    pub finding: Finding,
}

impl Document {
    /// `None` if there is no such file.
    pub(crate) fn read(files: &Snapshot, path: &str) -> Result<Option<Self>, InputError> {
        match files.text(path) {
            Ok(Some(text)) => Self::parse(path, text).map(Some),
            Ok(None) => Ok(None),
            Err(error) => Err(file_error(path, error)),
        }
    }

    /// A file that the user named.
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let Some(bytes) = input::read_file(&name, path, input::MAX_FILE)? else {
            bail!("{name} does not exist; check the path");
        };
        Ok(Self::parse(&name, input::text(&name, &bytes)?)?)
    }

    /// What `schema` has against a file that the user named. Only a missing file is an error.
    pub fn validate(path: &Path, schema: Schema) -> Result<Vec<Finding>> {
        match Self::open(path) {
            Ok(document) => Ok(document.check(schema)),
            Err(error) => Ok(vec![unreadable(error.downcast()?)]),
        }
    }

    pub fn parse(path: &str, text: String) -> Result<Self, InputError> {
        Ok(Self {
            path: path.to_owned(),
            value: input::json(path, &text)?,
            text,
        })
    }

    /// What `schema` has against it.
    pub(crate) fn check(&self, schema: Schema) -> Vec<Finding> {
        let found = schema.faults(&self.value).into_iter().map(Pointed::from);
        locate(&self.path, &self.text, found.collect())
    }

    pub(crate) fn error_at(&self, pointer: &str, problem: impl Into<String>) -> InputError {
        InputError::new(
            &self.path,
            Some(Lines::new(&self.text).of(pointer)),
            problem,
        )
    }
}

impl From<SchemaFault> for Pointed {
    fn from(fault: SchemaFault) -> Self {
        Self {
            finding: Finding::new(rules::PLAN_SCHEMA, fault.position_free_message()),
            pointer: fault.pointer,
        }
    }
}

/// The document at `path` if it is there and fits its schema, and otherwise what is wrong with it.
pub fn read_valid(
    files: &Snapshot,
    path: &str,
    schema_of: fn(&Value) -> Schema,
) -> Result<Option<Value>, Vec<Finding>> {
    let document = match Document::read(files, path) {
        Ok(Some(document)) => document,
        Ok(None) => return Ok(None),
        Err(error) => return Err(vec![unreadable(error)]),
    };
    let findings = document.check(schema_of(&document.value));
    if findings.is_empty() {
        Ok(Some(document.value))
    } else {
        Err(findings)
    }
}

/// A file that cannot be read, as a finding.
pub fn unreadable(error: InputError) -> Finding {
    let message = Message::keyed(without_indexes(&error.problem), error.problem);
    let mut finding = Finding::new(rules::PLAN_SCHEMA, message).in_file(error.path);
    finding.line = error.line;
    finding
}

/// Puts each finding at the line of its pointer in `text`.
pub(super) fn locate(path: &str, text: &str, found: Vec<Pointed>) -> Vec<Finding> {
    // Most documents have no finding, and need not be parsed again.
    if found.is_empty() {
        return Vec::new();
    }
    let lines = Lines::new(text);
    found
        .into_iter()
        .map(|found| found.finding.at(path, lines.of(&found.pointer)))
        .collect()
}
