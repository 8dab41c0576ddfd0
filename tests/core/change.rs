//! The change as git has it, and the fingerprint that approvals bind to.

use yoke_core::change::{Change, Content, Repo};
use yoke_core::domain::{Declarations, Fingerprint};
use yoke_testkit::{Scratch, yoke};

fn change(repo: &Scratch, base: &str, head: &str) -> Change {
    let repo = Repo::discover(repo.path()).unwrap();
    Change::between(
        &repo,
        repo.resolve(base).unwrap(),
        repo.resolve(head).unwrap(),
    )
    .unwrap()
}

fn fingerprint(repo: &Scratch, head: &str) -> Fingerprint {
    change(repo, "main", head).fingerprint(None, &Declarations::default())
}

fn numbered(edit: impl Fn(u32) -> Option<&'static str>) -> String {
    (1..=40)
        .map(|n| edit(n).map_or(format!("line {n}\n"), str::to_owned))
        .collect()
}

#[test]
fn a_rebase_keeps_the_fingerprint_unless_the_context_changes() {
    let repo = Scratch::with(&[("a.txt", &numbered(|_| None))]);
    repo.branch("pr").commit_files(
        "Edit",
        &[("a.txt", &numbered(|n| (n == 20).then_some("mine\n")))],
    );
    let before = fingerprint(&repo, "pr");

    repo.switch("main").commit_files(
        "Far",
        &[("a.txt", &numbered(|n| (n == 1).then_some("one\nmore\n")))],
    );
    repo.switch("pr").git(&["rebase", "main"]);
    assert_eq!(fingerprint(&repo, "pr"), before);

    repo.switch("main").commit_files(
        "Near",
        &[("a.txt", &repo.read("a.txt").replace("line 22", "theirs"))],
    );
    repo.switch("pr").git(&["merge", "main"]);
    assert_ne!(fingerprint(&repo, "pr"), before);
}

#[test]
fn every_byte_path_mode_and_declaration_counts() {
    let repo = Scratch::with(&[]);
    let utf16 = |text: &str| {
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()
    };
    let versions: [(&str, &[u8]); 11] = [
        ("a", b"x\n"),
        ("b", b"x\n"),
        ("a", b"x"),
        ("a", b"x\r\n"),
        ("a", b"x \n"),
        ("a", b"\xef\xbb\xbfx\n"),
        ("a", b"\xff\n"),
        ("a", b"\xfe\n"),
        ("a", b"\0x"),
        ("a", b"\0y"),
        ("a", &utf16("\u{feff}x\n")),
    ];
    let mut prints = Vec::new();
    for (index, (path, bytes)) in versions.into_iter().enumerate() {
        repo.switch("main")
            .branch(&format!("v{index}"))
            .write(path, bytes)
            .commit("Add");
        prints.push(fingerprint(&repo, "HEAD"));
    }
    repo.switch("v0").git(&["update-index", "--chmod=+x", "a"]);
    repo.git(&["commit", "-m", "Mode"]);
    let last = change(&repo, "main", "v0");
    prints.push(fingerprint(&repo, "v0"));
    prints.push(last.fingerprint(Some("DEMO-1"), &Declarations::default()));
    for text in [
        "Kind: refactor",
        "Changes-Tests: a why",
        "Changes-Tests: a other",
    ] {
        prints.push(last.fingerprint(None, &Declarations::read([text])));
    }
    assert_eq!(
        prints
            .iter()
            .collect::<std::collections::HashSet<_>>()
            .len(),
        prints.len()
    );
}

