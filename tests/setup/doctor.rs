//! `yoke doctor` finds each planted fault, and is quiet about a sound installation.

use crate::support::*;
use yoke_testkit::github::{GitHub, Logged, Protection};
use yoke_testkit::model::{Model, Reply, fails};
use yoke_testkit::{Ran, Scratch, yoke};

const JSON: [&str; 3] = ["doctor", "--format", "json"];

fn doctor(github: &GitHub, repo: &Scratch) -> Ran {
    as_admin(github, repo).run(&["doctor"])
}

#[test]
fn a_sound_installation_has_no_problem_and_is_only_read() {
    let (repo, model) = (installed(), Model::passing());
    let github = published(&repo);
    protect(&github, "main", Protection::requiring("yoke"));
    protect(&github, "yoke/state", Protection::default());
    let ran = model
        .offer(as_admin(&github, &repo))
        .run(&["doctor"])
        .exits(0)
        .never_says("Not checked");
    ran.says("0 errors, 0 warnings")
        .says("goes to `main`")
        .says("anyone who may push, and any workflow");
    assert!(!github.log().iter().any(Logged::is_write));
    assert_eq!(model.asked().len(), 1);

    github.install_app("gatekeeper");
    let only_the_app = Protection {
        restricts_updates: true,
        ..Protection::default()
    };
    protect(&github, "yoke/state", only_the_app);
    protect(
        &github,
        "main",
        Protection {
            pinned_to_app: true,
            ..Protection::requiring("yoke")
        },
    );
    doctor(&github, &repo)
        .exits(0)
        .never_says("anyone who may push");
}

#[test]
fn each_fault_in_a_file_is_named_with_its_remedy() {
    let head = "      - uses: actions/checkout@v6\n        with: {ref: \"${{ github.event.workflow_run.head_sha }}\"}\n";
    let faults = [
        (
            SETTINGS,
            "required: always",
            "required: allways",
            "error doctor/settings",
            "did you mean `always`",
        ),
        (
            SETTINGS,
            "mode: enforce",
            "mode: advisory",
            "warning doctor/advisory",
            "nothing is blocked",
        ),
        (STACK, "{", "{,", "error doctor/settings", "not valid JSON"),
        (
            GATE,
            "jobs:",
            "jobs: [",
            "error doctor/workflow",
            "yoke.yml",
        ),
        (
            GATE,
            "- uses: acme/yoke-action@",
            "- run: acme/other@",
            "error doctor/workflow",
            "run `yoke init`",
        ),
        (
            GATE,
            "      statuses: write",
            "      statuses: read",
            "error doctor/permissions",
            "`statuses: write`",
        ),
        (
            GATE,
            "      actions: read",
            "      packages: read",
            "error doctor/permissions",
            "`actions: read`",
        ),
        (
            GATE,
            "  issue_comment:\n",
            "",
            "error doctor/events",
            "add `issue_comment`",
        ),
        (
            GATE,
            "[requested, completed]",
            "[requested]",
            "error doctor/events",
            "evidence is ready",
        ),
        (
            GATE,
            "    steps:\n",
            &format!("    steps:\n{head}"),
            "error doctor/exposed",
            "needs no checkout",
        ),
        (
            GATE,
            "    name: gate",
            "    name: yoke",
            "warning doctor/workflow",
            "call it `gate`",
        ),
        (
            PROVE,
            "name: yoke prove",
            "name: Tests",
            "error doctor/events",
            "workflows: [\\\"Tests\\\"]",
        ),
        (
            PROVE,
            "  pull_request:\n",
            "  pull_request:\n    paths: [src/**]\n",
            "error doctor/events",
            "with `paths`",
        ),
        (
            PROVE,
            "opened, synchronize,",
            "opened,",
            "error doctor/events",
            "add `synchronize`",
        ),
        (
            PROVE,
            "  pull_request_review:\n",
            "",
            "warning doctor/events",
            "approving review",
        ),
        (
            PROVE,
            "contents: read",
            "contents: write",
            "error doctor/exposed",
            "token that may write",
        ),
        (
            PROVE,
            "    steps:",
            "    env: {A: \"${{ secrets.A }}\"}\n    steps:",
            "warning doctor/exposed",
            "secrets",
        ),
    ];
    let repo = installed();
    for (path, old, new, rule, remedy) in faults {
        edit(&repo, path, old, new);
        let ran = yoke!(&repo)
            .run(&JSON)
            .exits(i32::from(rule.starts_with("error")))
            .says(remedy);
        assert_eq!(ran.rules(), [rule], "{path}: {new}");
        repo.git(&["checkout", "--", "."]);
    }
}

#[test]
fn files_under_the_wrong_name_are_noticed() {
    let repo = installed();
    repo.git(&["mv", SETTINGS, ".yoke/gate.yml"]);
    repo.git(&["mv", PROVE, ".github/workflows/tests.yml"]);
    yoke!(&repo)
        .run(&["doctor"])
        .exits(1)
        .says("name it .yoke/gate.yaml")
        .says("set `prove.workflow`");
}

