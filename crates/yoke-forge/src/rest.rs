//! A forge's REST API: addresses, the token, JSON, whole lists, and errors that name the remedy.

use super::http::{Http, Lost, Reply, Request, RequestKind};
use super::{NotFound, ReadOnly};
use anyhow::{Result, anyhow, bail};
use http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::cell::Cell;
use std::rc::Rc;
use url::Url;

pub(crate) const MAX_PAGES: u64 = 100;

/// Gives the token to use now; an App's expires.
pub(crate) type Token = Rc<dyn Fn() -> Result<String>>;

/// Where two forges' APIs differ below the level of endpoints.
pub(crate) struct Dialect {
    pub accept: &'static str,
    /// The query that asks for the largest page.
    pub page_size: &'static str,
    /// How its 404 says that a login is nobody's. No status or code tells that from other 404s.
    pub no_such_user: &'static str,
    /// What to grant a token that was refused this path.
    pub remedy: fn(path: &str, access: Access) -> String,
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Access {
    Read,
    Write,
}

pub(crate) struct Api {
    pub http: Rc<Http>,
    base: Url,
    token: Token,
    dialect: &'static Dialect,
    /// The token's hourly allowance, as of the last reply that stated it.
    pub allowance: Cell<Option<u64>>,
    /// What is left of it.
    pub remaining: Cell<Option<u64>>,
    /// When it is renewed, in seconds since 1970.
    pub reset: Cell<Option<u64>>,
}

impl Api {
    pub(crate) fn new(http: Rc<Http>, base: Url, token: Token, dialect: &'static Dialect) -> Self {
        Self {
            http,
            base,
            token,
            dialect,
            allowance: Cell::default(),
            remaining: Cell::default(),
            reset: Cell::default(),
        }
    }

    /// The same API, as someone else.
    pub(crate) fn with_token(&self, token: Token) -> Self {
        Self::new(
            Rc::clone(&self.http),
            self.base.clone(),
            token,
            self.dialect,
        )
    }

    pub(crate) fn url(&self, path: &str) -> Result<Url> {
        Ok(Url::parse(&format!(
            "{}{path}",
            self.base.as_str().trim_end_matches('/')
        ))?)
    }

    pub(crate) fn request(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Request> {
        let token = (self.token)()?;
        self.http.hide(&token);
        let request = Request::new(RequestKind::Api, method, self.url(path)?)
            .header("authorization", format!("Bearer {token}"))
            .header("accept", self.dialect.accept);
        Ok(match body {
            Some(body) => request.body("application/json", body.to_string().into_bytes()),
            None => request,
        })
    }

    /// One try, whatever its status.
    pub(crate) fn send_request(&self, request: &Request) -> Result<Reply> {
        let reply = self.http.send(request, None)?;
        // GraphQL and the search have allowances of their own.
        if reply
            .header("x-ratelimit-resource")
            .is_some_and(|name| name != "core")
        {
            return Ok(reply);
        }
        if let Some(reset) = reply.number("x-ratelimit-reset") {
            self.reset.set(Some(reset));
        }
        if let Some(allowance) = reply.number("x-ratelimit-limit") {
            self.allowance.set(Some(allowance));
        }
        if let Some(remaining) = reply.number("x-ratelimit-remaining") {
            self.remaining.set(Some(remaining));
        }
        Ok(reply)
    }

    pub(crate) fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Reply> {
        self.send_request(&self.request(method, path, body)?)
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.http.retry(|| {
            let reply = self.send(Method::GET, path, None)?;
            self.parse(&self.accept_read(reply, path)?)
        })
    }

    /// `None` if the reply has one of the `absent` statuses.
    pub(crate) fn find<T: DeserializeOwned>(
        &self,
        path: &str,
        absent: &[u16],
    ) -> Result<Option<T>> {
        self.http.retry(|| match self.read(path, absent)? {
            Some(reply) => self.parse(&reply).map(Some),
            None => Ok(None),
        })
    }

    /// Whether `error` is the forge's own word that there is no such account.
    pub(crate) fn is_unknown_user(&self, error: &anyhow::Error) -> bool {
        let not_found = error.downcast_ref::<NotFound>();
        not_found.is_some_and(|reply| reply.complaint.contains(self.dialect.no_such_user))
    }

    /// One try at a write: wrap it in [`Http::once`].
    pub(crate) fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<T> {
        let reply = self.send(method, path, Some(body))?;
        self.parse(&self.accept_write(reply, path)?)
    }

    /// A write that has the same effect however often it is made.
    pub(crate) fn write_repeatable<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<T> {
        self.http.retry(|| self.write(method.clone(), path, body))
    }

    pub(crate) fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.pages(path, Pages::default())
    }

    /// A list that is absent counts as empty.
    pub(crate) fn pages<T: DeserializeOwned>(&self, path: &str, pages: Pages) -> Result<Vec<T>> {
        Ok(self.find_pages(path, pages)?.unwrap_or_default())
    }

