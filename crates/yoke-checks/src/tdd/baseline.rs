//! What the base says of a test that fails on the head. Only a failure there can excuse it, and
//! only if the base ran with its own dependencies.

use super::affected;
use crate::CheckInput;
use anyhow::Result;
use lazy_regex::regex;
use std::collections::HashSet;
use yoke_core::change::{Entry, EntryKind, FileChange};
use yoke_core::domain::tdd::{Exit, Reading, State, Suite, Test};
use yoke_core::domain::text::clip;
use yoke_core::policy::stacks::{Role, Stack};

/// Git LFS allows no larger pointer.
const MAX_LFS_POINTER: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Baseline<'a> {
    Passed,
    Failed,
    /// The base has no such test, or skips it.
    Absent,
    /// It failed on the base, but under the dependencies that this change brings.
    NotComparable(&'a ChangedDependency),
    /// The base did not run, or did not get as far as this test.
    Unknown,
}

impl<'a> Baseline<'a> {
    pub(crate) fn of(test: &Test, suite: &Suite, changed: Option<&'a ChangedDependency>) -> Self {
        let (Some(run), Some(state)) = (&suite.base, test.base) else {
            return Self::Unknown;
        };
        match state {
            State::Passed | State::Flaky => Self::Passed,
            State::Absent if run.reading == Reading::Unfinished => Self::Unknown,
            State::Absent | State::Skipped => Self::Absent,
            _ if test.is_command() && run.exit == Exit::TimedOut => Self::Unknown,
            State::Failed | State::Missing | State::Broken => match changed {
                Some(dependency) => Self::NotComparable(dependency),
                None => Self::Failed,
            },
        }
    }
}

/// A changed file that decides what is installed beside the code. Every run uses what is
/// installed, so the base then runs with dependencies that it never had.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedDependency {
    path: String,
}

impl ChangedDependency {
    /// The first such file that bears on a command that runs in `folder`.
    pub fn find(input: &CheckInput, folder: &str) -> Result<Option<Self>> {
        let mut elsewhere = Vec::new();
        for file in &input.change.files {
            if !is_dependency(input, file)? {
                continue;
            }
            if file.paths().any(|path| bears_on(input, path, folder)) {
                return Ok(Some(Self::at(file.path())));
            }
            elsewhere.extend(file.paths());
        }
        // Another stack's dependencies are this one's too, if this one imports its packages.
        match elsewhere.first() {
            Some(path) if affected::depends_on(input, folder, &elsewhere) => {
                Ok(Some(Self::at(path)))
            }
            _ => Ok(None),
        }
    }

    /// The packages whose lines the change touches in a manifest or a lock file, in lower case.
    pub fn packages(case: &CheckInput) -> HashSet<String> {
        let mut packages = HashSet::new();
        for file in &case.change.files {
            if yoke_lang::files::names_dependencies(file.path()) {
                for line in file.added().chain(file.removed()) {
                    packages.extend(yoke_lang::files::packages_in(&line.text));
                }
            }
        }
        packages
    }

    pub(crate) fn path(&self) -> String {
        clip(&self.path, 200)
    }

    fn at(path: &str) -> Self {
        tracing::debug!(path, "the base is not comparable");
        Self {
            path: path.to_owned(),
        }
    }

    /// The sentence that says why a failure on the base does not count.
    pub(crate) fn explanation(&self) -> String {
        format!(
            "It fails on the base too, but that is no excuse: this change touches `{}`, and the base ran with the new dependencies.",
            self.path()
        )
    }
}

fn is_dependency(input: &CheckInput, file: &FileChange) -> Result<bool> {
    let (before, after) = (&input.change.before, &input.change.after);
    for (entry, files) in [(&file.old, before), (&file.new, after)] {
        let Some(entry) = entry else {
            continue;
        };
        if entry.kind == EntryKind::Submodule || installs_tools(input, &entry.path) {
            return Ok(true);
        }
        let role = match input.policy.tests.stack_of(&entry.path) {
            Some(stack) => stack.role_in(files, &entry.path)?,
            None => Role::Other,
        };
        // A module of the product may be named like a build script.
        if role != Role::Source && yoke_lang::files::names_dependencies(&entry.path) {
            return Ok(true);
        }
        if role != Role::Inert && is_lfs_pointer(input, entry)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether `path` pins a toolchain, patches an installed package, or is the job that installs them.
fn installs_tools(input: &CheckInput, path: &str) -> bool {
    let pin = regex!(
        r"(?x) (^|/)( \.tool-versions | \.\w+-version | \.nvmrc | \.?mise\.toml | [\w-]+-toolchain(\.toml)?
        | \.gitmodules | \.lfsconfig | patches/[^/]+\.patch )$"
    );
    pin.is_match(path) || path == input.policy.settings.prove.path()
}

fn is_lfs_pointer(input: &CheckInput, entry: &Entry) -> Result<bool> {
    let repo = &input.change.repo;
    if !entry.is_file() || repo.blob_size(&entry.path, entry.id)? > MAX_LFS_POINTER {
        return Ok(false);
    }
    let bytes = repo.blob(&entry.path, entry.id, MAX_LFS_POINTER)?;
    Ok(bytes.starts_with(b"version https://git-lfs."))
}

/// Whether what `path` installs may be used in `folder`. It is ruled out only where the settings
/// give the two to separate stacks.
fn bears_on(input: &CheckInput, path: &str, folder: &str) -> bool {
    let tests = &input.policy.tests;
    let own = tests.stacks.iter().find(|stack| stack.folder == folder);
    let (Some(own), Some(owner)) = (own, tests.stack_of(path)) else {
        return true;
    };
    if own.watches(path) || holds(owner, own) {
        return true;
    }
    // The members of a workspace share one installation with its root.
    holds(own, owner) && may_share_packages(own, owner)
}

fn holds(outer: &Stack, inner: &Stack) -> bool {
    outer.folder == inner.folder || outer.relative(&inner.folder).is_some()
}

fn may_share_packages(one: &Stack, other: &Stack) -> bool {
    let (one, other) = (&one.binding, &other.binding);
    one.language.is_empty()
        || other.language.is_empty()
        || one.language == other.language
        || one.source_file_glob == other.source_file_glob
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn suite(exit: Exit, reading: Reading) -> Suite {
        let run = json!({ "command": "", "exit": exit, "millis": 0, "reading": reading, "passed": 1, "failed": 1, "skipped": 0 });
        serde_json::from_value(json!({ "folder": "", "command": "", "green": run, "base": run }))
            .unwrap()
    }

    fn on_base(name: &str, base: Option<State>) -> Test {
        Test {
            name: name.into(),
            base,
            ..Test::default()
        }
    }

    #[test]
    fn a_failure_counts_only_under_the_same_dependencies() {
        let suite = suite(Exit::Code(1), Reading::ByTest);
        let failed = on_base("a", Some(State::Failed));
        let lock = ChangedDependency {
            path: "uv.lock".into(),
        };
        assert_eq!(Baseline::of(&failed, &suite, None), Baseline::Failed);
        assert_eq!(
            Baseline::of(&failed, &suite, Some(&lock)),
            Baseline::NotComparable(&lock)
        );
    }

    #[test]
    fn what_the_base_did_not_reach_is_unknown() {
        let suite = suite(Exit::TimedOut, Reading::Unfinished);
        for test in [
            on_base("a", None),
            on_base("a", Some(State::Absent)),
            on_base("", Some(State::Failed)),
        ] {
            assert_eq!(Baseline::of(&test, &suite, None), Baseline::Unknown);
        }
    }
}
