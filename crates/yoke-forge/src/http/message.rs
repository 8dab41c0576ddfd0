//! A request to a forge, and its reply.

use http::{HeaderMap, Method};
use serde::Deserialize;
use serde_json::Value;
use std::time::Duration;
use url::Url;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RequestKind {
    /// A call to the REST API.
    Api,
    /// A git transfer or a download, which may be long.
    Transfer,
}

/// Not `Debug`: it holds the token.
pub(crate) struct Request {
    pub kind: RequestKind,
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    /// The most bytes that the reply may have.
    pub limit: u64,
    /// In place of the usual time limit.
    pub timeout: Option<Duration>,
}

impl Request {
    pub(crate) fn new(kind: RequestKind, method: Method, url: Url) -> Self {
        Self {
            kind,
            method,
            url,
            headers: Vec::new(),
            body: Vec::new(),
            limit: 64 << 20,
            timeout: None,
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

    /// For errors and the log. It leaves out the query, which holds a download's signature.
    pub(crate) fn name(&self) -> String {
        let origin = self.url.origin().ascii_serialization();
        format!("{} {origin}{}", self.method, self.url.path())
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
        let agent = match self.kind {
            RequestKind::Api => concat!("yoke/", env!("CARGO_PKG_VERSION")),
            // Hosts and proxies tell a git client from a browser by the first word.
            RequestKind::Transfer => concat!("git/2.0 yoke/", env!("CARGO_PKG_VERSION")),
        };
        request.header("user-agent", agent).body(self.body.clone())
    }
}

pub(crate) struct Reply {
    /// The name of the request that it answers.
    pub request: String,
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

#[derive(Deserialize)]
struct ErrorBody {
    message: Option<String>,
    errors: Option<Vec<ErrorDetail>>,
}

/// GitHub uses each of these shapes.
#[derive(Deserialize)]
#[serde(untagged)]
enum ErrorDetail {
    Text(String),
    Described { message: String },
    Other(Value),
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

    /// Where it leads, if it is a redirect of a request to `from`.
    pub(crate) fn location(&self, from: &Url) -> Option<Url> {
        if !matches!(self.status, 301..=303 | 307 | 308) {
            return None;
        }
        from.join(self.header("location")?).ok()
    }

    /// The query of the link to a list's next page.
    pub(crate) fn next_page_query(&self) -> Option<&str> {
        for header in self.headers.get_all("link") {
            for link in header.to_str().unwrap_or_default().split('<') {
                if let Some((target, parameters)) = link.split_once('>')
                    && parameters.replace('"', "").contains("rel=next")
                {
                    return Some(target.split_once('?').map_or("", |(_, query)| query));
                }
            }
        }
        None
    }

    /// The forge's own words for a failure. A proxy's HTML page gives none.
    pub(crate) fn complaint(&self) -> String {
        let Ok(body) = serde_json::from_slice::<ErrorBody>(&self.body) else {
            let text = String::from_utf8_lossy(&self.body);
            if text.trim_start().starts_with('<') {
                return String::new();
            }
            return text.into_owned();
        };
        let mut parts = Vec::from_iter(body.message);
        for detail in body.errors.unwrap_or_default() {
            parts.push(match detail {
                ErrorDetail::Text(message) | ErrorDetail::Described { message } => message,
                ErrorDetail::Other(value) => value.to_string(),
            });
        }
        parts.join("; ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(body: &str) -> Reply {
        Reply {
            request: String::new(),
            status: 422,
            headers: HeaderMap::new(),
            body: body.into(),
        }
    }

    #[test]
    fn a_complaint_has_each_detail_and_no_html() {
        let body = r#"{"message":"Failed","errors":["one",{"message":"two"},{"code":"x"}]}"#;
        assert_eq!(reply(body).complaint(), r#"Failed; one; two; {"code":"x"}"#);
        assert_eq!(reply("no route").complaint(), "no route");
        assert_eq!(reply(" <html>Bad gateway").complaint(), "");
    }

    #[test]
    fn only_the_next_links_query_is_taken() {
        let mut reply = reply("");
        assert_eq!(reply.next_page_query(), None);
        let links =
            r#"<https://a.invalid/x?page=1>; rel="prev", <https://b.invalid/x?page=3>; rel="next""#;
        reply.headers.insert("link", links.parse().unwrap());
        assert_eq!(reply.next_page_query(), Some("page=3"));
    }
}
