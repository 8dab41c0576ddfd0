//! Runs the real binary.

use serde_json::Value;
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

pub struct Yoke {
    pub command: Command,
    input: Vec<u8>,
}

impl Yoke {
    pub fn new(binary: impl AsRef<OsStr>, folder: impl AsRef<Path>) -> Self {
        let mut command = Command::new(binary);
        command.current_dir(folder);
        isolate(&mut command);
        Self {
            command,
            input: Vec::new(),
        }
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Self {
        Self {
            input: input.into(),
            ..self
        }
    }

    pub fn run(mut self, args: &[&str]) -> Ran {
        let mut child = self
            .command
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::spawn(move || drop(stdin.write_all(&self.input)));
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!stderr.contains("panicked at"), "yoke panicked:\n{stderr}");
        Ran {
            code: output.status.code().unwrap_or(-1),
            stdout,
            stderr,
        }
    }
}

/// By its whole path: with a bare name and a `PATH` of its own, a child is forked, which copies the
/// page tables of this large program, and a suite starts git many thousand times.
pub(crate) fn git_command() -> Command {
    static GIT: LazyLock<PathBuf> = LazyLock::new(|| which::which("git").unwrap());
    let mut command = Command::new(&*GIT);
    isolate(&mut command);
    command
}

/// Leaves only `PATH`, and git settings that do not depend on this machine.
pub(crate) fn isolate(command: &mut Command) {
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap_or_default())
        .env("HOME", "/nonexistent");
    command
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_TERMINAL_PROMPT", "0");
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Both streams.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "wrong exit status:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.text().contains(text),
            "expected {text:?} in:\n{}",
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.text().contains(text),
            "did not expect {text:?} in:\n{}",
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}", self.text()))
    }

    #[track_caller]
    pub fn findings(&self) -> Vec<Value> {
        self.json()["findings"].as_array().unwrap().clone()
    }

    /// Each finding of a JSON report that is more than `info`, as `severity rule`, sorted.
    #[track_caller]
    pub fn rules(&self) -> Vec<String> {
        let named = |finding: &Value| {
            format!(
                "{} {}",
                finding["severity"].as_str().unwrap(),
                finding["rule"].as_str().unwrap()
            )
        };
        let mut rules: Vec<_> = self
            .findings()
            .iter()
            .filter(|finding| finding["severity"] != "info")
            .map(named)
            .collect();
        rules.sort();
        rules
    }
}
