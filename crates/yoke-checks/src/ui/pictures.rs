//! Findings on screenshots and their baselines.

use super::{Seen, on_page};
use crate::CheckInput;
use anyhow::Result;
use yoke_core::domain::Finding;
use yoke_core::domain::text::clip;
use yoke_core::domain::ui::{Shot, Visit};
use yoke_core::policy::ui::{Stop, is_baseline};
use yoke_plans::trail::baselines::{BaselineMatch, MAX_BYTES};

pub(super) const PENDING: &str = "ui/baseline-pending";

/// A screenshot that does not match its baseline.
pub(super) struct Changed<'a> {
    pub visit: &'a Visit,
    stop: &'a Stop,
    shot: &'a Shot,
    standing: BaselineMatch,
}

impl Changed<'_> {
    /// Whether it holds the pass: there was nothing to compare it with.
    pub(super) fn holds(&self) -> bool {
        !matches!(self.standing, BaselineMatch::Differs(_))
    }
}

pub(super) fn changes<'a>(case: &CheckInput, seen: &[Seen<'a>]) -> Result<Vec<Changed<'a>>> {
    let mut changes = Vec::new();
    for &(stop, visit) in seen
        .iter()
        .filter(|(stop, visit)| stop.screenshot && visit.failure.is_none())
    {
        let Some(shot) = &visit.shot else { continue };
        let standing = BaselineMatch::of(&stop.view, shot, case.trail.view())?;
        if !standing.matches(case.policy.ui.review.visual_diff.max_diff_ratio) {
            changes.push(Changed {
                visit,
                stop,
                shot,
                standing,
            });
        }
    }
    Ok(changes)
}

/// For each page, one finding on the views that wait and one on the views that differ.
pub(super) fn findings(changes: &[Changed]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for page in changes.chunk_by(|a, b| a.stop.view.route == b.stop.view.route) {
        let (held, differing): (Vec<_>, Vec<_>) = page.iter().partition(|changed| changed.holds());
        findings.extend(page_finding(&held, |route| {
            Finding::info(
                PENDING,
                format!(
                    "`{route}` needs a new baseline; look at it in the UI report, and approve it"
                ),
            )
        }));
        findings.extend(page_finding(&differing, |route| {
            let remedy =
                "see the UI report, and if that is meant, comment `/yoke approve-baselines`";
            Finding::warning("ui/changed", format!("`{route}` looks different; {remedy}"))
        }));
    }
    findings
}

fn page_finding(views: &[&Changed], finding: impl Fn(&str) -> Finding) -> Option<Finding> {
    let stop = views.first()?.stop;
    let line = |changed: &&Changed| {
        format!(
            "{}: {}",
            changed.stop.view.setting(),
            changed.standing.describe(changed.shot)
        )
    };
    let mut finding = on_page(finding(&clip(&stop.view.route, 200)), stop);
    finding.detail = Some(views.iter().map(line).collect::<Vec<_>>().join("\n"));
    Some(finding)
}

/// Baselines that the change itself writes. They play no part in its own comparison, but once merged
/// they would be what later changes are held to.
pub(super) fn edited_baselines(case: &CheckInput) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in &case.change.files {
        for path in file.paths().filter(|path| is_baseline(path)) {
            let approved = case.trail.view().bytes(path, MAX_BYTES).ok().flatten();
            let finding = match case.change.after.bytes(path, MAX_BYTES) {
                Ok(written) if written == approved => continue,
                Ok(None) => Finding::warning(
                    "ui/baseline-removed",
                    "this removes a baseline; if its page stays, the page's next change waits for a new one",
                ),
                _ => Finding::error(
                    "ui/baseline-edited",
                    "no person has approved this baseline; take it out of the change, and use `/yoke approve-baselines`",
                ),
            };
            findings.push(finding.keyed(&file.digest).in_file(path));
        }
    }
    findings
}
