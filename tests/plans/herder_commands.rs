//! `yoke plan init`, `shape` and `snapshot`, and what `validate` derives.

use crate::support::*;
use serde_json::json;
use sha2::{Digest, Sha256};
use yoke_testkit::{Scratch, yoke};

#[test]
fn init_makes_a_valid_folder_that_git_sees() {
    let repo = Scratch::with(&[]);
    repo.write(".git/info/exclude", "*.log\n/herder-plans/\n");
    yoke!(&repo)
        .run(&["plan", "validate"])
        .exits(2)
        .says("run `yoke plan init`");
    yoke!(&repo).run(&["plan", "init"]).exits(0);
    repo.write("herder-plans/.herder/state.db", "");

    assert_eq!(
        repo.git(&["status", "-suall"]),
        "?? herder-plans/.gitignore\n?? herder-plans/README.md"
    );
    assert_eq!(repo.read(".git/info/exclude"), "*.log\n");
    yoke!(&repo)
        .run(&["plan", "validate"])
        .exits(0)
        .says("0 plans");
}

#[test]
fn init_again_overwrites_nothing() {
    let repo = repository(&folder(&[["001", "none", "a", "TODO"]]));
    yoke!(&repo).run(&["plan", "init"]).exits(0);
    yoke!(&repo)
        .run(&["plan", "init"])
        .exits(0)
        .never_says("wrote");
    assert_eq!(repo.git(&["status", "-s"]), "?? herder-plans/.gitignore");
}

#[test]
fn init_fails_while_an_ignore_rule_hides_the_folder() {
    let repo = Scratch::with(&[(".gitignore", "herder-*\n")]);
    yoke!(&repo)
        .run(&["plan", "init"])
        .exits(1)
        .says("git still ignores the folder");
}

#[test]
fn the_folder_comes_from_the_flag_else_the_settings() {
    let repo = Scratch::with(&[]);
    yoke!(&repo)
        .run(&["plan", "init", "--plan-dir", "docs/plans"])
        .exits(0)
        .says("set `work.plan-dir: docs/plans`");
    yoke!(repo.path().join("docs"))
        .run(&["plan", "validate", "--plan-dir", "plans/"])
        .exits(0);
    yoke!(&Scratch::folder())
        .run(&[
            "plan",
            "shape",
            "--plan-dir",
            &format!("{}/docs/plans", repo.path().display()),
        ])
        .exits(0);
    repo.write(".yoke/gate.yaml", "work:\n  plan-dir: docs/plans\n");
    yoke!(repo.path().join("docs"))
        .run(&["plan", "validate"])
        .exits(0);
    repo.write(".yoke/gate.yaml", "work:\n  plan-dir: ../plans\n");
    yoke!(&repo)
        .run(&["plan", "validate"])
        .exits(2)
        .says("must be a folder inside the repository");
}

#[test]
fn validate_derives_the_state_of_the_graph() {
    let scratch = on_disk(&folder(&[
        ["001", "none", "a", "DONE"],
        ["002", "001", "a", "TODO"],
        ["003", "none", "c", "REJECTED — not needed"],
        ["004", "002, 003", "d", "BLOCKED — on 003"],
        ["005", "none", "e", "IN PROGRESS"],
    ]));
    let report = yoke!(&scratch)
        .run(&["plan", "validate", "--format", "json"])
        .exits(0)
        .json();
    let expected = json!({
        "valid": true,
        "findings": [],
        "counts": {"total": 5, "done": 1, "rejected": 1, "actionable": 3},
        "complete": false,
        "ready": ["002"],
        "waiting": [{"id": "004", "unsatisfied": ["002", "003"], "rejected": ["003"]}],
        "inProgress": ["005"],
        "blocked": ["004"],
        "waves": [["001", "003", "005"], ["002"], ["004"]],
        "overlaps": [{"plans": ["001", "002"], "paths": ["a"], "ordered": true}],
    });
    assert_eq!(report, expected);
}

