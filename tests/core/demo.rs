//! `yoke demo`.

use yoke_testkit::{Scratch, git, yoke};

#[test]
fn the_demo_bounces_escalates_and_merges_with_nothing_installed() {
    let folder = Scratch::folder();
    let demo = yoke!(&folder)
        .env("PATH", "")
        .env("OPENAI_BASE_URL", "http://127.0.0.1:9")
        .env("YOKE_MODEL", "unused")
        .run(&["demo", "shop"]);
    demo.exits(0)
        .says("Pull request 1: Bounced")
        .says("Pull request 2: Escalated")
        .says("Pull request 3: Passed and approved by")
        .says("The test runs below were recorded")
        .says("error[tdd/test-changed]")
        .says("warning[tdd/unpinned]")
        .says("Pull request 4: Bounced")
        .says("It merges with no person");

    let shop = folder.path().join("shop");
    for (task, status) in [
        ("DEMO-001", "implementing"),
        ("DEMO-002", "merged"),
        ("DEMO-003", "escalated"),
    ] {
        // Open work is on the state branch.
        let branch = if status == "merged" {
            "main"
        } else {
            "yoke/state"
        };
        assert!(
            git(
                &shop,
                &["show", &format!("{branch}:.cloverleaf/tasks/{task}.json")]
            )
            .contains(&format!("\"status\": \"{status}\"")),
            "{task}"
        );
    }
    assert_eq!(git(&shop, &["status", "--porcelain"]), "");
    assert!(folder.read("shop/shop/shipping.py").contains("FREE_FROM"));
    yoke!(&shop).run(&["state", "verify"]).exits(0);
    yoke!(&shop)
        .run(&["state", "log", "DEMO-002"])
        .exits(0)
        .says("maintainer");
    yoke!(&shop)
        .run(&["check", "--head", "cloverleaf/DEMO-003"])
        .exits(1)
        .says("secret/");
    yoke!(&folder)
        .run(&["demo", "shop"])
        .exits(2)
        .says("is not empty");
}

#[test]
#[ignore = "needs Python"]
fn the_recorded_test_runs_are_what_the_proof_finds_today() {
    let fixtures = yoke_testkit::root().join("fixtures/demo");
    for name in ["fitted", "proven"] {
        let repo = Scratch::with(&[]);
        repo.copy(&fixtures.join("tested"), ".");
        repo.commit("Start");
        repo.branch(name)
            .copy(&fixtures.join(name).join("tax"), "tax");
        repo.commit("Work");
        yoke!(&repo).run(&["prove", "--out", ".git/evidence"]);
        let facts = |text: &str| {
            let evidence: serde_json::Value = serde_json::from_str(text).unwrap();
            let suite = &evidence["tests"]["stacks"][0];
            assert!(suite["lines"]["mutants"].is_array(), "{text}");
            let counts = ["green", "red", "kept"].map(|run| suite[run]["failed"].clone());
            (evidence["settings"].clone(), suite["lines"].clone(), counts)
        };
        let recorded = std::fs::read_to_string(fixtures.join(name).join("evidence.json")).unwrap();
        assert_eq!(
            facts(&repo.read(".git/evidence/evidence.json")),
            facts(&recorded)
        );
    }
}
