//! From the prove job into the gate, against the stand-in for GitHub.

use crate::support::{BENT, SHOP, STACK, TAX, stack};
use serde_json::{Value, json};
use yoke_testkit::github::{Event, GitHub};
use yoke_testkit::{Ran, Scratch, Yoke, root, tool, yoke};

const WORKFLOW: &str = ".github/workflows/yoke-prove.yml";
const EVIDENCE: &str = ".git/yoke/evidence/evidence.json";

fn own(path: &str) -> String {
    std::fs::read_to_string(root().join(path)).unwrap()
}

/// Pull request 1, with the prove workflow on its base.
fn proposed(change: &[(&str, &str)]) -> GitHub {
    let hub = GitHub::start(&[&SHOP[..], &[(WORKFLOW, &own("templates/yoke-prove.yml"))]].concat());
    hub.push("change", "Change", change);
    hub.open("agent", "change", "Change");
    hub
}

fn clone(hub: &GitHub) -> Scratch {
    let clone = Scratch::folder();
    clone.git(&["clone", "-q", hub.git_dir().to_str().unwrap(), "."]);
    clone
}

fn prove(clone: &Scratch, event: &Event) -> Ran {
    clone.write(".git/event.json", event.payload.to_string());
    yoke!(clone).run(&["prove", "--event", ".git/event.json"])
}

fn evidence(hub: &GitHub) -> String {
    let clone = clone(hub);
    prove(&clone, &hub.pull_event("pull_request", "opened", 1)).exits(0);
    clone.read(EVIDENCE)
}

fn start(hub: &GitHub) -> u64 {
    hub.start_run("yoke-prove.yml", "pull_request", "change")
}

/// Wakes the gate for `run`, and gives the status's state and text.
fn wake(hub: &GitHub, run: u64) -> String {
    let (event, folder) = (hub.run_event(run), Scratch::folder());
    folder.write("event.json", event.payload.to_string());
    let gate = hub
        .point(yoke!(&folder))
        .env("GITHUB_TOKEN", hub.token())
        .env("GITHUB_EVENT_NAME", event.name);
    gate.env("GITHUB_EVENT_PATH", "event.json")
        .run(&["action"])
        .exits(0);
    let status = hub.status(&hub.head(1), "yoke").unwrap();
    format!("{}: {}", status.state, status.description)
}

fn deliver(hub: &GitHub, evidence: &str) -> String {
    let run = start(hub);
    hub.upload(
        run,
        "yoke-evidence",
        &[("evidence.json", evidence.as_bytes())],
    );
    hub.finish_run(run, "success");
    wake(hub, run)
}

fn summary(hub: &GitHub) -> String {
    hub.comments(1)[0].body.clone()
}

#[track_caller]
fn holds(text: &str, parts: &[&str]) {
    assert!(
        parts.iter().all(|part| text.contains(part)),
        "expected {parts:?} in:\n{text}"
    );
}

#[test]
fn the_gate_waits_for_the_job_and_says_when_it_died() {
    let hub = proposed(&TAX);
    let run = start(&hub);
    holds(&wake(&hub, run), &["pending", "evidence"]);
    hub.finish_run(run, "cancelled");
    holds(&wake(&hub, run), &["error"]);
    holds(&summary(&hub), &["cancelled", "without evidence"]);
    holds(&deliver(&hub, &evidence(&hub)), &["pending", "approv"]);
}

#[test]
fn a_bent_test_bounces_until_the_body_declares_it() {
    let hub = proposed(&BENT);
    let evidence = evidence(&hub);
    holds(&deliver(&hub, &evidence), &["failure"]);
    holds(
        &summary(&hub),
        &["tdd/test-changed", "yoke tdd prove --base"],
    );
    hub.edit(1, |pull| {
        pull.body = "Changes-Tests: tests/price.sh prices went up".into()
    });
    holds(&deliver(&hub, &evidence), &["pending", "approv"]);
    holds(&summary(&hub), &["prices went up"]);
}

#[test]
fn evidence_outlives_a_moving_main_but_not_a_new_test_command() {
    for (moved, state) in [
        (("notes.txt", "Hello"), "pending"),
        ((STACK, &*stack("sh other.sh")), "error"),
    ] {
        let hub = proposed(&TAX);
        let evidence = evidence(&hub);
        hub.push("main", "Move", &[moved]);
        holds(&deliver(&hub, &evidence), &[state]);
    }
}

#[test]
fn evidence_that_is_damaged_or_leaves_a_run_out_is_never_green() {
    let damages: [(&str, Value); 7] = [
        ("/version", json!(2)),
        ("/head", json!("0".repeat(40))),
        ("/merge_base", json!("0".repeat(40))),
        ("/tests", json!({})),
        ("/tests/stacks/0/red", Value::Null),
        ("/tests/stacks/0/kept", Value::Null),
        ("/tests/stacks/0/tests", json!([])),
    ];
    for (pointer, value) in damages {
        let hub = proposed(&BENT);
        let mut evidence: Value = serde_json::from_str(&evidence(&hub)).unwrap();
        *evidence.pointer_mut(pointer).unwrap() = value;
        let status = deliver(&hub, &evidence.to_string());
        assert!(status.starts_with("error"), "{pointer}: {status}");
    }
}

#[test]
fn evidence_counts_though_the_gate_masks_a_key_in_its_command() {
    let command = stack(&format!(
        "SECRET_KEY={} sh run.sh",
        yoke_testkit::random(40)
    ));
    for (change, state) in [(&TAX, "pending"), (&BENT, "failure")] {
        let workflow = own("templates/yoke-prove.yml");
        let hub = GitHub::start(&[&SHOP[..], &[(STACK, &command), (WORKFLOW, &workflow)]].concat());
        hub.push("change", "Change", change);
        hub.open("agent", "change", "Change");
        holds(&deliver(&hub, &evidence(&hub)), &[state]);
    }
}

