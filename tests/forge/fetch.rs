//! Fetching only the commits that are needed, and always enough of them.

use crate::support::*;
use git2::{Oid, Repository, Signature, Time};
use std::collections::BTreeSet;
use yoke_core::change::{Change, Repo};
use yoke_forge::Forge;
use yoke_testkit::github::{Fault, GitHub, Hub, Method, When};
use yoke_testkit::http::Response;

/// Writes commits straight into the stand-in's repository.
struct History(Repository, i64);

impl History {
    fn of(hub: &Hub) -> (Self, Oid) {
        (
            Self(Repository::open_bare(hub.git_dir()).unwrap(), 1_700_000_000),
            oid(&hub.tip("main").unwrap()),
        )
    }

    fn add(&mut self, parents: &[Oid]) -> Oid {
        self.1 += 1;
        let mut tree = self.0.treebuilder(None).unwrap();
        tree.insert(
            "file",
            self.0
                .blob(format!("{}\n", self.1).repeat(50).as_bytes())
                .unwrap(),
            0o100644,
        )
        .unwrap();
        let tree = self.0.find_tree(tree.write().unwrap()).unwrap();
        let who =
            Signature::new("Someone", "someone@example.invalid", &Time::new(self.1, 0)).unwrap();
        let parents: Vec<_> = parents
            .iter()
            .map(|id| self.0.find_commit(*id).unwrap())
            .collect();
        self.0
            .commit(None, &who, &who, "Work", &tree, &Vec::from_iter(&parents))
            .unwrap()
    }

    fn line(&mut self, from: Oid, length: usize) -> Oid {
        (0..length).fold(from, |tip, _| self.add(&[tip]))
    }
}

/// The commits and merge bases of a range.
fn range(git: &Repository, base: Oid, head: Oid) -> [BTreeSet<Oid>; 2] {
    let mut walk = git.revwalk().unwrap();
    walk.push(head).unwrap();
    walk.hide(base).unwrap();
    [
        walk.map(Result::unwrap).collect(),
        git.merge_bases(base, head)
            .map(|bases| bases.iter().copied().collect())
            .unwrap_or_default(),
    ]
}

/// Reads every file of these commits and of their parents.
fn read_all(repo: &Repo, commits: &BTreeSet<Oid>) {
    let mut all = commits.clone();
    for commit in commits {
        all.extend(repo.commit(*commit).unwrap().parents);
    }
    let mut entries = Vec::new();
    for commit in all {
        let deltas = repo.deltas(None, commit).unwrap();
        entries.extend(deltas.into_iter().filter_map(|delta| delta.new));
    }
    repo.prefetch(&entries).unwrap();
    for entry in entries {
        repo.blob(&entry.path, entry.id, usize::MAX).unwrap();
    }
}

#[track_caller]
fn assert_fetches_true_range(forge: &dyn Forge, history: &History, base: Oid, head: Oid) {
    forge.fetch_range(None, base, head).unwrap();
    let found = range(&forge.repo().git(), base, head);
    assert_eq!(found, range(&history.0, base, head));
    read_all(forge.repo(), &found[0]);
}

/// A server that has `filter`, and one that has not.
fn both_servers() -> [GitHub; 2] {
    let servers = [GitHub::start(&[]), GitHub::start(&[])];
    servers[1].switch_filter_off();
    servers
}

#[test]
fn a_long_past_is_left_behind() {
    // The greeting, the tips, and then two packs. With `filter` there are five: the tip's folders,
    // the commits of either side, the head's folders, and the files.
    for (hub, requests) in both_servers().into_iter().zip([7, 4]) {
        let (mut history, root) = History::of(&hub);
        let old = history.line(root, 200);
        let fork = history.line(old, 20);
        let (base, head) = (history.line(fork, 3), history.line(fork, 2));
        hub.set_branch("main", &base.to_string());
        let forge = connect(&hub);
        assert_eq!(
            forge
                .fetch_branches(&["main", "mai", "yoke/state"])
                .unwrap(),
            [("main".to_owned(), base)].into()
        );
        assert!(forge.repo().commit(fork).is_err());
        assert_fetches_true_range(&*forge, &history, base, head);
        assert!(forge.repo().commit(old).is_err());
        assert_eq!(hub.take_log().len(), requests);
        forge.fetch_range(None, base, head).unwrap();
        assert!(hub.take_log().is_empty());
    }
}

#[test]
fn history_is_deepened_on_either_side() {
    for hub in both_servers() {
        let (mut history, root) = History::of(&hub);
        let fork = history.line(root, 30);
        let (near, far) = (history.line(fork, 1), history.line(fork, 300));
        for (base, head) in [
            (near, far),
            (far, near),
            (far, fork),
            (fork, far),
            (far, far),
        ] {
            assert_fetches_true_range(&*connect(&hub), &history, base, head);
        }
    }
}

