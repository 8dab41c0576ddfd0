//! Git's smart HTTP protocol, over the forge's own HTTP client.
//!
//! libgit2 has a client too, but it needs a second TLS stack or a process-wide transport, and it
//! speaks only version 0, in which each fetch begins by downloading every `refs/pull/*`. Version 2
//! lists just the refs that are asked for, and serves any commit by its id. libgit2 still checks and
//! indexes the packs.

use super::packets::{self, DELIMITER, FLUSH, Packet, Reader, line};
use crate::ReadOnly;
use crate::http::{Http, Kind, Lost, Request};
use crate::rest::Token;
use anyhow::{Context, Result, anyhow, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::rc::Rc;
use url::Url;
use yoke_core::change::Oid;

const MAX_PACK: u64 = 4 << 30;
const UPLOAD: &str = "git-upload-pack";
const RECEIVE: &str = "git-receive-pack";

pub(super) struct Remote {
    pub http: Rc<Http>,
    url: String,
    token: Token,
    greeted: Cell<bool>,
}

pub(super) struct Fetch<'a> {
    pub wants: &'a BTreeSet<Oid>,
    pub depth: u32,
    pub haves: &'a BTreeSet<Oid>,
    pub shallow: &'a BTreeSet<Oid>,
}

impl Remote {
    pub(super) fn new(http: Rc<Http>, url: String, token: Token) -> Self {
        Self {
            http,
            url,
            token,
            greeted: Cell::new(false),
        }
    }

    /// Where each ref points whose full name starts with one of these.
    pub(super) fn refs(&self, prefixes: &[String]) -> Result<BTreeMap<String, Oid>> {
        if prefixes.is_empty() {
            return Ok(BTreeMap::new());
        }
        self.greet()?;
        self.http.retry(|| {
            let mut found = BTreeMap::new();
            let request = self.command(
                "ls-refs",
                prefixes.iter().map(|prefix| format!("ref-prefix {prefix}")),
            )?;
            self.exchange(&request, |data| {
                let text = packets::text(data);
                let mut words = text.split(' ');
                if let (Some(id), Some(name)) = (words.next(), words.next())
                    && prefixes.iter().any(|prefix| name.starts_with(prefix))
                {
                    found.insert(name.to_owned(), commit_id(id)?);
                }
                Ok(())
            })?;
            Ok(found)
        })
    }

    /// Stores a pack, and gives the commits whose parents the server left out of it.
    pub(super) fn fetch(&self, fetch: &Fetch<'_>, objects: &git2::Odb<'_>) -> Result<Vec<Oid>> {
        self.greet()?;
        self.http.retry(|| {
            let ids = [
                ("want", fetch.wants),
                ("shallow", fetch.shallow),
                ("have", fetch.haves),
            ];
            let ids = ids
                .into_iter()
                .flat_map(|(word, ids)| ids.iter().map(move |id| format!("{word} {id}")));
            let options = ["thin-pack", "ofs-delta", "no-progress"]
                .map(String::from)
                .into_iter();
            let arguments = options
                .chain(ids)
                .chain([format!("deepen {}", fetch.depth), "done".into()]);
            let request = Request {
                limit: MAX_PACK,
                ..self.command("fetch", arguments)?
            };

            let (mut pack, mut shallow, mut in_pack) = (objects.packwriter()?, Vec::new(), false);
            self.exchange(&request, |data| {
                match (in_pack, data) {
                    (true, [1, bytes @ ..]) => pack.write_all(bytes).map_err(unstorable)?,
                    (true, [3, words @ ..]) => return Err(self.complaint(words)),
                    (true, _) => {}
                    (false, _) => {
                        let text = packets::text(data);
                        in_pack = text == "packfile";
                        shallow.extend(text.strip_prefix("shallow ").map(commit_id).transpose()?);
                    }
                }
                Ok(())
            })?;
            pack.commit().map_err(|error| unstorable(error.message()))?;
            Ok(shallow)
        })
    }