#[test]
fn an_untrusted_base_has_no_say_in_the_test_command() {
    let hub = proposed(&TAX);
    hub.push("lenient", "Ease", &[(STACK, &stack("true"))]);
    hub.edit(1, |pull| pull.base = "lenient".into());
    holds(&evidence(&hub), &["sh run.sh"]);
}

#[test]
fn an_edit_runs_the_tests_again_only_if_it_changes_what_is_run() {
    let story = "- {id: STORY-1, title: Tax, priority: 1, passes: false, acceptance: [
        {id: a, text: One., verify: [npm test a]}, {id: b, text: Two., verify: [npm test b]}]}";
    let hub = proposed(&TAX);
    hub.push("main", "Plan", &[(".yoke/prd.yaml", story)]);
    hub.edit(1, |pull| pull.body = "Task: STORY-1".into());
    for (changes, runs) in [
        (
            json!({ "body": { "from": "Task: STORY-1\n\nA typo." } }),
            false,
        ),
        (json!({ "body": { "from": null } }), true),
        (json!({ "base": { "ref": { "from": "other" } } }), true),
    ] {
        let (clone, mut event) = (clone(&hub), hub.pull_event("pull_request", "edited", 1));
        event.payload["changes"] = changes;
        prove(&clone, &event).exits(0);
        assert_eq!(clone.path().join(EVIDENCE).exists(), runs);
    }
}

#[test]
fn another_events_payload_is_refused() {
    let hub = proposed(&TAX);
    prove(&clone(&hub), &hub.schedule_event())
        .exits(2)
        .says("not a `pull_request` event");
}

/// Runs the workflow under act, in a network of its own, and gives the evidence that it uploaded.
fn act(hub: &GitHub, workflow: &str, event: &Event) -> Option<String> {
    let (clone, rig) = (clone(hub), Scratch::folder());
    let (at, origin) = (rig.path().display(), hub.git_dir());
    let composite = |inputs: &str, run: &str| {
        format!(
            "inputs: {{{inputs}}}\nruns:\n  using: composite\n  steps:\n    - shell: bash\n      run: {run}\n"
        )
    };
    let checkout = format!(
        "git clone -q {} . && git checkout -q ${{{{ inputs.ref }}}}",
        origin.display()
    );
    let upload = format!("cp -r ${{{{ inputs.path }}}} {at}/${{{{ inputs.name }}}}");
    rig.write("checkout/action.yml", composite("ref: {}", &checkout))
        .write(
            "upload/action.yml",
            composite("name: {}, path: {}", &upload),
        )
        .write("yoke/prove/action.yml", own("prove/action.yml"))
        .write(
            "yoke/scripts/fetch-binary.sh",
            format!(
                "#!/bin/sh\nln -s {} \"$1/yoke\"\n",
                env!("CARGO_BIN_EXE_yoke")
            ),
        )
        .write("workflow.yml", workflow)
        .write("event.json", event.payload.to_string());
    let script = rig.path().join("yoke/scripts/fetch-binary.sh");
    std::fs::set_permissions(script, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let used = format!("{workflow}{}", own("prove/action.yml"));
    let pinned = |action: &str| {
        used.split_whitespace()
            .find(|word| word.starts_with(action))
            .unwrap()
            .to_owned()
    };
    let line = format!(
        "-n {} {} -W {at}/workflow.yml -e {at}/event.json -P ubuntu-latest=-self-hosted --no-cache-server \
         --action-offline-mode --no-skip-checkout --container-daemon-socket - -s GITHUB_TOKEN=none \
         --local-repository {}={at}/checkout --local-repository {}={at}/upload \
         --local-repository org/yoke-action@v1={at}/yoke",
        tool("act/bin/act").display(),
        event.name,
        pinned("actions/checkout@"),
        pinned("actions/upload-artifact@"),
    );
    let act = Yoke::new("unshare", &clone)
        .env("HOME", rig.path())
        .env("ACT_DISABLE_VERSION_CHECK", "1");
    act.env("DOCKER_HOST", format!("unix://{at}/none.sock"))
        .run(&line.split(' ').collect::<Vec<_>>())
        .exits(0);
    std::fs::read_to_string(rig.path().join("yoke-evidence/evidence.json")).ok()
}

#[test]
#[ignore = "needs act, and root for `unshare -n`"]
fn the_workflow_runs_under_act_and_the_gate_accepts_its_evidence() {
    let workflow = own("templates/yoke-prove.yml");
    let hub = proposed(&TAX);
    let evidence = act(
        &hub,
        &workflow,
        &hub.pull_event("pull_request", "opened", 1),
    )
    .unwrap();
    holds(&deliver(&hub, &evidence), &["pending", "approv"]);
    holds(&summary(&hub), &["sh run.sh", "2 passed"]);

    for (name, action) in [
        ("pull_request", "closed"),
        ("pull_request", "edited"),
        ("pull_request_review", "submitted"),
    ] {
        assert_eq!(
            act(&hub, &workflow, &hub.pull_event(name, action, 1)),
            None,
            "{action}"
        );
    }

    hub.push("change", "Bend", &BENT);
    hub.push(
        "change",
        "Restore the tax",
        &[("src/shop.sh", &TAX[0].1.replace("10", "11"))],
    );
    let given = format!(
        "{workflow}        with:\n          binary: {}\n",
        env!("CARGO_BIN_EXE_yoke")
    );
    let evidence = act(
        &hub,
        &given,
        &hub.pull_event("pull_request", "synchronize", 1),
    )
    .unwrap();
    holds(&deliver(&hub, &evidence), &["failure"]);
}
