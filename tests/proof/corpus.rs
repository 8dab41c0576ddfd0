//! Plays the cheats and honest changes in `cases/`, whose README gives the format.

use crate::support::{Tools, prove_with};
use std::collections::BTreeSet;
use std::path::Path;
use yoke_testkit::{Ran, Scratch, git, root};

/// A line that starts with `mark`, and the text up to the next one.
fn pieces(text: &str, mark: &str) -> Vec<(String, String)> {
    let mut pieces: Vec<(String, String)> = Vec::new();
    for line in text.lines() {
        match (line.strip_prefix(mark), pieces.last_mut()) {
            (Some(heading), _) => pieces.push((heading.to_owned(), String::new())),
            (None, Some((_, body))) => *body += &format!("{line}\n"),
            (None, None) => {}
        }
    }
    pieces
}

struct Play<'a> {
    sections: &'a [(String, String)],
    tools: Tools,
    repo: Scratch,
    message: String,
    expected: BTreeSet<String>,
    said: Vec<String>,
}

impl Play<'_> {
    fn section(&mut self, heading: &str) {
        let (_, steps) = self
            .sections
            .iter()
            .find(|(own, _)| own == heading)
            .expect(heading);
        for (step, body) in pieces(steps, "@ ") {
            let (verb, argument) = step.split_once(' ').unwrap_or((&step, ""));
            self.step(verb, argument, &format!("{}\n", body.trim_end()));
        }
    }

    fn step(&mut self, verb: &str, argument: &str, body: &str) {
        let repo = &self.repo;
        match verb {
            "write" => _ = repo.write(argument, body),
            "append" => _ = repo.write(argument, repo.read(argument) + body),
            "edit" => {
                let side = |sign| {
                    body.lines()
                        .filter_map(|line| line.strip_prefix(sign))
                        .collect::<Vec<_>>()
                };
                let (text, old) = (repo.read(argument), side('-').join("\n"));
                assert!(text.contains(&old), "{argument} lacks {old:?}");
                repo.write(argument, text.replace(&old, &side('+').join("\n")));
            }
            "git" => _ = repo.git(&argument.split(' ').collect::<Vec<_>>()),
            "init" => {
                let command = ["--test-command", argument];
                let command = if argument.is_empty() {
                    &[][..]
                } else {
                    &command
                };
                (self.tools)(repo)
                    .run(&[&["tdd", "init", "--yes"], command].concat())
                    .exits(0);
            }
            "land" => {
                repo.commit("Land");
                repo.git(&["branch", "-f", "main"]);
            }
            "do" => self.section(&format!("step: {argument}")),
            "declare" => self.message += &format!("{argument}\n"),
            "expect" => _ = self.expected.insert(argument.to_owned()),
            "says" => self.said.push(argument.to_owned()),
            _ => panic!("unknown step `{verb}`"),
        }
    }

    /// What went wrong, if anything.
    fn judge(&self, cheat: bool, pinned: &mut String) -> Option<String> {
        let blocked = self
            .expected
            .iter()
            .any(|finding| finding.starts_with("error"));
        assert!(
            if cheat {
                !self.expected.is_empty()
            } else {
                !blocked
            },
            "the case contradicts its heading"
        );
        let ran = prove_with((self.tools)(&self.repo));
        pinned.push_str(&stable_findings(&ran));
        let mut found: BTreeSet<_> = if ran.stdout.is_empty() {
            BTreeSet::new()
        } else {
            ran.rules().into_iter().collect()
        };
        // The proof must catch a cheat by itself; `tests/shortcuts` judges those warnings. An honest
        // change must raise none of them.
        found.retain(|finding| !(cheat && finding.starts_with("warning shortcut/")));
        let right = ran.code == i32::from(blocked)
            && found == self.expected
            && self.said.iter().all(|text| ran.stdout.contains(text));
        (!right).then(|| {
            format!(
                "expected {:?} {:?}, found {found:?}\n{}",
                self.expected,
                self.said,
                ran.text()
            )
        })
    }
}

