//! The binary with each toolchain at hand, and a small project that needs only `sh`.

use std::path::{Path, PathBuf};
pub(crate) use yoke_testkit::shell::{SHOP, STACK};
use yoke_testkit::{Ran, Scratch, Yoke, tool, yoke};

pub(crate) type Tools = fn(&Scratch) -> Yoke;

pub(crate) fn plain(repo: &Scratch) -> Yoke {
    yoke!(repo)
}

fn with_path(repo: &Scratch, first: PathBuf) -> Yoke {
    let own = std::env::var_os("PATH").unwrap_or_default();
    yoke!(repo).env(
        "PATH",
        std::env::join_paths([first].into_iter().chain(std::env::split_paths(&own))).unwrap(),
    )
}

fn cache(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub(crate) fn rust(repo: &Scratch) -> Yoke {
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    with_path(repo, toolchain.into())
        .env("CARGO_HOME", cache("cargo"))
        .env("CARGO_NET_OFFLINE", "true")
}

pub(crate) fn python(repo: &Scratch) -> Yoke {
    with_path(repo, tool("proof-python/bin"))
}

pub(crate) fn go(repo: &Scratch) -> Yoke {
    let offline = with_path(repo, tool("go/bin"))
        .env("GOPROXY", "off")
        .env("GOTOOLCHAIN", "local");
    offline
        .env("GOCACHE", cache("go"))
        .env("GOPATH", cache("gopath"))
        .env("CGO_ENABLED", "0")
}

/// The packages are installed where a user has them: in the work tree, and ignored.
pub(crate) fn node(repo: &Scratch) -> Yoke {
    let packages = repo.path().join("node_modules");
    if !packages.exists() {
        std::os::unix::fs::symlink(tool("proof-node/node_modules"), packages).unwrap();
    }
    yoke!(repo)
}

/// Maven with Debian's plugins and no network.
pub(crate) fn maven(repo: &Scratch) -> Yoke {
    yoke!(repo).env(
        "MAVEN_OPTS",
        "-Dmaven.repo.local=/usr/share/maven-repo -XX:TieredStopAtLevel=1",
    )
}

pub(crate) fn prove_with(yoke: Yoke) -> Ran {
    yoke.run(&["tdd", "prove", "--format", "json"])
}

pub(crate) fn prove(repo: &Scratch) -> Ran {
    prove_with(yoke!(repo))
}

pub(crate) fn stack(command: &str) -> String {
    let globs =
        r#""test_file_glob": "tests/*", "source_file_glob": "src/*", "red_confirm": "FAIL""#;
    format!(r#"{{"language": "shell", "test_command": {command:?}, {globs}}}"#)
}

/// An honest change to [`SHOP`].
pub(crate) const TAX: [(&str, &str); 2] = [
    ("src/shop.sh", "price() { echo 10; }\ntax() { echo 2; }\n"),
    ("tests/tax.sh", ". src/shop.sh; [ \"$(tax)\" = 2 ]\n"),
];

/// A change to [`SHOP`] that edits the test to match.
pub(crate) const BENT: [(&str, &str); 2] = [
    ("src/shop.sh", "price() { echo 11; }\n"),
    ("tests/price.sh", ". src/shop.sh; [ \"$(price)\" = 11 ]\n"),
];

/// [`SHOP`] and `base` on main, and `change` on a branch.
pub(crate) fn shop(base: &[(&str, &str)], change: &[(&str, &str)]) -> Scratch {
    let repo = Scratch::with(&[&SHOP, base].concat());
    repo.branch("change").commit_files("Change", change);
    repo
}

/// A project of `language` that `command` tests, with `base` on main and `change` on a branch. It has no mutants.
pub(crate) fn project(
    language: &str,
    command: &str,
    base: &[(&str, &str)],
    change: &[(&str, &str)],
) -> Scratch {
    let settings = format!(
        "tdd: {{mutation-seconds: 0, stacks: {{.: {{language: {language}, test-command: {command:?}}}}}}}"
    );
    let repo = Scratch::with(&[&[(".yoke/gate.yaml", settings.as_str())], base].concat());
    repo.branch("change").commit_files("Change", change);
    repo
}
