//! The rules that a change is judged by, typed, with their defaults. They come from a trusted
//! branch, never from the change.

pub mod codeowners;
pub mod council;
pub mod gate;
pub mod globs;
pub mod secrets;
pub mod security;
pub mod tests;
pub mod ui;
pub mod walker;
pub mod work;

use crate::change::Snapshot;
use crate::input::InputError;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use tests::Languages;

pub const SETTINGS: &str = ".yoke/gate.yaml";

/// Yoke's own settings, in `.yoke/gate.yaml`. Every key is optional.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// `advisory` reports the same and blocks nothing.
    pub mode: gate::Mode,
    /// Branches, besides the default one, whose policy is trusted for pull requests into them. Globs are allowed.
    pub branches: Vec<String>,
    /// The branch that takes the record, in place of `yoke/state`.
    pub state_branch: Option<String>,
    /// How often the record is brought to the default branch: `merge` unless `state-branch` is set.
    pub state_fold: Option<gate::StateFold>,
    pub approval: gate::Approval,
    pub prove: gate::Prove,
    pub work: work::WorkSettings,
    pub scope: work::ScopeSettings,
    pub secrets: secrets::SecretSettings,
    pub tdd: tests::TddSettings,
    pub council: council::CouncilSettings,
}

#[derive(Clone)]
pub struct Policy {
    /// The trusted files.
    pub source: Snapshot,
    pub settings: Settings,
    pub council: council::CouncilConfig,
    pub secrets: secrets::SecretConfig,
    pub security: security::SecurityPaths,
    pub tests: tests::TestConfig,
    pub ui: ui::UiConfig,
    /// Empty unless `approval.codeowners` is on.
    pub owners: codeowners::CodeOwners,
    /// The files that were set aside for their defaults; see [`Policy::load_leniently`].
    pub broken: Vec<InputError>,
}

impl Policy {
    /// A broken file gives an [`InputError`] that names it.
    pub fn load(source: &Snapshot, languages: &'static dyn Languages) -> Result<Self> {
        let mut loaded = Self::read(source, languages);
        if let Err(error) = &mut loaded
            && let Some(fault) = error.downcast_mut::<InputError>()
            && let Ok(Some(text)) = source.text(&fault.path)
        {
            fault.locate_in(&text);
        }
        loaded
    }

    fn read(source: &Snapshot, languages: &'static dyn Languages) -> Result<Self> {
        let settings: Settings = source.yaml(SETTINGS)?.unwrap_or_default();
        gate::validate(&settings)?;
        Ok(Self {
            source: source.clone(),
            council: council::CouncilConfig::load(source, &settings.council)?,
            secrets: secrets::SecretConfig::load(source, &settings.secrets)?,
            security: security::SecurityPaths::load(source)?,
            tests: tests::TestConfig::load(source, &settings.tdd, languages)?,
            ui: ui::UiConfig::load(source)?,
            owners: if settings.approval.codeowners {
                codeowners::CodeOwners::load(source)?
            } else {
                Default::default()
            },
            settings,
            broken: Vec::new(),
        })
    }

    /// Sets broken files aside. Only a change that mends them may be judged by the result.
    pub fn load_leniently(source: &Snapshot, languages: &'static dyn Languages) -> Result<Self> {
        let mut broken: Vec<InputError> = Vec::new();
        loop {
            let rest = source.edited(broken.iter().map(|file| (file.path.clone(), None)));
            let error = match Self::load(if broken.is_empty() { source } else { &rest }, languages)
            {
                Ok(mut policy) => {
                    if broken.iter().any(|file| file.path == SETTINGS) {
                        policy.settings.state_branch = gate::salvage_state_branch(source);
                    }
                    return Ok(Self { broken, ..policy });
                }
                Err(error) => error,
            };
            match error.downcast_ref::<InputError>() {
                Some(file) if rest.has(&file.path)? => broken.push(file.clone()),
                _ => return Err(broken.into_iter().next().map_or(error, Into::into)),
            }
        }
    }
}
