//! Tells a project's stack from the files at its root, and how a CI job installs what it needs.
//!
//! Each language's `Preset::fit` does its part. Those with many package managers have a file here.

pub(crate) mod node;
pub(crate) mod python;

use crate::language::{LANGUAGES, Language};
use crate::workspace::workspace_test_command;
use anyhow::Result;
use yoke_core::change::Snapshot;
use yoke_core::policy::stacks::Binding;

pub struct Detected {
    pub binding: Binding,
    /// The file that gave it away.
    pub marker: &'static str,
    pub toolchain: Toolchain,
}

pub struct Toolchain {
    pub package_manager: &'static str,
    /// For a job on GitHub's runners. Nothing in a step is copied from the project's files.
    pub steps: Vec<InstallStep>,
}

pub enum InstallStep {
    Action {
        /// Pinned to a commit, with its version in a comment.
        uses: &'static str,
        /// Each as `key: value`.
        inputs: Vec<String>,
    },
    Command(String),
}

/// Each stack that the root shows, the likeliest first. With none, nothing is known.
pub fn detect(files: &Snapshot) -> Result<Vec<Detected>> {
    let mut markers: Vec<(&Language, &str)> = Vec::new();
    for language in LANGUAGES {
        markers.extend(language.files.markers.iter().map(|name| (*language, *name)));
    }
    for language in LANGUAGES {
        markers.extend(
            language
                .files
                .weak_markers
                .iter()
                .map(|name| (*language, *name)),
        );
    }
    let mut found: Vec<Detected> = Vec::new();
    for (language, marker) in markers {
        if !found.iter().any(|known| known.serves(language.name))
            && files.has(marker)?
            && let Some(preset) = &language.preset
            && let Some(mut binding) = crate::preset(language.name)
        {
            let toolchain = (preset.fit)(files, marker, &mut binding)?;
            if let Some(command) = workspace_test_command(language, files, &binding.test_command)? {
                binding.test_command = command;
            }
            found.push(Detected {
                binding,
                marker,
                toolchain,
            });
        }
    }
    Ok(found)
}

impl Detected {
    /// Whether it is a stack for `language`. Languages whose stacks own the same files are one here.
    pub fn serves(&self, language: &str) -> bool {
        crate::preset(language)
            .is_some_and(|preset| preset.source_file_glob == self.binding.source_file_glob)
    }
}

impl Toolchain {
    pub(crate) fn new(package_manager: &'static str, steps: impl Into<Vec<InstallStep>>) -> Self {
        Self {
            package_manager,
            steps: steps.into(),
        }
    }
}

impl InstallStep {
    pub(crate) fn action(uses: &'static str, inputs: &[&str]) -> Self {
        let inputs = inputs.iter().map(|input| (*input).to_owned()).collect();
        Self::Action { uses, inputs }
    }

    pub(crate) fn command(line: impl Into<String>) -> Self {
        Self::Command(line.into())
    }

    /// As a step of a workflow, with no indent.
    pub fn to_yaml(&self) -> String {
        match self {
            Self::Action { uses, inputs } => {
                format!("- uses: {uses}\n  with:\n    {}", inputs.join("\n    "))
            }
            Self::Command(line) => format!("- run: {line}"),
        }
    }
}

/// The first of `names` that the project has.
pub(crate) fn first_of<'a>(files: &Snapshot, names: &[&'a str]) -> Result<Option<&'a str>> {
    for name in names {
        if files.has(name)? {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// A set-up action's input for the project's own choice of version, else for `usual`.
pub(crate) fn version_input(
    files: &Snapshot,
    tool: &str,
    version_files: &[&str],
    usual: &str,
) -> Result<String> {
    Ok(match first_of(files, version_files)? {
        Some(name) => format!("{tool}-version-file: {name}"),
        None => format!("{tool}-version: \"{usual}\""),
    })
}

/// A manifest's text, empty if there is none. A stray byte in it does not stop the detection.
pub(crate) fn text_of(files: &Snapshot, path: &str) -> Result<String> {
    let bytes = files.bytes(path, yoke_core::input::MAX_FILE)?;
    Ok(yoke_core::input::decode(&bytes.unwrap_or_default()).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weak_marker_comes_after_every_strong_one() {
        let names = [
            "requirements.txt",
            "package.json",
            "tsconfig.json",
            "go.mod",
        ];
        let edits = names.map(|name| (name.to_owned(), Some(b"{}".to_vec())));
        let found = detect(&Snapshot::of_folder("/nowhere").edited(edits)).unwrap();
        let languages: Vec<_> = found.iter().map(|found| &found.binding.language).collect();
        assert_eq!(languages, ["go", "typescript", "python"]);
        assert!(found[1].serves("javascript") && !found[1].serves("go"));
    }
}
