//! What a change breaks in Cloverleaf's documents. What was broken before it is not its fault.

use super::{CheckInput, own_task, readable_item};
use anyhow::Result;
use std::collections::HashSet;
use yoke_core::domain::Finding;
use yoke_core::domain::text::clip;
use yoke_core::input::MAX_FILE;
use yoke_core::{message, rules};
use yoke_plans::source::cloverleaf::document::{read_valid, unreadable};
use yoke_plans::source::cloverleaf::schema::Schema;
use yoke_plans::source::cloverleaf::{
    EVENTS, FEEDBACK, ItemFile, ItemKind, Tree, classes, file_error, stem_in,
};
use yoke_plans::work::Class;

/// `plan/` findings: what this change breaks in Cloverleaf's projects, RFCs, spikes, plans and tasks,
/// and in the events and feedback that it adds.
pub(crate) fn lint(input: &CheckInput) -> Result<Vec<Finding>> {
    let after = &input.change.after;
    let mut findings = documents(input)?;
    for path in input.change.paths() {
        if let Some((ItemKind::Task, id)) = ItemKind::of_path(path) {
            findings.extend(weakened_task(input, id));
        } else if stem_in(EVENTS, path).is_some()
            && let Err(faults) = read_valid(after, path, Schema::of_event)
        {
            findings.extend(faults);
        } else if stem_in(FEEDBACK, path).is_some()
            && let Err(faults) = read_valid(after, path, |_| Schema::Feedback)
        {
            findings.extend(faults);
        }
    }
    Ok(findings)
}

/// Judged as they would be after the merge, since the base may have gained items meanwhile.
fn documents(input: &CheckInput) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let mut edits = Vec::new();
    for path in input.change.paths().filter(|path| Tree::holds(path)) {
        match input.change.after.bytes(path, MAX_FILE) {
            Ok(bytes) => edits.push((path.to_owned(), bytes)),
            Err(error) => findings.push(unreadable(file_error(path, error))),
        }
    }
    if !edits.is_empty() {
        let paths: Vec<_> = edits.iter().map(|(path, _)| path.clone()).collect();
        let trail = input.trail.view();
        findings.extend(Tree::load(trail)?.broken_by(&trail.edited(edits), &paths));
    }
    Ok(findings)
}

fn weakened_task(input: &CheckInput, id: &str) -> Vec<Finding> {
    // Where the merge base has no readable version, the base's is what the change would replace.
    let old = readable_item(&input.change.before, ItemKind::Task, id)
        .or_else(|| readable_item(input.trail.view(), ItemKind::Task, id));
    let (Some(old), Some(new)) = (old, readable_item(&input.change.after, ItemKind::Task, id))
    else {
        return Vec::new();
    };
    let mut findings = lowered_classes(input, &old, &new);
    if own_task(input) == Some(id) {
        findings.extend(dropped_criteria(&old, &new));
    }
    findings
}

fn lowered_classes(input: &CheckInput, old: &ItemFile, new: &ItemFile) -> Vec<Finding> {
    let risk = [old, new].map(|task| classes::risk(task.fields()));
    let security = [old, new].map(|task| classes::security(task.fields(), &input.policy.security));
    let mut findings = Vec::new();
    for (field, classes) in [("risk_class", risk), ("security_class", security)] {
        if classes == [Class::High, Class::Low] {
            let message = message!(
                "cloverleaf-class-lowered",
                "this lowers the `{field}` of {id}, so fewer members will review it; check that this is right",
                field,
                id = new.id
            );
            findings.push(
                Finding::new(rules::PLAN_CLASS_LOWERED, message)
                    .at(new.path(), new.line(&format!("/{field}"))),
            );
        }
    }
    findings
}

fn dropped_criteria(old: &ItemFile, new: &ItemFile) -> Vec<Finding> {
    let mut findings = Vec::new();
    for pointer in ["/acceptance_criteria", "/definition_of_done"] {
        let kept: HashSet<_> = new.fields().texts(pointer).collect();
        let line = new.line(pointer);
        for text in old
            .fields()
            .texts(pointer)
            .filter(|text| !kept.contains(text))
        {
            let message = message!(
                "cloverleaf-own-criteria",
                "this drops or rewords \"{text}\", which the change is judged by; restore it, or change the task in a pull request of its own",
                text = clip(text, 120)
            );
            findings.push(Finding::new(rules::PLAN_OWN_CRITERIA, message).at(new.path(), line));
        }
    }
    findings
}
