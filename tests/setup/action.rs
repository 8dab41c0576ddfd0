//! Which of Yoke's releases the workflows use.

use crate::support::*;
use yoke_testkit::{Scratch, yoke};

const JSON: [&str; 3] = ["doctor", "--format", "json"];

#[test]
fn the_placeholder_is_named_by_init_and_fails_the_doctor() {
    let repo = Scratch::with(GO);
    yoke!(&repo)
        .run(&["init", "--yes"])
        .exits(0)
        .says("`org/yoke-action` is a placeholder");
    let rules = yoke!(&repo).run(&JSON).exits(1).rules();
    assert!(rules.len() >= 2 && rules.iter().all(|rule| rule == "error doctor/action"));
}

#[test]
fn the_action_is_written_everywhere_and_known_again_under_any_name() {
    let repo = Scratch::with(GO);
    let arguments = ["init", "--yes", "--action", "acme/guard@v1.2.3"];
    yoke!(&repo)
        .run(&arguments)
        .exits(0)
        .never_says("placeholder")
        .never_says("compile");
    assert!(repo.read(GATE).contains("uses: acme/guard@v1.2.3 "));
    assert!(repo.read(PROVE).contains("uses: acme/guard/prove@v1.2.3 "));
    assert!(repo.read(SETTINGS).contains("/acme/guard/v1.2.3/schema/"));
    assert_eq!(yoke!(&repo).run(&JSON).exits(0).rules(), [""; 0]);
    yoke!(&repo)
        .run(&["init", "--yes"])
        .says("Everything is in place")
        .never_says("placeholder");
}

#[test]
fn a_ref_that_would_compile_yoke_is_warned_of() {
    let repo = installed();
    let commit = format!("@{} ", "a1".repeat(20));
    for (new, rules) in [
        ("@main ", &["warning doctor/action"][..]),
        ("@v1-next ", &["warning doctor/action"]),
        (&commit, &[]),
        ("@v12.0.1 ", &[]),
        ("/gate@v1 ", &[]),
    ] {
        edit(&repo, GATE, "@v1 ", new);
        let ran = yoke!(&repo).run(&JSON).exits(0);
        assert_eq!(ran.rules(), rules, "{new}");
        assert_eq!(ran.text().contains("is the commit of"), new == commit);
        repo.git(&["checkout", "--", "."]);
    }
    let fresh = Scratch::with(GO);
    yoke!(&fresh)
        .run(&["init", "--dry-run", "--action", "acme/yoke@main"])
        .says("every job will compile Yoke");
}

#[test]
fn an_action_that_is_written_otherwise_is_refused() {
    let repo = Scratch::with(GO);
    for action in [
        "acme/yoke",
        "yoke@v1",
        "acme/yoke/gate@v1",
        "acme/yoke@",
        "a/b@v1\nrun: x",
    ] {
        yoke!(&repo)
            .run(&["init", "--yes", "--action", action])
            .exits(2)
            .says("OWNER/REPO@REF");
    }
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn evidence_is_required_unless_no_workflow_would_make_any() {
    let required = |repo: &Scratch| {
        let settings: serde_json::Value = serde_saphyr::from_str(&repo.read(SETTINGS)).unwrap();
        settings["prove"]["required"].clone()
    };
    assert_eq!(required(&installed()), true);
    let alone = Scratch::with(&[GO[0], GO[1], (GATE, ALONE)]);
    init(&alone);
    assert_eq!(required(&alone), false);
}
