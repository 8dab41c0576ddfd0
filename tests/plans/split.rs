//! `yoke plan split`.

use crate::support::*;
use yoke_testkit::{Ran, Scratch, yoke};

/// 002 is the plan to split: it needs 001, and 003 needs it.
fn chain(status: &str) -> Scratch {
    repository(&folder(&[
        ["001", "none", "a", "DONE"],
        ["002", "001", "b", status],
        ["003", "002", "c", "TODO"],
        ["004", "none", "d", "TODO"],
    ]))
}

fn split(repo: &Scratch, args: &[&str], parts: &[String]) -> Ran {
    let drafts = Scratch::folder();
    let write = |(n, text)| {
        drafts
            .write(format!("{n}.md"), text)
            .path()
            .join(format!("{n}.md"))
            .display()
            .to_string()
    };
    let paths: Vec<_> = parts.iter().enumerate().map(write).collect();
    yoke!(repo).run(
        &[
            &["plan", "split"],
            args,
            &paths.iter().map(String::as_str).collect::<Vec<_>>(),
        ]
        .concat(),
    )
}

fn halves() -> [String; 2] {
    [
        plan("002", "Parse", "001", "b"),
        plan("002", "Print it", "none", "e"),
    ]
}

#[test]
fn the_first_part_keeps_its_number_and_dependents_follow_the_last() {
    let repo = chain("TODO");
    split(&repo, &["2"], &halves())
        .exits(0)
        .says("plan 003 now depends on 005");

    let rows = "| [001](001-step.md) | Step 001 | P1 | S | none | DONE |
| [002](002-step.md) | Parse | P1 | S | 001 | TODO |
| [005](005-print-it.md) | Print it | P1 | S | 002 | TODO |
| [003](003-step.md) | Step 003 | P1 | S | 005 | TODO |
| [004](004-step.md) | Step 004 | P1 | S | none | TODO |\n";
    assert!(repo.read(INDEX).ends_with(rows), "{}", repo.read(INDEX));
    assert_eq!(repo.read(&plan_path("002")), halves()[0]);
    assert_eq!(
        repo.read(&plan_path("003")),
        plan("003", "Step 003", "005", "c")
    );
    let second =
        plan("005", "Print it", "002", "e").replace("Its result.", "What it delivers: Parse");
    assert_eq!(repo.read("herder-plans/005-print-it.md"), second);
    assert_eq!(
        repo.git(&["status", "-s", "--", &plan_path("001"), &plan_path("004")]),
        ""
    );
    yoke!(&repo).run(&["plan", "shape"]).exits(0);
}

#[test]
fn the_gate_passes_a_split() {
    let repo = chain("BLOCKED — too large");
    split(repo.branch("split"), &["2"], &halves()).exits(0);
    repo.commit("Split the plan");
    assert_eq!(check(&repo).exits(0).rules(), NOTHING);
}

#[test]
fn parts_with_labels_of_their_own_can_run_side_by_side() {
    let repo = chain("TODO");
    let parts = [
        plan("002", "Core", "001", "b"),
        plan("901", "Left", "002", "l"),
        plan("902", "Right", "002", "r"),
    ];
    split(&repo, &["002"], &parts).exits(0);
    assert_eq!(
        repo.read(&plan_path("003")),
        plan("003", "Step 003", "005, 006", "c")
    );
    assert_eq!(
        repo.read("herder-plans/006-right.md"),
        plan("006", "Right", "002", "r")
    );
}

#[test]
fn the_number_of_a_removed_plan_is_not_used_again() {
    let repo = chain("TODO");
    repo.commit_files("Add", &[("herder-plans/041-gone.md", "x")]);
    repo.git(&["rm", "-q", "herder-plans/041-gone.md"]);
    repo.commit("Remove");
    split(&repo, &["2"], &halves()).exits(0).says("plan 042");
}

#[test]
fn a_running_done_or_rejected_plan_is_refused() {
    for status in ["IN PROGRESS", "DONE", "REJECTED — no"] {
        let repo = chain(status);
        split(&repo, &["2"], &halves())
            .exits(2)
            .says("only a TODO or BLOCKED plan can be split");
        assert_eq!(repo.git(&["status", "-s"]), "");
    }
}

#[test]
fn nothing_is_written_unless_the_result_is_valid_and_in_shape() {
    let (repo, [first, second]) = (chain("TODO"), halves());
    for (bad, code, said) in [
        (second.replace("LOW", "TINY"), 1, "[plan/field]"),
        (plan("002", "Loop", "003", "e"), 1, "[plan/cycle]"),
        (plan("002", "Clash", "none", "d"), 1, "[plan/overlap]"),
        (
            plan("004", "Taken", "none", "e"),
            2,
            "which another plan has",
        ),
        (
            "No title.".into(),
            2,
            "does not open with `# Plan 002: Title`",
        ),
    ] {
        split(&repo, &["2"], &[first.clone(), bad])
            .exits(code)
            .says(said);
    }
    split(&repo, &["9"], &halves())
        .exits(2)
        .says("there is no plan 9");
    split(&repo, &["2", "--dry-run"], &halves())
        .exits(0)
        .says("nothing written");
    assert_eq!(repo.git(&["status", "-s"]), "");
}