#[test]
fn shape_wants_an_order_between_writers_of_one_file_even_finished_ones() {
    let shape = |third: [&str; 4]| {
        let scratch = on_disk(&folder(&[
            ["001", "none", "src/a", "DONE"],
            ["002", "001", "b", "TODO"],
            third,
        ]));
        yoke!(&scratch).run(&["plan", "validate"]).exits(0);
        yoke!(&scratch).run(&["plan", "shape"])
    };
    shape(["003", "none", "src/a", "TODO"])
        .exits(1)
        .says("001 and 003 both write src/a in no set order");
    shape(["003", "002", "src/a", "TODO"])
        .exits(0)
        .says("✓ Plans in shape — 3 plans in 3 waves");
    shape(["003", "none", "src", "TODO"]).exits(0);
}

#[test]
fn shape_counts_the_words_of_plans_and_context() {
    let scratch = on_disk(&folder(&[["001", "none", "a", "TODO"]]));
    let (path, context) = (plan_path("001"), "herder-plans/CONTEXT.md");
    let room = 1200 - scratch.read(&path).split_whitespace().count();
    scratch
        .write(&path, scratch.read(&path) + &"word ".repeat(room))
        .write(context, "word ".repeat(1600));
    yoke!(&scratch).run(&["plan", "shape"]).exits(0);

    scratch
        .write(&path, scratch.read(&path) + "more")
        .write(context, "word ".repeat(1601));
    let ran = yoke!(&scratch)
        .run(&["plan", "shape", "--format", "json"])
        .exits(1)
        .says("1201 words")
        .says("1601 words");
    assert_eq!(
        (&ran.json()["valid"], &ran.json()["shapeReady"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(ran.rules(), ["warning plan/too-long"; 2]);
}

#[test]
fn a_snapshot_is_the_plan_under_its_context_whatever_its_status() {
    let scratch = on_disk(&folder(&[["001", "none", "a", "TODO"]]));
    let text = scratch.read(&plan_path("001"));
    assert_eq!(
        yoke!(&scratch)
            .run(&["plan", "snapshot", "1"])
            .exits(0)
            .stdout,
        text
    );

    scratch.write("herder-plans/CONTEXT.md", "\nFacts.\n\n");
    let take = || {
        yoke!(&scratch)
            .run(&["plan", "snapshot", "001", "--format", "json"])
            .exits(0)
            .json()
    };
    let joined = format!(
        "<!-- herder-snapshot:shared-context -->\nFacts.\n\n<!-- herder-snapshot:local-plan -->\n{text}"
    );
    let hash = |text: &str| hex::encode(Sha256::digest(text));
    let expected = json!({
        "id": "001",
        "planText": joined,
        "snapshotSha256": hash(&joined),
        "snapshotInputs": [
            {"kind": "shared-context", "file": "herder-plans/CONTEXT.md", "sha256": hash("\nFacts.\n\n")},
            {"kind": "plan", "file": plan_path("001"), "sha256": hash(&text)},
        ],
    });
    assert_eq!(take(), expected);
    edit(&scratch, INDEX, "TODO", "DONE");
    assert_eq!(take(), expected);
}

#[test]
fn there_is_no_snapshot_of_an_unknown_plan_or_an_invalid_folder() {
    let scratch = on_disk(&folder(&[
        ["001", "none", "a", "TODO"],
        ["002", "none", "b", "TODO"],
    ]));
    yoke!(&scratch)
        .run(&["plan", "snapshot", "9"])
        .exits(2)
        .says("there is no plan 9");
    edit(&scratch, &plan_path("002"), "P1", "P9");
    assert_eq!(
        yoke!(&scratch)
            .run(&["plan", "snapshot", "1"])
            .exits(1)
            .says("no snapshot")
            .stdout,
        ""
    );
}

#[test]
fn a_plan_is_named_by_its_file_too() {
    let repo = repository(&folder(&[["001", "none", "a", "TODO"]]));
    let snapshot = |name: &str| yoke!(&repo).run(&["plan", "snapshot", name]);
    let path = plan_path("001");
    assert_eq!(
        snapshot(&format!("./{path}")).exits(0).text(),
        snapshot("1").text()
    );
    snapshot(&path.replace("herder-plans", "drafts"))
        .exits(2)
        .says("there is no plan");
}
