//! `yoke init` and `yoke doctor` for Gitea, as far as they need no server.

use crate::support::*;
use yoke_testkit::{Ran, Scratch, yoke};

const WORKFLOW: &str = ".gitea/workflows/yoke.yml";
const JSON: [&str; 3] = ["doctor", "--format", "json"];

fn init_for_gitea(repo: &Scratch) -> Ran {
    yoke!(repo).run(&[
        "init",
        "--yes",
        "--forge",
        "gitea",
        "--action",
        "acme/yoke@v1",
    ])
}

#[test]
fn one_workflow_is_written_where_gitea_will_read_it_beside_the_others() {
    for (existing, written) in [
        ("notes.txt", WORKFLOW),
        (".gitea/workflows/ci.yml", WORKFLOW),
        (".github/workflows/ci.yml", GATE),
        (".forgejo/workflows/ci.yml", ".forgejo/workflows/yoke.yml"),
    ] {
        let repo = Scratch::with(&[GO[0], GO[1], (existing, "name: ci\n")]);
        init_for_gitea(&repo)
            .exits(0)
            .says("YOKE_TOKEN")
            .never_says("gh api");
        assert!(repo.read(written).contains("go-version-file: go.mod"));
        assert!(!repo.path().join(PROVE).exists());
        // From now on the files say which forge it is.
        init(&repo)
            .says("Everything is in place")
            .says("branch_protections");
        yoke!(&repo)
            .run(&["doctor"])
            .exits(0)
            .says("0 errors, 0 warnings")
            .says("Not checked: gitea");
    }
}

#[test]
fn each_fault_is_named() {
    let checkout =
        "      - {uses: actions/checkout@v6, with: {ref: refs/pull/1/head}}\n      - if: needs";
    let repo = Scratch::with(GO);
    init_for_gitea(&repo).exits(0);
    repo.commit("Add Yoke");
    for (path, old, new, rule) in [
        (
            SETTINGS,
            "required: true",
            "required: false",
            "warning doctor/no-proof",
        ),
        (
            WORKFLOW,
            "  pull_request_target:",
            "  pull_request:",
            "error doctor/events",
        ),
        (
            WORKFLOW,
            "opened, synchronize,",
            "opened,",
            "error doctor/events",
        ),
        (WORKFLOW, "  issue_comment:\n", "", "error doctor/events"),
        (
            WORKFLOW,
            "    outputs:",
            "    env: {A: \"${{ secrets.A }}\"}\n    outputs:",
            "error doctor/exposed",
        ),
        (
            WORKFLOW,
            "      - if: needs",
            checkout,
            "error doctor/exposed",
        ),
        (
            WORKFLOW,
            "github-token:",
            "token:",
            "error doctor/permissions",
        ),
        (
            WORKFLOW,
            "evidence: ${{ needs",
            "folder: ${{ needs",
            "warning doctor/no-proof",
        ),
        (
            WORKFLOW,
            "acme/yoke/gate@",
            "acme/yoke/gate@x",
            "warning doctor/action",
        ),
    ] {
        edit(&repo, path, old, new);
        assert_eq!(yoke!(&repo).run(&JSON).rules(), [rule], "{new}");
        repo.git(&["checkout", "--", "."]);
    }
}

#[test]
fn workflows_for_github_are_not_taken_for_giteas() {
    let repo = installed();
    init_for_gitea(&repo)
        .exits(2)
        .says("runs the gate for GitHub");
    yoke!(&repo)
        .run(&["doctor", "--forge", "gitea"])
        .exits(1)
        .says("yoke init --forge gitea");
}

#[test]
fn settings_that_are_kept_get_a_remark_unless_they_require_evidence() {
    for (settings, is_told) in [("{}\n", true), ("prove: {required: true}\n", false)] {
        let repo = Scratch::with(&[GO[0], GO[1], (SETTINGS, settings)]);
        let said = init_for_gitea(&repo).exits(0).text();
        assert_eq!(said.contains("set `prove.required: true`"), is_told);
    }
}