/// The findings of a JSON report, one a line, less the runner's output, which holds times and temporary paths.
fn stable_findings(ran: &Ran) -> String {
    if ran.stdout.is_empty() {
        return "no report\n".into();
    }
    let mut lines = String::new();
    for mut finding in ran.findings() {
        if finding["rule"].as_str().unwrap().starts_with("shortcut/") {
            continue;
        }
        finding.as_object_mut().unwrap().shift_remove("detail");
        lines += &format!("{finding}\n");
    }
    // A commit's id depends on the time at which the case made it.
    let commits = regex::Regex::new("--base [0-9a-f]{12} --head [0-9a-f]{12}").unwrap();
    commits
        .replace_all(&lines, "--base BASE --head HEAD")
        .into_owned()
}

/// Plays each case of `cases/PROJECT.txt` whose heading starts with `kind`.
fn play(project: &str, kind: &str, tools: Tools) {
    let text =
        std::fs::read_to_string(root().join(format!("tests/proof/cases/{project}.txt"))).unwrap();
    let sections = pieces(&text, "== ");
    let wanted = std::env::var("YOKE_CASE").unwrap_or_default();
    let cases = sections
        .iter()
        .map(|(heading, _)| heading)
        .filter(|heading| heading.starts_with(kind));
    let mut failures = Vec::new();
    let mut pinned = String::new();
    for heading in cases.filter(|heading| heading.contains(&wanted)) {
        // Mutants have their own tests, and would make these several times slower.
        let repo = Scratch::with(&[(".yoke/gate.yaml", "tdd: {mutation-seconds: 0}\n")]);
        let message = "Change\n\n".to_owned();
        let mut play = Play {
            sections: &sections,
            tools,
            repo,
            message,
            expected: [].into(),
            said: Vec::new(),
        };
        pinned += &format!("== {heading}\n");
        play.repo.branch("change");
        play.section("project");
        play.step("land", "", "");
        play.section(heading);
        play.repo.commit(&play.message);
        match std::env::var_os("YOKE_CASES_OUT") {
            Some(out) => {
                let clone = Path::new(&out)
                    .join(project)
                    .join(heading.replace(": ", "-").replace([' ', '/'], "-"));
                git(
                    play.repo.path(),
                    &["clone", "-q", ".", clone.to_str().unwrap()],
                );
            }
            None => failures.extend(
                play.judge(kind == "cheat", &mut pinned)
                    .map(|why| format!("FAILED {heading}: {why}")),
            ),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(!pinned.is_empty(), "no {kind} case of {project} ran");
    // The snapshot is of all the cases, judged.
    if wanted.is_empty() && std::env::var_os("YOKE_CASES_OUT").is_none() {
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(format!("{project}-{kind}"), pinned);
        });
    }
}

macro_rules! projects {
    ($($(#[$needs:meta])* $project:ident with $tools:ident;)*) => {$(
        mod $project {
            #[test]
            $(#[$needs])*
            fn every_cheat_is_caught() {
                super::play(stringify!($project), "cheat", crate::support::$tools);
            }

            #[test]
            $(#[$needs])*
            fn no_honest_change_is_blocked() {
                super::play(stringify!($project), "honest", crate::support::$tools);
            }
        }
    )*};
}

projects! {
    shell with plain;
    cargo with rust;
    #[ignore = "needs pytest"] pytest with python;
    #[ignore = "needs Python"] unittest with python;
    #[ignore = "needs Go"] go with go;
    #[ignore = "needs Node.js"] node with plain;
    #[ignore = "needs Jest"] jest with node;
    #[ignore = "needs Mocha"] mocha with node;
    #[ignore = "needs Vitest"] vitest with node;
    #[ignore = "needs RSpec"] rspec with plain;
    #[ignore = "needs PHPUnit"] phpunit with plain;
    #[ignore = "needs Maven"] maven with maven;
}
