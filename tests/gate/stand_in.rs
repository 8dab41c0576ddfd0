//! The stand-in is only worth testing against if it refuses what GitHub refuses.

use reqwest::blocking::Client;
use serde_json::{Value, json};
use yoke_testkit::github::{Fault, GitHub, Method, Protection, REPO, When};
use yoke_testkit::{Scratch, git};

struct Api {
    hub: GitHub,
    token: String,
    client: Client,
}

impl Api {
    /// Pull request 1 changes lines 5 and 35 of `a.txt`.
    fn start() -> Self {
        let lines: String = (1..=40).map(|n| format!("line {n}\n")).collect();
        let hub = GitHub::start(&[("a.txt", &lines)]);
        hub.push(
            "pr",
            "Change",
            &[(
                "a.txt",
                &lines
                    .replace("line 5\n", "five\n")
                    .replace("line 35\n", "more\n"),
            )],
        );
        hub.open("agent", "pr", "Change");
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .user_agent("test")
            .build()
            .unwrap();
        Self {
            token: hub.token(),
            hub,
            client,
        }
    }

    fn call(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let url = format!("{}/repos/{REPO}{path}", self.hub.api_url());
        let request = self
            .client
            .request(method.parse().unwrap(), url)
            .bearer_auth(&self.token);
        let response = if body.is_null() {
            request
        } else {
            request.json(&body)
        }
        .send()
        .unwrap();
        (
            response.status().as_u16(),
            response.json().unwrap_or_default(),
        )
    }

    #[track_caller]
    fn ok(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, reply) = self.call(method, path, body);
        assert!(status < 300, "{method} {path}: {status} {reply}");
        reply
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.ok("GET", path, Value::Null)
    }

    fn set_status(&self, commit: &str, description: &str) -> u16 {
        let body = json!({ "context": "yoke", "state": "success", "description": description });
        self.call("POST", &format!("/statuses/{commit}"), body).0
    }

    /// A commit on main's tip that adds one file.
    fn commit(&self) -> Value {
        let tip = self.hub.tip("main").unwrap();
        let base = self.get(&format!("/git/commits/{tip}"))["tree"]["sha"].clone();
        let blob = self.ok(
            "POST",
            "/git/blobs",
            json!({ "content": "aGk=", "encoding": "base64" }),
        );
        let entry =
            json!({ "path": "state/x", "mode": "100644", "type": "blob", "sha": blob["sha"] });
        let tree = self.ok(
            "POST",
            "/git/trees",
            json!({ "base_tree": base, "tree": [entry] }),
        );
        self.ok(
            "POST",
            "/git/commits",
            json!({ "message": "State", "tree": tree["sha"], "parents": [tip] }),
        )["sha"]
            .clone()
    }
}

#[test]
fn reads_show_what_people_did() {
    let api = Api::start();
    let head = api.hub.head(1);
    let rule = Protection {
        merge_queue: true,
        pull_request: true,
        ..Protection::requiring("yoke")
    };
    api.hub.protect("main", rule);
    api.hub.set_role("max", "maintain");
    api.hub.review(1, "ada", "APPROVED");
    let run = api.hub.start_run("prove.yml", "pull_request", "pr");
    let artifact = api.hub.upload(run, "evidence", &[("e.json", b"{}")]);
    assert_eq!(api.get("")["default_branch"], "main");
    assert_eq!(api.get("/pulls/1")["head"]["sha"], head);
    assert_eq!(api.get("/pulls?head=acme:pr")[0]["number"], 1);
    assert_eq!(api.get(&format!("/commits/{head}/pulls"))[0]["number"], 1);
    assert_eq!(
        api.get("/collaborators/max/permission")["permission"],
        "write"
    );
    assert_eq!(api.get("/rules/branches/main").as_array().unwrap().len(), 5);
    assert_eq!(api.get("/branches/main")["protected"], true);
    assert_eq!(api.get("/compare/main...pr")["ahead_by"], 1);
    assert_eq!(
        api.get(&format!("/commits/{head}/status"))["state"],
        "pending"
    );
    assert_eq!(
        api.get(&format!(
            "/actions/workflows/prove.yml/runs?head_sha={head}"
        ))["workflow_runs"][0]["id"],
        run
    );
    assert_eq!(
        api.get(&format!("/actions/runs/{run}/artifacts"))["artifacts"][0]["id"],
        artifact
    );
    api.get(&format!("/actions/artifacts/{artifact}/zip"));
    api.hub.expire_artifacts();
    assert_eq!(
        api.call(
            "GET",
            &format!("/actions/artifacts/{artifact}/zip"),
            Value::Null
        )
        .0,
        410
    );

    api.hub.push("main", "Move", &[("b.txt", "b")]);
    let rebased = api.hub.rebase(1);
    assert_ne!(rebased, head);
    assert_eq!(api.get("/pulls/1/reviews")[0]["commit_id"], rebased);
}

#[test]
fn lists_are_paged() {
    let api = Api::start();
    (0..101).for_each(|n| _ = api.hub.comment(1, "ada", &format!("comment {n}")));
    assert_eq!(api.get("/issues/1/comments").as_array().unwrap().len(), 30);
    assert_eq!(
        api.get("/issues/1/comments?per_page=500")
            .as_array()
            .unwrap()
            .len(),
        100
    );
    assert_eq!(
        api.get("/issues/1/comments?per_page=100&page=2")[0]["body"],
        "comment 100"
    );
}

