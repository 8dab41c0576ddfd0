//! A folder of plans on disk, and whether git sees it.

use super::index::Column;
use super::{Folder, INDEX, ids};
use crate::work::Writes;
use crate::work::problems::{WHOLE_FILE, file_fault};
use anyhow::{Context, Result, bail};
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use strum::VariantNames;
use yoke_core::change::{Repo, Snapshot};
use yoke_core::policy::work::inner_folder;
use yoke_core::policy::{SETTINGS, Settings};
use yoke_core::{input, rules};

/// How many commits are searched for the numbers of plans that were removed.
const MAX_HISTORY: usize = 20_000;
/// Where Herder keeps its own state, inside the folder.
const RUNTIME: &str = ".herder/";

pub struct Place {
    pub root: PathBuf,
    /// From `root`.
    pub dir: String,
    /// The folder that the gate reads.
    pub configured: String,
    pub repo: Option<Repo>,
}

pub struct Initialised {
    /// The files written, from the root.
    pub written: Vec<String>,
    /// Whether one of git's ignore rules still hides the folder.
    pub ignored: bool,
}

impl Place {
    /// The folder `given`, relative to `here`, or else the one in the settings.
    pub fn find(here: &Path, given: Option<&Path>) -> Result<Self> {
        let repo = Repo::discover(here).ok();
        let root = repo
            .as_ref()
            .and_then(|repo| repo.root().ok())
            .unwrap_or_else(|| here.to_owned());
        let configured = Snapshot::of_folder(&root)
            .yaml::<Settings>(SETTINGS)?
            .unwrap_or_default()
            .work
            .plan_dir;
        let Some(given) = given else {
            return Ok(Self {
                root,
                dir: configured.clone(),
                configured,
                repo,
            });
        };
        let path = here
            .join(given)
            .canonicalize()
            .unwrap_or_else(|_| here.join(given));
        if let Some(dir) = path
            .strip_prefix(&root)
            .ok()
            .and_then(Path::to_str)
            .and_then(inner_folder)
        {
            return Ok(Self {
                root,
                dir,
                configured,
                repo,
            });
        }
        match (
            path.parent(),
            path.file_name().and_then(|name| name.to_str()),
        ) {
            (Some(parent), Some(name)) => Ok(Self {
                root: parent.to_owned(),
                dir: name.to_owned(),
                configured,
                repo: None,
            }),
            _ => bail!(
                "{} cannot hold plans; name a folder of their own",
                given.display()
            ),
        }
    }

    pub fn files(&self) -> Snapshot {
        Snapshot::of_folder(&self.root)
    }

    pub fn load(&self) -> Result<Folder> {
        self.load_from(&self.files())
    }

    /// Validates the folder as `files` show it. The gate follows no link, so none is accepted here.
    pub fn load_from(&self, files: &Snapshot) -> Result<Folder> {
        let folder = Folder::load(files, &self.dir)?;
        let mut folder = folder
            .with_context(|| format!("there are no plans in {}; run `yoke plan init`", self.dir))?;
        let mut paths: BTreeSet<_> = folder.plans.iter().map(|plan| plan.path.clone()).collect();
        paths.extend([folder.index_path(), folder.context_path()]);
        for path in paths.into_iter().filter(|path| self.is_behind_link(path)) {
            let message = file_fault(&input::not_a_file(&path));
            folder
                .problems
                .about(&path, None)
                .add(rules::PLAN_FILE, WHOLE_FILE, message);
        }
        Ok(folder)
    }

    /// Whether `path`, or a folder between it and the plans' own, is a link.
    fn is_behind_link(&self, path: &str) -> bool {
        let mut steps = Path::new(path)
            .ancestors()
            .take_while(|step| *step != Path::new(&self.dir));
        steps.any(|step| self.root.join(step).is_symlink())
    }

