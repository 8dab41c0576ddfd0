//! Every way in which a model fails, through each protocol. None is ever a pass.

use crate::support::*;
use serde_json::json;
use std::sync::{Mutex, mpsc};
use yoke_testkit::http::Response;
use yoke_testkit::model::{Model, Reply, fails, passes, says};
use yoke_testkit::{Ran, Scratch, random, yoke};

/// Checks `repo` through each protocol. The model gives `replies` in turn, and then the last one again.
fn through_each(repo: &Scratch, replies: &[Reply], expect: impl Fn(Ran, &Model)) {
    for offer in [
        Model::offer,
        Model::offer_as_anthropic,
        Model::offer_responses,
    ] {
        let replies = replies.to_vec();
        let model =
            Model::start(move |asked| replies[asked.earlier.min(replies.len() - 1)].clone());
        expect(offer(&model, yoke!(repo)).run(CHECK), &model);
    }
}

#[track_caller]
fn could_not_run(replies: &[Reply], requests: usize, cause: &str) {
    through_each(&change(&[]), replies, |ran, model| {
        assert_eq!(verdict(&ran.exits(2).says(cause)), "error");
        assert_eq!(model.asked().len(), requests, "{cause}");
    });
}

#[track_caller]
fn recovers(faults: &[Reply]) {
    through_each(
        &change(&[]),
        &[faults, &[passes()]].concat(),
        |ran, model| {
            ran.exits(0);
            assert_eq!(model.asked().len(), faults.len() + 1);
        },
    );
}

fn busy(status: u16, pause: &str) -> Reply {
    Reply::Http(fails(status, "Busy.").header("retry-after", pause))
}

#[test]
fn a_refused_key_is_not_tried_again_and_never_shown() {
    could_not_run(&[Reply::Http(fails(401, "Bad key."))], 1, "_API_KEY");
    let key = random(12);
    let model = reviewer(Reply::Http(fails(401, &format!("Unknown: {key}"))));
    model
        .offer(yoke!(&change(&[])))
        .env("OPENAI_API_KEY", &key)
        .run(CHECK)
        .exits(2)
        .never_says(&key);
}

#[test]
fn a_busy_or_broken_server_is_tried_four_times() {
    recovers(&[
        busy(429, "0"),
        busy(503, "Wed, 21 Oct 2015 07:28:00 GMT"),
        busy(529, "0"),
    ]);
    recovers(&[Reply::Hangup]);
    could_not_run(&[busy(429, "0")], 4, "check the account's quota");
    could_not_run(&[busy(500, "0")], 4, "after 4 attempts");
}

#[test]
fn a_pause_that_the_server_asks_for_is_kept_or_else_reported() {
    could_not_run(&[busy(429, "3600")], 1, "asks for a pause of 3600 s");
    // Only a lower bound, which a slow machine cannot break; Yoke's own first pause is under half of it.
    let refused_at = Mutex::new(None);
    let model = Model::start(move |_| {
        match refused_at
            .lock()
            .unwrap()
            .replace(std::time::Instant::now())
        {
            None => busy(429, "1"),
            Some(then) if then.elapsed().as_secs() >= 1 => passes(),
            Some(_) => Reply::Http(fails(400, "Too soon.")),
        }
    });
    check(&change(&[]), &model).exits(0);
}

#[test]
fn a_stall_ends_at_the_time_limit() {
    let (_until_the_test_ends, never) = mpsc::channel::<()>();
    let never = Mutex::new(never);
    let model = Model::start(move |_| {
        never
            .lock()
            .unwrap()
            .recv()
            .map_or(Reply::Hangup, |()| passes())
    });
    let repo = change(&[(SETTINGS, "council:\n  timeout: 1\n")]);
    check(&repo, &model)
        .exits(2)
        .says("after 2 attempts")
        .says("gave no answer within 1 s");
}

