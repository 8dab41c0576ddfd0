//! Go modules.

use super::{DependencyFile, Sources, blank_matches};
use lazy_regex::regex;

pub(crate) const FILES: &[DependencyFile] = &[
    DependencyFile::manifest("go.mod", manifest),
    DependencyFile::lock("go.sum", checksums),
];

fn manifest(text: &str) -> Option<String> {
    // The `/v2` in a module's path makes it another module, so only a word of its own is a version.
    let modules = regex!(r"(?m)(?<before>[ \t])(?<version>v\d+\.\d+\.\d+\S*)");
    let language = regex!(r"(?m)^(?<before>go[ \t]+|toolchain[ \t]+go)(?<version>\d\S*)");
    let blanked = blank_matches(&blank_matches(text, modules), language);
    // `go mod tidy` moves empty lines about.
    let lines: Vec<_> = blanked.lines().filter(|line| !line.is_empty()).collect();
    Some(lines.join("\n"))
}

/// Checksums choose no source; `go.mod` does.
fn checksums(text: &str) -> Option<Sources> {
    let checksum = regex!(r"^(\S+ v\d\S* h1:\S+)?\s*$");
    let is_sound = text.lines().all(|line| checksum.is_match(line));
    is_sound.then(Sources::default)
}
