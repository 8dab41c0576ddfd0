//! Holds the steps of one item to each other, and to the status in its file.

use super::Machine;
use crate::source::cloverleaf::{ItemFile, ItemStatus, SECURITY_VERDICT};
use crate::trail::event::ItemEvent;
use std::fmt::Display;
use yoke_core::domain::Finding;
use yoke_core::{message, rules};

/// Each step must start where the last ended, and the last must end at the item's status.
/// `machine` is the team's own, if it has one for this kind of item.
pub(super) fn continuity(
    item: &ItemFile,
    steps: &[ItemEvent],
    machine: Option<&Machine>,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut reached = Position::at(item.kind.initial());
    let mut is_on_new_machine = false;
    for step in steps {
        let start = Position::written(step.from(), step.from().of(item.kind));
        if let Some(finding) = jump(item, &reached, &start, machine) {
            findings.push(finding.in_file(&step.path));
        }
        if is_on_new_machine
            && machine.is_none()
            && step.to().exact().is_some_and(ItemStatus::is_old)
        {
            let message = message!(
                "state-old-status",
                "`{id}` was already on the 0.8 machine, which has no status `{status}`; correct the event",
                id = item.id,
                status = step.to()
            );
            findings
                .push(Finding::new(rules::STATE_ILLEGAL_TRANSITION, message).in_file(&step.path));
        }
        is_on_new_machine |= step.touches(ItemStatus::Council);
        reached = Position::written(step.to(), step.to().of(item.kind));
    }
    if let Some(status) = item.known_status()
        && let Some(finding) = jump(item, &reached, &Position::at(status), machine)
    {
        findings.push(finding.at(item.path(), item.line("/status")));
    }
    findings
}

/// A status as it is shown, and what it means under the Standard, if anything.
struct Position {
    shown: String,
    status: Option<ItemStatus>,
}

impl Position {
    fn at(status: ItemStatus) -> Self {
        Self::written(status, Some(status))
    }

    fn written(shown: impl Display, status: Option<ItemStatus>) -> Self {
        Self {
            shown: shown.to_string(),
            status,
        }
    }
}

/// Missing steps are a gap while the machine could have taken them, and a violation otherwise.
fn jump(
    item: &ItemFile,
    from: &Position,
    to: &Position,
    machine: Option<&Machine>,
) -> Option<Finding> {
    // A status that the Standard lacks is reported with its event, unless it is the team's own.
    let (start, end) = (from.status?, to.status?);
    if start == end {
        return None;
    }
    let (id, from, to) = (&item.id, &from.shown, &to.shown);
    if machine.is_some() || item.kind.connects(start, end) {
        let message = message!(
            "state-missing-steps",
            "no event says how `{id}` went from `{from}` to `{to}`",
            id,
            from,
            to
        );
        return Some(Finding::new(rules::STATE_GAP, message));
    }
    let message = message!(
        "state-impossible-jump",
        "`{id}` went from `{from}` to `{to}`, and no way leads there; undo that, and supersede the item instead",
        id,
        from,
        to
    );
    Some(Finding::new(rules::STATE_ILLEGAL_TRANSITION, message))
}

/// A task holds only its latest security verdict, so only the steps since its last rework can be judged.
pub(super) fn security_gate(
    task: &ItemFile,
    steps: &[ItemEvent],
    machine: &Machine,
) -> Option<Finding> {
    let fields = task.fields();
    if fields.text("/security_class") != Some("high")
        || fields.text(SECURITY_VERDICT) == Some("pass")
    {
        return None;
    }
    for step in steps.iter().rev() {
        if machine
            .transition(step)
            .is_some_and(|transition| transition.security_gate)
        {
            let message = message!(
                "state-security-gate",
                "`{id}` is high-security and went from `{from}` to `{to}` without a security pass; have it reviewed",
                id = task.id,
                from = step.from(),
                to = step.to()
            );
            return Some(Finding::new(rules::STATE_SECURITY_GATE, message).in_file(&step.path));
        }
        if step.to().exact() == Some(ItemStatus::Implementing) {
            break;
        }
    }
    None
}
