//! Proves the branch, and puts it before the real gate on the local forge.

use super::Delivery;
use super::reviewer::{Review, has_model};
use crate::project::REPORTS;
use anyhow::{Context, Result};
use std::time::Instant;
use yoke_checks::CheckInput;
use yoke_core::change::Oid;
use yoke_core::domain::council::{Opinion, Tokens};
use yoke_core::domain::text::tail;
use yoke_core::domain::{
    Account, CheckName, CheckResult, Decision, Evidence, Finding, GateState, Report, Verdict,
};
use yoke_core::process::check_interrupt;
use yoke_core::{message, rules};
use yoke_council::provider::Models;
use yoke_gate::{EvidenceSource, Gate, Reconciled};
use yoke_plans::source::prd::config::Command;
use yoke_prove::{Parts, Workspace};
use yoke_secrets::Scanner;

/// Shared by every run of the gate, and held alone by a merge.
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
        let input = self.input_for(self.head)?;
        if self.journal.passed.take() != Some(self.head.to_string()) {
            self.journal.evidence.clear();
        }
        let own = self.checks_beside_the_gate(&input)?;
        if !own.passed() {
            let state = match own.failure() {
                Some((name, reason)) => GateState::CouldNotRun {
                    reason: format!("{name}: {reason}"),
                },
                None => GateState::Bounced,
            };
            return Ok(Decision {
                head: self.head.into(),
                report: own,
                state,
                advisory: false,
                remarks: Vec::new(),
                outline: Default::default(),
            });
        }
        let out = self.project.root.join(REPORTS).join(&self.claim.name);
        std::fs::create_dir_all(&out).with_context(|| format!("cannot make {}", out.display()))?;
        let evidence = self.evidence(&input, |say| yoke_prove::prove(&input, &out, say))?;

        self.say("review: the gate and the council judge it");
        let started = Instant::now();
        let turn = self.project.lock_file(GATE_LOCK)?;
        turn.lock_shared()?;
        let done = self.reconcile(&input, Some(evidence), false)?;
        drop(turn);
        check_interrupt()?;
        let mut decision = done
            .decision
            .context("the local pull request closed by itself")?;
        self.note_opinions(&done.paid, decision.report.verdict(), started);
        let checks = &mut decision.report.checks;
        checks.retain(|result| own.checks.iter().all(|made| made.name != result.name));
        checks.extend(own.checks);
        if decision.report.passed() {
            self.journal.passed = Some(self.head.to_string());
        }
        self.claim.write(&self.journal)?;
        Ok(decision)
    }

    /// What a delivery asks of a change, and the gate does not.
    fn checks_beside_the_gate(&mut self, input: &CheckInput) -> Result<Report> {
        let mut report = Report {
            task: Some(self.item.id.clone()),
            checks: Vec::new(),
        };
        // Evidence is kept only for a head that has passed these commands.
        if self.journal.evidence.is_empty() {
            report.checks.extend(self.verify(input)?);
        }
        // The gate takes its test command from the base, so the change that brings the first is proven here.
        let mut first = self.input_with_stack(self.head)?;
        if input.policy.tests.stacks.is_empty() && !first.policy.tests.stacks.is_empty() {
            let evidence = self.evidence(&first, |say| {
                yoke_prove::prove_tests(&first, Parts::Tdd, say)
            })?;
            first.evidence = Some(evidence);
            report
                .checks
                .extend(yoke_checks::run(&first, |name| *name == CheckName::TDD));
        }
        Ok(report)
    }

    /// The journal's evidence for `input`, else what `prove` makes.
    fn evidence(
        &mut self,
        input: &CheckInput,
        prove: impl FnOnce(yoke_prove::Progress) -> Result<Evidence>,
    ) -> Result<Evidence> {
        if let Some(known) = self.known_evidence(input) {
            return Ok(known);
        }
        let made = prove(&|line| self.say(line))?;
        self.journal.evidence.push(made.clone());
        Ok(made)
    }

    pub(super) fn known_evidence(&self, input: &CheckInput) -> Option<Evidence> {
        self.journal
            .evidence
            .iter()
            .find(|evidence| yoke_checks::evidence::mismatch(input, evidence).is_none())
            .cloned()
    }

    /// The `verify` and `perf` commands of `.yoke/config.yaml`, unless the proof runs them anyway.
    fn verify(&self, input: &CheckInput) -> Result<Option<CheckResult>> {
        let config = self.runner.config();
        let tested = self.input_with_stack(self.head)?;
        let proven: Vec<_> = yoke_checks::tdd::affected(&tested)
            .map(|stack| &stack.binding.test_command)
            .collect();
        let mut findings = None;
        for command in [&config.verify, &config.perf] {
            if let Some(line) = &command.command
                && !line.trim().is_empty()
                && !proven.contains(&line)
            {
                self.say(&format!("review: {line}"));
                let failure = run_setting(input, self.head, command, &self.item.id)?;
                findings.get_or_insert_with(Vec::new).extend(failure);
            }
        }
        Ok(findings.map(|findings| CheckResult::ran(CheckName::VERIFY, findings)))
    }

    /// With no evidence, the caller must know that the gate will not pass.
    pub(super) fn reconcile(
        &self,
        input: &CheckInput,
        evidence: Option<Evidence>,
        unattended: bool,
    ) -> Result<Reconciled> {
        let chosen = has_model(input) && !matches!(self.agents.review, Review::By(_));
        // Where the user chose no model, the delivery's agent reviews, and no key that happens to be set is spent.
        let models = Models::from_env(true).map(|models| match &self.journal.reviewer {
            _ if chosen => models,
            Some(agent) => models.forcing(agent),
            None => Models::default(),
        });
        let evidence = match evidence {
            Some(given) => EvidenceSource::Given(Box::new(given)),
            None => EvidenceSource::Recorded,
        };
        let gate = Gate {
            evidence,
            unattended,
            dry_run: !self.agents.records,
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
        for opinion in paid {
            tokens += opinion.tokens;
        }
        if let Some(first) = paid.first() {
            self.note_review(&first.model, verdict, tokens, started.elapsed());
        }
    }
}

/// Runs a command of `.yoke/config.yaml` on `commit`. Exit 0 on any try passes.
pub(crate) fn run_setting(
    input: &CheckInput,
    commit: Oid,
    command: &Command,
    story: &str,
) -> Result<Option<Finding>> {
    let Some(line) = &command.command else {
        return Ok(None);
    };
    let workspace = Workspace::at(&input.change.repo, commit, &input.policy.tests)?;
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
    let message = message!(
        "agents-setting-fails",
        "`{line}`, from .yoke/config.yaml, fails. Make it pass.",
        line
    );
    let mut finding = Finding::new(rules::TDD_VERIFY_FAILED, message);
    // More is masked than shown, so that the cut cannot split a key before it is known as one.
    let output = Scanner::new(&input.policy.secrets)?.mask(tail(&output, 16_000));
    if !output.trim_end().is_empty() {
        finding.detail = Some(tail(output.trim_end(), 4000).to_owned());
    }
    Ok(Some(finding))
}
