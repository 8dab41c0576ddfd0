//! The one way to read a user's file, and to write one.

mod advice;
mod json;
mod yaml;

pub use json::{json, json_line, json_pretty};
pub use yaml::{MAX_DEPTH, yaml, yaml_keys, yaml_settings};

use anyhow::{Context, Result};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use std::borrow::Cow;
use std::io::{Read, Write};
use std::path::Path;

/// The size limit of a settings, plan or state file, unless its reader states another.
pub const MAX_FILE: usize = 16 << 20;
/// A value takes some fifty times more memory than its shortest spelling, so a size limit is not enough.
const MAX_VALUES: usize = 1_000_000;

/// A file that cannot be used. `problem` gives the cause and the next step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {problem}", self.place())]
pub struct InputError {
    pub path: String,
    pub line: Option<u32>,
    pub problem: String,
    /// The text at fault, by which the line can be found after the file has been parsed.
    cause: Option<String>,
}

impl InputError {
    pub fn new(path: impl Into<String>, line: Option<u32>, problem: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            line,
            problem: problem.into(),
            cause: None,
        }
    }

    pub fn caused_by(self, text: &str) -> Self {
        Self {
            cause: Some(text.to_owned()),
            ..self
        }
    }

    /// The same problem, in another file.
    pub fn in_file(self, path: &str) -> Self {
        Self {
            path: path.to_owned(),
            ..self
        }
    }

    /// Fills in the line, if `text`, which is the file's, has the cause on one that is no comment.
    pub fn locate_in(&mut self, text: &str) {
        let (None, Some(cause)) = (self.line, &self.cause) else {
            return;
        };
        let escaped = cause.replace('\\', "\\\\");
        let mut first = None;
        for (line, number) in text.lines().zip(1..) {
            let holds_cause = line.contains(cause) || line.contains(&escaped);
            if !holds_cause || cause.trim().is_empty() || line.trim_start().starts_with('#') {
                continue;
            }
            // A misspelt name may be a part of a right one, on an earlier line.
            if holds_whole(line, cause) {
                self.line = Some(number);
                return;
            }
            first.get_or_insert(number);
        }
        self.line = first;
    }

    fn place(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", self.path),
            None => self.path.clone(),
        }
    }

    pub fn too_large(path: impl Into<String>, limit: usize) -> Self {
        let limit = if limit >= 1 << 20 {
            format!("{} MiB", limit >> 20)
        } else {
            format!("{} KiB", limit >> 10)
        };
        Self::new(
            path,
            None,
            format!("the file is over the limit of {limit}; shorten or split it"),
        )
    }
}

fn holds_whole(line: &str, name: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || "-/*".contains(c);
    line.match_indices(name).any(|(at, _)| {
        !line[..at].ends_with(continues) && !line[at + name.len()..].starts_with(continues)
    })
}

/// Bytes as text: UTF-16 by its byte order mark, else UTF-8. Invalid bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// A settings or plan file as text with LF line ends and no byte order mark.
pub fn text(path: &str, bytes: &[u8]) -> Result<String, InputError> {
    let (text, _, damaged) = UTF_8.decode(bytes);
    let bad = if damaged {
        text.find('\u{fffd}')
    } else {
        text.find('\0')
    };
    if let Some(offset) = bad {
        let problem =
            "this is neither UTF-8 nor UTF-16 with a byte order mark; save the file as UTF-8";
        return Err(InputError::new(path, Some(line_at(&text, offset)), problem));
    }
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into_owned()
    })
}

/// The inverse of [`text`]: `edited` in the encoding and line ends of `original`. While the number
/// of lines is the same, each line keeps its own end.
pub fn encode_like(original: &[u8], edited: &str) -> Vec<u8> {
    let before = decode(original);
    let mut ends = Vec::new();
    let mut chars = before.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\r' if chars.next_if_eq(&'\n').is_some() => ends.push("\r\n"),
            '\r' => ends.push("\r"),
            '\n' => ends.push("\n"),
            _ => {}
        }
    }
    let same_lines = ends.len() == edited.matches('\n').count();
    let bom = Encoding::for_bom(original).map(|(encoding, _)| encoding);
    let mut text = String::from(if bom.is_some() { "\u{feff}" } else { "" });
    for (index, line) in edited.split('\n').enumerate() {
        if index > 0 {
            text.push_str(
                ends.get(if same_lines { index - 1 } else { 0 })
                    .unwrap_or(&"\n"),
            );
        }
        text.push_str(line);
    }
    match bom {
        Some(encoding) if encoding == UTF_16LE => {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        }
        Some(encoding) if encoding == UTF_16BE => {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        }
        _ => text.into_bytes(),
    }
}

/// The line, from 1, that holds byte `offset`.
pub fn line_at(text: &str, offset: usize) -> u32 {
    let before = &text.as_bytes()[..offset.min(text.len())];
    u32::try_from(memchr::memchr_iter(b'\n', before).count() + 1).unwrap_or(u32::MAX)
}

/// Reads a stream of at most `limit` bytes; `name` is for errors.
pub fn read_limited(name: &str, reader: impl Read, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {name}"))?;
    if bytes.len() > limit {
        return Err(InputError::too_large(name, limit).into());
    }
    Ok(bytes)
}

/// Reads a regular file of at most `limit` bytes; `None` if there is none. `name` is for errors.
pub fn read_file(name: &str, path: &Path, limit: usize) -> Result<Option<Vec<u8>>> {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    let metadata = match std::fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
        Err(error) => return Err(error).with_context(|| format!("cannot read {name}")),
    };
    // Opening a pipe would block for ever.
    if !metadata.is_file() {
        return Err(not_a_file(name).into());
    }
    if metadata.len() > limit as u64 {
        return Err(InputError::too_large(name, limit).into());
    }
    let file = std::fs::File::open(path).with_context(|| format!("cannot read {name}"))?;
    read_limited(name, file, limit).map(Some)
}

pub fn not_a_file(path: &str) -> InputError {
    InputError::new(
        path,
        None,
        "this is a folder, a link or a device; put a regular file in its place",
    )
}

/// Writes `path` whole or not at all, making its folders and keeping its permissions.
pub fn write_atomic(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, bytes.as_ref()).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    };
    std::fs::create_dir_all(folder)?;
    // `File::create_new` honours the umask, where a plain temporary file would be private.
    let mut file = tempfile::Builder::new()
        .prefix(".yoke-")
        .make_in(folder, |at| std::fs::File::create_new(at))?;
    file.write_all(bytes)?;
    if let Ok(existing) = std::fs::metadata(path) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(path)?;
    Ok(())
}

/// An action input, else the environment variable that stands for it. Blank counts as unset.
pub fn setting(input: &str, variable: &str) -> Option<String> {
    [format!("INPUT_{}", input.to_uppercase()).as_str(), variable]
        .into_iter()
        .find_map(variable_value)
}

/// An environment variable, trimmed. Blank counts as unset.
pub fn variable_value(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}
