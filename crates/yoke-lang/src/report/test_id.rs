//! What tells one test from every other.

/// A test's full identity, the same in every run of one command.
///
/// The default stands for the command itself, and holds a failure that no test accounts for.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestId {
    /// The file, package or class that the runner puts it in.
    pub unit: String,
    /// With its groups and parameters. Empty for a unit as a whole.
    pub name: String,
    /// The file, project or target, where `unit` leaves that open. Often empty.
    pub place: String,
    /// How many tests that are alike in all the rest came before it in the run.
    pub repeat: usize,
}

impl TestId {
    /// Whether it is one test, and not a whole unit or the command.
    pub fn is_named(&self) -> bool {
        !self.name.is_empty()
    }

    /// The unit and the name that tell it from the tests that share both.
    pub fn spelled_out(&self) -> (String, String) {
        let unit = match (self.place.as_str(), self.unit.as_str()) {
            ("", only) | (only, "") => only.to_owned(),
            (place, unit) => format!("{place}::{unit}"),
        };
        let name = match self.repeat {
            0 => self.name.clone(),
            earlier => format!("{} ({})", self.name, earlier + 1),
        };
        (unit, name)
    }
}
