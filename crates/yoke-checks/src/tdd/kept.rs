//! Judges the old tests: each that the head's source fails must still be there to say so.

use super::outline::Block;
use super::runs::{Judge, failed, locate, named, with_detail};
use super::survey::File;
use super::{Findings, excuses, old_and_new, unproven};
use yoke_core::domain::tdd::{State, Suite, Test};
use yoke_core::domain::text::{clip, one_line};
use yoke_core::domain::{Finding, Severity, Side, digest};

/// An old test that no longer holds.
struct Bent<'a> {
    test: &'a Test,
    old: Option<(&'a File<'a>, &'a Block)>,
}

impl<'a> Judge<'a> {
    /// Gives the names of the tests that it reported.
    pub(super) fn kept(&self, suite: &'a Suite, out: &mut Findings) -> Vec<String> {
        let bent = |test: &&Test| {
            failed(test.kept) && !failed(test.green) && test.green != Some(State::Flaky)
        };
        let explained = suite
            .tests
            .iter()
            .any(|test| failed(test.kept) || test.kept == Some(State::Flaky));
        let missing = match &suite.kept {
            Some(run) => run.failed > 0 && !explained,
            None => self.survey.kept().is_some(),
        };
        if missing {
            out.gaps.push(unproven("the KEPT run"));
        }
        let mut reported = Vec::new();
        for test in suite.tests.iter().filter(bent) {
            let files = self.files_of(test);
            let followed = (test.kept == Some(State::Missing))
                .then(|| self.survey.followed(&files))
                .flatten();
            if let Some(followed) = followed
                .filter(|_| test.green == Some(State::Passed) || test.green == Some(State::Absent))
            {
                let renames: Vec<_> = followed
                    .renames
                    .iter()
                    .take(10)
                    .map(|(old, new)| format!("`{old}` to `{new}`"))
                    .collect();
                if !renames.is_empty() {
                    let message = format!(
                        "The old tests follow a rename, {}, and check the same. Callers outside the repository must follow too.",
                        renames.join(", ")
                    );
                    out.findings.push(Finding::warning("tdd/renamed", message));
                }
                continue;
            }
            for bent in self.suspects(test, &files) {
                reported.extend(bent.old.map(|(_, block)| block.name.clone()));
                out.findings.push(self.changed(&bent));
            }
        }
        reported
    }

    /// The changed files that a failure may come from: the one that the runner names, else all.
    fn files_of(&self, test: &Test) -> Vec<&'a File<'a>> {
        let files = self.survey.files.iter().filter(|file| file.touches_tests());
        let named: Vec<_> = files
            .clone()
            .filter(|file| Some(&file.old.path) == test.file.as_ref())
            .collect();
        if named.is_empty() {
            files.collect()
        } else {
            named
        }
    }

