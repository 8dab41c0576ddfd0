//! Failures, lost replies, time limits and rate limits.

use crate::support::*;
use base64::prelude::*;
use serde_json::json;
use std::time::{Duration, Instant};
use yoke_core::domain::CommitSha;
use yoke_forge::{Committed, Forge, Reaction, ReadOnly, StatusState};
use yoke_testkit::github::{Fault, Hub, When};
use yoke_testkit::http::{Response, Server};

/// Makes every kind of write once.
fn write_everything(forge: &dyn Forge, head: &CommitSha) {
    forge
        .set_status(head, &status(StatusState::Failure))
        .unwrap();
    forge.put_check_run(head, None, &check_run(120)).unwrap();
    let comment = forge.post_comment(1, "First\n").unwrap();
    forge.edit_comment(comment.id, "Second").unwrap();
    forge.react(comment.id, Reaction::Accepted).unwrap();
    forge
        .post_review(1, head, "Findings", &[inline(1, 2), inline(3, 3)])
        .unwrap();
    forge
        .edit_inline_comment(forge.inline_comments(1).unwrap()[0].id, "Resolved")
        .unwrap();
    for branch in ["main", "yoke/state"] {
        let done = commit(
            forge,
            branch,
            tip(forge, branch),
            &[("log", b"1\n"), ("image", b"\0\xff")],
        )
        .unwrap();
        assert_eq!(done, Committed::Done(tip(forge, branch).unwrap()));
    }
    assert_eq!(
        forge
            .open_pull("other", "main", "Fold", "Body")
            .unwrap()
            .number,
        2
    );
}

fn written(hub: &Hub) -> String {
    let commits = ["main", "yoke/state"].map(|branch| hub.commits(None, branch).len());
    let state = hub.state();
    let runs: Vec<_> = state
        .check_runs
        .iter()
        .map(|run| (&run.external_id, run.annotations.len()))
        .collect();
    let comments: Vec<_> = state
        .comments
        .iter()
        .map(|comment| (&comment.body, comment.reactions.len()))
        .collect();
    let inline: Vec<_> = state
        .inline
        .iter()
        .map(|comment| (comment.start_line, comment.line, &comment.body))
        .collect();
    let counts = [state.statuses.len(), state.reviews.len(), state.pulls.len()];
    format!("{counts:?} {commits:?} {runs:?} {comments:?} {inline:?}")
}

/// Plants the fault at each request in turn.
fn each_write_happens_once(fault: Fault) {
    let expected = r#"[1, 1, 2] [2, 1] [("digest-120", 120)] [("Second", 1)] [(Some(1), 2, "Resolved"), (None, 3, "About line 3")]"#;
    let hub = with_pull();
    hub.push("other", "More", &[("b.txt", "b\n")]);
    let start = hub.save();
    for nth in 1.. {
        hub.restore(&start);
        hub.on(When::nth(nth), fault.clone());
        write_everything(&*connect(&hub), &hub.head(1).into());
        assert_eq!(written(&hub), expected, "with the fault at request {nth}");
        if hub.heal() > 0 {
            assert!(nth > 20);
            return;
        }
    }
}

#[test]
fn a_write_whose_reply_is_lost_is_not_repeated() {
    each_write_happens_once(Fault::LoseReply);
}

#[test]
fn a_write_that_never_arrived_is_repeated() {
    each_write_happens_once(Fault::Fail(502));
}

#[test]
fn an_earlier_comment_or_anothers_copy_is_not_taken_for_the_lost_one() {
    let hub = with_pull();
    let forge = connect(&hub);
    forge.post_comment(1, "Same").unwrap();
    forge
        .post_review(1, &hub.head(1).into(), "Same", &[])
        .unwrap();
    hub.comment(1, "agent", "Same");
    hub.on(When::next("POST", "/comments"), Fault::Drop);
    hub.on(When::next("POST", "/reviews"), Fault::Drop);
    forge.post_comment(1, "Same").unwrap();
    forge
        .post_review(1, &hub.head(1).into(), "Same", &[])
        .unwrap();
    assert_eq!(
        (hub.comments(1).len(), forge.reviews(1).unwrap().len()),
        (3, 2)
    );
}

