//! Checks through git that records, events and feedback were only ever added to.

use super::record::{self, MAX_RECORD, Record};
use super::tree_steps::{FollowedFolder, Replaced};
use crate::source::cloverleaf::{EVENTS, FEEDBACK, ROOT, stem_in};
use anyhow::Result;
use serde_json::Value;
use yoke_core::change::{Oid, Repo, Snapshot};
use yoke_core::domain::{Finding, short};
use yoke_core::input::{self, InputError};
use yoke_core::{message, rules};

/// How a record may grow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    AtTheEnd,
    /// On the state branch, lines that the base gained meanwhile end up between its own.
    Anywhere,
}

/// How a file of the trail lost something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Loss {
    Deleted,
    Rewritten,
}

/// Whether `path` is a record, an event or a feedback file.
pub fn is_history(path: &str) -> bool {
    record::named_id(path).is_some()
        || stem_in(EVENTS, path).is_some()
        || stem_in(FEEDBACK, path).is_some()
}

/// Whether `new` still says all that `old` said. Layout and line ends may differ.
fn preserves(path: &str, old: &[u8], new: &[u8], growth: Growth) -> bool {
    if old == new {
        return true;
    }
    if record::named_id(path).is_none() {
        // A file that was never readable said nothing, and may be mended.
        return parse(old).is_none_or(|old| Some(old) == parse(new));
    }
    let (Ok(old), Ok(new)) = (
        Record::of(path, old.to_vec()),
        Record::of(path, new.to_vec()),
    ) else {
        return false;
    };
    let mut kept = new.lines().map(|line| line.text);
    old.lines().all(|line| match growth {
        Growth::AtTheEnd => kept.next() == Some(line.text),
        Growth::Anywhere => kept.any(|later| later == line.text),
    })
}

fn parse(bytes: &[u8]) -> Option<Value> {
    serde_json::from_str(&input::decode(bytes)).ok()
}

/// What happened to `path` between two views that differ in it, if it lost anything.
pub fn loss(
    before: &Snapshot,
    after: &Snapshot,
    path: &str,
    growth: Growth,
) -> Result<Option<Loss>> {
    if !before.has(path)? {
        return Ok(None);
    }
    if !after.has(path)? {
        return Ok(Some(Loss::Deleted));
    }
    // Nothing shows that a version which is too large to read, or is a link, has been kept.
    let is_kept = match (readable(before, path)?, readable(after, path)?) {
        (Some(old), Some(new)) => preserves(path, &old, &new, growth),
        _ => false,
    };
    Ok(if is_kept { None } else { Some(Loss::Rewritten) })
}

/// `None` for a fault of the file itself.
fn readable(files: &Snapshot, path: &str) -> Result<Option<Vec<u8>>> {
    match files.bytes(path, MAX_RECORD) {
        Err(error) if error.is::<InputError>() => Ok(None),
        read => read,
    }
}

/// The losses along the first parents of `tip`, back to the start or to what one of `since` contains.
pub(super) fn rewrites(
    repo: &Repo,
    tip: Oid,
    since: &[Oid],
    growth: Growth,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for Step {
        parent,
        commit,
        path,
        file,
    } in replacing_steps(repo, tip, since)?
    {
        // Nearly always a record has grown. Its two versions show that, with no folder to read.
        if let Some(new) = file.new
            && let Ok(old) = repo.blob(&path, file.old, MAX_RECORD)
            && let Ok(new) = repo.blob(&path, new, MAX_RECORD)
            && preserves(&path, &old, &new, growth)
        {
            continue;
        }
        let (before, after) = (repo.snapshot(parent)?, repo.snapshot(commit)?);
        let Some(loss) = loss(&before, &after, &path, growth)? else {
            continue;
        };
        let commit = commit.to_string();
        // Cloverleaf 0.6 wrote each round's feedback over the last. Yoke never has.
        let mut finding = if loss == Loss::Rewritten
            && path.starts_with(FEEDBACK)
            && !before.has(record::FOLDER)?
        {
            let message = message!(
                "state-feedback-overwritten",
                "this feedback was overwritten, as Cloverleaf 0.6 did with each round"
            );
            Finding::new(rules::STATE_GAP, message)
        } else {
            let message = message!(
                "state-rewritten",
                "this file was {loss}; find out why, restore it, and from then on verify with `--since {commit}`",
                loss,
                commit = short(&commit)
            );
            Finding::new(rules::STATE_REWRITTEN, message)
        };
        finding.commit = Some(commit);
        findings.push(finding.in_file(path));
    }
    Ok(findings)
}

/// A commit that replaces or removes a file of the history.
struct Step {
    parent: Oid,
    commit: Oid,
    path: String,
    file: Replaced,
}

