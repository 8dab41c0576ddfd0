//! Marks that tell a linter, a type checker or a coverage tool to look away. In tests they are not
//! reported, since a test often misuses a type on purpose.

use super::files::{Files, Version};
use super::reading::line_around;
use super::sighting::{Sighting, only_new, quoted};
use lazy_regex::regex;
use yoke_core::rules::SHORTCUT_SUPPRESSION;
use yoke_lang::syntax::Form;

pub(super) fn find(files: &Files) -> Vec<Sighting> {
    only_new(files, |_, file| in_file(file))
}

fn in_file(file: &Version) -> Vec<Sighting> {
    let mut found = Vec::new();
    for mark in file.in_product(Form::Suppression) {
        let written = file.text_of(&mark.bytes);
        // An import, or what stands in for one, has no logic that a test could cover.
        let line = line_around(&file.text, mark.bytes.start);
        if written.contains("cover") && regex!(r"(?-u)\bimport\b|ImportError").is_match(line) {
            continue;
        }
        let text = format!(
            "{} switches a check off here. Mend what the tool reports.",
            quoted(written)
        );
        let key = written.split_whitespace().collect();
        found.push(Sighting {
            key,
            ..Sighting::of_shape(SHORTCUT_SUPPRESSION, file, mark, text)
        });
    }
    found
}