#[test]
fn a_cut_off_a_refusal_or_prose_gets_one_more_try() {
    let copied = json!({"verdict": "pass", "findings": [{"severity": "error", "quote": "…", "message": "…"}]});
    let faults = [
        (
            Reply::CutOff(r#"{"verdict": "pass"}"#.into()),
            "raise `council.max-output`",
        ),
        (Reply::Refusal, "was a refusal"),
        (
            Reply::Text("Looks good to me. Verdict: pass.".into()),
            "was not one JSON object",
        ),
        (Reply::Text(String::new()), "was not one JSON object"),
        (says(json!({"verdict": "lgtm"})), "had no `verdict`"),
        (says(copied), "a finding with no `message`"),
    ];
    for (fault, cause) in faults {
        could_not_run(std::slice::from_ref(&fault), 2, cause);
        recovers(&[fault]);
    }
}

#[test]
fn an_answer_in_a_fence_or_after_reasoning_is_read_but_two_answers_are_not() {
    let (repo, pass) = (change(&[]), r#"{"verdict": "pass"}"#);
    for text in [
        format!("```json\n{pass}\n```"),
        format!("<think>{{</think>{pass}"),
        format!("Here:\n{pass}\nBye."),
    ] {
        review(&repo, &reviewer(Reply::Text(text))).exits(0);
    }
    review(
        &repo,
        &reviewer(Reply::Text(format!("{{\"verdict\": \"bounce\"}}\n{pass}"))),
    )
    .exits(2);
}

#[test]
fn what_is_no_answer_of_the_protocol_is_named() {
    could_not_run(
        &[Reply::Http(Response::new(200, "<html>Sign in</html>"))],
        1,
        "sent no chat answer",
    );
    could_not_run(
        &[Reply::Http(
            Response::new(307, "").header("location", "/elsewhere"),
        )],
        1,
        "HTTP 307",
    );
    could_not_run(
        &[Reply::Http(fails(400, "prompt is too long"))],
        1,
        "lower `council.part-size`",
    );
    let inside = Response::json(
        200,
        &json!({"error": {"code": 402, "message": "No credit."}}),
    );
    could_not_run(&[Reply::Http(inside)], 1, "HTTP 402 (No credit.)");
}

#[test]
fn the_budget_stops_the_council_before_and_between_requests() {
    let budget = |tokens: u32| change(&[(SETTINGS, &format!("council:\n  budget: {tokens}\n"))]);
    let model = reviewer(Reply::Call("search", json!({"text": "price"})));
    check(&budget(100), &model)
        .exits(2)
        .says("raise `council.budget`");
    assert_eq!(model.asked().len(), 0);
    check(&budget(2500), &model)
        .exits(2)
        .says("has used 2100 of its budget of 2500")
        .says("Tokens used: 2100 of 2500");
}

#[test]
fn a_server_that_reports_no_usage_still_spends_the_budget() {
    let bare = json!({"choices": [{"message": {"content": r#"{"verdict": "pass"}"#}}]});
    check(
        &change(&[]),
        &reviewer(Reply::Http(Response::json(200, &bare))),
    )
    .exits(0)
    .says("Tokens used: ");
}

#[test]
fn no_credit_an_overload_and_a_full_context_each_have_their_remedy() {
    let failing = |status, message| {
        [Reply::Http(
            fails(status, message).header("retry-after", "0"),
        )]
    };
    could_not_run(
        &failing(400, "Your credit balance is too low."),
        1,
        "has no credit left",
    );
    could_not_run(
        &failing(429, "Check your plan and billing details."),
        1,
        "has no credit left",
    );
    could_not_run(&failing(529, "Overloaded"), 4, "the provider is overloaded");
    could_not_run(
        &failing(400, "Messages and tools exceed the context length."),
        1,
        "lower `council.part-size`",
    );
}

#[test]
fn after_a_cut_off_there_is_more_room() {
    let model = Model::start(|asked| match asked.request.json()["max_tokens"].as_u64() {
        Some(32_000) => passes(),
        _ => Reply::CutOff(String::new()),
    });
    check(&change(&[]), &model).exits(0);
    assert_eq!(model.asked().len(), 2);
}

#[test]
fn after_a_refusal_the_fallback_model_is_asked_and_its_refusal_is_no_pass() {
    let repo = change(&[(SETTINGS, "council:\n  fallback-model: openai:other\n")]);
    let model = Model::start(|asked| match asked.request.json()["model"].as_str() {
        Some("other") => finds("error"),
        _ => Reply::Refusal,
    });
    check(&repo, &model)
        .exits(1)
        .says("refused, so openai:other was asked");
    check(&repo, &reviewer(Reply::Refusal)).exits(2);
}
