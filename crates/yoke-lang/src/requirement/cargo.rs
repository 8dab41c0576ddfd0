//! Cargo.

use super::{LockFormat, Packaging, Requirement, entries, toml_package};
use serde_json::Value;

pub(crate) static CARGO: Packaging = Packaging {
    manifest: "Cargo.toml",
    reads: |name| name == "Cargo.toml",
    read,
    locks: &[LockFormat {
        name: "Cargo.lock",
        package: toml_package,
    }],
};

fn read(_name: &str, text: &str) -> Option<Vec<Requirement>> {
    let manifest: Value = toml::from_str(text).ok()?;
    let mut requirements = Vec::new();
    let targets = entries(&manifest["target"]).map(|(_, target)| target);
    for owner in targets.chain([&manifest]) {
        for table in ["dependencies", "dev-dependencies", "build-dependencies"] {
            for (name, entry) in entries(&owner[table]) {
                let requirement = Requirement::of_entry(name, entry, "^");
                // The workspace may know the package by another name.
                let is_inherited = entry["workspace"] == true;
                requirements.push(if is_inherited {
                    requirement.optional()
                } else {
                    requirement
                });
            }
        }
    }
    // These are locked only if a member uses them.
    let patches = entries(&manifest["patch"]).map(|(_, patch)| patch);
    for table in patches.chain([&manifest["workspace"]["dependencies"]]) {
        for (name, entry) in entries(table) {
            requirements.push(Requirement::of_entry(name, entry, "^").optional());
        }
    }
    Some(requirements)
}
