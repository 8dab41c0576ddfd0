//! What a manifest asks for, and whether a lock file has it.

pub(crate) mod bundler;
pub(crate) mod cargo;
pub(crate) mod composer;
pub(crate) mod go;
pub(crate) mod node;
pub(crate) mod python;

use crate::language::LANGUAGES;
use lazy_regex::{Regex, regex};
use semver::{Version, VersionReq};
use serde_json::Value;
use std::collections::HashMap;

/// One kind of manifest, with its lock files.
pub struct Packaging {
    /// The name of the manifest that the lock files belong to.
    pub manifest: &'static str,
    /// Whether it reads a file of this name.
    reads: fn(name: &str) -> bool,
    /// `None` for a text that is not in the format.
    read: fn(name: &str, text: &str) -> Option<Vec<Requirement>>,
    pub locks: &'static [LockFormat],
}

pub struct LockFormat {
    pub name: &'static str,
    /// Matches each package, with the groups `name` and, where it has one, `version`.
    package: fn() -> &'static Regex,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    pub name: String,
    /// The versions or the address, as written.
    pub written: String,
    pub wanted: Wanted,
    /// False for one that a sound lock file may lack, such as a peer.
    is_locked: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// Any version, or a range that is not understood.
    Any,
    /// A version in one of these.
    Ranges(Vec<VersionReq>),
    /// The version as it is written.
    Exactly,
    /// What a git or web address holds, and no registry vouches for.
    Address,
}

/// The versions of each package; `None` for one that has none, such as a folder.
pub struct Locked(HashMap<String, Vec<Option<String>>>);

impl Packaging {
    /// The packaging that has a manifest or a lock file of this name.
    pub fn of(name: &str) -> Option<&'static Self> {
        let mut all = LANGUAGES
            .iter()
            .filter_map(|language| language.tools.packaging);
        all.find(|packaging| {
            (packaging.reads)(name) || packaging.locks.iter().any(|lock| lock.name == name)
        })
    }

    /// `None` if the file of this name is no manifest, or cannot be read as one.
    pub fn requirements(&self, name: &str, text: &str) -> Option<Vec<Requirement>> {
        if (self.reads)(name) {
            (self.read)(name, text)
        } else {
            None
        }
    }
}

impl LockFormat {
    pub fn read(&self, text: &str) -> Locked {
        let mut packages: HashMap<_, Vec<_>> = HashMap::new();
        for found in (self.package)().captures_iter(text) {
            let version = found
                .name("version")
                .map(|version| version.as_str().to_owned());
            packages
                .entry(comparable(&found["name"]))
                .or_default()
                .push(version);
        }
        Locked(packages)
    }
}

impl Locked {
    pub fn versions(&self, package: &str) -> Vec<&str> {
        let versions = self.0.get(&comparable(package)).into_iter().flatten();
        versions.filter_map(Option::as_deref).collect()
    }

    /// The versions that it has instead, if it has none that `requirement` allows.
    pub fn contradicts(&self, requirement: &Requirement) -> Option<Vec<&str>> {
        let Some(versions) = self.0.get(&comparable(&requirement.name)) else {
            return requirement.is_locked.then(Vec::new);
        };
        let mut others = Vec::new();
        for version in versions {
            match version {
                Some(version) if !requirement.allows(version) => others.push(version.as_str()),
                _ => return None,
            }
        }
        others.dedup();
        Some(others)
    }
}

impl Requirement {
    fn new(name: &str, written: &str, wanted: Wanted) -> Self {
        Self {
            name: name.to_owned(),
            written: written.trim().to_owned(),
            // Lock files spell the name of such a package in many ways.
            is_locked: wanted != Wanted::Address,
            wanted,
        }
    }

    fn optional(self) -> Self {
        Self {
            is_locked: false,
            ..self
        }
    }

