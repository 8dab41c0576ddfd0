//! Which tests to run: the stacks, from `stack.json` and the `tdd` settings, and the QA rules.

mod binding;
mod paths;
mod qa;
mod variables;

pub use binding::{Binding, binding_path};
pub use paths::{Languages, Role};
pub use qa::{QA_RULES, QaRule};
pub use variables::is_yokes_own_variable;

use super::SETTINGS;
use super::globs::{Globs, normalize};
use crate::change::Snapshot;
use crate::domain::digest;
use crate::input::InputError;
use anyhow::Result;
use paths::Patterns;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::time::Duration;

/// The test proof.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TddSettings {
    /// A stack for each folder. `.` is the root, and takes the place of `stack.json`.
    pub stacks: BTreeMap<String, StackSettings>,
    /// An untested source change of up to this many lines is a warning; a larger one is an error.
    pub untested_lines: usize,
    /// The time limit of each run, in seconds.
    #[schemars(range(min = 1))]
    pub timeout: u64,
    /// The time for each stack's mutants. By default the longer of 30 seconds and one run of the tests; 0 turns them off.
    pub mutation_seconds: Option<u64>,
    /// Git-ignored files or folders that the tests need, besides the usual dependency folders.
    pub carry: Vec<String>,
    /// The variables that the tests need although their names look like a token, key or password.
    pub env: Vec<String>,
}

impl Default for TddSettings {
    fn default() -> Self {
        Self {
            stacks: BTreeMap::new(),
            untested_lines: 10,
            timeout: 1800,
            mutation_seconds: None,
            carry: Vec::new(),
            env: Vec::new(),
        }
    }
}