#[test]
#[cfg(unix)]
fn every_kind_of_entry_is_read() {
    use std::os::unix::ffi::OsStrExt;
    let repo = Scratch::with(&[
        ("was-file", "x\n"),
        ("was-folder/a", "y\n"),
        ("old.txt", &numbered(|_| None)),
    ]);
    repo.branch("pr")
        .git(&["rm", "-rq", "was-file", "was-folder"]);
    repo.git(&["mv", "old.txt", "new [1].txt"]);
    repo.write("was-file/inner", "i\n")
        .write("was-folder", "f\n")
        .write(".gitattributes", "* binary\n");
    repo.write(std::ffi::OsStr::from_bytes(b"caf\xe9.txt"), "latin\r\n");
    repo.write(
        "wide.txt",
        "\u{feff}one\r\ntwo\r\n"
            .encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect::<Vec<_>>(),
    );
    repo.write("huge.txt", vec![b'a'; 9 << 20])
        .write("image.png", b"\x89PNG\0");
    std::os::unix::fs::symlink("/etc/passwd", repo.path().join("link")).unwrap();
    repo.git(&["add", "-A"]);
    repo.git(&[
        "update-index",
        "--add",
        "--cacheinfo",
        &format!("160000,{},module", "1".repeat(40)),
    ]);
    repo.git(&["commit", "-m", "All"]);

    let change = change(&repo, "main", "pr");
    let added = |path| {
        change
            .file(path)
            .unwrap()
            .added()
            .map(|line| line.text.clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(added("caf\\xe9.txt"), ["latin"]);
    assert_eq!(added("wide.txt"), ["one", "two"]);
    assert_eq!(added("link"), ["/etc/passwd"]);
    assert_eq!(
        (added("was-file/inner"), added("was-folder")),
        (vec!["i".into()], vec!["f".into()])
    );
    assert!(
        ["was-file", "was-folder/a"]
            .iter()
            .all(|path| change.file(path).unwrap().new.is_none())
    );
    assert_eq!(change.file("old.txt").unwrap().path(), "new [1].txt");
    let content = |path| change.file(path).unwrap().content.clone();
    assert!(matches!(
        (content("module"), content("huge.txt"), content("image.png")),
        (Content::Submodule, Content::TooLarge, Content::Binary)
    ));
    yoke!(&repo).run(&["check"]).exits(0);
}

#[test]
fn a_tree_that_names_billions_of_files_is_refused() {
    let repo = Scratch::with(&[]);
    let git = git2::Repository::open(repo.path()).unwrap();
    let (mut id, mut mode) = (git.blob(b"x").unwrap(), 0o100644);
    for _ in 0..10 {
        let mut tree = git.treebuilder(None).unwrap();
        for name in 0..10 {
            tree.insert(format!("n{name}"), id, mode).unwrap();
        }
        (id, mode) = (tree.write().unwrap(), 0o040000);
    }
    let bomb = repo.git(&["commit-tree", "-p", "main", "-m", "Bomb", &id.to_string()]);
    yoke!(&repo)
        .run(&["check", "--head", &bomb])
        .exits(2)
        .says("split the change");
}

#[test]
fn what_cannot_be_compared_is_never_a_pass() {
    let repo = Scratch::with(&[]);
    repo.git(&["switch", "--orphan", "apart"]);
    repo.commit_files("Apart", &[("a", "a\n")]);
    yoke!(&repo)
        .run(&["check"])
        .exits(2)
        .says("share no history");
    yoke!(&repo)
        .run(&["check", "--base", "nope"])
        .exits(2)
        .says("`nope` names no commit");
    yoke!(&Scratch::folder())
        .run(&["check"])
        .exits(2)
        .says("not in a git repository");
}

/// A clone of a repository's branch `change`, whose middle commit holds a key.
fn clone_with(flag: &str) -> (Scratch, Scratch) {
    let (origin, clone) = (Scratch::with(&[("a", "1\n")]), Scratch::folder());
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    origin
        .branch("change")
        .commit_files("Leak", &[("a", &yoke_testkit::live_key())]);
    origin.commit_files("Hide", &[("a", "3\n")]);
    let url = format!("file://{}", origin.switch("main").path().display());
    clone.git(&["clone", "-q", flag, "-b", "change", &url, "."]);
    (origin, clone)
}

#[test]
fn a_shallow_checkout_is_told_the_real_remedy_at_once() {
    let (_origin, clone) = clone_with("--depth=1");
    for args in [
        &["check"][..],
        &["check", "--base", "origin/main"],
        &["loop"],
    ] {
        yoke!(&clone).run(args).exits(2).says("`fetch-depth: 0`");
    }
    clone.git(&["remote", "set-branches", "origin", "*"]);
    clone.git(&["fetch", "-q", "--unshallow"]);
    yoke!(&clone).run(&["check"]).exits(1).says("secret/");
}

#[test]
fn a_partial_clone_fetches_what_it_lacks_and_is_no_pass_if_it_cannot() {
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let (_origin, clone) = clone_with(filter);
        yoke!(&clone).run(&["check"]).exits(1).says("secret/");
        let (origin, clone) = clone_with(filter);
        drop(origin);
        yoke!(&clone)
            .run(&["check"])
            .exits(2)
            .says("`git fetch` failed");
    }
}
