//! `yoke secrets --history`.

use crate::support::{live_at, places, secrets};
use yoke_testkit::{Scratch, git, live_key};

#[test]
fn every_ref_is_scanned_and_a_key_is_reported_where_it_came_in() {
    let (repo, key) = (Scratch::with(&[]), live_key());
    let leak = repo.commit_files("Add", &[("a", &key)]);
    repo.commit_files("Edit", &[("a", &format!("\n{key}"))]);
    repo.commit_files("Remove", &[("a", "")]);
    repo.branch("side")
        .commit_files(&live_key(), &[("b", &live_key())]);
    repo.switch("main")
        .git(&["tag", "-a", "v1", "-m", &live_key()]);
    secrets(&repo, &[]).exits(0);
    let ran = secrets(&repo, &["--history"])
        .says("message of commit")
        .says("message of tag `v1`");
    let mut found = places(&ran);
    found.sort();
    assert_eq!(found, [":0", ":0", "a:1", "b:1"].map(live_at));
    assert_eq!(
        ran.findings()
            .iter()
            .find(|finding| finding["path"] == "a")
            .unwrap()["commit"],
        leak
    );
}

#[test]
fn a_blob_is_scanned_once_and_reported_under_each_name() {
    let key = live_key();
    let ran = secrets(&Scratch::with(&[("a", &key), ("b", &key)]), &["--history"])
        .says("Scanned 2 blobs in 1 commit.");
    assert_eq!(places(&ran), [live_at("a:1"), live_at("b:1")]);
}

#[test]
fn shards_share_out_the_findings_exactly() {
    let repo = Scratch::with(&[]);
    for number in 0..24 {
        repo.write(number.to_string(), live_key());
    }
    repo.commit(&live_key());
    let shards = ["1/3", "2/3", "3/3"]
        .map(|shard| places(&secrets(&repo, &["--history", "--shard", shard])));
    let (mut joined, mut whole) = (shards.concat(), places(&secrets(&repo, &["--history"])));
    joined.sort();
    whole.sort();
    assert!(
        joined == whole && whole.len() == 25 && shards.iter().all(|shard| shard.len() < 25),
        "{shards:#?}"
    );
    secrets(&repo, &["--history", "--shard", "0/3"])
        .exits(2)
        .says("I from 1 to N");
}

#[test]
fn a_bare_clone_is_scanned_and_a_shallow_one_is_not_called_clean() {
    let (repo, clones) = (Scratch::with(&[("a", &live_key())]), Scratch::folder());
    repo.commit_files("Remove", &[("a", "")]);
    let url = format!("file://{}", repo.path().display());
    git(clones.path(), &["clone", "-q", "--bare", &url, "bare"]);
    git(
        clones.path(),
        &["clone", "-q", "--depth=1", &url, "shallow"],
    );
    assert_eq!(
        places(&secrets(&clones, &["--history", "bare"])),
        [live_at("a:1")]
    );
    secrets(&clones, &["--history", "shallow"])
        .exits(1)
        .says("git fetch --unshallow");
}

#[test]
fn a_blob_or_a_tree_that_only_a_tag_reaches_is_scanned() {
    let repo = Scratch::with(&[]);
    repo.git(&["tag", "light"]);
    for (content, tag, expected) in [
        ("nothing".to_owned(), "clean", vec![]),
        (live_key(), "key", vec![live_at("refs/tags/key:1")]),
    ] {
        let blob = repo
            .write("loose", content)
            .git(&["hash-object", "-w", "loose"]);
        repo.git(&["tag", tag, blob.trim()]);
        assert_eq!(places(&secrets(&repo, &["--history"])), expected);
    }
    repo.git(&["tag", "-d", "key"]);
    repo.git(&["add", "loose"]);
    let tree = repo.git(&["write-tree"]);
    repo.git(&["tag", "-a", "-m", "Snapshot", "tree", tree.trim()]);
    assert_eq!(
        places(&secrets(&repo, &["--history"])),
        [live_at("loose:1")]
    );
}
