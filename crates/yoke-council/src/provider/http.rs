//! What both HTTP protocols share: one request with a time limit, bounded retries, and errors that
//! name the next step.

use super::{Model, Reply, Request};
use anyhow::{Context, Result, anyhow, bail};
use reqwest::blocking::Client;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::Value;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use url::Url;
use yoke_core::domain::text::{clip, count, one_line};
use yoke_core::input;
use yoke_core::process::check_interrupt;

const MAX_TRIES: u32 = 4;
/// A stall has cost the whole time limit, and may have been billed.
const MAX_STALLS: u32 = 2;
const MAX_WAIT: Duration = Duration::from_secs(60);
const MAX_BODY: usize = 8 << 20;

/// The optional parts of a request that a server has turned down.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Refused {
    pub tools: bool,
    pub schema: bool,
    /// The first of the two names that OpenAI's protocol has for the output limit.
    pub limit_name: bool,
}

pub(super) trait Protocol: Sync {
    /// The path's segments below a base address.
    fn path(&self, base: &Url) -> &'static [&'static str];
    fn headers(&self, url: &Url, key: Option<&str>) -> Vec<(&'static str, String)>;
    fn body(&self, url: &Url, model: &str, request: &Request, refused: Refused) -> Value;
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
    pub variables: String,
}

pub(super) struct HttpModel {
    endpoint: Endpoint,
    model: String,
    url: Url,
    refused: Mutex<Refused>,
}

enum Failure {
    Status {
        status: u16,
        message: String,
        wait: Option<Duration>,
    },
    Stalled,
    Network(String),
}

impl HttpModel {
    pub(super) fn new(endpoint: Endpoint, model: &str) -> Result<Self> {
        let url = Url::parse(&endpoint.base)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.with_context(|| {
            format!(
                "{}_BASE_URL is no web address; write it like http://localhost:11434/v1",
                endpoint.variables
            )
        })?;
        let path = endpoint.protocol.path(&url);
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        Ok(Self {
            endpoint,
            model: model.to_owned(),
            url,
            refused: Mutex::default(),
        })
    }

