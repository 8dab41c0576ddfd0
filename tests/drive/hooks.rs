//! Each agent's hooks, as `yoke retrofit` installs them, with the payloads that its documentation gives.

use serde_json::{Value, json};
use std::path::Path;
use yoke_testkit::plans::{PRD, story};
use yoke_testkit::shell::{SHOP, STACK};
use yoke_testkit::{Scratch, Yoke, live_key, tool, yoke};

const AGENTS: [(&str, &str); 5] = [
    ("claude", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("cursor", ".cursor/hooks.json"),
    ("copilot", ".github/hooks/yoke.json"),
];
const STUB: &str = "def fee(amount):\n    raise NotImplementedError\n";

fn project(files: &[(&str, &str)]) -> Scratch {
    let repo = Scratch::with(files);
    yoke!(&repo).run(&["retrofit", "--agent", "all"]).exits(0);
    repo.commit("Retrofit");
    repo.branch("work");
    repo
}

/// Calls the hooks as `agent` would.
#[derive(Clone)]
struct Caller<'a> {
    repo: &'a Scratch,
    agent: &'static str,
    path: String,
    phase: &'static str,
}

impl<'a> Caller<'a> {
    fn new(repo: &'a Scratch, agent: &'static str) -> Self {
        let binary = Path::new(env!("CARGO_BIN_EXE_yoke")).parent().unwrap();
        let path = format!("{}:{}", binary.display(), std::env::var("PATH").unwrap());
        Self {
            repo,
            agent,
            path,
            phase: "",
        }
    }

    fn each(repo: &'a Scratch) -> [Self; 5] {
        AGENTS.map(|(agent, _)| Self::new(repo, agent))
    }

    /// Runs the command that the settings hold for their first event, or for their second.
    fn send(&self, event: usize, payload: &str) -> Value {
        let (_, file) = AGENTS.iter().find(|(name, _)| *name == self.agent).unwrap();
        let settings: Value = serde_json::from_str(&self.repo.read(file)).unwrap();
        let entry = &settings["hooks"]
            .as_object()
            .unwrap()
            .values()
            .nth(event)
            .unwrap()[0];
        let places = [
            &entry["hooks"][0]["command"],
            &entry["command"],
            &entry["bash"],
        ];
        let command = places.into_iter().find_map(Value::as_str).unwrap();
        let shell = Yoke::new("/bin/sh", self.repo)
            .env("PATH", &self.path)
            .env("YOKE_PHASE", self.phase);
        shell.stdin(payload).run(&["-c", command]).exits(0).json()
    }

    /// The reason, if the call is refused.
    fn tool(&self, name: &str, input: Value) -> Option<String> {
        let cwd = self.repo.path();
        let payload = match self.agent {
            "copilot" => {
                json!({"sessionId": "s", "timestamp": 1, "cwd": cwd, "toolName": name, "toolArgs": input.to_string()})
            }
            "cursor" => {
                json!({"conversation_id": "s", "hook_event_name": "preToolUse", "workspace_roots": [cwd], "tool_name": name, "tool_input": input})
            }
            "gemini" => {
                json!({"session_id": "s", "cwd": cwd, "hook_event_name": "BeforeTool", "tool_name": name, "tool_input": input})
            }
            _ => {
                json!({"session_id": "s", "transcript_path": null, "cwd": cwd, "hook_event_name": "PreToolUse", "tool_name": name, "tool_input": input})
            }
        };
        let answer = self.send(0, &payload.to_string());
        let inner = &answer["hookSpecificOutput"];
        let (decision, reason) = match self.agent {
            "copilot" => (
                &answer["permissionDecision"],
                &answer["permissionDecisionReason"],
            ),
            "cursor" => (&answer["permission"], &answer["agent_message"]),
            "gemini" => (&answer["decision"], &answer["reason"]),
            _ => (
                &inner["permissionDecision"],
                &inner["permissionDecisionReason"],
            ),
        };
        assert!(decision == "deny" || decision.is_null(), "{answer}");
        reason.as_str().map(str::to_owned)
    }

