//! A team's own severities, by rule and by path: `rules`, `overrides` and `enforce`.

use super::globs::Globs;
use super::{SETTINGS, Settings};
use crate::domain::text::{clip, nearest};
use crate::domain::{CheckResult, Finding, Outcome, Severity, Tuned, Verdict};
use crate::input::InputError;
use crate::rules;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// These come from commands that judge no change, and read no severities.
const OTHER_COMMANDS: [&str; 3] = ["doctor/", "preflight/", "state/"];
const HOLDS: &str = "hold/";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Info,
    Warning,
    Error,
}

impl Level {
    pub fn severity(self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Info => Some(Severity::Info),
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
        }
    }
}

/// A rule's name, or the start of some names and then `*`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct RulePattern(String);

impl RulePattern {
    pub fn matches(&self, rule: &str) -> bool {
        match self.0.strip_suffix('*') {
            Some(start) => rule.starts_with(start),
            None => rule == self.0,
        }
    }

    /// Whether it matches some rule of `family`, such as `secret`.
    pub fn reaches(&self, family: &str) -> bool {
        let prefix = format!("{family}/");
        self.0.starts_with(&prefix) || self.matches(&prefix)
    }

    /// Of two patterns that match one rule, the more exact has the higher rank.
    fn rank(&self) -> (bool, usize) {
        (!self.0.ends_with('*'), self.0.len())
    }

    fn refusal(&self, problem: &str) -> InputError {
        let problem = format!("`{}` {problem}", clip(&self.0, 80));
        InputError::new(SETTINGS, None, problem).caused_by(&self.0)
    }

    /// A pattern that silently matched nothing would leave a rule unenforced.
    fn check(&self, secret_rules: Option<&[String]>) -> Result<(), InputError> {
        if OTHER_COMMANDS.iter().any(|start| self.0.starts_with(start)) {
            return Err(self.refusal("is never raised on a pull request; remove it"));
        }
        let mut known: Vec<&str> = rules::all().map(|rule| rule.name).collect();
        match secret_rules {
            Some(names) => known.extend(names.iter().map(String::as_str)),
            None if rules::is_about_a_secret(&self.0) => return Ok(()),
            None => {}
        }
        if known.iter().any(|name| self.matches(name)) {
            return Ok(());
        }
        let problem = format!(
            "unknown rule `{}`; {}",
            clip(&self.0, 80),
            rule_hint(&self.0, &known)
        );
        Err(InputError::new(SETTINGS, None, problem).caused_by(&self.0))
    }
}

/// What to say to someone who wrote `word` for one of the `known` rules, or for a family of them.
pub fn rule_hint(word: &str, known: &[&str]) -> String {
    let mut families = Vec::new();
    for name in known {
        if let Some((family, rest)) = name.split_once('/') {
            if rest == word {
                return format!("did you mean `{name}`?");
            }
            families.push(format!("{family}/*"));
        }
    }
    let near = if word.contains('*') || !word.trim_end_matches('/').contains('/') {
        nearest(word, families.iter().map(String::as_str))
    } else {
        nearest(word, known.iter().copied())
    };
    match near {
        Some(near) => format!("did you mean `{near}`?"),
        None => "`yoke explain '*'` lists the rules".to_owned(),
    }
}

pub type Levels = BTreeMap<RulePattern, Level>;

/// Severities for some files.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Override {
    /// Globs of the files.
    pub paths: Vec<String>,
    pub rules: Levels,
}

/// `secret_rules` are the scanner's and the team's own. With `None`, any name in that family passes.
pub(super) fn validate(
    settings: &Settings,
    secret_rules: Option<&[String]>,
) -> Result<(), InputError> {
    for pattern in &settings.enforce {
        pattern.check(secret_rules)?;
    }
    let overridden = settings.overrides.iter().map(|entry| &entry.rules);
    for pattern in overridden.chain([&settings.rules]).flat_map(Levels::keys) {
        if pattern.0.starts_with(HOLDS) {
            return Err(
                pattern.refusal("cannot be tuned, since a hold is a person's decision; remove it")
            );
        }
        pattern.check(secret_rules)?;
    }
    for entry in &settings.overrides {
        if entry.paths.is_empty() {
            let problem = "an override has no `paths`; list some, or move its rules to `rules`";
            return Err(InputError::new(SETTINGS, None, problem).caused_by("paths: []"));
        }
        Globs::new(SETTINGS, &entry.paths)?;
    }
    Ok(())
}

#[derive(Clone, Debug, Default)]
pub struct Tuning {
    everywhere: Levels,
    overrides: Vec<(Globs, Levels)>,
}

impl Tuning {
    pub(super) fn new(settings: &Settings) -> Result<Self, InputError> {
        let mut overrides = Vec::new();
        for entry in &settings.overrides {
            overrides.push((Globs::new(SETTINGS, &entry.paths)?, entry.rules.clone()));
        }
        Ok(Self {
            everywhere: settings.rules.clone(),
            overrides,
        })
    }

    /// What the settings make of `rule` in the file at `path`. `None` if they leave it as it is.
    pub fn level(&self, rule: &str, path: Option<&str>) -> Option<Level> {
        if rule.starts_with(HOLDS) {
            return None;
        }
        for (paths, levels) in self.overrides.iter().rev() {
            if path.is_some_and(|path| paths.matches(path))
                && let Some(level) = most_exact(levels, rule)
            {
                return Some(level);
            }
        }
        most_exact(&self.everywhere, rule)
    }

    fn names(&self, rule: &str) -> bool {
        let overridden = self.overrides.iter().map(|(_, levels)| levels);
        let mut patterns = overridden.chain([&self.everywhere]).flat_map(Levels::keys);
        patterns.any(|pattern| pattern.0 == rule)
    }

    /// Gives each finding its team's severity, and drops those that are off.
    pub fn apply(&self, findings: &mut Vec<Finding>) -> Tuned {
        let mut tuned = Tuned::default();
        findings.retain_mut(|finding| {
            let Some(level) = self.level(&finding.rule, finding.subject()) else {
                return true;
            };
            let mut wanted = level.severity();
            // `tdd/*: error` does not mean the note that says why a change is fine.
            let is_note = finding.severity == Severity::Info && !self.names(&finding.rule);
            if finding.is_provisional || is_note {
                wanted = wanted.min(Some(finding.severity));
            }
            if finding.severity > Severity::Info && wanted < Some(finding.severity) {
                tuned.lowered.insert(finding.rule.clone());
            }
            match wanted {
                Some(severity) => finding.severity = severity,
                None => *tuned.off.entry(finding.rule.clone()).or_default() += 1,
            }
            wanted.is_some()
        });
        tuned
    }

    /// The same for a check's result, whose verdict follows. One that has been tuned stays as it is.
    pub fn apply_to(&self, result: &mut CheckResult) {
        if result.tuned.is_some() {
            return;
        }
        let before = Verdict::of(&result.findings);
        result.tuned = Some(self.apply(&mut result.findings));
        let verdict = Verdict::of(&result.findings);
        // A check that could not run stays so, whatever is switched off.
        if verdict != before && !matches!(result.outcome, Outcome::CouldNotRun { .. }) {
            result.outcome = Outcome::Ran { verdict };
        }
    }
}

fn most_exact(levels: &Levels, rule: &str) -> Option<Level> {
    let matching = levels.iter().filter(|(pattern, _)| pattern.matches(rule));
    let (_, level) = matching.max_by_key(|(pattern, _)| pattern.rank())?;
    Some(*level)
}
