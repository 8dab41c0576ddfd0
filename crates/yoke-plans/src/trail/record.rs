//! Yoke's record as files: their names, their lines, and appending to them.

use super::Entry;
use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use yoke_core::change::Snapshot;
use yoke_core::domain::{sha256, text::clip};
use yoke_core::input::{self, InputError};

pub const FOLDER: &str = ".cloverleaf/yoke";
pub(super) const MAX_RECORD: usize = 64 << 20;
/// The most of a file's name that an id may take.
const MAX_NAME: usize = 180;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// An id of capitals, digits, `-` and `_` is its file's name. Any other is percent-encoded and gets a
/// hash, so that two ids never share a file, even where the file system ignores letter case.
pub fn path(id: &str) -> String {
    let is_simple = id
        .bytes()
        .all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_'));
    // Windows keeps these names for devices.
    let is_device = matches!(
        id.trim_end_matches(|c: char| c.is_ascii_digit()),
        "CON" | "PRN" | "AUX" | "NUL" | "COM" | "LPT"
    );
    if is_simple && !is_device && (1..=MAX_NAME).contains(&id.len()) {
        return format!("{FOLDER}/{id}.jsonl");
    }
    let mut name = utf8_percent_encode(id, ESCAPED).to_string();
    name.truncate(MAX_NAME);
    format!("{FOLDER}/{name}~{}.jsonl", &sha256(id)[..12])
}

/// The id that the name of the record at `path` spells; `None` for any other file.
pub(super) fn named_id(path: &str) -> Option<String> {
    let name = path
        .strip_prefix(FOLDER)?
        .strip_prefix('/')?
        .strip_suffix(".jsonl")?;
    if name.contains('/') {
        return None;
    }
    let encoded = name
        .split_once('~')
        .map_or(name, |(encoded, _hash)| encoded);
    Some(percent_decode_str(encoded).decode_utf8_lossy().into_owned())
}

/// The paths of all records, which are prefetched.
pub fn paths(files: &Snapshot) -> Result<Vec<String>> {
    files.prefetch_folders(&[FOLDER])?;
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

/// Whether `line` is damaged, and what is left does not show it to be an opinion or evidence.
pub(super) fn may_have_lost_a_decision(line: &str) -> bool {
    is_brief(line) && serde_json::from_str::<LineHead>(line).is_err()
}

/// What every line has, of whichever release.
#[derive(Deserialize)]
struct LineHead {
    #[serde(rename = "event")]
    _event: IgnoredAny,
    /// The record's id, where the file's name was cut.
    record: Option<String>,
}

/// A line as it is written.
#[derive(Serialize)]
struct StoredLine<'a> {
    #[serde(flatten)]
    entry: &'a Entry,
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<&'a str>,
}

/// A line that is not blank.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: u32,
    pub text: &'a str,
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
        let head = self
            .lines()
            .next()
            .and_then(|line| serde_json::from_str::<LineHead>(line.text).ok());
        // A first line that is damaged fails when the entries are read.
        head.and_then(|head| head.record).unwrap_or(named)
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let lines = self.text.lines().zip(1..).map(|(text, number)| Line {
            number,
            text: text.trim(),
        });
        lines.filter(|line| !line.text.is_empty())
    }

    pub fn parse(&self, line: Line) -> Result<Entry, InputError> {
        serde_json::from_str(line.text).map_err(|error| {
            // The parser's position counts within this one line, and would mislead.
            let message = error.to_string();
            let position = format!(" at line {} column {}", error.line(), error.column());
            let cause = clip(message.strip_suffix(&position).unwrap_or(&message), 200);
            let remedy = "restore it from git history, or upgrade Yoke if a later release wrote it";
            let problem = format!("this line of the record cannot be read ({cause}); {remedy}");
            InputError::new(&self.path, Some(line.number), problem)
        })
    }

    /// The entries of the lines that are `wanted`, oldest first. A fold appends lines that may be
    /// older than the last, so the file's order decides only between equal times.
    pub fn entries(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Entry>, InputError> {
        let mut entries = Vec::new();
        for line in self.lines().filter(|line| wanted(line.text)) {
            entries.push(self.parse(line)?);
        }
        entries.sort_by_key(|entry| entry.at);
        Ok(entries)
    }

    /// The lines that `other` lacks. A line that is here twice must be there twice.
    pub fn beyond(&self, other: &Self) -> Vec<Line<'_>> {
        let mut known: HashMap<&str, usize> = HashMap::new();
        for line in other.lines() {
            *known.entry(line.text).or_default() += 1;
        }
        let mut extra = Vec::new();
        for line in self.lines() {
            match known.get_mut(line.text) {
                Some(left) if *left > 0 => *left -= 1,
                _ => extra.push(line),
            }
        }
        extra
    }

    /// The file with `lines` added, and none of its own bytes changed.
    pub fn with_lines(
        &self,
        lines: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<u8>, InputError> {
        let mut added = String::new();
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            added.push('\n');
        }
        for line in lines {
            added.extend([line.as_ref(), "\n"]);
        }
        let mut bytes = self.bytes.clone();
        if input::is_utf16(&bytes) {
            // Encoded after the file's byte order mark, which must not be there twice.
            let mark = &self.bytes[..2];
            bytes.extend(&input::encode_like(mark, &added)[mark.len()..]);
        } else {
            bytes.extend(added.bytes());
        }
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
    pub(super) fn with_entries(&self, id: &str, entries: &[Entry]) -> Result<Vec<u8>> {
        let name_was_cut = named_id(&self.path).is_none_or(|named| named != id);
        let mut lines = Vec::new();
        for entry in entries {
            let line = serde_json::to_value(StoredLine {
                entry,
                record: name_was_cut.then_some(id),
            })?;
            lines.push(line.to_string());
        }
        Ok(self.with_lines(lines)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = r#"{"v":1,"at":"2026-04-17T09:00:00Z","pr":1,"event":"closed"}"#;

    #[test]
    fn ids_that_differ_never_share_a_file() {
        assert_eq!(path("DEMO-1"), ".cloverleaf/yoke/DEMO-1.jsonl");
        for id in ["demo-1", "a/../b", "CON", "é"] {
            assert!(path(id).contains('~'), "{id}");
            assert_eq!(named_id(&path(id)).as_deref(), Some(id));
        }
    }

    #[test]
    fn a_long_id_is_read_back_from_the_lines() {
        let id = "x".repeat(300);
        let empty = Record::of(&path(&id), Vec::new()).unwrap();
        let bytes = empty
            .with_entries(&id, &[serde_json::from_str(LINE).unwrap()])
            .unwrap();
        assert_eq!(Record::of(&path(&id), bytes).unwrap().id(), id);
    }

    #[test]
    fn a_line_cut_anywhere_is_noticed() {
        assert!(!may_have_lost_a_decision(LINE));
        for end in 1..LINE.len() {
            assert!(may_have_lost_a_decision(&LINE[..end]), "{end}");
        }
    }
}
