//! What the gate would decide on a change about which nobody has said anything: what `yoke replay` counts.

use crate::decide::facts::Facts;
use crate::decide::{self, unattended};
use crate::observe;
use anyhow::Result;
use yoke_checks::CheckInput;
use yoke_core::domain::{GateState, Report};
use yoke_council::CouncilRun;
use yoke_plans::trail::entry::Ruling;

#[derive(Default)]
pub struct Foreseen {
    pub needs_nobody: bool,
    /// Set for a pass, where the settings have rules for merging with no person.
    pub ruling: Option<Ruling>,
    /// All that the nearest rule lacks is the evidence of a test run.
    pub awaits_run: bool,
    /// Advisory mode would have let it by, whatever its verdict.
    pub is_advisory: bool,
}

/// `report` has the results of the checks on `input`. The council takes no part.
pub fn foresee(input: &CheckInput, report: &Report) -> Result<Foreseen> {
    let mut facts = Facts::default();
    observe::describe_policy(&input.policy, &mut facts)?;
    facts.checks.clone_from(&report.checks);
    observe::describe_risk(input, &mut facts)?;
    let decision = decide::decide(&mut facts, &CouncilRun::default());
    let mut foreseen = Foreseen {
        needs_nobody: decision.state == GateState::Unattended,
        is_advisory: decision.advisory,
        ..Foreseen::default()
    };
    if report.passed() {
        foreseen.ruling = unattended::ruling(&facts, report);
        foreseen.awaits_run = !foreseen.needs_nobody
            && unattended::common_obstacle(&facts, report).is_none()
            && unattended::nearest(&facts).is_some_and(|fit| fit.unmet.is_empty());
    }
    Ok(foreseen)
}
