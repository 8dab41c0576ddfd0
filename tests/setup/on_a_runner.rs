//! `gate/action.yml` and the workflow for Gitea, run by act, on which Gitea's runner is built.
//!
//! act has a network of its own and so no forge. `yoke prove` is real; of the gate, the call is noted.

use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;
use yoke_testkit::shell::SHOP;
use yoke_testkit::{Scratch, Yoke, tool};

const GITEA: &str = include_str!("../../templates/yoke-gitea.yml");
const PROVE_ACTION: &str = include_str!("../../prove/action.yml");
const GATE_ACTION: &str = include_str!("../../gate/action.yml");

fn composite(inputs: &str, run: &str) -> String {
    format!(
        "inputs: {{{inputs}}}\nruns:\n  using: composite\n  steps:\n    - shell: bash\n      run: {run}\n"
    )
}

/// Yoke's actions, and local ones in place of GitHub's.
fn actions(origin: &Scratch) -> Scratch {
    let rig = Scratch::folder();
    let (at, origin) = (rig.path().display(), origin.path().display());
    let real = env!("CARGO_BIN_EXE_yoke");
    let noting = format!(
        r#"#!/bin/bash
[ "$1" != prove ] || exec {real} "$@"
echo "$* with $(printenv INPUT_GITHUB-TOKEN)" >>{at}/calls
[ "$1" != action ] || echo verdict=pass >>"$GITHUB_OUTPUT"
[ "$8" != --evidence ] || cp "$9/evidence.json" {at}/given.json
"#
    );
    let checkout = format!("git clone -q {origin} . && git checkout -q ${{{{ inputs.ref }}}}");
    let (path, stored) = ("${{ inputs.path }}", format!("{at}/${{{{ inputs.name }}}}"));
    let artifact = "name: {}, path: {}";
    rig.write("checkout/action.yml", composite("ref: {}", &checkout))
        .write(
            "upload-artifact/action.yml",
            composite(artifact, &format!("cp -r {path} {stored}")),
        )
        .write(
            "download-artifact/action.yml",
            composite(artifact, &format!("cp -r {stored} {path}")),
        )
        .write("yoke/prove/action.yml", PROVE_ACTION)
        .write("yoke/gate/action.yml", GATE_ACTION)
        .write(
            "yoke/scripts/fetch-binary.sh",
            format!("#!/bin/sh\ncp {at}/noting \"$1/yoke\"\n"),
        )
        .write("noting", noting)
        .write("calls", "");
    for script in ["yoke/scripts/fetch-binary.sh", "noting"] {
        std::fs::set_permissions(rig.path().join(script), PermissionsExt::from_mode(0o755))
            .unwrap();
    }
    rig
}

fn act(origin: &Scratch, workflow: &str, event: &str, payload: Value) -> Scratch {
    let rig = actions(origin);
    rig.write("workflow.yml", workflow)
        .write("event.json", payload.to_string());
    let at = rig.path().display();
    let mut line = format!(
        "-n {} {event} -W {at}/workflow.yml -e {at}/event.json -P ubuntu-latest=-self-hosted --no-cache-server \
         --action-offline-mode --no-skip-checkout --container-daemon-socket - --github-instance localhost \
         -s GITHUB_TOKEN=of-the-job -s YOKE_TOKEN=of-the-gate --env GITHUB_REPOSITORY=acme/shop \
         --local-repository org/yoke-action@v1={at}/yoke",
        tool("act/bin/act").display(),
    );
    for word in workflow
        .split_whitespace()
        .chain(PROVE_ACTION.split_whitespace())
    {
        if let Some((name, _)) = word
            .strip_prefix("actions/")
            .and_then(|rest| rest.split_once('@'))
        {
            line += &format!(" --local-repository {word}={at}/{name}");
        }
    }
    Yoke::new("unshare", origin)
        .env("HOME", rig.path())
        .env("ACT_DISABLE_VERSION_CHECK", "1")
        .env("DOCKER_HOST", format!("unix://{at}/none.sock"))
        .run(&line.split(' ').collect::<Vec<_>>())
        .exits(0);
    rig
}

#[test]
#[ignore = "needs act, and root for `unshare -n`"]
fn on_gitea_the_evidence_reaches_the_gate_and_a_command_runs_no_tests() {
    let origin = Scratch::with(&SHOP);
    origin.branch("tax");
    let head = origin.commit_files("Tax", &[("tests/tax.sh", "true\n")]);
    origin.switch("main");
    let opened = json!({
        "action": "opened",
        "repository": { "default_branch": "main" },
        "pull_request": {
            "number": 7, "title": "Tax",
            "head": { "ref": "tax", "sha": head }, "base": { "ref": "main", "sha": "" },
        },
    });
    let rig = act(&origin, GITEA, "pull_request_target", opened);
    let call = "gate --forge gitea --repo acme/shop --pr 7";
    assert_eq!(
        rig.read("calls"),
        format!("{call} --evidence yoke-evidence with of-the-gate\n")
    );
    assert!(rig.read("given.json").contains(&head));

    for (body, calls) in [
        ("/yoke approve", format!("{call} with of-the-gate\n")),
        ("<!-- yoke:summary -->\n/yoke approve", String::new()),
        ("Thanks", String::new()),
    ] {
        let issue = json!({ "number": 7, "pull_request": { "merged": false } });
        let comment = json!({ "action": "created", "issue": issue, "comment": { "body": body } });
        let rig = act(&origin, GITEA, "issue_comment", comment);
        assert_eq!(rig.read("calls"), calls, "{body}");
        assert!(!rig.path().join("yoke-evidence").exists());
    }
}

#[test]
#[ignore = "needs act, and root for `unshare -n`"]
fn without_docker_the_action_gets_the_same_inputs_and_gives_the_same_outputs() {
    let workflow = "on: push\njobs:\n  gate:\n    runs-on: ubuntu-latest\n    steps:\n      \
        - { id: yoke, uses: org/yoke-action/gate@v1 }\n      \
        - run: test '${{ steps.yoke.outputs.verdict }}' = pass\n";
    let rig = act(&Scratch::with(&SHOP), workflow, "push", json!({}));
    assert_eq!(rig.read("calls"), "action with of-the-job\n");
}

#[test]
fn the_two_actions_for_the_gate_have_the_same_inputs_and_outputs() {
    let container: Value = serde_saphyr::from_str(include_str!("../../action.yml")).unwrap();
    let plain: Value = serde_saphyr::from_str(GATE_ACTION).unwrap();
    for (name, input) in container["inputs"].as_object().unwrap() {
        assert_eq!(plain["inputs"][name], *input);
        let passed = &plain["runs"]["steps"][0]["env"][format!("INPUT_{}", name.to_uppercase())];
        assert_eq!(*passed, format!("${{{{ inputs.{name} }}}}"));
    }
    for name in container["outputs"].as_object().unwrap().keys() {
        let value = format!("${{{{ steps.gate.outputs.{name} }}}}");
        assert_eq!(plain["outputs"][name]["value"], value);
    }
}
