//! Collects everything that is wrong with a plan file, so that it can be reported at once.

use super::Flaw;
use anyhow::Result;
use yoke_core::domain::text::{clip, one_line};
use yoke_core::domain::{Finding, Severity};
use yoke_core::input::InputError;

/// Past this many errors in one item, more would only bury the first.
const MAX_PER_ITEM: usize = 200;

/// A finding, and the item that it is about. Messages hold no line number, so that the same problem
/// has the same id before and after a change.
#[derive(Clone, Debug)]
pub struct Problem {
    pub finding: Finding,
    pub item: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Problems {
    pub list: Vec<Problem>,
    path: String,
    item: Option<String>,
    /// What messages open with.
    prefix: String,
    errors: usize,
}

impl Problem {
    pub fn is_error(&self) -> bool {
        self.finding.severity >= Severity::Error
    }

    pub(crate) fn flaw(&self, items: Vec<String>, hides: bool) -> Flaw {
        let Finding {
            path,
            line,
            message,
            ..
        } = self.finding.clone();
        Flaw {
            error: InputError::new(path.unwrap_or_default(), line, message),
            items,
            hides,
        }
    }
}

impl Problems {
    /// Says which file, and which item in it, the next problems are about.
    pub(crate) fn about(&mut self, path: &str, item: Option<&str>) -> &mut Self {
        path.clone_into(&mut self.path);
        self.item = item.map(str::to_owned);
        self.prefix.clear();
        self.errors = 0;
        self
    }

    /// Opens the next messages with `name`, for a file that holds many items.
    pub(crate) fn named(&mut self, name: &str) -> &mut Self {
        self.prefix = format!("{}: ", clip(&one_line(name), 80));
        self
    }

    pub(crate) fn error(&mut self, rule: &str, line: u32, message: impl AsRef<str>) {
        self.errors += 1;
        if self.errors <= MAX_PER_ITEM {
            self.add(Severity::Error, rule, line, message);
        }
    }

    /// Line 0 stands for the whole file.
    pub(crate) fn add(
        &mut self,
        severity: Severity,
        rule: &str,
        line: u32,
        message: impl AsRef<str>,
    ) {
        let mut finding = Finding::old(rule, severity, [&self.prefix, message.as_ref()].concat())
            .in_file(&self.path);
        finding.line = (line > 0).then_some(line);
        self.list.push(Problem {
            finding,
            item: self.item.clone(),
        });
    }

    /// Turns a file's own fault into a problem. Any other failure stays an error.
    pub(crate) fn caught<T>(&mut self, rule: &str, read: Result<T>) -> Result<Option<T>> {
        match read.map_err(anyhow::Error::downcast::<InputError>) {
            Ok(value) => Ok(Some(value)),
            Err(Err(other)) => Err(other),
            Err(Ok(error)) => {
                self.error(rule, error.line.unwrap_or(0), error.problem);
                Ok(None)
            }
        }
    }

    pub fn has_errors(&self) -> bool {
        self.list.iter().any(Problem::is_error)
    }

    /// In the order of the files and their lines.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<_> = self
            .list
            .iter()
            .map(|problem| problem.finding.clone())
            .collect();
        findings.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        findings
    }
}

/// A user's text, short and on one line, as code in a message.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", clip(&text.replace('`', "'").replace('\n', " "), 80))
}

/// "a, b, c and 4 more".
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> = names
        .iter()
        .take(SHOWN)
        .map(|name| clip(name.as_ref(), 100))
        .collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
