//! Mistakes in `council.json`, its prompts and `council:`.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::model::Model;
use yoke_testkit::{shared, yoke};

/// A profile that no gate names, so its member would never sit.
fn idle(member: Value) -> String {
    format!(
        "{:#}",
        json!({"profiles": {"idle": {"rounds": [[member]], "aggregation": "any-veto"}}, "gates": {}})
    )
}

#[test]
fn a_mistake_in_council_json_stops_the_gate_even_where_it_would_not_matter() {
    let planner =
        json!({"rounds": [[{"member": "reviewer", "kind": "plan"}]], "aggregation": "majority"});
    let mistakes = [
        (
            idle(json!({"member": "reveiwer"})),
            "council.json:7: in `idle`: unknown member `reveiwer`; did you mean `reviewer`?",
        ),
        (
            idle(json!({"member": "qa", "when": "weekends"})),
            "weekends",
        ),
        (
            idle(json!({"member": "mine", "prompt": "gone.md"})),
            "no prompt file `gone.md`",
        ),
        (
            idle(json!({"member": "mine", "prompt": "../../README.md"})),
            "no prompt file",
        ),
        (idle(own("../mine")), "cannot name a member"),
        (
            idle(json!({"member": "qa", "weight": 0})),
            "a number above 0",
        ),
        (idle(json!({"member": "qa", "blockign": false})), "blockign"),
        (
            json!({"profiles": {}, "gates": {"task.final_gate": "strict"}}).to_string(),
            "unknown profile `strict`",
        ),
        (
            json!({"profiles": {}, "gates": {"task.reveiw": "p"}}).to_string(),
            "did you mean `task.review`?",
        ),
        (
            only(json!({"rounds": [], "aggregation": {"quorum": 0}})),
            "use 1 or more",
        ),
        (
            only(json!({"rounds": [], "aggregation": "loudest"})),
            "loudest",
        ),
        (only(planner), "needs members of kind `code`"),
        ("{\"profiles\": {}".to_owned(), "council.json:1"),
        ("[".repeat(100_000), "council.json"),
    ];
    let model = Model::passing();
    for (council, cause) in mistakes {
        check(
            &change(&[(COUNCIL, &council), (OWN_PROMPT, "Look.")]),
            &model,
        )
        .exits(2)
        .says(cause);
    }
    assert_eq!(model.seats(), [""; 0]);
}

#[test]
fn a_prompt_with_an_unknown_token_is_named_with_its_line() {
    let repo = change(&[
        (COUNCIL, &idle(own("mine"))),
        (OWN_PROMPT, "Look at\n{{dif}}\n"),
    ]);
    yoke!(&repo)
        .run(CHECK)
        .exits(2)
        .says("own.md:2: unknown token `dif`; did you mean `diff`?");
}

#[test]
fn a_mistake_in_the_settings_is_named_with_its_line() {
    let mistakes = [
        (
            "council:\n  timeout: 0\n",
            "gate.yaml:2: `council.timeout` is out of range",
        ),
        (
            "council:\n  models:\n    secruity: big\n",
            "gate.yaml:3: `council.models`: unknown member `secruity`",
        ),
        ("council:\n  budgte: 5\n", "gate.yaml:2"),
    ];
    for (settings, cause) in mistakes {
        yoke!(&change(&[(SETTINGS, settings)]))
            .run(CHECK)
            .exits(2)
            .says(cause);
    }
}

#[test]
fn files_saved_on_windows_read_like_clean_ones() {
    let utf16 = |text: &str| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()
    };
    let (repo, model) = (change(&[]), Model::passing());
    let council = only(json!({"rounds": [[own("mine")]], "aggregation": "any-veto"}));
    repo.switch("main")
        .write(COUNCIL, utf16(&council))
        .write(OWN_PROMPT, "\u{feff}Look\r\nclosely.")
        .commit("Seat");
    check(repo.switch("discount"), &model).exits(0);
    assert!(
        model.asked()[0]
            .text
            .contains("# Your seat: mine\n\nLook\nclosely.")
    );
}

#[test]
#[ignore = "needs ../shared"]
fn cloverleafs_own_files_are_taken_or_refused_as_its_schema_says() {
    let files = [
        ("config-defaults/council.json", 0),
        ("examples/valid/council-config/two-lane.json", 0),
        ("examples/invalid/council-config/bad-aggregation.json", 2),
    ];
    for (file, status) in files {
        let council = std::fs::read_to_string(shared("cloverleaf").join(file)).unwrap();
        check(&task(json!({}), &[(COUNCIL, &council)]), &Model::passing()).exits(status);
    }
}
