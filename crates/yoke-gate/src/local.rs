//! The gate's report without a forge: what `yoke check` prints.

use anyhow::{Result, bail};
use yoke_checks::{CHECKS, CheckInput};
use yoke_core::domain::text::nearest;
use yoke_core::domain::{CheckResult, Report};
use yoke_council::provider::Models;
use yoke_council::{CouncilRun, Memory};

const COUNCIL: &str = "council";

/// Runs the checks named in `only`, or all; then the council, if they passed.
pub fn judge(input: &CheckInput, only: &[String], models: &Result<Models>) -> Result<Report> {
    let chosen = choose(only)?;
    let mut report = Report {
        task: input.item().map(|item| item.id.clone()),
        sections: yoke_checks::run(input, |name| chosen.contains(&name)),
    };
    if report.passed() && chosen.contains(&COUNCIL) {
        let council = convene(input, &report.sections, &Memory::default(), models);
        report.sections.extend(council.sections);
    }
    Ok(report)
}

/// The checks that the user named, or all of them.
fn choose(only: &[String]) -> Result<Vec<&'static str>> {
    let mut known: Vec<_> = CHECKS.iter().map(|(name, _)| *name).collect();
    known.push(COUNCIL);
    if only.is_empty() {
        return Ok(known);
    }
    let mut chosen = Vec::new();
    for name in only {
        // The command is `yoke secrets`, so people write the check's name that way too.
        let name = name.trim().to_lowercase().replace("secrets", "secret");
        let Some(check) = known.iter().find(|check| **check == name) else {
            let hint = match nearest(&name, known.iter().copied()) {
                Some(near) => format!(" (did you mean `{near}`?)"),
                None => String::new(),
            };
            bail!(
                "there is no check `{name}`{hint}; the checks are {}",
                known.join(", ")
            );
        };
        chosen.push(*check);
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
            sections: vec![CheckResult::could_not_run(COUNCIL, format!("{error:#}"))],
            ..CouncilRun::default()
        },
    };
    council.sections = yoke_checks::mask(input, council.sections);
    council
}
