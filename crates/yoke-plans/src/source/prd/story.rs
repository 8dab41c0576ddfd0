//! The rules for one story.

use super::node::{Body, Node};
use super::schema::Shape::{self, Any, Exactly, Flag, List, Map, Number, OneOf, Sha256, Text};
use super::schema::{MANY, TEXT, TEXTS};
use crate::work::problems::quoted;
use crate::work::{Criterion, Problems};
use regex::Regex;
use std::collections::HashSet;
use std::sync::LazyLock;
use yoke_core::domain::Severity;

const LEVEL: Shape = OneOf(&["low", "medium", "high"]);
const ASSESSMENT: Shape = Exactly(&[
    (
        "taskClass",
        OneOf(&["mechanical", "implementation", "debugging", "architecture"]),
    ),
    ("difficulty", LEVEL),
    ("uncertainty", LEVEL),
    ("risk", LEVEL),
    ("scope", LEVEL),
    ("testability", LEVEL),
    ("reason", Text(1000)),
    ("approach", Text(4000)),
]);
const REFERENCE: Shape = Map(&[
    ("name", TEXT),
    ("source", TEXT),
    ("kind", OneOf(&["url", "file", "command"])),
    ("digest?", TEXT),
]);
const QUALITY: Shape = Map(&[
    ("reference", REFERENCE),
    (
        "candidate",
        Map(&[(
            "kind",
            OneOf(&["screenshots", "files", "command-output", "benchmark"]),
        )]),
    ),
    ("rubric", TEXT),
    ("policy?", OneOf(&["blocking", "advisory"])),
]);
const CRITERION: Shape = Map(&[
    ("id", TEXT),
    ("text", TEXT),
    ("verify", List(&TEXT, 1, MANY)),
]);
const STORY: Shape = Map(&[
    ("id", TEXT),
    ("title", TEXT),
    ("priority", Number),
    ("acceptance", List(&Any, 0, MANY)),
    ("passes", Flag),
    ("needs?", TEXTS),
    ("area?", TEXT),
    ("agent?", TEXT),
    ("writes?", TEXTS),
    ("sourceChange?", TEXT),
    ("quality?", QUALITY),
    ("assessment?", ASSESSMENT),
    ("assessmentFor?", Sha256),
    ("requirementsFor?", Sha256),
]);
const AGENTS: [&str; 8] = [
    "claude", "codex", "gemini", "qwen", "opencode", "kilo", "pi", "hermes",
];

static TEST_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi-u)^(
        (npm|pnpm|yarn|bun)\s+(run\s+)?(test|check|verify)(:[a-z0-9._-]+)?
      | npx\s+(vitest|jest|playwright|cypress) | vitest | jest | pytest | phpunit | python\s+-m\s+pytest
      | (cargo|go|dotnet|mvn|mvnw|gradle|gradlew|mix|swift|xcodebuild)\s+test
      | bundle\s+exec\s+(rspec|rails\s+test) | bin/rails\s+test | vendor/bin/phpunit
    )(\s|$)";
    Regex::new(pattern).expect("a fixed pattern")
});
static UNDECIDED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)\b(tbd|todo|to be decided|decide later)\b|\?\?\?").expect("a fixed pattern")
});

/// `strict` is `verify.requireCriteria`.
pub(super) fn lint(story: &Node, source: &str, strict: bool, problems: &mut Problems) {
    STORY.check("prd/field", "", story, problems);
    if let Some(candidate) = story
        .get("quality")
        .and_then(|quality| quality.get("candidate"))
    {
        let shape = match candidate.text_at("kind") {
            Some("screenshots" | "files") => Map(&[("paths", TEXTS)]),
            Some("command-output" | "benchmark") => Map(&[("command", TEXT)]),
            _ => Any,
        };
        shape.check("prd/field", "quality.candidate", candidate, problems);
    }
    if let Some(passes) = story
        .get("passes")
        .filter(|node| node.scalar() == false && node.flag_span(source).is_none())
    {
        let message = "`passes` is shared through a YAML anchor, so it cannot be set; write `passes: false` here";
        problems.error("prd/field", passes.line, message);
    }
    if let Some(agent) = story
        .get("agent")
        .filter(|agent| agent.text().is_some_and(|name| !AGENTS.contains(&name)))
    {
        let message = format!(
            "`agent` is none of {}; check its spelling",
            AGENTS.join(", ")
        );
        problems.add(Severity::Warning, "prd/agent", agent.line, message);
    }
    if let Some(list) = story
        .get("acceptance")
        .filter(|list| matches!(list.body, Body::List(_)))
    {
        acceptance(list, strict, problems);
    }
    for (entry, line) in story
        .texts_at("writes")
        .filter(|(entry, _)| !entry.trim().is_empty() && !is_path(entry))
    {
        let remedy = "name a file or folder from the root, with no glob, `.` or `..`";
        problems.error(
            "prd/writes",
            line,
            format!("`writes` holds {}; {remedy}", quoted(entry)),
        );
    }
}

