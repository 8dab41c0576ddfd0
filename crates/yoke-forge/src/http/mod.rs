//! Every byte to and from a forge passes here: one client and one TLS stack, with time limits, size
//! limits, rate limits and retries. Tokio goes no further than this file.

mod limits;
mod message;

pub(crate) use message::{Kind, Reply, Request};

use super::Settings;
use anyhow::{Context, Result, anyhow, bail};
use jiff::Timestamp;
use limits::{ATTEMPTS, Limits};
use octocrab::Octocrab;
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};
use url::Url;
use yoke_core::domain::text::{clip, one_line, printable};
use yoke_core::process::check_interrupt;

const MAX_REDIRECTS: usize = 3;

/// No usable reply came. The forge may have acted on the request all the same.
#[derive(Debug)]
pub(crate) struct Lost(pub String);

impl std::fmt::Display for Lost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Lost {}

/// Takes the body of a successful reply piece by piece.
pub(crate) type Sink<'a> = dyn FnMut(&[u8]) -> Result<()> + 'a;

pub(crate) struct Http {
    client: reqwest::Client,
    /// Its own retries are compiled out: they would repeat a write blindly.
    octocrab: Octocrab,
    runtime: tokio::runtime::Runtime,
    limits: Limits,
    waited: Cell<Duration>,
    /// Whether the allowance is spent for longer than a run waits. GitHub may ban a client that goes on asking.
    spent: Cell<bool>,
    clock: Cell<Option<Timestamp>>,
    secrets: RefCell<Vec<String>>,
}

impl Http {
    pub(crate) fn new(settings: Settings<'_>, api: &Url) -> Result<Self> {
        let (limits, proxies) = (Limits::read(settings)?, settings.proxies()?);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        // Nothing watches the pool between requests, so a connection must expire before the server closes it.
        let builder = || {
            let builder = reqwest::Client::builder()
                .redirect(reqwest::redirect::Policy::none())
                .no_proxy();
            let builder = proxies
                .iter()
                .cloned()
                .fold(builder, reqwest::ClientBuilder::proxy);
            builder.pool_idle_timeout(Duration::from_secs(15))
        };
        let client = match builder().build() {
            Err(_) if api.scheme() == "http" => builder().tls_certs_only([]).build(),
            built => built,
        };
        let client = client.context(
            "cannot set up TLS; install CA certificates, or name a PEM file in SSL_CERT_FILE",
        )?;
        let octocrab = {
            let _inside = runtime.enter();
            Octocrab::builder()
                .build_with_reqwest(client.clone())
                .map_err(|error| anyhow!(root_cause(&error)))?
        };
        let (waited, spent, clock, secrets) = Default::default();
        Ok(Self {
            client,
            octocrab,
            runtime,
            limits,
            waited,
            spent,
            clock,
            secrets,
        })
    }

    /// The `Date` of the API's last reply.
    pub(crate) fn now(&self) -> Timestamp {
        self.clock.get().unwrap_or_else(Timestamp::now)
    }

    /// Keeps `secret` out of errors, even when a server echoes it.
    pub(crate) fn hide(&self, secret: &str) {
        let mut secrets = self.secrets.borrow_mut();
        if !secrets.iter().any(|known| known == secret) {
            secrets.push(secret.to_owned());
        }
    }

    /// A server's words, fit for an error.
    pub(crate) fn quote(&self, text: &str) -> String {
        let text = self
            .secrets
            .borrow()
            .iter()
            .fold(text.to_owned(), |text, secret| text.replace(secret, "***"));
        printable(&clip(&one_line(&text), 400))
    }

