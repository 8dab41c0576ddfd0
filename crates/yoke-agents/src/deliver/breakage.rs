//! A new test that fails before its body runs. Frozen, it would end the task, so it goes back to RED.
//!
//! Until the code is there, a slip in a fixture looks like a fixture that needs that code. So RED is
//! asked once before the freeze, and gets the tests back once if they still do not start in GREEN.

use super::test_runs::with_output;
use super::{Delivery, Halt, Stage};
use anyhow::Result;
use yoke_plans::work::some_of;
use yoke_prove::TestRun;

const FAULT: &str = "These tests fail before their body runs:";

impl Delivery<'_> {
    /// Why RED must look at `tested` again. It is never asked twice in a row, nor on its last try.
    pub(super) fn doubt_about_set_up(&self, tested: &TestRun) -> Option<String> {
        let is_last_try = self.journal.tries + 1 >= super::stages::TRIES;
        if tested.failed_in_set_up.is_empty()
            || is_last_try
            || self.journal.refusal.starts_with(FAULT)
        {
            return None;
        }
        Some(refusal(&tested.failed_in_set_up, tested))
    }

    pub(super) fn green_or_back_to_red(&mut self) -> Result<()> {
        let built = self.build();
        let agent_stopped = match &built {
            Ok(()) if self.journal.stage == Stage::Rescue => false,
            Err(error) if matches!(error.downcast_ref(), Some(Halt::Escalate(_))) => true,
            _ => return built,
        };
        // Once the gate has seen the work, its bounces are what sends the tests back.
        let was_reviewed = !self.journal.bounces.is_empty() || !self.journal.evidence.is_empty();
        if self.journal.returned_to_red || was_reviewed {
            return built;
        }
        let Some(refusal) = self.tests_that_do_not_start(agent_stopped)? else {
            return built;
        };
        self.say("green: the new tests do not start, so they go back to RED");
        self.discard()?;
        self.journal.returned_to_red = true;
        self.journal.rescued = false;
        self.enter(Stage::Red)?;
        self.journal.refusal = refusal;
        self.claim.write(&self.journal)
    }

    /// Runs the tests on what GREEN left. An agent that stopped may have written no code, so then a
    /// file that does not load tells nothing.
    fn tests_that_do_not_start(&self, agent_stopped: bool) -> Result<Option<String>> {
        let commit = self.work_tree.snapshot(&[self.head], "Try the tests")?;
        // The tests of a change that cannot be read are not shown to be at fault.
        let Ok(input) = self.input_with_stack(commit) else {
            return Ok(None);
        };
        for stack in yoke_checks::tdd::affected(&input) {
            let tested = self.run_tests(&input, commit, stack)?;
            let mut names = tested.failed_in_set_up.clone();
            if !agent_stopped {
                names.extend_from_slice(&tested.failed_to_load);
            }
            if !names.is_empty() && !self.failed_before(&input, stack, &names)? {
                return Ok(Some(refusal(&names, &tested)));
            }
        }
        Ok(None)
    }
}

fn refusal(names: &[String], tested: &TestRun) -> String {
    let fault = format!(
        "{FAULT} {}.\n\nIf the slip is in the tests, mend it. If they only need code that the work will add, leave them as they are.",
        some_of(names)
    );
    with_output(&fault, &tested.run)
}
