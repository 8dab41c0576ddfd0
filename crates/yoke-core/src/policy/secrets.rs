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
use serde::Deserialize;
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

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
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

#[derive(Default, PartialEq, Deserialize)]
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
        let text = source.text(PATTERNS)?;
        let file: PatternFile = text
            .as_ref()
            .map(|text| input::json(PATTERNS, text))
            .transpose()?
            .unwrap_or_default();
        let text = text.unwrap_or_default();
        if file.patterns.len() + file.placeholder_excludes.len() > MAX_PATTERNS {
            let problem =
                format!("there are more than {MAX_PATTERNS} patterns; join or remove some");
            return Err(InputError::new(PATTERNS, None, problem).into());
        }
        let (mut patterns, mut raised) = (Vec::new(), Vec::new());
        for written in file.patterns {
            let rule = format!("secret/{}", clip(&one_line(&written.name), 80));
            let blocks = written.severity == WrittenSeverity::Blocker;
            if !STOCK_PATTERNS.contains(&written.regex.as_str()) {
                let severity = if blocks {
                    Severity::Blocker
                } else {
                    Severity::Error
                };
                patterns.push(Pattern {
                    rule,
                    regex: compile(&text, &written.regex)?,
                    severity,
                });
            } else if blocks {
                raised.push(rule);
            }
        }
        let used = |pattern: &&String| {
            !patterns.is_empty() || !STOCK_PLACEHOLDERS.contains(&pattern.as_str())
        };
        let placeholders = file
            .placeholder_excludes
            .iter()
            .filter(used)
            .map(|pattern| compile(&text, pattern));
        Ok(Self {
            placeholders: placeholders.collect::<Result<_, _>>()?,
            patterns: patterns.into(),
            raised,
            baseline: Arc::new(baseline(&source.text(BASELINE)?.unwrap_or_default())?),
            exclude: Globs::new(SETTINGS, &settings.exclude)?,
        })
    }

    /// Whether `placeholder_excludes` drops a match. The built-in rules know placeholders better
    /// than the stock excludes do, one of which matches any XML tag.
    pub fn is_placeholder(&self, matched: &[u8], built_in: bool) -> bool {
        let applies =
            |exclude: &&Regex| !built_in || !STOCK_PLACEHOLDERS.contains(&exclude.as_str());
        self.placeholders
            .iter()
            .filter(applies)
            .any(|exclude| exclude.is_match(matched))
    }
}

/// `\w` and `\d` are ASCII, as in JavaScript, unless the pattern needs Unicode.
fn compile(file: &str, pattern: &str) -> Result<Regex, InputError> {
    let build = |unicode| {
        RegexBuilder::new(pattern)
            .unicode(unicode)
            .multi_line(true)
            .crlf(true)
            .build()
    };
    build(false).or_else(|_| build(true)).map_err(|error| {
        let written = serde_json::Value::from(pattern).to_string();
        let line = file.find(&written).map(|at| input::line_at(file, at));
        let error = error.to_string();
        let cause = error
            .lines()
            .last()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        InputError::new(
            PATTERNS,
            line,
            format!("this regex cannot be used: {cause}; rewrite it"),
        )
    })
}

fn baseline(text: &str) -> Result<HashSet<String>, InputError> {
    let entries = text
        .lines()
        .map(|line| line.split('#').next().unwrap_or_default().trim())
        .zip(1..);
    let read = |(entry, line): (&str, u32)| {
        if entry.len() == FINGERPRINT_DIGITS && entry.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(entry.to_ascii_lowercase());
        }
        // The entry is not quoted: it may be the secret itself, pasted by mistake.
        let problem = format!(
            "this is not a fingerprint; copy the {FINGERPRINT_DIGITS} hex digits that the finding shows, and start any remark with `#`"
        );
        Err(InputError::new(BASELINE, Some(line), problem))
    };
    entries
        .filter(|(entry, _)| !entry.is_empty())
        .map(read)
        .collect()
}
