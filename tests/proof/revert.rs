//! A revert needs no RED and may take its tests along, so it must be one to the byte.

use crate::support::{SHOP, prove};
use yoke_testkit::Scratch;

const BEFORE: &str = "price() { echo 10; }\na=1\nb=2\nc=3\nd=4\nrate=1\n";
const AFTER: &str = "price() { echo 10; }\na=1\nb=2\nc=3\nd=4\nrate=2\n";

/// A branch of a shop in which one commit set the rate and `later` followed, with that commit's id.
fn shop_with_rate(later: &[(&str, &str)]) -> (Scratch, String) {
    let repo = Scratch::with(&[SHOP[0], SHOP[1], SHOP[3], ("src/shop.sh", BEFORE)]);
    let test = ("tests/rate.sh", ". src/shop.sh; [ $rate = 2 ]\n");
    repo.commit_files("Set the rate", &[("src/shop.sh", AFTER), test]);
    let id = repo.git(&["rev-parse", "HEAD"]).trim().to_owned();
    repo.commit_files("Go on", later);
    repo.branch("change");
    (repo, id)
}

#[test]
fn a_revert_counts_though_the_file_has_changed_since() {
    let (repo, id) = shop_with_rate(&[("src/shop.sh", &AFTER.replace("a=1", "a=7"))]);
    repo.git(&["revert", "--no-edit", &id]);
    prove(&repo).exits(0).says("it reverts earlier commits");
}

#[test]
fn the_same_lines_in_another_order_file_or_encoding_are_no_revert() {
    let reordered = BEFORE.replace("a=1\nb=2", "b=2\na=1");
    let without = BEFORE.replace("rate=1\n", "");
    for files in [
        &[("src/shop.sh", &*reordered)][..],
        &[("src/shop.sh", &without), ("src/other.sh", "rate=1\n")],
        &[("src/shop.sh", BEFORE), ("src/blob", "\0\u{1}")],
    ] {
        let (repo, id) = shop_with_rate(&[("notes.txt", "Hello")]);
        repo.git(&["rm", "-q", "tests/rate.sh"]);
        repo.commit_files(&format!("Revert\n\nThis reverts commit {id}."), files);
        let ran = prove(&repo).exits(1).never_says("reverts");
        assert!(ran.rules().contains(&"error tdd/test-changed".into()));
    }
}
