//! Which model a member gets, and with which key.

use crate::support::*;
use serde_json::json;
use yoke_testkit::model::Model;
use yoke_testkit::{random, yoke};

#[test]
fn each_member_has_its_own_model_and_each_endpoint_gets_only_its_own_key() {
    let settings = "council:\n  model: home:small:8b\n  models:\n    security: anthropic:large\n";
    let (home, anthropic, keys) = (Model::passing(), Model::passing(), [random(20), random(20)]);
    let repo = task(high_security(), &[(SETTINGS, settings)]);
    let yoke = yoke!(&repo)
        .env(
            "YOKE_HOME_BASE_URL",
            format!("{}/v1/?api-version=1", home.url()),
        )
        .env("YOKE_HOME_API_KEY", &keys[0]);
    yoke.env("ANTHROPIC_BASE_URL", anthropic.url())
        .env("ANTHROPIC_API_KEY", &keys[1])
        .run(CHECK)
        .exits(0);

    let (first, second) = (
        home.asked().remove(0).request,
        anthropic.asked().remove(0).request,
    );
    assert_eq!(
        (home.seats(), anthropic.seats()),
        (vec!["reviewer".into()], vec!["security".into()])
    );
    assert_eq!(
        (first.target.as_str(), &first.json()["model"]),
        ("/v1/chat/completions?api-version=1", &json!("small:8b"))
    );
    assert_eq!(
        (first.header("authorization"), first.header("x-api-key")),
        (Some(&*format!("Bearer {}", keys[0])), None)
    );
    assert_eq!(
        (second.target.as_str(), &second.json()["model"]),
        ("/v1/messages", &json!("large"))
    );
    assert_eq!(
        (second.header("x-api-key"), second.header("authorization")),
        (Some(&*keys[1]), None)
    );
    assert_eq!(second.header("anthropic-version"), Some("2023-06-01"));
}

#[test]
fn half_a_set_up_is_no_pass() {
    let repo = change(&[]);
    yoke!(&repo)
        .env("YOKE_MODEL", "big")
        .run(CHECK)
        .exits(2)
        .says("set OPENAI_API_KEY or OPENAI_BASE_URL");
    let model = Model::passing();
    model
        .offer(yoke!(&repo))
        .env("YOKE_MODEL", "anthropic:big")
        .run(CHECK)
        .exits(2)
        .says("set ANTHROPIC_API_KEY");
    model
        .offer(yoke!(&repo))
        .env("OPENAI_BASE_URL", "no address")
        .run(CHECK)
        .exits(2)
        .says("is no web address");
    let repo = task(
        high_security(),
        &[(SETTINGS, "council:\n  models:\n    reviewer: small\n")],
    );
    model
        .offer(yoke!(&repo))
        .env("YOKE_MODEL", "")
        .run(CHECK)
        .exits(2)
        .says("gives `security` no model");
}

#[test]
fn a_key_in_ones_shell_calls_nothing_until_a_model_is_named() {
    let model = Model::passing();
    let offered = |repo| model.offer(yoke!(repo)).env("OPENAI_API_KEY", random(20));
    let (plain, set_up) = (
        change(&[]),
        change(&[(SETTINGS, "council:\n  model: big\n")]),
    );
    offered(&plain)
        .env("YOKE_MODEL", "")
        .run(CHECK)
        .exits(0)
        .says("no model");
    offered(&set_up)
        .env("YOKE_MODEL", "none")
        .run(CHECK)
        .exits(0)
        .says("no model");
    assert_eq!(model.seats(), [""; 0]);
}
