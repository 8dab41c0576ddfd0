//! The requests themselves.

use crate::support::*;
use serde_json::{Value, json};
use std::process::Command;
use yoke_testkit::http::Response;
use yoke_testkit::model::{Model, Reply, fails, passes};
use yoke_testkit::{Scratch, Yoke, tool, yoke};

/// Every kind of request: a first one, one with a tool's result, a second try, the verifier's and the chair's.
fn conversation(offer: fn(&Model, Yoke) -> Yoke) -> Vec<Value> {
    let council = only(json!({"rounds": [[{"member": "reviewer"}]], "aggregation": "chair"}));
    let repo = task(
        json!({}),
        &[
            (COUNCIL, &council),
            (SETTINGS, "council:\n  tool-calls: 1\n  effort: high\n"),
        ],
    );
    let model = Model::start(|asked| match (asked.seat.as_str(), asked.earlier) {
        ("reviewer", 0) => Reply::Call("read_file", json!({"path": CART, "line": 1})),
        ("reviewer", 1) => Reply::Refusal,
        ("reviewer", _) => finds("error"),
        _ => passes(),
    });
    offer(&model, yoke!(&repo))
        .run(CHECK)
        .exits(0)
        .says("Tokens used: 5250 of");
    model
        .asked()
        .iter()
        .map(|asked| asked.request.json())
        .collect()
}

/// Both providers refuse a schema with an open object or an optional property.
fn assert_strict(schema: &Value) {
    if let Some(properties) = schema["properties"].as_object() {
        assert_eq!(
            schema["required"],
            json!(properties.keys().collect::<Vec<_>>())
        );
        assert_eq!(schema["additionalProperties"], false);
        properties.values().for_each(assert_strict);
    } else if schema["type"] == "array" {
        assert_strict(&schema["items"]);
    } else {
        assert!(schema["type"].is_string(), "{schema}");
    }
}

#[test]
fn every_request_asks_for_structured_output_and_anthropics_mark_the_cache() {
    for request in conversation(Model::offer) {
        assert_strict(&request["response_format"]["json_schema"]["schema"]);
        assert_eq!(request["reasoning_effort"], "high");
    }
    let requests = conversation(Model::offer_responses);
    assert_eq!(requests[1]["input"][1]["encrypted_content"], "sealed");
    for request in requests {
        assert_strict(&request["text"]["format"]["schema"]);
        assert_strict(&request["tools"][0]["parameters"]);
        assert_eq!(request["reasoning"]["effort"], "high");
        assert_eq!(request["store"], false);
    }
    for request in conversation(Model::offer_as_anthropic) {
        assert_strict(&request["output_config"]["format"]["schema"]);
        assert_eq!(request["output_config"]["effort"], "high");
        assert_eq!(
            request
                .to_string()
                .matches(r#""cache_control":{"type":"ephemeral"}"#)
                .count(),
            2
        );
    }
}

#[test]
fn cached_tokens_are_counted_as_each_provider_reports_them() {
    let answer = r#"{"verdict": "pass"}"#;
    let body = json!({
        "choices": [{"message": {"content": answer}}],
        "content": [{"type": "thinking", "thinking": "{"}, {"type": "text", "text": answer}],
        "usage": {
            "prompt_tokens": 900, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 600},
            "input_tokens": 100, "cache_creation_input_tokens": 200, "cache_read_input_tokens": 600, "output_tokens": 7,
        },
    });
    let (repo, model) = (
        change(&[]),
        reviewer(Reply::Http(Response::json(200, &body))),
    );
    for offer in [Model::offer, Model::offer_as_anthropic] {
        offer(&model, yoke!(&repo))
            .run(CHECK)
            .exits(0)
            .says("Tokens used: 367 of")
            .says("(900 in, of which 600 cached; 7 out)");
    }
}

#[test]
fn a_part_that_a_compatible_server_refuses_is_left_out() {
    let complaints = [
        (
            "max_tokens",
            "Unsupported parameter: use 'max_completion_tokens' instead.",
        ),
        ("response_format", "response_format is not supported"),
        ("tools", "this model does not support tools"),
    ];
    let model = Model::start(move |asked| {
        let refused = complaints
            .iter()
            .find(|(field, _)| !asked.request.json()[field].is_null());
        refused.map_or_else(passes, |(_, complaint)| Reply::Http(fails(400, complaint)))
    });
    check(&change(&[]), &model)
        .exits(0)
        .says("refused tools, so the review looked nothing up")
        .says("refused the answer's schema");
    assert_eq!(
        model.asked()[3].request.json()["max_completion_tokens"],
        16_000
    );
}

#[test]
fn a_proxy_that_asks_for_the_responses_protocol_keeps_its_tools() {
    let model = Model::start(|asked| match asked.request.target.as_str() {
        "/v1/responses" => passes(),
        _ => Reply::Http(fails(
            400,
            "Function tools are not supported here. Use /v1/responses.",
        )),
    });
    check(&change(&[]), &model).exits(0).never_says("refused");
    assert!(model.asked()[1].request.json()["tools"].is_array());
}

#[test]
#[ignore = "needs Node.js, TypeScript and the providers' SDKs"]
fn every_request_has_the_type_that_the_providers_sdk_declares() {
    let modules = tool("providers/node_modules");
    let protocols = [
        (
            "ChatCompletionCreateParamsNonStreaming",
            "openai/resources/chat/completions/completions.js",
            conversation(Model::offer),
        ),
        (
            "ResponseCreateParamsNonStreaming",
            "openai/resources/responses/responses.js",
            conversation(Model::offer_responses),
        ),
        (
            "MessageCreateParamsNonStreaming",
            "@anthropic-ai/sdk/resources/messages/messages.js",
            conversation(Model::offer_as_anthropic),
        ),
    ];
    let mut source = String::new();
    for (name, module, requests) in protocols {
        source += &format!(
            "import type {{ {name} }} from {};\n",
            json!(modules.join(module))
        );
        source.extend(
            requests
                .iter()
                .map(|request| format!("({request:#}) satisfies {name};\n")),
        );
        // This shows that the types were found, and that they refuse an unknown field.
        let mut wrong = requests[0].clone();
        wrong["max_words"] = 1.into();
        source += &format!("// @ts-expect-error\n({wrong}) satisfies {name};\n");
    }
    let folder = Scratch::folder();
    let mut tsc = Command::new(modules.join(".bin/tsc"));
    tsc.current_dir(folder.write("requests.ts", source));
    let output = tsc
        .args("--noEmit --strict --skipLibCheck --module nodenext requests.ts".split(' '))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stdout)
    );
}
