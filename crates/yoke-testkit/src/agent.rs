//! A coding agent whose every move is a shell script. It runs in the folder that Yoke gives it.

use crate::Scratch;
use serde_json::Value;
use std::ffi::OsString;
use std::path::Path;

/// Plays the next script for `YOKE_ITEM` and `YOKE_PHASE`, and keeps the prompt and arguments.
const PLAYER: &str = r#"#!/bin/sh
AGENT_HOME=$(dirname "$0"); export AGENT_HOME
n=1; while ! mkdir "$AGENT_HOME/calls/$n" 2>/dev/null; do n=$((n + 1)); done
call="$AGENT_HOME/calls/$n"; PROMPT="$call/prompt"; export PROMPT
cat >"$PROMPT"; printf '%s\n' "$*" >"$call/arguments"; printf '%s %s' "$YOKE_ITEM" "$YOKE_PHASE" >"$call/name"
key="$YOKE_ITEM $YOKE_PHASE"; [ -f "$AGENT_HOME/scripts/$key 1" ] || key=$YOKE_PHASE
turn=1; while ! mkdir "$AGENT_HOME/turns/$key $turn" 2>/dev/null; do turn=$((turn + 1)); done
while [ $turn -gt 0 ] && [ ! -f "$AGENT_HOME/scripts/$key $turn" ]; do turn=$((turn - 1)); done
[ $turn -gt 0 ] || { echo "no script for $key" >&2; exit 1; }
exec sh -e "$AGENT_HOME/scripts/$key $turn"
"#;

pub struct ScriptedAgent(Scratch);

/// One run of the agent.
#[derive(Clone, Debug)]
pub struct Heard {
    pub item: String,
    pub phase: String,
    pub prompt: String,
    pub arguments: String,
}

impl Default for ScriptedAgent {
    fn default() -> Self {
        Self::new()
    }
}

impl ScriptedAgent {
    pub fn new() -> Self {
        let home = Scratch::folder();
        home.write("agent.sh", PLAYER)
            .write("calls/.keep", "")
            .write("turns/.keep", "");
        Self(home)
    }

    /// Adds a script for `key`: a phase (`green`), or an item and a phase (`STORY-1 green`). The scripts
    /// of one key play in turn, and the last repeats. They may use `$PROMPT` and `$AGENT_HOME`.
    pub fn on(self, key: &str, script: &str) -> Self {
        let free = (1..)
            .map(|turn| format!("scripts/{key} {turn}"))
            .find(|path| !self.home().join(path).exists());
        self.0.write(free.unwrap(), script);
        self
    }

    /// Adds a script that prints `answer`.
    pub fn answers(self, key: &str, answer: &Value) -> Self {
        self.on(
            key,
            &format!("printf '%s\\n' {}", quoted(&answer.to_string())),
        )
    }

    /// Adds a script that writes `files`.
    pub fn writes(self, key: &str, files: &[(&str, &str)]) -> Self {
        self.on(key, &writing(files))
    }

    /// The value for `--runner`.
    pub fn command(&self) -> String {
        format!("sh {}", self.home().join("agent.sh").display())
    }

    /// A `PATH` on which this agent comes first, under the name `program`.
    pub fn path_as(&self, program: &str) -> OsString {
        let file = self.home().join("bin").join(program);
        self.0.write(
            &file,
            format!("#!/bin/sh\nexec {} \"$@\"\n", self.command()),
        );
        assert!(
            std::process::Command::new("chmod")
                .arg("+x")
                .arg(&file)
                .status()
                .unwrap()
                .success()
        );
        let rest = std::env::var_os("PATH").unwrap_or_default();
        std::env::join_paths(
            [self.home().join("bin")]
                .into_iter()
                .chain(std::env::split_paths(&rest)),
        )
        .unwrap()
    }

    /// `$AGENT_HOME`, where scripts can leave notes for the test.
    pub fn home(&self) -> &Path {
        self.0.path()
    }

    /// Its runs so far, in order.
    pub fn heard(&self) -> Vec<Heard> {
        let call = |number: usize| {
            let read = |name| {
                std::fs::read_to_string(self.home().join(format!("calls/{number}/{name}"))).ok()
            };
            let name = read("name")?;
            let (item, phase) = name.rsplit_once(' ')?;
            Some(Heard {
                item: item.into(),
                phase: phase.into(),
                prompt: read("prompt")?,
                arguments: read("arguments")?,
            })
        };
        (1..).map_while(call).collect()
    }

    /// The prompts that it got in `phase`.
    pub fn prompts(&self, phase: &str) -> Vec<String> {
        self.heard()
            .into_iter()
            .filter(|call| call.phase == phase)
            .map(|call| call.prompt)
            .collect()
    }
}

/// Shell lines that write `files`.
pub fn writing(files: &[(&str, &str)]) -> String {
    let write = |(path, text): &(&str, &str)| {
        let path = quoted(path);
        format!(
            "mkdir -p \"$(dirname {path})\"; printf '%s' {} >{path}\n",
            quoted(text)
        )
    };
    files.iter().map(write).collect()
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
