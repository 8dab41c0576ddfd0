//! Writes what a member is told: its prompt, and the material as marked data.

use super::guard::Guard;
use super::subject::Subject;
use super::view::View;
use serde_json::Value;
use std::collections::BTreeMap;
use yoke_checks::CheckInput;
use yoke_core::change::{FileChange, Oid};
use yoke_core::domain::council::Opinion;
use yoke_core::domain::text::clip;
use yoke_core::domain::{CheckResult, Finding, Note, Outcome};
use yoke_core::input;
use yoke_core::policy::council::template;

pub(super) const SYSTEM: &str = include_str!("prompts/system.md");
pub(super) const ANSWER: &str = include_str!("prompts/answer.md");
pub(super) const RULING: &str = include_str!("prompts/ruling.md");
pub(super) const VERIFIER: &str = include_str!("prompts/verifier.md");

const GUIDANCE: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
/// The most bytes of any one piece of material besides the diff.
const MAX_PIECE: usize = 32_000;
const MAX_LISTED: usize = 300;

fn bounded(text: &str) -> String {
    if text.len() > MAX_PIECE {
        format!("{}\n(The rest is left out.)", clip(text, MAX_PIECE))
    } else {
        text.to_owned()
    }
}

/// The system prompt, with the base's guidance for agents.
pub(super) fn system(case: &CheckInput, guard: &Guard) -> String {
    let mut system = SYSTEM.to_owned();
    // One is often a link to the other, and a link cannot be read.
    let texts = GUIDANCE
        .iter()
        .filter_map(|name| Some((name, case.policy.source.bytes(name, input::MAX_FILE).ok()??)));
    let mut texts: Vec<_> = texts.collect();
    texts.dedup_by(|a, b| a.1 == b.1);
    for (name, bytes) in texts {
        let text = bounded(&guard.prose(&input::decode(&bytes)));
        system +=
            &format!("\n# The maintainers' guidance, from {name} on the base branch\n\n{text}\n");
    }
    system
}

/// How [`Opinion::seen`] names a file's change.
pub(super) fn stamp(file: &FileChange) -> String {
    file.digest.chars().take(8).collect()
}

pub(super) struct Brief<'a> {
    pub case: &'a CheckInput,
    pub checks: &'a [CheckResult],
    pub subject: &'a Subject<'a>,
    pub guard: &'a Guard,
}

