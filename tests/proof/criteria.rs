//! The `verify` commands of a story, and the V rows of a Herder plan.

use crate::support::{TAX, prove, prove_with, python, shop};
use yoke_testkit::{Scratch, yoke};

const PLAN_FILE: &str = "herder-plans/001-add-tax.md";
const INDEX: &str = "# Herder Plans

## Execution order & status

| Plan | Title | Priority | Effort | Depends on | Status |
|---|---|---|---|---|---|
| [001](001-add-tax.md) | Add tax | P1 | S | — | TODO |
";
const PLAN: &str = "# Plan 001: Add tax

## Status

- **Priority**: P1
- **Effort**: S
- **Risk**: LOW
- **Depends on**: none
- **Category**: feature
- **Planned at**: commit `0123abc`, 2026-01-01
- **Kind**: behavioral
- **Parent objective**: Charge tax.

## Outcome and acceptance

| ID | Required behavior | Proof |
|---|---|---|
| A1 | Tax is two. | V1, V2, V3 |

## Boundaries

**Write paths**
- `src/shop.sh`

**Out of scope**
- Prices.

## Starting conditions

**Observed baseline**: There is no tax.

**Required starting state**: A shell.

Dependencies: none.

**Expected dependency changes**: none

## Implementation route

Add a function.

## Verification

| ID | Phase | Criteria | Toolchain | Command | Expected |
|---|---|---|---|---|---|
| V1 | acceptance | A1 | T1 | `grep -q 'tax.*2' shop.sh` | exit 0 |
| V2 | acceptance | A1 | T1 | Read a receipt | it shows the tax |
| V3 | final | A1 | T1 | `exit 1` | exit 0 |

| ID | Owner | Cwd | Prerequisites | Probe | Evidence |
|---|---|---|---|---|---|
| T1 | sh | src | none | `sh -c :` | `run.sh` |

## Escalation and handoff

Stop if prices change.
";

fn planned(plan: &str, change: &[(&str, &str)]) -> Scratch {
    let repo = shop(
        &[("herder-plans/README.md", INDEX), (PLAN_FILE, plan)],
        change,
    );
    repo.commit("Finish\n\nTask: 001");
    repo
}

#[test]
fn acceptance_rows_run_in_their_folder_and_the_others_are_listed() {
    let repo = planned(PLAN, &TAX);
    assert!(prove(&repo).exits(0).rules().is_empty());
    let summary = yoke!(&repo)
        .run(&["tdd", "prove", "--format", "markdown"])
        .stdout;
    let row = |word: &str| {
        summary
            .lines()
            .find(|line| line.contains(word))
            .expect(word)
    };
    assert!(
        row("grep").contains("Tax is two") && row("grep").contains("| failed | passed |"),
        "{summary}"
    );
    assert!(
        row("Read a receipt").contains("for the approver")
            && row("V3").contains("for the approver")
    );
}

#[test]
fn the_command_comes_from_the_base() {
    let eased = PLAN.replace("grep -q 'tax.*2' shop.sh", "true");
    let ran = prove(&planned(PLAN, &[(PLAN_FILE, &eased)])).exits(1);
    assert_eq!(ran.rules(), ["error tdd/verify-failed"]);
    assert!(
        ran.findings()[0]["reproduce"]
            .as_str()
            .unwrap()
            .contains("grep -q")
    );
}

#[test]
fn a_command_that_passed_before_is_a_warning() {
    let repo = planned(&PLAN.replace("tax.*2", "price"), &TAX);
    assert_eq!(
        prove(&repo).exits(0).rules(),
        ["warning tdd/verify-already-passed"]
    );
}

#[test]
fn a_mechanical_plan_needs_no_red() {
    assert_eq!(
        prove(&planned(PLAN, &TAX[..1])).rules(),
        ["warning tdd/untested"]
    );
    assert!(
        prove(&planned(
            &PLAN.replace("behavioral", "mechanical"),
            &TAX[..1]
        ))
        .exits(0)
        .rules()
        .is_empty()
    );
}

#[test]
#[ignore = "needs pytest"]
fn each_criterion_of_a_story_needs_a_test_that_really_ran() {
    let story = "- id: STORY-1
  title: Add tax
  priority: 1
  passes: false
  acceptance:
    - {id: rate, text: Tax is a fifth., verify: [pytest -k rate]}
    - {id: zero, text: Nothing has no tax., verify: [pytest -k zero]}
";
    let repo = Scratch::with(&[(".yoke/prd.yaml", story)]);
    let tests = "import pytest\ndef test_rate(): pass\n@pytest.mark.skip\ndef test_zero(): pass\n";
    repo.branch("yoke/STORY-1")
        .commit_files("Change", &[("test_tax.py", tests)]);
    let ran = prove_with(python(&repo))
        .exits(1)
        .says("criterion zero of STORY-1, ran no tests");
    let shortcuts = [
        "warning shortcut/empty-test",
        "warning shortcut/skipped-test",
    ];
    assert_eq!(
        ran.rules(),
        [&["error tdd/verify-failed"], &shortcuts[..]].concat()
    );
}

#[test]
fn a_criterion_is_shown_with_the_tests_that_turned_green_and_name_it() {
    let prd = "- {id: S-1, title: Tax, priority: 1, passes: false, acceptance: [Tax is due, Price is kept, Tax is fair]}";
    let repo = shop(
        &[(".yoke/prd.yaml", prd)],
        &[
            TAX[0],
            ("tests/ac_1.sh", TAX[1].1),
            ("tests/ac_2.sh", "true\n"),
            ("tests/fair.sh", TAX[1].1),
        ],
    );
    repo.git(&["branch", "-m", "yoke/S-1"]);
    let folder = Scratch::folder();
    let out = folder.path().to_str().unwrap();
    yoke!(&repo).run(&["prove", "--out", out]).exits(0);
    let repo = yoke_core::change::Repo::discover(repo.path()).unwrap();
    let mut input = yoke_checks::CheckInput::local(&repo, &Default::default()).unwrap();
    let evidence = folder.read("evidence.json");
    input.evidence = Some(yoke_checks::evidence::parse(evidence.as_bytes()).unwrap());
    let notes = yoke_checks::work::check(&input).unwrap().unwrap().notes;
    let rows = serde_json::json!(notes)[0]["rows"].take();
    assert!(rows[0][2].as_str().unwrap().contains("ac_1"), "{rows}");
    assert_eq!([&rows[1][2], &rows[2][2]], ["for the approver"; 2]);
}
