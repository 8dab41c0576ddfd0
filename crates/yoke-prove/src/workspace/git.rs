//! Has the `git` program write files, since only it applies every attribute and filter.

use anyhow::{Context, Result};
use git2::Repository;
use std::path::Path;
use yoke_core::process::Job;

/// Git runs with the source repository's settings. These would write to it, or leave files out.
const SWITCHED_OFF: [&str; 4] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
];

const WITHOUT_LFS: [&str; 4] = [
    "filter.lfs.process=",
    "filter.lfs.smudge=",
    "filter.lfs.clean=",
    "filter.lfs.required=false",
];

/// What git does with a pointer to a file in Git LFS.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pointers {
    Keep,
    Download,
}

/// Writes `paths` from the index of the checkout at `root`, as a checkout of `source` would.
pub(super) fn write_files(
    source: &Repository,
    root: &Path,
    paths: &[&Path],
    pointers: Pointers,
) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    let mut settings = required_filters(source)?;
    settings.extend(SWITCHED_OFF.map(String::from));
    if pointers == Pointers::Keep {
        settings.extend(WITHOUT_LFS.map(String::from));
    }
    let mut list = Vec::new();
    for path in paths {
        list.extend(path.as_os_str().as_encoded_bytes());
        list.push(0);
    }
    // Quoted, since a colon in the path would end the entry.
    let own_objects = serde_json::to_string(&root.join(".git/objects"))?;
    Job::new("git", root)
        .args(settings.iter().flat_map(|setting| ["-c", setting]))
        .args(["checkout-index", "--force", "--index", "-z", "--stdin"])
        .env("GIT_DIR", source.path())
        .env("GIT_WORK_TREE", root)
        .env("GIT_INDEX_FILE", root.join(".git/index"))
        .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", own_objects)
        .env("GIT_TERMINAL_PROMPT", "0")
        .input(list)
        .run()?
        .output("git checkout-index")
        .context(
            "git cannot write the commit's files; make `git checkout` of it work in this clone",
        )?;
    Ok(())
}

/// Unless a filter is required, git answers its failure by writing the file unfiltered.
fn required_filters(source: &Repository) -> Result<Vec<String>> {
    let config = source.config()?;
    let mut entries = config.entries(Some(r"^filter\..*\.(smudge|process)$"))?;
    let mut settings = Vec::new();
    while let Some(entry) = entries.next() {
        let entry = entry?;
        if entry.has_value()
            && !entry.value_bytes().is_empty()
            && let Some((filter, _)) = entry.name()?.rsplit_once('.')
        {
            settings.push(format!("{filter}.required=true"));
        }
    }
    Ok(settings)
}
