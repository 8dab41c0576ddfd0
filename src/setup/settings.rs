//! The settings as `explain`, `replay` and `doctor` read them: with `extends`, where a token allows.

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use serde_json::Value;
use std::path::Path;
use yoke_core::change::{Repo, Snapshot};
use yoke_core::input::{self, InputError};
use yoke_core::policy::extends::{self, Remote};
use yoke_core::policy::{Loader, Policy, SETTINGS};
use yoke_forge::{ForgeKind, github};

/// `load` gets a loader that asks GitHub for another repository's settings.
pub(crate) fn with_loader<T>(repo: &Repo, load: impl FnOnce(&Loader) -> T) -> T {
    let remote = |remote: Remote| {
        let name = github::repository(repo, Some(remote.repository)).map_err(|why| anyhow!(why))?;
        let environment = yoke_forge::Settings::ENVIRONMENT;
        yoke_forge::connect(ForgeKind::GitHub, &name, environment)?.settings_of(remote)
    };
    load(&yoke_checks::settings::reading(&remote))
}

/// The policy of `files`, with the file `instead` in the place of their settings.
pub(crate) fn load(repo: &Repo, files: &Snapshot, instead: Option<&Path>) -> Result<Policy> {
    let Some(path) = instead else {
        return with_loader(repo, |loader| Policy::load_with(files, loader));
    };
    let name = path.display().to_string();
    let bytes = input::read_file(&name, path, input::MAX_FILE)?
        .with_context(|| format!("{name} does not exist; give the path of a settings file"))?;
    let mut loaded = load(
        repo,
        &files.edited([(SETTINGS.to_owned(), Some(bytes))]),
        None,
    );
    if let Err(error) = &mut loaded
        && let Some(fault) = error.downcast_mut::<InputError>()
        && fault.path == SETTINGS
    {
        fault.path = name;
    }
    loaded
}

/// One setting in force.
#[derive(Serialize)]
pub(crate) struct InForce {
    pub key: String,
    pub value: Value,
    /// The file or repository that sets it, or `default`.
    pub source: String,
}

/// Every setting, in the order of the manual. `own_file` is what to call the local settings.
pub(crate) fn in_force(policy: &Policy, own_file: &str) -> Result<Vec<InForce>> {
    let mut layers = vec![(own_file.to_owned(), extends::local_keys(&policy.source)?)];
    if let Some(extended) = &policy.extended {
        layers.push((extended.source(), extended.keys.clone()));
    }
    let mut settings = Vec::new();
    for (path, value) in leaves(Vec::new(), serde_json::to_value(&policy.settings)?) {
        let layer = layers.iter().find(|(_, keys)| sets(keys, &path));
        settings.push(InForce {
            key: path.join("."),
            value,
            source: layer.map_or("default", |(name, _)| name).to_owned(),
        });
    }
    Ok(settings)
}

/// The values that are no maps, each with the keys that lead to it.
fn leaves(path: Vec<String>, value: Value) -> Vec<(Vec<String>, Value)> {
    match value {
        Value::Object(map) if !map.is_empty() => {
            let mut all = Vec::new();
            for (key, value) in map {
                all.extend(leaves([&path[..], &[key]].concat(), value));
            }
            all
        }
        value => vec![(path, value)],
    }
}

fn sets(keys: &Value, path: &[String]) -> bool {
    let Some((first, rest)) = path.split_first() else {
        return true;
    };
    // A stack's keys may be spelt as ForgePlan does.
    let found = keys
        .get(first)
        .or_else(|| keys.get(first.replace('-', "_")));
    found.is_some_and(|keys| sets(keys, rest))
}
