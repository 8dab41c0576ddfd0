//! `yoke replay` judges history, and leaves it alone.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::model::Model;
use yoke_testkit::{Scratch, live_key, yoke};

fn replay(repo: &Scratch, args: &[&str]) -> Value {
    yoke!(repo)
        .run(&[&["replay", "--format", "json"], args].concat())
        .exits(0)
        .json()
}

fn column(report: &Value, key: &str) -> Value {
    report["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| change[key].clone())
        .collect()
}

/// A plain commit, a workflow's edit, and a merged branch that held a key for one commit.
fn history(key: &str) -> Scratch {
    let repo = Scratch::with(GO);
    repo.branch("pay")
        .commit_files("Charge", &[("pay.env", &format!("STRIPE={key}\n"))]);
    repo.commit_files("Oops", &[("pay.env", "STRIPE=\n")]);
    repo.switch("main")
        .commit_files("Explain", &[("README.md", "# Shop\n")]);
    repo.commit_files(
        "Add CI (#6)",
        &[
            (".github/workflows/a.yml", "on: push\n"),
            (".github/workflows/b.yml", "on: push\n"),
        ],
    );
    repo.git(&[
        "merge",
        "--no-ff",
        "-m",
        "Merge pull request #7 from ada/pay\n\nTake payments",
        "pay",
    ]);
    repo
}

#[test]
fn a_merge_is_one_change_with_all_its_commits_and_findings_are_counted_by_rule() {
    let repo = history(&live_key());
    let report = replay(&repo, &[]);
    assert_eq!(
        column(&report, "title"),
        json!(["Take payments", "Add CI (#6)", "Explain"])
    );
    assert_eq!(
        report["verdicts"],
        json!({ "pass": 2, "bounce": 0, "escalate": 1, "error": 0 })
    );
    assert_eq!(
        report["changes"][0]["head"],
        repo.git(&["rev-parse", "pay"])
    );
    assert_eq!(report["rules"][0]["severity"], "blocker");
    let latest = repo.git(&["rev-parse", "main~1"]);
    assert_eq!(
        report["rules"][1],
        json!({ "rule": "policy/workflow", "severity": "warning", "changes": 1, "findings": 2, "latest": latest })
    );
    assert_eq!(
        column(&replay(&repo, &["-n", "1", "--base", "main~1"]), "title"),
        json!(["Add CI (#6)"])
    );
}

#[test]
fn it_writes_nothing_asks_no_model_and_shows_no_secret() {
    let (key, model) = (live_key(), Model::passing());
    let repo = history(&key);
    let state = || {
        [
            "status --porcelain --ignored",
            "for-each-ref",
            "count-objects",
        ]
        .map(|line| repo.git(&line.split(' ').collect::<Vec<_>>()))
    };
    let before = state();
    let ran = model
        .offer(yoke!(&repo))
        .run(&["replay"])
        .exits(0)
        .never_says(&key)
        .never_says("a.yml");
    ran.says("Of 3 changes, 2 would have passed (1 with a warning), 1 escalated.")
        .says("pay.env:1");
    yoke!(&repo).run(&["replay", "--all"]).says("a.yml");
    yoke!(&repo)
        .run(&["replay", "--format", "json"])
        .never_says(&key);
    assert_eq!(state(), before);
    assert!(model.asked().is_empty());
}

#[test]
fn the_work_trees_settings_apply_before_they_are_committed() {
    let repo = history(&live_key());
    repo.write(SETTINGS, "secrets:\n  exclude: [pay.env]\n");
    assert_eq!(replay(&repo, &[])["verdicts"]["pass"], 3);
    repo.write(SETTINGS, "secret: {}\n");
    yoke!(&repo)
        .run(&["replay"])
        .exits(2)
        .says("did you mean `secrets`");
}

#[test]
fn the_rules_about_tests_can_be_tried_before_init() {
    let repo = Scratch::with(GO);
    let code = |name: &str| {
        (0..12).fold("package shop\n".to_owned(), |code, n| {
            code + &format!("func {name}{n}() int {{ return {n} }}\n")
        })
    };
    repo.commit_files("Add prices", &[("price.go", &code("Price"))]);
    repo.commit_files("Tidy\n\nKind: refactor", &[("price.go", &code("Cost"))]);
    yoke!(&repo)
        .run(&["replay"])
        .says("2 would have passed")
        .says("`--tdd`");
    assert_eq!(
        column(&replay(&repo, &["--tdd"]), "verdict"),
        json!(["pass", "bounce"])
    );
    init(&repo);
    repo.commit("Add Yoke");
    assert_eq!(
        column(&replay(&repo, &[]), "verdict"),
        json!(["pass", "pass", "bounce"])
    );
    yoke!(&Scratch::with(&[]))
        .run(&["replay", "--tdd"])
        .exits(2)
        .says("yoke tdd init");
}

#[test]
fn only_the_gates_own_commits_are_left_out() {
    let repo = Scratch::with(&[]);
    repo.commit_files(
        "cloverleaf: PR-1 merged [skip ci]",
        &[(".cloverleaf/yoke/PR-1.jsonl", "")],
    );
    yoke!(&repo)
        .run(&["replay"])
        .exits(0)
        .says("nothing to replay");
    repo.commit_files(
        "cloverleaf: a disguise [skip ci]",
        &[("a.env", &format!("KEY={}\n", live_key()))],
    );
    assert_eq!(column(&replay(&repo, &[]), "verdict"), json!(["escalate"]));
}

#[test]
fn shallow_clones_bare_clones_and_unrelated_histories_replay() {
    let repo = history(&live_key());
    repo.git(&["switch", "-q", "--orphan", "other"]);
    repo.commit_files("Elsewhere", &[("other.txt", "text\n")]);
    repo.switch("main").git(&[
        "merge",
        "--allow-unrelated-histories",
        "-m",
        "Merge branch 'other'",
        "other",
    ]);
    let (clones, url) = (
        Scratch::folder(),
        format!("file://{}", repo.path().display()),
    );
    clones.git(&["clone", "-q", "--bare", &url, "bare"]);
    yoke!(clones.path().join("bare"))
        .run(&["replay"])
        .exits(0)
        .says("Of 4 changes, 3 would have passed");
    clones.git(&["clone", "-q", "--depth", "2", &url, "shallow"]);
    yoke!(clones.path().join("shallow"))
        .run(&["replay"])
        .exits(0)
        .says("Of 1 change,")
        .says("git fetch --unshallow");
}

#[test]
fn a_change_that_cannot_be_read_is_no_pass() {
    let repo = Scratch::with(&[]);
    repo.commit_files("Add", &[("a.txt", "lost\n")]);
    let blob = repo.git(&["rev-parse", "HEAD:a.txt"]);
    std::fs::remove_file(
        repo.path()
            .join(format!(".git/objects/{}/{}", &blob[..2], &blob[2..])),
    )
    .unwrap();
    yoke!(&repo)
        .run(&["replay"])
        .exits(2)
        .says("1 could not be judged")
        .says("not in this clone");
}

#[test]
fn cloverleafs_state_commits_are_left_out_unless_they_were_pull_requests() {
    let repo = Scratch::with(&[]);
    let task = ".cloverleaf/tasks/T-1.json";
    repo.commit_files("cloverleaf: T-1 → review", &[(task, "1")]);
    repo.commit_files("cloverleaf: T-1 → merged (#7)", &[(task, "2")]);
    repo.commit_files("cloverleaf: with code", &[(task, "3"), ("a.txt", "a")]);
    assert_eq!(
        column(&replay(&repo, &[]), "title"),
        json!(["cloverleaf: with code", "cloverleaf: T-1 → merged (#7)"])
    );
}
