//! Keeps the end of a program's output, in bounded memory.

use std::collections::VecDeque;
use std::io::{ErrorKind, PipeReader, Read};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub(super) struct Capture {
    kept: Arc<Mutex<Kept>>,
    closed: Receiver<()>,
}

pub(super) struct Captured {
    pub text: String,
    /// Whether the start was dropped.
    pub cut: bool,
}

struct Kept {
    bytes: VecDeque<u8>,
    cut: bool,
    last_output: Instant,
}

fn lock(kept: &Mutex<Kept>) -> MutexGuard<'_, Kept> {
    kept.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Capture {
    pub(super) fn start(mut pipe: PipeReader, limit: usize) -> Self {
        let kept = Arc::new(Mutex::new(Kept {
            bytes: VecDeque::new(),
            cut: false,
            last_output: Instant::now(),
        }));
        let (close, closed) = channel();
        let shared = Arc::clone(&kept);
        std::thread::spawn(move || {
            let _closes_when_dropped = close;
            let mut chunk = vec![0; 64 << 10];
            loop {
                let length = match pipe.read(&mut chunk) {
                    Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => break,
                    Ok(length) => length,
                };
                let mut kept = lock(&shared);
                kept.bytes.extend(&chunk[..length]);
                let excess = kept.bytes.len().saturating_sub(limit);
                kept.bytes.drain(..excess);
                kept.cut |= excess > 0;
                kept.last_output = Instant::now();
            }
        });
        Self { kept, closed }
    }

    pub(super) fn quiet_for(&self) -> Duration {
        lock(&self.kept).last_output.elapsed()
    }

    pub(super) fn so_far(&self) -> Captured {
        let mut kept = lock(&self.kept);
        Captured {
            text: String::from_utf8_lossy(kept.bytes.make_contiguous()).into_owned(),
            cut: kept.cut,
        }
    }

    /// Waits for the pipe to close, but not for ever: a daemon that left the group may hold it open.
    pub(super) fn finish(&self) -> Captured {
        let _ = self.closed.recv_timeout(Duration::from_secs(3));
        self.so_far()
    }
}
