//! Composer.

use super::{LockFormat, Packaging, Requirement, Wanted, entries, is_address, ranges};
use lazy_regex::regex;
use serde_json::Value;

pub(crate) static COMPOSER: Packaging = Packaging {
    manifest: "composer.json",
    reads: |name| name == "composer.json",
    read,
    locks: &[LockFormat {
        name: "composer.lock",
        package: || regex!(r#""name": *"(?<name>[^"]+)",[ \t\n]*"version": *"(?<version>[^"]+)""#),
    }],
};

fn read(_name: &str, text: &str) -> Option<Vec<Requirement>> {
    let manifest: Value = serde_json::from_str(text).ok()?;
    let mut requirements = Vec::new();
    for (name, entry) in entries(&manifest["require"]).chain(entries(&manifest["require-dev"])) {
        // A name with no vendor is PHP itself, or an extension.
        if let (true, Some(written)) = (name.contains('/'), entry.as_str()) {
            let wanted = ranges(&written.replace('~', "~>"), "=");
            requirements.push(Requirement::new(name, written, wanted));
        }
    }
    let repositories = &manifest["repositories"];
    let named = entries(repositories).map(|(_, repository)| repository);
    for repository in repositories.as_array().into_iter().flatten().chain(named) {
        if let Some(address) = repository["url"].as_str().filter(|url| is_address(url)) {
            requirements.push(Requirement::new("a package", address, Wanted::Address));
        }
    }
    Some(requirements)
}
