//! Why a request to a model's server failed, and what to do about it.

use super::http::Unsupported;
use crate::lenient;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde_json::Value;
use std::time::Duration;

pub(super) enum Failure {
    Status {
        status: u16,
        message: String,
        /// The pause that the server asks for.
        retry_after: Option<Duration>,
    },
    Stalled,
    Network(String),
}

/// The ways in which compatible servers word an error.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ErrorBody {
    error: Option<ErrorField>,
    #[serde(deserialize_with = "lenient::or_default")]
    message: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ErrorField {
    Text(String),
    Object {
        #[serde(default, deserialize_with = "lenient::or_default")]
        code: Option<u16>,
        #[serde(default, deserialize_with = "lenient::or_default")]
        message: Option<String>,
    },
    Other(serde::de::IgnoredAny),
}

impl ErrorBody {
    pub(super) fn read(body: &Value) -> Self {
        lenient::read(body)
    }

    /// The status of the failure, or `None` if there is none. OpenRouter may send one with status 200.
    pub(super) fn failed_status(&self, http_status: u16) -> Option<u16> {
        if http_status != 200 {
            return Some(http_status);
        }
        match self.error.as_ref()? {
            ErrorField::Object {
                code: Some(code), ..
            } => Some(*code),
            _ => Some(502),
        }
    }

    pub(super) fn into_message(self) -> Option<String> {
        match self.error {
            Some(ErrorField::Text(text)) => Some(text),
            Some(ErrorField::Object { message, .. }) => message.or(self.message),
            Some(ErrorField::Other(_)) | None => self.message,
        }
    }
}

const SCHEMA_WORDS: [&str; 7] = [
    "response_format",
    "schema",
    "output_config",
    "output format",
    "mime type",
    "grammar",
    "json mode",
];

const FULL_CONTEXT: [&str; 6] = [
    "context length",
    "context_length",
    "context window",
    "context size",
    "context limit",
    "too long",
];

/// Anthropic says so with status 400, and OpenAI with 429.
fn is_out_of_credit(message: &str) -> bool {
    let words = [
        "credit balance",
        "insufficient_quota",
        "insufficient credit",
        "billing details",
    ];
    mentions(&message.to_lowercase(), &words)
}

impl Failure {
    /// One more part to leave out, if the server's complaint names one. Servers have no common code
    /// for this, so their words are all there is.
    pub(super) fn also_unsupported(&self, mut known: Unsupported) -> Option<Unsupported> {
        let Self::Status {
            status: 400 | 404 | 422 | 500 | 501,
            message,
            ..
        } = self
        else {
            return None;
        };
        let message = message.to_lowercase();
        if is_out_of_credit(&message) || mentions(&message, &FULL_CONTEXT) {
            return None;
        }
        if !known.chat && message.contains("/responses") {
            known.chat = true;
        } else if !known.reasoning && message.contains("encrypted") {
            known.reasoning = true;
        } else if !known.effort && message.contains("effort") {
            known.effort = true;
        } else if !known.limit_name && message.contains("max_completion_tokens") {
            known.limit_name = true;
        } else if !known.schema && mentions(&message, &SCHEMA_WORDS) {
            // Some take tools or a schema but not both. The schema goes, as the prompt repeats it.
            known.schema = true;
        } else if !known.tools && mentions(&message, &["tool", "function call"]) {
            known.tools = true;
        } else {
            return None;
        }
        Some(known)
    }

    /// How long to wait after attempt number `attempt`. `None` if another would fail in the same way.
    pub(super) fn pause(&self, attempt: u32) -> Option<Duration> {
        let backoff = Duration::from_millis((125 << attempt.min(8)) + fastrand::u64(..250));
        match self {
            Self::Status { message, .. } if is_out_of_credit(message) => None,
            Self::Status {
                status: 408 | 409 | 429 | 500..,
                retry_after,
                ..
            } => Some(retry_after.unwrap_or(backoff)),
            Self::Status { .. } => None,
            Self::Stalled | Self::Network(_) => Some(backoff),
        }
    }

    /// For the log, which takes nothing that the server wrote.
    pub(super) fn summary(&self) -> String {
        match self {
            Self::Status { status, .. } => format!("HTTP {status}"),
            Self::Stalled => "timed out".to_owned(),
            Self::Network(_) => "unreachable".to_owned(),
        }
    }
}

/// The next step after an error status. The endpoint's variables start with `prefix`.
pub(super) fn remedy(status: u16, message: &str, prefix: &str) -> String {
    match status {
        _ if status == 402 || is_out_of_credit(message) => {
            "the account has no credit left; add some with the provider".to_owned()
        }
        401 | 403 => format!("check {prefix}_API_KEY"),
        503 | 529 => "the provider is overloaded; run again later, or use another model".to_owned(),
        429 => "check the account's quota, or run again later".to_owned(),
        400 | 413 if mentions(message, &["context", "too long", "too large"]) => {
            "lower `council.part-size`, or use a model with a larger context".to_owned()
        }
        500.. => "run again later".to_owned(),
        _ => format!("check the model's name and {prefix}_BASE_URL"),
    }
}

fn mentions(message: &str, words: &[&str]) -> bool {
    words.iter().any(|word| message.contains(word))
}

/// How long the server asks us to wait: milliseconds, seconds or a date.
pub(super) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    if let Some(text) = header(headers, "retry-after-ms")
        && let Some(pause) = duration(text, 0.001)
    {
        return Some(pause);
    }
    let text = header(headers, "retry-after")?;
    if let Some(pause) = duration(text, 1.0) {
        return Some(pause);
    }
    let parser = jiff::fmt::rfc2822::DateTimeParser::new();
    let date = parser.parse_timestamp(text).ok()?;
    // A date in the past asks for no pause.
    let pause = date.duration_since(jiff::Timestamp::now());
    Some(Duration::try_from(pause).unwrap_or_default())
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

fn duration(number: &str, seconds_each: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? * seconds_each).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn an_error_of_any_shape_under_status_200_is_a_failure() {
        for (body, status) in [
            (json!({"choices": [], "error": null}), None),
            (
                json!({"error": {"code": 402, "message": "No credit."}}),
                Some(402),
            ),
            (json!({"error": {"code": "busy"}}), Some(502)),
            (json!({"error": "Busy."}), Some(502)),
            (json!({"error": true}), Some(502)),
        ] {
            assert_eq!(ErrorBody::read(&body).failed_status(200), status, "{body}");
        }
    }
}