/// How one folder is tested. Commands run in that folder, and patterns start from it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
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
    /// The LCOV or Cobertura file that the command writes. With it, Yoke does not measure reach itself.
    pub coverage: Option<String>,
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
    /// From the stack's folder.
    pub coverage: Option<String>,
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
            coverage: None,
            watch: Globs::default(),
            patterns,
        })
    }

    fn configured(
        folder: &str,
        settings: &StackSettings,
        languages: &'static dyn Languages,
    ) -> Result<Self, InputError> {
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
        if binding.test_command.trim().is_empty() || binding.source_file_glob.trim().is_empty() {
            let known = languages.names().join(", ");
            return Err(refusal(format!(
                "`tdd.stacks.{folder}`: set `language` to one of {known}, or give `test-command` and the two globs"
            )));
        }
        let inside = match inside_repository(folder) {
            Ok(inside) => inside,
            Err(problem) => return Err(refusal(format!("`tdd.stacks.{folder}`: {problem}"))),
        };
        let report = match &settings.report {
            Some(pattern) => Some(report_files(pattern)?),
            None => None,
        };
        let coverage = match &settings.coverage {
            Some(path) => Some(coverage_file(folder, path)?),
            None => None,
        };
        Ok(Self {
            report,
            coverage,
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

const PATTERN: &str = "this takes no pattern; name each folder or file, such as `dir/part`";

/// The one file or folder that `path` names, as git spells it; or why it names none.
fn inside_repository(path: &str) -> Result<String, &'static str> {
    let path = path.trim();
    let mut parts: Vec<_> = path
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    // `/dir/**` starts at the repository's root, but a plain `/dir` may mean the machine's.
    let is_folder_pattern = parts.pop_if(|last| *last == "**").is_some();
    if parts.contains(&"..") || (path.starts_with('/') && !is_folder_pattern) {
        return Err(OUTSIDE);
    }
    if parts.iter().any(|part| part.contains(['*', '?'])) {
        return Err(PATTERN);
    }
    Ok(parts.join("/"))
}

/// A folder stands for the XML files in it, since runners put logs beside their reports.
fn report_files(written: &str) -> Result<Globs, InputError> {
    let mut pattern = normalize(SETTINGS, written)?;
    if pattern == "**" || pattern.ends_with("/**") {
        pattern.push_str("/*.xml");
    }
    Globs::new(SETTINGS, [pattern])
}

fn coverage_file(folder: &str, written: &str) -> Result<String, InputError> {
    match inside_repository(written) {
        Ok(inside) if !inside.is_empty() => Ok(inside),
        _ => Err(refusal(format!(
            "`tdd.stacks.{folder}.coverage` is `{written}`: name one file in the stack's folder, such as `coverage/lcov.info`"
        ))),
    }
}

#[derive(Clone)]
pub struct TestConfig {
    /// Sorted by folder. With none, the proof is dormant.
    pub stacks: Vec<Stack>,
    pub qa: Vec<QaRule>,
    pub timeout: Duration,
    /// `None` for the default, which depends on how long the tests take.
    pub mutation_time: Option<Duration>,
    pub carry: Vec<String>,
    /// The names in `tdd.env`.
    pub env: Vec<String>,
    digest: String,
}

fn refusal(problem: impl Into<String>) -> InputError {
    InputError::new(SETTINGS, None, problem)
}

/// The stacks of the settings and of `stack.json`, sorted by folder.
fn load_stacks(
    source: &Snapshot,
    settings: &TddSettings,
    languages: &'static dyn Languages,
) -> Result<Vec<Stack>> {
    let mut stacks = Vec::new();
    for (folder, given) in &settings.stacks {
        let mut stack = Stack::configured(folder, given, languages)?;
        if given.test_command.is_none()
            && let Some(command) =
                languages.member_test_command(&stack.binding.language, source, &stack.folder)?
        {
            stack.binding.test_command = command.to_owned();
        }
        stacks.push(stack);
    }
    if !stacks.iter().any(|stack| stack.folder.is_empty())
        && let Some(binding) = source.json(&binding_path())?
    {
        stacks.push(Stack::new(&binding_path(), "", binding, languages)?);
    }
    stacks.sort_by(|a, b| a.folder.cmp(&b.folder));
    for [first, second] in stacks.array_windows() {
        if first.folder == second.folder {
            let folder = &first.folder;
            return Err(refusal(format!("`tdd.stacks` names `{folder}` twice; keep one")).into());
        }
    }
    Ok(stacks)
}

fn carried_paths(written: &[String]) -> Result<Vec<String>, InputError> {
    let mut paths = Vec::new();
    for path in written {
        let problem = match inside_repository(path) {
            Ok(inside) if !inside.is_empty() => {
                paths.push(inside);
                continue;
            }
            Ok(_) => OUTSIDE,
            Err(problem) => problem,
        };
        return Err(refusal(format!("`tdd.carry` holds `{path}`: {problem}")));
    }
    Ok(paths)
}

/// Cloverleaf's `prep_copy_dirs`. A fault in its file only leaves them out; `yoke run` reports it.
fn prepared_folders(source: &Snapshot) -> Vec<String> {
    use super::work::{DISCOVERY, DiscoverySettings, inner_folder};
    let Ok(Some(settings)) = source.json::<DiscoverySettings>(DISCOVERY) else {
        return Vec::new();
    };
    let written = settings.prep_copy_dirs.iter();
    written.filter_map(|folder| inner_folder(folder)).collect()
}

impl TestConfig {
    pub fn load(
        source: &Snapshot,
        settings: &TddSettings,
        languages: &'static dyn Languages,
    ) -> Result<Self> {
        if settings.timeout == 0 {
            return Err(refusal("`tdd.timeout` is 0; give each run 1 second or more").into());
        }
        let mut config = Self {
            stacks: load_stacks(source, settings, languages)?,
            carry: carried_paths(&settings.carry)?,
            env: variables::checked(&settings.env)?,
            qa: qa::load(source)?,
            timeout: Duration::from_secs(settings.timeout),
            mutation_time: settings.mutation_seconds.map(Duration::from_secs),
            digest: String::new(),
        };
        config.digest = config.hash(settings);
        // After the hash, which stored evidence carries.
        config.carry.extend(prepared_folders(source));
        Ok(config)
    }

    /// Stored evidence carries this hash, so a newer setting enters it only where it is set.
    fn hash(&self, settings: &TddSettings) -> String {
        let mut bindings = Vec::new();
        for stack in &self.stacks {
            let binding = &stack.binding;
            bindings.extend([
                &stack.folder,
                &binding.test_command,
                &binding.test_file_glob,
                &binding.source_file_glob,
                &binding.red_confirm,
            ]);
        }
        let mut globs = Vec::new();
        for stack in settings.stacks.values() {
            globs.push(digest(stack.report.iter().chain(&stack.watch)));
        }
        let mut rules = Vec::new();
        for rule in &self.qa {
            let place = [&rule.folder, &rule.command];
            rules.push(digest(place.into_iter().chain(&rule.patterns)));
        }
        let mut parts = vec![
            digest(bindings),
            digest(globs),
            digest(rules),
            digest(&self.carry),
            settings.timeout.to_string(),
        ];
        if !self.env.is_empty() {
            parts.push(digest(&self.env));
        }
        if let Some(seconds) = settings.mutation_seconds {
            parts.push(format!("mutation-seconds {seconds}"));
        }
        for stack in &self.stacks {
            if let Some(file) = &stack.coverage {
                parts.push(digest(["coverage", stack.folder.as_str(), file.as_str()]));
            }
        }
        digest(parts)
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

#[cfg(test)]
mod spellings {
    use super::*;

    #[test]
    fn each_spelling_of_a_folder_names_it_and_a_pattern_is_refused() {
        for written in ["dir/", "/dir/**", "./dir/**"] {
            assert_eq!(inside_repository(written).as_deref(), Ok("dir"));
            let reports = report_files(written).unwrap();
            assert!(reports.matches("dir/a.xml") && !reports.matches("dir/a.txt"));
        }
        assert_eq!(inside_repository("packages/*"), Err(PATTERN));
        assert_eq!(inside_repository("/../dir/**"), Err(OUTSIDE));
    }
}
