//! What reviews cost, over the pushes of a pull request.

use crate::gate::{for_task, gate};
use crate::prompts::holds;
use crate::support::*;
use serde_json::json;
use std::sync::{Arc, Mutex};
use yoke_testkit::github::GitHub;
use yoke_testkit::http::Response;
use yoke_testkit::model::{Model, Reply, fails, finding, objects, passes};

const BRANCH: &str = "cloverleaf/DEMO-001";

/// 250 lines of about 45 bytes.
fn module(name: &str) -> String {
    let mut code = String::new();
    for n in 0..50 {
        code += &format!(
            "def {name}_price_{n}(order, customer, coupon=None):\n    \
             subtotal = sum(line.amount for line in order.lines)\n    \
             rebate = customer.rebate_for(subtotal, coupon, \"{name}{n}\")\n    \
             return max(subtotal - rebate, order.minimum_charge)\n\n"
        );
    }
    code
}

/// A model that uses every look-up, and that finds three faults until they are mended. It bills four
/// bytes a token, with the longest start that an earlier request had as cached. The number is the
/// tokens counted so far.
fn thorough() -> (Model, Arc<Mutex<usize>>) {
    let counted = Arc::new(Mutex::new(0));
    let (total, earlier) = (Arc::clone(&counted), Mutex::new(Vec::<String>::new()));
    let model = Model::start(move |asked| {
        let request = asked.request.json();
        let sent = format!("{}{}", request["tools"], asked.text);
        let mut earlier = earlier.lock().unwrap();
        let shared = |old: &String| {
            old.bytes()
                .zip(sent.bytes())
                .take_while(|(a, b)| a == b)
                .count()
        };
        let (input, cached) = (
            sent.len() / 4,
            earlier.iter().map(shared).max().unwrap_or(0) / 4,
        );
        earlier.push(sent);

        let faults = ["a1", "b2", "c3"].map(|it| {
            finding(
                "error",
                &format!("{}.py", &it[..1]),
                &format!("\"{it}\")"),
                it,
            )
        });
        let answer = match (
            asked.seat.as_str(),
            asked.text.contains("Your earlier review"),
        ) {
            ("reviewer", false) => json!({"verdict": "bounce", "findings": faults}),
            _ => json!({"verdict": "pass"}),
        };
        let arguments = json!({"path": "a.py", "line": 1 + asked.earlier}).to_string();
        let message = match request["tool_choice"].is_null() {
            true => {
                json!({"tool_calls": [{"id": "1", "function": {"name": "read_file", "arguments": arguments}}]})
            }
            false => json!({"content": answer.to_string()}),
        };
        *total.lock().unwrap() += input - cached + cached / 10 + 100;
        let usage = json!({"prompt_tokens": input, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": cached}});
        Reply::Http(Response::json(
            200,
            &json!({"choices": [{"message": message}], "usage": usage}),
        ))
    });
    (model, counted)
}

fn with_modules(settings: &str) -> GitHub {
    let hub = for_task(json!({}), &[(SETTINGS, settings)]);
    for name in ["a", "b", "c", "d"] {
        hub.push(BRANCH, "Add", &[(&format!("{name}.py"), &module(name))]);
    }
    hub
}

fn verdict_with(hub: &GitHub, model: &Model) -> String {
    verdict(&gate(hub, |yoke| model.offer(yoke)))
}

#[test]
fn a_push_of_1000_lines_takes_150_000_tokens_at_most_and_ten_more_lines_a_tenth() {
    let hub = with_modules("{}");
    let (model, counted) = thorough();
    assert_eq!(verdict_with(&hub, &model), "bounce");
    let first = *counted.lock().unwrap();

    // Another model, whose cache is empty.
    let (model, counted) = thorough();
    for (name, lines) in [("a", 4), ("b", 3), ("c", 3)] {
        let mended = module(name).replacen("line.amount", "line.gross", lines);
        hub.push(BRANCH, "Mend", &[(&format!("{name}.py"), &mended)]);
    }
    assert_eq!(verdict_with(&hub, &model), "pass");
    let second = *counted.lock().unwrap();
    println!("{first} tokens for the push, and {second} for the follow-up");
    assert!(first <= 150_000 && second <= 15_000);
}

#[test]
fn a_follow_up_shows_what_is_new_and_the_open_findings_and_all_if_an_edit_is_gone() {
    let hub = with_modules("{}");
    let model = reviewer(objects("error", "b.py", "\"b40\")", "Wrong."));
    let last_told = || {
        model
            .asked()
            .into_iter()
            .rfind(|it| it.seat == "reviewer")
            .unwrap()
            .text
    };
    verdict_with(&hub, &model);

    hub.push(
        BRANCH,
        "Edit",
        &[("a.py", &module("a").replace("\"a20\"", "None"))],
    );
    assert_eq!(verdict_with(&hub, &model), "bounce");
    holds(
        &last_told(),
        &["coupon, None)", "def b_price_40"],
        &["def a_price_40", "def d_price"],
    );

    hub.push(BRANCH, "Undo", &[(CART, BEFORE)]);
    verdict_with(&hub, &model);
    holds(&last_told(), &["def a_price_40", "def d_price"], &[]);
}

#[test]
fn past_the_budget_the_riskiest_is_read_and_the_rest_is_named_and_never_passes() {
    let hub = with_modules("council:\n  budget: 16000\n");
    hub.push(BRANCH, "Add", &[("auth/login.py", &module("login"))]);
    let model = Model::passing();
    let ran = gate(&hub, |yoke| model.offer(yoke)).says("c.py, d.py");
    assert!(ran.rules().contains(&"error review/unread".to_owned()));
    assert_eq!(verdict(&ran), "bounce");
    holds(
        &model.asked()[0].text,
        &["def login_price_49"],
        &["def d_price"],
    );

    hub.push("main", "Pay more", &[(SETTINGS, "{}")]);
    let model = Model::passing();
    assert_eq!(verdict_with(&hub, &model), "pass");
    holds(
        &model.asked()[0].text,
        &["def d_price"],
        &["def login_price_49"],
    );
}

#[test]
fn a_paid_failure_shows_its_findings_and_is_not_paid_again_until_a_writer_asks() {
    let hub = with_modules("council:\n  part-size: 20000\n");
    let model = Model::start(|asked| match asked.text.contains("+ def a_price_1(") {
        true => objects("error", "a.py", "\"a1\")", "The first part is wrong."),
        false => Reply::Http(fails(400, "Broken.")),
    });
    assert_eq!(
        verdict(&gate(&hub, |yoke| model.offer(yoke)).says("first part is wrong")),
        "error"
    );

    let later = Model::passing();
    let again = gate(&hub, |yoke| later.offer(yoke)).says("first part is wrong");
    assert_eq!(verdict(&again.says("`/yoke review`")), "error");
    assert_eq!(later.asked().len(), 0);

    hub.set_role("olga", "admin");
    hub.comment(1, "olga", "/yoke review");
    assert_eq!(verdict_with(&hub, &later), "pass");
}

#[test]
fn a_follow_up_that_drops_a_finding_on_an_unedited_file_reads_everything_again() {
    let hub = with_modules("{}");
    // It sees the fault only with `d.py` before it.
    let model = Model::start(|asked| match asked.text.contains("def d_price_9") {
        true => objects("error", "b.py", "\"b40\")", "The new d.py breaks this."),
        false => passes(),
    });
    assert_eq!(verdict_with(&hub, &model), "bounce");
    hub.push(
        BRANCH,
        "Edit",
        &[("a.py", &module("a").replace("\"a20\"", "None"))],
    );
    assert_eq!(verdict_with(&hub, &model), "bounce");
}

#[test]
fn a_line_that_only_an_earlier_push_had_can_be_quoted() {
    let hub = for_task(json!({}), &[]);
    let guarded = AFTER.replace("    price -=", "    require_owner(items)\n    price -=");
    hub.push(BRANCH, "Guard", &[(CART, &guarded)]);
    assert_eq!(verdict_with(&hub, &Model::passing()), "pass");
    hub.push(BRANCH, "Tidy", &[(CART, AFTER)]);
    let model = reviewer(objects(
        "error",
        CART,
        "require_owner(items)",
        "Anyone may.",
    ));
    assert_eq!(verdict_with(&hub, &model), "bounce");
}