fn acceptance(list: &Node, strict: bool, problems: &mut Problems) {
    let count = list.items().len();
    if count == 0 {
        problems.error(
            "prd/no-criteria",
            list.line,
            "`acceptance` is empty; say what must hold once the story is done",
        );
    } else if !(2..=5).contains(&count) {
        let message = format!("`acceptance` has {count} of the 2 to 5 criteria that fit one story");
        if list
            .items()
            .iter()
            .any(|criterion| criterion.get("verify").is_some())
        {
            problems.error(
                "prd/criteria-count",
                list.line,
                message + "; add one, or split the story",
            );
        } else {
            problems.add(Severity::Info, "prd/advice-criteria", list.line, message);
        }
    }
    let mut ids = HashSet::new();
    for criterion in list.items() {
        let line = criterion.line;
        match criterion.entries() {
            [(key, _)] if !["id", "text", "verify"].contains(&key.as_str()) => {
                let message = format!(
                    "the colon after {} makes this criterion a map; put it in quotes",
                    quoted(key)
                );
                problems.error("prd/field", line, message);
            }
            [] => TEXT.check("prd/field", "acceptance[]", criterion, problems),
            _ => CRITERION.check("prd/field", "acceptance[]", criterion, problems),
        }
        if let Some(text) = criterion.text().filter(|_| strict) {
            let remedy = "give it an `id`, a `text` and `verify` commands";
            let message = format!(
                "{} is plain text, but `verify.requireCriteria` is on; {remedy}",
                quoted(text)
            );
            problems.error("prd/plain-criterion", line, message);
        }
        let text = criterion.get("text").unwrap_or(criterion);
        if let Some(word) = text.text().and_then(|text| UNDECIDED.find(text)) {
            let message = format!(
                "a criterion says {}; decide it, or use another word",
                quoted(word.as_str())
            );
            problems.error("prd/undecided", text.line, message);
        }
        let Some(id) = criterion.text_at("id").filter(|id| !id.trim().is_empty()) else {
            continue;
        };
        let allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        if !id.starts_with(|c: char| c.is_ascii_alphanumeric()) || !id.chars().all(allowed) {
            let remedy = "use letters, digits, `.`, `_` and `-`, and start with a letter or digit";
            problems.error(
                "prd/criterion-id",
                line,
                format!("{} is no valid criterion id; {remedy}", quoted(id)),
            );
        } else if !ids.insert(id) {
            problems.error(
                "prd/criterion-id",
                line,
                format!("two criteria have the id {}; rename one", quoted(id)),
            );
        }
        for (text, line) in criterion
            .texts_at("verify")
            .filter(|(text, _)| !text.trim().is_empty())
        {
            command(id, text.trim(), line, problems);
        }
    }
}

fn command(id: &str, command: &str, line: u32, problems: &mut Problems) {
    let mut refuse =
        |rule, fault: &str| problems.error(rule, line, format!("{} {fault}", quoted(command)));
    if command.contains(['&', ';', '|', '<', '>', '`', '\r', '\n']) || command.contains("$(") {
        refuse(
            "prd/verify-shell",
            "uses the shell's operators; list each command on its own",
        );
    }
    if !TEST_COMMAND.is_match(command) {
        refuse(
            "prd/verify-runner",
            "runs no known test runner; start it like `npm test`, `pytest` or `cargo test`",
        );
    }
    let bare = |text: &str| {
        text.to_lowercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "")
    };
    if !bare(command).contains(&bare(id)) {
        refuse(
            "prd/verify-target",
            &format!(
                "does not name its criterion; select the test by {}",
                quoted(id)
            ),
        );
    }
}

fn is_path(entry: &str) -> bool {
    let path = entry.replace('\\', "/");
    let path = path.strip_suffix('/').unwrap_or(&path);
    path.trim() == path
        && !path.contains([
            '\0', '\r', '\n', ':', '*', '?', '<', '>', '|', '[', ']', '{', '}',
        ])
        && path
            .split('/')
            .all(|segment| !matches!(segment, "" | "." | ".."))
}

pub(super) fn criteria(story: &Node) -> Vec<Criterion> {
    let criterion = |(position, node): (usize, &Node)| Criterion {
        id: node
            .text_at("id")
            .map_or_else(|| (position + 1).to_string(), str::to_owned),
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
    };
    story
        .items_at("acceptance")
        .iter()
        .enumerate()
        .map(criterion)
        .collect()
}
