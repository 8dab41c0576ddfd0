//! The scoring of `benches/council.py`, against a model whose answers are known.

use std::process::Command;
use yoke_testkit::model::{Model, objects, passes};
use yoke_testkit::root;

#[test]
#[ignore = "needs Python 3.11"]
fn the_evaluation_scores_a_hit_a_miss_and_a_false_alarm() {
    let (planted, sound) = ("start = page * size", "if len(chunk) == size:");
    let model = Model::start(move |asked| {
        match [planted, sound]
            .into_iter()
            .find(|line| asked.text.contains(line))
        {
            Some(line) if asked.seat == "reviewer" => objects("error", "", line, "Wrong."),
            _ => passes(),
        }
    });
    let mut python = Command::new("python3");
    python
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .envs(model.env());
    python.arg(root().join("benches/council.py")).args([
        "--yoke",
        env!("CARGO_BIN_EXE_yoke"),
        "--json",
    ]);
    let output = python.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let score: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    // The sound line is in both of its case's pull requests, away from the planted bug.
    let expected = [
        ("pull_requests", 32),
        ("planted", 16),
        ("caught", 1),
        ("blocking_findings", 3),
        ("sound_blocked", 1),
    ];
    for (name, count) in expected {
        assert_eq!(score[name], count, "{name} in {score:#}");
    }
    assert_eq!(
        (score["precision"].as_f64(), score["recall"].as_f64()),
        (Some(1.0 / 3.0), Some(1.0 / 16.0))
    );
    assert_eq!(score["tokens"], 1050 * model.asked().len());
}
