//! How far an edit to a test file can reach: only its own tests, the whole file, or other files.
//!
//! Each function here may answer "further" wrongly, which costs a run. None may answer "less far".

use super::stack_diff::File;
use lazy_regex::regex;
use regex::Regex;
use std::collections::HashSet;
use yoke_core::policy::stacks::Role;
use yoke_lang::syntax::{Mark, TokenKind};
use yoke_lang::{Code, SourceFile, idioms, written};

/// Whether the change to this file can alter how a test in another one comes out.
pub(super) fn reaches_other_files(file: &File) -> bool {
    let (old, new) = (&file.old, &file.new);
    let changes_role = old.role.is_some() && new.role.is_some() && old.role != new.role;
    if file.has_role(Role::Runner) || changes_role {
        return true;
    }
    let had_no_tests = old.role == Some(Role::Source) && old.outline.whole.trim().is_empty();
    if old.role.is_none() || had_no_tests {
        // New data is read by new tests. New code may hide or patch what the old ones use.
        let is_code = file.language.is_known() && !new.outline.whole.trim().is_empty();
        return is_code && (new.outline.tests.is_empty() || changes_shared_state(file));
    }
    // Tests may share a helper or a base class, wherever it is written.
    old.outline.tests.is_empty()
        || changes_shared_state(file)
        || !(only_adds_groups(file) || only_adds_definitions(file))
}

/// Whether the change can alter how the file's unedited tests come out.
pub(super) fn reaches_whole_file(file: &File) -> bool {
    file.old.path != file.new.path || !only_adds_imports(file) || !only_adds_groups(file)
}

/// Whether the file's tests gain cases, with the imports and groups that those need, and nothing else.
pub(crate) fn only_adds_cases(file: &File) -> bool {
    let (old, new) = (&file.old.outline, &file.new.outline);
    let fresh = file.fresh();
    // A second test of a name hides the first, and no report tells the two apart.
    let is_unique = |name: &str| new.tests.iter().filter(|test| test.name == name).count() == 1;
    let silences = |mark| new.whole.count(mark) > old.whole.count(mark);
    if fresh.is_empty()
        || !file.new.syntax.is_parsed()
        || file.parse_error().is_some()
        || file.change.renamed_from().is_some()
        || !file.disturbed().is_empty()
        || !fresh.iter().all(|test| is_unique(&test.name))
        || silences(Mark::Skip)
        || silences(Mark::Focus)
        || reaches_other_files(file)
    {
        return false;
    }
    if !old.whole.trim().is_empty() {
        return !reaches_whole_file(file);
    }
    let opens_the_file = regex!(
        r#"^\s*(package [\w.]+;?|#\[cfg\(test\)\]|mod \w+ \{|['"]use strict['"];?|<\?php|(public |final )*class \w+( extends TestCase)?( \{)?|\{)$"#
    );
    let rest = new.rest.without_comments();
    written(&rest).all(|line| idioms::only_groups_tests(line) || opens_the_file.is_match(line))
}

/// Whether the added lines change something global, which outlives the test that does it.
pub(super) fn changes_shared_state(file: &File) -> bool {
    let old = file.old.outline.whole.without_literals();
    let new = file.new.outline.whole.without_literals();
    let known: HashSet<_> = written(&old).collect();
    // An import inside a test counts too, and is not among the outline's.
    let mut imported = words_in(&new, regex!(r".*(import|\brequire\b).*"));
    imported.extend(file.new.outline.imports.words());
    let local = words_in(&new, regex!(r"[\w, ]+:=|\bvar [\w, ]+"));

    for line in written(&new).filter(|line| !known.contains(line)) {
        let reopens_class =
            file.language.has_open_classes() && regex!(r"^\s*(class|module)\s").is_match(line);
        if reopens_class || idioms::changes_global_state(line) {
            return true;
        }
        let is_shared = match assignment(line) {
            Some(Assignment::ToMemberOf(owner)) => imported.contains(owner),
            Some(Assignment::ToName(name)) => {
                file.language.has_package_variables() && name != "_" && !local.contains(name)
            }
            None => false,
        };
        if is_shared {
            return true;
        }
    }
    false
}

#[derive(Debug, PartialEq)]
enum Assignment<'a> {
    ToName(&'a str),
    ToMemberOf(&'a str),
}

fn assignment(line: &str) -> Option<Assignment<'_>> {
    let found =
        regex!(r"^\s*([A-Za-z_]\w*)((\.|::\$?)\w+|\[[^\]]*\])*\s*=[^=>~]").captures(line)?;
    let name = found.get(1)?.as_str();
    match found.get(2) {
        Some(_) => Some(Assignment::ToMemberOf(name)),
        None => Some(Assignment::ToName(name)),
    }
}

