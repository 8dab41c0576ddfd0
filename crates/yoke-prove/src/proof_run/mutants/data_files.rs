//! Finds the changed SQL, template and data files that the source loads. Their mutant undoes them.

use super::plan::{Fault, Planned, untried};
use crate::reach::Reachers;
use anyhow::Result;
use lazy_regex::regex;
use regex::RegexSet;
use std::collections::BTreeSet;
use yoke_checks::CheckInput;
use yoke_checks::tdd::stack_diff::{File, StackDiff};
use yoke_core::change::Content;
use yoke_core::domain::reach::MutantKind;
use yoke_core::policy::stacks::Role;

/// Each costs a whole run, so more would never be tried.
const MAX_FILES: usize = 50;

pub(super) fn undone<'a>(input: &CheckInput, diff: &'a StackDiff<'a>) -> Result<Vec<Planned<'a>>> {
    let files = Vec::from_iter(
        diff.files
            .iter()
            .filter(|file| may_be_data(file))
            .take(MAX_FILES),
    );
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let mentions = RegexSet::new(files.iter().map(|file| mention(file.change.path())))?;
    let mut loaded = BTreeSet::new();
    let head = &input.change.after;
    for path in head.walk(&diff.stack.folder)? {
        // A source file that cannot be read only costs a mutant, and without one nothing is pinned.
        if diff.stack.role(&path) == Role::Source
            && let Ok(Some(text)) = head.text(&path)
        {
            loaded.extend(mentions.matches(&text));
        }
    }
    Ok(loaded.into_iter().map(|index| undo(files[index])).collect())
}

fn may_be_data(file: &File) -> bool {
    file.new.role == Some(Role::Other)
        && file
            .change
            .new
            .as_ref()
            .is_some_and(|entry| entry.is_file())
        && matches!(&file.change.content, Content::Text(hunks) if !hunks.is_empty())
        && !regex!(r"(^|/)\.").is_match(file.change.path())
}

/// How source names the file: by its name, or for SQL and templates also by its stem or its folder.
fn mention(path: &str) -> String {
    let mut parts = path.rsplit('/');
    let name = parts.next().unwrap_or(path);
    let mut names = vec![regex::escape(name)];
    let loaded_in_bulk = regex!(
        r"\.(sql|html?|j2|jinja2?|tmpl|tpl|gohtml|hbs|mustache|ejs|pug|njk|liquid|erb|twig)$"
    );
    if loaded_in_bulk.is_match(name) {
        let stem = name.split('.').next();
        names.extend(stem.into_iter().chain(parts.next()).map(regex::escape));
    }
    let names = names.join("|");
    format!(r#"(?m)(["'`/]|go:embed .*)({names})(["'`/]|$)"#)
}

fn undo<'a>(file: &'a File<'a>) -> Planned<'a> {
    let added = Vec::from_iter(file.change.added().filter_map(|line| line.new));
    let lines = match (added.first(), added.last()) {
        (Some(first), Some(last)) => *first..last + 1,
        _ => {
            let before = file.change.removed().find_map(|line| line.old).unwrap_or(1);
            before..before
        }
    };
    let removed = Vec::from_iter(file.change.removed().map(|line| line.text.as_str()));
    Planned {
        mutant: untried(file, MutantKind::UndoFile, lines, removed.join("\n")),
        reachers: Reachers::unknown(),
        file,
        fault: Fault::UndoFile,
    }
}
