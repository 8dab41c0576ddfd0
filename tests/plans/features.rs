//! Task lists of Spec Kit, OpenSpec and Kiro.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::{Ran, Scratch, yoke};

const TASKS: &str = "specs/001-coupons/tasks.md";
const SPEC: &str = "specs/001-coupons/spec.md";
const SPEC_KIT: [(&str, &str); 2] = [
    (
        TASKS,
        "# Tasks: Coupons\n\n<!--\n- [ ] T000 A sample\n-->\n## Phase 1\n\n\
         - [ ] T001 [P] [US1] Add `github.com/acme/money` and `POST /api/coupons` to src/coupon.py, per data-model.md\n\
         - [ ] T002 [US1] Refuse expired ones in `src/cart.py` (Node.js and/or `cart.total`)\n\
         - [P] marks parallel work\n\n```\n- [ ] T003 An example\n```\n",
    ),
    (
        SPEC,
        "### User Story 1 - Pay less (Priority: P1)\n\n**Acceptance Scenarios**:\n\n\
         1. **Given** a coupon, **When** it is used,\n   **Then** the total falls\n\
         2. **Given** an expired coupon, **Then** it is refused\n\n### Edge Cases\n\n- What if it is free?\n",
    ),
];
const CHANGE: &str = "openspec/changes/add-tax";
const OPENSPEC: [(&str, &str); 2] = [
    (
        "openspec/changes/add-tax/tasks.md",
        "## 1. Tax\n\n- [ ] 1.1 Add `src/tax.py`\n",
    ),
    (
        "openspec/changes/add-tax/specs/tax/spec.md",
        "## ADDED Requirements\n### Requirement: Tax\n#### Scenario: Books are free\n- **WHEN** a book is sold\n- **THEN** no tax is due\n\n\
         ## REMOVED Requirements\n#### Scenario: Flat tax\n",
    ),
];
const KIRO_TASKS: &str = ".kiro/specs/search/tasks.md";
const KIRO: [(&str, &str); 2] = [
    (
        KIRO_TASKS,
        "# Implementation Plan\n\n- [-] 1. Search\n- [ ] 1.1 Index\n  - Write `src/index.ts`\n  - _Requirements: 2.1_\n\
         - [ ]* 2. Fuzz it\n      - [ ] 2.1 Add seeds\n",
    ),
    (
        ".kiro/specs/search/requirements.md",
        "## Glossary\n- **Index**: words\n\n### Requirement 2\n\n**User Story:** I search.\n\n#### Acceptance Criteria\n\n\
         1. WHEN I search THEN it SHALL list:\n   - titles\n1. THE list SHALL be sorted\n",
    ),
];

fn planned() -> Scratch {
    Scratch::with(&[SPEC_KIT, OPENSPEC, KIRO].concat())
}

fn graph(repo: &Scratch) -> Value {
    let graph = yoke!(repo).run(&["plan", "graph", "--format", "json"]);
    let items = graph.exits(0).json()["items"].take();
    let brief = |item: &Value| {
        json!([
            item["id"],
            item["status"],
            item["progress"],
            item["writes"],
            item["criteria"]
        ])
    };
    items.as_array().unwrap().iter().map(brief).collect()
}

fn tick(repo: &Scratch, task: &str) {
    edit(repo, TASKS, &format!("[ ] {task}"), &format!("[x] {task}"));
}

/// Commits what is on disk, with these files, and judges the branch.
fn build(repo: &Scratch, files: &[&str]) -> Ran {
    repo.commit_files(
        "Work",
        &Vec::from_iter(files.iter().map(|path| (*path, "work\n"))),
    );
    check(repo)
}

#[test]
fn each_tools_list_gives_its_tasks_scope_and_criteria_however_it_was_saved() {
    let expected = json!([
        [
            "001-coupons",
            "0 of 2 ticked",
            "pending",
            ["src/cart.py", "src/coupon.py"],
            ["US1.1", "US1.2"]
        ],
        [
            "add-tax",
            "0 of 1 ticked",
            "pending",
            ["src/tax.py"],
            ["books-are-free"]
        ],
        [
            "search",
            "0 of 4 ticked",
            "pending",
            ["src/index.ts"],
            ["2.1", "2.2"]
        ],
    ]);
    let repo = planned();
    assert_eq!(graph(&repo), expected);
    for (path, text) in [SPEC_KIT, OPENSPEC, KIRO].concat() {
        repo.write(
            path,
            format!(
                "\u{feff}{}",
                text.replace('\n', "\r\n").replace("- [", "* [")
            ),
        );
    }
    assert_eq!(graph(&repo), expected);
    yoke!(&repo)
        .run(&["plan", "ready"])
        .exits(0)
        .says("feature/add-tax");
}

