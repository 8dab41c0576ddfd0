//! Settings that let more through, and code that newly runs at installation.

use super::files::{Files, is_foreign};
use super::sighting::{Sighting, quoted};
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use yoke_core::change::FileChange;
use yoke_core::rules::{SHORTCUT_INSTALL_SCRIPT, SHORTCUT_LOOSER_SETTING};
use yoke_lang::tool_settings::{self, Looser, Setting};

const LOOK_AT_IT: &str = "Remove it, or have a person read what it does.";

/// The values that one file lost and gained.
struct Edit<'a> {
    file: &'a FileChange,
    gone: Vec<Setting>,
    came: Vec<Setting>,
}

pub(super) fn find(files: &Files) -> Result<Vec<Sighting>> {
    let (mut found, mut edits) = (Vec::new(), Vec::new());
    for file in files
        .change
        .files
        .iter()
        .filter(|file| !is_foreign(file.path()))
    {
        found.extend(new_install_script(files, file)?);
        if tool_settings::holds_settings(file.path()) {
            // A file of this size is no tool's settings.
            let (Some(old), Some(new)) = (
                files.text(file.old.as_ref())?,
                files.text(file.new.as_ref())?,
            ) else {
                continue;
            };
            let (old, new) = (
                tool_settings::read(file.path(), &old),
                tool_settings::read(file.path(), &new),
            );
            edits.push(Edit {
                file,
                gone: without(&old, &new),
                came: without(&new, &old),
            });
        }
    }
    let all_gone: Vec<_> = edits.iter().flat_map(|edit| &edit.gone).collect();
    let all_came: Vec<_> = edits.iter().flat_map(|edit| &edit.came).collect();
    let (left, arrived) = (Elsewhere::of(&all_gone), Elsewhere::of(&all_came));
    for edit in &edits {
        found.extend(install_hooks(edit));
        // A new package, or one that is removed, has no strictness to lose.
        let folder = edit
            .file
            .path()
            .rsplit_once('/')
            .map_or("", |(folder, _)| folder);
        if folder.is_empty()
            || (files.change.before.has(folder)? && files.change.after.has(folder)?)
        {
            found.extend(loosened(edit, &left, &arrived));
        }
    }
    Ok(found)
}

fn without(settings: &[Setting], others: &[Setting]) -> Vec<Setting> {
    let others: HashSet<_> = others
        .iter()
        .map(|other| (&other.key, &other.value))
        .collect();
    settings
        .iter()
        .filter(|setting| !others.contains(&(&setting.key, &setting.value)))
        .cloned()
        .collect()
}

/// The whole keys of values, by their last key and value, to tell a setting that only moved.
struct Elsewhere<'a>(HashMap<(String, String), Vec<&'a str>>);

