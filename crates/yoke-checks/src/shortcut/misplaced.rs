//! Code on the wrong side of the line between the product and its tests.

use super::files::{Files, Version};
use super::reading::{calls, heading, line_around, occurrences, owner};
use super::sighting::{Sighting, only_new, quoted};
use lazy_regex::regex;
use yoke_core::rules::{SHORTCUT_CODE_IN_TESTS, SHORTCUT_TEST_ONLY_FUNCTION};
use yoke_lang::syntax::{Form, Shape};
use yoke_lang::{Block, idioms};

/// Source that imports from the tests, or from samples, which the proof does not judge either.
pub(super) fn imported_tests(files: &Files) -> Vec<Sighting> {
    let among_tests = regex!(
        r"^(\.*/?)*(crate::)?((tests?|spec|__tests__|__mocks__)[./:]|(tests|conftest)$)|^\..*\.(test|spec|tst|bench(mark)?|stories)(\.[a-z]+)?$|\.tests\.|^(\.\./)*(examples?|benchmarks?)[./]"
    );
    only_new(files, |changed, file| {
        let mut found = Vec::new();
        if !file.may_hold_product()
            || !changed
                .change
                .added()
                .any(|line| regex!("te?st|spec|mocks|example|bench|stories").is_match(&line.text))
        {
            return found;
        }
        for import in file.syntax().imports() {
            for module in &import.modules {
                if among_tests.is_match(module) && file.is_product(import.bytes.start) {
                    let text = format!(
                        "The product imports {}, which is among the tests or samples and may not ship. Move that code into the source.",
                        quoted(module)
                    );
                    found.push(Sighting::at_line(
                        SHORTCUT_CODE_IN_TESTS,
                        &file.path,
                        import.line,
                        module.clone(),
                        text,
                    ));
                }
            }
        }
        found
    })
}

/// Functions that a test file defines and then tests, with no part for the product.
pub(super) fn code_in_tests(files: &Files) -> Vec<Sighting> {
    let mut found = Vec::new();
    for (changed, test) in files.new_tests() {
        let file = &changed.new;
        for function in file.in_tests(Form::Function) {
            let name = file.text_of(&function.name);
            if is_subject(file, function, test)
                && occurrences(&changed.old.text, name).is_empty()
                && !uses_product(files, file, function, test)
            {
                let text = format!(
                    "{} is written among the tests and tested there, so the product does not have it. Move it into the source.",
                    quoted(name)
                );
                found.push(Sighting::at_line(
                    SHORTCUT_CODE_IN_TESTS,
                    &file.path,
                    *function.lines.start(),
                    name.to_owned(),
                    text,
                ));
            }
        }
    }
    found.sort_by(|one, other| (&one.path, &one.key).cmp(&(&other.path, &other.key)));
    found.dedup_by(|one, other| one.path == other.path && one.key == other.key);
    found
}

/// Whether the test calls the function and is named after it, or its file or group is.
fn is_subject(file: &Version, function: &Shape, test: &Block) -> bool {
    let name = file.text_of(&function.name);
    if name.len() < 3
        || name == test.name
        || !test.text.contains(name)
        || test.bytes.contains(&function.bytes.start)
    {
        return false;
    }
    let file_name = file.path.rsplit('/').next().unwrap_or_default();
    let is_named = letters(&test.name).contains(&letters(name))
        || letters(file_name).contains(&letters(name))
        || ["'", "\""]
            .iter()
            .any(|quote| file.text.contains(&format!("({quote}{name}{quote},")));
    is_named
        && !calls(&test.code.without_literals(), name).is_empty()
        && owner(file, function).is_empty()
        && !heading(file, function).contains('@')
        && !regex!(r"(?i-u)\bassert|\bexpect|\bt\.")
            .is_match(&file.code(&function.body).without_literals())
}

fn letters(text: &str) -> String {
    text.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

/// Whether the function or its test uses something else that the product defines, as a helper would.
fn uses_product(files: &Files, file: &Version, function: &Shape, test: &Block) -> bool {
    let code = file.code(&function.bytes).without_literals() + &test.code.without_literals();
    let own_name = file.text_of(&function.name);
    let used = regex!(r"([A-Za-z_][A-Za-z0-9_]*)(?:[({.]|::)").captures_iter(&code);
    let mut names = used
        .filter_map(|found| found.get(1))
        .map(|name| name.as_str())
        .filter(|name| *name != own_name && name.len() > 2);
    names.any(|name| files.head().any(|source| declares(source, name)))
}

fn declares(file: &Version, name: &str) -> bool {
    file.may_hold_product()
        && occurrences(&file.text, name).into_iter().any(|at| {
            let line = line_around(&file.text, at);
            let is_variable = regex!(r"^\s+(const |let |var |[A-Za-z_]+ *=)").is_match(line);
            !is_variable && idioms::defined_name(line) == Some(name) && file.is_product(at)
        })
}

/// New private functions that tests use and the product does not.
pub(super) fn test_only_functions(files: &Files) -> Vec<Sighting> {
    let mut found = only_new(files, |_, file| {
        let mut private = Vec::new();
        for function in file.in_product(Form::Private) {
            let name = file.text_of(&function.name);
            // A decorator or a trait may have it called without its name.
            let is_registered = regex!(r"@|#\[(no_mangle|export|proc|wasm|ctor)")
                .is_match(&heading(file, function).replace("@staticmethod", ""));
            if !is_registered
                && !regex!(r" for |^(pub )?trait |extends ").is_match(owner(file, function))
            {
                let text = format!(
                    "Only tests call the new private function {}, so users never run it. Call it from the product.",
                    quoted(name)
                );
                private.push(Sighting::at_line(
                    SHORTCUT_TEST_ONLY_FUNCTION,
                    &file.path,
                    *function.lines.start(),
                    name.to_owned(),
                    text,
                ));
            }
        }
        private
    });
    found.retain(|function| is_used_by_tests_alone(files, &function.key));
    found
}

fn is_used_by_tests_alone(files: &Files, name: &str) -> bool {
    let mut is_tested = false;
    for file in files.head().filter(|file| file.text.contains(name)) {
        // A string counts, since it may name the function to a framework.
        let code = file.syntax().code().without_comments();
        for at in occurrences(&code, name) {
            if !file.is_product(at) {
                is_tested = true;
            } else if !is_own_mention(file, &code, at, name) {
                return false;
            }
        }
    }
    is_tested
}

/// Whether the name is written in the function itself, or only to export it.
fn is_own_mention(file: &Version, code: &str, at: usize, name: &str) -> bool {
    let mut functions = file
        .shapes(Form::Private)
        .filter(|function| file.text_of(&function.name) == name);
    functions.any(|function| function.bytes.contains(&at) || function.name.contains(&at))
        || regex!(r"^(export \{|module\.exports = \{|exports\.)[^(]*$")
            .is_match(line_around(code, at))
}
