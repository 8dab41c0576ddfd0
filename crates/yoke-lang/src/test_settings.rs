//! Takes the runner's settings in a manifest back to the base's, and leaves the head's dependencies.
//!
//! Each function gives the new text with the old one's settings, or `None` if those are the same.
//! A text that is empty stands for a file that is not there.

use crate::files::Patterns;
use crate::language::{LANGUAGES, TestSettings};
use lazy_regex::regex;
use serde_json::{Map, Value};
use std::collections::HashSet;
use std::sync::LazyLock;

/// The text `new` of the manifest at `path`, with the test settings of `old`. `None` if those are the same.
pub fn restore_test_settings(path: &str, old: &str, new: &str) -> Option<String> {
    if old == new {
        return None;
    }
    (holder(path)?.restore)(old, new)
}

/// Whether the manifest at `path` is one in which a runner looks for settings.
pub fn holds_test_settings(path: &str) -> bool {
    holder(path).is_some()
}

fn holder(path: &str) -> Option<&'static TestSettings> {
    static PATTERNS: LazyLock<Patterns> =
        LazyLock::new(|| Patterns::new(holders().map(|holder| holder.pattern)));
    holders().nth(PATTERNS.position(path)?)
}

fn holders() -> impl Iterator<Item = &'static TestSettings> {
    LANGUAGES
        .iter()
        .flat_map(|language| language.files.test_settings)
}

/// What cannot be taken apart may hold any setting, so it goes back whole.
fn whole(old: &str) -> Option<String> {
    (!old.is_empty()).then(|| old.to_owned())
}

/// `keys` are dotted paths.
pub(crate) fn restore_toml(old: &str, new: &str, keys: &[&str]) -> Option<String> {
    let Ok(head) = new.parse::<toml::Table>() else {
        return whole(old);
    };
    // A runner could not read the old text either, so it gave no settings.
    let base = old.parse::<toml::Table>().unwrap_or_default();
    let mut restored = head.clone();
    for key in keys {
        copy_key(&base, &mut restored, key);
    }
    (restored != head).then(|| restored.to_string())
}

/// Makes `to` have what `from` has at the dotted path `key`, be that a value or none.
fn copy_key(from: &toml::Table, to: &mut toml::Table, key: &str) {
    let Some((first, rest)) = key.split_once('.') else {
        match from.get(key) {
            Some(value) => to.insert(key.to_owned(), value.clone()),
            None => to.remove(key),
        };
        return;
    };
    let none = toml::Table::new();
    let from = from.get(first).and_then(toml::Value::as_table);
    let from = from.unwrap_or(&none);
    if let Some(inner) = to.get_mut(first).and_then(toml::Value::as_table_mut) {
        return copy_key(from, inner, rest);
    }
    let mut inner = toml::Table::new();
    copy_key(from, &mut inner, rest);
    if !inner.is_empty() {
        to.insert(first.to_owned(), inner.into());
    }
}

/// Restores `keys`, and the test scripts under `scripts`.
pub(crate) fn restore_json(old: &str, new: &str, keys: &[&str]) -> Option<String> {
    // A package that is new has no old tests, and one that is gone has nothing to run them in.
    if old.is_empty() || new.is_empty() {
        return None;
    }
    let Ok(head) = serde_json::from_str::<Map<String, Value>>(new) else {
        return whole(old);
    };
    // A package manager could not read the old text either, so it gave no settings.
    let base: Map<String, Value> = serde_json::from_str(old).unwrap_or_default();
    let mut restored = head.clone();
    for key in keys {
        match base.get(*key) {
            Some(value) => restored.insert((*key).to_owned(), value.clone()),
            None => restored.shift_remove(*key),
        };
    }
    let scripts = restored_scripts(&scripts_of(&base), scripts_of(&head));
    if scripts != scripts_of(&head) {
        restored.insert("scripts".to_owned(), scripts.into());
    }
    (restored != head).then(|| format!("{:#}\n", Value::Object(restored)))
}

fn scripts_of(package: &Map<String, Value>) -> Map<String, Value> {
    match package.get("scripts") {
        Some(Value::Object(scripts)) => scripts.clone(),
        _ => Map::new(),
    }
}

