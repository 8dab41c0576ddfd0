//! Every byte to and from a forge passes here: one client and one TLS stack, with time limits, size
//! limits, rate limits and retries.

mod limits;
mod message;
mod transport;

pub(crate) use message::{Reply, Request, RequestKind};

use super::Settings;
use anyhow::{Result, bail};
use jiff::Timestamp;
use limits::{ATTEMPTS, Limits};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};
use transport::{TICK, Transport};
use url::Url;
use yoke_core::domain::text::{clip, one_line, printable};
use yoke_core::process::check_interrupt;

const MAX_REDIRECTS: usize = 3;

/// No usable reply came. The forge may have acted on the request all the same.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Lost {
    #[error("{0}")]
    NoReply(String),
    /// A server on the way gave up waiting, and the forge behind it may still be at work.
    #[error("{0}")]
    GatewayTimeout(String),
}

/// Takes the body of a successful reply piece by piece.
pub(crate) type Sink<'a> = dyn FnMut(&[u8]) -> Result<()> + 'a;

pub(crate) struct Http {
    transport: Arc<Transport>,
    pub limits: Limits,
    /// For rate limits, so far.
    waited: Cell<Duration>,
    /// Whether the allowance is spent for longer than a run waits. GitHub may ban a client that
    /// goes on asking.
    spent: Cell<bool>,
    clock: Cell<Option<Timestamp>>,
    secrets: RefCell<BTreeSet<String>>,
}

impl Http {
    pub(crate) fn new(settings: Settings<'_>, api: &Url) -> Result<Self> {
        Ok(Self {
            limits: Limits::read(settings)?,
            transport: Arc::new(Transport::new(settings, api)?),
            waited: Cell::default(),
            spent: Cell::default(),
            clock: Cell::default(),
            secrets: RefCell::default(),
        })
    }

    /// One that shares this one's connections and limits, for use on other threads.
    pub(crate) fn sibling(&self) -> Self {
        Self {
            transport: Arc::clone(&self.transport),
            limits: self.limits,
            waited: Cell::default(),
            spent: Cell::default(),
            clock: Cell::default(),
            secrets: self.secrets.clone(),
        }
    }

    /// The `Date` of the API's last reply.
    pub(crate) fn now(&self) -> Timestamp {
        self.clock.get().unwrap_or_else(Timestamp::now)
    }

    /// Keeps `secret` out of errors, even when a server echoes it.
    pub(crate) fn hide(&self, secret: &str) {
        self.secrets.borrow_mut().insert(secret.to_owned());
    }

    /// A server's words, fit for an error.
    pub(crate) fn quote(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in self.secrets.borrow().iter() {
            text = text.replace(secret, "***");
        }
        printable(&clip(&one_line(&text), 400))
    }

    /// The status of a failure, with the forge's reason.
    pub(crate) fn reason(&self, reply: &Reply) -> String {
        let words = self.quote(&reply.complaint());
        if words.is_empty() {
            format!("HTTP {}", reply.status)
        } else {
            format!("HTTP {}: {words}", reply.status)
        }
    }

    pub(crate) fn describe(&self, reply: &Reply) -> String {
        format!("{} was answered with {}", reply.request, self.reason(reply))
    }

    /// Tries `work` again while it fails with [`Lost`]. Only for what may safely happen twice.
    pub(crate) fn retry<T>(&self, work: impl FnMut() -> Result<T>) -> Result<T> {
        self.once(work, || Ok(None))
    }

    /// Makes a write happen once: after each [`Lost`] reply, `look_up` says whether it took effect.
    pub(crate) fn once<T>(
        &self,
        mut write: impl FnMut() -> Result<T>,
        mut look_up: impl FnMut() -> Result<Option<T>>,
    ) -> Result<T> {
        let mut failures = 0;
        loop {
            let lost = match write() {
                Err(error) if error.is::<Lost>() => error,
                outcome => return outcome,
            };
            failures += 1;
            tracing::info!(failures, most = ATTEMPTS, "no usable reply: {lost}");
            // The pause comes first, so that a write on its way has landed when it is looked up.
            self.pause(failures.min(ATTEMPTS - 1))?;
            if let Some(found) = look_up()? {
                tracing::info!("the write had taken effect, so it is not repeated");
                return Ok(found);
            }
            if failures == ATTEMPTS {
                bail!(
                    "{lost}; gave up after {ATTEMPTS} tries. Check the forge and the network, then run the gate again"
                );
            }
        }
    }

