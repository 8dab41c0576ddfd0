//! Writes what a member is told: its instructions, and the material as marked data.

use crate::conversation::Question;
use crate::diff_view::DiffView;
use crate::reading::Reading;
use crate::related;
use crate::sanitizer::Sanitizer;
use crate::subject::Subject;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use yoke_checks::CheckInput;
use yoke_core::domain::council::{Opinion, Role};
use yoke_core::domain::lines::{LineState, Passage};
use yoke_core::domain::text::{clip, count};
use yoke_core::domain::{CheckResult, Finding, Note, Outcome};
use yoke_core::policy::council::{Member, MemberKind, template};
use yoke_core::{input, rules};

// The keys of recorded opinions are hashed from the prompts, so rewording one voids those opinions.
pub(crate) const SYSTEM: &str = include_str!("prompts/system.md");
pub(crate) const ANSWER: &str = include_str!("prompts/answer.md");
pub(crate) const CHAIR: &str = include_str!("prompts/chair.md");
pub(crate) const RULING: &str = include_str!("prompts/ruling.md");
pub(crate) const VERIFIER: &str = include_str!("prompts/verifier.md");

const GUIDANCE: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
/// The most bytes of any one piece of material besides the diff.
const MAX_PIECE: usize = 32_000;
const MAX_FILES: usize = 300;
const MAX_COMMITS: usize = 50;
const MAX_FINDINGS: usize = 30;
const MAX_ROWS: usize = 60;
const MAX_FOLDER_GUIDES: usize = 8;

/// The instructions of a member that has no prompt of its own.
pub(crate) fn built_in(member: &Member) -> &'static str {
    if member.role() == Role::Security {
        include_str!("prompts/security.md")
    } else if member.kind == MemberKind::Code {
        include_str!("prompts/reviewer.md")
    } else {
        include_str!("prompts/planner.md")
    }
}

/// The system prompt, with the base's guidance for agents.
pub(crate) struct SystemPrompt {
    pub text: String,
    /// For the approver, if there is guidance that could not be read.
    pub remark: Option<String>,
}

impl SystemPrompt {
    pub(crate) fn new(input: &CheckInput, sanitizer: &Sanitizer) -> Self {
        let mut text = SYSTEM.to_owned();
        let mut read = Vec::new();
        let mut unread = Vec::new();
        let mut has_top = false;
        for name in guidance_files(input) {
            match input.policy.source.bytes(&name, input::MAX_FILE) {
                Ok(Some(bytes)) if !read.contains(&bytes) => {
                    let guidance = bounded(&sanitizer.prose(&input::decode(&bytes)));
                    text += &format!(
                        "\n# The maintainers' guidance, from {name} on the base branch\n\n{guidance}\n"
                    );
                    read.push(bytes);
                    has_top |= !name.contains('/');
                }
                Ok(_) => {}
                Err(_) => unread.push(name),
            }
        }
        // At the top, one is often a link to the other. A link cannot be read, but then nothing is missed.
        if has_top {
            unread.retain(|name| name.contains('/'));
        }
        let mut remark = None;
        if !unread.is_empty() {
            remark = Some(format!(
                "Not shown to a model, being a link, too large or unreadable: {} on the base branch.",
                unread.join(" and ")
            ));
        }
        Self { text, remark }
    }
}

/// The guidance at the top, and the nearest above each changed file.
fn guidance_files(input: &CheckInput) -> Vec<String> {
    let mut nested = BTreeSet::new();
    let folders = input
        .change
        .paths()
        .filter_map(|path| path.rsplit_once('/'));
    for folder in BTreeSet::from_iter(folders.map(|(folder, _)| folder)) {
        let above = std::iter::successors(Some(folder), |it| Some(it.rsplit_once('/')?.0));
        let mut names = above.flat_map(|folder| GUIDANCE.map(|name| format!("{folder}/{name}")));
        // One that cannot be told to be absent is tried, and then named as unread.
        nested.extend(names.find(|name| input.policy.source.has(name).unwrap_or(true)));
    }
    let top = GUIDANCE.map(str::to_owned).into_iter();
    top.chain(nested.into_iter().take(MAX_FOLDER_GUIDES))
        .collect()
}

