//! Whom the client acts as: the workflow token, a person, or an App.

use crate::support::*;
use yoke_core::domain::{CommitSha, Login};
use yoke_forge::{Committed, Forge, Reaction, ReadOnly, StatusState};
use yoke_testkit::github::{ACTIONS, Fault, GitHub, Hub, Options, Protection, When};

/// Everyone posts the same words; gives the authors that the client takes for itself.
fn own_authors(hub: &Hub, forge: &dyn Forge) -> Vec<String> {
    for author in [
        "ada",
        "bob",
        ACTIONS,
        "github-actions",
        "gate",
        "gate[bot]",
        "other[bot]",
    ] {
        hub.comment(1, author, "<!-- yoke:summary -->\nPassed");
    }
    forge
        .comments(1)
        .unwrap()
        .into_iter()
        .filter(|each| each.mine)
        .map(|each| each.author.login.to_string())
        .collect()
}

#[test]
fn the_workflow_token_knows_itself_without_a_request() {
    let hub = with_pull();
    assert_eq!(own_authors(&hub, &*connect(&hub)), [ACTIONS]);
    assert_eq!(api_requests(&hub), 1);
}

#[test]
fn a_personal_token_is_its_owner_and_has_no_check_runs() {
    let hub = with_pull();
    let forge = connect_as(&hub, &hub.personal_token("ada"));
    assert_eq!(own_authors(&hub, &*forge), ["ada"]);
    assert!(forge.check_runs(&hub.head(1).into()).unwrap().is_none());
    assert_eq!(api_requests(&hub), 2);
}

#[test]
fn an_installation_token_made_elsewhere_asks_who_it_is() {
    for (enterprise, path) in [(false, "/graphql"), (true, "/api/graphql")] {
        let hub = GitHub::start_with(
            Options {
                enterprise,
                ..Options::default()
            },
            &[],
        );
        hub.push("work", "Add a", &[("a.txt", "a\n")]);
        hub.open("agent", "work", "Add a");
        assert_eq!(
            own_authors(&hub, &*connect_as(&hub, &hub.app_token("gate"))),
            ["gate[bot]"]
        );
        assert_eq!(hub.log().last().unwrap().target, path);
    }
}

#[test]
fn an_app_signs_in_reads_teams_and_writes_to_a_protected_branch() {
    let hub = with_pull();
    let app = hub.install_app("gate");
    hub.protect(
        "main",
        Protection {
            pull_request: true,
            app_bypasses: true,
            ..Protection::default()
        },
    );
    hub.state()
        .teams
        .insert("acme/core".into(), vec!["ada".into()]);
    let id = app.id.to_string();
    let pem = &app.private_key;
    for key in [
        pem.clone(),
        pem.replace('\n', "\r\n"),
        pem.replace('\n', "\\n"),
        format!("\u{feff}{pem}"),
    ] {
        let forge = try_connect(
            &hub,
            &[("INPUT_APP-ID", &id), ("INPUT_APP-PRIVATE-KEY", &key)],
        )
        .unwrap();
        assert_eq!(forge.team("@acme/core").unwrap(), ["ada"].map(Login::from));
    }
    hub.take_log();

    let forge = try_connect(
        &hub,
        &[
            ("YOKE_APP_ID", &id),
            ("YOKE_APP_PRIVATE_KEY", pem),
            ("GITHUB_TOKEN", ""),
        ],
    )
    .unwrap();
    assert_eq!(own_authors(&hub, &*forge), ["gate[bot]"]);
    let done = commit(&*forge, "main", tip(&*forge, "main"), &[("log", b"1\n")]).unwrap();
    assert!(matches!(done, Committed::Done(id) if hub.state().signed.contains(&id)));
    assert_eq!(
        hub.log()
            .iter()
            .filter(|request| request.target.ends_with("access_tokens"))
            .count(),
        1
    );

    // Another App's run of the same name is not the gate's to change.
    connect(&hub)
        .put_check_run(&hub.head(1).into(), None, &check_run(0))
        .unwrap();
    assert!(
        forge
            .check_runs(&hub.head(1).into())
            .unwrap()
            .unwrap()
            .is_empty()
    );
    fails(connect(&hub).team("acme/core"), "`members: read`");
}

#[test]
fn wrong_app_credentials_say_what_is_wrong() {
    let hub = with_pull();
    let app = hub.install_app("gate");
    let (id, key) = (app.id.to_string(), app.private_key.as_str());
    let sign_in =
        |id, key| try_connect(&hub, &[("YOKE_APP_ID", id), ("YOKE_APP_PRIVATE_KEY", key)]);
    fails(sign_in("1", key), "belong together");
    fails(sign_in(&id, &key[..200]), "whole .pem file");
    fails(sign_in(&id, ""), "without its key");
    hub.on(When::next("GET", "/installation"), Fault::Fail(404));
    fails(sign_in(&id, key), "not installed on acme/widgets");

    // A fork's workflow gets no secrets, and goes on with the token that it has.
    let fork = try_connect(
        &hub,
        &[("YOKE_APP_ID", &id), ("GITHUB_EVENT_NAME", "pull_request")],
    )
    .unwrap();
    assert_eq!(fork.pull(1).unwrap().number, 1);
}

#[test]
fn a_refused_write_names_the_permission_to_grant() {
    let hub = with_pull();
    let (comment, head) = (hub.comment(1, "ada", "Hello"), CommitSha::from(hub.head(1)));
    let forge = connect_as(&hub, &hub.read_only_token());
    let refusals = [
        (
            forge.set_status(&head, &status(StatusState::Success)),
            "`statuses: write`",
        ),
        (
            forge.put_check_run(&head, None, &check_run(0)),
            "`checks: write`",
        ),
        (
            forge.post_comment(1, "Hello").map(drop),
            "`pull-requests: write`",
        ),
        (
            forge.react(comment, Reaction::Accepted),
            "`pull-requests: write`",
        ),
        (
            forge.post_review(1, &head, "Findings", &[]),
            "`pull-requests: write`",
        ),
        (
            commit(&*forge, "main", tip(&*forge, "main"), &[("log", b"1")]).map(drop),
            "`contents: write`",
        ),
    ];
    for (result, permission) in refusals {
        assert!(fails(result, permission).is::<ReadOnly>());
    }

    let forge = connect_as(&hub, &hub.token_with(&["pull_requests:write"]));
    assert!(!fails(forge.workflow_runs("prove.yml", &head), "`actions: read`").is::<ReadOnly>());
    fails(forge.fetch_branches(&["main"]), "`contents: read`");
}