    /// Writes the index last, so that it never names a file that is not there.
    pub fn write(&self, writes: &Writes) -> Result<()> {
        let mut writes: Vec<_> = writes.iter().collect();
        writes.sort_by_key(|(path, _)| path.ends_with(INDEX));
        for (path, bytes) in writes {
            input::write_atomic(&self.root.join(path), bytes)?;
            tracing::info!(path, "wrote a plan file");
        }
        Ok(())
    }

    /// What the folder lacks of an index, and of a rule that keeps Herder's own state out of git.
    pub fn missing_files(&self) -> Result<Writes> {
        let files = self.files();
        let (index, ignore) = (
            format!("{}/{INDEX}", self.dir),
            format!("{}/.gitignore", self.dir),
        );
        let mut writes = Writes::new();
        if !files.has(&index)? {
            let header = Column::VARIANTS.join(" | ");
            let separator = ["---"; Column::VARIANTS.len()].join(" | ");
            let legend = "Status: TODO, IN PROGRESS, DONE, BLOCKED — reason, or REJECTED — reason.";
            writes.insert(
                index,
                format!("# Herder plans\n\n{legend}\n\n| {header} |\n| {separator} |\n")
                    .into_bytes(),
            );
        }
        let mut rules = files.bytes(&ignore, input::MAX_FILE)?.unwrap_or_default();
        if !input::decode(&rules)
            .lines()
            .any(|line| line.trim().trim_start_matches('/') == RUNTIME)
        {
            let gap = if rules.is_empty() || rules.ends_with(b"\n") {
                ""
            } else {
                "\n"
            };
            rules.extend(format!("{gap}{RUNTIME}\n").bytes());
            writes.insert(ignore, rules);
        }
        Ok(writes)
    }

    /// Makes the folder and lets git see it. It overwrites no index, so it is safe to repeat.
    pub fn init(&self) -> Result<Initialised> {
        let writes = self.missing_files()?;
        self.write(&writes)?;
        let mut done = Initialised {
            written: writes.into_keys().collect(),
            ignored: false,
        };
        if let Some(repo) = &self.repo {
            done.written.extend(self.stop_excluding(repo)?);
            done.ignored = repo
                .git()
                .is_path_ignored(format!("{}/{INDEX}", self.dir))?;
        }
        Ok(done)
    }

    /// Herder's own set-up hides the folder from git with a line in `info/exclude`.
    fn stop_excluding(&self, repo: &Repo) -> Result<Option<String>> {
        let (name, path) = (
            ".git/info/exclude",
            repo.git().commondir().join("info/exclude"),
        );
        let rules = input::read_file(name, &path, input::MAX_FILE)?.unwrap_or_default();
        let mut kept = Vec::new();
        for line in rules.split_inclusive(|byte| *byte == b'\n') {
            if input::decode(line).trim().trim_matches('/') != self.dir {
                kept.extend_from_slice(line);
            }
        }
        if kept == rules {
            return Ok(None);
        }
        input::write_atomic(&path, kept)?;
        Ok(Some(name.to_owned()))
    }

    /// The highest number that a plan has had on any branch, since a removed one is never used again.
    pub fn highest_ever(&self) -> Result<u32> {
        let Some(repo) = &self.repo else { return Ok(0) };
        let git = repo.git();
        let mut walk = git.revwalk()?;
        walk.push_glob("refs/heads/*")?;
        walk.push_glob("refs/remotes/*")?;
        let (mut seen, mut highest) = (HashSet::new(), 0);
        for commit in walk.take(MAX_HISTORY) {
            let root = git.find_commit(commit?)?.tree()?;
            // Most commits have no such folder, or one that has been seen.
            let Ok(entry) = root.get_path(Path::new(&self.dir)) else {
                continue;
            };
            if entry.kind() != Some(git2::ObjectType::Tree) || !seen.insert(entry.id()) {
                continue;
            }
            for file in &git.find_tree(entry.id())? {
                if let Some(id) = ids::of_file(&String::from_utf8_lossy(file.name_bytes())) {
                    highest = highest.max(id.parse()?);
                }
            }
        }
        Ok(highest)
    }
}