#[test]
fn limits_hold_exactly() {
    let api = Api::start();
    let head = api.hub.head(1);
    assert_eq!(
        [140, 141].map(|length| api.set_status(&head, &"é".repeat(length))),
        [201, 422]
    );
    assert_eq!(api.set_status(&head, "🙂"), 422);
    let comment = |length| {
        api.call(
            "POST",
            "/issues/1/comments",
            json!({ "body": "x".repeat(length) }),
        )
        .0
    };
    assert_eq!([65_536, 65_537].map(comment), [201, 422]);
    let note = json!({ "path": "a.txt", "start_line": 1, "end_line": 1, "annotation_level": "notice", "message": "m" });
    let check = |count| {
        let output = json!({ "title": "t", "summary": "s", "annotations": vec![&note; count] });
        api.call(
            "POST",
            "/check-runs",
            json!({ "name": "n", "head_sha": head, "output": output }),
        )
        .0
    };
    assert_eq!([50, 51].map(check), [201, 422]);
    let review = |(start, line)| {
        let comment = json!({ "path": "a.txt", "start_line": start, "line": line, "side": "RIGHT", "body": "b" });
        api.call(
            "POST",
            "/pulls/1/reviews",
            json!({ "event": "COMMENT", "body": "b", "comments": [comment] }),
        )
        .0
    };
    assert_eq!([(2, 8), (2, 9), (5, 35)].map(review), [200, 422, 422]);
    assert_eq!(api.get("/pulls/1/comments").as_array().unwrap().len(), 1);
    assert!(
        api.hub
            .take_violations()
            .iter()
            .all(|violation| violation.contains("request/output/annotations"))
    );
    api.hub.state().hourly_limit = Some(3);
    assert_eq!(api.call("GET", "/pulls/1", Value::Null).0, 403);
    api.hub.wait(3600);
    api.get("/pulls/1");
}

#[test]
fn tokens_do_only_what_they_may() {
    let mut api = Api::start();
    api.token = api.hub.read_only_token();
    assert_eq!(api.set_status(&api.hub.head(1), ""), 403);
    api.get("/pulls/1");
    api.token = "unknown".into();
    assert_eq!(api.call("GET", "/pulls/1", Value::Null).0, 401);
}

#[test]
fn protection_stops_pushes_and_merges_until_the_status_passes() {
    let api = Api::start();
    api.hub.protect("main", Protection::requiring("yoke"));
    let (commit, stale) = (api.commit(), api.commit());
    let update = |commit: &Value| {
        api.call(
            "PATCH",
            "/git/refs/heads/main",
            json!({ "sha": commit, "force": false }),
        )
        .0
    };
    assert_eq!(update(&commit), 409);
    api.set_status(commit.as_str().unwrap(), "");
    assert_eq!([update(&commit), update(&stale)], [200, 422]);
    assert_eq!(api.hub.file("main", "state/x").unwrap(), "hi");

    assert!(api.hub.merge(1, "ada", Method::Squash).is_err());
    api.set_status(&api.hub.head(1), "");
    api.hub.merge(1, "ada", Method::Squash).unwrap();
    assert!(api.hub.file("main", "a.txt").unwrap().contains("five"));
    assert_eq!(api.get("/pulls/1")["merged_by"]["login"], "ada");
}

#[test]
fn a_reopening_displaces_a_required_check_run() {
    let api = Api::start();
    api.hub.protect("main", Protection::requiring("yoke"));
    let run = json!({ "name": "yoke", "head_sha": api.hub.head(1), "status": "completed", "conclusion": "success" });
    api.ok("POST", "/check-runs", run);
    assert!(api.hub.may_merge(1).is_ok());
    api.hub.close(1);
    api.hub.reopen(1);
    assert!(api.hub.may_merge(1).is_err());
}

#[test]
fn faults_strike_before_or_after_the_work() {
    let api = Api::start();
    api.hub.on(When::nth(1), Fault::Fail(500));
    api.hub.on(When::nth(2), Fault::FailAfter(502));
    let post = |body| {
        api.call("POST", "/issues/1/comments", json!({ "body": body }))
            .0
    };
    assert_eq!(["a", "b", "c"].map(post), [500, 502, 201]);
    assert_eq!(
        api.hub
            .comments(1)
            .iter()
            .map(|comment| &comment.body)
            .collect::<Vec<_>>(),
        ["b", "c"]
    );
}

#[test]
fn git_fetches_a_forks_head_shallowly_and_only_by_its_pull_request() {
    let hub = GitHub::start(&[]);
    let head = hub.push("eve:fix", "Fix", &[("f", "f")]);
    hub.open("eve", "eve:fix", "Fix");
    let url = format!(
        "{}/{REPO}.git",
        hub.server_url()
            .replace("://", &format!("://x-access-token:{}@", hub.token()))
    );
    let clone = Scratch::with(&[]);
    git(
        clone.path(),
        &["fetch", "--depth=1", &url, "refs/pull/1/head"],
    );
    assert_eq!(clone.git(&["rev-list", "FETCH_HEAD"]), head);
    assert!(!clone.git(&["ls-remote", &url]).contains("fix"));
}

#[test]
#[ignore = "needs ../shared"]
fn a_request_that_departs_from_the_description_is_caught() {
    assert!(
        yoke_testkit::descriptions::are_given(),
        "YOKE_DESCRIPTIONS is unset; see .ci/run"
    );
    let api = Api::start();
    api.get("/pulls?state=merged&perpage=5");
    api.ok(
        "POST",
        "/issues/1/comments",
        json!({ "body": "b", "text": "t" }),
    );
    assert_eq!(api.hub.take_violations().len(), 3);
}
