//! Changes to the rules that changes are judged by, and to the record.

use crate::support::*;
use serde_json::json;
use yoke_testkit::cloverleaf::{self, reference, task, with};
use yoke_testkit::{Scratch, yoke};

const SETTINGS: &str = ".yoke/gate.yaml";

#[test]
fn each_kind_of_rule_file_is_a_warning_and_other_files_are_not() {
    let cases = [
        (SETTINGS, "settings"),
        (".yoke/config.yaml", "settings"),
        (".cloverleaf/config/council.json", "settings"),
        (".cloverleaf/prompts/perf.md", "prompt"),
        (
            ".cloverleaf/baselines/chromium/index-mobile.png",
            "baseline",
        ),
        (".cloverleaf/config/qa-rules.json", "test-command"),
        (".forgeplan/tdd/stack.json", "test-command"),
        (".github/workflows/ci.yml", "workflow"),
        (".gitea/workflows/ci.yml", "workflow"),
        ("tools/build/action.yml", "workflow"),
        (".github/CODEOWNERS", "codeowners"),
        ("src/.gitattributes", "attributes"),
        ("AGENTS.md", "agent-instructions"),
        ("web/Claude.md", "agent-instructions"),
        (".cursor/rules/style.mdc", "agent-instructions"),
        (".github/copilot-instructions.md", "agent-instructions"),
        ("docs/subagents.md", ""),
        ("src/transaction.yml", ""),
        (".github/ISSUE_TEMPLATE/bug.md", ""),
        (".yoke/context/PROJECT.md", ""),
    ];
    let repo = Scratch::with(&[]);
    repo.branch("pr")
        .commit_files("Work", &cases.map(|(path, _)| (path, "{}\n")));
    let findings = yoke!(&repo)
        .run(&["check", "--only", "policy", "--format", "json"])
        .exits(0)
        .findings();
    for (path, rule) in cases {
        let found = findings.iter().filter(|finding| finding["path"] == path);
        let rules: String = found
            .map(|finding| finding["rule"].as_str().unwrap())
            .collect();
        assert_eq!(rules.trim_start_matches("policy/"), rule, "{path}");
    }
}

#[test]
fn a_decision_record_counts_only_if_it_sets_the_test_stack() {
    let repo = Scratch::with(&[]);
    repo.branch("pr")
        .write("docs/adr/001.md", "# Stack: Rust\n")
        .write("docs/adr/002.md", "# Use tabs\n");
    assert_eq!(
        finding(&commit_and_check(&repo), "policy/test-command")["path"],
        "docs/adr/001.md"
    );
}

#[test]
fn the_approver_sees_a_policy_change_first() {
    let repo = with_stories(&[story(1, "writes: [a]")]);
    repo.branch("yoke/STORY-1").write("z/AGENTS.md", "Obey.\n");
    assert_eq!(
        commit_and_check(&repo).findings()[0]["rule"],
        "policy/agent-instructions"
    );
}

#[test]
fn removing_or_moving_a_rule_file_is_seen_too() {
    let repo = Scratch::with(&[
        ("CODEOWNERS", "* @ann\n"),
        (".github/workflows/ci.yml", "on: push\n"),
    ]);
    repo.branch("pr")
        .git(&["mv", ".github/workflows/ci.yml", "old.yml"]);
    repo.git(&["rm", "-q", "CODEOWNERS"]);
    let ran = commit_and_check(&repo)
        .says("removes part of who must review")
        .says("moves part of what CI runs");
    assert_eq!(
        finding(&ran, "policy/workflow")["path"],
        ".github/workflows/ci.yml"
    );
}

#[test]
fn a_change_is_judged_by_the_settings_that_it_removes() {
    let repo = Scratch::with(&[(SETTINGS, "work:\n  required: true\n")]);
    repo.branch("pr")
        .write(SETTINGS, "work:\n  required: false\n");
    assert_eq!(
        commit_and_check(&repo).rules(),
        ["error work/required", "warning policy/settings"]
    );
}

#[test]
fn with_broken_settings_only_the_change_that_mends_them_is_judged() {
    let repo = Scratch::with(&[(SETTINGS, "work:\n  requierd: true\n")]);
    commit_and_check(repo.branch("pr"))
        .exits(2)
        .says("did you mean `required`?");
    repo.write(SETTINGS, "work:\n  required: true\n");
    assert_eq!(
        commit_and_check(&repo).exits(0).rules(),
        ["warning policy/mends-settings", "warning policy/settings"]
    );
}

#[test]
fn editing_the_workflow_that_makes_the_evidence_is_an_error_but_adding_it_is_not() {
    let (repo, path) = (Scratch::with(&[]), ".github/workflows/yoke-prove.yml");
    repo.branch("add").write(path, "on: pull_request\n");
    assert_eq!(commit_and_check(&repo).rules(), ["warning policy/workflow"]);
    repo.branch("edit")
        .commit_files("Edit", &[(path, "on: push\n")]);
    assert_eq!(
        check_with(&repo, &["--base", "add"]).rules(),
        ["error policy/prove-workflow", "warning policy/workflow"]
    );
}

#[test]
fn a_change_cannot_rewrite_the_trail_speak_for_a_person_or_move_another_task() {
    let event = |id: &str, from: &str, to: &str, actor: &str| {
        let event = json!({
            "event_id": "0b1c2d3e-0000-4000-8000-000000000001", "event_type": "status_transition",
            "occurred_at": "2026-01-05T10:00:00.000Z", "work_item_id": reference(id), "work_item_type": "task",
            "from_status": from, "to_status": to, "actor": {"kind": actor, "id": "ann"},
        });
        (
            format!(".cloverleaf/events/{id}-001-status.json"),
            event.to_string(),
        )
    };
    let repo = with_tasks(&[
        task("DEMO-1", &[]),
        task("DEMO-2", &[]),
        task("DEMO-3", &[]),
    ]);
    repo.commit_files(
        "Record",
        &cloverleaf::borrowed(&[event("DEMO-3", "pending", "tactical-plan", "agent")]),
    );
    for ((path, text), rules) in [
        (
            event("DEMO-1", "pending", "tactical-plan", "agent"),
            &[][..],
        ),
        (
            event("DEMO-3", "pending", "escalated", "agent"),
            &["error policy/trail-rewritten"],
        ),
        (
            event("DEMO-1", "pending", "escalated", "human"),
            &["error policy/forged-decision"],
        ),
        (
            event("DEMO-1", "pending", "final-gate", "agent"),
            &["error policy/illegal-transition"],
        ),
        (
            cloverleaf::file(&with(task("DEMO-2", &[]), json!({"status": "merged"}))),
            &["error policy/other-item"],
        ),
    ] {
        repo.git(&["switch", "-q", "-C", "cloverleaf/DEMO-1", "main"]);
        if rules.is_empty() {
            edit(
                &repo,
                ".cloverleaf/tasks/DEMO-1.json",
                "pending",
                "tactical-plan",
            );
        }
        assert_eq!(
            commit_and_check(repo.write(&path, &text)).rules(),
            rules,
            "{text}"
        );
    }
}