#[test]
fn a_feature_is_finished_by_every_required_box_or_by_its_archive() {
    let repo = planned();
    let progress = || Vec::from_iter((0..3).map(|n| graph(&repo)[n][2].clone()));
    tick(&repo, "T001");
    edit(&repo, KIRO_TASKS, "[ ] 1.1", "[X] 1.1");
    assert_eq!(progress(), ["active", "pending", "active"]);
    tick(&repo, "T002");
    edit(&repo, KIRO_TASKS, "[-]", "[x]");
    repo.write("openspec/changes/archive/.gitkeep", "");
    repo.git(&["mv", CHANGE, "openspec/changes/archive/2026-01-02-add-tax"]);
    assert_eq!(progress(), ["done"; 3]);
}

#[test]
fn the_branch_a_task_line_or_a_tick_binds() {
    let bound = |repo: &Scratch| build(repo, &["src/coupon.py"]).json()["task"].clone();
    assert_eq!(bound(planned().branch("001-coupons")), "001-coupons");
    assert_eq!(bound(planned().branch("ann/search")), "search");
    assert_eq!(bound(planned().branch("search-typo")), Value::Null);

    let repo = planned();
    tick(repo.branch("work"), "T001");
    assert_eq!(bound(&repo), "001-coupons");
    assert_eq!(check(&repo).rules(), NOTHING);
    repo.commit_files("More\n\nTask: add-tax", &[("src/tax.py", "tax\n")]);
    check(&repo)
        .exits(1)
        .says("001-coupons in the boxes that it ticks");
}

#[test]
fn another_trackers_task_line_is_only_noted_and_a_slip_is_refused() {
    for (id, expected) in [
        ("JIRA-77", "info work/unknown"),
        ("001-cupons", "error work/unknown"),
    ] {
        let repo = planned();
        repo.branch("work")
            .commit_files(&format!("Work\n\nTask: {id}"), &[("a", "a")]);
        assert_eq!(with_notes(&check(&repo)), [expected]);
    }
}

#[test]
fn several_pull_requests_hold_one_feature() {
    let repo = planned();
    repo.commit_files("Require", &[(".yoke/gate.yaml", "work: {required: true}")]);
    for (task, file) in [("T001", "src/coupon.py"), ("T002", "src/cart.py")] {
        tick(repo.branch(task), task);
        assert_eq!(build(&repo, &[file]).rules(), NOTHING);
        repo.switch("main").git(&["merge", "-q", task]);
    }
    // The branch of a finished feature binds nothing, and so satisfies nothing.
    assert_eq!(
        build(repo.branch("001-coupons"), &["a"]).rules(),
        ["error work/required"]
    );
    check_with(&repo, &["--task", "001-coupons"])
        .exits(1)
        .says("work/finished");
}

#[test]
fn a_plan_in_the_same_change_is_shown_and_grants_nothing() {
    let repo = Scratch::with(&SPEC_KIT);
    tick(&repo, "T001");
    repo.commit_files("Begin", &[(".yoke/gate.yaml", "work: {required: true}")]);
    repo.branch("add-tax").commit_files("Plan", &OPENSPEC);
    assert_eq!(check(&repo).rules(), NOTHING, "a plan alone may merge");
    repo.write(OPENSPEC[0].0, "- [x] 1.1 Change `src/cart.py`\n");
    let ran = build(&repo, &["src/cart.py"])
        .says("the author's own plan")
        .says("a book is sold");
    assert_eq!(
        with_notes(&ran),
        [
            "error scope/contested",
            "error work/required",
            "info work/new-item"
        ]
    );
}

#[test]
fn a_change_cannot_widen_its_scope_and_only_open_tasks_keep_others_out() {
    let repo = planned();
    tick(&repo, "T001");
    repo.commit("Begin");
    assert_eq!(
        build(repo.branch("fix"), &["src/coupon.py"]).rules(),
        NOTHING
    );
    assert_eq!(
        build(&repo, &["src/cart.py"]).rules(),
        ["error scope/contested"]
    );

    repo.switch("main").branch("001-coupons");
    edit(
        &repo,
        TASKS,
        "`src/cart.py`",
        "`src/cart.py`, src/tax.py, src/more.py",
    );
    assert_eq!(
        build(&repo, &["src/coupon.py", "src/tax.py", "src/more.py"]).rules(),
        ["error scope/contested", "warning scope/extension"]
    );
}

#[test]
fn a_tick_needs_a_change_to_a_file_that_its_task_names() {
    let repo = planned();
    tick(repo.branch("work"), "T001");
    tick(&repo, "T002");
    let found = finding(&build(&repo, &["src/coupon.py"]), "work/ticked-not-done");
    assert!(line_of(&repo, &found).contains("T002"));
    check(&repo).exits(0).says("there is no src/cart.py");
    edit(&repo, TASKS, "`src/cart.py`", "the cart");
    build(&repo, &[]).says("there is no src/cart.py");
    assert_eq!(build(&repo, &["src/cart.py"]).rules(), NOTHING);

    let repo = planned();
    repo.commit_files("Code", &[("src/cart.py", "old\n")]);
    tick(repo.branch("only-ticks"), "T002");
    build(&repo, &[]).says("does not touch src/cart.py");
    repo.git(&["rm", "-q", "src/cart.py"]);
    assert_eq!(
        build(&repo, &[]).rules(),
        NOTHING,
        "a task may remove its file"
    );
}