#[test]
fn the_short_workflow_works_and_is_told_its_limits() {
    let alone = ALONE.replace("org/", "acme/");
    let repo = Scratch::with(&[(GATE, &alone), (".github/workflows/ci.yml", "not: [yaml")]);
    assert_eq!(
        yoke!(&repo).run(&JSON).exits(0).rules(),
        ["warning doctor/editable"]
    );
    repo.write(
        SETTINGS,
        "approval: {teams: [acme/core]}\ntdd: {stacks: {api: {language: go}}}\n",
    );
    let rules = yoke!(&repo).run(&JSON).exits(1).says("app-id").rules();
    assert_eq!(
        rules,
        [
            "error doctor/permissions",
            "warning doctor/editable",
            "warning doctor/no-proof"
        ]
    );
}

#[test]
fn a_gate_that_is_not_required_or_not_pushed_is_an_error() {
    let (repo, github) = (installed(), GitHub::start(GO));
    protect(&github, "main", Protection::requiring("yoke / verdict"));
    let ran = doctor(&github, &repo)
        .exits(1)
        .says("does not require the status `yoke`")
        .says("~DEFAULT_BRANCH");
    ran.says("require only the status")
        .says("yoke.yml: this is not on `main`")
        .says("has no .cloverleaf/");
}

#[test]
fn it_says_where_the_record_goes_under_each_kind_of_protection() {
    let repo = installed();
    let github = published(&repo);
    let yoke = || Protection::requiring("yoke");
    let kinds = [
        (
            Protection {
                up_to_date: true,
                ..yoke()
            },
            "goes to `main` at each merge",
        ),
        (
            Protection {
                merge_queue: true,
                ..yoke()
            },
            "upset its merge queue",
        ),
        (
            Protection {
                pull_request: true,
                ..yoke()
            },
            "requires a pull request",
        ),
        (
            Protection {
                statuses: vec!["yoke".into(), "ci".into()],
                ..yoke()
            },
            "requires `ci`",
        ),
        (
            Protection {
                classic: true,
                ..yoke()
            },
            "classic protection",
        ),
    ];
    for (protection, reason) in kinds {
        protect(&github, "main", protection);
        doctor(&github, &repo)
            .exits(0)
            .says(reason)
            .says("can delete or rewrite `yoke/state`")
            .says("can add lines");
    }
    protect(&github, "yoke/state", Protection::default());
    doctor(&github, &repo).exits(0).says("0 warnings");
    protect(
        &github,
        "yoke/state",
        Protection {
            pull_request: true,
            ..Protection::default()
        },
    );
    doctor(&github, &repo).says("takes no direct commits");

    protect(
        &github,
        "main",
        Protection {
            merge_queue: true,
            ..yoke()
        },
    );
    repo.write(SETTINGS, "state-branch: main\n");
    edit(&repo, PROVE, "  merge_group:\n", "");
    doctor(&github, &repo)
        .exits(1)
        .says("remove that setting")
        .says("add `merge_group`")
        .says("has another version");
}

#[test]
fn a_weak_token_is_told_what_it_lacks_and_a_wrong_one_checks_nothing() {
    let repo = installed();
    let github = published(&repo);
    let with = |token: &str| {
        github
            .point(yoke!(&repo))
            .env("GITHUB_TOKEN", token)
            .run(&["doctor"])
            .never_says(token)
    };
    with(&github.token_with(&["contents:read", "statuses:read"]))
        .exits(1)
        .says("`checks: read`")
        .says("`actions: read`");
    with(&yoke_testkit::random(30))
        .exits(2)
        .says("wrong or have expired")
        .says("Not checked: github");
}

#[test]
fn the_repository_comes_from_origin() {
    let repo = installed();
    let github = published(&repo);
    let run = || {
        let yoke = yoke!(&repo)
            .env("GITHUB_API_URL", github.api_url())
            .env("GITHUB_SERVER_URL", github.server_url());
        yoke.env("GITHUB_TOKEN", github.personal_token("olga"))
            .run(&["doctor"])
    };
    yoke!(&repo)
        .run(&["doctor"])
        .exits(0)
        .says("gh auth token")
        .says("Not checked: github, model");
    run().says("pass --repo");
    for address in [
        "git@localhost:acme/widgets.git",
        "https://me@localhost/acme/widgets/",
        "ssh://localhost:22/acme/widgets",
    ] {
        repo.git(&["config", "remote.origin.url", address]);
        run().says("the token reads acme/widgets");
    }
}

#[test]
fn a_token_for_another_host_is_sent_nowhere() {
    let (repo, github) = (installed(), GitHub::start(&[]));
    repo.git(&[
        "config",
        "remote.origin.url",
        "git@localhost:acme/widgets.git",
    ]);
    // Should the guard fail, the proxy keeps the request on this machine.
    let yoke = yoke!(&repo)
        .env("GITHUB_TOKEN", github.token())
        .env("HTTPS_PROXY", github.server_url());
    yoke.run(&["doctor"]).exits(0).says("set GITHUB_SERVER_URL");
    assert!(github.log().is_empty());
}

#[test]
fn a_model_that_refuses_or_is_half_set_up_is_an_error() {
    let repo = installed();
    let model = Model::start(|_| Reply::Http(fails(401, "Incorrect API key")));
    model
        .offer(yoke!(&repo))
        .run(&["doctor"])
        .exits(1)
        .says("does not answer")
        .says("401");
    yoke!(&repo)
        .env("OPENAI_BASE_URL", model.url())
        .run(&["doctor"])
        .exits(1)
        .says("no model is named");
}
