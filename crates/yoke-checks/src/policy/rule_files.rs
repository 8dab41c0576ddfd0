//! The files that changes are judged by, or that instruct agents.

use yoke_core::change::Snapshot;
use yoke_core::input;
use yoke_core::rules::{self, Rule};

/// One kind of file that holds rules. Patterns are lower case, and match at the end of a path; one
/// that starts with `/` matches from the root, and one that ends with `/` is a folder.
pub(super) struct RuleFiles {
    pub rule: Rule,
    /// Completes "this edits …".
    pub what: &'static str,
    patterns: &'static [&'static str],
}

pub(super) const TEST_COMMAND: RuleFiles = RuleFiles {
    rule: rules::POLICY_TEST_COMMAND,
    what: "how the tests are run",
    patterns: &[
        ".forgeplan/tdd/stack.json",
        "/.cloverleaf/config/qa-rules.json",
    ],
};
pub(super) const SETTINGS: RuleFiles = RuleFiles {
    rule: rules::POLICY_SETTINGS,
    what: "the gate's settings",
    patterns: &["/.cloverleaf/config/", "/.yoke/"],
};
pub(super) const HOOKS: RuleFiles = RuleFiles {
    rule: rules::POLICY_HOOKS,
    what: "the hooks that hold coding agents to the gate",
    patterns: &[
        "/.claude/settings.json",
        "/.codex/hooks.json",
        "/.cursor/hooks.json",
        "/.gemini/settings.json",
        "/.github/hooks/",
    ],
};
const KINDS: [RuleFiles; 8] = [
    RuleFiles {
        rule: rules::POLICY_PROMPT,
        what: "the prompts of the review council",
        patterns: &["/.cloverleaf/prompts/"],
    },
    RuleFiles {
        rule: rules::POLICY_BASELINE,
        what: "the screenshots that pages must match",
        patterns: &["/.cloverleaf/baselines/"],
    },
    TEST_COMMAND,
    SETTINGS,
    RuleFiles {
        rule: rules::POLICY_WORKFLOW,
        what: "what CI runs",
        patterns: &[
            "/.github/workflows/",
            "/.github/actions/",
            "/.gitea/workflows/",
            "/.gitea/actions/",
            "/.forgejo/workflows/",
            "/.forgejo/actions/",
            "action.yml",
            "action.yaml",
        ],
    },
    RuleFiles {
        rule: rules::POLICY_CODEOWNERS,
        what: "who must review",
        patterns: &["codeowners"],
    },
    RuleFiles {
        rule: rules::POLICY_ATTRIBUTES,
        what: "how git shows and merges files",
        patterns: &[".gitattributes"],
    },
    RuleFiles {
        rule: rules::POLICY_AGENT_INSTRUCTIONS,
        what: "what coding agents are told or allowed to do",
        patterns: &[
            "agents.md",
            "agent.md",
            "agents.override.md",
            "claude.md",
            "claude.local.md",
            "gemini.md",
            "qwen.md",
            "warp.md",
            "/conventions.md",
            "copilot-instructions.md",
            "opencode.json",
            "opencode.jsonc",
            ".aider.conf.yml",
            ".clinerules",
            ".cursorrules",
            ".windsurfrules",
            ".mcp.json",
            ".agents/",
            ".claude/",
            ".clinerules/",
            ".codex/",
            ".cursor/",
            ".gemini/",
            ".github/agents/",
            ".github/hooks/",
            ".github/instructions/",
            ".github/prompts/",
            ".github/skills/",
            ".junie/",
            ".kilocode/",
            ".kiro/",
            ".opencode/",
            ".pi/",
            ".qwen/",
            ".roo/",
            ".windsurf/",
        ],
    },
];

/// What the story loop keeps in `.yoke/` beside its settings.
const NOT_SETTINGS: [&str; 7] = [
    "/.yoke/prd.yaml",
    "/.yoke/requirements.yaml",
    "/.yoke/plan.md",
    "/.yoke/metrics.jsonl",
    "/.yoke/context/",
    "/.yoke/proof/",
    "/.yoke/.gitignore",
];

/// A decision record's title is within this many lines of its start.
const TITLE_LINES: usize = 40;