    fn write(&self, path: &str, text: &str) -> Option<String> {
        let whole = self.repo.path().join(path);
        match self.agent {
            "codex" => {
                let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
                let patch =
                    format!("*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n");
                self.tool("apply_patch", json!({"command": patch}))
            }
            "copilot" => self.tool("create", json!({"path": whole, "file_text": text})),
            "gemini" => self.tool("write_file", json!({"file_path": whole, "content": text})),
            _ => self.tool("Write", json!({"file_path": whole, "content": text})),
        }
    }

    fn edit(&self, path: &str, old: &str, new: &str) -> Option<String> {
        let input = json!({"file_path": path, "old_string": old, "new_string": new});
        match self.agent {
            "codex" => {
                let patch = format!(
                    "*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
                );
                self.tool("apply_patch", json!({"command": patch}))
            }
            "copilot" => self.tool(
                "edit",
                json!({"path": path, "old_str": old, "new_str": new}),
            ),
            "gemini" => self.tool("replace", input),
            _ => self.tool("Edit", input),
        }
    }

    fn shell(&self, command: &str) -> Option<String> {
        let name = match self.agent {
            "copilot" => "bash",
            "cursor" => "Shell",
            "gemini" => "run_shell_command",
            _ => "Bash",
        };
        self.tool(name, json!({"command": command}))
    }

    /// The reason, if the agent is sent back.
    fn stop(&self, is_repeat: bool) -> Option<String> {
        let cwd = self.repo.path();
        let payload = match self.agent {
            "copilot" => {
                json!({"sessionId": "s", "cwd": cwd, "stopReason": "end_turn", "stop_hook_active": is_repeat})
            }
            "cursor" => {
                json!({"conversation_id": "s", "hook_event_name": "stop", "workspace_roots": [cwd], "status": "completed", "loop_count": u8::from(is_repeat)})
            }
            "gemini" => {
                json!({"session_id": "s", "cwd": cwd, "hook_event_name": "AfterAgent", "stop_hook_active": is_repeat})
            }
            _ => {
                json!({"session_id": "s", "cwd": cwd, "hook_event_name": "Stop", "stop_hook_active": is_repeat})
            }
        };
        let answer = self.send(1, &payload.to_string());
        let reason = match (self.agent, answer["decision"].as_str()) {
            ("cursor", _) => &answer["followup_message"],
            ("gemini", Some("deny")) | (_, Some("block")) => &answer["reason"],
            _ => return None,
        };
        reason.as_str().map(str::to_owned)
    }
}

#[track_caller]
fn says(reason: Option<String>, words: &str) {
    assert!(
        reason.as_ref().is_some_and(|it| it.contains(words)),
        "expected {words:?} in {reason:?}"
    );
}

#[test]
fn a_key_is_refused_where_git_would_take_it_and_is_not_repeated() {
    let (old, key) = (live_key(), live_key());
    let line = format!("KEY = '{old}'  # one");
    let repo = project(&[
        (".gitignore", ".env\n"),
        ("old.py", &format!("{line}\nsize = 1\n")),
    ]);
    for caller in Caller::each(&repo) {
        let reason = caller.write("app/pay.py", &format!("import os\nKEY = '{key}'\n"));
        assert!(!reason.as_ref().unwrap().contains(&key));
        says(reason, "app/pay.py:2: this would write a credential");
        says(
            caller.edit("old.py", "size = 1", &format!("size = '{key}'")),
            "old.py:2",
        );
        says(caller.edit("old.py", "not there", &key), "old.py");
        assert_eq!(
            caller.edit("old.py", &line, &line.replace("one", "two")),
            None
        );
        assert_eq!(
            caller.write("app/pay.py", "KEY = os.environ['KEY']\n"),
            None
        );
        assert_eq!(caller.write(".env", &format!("KEY={key}\n")), None);
        assert_eq!(caller.write("../elsewhere.txt", &key), None);
    }
}

