//! The gate's judgement without a forge: what `yoke check` prints.

use anyhow::{Result, bail};
use yoke_checks::{CHECKS, CheckInput};
use yoke_core::domain::text::nearest;
use yoke_core::domain::{CheckResult, Report};
use yoke_council::provider::Models;
use yoke_council::{CouncilRun, Memory};

const COUNCIL: &str = "council";

/// Runs the checks named in `only`, or all; then the council, if they passed.
pub fn judge(case: &CheckInput, only: &[String], models: &Result<Models>) -> Result<Report> {
    let known: Vec<_> = CHECKS
        .iter()
        .map(|(name, _)| *name)
        .chain([COUNCIL])
        .collect();
    // The command is `yoke secrets`, so people write the check's name that way too.
    let only: Vec<_> = only
        .iter()
        .map(|name| name.trim().to_lowercase().replace("secrets", "secret"))
        .collect();
    if let Some(unknown) = only.iter().find(|name| !known.contains(&name.as_str())) {
        let hint = nearest(unknown, known.iter().copied())
            .map_or(String::new(), |near| format!(" (did you mean `{near}`?)"));
        bail!(
            "there is no check `{unknown}`{hint}; the checks are {}",
            known.join(", ")
        );
    }
    let wanted = |name: &str| only.is_empty() || only.iter().any(|chosen| chosen == name);
    let mut judgement = Report {
        task: case.item().map(|item| item.id.clone()),
        sections: yoke_checks::run(case, wanted),
    };
    if judgement.passed() && wanted(COUNCIL) {
        let sitting = convene(case, &judgement.sections, &Memory::default(), models);
        judgement.sections.extend(sitting.sections);
    }
    Ok(judgement)
}

pub(super) fn convene(
    case: &CheckInput,
    checks: &[CheckResult],
    memory: &Memory,
    models: &Result<Models>,
) -> CouncilRun {
    let mut sitting = match models {
        Ok(models) => yoke_council::convene(case, checks, memory, models),
        Err(error) => CouncilRun {
            sections: vec![CheckResult::could_not_run(COUNCIL, format!("{error:#}"))],
            ..CouncilRun::default()
        },
    };
    sitting.sections = yoke_checks::mask(case, sitting.sections);
    sitting
}
