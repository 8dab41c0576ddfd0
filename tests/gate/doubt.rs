//! Takes a pull request that bounces, and spoils any one answer or piece of evidence. It must never pass.

use crate::story::{BRANCH, Pr, Story, TASK, THEIRS, source};
use serde_json::Value;
use std::collections::BTreeSet;
use yoke_testkit::github::{Fault, Method, When};
use yoke_testkit::shell::SHOP;
use yoke_testkit::{Scratch, yoke};

const BREAKS: [(&str, &str); 1] = [("src/shop.sh", "price() { echo 11; }\n")];
const EDITS_ITS_TEST: [(&str, &str); 2] = [
    BREAKS[0],
    ("tests/price.sh", ". src/shop.sh; [ \"$(price)\" = 11 ]\n"),
];
const TESTS_NOTHING_NEW: [(&str, &str); 2] = [
    ("src/shop.sh", "price() { echo 10; }\ntax() { echo 2; }\n"),
    ("tests/tax.sh", ". src/shop.sh; [ \"$(price)\" = 10 ]\n"),
];

fn tested() -> Story {
    let story = Story::bare();
    let workflow = [(".github/workflows/yoke-prove.yml", "name: prove\n")];
    story.push("main", "Add tests", &[&SHOP[..], &workflow].concat());
    story
}

fn prove(pr: Pr) -> Value {
    let (clone, out) = (pr.story.checkout(), Scratch::folder());
    clone.switch(&pr.branch());
    yoke!(&clone).run(&[
        "prove",
        "--base",
        "origin/main",
        "--out",
        out.path().to_str().unwrap(),
    ]);
    serde_json::from_str(&out.read("evidence.json")).unwrap()
}

fn upload(pr: Pr, evidence: &str) {
    let run = pr
        .story
        .start_run("yoke-prove.yml", "pull_request", &pr.branch());
    pr.story.upload(
        run,
        "yoke-evidence",
        &[("evidence.json", evidence.as_bytes())],
    );
    pr.story.finish_run(run, "success");
}

/// The verdict of a run that posts nothing; `None` if it could not even give one.
fn verdict(pr: Pr) -> Option<String> {
    let ran = pr
        .story
        .gate(pr.number, &["--dry-run", "--format", "json"])
        .ran;
    let report: Value = serde_json::from_str(&ran.stdout).ok()?;
    Some(report["verdict"].as_str().unwrap().to_owned())
}

fn spoil_each_answer(pr: Pr, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let story = pr.story;
    story.skim();
    let clean = story.gate(pr.number, &["--dry-run"]);
    assert_eq!(clean.ran.code, 1, "{}", clean.ran.text());
    let mut asked = BTreeSet::new();
    for request in &clean.requests {
        asked.insert((request.method.clone(), request.target.clone()));
    }
    assert!(asked.len() >= 4, "{asked:?}");
    for (method, target) in asked {
        let kept = random.f64() * 0.9;
        for (damage, fault) in [
            ("missing", Fault::Fail(404)),
            ("refused", Fault::Fail(403)),
            ("cut", Fault::Cut(kept)),
        ] {
            story.on(When::next(&method, &target).always(), fault);
            assert_ne!(
                verdict(pr).as_deref(),
                Some("pass"),
                "{method} {target} was {damage}"
            );
            story.heal();
        }
    }
}

#[test]
fn no_spoilt_answer_hides_a_file_out_of_scope() {
    let story = Story::planned();
    spoil_each_answer(story.propose_on(BRANCH, &[(THEIRS, "// mine\n")]), 1);
}

#[test]
fn no_spoilt_answer_hides_a_rejection_that_is_not_yet_on_record() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada").is_green();
    story.comment(pr.number, "bob", "/yoke reject not this way");
    spoil_each_answer(pr, 2);
}

#[test]
fn no_spoilt_answer_hides_an_escalation_that_only_the_record_holds() {
    let story = Story::bare();
    let pr = story
        .propose_on("pay", &[("src/a.rs", &source(&[(5, &story.leak())]))])
        .gate();
    spoil_each_answer(
        pr.start_over(&[("src/a.rs", &source(&[(5, "// five")]))]),
        3,
    );
}

#[test]
fn no_spoilt_answer_hides_a_failing_test() {
    let story = tested();
    let pr = story.propose_on("price", &BREAKS);
    upload(pr, &prove(pr).to_string());
    spoil_each_answer(pr, 4);
}

