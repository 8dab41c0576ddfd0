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
    pub(crate) fn of(survey: &StackDiff) -> Self {
        let sources = survey
            .files
            .iter()
            .filter(|file| file.source_lines > 0)
            .flat_map(|file| file.change.paths());
        let sources = sources
            .filter_map(|path| survey.stack.relative(path))
            .map(str::to_owned)
            .collect();
        Self {
            words: survey.changed_words(),
            sources,
        }
    }

    pub(crate) fn state(&self, outcome: &Outcome) -> State {
        let message = &outcome.message;
        let syntax = || regex!(r"(?i)(syntax|indentation|parse) ?error").is_match(message);
        let raised_in_source = || self.sources.iter().any(|path| message.contains(path));
        match outcome.status {
            Status::Passed => State::Passed,
            Status::Skipped => State::Skipped,
            _ if self.wants_changed_code(message) => State::Missing,
            Status::Failed if !outcome.name.is_empty() || !syntax() => State::Failed,
            _ if raised_in_source() && !syntax() => State::Failed,
            _ => State::Broken,
        }
    }

    fn wants_changed_code(&self, message: &str) -> bool {
        let wanting = regex!(
            r#"(?x) (Import|ModuleNotFound|Attribute|Name|FileNotFound|NoMethod|Load|Reference)Error | unexpected\ keyword | positional\ argument
            | error\[E\d+\] | error:\ (cannot\ find|could(n't|\ not)\ (read|find)|failed\ to\ (load|parse)\ manifest|can't\ find)
            | \.go:\d+:\d+:\ ([^se]|s[^y]|e[^x]) | no\ non-test\ Go\ files | no\ required\ module
            | is\ not\ (a\ (function|constructor)|defined) | Cannot\ find\ (module|package) | export\ named | Named\ export | ENOENT
            | Failed\ to\ (load|resolve) | \bTS2\d+ | uninitialized\ constant | wrong\ number\ of\ arguments
            | Call\ to\ undefined | not\ found | Failed\ (opening|to\ open) | No\ such\ file | Undefined\ constant | [Cc](an't|annot)\ open
            | cannot\ find\ symbol | cannot\ be\ applied | does\ not\ exist | incompatible\ types | no\ suitable | has\ private\ access
            | Unresolved\ reference | undefined\ reference | implicit\ declaration"#
        );
        // A compiler names what it misses in the lines below its message.
        let lines: Vec<_> = message.lines().collect();
        let complaints = (0..lines.len()).filter(|index| wanting.is_match(lines[*index]));
        let said = complaints.flat_map(|index| &lines[index..lines.len().min(index + 8)]);
        said.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'))
            .any(|word| self.words.contains(word))
    }
}
