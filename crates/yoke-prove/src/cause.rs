//! Why a test failed: on what it checks, for want of code that the change brings, or by accident.

use lazy_regex::regex;
use std::collections::BTreeSet;
use yoke_checks::tdd::stack_diff::StackDiff;
use yoke_core::domain::tdd::State;
use yoke_lang::report::{Outcome, Status};

#[derive(Default)]
pub(crate) struct Causes {
    words: BTreeSet<String>,
    /// The changed source files, from the stack's folder.
    sources: Vec<String>,
}

impl Causes {
    pub(crate) fn of(diff: &StackDiff) -> Self {
        let mut sources = Vec::new();
        for file in &diff.files {
            for path in file.change.paths() {
                if file.source_lines > 0
                    && let Some(relative) = diff.stack.relative(path)
                {
                    sources.push(relative.to_owned());
                }
            }
        }
        Self {
            words: diff.changed_words(),
            sources,
        }
    }

    pub(crate) fn state(&self, outcome: &Outcome) -> State {
        match outcome.status {
            Status::Passed => return State::Passed,
            Status::Skipped => return State::Skipped,
            Status::Failed | Status::Unstarted => {}
        }
        let message = &outcome.message;
        if self.wants_changed_code(message) {
            return State::Missing;
        }
        let has_run = outcome.status == Status::Failed;
        // A test that ran may well be about syntax errors.
        if has_run && !outcome.name.is_empty() {
            return State::Failed;
        }
        if regex!(r"(?i)(syntax|indentation|parse) ?error").is_match(message) {
            return State::Broken;
        }
        let raised_in_source = self.sources.iter().any(|path| message.contains(path));
        if has_run || raised_in_source {
            State::Failed
        } else {
            State::Broken
        }
    }

    fn wants_changed_code(&self, message: &str) -> bool {
        // A compiler names what it misses in the lines below its message.
        let mut lines_to_read = 0;
        for line in message.lines() {
            if yoke_lang::idioms::says_code_is_missing(line) {
                lines_to_read = 8;
            }
            if lines_to_read > 0 {
                lines_to_read -= 1;
                let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
                if words.any(|word| self.words.contains(word)) {
                    return true;
                }
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_the_changes_only_if_it_names_changed_code() {
        let causes = Causes {
            words: ["tax".to_owned()].into(),
            sources: vec!["shop.py".into()],
        };
        for (message, wanted) in [
            ("ImportError: cannot import name 'tax'", State::Missing),
            ("ImportError: cannot import name 'yaml'", State::Broken),
            ("shop.py:3: ValueError", State::Failed),
            ("shop.py:3: SyntaxError", State::Broken),
        ] {
            let outcome = Outcome::new("test_shop.py", "", Status::Unstarted, message);
            assert_eq!(causes.state(&outcome), wanted, "{message}");
        }
    }
}
