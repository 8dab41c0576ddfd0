//! Findings on what happened in the pages: accessibility, exceptions and failed requests. One fault
//! that shows in many views is one finding.

use super::{Seen, on_page};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::domain::text::{clip, count, one_line};
use yoke_core::domain::ui::{Request, Violation, Visit};
use yoke_core::domain::{Finding, Severity};
use yoke_core::policy::ui::{Axe, DedupeKey, Stop};

/// Past this, the mildest are counted and not listed.
const MAX_FINDINGS: usize = 200;

#[derive(Default)]
struct Merged<'a> {
    /// By the finding's id: the worst instance, where it first showed, and all its routes.
    found: BTreeMap<String, (Finding, &'a Stop, BTreeSet<&'a str>)>,
}

impl<'a> Merged<'a> {
    fn add(&mut self, stop: &'a Stop, finding: Finding) {
        let (kept, _, routes) = self
            .found
            .entry(finding.id.clone())
            .or_insert_with(|| (finding.clone(), stop, BTreeSet::new()));
        routes.insert(&stop.view.route);
        if finding.severity > kept.severity {
            *kept = finding;
        }
    }

    fn finish(self) -> Vec<Finding> {
        let placed = self.found.into_values().map(|(mut finding, stop, routes)| {
            let others = match routes.len() {
                1 => String::new(),
                all => format!(" and {}", count(all - 1, "other page")),
            };
            finding.message = format!("`{}`{others}: {}", brief(&stop.view.route), finding.message);
            if routes.len() == 1 {
                on_page(finding, stop)
            } else {
                finding
            }
        });
        let mut findings: Vec<_> = placed.collect();
        findings.sort_by_cached_key(|finding| (Reverse(finding.severity), finding.message.clone()));
        let rest = findings.split_off(findings.len().min(MAX_FINDINGS));
        if let Some(worst) = rest.first() {
            let message = format!(
                "{} not listed; fix those above to see them",
                count(rest.len(), "finding")
            );
            let ids: String = rest.iter().map(|finding| finding.id.as_str()).collect();
            findings.push(Finding::old("ui/more", worst.severity, message).keyed(ids));
        }
        findings
    }
}

pub(super) fn findings(axe: &Axe, seen: &[Seen]) -> Vec<Finding> {
    let mut merged = Merged::default();
    for &(stop, visit) in seen {
        let violations = visit
            .violations
            .iter()
            .flatten()
            .filter(|violation| !axe.ignores(violation));
        let all = violations
            .map(|violation| accessibility(axe, stop, violation))
            .chain(visit.errors.iter().map(|error| exception(visit, error)))
            .chain(visit.failed.iter().map(failed_request))
            .chain(visit.blocked.iter().map(blocked_request))
            .chain(caveats(visit));
        all.for_each(|finding| merged.add(stop, finding));
    }
    merged.finish()
}

fn brief(text: &str) -> String {
    clip(&one_line(text), 200).replace('`', "'")
}

fn accessibility(axe: &Axe, stop: &Stop, violation: &Violation) -> Finding {
    // `critical` is no blocker: a push can mend it, and a blocker would need a maintainer.
    let severity = match violation.impact.as_str() {
        "minor" => Severity::Info,
        "moderate" => Severity::Warning,
        _ => Severity::Error,
    };
    let parts = axe.dedupe_by.iter().map(|key| match key {
        DedupeKey::RuleId => violation.rule.as_str(),
        DedupeKey::Target => &violation.target,
        DedupeKey::Route => &stop.view.route,
        DedupeKey::Viewport => &stop.view.viewport,
    });
    let key = yoke_core::domain::digest(parts.chain([violation.rule.as_str()]));
    let [help, target, rule, impact] = [
        &violation.help,
        &violation.target,
        &violation.rule,
        &violation.impact,
    ]
    .map(|text| brief(text));
    let message = format!("{help}; mend `{target}` (axe rule `{rule}`, {impact})");
    let mut finding = Finding::old("ui/accessibility", severity, message).keyed(key);
    finding.detail = Some(clip(
        &format!("{}\n{}", one_line(&violation.html), violation.fix),
        1200,
    ));
    finding
}

fn exception(visit: &Visit, error: &str) -> Finding {
    let error = brief(error);
    // A page that was denied a script may throw for that reason alone.
    let (severity, remedy) = if visit.blocked.iter().any(|request| request.kind == "script") {
        (
            Severity::Warning,
            "a script from another host was not loaded, which may be why",
        )
    } else {
        (Severity::Error, "fix the script")
    };
    Finding::old(
        "ui/page-error",
        severity,
        format!("uncaught `{error}`; {remedy}"),
    )
    .keyed(error)
}

fn failed_request(request: &Request) -> Finding {
    // A dev server often runs without the back end that these would reach.
    let data =
        ["fetch", "xhr", "eventsource", "websocket", "ping"].contains(&request.kind.as_str());
    let answer = request
        .status
        .map_or("no answer".into(), |status| format!("status {status}"));
    let message = format!(
        "`{}` got {answer}; correct the address, or serve it",
        brief(&request.url)
    );
    Finding::old(
        "ui/failed-request",
        if data {
            Severity::Warning
        } else {
            Severity::Error
        },
        message,
    )
}

fn blocked_request(request: &Request) -> Finding {
    let origin: Vec<_> = request.url.splitn(4, '/').take(3).collect();
    let message = format!(
        "nothing was loaded from `{}`, as pages may reach only this machine",
        brief(&origin.join("/"))
    );
    Finding::info("ui/blocked-request", message)
}

/// What kept the page from being seen, whole or at all.
fn caveats(visit: &Visit) -> impl Iterator<Item = Finding> {
    let route = &visit.view.route;
    let failed = visit.failure.as_ref().map(|failure| {
        let message = format!(
            "the page could not be looked at: {}; make it load",
            brief(failure)
        );
        Finding::error("ui/page-failed", message).keyed(route)
    });
    let unstable = visit.shot.as_ref().filter(|shot| !shot.stable).map(|_| {
        Finding::warning(
            "ui/unstable",
            "the page never stood still; list what moves in `visualDiff.mask`",
        )
        .keyed(route)
    });
    let cut = visit.shot.as_ref().filter(|shot| shot.cut).map(|shot| {
        let message = format!(
            "only the first {}×{} pixels were compared; look at the rest",
            shot.width, shot.height
        );
        Finding::warning("ui/cut-off", message).keyed(route)
    });
    [failed, unstable, cut].into_iter().flatten()
}