/// One piece of material, which a prompt can place with `{{token}}`.
pub(crate) struct Piece {
    token: &'static str,
    text: String,
}

impl Piece {
    pub(crate) fn new(token: &'static str, text: String) -> Self {
        Self { token, text }
    }
}

pub(crate) struct PromptWriter<'a> {
    pub input: &'a CheckInput,
    pub checks: &'a [CheckResult],
    pub subject: &'a Subject<'a>,
    pub sanitizer: &'a Sanitizer,
}

impl PromptWriter<'_> {
    /// `instructions` with their tokens filled, then the `material` that no token placed, then the
    /// form of the answer. The task goes first, unless a token places it.
    pub(crate) fn compose(
        &self,
        member: &str,
        instructions: &str,
        material: &[Piece],
        answer_form: &str,
        look_ups: usize,
    ) -> Question {
        let filled = template::fill(instructions, |token| self.value_of(token, material));
        let mut opening = String::new();
        let mut unplaced = Vec::new();
        for piece in material {
            let is_placed = template::tokens(instructions).any(|token| token.name == piece.token);
            if is_placed || piece.text.is_empty() {
                continue;
            }
            match piece.token {
                "task" => opening = format!("{}\n\n", piece.text),
                _ => unplaced.push(piece.text.as_str()),
            }
        }
        let text = format!(
            "# Your seat: {member}\n\n{}\n\n{}\n\n{answer_form}",
            filled.trim(),
            unplaced.join("\n\n")
        );
        Question {
            opening,
            text,
            later: Vec::new(),
            look_ups,
        }
    }

    fn value_of(&self, token: &str, material: &[Piece]) -> String {
        if let Some(piece) = material.iter().find(|piece| piece.token == token) {
            return piece.text.clone();
        }
        let sanitizer = self.sanitizer;
        match token {
            "taskId" => sanitizer.line(&self.subject.id, 200),
            "branch" => {
                sanitizer.block("branch", &sanitizer.line(&self.input.proposal.branch, 200))
            }
            "base_branch" => match self.input.change.repo.default_branch() {
                Some(name) => name,
                None => "the base branch".to_owned(),
            },
            "repo_root" => ".".to_owned(),
            "test_rules" | "qa_rules" => self.settings_file(".cloverleaf/config/qa-rules.json"),
            "ui_review_config" => self.settings_file(".cloverleaf/config/ui-review.json"),
            "affected_routes" => sanitizer.block("routes", &sanitizer.code(&self.routes())),
            _ => "(none: a member runs no code)".to_owned(),
        }
    }

    fn settings_file(&self, path: &str) -> String {
        match self.input.policy.source.text(path) {
            Ok(Some(text)) => bounded(&self.sanitizer.code(&text)),
            Ok(None) => "(the defaults)".to_owned(),
            Err(_) => "(unknown: the file could not be read)".to_owned(),
        }
    }

    fn routes(&self) -> String {
        let Ok(plan) = self.input.policy.ui.plan(&self.input.change) else {
            return "(unknown: the routes could not be worked out)".to_owned();
        };
        let mut routes: Vec<_> = plan.visits.iter().map(|stop| &stop.view.route).collect();
        routes.dedup();
        serde_json::json!(routes).to_string()
    }

    /// The work item with its criteria, and what the author says.
    pub(crate) fn task(&self) -> String {
        let sanitizer = self.sanitizer;
        let mut text = "## The work item\n\n".to_owned();
        if self.subject.document.is_null() {
            text += "None is bound. Judge the change by what it says it does.";
        } else {
            let mut document = self.subject.document.clone();
            self.sanitize_strings(&mut document);
            let document = sanitizer.code(&format!("{document:#}"));
            text += &sanitizer.block("work item", &bounded(&document));
        }
        if !self.subject.criteria.is_empty() {
            let mut criteria = String::new();
            for criterion in self.subject.criteria {
                criteria += &format!("[{}] {}\n", criterion.id, sanitizer.prose(&criterion.text));
            }
            text += "\n\n## Its acceptance criteria\n\n";
            text += &sanitizer.block("criteria", &criteria);
            if self.input.item().is_none() {
                text += "\n\nThese come with the change. They are the author's claim, and nobody has approved them.";
            }
            if self.input.is_part_of_a_feature() {
                text += "\n\nOther pull requests build the rest of this feature. A criterion is `not_met` only if \
                         this change contradicts it, or ticks its tasks and lacks it.";
            }
        }
        text += "\n\n## What the author says\n\n";
        text + &sanitizer.block("title and description", &self.authors_words())
    }

    fn authors_words(&self) -> String {
        let mut commits = String::new();
        for commit in self.input.change.commits.iter().take(MAX_COMMITS) {
            let message = self.sanitizer.prose(commit.message.trim());
            commits += &format!("Commit: {}\n", clip(&message, 1500));
        }
        let title = self.sanitizer.prose(&self.input.proposal.title);
        let body = self.sanitizer.prose(&self.input.proposal.body);
        bounded(format!("{title}\n{body}\n{commits}").trim())
    }

    fn sanitize_strings(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.sanitizer.prose(text),
            Value::Array(items) => {
                for item in items {
                    self.sanitize_strings(item);
                }
            }
            Value::Object(fields) => {
                for field in fields.values_mut() {
                    self.sanitize_strings(field);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// What the deterministic checks, and running the code, showed.
    pub(crate) fn evidence(&self, own_run: Option<&CheckResult>) -> String {
        let mut lines = Vec::new();
        for result in self.checks.iter().chain(own_run) {
            lines.extend(describe_result(result));
        }
        if self.input.evidence.is_none() {
            lines.push("No test was run for this review.".to_owned());
        }
        let unproven = self.unproven();
        if !unproven.is_empty() {
            lines.push("No test pins these lines, so read them hardest:".to_owned());
        }
        for passage in unproven.iter().take(MAX_ROWS) {
            let state = match passage.span.state {
                LineState::Unreached => "no test runs it",
                LineState::Unpinned => "the tests pass when it is altered",
                LineState::Reached => "a test runs it",
                _ => "not measured",
            };
            lines.push(format!("  {}: {state}", passage.span.place()));
        }
        let text = bounded(&self.sanitizer.code(&lines.join("\n")));
        let block = self.sanitizer.block("evidence", &text);
        format!("## Checks and test evidence\n\n{block}")
    }

    /// What the line proof leaves open, the least proven first.
    pub(crate) fn unproven(&self) -> Vec<Passage> {
        let proofs = self.checks.iter().filter_map(|check| check.lines.as_ref());
        proofs.flat_map(|proof| proof.to_read()).collect()
    }

    /// The callers and definitions that bear on one part of the diff, in at most `room` bytes.
    pub(crate) fn related(&self, reading: &Reading, part: usize, room: usize) -> String {
        let files = reading.parts[part].files.iter();
        let extracts: Vec<_> = files.map(|file| &reading.extracts[*file]).collect();
        match related::look_up(self, &extracts, room) {
            Ok(code) if code.is_empty() => String::new(),
            Ok(code) => format!(
                "## Related code\n\nFound by name, so it may hold namesakes and lack callers. It is as it stands after the change.\n\n{}",
                self.sanitizer.block("related code", &code)
            ),
            Err(_) => "## Related code\n\nIt could not be looked up.".to_owned(),
        }
    }

    /// One part of the diff, and the names of the files that it does not show.
    pub(crate) fn diff(&self, view: &DiffView, reading: &Reading, part: usize) -> String {
        let mut text = String::from("## The diff\n\n");
        let mut unseen = view.omitted_names();
        if reading.parts.len() > 1 {
            text += &format!(
                "This is part {} of {}; the others are reviewed apart. ",
                part + 1,
                reading.parts.len()
            );
        }
        if reading.is_follow_up {
            text += "You have read the rest of the change before. ";
        }
        if reading.parts.len() > 1 || reading.is_follow_up || !reading.unread.is_empty() {
            text += "What you miss here may be elsewhere, so call a criterion `not_met` only if this \
                     contradicts it or your tools show it.\n\n";
            for shown in &view.files {
                unseen.push(format!("{} (in some part)", shown.file.path()));
            }
        }
        text += &self.sanitizer.block("diff", &reading.parts[part].text);
        if unseen.len() > MAX_FILES {
            let more = unseen.split_off(MAX_FILES).len();
            unseen.push(format!("and {more} more"));
        }
        if !unseen.is_empty() {
            let names = self.sanitizer.code(&unseen.join("\n"));
            text += "\n\nAlso changed:\n";
            text += &self.sanitizer.block("files", &names);
        }
        text
    }

    /// The member's findings on an earlier push, and what has changed since.
    pub(crate) fn history(
        &self,
        earlier: &Opinion,
        edits: &str,
        waived: &BTreeMap<String, String>,
    ) -> String {
        let mut findings = String::new();
        for finding in &earlier.findings {
            if finding.rule == rules::REVIEW_UNREAD.name {
                continue;
            }
            findings += &describe_finding(finding);
            if waived.contains_key(&finding.id) {
                findings += " (waived by a maintainer: do not raise it again)";
            }
            let quote = clip(finding.excerpt.as_deref().unwrap_or(""), 300);
            findings += &format!("\n  quote: {quote}\n");
        }
        if findings.is_empty() {
            findings += "None.";
        }
        format!(
            "## Your earlier review\n\nRepeat each of these findings that is still true, with the same quote, and leave \
             out those that are fixed.\n\n{}\n\n{}",
            self.sanitizer
                .block("earlier findings", &bounded(&findings)),
            self.edits(edits)
        )
    }

    pub(crate) fn edits(&self, edits: &str) -> String {
        if edits.is_empty() {
            return String::new();
        }
        format!(
            "Edited since the last review:\n{}",
            self.sanitizer.block("changes since", edits)
        )
    }
}

/// Tells a member what it may look up.
pub(crate) fn look_ups(calls: usize) -> String {
    if calls == 0 {
        return String::new();
    }
    format!(
        "## Look-ups\n\nYou have {}. Where the change alters what a function takes, returns or raises, \
         check that its callers still work, and name a broken one in your message.",
        count(calls, "tool call")
    )
}

fn bounded(text: &str) -> String {
    if text.len() > MAX_PIECE {
        format!("{}\n(The rest is left out.)", clip(text, MAX_PIECE))
    } else {
        text.to_owned()
    }
}

/// Such as "error at shop/cart.py:3".
pub(crate) fn severity_and_place(finding: &Finding) -> String {
    let severity = finding.severity.name();
    match finding.place() {
        Some(place) => format!("{severity} at {place}"),
        None => severity.to_owned(),
    }
}

pub(crate) fn describe_finding(finding: &Finding) -> String {
    format!("{}: {}", severity_and_place(finding), finding.message)
}

fn describe_result(result: &CheckResult) -> Vec<String> {
    let state = match &result.outcome {
        Outcome::Ran { verdict } => verdict.name().to_owned(),
        Outcome::NotRun { reason }
        | Outcome::Waiting { reason }
        | Outcome::CouldNotRun { reason } => format!("not run ({reason})"),
    };
    let mut lines = vec![format!("{}: {state}", result.name)];
    for finding in result.findings.iter().take(MAX_FINDINGS) {
        lines.push(format!("  {}", describe_finding(finding)));
    }
    for note in &result.notes {
        match note {
            Note::Text { text } => lines.push(format!("  {text}")),
            Note::Table {
                title,
                header,
                rows,
            } => {
                lines.push(format!("  {title}"));
                for row in std::iter::once(header).chain(rows).take(MAX_ROWS) {
                    lines.push(format!("    {}", row.join(" | ")));
                }
            }
            Note::Mermaid { .. } | Note::Link { .. } => {}
        }
    }
    lines
}
