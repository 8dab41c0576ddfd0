//! Findings on what happened in the pages: accessibility, exceptions and failed requests. One fault
//! that shows in many views is one finding.

use super::coverage::Visited;
use super::on_page;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::domain::text::{clip, count, one_line};
use yoke_core::domain::ui::{Request, View, Violation, Visit};
use yoke_core::domain::{Finding, Message, Severity, digest};
use yoke_core::policy::ui::{Axe, DedupeKey, PlannedVisit};
use yoke_core::{message, rules};

/// Past this, the mildest are counted and not listed.
const MAX_FINDINGS: usize = 200;
/// Playwright's names for the requests that a page's script makes for data.
const DATA_REQUESTS: [&str; 5] = ["fetch", "xhr", "eventsource", "websocket", "ping"];

/// One fault, in all the views that show it.
struct Fault<'a> {
    worst: Finding,
    first_seen: &'a PlannedVisit,
    routes: BTreeSet<&'a str>,
}

impl Fault<'_> {
    fn into_finding(self) -> Finding {
        let mut finding = self.worst;
        let route = quotable(&self.first_seen.view.route);
        if self.routes.len() == 1 {
            finding.message = format!("`{route}`: {}", finding.message);
            return on_page(finding, self.first_seen);
        }
        let others = count(self.routes.len() - 1, "other page");
        finding.message = format!("`{route}` and {others}: {}", finding.message);
        finding
    }
}

pub(super) fn findings(axe: &Axe, visited: &[Visited]) -> Vec<Finding> {
    let mut faults_by_id: BTreeMap<String, Fault> = BTreeMap::new();
    for page in visited {
        for finding in findings_of_view(axe, page.visit) {
            let fault = faults_by_id.entry(finding.id.clone()).or_insert(Fault {
                worst: finding.clone(),
                first_seen: page.planned,
                routes: BTreeSet::new(),
            });
            fault.routes.insert(&page.planned.view.route);
            if finding.severity > fault.worst.severity {
                fault.worst = finding;
            }
        }
    }
    capped(
        faults_by_id
            .into_values()
            .map(Fault::into_finding)
            .collect(),
    )
}

fn capped(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_cached_key(|finding| (Reverse(finding.severity), finding.message.clone()));
    let rest = findings.split_off(findings.len().min(MAX_FINDINGS));
    if let Some(worst) = rest.first() {
        let ids: String = rest.iter().map(|finding| finding.id.as_str()).collect();
        let text = format!(
            "{} not listed; fix those above to see them",
            count(rest.len(), "finding")
        );
        let more = Finding::new(rules::UI_MORE, Message::keyed(ids, text));
        findings.push(more.with_severity(worst.severity));
    }
    findings
}

fn findings_of_view(axe: &Axe, visit: &Visit) -> Vec<Finding> {
    let mut findings = Vec::new();
    for violation in visit.violations.iter().flatten() {
        if !axe.ignores(violation) {
            findings.push(accessibility(axe, &visit.view, violation));
        }
    }
    findings.extend(visit.errors.iter().map(|error| exception(visit, error)));
    findings.extend(visit.failed.iter().map(failed_request));
    findings.extend(visit.blocked.iter().map(blocked_request));
    findings.extend(not_wholly_seen(visit));
    findings
}

/// The site's text, fit to stand between backticks.
fn quotable(text: &str) -> String {
    clip(&one_line(text), 200).replace('`', "'")
}

fn accessibility(axe: &Axe, view: &View, violation: &Violation) -> Finding {
    // `critical` is no blocker: a push can mend it, and a blocker would need a maintainer. An
    // impact that is not known counts as the worst.
    let severity = match violation.impact.as_str() {
        "minor" => Severity::Info,
        "moderate" => Severity::Warning,
        _ => Severity::Error,
    };
    let parts = axe.dedupe_by.iter().map(|key| match key {
        DedupeKey::RuleId => violation.rule.as_str(),
        DedupeKey::Target => &violation.target,
        DedupeKey::Route => &view.route,
        DedupeKey::Viewport => &view.viewport,
    });
    let key = digest(parts.chain([violation.rule.as_str()]));
    let text = format!(
        "{}; mend `{}` (axe rule `{}`, {})",
        quotable(&violation.help),
        quotable(&violation.target),
        quotable(&violation.rule),
        quotable(&violation.impact)
    );
    let mut finding = Finding::new(rules::UI_ACCESSIBILITY, Message::keyed(key, text));
    let detail = format!("{}\n{}", one_line(&violation.html), violation.fix);
    finding.detail = Some(clip(&detail, 1200));
    finding.with_severity(severity)
}

fn exception(visit: &Visit, error: &str) -> Finding {
    let error = quotable(error);
    // A page that was denied a script may throw for that reason alone.
    if visit.blocked.iter().any(|request| request.kind == "script") {
        let text = format!(
            "uncaught `{error}`; a script from another host was not loaded, which may be why"
        );
        return Finding::new(rules::UI_PAGE_ERROR, Message::keyed(error, text))
            .with_severity(Severity::Warning);
    }
    let text = format!("uncaught `{error}`; fix the script");
    Finding::new(rules::UI_PAGE_ERROR, Message::keyed(error, text))
}

fn failed_request(request: &Request) -> Finding {
    let url = quotable(&request.url);
    let message = match request.status {
        Some(status) => message!(
            "ui-request-refused",
            "`{url}` got status {status}; correct the address, or serve it",
            url,
            status
        ),
        None => message!(
            "ui-request-unanswered",
            "`{url}` got no answer; correct the address, or serve it",
            url
        ),
    };
    let finding = Finding::new(rules::UI_FAILED_REQUEST, message);
    // A dev server often runs without the back end that these would reach.
    if DATA_REQUESTS.contains(&request.kind.as_str()) {
        return finding.with_severity(Severity::Warning);
    }
    finding
}

fn blocked_request(request: &Request) -> Finding {
    let origin: Vec<_> = request.url.splitn(4, '/').take(3).collect();
    let message = message!(
        "ui-request-blocked",
        "nothing was loaded from `{origin}`, as pages may reach only this machine",
        origin = quotable(&origin.join("/"))
    );
    Finding::new(rules::UI_BLOCKED_REQUEST, message)
}

/// What kept the page from being seen, whole or at all.
fn not_wholly_seen(visit: &Visit) -> Vec<Finding> {
    let route = &visit.view.route;
    let mut findings = Vec::new();
    if let Some(failure) = &visit.failure {
        let text = format!(
            "the page could not be looked at: {}; make it load",
            quotable(failure)
        );
        findings.push(Finding::new(
            rules::UI_PAGE_FAILED,
            Message::keyed(route, text),
        ));
    }
    let Some(shot) = &visit.shot else {
        return findings;
    };
    if !shot.stable {
        let text = "the page never stood still; list what moves in `visualDiff.mask`";
        findings.push(Finding::new(
            rules::UI_UNSTABLE,
            Message::keyed(route, text),
        ));
    }
    if shot.cut {
        let (width, height) = (shot.width, shot.height);
        let text =
            format!("only the first {width}×{height} pixels were compared; look at the rest");
        findings.push(Finding::new(rules::UI_CUT_OFF, Message::keyed(route, text)));
    }
    findings
}
