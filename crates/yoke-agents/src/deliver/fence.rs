//! Which files a phase may change.

use anyhow::Result;
use yoke_checks::CheckInput;
use yoke_checks::tdd::stack_diff::{File, StackDiff};
use yoke_core::change::Change;
use yoke_core::policy::tests::{Role, binding_path};

/// No fence admits the plans or the trail: only Yoke says what is done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fence {
    /// Tests, and what it takes to run them.
    Tests,
    /// Anything but tests. A bounce may ask for a test that is missing, so it allows new test files.
    Code {
        new_tests: bool,
    },
    Work,
    Docs,
    Only(Vec<String>),
}

impl Fence {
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

    /// The paths of `edits` that lie outside. `case` is the whole change, and `first_stack` says that
    /// the base has no test command yet.
    pub(super) fn crossed(
        &self,
        case: &CheckInput,
        edits: Change,
        first_stack: bool,
    ) -> Result<Vec<String>> {
        let step = CheckInput {
            change: edits,
            ..case.clone()
        };
        let surveys = step
            .policy
            .tests
            .stacks
            .iter()
            .map(|stack| StackDiff::of(&step, stack))
            .collect::<Result<Vec<_>>>()?;
        let surveyed = || surveys.iter().flat_map(|survey| &survey.files);
        let mut crossed = Vec::new();
        for change in &step.change.files {
            let versions: Vec<&File> = surveyed()
                .filter(|file| file.change.path() == change.path())
                .collect();
            let admits = |path: &str| {
                let role = step.policy.tests.role(path);
                match self {
                    Self::Only(paths) => paths.iter().any(|allowed| allowed == path),
                    _ if step.work.is_plan_file(path) => false,
                    Self::Work => true,
                    Self::Docs => {
                        is_documentation(path)
                            && !matches!(
                                role,
                                Role::Test | Role::Runner | Role::Source | Role::Manifest
                            )
                    }
                    _ if path == binding_path() => first_stack && *self == Self::Tests,
                    // With no stack, nothing tells a test from code; the test run refuses it for that.
                    Self::Tests if surveys.is_empty() => true,
                    Self::Tests => match role {
                        Role::Test | Role::Runner | Role::Manifest => true,
                        // Rust's tests stand in the source file, and a package needs its empty `__init__.py`.
                        Role::Source => versions.iter().all(|file| file.source_lines == 0),
                        Role::Inert | Role::Other => path.ends_with(".gitignore"),
                    },
                    Self::Code { new_tests: true }
                        if role == Role::Test && change.old.is_none() =>
                    {
                        true
                    }
                    Self::Code { .. } => !versions.iter().any(|file| thaws(file)),
                }
            };
            if !change.paths().all(admits) {
                crossed.extend(change.paths().map(str::to_owned));
            }
        }
        crossed.dedup();
        Ok(crossed)
    }
}

/// Whether a test, or how the tests are run, differs.
fn thaws(file: &File) -> bool {
    file.touches_tests() || (file.with_old_test_settings().is_some())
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
