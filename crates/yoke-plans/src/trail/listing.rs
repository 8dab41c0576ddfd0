//! The numbered names of Cloverleaf's event and feedback files.

use super::event::ItemEvent;
use crate::source::cloverleaf::{EVENTS, FEEDBACK, ItemKind, ItemStatus};
use anyhow::Result;
use yoke_core::change::Snapshot;
use yoke_core::input::InputError;

/// As the end of a file's name spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum EventKind {
    Gate,
    Status,
}

/// `<ID>-<NNN>-status.json` or `<ID>-<NNN>-gate.json`. Before Standard 0.5, the project's key was
/// in place of the id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventName<'a> {
    pub item: &'a str,
    pub number: u64,
    pub kind: EventKind,
}

/// `<ID>-<prefix><n>.json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FeedbackName<'a> {
    /// All before the number.
    pub series: &'a str,
    pub number: u64,
}

impl<'a> EventName<'a> {
    /// From a file's name or path.
    pub fn parse(path: &'a str) -> Option<Self> {
        let (rest, kind) = json_stem(path)?.rsplit_once('-')?;
        let (item, number) = rest.rsplit_once('-')?;
        Some(Self {
            item,
            number: counter(number)?,
            kind: kind.parse().ok()?,
        })
    }

    pub fn path(&self) -> String {
        format!(
            "{EVENTS}/{}-{:03}-{}.json",
            self.item, self.number, self.kind
        )
    }
}

impl<'a> FeedbackName<'a> {
    /// From a file's name or path.
    pub fn parse(path: &'a str) -> Option<Self> {
        let stem = json_stem(path)?;
        let series = stem.trim_end_matches(|c: char| c.is_ascii_digit());
        Some(Self {
            series,
            number: counter(&stem[series.len()..])?,
        })
    }

    pub(super) fn path(&self) -> String {
        format!("{FEEDBACK}/{}{}.json", self.series, self.number)
    }
}

fn json_stem(path: &str) -> Option<&str> {
    path.rsplit('/').next()?.strip_suffix(".json")
}

/// Short enough that counting on from it cannot overflow.
fn counter(digits: &str) -> Option<u64> {
    if digits.len() > 18 || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    digits.parse().ok()
}

/// A file in a listing. Its path is not always its name's, whose number may be padded otherwise.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed<Name> {
    pub name: Name,
    pub path: String,
}

/// The sorted names in a folder, listed once and searched by prefix.
pub struct Listing(Vec<String>);

impl Listing {
    /// Of `folder` in all of `sources`.
    pub fn of<'a>(sources: impl IntoIterator<Item = &'a Snapshot>, folder: &str) -> Result<Self> {
        let mut names = Vec::new();
        for files in sources {
            names.extend(files.list(folder)?);
        }
        names.sort();
        Ok(Self(names))
    }

    fn starting_with(&self, prefix: &str) -> &[String] {
        let from = self.0.partition_point(|name| name.as_str() < prefix);
        let count = self.0[from..].partition_point(|name| name.starts_with(prefix));
        &self.0[from..from + count]
    }

    /// The event files named for `item`, in order.
    pub fn events(&self, item: &str) -> Vec<Listed<EventName<'_>>> {
        let mut events = Vec::new();
        for file in self.starting_with(&format!("{item}-")) {
            if let Some(name) = EventName::parse(file)
                && name.item == item
            {
                events.push(Listed {
                    name,
                    path: format!("{EVENTS}/{file}"),
                });
            }
        }
        events.sort();
        events
    }

    /// The number of the last event file named for `item`; 0 if there is none.
    pub(super) fn last_event_number(&self, item: &str) -> u64 {
        self.events(item).last().map_or(0, |last| last.name.number)
    }

    /// The events about `id` that are numbered in `series`, in order. A file that is no JSON says
    /// nothing and is left out; `yoke state verify` names it.
    pub fn read(&self, files: &Snapshot, series: &str, id: &str) -> Result<Vec<ItemEvent>> {
        let mut events = Vec::new();
        let listed = self.events(series);
        files.prefetch(listed.iter().map(|file| &file.path))?;
        for file in listed {
            match ItemEvent::read(files, &file.path) {
                Ok(event) if event.item() == Some(id) => events.push(event),
                Ok(_) => {}
                Err(error) if error.is::<InputError>() => {
                    tracing::info!(path = file.path, "skipped an unreadable event")
                }
                Err(error) => return Err(error),
            }
        }
        Ok(events)
    }

    /// Where the events leave an item: its own, or else those under the counter of its `project`.
    /// `None` if the last one leads to a status that Yoke does not know.
    pub fn status(
        &self,
        files: &Snapshot,
        kind: ItemKind,
        id: &str,
        project: Option<&str>,
    ) -> Result<Option<ItemStatus>> {
        for series in std::iter::once(id).chain(project) {
            let events = self.read(files, series, id)?;
            if let Some(last_step) = events.iter().rfind(|event| !event.is_decision()) {
                return Ok(last_step.to().of(kind));
            }
        }
        Ok(Some(kind.initial()))
    }

    /// The feedback files of one series.
    pub(super) fn feedback(&self, series: &str) -> Vec<Listed<FeedbackName<'_>>> {
        let mut files = Vec::new();
        for file in self.starting_with(series) {
            if let Some(name) = FeedbackName::parse(file)
                && name.series == series
            {
                files.push(Listed {
                    name,
                    path: format!("{FEEDBACK}/{file}"),
                });
            }
        }
        files
    }

    /// 0 if the series has no file.
    pub(super) fn last_feedback_number(&self, series: &str) -> u64 {
        self.feedback(series)
            .iter()
            .map(|file| file.name.number)
            .max()
            .unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_in_the_order_of_their_numbers_and_of_one_item() {
        let names = [
            "A-1-001-status.json",
            "A-1-1000-gate.json",
            "A-1-2-003-status.json",
            "A-1-999-status.json",
            "A-1-x.json",
        ];
        let listing = Listing(names.map(str::to_owned).to_vec());
        let numbers: Vec<_> = listing
            .events("A-1")
            .iter()
            .map(|file| file.name.number)
            .collect();
        assert_eq!(numbers, [1, 999, 1000]);
    }

    #[test]
    fn a_number_that_could_overflow_is_none() {
        assert_eq!(
            FeedbackName::parse(&format!("A-1-r{}.json", u64::MAX)),
            None
        );
        assert_eq!(
            FeedbackName::parse("x/A-1-r12.json"),
            Some(FeedbackName {
                series: "A-1-r",
                number: 12
            })
        );
    }
}
