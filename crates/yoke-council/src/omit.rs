//! Which changed files no model is shown. Only a file's name and the base decide, so a change
//! cannot hide a file by marking it as generated.

use anyhow::Result;
use yoke_checks::CheckInput;
use yoke_core::change::{Content, FileChange, MAX_DIFF_FILE};
use yoke_core::input;
use yoke_core::policy::globs::Globs;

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

pub(super) struct Omissions<'a> {
    case: &'a CheckInput,
    /// The `linguist-generated` lines of the base's root `.gitattributes`. The last match holds.
    attributes: Vec<(Globs, bool)>,
}

impl<'a> Omissions<'a> {
    pub(crate) fn new(case: &'a CheckInput) -> Result<Self> {
        let bytes = case
            .policy
            .source
            .bytes(".gitattributes", input::MAX_FILE)
            .ok()
            .flatten()
            .unwrap_or_default();
        Ok(Self {
            case,
            attributes: input::decode(&bytes)
                .lines()
                .filter_map(attribute)
                .collect(),
        })
    }

    /// Why `file` is left out, if it is. A rename must earn that under both names.
    pub(crate) fn reason(&self, file: &FileChange) -> Option<&'static str> {
        let by_name = || {
            file.paths()
                .map(|path| self.by_name(path))
                .reduce(Option::and)
                .flatten()
        };
        match file.content {
            Content::Binary => Some("binary"),
            Content::TooLarge => Some("too large"),
            Content::Submodule => None,
            Content::Text(_) => by_name().or_else(|| self.was_marked(file).then_some("generated")),
        }
    }

    fn by_name(&self, path: &str) -> Option<&'static str> {
        let name = path.rsplit('/').next().unwrap_or(path);
        let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let declared = self
            .attributes
            .iter()
            .rev()
            .find(|(globs, _)| globs.matches(path))
            .map(|(_, set)| *set);
        if path.starts_with(".cloverleaf/") {
            Some("Cloverleaf's files")
        } else if self.case.policy.council.exclude.matches(path) {
            Some("excluded")
        } else if LOCK_FILES.contains(&name) || ends(&LOCK_ENDINGS) {
            Some("lock file")
        } else {
            declared
                .unwrap_or_else(|| ends(&GENERATED_ENDINGS))
                .then_some("generated")
        }
    }

    /// Whether the file's first lines said, before the change, that a program wrote it.
    fn was_marked(&self, file: &FileChange) -> bool {
        let old = file.old.as_ref().filter(|_| file.renamed_from().is_none());
        let bytes = old.and_then(|old| {
            self.case
                .change
                .repo
                .blob(&old.path, old.id, MAX_DIFF_FILE)
                .ok()
        });
        bytes.is_some_and(|bytes| {
            let start = input::decode(&bytes[..bytes.len().min(1024)]).to_lowercase();
            let marks = |line: &str| {
                line.contains("@generated")
                    || (line.contains("generated") && line.contains("do not edit"))
            };
            start.lines().take(5).any(marks)
        })
    }
}

fn attribute(line: &str) -> Option<(Globs, bool)> {
    let mut words = line.split_whitespace();
    let pattern = words.next().filter(|pattern| !pattern.starts_with('#'))?;
    let set = words.rev().find_map(|word| match word {
        "linguist-generated" | "linguist-generated=true" => Some(true),
        "-linguist-generated" | "!linguist-generated" | "linguist-generated=false" => Some(false),
        _ => None,
    })?;
    let pattern = if pattern.contains('/') {
        pattern.trim_start_matches('/').to_owned()
    } else {
        format!("**/{pattern}")
    };
    Some((Globs::new(".gitattributes", [pattern]).ok()?, set))
}