#[test]
fn the_record_and_the_files_of_other_work_are_refused() {
    let stories = story(1, "writes: [src/one.sh]") + &story(2, "writes: [src/two.sh]");
    let repo = project(&[(PRD, &stories)]);
    repo.commit("Start\n\nTask: STORY-1");
    for caller in Caller::each(&repo) {
        says(
            caller.write("src/../.cloverleaf/yoke/PR-1.jsonl", "{}"),
            "own record",
        );
        says(
            caller.write("src/two.sh", "two"),
            "STORY-2 is open and owns this file",
        );
        assert_eq!(caller.write("src/one.sh", "one"), None);
        assert_eq!(
            caller.tool("Read", json!({"file_path": "src/two.sh"})),
            None
        );
    }
}

#[test]
fn red_takes_no_source_and_green_no_frozen_test() {
    let repo = project(&SHOP);
    for (phase, source, test) in [
        ("", false, false),
        ("red", true, false),
        ("green", false, true),
    ] {
        let caller = Caller {
            phase,
            ..Caller::new(&repo, "claude")
        };
        assert_eq!(
            caller.write("src/shop.sh", "true\n").is_some(),
            source,
            "{phase}"
        );
        assert_eq!(
            caller.write("tests/price.sh", "true\n").is_some(),
            test,
            "{phase}"
        );
        assert_eq!(caller.write("tests/new.sh", "true\n"), None, "{phase}");
    }
}

#[test]
fn a_key_that_a_shell_wrote_is_stopped_before_the_commit_and_the_push() {
    let repo = project(&[]);
    repo.write("pay.txt", live_key());
    for caller in Caller::each(&repo) {
        says(caller.shell("git add . && git commit -m Pay"), "pay.txt:1");
        assert_eq!(caller.shell("git status"), None);
    }
    repo.commit("Pay");
    repo.write("pay.txt", "gone\n");
    let caller = Caller::new(&repo, "claude");
    says(caller.shell("git push"), "history still holds it");
    assert_eq!(caller.shell("git commit --all --amend"), None);
}

#[test]
fn an_agent_is_sent_back_once_for_each_finding_and_then_may_stop() {
    let repo = project(&[]);
    for caller in Caller::each(&repo) {
        repo.git(&["clean", "-fdq"]);
        assert_eq!(caller.stop(false), None);
        repo.write("fee.py", STUB);
        assert_eq!(caller.stop(true), None, "another hook's round is not ours");
        says(caller.stop(false), "shortcut/stub");
        repo.write("pay.txt", live_key());
        says(caller.stop(true), "pay.txt:1");
        assert_eq!(caller.stop(true), None);
        // On the next task the error is told again, and the warning is not.
        let reason = caller.stop(false).unwrap();
        assert!(
            reason.contains("pay.txt:1") && !reason.contains("shortcut/"),
            "{reason}"
        );
    }
}

#[test]
fn new_findings_without_end_do_not_hold_an_agent_for_ever() {
    let repo = project(&[]);
    let caller = Caller::new(&repo, "codex");
    let held = (0..8).take_while(|round| {
        repo.write("pay.txt", live_key());
        caller.stop(*round > 0).is_some()
    });
    assert_eq!(held.count(), 4);
}

#[test]
fn the_proof_runs_if_the_settings_ask_but_never_in_red() {
    for (settings, phase, runs) in [
        ("{}", "", false),
        ("hooks: {prove: true}", "", true),
        ("hooks: {prove: true}", "red", false),
    ] {
        let repo = project(&[&SHOP[..], &[(".yoke/gate.yaml", settings)]].concat());
        repo.write("tests/tax.sh", "false\n");
        let reason = Caller {
            phase,
            ..Caller::new(&repo, "claude")
        }
        .stop(false);
        assert_eq!(
            reason.is_some_and(|it| it.contains("tdd/not-green")),
            runs,
            "{settings} {phase}"
        );
    }
}

