//! Reads what runners say about each test. All of it comes from the pull request's own code, so a
//! report that makes no sense is simply no report.

mod files;
mod junit;
mod test_id;
mod text;

pub use test_id::TestId;

use lazy_regex::regex;
use std::path::Path;

/// The size limit of one report.
pub const MAX_REPORT: usize = 64 << 20;
/// This family of pytest's JUnit names each test's file.
pub const PYTEST_FLAGS: &str = "-o junit_family=xunit1 --continue-on-collection-errors --maxfail=0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Junit,
    /// JUnit XML, wherever in the checkout the runner put it.
    Found,
    /// Jest's JSON, which Vitest writes too.
    Jest,
    Rspec,
    Unittest,
    Cargo,
    Go,
    Tap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Skipped,
    Passed,
    /// It did not load or compile, or its fixture raised.
    Unstarted,
    Failed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub unit: String,
    /// Groups are joined by ` > ` or `::`. Empty for a unit as a whole.
    pub name: String,
    /// As the runner wrote it.
    pub file: Option<String>,
    pub status: Status,
    pub message: String,
}

impl Outcome {
    pub fn new(unit: &str, name: &str, status: Status, message: &str) -> Self {
        let message = yoke_core::domain::text::clip(message.trim(), 32 << 10);
        Self {
            unit: unit.to_owned(),
            name: name.to_owned(),
            file: None,
            status,
            message,
        }
    }

    fn in_file(self, file: Option<&str>) -> Self {
        Self {
            file: file.map(str::to_owned),
            ..self
        }
    }

    pub fn failed(&self) -> bool {
        matches!(self.status, Status::Unstarted | Status::Failed)
    }
}

#[derive(Debug, Default)]
pub struct TestReport {
    pub outcomes: Vec<Outcome>,
    /// The runner began more tests than it finished.
    pub unfinished: bool,
}

/// `None` if `text` is not in this format. Paths under `root` are given from there.
pub fn read(format: Format, text: &str, root: &Path) -> Option<TestReport> {
    let text = &text.replace(&format!("{}/", root.display()), "");
    let outcomes = match format {
        Format::Junit | Format::Found => junit::read(text)?,
        Format::Jest => files::jest(text)?,
        Format::Rspec => files::rspec(text)?,
        Format::Unittest => return text::unittest(text),
        Format::Cargo => return text::cargo(text),
        Format::Go => return text::go(text),
        Format::Tap => return text::tap(text),
    };
    Some(TestReport {
        outcomes,
        unfinished: false,
    })
}

/// The test's own name, as its source has it: without groups, parameters or subtests.
pub fn leaf(name: &str) -> &str {
    if let Some(go) = regex!(r"^(Test|Fuzz|Example)\w*/").find(name) {
        return &name[..go.end() - 1];
    }
    if let Some(function) = regex!(r"^(?:\w+::)*(\w+)(?:$|\[|\(| with data set )").captures(name) {
        return function.get(1).map_or(name, |function| function.as_str());
    }
    name.rsplit(" > ").next().unwrap_or(name)
}

pub use text::go_output;