#[test]
fn a_rejection_waits_while_its_givers_permission_is_not_found() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada").is_green();
    story.comment(pr.number, "bob", "/yoke reject not this way");
    story.on(
        When::next("GET", "/bob/permission").always(),
        Fault::Fail(404),
    );
    story.attempt(&pr.event());
    assert_eq!(pr.state(), "error");
    story.heal();
    pr.gate().is_bounced("hold/rejected");
}

#[test]
fn a_status_that_is_not_found_does_not_record_a_merge_as_bypassed() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada").is_green();
    story.merge(pr.number, "olga", Method::Squash).unwrap();
    let status = format!("/commits/{}/status", pr.head());
    story.on(When::next("GET", &status).always(), Fault::Fail(404));
    story.gate(pr.number, &[]);
    story.heal();
    story.gate(pr.number, &[]);
    let mut merges = story.record(TASK);
    merges.retain(|line| line["event"] == "merge");
    assert_eq!(merges.len(), 1);
    assert_eq!(merges[0]["route"], "approved");
}

#[test]
fn a_damaged_branch_is_not_taken_for_a_missing_one() {
    let repo = Scratch::with(&[("a.txt", "a\n")]);
    repo.git(&["branch", "master"]);
    repo.branch("work");
    repo.commit_files("Edit", &[("a.txt", "b\n")]);
    let commands = [&["check"][..], &["state", "fold"], &["state", "verify"]];
    for command in commands {
        yoke!(&repo).run(command).exits(0);
    }
    for damage in ["junk".to_owned(), "1".repeat(40)] {
        repo.write(".git/refs/heads/yoke/state", format!("{damage}\n"));
        for command in commands {
            let ran = yoke!(&repo).run(command).exits(2);
            assert!(
                ran.text().contains("refs/heads/yoke/state"),
                "{}",
                ran.text()
            );
        }
    }
    std::fs::remove_file(repo.path().join(".git/refs/heads/yoke/state")).unwrap();
    repo.write(".git/refs/heads/main", "junk\n");
    let ran = yoke!(&repo).run(&["check"]).exits(2);
    assert!(ran.text().contains("refs/heads/main"), "{}", ran.text());
}

/// `value` with one key or one element left out, in each possible way, and where that was.
fn with_one_part_missing(value: &Value) -> Vec<(String, Value)> {
    let parts: Vec<(String, &Value)> = match value {
        Value::Object(keys) => keys.iter().map(|(key, part)| (key.clone(), part)).collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(at, part)| (at.to_string(), part))
            .collect(),
        _ => return Vec::new(),
    };
    let mut variants = Vec::new();
    for (name, part) in parts {
        let mut without = value.clone();
        match &mut without {
            Value::Array(items) => _ = items.remove(name.parse().unwrap()),
            keys => _ = keys.as_object_mut().unwrap().remove(&name),
        }
        variants.push((format!("/{name}"), without));
        for (place, smaller) in with_one_part_missing(part) {
            let mut variant = value.clone();
            *variant.pointer_mut(&format!("/{name}")).unwrap() = smaller;
            variants.push((format!("/{name}{place}"), variant));
        }
    }
    variants
}

#[test]
fn no_evidence_that_lacks_a_part_or_is_cut_short_passes() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut passed = Vec::new();
    for change in [&BREAKS[..], &EDITS_ITS_TEST, &TESTS_NOTHING_NEW] {
        let story = tested();
        let pr = story.propose_on("price", change);
        let evidence = prove(pr);
        let whole = evidence.to_string();
        upload(pr, &whole);
        assert_eq!(verdict(pr).as_deref(), Some("bounce"));

        let mut spoilt = vec![(
            "its end".to_owned(),
            whole[..random.usize(..whole.len())].to_owned(),
        )];
        for (place, variant) in with_one_part_missing(&evidence) {
            spoilt.push((place, variant.to_string()));
        }
        assert!(spoilt.len() > 20);
        for (place, text) in spoilt {
            upload(pr, &text);
            if verdict(pr).as_deref() == Some("pass") {
                passed.push(format!("without {place}: {text}"));
            }
        }
    }
    assert!(passed.is_empty(), "{passed:#?}");
}
