//! One exchange over the network, within its limits of time and size. Tokio goes no further than
//! this file.

use super::limits::Limits;
use super::{Http, Lost, Reply, Request, RequestKind, Sink};
use crate::Settings;
use anyhow::{Context, Result, anyhow, bail};
use octocrab::Octocrab;
use std::error::Error;
use std::time::{Duration, Instant};
use url::Url;
use yoke_core::process::check_interrupt;

/// A request with a larger body gets the time of a transfer.
const LARGE_BODY: usize = 1 << 20;
const MAX_ERROR_BODY: u64 = 1 << 20;
/// How often a wait looks whether the user has interrupted the run.
pub(super) const TICK: Duration = Duration::from_millis(100);

pub(super) struct Transport {
    client: reqwest::Client,
    /// Its own retries are compiled out: they would repeat a write blindly.
    octocrab: Octocrab,
    runtime: tokio::runtime::Runtime,
}

impl Transport {
    pub(super) fn new(settings: Settings<'_>, api: &Url) -> Result<Self> {
        let proxies = settings.proxies()?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let client = match client_builder(&proxies).build() {
            // A machine with no certificates can still reach a forge that needs none.
            Err(_) if api.scheme() == "http" => client_builder(&proxies).tls_certs_only([]).build(),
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
        Ok(Self {
            client,
            octocrab,
            runtime,
        })
    }
}

fn client_builder(proxies: &[reqwest::Proxy]) -> reqwest::ClientBuilder {
    let mut builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        // Nothing watches the pool between requests, so a connection must expire before the server
        // closes it.
        .pool_idle_timeout(Duration::from_secs(15));
    for proxy in proxies {
        builder = builder.proxy(proxy.clone());
    }
    builder
}

/// The time limits of one exchange.
struct Timer {
    request: String,
    started: Instant,
    until_reply: Duration,
    silence: Duration,
    whole: Duration,
}

impl Timer {
    fn start(request: &Request, limits: &Limits) -> Self {
        let usual = request.timeout.unwrap_or(limits.request);
        let is_upload = request.body.len() > LARGE_BODY;
        let is_long = is_upload || request.kind == RequestKind::Transfer;
        let whole = if is_long { limits.transfer() } else { usual };
        Self {
            request: request.name(),
            started: Instant::now(),
            until_reply: if is_upload { whole } else { usual },
            silence: usual,
            whole,
        }
    }

    /// Waits for `work`, for at most `limit` and what is left of the whole.
    async fn wait<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Result<T> {
        let end = (Instant::now() + limit).min(self.started + self.whole);
        let mut work = std::pin::pin!(work);
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            check_interrupt()?;
            if let Ok(done) = tokio::time::timeout(left.min(TICK), &mut work).await {
                return Ok(done);
            }
        }
        bail!(Lost::NoReply(format!(
            "{} timed out after {:.1} s (YOKE_HTTP_TIMEOUT sets the limit)",
            self.request,
            self.started.elapsed().as_secs_f64()
        )))
    }
}

impl Http {
    /// `url` is the request's own, or where a redirect led.
    pub(super) fn exchange(
        &self,
        request: &Request,
        url: &Url,
        sink: Option<&mut Sink<'_>>,
    ) -> Result<Reply> {
        let timer = Timer::start(request, &self.limits);
        let reply = self.transport.runtime.block_on(async {
            let response = timer.wait(timer.until_reply, self.start(request, url));
            self.read(request, response.await??, &timer, sink).await
        })?;
        tracing::info!(
            request = reply.request,
            status = reply.status,
            ms = timer.started.elapsed().as_millis(),
            "the forge answered"
        );
        Ok(reply)
    }

    async fn start(&self, request: &Request, url: &Url) -> Result<reqwest::Response> {
        let name = request.name();
        let built = request
            .build(url)
            .with_context(|| format!("cannot form the request {name}"))?;
        match request.kind {
            RequestKind::Api => match self.transport.octocrab.execute(built).await {
                Ok(response) => Ok(response.map(reqwest::Body::wrap).into()),
                Err(error) => Err(self.broken(&name, &error)),
            },
            // The address of a download is signed, so no error may repeat it.
            RequestKind::Transfer => {
                let built = built.try_into().map_err(reqwest::Error::without_url)?;
                let response = self.transport.client.execute(built).await;
                response.map_err(|error| self.broken(&name, &error.without_url()))
            }
        }
    }

    async fn read(
        &self,
        request: &Request,
        mut response: reqwest::Response,
        timer: &Timer,
        mut sink: Option<&mut Sink<'_>>,
    ) -> Result<Reply> {
        let mut reply = Reply {
            request: request.name(),
            status: response.status().as_u16(),
            headers: std::mem::take(response.headers_mut()),
            body: Vec::new(),
        };
        let mut limit = request.limit;
        // A failure's body is its reason, and not what was asked for.
        if !reply.ok() {
            limit = MAX_ERROR_BODY;
            sink = None;
        }
        let mut size = 0;
        loop {
            let chunk = match timer.wait(timer.silence, response.chunk()).await? {
                Ok(Some(chunk)) => chunk,
                Ok(None) => return Ok(reply),
                Err(error) => return Err(self.broken(&reply.request, &error)),
            };
            size += chunk.len() as u64;
            if size > limit {
                bail!(
                    "the reply to {} is over the limit of {} MiB",
                    reply.request,
                    limit >> 20
                );
            }
            match &mut sink {
                Some(sink) => sink(&chunk)?,
                None => reply.body.extend_from_slice(&chunk),
            }
        }
    }

    fn broken(&self, name: &str, error: &(dyn Error + 'static)) -> anyhow::Error {
        let cause = self.quote(&root_cause(error));
        // The TLS library's error reaches here only as text. Another try would fail alike.
        if cause.contains("certificate") {
            return anyhow!(
                "{name} failed: {cause}. For a private CA, name its PEM file in SSL_CERT_FILE"
            );
        }
        Lost::NoReply(format!("{name} failed: {cause}")).into()
    }
}

/// The outer errors repeat the URL and add a backtrace.
fn root_cause(mut error: &(dyn Error + 'static)) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
