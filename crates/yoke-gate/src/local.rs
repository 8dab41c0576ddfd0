//! The gate's report without a forge: what `yoke check` prints.

use anyhow::{Result, bail};
use yoke_checks::{CHECKS, CheckInput};
use yoke_core::domain::text::nearest;
use yoke_core::domain::{CheckName, CheckResult, Report};
use yoke_council::provider::Models;
use yoke_council::{CouncilRun, Memory};

/// Runs the checks named in `only`, or all; then the council, if they passed.
pub fn judge(input: &CheckInput, only: &[String], models: &Result<Models>) -> Result<Report> {
    let chosen = choose(only)?;
    let mut report = Report {
        task: input.item().map(|item| item.id.clone()),
        checks: yoke_checks::run(input, |name| chosen.contains(name)),
    };
    if report.passed() && chosen.contains(&CheckName::COUNCIL) {
        let council = convene(input, &report.checks, &Memory::default(), models);
        report.checks.extend(council.checks);
        yoke_checks::criteria::add_judgements(&mut report.checks);
    }
    Ok(report)
}

/// The checks that the user named, or all of them.
fn choose(only: &[String]) -> Result<Vec<CheckName>> {
    let mut known: Vec<_> = CHECKS.into_iter().map(|(name, _)| name).collect();
    known.push(CheckName::COUNCIL);
    if only.is_empty() {
        return Ok(known);
    }
    let mut chosen = Vec::new();
    for name in only {
        // The command is `yoke secrets`, so people write the check's name that way too.
        let name = name.trim().to_lowercase().replace("secrets", "secret");
        let Some(check) = known.iter().find(|check| check.as_str() == name) else {
            let known: Vec<_> = known.iter().map(CheckName::as_str).collect();
            let hint = match nearest(&name, known.iter().copied()) {
                Some(near) => format!(" (did you mean `{near}`?)"),
                None => String::new(),
            };
            bail!(
                "there is no check `{name}`{hint}; the checks are {}",
                known.join(", ")
            );
        };
        chosen.push(check.clone());
    }
    Ok(chosen)
}

pub(super) fn convene(
    input: &CheckInput,
    checks: &[CheckResult],
    memory: &Memory,
    models: &Result<Models>,
) -> CouncilRun {
    let mut council = match models {
        Ok(models) => yoke_council::convene(input, checks, memory, models),
        Err(error) => CouncilRun {
            checks: vec![CheckResult::could_not_run(
                CheckName::COUNCIL,
                format!("{error:#}"),
            )],
            ..CouncilRun::default()
        },
    };
    council.checks = yoke_checks::mask(input, council.checks);
    council
}
