//! The `claude`, `codex` and `gemini` programs. Scripts stand in for them; the real ones only print their help.
#![cfg(unix)]

use crate::support::*;
use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use yoke_council::provider::agent::{Access, Agent, Program};
use yoke_testkit::{Ran, Scratch, Yoke, random, tool, yoke};

/// Notes how it was started, and prints the file `reply` and then `next`.
const SCRIPT: &str = r#"#!/bin/sh
here=${0%/*}
cat >"$here/prompt"; env >"$here/env"; ls -A >"$here/files"; echo "$@" >"$here/args"
for word; do case $word in *.toml) cat "$word" >"$here/policy";; esac; done
cat "$here/reply" || exit 3
[ ! -f "$here/next" ] || mv "$here/next" "$here/reply"
"#;

/// What `program` prints when its last message is `answer`.
fn events(program: &str, answer: &Value) -> String {
    let (text, usage) = (
        answer.to_string(),
        json!({"input_tokens": 700, "output_tokens": 30}),
    );
    let events = match program {
        "claude" => {
            json!([{"type": "system"}, {"type": "result", "is_error": false, "result": text, "usage": usage}])
        }
        "codex" => json!([
            {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
            {"type": "turn.completed", "usage": usage},
        ]),
        _ => json!([
            {"type": "message", "role": "user", "content": "The prompt."},
            {"type": "message", "role": "assistant", "content": &text[..5], "delta": true},
            {"type": "message", "role": "assistant", "content": &text[5..], "delta": true},
            {"type": "result", "status": "success", "stats": usage},
        ]),
    };
    events
        .as_array()
        .unwrap()
        .iter()
        .map(|event| format!("{event}\n"))
        .collect()
}

fn stand_in(program: &str) -> Scratch {
    let folder = Scratch::folder();
    folder.write(program, SCRIPT);
    std::fs::set_permissions(
        folder.path().join(program),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    folder
}

fn review_by(program: &str, folder: &Scratch, yoke: Yoke) -> Ran {
    let path = format!("{}:/usr/bin:/bin", folder.path().display());
    yoke.env("PATH", path)
        .run(&["review", "reviewer", "--model", &format!("{program}:big")])
}

#[test]
fn a_program_reviews_read_only_in_an_empty_folder_with_yokes_tools_and_only_its_own_key() {
    let repo = change(&[("shop/tax.py", "RATE = 19\n")]);
    let programs = [
        ("claude", "--tools=", "ANTHROPIC_API_KEY"),
        ("codex", "--sandbox read-only", "OPENAI_API_KEY"),
        ("gemini", "--approval-mode plan", "GEMINI_API_KEY"),
    ];
    for (program, read_only, own_key) in programs {
        let folder = stand_in(program);
        let call = json!({"calls": [{"tool": "read_file", "arguments": {"path": "shop/tax.py"}}]});
        folder
            .write("reply", events(program, &call))
            .write("next", events(program, &json!({"verdict": "pass"})));
        let keys = [
            "ANTHROPIC_API_KEY",
            "OPENAI_API_KEY",
            "GEMINI_API_KEY",
            "GITHUB_TOKEN",
        ];
        let yoke = keys
            .iter()
            .fold(yoke!(&repo), |yoke, key| yoke.env(key, random(12)));
        review_by(program, &folder, yoke)
            .exits(0)
            .says("Tokens used: 1460");

        assert!(
            folder.read("prompt").contains(FAULT) && folder.read("prompt").contains("RATE = 19")
        );
        assert!(
            folder.read("args").contains(read_only) && folder.read("args").contains("--model big")
        );
        assert_eq!(folder.read("files"), "");
        assert_eq!(
            keys.into_iter()
                .filter(|key| folder.read("env").contains(key))
                .collect::<Vec<_>>(),
            [own_key]
        );
        if program == "gemini" {
            assert!(
                folder
                    .read("policy")
                    .contains("toolName = \"*\"\ndecision = \"deny\"")
            );
        }
    }
}

#[test]
fn a_program_that_fails_is_no_pass() {
    let (repo, folder) = (change(&[]), stand_in("claude"));
    review_by("claude", &folder, yoke!(&repo))
        .exits(2)
        .says("`claude` exited with status 3");
    folder.write(
        "reply",
        json!({"type": "result", "is_error": true, "result": "Not logged in"}).to_string(),
    );
    review_by("claude", &folder, yoke!(&repo))
        .exits(2)
        .says("`claude` failed: Not logged in");
    let nowhere = yoke!(&repo).env("PATH", folder.path());
    nowhere
        .run(&["review", "reviewer", "--model", "codex"])
        .exits(2)
        .says("is it installed");
}

/// Each option of a `--help`, from its names to the next option.
fn options(program: &Program) -> Vec<String> {
    let home = Scratch::folder();
    let mut command = Command::new(tool("providers/node_modules/.bin").join(program.name()));
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", home.path())
        .current_dir(&home);
    let output = command
        .args((*program == Program::Codex).then_some("exec"))
        .arg("--help")
        .output()
        .unwrap();
    let mut options = vec![String::new()];
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        if line.trim_start().starts_with('-') && line.len() - line.trim_start().len() <= 6 {
            options.push(String::new());
        }
        *options.last_mut().unwrap() += &format!("{}\n", line.trim());
    }
    options
}

#[test]
#[ignore = "needs Node.js and the three programs"]
fn every_flag_and_choice_is_in_the_real_programs_help() {
    for program in Program::KNOWN {
        let options = options(&program);
        let agent = Agent {
            program,
            model: Some("big".into()),
            effort: Some("high".into()),
        };
        for access in [
            Access::Sealed,
            Access::ReadOnly,
            Access::Safe,
            Access::Unsafe,
        ] {
            let words: Vec<_> = agent
                .arguments(access)
                .into_iter()
                .chain(agent.program.bare_flag().map(str::to_owned))
                .collect();
            for (at, word) in words
                .iter()
                .enumerate()
                .filter(|(_, word)| word.starts_with('-') && *word != "-")
            {
                let flag = word.trim_end_matches('=');
                let declares = |option: &&String| {
                    let names = option
                        .split([' ', ',', '\n'])
                        .filter(|name| !name.is_empty());
                    names
                        .take_while(|name| name.starts_with('-'))
                        .any(|name| name == flag)
                };
                let option = options
                    .iter()
                    .find(declares)
                    .unwrap_or_else(|| panic!("{agent:?} has no {flag}"));
                let choices = option
                    .split_once("choices:")
                    .or(option.split_once("possible values:"));
                if let Some((_, choices)) = choices {
                    let mut choices =
                        choices.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
                    assert!(
                        choices.any(|choice| choice == words[at + 1]),
                        "no {} in {option}",
                        words[at + 1]
                    );
                }
            }
        }
    }
}
