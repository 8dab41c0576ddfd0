//! Composer.

use super::{BLANK, DependencyFile, Document, Sources, blank_version};
use lazy_regex::regex;
use serde::Deserialize;
use serde_json::Value;

pub(crate) const FILES: &[DependencyFile] = &[
    DependencyFile::manifest("composer.json", manifest),
    DependencyFile::lock("composer.lock", lock),
];

fn manifest(text: &str) -> Option<String> {
    let mut document = Document::json(text)?;
    document.blank(&["version", "require.*", "require-dev.*"], blank_version);
    Some(document.into_text())
}

#[derive(Deserialize)]
struct Lock {
    packages: Vec<Package>,
    #[serde(default, rename = "packages-dev")]
    dev_packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    source: Option<Download>,
    dist: Option<Download>,
}

#[derive(Deserialize)]
struct Download {
    url: String,
    reference: Option<String>,
    #[serde(default)]
    mirrors: Value,
}

/// Each package comes from a repository of its own, so a new package is a new source.
fn lock(text: &str) -> Option<Sources> {
    let lock: Lock = serde_json::from_str(text).ok()?;
    let mut sources = Sources::default();
    for package in lock.packages.iter().chain(&lock.dev_packages) {
        if package.kind.as_deref() == Some("composer-plugin") {
            sources.add_other(format!("the plugin {}", package.name));
        }
        for download in package.source.iter().chain(&package.dist) {
            // An archive's address has the commit of its version.
            let url = match &download.reference {
                Some(commit) if regex!("^[0-9a-f]{40}$").is_match(commit) => {
                    download.url.replace(commit, BLANK)
                }
                _ => download.url.clone(),
            };
            sources.add(&package.name, format!("{url} {}", download.mirrors));
        }
    }
    Some(sources)
}
