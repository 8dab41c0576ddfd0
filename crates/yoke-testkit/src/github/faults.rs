//! What goes wrong, and at which request.

use super::{Hub, lock};
use crate::http::{Request, Response};
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;

/// Counts requests, git's too, from when the fault is planted.
#[derive(Clone, Debug)]
pub struct When {
    method: Option<String>,
    target: String,
    skip: usize,
    times: usize,
}

impl When {
    /// The first is 1.
    pub fn nth(n: usize) -> Self {
        Self {
            method: None,
            target: String::new(),
            skip: n - 1,
            times: 1,
        }
    }

    /// The next request of this method whose path and query hold `target`.
    pub fn next(method: &str, target: &str) -> Self {
        Self {
            method: Some(method.to_owned()),
            target: target.to_owned(),
            skip: 0,
            times: 1,
        }
    }

    pub fn skip(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }
}

type Hook = Arc<dyn Fn(&Hub) + Send + Sync>;

#[derive(Clone)]
pub enum Fault {
    /// Answers with this status, and does nothing.
    Fail(u16),
    /// Does the work, then answers with this status.
    FailAfter(u16),
    /// Drops the connection, and does nothing.
    Drop,
    /// Does the work, then drops the connection.
    LoseReply,
    /// Does the work, and sends only this share of the body, as a proxy that gave up would.
    Cut(f64),
    /// Waits, then does the work.
    Stall(Duration),
    /// The primary limit: 403, with a reset this many seconds after the `Date`.
    RateLimit(i64),
    /// The secondary limit: 429 with `retry-after`, or 403 with no hint.
    SecondaryLimit(Option<u64>),
    /// Kills the newest process of [`Hub::run`], and does nothing.
    Kill,
    /// Does the work, then kills the newest process of [`Hub::run`].
    KillAfter,
    Reply(Response),
    Before(Hook),
    /// Between the work and the reply.
    After(Hook),
}

impl Fault {
    pub fn before(hook: impl Fn(&Hub) + Send + Sync + 'static) -> Self {
        Self::Before(Arc::new(hook))
    }

    pub fn after(hook: impl Fn(&Hub) + Send + Sync + 'static) -> Self {
        Self::After(Arc::new(hook))
    }
}

pub(super) struct Planted(When, Fault);

impl Hub {
    pub fn on(&self, when: When, fault: Fault) {
        lock(&self.0.faults).push(Planted(when, fault));
    }

    /// Removes every fault, and gives how many were still waiting.
    pub fn heal(&self) -> usize {
        std::mem::take(&mut *lock(&self.0.faults)).len()
    }

    /// Every fault counts the request; the first that is due strikes.
    pub(super) fn fault_for(&self, request: &Request) -> Option<Fault> {
        let mut faults = lock(&self.0.faults);
        let mut due = None;
        for Planted(when, fault) in faults.iter_mut() {
            if when
                .method
                .as_ref()
                .is_some_and(|method| *method != request.method)
                || !request.target.contains(&when.target)
            {
                continue;
            }
            if when.skip > 0 {
                when.skip -= 1;
            } else if due.is_none() {
                when.times -= 1;
                due = Some(fault.clone());
            }
        }
        faults.retain(|Planted(when, _)| when.times > 0);
        due
    }

    pub(super) fn suffer(&self, fault: Fault, work: impl FnOnce() -> Response) -> Option<Response> {
        let failure = |status| Response::json(status, &json!({ "message": "Server Error" }));
        match fault {
            Fault::Fail(status) => Some(failure(status)),
            Fault::Drop => None,
            Fault::Reply(response) => Some(response),
            Fault::RateLimit(seconds) => Some(primary_limit(self.state().clock + seconds)),
            Fault::SecondaryLimit(seconds) => Some(secondary_limit(seconds)),
            Fault::Kill => {
                lock(
                    lock(&self.0.running)
                        .last()
                        .expect("start the process with Hub::run"),
                )
                .kill()
                .unwrap();
                None
            }
            Fault::FailAfter(status) => self.after(work, Fault::Fail(status)),
            Fault::LoseReply => self.after(work, Fault::Drop),
            Fault::KillAfter => self.after(work, Fault::Kill),
            Fault::Cut(share) => {
                let mut response = work();
                response
                    .body
                    .truncate((response.body.len() as f64 * share) as usize);
                Some(response)
            }
            Fault::Stall(time) => {
                std::thread::sleep(time);
                Some(work())
            }
            Fault::Before(hook) => {
                hook(self);
                Some(work())
            }
            Fault::After(hook) => Some(work()).inspect(|_| hook(self)),
        }
    }

    fn after(&self, work: impl FnOnce() -> Response, fault: Fault) -> Option<Response> {
        work();
        self.suffer(fault, no_work)
    }
}

fn no_work() -> Response {
    unreachable!("this fault does no work")
}

pub(super) fn primary_limit(reset: i64) -> Response {
    Response::json(
        403,
        &json!({ "message": "API rate limit exceeded for installation" }),
    )
    .header("x-ratelimit-remaining", 0)
    .header("x-ratelimit-reset", reset)
}

pub(super) fn secondary_limit(retry_after: Option<u64>) -> Response {
    let body = json!({ "message": "You have exceeded a secondary rate limit." });
    retry_after.map_or(Response::json(403, &body), |seconds| {
        Response::json(429, &body).header("retry-after", seconds)
    })
}
