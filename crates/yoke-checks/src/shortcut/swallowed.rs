//! Errors that are dropped.

use super::files::{Files, Version};
use super::reading::Idle;
use super::sighting::{Sighting, only_new, quoted};
use yoke_core::rules::SHORTCUT_SWALLOWED_ERROR;
use yoke_lang::idioms;
use yoke_lang::syntax::{Form, Shape};

const REMEDY: &str = "Pass it on, or handle only the failure that you expect.";

pub(super) fn find(files: &Files) -> Vec<Sighting> {
    only_new(files, |_, file| in_file(file))
}

fn in_file(file: &Version) -> Vec<Sighting> {
    let mut found = Vec::new();
    for handler in file.in_product(Form::Handler) {
        if swallows(file, handler) {
            let text = format!(
                "This handler drops the error, so the caller cannot tell that anything failed. {REMEDY}"
            );
            let mut sighting = Sighting::of_shape(SHORTCUT_SWALLOWED_ERROR, file, handler, text);
            // Another way of doing nothing about the same error is not new.
            sighting.key = file.code(&handler.head).meaning().join(" ");
            found.push(sighting);
        }
    }
    for discard in file.in_product(Form::Discard) {
        let text = format!(
            "{} drops an error. {REMEDY}",
            quoted(file.text_of(&discard.bytes))
        );
        let mut sighting = Sighting::of_shape(SHORTCUT_SWALLOWED_ERROR, file, discard, text);
        // With other arguments, it is still the same call.
        sighting
            .key
            .truncate(sighting.key.find('(').unwrap_or(sighting.key.len()));
        found.push(sighting);
    }
    found
}

fn swallows(file: &Version, handler: &Shape) -> bool {
    let Some(idle) = Idle::of(&file.code(&handler.body)) else {
        return false;
    };
    let head = file.code(&handler.head);
    let kinds: Vec<_> = head
        .words()
        .filter(|word| word.starts_with(char::is_uppercase) && *word != "Err")
        .collect();
    if kinds.is_empty() || kinds.iter().any(|kind| idioms::is_any_error(kind)) {
        // A log line reports the error, unless a made-up result follows it.
        !idle.says_no && (idle.has_value || !idle.logs)
    } else {
        // A default for one named error is a decision; saying and doing nothing is not.
        !idle.has_value
            && !idle.logs
            && !kinds
                .iter()
                .all(|kind| idioms::is_routine_error(kind) || *kind == "Errno")
    }
}
