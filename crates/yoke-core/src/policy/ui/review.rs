//! `ui-review.json`: the browsers, the viewports, the comparison, axe-core and the site's commands.

use super::Written;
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
        let covers = |entry: &Ignored| {
            entry
                .target
                .as_ref()
                .is_none_or(|target| *target == violation.target)
        };
        self.ignored
            .iter()
            .any(|entry| entry.rule_id == violation.rule && covers(entry))
    }
}

impl Review {
    pub(super) fn read(written: &Written) -> Result<Self, InputError> {
        let mut review: Self = written.parse()?.unwrap_or_default();
        review.browsers.sort();
        review.browsers.dedup();
        match review.fault() {
            Some((key, problem)) => Err(written.refuse(key, &problem)),
            None => Ok(review),
        }
    }

    /// The first key whose value cannot be used, and what to do about it.
    fn fault(&self) -> Option<(&str, String)> {
        for (name, size) in &self.viewports {
            if !is_plain_name(name) {
                return Some((
                    name,
                    "name a viewport with letters, digits, `-` and `_` only".into(),
                ));
            }
            if ![size.width, size.height]
                .iter()
                .all(|side| (1..=MAX_VIEWPORT_SIDE).contains(side))
            {
                return Some((
                    name,
                    format!("give a width and a height from 1 to {MAX_VIEWPORT_SIDE}"),
                ));
            }
        }
        let share = |value: f64| (0.0..=1.0).contains(&value);
        let known = self
            .axe
            .viewports
            .iter()
            .flatten()
            .all(|name| self.viewports.contains_key(name));
        let rules = [
            (
                "viewports",
                !self.viewports.is_empty(),
                "name at least one viewport".into(),
            ),
            (
                "axe",
                known,
                "it names a viewport that `viewports` lacks; add it there, or correct the name"
                    .into(),
            ),
            (
                "threshold",
                share(self.visual_diff.threshold),
                "give a number from 0 to 1".into(),
            ),
            (
                "maxDiffRatio",
                share(self.visual_diff.max_diff_ratio),
                "give a number from 0 to 1".into(),
            ),
            (
                "maxCombinations",
                (1..=MAX_COMBINATIONS).contains(&self.max_combinations),
                format!("give a number from 1 to {MAX_COMBINATIONS}"),
            ),
            (
                "devCommand",
                !self.dev_command.trim().is_empty(),
                "give the command that serves the site".into(),
            ),
            (
                "startTimeoutSeconds",
                (1..=3600).contains(&self.start_timeout_seconds),
                "give 1 to 3600".into(),
            ),
        ];
        rules
            .into_iter()
            .find(|(_, holds, _)| !holds)
            .map(|(key, _, problem)| (key, problem))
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
