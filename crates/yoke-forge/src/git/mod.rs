//! A temporary bare repository that holds as much of the forge's as the gate needs. It has no
//! remote and no settings, so the token is in none of its files.

mod history;
mod packets;
mod remote;
mod write;

pub(crate) use remote::commit_id;

use super::http::Http;
use super::rest::Token;
use anyhow::{Context, Result, bail};
use git2::Repository;
use remote::{Fetch, Remote};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::short;
use yoke_core::input;
use yoke_core::process::TempFolder;

const HEADS: &str = "refs/heads/";
/// Git's word for "all of it".
const WHOLE: u32 = i32::MAX as u32;
/// The depths to try. The first covers most pull requests, and costs little beside the files themselves.
const DEPTHS: [u32; 7] = [16, 64, 256, 1024, 4096, 32_768, WHOLE];

pub(crate) struct Mirror {
    pub repo: Repo,
    remote: Remote,
    /// Everything fetched so far is reached from these.
    tips: RefCell<BTreeSet<Oid>>,
    /// The commits that lack a parent.
    shallow: RefCell<BTreeSet<Oid>>,
    folder: TempFolder,
}

impl Mirror {
    pub(crate) fn new(http: Rc<Http>, url: String, token: Token) -> Result<Self> {
        let folder = TempFolder::new()?;
        let repo = Repo::init_bare(folder.path())?;
        Ok(Self {
            repo,
            remote: Remote::new(http, url, token),
            tips: RefCell::default(),
            shallow: RefCell::default(),
            folder,
        })
    }

    /// Where each of these full ref names points now, without fetching it.
    pub(crate) fn refs(&self, names: &[String]) -> Result<BTreeMap<String, Oid>> {
        let mut found = self.remote.refs(names)?;
        found.retain(|name, _| names.contains(name));
        Ok(found)
    }

    /// Likewise for the branches whose names start so.
    pub(crate) fn branches_under(&self, prefix: &str) -> Result<BTreeMap<String, Oid>> {
        let mut branches = BTreeMap::new();
        for (name, tip) in self.remote.refs(&[format!("{HEADS}{prefix}")])? {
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
        let mut missing = BTreeSet::new();
        for (branch, name) in branches.iter().zip(&names) {
            let Some(&tip) = found.get(name) else {
                continue;
            };
            tips.insert(branch.to_string(), tip);
            if !self.has(tip) {
                missing.insert(tip);
            }
        }
        if !missing.is_empty() {
            self.fetch(&missing, 1)
                .with_context(|| format!("cannot fetch {}", branches.join(" and ")))?;
        }
        Ok(tips)
    }

    /// A forge keeps a pull request's head under `refs/pull/`, so it serves that commit by its id
    /// even when it is a fork's, or its branch is gone.
    pub(crate) fn fetch_range(&self, base: Oid, head: Oid) -> Result<()> {
        let range = format!("{}..{}", short(&base.to_string()), short(&head.to_string()));
        for depth in DEPTHS {
            if self.has_range(base, head)? {
                return Ok(());
            }
            self.fetch(&BTreeSet::from([base, head]), depth)
                .with_context(|| format!("cannot fetch {range}"))?;
        }
        if !self.has_range(base, head)? {
            bail!("the forge's own history of {range} is shallow; push the whole history to it");
        }
        Ok(())
    }

    fn has_range(&self, base: Oid, head: Oid) -> Result<bool> {
        if !self.has(base) || !self.has(head) {
            return Ok(false);
        }
        history::is_enough(&self.repo.git(), &self.shallow.borrow(), base, head)
    }

    fn has(&self, commit: Oid) -> bool {
        self.repo.git().find_commit(commit).is_ok()
    }

    fn fetch(&self, wants: &BTreeSet<Oid>, depth: u32) -> Result<()> {
        tracing::info!(commits = ?wants, depth, "fetching");
        let mut tips = self.tips.borrow_mut();
        let mut shallow = self.shallow.borrow_mut();
        let writer = Repository::open_bare(self.folder.path())?;
        let objects = writer.odb()?;
        let cut = self.remote.fetch(
            &Fetch {
                wants,
                depth,
                haves: &tips,
                shallow: &shallow,
            },
            &objects,
        )?;

        // The server cuts by this request's depth alone. What an earlier fetch brought stays in reach.
        let cut: BTreeSet<_> = shallow
            .iter()
            .copied()
            .chain(cut)
            .filter(|id| history::is_cut(&objects, *id))
            .collect();
        if cut != *shallow {
            let lines: String = cut.iter().map(|id| format!("{id}\n")).collect();
            input::write_atomic(&self.folder.path().join("shallow"), lines)?;
            *shallow = cut;
            // libgit2 reads that file only on opening, and caches commits with the parents it then hid.
            // `open_bare` would not read it at all.
            *self.repo.git() = Repository::open(self.folder.path())?;
        }
        if let Some(missing) = wants.iter().find(|want| !self.has(**want)) {
            bail!("the forge did not send the commit {missing}; run the gate again");
        }
        tips.extend(wants);
        Ok(())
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