/// The words in each line's first match of `pattern`.
fn words_in<'a>(text: &'a str, pattern: &Regex) -> HashSet<&'a str> {
    let mut words = HashSet::new();
    for found in text.lines().filter_map(|line| pattern.find(line)) {
        words.extend(
            found
                .as_str()
                .split(|c: char| !c.is_alphanumeric() && c != '_'),
        );
    }
    words
}

/// Whether all that is new around the tests is a class or a `describe` to hold more of them.
fn only_adds_groups(file: &File) -> bool {
    let old_rest = &file.old.outline.rest;
    if file.new.role.is_none() {
        return old_rest.trim().is_empty();
    }
    let mut old = written(old_rest).peekable();
    for line in written(&file.new.outline.rest) {
        if old.next_if_eq(&line).is_some() {
            continue;
        }
        // A second class of the same name replaces the first, with its tests.
        let replaces_class = line.starts_with("class") && old_rest.contains(line);
        if replaces_class || !idioms::only_groups_tests(line) {
            return false;
        }
    }
    old.peek().is_none()
}

/// Whether all that is new around the tests defines names that the file did not use, which other files
/// therefore cannot have taken from it.
fn only_adds_definitions(file: &File) -> bool {
    let used: HashSet<_> = file.old.outline.whole.words().collect();
    let old = file.old.outline.rest.without_comments();
    let new = file.new.outline.rest.without_comments();
    let mut old = written(&old).peekable();
    // The indent of the new definition whose body is being passed over.
    let mut inside = None;
    let mut after_decorator = false;
    for line in written(&new) {
        let code = line.trim_start();
        let indent = line.len() - code.len();
        if let Some(opened_at) = inside
            && (indent > opened_at
                || (indent == opened_at && regex!(r"^([)\]{}]|end$)").is_match(code)))
        {
            continue;
        }
        inside = None;
        // An old definition with a new decorator is no longer the old one.
        if !after_decorator && old.next_if_eq(&line).is_some() {
            continue;
        }
        after_decorator = code.starts_with('@') || code.starts_with("#[");
        // A runner calls these by their names alone, in subclasses too.
        let is_hook = regex!(r"(?i)set_?up|tear_?down|before|__").is_match(line);
        let defines_new_name = idioms::defined_name(line).is_some_and(|name| !used.contains(name));
        if is_hook || !(after_decorator || defines_new_name) {
            return false;
        }
        inside = Some(indent);
    }
    old.peek().is_none()
}

/// Whether every name that the old file uses still comes from where it did.
fn only_adds_imports(file: &File) -> bool {
    if wildcards(&file.old.syntax) != wildcards(&file.new.syntax) {
        return false;
    }
    let outline = &file.old.outline;
    let mut used: HashSet<_> = outline.rest.words().collect();
    for test in &outline.tests {
        used.extend(test.code.words());
    }
    let imported: HashSet<_> = imported_names(&file.new.syntax).collect();
    // Word by word, since an alias can give an old name a new meaning within one statement.
    let mut old = words_and_strings(&outline.imports).peekable();
    for word in words_and_strings(&file.new.outline.imports) {
        if old.next_if_eq(&word).is_none() && imported.contains(word) && used.contains(word) {
            return false;
        }
    }
    old.peek().is_none()
}

fn imported_names(file: &SourceFile) -> impl Iterator<Item = &str> {
    let names = file.imports().iter().flat_map(|import| &import.names);
    names.map(String::as_str)
}

/// How many imports bring in all of a module's names.
fn wildcards(file: &SourceFile) -> usize {
    imported_names(file)
        .filter(|name| matches!(*name, "*" | "."))
        .count()
}

fn words_and_strings(code: &Code) -> impl Iterator<Item = &str> {
    code.tokens()
        .filter(|token| !matches!(token.kind, TokenKind::Punctuation | TokenKind::Comment))
        .map(|token| token.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assignment_is_told_from_a_comparison() {
        assert_eq!(
            assignment("  shop.rates[0] = 1"),
            Some(Assignment::ToMemberOf("shop"))
        );
        assert_eq!(assignment("rate = 1"), Some(Assignment::ToName("rate")));
        for line in ["rate == 1", "rate => 1", "rate =~ /1/", "check(rate = 1)"] {
            assert_eq!(assignment(line), None, "{line}");
        }
    }
}