pub(super) fn kind_of(path: &str) -> Option<&'static RuleFiles> {
    let path = format!("/{}", path.to_lowercase());
    // Kiro keeps its plans among its settings.
    let path = match path.strip_prefix("/.kiro/specs/") {
        Some(plan) if plan.ends_with(".md") || plan.ends_with("/.config.kiro") => {
            format!("/specs/{plan}")
        }
        _ => path,
    };
    let is_loop_state = path != "/.yoke" && matches_any(&path, &NOT_SETTINGS);
    for kind in &KINDS {
        if is_loop_state && kind.rule == rules::POLICY_SETTINGS {
            continue;
        }
        if matches_any(&path, kind.patterns) {
            return Some(kind);
        }
    }
    None
}

/// `path` is lower case, and starts with `/`.
fn matches_any(path: &str, patterns: &[&str]) -> bool {
    // A link or a submodule in a folder's place counts as all that is in it.
    let as_folder = format!("{path}/");
    for pattern in patterns {
        let matches = match (pattern.starts_with('/'), pattern.ends_with('/')) {
            (true, true) => as_folder.starts_with(pattern) || pattern.starts_with(&as_folder),
            (true, false) => path == *pattern,
            (false, true) => {
                let mut places = as_folder.match_indices(pattern);
                places.any(|(at, _)| as_folder[..at].ends_with('/'))
            }
            (false, false) => {
                let folder = path.strip_suffix(pattern);
                folder.is_some_and(|folder| folder.ends_with('/'))
            }
        };
        if matches {
            return true;
        }
    }
    false
}

/// Whether `path` is an agent's settings file that calls `yoke hook`, or one that cannot be read.
pub(super) fn may_hold_hooks(files: &Snapshot, path: &str) -> bool {
    if !matches_any(&format!("/{path}"), HOOKS.patterns) {
        return false;
    }
    match files.bytes(path, input::MAX_FILE) {
        Ok(bytes) => bytes.is_some_and(|bytes| input::decode(&bytes).contains("yoke hook ")),
        Err(_) => true,
    }
}

/// Whether `path` is a decision record titled `Stack: …`, or one whose title cannot be read.
pub(super) fn may_decide_stack(files: &Snapshot, path: &str) -> bool {
    let lower = path.to_lowercase();
    let folders = [".forgeplan/", "adr", "decision"];
    if !lower.ends_with(".md") || !folders.iter().any(|word| lower.contains(word)) {
        return false;
    }
    let bytes = match files.bytes(path, input::MAX_FILE) {
        Ok(Some(bytes)) => bytes,
        Ok(None) => return false,
        // A link, or too large.
        Err(_) => return true,
    };
    let text = input::decode(&bytes);
    text.lines().take(TITLE_LINES).any(is_stack_title)
}

fn is_stack_title(line: &str) -> bool {
    let line = line.to_lowercase();
    (line.starts_with('#') || line.starts_with("title:")) && line.contains("stack:")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_holds_rules_by_whole_names_in_any_case() {
        for (path, rule) in [
            ("pkg/Claude.md", Some(rules::POLICY_AGENT_INSTRUCTIONS)),
            ("pkg/not-claude.md", None),
            (".github", Some(rules::POLICY_WORKFLOW)),
            ("docs/.github/workflows/ci.yml", None),
            (".yoke/gate.yaml", Some(rules::POLICY_SETTINGS)),
            (".yoke/prd.yaml", None),
            (
                ".yoke/context/AGENTS.md",
                Some(rules::POLICY_AGENT_INSTRUCTIONS),
            ),
        ] {
            assert_eq!(kind_of(path).map(|kind| kind.rule), rule, "{path}");
        }
    }

    #[test]
    fn a_decision_record_that_cannot_be_read_may_decide_the_stack() {
        let folder = tempfile::tempdir().unwrap();
        let files = Snapshot::of_folder(folder.path());
        let padded = format!("# Logging\n{}", " ".repeat(input::MAX_FILE));
        for (text, expected) in [("# Stack: Go", true), ("# Logging", false), (&padded, true)] {
            std::fs::write(folder.path().join("adr-1.md"), text).unwrap();
            assert_eq!(may_decide_stack(&files, "adr-1.md"), expected);
        }
    }
}
