//! The bare repository. A fork's branch, `owner:branch`, lives in it under a ref that is never advertised.

use git2::{Commit, Oid, Repository, Signature, Time};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

/// A path, and its new mode and content, or `None` to delete it.
pub type Edit = (String, Option<(i32, Vec<u8>)>);

#[derive(Clone)]
pub(super) struct Git {
    pub path: PathBuf,
    repo: Arc<Mutex<Repository>>,
}

fn ref_name(branch: &str) -> String {
    match branch.split_once(':') {
        Some((owner, branch)) => format!("refs/forks/{owner}/{branch}"),
        None => format!("refs/heads/{branch}"),
    }
}

pub(super) fn oid(text: &str) -> Oid {
    text.parse().unwrap()
}

impl Git {
    pub fn create(path: &Path, default_branch: &str) -> Self {
        let mut options = git2::RepositoryInitOptions::new();
        let repo = Repository::init_opts(
            path,
            options
                .bare(true)
                .external_template(false)
                .initial_head(default_branch),
        );
        let config = "[core]\nbare = true\n[pack]\nthreads = 1\n[uploadpack]\nallowAnySHA1InWant = true\n\
                      allowFilter = true\nhideRefs = refs/forks\n";
        std::fs::write(path.join("config"), config).unwrap();
        Self {
            path: path.to_owned(),
            repo: Arc::new(Mutex::new(repo.unwrap())),
        }
    }

    pub fn repo(&self) -> MutexGuard<'_, Repository> {
        super::lock(&self.repo)
    }

    pub fn tip(&self, branch: &str) -> Option<Oid> {
        self.repo().refname_to_id(&ref_name(branch)).ok()
    }

    /// The commit that a branch's name or a full id names.
    pub fn resolve(&self, name: &str) -> Option<Oid> {
        self.tip(name.strip_prefix("heads/").unwrap_or(name))
            .or_else(|| self.commit_id(name))
    }

    pub fn commit_id(&self, text: &str) -> Option<Oid> {
        text.parse()
            .ok()
            .filter(|id| text.len() == 40 && self.repo().find_commit(*id).is_ok())
    }

    pub fn set_ref(&self, name: &str, commit: Oid) {
        self.repo().reference(name, commit, true, "").unwrap();
    }

    pub fn set_branch(&self, branch: &str, commit: Oid) {
        self.set_ref(&ref_name(branch), commit);
    }

    pub fn delete_branch(&self, branch: &str) {
        self.repo()
            .find_reference(&ref_name(branch))
            .unwrap()
            .delete()
            .unwrap();
    }

    pub fn refs(&self) -> BTreeMap<String, Oid> {
        let repo = self.repo();
        let all = repo.references().unwrap().map(Result::unwrap);
        all.map(|each| (each.name().unwrap().to_owned(), each.target().unwrap()))
            .collect()
    }

    pub fn reset_refs(&self, refs: &BTreeMap<String, Oid>) {
        let present = self.refs();
        for name in present.keys().filter(|name| !refs.contains_key(*name)) {
            self.repo().find_reference(name).unwrap().delete().unwrap();
        }
        for (name, commit) in refs
            .iter()
            .filter(|(name, commit)| present.get(*name) != Some(commit))
        {
            self.set_ref(name, *commit);
        }
    }

    pub fn tree_of(&self, commit: Oid) -> Oid {
        self.repo().find_commit(commit).unwrap().tree_id()
    }

    pub fn contains(&self, tip: Oid, commit: Oid) -> bool {
        tip == commit || self.repo().graph_descendant_of(tip, commit).unwrap()
    }

    /// Sets each path to an object and mode, or removes it.
    pub fn edit_tree(
        &self,
        base: Option<Oid>,
        entries: &[(&str, Option<(i32, Oid)>)],
    ) -> Result<Oid, git2::Error> {
        let repo = self.repo();
        edit_tree(&repo, base, entries)?.map_or_else(|| repo.treebuilder(None)?.write(), Ok)
    }

    pub fn apply(&self, parent: Option<Oid>, edits: &[Edit]) -> Oid {
        let stored = |(mode, bytes): &(i32, Vec<u8>)| (*mode, self.repo().blob(bytes).unwrap());
        let entries: Vec<_> = edits
            .iter()
            .map(|(path, new)| (path.as_str(), new.as_ref().map(stored)))
            .collect();
        self.edit_tree(parent.map(|parent| self.tree_of(parent)), &entries)
            .unwrap()
    }

    pub fn commit(&self, author: &str, at: i64, message: &str, tree: Oid, parents: &[Oid]) -> Oid {
        let repo = self.repo();
        let who = Signature::new(author, "someone@example.invalid", &Time::new(at, 0)).unwrap();
        let parents: Vec<Commit> = parents
            .iter()
            .map(|id| repo.find_commit(*id).unwrap())
            .collect();
        let tree = repo.find_tree(tree).unwrap();
        repo.commit(
            None,
            &who,
            &who,
            message,
            &tree,
            &parents.iter().collect::<Vec<_>>(),
        )
        .unwrap()
    }

    /// `None` on a conflict.
    pub fn merged_tree(&self, ours: Oid, theirs: Oid) -> Option<Oid> {
        let repo = self.repo();
        let [ours, theirs] = [ours, theirs].map(|id| repo.find_commit(id).unwrap());
        repo.merge_commits(&ours, &theirs, None)
            .unwrap()
            .write_tree_to(&repo)
            .ok()
    }

    /// What `head` has and `base` lacks, oldest first.
    pub fn range(&self, base: Option<Oid>, head: Oid) -> Vec<Oid> {
        let repo = self.repo();
        let mut walk = repo.revwalk().unwrap();
        walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::REVERSE)
            .unwrap();
        walk.push(head).unwrap();
        base.inspect(|base| walk.hide(*base).unwrap());
        walk.map(Result::unwrap).collect()
    }

    pub fn message(&self, commit: Oid) -> String {
        String::from_utf8_lossy(self.repo().find_commit(commit).unwrap().message_bytes())
            .into_owned()
    }

    /// Replays `head`'s commits, but for merges, on `onto`. `None` on a conflict.
    pub fn rebase(&self, onto: Oid, head: Oid, at: i64) -> Option<Oid> {
        self.range(Some(onto), head)
            .into_iter()
            .try_fold(onto, |tip, id| {
                let tree = {
                    let repo = self.repo();
                    let [picked, ours] = [id, tip].map(|id| repo.find_commit(id).unwrap());
                    if picked.parent_count() > 1 {
                        return Some(tip);
                    }
                    repo.cherrypick_commit(&picked, &ours, 0, None)
                        .unwrap()
                        .write_tree_to(&repo)
                        .ok()?
                };
                Some(self.commit("Someone", at, &self.message(id), tree, &[tip]))
            })
    }

    pub fn read(&self, commit: Oid, path: &str) -> Option<Vec<u8>> {
        let repo = self.repo();
        let entry = repo
            .find_commit(commit)
            .ok()?
            .tree()
            .ok()?
            .get_path(Path::new(path))
            .ok()?;
        Some(repo.find_blob(entry.id()).ok()?.content().to_vec())
    }

    /// The paths that differ from the merge base, or every path of `head` if there is no `base`.
    pub fn changed(&self, base: Option<Oid>, head: Oid) -> Vec<String> {
        let repo = self.repo();
        let path = |delta: git2::DiffDelta| {
            delta
                .new_file()
                .path()
                .unwrap()
                .to_string_lossy()
                .into_owned()
        };
        diff(&repo, base, head).deltas().map(path).collect()
    }

    /// Whether one hunk of the pull request's diff, with its three lines of context, holds all these lines.
    pub fn in_one_hunk(
        &self,
        base: Oid,
        head: Oid,
        path: &str,
        left: bool,
        (first, last): (u64, u64),
    ) -> bool {
        let repo = self.repo();
        let mut diff = diff(&repo, Some(base), head);
        diff.find_similar(Some(git2::DiffFindOptions::new().renames(true)))
            .unwrap();
        let index = diff
            .deltas()
            .position(|delta| delta.new_file().path() == Some(Path::new(path)));
        let Some(patch) = index.and_then(|index| git2::Patch::from_diff(&diff, index).unwrap())
        else {
            return false;
        };
        (0..patch.num_hunks())
            .map(|index| patch.hunk(index).unwrap().0)
            .any(|hunk| {
                let (start, lines) = if left {
                    (hunk.old_start(), hunk.old_lines())
                } else {
                    (hunk.new_start(), hunk.new_lines())
                };
                u64::from(start) <= first && first <= last && last < u64::from(start + lines)
            })
    }
}

