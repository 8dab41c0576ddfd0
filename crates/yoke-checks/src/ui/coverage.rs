//! Whether the evidence covers the plan, and the plan the change.

use std::collections::BTreeMap;
use yoke_core::domain::Finding;
use yoke_core::domain::text::{clip, count, one_line, tail};
use yoke_core::domain::ui::{Obstacle, UiEvidence, Visit};
use yoke_core::policy::ui::{Plan, PlannedVisit, REVIEW, ROUTES};
use yoke_core::{message, rules};

/// A run meets at most one for each browser.
const MAX_OBSTACLES: usize = 8;

/// A visit that the policy asks for, and what the evidence says of it.
#[derive(Clone, Copy)]
pub(super) struct Visited<'a> {
    pub planned: &'a PlannedVisit,
    pub visit: &'a Visit,
}

impl Visited<'_> {
    pub(super) fn is_same_page(&self, other: &Self) -> bool {
        self.planned.view.route == other.planned.view.route
    }
}

/// Why the evidence will not do.
#[derive(Debug, thiserror::Error)]
pub(super) enum Incomplete {
    #[error("{0}")]
    NoTools(String),
    #[error("the evidence lists one page twice; run the prove job again")]
    PageTwice,
    #[error("the evidence lists more than {MAX_OBSTACLES} obstacles; run the prove job again")]
    TooManyObstacles,
    #[error("the evidence does not cover {0}; run the prove job again")]
    Lacks(String),
}

/// Pairs each planned visit with its evidence. One may lack that only behind an obstacle, which is
/// a finding itself.
pub(super) fn visited<'a>(
    plan: &'a Plan,
    evidence: &'a UiEvidence,
) -> Result<Vec<Visited<'a>>, Incomplete> {
    if evidence.obstacles.len() > MAX_OBSTACLES {
        return Err(Incomplete::TooManyObstacles);
    }
    let mut no_site = false;
    let mut missing_browsers = Vec::new();
    for obstacle in &evidence.obstacles {
        match obstacle {
            Obstacle::Tools { log } => return Err(Incomplete::NoTools(one_line(tail(log, 1000)))),
            Obstacle::Install { .. } | Obstacle::Server { .. } => no_site = true,
            Obstacle::Browser { browser, .. } => missing_browsers.push(*browser),
        }
    }
    let mut visits = BTreeMap::new();
    for visit in &evidence.visits {
        if visits.insert(&visit.view, visit).is_some() {
            return Err(Incomplete::PageTwice);
        }
    }
    let mut visited = Vec::new();
    for planned in &plan.visits {
        let view = &planned.view;
        match visits.get(view) {
            Some(&visit) if visit.failure.is_some() || is_whole(visit, planned) => {
                visited.push(Visited { planned, visit });
            }
            None if no_site || missing_browsers.contains(&view.browser) => {}
            _ => {
                let what = format!("`{}` ({})", clip(&view.route, 200), view.setting());
                return Err(Incomplete::Lacks(what));
            }
        }
    }
    Ok(visited)
}

fn is_whole(visit: &Visit, planned: &PlannedVisit) -> bool {
    let lacks_screenshot = planned.screenshot && visit.shot.is_none();
    let lacks_audit = planned.audit && visit.violations.is_none();
    !lacks_screenshot && !lacks_audit
}

/// The pages that the change touches and the plan does not visit.
pub(super) fn left_out(plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    for path in &plan.unaddressed {
        let message = message!(
            "ui-no-address",
            "this page was not visited, as it has no fixed address; give one in `contentRoutes` of {file}",
            file = ROUTES
        );
        findings.push(Finding::new(rules::UI_NO_ADDRESS, message).in_file(path));
    }
    if !plan.skipped.is_empty() {
        let message = message!(
            "ui-capped",
            "skipped {routes} to stay within `maxCombinations`; raise it in {file} to see all",
            routes = count(plan.skipped.len(), "route"),
            file = REVIEW
        );
        let mut finding = Finding::new(rules::UI_CAPPED, message);
        finding.detail = Some(clip(&plan.skipped.join("\n"), 20_000));
        findings.push(finding);
    }
    findings
}
