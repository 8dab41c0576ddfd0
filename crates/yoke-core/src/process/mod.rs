//! The one way to run a program: a time limit, a clean environment, bounded output, and an end
//! that takes the program's whole process group with it.

mod capture;
mod environment;
mod git;
mod interrupt;
mod running;
mod temporary;
#[cfg(unix)]
mod watchdog;

pub use environment::{holds_credential, is_withheld};
pub use git::Git;
pub use interrupt::{Interrupted, catch_interrupts, check_interrupt};
pub use running::Running;
pub use temporary::{TempFolder, sweep_temp_folders};

use crate::domain::text::{one_line, tail};
use anyhow::{Context, Result, bail};
use capture::Capture;
use process_wrap::std::CommandWrap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// A program about to run.
pub struct Job {
    command: Command,
    /// What the log calls it.
    label: String,
    input: Option<Vec<u8>>,
    limit: Option<Duration>,
    silence: Option<Duration>,
    max_output: usize,
    merged: bool,
    files: Vec<TempFolder>,
    lock: Option<File>,
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exit(i32),
    Signal,
    TimedOut,
    /// It printed nothing for too long.
    Silent,
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub end: End,
    pub stdout: String,
    pub stderr: String,
    /// Whether the start of either stream was dropped.
    pub cut: bool,
    pub elapsed: Duration,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exit(0)
    }

    /// What it printed, trimmed. If it failed, the error names `command` and quotes its last words.
    pub fn output(self, command: &str) -> Result<String> {
        match self.end {
            End::Exit(0) => Ok(self.stdout.trim().to_owned()),
            End::TimedOut | End::Silent => bail!("`{command}` did not end in time"),
            _ => bail!("`{command}` failed: {}", one_line(tail(&self.stderr, 500))),
        }
    }
}

impl Job {
    /// Runs in `folder`, with ten minutes, the last 16 MiB of each stream, and no credential.
    pub fn new(program: impl AsRef<OsStr>, folder: &Path) -> Self {
        let label = program.as_ref().to_string_lossy().into_owned();
        let mut command = Command::new(program);
        command.current_dir(folder);
        for (name, _) in std::env::vars_os() {
            if environment::is_withheld(&name.to_string_lossy()) {
                command.env_remove(name);
            }
        }
        let limit = Some(Duration::from_secs(600));
        Self {
            command,
            label,
            input: None,
            limit,
            silence: None,
            max_output: 16 << 20,
            merged: false,
            files: Vec::new(),
            lock: None,
        }
    }

    /// A command line from the repository's settings. Never build one from untrusted text.
    pub fn shell(line: &str, folder: &Path) -> Self {
        let (shell, flag) = if cfg!(windows) {
            ("cmd", "/C")
        } else {
            ("sh", "-c")
        };
        Self {
            label: one_line(line),
            ..Self::new(shell, folder).args([flag, line])
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        for argument in args {
            self.label.push(' ');
            self.label.push_str(loggable(argument.as_ref()));
            self.command.arg(argument);
        }
        self
    }

    /// Adds, as an argument, the path of a file that holds `text` for as long as the program runs.
    pub fn file_arg(mut self, suffix: &str, text: &str) -> Result<Self> {
        let folder = TempFolder::new()?;
        let path = folder.path().join(format!("argument{suffix}"));
        std::fs::write(&path, text).context("cannot write a temporary file")?;
        self.command.arg(path);
        self.files.push(folder);
        Ok(self)
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn without_env(mut self, name: impl AsRef<OsStr>) -> Self {
        self.command.env_remove(name);
        self
    }

    /// Passes on the withheld variables that `wanted` names, such as an agent's own key.
    pub fn keep_env(mut self, wanted: impl Fn(&str) -> bool) -> Self {
        self.command
            .envs(std::env::vars_os().filter(|(name, _)| wanted(&name.to_string_lossy())));
        self
    }

    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            input: Some(bytes.into()),
            ..self
        }
    }

    /// Shares a locked file with the program, as its input. If Yoke dies, such a program gets time to
    /// finish, and the lock lasts until it has.
    fn holding(self, lock: File) -> Self {
        Self {
            lock: Some(lock),
            ..self
        }
    }

    pub fn limit(self, limit: Option<Duration>) -> Self {
        Self { limit, ..self }
    }

    /// Ends the program once it has printed nothing for this long.
    pub fn silence(self, silence: Option<Duration>) -> Self {
        Self { silence, ..self }
    }

    pub fn max_output(self, max_output: usize) -> Self {
        Self { max_output, ..self }
    }

    /// Puts both streams into `stdout`, in the order written.
    pub fn merged(self) -> Self {
        Self {
            merged: true,
            ..self
        }
    }

    /// Runs to the end. Ctrl-C gives the error [`Interrupted`].
    pub fn run(self) -> Result<Finished> {
        self.spawn()?.wait(|_| {})
    }

    pub fn spawn(self) -> Result<Running> {
        let Self {
            mut command,
            label,
            input,
            limit,
            silence,
            max_output,
            merged,
            files,
            lock,
        } = self;
        catch_interrupts();
        check_interrupt()?;
        let (stdout, out) = std::io::pipe()?;
        let (stderr, err) = std::io::pipe()?;
        command
            .stderr(if merged { out.try_clone()? } else { err })
            .stdout(out);
        #[cfg(unix)]
        let may_finish = lock.is_some();
        command.stdin(match lock {
            Some(lock) => lock.into(),
            None if input.is_some() => Stdio::piped(),
            None => Stdio::null(),
        });
        let program = command.get_program().to_string_lossy().into_owned();
        let folder = command.get_current_dir().unwrap_or(Path::new("."));
        tracing::info!(command = %label, folder = %folder.display(), "starting a command");
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        #[cfg(unix)]
        watchdog::start();
        let mut child = command
            .spawn()
            .with_context(|| format!("cannot start `{program}`; is it installed and on PATH?"))?;
        #[cfg(unix)]
        watchdog::watch(child.id(), may_finish);
        if let (Some(mut stdin), Some(input)) = (child.stdin().take(), input) {
            // A program may exit without reading; its status then tells what happened.
            std::thread::spawn(move || drop(stdin.write_all(&input)));
        }
        Ok(Running {
            child,
            label,
            stdout: Capture::start(stdout, max_output),
            stderr: Capture::start(stderr, max_output),
            started: Instant::now(),
            limit,
            silence,
            end: None,
            stopped: false,
            _files: files,
        })
    }
}

/// An argument as the log shows it. Anything but a short word may be a prompt or hold a credential.
fn loggable(argument: &OsStr) -> &str {
    match argument.to_str() {
        Some(word) if word.len() <= 30 && !word.contains([' ', '\n', '=', ':', '@']) => word,
        _ => "…",
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_log_shows_no_prompt_and_no_setting() {
        let job = Job::new("git", Path::new(".")).args(["-c", "http.header=x", "push", "a prompt"]);
        assert_eq!(job.label, "git -c … push …");
    }

    #[test]
    fn each_way_to_end_is_told_apart() {
        for (line, end) in [("exit 3", End::Exit(3)), ("kill -9 $$", End::Signal)] {
            assert_eq!(Job::shell(line, Path::new(".")).run().unwrap().end, end);
        }
        let slow = Job::shell("sleep 60", Path::new(".")).limit(Some(Duration::from_millis(20)));
        assert_eq!(slow.run().unwrap().end, End::TimedOut);
    }
}
