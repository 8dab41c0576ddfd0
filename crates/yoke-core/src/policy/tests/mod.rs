//! Which tests to run: the stacks, from `stack.json` and the `tdd` settings, and the QA rules.

mod binding;
mod paths;
mod qa;

pub use binding::{Binding, binding_path};
pub use paths::{Languages, Role};
pub use qa::{QA_RULES, QaRule};

use super::{SETTINGS, globs::Globs};
use crate::change::Snapshot;
use crate::domain::digest;
use crate::input::InputError;
use anyhow::Result;
use paths::Patterns;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::time::Duration;

/// The test proof.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TddSettings {
    /// A stack for each folder. `.` is the root, and takes the place of `stack.json`.
    pub stacks: BTreeMap<String, StackSettings>,
    /// An untested source change of up to this many lines is a warning; a larger one is an error.
    pub untested_lines: usize,
    /// The time limit of each run, in seconds.
    #[schemars(range(min = 1))]
    pub timeout: u64,
    /// Git-ignored files or folders that the tests need, besides the usual dependency folders.
    pub carry: Vec<String>,
}

impl Default for TddSettings {
    fn default() -> Self {
        Self {
            stacks: BTreeMap::new(),
            untested_lines: 10,
            timeout: 1800,
            carry: Vec::new(),
        }
    }
}

/// How one folder is tested. Commands run in that folder, and patterns start from it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct StackSettings {
    /// Gives the defaults of the other keys: python, rust, go, typescript, javascript, php, ruby or java.
    pub language: Option<String>,
    /// The shell command that runs the tests.
    #[serde(alias = "test_command")]
    pub test_command: Option<String>,
    /// The test files, as patterns joined by `|`.
    #[serde(alias = "test_file_glob")]
    pub test_file_glob: Option<String>,
    /// The source files, as patterns joined by `|`.
    #[serde(alias = "source_file_glob")]
    pub source_file_glob: Option<String>,
    /// What a runner that Yoke cannot read prints on a failed assertion.
    #[serde(alias = "red_confirm")]
    pub red_confirm: Option<String>,
    /// A glob for the JUnit XML files that the command writes.
    pub report: Option<String>,
    /// Globs, from the repository's root, for files outside the folder whose change also runs these tests.
    pub watch: Vec<String>,
}

/// One folder's tests.
#[derive(Clone, Debug)]
pub struct Stack {
    /// Empty for the root.
    pub folder: String,
    pub binding: Binding,
    pub report: Option<Globs>,
    watch: Globs,
    patterns: Patterns,
}

impl Stack {
    /// `file` is where the binding was written, for errors.
    pub fn new(
        file: &str,
        folder: &str,
        binding: Binding,
        languages: &'static dyn Languages,
    ) -> Result<Self, InputError> {
        if binding.test_command.trim().is_empty() {
            let problem = "there is no test command; set it, or run `yoke tdd init`";
            return Err(InputError::new(file, None, problem));
        }
        let patterns = Patterns::new(file, &binding, languages)?;
        Ok(Self {
            folder: folder.to_owned(),
            binding,
            report: None,
            watch: Globs::default(),
            patterns,
        })
    }

    fn configured(
        folder: &str,
        settings: &StackSettings,
        languages: &'static dyn Languages,
    ) -> Result<Self, InputError> {
        let refuse = |problem: String| {
            InputError::new(SETTINGS, None, format!("`tdd.stacks.{folder}`: {problem}"))
        };
        let language = settings.language.clone().unwrap_or_default();
        let mut binding = languages.preset(&language).unwrap_or(Binding {
            language,
            ..Binding::default()
        });
        for (field, given) in [
            (&mut binding.test_command, &settings.test_command),
            (&mut binding.test_file_glob, &settings.test_file_glob),
            (&mut binding.source_file_glob, &settings.source_file_glob),
            (&mut binding.red_confirm, &settings.red_confirm),
        ] {
            if let Some(given) = given {
                field.clone_from(given);
            }
        }
        if [&binding.test_command, &binding.source_file_glob]
            .iter()
            .any(|field| field.trim().is_empty())
        {
            let known = languages.names().join(", ");
            return Err(refuse(format!(
                "set `language` to one of {known}, or give `test-command` and the two globs"
            )));
        }
        let inside = inside_repository(folder).ok_or_else(|| refuse(OUTSIDE.into()))?;
        Ok(Self {
            report: settings
                .report
                .as_ref()
                .map(|report| Globs::new(SETTINGS, [report]))
                .transpose()?,
            watch: Globs::new(SETTINGS, &settings.watch)?,
            ..Self::new(SETTINGS, &inside, binding, languages)?
        })
    }

