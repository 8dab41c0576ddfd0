//! Git's smart HTTP protocol, over the forge's own HTTP client.
//!
//! libgit2 has a client too, but it needs a second TLS stack or a process-wide transport, and it
//! speaks only version 0, in which each fetch begins by downloading every `refs/pull/*`. Version 2
//! lists just the refs that are asked for, and serves any commit by its id. libgit2 still checks and
//! indexes the packs.

use super::packets::{self, DELIMITER, FLUSH, Packet, Reader, line};
use crate::ReadOnly;
use crate::http::{Http, Lost, Request, RequestKind};
use anyhow::{Result, anyhow, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use url::Url;
use yoke_core::change::Oid;

const MAX_PACK: u64 = 4 << 30;
/// The first byte of a packet says which of the server's streams it belongs to.
const DATA_BAND: u8 = 1;
const ERROR_BAND: u8 = 3;
const UPLOAD: &str = "git-upload-pack";
const RECEIVE: &str = "git-receive-pack";

/// A repository on a server, and the token to use just now.
pub(super) struct Remote<'a> {
    pub http: &'a Http,
    pub url: &'a str,
    pub token: String,
}

/// What a server can do.
#[derive(Clone, Copy)]
pub(super) struct Abilities {
    /// Leave blobs or trees out of a pack.
    pub filter: bool,
}

/// What a pack leaves out, unless it is asked for by its own id.
#[derive(Clone, Copy, Debug)]
pub(super) enum Without {
    Blobs,
    TreesAndBlobs,
}

#[derive(Default)]
pub(super) struct Fetch {
    pub wants: BTreeSet<Oid>,
    /// With a depth, the pack may hold deltas against the folders of the `haves`. With none, the
    /// `haves` only say where the history is to stop, and need not be here.
    pub depth: Option<u32>,
    pub haves: BTreeSet<Oid>,
    pub shallow: BTreeSet<Oid>,
    pub without: Option<Without>,
}

impl Fetch {
    fn arguments(&self) -> Vec<String> {
        let mut arguments = Vec::from(["ofs-delta", "no-progress"].map(String::from));
        arguments.extend(self.wants.iter().map(|id| format!("want {id}")));
        arguments.extend(self.shallow.iter().map(|id| format!("shallow {id}")));
        arguments.extend(self.haves.iter().map(|id| format!("have {id}")));
        if let Some(depth) = self.depth {
            arguments.extend(["thin-pack".into(), format!("deepen {depth}")]);
        }
        match self.without {
            Some(Without::Blobs) => arguments.push("filter blob:none".into()),
            Some(Without::TreesAndBlobs) => arguments.push("filter tree:0".into()),
            None => {}
        }
        arguments.push("done".into());
        arguments
    }
}

