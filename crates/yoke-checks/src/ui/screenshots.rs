//! Findings on screenshots and their baselines.

use super::coverage::Visited;
use super::on_page;
use crate::CheckInput;
use anyhow::Result;
use yoke_core::domain::text::clip;
use yoke_core::domain::ui::Shot;
use yoke_core::domain::{Finding, Message};
use yoke_core::policy::ui::is_baseline;
use yoke_core::{message, rules};
use yoke_plans::trail::baselines::{BaselineMatch, MAX_BYTES};

/// A screenshot that does not match its baseline.
pub(super) struct Changed<'a> {
    pub page: Visited<'a>,
    shot: &'a Shot,
    comparison: BaselineMatch,
}

impl Changed<'_> {
    /// With nothing to compare it with, only a person can tell whether it is right.
    pub(super) fn needs_approval(&self) -> bool {
        !matches!(self.comparison, BaselineMatch::Differs(_))
    }
}

pub(super) fn changes<'a>(input: &CheckInput, visited: &[Visited<'a>]) -> Result<Vec<Changed<'a>>> {
    let allowed = input.policy.ui.review.visual_diff.max_diff_ratio;
    let mut changes = Vec::new();
    for &page in visited {
        if page.planned.screenshot
            && page.visit.failure.is_none()
            && let Some(shot) = &page.visit.shot
        {
            let comparison = BaselineMatch::of(&page.planned.view, shot, input.trail.view())?;
            if !comparison.matches(allowed) {
                changes.push(Changed {
                    page,
                    shot,
                    comparison,
                });
            }
        }
    }
    Ok(changes)
}

/// For each page, one finding on the views that wait and one on the views that differ.
pub(super) fn findings(changes: &[Changed]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for views in changes.chunk_by(|a, b| a.page.is_same_page(&b.page)) {
        let planned = views[0].page.planned;
        let route = clip(&planned.view.route, 200);
        let (waiting, differing): (Vec<_>, Vec<_>) =
            views.iter().partition(|view| view.needs_approval());
        if !waiting.is_empty() {
            let message = message!(
                "ui-baseline-pending",
                "`{route}` needs a new baseline; look at it in the UI report, and approve it",
                route
            );
            let finding = Finding::new(rules::UI_BASELINE_PENDING, message);
            findings.push(on_page(listing(finding, &waiting), planned));
        }
        if !differing.is_empty() {
            let message = message!(
                "ui-changed",
                "`{route}` looks different; see the UI report, and if that is meant, comment `/yoke approve-baselines`",
                route
            );
            let finding = Finding::new(rules::UI_CHANGED, message);
            findings.push(on_page(listing(finding, &differing), planned));
        }
    }
    findings
}

/// `finding`, with a line for each of the views.
fn listing(mut finding: Finding, views: &[&Changed]) -> Finding {
    let mut lines = Vec::new();
    for view in views {
        let setting = view.page.planned.view.setting();
        lines.push(format!(
            "{setting}: {}",
            view.comparison.describe(view.shot)
        ));
    }
    finding.detail = Some(lines.join("\n"));
    finding
}

/// Baselines that the change itself writes. They play no part in its own comparison, but once merged
/// they would be what later changes are held to.
pub(super) fn edited_baselines(input: &CheckInput) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in &input.change.files {
        for path in file.paths().filter(|path| is_baseline(path)) {
            let written = input.change.after.bytes(path, MAX_BYTES);
            let approved = input.trail.view().bytes(path, MAX_BYTES);
            // What cannot be read is not known to be approved.
            let (rule, text) = match (written, approved) {
                (Ok(written), Ok(approved)) if written == approved => continue,
                (Ok(None), _) => (
                    rules::UI_BASELINE_REMOVED,
                    "this removes a baseline; if its page stays, the page's next change waits for a new one",
                ),
                _ => (
                    rules::UI_BASELINE_EDITED,
                    "no person has approved this baseline; take it out of the change, and use `/yoke approve-baselines`",
                ),
            };
            findings.push(Finding::new(rule, Message::keyed(&file.digest, text)).in_file(path));
        }
    }
    findings
}