#[test]
fn an_early_common_ancestor_is_not_taken_for_the_merge_base() {
    for hub in both_servers() {
        let (mut history, root) = History::of(&hub);
        // The base reaches `early` in one step, and `late` only by a long way round.
        let early = history.line(root, 1);
        let late = history.line(early, 2);
        let long_way = history.line(late, 100);
        let (base, head) = (history.add(&[early, long_way]), history.line(late, 1));
        let forge = connect(&hub);
        assert_fetches_true_range(&*forge, &history, base, head);
        assert_eq!(forge.repo().merge_base(base, head).unwrap(), Some(late));
    }
}

#[test]
fn unrelated_histories_are_called_so_and_not_shallow() {
    for hub in both_servers() {
        let (mut history, root) = History::of(&hub);
        let (base, orphan) = (history.line(root, 40), history.add(&[]));
        let forge = connect(&hub);
        forge.fetch_range(None, base, orphan).unwrap();
        fails(
            Change::between(forge.repo(), base, orphan),
            "branch from the base",
        );
    }
}

#[test]
fn random_histories_give_the_same_ranges_as_the_whole_repository() {
    for (seed, hub) in (0..12).flat_map(|seed| both_servers().map(|hub| (seed, hub))) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut history, root) = History::of(&hub);
        let (mut tips, mut all) = ([root; 4], Vec::new());
        for _ in 0..60 {
            let (one, other) = (random.usize(..4), random.usize(..4));
            tips[one] = match random.u8(..20) {
                0 => history.add(&[]),
                1..6 if tips[one] != tips[other] => history.add(&[tips[one], tips[other]]),
                6 | 7 => tips[other],
                _ => history.line(tips[one], random.usize(1..12)),
            };
            all.push(tips[one]);
        }
        // One client serves several ranges, as in a sweep, and branch tips in between.
        let forge = connect(&hub);
        for _ in 0..4 {
            let [base, head, moved] = [0; 3].map(|_| all[random.usize(20..all.len())]);
            assert_fetches_true_range(&*forge, &history, base, head);
            hub.set_branch("main", &moved.to_string());
            assert_eq!(tip(&*forge, "main"), Some(moved));
            assert_eq!(
                range(&forge.repo().git(), base, head),
                range(&history.0, base, head),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_branch_that_left_long_ago_and_merged_lately_does_not_bring_the_past_along() {
    let hub = GitHub::start(&[]);
    let (mut history, root) = History::of(&hub);
    let early = history.line(root, 5);
    let old = history.line(early, 100);
    let fork = history.line(old, 5);
    let (side, taken_in) = (history.line(early, 2), history.line(fork, 3));
    // One parent of each merge stays behind, and must not hide the other.
    let merge = history.add(&[taken_in, side]);
    let base = history.add(&[old, merge]);
    let own = history.line(fork, 1);
    let head = history.add(&[own, taken_in]);
    let forge = connect(&hub);
    assert_fetches_true_range(&*forge, &history, base, head);
    assert_eq!(forge.repo().merge_base(base, head).unwrap(), Some(taken_in));
    assert!(forge.repo().commit(old).is_err());
}

#[test]
fn dates_that_run_backwards_give_the_true_range() {
    for hub in both_servers() {
        let (mut history, root) = History::of(&hub);
        let fork = history.line(root, 20);
        let head = history.line(fork, 2);
        // The server's own walk gives up on the base's side, and sends much as the head's own.
        history.1 -= 100_000;
        let base = history.line(fork, 30);
        let forge = connect(&hub);
        forge.fetch_range(None, base, head).unwrap();
        assert!(forge.repo().try_contains(base, fork).unwrap());
        assert_eq!(forge.repo().merge_base(base, head).unwrap(), Some(fork));
    }
}

#[test]
fn a_file_is_fetched_when_it_is_read_on_any_thread_or_with_others_ahead_of_that() {
    let hub = GitHub::start(&[("a", "1"), ("dir/b", "2"), ("dir/c", "3"), ("d", "4")]);
    let forge = connect(&hub);
    let files = forge
        .repo()
        .snapshot(tip(&*forge, "main").unwrap())
        .unwrap();
    hub.take_log();
    assert_eq!(files.walk("dir").unwrap(), ["dir/b", "dir/c"]);
    assert_eq!(files.text("absent").unwrap(), None);
    // A commit that is gone, such as an earlier head, does not stop the run.
    fails(forge.repo().snapshot(oid(&"1".repeat(40))), "is missing");
    forge.repo().ensure_all_was_fetched().unwrap();
    assert_eq!(hub.take_log().len(), 0);

    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_eq!(files.text("a").unwrap().unwrap(), "1"));
        }
    });
    assert_eq!(hub.take_log().len(), 1);

    files.prefetch(["dir/b", "dir/c", "dir", "absent"]).unwrap();
    assert_eq!(files.text("dir/b").unwrap().unwrap(), "2");
    assert_eq!(files.text("dir/c").unwrap().unwrap(), "3");
    assert_eq!(hub.take_log().len(), 1);
}

