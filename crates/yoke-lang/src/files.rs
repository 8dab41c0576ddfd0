//! What a file is, by the names that the languages list.

use crate::language::{BuildScript, Files, LANGUAGES};
use crate::syntax::SourceFile;
use anyhow::Result;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use lazy_regex::regex;
use std::sync::LazyLock;
use yoke_core::change::Snapshot;

/// Patterns as [`Files`] describes them.
pub(crate) struct Patterns(GlobSet);

impl Patterns {
    pub(crate) fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Self {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let whole = match pattern.strip_prefix('/') {
                Some(from_root) => from_root.to_owned(),
                None => format!("**/{pattern}"),
            };
            let glob = GlobBuilder::new(&whole)
                .literal_separator(true)
                .empty_alternates(true)
                .build();
            set.add(glob.expect("a fixed pattern"));
        }
        Self(set.build().expect("fixed patterns"))
    }

    fn of_all(list: fn(&Files) -> &'static [&'static str]) -> Self {
        let lists = LANGUAGES.iter().map(|language| list(&language.files));
        Self::new(lists.flatten().copied())
    }

    fn matches(&self, path: &str) -> bool {
        self.0.is_match(path) || self.0.is_match(path.to_lowercase())
    }

    /// The place of the first pattern that matches, where all are in lower case.
    pub(crate) fn position(&self, path: &str) -> Option<usize> {
        self.0.matches(path.to_lowercase()).first().copied()
    }
}

/// Whether the file lists dependencies, as `package.json` does.
pub fn is_manifest(path: &str) -> bool {
    static PATTERNS: LazyLock<Patterns> =
        LazyLock::new(|| Patterns::of_all(|files| files.manifests));
    PATTERNS.matches(path)
}

/// Whether a package manager writes the file to pin dependencies. Any `*.lock` is taken for one.
pub fn is_lock_file(path: &str) -> bool {
    static PATTERNS: LazyLock<Patterns> =
        LazyLock::new(|| Patterns::of_all(|files| files.lock_files));
    PATTERNS.matches(path)
}

/// Whether the file says how to build, as a `Makefile` does. See also [`is_build_script`].
pub fn is_build_file(path: &str) -> bool {
    static PATTERNS: LazyLock<Patterns> =
        LazyLock::new(|| Patterns::of_all(|files| files.build_files));
    PATTERNS.matches(path)
}

/// Whether a file of this name has a say in which dependencies are installed.
pub fn names_dependencies(path: &str) -> bool {
    static PATTERNS: LazyLock<Patterns> =
        LazyLock::new(|| Patterns::of_all(|files| files.builds_with_dependencies));
    is_manifest(path) || is_lock_file(path) || PATTERNS.matches(path)
}

/// The packages that this line of a manifest or lock file seems to give a version, in lower case.
pub fn packages_in(line: &str) -> Vec<String> {
    let leading = regex!(r"^[^\w]*(?:gem |require )?['@]?(?:[\w.-]+/)*([A-Za-z][\w-]+)\D*\d");
    let archive = regex!(r"/([A-Za-z][\w-]+?)-\d+\.\d");
    let field = regex!(r"^(version|name|url|file|hash|source|path|resolved|requires-python)$");
    let mut names = Vec::new();
    for found in leading
        .captures_iter(line)
        .chain(archive.captures_iter(line))
    {
        let name = found[1].to_lowercase();
        if !field.is_match(&name) {
            names.push(name);
        }
    }
    names
}

pub(crate) fn is_runner_settings(path: &str) -> bool {
    static PATTERNS: LazyLock<Patterns> =
        LazyLock::new(|| Patterns::of_all(|files| files.runner_settings));
    PATTERNS.matches(path)
}

/// Whether the code at `source` has its compiler pack the file at `path` into the program, by a
/// directive. Any pattern in the directive is taken to match all under its plain start.
pub fn embeds(source: &str, text: &str, path: &str) -> bool {
    let folder = &source[..source.rfind('/').map_or(0, |end| end + 1)];
    let Some(inside) = path.strip_prefix(folder) else {
        return false;
    };
    let directives = regex!(r"(?m)^\s*//\w+:embed (.*)").captures_iter(text);
    for directive in directives {
        for pattern in directive[1].split_whitespace() {
            let pattern = pattern.trim_matches(['"', '`']).trim_start_matches("all:");
            if inside.starts_with(pattern.split(['*', '?', '[']).next().unwrap_or(pattern)) {
                return true;
            }
        }
    }
    false
}

pub fn is_test_material(path: &str) -> bool {
    static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| Patterns::of_all(|files| files.tests));
    PATTERNS.matches(path)
}

pub(crate) fn is_not_product(path: &str) -> bool {
    static PATTERNS: LazyLock<Patterns> =
        LazyLock::new(|| Patterns::of_all(|files| files.not_product));
    PATTERNS.matches(path)
}

fn build_scripts() -> impl Iterator<Item = &'static BuildScript> {
    LANGUAGES
        .iter()
        .flat_map(|language| language.files.build_scripts)
}

fn build_script_named(path: &str) -> Option<&'static BuildScript> {
    static PATTERNS: LazyLock<Patterns> =
        LazyLock::new(|| Patterns::new(build_scripts().map(|script| script.pattern)));
    build_scripts().nth(PATTERNS.position(path)?)
}

/// Whether the file has a build script's name, such as `setup.py`. So may a module of the product.
pub fn may_be_build_script(path: &str) -> bool {
    build_script_named(path).is_some()
}

/// Whether the file at `path` in `files` is the build script of a package, and no module of that name.
pub fn is_build_script(files: &Snapshot, path: &str) -> Result<bool> {
    let Some(script) = build_script_named(path) else {
        return Ok(false);
    };
    if has_beside(files, path, script.module_beside)? {
        return Ok(false);
    }
    if has_beside(files, path, script.project_beside)? {
        return Ok(true);
    }
    let Some(text) = files.text(path)? else {
        return Ok(false);
    };
    let file = SourceFile::parse(path, &text);
    let modules = file.imports().iter().flat_map(|import| &import.modules);
    Ok(modules
        .filter_map(|module| module.split(['.', '/']).next())
        .any(|package| script.tools.contains(&package)))
}

fn has_beside(files: &Snapshot, path: &str, names: &[&str]) -> Result<bool> {
    let folder = path.trim_end_matches(|c| c != '/');
    for name in names {
        if files.has(&format!("{folder}{name}"))? {
            return Ok(true);
        }
    }
    Ok(false)
}
