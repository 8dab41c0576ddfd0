//! Any JSON file of Cloverleaf's, and findings that point at places in one.

use super::file_error;
use super::json_text::Lines;
use super::schema::Schema;
use serde_json::Value;
use yoke_core::change::Snapshot;
use yoke_core::domain::Finding;
use yoke_core::input::{self, InputError};

pub struct Document {
    pub path: String,
    pub text: String,
    pub value: Value,
}

impl Document {
    pub fn read(files: &Snapshot, path: &str) -> Result<Option<Self>, InputError> {
        files
            .text(path)
            .map_err(|error| file_error(path, error))?
            .map(|text| Self::parse(path, text))
            .transpose()
    }

    /// A file that the user named.
    pub fn open(path: &std::path::Path) -> anyhow::Result<Self> {
        let name = path.display().to_string();
        let bytes = input::read_file(&name, path, input::MAX_FILE)?;
        let bytes =
            bytes.ok_or_else(|| anyhow::anyhow!("{name} does not exist; check the path"))?;
        Ok(Self::parse(&name, input::text(&name, &bytes)?)?)
    }

    /// What `schema` has against a file that the user named. Only a missing file is an error.
    pub fn validate(path: &std::path::Path, schema: Schema) -> anyhow::Result<Vec<Finding>> {
        Self::open(path)
            .map(|document| document.check(schema))
            .or_else(|error| Ok(vec![unreadable(error.downcast()?)]))
    }

    pub fn parse(path: &str, text: String) -> Result<Self, InputError> {
        Ok(Self {
            path: path.to_owned(),
            value: input::json(path, &text)?,
            text,
        })
    }

    /// What `schema` has against it.
    pub fn check(&self, schema: Schema) -> Vec<Finding> {
        let problems = schema.check(&self.value).into_iter();
        place(
            &self.path,
            &self.text,
            problems.map(|problem| (problem.pointer, invalid(problem.message))),
        )
    }
}

pub(super) fn invalid(message: String) -> Finding {
    // A list's index is no part of the key, so that an old fault stays the same one when entries move.
    let key: String = message
        .split('[')
        .map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit()))
        .collect();
    Finding::error("plan/schema", message).keyed(key)
}

/// A file that cannot be read, as a finding.
pub fn unreadable(error: InputError) -> Finding {
    let mut finding = invalid(error.problem).in_file(error.path);
    finding.line = error.line;
    finding
}

/// Puts each finding at the line of its JSON pointer in `text`.
pub fn place(
    path: &str,
    text: &str,
    found: impl IntoIterator<Item = (String, Finding)>,
) -> Vec<Finding> {
    let mut lines = None;
    let placed = |(pointer, finding): (String, Finding)| {
        finding.at(
            path,
            lines.get_or_insert_with(|| Lines::new(text)).of(&pointer),
        )
    };
    found.into_iter().map(placed).collect()
}
