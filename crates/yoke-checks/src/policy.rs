//! Shows the approver where a change edits the rules that changes are judged by, and stops one that
//! edits the record.

use super::scope::located;
use super::work::only_plans;
use super::{CheckInput, cloverleaf};
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use yoke_core::change::{FileChange, Snapshot};
use yoke_core::domain::{CheckResult, Finding};
use yoke_core::input;
use yoke_plans::source::herder::{self, Status};
use yoke_plans::source::prd::{self, Prd, Story};
use yoke_plans::work::Progress;

/// A kind of file that holds rules. Patterns are lower case, and match at the end of a path; one that
/// starts with `/` matches from the root, and one that ends with `/` is a folder.
struct Kind {
    rule: &'static str,
    what: &'static str,
    patterns: &'static [&'static str],
}

const TESTS: Kind = Kind {
    rule: "policy/test-command",
    what: "how the tests are run",
    patterns: &[
        ".forgeplan/tdd/stack.json",
        "/.cloverleaf/config/qa-rules.json",
    ],
};
const KINDS: [Kind; 8] = [
    Kind {
        rule: "policy/prompt",
        what: "the prompts of the review council",
        patterns: &["/.cloverleaf/prompts/"],
    },
    Kind {
        rule: "policy/baseline",
        what: "the screenshots that pages must match",
        patterns: &["/.cloverleaf/baselines/"],
    },
    TESTS,
    Kind {
        rule: "policy/settings",
        what: "the gate's settings",
        patterns: &["/.cloverleaf/config/", "/.yoke/"],
    },
    Kind {
        rule: "policy/workflow",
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
    Kind {
        rule: "policy/codeowners",
        what: "who must review",
        patterns: &["codeowners"],
    },
    Kind {
        rule: "policy/attributes",
        what: "how git shows and merges files",
        patterns: &[".gitattributes"],
    },
    Kind {
        rule: "policy/agent-instructions",
        what: "what coding agents are told or allowed to do",
        patterns: &[
            "agents.md",
            "agent.md",
            "agents.override.md",
            "claude.md",
            "claude.local.md",
            "gemini.md",
            "qwen.md",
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

/// A decision record's title stands within this many lines of its start.
const TITLE_LINES: usize = 40;

pub fn check(case: &CheckInput) -> Result<Option<CheckResult>> {
    let mut findings = cloverleaf::tampering(case)?;
    findings.extend(statuses(case)?);
    let mut warnings: Vec<_> = case
        .change
        .files
        .iter()
        .filter_map(|file| warning(case, file))
        .collect();
    if !warnings.is_empty() {
        let folded = folded(case);
        warnings.retain(|warning| {
            warning
                .path
                .as_ref()
                .is_none_or(|path| !folded.contains(path))
        });
    }
    findings.extend(warnings);
    Ok(Some(CheckResult::ran("policy", findings)))
}

/// The changed files that hold exactly what the trail has for the base, as `yoke state fold` writes them.
pub(super) fn folded(case: &CheckInput) -> HashSet<String> {
    let matches = |(path, bytes): &(String, Vec<u8>)| {
        case.change.file(path).is_some()
            && case
                .change
                .after
                .bytes(path, bytes.len())
                .ok()
                .flatten()
                .as_ref()
                == Some(bytes)
    };
    case.trail
        .unfolded()
        .into_iter()
        .filter(matches)
        .map(|(path, _)| path)
        .collect()
}

fn warning(case: &CheckInput, file: &FileChange) -> Option<Finding> {
    let by_name = [file.path()]
        .into_iter()
        .chain(file.renamed_from())
        .find_map(|path| Some((path, kind_of(path)?)));
    let (path, kind) =
        by_name.or_else(|| decides_stack(case, file).then(|| (file.path(), &TESTS)))?;
    let verb = match (&file.old, &file.new) {
        (None, _) => "adds to",
        (_, None) => "removes part of",
        _ if file.renamed_from().is_some() => "moves part of",
        _ => "edits",
    };
    let message = format!(
        "this {verb} {}; it applies once merged, so read it before you approve",
        kind.what
    );
    Some(located(
        case,
        path,
        Finding::warning(kind.rule, message).keyed(&file.digest),
    ))
}

/// Whether `path` is among the files that changes are judged by, or that instruct agents.
pub fn holds_rules(path: &str) -> bool {
    kind_of(path).is_some()
}

fn kind_of(path: &str) -> Option<&'static Kind> {
    let path = format!("/{}", path.to_lowercase());
    // A link or a submodule in a folder's place stands for all that is in it.
    let inside = format!("{path}/");
    let matches = |pattern: &&str| match (pattern.starts_with('/'), pattern.ends_with('/')) {
        (true, true) => inside.starts_with(pattern) || pattern.starts_with(&inside),
        (true, false) => path == *pattern,
        (false, true) => inside
            .match_indices(pattern)
            .any(|(at, _)| inside[..at].ends_with('/')),
        (false, false) => path
            .strip_suffix(pattern)
            .is_some_and(|folder| folder.ends_with('/')),
    };
    let is_state = path != "/.yoke" && NOT_SETTINGS.iter().any(matches);
    KINDS.iter().find(|kind| {
        kind.patterns.iter().any(matches) && !(is_state && kind.rule == "policy/settings")
    })
}

/// Whether either version of the file is a decision record titled `Stack: …`.
fn decides_stack(case: &CheckInput, file: &FileChange) -> bool {
    let is_record = |files: &Snapshot, path: &str| {
        let lower = path.to_lowercase();
        let filed = [".forgeplan/", "adr", "decision"]
            .iter()
            .any(|word| lower.contains(word))
            && lower.ends_with(".md");
        let bytes = filed
            .then(|| files.bytes(path, input::MAX_FILE).ok().flatten())
            .flatten()
            .unwrap_or_default();
        let is_title = |line: String| {
            (line.starts_with('#') || line.starts_with("title:")) && line.contains("stack:")
        };
        input::decode(&bytes)
            .lines()
            .take(TITLE_LINES)
            .map(str::to_lowercase)
            .any(is_title)
    };
    file.old
        .iter()
        .any(|old| is_record(&case.change.before, &old.path))
        || file
            .new
            .iter()
            .any(|new| is_record(&case.change.after, &new.path))
}

/// Stories and Herder plans whose status the change edits, though they are not its own and the trail
/// does not say so. A story that turns to passing is the PRD check's.
fn statuses(case: &CheckInput) -> Result<Vec<Finding>> {
    let (before, after) = (&case.change.before, &case.change.after);
    let recorded: HashMap<_, _> = case
        .work
        .items
        .iter()
        .map(|item| (&item.id, item.progress))
        .collect();
    let is_foreign = |id: &String, now| {
        recorded.get(id) != Some(&now) && case.item().is_none_or(|own| own.id != *id)
    };
    let refuse = |change: String| {
        Finding::error(
            "policy/status",
            format!("{change}, but this change is not its work; undo that"),
        )
    };
    let mut findings = Vec::new();
    if case.change.file(prd::PATH).is_some() {
        let old = Prd::load(before)?.unwrap_or_default().into_items();
        let passed: HashSet<_> = old
            .iter()
            .filter(|item| item.progress == Progress::Done)
            .map(|item| &item.id)
            .collect();
        for Story {
            item, passes_line, ..
        } in Prd::load(after)?.unwrap_or_default().stories
        {
            if item.document["passes"] == false
                && passed.contains(&item.id)
                && is_foreign(&item.id, item.progress)
            {
                findings.push(
                    refuse(format!("story {} no longer passes", item.id))
                        .at(prd::PATH, passes_line),
                );
            }
        }
    }
    let index = format!("{}/{}", case.work.plan_dir, herder::INDEX);
    if case.change.file(&index).is_some() {
        let old: HashMap<_, _> = herder::statuses(before, &case.work.plan_dir)?
            .into_iter()
            .map(|(id, status, _)| (id, status))
            .collect();
        for (id, status, line) in herder::statuses(after, &case.work.plan_dir)? {
            if !is_foreign(&id, status.progress()) {
                continue;
            }
            let change = match old.get(&id) {
                // A reworked plan has to reach the base unbound, or its merge would complete it.
                Some(Status::Blocked)
                    if status == Status::Todo && case.item().is_none() && only_plans(case) =>
                {
                    let message = format!(
                        "plan {id} is no longer BLOCKED; check that what blocked it is settled"
                    );
                    findings.push(Finding::warning("policy/unblocked", message).at(&index, line));
                    continue;
                }
                Some(was) if *was != status => {
                    format!("plan {id} goes from {} to {}", was.name(), status.name())
                }
                None if status == Status::Done && !old.is_empty() => {
                    format!("plan {id} arrives as DONE")
                }
                _ => continue,
            };
            findings.push(refuse(change).at(&index, line));
        }
    }
    Ok(findings)
}
