//! From changed files to the list of visits. The prove job follows it, and the gate works it out
//! again to see that nothing was left out.

use super::site::{Page, Site};
use super::{Review, Routes, UiConfig, Viewport};
use crate::change::Change;
use crate::domain::sha256;
use crate::domain::ui::View;
use anyhow::Result;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

const MAX_SLUG: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The folder of the site's `package.json`: empty, or ending in `/`.
    pub folder: String,
    /// What goes before every route: empty, or as in `/docs`.
    pub base: String,
    pub visits: Vec<PlannedVisit>,
    /// The routes that `maxCombinations` left out.
    pub skipped: Vec<String>,
    /// Changed pages whose address is not known.
    pub unaddressed: Vec<String>,
}

/// One visit to make.
#[derive(Clone, Debug)]
pub struct PlannedVisit {
    pub view: View,
    pub size: Viewport,
    /// The page's own file.
    pub file: Option<String>,
    pub screenshot: bool,
    pub audit: bool,
}

/// Each route of the site, with its own file if it has one.
type Pages = BTreeMap<String, Option<String>>;

impl Plan {
    pub(super) fn new(
        config: &UiConfig,
        site: &Site,
        routes: &Routes,
        change: &Change,
    ) -> Result<Self> {
        let mut plan = Self {
            folder: site.folder.clone(),
            ..Self::default()
        };
        let mut changed_lines: BTreeMap<String, usize> = BTreeMap::new();
        let mut affects_every_page = false;
        for file in &change.files {
            for path in file.paths() {
                affects_every_page |= routes.global.matches(path);
                let page = routes.page(site, path);
                // A page that is removed cannot be visited.
                if page.is_some() && !change.after.has(path)? {
                    continue;
                }
                match (page, routes.content_route(path)) {
                    (Some(Page::At(route)), _) | (_, Some(route)) => {
                        let lines = 1 + file.added().count() + file.removed().count();
                        *changed_lines.entry(route).or_default() += lines;
                    }
                    (Some(Page::NoAddress), None) => plan.unaddressed.push(path.to_owned()),
                    (None, None) => {
                        affects_every_page |= routes.scope.matches(path)
                            || config
                                .paths
                                .as_ref()
                                .is_some_and(|paths| paths.matches(path));
                    }
                }
            }
        }
        if !affects_every_page && changed_lines.is_empty() {
            return Ok(plan);
        }

        let pages = pages(site, routes, change)?;
        let mut wanted: Vec<_> = pages.keys().collect();
        if !affects_every_page {
            wanted.retain(|route| changed_lines.contains_key(*route));
        }
        // If the cap leaves some out, let those be the least changed and the deepest.
        wanted.sort_by_key(|route| {
            (
                Reverse(changed_lines.get(*route)),
                route.matches('/').count(),
            )
        });
        plan.schedule(&config.review, &pages, &wanted);
        let base = match &config.base {
            Some(base) => base.clone(),
            None => site.base(&change.after)?.unwrap_or_default(),
        };
        for part in base.split('/').filter(|part| !part.is_empty()) {
            plan.base.push('/');
            plan.base.push_str(part);
        }
        Ok(plan)
    }

    pub fn is_empty(&self) -> bool {
        self.visits.is_empty() && self.unaddressed.is_empty()
    }

    /// Adds the visits of as many of `wanted` as the cap allows, and of one at least.
    fn schedule(&mut self, review: &Review, pages: &Pages, wanted: &[&String]) {
        let views_per_page = (review.browsers.len() * review.viewports.len()).max(1);
        let room = (review.max_combinations / views_per_page).max(1);
        let (visited, skipped) = wanted.split_at(room.min(wanted.len()));
        self.skipped = skipped.iter().map(|&route| route.clone()).collect();
        let browsers: BTreeSet<_> = review
            .browsers
            .iter()
            .copied()
            .chain(review.axe_browser())
            .collect();
        for &route in visited {
            let slug = unique_slug(route, pages);
            for &browser in &browsers {
                for (viewport, &size) in &review.viewports {
                    let listed = review.browsers.contains(&browser);
                    let audit = review.axe_browser() == Some(browser) && review.audits(viewport);
                    if listed || audit {
                        self.visits.push(PlannedVisit {
                            view: View {
                                route: route.clone(),
                                browser,
                                viewport: viewport.clone(),
                                slug: slug.clone(),
                            },
                            size,
                            file: pages.get(route).cloned().flatten(),
                            screenshot: listed && review.visual_diff.enabled,
                            audit,
                        });
                    }
                }
            }
        }
    }
}

fn pages(site: &Site, routes: &Routes, change: &Change) -> Result<Pages> {
    let mut pages = Pages::new();
    for file in site.pages(&change.after, &routes.page_roots)? {
        if let Page::At(route) = file.page {
            pages.insert(route, Some(file.path));
        }
    }
    if pages.is_empty() {
        pages.insert("/".into(), None);
    }
    for content in &routes.content {
        pages.entry(content.route.clone()).or_default();
    }
    Ok(pages)
}

/// A route as Cloverleaf names its baseline.
pub fn slug(route: &str) -> String {
    let path = route
        .split(['?', '#'])
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let words: Vec<_> = path
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() {
        "index".into()
    } else {
        words.join("-")
    }
}

/// `/a/b/` and `/a-b/` have one slug. The first route keeps it and the others add their hash, or
/// they would share a baseline.
fn unique_slug(route: &str, pages: &Pages) -> String {
    let mut name = slug(route);
    let taken = pages
        .keys()
        .take_while(|other| other.as_str() < route)
        .any(|other| slug(other) == name);
    if taken || name.len() > MAX_SLUG {
        name.truncate(MAX_SLUG);
        name = format!("{name}-{}", &sha256(route)[..8]);
    }
    name
}
