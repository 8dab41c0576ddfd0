//! Words secrets as findings, and applies the baseline to them.

use super::{MAX_FILE, Scan, Scanner, Secret};
use std::collections::{BTreeSet, HashMap};
use yoke_core::domain::text::{clip, count};
use yoke_core::domain::{CheckName, CheckResult, Finding, Message, Note, Severity, digest};
use yoke_core::policy::secrets::{BASELINE, FINGERPRINT_DIGITS};
use yoke_core::rules;

/// A file, or a part of an archive, whose content was not seen.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unscanned {
    member: String,
    reason: String,
    severity: Severity,
}

impl Unscanned {
    /// A format that no run could open.
    pub(super) fn sealed(member: &str, reason: impl Into<String>) -> Self {
        Self {
            member: member.to_owned(),
            reason: reason.into(),
            severity: Severity::Warning,
        }
    }

    /// Over a limit, or unreadable.
    pub(super) fn failed(member: &str, reason: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            ..Self::sealed(member, reason)
        }
    }

    /// A pointer to content that git does not hold. Large media are the usual case, so it only informs.
    pub(super) fn in_lfs(member: &str) -> Self {
        Self {
            severity: Severity::Info,
            ..Self::sealed(member, "its content is in Git LFS")
        }
    }

    pub(super) fn too_large() -> Self {
        Self::failed(
            "",
            format!("it is over the limit of {} MiB", MAX_FILE >> 20),
        )
    }
}

impl From<Unscanned> for Scan {
    fn from(unscanned: Unscanned) -> Self {
        Self {
            secrets: Vec::new(),
            unscanned: vec![unscanned],
        }
    }
}

/// Collects the findings of one run.
pub struct Findings<'a> {
    scanner: &'a Scanner,
    findings: Vec<Finding>,
    /// How often each fingerprint was reported, so that each place has an id of its own.
    repeats: HashMap<String, usize>,
    accepted: usize,
    notes: Vec<String>,
    excluded: BTreeSet<String>,
}

impl<'a> Findings<'a> {
    pub fn new(scanner: &'a Scanner) -> Self {
        Self {
            scanner,
            findings: Vec::new(),
            repeats: HashMap::new(),
            accepted: 0,
            notes: Vec::new(),
            excluded: BTreeSet::new(),
        }
    }

    /// A secret in a file. `commit` is for one that the present files no longer hold.
    pub fn leaked(&mut self, path: &str, secret: &Secret, commit: Option<String>) {
        let Secret { what, revoke, .. } = secret;
        let message = match (secret.excuse, &commit) {
            (Some(why), _) => {
                format!(
                    "This looks like {what}, but {why}. If it is real, take it out, and {revoke}."
                )
            }
            (None, None) => {
                format!("This is {what}. Take it out of the file and its history, and {revoke}.")
            }
            (None, Some(_)) => format!(
                "This is {what}, and history still holds it. Rewrite that commit, and {revoke}."
            ),
        };
        self.add(path, secret, commit, message, |message| {
            Finding::custom(&secret.rule, secret.severity, message)
        });
    }

    /// A secret that the base holds elsewhere.
    pub fn moved(&mut self, path: &str, secret: &Secret) {
        let Secret { what, revoke, .. } = secret;
        let message = format!(
            "This is {what}, which the base already holds and this change moves. Remove it, and {revoke}."
        );
        self.add(path, secret, None, message, |message| {
            Finding::custom(&secret.rule, Severity::Warning, message)
        });
    }

    /// A secret that the change itself exempts.
    pub fn self_allowed(&mut self, path: &str, secret: &Secret, commit: Option<String>) {
        let marker = secret.allowed_by.unwrap_or_default();
        let what = secret.what;
        let message = format!(
            "This change uses `{marker}` to exempt {what}. Approve only if the value is no real secret."
        );
        self.add(path, secret, commit, message, |message| {
            Finding::new(rules::POLICY_SECRET_ALLOWED, message)
        });
    }

    /// The secrets in `text`, which is no file; `place` completes "… holds". Allow comments do not
    /// count there, since no diff would show them.
    pub fn in_text(&mut self, place: &str, text: &str, commit: Option<String>) {
        for secret in self.scanner.scan("", text.as_bytes()).secrets {
            let Secret {
                what,
                revoke,
                line,
                column,
                ..
            } = secret;
            let message = format!(
                "{place} holds {what} (line {line}, column {column}). Take it out, and {revoke}."
            );
            let fingerprint = fingerprint("", &secret.value_digest);
            let Some(key) = self.next_key(&fingerprint) else {
                continue;
            };
            let message = Message::keyed(key, message);
            let mut finding = Finding::custom(&secret.rule, secret.severity, message);
            finding.commit = commit.clone();
            finding.fingerprint = Some(fingerprint);
            self.findings.push(finding);
        }
    }