    /// The status of a failure, with the forge's reason.
    pub(crate) fn reason(&self, reply: &Reply) -> String {
        match self.quote(&reply.complaint()) {
            words if words.is_empty() => format!("HTTP {}", reply.status),
            words => format!("HTTP {}: {words}", reply.status),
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
            // The pause comes first, so that a write still on its way has landed when it is looked up.
            self.pause(failures.min(ATTEMPTS - 1))?;
            if let Some(found) = look_up()? {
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
        let (mut url, mut redirects, mut refusals) = (request.url.clone(), 0, 0);
        if self.spent.get() && request.kind == Kind::Api {
            bail!("the token is still at its rate limit");
        }
        loop {
            check_interrupt()?;
            let reply = self
                .runtime
                .block_on(self.exchange(request, &url, sink.as_deref_mut()))?;
            if request.kind == Kind::Api {
                self.set_clock(&reply);
            }
            if let Some(wait) = self.rate_limit(&reply, refusals) {
                refusals += 1;
                self.wait_out(&reply, wait)?;
            } else if let Some(next) = reply
                .location(&url)
                .filter(|next| next.origin() == url.origin())
                && redirects < MAX_REDIRECTS
                && !is_download(&url)
            {
                (url, redirects) = (next, redirects + 1);
            } else if reply.status >= 500 || reply.status == 408 {
                return Err(Lost(self.describe(&reply)).into());
            } else {
                return Ok(reply);
            }
        }
    }

    async fn exchange(
        &self,
        request: &Request,
        url: &Url,
        sink: Option<&mut Sink<'_>>,
    ) -> Result<Reply> {
        let name = request.name();
        let long = request.kind == Kind::Transfer || request.body.len() > 1 << 20;
        let whole = if long {
            self.limits.transfer()
        } else {
            self.limits.request
        };
        let started = Instant::now();
        let patience = |silence: Duration| silence.min(whole.saturating_sub(started.elapsed()));
        let late = |_| {
            let waited = started.elapsed().as_secs_f64();
            Lost(format!(
                "{name} timed out after {waited:.1} s (YOKE_HTTP_TIMEOUT sets the limit)"
            ))
        };

        let upload = if request.body.len() > 1 << 20 {
            whole
        } else {
            self.limits.request
        };
        let mut response = tokio::time::timeout(upload, self.start(request, url))
            .await
            .map_err(late)??;
        let (status, headers) = (
            response.status().as_u16(),
            std::mem::take(response.headers_mut()),
        );
        let mut reply = Reply {
            request: name.clone(),
            status,
            headers,
            body: Vec::new(),
        };
        let mut sink = sink.filter(|_| reply.ok());
        let limit = if reply.ok() { request.limit } else { 1 << 20 };
        let mut size = 0;
        loop {
            let chunk = tokio::time::timeout(patience(self.limits.request), response.chunk())
                .await
                .map_err(late)?;
            let Some(chunk) = chunk.map_err(|error| self.broken(&name, &error))? else {
                return Ok(reply);
            };
            check_interrupt()?;
            size += chunk.len() as u64;
            if size > limit {
                bail!(
                    "the reply to {name} is over the limit of {} MiB",
                    limit >> 20
                );
            }
            match &mut sink {
                Some(sink) => sink(&chunk)?,
                None => reply.body.extend_from_slice(&chunk),
            }
        }
    }

    async fn start(&self, request: &Request, url: &Url) -> Result<reqwest::Response> {
        let name = request.name();
        let built = request
            .build(url)
            .with_context(|| format!("cannot form the request {name}"))?;
        match request.kind {
            Kind::Api => {
                let response = self
                    .octocrab
                    .execute(built)
                    .await
                    .map_err(|error| self.broken(&name, &error))?;
                Ok(response.map(reqwest::Body::wrap).into())
            }
            Kind::Transfer => {
                let built = built
                    .try_into()
                    .map_err(|error: reqwest::Error| error.without_url())?;
                self.client
                    .execute(built)
                    .await
                    .map_err(|error| self.broken(&name, &error.without_url()))
            }
        }
    }

    fn broken(&self, name: &str, error: &(dyn std::error::Error + 'static)) -> anyhow::Error {
        let cause = self.quote(&root_cause(error));
        if cause.contains("certificate") {
            return anyhow!(
                "{name} failed: {cause}. For a private CA, name its PEM file in SSL_CERT_FILE"
            );
        }
        Lost(format!("{name} failed: {cause}")).into()
    }

    fn set_clock(&self, reply: &Reply) {
        let parser = jiff::fmt::rfc2822::DateTimeParser::new();
        if let Some(date) = reply
            .header("date")
            .and_then(|date| parser.parse_timestamp(date).ok())
        {
            self.clock.set(self.clock.get().max(Some(date)));
        }
    }

    /// How long to wait, if the reply is a rate limit.
    fn rate_limit(&self, reply: &Reply, earlier: u32) -> Option<Duration> {
        if !matches!(reply.status, 403 | 429) {
            return None;
        }
        let spent = reply.number("x-ratelimit-remaining") == Some(0);
        let reset = reply.number("x-ratelimit-reset").filter(|_| spent);
        let until_reset = reset.map(|at| {
            at.saturating_sub(self.now().as_second().unsigned_abs())
                .saturating_add(1)
        });
        let limited =
            spent || reply.status == 429 || reply.complaint().to_lowercase().contains("rate limit");
        let seconds = reply
            .number("retry-after")
            .or(until_reset)
            .or(limited.then(|| 60 << earlier.min(8)))?;
        // At least a second, so that the stated wait also bounds the number of tries.
        Some(Duration::from_secs(seconds.max(1)))
    }

    fn wait_out(&self, reply: &Reply, wait: Duration) -> Result<()> {
        let total = self.waited.get().saturating_add(wait);
        if total > self.limits.rate_limit_wait {
            self.spent
                .set(reply.number("x-ratelimit-remaining") == Some(0));
            bail!(
                "the forge's rate limit asks for a wait of {} s, and a run waits at most {} s in all \
                 (YOKE_RATE_LIMIT_WAIT); run the gate again later. {}",
                wait.as_secs(),
                self.limits.rate_limit_wait.as_secs(),
                self.describe(reply),
            );
        }
        self.waited.set(total);
        sleep(wait)
    }
}

/// An artifact's redirect is a signed address, which gets no token even on the forge's own host.
fn is_download(url: &Url) -> bool {
    url.path().contains("/actions/artifacts/") && url.path().ends_with("/zip")
}

/// The outer errors repeat the URL and add a backtrace.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .last()
        .unwrap_or(error)
        .to_string()
}

fn sleep(time: Duration) -> Result<()> {
    let end = Instant::now() + time;
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        check_interrupt()?;
        std::thread::sleep(left.min(Duration::from_millis(100)));
    }
    Ok(())
}
