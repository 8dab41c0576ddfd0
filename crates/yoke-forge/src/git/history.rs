//! Decides whether a shallow history is deep enough.
//!
//! Finding *a* common ancestor is not enough. The base may reach one of the head's commits along a
//! path that has not been fetched, and then the true merge base is a later one. Commit dates would
//! be a shortcut, but the author of a commit chooses its date.

use anyhow::Result;
use git2::Repository;
use std::collections::{BTreeSet, HashMap, HashSet};
use yoke_core::change::{Oid, Repo};

pub(super) const SHALLOW_FORGE: &str =
    "the forge's own history is shallow; push the whole history to it";
/// With more places where the two histories meet, the whole history is cheaper than the proof.
const MAX_MEETINGS: usize = 64;

/// Whether no commit beyond `shallow` can change the merge base, or what `head` has and `base` lacks.
///
/// That holds when the head's own commits are all here, and each place where the base's history is
/// cut off is an ancestor of each commit that they stand on: what lies beyond is then older than
/// all of them.
pub(super) fn is_enough(
    git: &Repository,
    shallow: &BTreeSet<Oid>,
    base: Oid,
    head: Oid,
) -> Result<bool> {
    let mut graph = Graph {
        git,
        parents: HashMap::new(),
    };
    let in_base = graph.ancestors(base, &HashSet::new())?;
    let own = graph.ancestors(head, &in_base)?;
    if own.iter().any(|commit| shallow.contains(commit)) {
        return Ok(false);
    }
    let cuts: Vec<_> = shallow
        .iter()
        .filter(|commit| in_base.contains(commit))
        .collect();
    if cuts.is_empty() {
        return Ok(true);
    }
    let mut meetings = HashSet::new();
    for commit in own {
        let parents = graph.parents(commit)?;
        // A second root could be anywhere in the base's past.
        if parents.is_empty() {
            return Ok(false);
        }
        meetings.extend(
            parents
                .iter()
                .filter(|parent| in_base.contains(parent))
                .copied(),
        );
    }
    if meetings.len() > MAX_MEETINGS {
        return Ok(false);
    }
    for meeting in meetings {
        let older = graph.ancestors(meeting, &HashSet::new())?;
        if !cuts.iter().all(|cut| older.contains(cut)) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether `commit` is here and one of its parents is not.
pub(super) fn is_cut(objects: &git2::Odb<'_>, commit: Oid) -> bool {
    let Ok(object) = objects.read(commit) else {
        return false;
    };
    written_parents(&object).any(|parent| !objects.exists(parent))
}

/// From the raw object, since libgit2 hides the parents that it has been told are missing.
pub(super) fn written_parents(commit: &git2::OdbObject<'_>) -> impl Iterator<Item = Oid> {
    let lines = commit.data().split(|byte| *byte == b'\n').skip(1);
    lines.map_while(|line| {
        str::from_utf8(line.strip_prefix(b"parent ")?)
            .ok()?
            .parse()
            .ok()
    })
}

/// libgit2 reads `shallow` and `info/grafts` only on opening, and caches commits with the parents
/// that it then hid. `open_bare` would not read them at all.
pub(super) fn reopen(repo: &Repo) -> Result<()> {
    let mut git = repo.git();
    *git = Repository::open(git.path())?;
    Ok(())
}

struct Graph<'a> {
    git: &'a Repository,
    parents: HashMap<Oid, Vec<Oid>>,
}

impl Graph<'_> {
    fn parents(&mut self, commit: Oid) -> Result<&[Oid]> {
        if !self.parents.contains_key(&commit) {
            self.parents
                .insert(commit, self.git.find_commit(commit)?.parent_ids().collect());
        }
        Ok(&self.parents[&commit])
    }

    /// `tip` and all that it reaches without entering `outside`.
    fn ancestors(&mut self, tip: Oid, outside: &HashSet<Oid>) -> Result<HashSet<Oid>> {
        let (mut seen, mut queue) = (HashSet::new(), vec![tip]);
        while let Some(commit) = queue.pop() {
            if !outside.contains(&commit) && seen.insert(commit) {
                queue.extend(self.parents(commit)?);
            }
        }
        Ok(seen)
    }
}
