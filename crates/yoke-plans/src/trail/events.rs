//! Cloverleaf's event and feedback files: their numbered names, and reading one item's events.

use crate::source::cloverleaf::machine::gate_rules;
use crate::source::cloverleaf::{EVENTS, FEEDBACK, Item, ItemKind};
use anyhow::Result;
use serde_json::Value;
use yoke_core::change::Snapshot;

/// `<ID>-<NNN>-status.json` or `<ID>-<NNN>-gate.json`. Before Standard 0.5, the project's key stood
/// in place of the id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventName<'a> {
    pub item: &'a str,
    pub number: u64,
    pub suffix: &'a str,
}

impl<'a> EventName<'a> {
    /// From a file's name or path.
    pub fn parse(path: &'a str) -> Option<Self> {
        let (rest, suffix) = path
            .rsplit('/')
            .next()?
            .strip_suffix(".json")?
            .rsplit_once('-')?;
        let (item, number) = rest.rsplit_once('-')?;
        matches!(suffix, "status" | "gate").then_some(Self {
            item,
            number: counter(number)?,
            suffix,
        })
    }

    pub fn path(&self) -> String {
        format!(
            "{EVENTS}/{}-{:03}-{}.json",
            self.item, self.number, self.suffix
        )
    }
}

/// `<ID>-<prefix><n>.json`, as the part before the number, and the number.
pub fn feedback_name(path: &str) -> Option<(&str, u64)> {
    let stem = path.rsplit('/').next()?.strip_suffix(".json")?;
    let series = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((series, counter(&stem[series.len()..])?))
}

pub fn feedback_path(series: &str, number: u64) -> String {
    format!("{FEEDBACK}/{series}{number}.json")
}

/// Short enough that counting on from it cannot overflow.
fn counter(digits: &str) -> Option<u64> {
    (digits.len() <= 18 && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| digits.parse().ok())?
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

    fn starting(&self, prefix: &str) -> impl Iterator<Item = &str> {
        let from = self.0.partition_point(|name| name.as_str() < prefix);
        let count = self.0[from..].partition_point(|name| name.starts_with(prefix));
        self.0[from..from + count].iter().map(String::as_str)
    }

    /// The event files named for `item`, in order: each one's parsed name, and its path.
    pub fn events(&self, item: &str) -> Vec<(EventName<'_>, String)> {
        let prefix = format!("{item}-");
        let named = self
            .starting(&prefix)
            .filter_map(|name| Some((EventName::parse(name)?, format!("{EVENTS}/{name}"))));
        let mut events: Vec<_> = named.filter(|(name, _)| name.item == item).collect();
        events.sort();
        events
    }

    /// The events about `id` that are numbered in `series`, in order. Unreadable ones are left out.
    pub fn read(&self, files: &Snapshot, series: &str, id: &str) -> Vec<Happening> {
        let events = self
            .events(series)
            .into_iter()
            .filter_map(|(_, path)| Happening::read(files, &path).ok());
        events.filter(|event| event.item() == id).collect()
    }

    /// Where the events leave `item`: its own, or else those under its project's counter.
    pub fn status(&self, files: &Snapshot, item: &Item) -> String {
        let last_step = |series| {
            self.read(files, series, &item.id)
                .into_iter()
                .rfind(|event| !event.is_decision())
        };
        let last = last_step(&item.id).or_else(|| last_step(item.project()));
        last.as_ref()
            .map_or(item.kind.initial(), |step| step.edge().1)
            .to_owned()
    }

    /// The feedback files of one series: each one's number and path.
    pub fn feedback(&self, series: &str) -> Vec<(u64, String)> {
        let numbered = |name| {
            feedback_name(name)
                .filter(|found| found.0 == series)
                .map(|found| (found.1, format!("{FEEDBACK}/{name}")))
        };
        self.starting(series).filter_map(numbered).collect()
    }
}

/// An event's place among those of its item.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Order {
    /// Events under the project's counter came before those under the item's own.
    pub own_counter: bool,
    pub number: u64,
    at: Option<jiff::Timestamp>,
}

/// One event, as leniently as it can be read.
#[derive(Clone, Debug)]
pub struct Happening {
    pub path: String,
    pub value: Value,
}

impl Happening {
    pub fn read(files: &Snapshot, path: &str) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            value: files.json(path)?.unwrap_or_default(),
        })
    }

    /// The string at `pointer`; empty if there is none.
    pub fn string(&self, pointer: &str) -> &str {
        self.value
            .pointer(pointer)
            .and_then(Value::as_str)
            .unwrap_or_default()
    }

    /// The item that it is about. The file's name is no guide to that.
    pub fn item(&self) -> &str {
        self.string("/work_item_id/id")
    }

    /// The kind of item that it is about.
    pub fn kind(&self) -> Option<ItemKind> {
        if self.is_decision() {
            gate_rules(self.string("/gate")).map(|(kind, _)| kind)
        } else {
            ItemKind::named(self.string("/work_item_type"))
        }
    }

    pub fn order(&self) -> Order {
        let name = EventName::parse(&self.path);
        Order {
            own_counter: name.as_ref().is_some_and(|name| name.item == self.item()),
            number: name.map_or(0, |name| name.number),
            at: self.string("/occurred_at").parse().ok(),
        }
    }

    pub fn is_decision(&self) -> bool {
        self.value["event_type"] == "gate_decision"
    }

    /// From and to.
    pub fn edge(&self) -> (&str, &str) {
        (self.string("/from_status"), self.string("/to_status"))
    }

    /// The kind and id of whoever acted or decided.
    pub fn actor(&self) -> (&str, &str) {
        let actor = &self.value[if self.is_decision() {
            "approver"
        } else {
            "actor"
        }];
        (
            actor["kind"].as_str().unwrap_or_default(),
            actor["id"].as_str().unwrap_or_default(),
        )
    }
}