#[test]
fn work_goes_on_where_the_hook_cannot_run() {
    let repo = project(&[]);
    let old = Scratch::folder();
    old.write(
        "yoke",
        "#!/bin/sh\necho 'unrecognized subcommand' >&2; exit 2\n",
    );
    Yoke::new("chmod", &old).run(&["+x", "yoke"]).exits(0);
    for caller in Caller::each(&repo) {
        let has_notes = !["cursor", "copilot"].contains(&caller.agent);
        for payload in [
            "",
            "{",
            "[1]",
            r#"{"hook_event_name": "PreToolUse", "tool_name": "Write"}"#,
        ] {
            assert_eq!(
                caller.send(0, payload)["systemMessage"].is_string(),
                has_notes,
                "{payload}"
            );
        }
        for path in ["/nonexistent".into(), old.path().display().to_string()] {
            let caller = Caller {
                path,
                ..caller.clone()
            };
            assert_eq!(caller.write("pay.txt", &live_key()), None);
            assert_eq!(caller.send(1, "{}")["systemMessage"].is_string(), has_notes);
        }
    }
}

#[test]
fn broken_settings_on_the_base_still_let_no_key_through() {
    let repo = project(&[(".yoke/gate.yaml", "aproval: 1\n")]);
    let caller = Caller::new(&repo, "claude");
    says(caller.write("pay.txt", &live_key()), "credential");
    assert_eq!(caller.write("pay.txt", "fine"), None);
}

#[test]
#[ignore = "needs pytest"]
fn an_agent_that_tries_a_key_a_stub_and_a_bent_test_passes_on_its_first_push() {
    const SHOP: &str = "def price(n):\n    return n * 10\n";
    const OLD_TEST: &str = "import shop\n\ndef test_price():\n    assert shop.price(2) == 20\n";
    const NEW_TEST: &str = "import shop\n\ndef test_fee():\n    assert shop.fee(2) == 21\n    assert shop.fee(3) == 31\n";
    let stack = r#"{"test_command": "pytest -q", "test_file_glob": "test_*.py", "source_file_glob": "*.py"}"#;
    let repo = project(&[
        (STACK, stack),
        (".yoke/gate.yaml", "hooks: {prove: true}\n"),
        ("shop.py", SHOP),
        ("test_shop.py", OLD_TEST),
    ]);
    let mut caller = Caller::new(&repo, "claude");
    caller.path = format!("{}:{}", tool("proof-python/bin").display(), caller.path);

    says(
        caller.write("shop.py", &format!("KEY = '{}'\n{SHOP}", live_key())),
        "credential",
    );
    repo.write("shop.py", format!("{SHOP}\n{STUB}"));
    says(caller.stop(false), "shortcut/stub");
    repo.write(
        "shop.py",
        "def price(n):\n    return n * 10 + 1\n\nfee = price\n",
    )
    .write("test_fee.py", NEW_TEST)
    .write("test_shop.py", OLD_TEST.replace("20", "21"));
    says(caller.stop(true), "tdd/test-changed");
    repo.write(
        "shop.py",
        format!("{SHOP}\ndef fee(n):\n    return price(n) + 1\n"),
    )
    .write("test_shop.py", OLD_TEST);
    assert_eq!(caller.stop(true), None);
    assert_eq!(
        caller.shell("git add . && git commit -m Fee && git push"),
        None
    );

    repo.commit("Add a fee");
    for command in [&["check"][..], &["tdd", "prove"]] {
        let judge = yoke!(&repo).env("PATH", &caller.path);
        let ran = judge
            .run(&[command, &["--format", "json"]].concat())
            .exits(0);
        assert_eq!(ran.rules(), [""; 0]);
    }
}