    /// `None` if the first reply has one of the `absent` statuses.
    pub(crate) fn find_pages<T: DeserializeOwned>(
        &self,
        path: &str,
        pages: Pages,
    ) -> Result<Option<Vec<T>>> {
        let (bare_path, separator) = match path.split_once('?') {
            Some((bare_path, _)) => (bare_path, '&'),
            None => (path, '?'),
        };
        let first = format!("{path}{separator}{}", self.dialect.page_size);
        let mut target = first.clone();
        let mut items = Vec::new();
        let mut previous = Vec::new();
        for number in 1.. {
            // A list that vanishes halfway is an error, and not a shorter list.
            let absent = if number == 1 { pages.absent } else { &[] };
            let Some(page) = self
                .http
                .retry(|| self.page(&target, pages.field, absent))?
            else {
                return Ok(None);
            };
            let next_query = page.reply.next_page_query();
            // Some of Gitea's lists give a total, yet ignore the page number.
            if number > 1 && page.items == previous && next_query.is_none() {
                break;
            }
            for item in &page.items {
                let item = T::deserialize(item);
                items.push(item.map_err(|error| self.unreadable(&page.reply, &error))?);
            }
            if let Some(most) = pages.most
                && items.len() >= most
            {
                items.truncate(most);
                break;
            }
            let total = page.reply.number("x-total-count");
            let has_more = !page.items.is_empty() && total > Some(items.len() as u64);
            target = match next_query {
                // Only the link's query is taken: its host may be another name of the forge, or a
                // stranger's.
                Some(query) => format!("{bare_path}?{query}"),
                None if has_more => format!("{first}&page={}", number + 1),
                None => break,
            };
            if number == MAX_PAGES {
                bail!(
                    "{} lists more than {MAX_PAGES} pages, and Yoke judges no list by a part of it",
                    page.reply.request
                );
            }
            previous = page.items;
        }
        Ok(Some(items))
    }

    fn page(&self, path: &str, field: Option<&str>, absent: &[u16]) -> Result<Option<Page>> {
        let Some(reply) = self.read(path, absent)? else {
            return Ok(None);
        };
        let mut json: Value = self.parse(&reply)?;
        let list = match field {
            Some(field) => json.get_mut(field).map(Value::take),
            None => Some(json),
        };
        match list {
            Some(Value::Array(items)) => Ok(Some(Page { reply, items })),
            _ => Err(self.unreadable(&reply, &"it holds no list")),
        }
    }

    fn read(&self, path: &str, absent: &[u16]) -> Result<Option<Reply>> {
        let reply = self.send(Method::GET, path, None)?;
        if absent.contains(&reply.status) {
            return Ok(None);
        }
        self.accept_read(reply, path).map(Some)
    }

    /// A successful reply, or the error that its status means.
    pub(crate) fn accept_read(&self, reply: Reply, path: &str) -> Result<Reply> {
        if reply.ok() {
            return Ok(reply);
        }
        let what = self.http.describe(&reply);
        match reply.status {
            300..=399 => bail!("{what}; set GITHUB_API_URL to the address that it redirects to"),
            401 => bail!("{what}; the token or the App's credentials are wrong or have expired"),
            403 => bail!("{what}; {}", (self.dialect.remedy)(path, Access::Read)),
            404 => bail!(NotFound {
                request: what,
                complaint: reply.complaint()
            }),
            _ => bail!(what),
        }
    }

    /// Likewise, and a refusal is [`ReadOnly`].
    pub(crate) fn accept_write(&self, reply: Reply, path: &str) -> Result<Reply> {
        if reply.status == 403 {
            let remedy = (self.dialect.remedy)(path, Access::Write);
            bail!(ReadOnly(format!(
                "{}; {remedy}",
                self.http.describe(&reply)
            )));
        }
        self.accept_read(reply, path)
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T> {
        let body: &[u8] = if reply.status == 204 {
            b"null"
        } else {
            &reply.body
        };
        match serde_json::from_slice(body) {
            Ok(parsed) => Ok(parsed),
            Err(error) if error.is_data() => Err(self.unreadable(reply, &error)),
            // A body that is no JSON at all was cut or replaced on its way.
            Err(_) => bail!(Lost::NoReply(format!(
                "the reply to {} is not JSON (is GITHUB_API_URL right?)",
                reply.request
            ))),
        }
    }

    fn unreadable(&self, reply: &Reply, error: &dyn std::fmt::Display) -> anyhow::Error {
        let error = self.http.quote(&error.to_string());
        anyhow!(
            "cannot read the reply to {}: {error}; check GITHUB_API_URL and --forge",
            reply.request
        )
    }
}

struct Page {
    reply: Reply,
    items: Vec<Value>,
}

/// How to read a list.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pages {
    /// The field that holds it, where the reply is an object.
    pub field: Option<&'static str>,
    /// Only this many are wanted.
    pub most: Option<usize>,
    /// Statuses that stand for an empty list.
    pub absent: &'static [u16],
}

impl Pages {
    pub(crate) fn under(field: &'static str) -> Self {
        Self {
            field: Some(field),
            ..Self::default()
        }
    }

    pub(crate) fn first(most: usize) -> Self {
        Self {
            most: Some(most),
            ..Self::default()
        }
    }
}

/// `text` as one path segment or query value.
pub(crate) fn escape(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A branch in a path, where its slashes stay.
pub(crate) fn escape_branch(branch: &str) -> Result<String> {
    super::git::reference(branch)?;
    Ok(branch.split('/').map(escape).collect::<Vec<_>>().join("/"))
}
