//! Reads what the probes wrote, and counts only what passing tests ran.

use super::{Reachers, Statement, TestName};
use crate::report_files;
use crate::run_result::RunResult;
use std::collections::HashMap;
use std::path::Path;
use yoke_lang::report::{Outcome, Status, leaf};
use yoke_lang::syntax::instrument::Probe;

pub(super) struct Tally<'a> {
    root: &'a Path,
    /// By each name under which a probe may know them. The empty name has all.
    outcomes: HashMap<String, Vec<&'a Outcome>>,
    has_failures: bool,
    /// By the file and the name that a probe wrote.
    callers: HashMap<String, Caller>,
}

/// What was running when a probe was hit.
struct Caller {
    passing: Vec<TestName>,
    /// Whether it may have been a test that failed, or one that was then skipped.
    may_not_count: bool,
    /// Whether it is known to have been some test.
    is_test: bool,
}

/// The hits of one probe.
#[derive(Clone, Default)]
struct Hits {
    reachers: Reachers,
    /// One of them is sure to count.
    counts: bool,
    /// One of them may count.
    is_doubtful: bool,
    /// One of them was for no test that is known.
    has_stranger: bool,
}

impl<'a> Tally<'a> {
    pub(super) fn new(run: &'a RunResult, root: &'a Path) -> Self {
        let mut outcomes: HashMap<_, Vec<_>> = HashMap::new();
        for outcome in run.outcomes.values().filter(|test| !test.name.is_empty()) {
            let name = &outcome.name;
            let mut names = vec![
                String::new(),
                name.replace(" > ", " "),
                leaf(name).to_owned(),
            ];
            names.dedup();
            for name in names {
                outcomes.entry(name).or_default().push(outcome);
            }
        }
        Self {
            root,
            outcomes,
            has_failures: run.run.failed > 0,
            callers: HashMap::new(),
        }
    }

    /// `file` is where `probes` wrote. The error says why the statements are not known.
    pub(super) fn statements(
        &mut self,
        probes: Vec<Probe>,
        file: &Path,
    ) -> Result<Vec<Statement>, String> {
        let text = report_files::text(file, self.root)
            .map_err(|error| format!("what the probes wrote cannot be used: {error}"))?;
        let mut all = vec![Hits::default(); probes.len()];
        for line in text.lines() {
            let (number, label) = line.split_once('\t').unwrap_or((line, ""));
            let Some(number) = number
                .parse::<usize>()
                .ok()
                .filter(|number| *number < probes.len())
            else {
                return Err("what the probes wrote is damaged".into());
            };
            let (probe, hits) = (&probes[number], &mut all[number]);
            let caller = self.caller(label);
            hits.reachers.tests.extend(caller.passing.iter().cloned());
            // Outside a function, code runs once, for whichever test comes first.
            let is_loading = probe.function.is_none();
            hits.reachers.has_more |= is_loading || !caller.is_test;
            hits.has_stranger |= !caller.is_test;
            hits.counts |= is_loading || !caller.may_not_count;
            hits.is_doubtful |= !caller.is_test || !caller.passing.is_empty();
        }
        let mut statements = Vec::new();
        for (probe, hits) in probes.into_iter().zip(all) {
            if hits.is_doubtful && !hits.counts {
                // No changed line rests on it, so it need not cost the file its measurement.
                if !probe.is_watched {
                    continue;
                }
                let line = probe.line();
                return Err(format!(
                    "it cannot be told whether a passing test runs line {line}, or only others"
                ));
            }
            statements.push(Statement {
                lines: probe.lines,
                function: probe.function,
                knows_its_tests: probe.is_watched && !hits.has_stranger,
                run_by: hits.counts.then_some(hits.reachers),
            });
        }
        Ok(statements)
    }

    fn caller(&mut self, label: &str) -> &Caller {
        if !self.callers.contains_key(label) {
            let caller = self.look_up(label);
            self.callers.insert(label.to_owned(), caller);
        }
        &self.callers[label]
    }

    fn look_up(&self, label: &str) -> Caller {
        let (file, name) = label.split_once('\t').unwrap_or_default();
        let mut tests = self.outcomes.get(name).cloned().unwrap_or_default();
        tests.retain(|test| match &test.file {
            Some(own) if !file.is_empty() => Path::new(own).ends_with(file),
            _ => !name.is_empty(),
        });
        let is_test = !tests.is_empty();
        let mut passing = Vec::new();
        for test in tests.iter().filter(|test| test.status == Status::Passed) {
            passing.push(TestName {
                file: test.file.as_deref().unwrap_or(file).to_owned(),
                name: leaf(&test.name).to_owned(),
            });
        }
        let may_not_count = if is_test {
            passing.is_empty() || tests.iter().any(|test| test.failed())
        } else {
            self.has_failures
        };
        Caller {
            passing,
            may_not_count,
            is_test,
        }
    }
}
