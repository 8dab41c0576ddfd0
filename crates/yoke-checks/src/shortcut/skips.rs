//! New tests that never run. An old test that is now skipped is the proof's to report.

use super::files::Files;
use super::sighting::{Sighting, only_new, quoted};
use yoke_core::rules::SHORTCUT_SKIPPED_TEST;
use yoke_lang::syntax::{Form, Shape};

pub(super) fn find(files: &Files) -> Vec<Sighting> {
    let mut found = Vec::new();
    for (file, test) in files.new_tests() {
        let skips = file.new.shapes(Form::Skip);
        let mut own = skips.filter(|skip| test.bytes.contains(&skip.bytes.start));
        // `cargo test -- --include-ignored` runs such a test. With other marks a pass shows nothing,
        // since some runners report an expected failure as one.
        let is_overruled = |skip: &Shape| {
            file.new.text_of(&skip.bytes).starts_with("#[ignore")
                && files.has_passed(&file.new.path, test)
        };
        if own.any(|skip| !is_overruled(skip)) {
            let text = format!(
                "The new test {} is skipped or expected to fail, so it proves nothing. Make it pass.",
                quoted(&test.name)
            );
            found.push(Sighting::of_test(
                SHORTCUT_SKIPPED_TEST,
                &file.new,
                test,
                text,
            ));
        }
    }
    found.extend(only_new(files, |changed, file| {
        let mut groups = Vec::new();
        for skip in file.in_tests(Form::Skip) {
            let is_proofs_to_report =
                !changed.old.outline().tests.is_empty() && std::ptr::eq(file, &changed.new);
            if !is_proofs_to_report
                && !file.outline().tests.is_empty()
                && file.test_at(skip.bytes.start).is_none()
            {
                let text =
                    "New tests are skipped as a group, so they prove nothing. Make them pass."
                        .to_owned();
                groups.push(Sighting::of_shape(SHORTCUT_SKIPPED_TEST, file, skip, text));
            }
        }
        groups
    }));
    found
}
