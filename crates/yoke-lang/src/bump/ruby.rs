//! Bundler.

use super::{DependencyFile, Sources, blank_matches};
use lazy_regex::{regex, regex_captures};

pub(crate) const FILES: &[DependencyFile] = &[
    DependencyFile::manifest("gemfile", manifest),
    DependencyFile::lock("gemfile.lock", lock),
];

/// A Gemfile is a program, so only lines of the usual shape are understood.
fn manifest(text: &str) -> Option<String> {
    let first = regex!(
        r#"(?m)^(?<before>[ \t]*(gem[ \t(]+["'][\w.-]+["'],|ruby)[ \t]*["'])(?<version>[^"'\n]+)"#
    );
    // As in `gem "rails", ">= 7.1", "< 8"`.
    let second = regex!(r#"(?<before>\x00["'],[ \t]*["'])(?<version>[^"'\n]+)"#);
    Some(blank_matches(&blank_matches(text, first), second))
}

/// Each section opens with options such as `remote:` and `revision:`, and then lists its gems.
fn lock(text: &str) -> Option<Sources> {
    let mut sources = Sources::default();
    let mut source = String::new();
    for line in text.lines() {
        if !line.starts_with(' ') {
            if !regex!("^[A-Z ]*$").is_match(line) {
                return None;
            }
            source = line.to_owned();
        } else if regex!(r"^ +\w+: ").is_match(line) {
            source.push_str(line);
            sources.add_other(&source);
        } else if let Some((_, gem)) = regex_captures!(r"^ {4}(\S+)", line) {
            sources.add(gem, &source);
        }
    }
    Some(sources)
}