#[test]
fn a_write_that_cannot_be_looked_up_is_not_repeated() {
    let hub = with_pull();
    hub.on(When::next("POST", "/comments"), Fault::FailAfter(504));
    hub.on(When::next("GET", "/comments").always(), Fault::Fail(503));
    fails(
        connect(&hub).post_comment(1, "Hello"),
        "gave up after 4 tries",
    );
    assert_eq!((hub.comments(1).len(), api_requests(&hub)), (1, 5));
}

#[test]
fn a_half_sent_check_run_does_not_pass_for_whole() {
    let hub = with_pull();
    let forge = connect(&hub);
    hub.on(When::next("PATCH", "/check-runs"), Fault::Fail(422));
    fails(
        forge.put_check_run(&hub.head(1).into(), None, &check_run(60)),
        "HTTP 422",
    );
    assert_ne!(
        forge.check_runs(&hub.head(1).into()).unwrap().unwrap()[0].digest,
        check_run(60).digest
    );
}

#[test]
fn a_silent_server_times_out() {
    let hub = with_pull();
    hub.on(
        When::next("GET", "").always(),
        Fault::Stall(Duration::from_secs(600)),
    );
    let forge = try_connect(&hub, &[("YOKE_HTTP_TIMEOUT", "0.1")]).unwrap();
    fails(forge.pull(1), "timed out");
    fails(forge.fetch_branches(&["main"]), "timed out");
}

/// Sets a status while its first request meets `fault`, and gives how often it was sent and looked for.
fn status_requests(state: StatusState, late_wait: &str, fault: Fault) -> (usize, usize) {
    let hub = with_pull();
    hub.on(When::next("POST", "/statuses/"), fault);
    let limits = [
        ("YOKE_HTTP_TIMEOUT", "1"),
        ("YOKE_LATE_STATUS_WAIT", late_wait),
    ];
    let forge = try_connect(&hub, &limits).unwrap();
    forge
        .set_status(&hub.head(1).into(), &status(state))
        .unwrap();
    let log = hub.take_log();
    let sent = log.iter().filter(|request| request.is_write()).count();
    (sent, log.len() - sent)
}

#[test]
fn only_a_green_status_is_awaited_past_the_time_limit() {
    let slow = Fault::Stall(Duration::from_secs(3));
    assert_eq!(status_requests(StatusState::Success, "", slow), (1, 0));
    // Giving up shows in the look for it.
    let never = Fault::Stall(Duration::from_secs(600));
    assert_eq!(
        status_requests(StatusState::Failure, "", never.clone()).1,
        1
    );
    assert_eq!(status_requests(StatusState::Success, "0.1", never).1, 1);
}

#[test]
fn a_green_status_that_a_gateway_gave_up_on_is_watched_for() {
    let (sent, looks) = status_requests(StatusState::Success, "2", Fault::Fail(504));
    assert!(sent == 2 && looks > 1, "{sent} sent, {looks} looks");
    // The watch ends as soon as it shows, and no other status needs one.
    assert_eq!(
        status_requests(StatusState::Success, "", Fault::FailAfter(504)),
        (1, 2)
    );
    assert_eq!(
        status_requests(StatusState::Failure, "", Fault::Fail(504)),
        (2, 1)
    );
}

#[test]
fn a_reply_that_trickles_for_ever_times_out() {
    use std::io::{Read, Write};
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            std::thread::spawn(move || {
                let _ = stream.read(&mut [0; 4096]);
                let _ = stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 9999999\r\n\r\n");
                while stream.write_all(b"0005\n").is_ok() {
                    std::thread::sleep(Duration::from_millis(2));
                }
            });
        }
    });
    let variables = [
        ("GITHUB_API_URL", url.as_str()),
        ("GITHUB_SERVER_URL", &url),
        ("YOKE_HTTP_TIMEOUT", "0.03"),
    ];
    let forge = try_connect(&with_pull(), &variables).unwrap();
    fails(forge.pull(1), "timed out");
    fails(forge.fetch_branches(&["main"]), "timed out");
}