    /// A unit that did not load names no test, so each of its tests that the change edited stands for it.
    fn suspects(&self, test: &'a Test, files: &[&'a File<'a>]) -> Vec<Bent<'a>> {
        let edited = files.iter().flat_map(|file| {
            file.disturbed()
                .into_iter()
                .map(move |block| (*file, block))
        });
        let survives = |old: &Block| self.survey.new_tests().any(|(_, new)| new.body == old.body);
        let edited: Vec<_> = edited
            .filter(|(_, block)| test.name.is_empty() && !survives(block))
            .collect();
        if edited.is_empty() {
            return vec![Bent {
                test,
                old: locate(self.survey.old_tests(), test),
            }];
        }
        edited
            .into_iter()
            .map(|old| Bent {
                test,
                old: Some(old),
            })
            .collect()
    }

    fn changed(&self, &Bent { test, old }: &Bent) -> Finding {
        let new = old.and_then(|(file, old)| {
            let same = |new: &&Block| new.name == old.name;
            file.fresh()
                .into_iter()
                .find(same)
                .or_else(|| file.new.outline.tests.iter().find(same))
        });
        let path = old
            .map(|(file, _)| file.old.path.clone())
            .or_else(|| test.file.clone());
        let own_name = old
            .map(|(_, block)| block.name.clone())
            .filter(|name| !name.is_empty());
        let subject = match &own_name {
            Some(name) if test.name.is_empty() => format!("`{}`", clip(name, 200)),
            _ => named(test),
        };
        let fate = match (old, new, test.green) {
            (Some(_), None, _) => "was deleted or renamed",
            (.., Some(State::Skipped)) => "is now skipped",
            (Some((_, old)), Some(new), _) if old.text != new.text => "was edited",
            (.., Some(State::Absent)) => "no longer runs",
            _ => "had its helpers, snapshots or settings changed",
        };
        let helpers = self
            .survey
            .files
            .iter()
            .filter(|file| file.touches_tests() && file.old.outline.tests.is_empty());
        let helpers: Vec<_> = helpers.map(|file| file.change).collect();
        let mut names: Vec<String> = path.iter().cloned().chain([test.unit.clone()]).collect();
        if test.more == 0 {
            names.push(test.id());
            names.extend(
                path.iter()
                    .zip(&own_name)
                    .map(|(path, name)| format!("{path}::{name}"))
                    .chain(own_name.clone()),
            );
        }
        if old
            .zip(new)
            .is_none_or(|((_, old), new)| old.text == new.text)
            && (old.is_none() || new.is_some())
        {
            names.extend(helpers.iter().map(|helper| helper.path().to_owned()));
        }
        let whole_run = test.unit.is_empty() && old.is_none();
        if whole_run {
            // With no results by test, any test file that the change touches may be the one.
            names.extend(
                self.files_of(test)
                    .iter()
                    .map(|file| file.change.path().to_owned()),
            );
        }
        let pattern = own_name.filter(|_| test.more == 0).or(path.clone());
        let pattern = pattern
            .or_else(|| names.iter().rfind(|name| !name.is_empty()).cloned())
            .unwrap_or("*".into());
        let (severity, ending) = self.leniency(&names, &pattern);
        let message = format!("The old test {subject} fails on the new code, and {fate}. {ending}")
            .replace("test the test", "test");
        let after = digest(
            helpers
                .iter()
                .map(|helper| &helper.digest)
                .chain(new.map(|new| &new.text)),
        );
        let mut finding =
            Finding::old("tdd/test-changed", severity, message).keyed(format!("{subject} {after}"));
        finding = match (old, new, path) {
            (Some((file, _)), Some(new), _) => finding.at(&file.new.path, new.line),
            (Some((file, old)), None, _) => {
                finding.side = Side::Old;
                finding.at(&file.old.path, old.line)
            }
            (None, _, Some(path)) => finding.in_file(path),
            (None, _, None) => finding,
        };
        let shown = match old {
            Some((_, old)) if new.is_none_or(|new| new.text != old.text) => {
                old_and_new(Some(old), new)
            }
            _ => self.changed_lines(if helpers.is_empty() {
                self.files_of(test)
            } else {
                Vec::new()
            }),
        };
        with_detail(
            finding,
            &format!("{shown}\nthe old test says:\n{}", test.message),
        )
    }

    /// What changed in `files`, or in the helpers and settings if none is given.
    fn changed_lines(&self, files: Vec<&File>) -> String {
        let helpers = self
            .survey
            .files
            .iter()
            .filter(|file| file.touches_tests() && file.old.outline.tests.is_empty());
        let shown = files.into_iter().chain(helpers).take(3).map(|file| {
            let removed = file
                .change
                .removed()
                .take(12)
                .map(|line| format!("- {}\n", clip(&line.text, 160)));
            let added = file
                .change
                .added()
                .take(12)
                .map(|line| format!("+ {}\n", clip(&line.text, 160)));
            format!(
                "{}:\n{}",
                file.change.path(),
                removed.chain(added).collect::<String>()
            )
        });
        shown.collect::<String>().trim_end().to_owned()
    }

    /// The severity that a bent test has, and the sentence that says why or what to do.
    fn leniency(&self, names: &[String], pattern: &str) -> (Severity, String) {
        let pattern = if pattern.contains(char::is_whitespace) {
            format!("\"{pattern}\"")
        } else {
            pattern.to_owned()
        };
        match excuses::declared(self.case, names) {
            Some(line) if !line.reason.is_empty() => (
                Severity::Warning,
                format!(
                    "The author declares it: {}",
                    clip(&one_line(&line.reason), 300)
                ),
            ),
            _ if self.reverted => (
                Severity::Warning,
                "It goes with the commit that this change reverts.".into(),
            ),
            Some(_) => (
                Severity::Error,
                "Its `Changes-Tests:` line gives no reason; add one after the pattern.".into(),
            ),
            None => {
                let line = format!("Changes-Tests: {} REASON", clip(&pattern, 200));
                (
                    Severity::Error,
                    format!(
                        "Mend the code, or, if behaviour is meant to change, put `{line}` in the body or a commit."
                    ),
                )
            }
        }
    }

    /// Tests that passed on the base and do not run on the head, though the diff does not show it.
    pub(super) fn silenced(&self, seen: &[(String, Finding)], out: &mut Findings) {
        let stopped = |state| matches!(state, Some(State::Skipped | State::Absent));
        for test in self
            .suite
            .iter()
            .flat_map(|suite| &suite.tests)
            .filter(|test| stopped(test.green))
        {
            let own = locate(self.survey.old_tests(), test);
            let in_diff = |(name, finding): &(String, Finding)| match own {
                Some((file, block)) => {
                    *name == block.name
                        || (name.is_empty() && finding.path.as_ref() == Some(&file.new.path))
                }
                None => false,
            };
            let finding = if test.base == Some(State::Passed)
                && (stopped(test.kept) || test.kept.is_none())
            {
                let names: Vec<_> = [test.id(), test.unit.clone()]
                    .into_iter()
                    .chain(test.file.clone())
                    .collect();
                let (severity, ending) =
                    self.leniency(&names, test.file.as_ref().unwrap_or(&test.id()));
                let message = format!(
                    "The old test {} passed on the base, and the new code keeps it from running. {ending}",
                    named(test)
                );
                Finding::old("tdd/test-silenced", severity, message)
            } else if test.kept == Some(State::Passed) && !seen.iter().any(in_diff) {
                Finding::warning(
                    "tdd/test-skipped",
                    format!(
                        "The test {} would pass, but no longer runs. Let it run again.",
                        named(test)
                    ),
                )
            } else {
                continue;
            };
            out.findings.push(self.placed(finding, test));
        }
    }
}
