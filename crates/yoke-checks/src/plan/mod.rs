//! Reviews plans like code: lints what a change does to them, and draws it.

mod picture;

use super::{CheckInput, cloverleaf};
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use yoke_core::domain::text::{clip, one_line};
use yoke_core::domain::{CheckResult, Finding, digest};
use yoke_plans::source::herder::{Folder, Status};
use yoke_plans::work::{Criterion, Progress, Source, Work, WorkItem, some_of};

pub fn check(case: &CheckInput) -> Result<Option<CheckResult>> {
    // A link in the folder's place takes every plan away.
    let in_folder = |path: &str| {
        path.strip_prefix(&case.work.plan_dir)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    if !case
        .change
        .paths()
        .any(|path| case.work.is_plan_file(path) || in_folder(path))
    {
        return Ok(None);
    }
    let mut findings = cloverleaf::lint(case)?;
    let before = Work::load(&case.change.before, &case.policy)?;
    let after = Work::load(&case.change.after, &case.policy)?;
    if case.change.paths().any(in_folder) {
        findings.extend(herder(case)?);
    }
    if let Some(own) = case.item().filter(|item| item.source == Source::Herder) {
        let lost = criteria_kept(
            "plan/own-criteria",
            own,
            before.get(&own.id),
            after.get(&own.id),
        );
        findings.extend(lost.into_iter().map(|finding| finding.in_file(&own.path)));
    }
    findings.extend(introduced(before.collisions(), after.collisions()));
    Ok(Some(
        CheckResult::ran("plan", findings).with_notes(picture::notes(case, before, after)),
    ))
}

fn herder(case: &CheckInput) -> Result<Vec<Finding>> {
    let load = |files| Folder::load(files, &case.work.plan_dir).map(Option::unwrap_or_default);
    let (before, after) = (load(&case.change.before)?, load(&case.change.after)?);
    let lint = |folder: &Folder| [folder.problems.findings(), folder.length_issues()].concat();
    let mut findings = introduced(lint(&before), lint(&after));
    let index = format!(
        "{}/{}",
        case.work.plan_dir,
        yoke_plans::source::herder::INDEX
    );
    let mut warn = |rule, ids: Vec<&String>, message: &str| {
        if !ids.is_empty() {
            findings.push(
                Finding::warning(rule, message.replace("{}", &some_of(&ids)))
                    .in_file(&index)
                    .keyed(digest(&ids)),
            );
        }
    };
    if before.plans.is_empty() {
        let unproven = |id: &&String| {
            case.work
                .get(id)
                .is_none_or(|item| item.progress != Progress::Done)
        };
        let done = after
            .plans
            .iter()
            .filter(|plan| plan.status == Status::Done)
            .map(|plan| &plan.id);
        warn(
            "plan/unproven",
            done.filter(unproven).collect(),
            "the plans arrive with {} DONE, which nothing has proven; check that",
        );
    }
    let kept: HashSet<_> = after
        .plans
        .iter()
        .map(|plan| &plan.id)
        .chain(&after.unindexed)
        .chain(case.item().map(|own| &own.id))
        .collect();
    let open = before
        .plans
        .iter()
        .filter(|plan| !plan.status.progress().is_finished())
        .map(|plan| &plan.id);
    warn(
        "plan/removed",
        open.filter(|id| !kept.contains(id)).collect(),
        "the change removes plan {}, still open; check that this work is given up",
    );
    Ok(findings)
}

/// The findings in `after` that `before` lacks. A fault that occurs once more counts as new.
pub(super) fn introduced(before: Vec<Finding>, mut after: Vec<Finding>) -> Vec<Finding> {
    let mut known: HashMap<String, usize> = HashMap::new();
    for finding in before {
        *known.entry(finding.id).or_default() += 1;
    }
    after.retain(|finding| {
        known
            .get_mut(&finding.id)
            .filter(|left| **left > 0)
            .map(|left| *left -= 1)
            .is_none()
    });
    after
}

/// An error for each criterion of the bound item that the change drops or rewords. `own` is the base's
/// item, `old` the merge base's and `new` the head's.
pub(super) fn criteria_kept(
    rule: &str,
    own: &WorkItem,
    old: Option<&WorkItem>,
    new: Option<&WorkItem>,
) -> Vec<Finding> {
    const REMEDY: &str = "restore it, and change the plan in a pull request of its own";
    let id = &own.id;
    let (old, new) = match (old, new) {
        (None, None) => return Vec::new(),
        (Some(_), None) => {
            let message = format!("the change removes {id}, which it is judged by; {REMEDY}");
            return vec![Finding::error(rule, message)];
        }
        (old, Some(new)) => (old.unwrap_or(own), new),
    };
    let holds = |item: &WorkItem, wanted: &Criterion| {
        item.criteria.iter().any(|kept| {
            one_line(&kept.text) == one_line(&wanted.text)
                && wanted
                    .verify
                    .iter()
                    .all(|command| kept.verify.contains(command))
                && wanted
                    .manual
                    .iter()
                    .all(|check| kept.manual.contains(check))
        })
    };
    // What the base has dropped since is no longer asked for.
    let lost = old
        .criteria
        .iter()
        .filter(|criterion| !holds(new, criterion) && holds(own, criterion));
    let report = |criterion: &Criterion| {
        let text = clip(&one_line(&criterion.text), 100);
        let message = format!(
            "the change drops or rewords a criterion of {id} or its check, \"{text}\"; {REMEDY}"
        );
        // A waiver is for the wording that the person saw.
        Finding::error(rule, message).keyed(format!("{criterion:?} {:?}", new.criteria))
    };
    lost.map(report).collect()
}
