//! The UI member's judgement. It runs nothing: it reads the evidence as untrusted input, and holds
//! it against the visits that the policy asks for and the baselines that the trail has now.

mod pages;
mod pictures;

use super::CheckInput;
use anyhow::{Context, Result, anyhow};
use std::collections::BTreeMap;
use yoke_core::domain::text::{clip, count, one_line, tail};
use yoke_core::domain::ui::{Browser, Obstacle, UiEvidence, Visit};
use yoke_core::domain::{CheckResult, Finding, Note, Outcome, Severity, Verdict};
use yoke_core::policy::ui::{Plan, REVIEW, ROUTES, Stop};
use yoke_plans::trail::baselines;
use yoke_plans::work::Writes;

pub const NAME: &str = "ui";
/// The version in `proof/ui/driver/package.json`; a browser's build must match it.
pub const PLAYWRIGHT: &str = "1.64.1";
const MAX_LOG: usize = 3000;

/// A visit that the policy asks for, and what the evidence says of it.
type Seen<'a> = (&'a Stop, &'a Visit);

/// This council member's section, from `case.evidence`; `None` if the change gives it nothing to do.
pub fn member(case: &CheckInput) -> Result<Option<CheckResult>> {
    judge(case, evidence(case))
}

/// As [`member`], for evidence that has just been made.
pub fn judge(case: &CheckInput, evidence: Option<&UiEvidence>) -> Result<Option<CheckResult>> {
    let plan = case.policy.ui.plan(&case.change)?;
    let mut findings = pictures::edited_baselines(case);
    if plan.is_empty() && findings.is_empty() {
        return Ok(None);
    }
    findings.extend(left_out(&plan));
    if plan.stops.is_empty() {
        return Ok(Some(CheckResult::ran(NAME, findings)));
    }
    let mut section = match evidence {
        Some(evidence) => from_evidence(case, &plan, evidence, findings)?,
        None if Verdict::of(&findings) != Verdict::Pass => CheckResult::ran(NAME, findings),
        None if case.evidence.is_some() => {
            CheckResult::could_not_run(NAME, incomplete("the pages"))
        }
        None => CheckResult::not_run(
            NAME,
            "no browser has seen this change; `yoke review ui` or the prove job does that",
        ),
    };
    section
        .findings
        .sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    Ok(Some(section))
}

/// The baselines that a person accepts by approving: the images that the member shows as new,
/// resized or changed, and no other that the evidence or the artifact may hold.
pub fn approve(case: &CheckInput, artifact: &BTreeMap<String, Vec<u8>>) -> Result<Writes> {
    let evidence = evidence(case)
        .context("there are no screenshots of this change; let the prove job take them")?;
    let plan = case.policy.ui.plan(&case.change)?;
    let seen = seen(&plan, evidence).map_err(|reason| anyhow!(reason))?;
    let visits = pictures::changes(case, &seen)?
        .into_iter()
        .map(|changed| changed.visit.clone())
        .collect();
    baselines::approve(
        &UiEvidence {
            visits,
            obstacles: Vec::new(),
        },
        artifact,
        case.trail.view(),
    )
}

fn evidence(case: &CheckInput) -> Option<&UiEvidence> {
    case.evidence.as_ref()?.ui.as_ref()
}

fn from_evidence(
    case: &CheckInput,
    plan: &Plan,
    evidence: &UiEvidence,
    mut findings: Vec<Finding>,
) -> Result<CheckResult> {
    let seen = match seen(plan, evidence) {
        Ok(seen) => seen,
        Err(reason) => {
            return Ok(CheckResult {
                findings,
                ..CheckResult::could_not_run(NAME, reason)
            });
        }
    };
    findings.extend(
        evidence
            .obstacles
            .iter()
            .take(8)
            .filter_map(|obstacle| obstacle_finding(case, obstacle)),
    );
    findings.extend(pages::findings(&case.policy.ui.review.axe, &seen));
    let changes = pictures::changes(case, &seen)?;
    findings.extend(pictures::findings(&changes));
    let mut section = CheckResult::ran(NAME, findings);
    if !seen.is_empty() {
        let routes = seen
            .chunk_by(|a, b| a.0.view.route == b.0.view.route)
            .count();
        let text = format!(
            "Looked at {} in {}.",
            count(routes, "page"),
            count(seen.len(), "view")
        );
        section.notes.push(Note::Text { text });
    }
    let pending = changes.iter().filter(|changed| changed.holds()).count();
    if pending > 0 && section.verdict() == Some(Verdict::Pass) {
        section.outcome = Outcome::Waiting {
            reason: approval_of(pending),
        };
    }
    Ok(section)
}

