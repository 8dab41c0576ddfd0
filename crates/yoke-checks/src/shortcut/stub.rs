//! Code that is called done, and is not.

use super::files::{Changed, Files, Version};
use super::reading::{Idle, calls, heading, owner};
use super::sighting::{Sighting, only_new, quoted};
use lazy_regex::regex;
use yoke_core::rules::SHORTCUT_STUB;
use yoke_lang::syntax::{Form, Shape, TokenKind};

pub(super) fn find(files: &Files) -> Vec<Sighting> {
    let mut found = only_new(files, unimplemented);
    found.extend(only_new(files, |changed, file| {
        canned(files, changed, file)
    }));
    let mut admitted = only_new(files, |_, file| admitted(file));
    admitted.retain(|comment| !found.iter().any(|code| code.overlaps(comment)));
    found.extend(admitted);
    found
}

fn unimplemented(_: &Changed, file: &Version) -> Vec<Sighting> {
    let mut found = Vec::new();
    for stub in file.in_product(Form::Stub) {
        let function = file.around(Form::Function, stub.bytes.start);
        // A message may say that the case is refused, or is left to a subclass.
        let is_refusal = regex!(
            r"(?i-u)\b(un)?support(s|ed)?\b|subclass|overrid|cannot|can't|only |must |unknown"
        )
        .is_match(file.text_of(&stub.bytes));
        if is_refusal || function.is_some_and(|function| is_left_to_others(file, function)) {
            continue;
        }
        let text = format!(
            "This is not implemented: {}. Finish it, or leave it out of the change.",
            quoted(file.text_of(&stub.bytes))
        );
        found.push(Sighting::of_shape(SHORTCUT_STUB, file, stub, text));
    }
    found
}

/// Whether it is the method of an interface, or one of several versions of a method.
fn is_left_to_others(file: &Version, function: &Shape) -> bool {
    let name = file.text_of(&function.name);
    let mut namesakes = file
        .shapes(Form::Function)
        .filter(|other| file.text_of(&other.name) == name);
    regex!("(?i-u)abstract|overload|singledispatch").is_match(&heading(file, function))
        || regex!(r"(?-u)\b(ABC|ABCMeta|Protocol|abstract|trait|interface)\b|^\w+ +_?(\w*(Base|Mixin|Interface)|Abstract|Null|No[oO]p)").is_match(owner(file, function))
        || namesakes.nth(1).is_some()
}

/// Functions that take arguments and give a constant, where a new test leans on that or they once did more.
fn canned(files: &Files, changed: &Changed, file: &Version) -> Vec<Sighting> {
    let mut found = Vec::new();
    for function in file.in_product(Form::Function) {
        let Some(idle) = Idle::of(&file.code(&function.body)) else {
            continue;
        };
        let name = file.text_of(&function.name);
        let takes_arguments = file
            .code(&function.head)
            .words()
            .any(|word| !matches!(word, "self" | "cls" | "mut"));
        if !takes_arguments
            || idle.stores
            || (idle.logs && !idle.has_value)
            || is_left_to_others(file, function)
        {
            continue;
        }
        let is_tested = || {
            files
                .new_tests()
                .any(|(_, test)| !calls(&test.code.without_literals(), name).is_empty())
        };
        if changed.old.defines(name) || is_tested() {
            let result = if idle.has_value {
                "gives the same result"
            } else {
                "does nothing,"
            };
            let text = format!(
                "{} {result} whatever its arguments are. Make it do the work.",
                quoted(name)
            );
            let key = name.to_owned();
            found.push(Sighting {
                key,
                ..Sighting::of_shape(SHORTCUT_STUB, file, function, text)
            });
        }
    }
    found
}

/// Comments that own up to it. An ordinary `TODO` counts only where a constant is all that follows it.
fn admitted(file: &Version) -> Vec<Sighting> {
    let plainly = regex!(
        r"(?xi-u) \bin\ a\ real\ (implementation|app|system|version) | \breal\ implementation\ (would|will|goes)
        | \b(todo|fixme)[:\ -]+(actually\ |really\ |properly\ )?implement\ *(this|me|it|later|properly|(the\ )?(real|actual)|$)
        | \b(placeholder|stub|dummy|fake)\ (implementation|for\ now|until) | \bhard-?coded\ (for\ now|until|to\ (pass|match))
        | \b(make|get|so)\ the\ tests?\ (to\ )?pass"
    );
    let faintly = regex!(
        r"(?i-u)\b(todo|fixme|for now|stub|placeholder|hard-?coded|temporary|not (yet )?implemented)\b"
    );
    if !file.may_hold_product() || !(plainly.is_match(&file.text) || faintly.is_match(&file.text)) {
        return Vec::new();
    }
    let (mut found, mut line, mut counted) = (Vec::new(), 1, 0);
    for comment in file
        .syntax()
        .code()
        .tokens()
        .filter(|token| token.kind == TokenKind::Comment)
    {
        let is_admission = plainly.is_match(comment.text)
            || (faintly.is_match(comment.text) && ends_in_constant(file, comment.at));
        if is_admission && file.is_product(comment.at) {
            line += file.text_of(&(counted..comment.at)).matches('\n').count() as u32;
            counted = comment.at;
            let key = comment
                .text
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            let text = format!(
                "A comment says that this is unfinished: {}. Finish it, or leave it out of the change.",
                quoted(&key)
            );
            found.push(Sighting::at_line(
                SHORTCUT_STUB,
                &file.path,
                line,
                key,
                text,
            ));
        }
    }
    found
}

/// Whether the function does nothing more from the line that holds `offset`.
fn ends_in_constant(file: &Version, offset: usize) -> bool {
    let Some(function) = file.around(Form::Function, offset) else {
        return false;
    };
    let line_start = file.text_of(&(0..offset)).rfind('\n').unwrap_or(0);
    let start = line_start.max(function.body.start);
    let idle = Idle::of(&file.code(&(start..function.body.end.max(start))));
    let is_whole_body = Idle::of(&file.code(&function.body)).is_some();
    idle.is_some_and(|idle| !idle.stores && (idle.has_value || is_whole_body))
        && !is_left_to_others(file, function)
}
