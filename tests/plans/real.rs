//! Other people's real PRDs and plans.

use crate::support::*;
use yoke_testkit::{Scratch, shared, yoke};

fn adopted(from: &str, to: &str) -> Scratch {
    let repo = Scratch::with(&[]);
    repo.copy(&shared(from), to).commit("Adopt");
    repo
}

#[test]
#[ignore = "needs ../shared"]
fn the_real_prds_lint_as_their_own_tool_lints_them() {
    for (name, counts) in [
        ("string-kit", "3 stories, 0 pass"),
        ("independent-utils", "3 stories, 0 pass"),
        ("devicelane-start", "12 stories, 0 pass"),
        ("devicelane-phase2", "16 stories, 15 pass"),
    ] {
        yoke!(&adopted(&format!("prd/{name}"), ".yoke"))
            .run(&["prd", "check"])
            .exits(0)
            .says(counts)
            .never_says("WARNING");
    }
    let ran = yoke!(&adopted("prd/dashboard", ".yoke"))
        .run(&["prd", "check", "--format", "json"])
        .exits(1);
    assert_eq!(
        ran.says("select the test by `regression`").rules(),
        ["error prd/verify-target"]
    );
}

#[test]
#[ignore = "needs ../shared"]
fn work_on_a_real_prd_gets_the_right_verdicts() {
    let repo = adopted("prd/devicelane-start", ".yoke");
    let graph = yoke!(&repo)
        .run(&["plan", "graph", "--format", "json"])
        .exits(0)
        .json();
    let items = graph["items"].as_array().unwrap();
    let [first, last] =
        [items.first(), items.last()].map(|item| item.unwrap()["branch"].as_str().unwrap());
    edit(repo.branch(first), PRD, "passes: false", "passes: true");
    assert_eq!(commit_and_check(&repo).exits(0).rules(), NOTHING);
    let ran = check(repo.branch(last)).exits(1).says("work/dependency");
    finding(&ran, "prd/other-story");
}

#[test]
#[ignore = "needs ../shared"]
fn the_herder_sample_is_in_shape_and_its_open_plan_can_be_worked_on() {
    let repo = adopted("herder", "");
    yoke!(&repo)
        .run(&["plan", "validate"])
        .exits(0)
        .says("2 plans, 1 done, 1 ready");
    yoke!(&repo).run(&["plan", "shape"]).exits(0);
    repo.branch("herder/herder-plans/002")
        .commit_files("Work", &[("src/orders/api.ts", "x\n")]);
    assert_eq!(check(&repo).exits(0).says("`npm test`").rules(), NOTHING);
}

#[test]
#[ignore = "needs ../shared"]
fn the_real_cloverleaf_plan_loads_with_its_order() {
    let repo = adopted("cloverleaf/real-0.6", "");
    let graph = yoke!(&repo)
        .run(&["plan", "graph", "--format", "json"])
        .exits(0)
        .json();
    let items = graph["items"].as_array().unwrap();
    assert_eq!(items.len(), 13);
    assert!(items.last().unwrap()["wave"].as_u64() > Some(1));
    repo.branch("cloverleaf/CLV-1");
    assert_eq!(commit_and_check(&repo).rules(), ["error work/finished"]);
}
