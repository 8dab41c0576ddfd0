//! The rules that a change is judged by, typed, with their defaults. They come from a trusted
//! branch, never from the change.

pub mod codeowners;
pub mod council;
pub mod extends;
pub mod gate;
pub mod globs;
pub mod hooks;
pub mod secrets;
pub mod security;
pub mod stacks;
pub mod tuning;
pub mod ui;
pub mod unattended;
pub mod walker;
pub mod work;

use crate::change::Snapshot;
use crate::input::InputError;
use anyhow::{Result, bail};
use extends::{Extended, Remote, RemoteSettings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stacks::Languages;

pub const SETTINGS: &str = ".yoke/gate.yaml";
/// Where most of the policy's files are.
const FOLDERS: [&str; 3] = [".yoke", ".cloverleaf/config", ".forgeplan/tdd"];

/// Yoke's own settings, in `.yoke/gate.yaml`. Every key is optional.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// Settings to start from: `OWNER/NAME@REF` for another repository's, or a file here, such as `./team.yaml`.
    pub extends: Option<String>,
    /// `advisory` reports the same, and blocks only for the rules in `enforce`.
    pub mode: gate::Mode,
    /// Rules that block in advisory mode too. `secret/*` is a whole family.
    pub enforce: Vec<tuning::RulePattern>,
    /// A severity for a rule, or for a family such as `tdd/*`. The more exact pattern wins.
    pub rules: tuning::Levels,
    /// Severities for some files. A later entry wins, and each wins over `rules`.
    pub overrides: Vec<tuning::Override>,
    /// Branches, besides the default one, whose policy is trusted for pull requests into them. Globs are allowed.
    pub branches: Vec<String>,
    /// The branch that takes the record, in place of `yoke/state`.
    pub state_branch: Option<String>,
    /// How often the record is brought to the default branch: `merge` unless `state-branch` is set.
    pub state_fold: Option<gate::StateFold>,
    pub approval: gate::Approval,
    pub escalation: gate::Escalation,
    pub prove: gate::Prove,
    pub work: work::WorkSettings,
    pub scope: work::ScopeSettings,
    pub secrets: secrets::SecretSettings,
    pub tdd: stacks::TddSettings,
    pub council: council::CouncilSettings,
    pub hooks: hooks::HookSettings,
}

impl Settings {
    /// Whether any setting depends on who the authors of a change are.
    pub fn names_authors(&self) -> bool {
        let mut rules = self.approval.unattended.iter();
        !self.work.exempt.authors.is_empty() || rules.any(|rule| rule.authors.is_some())
    }
}

/// What reading a policy needs from the crates that are built on this one.
#[derive(Clone, Copy)]
pub struct Loader<'a> {
    pub languages: &'static dyn Languages,
    /// The scanner's rules, with their prefix. With `None`, the settings may name any `secret/` rule.
    pub secret_rules: Option<&'a [String]>,
    /// Reads the settings of the repository that `extends` names.
    pub remote: &'a dyn Fn(Remote) -> Result<RemoteSettings>,
}

impl Loader<'_> {
    /// One that asks no forge.
    pub fn offline(languages: &'static dyn Languages) -> Self {
        Self {
            languages,
            secret_rules: None,
            remote: &|_| bail!("this command reads no other repository"),
        }
    }
}

#[derive(Clone)]
pub struct Policy {
    /// The trusted files.
    pub source: Snapshot,
    /// With those that they extend.
    pub settings: Settings,
    pub extended: Option<Extended>,
    pub tuning: tuning::Tuning,
    pub council: council::CouncilConfig,
    pub secrets: secrets::SecretConfig,
    pub security: security::SecurityPaths,
    pub tests: stacks::TestConfig,
    pub ui: ui::UiConfig,
    /// Empty unless `approval.codeowners` is on.
    pub owners: codeowners::CodeOwners,
    /// The files that were set aside for their defaults; see [`Policy::load_leniently`].
    pub broken: Vec<InputError>,
}

impl Policy {
    /// A broken file gives an [`InputError`] that names it.
    pub fn load(source: &Snapshot, languages: &'static dyn Languages) -> Result<Self> {
        Self::load_with(source, &Loader::offline(languages))
    }

    pub fn load_with(source: &Snapshot, loader: &Loader) -> Result<Self> {
        let mut loaded = Self::read(source, loader);
        if let Err(error) = &mut loaded
            && let Some(fault) = error.downcast_mut::<InputError>()
            && let Ok(Some(text)) = source.text(&fault.path)
        {
            fault.locate_in(&text);
        }
        loaded
    }

    fn read(source: &Snapshot, loader: &Loader) -> Result<Self> {
        source.prefetch_folders(&FOLDERS)?;
        let mut secret_rules = loader.secret_rules.map(<[String]>::to_vec);
        if let Some(names) = &mut secret_rules
            && source.has(secrets::PATTERNS)?
        {
            let own = secrets::SecretConfig::load(source, &Default::default())?;
            names.extend(own.patterns.iter().map(|pattern| pattern.rule.clone()));
        }
        let loader = Loader {
            secret_rules: secret_rules.as_deref(),
            ..*loader
        };
        let (settings, extended) = extends::read(source, &loader)?;
        gate::validate(&settings)?;
        tuning::validate(&settings, loader.secret_rules)?;
        Ok(Self {
            source: source.clone(),
            council: council::CouncilConfig::load(source, &settings.council)?,
            extended,
            tuning: tuning::Tuning::new(&settings)?,
            secrets: secrets::SecretConfig::load(source, &settings.secrets)?,
            security: security::SecurityPaths::load(source)?,
            tests: stacks::TestConfig::load(source, &settings.tdd, loader.languages)?,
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

    /// `extends`, if it could not be read, and why.
    pub fn unread(&self) -> Option<(&Extended, &str)> {
        let extended = self.extended.as_ref()?;
        Some((extended, extended.unread.as_deref()?))
    }

    /// Whether no change is blocked, whatever is found. Settings that were not read may enforce a rule.
    pub fn blocks_nothing(&self) -> bool {
        self.settings.mode == gate::Mode::Advisory
            && self.settings.enforce.is_empty()
            && self.unread().is_none()
    }

    /// The file of this repository that the settings extend.
    pub fn extended_file(&self) -> Option<&str> {
        self.extended.as_ref()?.file.as_deref()
    }

    /// Sets broken files aside. Only a change that mends them may be judged by the result.
    pub fn load_leniently(source: &Snapshot, loader: &Loader) -> Result<Self> {
        let mut broken: Vec<InputError> = Vec::new();
        loop {
            let rest = source.edited(broken.iter().map(|file| (file.path.clone(), None)));
            let error =
                match Self::load_with(if broken.is_empty() { source } else { &rest }, loader) {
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
