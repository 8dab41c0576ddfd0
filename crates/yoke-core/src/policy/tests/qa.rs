//! Cloverleaf's `qa-rules.json`: a command for each group of files.

use crate::change::{Change, Snapshot};
use crate::input::InputError;
use crate::policy::globs::Globs;
use anyhow::Result;
use serde::Deserialize;

pub const QA_RULES: &str = ".cloverleaf/config/qa-rules.json";

#[derive(Clone, Debug)]
pub struct QaRule {
    /// Empty for the root.
    pub folder: String,
    pub command: String,
    pub patterns: Vec<String>,
    globs: Globs,
}

impl QaRule {
    /// Task files are JSON, which the default rule matches; they are no reason to run anything.
    pub fn applies_to(&self, change: &Change) -> bool {
        change
            .paths()
            .any(|path| !path.starts_with(".cloverleaf/") && self.globs.matches(path))
    }
}

#[derive(Deserialize)]
struct File {
    rules: Option<Vec<Written>>,
}

#[derive(Deserialize)]
struct Written {
    #[serde(default)]
    cwd: String,
    #[serde(rename = "match")]
    patterns: Vec<String>,
    command: String,
}

pub(super) fn load(source: &Snapshot) -> Result<Vec<QaRule>> {
    let written = source.json::<File>(QA_RULES)?.and_then(|file| file.rules);
    let written = written.unwrap_or_else(|| default_rule(source).into_iter().collect());
    Ok(written
        .into_iter()
        .enumerate()
        .map(|(index, rule)| checked(index + 1, rule))
        .collect::<Result<_, _>>()?)
}

/// Cloverleaf's default holds only where Cloverleaf is in use and `npm test` exists.
fn default_rule(source: &Snapshot) -> Option<Written> {
    let package: serde_json::Value = source.json("package.json").ok().flatten()?;
    let script = package["scripts"]["test"].as_str()?;
    (source.exists(".cloverleaf") && !script.contains("no test specified")).then(|| Written {
        cwd: String::new(),
        patterns: ["ts", "tsx", "js", "jsx", "json"]
            .map(|extension| format!("**/*.{extension}"))
            .into(),
        command: "npm test".into(),
    })
}

fn checked(number: usize, rule: Written) -> Result<QaRule, InputError> {
    let refuse =
        |problem: &str| InputError::new(QA_RULES, None, format!("rule {number}: {problem}"));
    if rule.command.trim().is_empty() {
        return Err(refuse("`command` is empty; give one, or remove the rule"));
    }
    Ok(QaRule {
        folder: super::inside_repository(&rule.cwd)
            .ok_or_else(|| refuse(&format!("`cwd`: {}", super::OUTSIDE)))?,
        globs: Globs::literal_brackets(QA_RULES, &rule.patterns)?,
        command: rule.command.trim().to_owned(),
        patterns: rule.patterns,
    })
}