impl Brief<'_> {
    /// `prompt` with its tokens filled, then each piece of `material` that no token placed, then `form`.
    pub(crate) fn compose(
        &self,
        seat: &str,
        prompt: &str,
        material: &[(&str, String)],
        form: &str,
    ) -> String {
        let piece = |name: &str| {
            material
                .iter()
                .find(|(key, _)| *key == name)
                .map(|(_, text)| text.clone())
        };
        let filled = template::fill(prompt, |name| {
            piece(name).unwrap_or_else(|| self.token(name))
        });
        let rest = material.iter().filter(|(name, text)| {
            !text.is_empty() && template::tokens(prompt).all(|token| token.1 != *name)
        });
        let rest: Vec<_> = rest.map(|(_, text)| text.as_str()).collect();
        format!(
            "# Your seat: {seat}\n\n{}\n\n{}\n\n{form}",
            filled.trim(),
            rest.join("\n\n")
        )
    }

    fn token(&self, name: &str) -> String {
        let config = |file: &str| {
            let text = self
                .case
                .policy
                .source
                .text(&format!(".cloverleaf/config/{file}.json"))
                .ok()
                .flatten();
            text.map_or_else(
                || "(the defaults)".to_owned(),
                |text| bounded(&self.guard.code(&text)),
            )
        };
        match name {
            "taskId" => self.guard.said(&self.subject.id, 200),
            "branch" => self
                .guard
                .block("branch", &self.guard.said(&self.case.proposal.branch, 200)),
            "base_branch" => self
                .case
                .change
                .repo
                .default_branch()
                .unwrap_or_else(|| "the base branch".to_owned()),
            "repo_root" => ".".to_owned(),
            "test_rules" | "qa_rules" => config("qa-rules"),
            "ui_review_config" => config("ui-review"),
            "affected_routes" => self.guard.block("routes", &self.guard.code(&self.routes())),
            _ => "(none: a member runs no code)".to_owned(),
        }
    }

    fn routes(&self) -> String {
        let stops = self
            .case
            .policy
            .ui
            .plan(&self.case.change)
            .map(|plan| plan.stops)
            .unwrap_or_default();
        let mut routes: Vec<_> = stops.iter().map(|stop| stop.view.route.as_str()).collect();
        routes.dedup();
        serde_json::json!(routes).to_string()
    }

    /// The work item with its criteria, and what the author says.
    pub(crate) fn task(&self) -> String {
        let (guard, proposal) = (self.guard, &self.case.proposal);
        let mut text = match &self.subject.document {
            Value::Null => {
                "## The work item\n\nNone is bound. Judge the change by what it says it does."
                    .to_owned()
            }
            document => {
                let document = guard.code(&format!("{:#}", self.as_prose(document)));
                format!(
                    "## The work item\n\n{}",
                    guard.block("work item", &bounded(&document))
                )
            }
        };
        let criteria = self
            .subject
            .criteria
            .iter()
            .map(|criterion| format!("[{}] {}\n", criterion.id, guard.prose(&criterion.text)));
        if !self.subject.criteria.is_empty() {
            text += &format!(
                "\n\n## Its acceptance criteria\n\n{}",
                guard.block("criteria", &criteria.collect::<String>())
            );
        }
        let subjects = self
            .case
            .change
            .commits
            .iter()
            .take(50)
            .filter_map(|commit| commit.message.lines().next());
        let commits: String = subjects
            .map(|subject| format!("Commit: {}\n", clip(&guard.prose(subject), 200)))
            .collect();
        let (title, body) = (guard.prose(&proposal.title), guard.prose(&proposal.body));
        let claims = bounded(format!("{title}\n{commits}\n{body}").trim());
        text + &format!(
            "\n\n## What the author says\n\n{}",
            guard.block("title and description", &claims)
        )
    }

    fn as_prose(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.guard.prose(text).into(),
            Value::Array(items) => items.iter().map(|item| self.as_prose(item)).collect(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, item)| (key.clone(), self.as_prose(item)))
                .collect(),
            other => other.clone(),
        }
    }

    /// What the deterministic checks, and running the code, showed. `own` is the member's own run.
    pub(crate) fn evidence(&self, own: Option<&CheckResult>) -> String {
        let mut lines: Vec<_> = self.checks.iter().chain(own).flat_map(describe).collect();
        if self.case.evidence.is_none() {
            lines.push("No test was run for this review.".to_owned());
        }
        let text = bounded(&self.guard.code(&lines.join("\n")));
        format!(
            "## Checks and test evidence\n\n{}",
            self.guard.block("evidence", &text)
        )
    }

    /// One part of the diff, and the names of the files that it does not show.
    pub(crate) fn diff(&self, view: &View, part: usize) -> String {
        let mut text = String::from("## The diff\n\n");
        let mut unseen: Vec<_> = view
            .omitted
            .iter()
            .map(|(file, why)| format!("{} ({why})", file.path()))
            .collect();
        if view.parts.len() > 1 {
            text += &format!(
                "This is part {} of {}; the others are reviewed apart. What you miss here may be there, so call a \
                 criterion `not_met` only if this part contradicts it or your tools show it.\n\n",
                part + 1,
                view.parts.len()
            );
            unseen.extend(
                view.files
                    .iter()
                    .map(|shown| format!("{} (in some part)", shown.file.path())),
            );
        }
        text += &self.guard.block("diff", &view.parts[part]);
        if !unseen.is_empty() {
            let more = unseen.len().saturating_sub(MAX_LISTED);
            unseen.truncate(MAX_LISTED);
            unseen.extend((more > 0).then(|| format!("and {more} more")));
            text += &format!(
                "\n\nAlso changed:\n{}",
                self.guard
                    .block("files", &self.guard.code(&unseen.join("\n")))
            );
        }
        text
    }

    /// The member's findings on an earlier push, and what has changed since.
    pub(crate) fn history(
        &self,
        earlier: &Opinion,
        view: &View,
        waived: &BTreeMap<String, String>,
    ) -> String {
        let line = |finding: &Finding| {
            let state = if waived.contains_key(&finding.id) {
                " (waived by a maintainer: do not raise it again)"
            } else {
                ""
            };
            format!(
                "{}{state}\n  quote: {}\n",
                one(finding),
                clip(finding.excerpt.as_deref().unwrap_or(""), 300)
            )
        };
        let findings = if earlier.findings.is_empty() {
            "None.".to_owned()
        } else {
            earlier.findings.iter().map(line).collect()
        };
        let files = view
            .files
            .iter()
            .map(|shown| shown.file)
            .filter(|file| !earlier.seen.contains(&stamp(file)));
        let mut since = String::new();
        for file in files.take(MAX_LISTED) {
            since += &format!("=== {}\n", self.guard.code(file.path()));
            if since.len() < MAX_PIECE {
                since += &self.edits_since(&earlier.head, file).unwrap_or_default();
            }
        }
        format!(
            "## Your earlier review\n\nRepeat each of these findings that is still true, with the same quote, and leave \
             out those that are fixed. Raise a new one on code that you have passed before only if it is serious.\n\n{}\n\n\
             Changed since then:\n{}",
            self.guard.block("earlier findings", &bounded(&findings)),
            self.guard.block(
                "changes since",
                &bounded(if since.is_empty() {
                    "No file that is shown."
                } else {
                    &since
                })
            )
        )
    }

    /// `None` if the earlier head is gone, as after a force push.
    fn edits_since(&self, head: &str, file: &FileChange) -> Option<String> {
        let change = &self.case.change;
        let then = change.repo.snapshot(Oid::from_str(head).ok()?).ok()?;
        let [old, new] = [&then, &change.after].map(|files| {
            let bytes = files
                .bytes(file.path(), 256 << 10)
                .ok()?
                .unwrap_or_default();
            Some(self.guard.code(&input::decode(&bytes)))
        });
        let (old, new) = (old?, new?);
        let diff = similar::TextDiff::configure()
            .timeout(std::time::Duration::from_secs(1))
            .diff_lines(&old, &new);
        Some(diff.unified_diff().context_radius(1).to_string())
    }
}

/// A finding on one line.
pub(super) fn one(finding: &Finding) -> String {
    let place = finding
        .place()
        .map_or(String::new(), |place| format!(" at {place}"));
    format!("{}{place}: {}", finding.severity.name(), finding.message)
}

fn describe(section: &CheckResult) -> Vec<String> {
    let state = match &section.outcome {
        Outcome::Ran { verdict } => verdict.name().to_owned(),
        Outcome::NotRun { reason }
        | Outcome::Waiting { reason }
        | Outcome::CouldNotRun { reason } => {
            format!("not run ({reason})")
        }
    };
    let mut lines = vec![format!("{}: {state}", section.name)];
    lines.extend(
        section
            .findings
            .iter()
            .take(30)
            .map(|finding| format!("  {}", one(finding))),
    );
    for note in &section.notes {
        match note {
            Note::Text { text } => lines.push(format!("  {text}")),
            Note::Table {
                title,
                header,
                rows,
            } => {
                lines.push(format!("  {title}"));
                lines.extend(
                    [header]
                        .into_iter()
                        .chain(rows)
                        .take(60)
                        .map(|row| format!("    {}", row.join(" | "))),
                );
            }
            Note::Mermaid { .. } | Note::Link { .. } => {}
        }
    }
    lines
}
