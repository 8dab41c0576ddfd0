//! The metrics ledger of `orchestrate-tdd`: one line for each run of an agent.

use super::Delivery;
use super::attempt::Try;
use super::journal::Called;
use super::triage::Size;
use crate::project::LEDGER;
use crate::runner::Phase;
use serde_json::{Value, json};
use std::io::Write;
use std::time::Duration;
use yoke_core::domain::Verdict;
use yoke_core::domain::council::Tokens;
use yoke_core::process::End;
use yoke_council::provider::Model;

impl Delivery<'_> {
    pub(super) fn note(
        &mut self,
        Try {
            call,
            said,
            accepted,
        }: &Try,
    ) {
        let phase = match call.phase {
            Phase::Triage => "plan".to_owned(),
            Phase::Document => "maintenance".to_owned(),
            other => other.name(),
        };
        let hands_off = matches!(call.phase, Phase::Red | Phase::Green | Phase::Refactor);
        let Tokens {
            input,
            output,
            cached,
        } = said.tokens;
        let counted = |tokens: u64| (said.tokens.total() > 0).then_some(tokens);
        let own = json!({
            "tool": call.agent.program.name(),
            "model": call.agent.model.as_deref().unwrap_or("default"),
            "reasoning_effort": call.agent.effort,
            "exit_code": if let End::Exit(code) = said.finished.end { code } else { -1 },
            "handoff_complete": hands_off.then_some(accepted),
            "tokens_in": counted(input),
            "tokens_out": counted(output),
            "cache_read": counted(cached),
        });
        self.append(&phase, said.finished.elapsed, &own);
        self.journal.calls.push(Called {
            phase: call.phase.name(),
            agent: call.agent.name(),
            seconds: said.finished.elapsed.as_secs(),
            tokens: said.tokens.total(),
            result: (if *accepted {
                "accepted"
            } else {
                "not accepted"
            })
            .into(),
        });
    }

    /// The gate's checks get no line; a council that called a model does.
    pub(super) fn note_review(
        &mut self,
        model: &str,
        verdict: Verdict,
        tokens: Tokens,
        elapsed: Duration,
    ) {
        let word = match verdict {
            Verdict::Pass => "approve",
            Verdict::Bounce => "request-changes",
            Verdict::Escalate => "escalate",
        };
        let own = json!({
            "tool": "council",
            "model": model,
            "review_verdict": word,
            "tokens_in": tokens.input,
            "tokens_out": tokens.output,
            "cache_read": tokens.cached,
        });
        self.append("review", elapsed, &own);
        let (agent, result) = (model.to_owned(), verdict.name().to_owned());
        self.journal.calls.push(Called {
            phase: "review".into(),
            agent,
            seconds: elapsed.as_secs(),
            tokens: tokens.total(),
            result,
        });
    }

    fn append(&self, phase: &str, elapsed: Duration, own: &Value) {
        let triage = self.journal.triage.as_ref().filter(|_| phase != "plan");
        let budget = triage.map(|triage| match triage.size {
            Size::Trivial | Size::Small => "low",
            Size::Medium => "medium",
            Size::Large => "high",
        });
        let mut line = json!({
            "ts": format!("{:.0}", jiff::Timestamp::now()),
            "task_slug": self.claim.name.to_lowercase().replace('_', "-"),
            "phase": phase,
            "tool": null,
            "model": null,
            "reasoning_effort": null,
            "size": triage.map(|triage| triage.size),
            "risk": triage.map(|triage| triage.risk),
            "budget": budget,
            "exit_code": 0,
            "duration_ms": u64::try_from(elapsed.as_millis()).unwrap_or(u64::MAX),
            "handoff_complete": null,
            "review_verdict": null,
            "retries": self.journal.tries as usize + self.journal.bounces.len(),
            "tokens_in": null,
            "tokens_out": null,
            "cache_read": null,
            "cache_creation": null,
        });
        for (key, value) in own.as_object().into_iter().flatten() {
            line[key] = value.clone();
        }
        let path = self.project.root.join(LEDGER);
        let written = path
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| {
                // One write, so that the lines of parallel runs stay whole.
                std::fs::File::options()
                    .create(true)
                    .append(true)
                    .open(&path)?
                    .write_all(format!("{line}\n").as_bytes())
            });
        if let Err(error) = written {
            self.say(&format!(
                "cannot add to {LEDGER} ({error}); going on without it"
            ));
        }
    }
}
