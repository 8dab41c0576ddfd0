//! A temporary bare repository that holds as much of the forge's as the gate needs. It has no
//! remote and no settings, so the token is in none of its files.

mod graph;
mod history;
mod packets;
mod partial;
mod remote;
mod shallow;
mod write;

pub(crate) use remote::commit_id;

use super::http::Http;
use super::rest::Token;
use anyhow::{Context, Result, bail};
use partial::PartialClone;
use remote::Remote;
use shallow::{ShallowClone, WHOLE};
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use yoke_core::change::{ObjectSource, Oid, Repo};
use yoke_core::domain::short;
use yoke_core::process::TempFolder;

const HEADS: &str = "refs/heads/";

pub(crate) struct Mirror {
    pub repo: Repo,
    http: Rc<Http>,
    url: String,
    token: Token,
    /// Chosen once the server has said what it can do.
    kind: OnceCell<CloneKind>,
    _folder: TempFolder,
}

enum CloneKind {
    Partial(PartialClone),
    Shallow(RefCell<ShallowClone>),
}

impl Mirror {
    pub(crate) fn new(http: Rc<Http>, url: String, token: Token) -> Result<Self> {
        let folder = TempFolder::new()?;
        Ok(Self {
            repo: Repo::init_bare(folder.path())?,
            http,
            url,
            token,
            kind: OnceCell::new(),
            _folder: folder,
        })
    }

    /// Where each of these full ref names points now, without fetching it.
    pub(crate) fn refs(&self, names: &[String]) -> Result<BTreeMap<String, Oid>> {
        let mut found = self.remote()?.refs(names)?;
        found.retain(|name, _| names.contains(name));
        Ok(found)
    }

    /// Likewise for the branches whose names start so.
    pub(crate) fn branches_under(&self, prefix: &str) -> Result<BTreeMap<String, Oid>> {
        let mut branches = BTreeMap::new();
        for (name, tip) in self.remote()?.refs(&[format!("{HEADS}{prefix}")])? {
            if let Some(branch) = name.strip_prefix(HEADS) {
                branches.insert(branch.to_owned(), tip);
            }
        }
        Ok(branches)
    }

    pub(crate) fn fetch_branches(&self, branches: &[&str]) -> Result<BTreeMap<String, Oid>> {
        let mut names = Vec::new();
        for branch in branches {
            names.push(reference(branch)?);
        }
        let found = self.refs(&names)?;
        let mut tips = BTreeMap::new();
        for (branch, name) in branches.iter().zip(&names) {
            if let Some(&tip) = found.get(name) {
                tips.insert(branch.to_string(), tip);
            }
        }
        let wants = tips.values().copied().collect();
        let fetched = match self.connect()? {
            (_, CloneKind::Partial(clone)) => clone.fetch_trees(&self.repo, &wants),
            (remote, CloneKind::Shallow(clone)) => {
                clone.borrow_mut().fetch_tips(&remote, &self.repo, wants)
            }
        };
        fetched.with_context(|| format!("cannot fetch {}", branches.join(" and ")))?;
        Ok(tips)
    }

    /// A forge keeps a pull request's head under `refs/pull/`, so it serves that commit by its id
    /// even when it is a fork's, or its branch is gone.
    pub(crate) fn fetch_range(&self, base: Oid, head: Oid) -> Result<()> {
        let range = format!("{}..{}", short(&base.to_string()), short(&head.to_string()));
        let fetched = match self.connect()? {
            (_, CloneKind::Partial(clone)) => clone.fetch_range(&self.repo, base, head),
            (remote, CloneKind::Shallow(clone)) => {
                let mut clone = clone.borrow_mut();
                clone.fetch_range(&remote, &self.repo, base, head)
            }
        };
        fetched.with_context(|| format!("cannot fetch {range}"))
    }

    fn fetch_whole_history(&self, tip: Oid) -> Result<()> {
        match self.connect()? {
            (_, CloneKind::Partial(clone)) => clone.fetcher().fetch_whole_history(&self.repo, tip),
            (remote, CloneKind::Shallow(clone)) => {
                let mut clone = clone.borrow_mut();
                clone.fetch(&remote, &self.repo, [tip].into(), WHOLE)
            }
        }
    }

    fn remote(&self) -> Result<Remote<'_>> {
        Ok(self.connect()?.0)
    }

    /// Greets the server, the first time.
    fn connect(&self) -> Result<(Remote<'_>, &CloneKind)> {
        let remote = Remote {
            http: &self.http,
            url: &self.url,
            token: (self.token)()?,
        };
        let kind = match self.kind.get() {
            Some(kind) => kind,
            None if remote.greet()?.filter => {
                let clone = PartialClone::new(&remote);
                self.repo.fetch_on_demand(clone.clone());
                self.kind.get_or_init(|| CloneKind::Partial(clone))
            }
            None => self
                .kind
                .get_or_init(|| CloneKind::Shallow(RefCell::default())),
        };
        if let CloneKind::Partial(clone) = kind {
            clone.fetcher().token.clone_from(&remote.token);
        }
        Ok((remote, kind))
    }
}

/// A branch's full ref name.
pub(crate) fn reference(branch: &str) -> Result<String> {
    let name = format!("{HEADS}{branch}");
    if name.len() > 4096 || name.contains('\0') || !git2::Reference::is_valid_name(&name) {
        bail!(
            "{:?} is not a valid branch name",
            yoke_core::domain::text::clip(branch, 200)
        );
    }
    Ok(name)
}
