//! The temporary checkout is what git would make, and is no way into the user's files.

use crate::support::{SHOP, TAX, plain, prove, shop};
use std::os::unix::fs::symlink;
use yoke_testkit::Scratch;

const CSV_TEST: (&str, &str) = ("tests/csv.sh", "sh src/csv.sh | cmp -s - tests/golden.csv");
const RATE_TEST: (&str, &str) = ("tests/rate.sh", ". lib/rate.sh; [ \"$(rate)\" = 5 ]");

fn shop_with(files: &[(&str, &str)]) -> Scratch {
    Scratch::with(&[&SHOP, files].concat())
}

/// Proves an honest change, which must pass with no finding.
#[track_caller]
fn passes_cleanly(repo: &Scratch) {
    repo.branch("honest").commit_files("Tax", &TAX);
    assert_eq!(prove(repo).exits(0).rules(), [""; 0]);
    repo.switch("main");
}

#[track_caller]
fn bounces(repo: &Scratch, change: &[(&str, &str)], rule: &str) {
    repo.branch("wrong").commit_files("Change", change);
    let rules = prove(repo).exits(1).rules();
    assert!(rules.contains(&format!("error {rule}")), "{rules:?}");
}

fn add_submodule(repo: &Scratch, library: &Scratch, path: &str) {
    let from = library.path().to_str().unwrap();
    let allow = "protocol.file.allow=always";
    repo.git(&["-c", allow, "submodule", "add", "-q", from, path]);
    repo.git(&[
        "-c",
        allow,
        "submodule",
        "update",
        "-q",
        "--init",
        "--recursive",
    ]);
    repo.commit("Add a submodule");
}

fn library() -> Scratch {
    Scratch::with(&[("rate.sh", "rate() { echo 5; }\n")])
}

fn clone_of(repo: &Scratch) -> Scratch {
    let clone = Scratch::folder();
    let url = format!("file://{}", repo.path().display());
    clone.git(&["clone", "-q", &url, "."]);
    clone
}

fn crlf_shop() -> Scratch {
    shop_with(&[
        (".gitattributes", "*.csv text eol=crlf\n"),
        ("tests/golden.csv", "a,b\r\n"),
        ("src/csv.sh", "printf 'a,b\\r\\n'\n"),
        CSV_TEST,
    ])
}

#[test]
fn line_ends_follow_the_attributes() {
    let repo = crlf_shop();
    passes_cleanly(&repo);
    bounces(&repo, &[("src/csv.sh", "echo a,b\n")], "tdd/not-green");
}

#[test]
fn a_golden_file_cannot_be_changed_through_its_attributes() {
    let change = [
        (".gitattributes", "*.csv text eol=lf\n"),
        ("src/csv.sh", "echo a,b\n"),
    ];
    bounces(&crlf_shop(), &change, "tdd/test-changed");
}

#[test]
fn a_filter_of_the_clone_is_applied_and_its_failure_is_an_error() {
    let repo = shop_with(&[("tools/up.sh", "tr a-z A-Z\n")]);
    repo.git(&["config", "filter.upper.smudge", "sh tools/up.sh"]);
    repo.git(&["config", "filter.upper.clean", "tr A-Z a-z"]);
    let files = [
        (".gitattributes", "*.csv filter=upper\n"),
        ("tests/golden.csv", "A,B\n"),
        ("src/csv.sh", "echo A,B\n"),
        CSV_TEST,
    ];
    repo.commit_files("Filter", &files);
    passes_cleanly(&repo);
    bounces(&repo, &[("src/csv.sh", "echo a,b\n")], "tdd/not-green");
    repo.git(&["config", "filter.upper.smudge", "false"]);
    prove(&repo).exits(2).says("make `git checkout` of it work");
}

#[test]
fn every_tree_has_the_tags_and_is_clean() {
    let test =
        "git describe | grep -q ^v1 && git rev-parse -q light main && git diff-index --quiet HEAD";
    let repo = shop_with(&[("tests/git.sh", test), ("tests/later.sh", "git tag -d v1")]);
    repo.git(&["tag", "-a", "-m", "One", "v1"]);
    repo.git(&["tag", "light"]);
    passes_cleanly(&repo);
    assert_eq!(repo.git(&["tag"]), "light\nv1");
    // Were the mixed tree not clean, the old test would fail there and count as RED.
    let idle = [TAX[0], ("tests/tax.sh", "true\n")];
    repo.branch("idle").commit_files("Tax", &idle);
    assert_ne!(prove(&repo).rules(), [""; 0]);
}

#[test]
fn a_submodule_is_at_the_commit_that_each_tree_names() {
    let (library, repo) = (library(), shop_with(&[RATE_TEST]));
    add_submodule(&repo, &library, "lib");
    passes_cleanly(&repo);
    library.commit_files("Raise", &[("rate.sh", "rate() { echo 7; }\n")]);
    repo.git(&["-C", "lib", "pull", "-q"]);
    bounces(&repo, &[], "tdd/not-green");
    // What the user has checked out there does not count.
    repo.git(&["-C", "lib", "checkout", "-q", "HEAD~"]);
    prove(&repo).exits(1);
}

#[test]
fn submodules_may_be_nested_or_removed() {
    let (inner, outer) = (library(), Scratch::with(&[]));
    add_submodule(&outer, &inner, "inner");
    outer.commit_files("Use", &[("rate.sh", ". lib/inner/rate.sh\n")]);
    let repo = shop_with(&[RATE_TEST]);
    add_submodule(&repo, &outer, "lib");
    passes_cleanly(&repo);
    repo.git(&["rm", "-q", "lib"]);
    bounces(&repo, &[], "tdd/not-green");
}

