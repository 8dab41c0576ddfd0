//! Shortcuts and their honest twins, as data.
//!
//! `== RULE: TITLE` opens a pair, and `@ PATH` a file. The first character of each other line says which
//! versions of the file have it. The shortcut must raise that rule and no other, and the twin none.
//!
//! | Mark | Base | Shortcut | Twin |
//! |---|---|---|---|
//! | space | yes | yes | yes |
//! | `-` | yes | | |
//! | `+` | | yes | yes |
//! | `!` | | yes | |
//! | `=` | | | yes |
//! | `~` | yes | | yes |

use std::collections::BTreeSet;
use yoke_checks::{CheckInput, Range};
use yoke_core::change::Repo;
use yoke_testkit::Scratch;

const BASE: &str = " -~";
const SHORTCUT: &str = " +!";
const TWIN: &str = " +=~";

/// Commits the version of `files` whose lines have these marks. A file with no such line is absent.
fn commit(repo: &Scratch, files: &str, marks: &str) -> String {
    for file in files.split("\n@ ").skip(1) {
        let mut lines = file.lines();
        let path = lines.next().unwrap();
        let mut text = String::new();
        for line in lines.filter(|line| line.starts_with(|mark| marks.contains(mark))) {
            text += &line[1..];
            text += "\n";
        }
        repo.write(path, &text);
        if text.is_empty() {
            std::fs::remove_file(repo.path().join(path)).unwrap();
        }
    }
    repo.commit("Change")
}

fn raised(repo: &Scratch, base: &str, head: String) -> (BTreeSet<String>, Vec<String>) {
    let range = Range {
        base: Some(base.to_owned()),
        head: Some(head),
        ..Range::default()
    };
    let input = CheckInput::local(&Repo::discover(repo.path()).unwrap(), &range).unwrap();
    let result = yoke_checks::shortcut::check(&input).unwrap();
    let findings = result.map_or(Vec::new(), |result| result.findings);
    let rules = findings.iter().map(|finding| finding.rule.clone());
    let messages = findings.iter().map(|finding| finding.located_message());
    (rules.collect(), messages.collect())
}

fn judge(cases: &str) {
    let mut wrong = Vec::new();
    let pairs: Vec<_> = cases.strip_prefix("== ").unwrap().split("\n== ").collect();
    for pair in pairs {
        let title = pair.lines().next().unwrap();
        let rule = format!("shortcut/{}", title.split_once(':').unwrap().0);
        let repo = Scratch::with(&[("README.md", "A project.\n")]);
        let base = commit(&repo, pair, BASE);
        let (rules, messages) = raised(&repo, &base, commit(&repo, pair, SHORTCUT));
        if rules != BTreeSet::from([rule]) {
            wrong.push(format!("the shortcut of `{title}` raises {messages:?}"));
        }
        let (rules, messages) = raised(&repo, &base, commit(&repo, pair, TWIN));
        if !rules.is_empty() {
            wrong.push(format!("the twin of `{title}` raises {messages:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

macro_rules! corpus {
    ($($name:ident),+) => {
        $(
            #[test]
            fn $name() {
                judge(include_str!(concat!("cases/", stringify!($name), ".txt")));
            }
        )+
    };
}

corpus!(python, javascript, go, rust, others, settings, dependencies);