/// The oldest first.
fn replacing_steps(repo: &Repo, tip: Oid, since: &[Oid]) -> Result<Vec<Step>> {
    let commits = trail_commits(repo, tip, since)?;
    let git = repo.git();
    let objects = git.odb()?;
    let _reading = ReadingOnce::start();
    let mut folders = [EVENTS, FEEDBACK, record::FOLDER].map(|it| (it, FollowedFolder::default()));
    let mut steps = Vec::new();
    for TrailCommit { parent, commit } in commits {
        let (before, after) = (
            git.find_commit(parent)?.tree()?,
            git.find_commit(commit)?.tree()?,
        );
        for (folder, followed) in &mut folders {
            followed.step_to(&objects, subtree(&before, folder)?)?;
            for file in followed.step_to(&objects, subtree(&after, folder)?)? {
                let path = format!("{folder}/{}", file.name);
                if is_history(&path) {
                    steps.push(Step {
                        parent,
                        commit,
                        path,
                        file,
                    });
                }
            }
        }
    }
    Ok(steps)
}

fn subtree(root: &git2::Tree, folder: &str) -> Result<Option<Oid>> {
    match root.get_path(std::path::Path::new(folder)) {
        Ok(entry) if entry.kind() == Some(git2::ObjectType::Tree) => Ok(Some(entry.id())),
        Ok(_) => Ok(None),
        Err(error)
            if error.code() == git2::ErrorCode::NotFound
                && error.class() == git2::ErrorClass::Tree =>
        {
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}

/// While it lives, libgit2 neither keeps nor hashes what it reads, as `git log` does not. Each version
/// of a folder is read once, and those two would take most of the memory and the time.
struct ReadingOnce;

impl ReadingOnce {
    fn start() -> Self {
        git2::opts::enable_caching(false);
        git2::opts::strict_hash_verification(false);
        Self
    }
}

impl Drop for ReadingOnce {
    fn drop(&mut self) {
        git2::opts::enable_caching(true);
        git2::opts::strict_hash_verification(true);
    }
}

/// The losses that are on disk and not yet committed.
pub(super) fn uncommitted(head: &Snapshot, disk: &Snapshot) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for path in head.walk(ROOT)? {
        if is_history(&path)
            && let Some(loss) = loss(head, disk, &path, Growth::AtTheEnd)?
        {
            let message = message!(
                "state-rewritten-on-disk",
                "this file was {loss} in the work tree; put it back with `git restore`",
                loss
            );
            findings.push(Finding::new(rules::STATE_REWRITTEN, message).in_file(path));
        }
    }
    Ok(findings)
}

/// A commit that changes a trail which its first parent has.
struct TrailCommit {
    parent: Oid,
    commit: Oid,
}

/// The oldest first.
fn trail_commits(repo: &Repo, tip: Oid, since: &[Oid]) -> Result<Vec<TrailCommit>> {
    let git = repo.git();
    let mut walk = git.revwalk()?;
    walk.simplify_first_parent()?;
    walk.push(tip)?;
    for commit in since {
        walk.hide(*commit)?;
    }
    let mut commits = Vec::new();
    for id in walk {
        let commit = git.find_commit(id?)?;
        // The first commit has no parent to compare with, and nor has the oldest of a shallow clone.
        let parent = match commit.parent(0) {
            Ok(parent) => parent,
            Err(_) if commit.parent_count() == 0 || git.is_shallow() => continue,
            Err(error) => return Err(error.into()),
        };
        let before = trail_tree(&parent)?;
        if before.is_some() && before != trail_tree(&commit)? {
            commits.push(TrailCommit {
                parent: parent.id(),
                commit: commit.id(),
            });
        }
    }
    commits.reverse();
    Ok(commits)
}

fn trail_tree(commit: &git2::Commit) -> Result<Option<Oid>> {
    Ok(commit.tree()?.get_name(ROOT).map(|entry| entry.id()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECORD: &str = ".cloverleaf/yoke/A-1.jsonl";

    #[test]
    fn a_record_may_only_grow() {
        assert!(preserves(
            RECORD,
            b"a\nb\n",
            b"a\r\nb\r\nc\r\n",
            Growth::AtTheEnd
        ));
        assert!(!preserves(
            RECORD,
            b"a\nb\n",
            b"a\nc\nb\n",
            Growth::AtTheEnd
        ));
        assert!(preserves(RECORD, b"a\nb\n", b"a\nc\nb\n", Growth::Anywhere));
        assert!(!preserves(RECORD, b"a\nb\n", b"b\na\n", Growth::Anywhere));
    }

    #[test]
    fn a_record_too_large_to_read_is_not_taken_as_kept() {
        let folder = std::env::temp_dir().join(format!("yoke-loss-{}", uuid::Uuid::new_v4()));
        std::fs::create_dir_all(folder.join(record::FOLDER)).unwrap();
        std::fs::File::create(folder.join(RECORD))
            .unwrap()
            .set_len(MAX_RECORD as u64 + 1)
            .unwrap();
        let before = Snapshot::of_folder(&folder);
        let emptied = before.edited([(RECORD.to_owned(), Some(Vec::new()))]);
        let found = loss(&before, &emptied, RECORD, Growth::AtTheEnd);
        std::fs::remove_dir_all(&folder).unwrap();
        assert_eq!(found.unwrap(), Some(Loss::Rewritten));
    }
}