#[test]
fn rate_limits_are_waited_out() {
    for fault in [Fault::RateLimit(1), Fault::SecondaryLimit(Some(1))] {
        let hub = with_pull();
        // The reset is by the forge's clock, whatever this machine's says.
        hub.wait(86_400);
        hub.on(When::next("POST", "/comments"), fault);
        let started = Instant::now();
        connect(&hub).post_comment(1, "Hello").unwrap();
        assert!(started.elapsed() >= Duration::from_secs(1));
        assert_eq!((hub.comments(1).len(), api_requests(&hub)), (1, 2));
    }
}

#[test]
fn a_rate_limit_past_the_stated_wait_is_an_error_and_no_lack_of_permission() {
    let cases = [
        (Fault::RateLimit(3000), "a wait of 3001 s", 1),
        (Fault::SecondaryLimit(None), "a wait of 60 s", 1),
        (Fault::SecondaryLimit(Some(u64::MAX)), "at most 1 s", 1),
        (Fault::SecondaryLimit(Some(0)), "at most 1 s", 2),
    ];
    for (fault, expected, requests) in cases {
        let hub = with_pull();
        hub.on(When::next("POST", "/comments").always(), fault);
        let forge = try_connect(&hub, &[("YOKE_RATE_LIMIT_WAIT", "1")]).unwrap();
        assert!(!fails(forge.post_comment(1, "Hello"), expected).is::<ReadOnly>());
        assert_eq!(api_requests(&hub), requests);
    }
}

#[test]
fn odd_replies_are_clear_errors() {
    let hub = with_pull();
    let cases = [
        (Response::new(200, "<html>Sign in</html>"), "is not JSON"),
        (
            Response::json(200, &json!({ "number": 1 })),
            "missing field",
        ),
        (Response::new(200, "[".repeat(100_000)), "reply to GET"),
        (
            Response::new(200, vec![b' '; 65 << 20]),
            "over the limit of 64 MiB",
        ),
        (
            Response::new(301, "").header("location", "/repos/acme/widgets/pulls/1"),
            "HTTP 301",
        ),
        (
            Response::json(401, &json!({ "message": "\u{1b}[2J##[error]x" })),
            "\\u{1b}[2J##\\[error]x",
        ),
    ];
    for (reply, expected) in cases {
        hub.on(When::next("GET", "/pulls/1").always(), Fault::Reply(reply));
        fails(connect(&hub).pull(1), expected);
        hub.heal();
    }
}

#[test]
fn a_redirect_is_followed_only_on_the_forges_own_host() {
    let hub = with_pull();
    let forge = connect(&hub);
    let moved = |to: &str| Fault::Reply(Response::new(301, "").header("location", to));
    hub.on(
        When::next("GET", "/pulls/7"),
        moved("/repos/acme/widgets/pulls/1"),
    );
    assert_eq!(forge.pull(7).unwrap().number, 1);

    let (seen, heard) = std::sync::mpsc::channel();
    let stranger = Server::start(move |request| {
        seen.send(request.target)
            .ok()
            .map(|()| Response::new(404, ""))
    });
    hub.on(When::next("GET", "").always(), moved(&stranger.url()));
    fails(forge.pull(1), "HTTP 301");
    fails(forge.fetch_branches(&["main"]), "HTTP 301");
    assert!(heard.try_recv().is_err());
}

#[test]
fn a_server_that_echoes_the_token_does_not_get_it_printed() {
    let hub = with_pull();
    let token = hub.token();
    let echo = |request: yoke_testkit::http::Request| {
        let header = request.header("authorization").unwrap();
        Some(match request.target.rsplit('/').next() {
            Some("1") => Response::json(400, &json!({ "message": header })),
            Some("2") => Response::json(200, &json!({ "number": header })),
            _ => Response::new(200, format!("{:04x}ERR {header}", header.len() + 8)),
        })
    };
    let server = Server::start(echo);
    let url = server.url();
    let forge = try_connect(
        &hub,
        &[
            ("GITHUB_API_URL", &url),
            ("GITHUB_SERVER_URL", &url),
            ("GITHUB_TOKEN", &token),
        ],
    );
    let forge = forge.unwrap();
    for result in [
        forge.pull(1).map(drop),
        forge.pull(2).map(drop),
        forge.fetch_branches(&["main"]).map(drop),
    ] {
        let text = format!("{:?}", fails(result, "***"));
        assert!(
            !text.contains(&token)
                && !text.contains(&BASE64_STANDARD.encode(format!("x-access-token:{token}")))
        );
    }
}
