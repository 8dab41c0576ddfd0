//! What the HTTP protocols share: one request with a time limit, and bounded retries.

use super::failure::{self, ErrorBody, Failure};
use super::{Model, Reply, Request};
use anyhow::{Context, Result, bail};
use reqwest::blocking::Client;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::Value;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use url::Url;
use yoke_core::domain::text::{clip, count, one_line};
use yoke_core::input;
use yoke_core::process::check_interrupt;

const MAX_ATTEMPTS: u32 = 4;
/// A stall has cost the whole time limit, and may have been billed.
const MAX_STALLS: u32 = 2;
const MAX_PAUSE: Duration = Duration::from_secs(60);
const MAX_BODY: usize = 8 << 20;

/// The optional parts of a request that a server has turned down.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Unsupported {
    pub tools: bool,
    pub schema: bool,
    /// The first of the two names that OpenAI's protocol has for the output limit.
    pub limit_name: bool,
    pub effort: bool,
    /// Encrypted reasoning, which a model that does not reason lacks.
    pub reasoning: bool,
    /// The server asks for the Responses protocol.
    pub chat: bool,
}

pub(super) struct Header {
    name: &'static str,
    value: String,
}

impl Header {
    pub(super) fn new(name: &'static str, value: &str) -> Self {
        Self {
            name,
            value: value.to_owned(),
        }
    }
}

pub(super) trait Protocol: Sync {
    /// The path's segments below a base address.
    fn path(&self, base: &Url) -> &'static [&'static str];
    fn headers(&self, url: &Url, key: Option<&str>) -> Vec<Header>;
    /// The protocol to speak in its place, given the address and whether the server has asked for one.
    fn successor(&self, _base: &Url, _is_asked_for: bool) -> Option<&'static dyn Protocol> {
        None
    }
    fn body(&self, model: &str, request: &Request, unsupported: Unsupported) -> Value;
    /// `None` if `body` is no answer in this protocol.
    fn reply(&self, body: &Value) -> Option<Reply>;
}

#[derive(Clone)]
pub(super) struct Endpoint {
    pub name: String,
    pub protocol: &'static dyn Protocol,
    pub base: String,
    pub key: Option<String>,
    /// What the names of its variables start with, for errors.
    pub variable_prefix: String,
}

pub(super) struct HttpModel {
    endpoint: Endpoint,
    model: String,
    /// Without the protocol's path.
    url: Url,
    /// Kept, so that later requests need not be turned down first.
    unsupported: Mutex<Unsupported>,
}

