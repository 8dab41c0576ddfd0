//! `yoke report`, on lines as the first release wrote them.

use serde_json::{Value, json};
use yoke_testkit::{Ran, Scratch, yoke};

fn line(pr: u64, at: &str, mut event: Value) -> String {
    let common =
        json!({"v": 1, "at": format!("2026-03-{at}:00:00Z"), "pr": pr, "fingerprint": "f"});
    event
        .as_object_mut()
        .unwrap()
        .extend(common.as_object().unwrap().clone());
    format!("{event}\n")
}

fn verdict(pr: u64, at: &str, rule: Option<&str>, tokens: u64) -> String {
    let findings = Vec::from_iter(
        rule.map(|rule| json!({"id": "1", "rule": rule, "severity": "error", "message": ""})),
    );
    line(
        pr,
        at,
        json!({
            "event": "verdict", "verdict": if rule.is_some() { "bounce" } else { "pass" }, "branch": "b",
            "findings": findings, "high_security": false, "tokens": {"input": tokens, "output": 0, "cached": 0},
        }),
    )
}

fn merge(pr: u64, at: &str, route: &str) -> String {
    line(
        pr,
        at,
        json!({"event": "merge", "commit": null, "by": "ada", "approvers": [], "route": route}),
    )
}

fn trail() -> Scratch {
    let approval = json!({"event": "command", "command": "approve", "by": "ada", "source": "comment/1", "said_at": "2026-03-10T12:00:00Z"});
    let first = [
        verdict(1, "01T09", Some("tdd/untested"), 100),
        verdict(1, "01T10", Some("tdd/untested"), 150),
    ];
    let rebound = [
        verdict(1, "10T09", None, 400),
        line(1, "10T12", approval),
        merge(1, "10T13", "approved"),
    ];
    let second = [
        verdict(2, "02T09", None, 0),
        merge(2, "02T10", "unattended"),
    ];
    let third = [
        verdict(3, "11T09", Some("work/missing"), 0),
        merge(3, "11T10", "bypassed"),
    ];
    Scratch::with(&[
        (".cloverleaf/yoke/PR-1.jsonl", &first.concat()),
        (".cloverleaf/yoke/APP-1.jsonl", &rebound.concat()),
        (".cloverleaf/yoke/PR-2.jsonl", &second.concat()),
        (".cloverleaf/yoke/PR-3.jsonl", &third.concat()),
    ])
}

fn report(repo: &Scratch, since: &str) -> Ran {
    yoke!(repo).run(&["report", "--since", since, "--format", "json"])
}

#[test]
fn a_pull_request_counts_once_and_old_lines_have_no_author() {
    let all = report(&trail(), "all").exits(0).json();
    assert_eq!(
        all["by_author"],
        json!([{"author": "unknown", "pull_requests": 3, "stopped": 2}])
    );
    assert_eq!(
        all["stopped_by_rule"][0],
        json!({"rule": "tdd/untested", "pull_requests": 1})
    );
    assert_eq!(
        all["merged"],
        json!({"approved": 1, "unattended": 1, "overridden": 0, "bypassed": 1})
    );
    assert_eq!(all["time_to_green"]["p90_seconds"], 9 * 24 * 3600);
    assert_eq!(all["time_to_approval"]["median_seconds"], 3 * 3600);
    assert_eq!(all["tokens"], 400);
}

#[test]
fn only_what_happened_since_counts() {
    let repo = trail();
    let late = report(&repo, "2026-03-05").exits(0).json();
    assert_eq!(
        [&late["pull_requests"], &late["stopped"], &late["tokens"]],
        [2, 1, 250]
    );
    assert_eq!(late["bypasses"][0]["pr"], 3);
    assert_eq!(report(&repo, "1s").json()["pull_requests"], 0);
    report(&repo, "lately").exits(2).says("such as 30d");
}

#[test]
fn a_damaged_record_is_named_and_the_report_does_not_pass_for_whole() {
    let repo = trail();
    repo.write(".cloverleaf/yoke/PR-2.jsonl", "{\"v\":1,\n");
    let ran = report(&repo, "all").exits(2).says("PR-2.jsonl:1");
    assert_eq!(ran.json()["pull_requests"], 2);
}
