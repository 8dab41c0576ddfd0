//! Takes a change that bounces, and damages any one thing that `yoke check` reads. It must never pass.

use std::path::{Path, PathBuf};
use yoke_testkit::cloverleaf::{RFC, borrowed, rfc, task, tree};
use yoke_testkit::shell::SHOP;
use yoke_testkit::{Scratch, live_key, yoke};

/// A change with one reason to bounce, so that losing that reason would show as a pass.
struct Bouncing {
    rule: &'static str,
    repo: Scratch,
    /// The base's files on which the bounce rests.
    rests_on: &'static [&'static str],
}

fn bouncing_changes() -> Vec<Bouncing> {
    let plans = tree(&[
        rfc(RFC, "approved"),
        task("DEMO-001", &["src/"]),
        task("DEMO-002", &["other/"]),
    ]);
    let strays = Scratch::with(&borrowed(&plans));
    strays
        .branch("cloverleaf/DEMO-001")
        .commit_files("Stray", &[("other/b.txt", "mine\n")]);

    let leaks = Scratch::with(&[]);
    leaks
        .branch("leak")
        .commit_files("Leak", &[("config/app.env", &live_key())]);
    leaks.commit_files("Take it out", &[("config/app.env", "\n")]);

    let untested = Scratch::with(&SHOP);
    let functions: String = (0..20)
        .map(|n| format!("rate{n}() {{ echo {n}; }}\n"))
        .collect();
    untested
        .branch("rates")
        .commit_files("Add rates", &[("src/rates.sh", &functions)]);

    let unplanned = Scratch::with(&[(".yoke/gate.yaml", "work: {required: true}\n")]);
    unplanned
        .branch("whim")
        .commit_files("Add", &[("src/a.txt", "a\n")]);

    vec![
        Bouncing {
            rule: "scope/",
            repo: strays,
            rests_on: &[
                ".cloverleaf/tasks/DEMO-001.json",
                ".cloverleaf/tasks/DEMO-002.json",
            ],
        },
        Bouncing {
            rule: "secret/",
            repo: leaks,
            rests_on: &[],
        },
        Bouncing {
            rule: "tdd/untested",
            repo: untested,
            rests_on: &[".forgeplan/tdd/stack.json"],
        },
        Bouncing {
            rule: "work/",
            repo: unplanned,
            rests_on: &[".yoke/gate.yaml"],
        },
    ]
}

impl Bouncing {
    /// Only a run can show that source is untested.
    fn judge(&self) -> yoke_testkit::Ran {
        match self.rule {
            "tdd/untested" => yoke!(&self.repo).run(&["tdd", "prove"]),
            _ => yoke!(&self.repo).run(&["check"]),
        }
    }

    fn bounces(&self) {
        self.judge().exits(1).says(self.rule);
    }

    fn does_not_pass(&self, damage: &str) {
        let ran = self.judge();
        assert!(
            matches!(ran.code, 1 | 2),
            "{} passed with {damage}:\n{}",
            self.rule,
            ran.text()
        );
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .build();
    let paths = walk.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).collect()
}

/// `whole` cut short at a random place, and with a byte there that no text holds.
fn damaged(whole: &[u8], random: &mut fastrand::Rng) -> [(&'static str, Vec<u8>); 2] {
    // The last bytes are spared, since a line end or a checksum there adds nothing to what is read.
    let at = random.usize(1..whole.len() - 8);
    [
        ("cut short", whole[..at].to_vec()),
        (
            "garbled",
            [&whole[..at], b"\xff", &whole[at + 1..]].concat(),
        ),
    ]
}

#[test]
fn no_missing_or_damaged_git_object_turns_a_bounce_into_a_pass() {
    let mut random = fastrand::Rng::with_seed(13);
    for change in bouncing_changes() {
        change.bounces();
        let objects = files_under(&change.repo.path().join(".git/objects"));
        assert!(objects.len() >= 6);
        for object in objects {
            let whole = std::fs::read(&object).unwrap();
            std::fs::remove_file(&object).unwrap();
            change.does_not_pass(&format!("{} missing", object.display()));
            for (damage, bytes) in damaged(&whole, &mut random) {
                std::fs::write(&object, bytes).unwrap();
                change.does_not_pass(&format!("{} {damage}", object.display()));
            }
            std::fs::write(&object, whole).unwrap();
        }
        change.bounces();
    }
}

#[test]
fn no_unreadable_file_on_the_base_turns_a_bounce_into_a_pass() {
    let mut random = fastrand::Rng::with_seed(13);
    for change in bouncing_changes() {
        let repo = &change.repo;
        let branch = repo.git(&["branch", "--show-current"]);
        for path in change.rests_on {
            let whole = repo.read(path).into_bytes();
            for _ in 0..3 {
                for (damage, bytes) in damaged(&whole, &mut random) {
                    repo.switch("main").write(path, &bytes).commit("Damage");
                    repo.switch(&branch);
                    change.does_not_pass(&format!("{path} {damage}: {}", bytes.escape_ascii()));
                }
            }
            repo.switch("main").git(&["rm", "-q", path]);
            repo.commit_files("Put a folder there", &[(&format!("{path}/inside"), "x")]);
            repo.switch(&branch);
            change.does_not_pass(&format!("a folder in place of {path}"));

            repo.switch("main").git(&["rm", "-rq", path]);
            repo.write(path, &whole).commit("Restore");
            repo.switch(&branch);
            change.bounces();
        }
    }
}