impl HttpModel {
    pub(super) fn new(endpoint: Endpoint, model: &str) -> Result<Self> {
        let url = match Url::parse(&endpoint.base) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            _ => bail!(
                "{}_BASE_URL is no web address; write it like http://localhost:11434/v1",
                endpoint.variable_prefix
            ),
        };
        Ok(Self {
            endpoint,
            model: model.to_owned(),
            url,
            unsupported: Mutex::default(),
        })
    }

    fn unsupported(&self) -> MutexGuard<'_, Unsupported> {
        let locked = self.unsupported.lock();
        locked.unwrap_or_else(PoisonError::into_inner)
    }

    fn protocol(&self, unsupported: Unsupported) -> &'static dyn Protocol {
        let first = self.endpoint.protocol;
        first
            .successor(&self.url, unsupported.chat)
            .unwrap_or(first)
    }

    fn address(&self, protocol: &dyn Protocol) -> Url {
        let mut url = self.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(protocol.path(&self.url));
        }
        url
    }

    /// The address without its path, query and user, which may hold a key.
    fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    fn client(&self) -> Result<Client> {
        let key = self.endpoint.key.as_deref();
        let mut headers = HeaderMap::new();
        for header in self.endpoint.protocol.headers(&self.url, key) {
            let Ok(mut value) = HeaderValue::from_str(&header.value) else {
                bail!(
                    "{}_API_KEY holds a line break or control character; set it again",
                    self.endpoint.variable_prefix
                );
            };
            value.set_sensitive(true);
            headers.insert(header.name, value);
        }
        // A redirect would carry the key and the code to an address that nobody chose.
        let mut builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .default_headers(headers)
            .user_agent(concat!("yoke/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(30));
        if self.url.scheme() == "http" {
            // Loading the system's certificates is slow, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        builder
            .build()
            .context("cannot set up HTTPS; install CA certificates")
    }

    fn send(
        &self,
        client: &Client,
        url: Url,
        body: &Value,
        timeout: Duration,
    ) -> Result<Value, Failure> {
        let started = Instant::now();
        let request = client.post(url).timeout(timeout).json(body);
        let response = request
            .send()
            .map_err(|error| broken(&error.without_url().into(), started, timeout))?;
        let http_status = response.status().as_u16();
        let retry_after = failure::retry_after(response.headers());
        let bytes = input::read_limited("the answer", response, MAX_BODY)
            .map_err(|error| broken(&error, started, timeout))?;

        // What is no JSON is no answer in any protocol, which the caller reports.
        let mut body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        // Gemini wraps an error in a list.
        if let Some(first) = body.get_mut(0) {
            body = first.take();
        }
        let error = ErrorBody::read(&body);
        let Some(status) = error.failed_status(http_status) else {
            return Ok(body);
        };
        let mut message = match error.into_message() {
            Some(message) => message,
            None => String::from_utf8_lossy(&bytes).into_owned(),
        };
        // Some servers repeat the key that they refuse.
        if let Some(key) = &self.endpoint.key {
            message = message.replace(key, "***");
        }
        Err(Failure::Status {
            status,
            message,
            retry_after,
        })
    }

    /// Completes "the model …", with the next step.
    fn explain(&self, failure: &Failure, request: &Request) -> String {
        let prefix = &self.endpoint.variable_prefix;
        match failure {
            Failure::Stalled => format!(
                "gave no answer within {} s; run again, or raise `council.timeout`",
                request.timeout.as_secs()
            ),
            Failure::Network(cause) => format!(
                "could not be reached at {} ({cause}); check {prefix}_BASE_URL",
                self.origin()
            ),
            Failure::Status {
                status, message, ..
            } => format!(
                "answered HTTP {status} ({}); {}",
                clip(&one_line(message), 300),
                failure::remedy(*status, message, prefix)
            ),
        }
    }

    /// The body of the first answer that is no failure.
    fn send_with_retries(&self, request: &Request) -> Result<Value> {
        let client = self.client()?;
        let model = self.name();
        let mut unsupported = *self.unsupported();
        let mut attempts = 0;
        let mut stalls = 0;
        loop {
            check_interrupt()?;
            tracing::info!(%model, server = %self.origin(), attempt = attempts + 1, "asking a model");
            let protocol = self.protocol(unsupported);
            let body = protocol.body(&self.model, request, unsupported);
            let failure = match self.send(&client, self.address(protocol), &body, request.timeout) {
                Ok(answer) => {
                    *self.unsupported() = unsupported;
                    return Ok(answer);
                }
                Err(failure) => failure,
            };
            if let Some(more) = failure.also_unsupported(unsupported) {
                tracing::info!(%model, unsupported = ?more, "asking again with a simpler request");
                unsupported = more;
                continue;
            }

            attempts += 1;
            if matches!(failure, Failure::Stalled) {
                stalls += 1;
            }
            let cause = self.explain(&failure, request);
            let Some(pause) = failure.pause(attempts) else {
                bail!("{model} {cause}");
            };
            if pause > MAX_PAUSE {
                let seconds = pause.as_secs();
                bail!("{model} asks for a pause of {seconds} s, and {cause}");
            }
            if attempts == MAX_ATTEMPTS || stalls == MAX_STALLS {
                let attempts = count(attempts as usize, "attempt");
                bail!("after {attempts}, {model} {cause}");
            }
            tracing::info!(%model, failure = %failure.summary(), ?pause, "trying again");
            std::thread::sleep(pause);
        }
    }
}

fn broken(error: &anyhow::Error, started: Instant, timeout: Duration) -> Failure {
    if started.elapsed() >= timeout {
        Failure::Stalled
    } else {
        Failure::Network(error.root_cause().to_string())
    }
}

impl Model for HttpModel {
    fn name(&self) -> String {
        format!("{}:{}", self.endpoint.name, self.model)
    }

    fn lacks(&self) -> Vec<&'static str> {
        let unsupported = *self.unsupported();
        let parts = [
            (unsupported.tools, "tools, so the review looked nothing up"),
            (
                unsupported.schema,
                "the answer's schema, so the answer was read without one",
            ),
            (unsupported.effort, "`council.effort`"),
        ];
        let refused = parts.into_iter().filter(|(is_refused, _)| *is_refused);
        refused.map(|(_, part)| part).collect()
    }

    fn reply(&self, request: &Request) -> Result<Reply> {
        let body = self.send_with_retries(request)?;
        let model = self.name();
        let Some(reply) = self.protocol(*self.unsupported()).reply(&body) else {
            let prefix = &self.endpoint.variable_prefix;
            bail!("{model} sent no chat answer; check {prefix}_BASE_URL");
        };
        tracing::debug!(
            %model,
            stop = ?reply.stop,
            input = reply.tokens.input,
            output = reply.tokens.output,
            "the model has answered"
        );
        Ok(reply)
    }
}
