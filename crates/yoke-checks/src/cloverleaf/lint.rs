//! What a change breaks in Cloverleaf's documents. What was broken before it is not its fault.

use super::{CheckInput, item, own_task};
use anyhow::Result;
use yoke_core::domain::Finding;
use yoke_core::domain::text::clip;
use yoke_core::input::MAX_FILE;
use yoke_plans::source::cloverleaf::document::unreadable;
use yoke_plans::source::cloverleaf::schema::Schema;
use yoke_plans::source::cloverleaf::{
    EVENTS, FEEDBACK, Item, ItemKind, Tree, classes, file_error, stem_in, strings,
};
use yoke_plans::trail::verify::check_file;
use yoke_plans::work::Class;

/// `plan/` findings: what this change breaks in Cloverleaf's projects, RFCs, spikes, plans and tasks,
/// and in the events and feedback that it adds.
pub fn lint(case: &CheckInput) -> Result<Vec<Finding>> {
    let mut findings = documents(case)?;
    for path in case.change.paths() {
        let after = &case.change.after;
        if stem_in(EVENTS, path).is_some() {
            findings.extend(
                check_file(after, path, Schema::of_event)
                    .err()
                    .into_iter()
                    .flatten(),
            );
        } else if stem_in(FEEDBACK, path).is_some() {
            findings.extend(
                check_file(after, path, |_| Schema::Feedback)
                    .err()
                    .into_iter()
                    .flatten(),
            );
        } else if let Some((ItemKind::Task, id)) = ItemKind::of_path(path)
            && let Some((old, new)) =
                item(&case.change.before, ItemKind::Task, id).zip(item(after, ItemKind::Task, id))
        {
            findings.extend(lowered(case, &old, &new));
            findings.extend(dropped_criteria(&old, &new).filter(|_| own_task(case) == Some(id)));
        }
    }
    Ok(findings)
}

/// Judged as they would stand after the merge, since the base may have gained items meanwhile.
fn documents(case: &CheckInput) -> Result<Vec<Finding>> {
    let (mut findings, mut edits) = (Vec::new(), Vec::new());
    for path in case.change.paths().filter(|path| Tree::holds(path)) {
        match case.change.after.bytes(path, MAX_FILE) {
            Ok(bytes) => edits.push((path.to_owned(), bytes)),
            Err(error) => findings.push(unreadable(file_error(path, error))),
        }
    }
    if !edits.is_empty() {
        let paths: Vec<_> = edits.iter().map(|(path, _)| path.clone()).collect();
        findings.extend(
            Tree::load(case.trail.view())?.broken_by(&case.trail.view().edited(edits), &paths),
        );
    }
    Ok(findings)
}

fn lowered(case: &CheckInput, old: &Item, new: &Item) -> Vec<Finding> {
    let security = |task: &Item| classes::security(&task.value, &case.policy.security);
    let classes = [
        (
            "risk_class",
            classes::risk(&old.value),
            classes::risk(&new.value),
        ),
        ("security_class", security(old), security(new)),
    ];
    let finding = |field: &str| {
        let message = format!(
            "this lowers the `{field}` of {}, so fewer members will review it; check that this is right",
            new.id
        );
        Finding::warning("plan/class-lowered", message)
            .at(new.path(), new.line(&format!("/{field}")))
    };
    classes
        .into_iter()
        .filter(|(_, old, new)| (*old, *new) == (Class::High, Class::Low))
        .map(|(field, ..)| finding(field))
        .collect()
}

fn dropped_criteria<'a>(old: &'a Item, new: &'a Item) -> impl Iterator<Item = Finding> + 'a {
    ["acceptance_criteria", "definition_of_done"].into_iter().flat_map(move |field| {
        let kept: std::collections::HashSet<_> = strings(&new.value[field]).collect();
        strings(&old.value[field]).filter(move |text| !kept.contains(text)).map(move |text| {
            let message = format!(
                "this drops or rewords \"{}\", which the change is judged by; restore it, or change the task in a pull request of its own",
                clip(text, 120)
            );
            Finding::error("plan/own-criteria", message).at(new.path(), new.line(&format!("/{field}")))
        })
    })
}
