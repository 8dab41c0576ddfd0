//! pip, uv, Poetry and Pipenv.

use super::{DependencyFile, Document, Sources, blank_matches, blank_version};
use lazy_regex::regex;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;

pub(crate) const FILES: &[DependencyFile] = &[
    DependencyFile::manifest("requirements*.txt", requirements),
    DependencyFile::manifest("pyproject.toml", pyproject),
    DependencyFile::manifest("pipfile", pipfile),
    DependencyFile::lock("uv.lock", package_list),
    DependencyFile::lock("poetry.lock", package_list),
    DependencyFile::lock("pipfile.lock", pipfile_lock),
];

/// `name[extra] >=1,<2 ; marker`. The extras and the marker decide what is installed, and stay.
fn blank_requirement(text: &str) -> String {
    let requirement = regex!(
        r"^(?<before>[A-Za-z0-9][\w.-]*\s*(\[[\w\s,.-]*\])?\s*)(?<version>[(<>=!~][^;]*)(?<after>;.*)?$"
    );
    blank_matches(text.trim(), requirement)
}

fn requirements(text: &str) -> Option<String> {
    let comment = regex!(r"(^|\s)#.*");
    let hash = regex!(r"\s+--hash[= ]\w+:[0-9a-f]+");
    let mut kept = Vec::new();
    let mut joined = String::new();
    // The empty line ends a continuation at the end of the file.
    for line in text.lines().chain([""]) {
        let is_comment = line.trim_start().starts_with('#');
        // pip decodes the whole file as such a comment says.
        if regex!(r"#.*coding[:=]").is_match(line) {
            kept.push(line.to_owned());
        }
        if let Some(start) = line.strip_suffix('\\')
            && !is_comment
        {
            joined.push_str(start);
            continue;
        }
        if !is_comment {
            joined.push_str(line);
        }
        let statement = comment.replace(&joined, "");
        let statement = blank_requirement(&hash.replace_all(&statement, ""));
        if !statement.is_empty() {
            kept.push(statement);
        }
        joined.clear();
    }
    Some(kept.join("\n"))
}

fn pyproject(text: &str) -> Option<String> {
    let mut document = Document::toml(text)?;
    document.blank(&["project.version", "tool.poetry.version"], blank_version);
    document.blank(
        &[
            "project.dependencies.*",
            "project.optional-dependencies.*.*",
            "dependency-groups.*.*",
            "build-system.requires.*",
            "tool.uv.dev-dependencies.*",
            "tool.uv.constraint-dependencies.*",
            "tool.uv.override-dependencies.*",
            "tool.pdm.dev-dependencies.*.*",
            "tool.hatch.envs.*.dependencies.*",
        ],
        blank_requirement,
    );
    document.blank_dependencies(&[
        "tool.poetry.dependencies",
        "tool.poetry.dev-dependencies",
        "tool.poetry.group.*.dependencies",
    ]);
    Some(document.into_text())
}

fn pipfile(text: &str) -> Option<String> {
    let mut document = Document::toml(text)?;
    document.blank_dependencies(&["packages", "dev-packages"]);
    Some(document.into_text())
}

/// The shape that uv's and Poetry's lock files share.
#[derive(Deserialize)]
struct PackageList {
    #[serde(default)]
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    #[serde(default)]
    source: Value,
    sdist: Option<Download>,
    #[serde(default, alias = "files")]
    wheels: Vec<Download>,
}

#[derive(Deserialize)]
struct Download {
    #[serde(alias = "path")]
    url: Option<String>,
}

fn package_list(text: &str) -> Option<Sources> {
    let lock: PackageList = toml::from_str(text).ok()?;
    let mut sources = Sources::default();
    for package in &lock.package {
        sources.add(&package.name, package.source.to_string());
        for download in package.sdist.iter().chain(&package.wheels) {
            if let Some(url) = &download.url {
                sources.add(&package.name, index_of(&package.name, url));
            }
        }
    }
    Some(sources)
}

/// The part of a file's address that all packages of its index share. An index holds anybody's
/// files, so for a file that is not named after `package` it is the whole address.
fn index_of(package: &str, url: &str) -> String {
    let package = normalised(package);
    let Some((folder, file)) = url.rsplit_once('/') else {
        return url.to_owned();
    };
    let is_own_file = normalised(file)
        .strip_prefix(&package)
        .is_some_and(|rest| regex!(r"^-\d").is_match(rest));
    if !is_own_file || url.contains(['?', '#']) {
        return url.to_owned();
    }
    // After the scheme and the host, an index sorts its files by hash, name or version.
    let sorts = regex!(r"^([0-9a-f]+|\d[\w.!+]*)$");
    let mut parts: Vec<&str> = folder.split('/').collect();
    while let [_, _, _, .., last] = parts[..]
        && (sorts.is_match(last) || normalised(last) == package)
    {
        parts.pop();
    }
    parts.join("/")
}

fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

#[derive(Deserialize)]
struct PipfileLock {
    #[serde(rename = "_meta")]
    meta: PipfileMeta,
    #[serde(flatten)]
    groups: BTreeMap<String, BTreeMap<String, Map<String, Value>>>,
}

#[derive(Deserialize)]
struct PipfileMeta {
    sources: Value,
}

fn pipfile_lock(text: &str) -> Option<Sources> {
    let lock: PipfileLock = serde_json::from_str(text).ok()?;
    let mut sources = Sources::default();
    sources.add_other(lock.meta.sources.to_string());
    for (name, mut fields) in lock.groups.into_values().flatten() {
        if let Some(Value::String(version)) = fields.get_mut("version") {
            *version = blank_version(version);
        }
        // What is left names an index, a repository or a file.
        fields.retain(|key, _| !["hashes", "markers", "extras"].contains(&key.as_str()));
        sources.add(&name, Value::Object(fields).to_string());
    }
    Some(sources)
}
