//! Which files a phase may change.

use anyhow::Result;
use yoke_checks::CheckInput;
use yoke_checks::tdd::stack_diff::{File, StackDiff};
use yoke_core::change::Change;
use yoke_core::policy::stacks::{Role, binding_path};

/// None of these allows the plans or the trail: only Yoke says what is done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum AllowedPaths {
    /// Tests, and what it takes to run them.
    Tests,
    /// Anything but tests. A bounce may ask for a test that is missing, so it allows new test files.
    Code {
        new_tests: bool,
    },
    /// Anything, for work that does not start with a test.
    Work,
    Docs,
    Only(Vec<String>),
}

impl AllowedPaths {
    /// In words for the agent.
    pub(super) fn rule(&self) -> String {
        match self {
            Self::Tests => "Change only tests, their helpers, and the manifests that they need.".into(),
            Self::Code { new_tests: false } => "The tests and the test runner's settings are frozen.".into(),
            Self::Code { new_tests: true } => {
                "The tests and the test runner's settings are frozen, but you may add new test files.".into()
            }
            Self::Work => "Leave the plans and `.cloverleaf/` alone.".into(),
            Self::Docs => "Change only documentation files, such as the README, the changelog and `docs/`.".into(),
            Self::Only(paths) => format!("Change only these files: `{}`.", paths.join("`, `")),
        }
    }

    /// Whether the agent may edit tests that exist.
    pub(super) fn has_tests(&self) -> bool {
        matches!(self, Self::Tests | Self::Work)
    }

    /// The entries of an item's `scope` that the phase may change. A folder or a pattern may hold files
    /// of any kind, so it stays, and [`Self::rule`] narrows it.
    pub(super) fn within(&self, input: &CheckInput, scope: &[String]) -> Result<Vec<String>> {
        if let Self::Only(paths) = self {
            return Ok(paths.clone());
        }
        let (files, tests) = (&input.change.after, &input.policy.tests);
        let mut allowed = Vec::new();
        for entry in scope {
            let is_pattern = entry.ends_with('/') || entry.contains(['*', '?', '{']);
            let is_folder = files.list(entry).is_ok_and(|names| !names.is_empty());
            let may_change = match (self, tests.role(entry)) {
                _ if is_pattern || is_folder => true,
                (Self::Docs, _) => is_documentation(entry),
                (Self::Tests, _) if tests.stacks.is_empty() => true,
                (Self::Tests, Role::Source) => yoke_lang::Language::of(entry).has_inline_tests(),
                (Self::Tests, Role::Inert | Role::Other) | (Self::Code { .. }, Role::Runner) => {
                    false
                }
                (Self::Code { new_tests }, Role::Test) => *new_tests && !files.has(entry)?,
                _ => true,
            };
            if may_change && !input.work.is_plan_file(entry) {
                allowed.push(entry.clone());
            }
        }
        Ok(allowed)
    }

    /// The paths of `edits` that are not allowed. `whole` is the whole change, and `first_stack` says
    /// that the base has no test command yet.
    pub(super) fn forbidden(
        &self,
        whole: &CheckInput,
        edits: Change,
        first_stack: bool,
    ) -> Result<Vec<String>> {
        let input = CheckInput {
            change: edits,
            ..whole.clone()
        };
        let mut stack_diffs = Vec::new();
        for stack in &input.policy.tests.stacks {
            stack_diffs.push(StackDiff::of(&input, stack)?);
        }
        let mut forbidden = Vec::new();
        for change in &input.change.files {
            let in_stacks = stack_diffs.iter().flat_map(|diff| &diff.files);
            let edit = Edit {
                is_new: change.old.is_none(),
                in_stacks: in_stacks
                    .filter(|file| file.change.path() == change.path())
                    .collect(),
            };
            if !change
                .paths()
                .all(|path| self.allows(&input, path, &edit, first_stack))
            {
                forbidden.extend(change.paths().map(str::to_owned));
            }
        }
        forbidden.dedup();
        Ok(forbidden)
    }

    fn allows(&self, input: &CheckInput, path: &str, edit: &Edit, first_stack: bool) -> bool {
        let role = input.policy.tests.role(path);
        match self {
            Self::Only(paths) => paths.iter().any(|allowed| allowed == path),
            _ if input.work.is_plan_file(path) => false,
            Self::Work => true,
            Self::Docs => is_documentation(path) && matches!(role, Role::Inert | Role::Other),
            _ if path == binding_path() => first_stack && *self == Self::Tests,
            // With no stack, nothing tells a test from code; the test run refuses it for that.
            Self::Tests if input.policy.tests.stacks.is_empty() => true,
            Self::Tests => match role {
                Role::Test | Role::Runner | Role::Manifest => true,
                // Tests may stand in the source file, and a package may need an empty one.
                Role::Source => edit.in_stacks.iter().all(|file| file.source_lines == 0),
                Role::Inert | Role::Other => path.ends_with(".gitignore"),
            },
            Self::Code { new_tests: true } if role == Role::Test && edit.is_new => true,
            Self::Code { .. } => !edit.in_stacks.iter().any(|file| changes_tests(file)),
        }
    }
}

/// One file that the agent changed.
struct Edit<'a> {
    is_new: bool,
    /// The file as each stack that holds it reads it.
    in_stacks: Vec<&'a File<'a>>,
}

/// Whether a test, or how the tests are run, differs.
fn changes_tests(file: &File) -> bool {
    file.touches_tests() || file.with_old_test_settings().is_some()
}

/// Prose and its pictures, but not the prose that instructs an agent or the council.
pub(super) fn is_documentation(path: &str) -> bool {
    const PROSE: [&str; 5] = ["md", "markdown", "mdx", "rst", "adoc"];
    const BESIDE_PROSE: [&str; 6] = ["txt", "png", "jpg", "jpeg", "gif", "svg"];
    let lower = path.to_lowercase();
    let name = lower.rsplit('/').next().unwrap_or(&lower);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "txt"));
    let filed = lower.starts_with("docs/")
        || lower.starts_with("doc/")
        || ["readme", "changelog", "news"].contains(&stem);
    (PROSE.contains(&extension) || (filed && BESIDE_PROSE.contains(&extension)))
        && !yoke_checks::policy::holds_rules(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_is_documentation_unless_it_instructs_an_agent() {
        for path in ["README", "guide/setup.md", "docs/shot.PNG"] {
            assert!(is_documentation(path), "{path}");
        }
        for path in [
            "AGENTS.md",
            "docs/conf.py",
            "assets/logo.png",
            "requirements.txt",
        ] {
            assert!(!is_documentation(path), "{path}");
        }
    }
}
