//! Files as people save them are read alike, and a rewrite changes only what is meant.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::cloverleaf::{task, with};

const PATH: &str = ".cloverleaf/tasks/DEMO-001.json";

fn unusual() -> Value {
    let fields = json!({"extensions": {"acme.status": {"status": "pending"}}, "later": 1.50, "title": "Say \"status\": \\ é"});
    with(task(ONE, &["one.txt"]), fields)
}

#[test]
fn a_move_changes_the_status_and_no_other_byte() {
    let forms: [fn(&Value) -> Vec<u8>; 5] = [
        |task| format!("{task:#}\n").into(),
        |task| task.to_string().into(),
        |task| {
            format!("{task:#}")
                .replace("  ", "\t")
                .replace("\": ", "\" : ")
                .replace('é', "\\u00e9")
                .into()
        },
        |task| format!("\u{feff}{task:#}\n").replace('\n', "\r\n").into(),
        |task| {
            format!("\u{feff}{task:#}\n")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    let project = Project::with(&sample());
    for form in forms {
        project.write(PATH, form(&unusual()));
        project.ok("task advance DEMO-001 council");
        assert_eq!(
            std::fs::read(project.path().join(PATH)).unwrap(),
            form(&in_status(unusual(), "council"))
        );
    }
}

#[test]
fn a_new_key_takes_the_files_own_indent() {
    let project = Project::with(&sample());
    let form = |task: Value| format!("{task:#}\n").replace("  ", "    ");
    project.write(PATH, form(task(ONE, &[])));
    project.ok("task extend-scope DEMO-001 a.rs --reason Needed");
    assert_eq!(project.read(PATH), form(task(ONE, &["a.rs"])));
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_hides_no_other() {
    let project = Project::with(&sample());
    for (bytes, message) in [
        (Vec::new(), "not valid JSON"),
        (b"[]".to_vec(), "expected a map"),
        (b"{\n\"id\": \"\xff\"}".to_vec(), "DEMO-001.json:2"),
        ([&b"{\"id\":"[..], &[b'['; 100_000]].concat(), "levels deep"),
        (vec![b' '; 17 << 20], "over the limit of 16 MiB"),
    ] {
        project.write(PATH, bytes);
        project
            .run("task show DEMO-001")
            .exits(2)
            .says(PATH)
            .says(message);
        project.run("state verify").exits(1).says(message);
        project.ok("state status").says(message).says(TWO);
    }
}

#[test]
fn lines_and_fields_of_a_later_release_are_read_past() {
    let project = Project::with(&sample());
    let lines = [
        r#"{"v":2,"at":"2026-04-17T09:00:00Z","pr":7,"event":"hold","reason":"waiting","mood":"calm"}"#,
        r#"{"v":2,"at":"2026-04-17T09:01:00Z","pr":7,"event":"celebration"}"#,
    ];
    project.write(".cloverleaf/yoke/DEMO-001.jsonl", lines.join("\r\n"));
    project.ok("state verify");
    project
        .ok("state log 7")
        .says("held: waiting")
        .says("a later release");
}

#[test]
fn text_from_an_item_cannot_steer_the_terminal() {
    let project = Project::with(&[with(
        task(ONE, &[]),
        json!({"title": "\u{1b}[2Jgone\n::error::forged"}),
    )]);
    for line in ["task show DEMO-001", "state status", "state log DEMO-001"] {
        project
            .ok(line)
            .says("\\u{1b}[2Jgone")
            .never_says("\n::error");
    }
}
