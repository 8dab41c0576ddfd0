//! Proves the branch, and puts it before the real gate on the local forge.

use super::Delivery;
use crate::project::REPORTS;
use anyhow::{Context, Result};
use std::time::Instant;
use yoke_checks::CheckInput;
use yoke_core::change::Oid;
use yoke_core::domain::council::{Opinion, Tokens};
use yoke_core::domain::text::tail;
use yoke_core::domain::{
    Account, CheckResult, Decision, Evidence, Finding, GateState, Report, Verdict,
};
use yoke_core::input;
use yoke_core::process::check_interrupt;
use yoke_council::provider::Models;
use yoke_gate::{EvidenceSource, Gate, Reconciled};
use yoke_plans::source::prd::config::Command;
use yoke_prove::{Parts, Workspace};
use yoke_secrets::Scanner;

/// Shared by every judgement, and held alone by a merge.
pub(super) const GATE_LOCK: &str = "gate.lock";

pub(super) fn author() -> Account {
    Account {
        login: "agent".into(),
        bot: true,
    }
}

impl Delivery<'_> {
    /// Proves the head, and has the gate decide on it.
    pub(super) fn judge(&mut self) -> Result<Decision> {
        self.say("review: proving the change");
        let case = self.case(self.head)?;
        if self.journal.passed.take() != Some(self.head.to_string()) {
            self.journal.evidence.clear();
        }
        let mut own = Report {
            task: Some(self.item.id.clone()),
            sections: Vec::new(),
        };
        if self.journal.evidence.is_empty() {
            own.sections.extend(self.verify(&case)?);
        }
        // The gate takes its test command from the base, so the change that brings the first is proven here.
        let mut first = self.tested_case(self.head)?;
        if case.policy.tests.stacks.is_empty() && !first.policy.tests.stacks.is_empty() {
            first.evidence = Some(self.evidence(&first, |say| {
                yoke_prove::prove_tests(&first, Parts::Tdd, say)
            })?);
            own.sections
                .extend(yoke_checks::run(&first, |name| name == "tdd"));
        }
        if !own.passed() {
            let failure = own
                .failure()
                .map(|(name, reason)| format!("{name}: {reason}"));
            let standing = failure.map_or(GateState::Bounced, |reason| GateState::CouldNotRun {
                reason,
            });
            return Ok(Decision {
                head: self.head.to_string(),
                judgement: own,
                standing,
                advisory: false,
                remarks: Vec::new(),
            });
        }
        let out = self.project.root.join(REPORTS).join(&self.claim.name);
        std::fs::create_dir_all(&out).with_context(|| format!("cannot make {}", out.display()))?;
        let evidence = self.evidence(&case, |say| yoke_prove::prove(&case, &out, say))?;

        self.say("review: the gate and the council sit");
        let (started, turn) = (Instant::now(), self.project.lock_file(GATE_LOCK)?);
        turn.lock_shared()?;
        let done = self.reconcile(&case, Some(evidence), false)?;
        drop(turn);
        check_interrupt()?;
        let mut decision = done
            .decision
            .context("the local pull request closed by itself")?;
        self.note_opinions(&done.paid, decision.judgement.verdict(), started);
        let sections = &mut decision.judgement.sections;
        sections.retain(|section| own.sections.iter().all(|made| made.name != section.name));
        sections.extend(own.sections);
        self.journal.passed = decision.judgement.passed().then(|| self.head.to_string());
        self.claim.write(&self.journal)?;
        Ok(decision)
    }

    /// The journal's evidence for `case`, else what `prove` makes.
    fn evidence(
        &mut self,
        case: &CheckInput,
        prove: impl FnOnce(yoke_prove::Progress) -> Result<Evidence>,
    ) -> Result<Evidence> {
        if let Some(known) = self.known_evidence(case) {
            return Ok(known);
        }
        let made = prove(&|line| self.say(line))?;
        self.journal.evidence.push(made.clone());
        Ok(made)
    }

    pub(super) fn known_evidence(&self, case: &CheckInput) -> Option<Evidence> {
        self.journal
            .evidence
            .iter()
            .find(|evidence| yoke_checks::evidence::mismatch(case, evidence).is_none())
            .cloned()
    }

    /// The `verify` and `perf` commands of `.yoke/config.yaml`, unless the proof runs them anyway.
    fn verify(&self, case: &CheckInput) -> Result<Option<CheckResult>> {
        let (config, tested) = (self.runner.config(), self.tested_case(self.head)?);
        let is_proven = |line: &str| {
            yoke_checks::tdd::affected(&tested).any(|stack| stack.binding.test_command == line)
        };
        let (mut findings, mut ran) = (Vec::new(), false);
        for command in [&config.verify, &config.perf] {
            if let Some(line) = command
                .command
                .as_deref()
                .filter(|line| !line.trim().is_empty() && !is_proven(line))
            {
                self.say(&format!("review: {line}"));
                findings.extend(run_setting(case, self.head, command, &self.item.id)?);
                ran = true;
            }
        }
        Ok(ran.then(|| CheckResult::ran("verify", findings)))
    }

    /// With no evidence, the caller must know that the gate will not pass.
    pub(super) fn reconcile(
        &self,
        case: &CheckInput,
        evidence: Option<Evidence>,
        unattended: bool,
    ) -> Result<Reconciled> {
        let settings = &case.policy.settings.council;
        let chosen = settings.model.is_some()
            || !settings.models.is_empty()
            || input::setting("model", "YOKE_MODEL").is_some();
        let stand_in = self.journal.reviewer.as_deref().filter(|_| !chosen);
        let models = Models::from_env(true).map(|models| match stand_in {
            Some(agent) => models.forcing(agent),
            None if !chosen => Models::default(),
            None => models,
        });
        let evidence = evidence.map_or(EvidenceSource::Recorded, |given| {
            EvidenceSource::Given(Box::new(given))
        });
        let gate = Gate {
            evidence,
            unattended,
            dry_run: !self.crew.records,
            ..Gate::new(&self.project.forge, &models)
        };
        yoke_gate::reconcile(&gate, self.pull()?)
    }

    /// The number of the branch's pull request on the local forge, which this opens if need be.
    pub(super) fn pull(&self) -> Result<u64> {
        Ok(self
            .project
            .forge
            .propose(&author(), &self.project.base, self.proposal())?
            .number)
    }

    fn note_opinions(&mut self, paid: &[Opinion], verdict: Verdict, started: Instant) {
        let mut tokens = Tokens::default();
        paid.iter().for_each(|opinion| tokens += opinion.tokens);
        if let Some(first) = paid.first() {
            self.note_review(&first.model, verdict, tokens, started.elapsed());
        }
    }
}

/// Runs a command of `.yoke/config.yaml` on `commit`. Exit 0 on any try passes.
pub fn run_setting(
    case: &CheckInput,
    commit: Oid,
    command: &Command,
    story: &str,
) -> Result<Option<Finding>> {
    let Some(line) = &command.command else {
        return Ok(None);
    };
    let workspace = Workspace::at(&case.change.repo, commit, &case.policy.tests)?;
    let mut output = String::new();
    for _ in 0..=command.retries.unwrap_or(1) {
        let finished = workspace
            .job(line, "")
            .env("YOKE_STORY", story)
            .merged()
            .run()?;
        if finished.succeeded() {
            return Ok(None);
        }
        output = finished.stdout;
    }
    let mut finding = Finding::error(
        "tdd/verify-failed",
        format!("`{line}`, from .yoke/config.yaml, fails. Make it pass."),
    );
    let output = Scanner::new(&case.policy.secrets)?.mask(tail(&output, 16_000));
    finding.detail =
        Some(tail(output.trim_end(), 4000).to_owned()).filter(|output| !output.is_empty());
    Ok(Some(finding))
}
