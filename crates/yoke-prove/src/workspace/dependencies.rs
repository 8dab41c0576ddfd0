//! Brings along what the user has installed and git ignores, such that none of it leads back to the
//! user's source.

use super::{Workspace, copy, link};
use anyhow::Result;
use lazy_regex::regex;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use yoke_core::input;
use yoke_core::process::Job;

impl Workspace {
    /// Looks, once, in the user's version of each of `folders`.
    pub(super) fn carry_dependencies(&mut self, folders: HashSet<PathBuf>) -> Result<()> {
        let Some(home) = self.home.clone() else {
            return Ok(());
        };
        let mut found: Vec<_> = self
            .carry
            .iter()
            .map(|path| (home.join(path), true))
            .collect();
        for folder in folders {
            let own = self
                .at_home(&folder)
                .filter(|_| self.searched.insert(folder));
            let entries = own
                .and_then(|own| fs::read_dir(own).ok())
                .into_iter()
                .flatten()
                .flatten();
            found.extend(entries.map(|entry| (entry.path(), false)));
        }
        for (from, asked) in found {
            let relative = from.strip_prefix(&home)?;
            let to = self.root.join(relative);
            if to.symlink_metadata().is_err()
                && from.exists()
                && self.bring(&from, &to, relative, asked)?
            {
                self.carried.insert(to);
            }
        }
        Ok(())
    }

    /// Whether `from` is something that tests need.
    fn bring(&self, from: &Path, to: &Path, relative: &Path, asked: bool) -> Result<bool> {
        let name = from.file_name().unwrap_or_default().to_string_lossy();
        let generated =
            regex!(r"^_?_?version(__)?\.py$|_pb2(_grpc)?\.py$|\.(so|pyd|egg-info|lock)$|^\.pnp\.");
        let ignored = || self.repo.git().is_path_ignored(relative).unwrap_or(false);
        // A link in the change must not steer the copy out of the checkout.
        if to
            .ancestors()
            .skip(1)
            .take_while(|above| *above != self.root)
            .any(Path::is_symlink)
        {
            return Ok(false);
        }
        if name == "node_modules" {
            self.link_packages(&from.canonicalize()?, to)?;
        } else if (name == "vendor" && from.join("autoload.php").exists())
            || (generated.is_match(&name) && ignored())
        {
            // Composer's loader finds the source from its own real path, so a link would not do.
            copy(&from.canonicalize()?, to)?;
        } else if name == "target" && to.with_file_name("Cargo.toml").exists() {
            return Ok(self
                .cargo
                .as_ref()
                .is_some_and(|cache| link(&cache.folder, to).is_ok()));
        } else if asked
            || from.join("pyvenv.cfg").exists()
            || (matches!(&*name, "vendor" | ".bundle" | ".yarn") && ignored())
        {
            fs::create_dir_all(to.parent().unwrap_or(&self.root))?;
            link(from, to)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Links package by package, so that a workspace's link to one of its own packages ends in the checkout.
    fn link_packages(&self, from: &Path, to: &Path) -> Result<()> {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            let (name, target) = (
                entry.file_name().to_string_lossy().into_owned(),
                to.join(entry.file_name()),
            );
            let Ok(real) = entry.path().canonicalize() else {
                continue;
            };
            let own = self
                .home
                .as_ref()
                .and_then(|home| real.strip_prefix(home).ok());
            match own.filter(|own| {
                !own.components()
                    .any(|part| part.as_os_str() == "node_modules")
            }) {
                Some(own) => link(&self.root.join(own), &target)?,
                // Runners write their caches here.
                None if name.starts_with(".cache")
                    || name.starts_with(".vite")
                    || name == ".tmp" => {}
                None if real.is_dir() && (name.starts_with('@') || name == ".bin") => {
                    self.link_packages(&real, &target)?
                }
                None => link(&real, &target)?,
            }
        }
        Ok(())
    }

    /// The project's virtual environment: one in a folder of `above`, or the one that its package manager keeps.
    pub(super) fn python_environment(&self, line: &str, above: &[&Path]) -> Option<PathBuf> {
        let active = input::variable_value("VIRTUAL_ENV").filter(|_| !line.contains("uv run"));
        let near = above
            .iter()
            .flat_map(|folder| [".venv", "venv"].map(|name| folder.join(name)));
        let near = near
            .filter_map(|folder| self.at_home(&folder))
            .find(|folder| folder.join("pyvenv.cfg").exists());
        active.map(PathBuf::from).or(near).or_else(|| {
            let questions = [
                ("poetry run", "poetry env info --path"),
                ("pipenv run", "pipenv --venv"),
            ];
            let (_, question) = questions
                .into_iter()
                .find(|(wrapper, _)| line.contains(wrapper))?;
            let answer = Job::shell(question, &self.at_home(above.first()?)?)
                .run()
                .ok()?;
            Some(PathBuf::from(answer.stdout.trim()))
                .filter(|folder| answer.succeeded() && folder.is_dir())
        })
    }
}
