//! Whether an edit to a manifest or a lock file is only a bump of versions.
//!
//! A manifest is compared with its versions blanked, so all that a reader does not understand counts
//! as a difference. A lock file gains and loses packages in any bump, so there the question is only
//! where they come from.

pub(crate) mod cargo;
pub(crate) mod composer;
pub(crate) mod go;
pub(crate) mod java;
pub(crate) mod node;
pub(crate) mod python;
mod rise;
pub(crate) mod ruby;
#[cfg(test)]
mod tests;

pub use rise::Rise;

use crate::language::LANGUAGES;
use lazy_regex::{Captures, Regex, regex};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// Stands for any version. No file that is read can hold it.
const BLANK: &str = "\0";

/// A format whose bumps Yoke can recognise.
pub struct DependencyFile {
    /// The file's name, in lower case. It may have one `*`.
    name: &'static str,
    reader: Reader,
}

/// Each gives `None` for a text that is not in its format.
enum Reader {
    /// Gives the text, or what it means, with [`BLANK`] for each version.
    Manifest(fn(&str) -> Option<String>),
    Lock(fn(&str) -> Option<Sources>),
}

impl DependencyFile {
    const fn manifest(name: &'static str, read: fn(&str) -> Option<String>) -> Self {
        let reader = Reader::Manifest(read);
        Self { name, reader }
    }

    const fn lock(name: &'static str, read: fn(&str) -> Option<Sources>) -> Self {
        let reader = Reader::Lock(read);
        Self { name, reader }
    }

    /// The format of the file at `path`, by its name.
    pub fn of(path: &str) -> Option<&'static Self> {
        let name = path.rsplit('/').next()?.to_lowercase();
        LANGUAGES
            .iter()
            .flat_map(|language| language.files.bumpable)
            .find(|format| match format.name.split_once('*') {
                Some((start, end)) => name.starts_with(start) && name.ends_with(end),
                None => name == format.name,
            })
    }

    /// `old` is `None` for an added file. A text that cannot be read is no bump.
    pub fn is_bump(&self, old: Option<&str>, new: &str) -> bool {
        self.compare(old, new) == Some(true)
    }

    /// The largest rise of a version in a manifest. `None` unless one rose and nothing else changed.
    pub fn rise(&self, old: &str, new: &str) -> Option<Rise> {
        if self.is_lock() || !self.is_bump(Some(old), new) {
            return None;
        }
        rise::largest(old, new)
    }

    pub fn is_lock(&self) -> bool {
        matches!(self.reader, Reader::Lock(_))
    }

    /// Whether the two formats belong to one language.
    pub fn goes_with(&self, other: &Self) -> bool {
        LANGUAGES.iter().any(|language| {
            let formats = language.files.bumpable;
            let lists = |wanted: &Self| formats.iter().any(|format| format.name == wanted.name);
            lists(self) && lists(other)
        })
    }

    fn compare(&self, old: Option<&str>, new: &str) -> Option<bool> {
        let new = plain_lines(new)?;
        match self.reader {
            Reader::Manifest(read) => Some(read(&plain_lines(old?)?)? == read(&new)?),
            Reader::Lock(read) => {
                let known = match old {
                    Some(old) => read(&plain_lines(old)?)?,
                    None => Sources::default(),
                };
                Some(known.cover(&read(&new)?))
            }
        }
    }
}

/// `text` with LF line ends. Some tools end a line at other control characters too, and would then
/// obey what reads here as a part of a comment.
fn plain_lines(text: &str) -> Option<String> {
    let text = text.replace("\r\n", "\n");
    let has_odd_break = regex!(r"[\p{Cc}\u{2028}\u{2029}--\t\n]").is_match(&text);
    (!has_odd_break).then_some(text)
}

/// Where each package of a lock file comes from, in any words that leave out its version.
#[derive(Default)]
struct Sources(BTreeMap<String, BTreeSet<String>>);

impl Sources {
    fn add(&mut self, package: &str, source: impl Into<String>) {
        let sources = self.0.entry(package.to_owned()).or_default();
        sources.insert(source.into());
    }

    /// Anything else that a bump must not bring: a setting, or code that runs at installation.
    fn add_other(&mut self, what: impl Into<String>) {
        self.add("", what);
    }

    /// Whether `later` has each known package from where it was, and each new one from a known source.
    fn cover(&self, later: &Self) -> bool {
        let all: BTreeSet<&String> = self.0.values().flatten().collect();
        for (package, sources) in &later.0 {
            let is_covered = match self.0.get(package) {
                Some(known) => sources.is_subset(known),
                None => sources.iter().all(|source| all.contains(source)),
            };
            if !is_covered {
                return false;
            }
        }
        true
    }
}

/// Whether `text` is a version or a range of them, and not a tag, a path or an address.
fn is_version(text: &str) -> bool {
    let range = regex!(
        r"(?x)^ [\s(\[^~<>=!]* v?[0-9][0-9A-Za-z.*+_!-]*
          ( [\s,|^~<>=!-]+ v?[0-9][0-9A-Za-z.*+_!-]* )* [\s,)\]]* $"
    );
    // Installers take such a name for a file, however much it looks like a version.
    let archive = regex!(r"(?i)\.(tgz|tar|tbz|txz|tlz|zip|whl|egg)\b");
    range.is_match(text) && !archive.is_match(text)
}

fn blank_version(text: &str) -> String {
    let kept = if is_version(text) { BLANK } else { text };
    kept.to_owned()
}

/// Blanks each match of `pattern` from its group `version`, if that is one. `before` and `after` stay.
fn blank_matches(text: &str, pattern: &Regex) -> String {
    let replaced = pattern.replace_all(text, |found: &Captures| {
        let [before, version, after] = ["before", "version", "after"]
            .map(|name| found.name(name).map_or("", |group| group.as_str()));
        format!("{before}{}{after}", blank_version(version))
    });
    replaced.into_owned()
}

/// A manifest in JSON or TOML. The order of its keys is kept, since it can have a meaning.
struct Document(Value);

impl Document {
    fn json(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok().map(Self)
    }

    fn toml(text: &str) -> Option<Self> {
        toml::from_str(text).ok().map(Self)
    }

    /// Applies `blank` to the strings at `places`. In a place, keys are joined by `.`, and `*` is
    /// any key or any item of a list.
    fn blank(&mut self, places: &[&str], blank: fn(&str) -> String) {
        for place in places {
            let keys: Vec<&str> = place.split('.').collect();
            blank_at(&mut self.0, &keys, blank);
        }
    }

    /// Blanks tables of dependencies, each of which is a version or a table that has one.
    fn blank_dependencies(&mut self, tables: &[&str]) {
        for table in tables {
            let places = [format!("{table}.*"), format!("{table}.*.version")];
            self.blank(&places.each_ref().map(String::as_str), blank_version);
        }
    }

    fn into_text(self) -> String {
        self.0.to_string()
    }
}

fn blank_at(value: &mut Value, keys: &[&str], blank: fn(&str) -> String) {
    match (value, keys) {
        (Value::String(text), []) => *text = blank(text),
        (Value::Array(items), ["*", rest @ ..]) => {
            for item in items {
                blank_at(item, rest, blank);
            }
        }
        (Value::Object(fields), [wanted, rest @ ..]) => {
            for (key, field) in fields {
                if *wanted == "*" || key == wanted {
                    blank_at(field, rest, blank);
                }
            }
        }
        _ => {}
    }
}
