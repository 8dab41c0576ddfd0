//! Yoke's record as files: their names, their lines, and appending to them.

use super::Entry;
use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::collections::HashMap;
use yoke_core::change::Snapshot;
use yoke_core::domain::{sha256, text::clip};
use yoke_core::input::{self, InputError};

pub const FOLDER: &str = ".cloverleaf/yoke";
pub const MAX_RECORD: usize = 64 << 20;
/// The most of a file's name that an id may take.
const MAX_NAME: usize = 180;
/// The key under which a line names its record, where the file's name was cut.
const ID_KEY: &str = "record";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// An id of capitals, digits, `-` and `_` is its file's name. Any other is percent-encoded and gets a
/// hash, so that two ids never share a file, even where the file system ignores letter case.
pub fn path(id: &str) -> String {
    let simple = id
        .bytes()
        .all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_'));
    let device = matches!(
        id.trim_end_matches(|c: char| c.is_ascii_digit()),
        "CON" | "PRN" | "AUX" | "NUL" | "COM" | "LPT"
    );
    if simple && !device && (1..=MAX_NAME).contains(&id.len()) {
        return format!("{FOLDER}/{id}.jsonl");
    }
    let mut name = utf8_percent_encode(id, ESCAPED).to_string();
    name.truncate(MAX_NAME);
    format!("{FOLDER}/{name}~{}.jsonl", &sha256(id)[..12])
}

/// The id that the name of the record at `path` spells; `None` for any other file.
pub fn named_id(path: &str) -> Option<String> {
    let name = path
        .strip_prefix(FOLDER)?
        .strip_prefix('/')?
        .strip_suffix(".jsonl")
        .filter(|name| !name.contains('/'))?;
    Some(
        percent_decode_str(name.split('~').next()?)
            .decode_utf8_lossy()
            .into_owned(),
    )
}

/// The paths of all records.
pub fn paths(files: &Snapshot) -> Result<Vec<String>> {
    let paths = files
        .list(FOLDER)?
        .into_iter()
        .map(|name| format!("{FOLDER}/{name}"));
    Ok(paths.filter(|path| named_id(path).is_some()).collect())
}

/// False for a line of opinion or evidence. Those are most of a record's bytes, and few readers need them.
pub fn is_brief(line: &str) -> bool {
    let start = &line[..line.floor_char_boundary(120)];
    !start.contains(r#""event":"opinion""#) && !start.contains(r#""event":"evidence""#)
}

/// One record's file.
pub struct Record {
    pub path: String,
    bytes: Vec<u8>,
    text: String,
}

impl Record {
    /// A missing file is an empty record.
    pub fn read(files: &Snapshot, path: &str) -> Result<Self> {
        Ok(Self::of(
            path,
            files.bytes(path, MAX_RECORD)?.unwrap_or_default(),
        )?)
    }

    pub fn of(path: &str, bytes: Vec<u8>) -> Result<Self, InputError> {
        Ok(Self {
            path: path.to_owned(),
            text: input::text(path, &bytes)?,
            bytes,
        })
    }

    pub fn id(&self) -> String {
        let named = named_id(&self.path).unwrap_or_default();
        if path(&named) == self.path {
            return named;
        }
        let first = self
            .lines()
            .next()
            .and_then(|(_, line)| serde_json::from_str::<serde_json::Value>(line).ok());
        first
            .and_then(|line| Some(line[ID_KEY].as_str()?.to_owned()))
            .unwrap_or(named)
    }

    /// The lines that are not blank, with their numbers.
    pub fn lines(&self) -> impl Iterator<Item = (u32, &str)> {
        (1..)
            .zip(self.text.lines().map(str::trim))
            .filter(|(_, line)| !line.is_empty())
    }

    pub fn parse(&self, (number, line): (u32, &str)) -> Result<Entry, InputError> {
        serde_json::from_str(line).map_err(|error| {
            let message = error.to_string();
            let cause = clip(
                message
                    .rsplit_once(" at line ")
                    .map_or(message.as_str(), |(cause, _)| cause),
                200,
            );
            let remedy = "restore it from git history, or upgrade Yoke if a later release wrote it";
            InputError::new(
                &self.path,
                Some(number),
                format!("this line of the record cannot be read ({cause}); {remedy}"),
            )
        })
    }

    /// The entries of the lines that are `wanted`, oldest first. A fold appends lines that may be
    /// older than the last, so the file's order decides only between equal times.
    pub fn entries(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Entry>, InputError> {
        let lines = self.lines().filter(|(_, line)| wanted(line));
        let mut entries = lines
            .map(|line| self.parse(line))
            .collect::<Result<Vec<_>, _>>()?;
        entries.sort_by_key(|entry| entry.at);
        Ok(entries)
    }

    /// The lines that `other` lacks. A line that stands twice here must stand twice there.
    pub fn beyond(&self, other: &Self) -> Vec<(u32, &str)> {
        let mut known: HashMap<&str, usize> = HashMap::new();
        other
            .lines()
            .for_each(|(_, line)| *known.entry(line).or_default() += 1);
        let mut is_known = |line: &str| {
            known
                .get_mut(line)
                .filter(|count| **count > 0)
                .map(|count| *count -= 1)
                .is_some()
        };
        self.lines().filter(|(_, line)| !is_known(line)).collect()
    }

    /// The file with `lines` added, and none of its own bytes changed.
    pub fn with_lines(
        &self,
        lines: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<u8>, InputError> {
        let mut added = String::from(if self.text.is_empty() || self.text.ends_with('\n') {
            ""
        } else {
            "\n"
        });
        for line in lines {
            added.extend([line.as_ref(), "\n"]);
        }
        let bytes = if input::is_utf16(&self.bytes) {
            [
                &self.bytes,
                &input::encode_like(&self.bytes[..2], &added)[2..],
            ]
            .concat()
        } else {
            [&self.bytes, added.as_bytes()].concat()
        };
        if bytes.len() > MAX_RECORD {
            let problem = format!(
                "the record would pass its limit of {} MiB; continue the work under a new id",
                MAX_RECORD >> 20
            );
            return Err(InputError::new(&self.path, None, problem));
        }
        Ok(bytes)
    }

    /// The file of record `id` with `entries` added.
    pub fn with_entries(&self, id: &str, entries: &[Entry]) -> Result<Vec<u8>> {
        let cut = named_id(&self.path).is_none_or(|named| named != id);
        let line = |entry: &Entry| {
            let mut line = serde_json::to_value(entry)?;
            if cut {
                line[ID_KEY] = id.into();
            }
            serde_json::to_string(&line)
        };
        Ok(self.with_lines(entries.iter().map(line).collect::<Result<Vec<_>, _>>()?)?)
    }
}
