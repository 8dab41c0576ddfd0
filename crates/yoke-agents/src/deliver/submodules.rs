//! Gives an item's work tree the submodules that the user's has, from their clones and with no network.

use anyhow::{Context, Result};
use std::path::Path;
use yoke_core::process::Git;

/// Puts each submodule of `folder` at the commit that its index names. `original` is the user's
/// version of `folder`.
pub(super) fn follow_index(git: &Git, original: &Path, folder: &Path) -> Result<()> {
    if !folder.join(".gitmodules").is_file() {
        return Ok(());
    }
    let listing = git
        .job(folder, &["ls-files", "--stage", "-z"])?
        .max_output(usize::MAX);
    for entry in listing.run()?.output("git ls-files")?.split('\0') {
        // A submodule that is in no conflict.
        let Some((commit, path)) = entry
            .strip_prefix("160000 ")
            .and_then(|rest| rest.split_once(" 0\t"))
        else {
            continue;
        };
        let (source, target) = (original.join(path), folder.join(path));
        // A link that an agent left must not lead the checkout elsewhere.
        let is_linked = Path::new(path)
            .ancestors()
            .any(|above| folder.join(above).is_symlink());
        if is_linked || !target.is_dir() || !source.join(".git").exists() {
            continue;
        }
        if check_out(git, &source, &target, commit)? {
            follow_index(git, &source, &target)?;
        } else {
            // Left at another commit, it would count as the agent's edit. Empty, it counts as unchanged.
            std::fs::remove_dir_all(&target)
                .and_then(|()| std::fs::create_dir(&target))
                .with_context(|| format!("cannot empty {}", target.display()))?;
        }
    }
    Ok(())
}

/// False if the user's clone lacks `commit`.
fn check_out(git: &Git, source: &Path, target: &Path, commit: &str) -> Result<bool> {
    if !target.join(".git").exists() {
        let source = source.to_string_lossy();
        git.output(
            target,
            &[
                "clone",
                "-q",
                "--shared",
                "--no-checkout",
                "--",
                &source,
                ".",
            ],
        )?;
    }
    // Naming the folders keeps git from taking a damaged clone for part of the work tree around it.
    let checkout = [
        "--git-dir=.git",
        "--work-tree=.",
        "checkout",
        "-q",
        "-f",
        "--detach",
        commit,
    ];
    Ok(git.run(target, &checkout)?.succeeded())
}
