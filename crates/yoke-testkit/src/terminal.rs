//! Runs the binary on a pseudo-terminal, through util-linux's `script`, and types at it.

use crate::{Scratch, Yoke};
use std::io::{Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Terminal {
    child: Child,
    output: Receiver<Vec<u8>>,
    screen: Vec<u8>,
    /// How much of the screen has been matched.
    seen: usize,
}

impl Terminal {
    pub fn start(binary: &str, folder: &Scratch, args: &[&str]) -> Self {
        let line = shlex::try_join(["exec", binary].iter().chain(args).copied()).unwrap();
        let mut command = Yoke::new("script", folder)
            .env("NO_COLOR", "1")
            .env("SHELL", "/bin/sh")
            .command;
        command.args([
            "--quiet",
            "--return",
            "--flush",
            "--command",
            &line,
            "/dev/null",
        ]);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("`script` is missing");
        let (mut stdout, (sender, output)) = (child.stdout.take().unwrap(), channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = stdout.read(&mut buffer) {
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        Self {
            child,
            output,
            screen: Vec::new(),
            seen: 0,
        }
    }

    /// Waits until `text` appears after what was last seen.
    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        loop {
            if let Some(at) = memchr::memmem::find(&self.screen[self.seen..], text.as_bytes()) {
                self.seen += at + text.len();
                return self;
            }
            let Ok(more) = self.output.recv_timeout(PATIENCE) else {
                panic!("no {text:?} in:\n{}", self.screen())
            };
            self.screen
                .extend(more.into_iter().filter(|byte| *byte != b'\r'));
        }
    }

    pub fn presses(&mut self, keys: &str) -> &mut Self {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(keys.as_bytes())
            .unwrap();
        self
    }

    /// Waits for `prompt`, then types a line.
    #[track_caller]
    pub fn answers(&mut self, prompt: &str, line: &str) -> &mut Self {
        self.sees(prompt).presses(&format!("{line}\r"))
    }

    #[track_caller]
    pub fn exits(&mut self, code: i32) -> &mut Self {
        loop {
            match self.output.recv_timeout(PATIENCE) {
                Ok(more) => self.screen.extend(more),
                Err(std::sync::mpsc::RecvTimeoutError::Disconnected) => break,
                Err(_) => panic!("it did not end:\n{}", self.screen()),
            }
        }
        assert_eq!(
            self.child.wait().unwrap().code(),
            Some(code),
            "{}",
            self.screen()
        );
        self
    }

    pub fn screen(&self) -> String {
        String::from_utf8_lossy(&self.screen).into_owned()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
