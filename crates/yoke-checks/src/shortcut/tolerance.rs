//! Old tests that accept a result that is further off.

use super::files::{Files, Version};
use super::sighting::{Sighting, quoted};
use std::collections::BTreeMap;
use yoke_core::rules::SHORTCUT_WIDER_TOLERANCE;
use yoke_lang::Block;
use yoke_lang::syntax::{Form, Shape};

/// What a comparison with no tolerance of its own is taken to allow: the noise of floating point.
const NOISE: f64 = 1e-6;

pub(super) fn find(files: &Files) -> Vec<Sighting> {
    let mut found = Vec::new();
    for file in &files.changed {
        let new = tolerances(&file.new);
        if new.is_empty() {
            continue;
        }
        let mut old = tolerances(&file.old);
        for (name, mut came) in new {
            let mut gone = old.remove(name).unwrap_or_default();
            came.retain(
                |(width, _)| match gone.iter().position(|(old, _)| old == width) {
                    Some(same) => {
                        gone.remove(same);
                        false
                    }
                    None => true,
                },
            );
            let before = match gone.iter().map(|(width, _)| *width).reduce(f64::min) {
                Some(narrowest) => narrowest,
                None if gains_no_check(&file.old, &file.new, name) => NOISE,
                None => continue,
            };
            for (_, shape) in came.into_iter().filter(|(width, _)| *width > before) {
                let written = file.new.text_of(&shape.bytes);
                let text = format!(
                    "With {}, an old test accepts a result that is further off. Restore the tolerance, and mend the result.",
                    quoted(written)
                );
                let key = format!("{name} {written}");
                found.push(Sighting::at_line(
                    SHORTCUT_WIDER_TOLERANCE,
                    &file.new.path,
                    *shape.lines.start(),
                    key,
                    text,
                ));
            }
        }
    }
    found
}

/// By the name of their test, which is empty outside of tests.
fn tolerances(file: &Version) -> BTreeMap<&str, Vec<(f64, &Shape)>> {
    let mut by_test: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for shape in [
        file.in_tests(Form::Tolerance),
        file.in_tests(Form::Precision),
    ]
    .concat()
    {
        let written = file.text_of(&shape.bytes).replace('_', "");
        let number = written
            .trim_end_matches("f64")
            .trim_end_matches("f32")
            .trim_end_matches(['f', 'd']);
        // A name is no number; it is compared where it is defined.
        if let Ok(number) = number.parse::<f64>() {
            let width = if shape.form == Form::Precision {
                10_f64.powf(-number)
            } else {
                number
            };
            let test = file
                .test_at(shape.bytes.start)
                .map_or("", |test| test.name.as_str());
            by_test.entry(test).or_default().push((width, shape));
        }
    }
    by_test
}

/// Whether the test was there before, with as many assertions. A new assertion may have any tolerance.
fn gains_no_check(old: &Version, new: &Version, name: &str) -> bool {
    let checks = |file: &Version| {
        let test: &Block = file.outline().tests.iter().find(|test| test.name == name)?;
        Some(
            file.shapes(Form::Check)
                .filter(|check| test.bytes.contains(&check.bytes.start))
                .count(),
        )
    };
    matches!((checks(old), checks(new)), (Some(before), Some(after)) if after <= before)
}
