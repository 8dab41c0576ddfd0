//! `extends`: settings that a repository takes from another file, or from another repository.

use super::{Loader, SETTINGS, Settings, gate, tuning};
use crate::change::Snapshot;
use crate::domain::CommitSha;
use crate::domain::text::clip;
use crate::input::{self, InputError};
use anyhow::Result;
use lazy_regex::regex_captures;
use serde_json::{Map, Value};

/// These decide which tests run, so the prove job must know them without reading `extends`. So do
/// all keys under `tdd` but [`SHARED_TDD_KEY`].
const LOCAL_KEYS: [&str; 3] = ["branches", "state-branch", "work.plan-dir"];
const SHARED_TDD_KEY: &str = "untested-lines";

/// Another repository, as `extends` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remote<'a> {
    /// `OWNER/NAME`.
    pub repository: &'a str,
    /// A branch, a tag or a commit. `None` is its default branch.
    pub revision: Option<&'a str>,
}

/// Another repository's settings file.
#[derive(Clone, Debug)]
pub struct RemoteSettings {
    pub commit: CommitSha,
    pub bytes: Vec<u8>,
}

/// What became of `extends`.
#[derive(Clone, Debug)]
pub struct Extended {
    /// The value of `extends`.
    pub name: String,
    /// The file of this repository that it stands for, whether or not that exists.
    pub file: Option<String>,
    /// The other repository's commit that was read.
    pub commit: Option<CommitSha>,
    /// The keys that were taken from it, before the local ones were laid over them.
    pub keys: Value,
    /// Its keys that only the local file can set.
    pub ignored: Vec<String>,
    /// Why it was not read, with the next step. The settings then are the local ones alone.
    pub unread: Option<String>,
}

impl Extended {
    /// Its name, with the commit that was read.
    pub fn source(&self) -> String {
        match (&self.commit, &self.file) {
            (Some(commit), _) => format!("{} at {}", self.name, commit.short()),
            (None, Some(file)) => file.clone(),
            (None, None) => self.name.clone(),
        }
    }

    /// What a report must say of it, if anything.
    pub fn note(&self) -> Option<String> {
        let source = self.source();
        if let Some(why) = &self.unread {
            return Some(format!(
                "This goes without the settings of `{source}`: {why}."
            ));
        }
        if !self.ignored.is_empty() {
            return Some(format!(
                "The settings extend `{source}`, but for `{}`, which only `{SETTINGS}` can set.",
                self.ignored.join("`, `")
            ));
        }
        self.commit.as_ref()?;
        Some(format!("The settings extend `{source}`."))
    }
}

/// The settings of `source`, laid over those that they extend.
pub(super) fn read(source: &Snapshot, loader: &Loader) -> Result<(Settings, Option<Extended>)> {
    let local: Settings = source.yaml(SETTINGS)?.unwrap_or_default();
    let Some(name) = local.extends.clone() else {
        return Ok((local, None));
    };
    let mut extended = Extended {
        name: name.clone(),
        file: None,
        commit: None,
        keys: Value::Null,
        ignored: Vec::new(),
        unread: None,
    };
    let keys = if let Some(remote) = remote_of(&name) {
        // Nothing in this repository can mend the other's file, so its faults are no `InputError`.
        remote_keys(remote, loader, &mut extended).map_err(|error| format!("{error:#}"))
    } else {
        let file = extended.file.insert(file_of(source, &name)?);
        match source.text(file)? {
            Some(text) => Ok(shared_keys(file, &text, loader)?),
            None => Err("there is no such file; add it, or correct `extends`".to_owned()),
        }
    };
    match keys {
        Ok(keys) => extended.keys = keys,
        Err(why) => {
            extended.unread = Some(why);
            return Ok((local, Some(extended)));
        }
    }
    extended.ignored = remove_local_keys(&mut extended.keys);
    let mut merged = extended.keys.clone();
    lay_over(&mut merged, local_keys(source)?);
    let settings = serde_json::from_value(merged).map_err(|error| {
        let problem = format!("with `{name}`, {error}; put quotes around that value");
        InputError::new(SETTINGS, None, problem)
    })?;
    Ok((settings, Some(extended)))
}