#[test]
fn a_missing_submodule_is_an_error_where_it_could_decide_the_verdict() {
    let library = library();
    let origin = shop_with(&[]);
    add_submodule(&origin, &library, "lib");
    let repo = clone_of(&origin);
    repo.branch("unrelated").commit_files("Tax", &TAX);
    prove(&repo).exits(0).says("The tests ran without lib");

    let other = library.commit("More");
    repo.git(&[
        "update-index",
        "--cacheinfo",
        &format!("160000,{other},lib"),
    ]);
    repo.commit("Bump");
    prove(&repo).exits(2).says("git submodule update --init");

    repo.switch("main").commit_files("Need it", &[RATE_TEST]);
    repo.branch("needed").commit_files("Tax", &TAX);
    prove(&repo).exits(2).says("submodules: recursive");
}

#[test]
fn a_test_writes_to_copies_of_all_that_is_borrowed() {
    let places = [
        "lib/rate.sh",
        "node_modules/left/index.js",
        "vendor/gem.rb",
        ".venv/pyvenv.cfg",
        "data/rates",
        "notes/plan",
    ];
    let untidy = format!(
        "for file in {} data/again; do test -s $file && echo spoilt > $file || exit 1; done\n\
         git -C lib tag mess && sh .venv/bin/tool",
        places.join(" ").replace("notes/", "shortcut/")
    );
    let repo = shop_with(&[
        (".gitignore", "node_modules\nvendor\n.venv\ndata\n"),
        (".yoke/gate.yaml", "tdd: {carry: [data]}"),
        ("notes/plan", "committed"),
        ("tests/untidy.sh", &untidy),
    ]);
    let root = repo.path().canonicalize().unwrap();
    symlink(root.join("notes"), root.join("shortcut")).unwrap();
    let library = library();
    add_submodule(&repo, &library, "lib");
    repo.branch("change").commit_files("Tax", &TAX);
    for place in places {
        repo.write(place, "unsaved");
    }
    symlink(root.join("data/rates"), root.join("data/again")).unwrap();
    let tool = format!("echo spoilt > {}/.venv/pyvenv.cfg", root.display());
    repo.write(".venv/bin/tool", tool);

    assert_eq!(prove(&repo).exits(0).rules(), [""; 0]);
    for place in places {
        assert_eq!(repo.read(place), "unsaved", "{place}");
    }
    assert_eq!(repo.git(&["-C", "lib", "tag"]), "");
}

#[test]
fn a_new_package_is_not_left_in_the_base_for_the_sake_of_its_dependencies() {
    let change = [
        ("src/tax/tax.sh", "echo 2\n"),
        ("tests/tax.sh", "sh src/tax/tax.sh\n"),
    ];
    let repo = shop(&[(".gitignore", "node_modules")], &change);
    repo.write("src/tax/node_modules/left/index.js", "");
    assert_eq!(prove(&repo).exits(0).rules(), [""; 0]);
}

fn lfs_shop() -> Scratch {
    let repo = shop_with(&[]);
    repo.git(&["lfs", "install", "--local"]);
    let files = [
        (".gitattributes", "*.csv filter=lfs -text\n"),
        ("tests/golden.csv", "total 4\n"),
        ("src/csv.sh", "echo total 4\n"),
        CSV_TEST,
    ];
    repo.commit_files("Receipts", &files);
    let stored = repo.git(&["show", "HEAD:tests/golden.csv"]);
    assert!(stored.starts_with("version https://git-lfs"));
    repo
}

const REWRITTEN: [(&str, &str); 2] = [
    ("tests/golden.csv", "total 6\n"),
    ("src/csv.sh", "echo total 6\n"),
];

#[test]
#[ignore = "needs git-lfs"]
fn a_large_file_is_the_version_that_each_tree_names() {
    let repo = lfs_shop();
    passes_cleanly(&repo);
    bounces(&repo, &REWRITTEN, "tdd/test-changed");
    // With no store and no remote, only the head's version is left, in the work tree.
    std::fs::remove_dir_all(repo.path().join(".git/lfs")).unwrap();
    prove(&repo).exits(2).says("git lfs fetch");
}

#[test]
#[ignore = "needs git-lfs"]
fn a_version_that_was_never_checked_out_is_fetched() {
    let origin = lfs_shop();
    origin.branch("change").commit_files("Change", &REWRITTEN);
    let repo = clone_of(&origin);
    // Until it is pulled, the tests see only pointers.
    let args = ["tdd", "prove", "--base", "origin/main", "--format", "json"];
    plain(&repo).run(&args).exits(2).says("git lfs fetch");
    repo.git(&["lfs", "install", "--local"]);
    repo.git(&["lfs", "pull"]);
    let ran = plain(&repo).run(&args);
    assert_eq!(ran.exits(1).rules(), ["error tdd/test-changed"]);
}

#[test]
fn init_turns_on_only_what_the_repository_has() {
    let attributes = "art/.gitattributes";
    for (file, submodules, lfs) in [
        ((".gitmodules", ""), true, false),
        ((attributes, "*.psd filter=lfs -text\r\n"), false, true),
        ((attributes, "# *.psd filter=lfs\n"), false, false),
    ] {
        let repo = shop_with(&[file]);
        plain(&repo).run(&["init", "--yes"]).exits(0);
        let text = repo.read(".github/workflows/yoke-prove.yml");
        let workflow: serde_json::Value = serde_saphyr::from_str(&text).unwrap();
        let inputs = &workflow["jobs"]["prove"]["steps"][0]["with"];
        assert_eq!(inputs["submodules"] == "recursive", submodules);
        assert_eq!(inputs["lfs"] == true, lfs);
        assert_eq!(text.contains("lfs fetch origin"), lfs);
    }
}
