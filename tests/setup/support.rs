//! A project before and after `yoke init`, on disk and on the GitHub stand-in.

use yoke_testkit::github::{GitHub, Protection};
use yoke_testkit::{Ran, Scratch, Yoke, yoke};

pub(crate) const GATE: &str = ".github/workflows/yoke.yml";
pub(crate) const PROVE: &str = ".github/workflows/yoke-prove.yml";
pub(crate) const SWEEP: &str = ".github/workflows/yoke-sweep.yml";
pub(crate) const SETTINGS: &str = ".yoke/gate.yaml";
pub(crate) const STACK: &str = ".forgeplan/tdd/stack.json";
pub(crate) const ALONE: &str = include_str!("../../templates/yoke-alone.yml");
pub(crate) const GO: &[(&str, &str)] = &[
    ("go.mod", "module shop\n\ngo 1.22\n"),
    ("shop.go", "package shop\n"),
];

#[track_caller]
pub(crate) fn init(repo: &Scratch) -> Ran {
    yoke!(repo)
        .run(&["init", "--yes", "--action", "acme/yoke-action@v1"])
        .exits(0)
}

/// A Go project that has run `yoke init`, and committed what it wrote.
pub(crate) fn installed() -> Scratch {
    let repo = Scratch::with(GO);
    init(&repo);
    repo.commit("Add Yoke");
    repo
}

/// A stand-in whose default branch holds the files that `repo` has committed.
pub(crate) fn published(repo: &Scratch) -> GitHub {
    let paths = repo.git(&["ls-files"]);
    let files: Vec<_> = paths
        .lines()
        .filter(|path| *path != "README.md")
        .map(|path| (path, repo.read(path)))
        .collect();
    GitHub::start(
        &files
            .iter()
            .map(|(path, text)| (*path, text.as_str()))
            .collect::<Vec<_>>(),
    )
}

pub(crate) fn protect(github: &GitHub, branch: &str, protection: Protection) {
    github.state().protection.insert(branch.into(), protection);
}

/// The binary in `repo`, pointed at the stand-in with an admin's token.
pub(crate) fn as_admin(github: &GitHub, repo: &Scratch) -> Yoke {
    github
        .point(yoke!(repo))
        .env("GITHUB_TOKEN", github.personal_token("olga"))
}

#[track_caller]
pub(crate) fn edit(repo: &Scratch, path: &str, old: &str, new: &str) {
    let text = repo.read(path);
    assert!(text.contains(old), "{path} has no {old:?}");
    repo.write(path, text.replacen(old, new, 1));
}
