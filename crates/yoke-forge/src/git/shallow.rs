//! Fetching from a server that has no `filter`: whole commits, ever deeper until there are enough.

use super::history;
use super::remote::{Fetch, Remote};
use anyhow::{Result, bail};
use git2::Repository;
use std::collections::BTreeSet;
use yoke_core::change::{Oid, Repo};
use yoke_core::input;

/// Git's word for "all of it".
pub(super) const WHOLE: u32 = i32::MAX as u32;
/// The depths to try. The first covers most pull requests, and costs little beside the files themselves.
const DEPTHS: [u32; 7] = [16, 64, 256, 1024, 4096, 32_768, WHOLE];

#[derive(Default)]
pub(super) struct ShallowClone {
    /// Everything fetched so far is reached from these.
    tips: BTreeSet<Oid>,
    /// The commits that lack a parent.
    shallow: BTreeSet<Oid>,
}

impl ShallowClone {
    pub(super) fn fetch_tips(
        &mut self,
        remote: &Remote,
        repo: &Repo,
        mut tips: BTreeSet<Oid>,
    ) -> Result<()> {
        tips.retain(|tip| !has(repo, *tip));
        if tips.is_empty() {
            return Ok(());
        }
        self.fetch(remote, repo, tips, 1)
    }

    pub(super) fn fetch_range(
        &mut self,
        remote: &Remote,
        repo: &Repo,
        base: Oid,
        head: Oid,
    ) -> Result<()> {
        for depth in DEPTHS {
            if self.has_range(repo, base, head)? {
                return Ok(());
            }
            self.fetch(remote, repo, [base, head].into(), depth)?;
        }
        if !self.has_range(repo, base, head)? {
            bail!(history::SHALLOW_FORGE);
        }
        Ok(())
    }

    fn has_range(&self, repo: &Repo, base: Oid, head: Oid) -> Result<bool> {
        if !has(repo, base) || !has(repo, head) {
            return Ok(false);
        }
        history::is_enough(&repo.git(), &self.shallow, base, head)
    }

    pub(super) fn fetch(
        &mut self,
        remote: &Remote,
        repo: &Repo,
        wants: BTreeSet<Oid>,
        depth: u32,
    ) -> Result<()> {
        let folder = repo.git().path().to_owned();
        let writer = Repository::open_bare(&folder)?;
        let objects = writer.odb()?;
        let request = Fetch {
            wants,
            depth: Some(depth),
            haves: self.tips.clone(),
            shallow: self.shallow.clone(),
            without: None,
        };
        let mut cut = BTreeSet::from_iter(remote.fetch(&request, &objects)?);

        // The server cuts by this request's depth alone. What an earlier fetch brought stays in reach.
        cut.extend(&self.shallow);
        cut.retain(|id| history::is_cut(&objects, *id));
        if cut != self.shallow {
            let lines: String = cut.iter().map(|id| format!("{id}\n")).collect();
            input::write_atomic(&folder.join("shallow"), lines)?;
            self.shallow = cut;
            history::reopen(repo)?;
        }
        if let Some(missing) = request.wants.iter().find(|want| !has(repo, **want)) {
            bail!("the forge did not send the commit {missing}; run the gate again");
        }
        self.tips.extend(request.wants);
        Ok(())
    }
}

fn has(repo: &Repo, commit: Oid) -> bool {
    repo.git().find_commit(commit).is_ok()
}
