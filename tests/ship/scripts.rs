//! A copy of what a release touches, in a repository of its own.

use std::process::Command;
use yoke_testkit::{Ran, Scratch, Yoke, root};

pub(crate) struct Project(pub Scratch);

impl Project {
    pub(crate) fn at(version: &str) -> Self {
        let repo = Scratch::with(&[(".gitignore", "/built\n/dist\n/target\n")]);
        repo.copy(&root().join("scripts"), "scripts");
        for file in [
            "action.yml",
            "Dockerfile",
            "LICENSE",
            "pyproject.toml",
            ".pre-commit-hooks.yaml",
        ] {
            repo.write(file, std::fs::read(root().join(file)).unwrap());
        }
        repo.git(&["config", "user.name", "Test"]);
        repo.git(&["config", "user.email", "test@example.invalid"]);
        let project = Self(repo);
        project.raise_to(version);
        project
    }

    pub(crate) fn raise_to(&self, version: &str) {
        let manifest =
            format!("[package]\nname = \"yoke\"\nversion = \"{version}\"\nedition = \"2024\"\n");
        let changelog =
            format!("# Changelog\n\n## {version}\n\nNews of {version}.\n\n## 0.9.0\n\nOld news.\n");
        self.0.commit_files(
            "Raise the version",
            &[("Cargo.toml", &manifest), ("CHANGELOG.md", &changelog)],
        );
    }

    pub(crate) fn bash(&self) -> Yoke {
        Yoke::new("bash", &self.0)
    }

    pub(crate) fn release(&self, args: &[&str]) -> Ran {
        self.bash().run(&[&["scripts/release.sh"], args].concat())
    }

    /// Packs a binary with this content, and gives the archive's name.
    pub(crate) fn pack(&self, binary: impl AsRef<[u8]>) -> String {
        self.0.write("built/yoke", binary);
        assert!(
            Command::new("chmod")
                .arg("+x")
                .arg(self.0.path().join("built/yoke"))
                .status()
                .unwrap()
                .success()
        );
        self.release(&["pack", "built", "dist"]).exits(0);
        let names = std::fs::read_dir(self.0.path().join("dist"))
            .unwrap()
            .map(|entry| entry.unwrap().file_name());
        names
            .map(|name| name.into_string().unwrap())
            .find(|name| name.ends_with(".tar.gz"))
            .unwrap()
    }
}
