//! The repository that every history starts from, and the versions that its pull request can have.

use std::collections::BTreeMap;
use tempfile::TempDir;
use yoke_core::change::{Oid, Repo, commit_files};
use yoke_core::domain::Fingerprint;
use yoke_plans::work::Writes;
use yoke_testkit::cloverleaf::{RFC, rfc, task, tree, with};

/// What a fingerprint stands for: the diff, and the text that binds it to a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version {
    pub diff: u8,
    pub text: u8,
}

impl Version {
    pub(super) const DOCS: u8 = 2;
    const LICENCE: u8 = 3;
    pub(super) const BOUNCES: u8 = 4;
    pub(super) const LEAKS: u8 = 5;
    pub(super) const TEXTS: u8 = 3;

    pub(super) fn all() -> impl Iterator<Item = Self> {
        (0..=Self::LEAKS).flat_map(|diff| (0..Self::TEXTS).map(move |text| Self { diff, text }))
    }

    pub(super) fn may_pass(self) -> bool {
        self.diff != Self::BOUNCES
    }

    pub(super) fn body(self) -> String {
        match self.text {
            0 => String::new(),
            text => format!("Task: DEMO-00{text}"),
        }
    }
}

pub(super) struct Repository {
    pub repo: Repo,
    pub start: Oid,
    /// What the gate calls each version.
    pub fingerprints: BTreeMap<Fingerprint, Version>,
    key: String,
    _folder: TempDir,
}

impl Repository {
    /// Its objects stay in memory.
    pub(super) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let repo = Repo::init_bare(folder.path()).unwrap();
        {
            let git = repo.git();
            git.odb().unwrap().add_new_mempack_backend(1000).unwrap();
        }
        // The pull request may be either of the first two tasks. The third owns `theirs.txt`.
        let items = [
            rfc(RFC, "approved"),
            task("DEMO-001", &["one.txt"]),
            task("DEMO-002", &["two.txt"]),
            // Under way, so that it owns its file against unplanned work too.
            with(
                task("DEMO-003", &["theirs.txt"]),
                serde_json::json!({"status": "implementing"}),
            ),
        ];
        let files = tree(&items).into_iter();
        let files = files.map(|(path, text)| (path, text.into_bytes()));
        Self {
            start: commit(&repo, None, &files.collect(), "Start"),
            repo,
            fingerprints: BTreeMap::new(),
            key: yoke_testkit::live_key(),
            _folder: folder,
        }
    }

    /// One commit with this diff. The message tells it from an earlier push of the same.
    pub(super) fn head(&self, diff: u8, message: &str) -> Oid {
        let (path, text) = match diff {
            Version::DOCS => ("docs/guide.md", "Read on.\n".to_owned()),
            Version::LICENCE => ("docs/license.md", "All ours.\n".to_owned()),
            Version::BOUNCES => ("theirs.txt", "mine\n".to_owned()),
            Version::LEAKS => ("work.txt", format!("key = \"{}\"\n", self.key)),
            _ => ("work.txt", format!("version {diff}\n")),
        };
        let files = Writes::from([(path.to_owned(), text.into_bytes())]);
        commit(&self.repo, Some(self.start), &files, message)
    }
}

pub(super) fn commit(repo: &Repo, parent: Option<Oid>, files: &Writes, message: &str) -> Oid {
    let author = git2::Signature::new("Test", "test@example.invalid", &git2::Time::new(0, 0));
    commit_files(&repo.git(), parent, files, &author.unwrap(), message).unwrap()
}
