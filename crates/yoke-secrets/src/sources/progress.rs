//! Says how far a long scan has come.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(2);

/// Takes one line of progress.
pub type OnProgress<'a> = &'a (dyn Fn(String) + Sync);

pub(super) struct Progress<'a> {
    report: OnProgress<'a>,
    doing: &'static str,
    total: usize,
    done: AtomicUsize,
    last: Mutex<Instant>,
}

impl<'a> Progress<'a> {
    pub(super) fn new(report: OnProgress<'a>, doing: &'static str, total: usize) -> Self {
        Self {
            report,
            doing,
            total,
            done: AtomicUsize::new(0),
            last: Mutex::new(Instant::now()),
        }
    }

    pub(super) fn step(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if let Ok(mut last) = self.last.try_lock()
            && last.elapsed() >= INTERVAL
        {
            *last = Instant::now();
            (self.report)(format!("{}: {done} of {}", self.doing, self.total));
        }
    }
}