#[test]
fn a_file_that_does_not_come_is_an_error_and_nothing_is_committed_after_it() {
    let empty_pack = [
        &b"000dpackfile\n0025\x01PACK\0\0\0\x02\0\0\0\0"[..],
        oid("029d08823bd8a8eab510ad6ac75c823cfd3ed31e").as_bytes(),
        b"0000",
    ]
    .concat();
    for (fault, words) in [
        (Fault::Fail(404), "HTTP 404"),
        (Fault::Reply(Response::new(200, empty_pack)), "did not send"),
    ] {
        let hub = GitHub::start(&[("a", "1")]);
        let forge = connect(&hub);
        let main = tip(&*forge, "main").unwrap();
        let files = forge.repo().snapshot(main).unwrap();
        hub.on(When::next("POST", "git-upload-pack"), fault);
        fails(files.text("a"), words);
        fails(forge.repo().ensure_all_was_fetched(), words);
        fails(commit(&*forge, "main", Some(main), &[("a", b"2")]), words);
        assert_eq!(tip(&*forge, "main"), Some(main));

        forge.repo().forget_failed_fetch();
        assert_eq!(files.text("a").unwrap().unwrap(), "1");
    }
}

#[test]
fn a_forks_head_and_a_deleted_branch_can_be_fetched() {
    let hub = with_pull();
    hub.push("eve:fix", "Fork", &[("b.txt", "b\n")]);
    hub.open("eve", "eve:fix", "Fork");
    hub.merge(1, "olga", Method::Squash).unwrap();
    hub.delete_branch("work");
    let forge = connect(&hub);
    let base = tip(&*forge, "main").unwrap();
    for (number, path) in [(1, "a.txt"), (2, "b.txt")] {
        let head = oid(&hub.head(number));
        forge.fetch_range(Some(number), base, head).unwrap();
        assert_eq!(
            Vec::from_iter(Change::between(forge.repo(), base, head).unwrap().paths()),
            [path]
        );
    }
    fails(
        forge.fetch_range(None, base, oid(&"1".repeat(40))),
        "not our ref",
    );
    fails(forge.fetch_branches(&["a\nb"]), "not a valid branch name");
}

#[test]
fn a_reply_that_is_cut_short_or_damaged_is_fetched_again() {
    let hub = with_pull();
    let cut_list = (0, &b""[..]);
    let cut_pack = (1, &b"000dpackfile\n0011\x01PACK\0\0\0\x02\0\0\0\x03"[..]);
    let bad_pack = (
        1,
        &b"000dpackfile\n0011\x01PACK\0\0\0\x02\0\0\0\x030000"[..],
    );
    for (skip, reply) in [cut_list, cut_pack, bad_pack, (1, b"0000"), (1, b"<html>")] {
        hub.on(
            When::next("POST", "git-upload-pack").skip(skip),
            Fault::Reply(Response::new(200, reply)),
        );
        let forge = connect(&hub);
        assert!(file(&*forge, tip(&*forge, "main").unwrap(), "README.md").is_some());
        assert_eq!(hub.heal(), 0);
    }
}

#[test]
fn the_repository_holds_no_token_and_is_removed() {
    let hub = with_pull();
    let token = hub.token();
    let forge = connect_as(&hub, &token);
    forge
        .fetch_range(Some(1), tip(&*forge, "main").unwrap(), oid(&hub.head(1)))
        .unwrap();
    let folder = forge.repo().git().path().to_owned();
    let entries = ignore::WalkBuilder::new(&folder)
        .standard_filters(false)
        .build()
        .map(Result::unwrap);
    let files: Vec<_> = entries
        .filter_map(|entry| std::fs::read(entry.path()).ok())
        .collect();
    assert!(
        files.len() > 3
            && !files
                .iter()
                .any(|bytes| String::from_utf8_lossy(bytes).contains(&token))
    );
    assert!(
        !hub.log()
            .iter()
            .any(|request| request.target.contains(&token))
    );
    drop(forge);
    assert!(!folder.exists());
}
