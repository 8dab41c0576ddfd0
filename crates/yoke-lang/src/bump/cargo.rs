//! Cargo.

use super::{DependencyFile, Document, Sources, blank_version};
use serde::Deserialize;

pub(crate) const FILES: &[DependencyFile] = &[
    DependencyFile::manifest("cargo.toml", manifest),
    DependencyFile::lock("cargo.lock", lock),
];

fn manifest(text: &str) -> Option<String> {
    let mut document = Document::toml(text)?;
    document.blank(
        &["package.version", "workspace.package.version"],
        blank_version,
    );
    document.blank_dependencies(&[
        "dependencies",
        "dev-dependencies",
        "build-dependencies",
        "target.*.dependencies",
        "target.*.dev-dependencies",
        "target.*.build-dependencies",
        "workspace.dependencies",
    ]);
    Some(document.into_text())
}

#[derive(Deserialize)]
struct Lock {
    #[serde(default)]
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    /// A registry, or a repository with its commit. A package in a folder has none.
    source: Option<String>,
}

fn lock(text: &str) -> Option<Sources> {
    let lock: Lock = toml::from_str(text).ok()?;
    let mut sources = Sources::default();
    for Package { name, source } in lock.package {
        match source {
            Some(source) => sources.add(&name, source),
            None => sources.add(&name, format!("the folder of {name}")),
        }
    }
    Some(sources)
}