    /// One that is a version, or a table with a version or an address, as Cargo, Poetry and Pipenv write it.
    fn of_entry(name: &str, entry: &Value, bare: &str) -> Self {
        let name = entry["package"].as_str().unwrap_or(name);
        for key in ["git", "url", "file"] {
            if let Some(address) = entry[key].as_str().filter(|address| is_address(address)) {
                return Self::new(name, address, Wanted::Address);
            }
        }
        match entry.as_str().or(entry["version"].as_str()) {
            Some(version) => Self::new(name, version, ranges(version, bare)),
            None => Self::new(name, "", Wanted::Any),
        }
    }

    /// A version that is not plain numbers may be allowed, so it is not called a contradiction.
    fn allows(&self, version: &str) -> bool {
        match (&self.wanted, plain_version(version)) {
            (Wanted::Exactly, _) => version == self.written,
            (Wanted::Ranges(ranges), Some(version)) => {
                ranges.iter().any(|range| range.matches(&version))
            }
            _ => true,
        }
    }
}

fn comparable(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

fn is_address(text: &str) -> bool {
    regex!(r"^(git\+|git@|(git|ssh|https?|ftp|hg\+[a-z]+|svn\+[a-z]+)://)").is_match(text)
}

fn plain_version(text: &str) -> Option<Version> {
    let mut numbers = [0; 3];
    for (place, number) in text.trim_start_matches('v').split('.').enumerate() {
        *numbers.get_mut(place)? = number.parse().ok()?;
    }
    Some(Version::new(numbers[0], numbers[1], numbers[2]))
}

/// The ranges of any package manager, as Cargo's. `bare` is the operator of a version that has none.
fn ranges(text: &str, bare: &str) -> Wanted {
    let alternatives = text.split('|').filter(|range| !range.is_empty());
    match alternatives
        .map(|range| one_range(range, bare))
        .collect::<Option<Vec<_>>>()
    {
        Some(ranges) if !ranges.is_empty() => Wanted::Ranges(ranges),
        _ => Wanted::Any,
    }
}

fn one_range(text: &str, bare: &str) -> Option<VersionReq> {
    let bound = regex!(r"([<>=!~^]*) *v?(([0-9]+)(?:\.[0-9]+){0,2})(\.[*xX])*");
    if bound
        .replace_all(text, "")
        .contains(|c: char| !" ,()".contains(c))
    {
        return None;
    }
    let mut bounds = Vec::new();
    for found in bound.captures_iter(text) {
        let version = &found[2];
        bounds.push(match &found[1] {
            "!=" => continue,
            "" if found.get(4).is_none() => format!("{bare}{version}"),
            "" | "==" | "===" => format!("={version}"),
            // To Cargo, `>1.2` leaves out 1.2.1, and to the others it does not.
            ">" => format!(">={version}"),
            "~>" | "~=" if version.matches('.').count() == 1 => {
                format!(">={version}, ={}", &found[3])
            }
            "~>" | "~=" => format!("~{version}"),
            operator => format!("{operator}{version}"),
        });
    }
    VersionReq::parse(&bounds.join(", ")).ok()
}

/// The keys and values of a table; none for anything else.
fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

/// A package in the lock files of Cargo, uv, Poetry and PDM.
fn toml_package() -> &'static Regex {
    regex!(r#"(?m)^name = "(?<name>[^"]+)"(?:\nversion = "(?<version>[^"]+)")?"#)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_read_as_its_package_manager_reads_it() {
        let cases = [
            ("^1.2.0", "1.9.0", "2.0.0"),
            (">=1.2 <3 || ^5", "5.1.0", "4.0.0"),
            ("1.x", "1.4.0", "2.0.0"),
            ("1.2.3", "1.2.3", "1.2.4"),
            ("~=0.4", "0.9", "1.0"),
            ("~> 1.4.2", "1.4.9", "1.5.0"),
            (">1.2,!=1.5", "1.2.1", "1.1"),
        ];
        for (range, inside, outside) in cases {
            let requirement = Requirement::new("a", range, ranges(range, "="));
            assert!(requirement.allows(inside), "{range}");
            assert!(!requirement.allows(outside), "{range}");
        }
        for unknown in ["1.0 - 2.0", "latest", "*", "", "2.0.0-beta.1"] {
            assert_eq!(ranges(unknown, "="), Wanted::Any, "{unknown}");
        }
    }
}