/// What the member waits for while screenshots lack a baseline, whatever its verdict is. A caller
/// that waives the member's errors must still wait for this.
pub fn baselines_pending(section: &CheckResult) -> Option<String> {
    let pending = section
        .findings
        .iter()
        .any(|finding| finding.rule == pictures::PENDING);
    pending.then(|| format!("a person to look at the new screenshots and {HOW_TO_APPROVE}"))
}

const HOW_TO_APPROVE: &str = "comment `/yoke approve-baselines`, or run `yoke baselines approve`";

fn approval_of(screenshots: usize) -> String {
    format!(
        "a person to look at {} and {HOW_TO_APPROVE}",
        count(screenshots, "screenshot")
    )
}

/// Pairs each stop with its visit, or says why the evidence will not do. A stop may lack one only
/// behind an obstacle, which is a finding itself.
fn seen<'a>(plan: &'a Plan, evidence: &'a UiEvidence) -> Result<Vec<Seen<'a>>, String> {
    let (mut no_site, mut no_browser) = (false, Vec::new());
    for obstacle in evidence.obstacles.iter().take(8) {
        match obstacle {
            Obstacle::Tools { log } => return Err(one_line(tail(log, 1000))),
            Obstacle::Install { .. } | Obstacle::Server { .. } => no_site = true,
            Obstacle::Browser { browser, .. } => no_browser.push(*browser),
        }
    }
    let mut visits = BTreeMap::new();
    if evidence
        .visits
        .iter()
        .any(|visit| visits.insert(&visit.view, visit).is_some())
    {
        return Err("the evidence lists one page twice; run the prove job again".into());
    }
    let mut seen = Vec::new();
    for stop in &plan.stops {
        let whole = |visit: &Visit| {
            (!stop.screenshot || visit.shot.is_some())
                && (!stop.audit || visit.violations.is_some())
        };
        match visits.get(&stop.view) {
            Some(&visit) if visit.failure.is_some() || whole(visit) => seen.push((stop, visit)),
            None if no_site || no_browser.contains(&stop.view.browser) => {}
            _ => {
                return Err(incomplete(&format!(
                    "`{}` ({})",
                    clip(&stop.view.route, 200),
                    stop.view.setting()
                )));
            }
        }
    }
    Ok(seen)
}

fn incomplete(what: &str) -> String {
    format!("the evidence does not cover {what}; run the prove job again")
}

fn obstacle_finding(case: &CheckInput, obstacle: &Obstacle) -> Option<Finding> {
    let review = &case.policy.ui.review;
    let command =
        |line: &str, ended: &str| format!("`{}` {}", clip(line, 200), clip(&one_line(ended), 100));
    let (rule, severity, message, log) = match obstacle {
        Obstacle::Tools { .. } => return None,
        Obstacle::Install { ended, log } => {
            let what = command(&review.install_command, ended);
            (
                "ui/install-failed",
                Severity::Error,
                format!("{what}; mend it, or `installCommand` in {REVIEW}"),
                log,
            )
        }
        Obstacle::Server { ended, log } => {
            let what = command(&review.dev_command, ended);
            let message =
                format!("the site did not start: {what}; mend it, or `devCommand` in {REVIEW}");
            ("ui/no-server", Severity::Blocker, message, log)
        }
        Obstacle::Browser { browser, log } => (
            "ui/no-browser",
            Severity::Blocker,
            missing_browser(*browser),
            log,
        ),
    };
    // Setting one aside lets pages through unseen, so that holds for this change alone.
    let mut finding =
        Finding::old(rule, severity, &message).keyed(format!("{message}{}", case.fingerprint));
    finding.detail = Some(tail(log.trim(), MAX_LOG).to_owned()).filter(|log| !log.is_empty());
    Some(finding)
}

fn missing_browser(browser: Browser) -> String {
    let name = browser.name();
    format!(
        "{name} is missing or does not start; install it with `npx playwright-core@{PLAYWRIGHT} install --with-deps {name}`"
    )
}

fn left_out(plan: &Plan) -> Vec<Finding> {
    let unaddressed = plan.unaddressed.iter().map(|path| {
        let message =
            format!("this page was not visited, as it has no fixed address; give one in `contentRoutes` of {ROUTES}");
        Finding::warning("ui/no-address", message).in_file(path)
    });
    let skipped = (!plan.skipped.is_empty()).then(|| {
        let routes = count(plan.skipped.len(), "route");
        let message = format!(
            "skipped {routes} to stay within `maxCombinations`; raise it in {REVIEW} to see all"
        );
        let mut finding = Finding::warning("ui/capped", message);
        finding.detail = Some(clip(&plan.skipped.join("\n"), 20_000));
        finding
    });
    unaddressed.chain(skipped).collect()
}

/// A finding on the page's own file, where it has one.
fn on_page(finding: Finding, stop: &Stop) -> Finding {
    match &stop.file {
        Some(file) => finding.in_file(file),
        None => finding,
    }
}
