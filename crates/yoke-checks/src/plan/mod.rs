//! Reviews plans like code: lints what a change does to them, and draws it.

pub(super) mod criteria;
mod herder;
mod picture;

use super::{CheckInput, cloverleaf};
use anyhow::Result;
use yoke_core::domain::{CheckName, CheckResult};
use yoke_core::rules;
use yoke_plans::work::{Source, Work, introduced};

pub fn check(input: &CheckInput) -> Result<Option<CheckResult>> {
    let touches_herder = input
        .change
        .paths()
        .any(|path| is_in_folder(path, &input.work.plan_dir));
    if !touches_herder
        && !input
            .change
            .paths()
            .any(|path| input.work.is_plan_file(path))
    {
        return Ok(None);
    }
    let mut findings = cloverleaf::lint(input)?;
    if touches_herder {
        findings.extend(herder::findings(input)?);
    }
    let before = Work::load(&input.change.before, &input.policy)?;
    let after = Work::load(&input.change.after, &input.policy)?;
    if let Some(own) = input.item()
        && own.source == Source::Herder
    {
        let lost = criteria::lost(
            rules::PLAN_OWN_CRITERIA,
            own,
            before.get(&own.id),
            after.get(&own.id),
        );
        findings.extend(lost.into_iter().map(|finding| finding.in_file(&own.path)));
    }
    if let Some(own) = input.item()
        && own.source.is_feature()
        && let Some(edit) = input.feature_edit(&own.id)
    {
        let [old, new] = [&edit.before, &edit.after].map(|side| side.as_ref().map(|it| &it.item));
        let lost = criteria::lost(rules::PLAN_OWN_CRITERIA, own, old, new);
        findings.extend(lost.into_iter().map(|finding| finding.in_file(&own.path)));
    }
    findings.extend(introduced(before.collisions(), after.collisions()));
    Ok(Some(
        CheckResult::ran(CheckName::PLAN, findings)
            .with_notes(picture::notes(input, before, after)),
    ))
}

/// The folder itself counts, since a link in its place takes every plan away.
fn is_in_folder(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
