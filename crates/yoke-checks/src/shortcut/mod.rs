//! Reads a change for the shortcuts that agents are known to take. It runs nothing, and only warns:
//! each of them has an honest use, which a person can tell at a glance.

mod dependencies;
mod files;
mod misplaced;
mod mocks;
mod no_assertion;
mod reading;
mod settings;
mod sighting;
mod skips;
mod stub;
mod suppression;
mod swallowed;
mod test_input;
mod tolerance;

use crate::CheckInput;
use anyhow::Result;
use files::Files;
use sighting::Sighting;
use yoke_core::domain::{CheckName, CheckResult, Note};

/// Where two of these see something in the same place, the earlier one names the cause.
const READERS: [fn(&Files) -> Vec<Sighting>; 9] = [
    test_input::find,
    swallowed::find,
    stub::find,
    skips::find,
    mocks::find,
    no_assertion::find,
    misplaced::imported_tests,
    misplaced::code_in_tests,
    misplaced::test_only_functions,
];

pub fn check(input: &CheckInput) -> Result<Option<CheckResult>> {
    let files = Files::of(input)?;
    let mut sightings: Vec<Sighting> = Vec::new();
    for read in READERS {
        let mut found = read(&files);
        found.retain(|new| !sightings.iter().any(|earlier| earlier.overlaps(new)));
        sightings.extend(found);
    }
    sightings.extend(suppression::find(&files));
    sightings.extend(tolerance::find(&files));
    sightings.extend(settings::find(&files)?);
    sightings.extend(dependencies::find(&files)?);
    let notes: Vec<_> = files
        .unread()?
        .into_iter()
        .map(|text| Note::Text { text })
        .collect();
    if sightings.is_empty() && notes.is_empty() {
        return Ok(None);
    }
    let result = CheckResult::ran(CheckName::SHORTCUT, sighting::findings(sightings));
    Ok(Some(result.with_notes(notes)))
}