#[test]
fn a_file_that_the_program_writes_or_that_was_to_go_is_not_missed() {
    for (task, expected) in [
        ("Write `config.json` and `out/log.txt` in src/a.py", 0),
        ("Remove src/old.py", 0),
        ("Run `tests/old.py`", 0),
        ("Describe it in README.md", 1),
        ("Add src/a.py and `src/a.json`", 1),
        ("Add src/a.py and `spec/a.py`", 1),
    ] {
        let list = |mark| format!("- [{mark}] T001 {task}\n");
        let repo = Scratch::with(&[(TASKS, &list(" ")), ("tests/old.py", ""), ("README.md", "")]);
        repo.branch("work").write(TASKS, list("x"));
        let rules = build(&repo, &["src/a.py"]).rules();
        let warned = rules
            .iter()
            .filter(|rule| rule.ends_with("ticked-not-done"));
        assert_eq!(warned.count(), expected, "{task}");
    }
}

#[test]
fn an_old_tick_is_no_claim_after_renumbering_rewording_or_a_move() {
    let repo = planned();
    tick(&repo, "T001");
    tick(&repo, "T002");
    repo.write(OPENSPEC[0].0, "- [x] 1.1 Add `src/tax.py`\n")
        .commit("Old");
    edit(repo.branch("tidy"), TASKS, "T001", "T009");
    edit(&repo, TASKS, "Refuse", "Reject");
    repo.write("openspec/changes/archive/.gitkeep", "");
    repo.git(&["mv", CHANGE, "openspec/changes/archive/2026-01-02-add-tax"]);
    assert_eq!(build(&repo, &["a"]).rules(), NOTHING);
}

#[test]
fn an_open_question_is_a_warning_until_it_is_answered() {
    let repo = planned();
    let asked = "- No [NEEDS CLARIFICATION] markers, or `[NEEDS CLARIFICATION: x]`\n- Keep [NEEDS CLARIFICATION: how long?]\n";
    repo.write(SPEC, repo.read(SPEC) + asked).commit("Ask");
    let ran = build(repo.branch("001-coupons"), &["src/cart.py"]).says("how long?");
    assert_eq!(ran.rules(), ["warning work/needs-clarification"]);
    edit(&repo, SPEC, "[NEEDS CLARIFICATION: how long?]", "a year");
    assert_eq!(build(&repo, &[]).rules(), NOTHING);
}

#[test]
fn criteria_may_be_reworded_alone_but_not_with_the_code() {
    let repo = planned();
    edit(
        repo.branch("001-coupons"),
        SPEC,
        "it is refused",
        "it is logged",
    );
    assert_eq!(build(&repo, &[]).rules(), NOTHING);
    assert_eq!(
        build(&repo, &["src/cart.py"]).rules(),
        ["error plan/own-criteria"]
    );

    let repo = planned();
    repo.branch("add-tax")
        .write("openspec/changes/archive/.gitkeep", "");
    let archived = "openspec/changes/archive/2026-01-02-add-tax";
    repo.git(&["mv", CHANGE, archived]);
    build(&repo, &["src/tax.py"]).exits(0);
    edit(
        &repo,
        &format!("{archived}/specs/tax/spec.md"),
        "no tax",
        "some tax",
    );
    build(&repo, &[]).exits(1).says("plan/own-criteria");
}

#[test]
fn a_list_that_cannot_be_read_is_refused_and_still_guards_its_files() {
    let repo = planned();
    let old_code_page = [repo.read(TASKS).as_bytes(), b"Gr\xf6\xdfe\n"].concat();
    repo.branch("break").write(TASKS, old_code_page);
    assert_eq!(build(&repo, &[]).rules(), ["error work/invalid-plan"]);
    repo.switch("main").git(&["merge", "-q", "break"]);
    assert_eq!(
        build(repo.branch("fix"), &["a"]).rules(),
        ["warning work/unreadable"]
    );
    assert_eq!(
        build(&repo, &["src/cart.py"]).rules(),
        ["error work/unreadable"]
    );
}

#[test]
fn ticking_kiros_list_edits_no_instruction_for_agents() {
    let repo = planned();
    edit(repo.branch("work"), KIRO_TASKS, "[ ] 1.1", "[x] 1.1");
    assert_eq!(build(&repo, &["src/index.ts"]).rules(), NOTHING);
    build(&repo, &[".kiro/steering/style.md"]).says("policy/agent-instructions");
}