fn diff(repo: &Repository, base: Option<Oid>, head: Oid) -> git2::Diff<'_> {
    let tree = |id| repo.find_commit(id).unwrap().tree().unwrap();
    let old = base
        .and_then(|base| repo.merge_base(base, head).ok())
        .map(tree);
    repo.diff_tree_to_tree(old.as_ref(), Some(&tree(head)), None)
        .unwrap()
}

/// `None` if nothing is left.
fn edit_tree(
    repo: &Repository,
    base: Option<Oid>,
    entries: &[(&str, Option<(i32, Oid)>)],
) -> Result<Option<Oid>, git2::Error> {
    let mut builder = repo.treebuilder(base.map(|id| repo.find_tree(id)).transpose()?.as_ref())?;
    let mut folders: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for &(path, new) in entries {
        match (path.split_once('/'), new) {
            (Some((folder, rest)), _) => folders.entry(folder).or_default().push((rest, new)),
            (None, Some((mode, id))) => drop(builder.insert(path, id, mode)?),
            (None, None) => builder.remove(path)?,
        }
    }
    for (folder, entries) in folders {
        let old = builder
            .get(folder)?
            .filter(|entry| entry.filemode() == 0o40000)
            .map(|entry| entry.id());
        match edit_tree(repo, old, &entries)? {
            Some(id) => drop(builder.insert(folder, id, 0o40000)?),
            None => builder.remove(folder)?,
        }
    }
    (!builder.is_empty()).then(|| builder.write()).transpose()
}
