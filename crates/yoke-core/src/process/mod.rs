//! The one way to run a program: a time limit, a clean environment, bounded output, and an end
//! that takes the program's whole process group with it.

mod capture;
mod environment;
mod interrupt;

pub use environment::holds_credential;
pub use interrupt::{Interrupted, catch_interrupts, check_interrupt};

use crate::domain::text::{one_line, tail};
use anyhow::{Context, Result, bail};
use capture::Capture;
use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// A program about to run.
pub struct Job {
    command: Command,
    input: Option<Vec<u8>>,
    limit: Option<Duration>,
    silence: Option<Duration>,
    max_output: usize,
    merged: bool,
    files: Vec<tempfile::TempPath>,
}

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
        let mut command = Command::new(program);
        command.current_dir(folder);
        for (name, _) in std::env::vars_os()
            .filter(|(name, _)| environment::is_withheld(&name.to_string_lossy()))
        {
            command.env_remove(name);
        }
        let limit = Some(Duration::from_secs(600));
        Self {
            command,
            input: None,
            limit,
            silence: None,
            max_output: 16 << 20,
            merged: false,
            files: Vec::new(),
        }
    }

    /// A command line from the repository's settings. Never build one from untrusted text.
    pub fn shell(line: &str, folder: &Path) -> Self {
        let (shell, flag) = if cfg!(windows) {
            ("cmd", "/C")
        } else {
            ("sh", "-c")
        };
        Self::new(shell, folder).args([flag, line])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Adds, as an argument, the path of a file that holds `text` for as long as the program runs.
    pub fn file_arg(mut self, suffix: &str, text: &str) -> Result<Self> {
        let mut file =
            tempfile::NamedTempFile::with_suffix(suffix).context("cannot make a temporary file")?;
        file.write_all(text.as_bytes())
            .context("cannot write a temporary file")?;
        self.command.arg(file.path());
        self.files.push(file.into_temp_path());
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
            input,
            limit,
            silence,
            max_output,
            merged,
            files,
        } = self;
        catch_interrupts();
        check_interrupt()?;
        let (stdout, out) = std::io::pipe()?;
        let (stderr, err) = std::io::pipe()?;
        command
            .stderr(if merged { out.try_clone()? } else { err })
            .stdout(out);
        command.stdin(if input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        });
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let program = command.get_program().to_string_lossy().into_owned();
        let mut child = command
            .spawn()
            .with_context(|| format!("cannot start `{program}`; is it installed and on PATH?"))?;
        if let (Some(mut stdin), Some(input)) = (child.stdin.take(), input) {
            // A program may exit without reading; its status then tells what happened.
            std::thread::spawn(move || drop(stdin.write_all(&input)));
        }
        let streams = [
            Capture::start(stdout, max_output),
            Capture::start(stderr, max_output),
        ];
        Ok(Running {
            child,
            streams,
            started: Instant::now(),
            limit,
            silence,
            ended: false,
            _files: files,
        })
    }
}

/// Dropping this ends the program and its process group.
pub struct Running {
    child: Child,
    streams: [Capture; 2],
    started: Instant,
    limit: Option<Duration>,
    silence: Option<Duration>,
    ended: bool,
    _files: Vec<tempfile::TempPath>,
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// How the program ended, or which limit it has passed; `None` while it may go on.
    pub fn poll(&mut self) -> Result<Option<End>> {
        check_interrupt()?;
        if let Some(status) = self.child.try_wait()? {
            return Ok(Some(status.code().map_or(End::Signal, End::Exit)));
        }
        if self
            .limit
            .is_some_and(|limit| self.started.elapsed() > limit)
        {
            return Ok(Some(End::TimedOut));
        }
        let silent = |limit| self.streams.iter().all(|stream| stream.quiet_for() > limit);
        Ok(self.silence.is_some_and(silent).then_some(End::Silent))
    }

    /// What it has printed so far on its first stream.
    pub fn output(&self) -> String {
        self.streams[0].text().0
    }

    /// Waits for the end, calling `tick` with the time so far about every 50 ms.
    pub fn wait(mut self, mut tick: impl FnMut(Duration)) -> Result<Finished> {
        let mut pause = Duration::from_millis(1);
        let end = loop {
            if let Some(end) = self.poll()? {
                break end;
            }
            std::thread::sleep(pause);
            pause = (pause + pause / 2).min(Duration::from_millis(50));
            tick(self.started.elapsed());
        };
        let elapsed = self.started.elapsed();
        self.end_group();
        let [(stdout, cut_out), (stderr, cut_err)] = self.streams.each_ref().map(Capture::finish);
        Ok(Finished {
            end,
            stdout,
            stderr,
            cut: cut_out || cut_err,
            elapsed,
        })
    }

    fn end_group(&mut self) {
        if std::mem::replace(&mut self.ended, true) {
            return;
        }
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            let group = Pid::from_child(&self.child);
            // The polite signal lets a program end children that it put in groups of their own.
            let _ = kill_process_group(group, Signal::TERM);
            let deadline = Instant::now() + Duration::from_secs(2);
            while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(10));
            }
            let _ = kill_process_group(group, Signal::KILL);
        }
        #[cfg(windows)]
        let _ = Command::new("taskkill")
            .args(["/T", "/F", "/PID", &self.child.id().to_string()])
            .output();
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.end_group();
    }
}
