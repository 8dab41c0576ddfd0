//! Which changed files no model is shown. Only a file's name and the base decide, so a change
//! cannot hide a file by marking it as generated. In doubt, a file is shown.

use yoke_checks::CheckInput;
use yoke_core::change::{Content, FileChange, MAX_DIFF_FILE};
use yoke_core::input;
use yoke_core::policy::globs::Globs;

const ATTRIBUTES: &str = ".gitattributes";
const LOCK_FILES: [&str; 8] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "packages.lock.json",
    "go.sum",
    "go.work.sum",
    "Package.resolved",
    ".terraform.lock.hcl",
];
const LOCK_ENDINGS: [&str; 3] = [".lock", ".lockb", ".lockfile"];
const GENERATED_ENDINGS: [&str; 9] = [
    ".min.js",
    ".min.css",
    ".js.map",
    ".css.map",
    ".pb.go",
    ".pb.cc",
    ".pb.h",
    "_pb2.py",
    "_pb2_grpc.py",
];

/// Why a file is left out, as the member and the approver are told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Omission {
    Binary,
    #[strum(to_string = "too large")]
    TooLarge,
    #[strum(to_string = "Cloverleaf's files")]
    Trail,
    Excluded,
    #[strum(to_string = "lock file")]
    LockFile,
    Generated,
}

pub(crate) struct Omissions<'a> {
    input: &'a CheckInput,
    attributes: Attributes,
}

impl<'a> Omissions<'a> {
    pub(crate) fn new(input: &'a CheckInput) -> Self {
        let attributes = match input.policy.source.bytes(ATTRIBUTES, input::MAX_FILE) {
            Ok(bytes) => Attributes::parse(&input::decode(&bytes.unwrap_or_default())),
            Err(_) => {
                tracing::info!("cannot read {ATTRIBUTES}, so no name marks a file as generated");
                Attributes {
                    lines: vec![AttributeLine::Unreadable],
                }
            }
        };
        Self { input, attributes }
    }

    pub(crate) fn reason(&self, file: &FileChange) -> Option<Omission> {
        match file.content {
            Content::Binary => return Some(Omission::Binary),
            Content::TooLarge => return self.by_name(file.path()).or(Some(Omission::TooLarge)),
            Content::Submodule => return None,
            Content::Text(_) => {}
        }
        if let Some(old_name) = file.renamed_from() {
            // A rename must earn it under both names.
            return self.by_name(old_name).and(self.by_name(file.path()));
        }
        match self.by_name(file.path()) {
            None if self.had_generated_header(file) => Some(Omission::Generated),
            reason => reason,
        }
    }

    pub(crate) fn by_name(&self, path: &str) -> Option<Omission> {
        let name = path.rsplit('/').next().unwrap_or(path);
        if path.starts_with(".cloverleaf/") {
            Some(Omission::Trail)
        } else if self.input.policy.council.exclude.matches(path) {
            Some(Omission::Excluded)
        } else if LOCK_FILES.contains(&name) || ends_with_any(name, &LOCK_ENDINGS) {
            Some(Omission::LockFile)
        } else if self.attributes.is_generated(path) {
            Some(Omission::Generated)
        } else {
            None
        }
    }

    /// Whether the file's first lines said, before the change, that a program wrote it.
    fn had_generated_header(&self, file: &FileChange) -> bool {
        let Some(old) = &file.old else {
            return false;
        };
        let repo = &self.input.change.repo;
        let Ok(bytes) = repo.blob(&old.path, old.id, MAX_DIFF_FILE) else {
            return false;
        };
        let start = input::decode(&bytes[..bytes.len().min(1024)]).to_lowercase();
        start.lines().take(5).any(marks_as_generated)
    }
}

fn marks_as_generated(line: &str) -> bool {
    line.contains("@generated") || (line.contains("generated") && line.contains("do not edit"))
}

fn ends_with_any(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.ends_with(ending))
}

/// The `linguist-generated` lines of the base's root `.gitattributes`.
struct Attributes {
    lines: Vec<AttributeLine>,
}

enum AttributeLine {
    Declares {
        paths: Globs,
        generated: bool,
    },
    /// It may say of any file that a person wrote it.
    Unreadable,
}

impl Attributes {
    fn parse(text: &str) -> Self {
        Self {
            lines: text.lines().filter_map(AttributeLine::parse).collect(),
        }
    }

    /// The last line that matches holds. Without one, the file's ending decides.
    fn is_generated(&self, path: &str) -> bool {
        for line in self.lines.iter().rev() {
            match line {
                AttributeLine::Unreadable => return false,
                AttributeLine::Declares { paths, generated } if paths.matches(path) => {
                    return *generated;
                }
                AttributeLine::Declares { .. } => {}
            }
        }
        ends_with_any(path, &GENERATED_ENDINGS)
    }
}

impl AttributeLine {
    /// `None` for a line that has no say in which files are generated.
    fn parse(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let pattern = words.next()?;
        // To git, unlike in Yoke's settings, `dir/`, `./dir/**` and `!name` match no file.
        if pattern.starts_with(['#', '!']) || pattern.starts_with("./") || pattern.ends_with('/') {
            return None;
        }
        let generated = words.rev().find_map(|word| match word {
            "linguist-generated" | "linguist-generated=true" => Some(true),
            "-linguist-generated" | "!linguist-generated" | "linguist-generated=false" => {
                Some(false)
            }
            _ => None,
        })?;
        let pattern = if pattern.contains('/') {
            pattern.trim_start_matches('/').to_owned()
        } else {
            format!("**/{pattern}")
        };
        match Globs::new(ATTRIBUTES, [pattern]) {
            Ok(paths) => Some(Self::Declares { paths, generated }),
            Err(_) if generated => None,
            Err(_) => Some(Self::Unreadable),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attributes_hide_only_what_git_would_match() {
        for (text, hidden) in [
            ("gen/** linguist-generated", true),
            ("*.py linguist-generated=true", true),
            ("gen/ linguist-generated", false),
            ("./gen/** linguist-generated", false),
            ("gen/** linguist-generated\na.py -linguist-generated", false),
            ("gen/** linguist-generated\nb.py -linguist-generated", true),
        ] {
            assert_eq!(
                Attributes::parse(text).is_generated("gen/a.py"),
                hidden,
                "{text}"
            );
        }
    }

    #[test]
    fn an_exception_that_cannot_be_read_shows_the_file() {
        let attributes =
            Attributes::parse("gen/** linguist-generated\ngen/{a* -linguist-generated");
        assert!(!attributes.is_generated("gen/{a.py"));
    }
}
