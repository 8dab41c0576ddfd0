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
    let written = match source.json(QA_RULES)? {
        Some(File { rules: Some(rules) }) => rules,
        _ => default_rules(source)?,
    };
    let mut rules = Vec::new();
    for (index, rule) in written.into_iter().enumerate() {
        rules.push(checked(index + 1, rule)?);
    }
    Ok(rules)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Package {
    scripts: Option<Scripts>,
}

#[derive(Deserialize)]
struct Scripts {
    test: Option<String>,
}

/// Cloverleaf's default holds only where Cloverleaf is in use and `npm test` exists.
fn default_rules(source: &Snapshot) -> Result<Vec<Written>> {
    if !source.has(".cloverleaf")? {
        return Ok(Vec::new());
    }
    let has_tests = match source.json::<Package>("package.json") {
        Ok(package) => package
            .and_then(|package| package.scripts?.test)
            .is_some_and(|script| !script.contains("no test specified")),
        // An error here would refuse the very change that mends the file, so `npm test` gets to say it.
        Err(_) => true,
    };
    if !has_tests {
        return Ok(Vec::new());
    }
    let extensions = ["ts", "tsx", "js", "jsx", "json"];
    Ok(vec![Written {
        cwd: String::new(),
        patterns: extensions
            .map(|extension| format!("**/*.{extension}"))
            .into(),
        command: "npm test".into(),
    }])
}

fn checked(number: usize, rule: Written) -> Result<QaRule, InputError> {
    if rule.command.trim().is_empty() {
        let problem = format!("rule {number}: `command` is empty; give one, or remove the rule");
        return Err(InputError::new(QA_RULES, None, problem));
    }
    let folder = super::inside_repository(&rule.cwd).map_err(|problem| {
        InputError::new(QA_RULES, None, format!("rule {number}: `cwd`: {problem}"))
    })?;
    Ok(QaRule {
        folder,
        globs: Globs::literal_brackets(QA_RULES, &rule.patterns)?,
        command: rule.command.trim().to_owned(),
        patterns: rule.patterns,
    })
}
