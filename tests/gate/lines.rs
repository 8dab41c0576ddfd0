//! The line proof in the gate: what it tells the approver, and evidence that comes in shards.

use crate::story::{BRANCH, Pr, Story};
use serde_json::Value;
use yoke_testkit::shell::SHOP;
use yoke_testkit::{Scratch, yoke};

const WORKFLOW: (&str, &str) = (".github/workflows/yoke-prove.yml", "name: prove\n");

fn report(pr: Pr) -> Value {
    let dry_run = ["--dry-run", "--format", "json"];
    pr.story.gate(pr.number, &dry_run).ran.json()
}

#[test]
fn only_a_gate_that_expects_no_evidence_blocks_on_the_diff() {
    let rates: String = (0..20).map(|n| format!("rate{n}={n}\n")).collect();
    for (workflow, verdict) in [(&[][..], "bounce"), (&[WORKFLOW], "pending")] {
        let story = Story::bare();
        story.push("main", "Add tests", &[&SHOP[..], workflow].concat());
        let pr = story.propose_on(BRANCH, &[("src/rates.sh", &rates)]);
        story.start_run("yoke-prove.yml", "pull_request", BRANCH);
        assert_eq!(report(pr)["verdict"], verdict);
    }
}

#[test]
fn the_summary_links_the_lines_to_read_and_annotations_mark_them() {
    let story = Story::bare();
    let strict = (".yoke/gate.yaml", "tdd: {untested-lines: 0}");
    story.push("main", "Add tests", &[&SHOP[..], &[strict]].concat());
    let pr = story.propose_on(BRANCH, &[("src/a (b).sh", "# Rates.\nrate=1\nfee=2\n")]);
    story.gate(pr.number, &[]);
    let link = format!("/blob/{}/src/a%20%28b%29.sh#L2-L3>)", story.head(pr.number));
    let summary = &story.comments(pr.number)[0].body;
    assert!(
        summary.contains("3 changed lines: 0 pinned, 1 inert, 2 to read"),
        "{summary}"
    );
    assert!(summary.contains(&link), "{summary}");
    assert_eq!(pr.inline().len(), 1);
    let state = story.state();
    let mut annotations = state.check_runs.iter().flat_map(|run| &run.annotations);
    let marked = annotations
        .find(|found| found["title"] == "To read")
        .unwrap();
    assert_eq!([&marked["start_line"], &marked["end_line"]], [2, 3]);
}

/// A change to two stacks, of which the second has the price `price`, and its test wants 10.
fn in_two_stacks<'a>(story: &'a Story, price: &str) -> Pr<'a> {
    let stack = "{test-command: sh run.sh, test-file-glob: tests/*, source-file-glob: src/*}";
    let mut files = vec![(
        ".yoke/gate.yaml".to_owned(),
        format!("tdd: {{stacks: {{a: {stack}, b: {stack}}}}}"),
    )];
    for folder in ["a", "b"] {
        for (path, text) in &SHOP[1..] {
            files.push((format!("{folder}/{path}"), (*text).to_owned()));
        }
    }
    let mut files = Vec::from_iter(files.iter().map(|(path, text)| (&**path, &**text)));
    files.push(WORKFLOW);
    story.push("main", "Add tests", &files);
    let second = format!("price() {{ echo {price}; }}\n");
    let first = "price() { echo '10'; }\n";
    story.propose_on(
        BRANCH,
        &[("a/src/shop.sh", first), ("b/src/shop.sh", &second)],
    )
}

/// One run of the matrix, in which these shards upload their evidence.
fn run_shards(pr: Pr, shards: &[&str]) {
    let run = pr.story.start_run("yoke-prove.yml", "pull_request", BRANCH);
    let clone = pr.story.checkout();
    clone.switch(BRANCH);
    for shard in shards {
        let out = Scratch::folder();
        let folder = out.path().to_str().unwrap();
        let prove = [
            "prove",
            "--base",
            "origin/main",
            "--shard",
            shard,
            "--out",
            folder,
        ];
        yoke!(&clone)
            .run(&prove)
            .exits(0)
            .never_says("could not run");
        let evidence = out.read("evidence.json");
        let parsed: Value = serde_json::from_str(&evidence).unwrap();
        assert!(parsed["tests"]["stacks"].as_array().map_or(0, Vec::len) <= 1);
        let name = yoke_core::domain::shard::artifact(shard[..1].parse().unwrap());
        pr.story
            .upload(run, &name, &[("evidence.json", evidence.as_bytes())]);
    }
    pr.story.finish_run(run, "success");
}

#[test]
fn the_gate_joins_the_shards_and_a_missing_one_never_passes() {
    for (price, runs, verdict) in [
        ("'10'", &[&["1/2", "2/2"][..]][..], "pass"),
        ("'10'", &[&["2/2"], &["1/2"]], "pass"),
        ("11", &[&["1/2", "2/2"]], "bounce"),
        ("'10'", &[&["1/2"]], "error"),
        ("'10'", &[&["2/2"]], "error"),
        ("'10'", &[&["1/3", "2/3"]], "error"),
        ("'10'", &[&["1/2", "2/3"]], "error"),
        ("11", &[&["1/3", "2/3"]], "error"),
    ] {
        let story = Story::bare();
        let pr = in_two_stacks(&story, price);
        for shards in runs {
            run_shards(pr, shards);
        }
        let report = report(pr);
        assert_eq!(report["verdict"], verdict, "{price} {runs:?}");
        // A missing shard does not hide the failure of another.
        assert_eq!(report.to_string().contains("tdd/not-green"), price == "11");
    }
}

#[test]
fn a_shard_outside_its_matrix_is_refused() {
    let repo = Scratch::with(&SHOP);
    for shard in ["0/2", "3/2", "1/0", "1/65", "2"] {
        yoke!(&repo)
            .run(&["prove", "--shard", shard])
            .exits(2)
            .says("I/N");
    }
}
