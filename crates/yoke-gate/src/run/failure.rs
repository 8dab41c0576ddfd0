//! What a run does when it cannot finish.

use super::{Run, stack};
use crate::CONTEXT;
use crate::publish::check_runs;
use crate::publish::status::{self, Statuses};
use crate::publish::summary::{self, SummaryState};
use anyhow::Result;
use yoke_core::domain::{Decision, GateState, PullRequest, Report};
use yoke_forge::{Forge, OutOfAllowance, PullQuery, ReadOnly};

/// As much as the latest attempt had learnt, for reporting its failure.
#[derive(Default)]
pub(super) struct FailureContext {
    pub pull: Option<PullRequest>,
    /// The status's name.
    pub context: String,
    pub advisory: bool,
    pub has_settings: bool,
    pub decision: Option<Decision>,
}

impl FailureContext {
    /// The findings so far, with the verdict withheld.
    fn failed_decision(&self, pull: &PullRequest, error: &anyhow::Error) -> Decision {
        let reason = format!("{error:#}");
        if let Some(decision) = &self.decision {
            return decision.clone().failed(reason);
        }
        let state = match error.downcast_ref() {
            Some(OutOfAllowance { until }) => GateState::Waiting {
                reason: format!(
                    "the token's API allowance, which is used up until {}",
                    until.strftime("%H:%M UTC")
                ),
            },
            None => GateState::CouldNotRun { reason },
        };
        Decision {
            head: pull.head.clone(),
            report: Report::default(),
            state,
            advisory: self.advisory,
            remarks: Vec::new(),
            outline: Default::default(),
        }
    }
}

impl Run<'_> {
    /// Fails closed: the head gets a status that is not green, and says why.
    pub(super) fn fail(&mut self, error: anyhow::Error) -> Result<()> {
        tracing::warn!("the run cannot finish: {error:#}");
        let forge = self.gate.forge;
        let known = std::mem::take(&mut self.known);
        let Some(pull) = &known.pull else {
            return Err(error);
        };
        let only_read_only = error.is::<ReadOnly>();
        if !pull.open {
            if !only_read_only {
                return Err(error);
            }
            self.done.read_only = true;
            self.done.log.push(format!("{error:#}"));
            return Ok(());
        }
        let failed = known.failed_decision(pull, &error);
        self.done.decision = Some(failed.clone());
        if self.gate.dry_run {
            return Ok(());
        }

        // If this cannot be read either, the status is still set and the summary is left alone.
        let present = forge.pull(pull.number).ok();
        // A merge is recorded by the status that it found, so that must stay.
        if let Some(present) = &present
            && present.merge.is_some()
        {
            return Err(error);
        }
        let mut statuses = match Statuses::read(forge, &pull.head) {
            Ok(statuses) => statuses,
            Err(_) => Statuses::unknown(forge, &pull.head),
        };
        let was_green = statuses.is_green(&known.context);
        if let Err(unposted) = statuses.set(status::of_decision(&known.context, &failed, None)) {
            if !unposted.is::<ReadOnly>() {
                return Err(error.context(format!("no status could be posted ({unposted:#})")));
            }
            self.done.read_only = true;
            let line = format!("The verdict is not posted: {unposted:#}");
            self.done.log.push(line);
            // The verdict was reached, and the job reports it instead.
            if only_read_only && known.decision.is_some() {
                self.done.decision = known.decision;
            }
            return Ok(());
        }
        // The last requests are kept for other pull requests' statuses. The failed job starts the sweep.
        if error.is::<OutOfAllowance>() {
            return Err(error);
        }
        // A layer of a stack is green only on top of a green one.
        if was_green
            && let Some(open) =
                self.tolerate("list the layers above", forge.find_pulls(&PullQuery::Open))
        {
            self.affected.extend(stack::layers_above(pull, &open));
        }
        // Without the settings it is unknown whether the base is trusted, and so which status is
        // its own.
        if !known.has_settings && !known.advisory {
            let withdrawn = statuses.withdraw(CONTEXT, "The gate could not run");
            self.tolerate("take back the status", withdrawn);
        }
        self.tolerate(
            "post the check runs",
            check_runs::post(forge, &failed, false),
        );
        // A newer head has a summary of its own.
        if present.is_some_and(|present| present.head == pull.head) {
            let posted = post_summary(forge, pull.number, &failed);
            self.tolerate("post the summary", posted);
        }
        Ok(())
    }
}

fn post_summary(forge: &dyn Forge, number: u64, failed: &Decision) -> Result<()> {
    let comments = forge.comments(number)?;
    let body = SummaryState::read(&comments).body(failed);
    summary::post(forge, number, &comments, &body)?;
    Ok(())
}
