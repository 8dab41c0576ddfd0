//! The rules for one story.

use super::acceptance;
use super::node::Node;
use super::schema::{self, NUMBER, SHA256, TEXT, TEXTS};
use crate::shape::Shape::{self, Any, Bool, Closed, OneOf, Open, Text};
use crate::shape::{list, optional, required};
use crate::work::Problems;
use crate::work::problems::quoted;
use yoke_core::{message, rules};

const LEVEL: Shape = OneOf(&["low", "medium", "high"]);
const ASSESSMENT: Shape = Closed(&[&[
    required(
        "taskClass",
        OneOf(&["mechanical", "implementation", "debugging", "architecture"]),
    ),
    required("difficulty", LEVEL),
    required("uncertainty", LEVEL),
    required("risk", LEVEL),
    required("scope", LEVEL),
    required("testability", LEVEL),
    required("reason", Text(1000)),
    required("approach", Text(4000)),
]]);
const REFERENCE: Shape = Open(&[&[
    required("name", TEXT),
    required("source", TEXT),
    required("kind", OneOf(&["url", "file", "command"])),
    optional("digest", TEXT),
]]);
const QUALITY: Shape = Open(&[&[
    required("reference", REFERENCE),
    required(
        "candidate",
        Open(&[&[required(
            "kind",
            OneOf(&["screenshots", "files", "command-output", "benchmark"]),
        )]]),
    ),
    required("rubric", TEXT),
    optional("policy", OneOf(&["blocking", "advisory"])),
]]);
const STORY: Shape = Open(&[&[
    required("id", TEXT),
    required("title", TEXT),
    required("priority", NUMBER),
    required("acceptance", list(&Any)),
    required("passes", Bool),
    optional("needs", TEXTS),
    optional("area", TEXT),
    optional("agent", TEXT),
    optional("writes", TEXTS),
    optional("sourceChange", TEXT),
    optional("quality", QUALITY),
    optional("assessment", ASSESSMENT),
    optional("assessmentFor", SHA256),
    optional("requirementsFor", SHA256),
]]);
const CANDIDATE_FILES: Shape = Open(&[&[required("paths", TEXTS)]]);
const CANDIDATE_COMMAND: Shape = Open(&[&[required("command", TEXT)]]);
const AGENTS: [&str; 8] = [
    "claude", "codex", "gemini", "qwen", "opencode", "kilo", "pi", "hermes",
];

/// `source` is the text of the whole PRD, and `require_criteria` the setting of that name.
pub(super) fn lint(story: &Node, source: &str, require_criteria: bool, problems: &mut Problems) {
    schema::check(STORY, rules::PRD_FIELD, "", story, problems);
    if let Some(candidate) = story
        .get("quality")
        .and_then(|quality| quality.get("candidate"))
    {
        let shape = match candidate.text_at("kind") {
            Some("screenshots" | "files") => CANDIDATE_FILES,
            Some("command-output" | "benchmark") => CANDIDATE_COMMAND,
            _ => Any,
        };
        schema::check(
            shape,
            rules::PRD_FIELD,
            "quality.candidate",
            candidate,
            problems,
        );
    }
    if let Some(passes) = story.get("passes")
        && passes.flag() == Some(false)
        && passes.flag_span(source).is_none()
    {
        let message = message!(
            "prd-shared-passes",
            "`passes` is shared through a YAML anchor, so it cannot be set; write `passes: false` here"
        );
        problems.add(rules::PRD_FIELD, passes.line, message);
    }
    if let Some(agent) = story.get("agent")
        && agent.text().is_some_and(|name| !AGENTS.contains(&name))
    {
        let message = message!(
            "prd-unknown-agent",
            "`agent` is none of {agents}; check its spelling",
            agents = AGENTS.join(", ")
        );
        problems.add(rules::PRD_AGENT, agent.line, message);
    }
    if let Some(list) = story.get("acceptance")
        && list.is_list()
    {
        acceptance::lint(list, require_criteria, problems);
    }
    for (entry, line) in story.texts_at("writes") {
        // The shape has reported a blank one.
        if !entry.trim().is_empty() && !is_path(entry) {
            let message = message!(
                "prd-writes",
                "`writes` holds {entry}; name a file or folder from the root, with no glob, `.` or `..`",
                entry = quoted(entry)
            );
            problems.add(rules::PRD_WRITES, line, message);
        }
    }
}

/// A file, or a folder: `dir`, `dir/`, `dir/**`, `/dir/**` or `./dir/**`.
fn is_path(entry: &str) -> bool {
    let entry = entry.replace('\\', "/");
    let path = match entry.strip_suffix("/**") {
        Some(folder) => folder
            .strip_prefix("./")
            .or(folder.strip_prefix('/'))
            .unwrap_or(folder),
        None => entry.strip_suffix('/').unwrap_or(&entry),
    };
    path.trim() == path
        && !path.contains([
            '\0', '\r', '\n', ':', '*', '?', '<', '>', '|', '[', ']', '{', '}',
        ])
        && path
            .split('/')
            .all(|segment| !matches!(segment, "" | "." | ".."))
}

#[cfg(test)]
mod tests {
    use super::is_path;

    #[test]
    fn a_folder_has_several_spellings_and_a_glob_has_none() {
        for entry in ["dir", "dir/", "dir/**", "/dir/**", "./dir/**"] {
            assert!(is_path(entry), "{entry}");
        }
        for entry in [
            "**",
            "/**",
            "./**",
            "../dir/**",
            "d*/**",
            "dir/**/a",
            "//dir/**",
        ] {
            assert!(!is_path(entry), "{entry}");
        }
    }
}