    /// `path`, which starts at the repository's root, as seen from this stack's folder.
    pub fn relative<'a>(&self, path: &'a str) -> Option<&'a str> {
        if self.folder.is_empty() {
            Some(path)
        } else {
            path.strip_prefix(&self.folder)?.strip_prefix('/')
        }
    }

    /// What the file at `path`, from the repository's root, is to this stack.
    pub fn role(&self, path: &str) -> Role {
        self.relative(path)
            .map_or(Role::Other, |path| self.patterns.role(path))
    }

    /// The same for a file that is in `files`, which tell a build script from a module of its name.
    pub fn role_in(&self, files: &Snapshot, path: &str) -> Result<Role> {
        match self.relative(path) {
            Some(inside) => self.patterns.role_in(files, path, inside),
            None => Ok(Role::Other),
        }
    }

    pub fn watches(&self, path: &str) -> bool {
        self.watch.matches(path)
    }
}

const OUTSIDE: &str = "this is outside the repository; give a path from its root, without `..`";

/// `path` without `.` parts and doubled slashes; `None` if it could lead out of the repository.
fn inside_repository(path: &str) -> Option<String> {
    let parts: Vec<_> = path
        .trim()
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    (!path.starts_with('/') && !parts.contains(&"..")).then(|| parts.join("/"))
}

#[derive(Clone)]
pub struct TestConfig {
    /// Sorted by folder. With none, the proof is dormant.
    pub stacks: Vec<Stack>,
    pub qa: Vec<QaRule>,
    pub timeout: Duration,
    pub carry: Vec<String>,
    digest: String,
}

impl TestConfig {
    pub fn load(
        source: &Snapshot,
        settings: &TddSettings,
        languages: &'static dyn Languages,
    ) -> Result<Self> {
        let refuse = |problem: String| InputError::new(SETTINGS, None, problem);
        if settings.timeout == 0 {
            return Err(refuse("`tdd.timeout` is 0; give each run 1 second or more".into()).into());
        }
        let configured = settings
            .stacks
            .iter()
            .map(|(folder, stack)| Stack::configured(folder, stack, languages));
        let mut stacks = configured.collect::<Result<Vec<_>, _>>()?;
        if !stacks.iter().any(|stack| stack.folder.is_empty())
            && let Some(binding) = source.json(&binding_path())?
        {
            stacks.push(Stack::new(&binding_path(), "", binding, languages)?);
        }
        stacks.sort_by(|a, b| a.folder.cmp(&b.folder));
        if let Some([twice, _]) = stacks.array_windows().find(|[a, b]| a.folder == b.folder) {
            return Err(refuse(format!(
                "`tdd.stacks` names `{}` twice; keep one",
                twice.folder
            ))
            .into());
        }
        let carried = |path: &String| {
            let inside = inside_repository(path).filter(|path| !path.is_empty());
            inside.ok_or_else(|| refuse(format!("`tdd.carry` holds `{path}`: {OUTSIDE}")))
        };
        let carry = settings
            .carry
            .iter()
            .map(carried)
            .collect::<Result<Vec<_>, _>>()?;
        let qa = qa::load(source)?;
        let bindings = stacks.iter().flat_map(
            |Stack {
                 folder, binding: b, ..
             }| {
                [
                    folder,
                    &b.test_command,
                    &b.test_file_glob,
                    &b.source_file_glob,
                    &b.red_confirm,
                ]
            },
        );
        let extras = settings
            .stacks
            .values()
            .map(|stack| digest(stack.report.iter().chain(&stack.watch)));
        let rules = qa.iter().map(|rule| {
            digest(
                [&rule.folder, &rule.command]
                    .into_iter()
                    .chain(&rule.patterns),
            )
        });
        let parts = [
            digest(bindings),
            digest(extras),
            digest(rules),
            digest(&carry),
            settings.timeout.to_string(),
        ];
        Ok(Self {
            stacks,
            qa,
            timeout: Duration::from_secs(settings.timeout),
            carry,
            digest: digest(parts),
        })
    }

    /// The stack with the deepest folder that holds `path`.
    pub fn stack_of(&self, path: &str) -> Option<&Stack> {
        self.stacks
            .iter()
            .rev()
            .find(|stack| stack.relative(path).is_some())
    }

    /// What `path` is to the stack that holds it.
    pub fn role(&self, path: &str) -> Role {
        self.stack_of(path)
            .map_or(Role::Other, |stack| stack.role(path))
    }

    /// The hash of everything that decides what is run.
    pub fn digest(&self) -> &str {
        &self.digest
    }
}
