//! A forge's REST API: addresses, the token, JSON, whole lists, and errors that name the remedy.

use super::ReadOnly;
use super::http::{Http, Kind, Lost, Reply, Request};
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
    /// What to grant a token that was refused this path, for writing or not.
    pub remedy: fn(path: &str, write: bool) -> String,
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
        }
    }

    pub(crate) fn url(&self, path: &str) -> Result<Url> {
        Ok(Url::parse(&format!(
            "{}{path}",
            self.base.as_str().trim_end_matches('/')
        ))?)
    }

    /// One try, whatever its status.
    pub(crate) fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Reply> {
        let token = (self.token)()?;
        self.http.hide(&token);
        let mut request = Request::new(Kind::Api, method, self.url(path)?)
            .header("authorization", format!("Bearer {token}"))
            .header("accept", self.dialect.accept);
        if let Some(body) = body {
            request = request.body("application/json", body.to_string().into_bytes());
        }
        let reply = self.http.send(&request, None)?;
        self.allowance
            .set(reply.number("x-ratelimit-limit").or(self.allowance.get()));
        self.remaining.set(
            reply
                .number("x-ratelimit-remaining")
                .or(self.remaining.get()),
        );
        Ok(reply)
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.http.retry(|| self.parse(&self.read(path)?))
    }

    /// `None` if the reply has one of the `absent` statuses.
    pub(crate) fn find<T: DeserializeOwned>(
        &self,
        path: &str,
        absent: &[u16],
    ) -> Result<Option<T>> {
        self.http
            .retry(|| match self.send(Method::GET, path, None)? {
                reply if absent.contains(&reply.status) => Ok(None),
                reply => self.parse(&self.accept(reply, path, false)?).map(Some),
            })
    }

    /// One try at a write: wrap it in [`Http::once`].
    pub(crate) fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<T> {
        self.parse(&self.accept(self.send(method, path, Some(body))?, path, true)?)
    }

    /// A write that has the same effect however often it is made.
    pub(crate) fn put<T: DeserializeOwned>(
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

    pub(crate) fn pages<T: DeserializeOwned>(&self, path: &str, pages: Pages) -> Result<Vec<T>> {
        Ok(self.find_pages(path, pages)?.unwrap_or_default())
    }

    /// `None` if the first reply has one of the `absent` statuses.
    pub(crate) fn find_pages<T: DeserializeOwned>(
        &self,
        path: &str,
        pages: Pages,
    ) -> Result<Option<Vec<T>>> {
        let first = format!(
            "{path}{}{}",
            if path.contains('?') { '&' } else { '?' },
            self.dialect.page_size
        );
        let (mut items, mut target, mut previous) = (Vec::new(), first.clone(), Vec::new());
        for number in 1..=MAX_PAGES {
            let absent = if number == 1 { pages.absent } else { &[] };
            let Some((reply, page)) = self
                .http
                .retry(|| self.page(&target, pages.field, absent))?
            else {
                return Ok(None);
            };
            // Some of Gitea's lists give a total, yet ignore the page number.
            if number > 1 && page == previous && next_query(&reply).is_none() {
                return Ok(Some(items));
            }
            for item in &page {
                let item = T::deserialize(item).map_err(|error| self.unreadable(&reply, &error))?;
                items.push(item);
            }
            if let Some(most) = pages.most.filter(|most| items.len() >= *most) {
                items.truncate(most);
                return Ok(Some(items));
            }
            let short = !page.is_empty()
                && reply
                    .number("x-total-count")
                    .is_some_and(|n| n > items.len() as u64);
            target = match next_query(&reply) {
                // Only the link's query is taken: its host may be another name of the forge, or a stranger's.
                Some(query) => format!("{}?{query}", path.split('?').next().unwrap_or(path)),
                None if short => format!("{first}&page={}", number + 1),
                None => return Ok(Some(items)),
            };
            if number == MAX_PAGES {
                bail!(
                    "{} lists more than {MAX_PAGES} pages, and Yoke judges no list by a part of it",
                    reply.request
                );
            }
            previous = page;
        }
        Ok(Some(items))
    }

    fn page(
        &self,
        path: &str,
        field: Option<&str>,
        absent: &[u16],
    ) -> Result<Option<(Reply, Vec<Value>)>> {
        let reply = self.send(Method::GET, path, None)?;
        if absent.contains(&reply.status) {
            return Ok(None);
        }
        let reply = self.accept(reply, path, false)?;
        let mut json: Value = self.parse(&reply)?;
        let list = match field {
            Some(field) => json.get_mut(field).map(Value::take),
            None => Some(json),
        };
        match list {
            Some(Value::Array(items)) => Ok(Some((reply, items))),
            _ => Err(self.unreadable(&reply, &"it holds no list")),
        }
    }

    fn read(&self, path: &str) -> Result<Reply> {
        self.accept(self.send(Method::GET, path, None)?, path, false)
    }

    /// A successful reply, or the error that its status means.
    pub(crate) fn accept(&self, reply: Reply, path: &str, write: bool) -> Result<Reply> {
        if reply.ok() {
            return Ok(reply);
        }
        let what = self.http.describe(&reply);
        Err(match reply.status {
            300..=399 => anyhow!("{what}; set GITHUB_API_URL to the address that it redirects to"),
            401 => anyhow!("{what}; the token or the App's credentials are wrong or have expired"),
            403 if write => {
                ReadOnly(format!("{what}; {}", (self.dialect.remedy)(path, true))).into()
            }
            403 => anyhow!("{what}; {}", (self.dialect.remedy)(path, false)),
            404 => anyhow!(
                "{what}; check the repository and the number, and that the token may see them"
            ),
            _ => anyhow!(what),
        })
    }

    /// A body that is no JSON at all was cut or replaced on its way, so it counts as [`Lost`].
    pub(crate) fn parse<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T> {
        let body = if reply.status == 204 {
            b"null"
        } else {
            reply.body.as_slice()
        };
        serde_json::from_slice(body).map_err(|error| match error.is_data() {
            true => self.unreadable(reply, &error),
            false => Lost(format!(
                "the reply to {} is not JSON (is GITHUB_API_URL right?)",
                reply.request
            ))
            .into(),
        })
    }

    fn unreadable(&self, reply: &Reply, error: &dyn std::fmt::Display) -> anyhow::Error {
        let error = self.http.quote(&error.to_string());
        anyhow!(
            "cannot read the reply to {}: {error}; check GITHUB_API_URL and --forge",
            reply.request
        )
    }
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

fn next_query(reply: &Reply) -> Option<&str> {
    let links = reply
        .headers
        .get_all("link")
        .into_iter()
        .filter_map(|value| value.to_str().ok());
    let mut links = links
        .flat_map(|links| links.split('<'))
        .filter_map(|link| link.split_once('>'));
    let (target, _) =
        links.find(|(_, parameters)| parameters.replace('"', "").contains("rel=next"))?;
    Some(target.split_once('?').map_or("", |(_, query)| query))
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
