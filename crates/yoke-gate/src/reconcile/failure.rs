//! What a run does when it cannot finish.

use super::{Known, Run};
use crate::CONTEXT;
use crate::memo::Memo;
use crate::publish::{self, Statuses};
use anyhow::Result;
use yoke_core::domain::{Decision, GateState, Report};
use yoke_core::output::summary;
use yoke_core::policy::gate::STATE_BRANCH;
use yoke_forge::ReadOnly;

impl Run<'_> {
    /// Fails closed: the head gets a status that is not green, and says why.
    pub(super) fn fail(&mut self, error: anyhow::Error) -> Result<()> {
        let forge = self.gate.forge;
        let Known {
            pull: Some(pull),
            context,
            advisory,
            state_branch,
            decision,
        } = std::mem::take(&mut self.known)
        else {
            return Err(error);
        };
        let could_not_write = error.is::<ReadOnly>();
        if !pull.open {
            self.done.read_only = could_not_write;
            self.done.log.push(format!("{error:#}"));
            return if could_not_write { Ok(()) } else { Err(error) };
        }
        let blank = || Decision {
            head: pull.head.clone(),
            judgement: Report::default(),
            standing: GateState::Unattended,
            advisory,
            remarks: Vec::new(),
        };
        let failed = decision
            .clone()
            .unwrap_or_else(blank)
            .failed(format!("{error:#}"));
        self.done.decision = Some(failed.clone());
        if self.gate.dry_run {
            return Ok(());
        }
        // The merge is recorded by the status it found, and a newer head has a summary of its own.
        let present = forge.pull(pull.number).ok();
        if present
            .as_ref()
            .is_some_and(|present| present.merge.is_some())
        {
            return Err(error);
        }
        let mut statuses = Statuses::read(forge, &pull.head)
            .unwrap_or_else(|_| Statuses::unknown(forge, &pull.head));
        match statuses.set(publish::status(&context, &failed, None)) {
            Err(refused) if refused.is::<ReadOnly>() => {
                self.done.read_only = true;
                self.done
                    .log
                    .push(format!("The verdict is not posted: {refused:#}"));
                self.done.decision = decision.filter(|_| could_not_write).or(Some(failed));
                return Ok(());
            }
            Err(unposted) => {
                return Err(error.context(format!("no status could be posted ({unposted:#})")));
            }
            Ok(()) => {}
        }
        // Without the settings it is unknown whether the base is trusted, and so which status is its own.
        if state_branch.is_none() && !advisory {
            self.tolerate(
                "take back the status",
                statuses.withdraw(CONTEXT, "The gate could not run"),
            );
        }
        self.tolerate("post the check runs", publish::check_runs(forge, &failed));
        if present.is_some_and(|present| present.head == pull.head) {
            let posted = forge.comments(pull.number).and_then(|comments| {
                let memo = Memo::read(&comments);
                let footnote = memo.footnote(state_branch.as_deref().unwrap_or(STATE_BRANCH));
                publish::summary(
                    forge,
                    pull.number,
                    &comments,
                    &memo.mark(&summary::comment(&failed, footnote.as_deref())),
                )
            });
            self.tolerate("post the summary", posted);
        }
        Ok(())
    }
}
