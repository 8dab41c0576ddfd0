//! Collects everything that is wrong with a plan file, so that it can be reported at once.

use anyhow::Result;
use std::collections::HashMap;
use yoke_core::domain::text::{clip, one_line};
use yoke_core::domain::{Finding, Message, Severity};
use yoke_core::input::InputError;
use yoke_core::rules::Rule;

/// Past this many errors in one item, more would only bury the first.
pub(crate) const MAX_PER_ITEM: usize = 200;
/// In place of a line, for a problem with the file as a whole.
pub(crate) const WHOLE_FILE: u32 = 0;

/// A finding, and the item that it is about. Messages hold no line number, so that the same problem
/// has the same id before and after a change.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub finding: Finding,
    pub item: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Problems {
    list: Vec<Problem>,
    path: String,
    item: Option<String>,
    /// What messages open with.
    prefix: String,
    errors: usize,
}

impl Problem {
    pub(crate) fn breaks(&self, rule: Rule) -> bool {
        self.finding.rule == rule.name
    }

    pub(crate) fn to_error(&self) -> InputError {
        let finding = &self.finding;
        InputError::new(
            finding.path.clone().unwrap_or_default(),
            finding.line,
            &finding.message,
        )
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

    pub(crate) fn add(&mut self, rule: Rule, line: u32, message: Message) {
        if rule.severity >= Severity::Error {
            self.errors += 1;
            if self.errors > MAX_PER_ITEM {
                return;
            }
        }
        let mut finding = Finding::new(rule, message.about(&self.prefix)).in_file(&self.path);
        if line != WHOLE_FILE {
            finding.line = Some(line);
        }
        self.list.push(Problem {
            finding,
            item: self.item.clone(),
        });
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.list.extend(other.list);
    }

    /// Turns a file's own fault into a problem, and gives `None`. Any other failure stays an error.
    pub(crate) fn catch<T>(&mut self, rule: Rule, read: Result<T>) -> Result<Option<T>> {
        let error: InputError = match read {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error.downcast()?,
        };
        self.add(rule, error.line.unwrap_or(WHOLE_FILE), file_fault(&error));
        Ok(None)
    }

    pub(crate) fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.list
            .iter()
            .filter(|problem| problem.finding.severity >= Severity::Error)
    }

    /// In the order in which they were found.
    pub fn error_findings(&self) -> impl Iterator<Item = &Finding> {
        self.errors().map(|problem| &problem.finding)
    }

    pub fn has_errors(&self) -> bool {
        self.errors().next().is_some()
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

/// What a reader has against a file, in the reader's own words.
pub(crate) fn file_fault(error: &InputError) -> Message {
    yoke_core::message!("plans-file-fault", "{problem}", problem = error.problem)
}

/// The findings in `after` that `before` lacks. A fault that occurs once more counts as new.
pub fn introduced(before: Vec<Finding>, mut after: Vec<Finding>) -> Vec<Finding> {
    let mut known: HashMap<String, usize> = HashMap::new();
    for finding in before {
        *known.entry(finding.id).or_default() += 1;
    }
    after.retain(|finding| match known.get_mut(&finding.id) {
        Some(left) if *left > 0 => {
            *left -= 1;
            false
        }
        _ => true,
    });
    after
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

#[cfg(test)]
mod tests {
    use super::*;
    use yoke_core::rules;

    fn fault(key: &str) -> Finding {
        Finding::new(rules::PLAN_SCHEMA, Message::keyed(key, key))
    }

    #[test]
    fn an_old_fault_excuses_one_of_its_kind_and_no_more() {
        let after = vec![fault("a"), fault("b"), fault("a")];
        assert_eq!(
            introduced(vec![fault("a")], after),
            [fault("b"), fault("a")]
        );
    }

    #[test]
    fn only_a_fault_of_the_file_is_caught() {
        let mut problems = Problems::default();
        assert!(
            problems
                .catch::<()>(rules::PRD_SYNTAX, Err(anyhow::anyhow!("git failed")))
                .is_err()
        );
        assert!(!problems.has_errors());
        let broken = InputError::new("a", Some(2), "broken");
        assert_eq!(
            problems
                .catch::<()>(rules::PRD_SYNTAX, Err(broken.into()))
                .unwrap(),
            None
        );
        assert!(problems.has_errors());
    }
}
