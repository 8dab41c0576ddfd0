//! The UI member's settings, and which pages a change makes it look at.

mod plan;
mod review;
mod routes;
mod site;

pub use plan::{Plan, PlannedVisit, slug};
pub use review::{Axe, DedupeKey, Review, Viewport};

use super::globs::Globs;
use crate::change::{Change, Snapshot};
use crate::domain::digest;
use crate::domain::text::clip;
use crate::domain::ui::BASELINES;
use crate::input::{self, InputError};
use anyhow::Result;
use routes::Routes;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use site::Site;

pub const REVIEW: &str = ".cloverleaf/config/ui-review.json";
const PATHS: &str = ".cloverleaf/config/ui-paths.json";
pub const ROUTES: &str = ".cloverleaf/config/affected-routes.json";
const BASE: &str = ".cloverleaf/config/astro-base.json";
const MAX_SETTINGS: usize = 256 << 10;

#[derive(Clone)]
pub struct UiConfig {
    pub review: Review,
    /// `None` leaves the choice to the framework's conventions.
    routes: Option<Routes>,
    paths: Option<Globs>,
    base: Option<String>,
    source: Snapshot,
    digest: String,
}

#[derive(Deserialize)]
struct PathsFile {
    patterns: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct BaseFile {
    base: Option<String>,
}

/// A settings file's text, kept for the line numbers of errors found after parsing.
struct SettingsFile {
    path: &'static str,
    text: Option<String>,
}

impl SettingsFile {
    fn read(source: &Snapshot, path: &'static str) -> Result<Self> {
        let text = match source.bytes(path, MAX_SETTINGS)? {
            Some(bytes) => Some(input::text(path, &bytes)?),
            None => None,
        };
        Ok(Self { path, text })
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<Option<T>, InputError> {
        match &self.text {
            Some(text) => input::json(self.path, text).map(Some),
            None => Ok(None),
        }
    }

    fn refuse(&self, key: &str, problem: &str) -> InputError {
        let line = self
            .text
            .as_ref()
            .and_then(|text| input::json_line(text, key));
        InputError::new(self.path, line, format!("`{}`: {problem}", clip(key, 100)))
    }
}

impl UiConfig {
    pub fn load(source: &Snapshot) -> Result<Self> {
        let review = SettingsFile::read(source, REVIEW)?;
        let paths = SettingsFile::read(source, PATHS)?;
        let routes = SettingsFile::read(source, ROUTES)?;
        let base = SettingsFile::read(source, BASE)?;
        let texts =
            [&review, &paths, &routes, &base].map(|file| file.text.as_deref().unwrap_or(""));
        Ok(Self {
            digest: digest(texts),
            review: Review::read(&review)?,
            routes: match routes.parse()? {
                Some(file) => Some(Routes::new(file, &routes)?),
                None => None,
            },
            paths: match paths.parse::<PathsFile>()?.and_then(|file| file.patterns) {
                Some(patterns) => Some(Globs::literal_brackets(PATHS, patterns)?),
                None => None,
            },
            base: base.parse::<BaseFile>()?.and_then(|file| file.base),
            source: source.clone(),
        })
    }

    /// The council's `ui_changes`. False in a repository with no front end.
    pub fn touched_by(&self, change: &Change) -> bool {
        match self.plan(change) {
            Ok(plan) => !plan.is_empty() || change.paths().any(is_baseline),
            // The member then runs, and says why the plan cannot be made.
            Err(_) => true,
        }
    }

    /// What to visit for `change`.
    pub fn plan(&self, change: &Change) -> Result<Plan> {
        let Some(site) = self.site(change)? else {
            return Ok(Plan::default());
        };
        let routes = match &self.routes {
            Some(routes) => routes.clone(),
            None => Routes::conventional(&site, self.paths.is_some())?,
        };
        Plan::new(self, &site, &routes, change)
    }

    /// Goes into the evidence's settings hash.
    pub fn digest(&self) -> String {
        self.digest.clone()
    }

    /// The trusted files count as well as the head's, so that a change cannot hide its front end.
    fn site(&self, change: &Change) -> Result<Option<Site>> {
        if self.review.browsers.is_empty() {
            return Ok(None);
        }
        let roots = self
            .routes
            .as_ref()
            .map_or(&[][..], |routes| &routes.page_roots);
        for files in [&change.after, &self.source] {
            if let Some(site) = Site::find(files, roots)? {
                return Ok(Some(site));
            }
        }
        if self.review.has_own_server() {
            return Ok(Some(Site::default()));
        }
        Ok(None)
    }
}

/// Whether `path` is a baseline, in any letter case, since some file systems know none.
pub fn is_baseline(path: &str) -> bool {
    let Some((folder, rest)) = path.split_at_checked(BASELINES.len()) else {
        return false;
    };
    folder.eq_ignore_ascii_case(BASELINES) && (rest.is_empty() || rest.starts_with('/'))
}
