//! Takes reach from the LCOV or Cobertura file that a test command writes.

use super::{Measured, Reachers, Statement, Target};
use crate::report_files;
use crate::run_result::RunResult;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;
use yoke_core::policy::stacks::Stack;
use yoke_lang::report::coverage::{self, Coverage};

pub(crate) struct CoverageFile<'a> {
    pub root: &'a Path,
    pub stack: &'a Stack,
    /// From the stack's folder.
    pub name: &'a str,
}

impl CoverageFile<'_> {
    /// Before a run, this tells a committed file from one that the run writes.
    pub(crate) fn modified(&self) -> Option<SystemTime> {
        let about = self
            .root
            .join(&self.stack.folder)
            .join(self.name)
            .metadata();
        about.and_then(|about| about.modified()).ok()
    }

    /// `before` is [`Self::modified`] from before `run`.
    pub(crate) fn measure(
        &self,
        targets: &[Target],
        run: &RunResult,
        before: Option<SystemTime>,
    ) -> Vec<Measured> {
        let coverage = match self.read(run, before) {
            Ok(coverage) => coverage,
            Err(reason) => {
                return Measured::unknown(targets, &format!("`{}`: {reason}", self.name));
            }
        };
        let mut files = Vec::new();
        for target in targets {
            let path = target.entry.path.clone();
            let statements = match self.lines_of(&path, &coverage) {
                Some(lines) => Ok(lines
                    .iter()
                    .map(|(&line, &ran)| statement(line, ran))
                    .collect()),
                None => Err(format!("`{}` does not list the file", self.name)),
            };
            files.push(Measured { path, statements });
        }
        files
    }

    fn read(&self, run: &RunResult, before: Option<SystemTime>) -> Result<Coverage, String> {
        if !run.run.succeeded() {
            return Err("it does not say which lines only a failing test runs".into());
        }
        if self.modified() == before {
            return Err("the test command did not write it".into());
        }
        let path = self.root.join(&self.stack.folder).join(self.name);
        let text = report_files::text(&path, self.root);
        let coverage = text.and_then(|text| coverage::read(&text));
        coverage.map_err(|error| error.to_string())
    }

    /// A name may start at a source folder, or have a module's name before it. It must fit only `path`.
    fn lines_of<'c>(&self, path: &str, coverage: &'c Coverage) -> Option<&'c BTreeMap<u32, bool>> {
        let inside = self.stack.relative(path)?;
        if let Some(lines) = coverage.get(inside).or(coverage.get(path)) {
            return Some(lines);
        }
        let folder = self.root.join(&self.stack.folder);
        let mut fitting = coverage.iter().filter(|(name, _)| {
            let name = Path::new(name.trim_start_matches("./"));
            let is_another = folder.join(name).exists() || self.root.join(name).exists();
            name == Path::new(inside)
                || (!is_another && (name.ends_with(inside) || Path::new(inside).ends_with(name)))
        });
        match (fitting.next(), fitting.next()) {
            (Some((_, lines)), None) => Some(lines),
            _ => None,
        }
    }
}

fn statement(line: u32, ran: bool) -> Statement {
    Statement {
        lines: line..=line,
        function: None,
        knows_its_tests: false,
        run_by: ran.then(Reachers::unknown),
    }
}
