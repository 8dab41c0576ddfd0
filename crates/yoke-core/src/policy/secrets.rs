//! What a repository adds to the secret scan, and what it exempts from it.

use super::SETTINGS;
use super::globs::Globs;
use crate::change::Snapshot;
use crate::domain::Severity;
use crate::domain::text::{clip, one_line};
use crate::input::{self, InputError};
use anyhow::Result;
use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::sync::Arc;

/// The fingerprints of accepted findings, one a line.
pub const BASELINE: &str = ".yoke/secrets-baseline";
/// Cloverleaf's file of patterns.
pub const PATTERNS: &str = ".cloverleaf/config/secret-patterns.json";
pub const FINGERPRINT_DIGITS: usize = 20;
const MAX_PATTERNS: usize = 1000;

/// Cloverleaf's defaults, which most copies of its file still hold. The built-in rules of the same
/// names replace them, since these also match every placeholder.
const STOCK_PATTERNS: [&str; 9] = [
    "AKIA[0-9A-Z]{16}",
    "gh[pousr]_[A-Za-z0-9]{36,}",
    "github_pat_[A-Za-z0-9_]{60,}",
    "xox[baprs]-[A-Za-z0-9-]{10,}",
    "sk_live_[A-Za-z0-9]{24,}",
    "AIza[0-9A-Za-z_-]{35}",
    "-----BEGIN (RSA |EC |OPENSSH |DSA |PGP )?PRIVATE KEY-----",
    r"(postgres(ql)?|mysql|mongodb(\+srv)?|redis|amqp)://[^:@/\s]+:[^@/\s]+@",
    r#"(?i)(password|passwd|secret|api[_-]?key|access[_-]?token)\s*[=:]\s*["'][^"'$<{][^"']{7,}["']"#,
];
const STOCK_PLACEHOLDERS: [&str; 4] = [
    r"\$\{",
    r"process\.env",
    "<[^>]+>",
    r#"(?i)[=:\s]["']?(changeme|example|placeholder|xxx+|your[-_])"#,
];

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SecretSettings {
    /// Globs of files that are not scanned. The report names them.
    pub exclude: Vec<String>,
}

#[derive(Clone, Default)]
pub struct SecretConfig {
    pub patterns: Arc<[Pattern]>,
    placeholders: Arc<[Regex]>,
    /// Built-in rules that the repository makes blockers.
    pub raised: Vec<String>,
    pub baseline: Arc<HashSet<String>>,
    pub exclude: Globs,
}

pub struct Pattern {
    /// With its `secret/` prefix.
    pub rule: String,
    pub regex: Regex,
    pub severity: Severity,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PatternFile {
    patterns: Vec<WrittenPattern>,
    placeholder_excludes: Vec<String>,
}

#[derive(Deserialize)]
struct WrittenPattern {
    name: String,
    regex: String,
    #[serde(default)]
    severity: WrittenSeverity,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum WrittenSeverity {
    #[default]
    Error,
    Blocker,
}

impl SecretConfig {
    /// The files that change what the scan reports, besides Yoke's settings.
    pub const FILES: [&str; 2] = [BASELINE, PATTERNS];

    pub fn load(source: &Snapshot, settings: &SecretSettings) -> Result<Self> {
        let (file, text) = match source.text(PATTERNS)? {
            Some(text) => (input::json(PATTERNS, &text)?, text),
            None => (PatternFile::default(), String::new()),
        };
        if file.patterns.len() + file.placeholder_excludes.len() > MAX_PATTERNS {
            let problem =
                format!("there are more than {MAX_PATTERNS} patterns; join or remove some");
            return Err(InputError::new(PATTERNS, None, problem).into());
        }
        let mut patterns = Vec::new();
        let mut raised = Vec::new();
        for written in file.patterns {
            let rule = format!("secret/{}", clip(&one_line(&written.name), 80));
            let severity = match written.severity {
                WrittenSeverity::Error => Severity::Error,
                WrittenSeverity::Blocker => Severity::Blocker,
            };
            if !STOCK_PATTERNS.contains(&written.regex.as_str()) {
                patterns.push(Pattern {
                    rule,
                    regex: compile(&text, &written.regex)?,
                    severity,
                });
            } else if severity == Severity::Blocker {
                raised.push(rule);
            }
        }
        let mut placeholders = Vec::new();
        for pattern in &file.placeholder_excludes {
            // The stock ones serve only a team's own patterns, and compiling them takes time.
            if !patterns.is_empty() || !STOCK_PLACEHOLDERS.contains(&pattern.as_str()) {
                placeholders.push(compile(&text, pattern)?);
            }
        }
        Ok(Self {
            placeholders: placeholders.into(),
            patterns: patterns.into(),
            raised,
            baseline: Arc::new(baseline(&source.text(BASELINE)?.unwrap_or_default())?),
            exclude: Globs::new(SETTINGS, &settings.exclude)?,
        })
    }

    /// Whether `placeholder_excludes` drops a match. The built-in rules know placeholders better
    /// than the stock excludes do, one of which matches any XML tag.
    pub fn is_placeholder(&self, matched: &[u8], built_in: bool) -> bool {
        for exclude in self.placeholders.iter() {
            let applies = !built_in || !STOCK_PLACEHOLDERS.contains(&exclude.as_str());
            if applies && exclude.is_match(matched) {
                return true;
            }
        }
        false
    }
}

/// `\w` and `\d` are ASCII, as in JavaScript, unless the pattern needs Unicode.
fn compile(file: &str, pattern: &str) -> Result<Regex, InputError> {
    let mut builder = RegexBuilder::new(pattern);
    builder.multi_line(true).crlf(true);
    if let Ok(regex) = builder.unicode(false).build() {
        return Ok(regex);
    }
    let error = match builder.unicode(true).build() {
        Ok(regex) => return Ok(regex),
        Err(error) => error.to_string(),
    };
    // The lines before the last one repeat the pattern, which may hold a part of a secret.
    let last_line = error.lines().last().unwrap_or_default();
    let cause = last_line.trim_start_matches("error: ");
    let written = serde_json::Value::from(pattern).to_string();
    let line = file.find(&written).map(|at| input::line_at(file, at));
    let problem = format!("this regex cannot be used: {cause}; rewrite it");
    Err(InputError::new(PATTERNS, line, problem))
}

fn baseline(text: &str) -> Result<HashSet<String>, InputError> {
    let mut fingerprints = HashSet::new();
    for (number, line) in (1..).zip(text.lines()) {
        let entry = line.split('#').next().unwrap_or_default().trim();
        if entry.is_empty() {
            continue;
        }
        if entry.len() != FINGERPRINT_DIGITS || !entry.bytes().all(|it| it.is_ascii_hexdigit()) {
            // The entry is not quoted: it may be the secret itself, pasted by mistake.
            let problem = format!(
                "this is not a fingerprint; copy the {FINGERPRINT_DIGITS} hex digits that the finding shows, and start any remark with `#`"
            );
            return Err(InputError::new(BASELINE, Some(number), problem));
        }
        fingerprints.insert(entry.to_ascii_lowercase());
    }
    Ok(fingerprints)
}
