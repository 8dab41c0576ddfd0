//! New tests that replace the very thing that they test.

use super::files::{Files, Version};
use super::reading::{calls, line_around, occurrences};
use super::sighting::{Sighting, quoted};
use lazy_regex::{regex, regex_captures};
use yoke_core::rules::SHORTCUT_MOCKED_SUBJECT;
use yoke_lang::Block;
use yoke_lang::syntax::{Form, Shape};

pub(super) fn find(files: &Files) -> Vec<Sighting> {
    let mut found = Vec::new();
    for (changed, test) in files.new_tests() {
        let file = &changed.new;
        if let Some(name) = mocked_module(file).or_else(|| mocked_function(files, file, test)) {
            let text = format!(
                "The new test {} replaces {} with a mock and then tests that, so the real code does not run. Mock only what it depends on.",
                quoted(&test.name),
                quoted(name)
            );
            found.push(Sighting::of_test(SHORTCUT_MOCKED_SUBJECT, file, test, text));
        }
    }
    found
}

/// The module that the test file is named after, if it is mocked and is all that the file imports of the product.
fn mocked_module(file: &Version) -> Option<&str> {
    let mocked: Vec<_> = file
        .shapes(Form::ModuleMock)
        .map(|mock| file.text_of(&mock.name).trim_matches(['"', '\'']))
        .collect();
    let subject = mocked
        .iter()
        .find(|module| stem(module) == stem(&file.path))?;
    let mut imported = file
        .syntax()
        .imports()
        .iter()
        .flat_map(|import| &import.modules);
    let has_real_namesake =
        imported.any(|module| stem(module) == stem(subject) && !mocked.contains(&module.as_str()));
    (!has_real_namesake).then_some(*subject)
}

fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split('.').next().unwrap_or(name)
}

fn mocked_function<'a>(files: &Files, file: &'a Version, test: &Block) -> Option<&'a str> {
    for mock in file.shapes(Form::Mock) {
        // One outside of all tests is their set-up.
        if !test.bytes.contains(&mock.bytes.start) && file.test_at(mock.bytes.start).is_some() {
            continue;
        }
        if let Some(name) = regex!("[A-Za-z_][A-Za-z0-9_]*")
            .find_iter(file.text_of(&mock.name))
            .last()
            && calls_the_mock(file, test, mock, name.as_str())
            && files.head().any(|source| source.defines(name.as_str()))
        {
            return Some(name.as_str());
        }
    }
    None
}

fn calls_the_mock(file: &Version, test: &Block, mock: &Shape, name: &str) -> bool {
    let code = test.code.without_literals();
    let statement = [
        line_around(&file.text, mock.bytes.start),
        file.text_of(&mock.bytes),
    ]
    .join("\n")
    .to_lowercase();
    let after = file.text_of(&(mock.bytes.end..file.text.len()));
    if let Some((_, alias)) = regex_captures!("^ as ([A-Za-z0-9_]+)", after)
        && !calls(&code, alias).is_empty()
    {
        return true;
    }
    calls(&code, name).into_iter().any(|at| {
        let sets_up_a_mock = regex!(r"(?-u)\b(verify|when|given|def|function|func)\b")
            .is_match(line_around(&code[..at], at));
        // A method of the same name on another object is the real one.
        let is_same_object = match regex_captures!(
            r"([A-Za-z0-9_]*)(?:\([^()]*\))?(?:\.|->|::)$",
            line_around(&code[..at], at)
        ) {
            Some((_, receiver)) => !occurrences(&statement, &receiver.to_lowercase()).is_empty(),
            None => true,
        };
        test.bytes.start + at >= mock.bytes.end && !sets_up_a_mock && is_same_object
    })
}