    /// One try at moving `name` from `old` to `new`, which the server does only if it is still at
    /// `old`. Gives the reason if it refuses.
    pub(super) fn push(
        &self,
        name: &str,
        old: Option<Oid>,
        new: Oid,
        pack: &[u8],
    ) -> Result<Option<String>> {
        let old = old.map_or_else(|| "0".repeat(40), |old| old.to_string());
        let command = line(&format!("{old} {new} {name}\0report-status side-band-64k"));
        let request = self.post(RECEIVE, [&command, FLUSH, pack].concat())?;
        let (mut report, mut remarks) = (Vec::new(), Vec::new());
        self.exchange(&request, |data| {
            match data {
                [1, bytes @ ..] => report.extend_from_slice(bytes),
                [_, bytes @ ..] => remarks.extend_from_slice(bytes),
                [] => {}
            }
            Ok(())
        })?;
        let mut lines = Vec::new();
        Reader::default().feed(&report, |packet| {
            if let Packet::Data(data) = packet {
                lines.push(packets::text(data));
            }
            Ok(())
        })?;
        if lines.contains(&format!("ok {name}")) {
            return Ok(None);
        }
        let refusal = lines
            .iter()
            .find_map(|text| text.strip_prefix(&format!("ng {name} ")));
        match refusal.filter(|_| lines.iter().any(|text| text == "unpack ok")) {
            Some(reason) => Ok(Some(
                self.http
                    .quote(&format!("{reason} {}", packets::text(&remarks))),
            )),
            None => Err(self.complaint(&[lines.join("; ").as_bytes(), b" ", &remarks].concat())),
        }
    }

    /// Asks once what the server can do, so that an unfit one gets a clear error.
    fn greet(&self) -> Result<()> {
        if self.greeted.get() {
            return Ok(());
        }
        let abilities = self.http.retry(|| {
            let request = self.request(Method::GET, &format!("info/refs?service={UPLOAD}"))?;
            let mut abilities = Vec::new();
            self.exchange(&request.header("git-protocol", "version=2"), |data| {
                abilities.push(packets::text(data));
                Ok(())
            })?;
            Ok(abilities)
        })?;
        let has = |ability: &str| abilities.iter().any(|text| text == ability);
        if !has("version 2") {
            bail!(
                "{} does not speak version 2 of git's protocol; let the Git-Protocol header through to it",
                self.url
            );
        }
        if has("object-format=sha256") {
            bail!(
                "{} is a SHA-256 repository, and Yoke reads only SHA-1 ones",
                self.url
            );
        }
        self.greeted.set(true);
        Ok(())
    }

    fn command(&self, name: &str, arguments: impl Iterator<Item = String>) -> Result<Request> {
        let arguments: Vec<u8> = arguments.flat_map(|argument| line(&argument)).collect();
        let body = [
            &line(&format!("command={name}")),
            DELIMITER,
            &arguments,
            FLUSH,
        ]
        .concat();
        Ok(self.post(UPLOAD, body)?.header("git-protocol", "version=2"))
    }

    fn post(&self, service: &str, body: Vec<u8>) -> Result<Request> {
        let request = self
            .request(Method::POST, service)?
            .header("accept", format!("application/x-{service}-result"));
        Ok(request.body(&format!("application/x-{service}-request"), body))
    }

    fn request(&self, method: Method, path: &str) -> Result<Request> {
        let token = (self.token)()?;
        let login = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
        self.http.hide(&token);
        self.http.hide(&login);
        let url = Url::parse(&format!("{}/{path}", self.url))?;
        Ok(Request::new(Kind::Transfer, method, url)
            .header("authorization", format!("Basic {login}")))
    }

    /// Sends a request, and hands over the data of each packet in the reply.
    fn exchange(&self, request: &Request, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut reader = Reader::default();
        let mut sink = |bytes: &[u8]| {
            reader.feed(bytes, |packet| match packet {
                Packet::Data(data) => data
                    .strip_prefix(b"ERR ")
                    .map_or_else(|| each(data), |e| Err(self.complaint(e))),
                Packet::Flush | Packet::Delimiter => Ok(()),
            })
        };
        let reply = self.http.send(request, Some(&mut sink))?;
        if reply.ok() {
            return Ok(reader.finish()?);
        }
        let what = self.http.describe(&reply);
        Err(match reply.status {
            403 if request.url.path().ends_with(RECEIVE) => ReadOnly(format!(
                "{what}; give the token write access to the repository"
            ))
            .into(),
            _ => anyhow!(
                "{what}; check GITHUB_SERVER_URL, and that the token may read the code (`contents: read`)"
            ),
        })
    }

    /// Worth another try: a commit that was just pushed may not have reached every replica.
    fn complaint(&self, words: &[u8]) -> anyhow::Error {
        Lost(format!(
            "{} said: {}",
            self.url,
            self.http.quote(&packets::text(words))
        ))
        .into()
    }
}

fn unstorable(cause: impl std::fmt::Display) -> Lost {
    Lost(format!(
        "the fetched commits are damaged, or the temporary folder is full: {cause}"
    ))
}

pub(crate) fn commit_id(text: &str) -> Result<Oid> {
    // `Oid` would pad a shorter text with zeros.
    text.parse()
        .ok()
        .filter(|_| text.len() == 40)
        .context("the forge sent a malformed object id")
}