    pub(crate) fn pause(&self, failures: u32) -> Result<()> {
        sleep(self.limits.pause(failures))
    }

    /// One try. It waits out rate limits and follows redirects within the same origin; a network
    /// failure or a server error is [`Lost`].
    pub(crate) fn send(&self, request: &Request, mut sink: Option<&mut Sink<'_>>) -> Result<Reply> {
        if self.spent.get() && request.kind == RequestKind::Api {
            bail!("the token is still at its rate limit");
        }
        let mut url = request.url.clone();
        let mut redirects = 0;
        let mut refusals = 0;
        loop {
            let reply = self.exchange(request, &url, sink.as_deref_mut())?;
            if request.kind == RequestKind::Api {
                self.set_clock(&reply);
            }
            if let Some(wait) = self.rate_limit(&reply, refusals) {
                refusals += 1;
                self.wait_out(&reply, wait)?;
                continue;
            }
            // The token goes along, so a redirect is followed only on the forge's own host.
            if let Some(next) = reply.location(&url)
                && next.origin() == url.origin()
                && redirects < MAX_REDIRECTS
                && !is_download(&url)
            {
                url = next;
                redirects += 1;
                continue;
            }
            return match reply.status {
                // 524 is Cloudflare's.
                408 | 504 | 524 => Err(Lost::GatewayTimeout(self.describe(&reply)).into()),
                500.. => Err(Lost::NoReply(self.describe(&reply)).into()),
                _ => Ok(reply),
            };
        }
    }

    fn set_clock(&self, reply: &Reply) {
        let parser = jiff::fmt::rfc2822::DateTimeParser::new();
        if let Some(date) = reply.header("date")
            && let Ok(date) = parser.parse_timestamp(date)
        {
            self.clock.set(self.clock.get().max(Some(date)));
        }
    }

    /// How long to wait, if the reply is a rate limit. `earlier` counts this request's refusals.
    fn rate_limit(&self, reply: &Reply, earlier: u32) -> Option<Duration> {
        if !matches!(reply.status, 403 | 429) {
            return None;
        }
        let spent = is_spent(reply);
        // Only its wording tells GitHub's secondary limit from a lack of permission.
        let says_so = reply.complaint().to_lowercase().contains("rate limit");
        let seconds = if let Some(seconds) = reply.number("retry-after") {
            seconds
        } else if spent && let Some(reset) = reply.number("x-ratelimit-reset") {
            let now = self.now().as_second().unsigned_abs();
            reset.saturating_sub(now).saturating_add(1)
        } else if spent || reply.status == 429 || says_so {
            60 << earlier.min(8)
        } else {
            return None;
        };
        // At least a second, so that the stated wait also bounds the number of tries.
        Some(Duration::from_secs(seconds.max(1)))
    }

    /// Whether the run may wait so much longer for a rate limit.
    pub(crate) fn may_wait(&self, wait: Duration) -> bool {
        self.waited.get().saturating_add(wait) <= self.limits.rate_limit_wait
    }

    pub(crate) fn wait(&self, wait: Duration) -> Result<()> {
        tracing::info!(seconds = wait.as_secs(), "waiting out a rate limit");
        self.waited.set(self.waited.get().saturating_add(wait));
        sleep(wait)
    }

    fn wait_out(&self, reply: &Reply, wait: Duration) -> Result<()> {
        if !self.may_wait(wait) {
            self.spent.set(is_spent(reply));
            bail!(
                "the forge's rate limit asks for a wait of {} s, and a run waits at most {} s in all \
                 (YOKE_RATE_LIMIT_WAIT); run the gate again later. {}",
                wait.as_secs(),
                self.limits.rate_limit_wait.as_secs(),
                self.describe(reply),
            );
        }
        self.wait(wait)
    }
}

fn is_spent(reply: &Reply) -> bool {
    reply.number("x-ratelimit-remaining") == Some(0)
}

/// An artifact's redirect is a signed address, which gets no token even on the forge's own host.
fn is_download(url: &Url) -> bool {
    url.path().contains("/actions/artifacts/") && url.path().ends_with("/zip")
}

/// Ends early, with an error, if the user interrupts the run.
pub(crate) fn sleep(time: Duration) -> Result<()> {
    let end = Instant::now() + time;
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        check_interrupt()?;
        std::thread::sleep(left.min(TICK));
    }
    Ok(())
}
