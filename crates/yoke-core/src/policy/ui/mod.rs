//! The UI member's settings, and which pages a change makes it look at.

mod plan;
mod review;
mod site;

pub use plan::{Plan, Stop, slug};
pub use review::{Axe, DedupeKey, Review, Viewport};

use super::globs::Globs;
use crate::change::{Change, Snapshot};
use crate::domain::digest;
use crate::domain::text::clip;
use crate::domain::ui::BASELINES;
use crate::input::{self, InputError};
use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use site::{Framework, Site};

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

/// How changed files lead to routes.
#[derive(Clone, Default)]
struct Routes {
    /// Each is empty or ends in `/`.
    page_roots: Vec<String>,
    global: Globs,
    scope: Globs,
    content: Vec<(Globs, String)>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RoutesFile {
    page_roots: Vec<String>,
    global_patterns: Vec<String>,
    route_scope: Vec<String>,
    content_routes: serde_json::Map<String, serde_json::Value>,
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
struct Written {
    path: &'static str,
    text: Option<String>,
}

impl Written {
    fn read(source: &Snapshot, path: &'static str) -> Result<Self> {
        let text = source
            .bytes(path, MAX_SETTINGS)?
            .map(|bytes| input::text(path, &bytes))
            .transpose()?;
        Ok(Self { path, text })
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<Option<T>, InputError> {
        self.text
            .as_ref()
            .map(|text| input::json(self.path, text))
            .transpose()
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
        let read = |path| Written::read(source, path);
        let (review, paths, routes, base) =
            (read(REVIEW)?, read(PATHS)?, read(ROUTES)?, read(BASE)?);
        let patterns = paths.parse::<PathsFile>()?.and_then(|file| file.patterns);
        Ok(Self {
            digest: digest(
                [&review, &paths, &routes, &base].map(|file| file.text.as_deref().unwrap_or("")),
            ),
            review: Review::read(&review)?,
            routes: routes
                .parse()?
                .map(|file| Routes::new(file, &routes))
                .transpose()?,
            paths: patterns
                .map(|patterns| Globs::literal_brackets(PATHS, patterns))
                .transpose()?,
            base: base.parse::<BaseFile>()?.and_then(|file| file.base),
            source: source.clone(),
        })
    }

    /// The council's `ui_changes`. False in a repository with no front end.
    pub fn touched_by(&self, change: &Change) -> bool {
        // If the plan cannot be made, the member sits and says why.
        change.paths().any(is_baseline) || self.plan(change).map_or(true, |plan| !plan.is_empty())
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
        Ok(self.review.has_own_server().then(Site::default))
    }
}

/// Whether `path` is a baseline, in any letter case, since some file systems know none.
pub fn is_baseline(path: &str) -> bool {
    let rest = path
        .split_at_checked(BASELINES.len())
        .filter(|(folder, _)| folder.eq_ignore_ascii_case(BASELINES));
    rest.is_some_and(|(_, rest)| rest.is_empty() || rest.starts_with('/'))
}

impl Routes {
    fn new(file: RoutesFile, written: &Written) -> Result<Self, InputError> {
        let mut content = Vec::new();
        for (pattern, route) in &file.content_routes {
            let own = |route: &&str| route.starts_with('/') && !route.starts_with("//");
            let Some(route) = route.as_str().filter(own) else {
                return Err(written.refuse(
                    pattern,
                    "give a route of the site that starts with one `/`, as in `/blog/`",
                ));
            };
            content.push((
                Globs::literal_brackets(ROUTES, [pattern])?,
                route.to_owned(),
            ));
        }
        let folder = |root: &String| {
            root.split(['/', '\\'])
                .filter(|part| !["", "."].contains(part))
                .flat_map(|part| [part, "/"])
                .collect()
        };
        Ok(Self {
            page_roots: file.page_roots.iter().map(folder).collect(),
            global: Globs::literal_brackets(ROUTES, &file.global_patterns)?,
            scope: Globs::literal_brackets(ROUTES, &file.route_scope)?,
            content,
        })
    }

    /// Cloverleaf's defaults, and the folders that Next.js adds. With `narrowed`, `ui-paths.json`
    /// says what belongs to the front end, in place of all of `src/`.
    fn conventional(site: &Site, narrowed: bool) -> Result<Self, InputError> {
        let (roots, more): (&[&str], &[&str]) = match site.framework {
            Framework::Next => (
                &["src/pages/", "src/app/", "pages/", "app/"],
                &["app/**", "pages/**", "components/**", "styles/**", "lib/**"],
            ),
            _ => (&["src/pages/"], &["index.html"]),
        };
        let scope = ["src/**", "public/**"]
            .iter()
            .chain(more)
            .filter(|_| !narrowed);
        Ok(Self {
            page_roots: roots.iter().map(|&root| root.to_owned()).collect(),
            global: Globs::new(
                ROUTES,
                [
                    "src/layouts/**",
                    "src/components/**",
                    "src/styles/**",
                    "public/**",
                ],
            )?,
            scope: Globs::new(ROUTES, scope)?,
            content: Vec::new(),
        })
    }
}