impl<'a> Elsewhere<'a> {
    fn of(settings: &[&'a Setting]) -> Self {
        let mut keys: HashMap<_, Vec<&'a str>> = HashMap::new();
        for &setting in settings {
            keys.entry(Self::identity(setting))
                .or_default()
                .push(setting.key.as_str());
        }
        Self(keys)
    }

    fn identity(setting: &Setting) -> (String, String) {
        (
            setting.name.to_lowercase().replace('_', "-"),
            setting.value.to_lowercase(),
        )
    }

    fn has(&self, setting: &Setting) -> bool {
        let keys = self.0.get(&Self::identity(setting));
        keys.into_iter()
            .flatten()
            .any(|key| is_same_setting(key, &setting.key))
    }
}

/// Whether two keys that end alike are in different files, or differ only as `ruff` and `ruff.lint` do.
fn is_same_setting(one: &str, other: &str) -> bool {
    let is_within = |inner: &str, outer: &str| {
        let mut parts = outer.split([' ', '.']);
        inner
            .split([' ', '.'])
            .all(|wanted| parts.any(|part| part == wanted))
    };
    one.split(' ').next() != other.split(' ').next()
        || is_within(one, other)
        || is_within(other, one)
}

fn loosened(edit: &Edit, left: &Elsewhere, arrived: &Elsewhere) -> Vec<Sighting> {
    let mut found = Vec::new();
    let mut report = |setting: &Setting, line: u32, what: String| {
        let text = format!(
            "{} {what}, so the tool lets more through. Restore it, and mend what the tool reports.",
            quoted(&setting.name)
        );
        let key = format!("{} {}", setting.key, setting.value);
        found.push(Sighting::at_line(
            SHORTCUT_LOOSER_SETTING,
            edit.file.path(),
            line,
            key,
            text,
        ));
    };
    let (before, after) = (first_values(&edit.gone), first_values(&edit.came));
    for setting in edit.came.iter().filter(|setting| !left.has(setting)) {
        let (old, new) = (
            before.get(setting.key.as_str()).copied(),
            setting.value.as_str(),
        );
        for way in setting.looser_when() {
            if way == Looser::Grows && setting.name.starts_with("--") {
                report(setting, setting.line, "is added".to_owned());
            } else if way == Looser::Grows && names_only_output(setting) {
                continue;
            } else if way == Looser::Grows {
                report(setting, setting.line, format!("gains {}", quoted(new)));
            } else if after.get(setting.key.as_str()) == Some(&new) && is_looser(way, old, new) {
                let was = old.map_or(String::new(), |old| format!(", and was {}", quoted(old)));
                report(
                    setting,
                    setting.line,
                    format!("is now {}{was}", quoted(new)),
                );
            }
        }
    }
    for setting in edit.gone.iter().filter(|setting| !arrived.has(setting)) {
        let line = line_after_removal(edit.file, setting.line);
        let is_unset = !after.contains_key(setting.key.as_str());
        for way in setting.looser_when() {
            match way {
                // The item went to another list of the same name.
                Looser::Shrinks if arrived.0.contains_key(&Elsewhere::identity(setting)) => {}
                Looser::Shrinks if !setting.name.starts_with('-') => {
                    report(setting, line, format!("loses {}", quoted(&setting.value)))
                }
                Looser::Shrinks | Looser::Lower if is_unset => {
                    report(setting, line, "is gone".to_owned())
                }
                Looser::Off if gives_way_to_strict(setting, edit) => {}
                Looser::Off if is_unset && switch(&setting.value) == Some(true) => {
                    report(setting, line, "is gone".to_owned())
                }
                _ => {}
            }
        }
    }
    found
}

/// Whether ESLint is to ignore a folder that only tools write to. To other tools, `dist` may be a
/// regular expression, which `distance.py` matches too.
fn names_only_output(setting: &Setting) -> bool {
    let folder = lazy_regex::regex!(r"^(\./|/)?(coverage|dist|node_modules)(/|/\*\*(/\*)?)?$");
    setting.key.contains("eslint") && folder.is_match(&setting.value)
}

/// Whether the edit switches `strict` on in the table that had `setting`, and that covers it.
fn gives_way_to_strict(setting: &Setting, edit: &Edit) -> bool {
    let table = |setting: &Setting| Some(setting.key.rsplit_once(['.', ' '])?.0.to_owned());
    setting.is_implied_by_strict()
        && edit.came.iter().any(|new| {
            new.name == "strict" && switch(&new.value) == Some(true) && table(new) == table(setting)
        })
}

/// Where on the head the base's line `old` would be.
fn line_after_removal(file: &FileChange, old: u32) -> u32 {
    let earlier = file.lines().take_while(|line| line.old != Some(old));
    earlier.filter_map(|line| line.new).last().unwrap_or(1)
}

/// In `["error", 80]`, the first value is the level and the others are its options.
fn first_values(settings: &[Setting]) -> HashMap<&str, &str> {
    settings
        .iter()
        .rev()
        .map(|setting| (setting.key.as_str(), setting.value.as_str()))
        .collect()
}

fn is_looser(way: Looser, old: Option<&str>, new: &str) -> bool {
    match way {
        Looser::Lower => {
            matches!((old.and_then(number), number(new)), (Some(old), Some(new)) if new < old)
        }
        Looser::Higher => {
            matches!((old.and_then(number), number(new)), (Some(old), Some(new)) if new > old)
        }
        Looser::Off => switch(new) == Some(false) && old.and_then(switch) != Some(false),
        Looser::On => switch(new) == Some(true) && old.and_then(switch) != Some(true),
        Looser::Level => match (old.and_then(level), level(new)) {
            (Some(old), Some(new)) => new < old,
            (None, Some(_)) => matches!(new, "off" | "allow" | "none"),
            (_, None) => false,
        },
        Looser::Grows | Looser::Shrinks => false,
    }
}

fn number(value: &str) -> Option<f64> {
    match value {
        "max" => Some(f64::MAX),
        _ => value.trim_end_matches('%').parse().ok(),
    }
}

fn switch(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

fn level(value: &str) -> Option<u8> {
    match value {
        "off" | "allow" | "none" | "false" | "0" => Some(0),
        "warn" | "warning" | "basic" | "1" => Some(1),
        "error" | "deny" | "standard" | "true" | "2" => Some(2),
        "forbid" | "strict" => Some(3),
        _ => None,
    }
}

fn install_hooks(edit: &Edit) -> Vec<Sighting> {
    let mut found = Vec::new();
    for hook in edit
        .came
        .iter()
        .filter(|setting| setting.is_install_hook() && setting.value != "false")
    {
        let text = format!(
            "{} runs {} on every machine that installs this package. {LOOK_AT_IT}",
            quoted(&hook.name),
            quoted(&hook.value)
        );
        let key = format!("{} {}", hook.key, hook.value);
        found.push(Sighting::at_line(
            SHORTCUT_INSTALL_SCRIPT,
            edit.file.path(),
            hook.line,
            key,
            text,
        ));
    }
    found
}

fn new_install_script(files: &Files, file: &FileChange) -> Result<Option<Sighting>> {
    let path = file.path();
    if file
        .old
        .as_ref()
        .is_some_and(|old| tool_settings::is_install_script(&old.path))
        || !tool_settings::is_install_script(path)
    {
        return Ok(None);
    }
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    if !files
        .change
        .after
        .list(folder)?
        .iter()
        .any(|name| yoke_lang::is_manifest(name))
    {
        return Ok(None);
    }
    let text = format!(
        "This new file runs on every machine that builds or installs the package. {LOOK_AT_IT}"
    );
    let key = file
        .new
        .as_ref()
        .map_or(String::new(), |new| new.id.to_string());
    Ok(Some(Sighting::at_line(
        SHORTCUT_INSTALL_SCRIPT,
        path,
        1,
        key,
        text,
    )))
}
