//! Answers the policy's questions about languages from the table.

use crate::files;
use crate::language::{LANGUAGES, Language};
use anyhow::Result;
use yoke_core::change::Snapshot;
use yoke_core::policy::stacks::{Binding, Languages, Role};

/// What a policy is loaded with.
#[derive(Debug)]
pub struct KnownLanguages;

/// The languages that a stack can name.
pub fn preset_names() -> Vec<&'static str> {
    LANGUAGES
        .iter()
        .filter(|language| language.preset.is_some())
        .map(|language| language.name)
        .collect()
}

/// The binding that a stack of this language starts from.
pub fn preset(language: &str) -> Option<Binding> {
    let language = Language::named(language)?;
    let preset = language.preset.as_ref()?;
    Some(Binding {
        language: language.name.into(),
        test_command: preset.test_command.into(),
        test_file_glob: preset.test_files.into(),
        source_file_glob: preset.source_files.into(),
        red_confirm: preset.red_confirm.into(),
        lint_command: preset.lint_command.into(),
    })
}

impl Languages for KnownLanguages {
    fn names(&self) -> Vec<&'static str> {
        preset_names()
    }

    fn preset(&self, language: &str) -> Option<Binding> {
        preset(language)
    }

    fn member_test_command(
        &self,
        language: &str,
        files: &Snapshot,
        folder: &str,
    ) -> Result<Option<&'static str>> {
        match Language::named(language) {
            Some(language) => crate::workspace::member_test_command(language, files, folder),
            None => Ok(None),
        }
    }

    fn correct_test_patterns(&self, patterns: &str) -> String {
        let mut patterns = patterns.to_owned();
        for language in LANGUAGES {
            if let Some(mistaken) = language.files.mistaken_test_pattern
                && let Some(preset) = &language.preset
            {
                patterns = patterns.replace(mistaken, preset.test_files);
            }
        }
        patterns
    }

    fn role_by_name(&self, path: &str) -> Option<Role> {
        if files::is_runner_settings(path) {
            Some(Role::Runner)
        } else if files::is_manifest(path)
            || files::is_lock_file(path)
            || files::is_build_file(path)
        {
            Some(Role::Manifest)
        } else if files::is_test_material(path) {
            Some(Role::Test)
        } else {
            None
        }
    }

    fn is_not_product(&self, path: &str) -> bool {
        files::is_not_product(path)
    }

    fn may_be_build_script(&self, path: &str) -> bool {
        files::may_be_build_script(path)
    }

    fn is_build_script(&self, files: &Snapshot, path: &str) -> Result<bool> {
        files::is_build_script(files, path)
    }
}

/// The patterns for a project whose language is not known.
pub fn any_language() -> Binding {
    let extensions =
        "py js mjs cjs jsx ts tsx go rs rb php java kt cs swift c h cc cpp ex lua pl sh";
    let sources: Vec<_> = extensions
        .split(' ')
        .map(|extension| format!("*.{extension}"))
        .collect();
    Binding {
        test_file_glob: "test_*|*_test.*|*.test.*|*.spec.*|test/*|tests/*|spec/*".into(),
        source_file_glob: sources.join("|"),
        ..Binding::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use yoke_core::policy::stacks::Stack;

    fn stack(language: &str) -> Stack {
        Stack::new("", "", preset(language).unwrap(), &KnownLanguages).unwrap()
    }

    #[test]
    fn a_name_gives_a_file_its_role() {
        let cases = [
            ("python", "shop/price.py", Role::Source),
            ("python", "shop/conftest.py", Role::Runner),
            ("python", ".pytest.toml", Role::Runner),
            ("python", "ci/requirements-dev.txt", Role::Manifest),
            ("python", "Pipfile", Role::Manifest),
            ("python", "tests/fixtures/pyproject.toml", Role::Test),
            ("python", "README.md", Role::Inert),
            ("python", "shop/prompt.md", Role::Other),
            ("rust", "Cargo.lock", Role::Manifest),
            ("rust", "a/examples/demo.rs", Role::Other),
            ("rust", "a/examples/demo/main.rs", Role::Source),
            ("rust", ".cargo/config.toml", Role::Runner),
            ("javascript", "jest.config.base.js", Role::Runner),
            ("javascript", "src/setupTests.ts", Role::Runner),
            ("javascript", "src/__mocks__/fs.js", Role::Test),
            ("javascript", "rollup.config.mjs", Role::Other),
            ("javascript", "src/app.config.js", Role::Source),
            ("javascript", "src/index.d.ts", Role::Other),
            ("php", "src/PriceTest.php", Role::Test),
            ("php", "src/Latest.php", Role::Source),
            ("php", "phpunit.xml.dist", Role::Runner),
            ("java", "app/build.gradle.kts", Role::Manifest),
            ("go", "GNUmakefile", Role::Manifest),
        ];
        for (language, path, role) in cases {
            assert_eq!(stack(language).role(path), role, "{path}");
        }
    }

    /// The role of the first of `files`.
    fn role_among(language: &str, files: &[(&str, &str)]) -> Role {
        let edits = files
            .iter()
            .map(|(path, text)| ((*path).to_owned(), Some(text.as_bytes().to_vec())));
        let snapshot = Snapshot::of_folder("/nowhere").edited(edits);
        stack(language).role_in(&snapshot, files[0].0).unwrap()
    }

    #[test]
    fn a_build_script_is_a_manifest_only_where_it_is_one() {
        let script = "from setuptools import setup\nsetup()\n";
        let scripts: [&[_]; 3] = [
            &[("setup.py", script)],
            &[("libs/a/setup.py", script)],
            &[("libs/a/setup.py", ""), ("libs/a/pyproject.toml", "")],
        ];
        for files in scripts {
            assert_eq!(role_among("python", files), Role::Manifest, "{files:?}");
        }
        let modules: [&[_]; 4] = [
            &[("shop/setup.py", script), ("shop/__init__.py", "")],
            &[("shop/setup.py", "# no setuptools\ndef boot(): pass\n")],
            &[("setup.py", "def boot(): pass\n")],
            &[("shop/noxfile.py", "x = 1\n")],
        ];
        for files in modules {
            assert_eq!(role_among("python", files), Role::Source, "{files:?}");
        }
        let config = [("web/vite.config.ts", ""), ("web/package.json", "{}")];
        assert_eq!(role_among("typescript", &config), Role::Manifest);
        assert_eq!(role_among("typescript", &config[..1]), Role::Source);
    }
}
