//! Readies a new work tree as Cloverleaf's `discovery.json` on the base asks.

use super::Delivery;
use anyhow::{Context, Result, bail};
use std::path::Path;
use yoke_checks::CheckInput;
use yoke_core::domain::text::{one_line, tail};
use yoke_core::policy::work::{DISCOVERY, DiscoverySettings, inner_folder};
use yoke_core::process::{Git, Job};

impl Delivery<'_> {
    pub(super) fn set_up(&self, present: &CheckInput) -> Result<()> {
        let settings: DiscoverySettings =
            present.policy.source.json(DISCOVERY)?.unwrap_or_default();
        for written in &settings.prep_copy_dirs {
            let Some(folder) = inner_folder(written) else {
                bail!(
                    "`prep_copy_dirs` in {DISCOVERY} holds `{written}`; name a folder inside the repository"
                );
            };
            self.copy_ignored(&folder)?;
        }
        let command = settings.worktree_setup_command.unwrap_or_default();
        if command.trim().is_empty() {
            return Ok(());
        }
        self.say(&format!("setting up the work tree: {command}"));
        let finished = Job::shell(&command, &self.work_tree.folder)
            .merged()
            .run()?;
        if !finished.succeeded() {
            bail!(
                "`{command}` failed: {}; mend `worktree_setup_command` in {DISCOVERY}",
                one_line(tail(&finished.stdout, 500))
            );
        }
        Ok(())
    }

    /// Only what git ignores: any other file would count as the agent's work.
    fn copy_ignored(&self, folder: &str) -> Result<()> {
        let root = &self.project.root;
        if !root.join(folder).exists() {
            self.say(&format!(
                "`{folder}`, from `prep_copy_dirs`, is not in your work tree"
            ));
            return Ok(());
        }
        let ignored = [
            "--literal-pathspecs",
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--",
            folder,
        ];
        let git = Git::lock(&self.project.repo)?;
        let listed = git.job(root, &ignored)?.max_output(usize::MAX).run()?;
        drop(git);
        for path in listed.output("git ls-files")?.split_terminator('\0') {
            // A link on the branch must not lead the copy out of the work tree.
            let mut above = Path::new(path).ancestors();
            if !above.any(|step| self.work_tree.folder.join(step).is_symlink()) {
                copy(&root.join(path), &self.work_tree.folder.join(path))
                    .with_context(|| format!("cannot copy {path}, from `prep_copy_dirs`"))?;
            }
        }
        Ok(())
    }
}

fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(to.parent().unwrap_or(to))?;
    #[cfg(unix)]
    if from.is_symlink() {
        return std::os::unix::fs::symlink(from.read_link()?, to);
    }
    // Git lists a repository inside the folder as one entry.
    if from.is_dir() {
        for entry in from.read_dir()? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))?;
        }
    } else if from.is_file() {
        std::fs::copy(from, to)?;
    }
    Ok(())
}