    /// The secrets in a file's name.
    pub fn in_name(&mut self, path: &str, commit: Option<String>) {
        let shown = self.scanner.mask(path);
        if shown != path {
            self.in_text(&format!("The name of `{shown}`"), path, commit);
        }
    }

    /// `content` identifies the file's bytes, so that a waiver does not cover the next ones.
    pub fn unscanned(
        &mut self,
        path: &str,
        content: &str,
        unscanned: &Unscanned,
        commit: Option<String>,
    ) {
        let path = format!("{path}{}", unscanned.member);
        let message = format!(
            "This file was not scanned in full: {}. Check it another way, or list it under `secrets.exclude`.",
            unscanned.reason
        );
        let mut finding = Finding::new(rules::SECRET_NOT_SCANNED, Message::keyed(content, message))
            .with_severity(unscanned.severity)
            .in_file(self.scanner.mask(&path));
        finding.commit = commit;
        self.findings.push(finding);
    }

    /// Everything in a file that is judged as it is, with its allow comments.
    pub(crate) fn file(&mut self, path: &str, scan: &Scan, commit: Option<String>) {
        for secret in &scan.secrets {
            match secret.allowed_by {
                Some(_) => self.accepted += 1,
                None => self.leaked(path, secret, commit.clone()),
            }
        }
        for unscanned in &scan.unscanned {
            self.unscanned(path, &unscanned.reason, unscanned, commit.clone());
        }
    }

    /// Whether the settings leave `path` out; if so, the report will say it.
    pub fn skips(&mut self, path: &str) -> bool {
        let excluded = self.scanner.excludes(path);
        if excluded {
            self.excluded.insert(self.scanner.mask(path));
        }
        excluded
    }

    pub(crate) fn note(&mut self, text: String) {
        self.notes.push(text);
    }

    pub fn into_result(self) -> CheckResult {
        let mut notes = self.notes;
        if self.accepted > 0 {
            notes.push(format!(
                "Accepted by `{BASELINE}` or an allow comment: {}.",
                count(self.accepted, "secret")
            ));
        }
        if !self.excluded.is_empty() {
            let files = count(self.excluded.len(), "file");
            let names = Vec::from_iter(self.excluded).join(", ");
            notes.push(format!(
                "Not scanned, as `secrets.exclude` asks: {files} ({}).",
                clip(&names, 500)
            ));
        }
        CheckResult::ran(CheckName::SECRET, self.findings)
            .with_notes(notes.into_iter().map(|text| Note::Text { text }).collect())
    }

    /// Reports a secret in a file, unless the baseline accepts it. `make` gives the rule and severity.
    fn add(
        &mut self,
        path: &str,
        secret: &Secret,
        commit: Option<String>,
        text: String,
        make: impl FnOnce(Message) -> Finding,
    ) {
        let path = format!("{path}{}", secret.member);
        let fingerprint = fingerprint(&path, &secret.value_digest);
        let Some(key) = self.next_key(&fingerprint) else {
            return;
        };
        let mut finding = make(Message::keyed(key, text)).at(self.scanner.mask(&path), secret.line);
        finding.column = Some(secret.column);
        finding.value_digest.clone_from(&secret.value_digest);
        finding.excerpt = Some(secret.excerpt.clone());
        finding.commit = commit;
        finding.fingerprint = Some(fingerprint);
        self.findings.push(finding);
    }

    /// The key of one more finding with this fingerprint. `None` if the baseline accepts it.
    fn next_key(&mut self, fingerprint: &str) -> Option<String> {
        if self.scanner.config.baseline.contains(fingerprint) {
            self.accepted += 1;
            return None;
        }
        let repeat = self.repeats.entry(fingerprint.to_owned()).or_default();
        *repeat += 1;
        Some(format!("{fingerprint} {repeat}"))
    }
}

/// The path is part of it, so that accepting a test's key does not accept it in production code.
fn fingerprint(path: &str, value_digest: &str) -> String {
    let mut fingerprint = digest([path, value_digest]);
    fingerprint.truncate(FINGERPRINT_DIGITS);
    fingerprint
}