impl Remote<'_> {
    /// Where each ref points whose full name starts with one of these.
    pub(super) fn refs(&self, prefixes: &[String]) -> Result<BTreeMap<String, Oid>> {
        if prefixes.is_empty() {
            return Ok(BTreeMap::new());
        }
        self.http.retry(|| {
            let mut found = BTreeMap::new();
            let arguments = prefixes.iter().map(|prefix| format!("ref-prefix {prefix}"));
            let request = self.command("ls-refs", &Vec::from_iter(arguments))?;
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
    pub(super) fn fetch(&self, fetch: &Fetch, objects: &git2::Odb<'_>) -> Result<Vec<Oid>> {
        tracing::info!(
            objects = fetch.wants.len(),
            depth = fetch.depth,
            without = ?fetch.without,
            "fetching"
        );
        self.http.retry(|| self.try_fetch(fetch, objects))
    }

    fn try_fetch(&self, fetch: &Fetch, objects: &git2::Odb<'_>) -> Result<Vec<Oid>> {
        let mut request = self.command("fetch", &fetch.arguments())?;
        request.limit = MAX_PACK;
        let mut pack = objects.packwriter()?;
        let mut shallow = Vec::new();
        let mut in_pack = false;
        self.exchange(&request, |data| {
            if in_pack {
                match data {
                    [DATA_BAND, bytes @ ..] => pack.write_all(bytes).map_err(unstorable)?,
                    [ERROR_BAND, words @ ..] => return Err(self.complaint(words)),
                    _ => {}
                }
                return Ok(());
            }
            let text = packets::text(data);
            in_pack = text == "packfile";
            if let Some(id) = text.strip_prefix("shallow ") {
                shallow.push(commit_id(id)?);
            }
            Ok(())
        })?;
        pack.commit().map_err(|error| unstorable(error.message()))?;
        Ok(shallow)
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
        let old = old.unwrap_or(Oid::ZERO_SHA1);
        let command = line(&format!("{old} {new} {name}\0report-status side-band-64k"));
        let request = self.post(RECEIVE, [&command, FLUSH, pack].concat())?;
        let (mut report, mut remarks) = (Vec::new(), Vec::new());
        self.exchange(&request, |data| {
            match data {
                [DATA_BAND, bytes @ ..] => report.extend_from_slice(bytes),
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
        // Only a server that took the pack has judged the branch.
        if lines.iter().any(|text| text == "unpack ok") {
            for text in &lines {
                if let Some(reason) = text.strip_prefix(&format!("ng {name} ")) {
                    let words = format!("{reason} {}", packets::text(&remarks));
                    return Ok(Some(self.http.quote(&words)));
                }
            }
        }
        Err(self.complaint(&[lines.join("; ").as_bytes(), b" ", &remarks].concat()))
    }

    /// Asks what the server can do, so that an unfit one gets a clear error.
    pub(super) fn greet(&self) -> Result<Abilities> {
        let abilities = self.http.retry(|| {
            let request = self.request(Method::GET, &format!("info/refs?service={UPLOAD}"))?;
            let mut abilities = BTreeSet::new();
            self.exchange(&request.header("git-protocol", "version=2"), |data| {
                abilities.insert(packets::text(data));
                Ok(())
            })?;
            Ok(abilities)
        })?;
        if !abilities.contains("version 2") {
            bail!(
                "{} does not speak version 2 of git's protocol; let the Git-Protocol header through to it",
                self.url
            );
        }
        if abilities.contains("object-format=sha256") {
            bail!(
                "{} is a SHA-256 repository, and Yoke reads only SHA-1 ones",
                self.url
            );
        }
        let of_fetch = abilities
            .iter()
            .find_map(|line| line.strip_prefix("fetch="));
        let filter = of_fetch.is_some_and(|words| words.split(' ').any(|word| word == "filter"));
        Ok(Abilities { filter })
    }

    fn command(&self, name: &str, arguments: &[String]) -> Result<Request> {
        let mut body = line(&format!("command={name}"));
        body.extend(DELIMITER);
        for argument in arguments {
            body.extend(line(argument));
        }
        body.extend(FLUSH);
        Ok(self.post(UPLOAD, body)?.header("git-protocol", "version=2"))
    }

    fn post(&self, service: &str, body: Vec<u8>) -> Result<Request> {
        let request = self
            .request(Method::POST, service)?
            .header("accept", format!("application/x-{service}-result"));
        Ok(request.body(&format!("application/x-{service}-request"), body))
    }

    fn request(&self, method: Method, path: &str) -> Result<Request> {
        let token = &self.token;
        let login = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
        self.http.hide(token);
        self.http.hide(&login);
        let url = Url::parse(&format!("{}/{path}", self.url))?;
        Ok(Request::new(RequestKind::Transfer, method, url)
            .header("authorization", format!("Basic {login}")))
    }

    /// Sends a request, and hands over the data of each packet in the reply.
    fn exchange(&self, request: &Request, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut reader = Reader::default();
        let reply = self.http.send(
            request,
            Some(&mut |bytes: &[u8]| {
                reader.feed(bytes, |packet| match packet {
                    Packet::Data([b'E', b'R', b'R', b' ', words @ ..]) => {
                        Err(self.complaint(words))
                    }
                    Packet::Data(data) => each(data),
                    Packet::Flush | Packet::Delimiter => Ok(()),
                })
            }),
        )?;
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
        Lost::NoReply(format!(
            "{} said: {}",
            self.url,
            self.http.quote(&packets::text(words))
        ))
        .into()
    }
}

fn unstorable(cause: impl std::fmt::Display) -> Lost {
    Lost::NoReply(format!(
        "the fetched objects are damaged, or the temporary folder is full: {cause}"
    ))
}

pub(crate) fn commit_id(text: &str) -> Result<Oid> {
    // `Oid` would pad a shorter text with zeros.
    match text.parse() {
        Ok(id) if text.len() == 40 => Ok(id),
        _ => bail!("the forge sent a malformed object id"),
    }
}
