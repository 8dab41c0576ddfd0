//! `ui-review.json`: the browsers, the viewports, the comparison, axe-core and the site's commands.

use super::SettingsFile;
use crate::domain::ui::{Browser, Violation, is_plain_name};
use crate::input::InputError;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const INSTALL: &str = "npm ci";
const DEV: &str = "npm run dev -- --port=$PORT";
const MAX_VIEWPORT_SIDE: u32 = 4096;
const MAX_COMBINATIONS: usize = 1000;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Review {
    /// None turns the member off.
    pub browsers: Vec<Browser>,
    pub viewports: BTreeMap<String, Viewport>,
    pub visual_diff: VisualDiff,
    pub axe: Axe,
    pub max_combinations: usize,
    pub install_command: String,
    pub dev_command: String,
    pub start_timeout_seconds: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VisualDiff {
    pub enabled: bool,
    /// How far apart two colours may be and count as one, from 0 to 1.
    pub threshold: f64,
    /// The share of pixels that may differ.
    pub max_diff_ratio: f64,
    /// CSS selectors of what to paint over.
    pub mask: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Axe {
    viewports: Option<Vec<String>>,
    browser: Option<Browser>,
    pub dedupe_by: Vec<DedupeKey>,
    ignored: Vec<Ignored>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum DedupeKey {
    RuleId,
    Target,
    Route,
    Viewport,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ignored {
    rule_id: String,
    /// Without one, every element.
    target: Option<String>,
}

impl Default for Review {
    fn default() -> Self {
        let sizes = [
            ("mobile", 375, 667),
            ("tablet", 768, 1024),
            ("desktop", 1280, 800),
        ];
        Self {
            browsers: vec![Browser::Chromium],
            viewports: sizes
                .map(|(name, width, height)| (name.to_owned(), Viewport { width, height }))
                .into(),
            visual_diff: VisualDiff::default(),
            axe: Axe::default(),
            max_combinations: 90,
            install_command: INSTALL.into(),
            dev_command: DEV.into(),
            start_timeout_seconds: 60,
        }
    }
}

impl Default for VisualDiff {
    fn default() -> Self {
        Self {
            enabled: true,
            threshold: 0.1,
            max_diff_ratio: 0.01,
            mask: Vec::new(),
        }
    }
}

impl Default for Axe {
    fn default() -> Self {
        let dedupe_by = vec![DedupeKey::RuleId, DedupeKey::Target];
        Self {
            viewports: None,
            browser: None,
            dedupe_by,
            ignored: Vec::new(),
        }
    }
}

impl Axe {
    pub fn ignores(&self, violation: &Violation) -> bool {
        self.ignored.iter().any(|entry| {
            let target = entry.target.as_ref();
            entry.rule_id == violation.rule
                && target.is_none_or(|target| *target == violation.target)
        })
    }
}

impl Review {
    pub(super) fn read(settings: &SettingsFile) -> Result<Self, InputError> {
        let mut review: Self = settings.parse()?.unwrap_or_default();
        review.browsers.sort();
        review.browsers.dedup();
        review.validate(settings)?;
        Ok(review)
    }

    fn validate(&self, settings: &SettingsFile) -> Result<(), InputError> {
        if self.viewports.is_empty() {
            return Err(settings.refuse("viewports", "name at least one viewport"));
        }
        let sides = 1..=MAX_VIEWPORT_SIDE;
        for (name, size) in &self.viewports {
            if !is_plain_name(name) {
                let remedy = "name a viewport with letters, digits, `-` and `_` only";
                return Err(settings.refuse(name, remedy));
            }
            if !sides.contains(&size.width) || !sides.contains(&size.height) {
                let remedy = format!("give a width and a height from 1 to {MAX_VIEWPORT_SIDE}");
                return Err(settings.refuse(name, &remedy));
            }
        }
        let mut audited = self.axe.viewports.iter().flatten();
        if audited.any(|name| !self.viewports.contains_key(name)) {
            let problem =
                "it names a viewport that `viewports` lacks; add it there, or correct the name";
            return Err(settings.refuse("axe", problem));
        }
        if !(0.0..=1.0).contains(&self.visual_diff.threshold) {
            return Err(settings.refuse("threshold", "give a number from 0 to 1"));
        }
        if !(0.0..=1.0).contains(&self.visual_diff.max_diff_ratio) {
            return Err(settings.refuse("maxDiffRatio", "give a number from 0 to 1"));
        }
        if !(1..=MAX_COMBINATIONS).contains(&self.max_combinations) {
            let remedy = format!("give a number from 1 to {MAX_COMBINATIONS}");
            return Err(settings.refuse("maxCombinations", &remedy));
        }
        if self.dev_command.trim().is_empty() {
            return Err(settings.refuse("devCommand", "give the command that serves the site"));
        }
        if !(1..=3600).contains(&self.start_timeout_seconds) {
            return Err(settings.refuse("startTimeoutSeconds", "give 1 to 3600"));
        }
        Ok(())
    }

    /// A `devCommand` of the repository's own declares a front end; a copy of the default does not.
    pub fn has_own_server(&self) -> bool {
        self.dev_command != DEV
    }

    pub fn has_own_install(&self) -> bool {
        self.install_command != INSTALL
    }

    /// Unless one is named, the first browser: Chromium wherever it is listed.
    pub fn axe_browser(&self) -> Option<Browser> {
        self.axe.browser.or(self.browsers.first().copied())
    }

    /// Unless some are named, `desktop`, or the widest viewport where none has that name.
    pub fn audits(&self, viewport: &str) -> bool {
        if let Some(named) = &self.axe.viewports {
            return named.iter().any(|name| name == viewport);
        }
        let chosen = self
            .viewports
            .iter()
            .max_by_key(|(name, size)| (*name == "desktop", size.width));
        chosen.is_some_and(|(name, _)| name == viewport)
    }
}
