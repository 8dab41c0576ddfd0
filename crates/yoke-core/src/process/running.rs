//! A program that has been started: waiting for it, and ending it with all that it started.

use super::capture::Capture;
use super::{End, Finished, check_interrupt};
use anyhow::Result;
use process_wrap::std::ChildWrapper;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

/// Dropping this ends the program and its process group.
pub struct Running {
    pub(super) child: Box<dyn ChildWrapper>,
    pub(super) label: String,
    pub(super) stdout: Capture,
    pub(super) stderr: Capture,
    pub(super) started: Instant,
    pub(super) limit: Option<Duration>,
    pub(super) silence: Option<Duration>,
    pub(super) end: Option<End>,
    pub(super) stopped: bool,
    pub(super) _files: Vec<super::TempFolder>,
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// How the program ended, or which limit it has passed; `None` while it may go on.
    pub fn poll(&mut self) -> Result<Option<End>> {
        check_interrupt()?;
        self.end = if let Some(status) = self.exit_status()? {
            Some(status.code().map_or(End::Signal, End::Exit))
        } else if let Some(limit) = self.limit
            && self.started.elapsed() > limit
        {
            Some(End::TimedOut)
        } else if let Some(silence) = self.silence
            && self.stdout.quiet_for().min(self.stderr.quiet_for()) > silence
        {
            Some(End::Silent)
        } else {
            None
        };
        Ok(self.end)
    }

    /// What it has printed so far on its first stream.
    pub fn output(&self) -> String {
        self.stdout.so_far().text
    }

    /// Waits for the end, calling `tick` with the time so far about every 50 ms.
    pub fn wait(mut self, mut tick: impl FnMut(Duration)) -> Result<Finished> {
        // Most programs end at once, so the first pauses are short.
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
        self.stop_group();
        let (stdout, stderr) = (self.stdout.finish(), self.stderr.finish());
        Ok(Finished {
            end,
            cut: stdout.cut || stderr.cut,
            stdout: stdout.text,
            stderr: stderr.text,
            elapsed,
        })
    }

    /// Asks about the program alone. The group's own `try_wait` loses the status when Yoke is a
    /// container's first process, and so the parent of every orphan.
    fn exit_status(&mut self) -> std::io::Result<Option<ExitStatus>> {
        self.child.inner_mut().try_wait()
    }

    /// Errors are ignored here: signalling a group that has ended already is one.
    fn stop_group(&mut self) {
        if self.stopped {
            return;
        }
        self.stopped = true;
        let (command, elapsed) = (&self.label, self.started.elapsed());
        match self.end {
            Some(end) => tracing::info!(%command, ?end, ?elapsed, "the command ended"),
            None => tracing::info!(%command, ?elapsed, "stopping the command"),
        }
        #[cfg(unix)]
        {
            // The polite signal lets a program end children that it put in groups of their own.
            let _ = self.child.signal(signal_hook::consts::SIGTERM);
            let deadline = Instant::now() + Duration::from_secs(2);
            while matches!(self.exit_status(), Ok(None)) && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        let _ = self.child.start_kill();
        // The program may have left its group.
        let _ = self.child.inner_mut().start_kill();
        #[cfg(unix)]
        super::watchdog::forget(self.id());
        let _ = self.child.wait();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop_group();
    }
}
