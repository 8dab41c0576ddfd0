//! Acts on the gate's decision: a pass, a bounce that goes back to an agent, or an escalation.

use super::judge::{GATE_LOCK, author};
use super::{Delivery, Ending, Halt, Stage};
use anyhow::{Result, bail};
use yoke_checks::CheckInput;
use yoke_core::domain::text::count;
use yoke_core::domain::{Account, Decision, Finding, GateState, Report, Severity};
use yoke_core::output::text;
use yoke_core::policy::stacks::Role;
use yoke_core::{input, rules};
use yoke_plans::source::features;
use yoke_plans::work::CONTEXT;

const MAX_BOUNCES: usize = 3;

impl Delivery<'_> {
    /// `None` if the change goes back to an agent, with the stage set that answers it. `goes_on`
    /// says whether this run would do that stage.
    pub(super) fn review(
        &mut self,
        last: &mut Option<Decision>,
        goes_on: bool,
    ) -> Result<Option<Ending>> {
        self.keep_lessons()?;
        self.tick_tasks()?;
        self.catch_up(true)?;
        let decision = last.insert(self.judge()?);
        match &decision.state {
            GateState::Bounced => {
                self.bounce(&decision.report)?;
                Ok(None)
            }
            GateState::Escalated => {
                let mut findings = decision.report.findings();
                let reason = match findings.find(|found| found.severity == Severity::Blocker) {
                    Some(blocker) => format!("{}: {}", blocker.rule, blocker.message),
                    None => "the council escalated it".into(),
                };
                self.hold(reason).map(Some)
            }
            GateState::CouldNotRun { reason } => bail!("the gate could not run {reason}"),
            GateState::Waiting { reason } => {
                bail!(Halt::Stop(format!("the gate is waiting for {reason}")))
            }
            GateState::NeedsApproval { .. }
            | GateState::Approved { .. }
            | GateState::Unattended
            | GateState::Overridden { .. } => {
                if goes_on && self.hand_back(&decision.report)? {
                    return Ok(None);
                }
                let needs_human = self.needs_human(&decision.report)?;
                Ok(Some(Ending::Passed { needs_human }))
            }
        }
    }

    fn bounce(&mut self, report: &Report) -> Result<()> {
        let objections: Vec<_> = report
            .findings()
            .filter(|found| found.stands() && found.severity > Severity::Info)
            .collect();
        let mut rules: Vec<_> = objections.iter().map(|found| found.rule.as_str()).collect();
        rules.dedup();
        if !self.journal.bounces.contains(&self.head.to_string()) {
            self.journal.bounces.push(self.head.to_string());
        }
        let bounces = self.journal.bounces.len();
        self.say(&format!(
            "review: bounce {bounces} of {MAX_BOUNCES}, {} ({})",
            text::tally(objections.iter().copied()),
            rules.join(", ")
        ));
        if bounces >= MAX_BOUNCES {
            bail!(Halt::Escalate(format!(
                "the gate bounced it {}, last for {}",
                count(bounces, "time"),
                rules.join(", ")
            )));
        }
        if let Some(worst) = objections
            .iter()
            .find(|found| found.severity == Severity::Error)
        {
            self.learn(&format!(
                "The gate bounced a version for `{}`: {}",
                worst.rule, worst.message
            ))?;
        }
        self.journal.feedback = crate::feedback::plain(report);
        let input = self.input_with_stack(self.head)?;
        let retest = objections.iter().any(|found| faults_tests(&input, found));
        self.enter(match (self.is_test_driven(), retest) {
            (false, _) => Stage::Execute,
            (true, true) => Stage::Retest,
            (true, false) => Stage::Green,
        })
    }

    /// Records the escalation as the author's own `/yoke escalate`.
    pub(super) fn escalate(&mut self, reason: &str) -> Result<Ending> {
        let reason = self.quote(reason)?;
        if self.agents.records {
            self.project.forge.comment(
                self.pull()?,
                &author(),
                &format!("/yoke escalate {reason}"),
            )?;
            let input = self.input_for(self.head)?;
            let turn = self.project.lock_file(GATE_LOCK)?;
            turn.lock_shared()?;
            let reconciled = self.reconcile(&input, self.known_evidence(&input), false)?;
            if let Some(decision) = reconciled.decision {
                for remark in &decision.remarks {
                    self.say(remark);
                }
            }
        }
        self.hold(reason)
    }

    fn hold(&mut self, reason: String) -> Result<Ending> {
        self.journal.escalated = Some(reason.clone());
        self.claim.write(&self.journal)?;
        Ok(Ending::Escalated(reason))
    }

    /// A person lifts the escalation, and the run gets its tries, bounces and rescue back.
    pub fn reopen(&mut self, person: &str, reason: &str) -> Result<()> {
        if self.journal.escalated.take().is_none() {
            bail!(
                "{} is not escalated, so there is nothing to reopen; leave out --reopen",
                self.item.id
            );
        }
        let line = format!("/yoke reopen {}", self.quote(reason)?);
        self.project
            .forge
            .comment(self.pull()?, &Account::person(person), &line)?;
        self.learn(&format!("{person} reopened it: {reason}"))?;
        self.journal.feedback += &format!("\n\n{person} reopened the work, and said: {reason}");
        self.journal.bounces.clear();
        self.journal.rescued = false;
        self.enter(match self.journal.stage {
            Stage::Rescue if self.is_test_driven() => Stage::Green,
            Stage::Rescue => Stage::Execute,
            stage => stage,
        })
    }

    /// Only ticks finish a feature, and no agent may edit a plan. The gate holds each against the files.
    fn tick_tasks(&mut self) -> Result<()> {
        if !self.item.source.is_feature() {
            return Ok(());
        }
        // Read from the commit, so the list is a plain file in plain folders.
        let files = self.project.repo.snapshot(self.head)?;
        let Some(list) = features::with_all_ticked(&files, &self.item)? else {
            return Ok(());
        };
        input::write_atomic(&self.work_tree.folder.join(&self.item.path), list)?;
        let message = format!("{} (tasks)\n", self.proposal().title);
        let commit = self.work_tree.snapshot(&[self.head], &message)?;
        self.keep(commit, Stage::Review)
    }

    /// Each item has a file of its own, so that parallel items never conflict over one.
    fn keep_lessons(&mut self) -> Result<()> {
        let path = format!("{CONTEXT}/lessons/{}.md", self.claim.name);
        let lessons = super::brief::list(&self.journal.lessons);
        let text = format!("# Lessons of {}\n\n{lessons}", self.proposal().title);
        let files = self.project.repo.snapshot(self.head)?;
        if lessons.is_empty()
            || files.bytes(&path, input::MAX_FILE)?.as_deref() == Some(text.as_bytes())
        {
            return Ok(());
        }
        // A link in the folder's place could lead the write out of the work tree.
        if std::path::Path::new(&path)
            .ancestors()
            .any(|above| self.work_tree.folder.join(above).is_symlink())
        {
            return Ok(());
        }
        input::write_atomic(&self.work_tree.folder.join(&path), text)?;
        let commit = self.work_tree.snapshot(
            &[self.head],
            &format!("{} (lessons)\n", self.proposal().title),
        )?;
        // The project may ignore the folder.
        if self
            .project
            .repo
            .deltas(Some(self.head), commit)?
            .is_empty()
        {
            return Ok(());
        }
        self.keep(commit, Stage::Review)
    }
}

/// Whether it takes a change to the tests to answer `finding`.
fn faults_tests(input: &CheckInput, finding: &Finding) -> bool {
    let wants_a_test = [
        rules::TDD_NO_RED,
        rules::TDD_WRONG_RED,
        rules::TDD_UNTESTED,
        rules::TDD_NO_TESTS,
    ];
    if wants_a_test.iter().any(|rule| finding.rule == rule.name) {
        return true;
    }
    // A failing test is the code's fault, though the finding is at the test.
    if finding.rule == rules::TDD_NOT_GREEN.name || finding.severity < Severity::Error {
        return false;
    }
    match &finding.path {
        Some(path) => matches!(input.policy.tests.role(path), Role::Test | Role::Runner),
        None => false,
    }
}