    fn client(&self) -> Result<Client> {
        let mut headers = HeaderMap::new();
        for (name, value) in self
            .endpoint
            .protocol
            .headers(&self.url, self.endpoint.key.as_deref())
        {
            let mut value = HeaderValue::from_str(&value).map_err(|_| {
                anyhow!(
                    "{}_API_KEY holds a line break or control character; set it again",
                    self.endpoint.variables
                )
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        // A redirect would carry the key and the code to an address that nobody chose.
        let mut builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .default_headers(headers);
        if self.url.scheme() == "http" {
            // Loading the system's certificates is slow, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        let builder = builder.user_agent(concat!("yoke/", env!("CARGO_PKG_VERSION")));
        builder
            .connect_timeout(Duration::from_secs(30))
            .build()
            .context("cannot set up HTTPS; install CA certificates")
    }

    fn send(&self, client: &Client, body: &Value, timeout: Duration) -> Result<Value, Failure> {
        let started = std::time::Instant::now();
        let broken = |error: anyhow::Error| match started.elapsed() >= timeout {
            true => Failure::Stalled,
            false => Failure::Network(error.root_cause().to_string()),
        };
        let sent = client
            .post(self.url.clone())
            .timeout(timeout)
            .json(body)
            .send();
        let response = sent.map_err(|error| broken(error.without_url().into()))?;
        let (status, wait) = (response.status().as_u16(), retry_after(response.headers()));
        let bytes = input::read_limited("the answer", response, MAX_BODY).map_err(broken)?;
        let mut body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        // Gemini wraps an error in a list, and OpenRouter may send one with status 200.
        if let Some(first) = body.get_mut(0) {
            body = first.take();
        }
        if status == 200 && body["error"].is_null() {
            return Ok(body);
        }
        let inner = body["error"]["code"]
            .as_u64()
            .and_then(|code| u16::try_from(code).ok());
        let said = [&body["error"]["message"], &body["error"], &body["message"]]
            .into_iter()
            .find_map(Value::as_str);
        let message = said.map_or_else(
            || String::from_utf8_lossy(&bytes).into_owned(),
            str::to_owned,
        );
        // Some servers repeat the key that they refuse.
        let message = self
            .endpoint
            .key
            .iter()
            .fold(message, |message, key| message.replace(key, "***"));
        Err(Failure::Status {
            status: if status == 200 {
                inner.unwrap_or(502)
            } else {
                status
            },
            message,
            wait,
        })
    }

    fn explain(&self, failure: &Failure, request: &Request) -> String {
        let variables = &self.endpoint.variables;
        let (status, message) = match failure {
            Failure::Stalled => {
                let limit = request.timeout.as_secs();
                return format!(
                    "gave no answer within {limit} s; run again, or raise `council.timeout`"
                );
            }
            Failure::Network(cause) => {
                let origin = self.url.origin().ascii_serialization();
                return format!(
                    "could not be reached at {origin} ({cause}); check {variables}_BASE_URL"
                );
            }
            Failure::Status {
                status, message, ..
            } => (status, message),
        };
        let too_long = ["context", "too long", "too large"]
            .iter()
            .any(|word| message.contains(word));
        let remedy = match status {
            401 | 403 => format!("check {variables}_API_KEY"),
            402 | 429 => "check the account's quota, or run again later".to_owned(),
            400 | 413 if too_long => {
                "lower `council.part-size`, or use a model with a larger context".to_owned()
            }
            500.. => "run again later".to_owned(),
            _ => format!("check the model's name and {variables}_BASE_URL"),
        };
        format!(
            "answered HTTP {status} ({}); {remedy}",
            clip(&one_line(message), 300)
        )
    }
}

impl Model for HttpModel {
    fn name(&self) -> String {
        format!("{}:{}", self.endpoint.name, self.model)
    }

    fn reply(&self, request: &Request) -> Result<Reply> {
        let (client, protocol, name) = (self.client()?, self.endpoint.protocol, self.name());
        let mut refused = *self.refused.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut tries, mut stalls) = (0, 0);
        loop {
            check_interrupt()?;
            let body = protocol.body(&self.url, &self.model, request, refused);
            let failure = match self.send(&client, &body, request.timeout) {
                Ok(body) => {
                    *self.refused.lock().unwrap_or_else(PoisonError::into_inner) = refused;
                    let variables = &self.endpoint.variables;
                    let reply = protocol.reply(&body);
                    return reply.with_context(|| {
                        format!("{name} sent no chat answer; check {variables}_BASE_URL")
                    });
                }
                Err(failure) => failure,
            };
            if let Some(simpler) = without_refused(&failure, refused) {
                refused = simpler;
                continue;
            }
            tries += 1;
            stalls += u32::from(matches!(failure, Failure::Stalled));
            let backoff = Duration::from_millis((250 << tries.min(8)) / 2 + fastrand::u64(..250));
            let wait = match &failure {
                Failure::Status {
                    status: 408 | 409 | 429 | 500..,
                    wait,
                    ..
                } => wait.unwrap_or(backoff),
                Failure::Status { .. } => bail!("{name} {}", self.explain(&failure, request)),
                Failure::Stalled | Failure::Network(_) => backoff,
            };
            if wait > MAX_WAIT {
                bail!(
                    "{name} asks for a pause of {} s, and {}",
                    wait.as_secs(),
                    self.explain(&failure, request)
                );
            }
            if tries == MAX_TRIES || stalls == MAX_STALLS {
                bail!(
                    "after {}, {name} {}",
                    count(tries as usize, "attempt"),
                    self.explain(&failure, request)
                );
            }
            std::thread::sleep(wait);
        }
    }
}

/// One more part to leave out, if the server's complaint names one. Compatible servers differ in what
/// they take, and some take tools or a schema but not both; then the schema goes, as the prompt repeats it.
fn without_refused(failure: &Failure, refused: Refused) -> Option<Refused> {
    let Failure::Status {
        status: 400 | 404 | 422 | 500 | 501,
        message,
        ..
    } = failure
    else {
        return None;
    };
    let message = message.to_lowercase();
    let names = |words: &[&str]| words.iter().any(|word| message.contains(word));
    if !refused.limit_name && names(&["max_completion_tokens"]) {
        Some(Refused {
            limit_name: true,
            ..refused
        })
    } else if !refused.schema
        && names(&[
            "response_format",
            "schema",
            "output_config",
            "output format",
            "mime type",
            "grammar",
            "json mode",
        ])
    {
        Some(Refused {
            schema: true,
            ..refused
        })
    } else if !refused.tools && names(&["tool", "function call"]) {
        Some(Refused {
            tools: true,
            ..refused
        })
    } else {
        None
    }
}

/// How long the server asks us to wait: milliseconds, seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    let seconds =
        |text: &str, unit: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * unit).ok();
    header("retry-after-ms")
        .and_then(|text| seconds(text, 0.001))
        .or_else(|| {
            let text = header("retry-after")?;
            seconds(text, 1.0).or_else(|| {
                let date = jiff::fmt::rfc2822::DateTimeParser::new()
                    .parse_timestamp(text)
                    .ok()?;
                Some(
                    Duration::try_from(date.duration_since(jiff::Timestamp::now()))
                        .unwrap_or_default(),
                )
            })
        })
}
