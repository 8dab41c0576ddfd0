//! Ids that a change names, and that are no work item on the base.

use crate::CheckInput;
use anyhow::Result;
use yoke_core::domain::text::{clip, nearest};
use yoke_core::domain::{Finding, Message, Severity};
use yoke_core::{message, rules};
use yoke_plans::source::cloverleaf::{ItemKind, PROJECTS};
use yoke_plans::work::{Missing, NamedIn, Work};

/// A change of plans alone may name what it adds, or an RFC, since no code hangs on that.
pub(super) fn findings(input: &CheckInput, only_plans: bool) -> Result<Vec<Finding>> {
    if input.binding.missing.is_empty() {
        return Ok(Vec::new());
    }
    let head = Work::load(&input.change.after, &input.policy)?;
    let mut findings = Vec::new();
    for missing in &input.binding.missing {
        let id = clip(&missing.id, 80);
        let warning = if head.find(&missing.id).is_some() {
            let message = message!(
                "work-new-item",
                "{id} is defined by this change and not by the base, so nothing holds the change to it and the merge will not complete it; to be held to a plan, merge the plan first",
                id
            );
            Finding::new(rules::WORK_NEW_ITEM, message)
        } else if is_planning_item(input, &missing.id)? {
            let message = message!(
                "work-not-a-task",
                "{id} is an RFC, a plan or a spike, which binds no code; name one of its tasks",
                id
            );
            Finding::new(rules::WORK_NOT_A_TASK, message)
        } else {
            findings.push(unknown(input, missing)?);
            continue;
        };
        if !only_plans {
            findings.push(warning);
        }
    }
    Ok(findings)
}

fn is_planning_item(input: &CheckInput, id: &str) -> Result<bool> {
    for kind in ItemKind::PLANNING {
        let path = kind.path(&id.to_uppercase());
        // An id with a slash leads to some other place than this kind's folder.
        if ItemKind::of_path(&path).is_some()
            && (input.policy.source.has(&path)? || input.change.after.has(&path)?)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn unknown(input: &CheckInput, Missing { id, place }: &Missing) -> Result<Finding> {
    let work = &input.work;
    let near = nearest(id, work.open().iter().map(|item| item.id.as_str()));
    let remedy = match near {
        Some(near) => format!("did you mean {near}? `yoke plan ready` lists what can start"),
        None if work.is_empty() => "the base has no plans; commit them there first".to_owned(),
        None => "correct it, or merge its plan first".to_owned(),
    };
    let text = format!(
        "`{}` in {place} is no work item on the base; {remedy}",
        clip(id, 80)
    );
    let finding = Finding::new(rules::WORK_UNKNOWN, Message::keyed(id, text));
    // Other trackers use `Task:` lines too, so they prove no fault where nothing is planned for Yoke,
    // as the features of other tools are not.
    let is_other_trackers = near.is_none()
        && work.flaws.is_empty()
        && work.items.iter().all(|item| item.source.is_feature());
    if is_other_trackers && *place != NamedIn::Flag && !input.policy.source.has(PROJECTS)? {
        return Ok(finding.with_severity(Severity::Info));
    }
    Ok(finding)
}