fn restored_scripts(base: &Map<String, Value>, mut head: Map<String, Value>) -> Map<String, Value> {
    // The package manager runs these two around `test` by itself.
    for hook in ["pretest", "posttest"] {
        if !base.contains_key(hook) {
            head.shift_remove(hook);
        }
    }
    // A test script may call any other by name, and that one yet another.
    let (mut pending, mut others): (Vec<_>, Vec<_>) =
        base.iter().partition(|(name, _)| name.contains("test"));
    while let Some((name, script)) = pending.pop() {
        let text = script.to_string();
        pending.extend(others.extract_if(.., |(other, _)| text.contains(other.as_str())));
        head.insert(name.clone(), script.clone());
    }
    head
}

/// Restores the sections whose names start with one of `sections`. Lines are moved as they are, since
/// an INI writer would lose the values of several lines that these files are full of.
pub(crate) fn restore_ini(old: &str, new: &str, sections: &[&str]) -> Option<String> {
    let (base, head) = (Ini::split(old, sections), Ini::split(new, sections));
    (base.settings != head.settings).then(|| head.others + &base.settings)
}

#[derive(Default)]
struct Ini {
    settings: String,
    others: String,
}

impl Ini {
    fn split(text: &str, sections: &[&str]) -> Self {
        let mut ini = Self::default();
        let mut inside = false;
        for line in written(text) {
            if let Some(name) = line.strip_prefix('[') {
                inside = sections.iter().any(|section| name.starts_with(section));
            }
            let part = if inside {
                &mut ini.settings
            } else {
                &mut ini.others
            };
            part.extend([line, "\n"]);
        }
        ini
    }
}

/// A build script cannot be taken apart, so it goes back whole once a changed line bears on the tests.
pub(crate) fn restore_script(old: &str, new: &str) -> Option<String> {
    restore_script_but_for(old, new, |_| false)
}

pub(crate) fn restore_script_but_for(
    old: &str,
    new: &str,
    is_dependency: impl Fn(&str) -> bool,
) -> Option<String> {
    let bears_on_tests = regex!(
        r"(?i-u)test|spec|surefire|skip|exclude|include|enabled|ignore|onlyIf|filter|\|\||^\t[-@]"
    );
    let before: HashSet<_> = written(old).collect();
    let after: HashSet<_> = written(new).collect();
    let mut changed = before.symmetric_difference(&after);
    if changed.any(|line| bears_on_tests.is_match(line) && !is_dependency(line)) {
        whole(old)
    } else {
        None
    }
}

/// The lines of `text` that are not blank.
pub fn written(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
}

#[cfg(test)]
mod tests {
    use super::restore_test_settings as restore;

    #[test]
    fn settings_go_back_and_dependencies_stay() {
        #[rustfmt::skip]
        let cases = [
            ("pyproject.toml", "a = 'old'\n", "a = 'dependency'\n[tool.pytest]\nx = 'setting'\n"),
            ("a/Cargo.toml", "a = 'old'\n", "a = 'dependency'\n[lib]\ntest = 'setting'\n"),
            ("package.json", "{}", r#"{"a": "dependency", "jest": "setting"}"#),
            ("tox.ini", "[a]\nold\n", "[a]\ndependency\n[testenv]\nsetting\n"),
        ];
        for (path, old, new) in cases {
            let restored = restore(path, old, new).unwrap();
            assert!(restored.contains("dependency"), "{restored}");
            assert!(!restored.contains("setting"), "{restored}");
            assert_eq!(restore(path, old, &restored), None, "{path}");
        }
    }

    #[test]
    fn a_script_that_the_test_script_reaches_goes_back() {
        let old = r#"{"scripts": {"test": "npm run all", "all": "npm run unit", "unit": "jest", "lint": "a"}}"#;
        let gutted = restore("package.json", old, &old.replace("jest", "true")).unwrap();
        assert!(gutted.contains("jest"));
        let linted = old.replace(r#""a""#, r#""b""#);
        assert_eq!(restore("package.json", old, &linted), None);
        assert!(restore("package.json", old, "{}").unwrap().contains("jest"));
    }

    #[test]
    fn a_manifest_that_cannot_be_taken_apart_goes_back_whole() {
        for (path, old) in [("pyproject.toml", "a = 1\n"), ("package.json", "{}")] {
            assert_eq!(restore(path, old, "{ // what").as_deref(), Some(old));
        }
    }

    #[test]
    fn a_build_script_goes_back_only_for_a_line_about_tests() {
        let old = "dependencies {\n}\n";
        let dependency = "dependencies {\ntestImplementation 'a'\n}\n";
        assert_eq!(restore("build.gradle", old, dependency), None);
        let excluded = format!("{old}test.exclude '*'\n");
        assert_eq!(
            restore("build.gradle", old, &excluded).as_deref(),
            Some(old)
        );
    }
}
