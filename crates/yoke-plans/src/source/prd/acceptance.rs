//! A story's acceptance criteria, and the commands that verify them.

use super::node::Node;
use super::schema::{self, TEXT};
use crate::shape::{Shape, filled_list, required};
use crate::work::problems::quoted;
use crate::work::{Criterion, Problems};
use lazy_regex::{Lazy, Regex, lazy_regex};
use std::collections::HashSet;
use yoke_core::{message, rules};

const CRITERION: Shape = Shape::Open(&[&[
    required("id", TEXT),
    required("text", TEXT),
    required("verify", filled_list(&TEXT)),
]]);

static TEST_COMMAND: Lazy<Regex> = lazy_regex!(
    r"(?xi-u)^(
        (npm|pnpm|yarn|bun)\s+(run\s+)?(test|check|verify)(:[a-z0-9._-]+)?
      | npx\s+(vitest|jest|playwright|cypress) | vitest | jest | pytest | phpunit | python\s+-m\s+pytest
      | (cargo|go|dotnet|mvn|mvnw|gradle|gradlew|mix|swift|xcodebuild)\s+test
      | bundle\s+exec\s+(rspec|rails\s+test) | bin/rails\s+test | vendor/bin/phpunit
    )(\s|$)"
);
static UNDECIDED: Lazy<Regex> =
    lazy_regex!(r"(?i-u)\b(tbd|todo|to be decided|decide later)\b|\?\?\?");

/// As far as they can be read. A story with a fault in them cannot be bound to.
pub(super) fn criteria(story: &Node) -> Vec<Criterion> {
    let mut criteria = Vec::new();
    for (node, position) in story.items_at("acceptance").iter().zip(1u32..) {
        criteria.push(Criterion {
            id: node
                .text_at("id")
                .map_or(position.to_string(), str::to_owned),
            text: node
                .text()
                .or(node.text_at("text"))
                .unwrap_or_default()
                .trim()
                .to_owned(),
            verify: node
                .texts_at("verify")
                .map(|(command, _)| command.trim().to_owned())
                .collect(),
            manual: Vec::new(),
        });
    }
    criteria
}

pub(super) fn lint(list: &Node, require_criteria: bool, problems: &mut Problems) {
    lint_count(list, problems);
    let mut ids = HashSet::new();
    for criterion in list.items() {
        lint_shape(criterion, problems);
        lint_text(criterion, require_criteria, problems);
        let Some(id) = criterion.text_at("id").filter(|id| !id.trim().is_empty()) else {
            continue;
        };
        if !is_criterion_id(id) {
            let message = message!(
                "prd-criterion-id",
                "{id} is no valid criterion id; use letters, digits, `.`, `_` and `-`, and start with a letter or digit",
                id = quoted(id)
            );
            problems.add(rules::PRD_CRITERION_ID, criterion.line, message);
        } else if !ids.insert(id) {
            let message = message!(
                "prd-criterion-id-twice",
                "two criteria have the id {id}; rename one",
                id = quoted(id)
            );
            problems.add(rules::PRD_CRITERION_ID, criterion.line, message);
        }
        for (command, line) in criterion.texts_at("verify") {
            if !command.trim().is_empty() {
                lint_command(id, command.trim(), line, problems);
            }
        }
    }
}

/// The number is a rule for criteria with commands, and only advice for plain ones.
fn lint_count(list: &Node, problems: &mut Problems) {
    let count = list.items().len();
    let has_commands = list
        .items()
        .iter()
        .any(|criterion| criterion.get("verify").is_some());
    let (rule, message) = match count {
        2..=5 => return,
        0 => (
            rules::PRD_NO_CRITERIA,
            message!(
                "prd-no-criteria",
                "`acceptance` is empty; say what must hold once the story is done"
            ),
        ),
        _ if has_commands => (
            rules::PRD_CRITERIA_COUNT,
            message!(
                "prd-criteria-count",
                "`acceptance` has {count} of the 2 to 5 criteria that fit one story; add one, or split the story",
                count
            ),
        ),
        _ => (
            rules::PRD_ADVICE_CRITERIA,
            message!(
                "prd-advice-criteria",
                "`acceptance` has {count} of the 2 to 5 criteria that fit one story",
                count
            ),
        ),
    };
    problems.add(rule, list.line, message);
}

fn lint_shape(criterion: &Node, problems: &mut Problems) {
    let shape = match criterion.entries() {
        [(key, _)] if !["id", "text", "verify"].contains(&key.as_str()) => {
            let message = message!(
                "prd-criterion-colon",
                "the colon after {key} makes this criterion a map; put it in quotes",
                key = quoted(key)
            );
            return problems.add(rules::PRD_FIELD, criterion.line, message);
        }
        [] => TEXT,
        _ => CRITERION,
    };
    schema::check(shape, rules::PRD_FIELD, "acceptance[]", criterion, problems);
}

fn lint_text(criterion: &Node, require_criteria: bool, problems: &mut Problems) {
    if require_criteria && let Some(text) = criterion.text() {
        let message = message!(
            "prd-plain-criterion",
            "{text} is plain text, but `verify.requireCriteria` is on; give it an `id`, a `text` and `verify` commands",
            text = quoted(text)
        );
        problems.add(rules::PRD_PLAIN_CRITERION, criterion.line, message);
    }
    let node = criterion.get("text").unwrap_or(criterion);
    if let Some(word) = node.text().and_then(|text| UNDECIDED.find(text)) {
        let message = message!(
            "prd-undecided",
            "a criterion says {word}; decide it, or use another word",
            word = quoted(word.as_str())
        );
        problems.add(rules::PRD_UNDECIDED, node.line, message);
    }
}

fn is_criterion_id(id: &str) -> bool {
    id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

fn lint_command(id: &str, command: &str, line: u32, problems: &mut Problems) {
    let shown = quoted(command);
    // An operator could hide a failure, as in `pytest || true`.
    if command.contains(['&', ';', '|', '<', '>', '`', '\r', '\n']) || command.contains("$(") {
        let message = message!(
            "prd-verify-shell",
            "{command} uses the shell's operators; list each command on its own",
            command = shown
        );
        problems.add(rules::PRD_VERIFY_SHELL, line, message);
    }
    if !TEST_COMMAND.is_match(command) {
        let message = message!(
            "prd-verify-runner",
            "{command} runs no known test runner; start it like `npm test`, `pytest` or `cargo test`",
            command = shown
        );
        problems.add(rules::PRD_VERIFY_RUNNER, line, message);
    }
    if !letters_and_digits(command).contains(&letters_and_digits(id)) {
        let message = message!(
            "prd-verify-target",
            "{command} does not name its criterion; select the test by {id}",
            command = shown,
            id = quoted(id)
        );
        problems.add(rules::PRD_VERIFY_TARGET, line, message);
    }
}

/// A test's name cannot hold an id's punctuation, and may have another letter case.
fn letters_and_digits(text: &str) -> String {
    text.to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "")
}
