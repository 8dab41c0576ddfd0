//! A request to a forge, and its reply.

use http::{HeaderMap, Method};
use serde_json::Value;
use url::Url;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A call to the REST API.
    Api,
    /// A git transfer or a download, which may be long.
    Transfer,
}

/// Not `Debug`: it holds the token.
pub(crate) struct Request {
    pub kind: Kind,
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    /// The most bytes that the reply may have.
    pub limit: u64,
}

impl Request {
    pub(crate) fn new(kind: Kind, method: Method, url: Url) -> Self {
        Self {
            kind,
            method,
            url,
            headers: Vec::new(),
            body: Vec::new(),
            limit: 64 << 20,
        }
    }

    pub(crate) fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub(crate) fn body(self, content_type: &str, body: Vec<u8>) -> Self {
        Self {
            body,
            ..self.header("content-type", content_type)
        }
    }

    /// For errors. It leaves out the query, where a download's signature stands.
    pub(crate) fn name(&self) -> String {
        format!(
            "{} {}{}",
            self.method,
            self.url.origin().ascii_serialization(),
            self.url.path()
        )
    }

    pub(super) fn build(&self, url: &Url) -> http::Result<http::Request<Vec<u8>>> {
        let mut request = http::Request::builder()
            .method(&self.method)
            .uri(url.as_str());
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        if self.method != Method::GET {
            request = request.header("content-length", self.body.len());
        }
        // Hosts and proxies tell a git client from a browser by the first word.
        let git = if self.kind == Kind::Transfer {
            "git/2.0 "
        } else {
            ""
        };
        request
            .header(
                "user-agent",
                format!("{git}yoke/{}", env!("CARGO_PKG_VERSION")),
            )
            .body(self.body.clone())
    }
}

pub(crate) struct Reply {
    /// The name of the request that it answers.
    pub request: String,
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub(crate) fn ok(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(crate) fn number(&self, header: &str) -> Option<u64> {
        self.header(header)?.trim().parse().ok()
    }

    /// Where a redirect of a request to `from` leads.
    pub(crate) fn location(&self, from: &Url) -> Option<Url> {
        from.join(
            self.header("location")
                .filter(|_| matches!(self.status, 301..=303 | 307 | 308))?,
        )
        .ok()
    }

    /// The forge's own words for a failure. A proxy's HTML page gives none.
    pub(super) fn complaint(&self) -> String {
        let Ok(json) = serde_json::from_slice::<Value>(&self.body) else {
            let text = String::from_utf8_lossy(&self.body);
            return if text.trim_start().starts_with('<') {
                String::new()
            } else {
                text.into_owned()
            };
        };
        let details = json["errors"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|error| {
                error
                    .as_str()
                    .or(error["message"].as_str())
                    .map_or_else(|| error.to_string(), str::to_owned)
            });
        json["message"]
            .as_str()
            .map(str::to_owned)
            .into_iter()
            .chain(details)
            .collect::<Vec<_>>()
            .join("; ")
    }
}