/// The keys that the repository's own settings file sets.
pub fn local_keys(source: &Snapshot) -> Result<Value> {
    let text = source.text(SETTINGS)?.unwrap_or_default();
    Ok(input::yaml_keys(SETTINGS, &text)?)
}

fn remote_of(name: &str) -> Option<Remote<'_>> {
    let (_, repository, revision) = regex_captures!(
        r"^([A-Za-z0-9_][A-Za-z0-9_.-]*/[A-Za-z0-9_.-]+)(?:@(\S+))?$",
        name
    )?;
    if revision.is_empty() && is_yaml(repository) {
        return None;
    }
    Some(Remote {
        repository,
        revision: Some(revision).filter(|revision| !revision.is_empty()),
    })
}

fn is_yaml(name: &str) -> bool {
    name.ends_with(".yaml") || name.ends_with(".yml")
}

fn remote_keys(remote: Remote, loader: &Loader, extended: &mut Extended) -> Result<Value> {
    let found = (loader.remote)(remote)?;
    let shown = format!("{}/{SETTINGS}", remote.repository);
    let keys = shared_keys(&shown, &input::text(&shown, &found.bytes)?, loader)?;
    extended.commit = Some(found.commit);
    Ok(keys)
}

/// The file beside the settings, if there is one of that name; else the one from the root.
fn file_of(source: &Snapshot, name: &str) -> Result<String> {
    let is_path = name.starts_with(['.', '/']) || (is_yaml(name) && !name.contains([':', '@']));
    let from_root = resolve("", name);
    let beside = if name.starts_with('/') {
        None
    } else {
        resolve(".yoke", name)
    };
    let file = match beside {
        Some(beside) if from_root.is_none() || source.has(&beside)? => Some(beside),
        _ => from_root,
    };
    match file {
        Some(file) if is_path && file != SETTINGS => Ok(file),
        _ => {
            let problem = format!(
                "`extends` is `{}`; write `OWNER/NAME@BRANCH`, or another file of this repository, such as `./team.yaml`",
                clip(name, 200)
            );
            let error = InputError::new(SETTINGS, None, problem);
            Err(error.caused_by("extends").into())
        }
    }
}

/// `path` as git spells it, seen from `folder`. `None` if it is no file inside the repository.
fn resolve(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            ".git" => return None,
            _ => parts.push(part),
        }
    }
    (!parts.is_empty()).then(|| parts.join("/"))
}

/// The keys of an extended file, once it has proved sound on its own.
fn shared_keys(path: &str, text: &str, loader: &Loader) -> Result<Value, InputError> {
    let settings: Settings = input::yaml_settings(path, text)?.unwrap_or_default();
    let checked = if settings.extends.is_some() {
        let problem = "`extends` goes only one level deep; copy those settings into this file";
        Err(InputError::new(path, None, problem).caused_by("extends"))
    } else {
        gate::validate(&settings).and_then(|()| tuning::validate(&settings, loader.secret_rules))
    };
    if let Err(error) = checked {
        let mut error = error.in_file(path);
        error.locate_in(text);
        return Err(error);
    }
    input::yaml_keys(path, text)
}

/// Gives the names of those that were there.
fn remove_local_keys(keys: &mut Value) -> Vec<String> {
    let mut names = Vec::from(LOCAL_KEYS.map(str::to_owned));
    for key in keys["tdd"].as_object().into_iter().flat_map(Map::keys) {
        if key != SHARED_TDD_KEY {
            names.push(format!("tdd.{key}"));
        }
    }
    names.retain(|name| remove(keys, name).is_some());
    names
}

fn remove(keys: &mut Value, name: &str) -> Option<Value> {
    match name.split_once('.') {
        Some((section, rest)) => remove(keys.get_mut(section)?, rest),
        None => keys.as_object_mut()?.shift_remove(name),
    }
}

/// Maps are joined key by key. Anything else, a list too, is replaced.
fn lay_over(below: &mut Value, above: Value) {
    match (below, above) {
        (Value::Object(below), Value::Object(above)) => {
            for (key, value) in above {
                lay_over(below.entry(key).or_insert(Value::Null), value);
            }
        }
        (below, above) => *below = above,
    }
}
