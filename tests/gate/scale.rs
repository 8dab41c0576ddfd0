//! A large trail costs no more requests than a small one. `benches/gate.sh` has the times.

use crate::story::{Story, tasks};
use serde_json::json;
use yoke_testkit::cloverleaf::{file, reference, task, with};
use yoke_testkit::github::{Method, Options};

/// With `count` more tasks, each merged after a bounce, which took ten events.
fn busy(count: usize) -> Story {
    let walk = "pending tactical-plan implementing documenting council implementing documenting council final-gate merged";
    let walk: Vec<_> = walk.split(' ').collect();
    let mut files = tasks();
    for n in 1000..1000 + count {
        let id = format!("DEMO-{n}");
        files.push(file(&with(
            task(&id, &[&format!("src/{n}.rs")]),
            json!({ "status": "merged" }),
        )));
        let event = |step: usize, name: &str, more| {
            let event = json!({ "event_id": format!("{n}-{step}"), "occurred_at": "2026-01-01T00:00:00Z", "work_item_id": reference(&id) });
            (
                format!(".cloverleaf/events/{id}-{step:03}-{name}.json"),
                with(event, more).to_string(),
            )
        };
        let ada = json!({ "kind": "human", "id": "ada" });
        for (step, edge) in (1..=8).chain([10]).zip(walk.windows(2)) {
            let actor = if edge[1] == "merged" {
                ada.clone()
            } else {
                json!({ "kind": "agent", "id": "yoke" })
            };
            let moved = json!({ "event_type": "status_transition", "work_item_type": "task", "from_status": edge[0], "to_status": edge[1], "actor": actor });
            files.push(event(step, "status", moved));
        }
        files.push(event(9, "gate", json!({ "event_type": "gate_decision", "gate": "final_approval_gate", "decision": "approve", "approver": ada })));
    }
    Story::set(Options::default(), &files)
}

/// The API requests, and all requests, of a first verdict, an idle run, an approval and a merge.
fn costs(story: &Story) -> [(usize, usize); 4] {
    // On a busy machine, the stand-in takes a while to pack this many files.
    story.set_env("YOKE_HTTP_TIMEOUT", "300");
    let pr = story.propose();
    let cost = || {
        let run = pr.run();
        (run.api_requests(), run.requests.len())
    };
    let (first, idle) = (cost(), cost());
    story.comment(1, "ada", "/yoke approve");
    let approval = cost();
    pr.is_green();
    story.merge(1, "ada", Method::Merge).unwrap();
    [first, idle, approval, cost()]
}

#[test]
#[ignore = "needs a minute, to make 110,000 files"]
fn ten_thousand_tasks_cost_no_more_requests_than_ten() {
    let [small, medium, large] = [10, 1000, 10_000].map(|count| costs(&busy(count)));
    println!("{small:?}");
    assert_eq!([medium, large], [small; 2]);
}
