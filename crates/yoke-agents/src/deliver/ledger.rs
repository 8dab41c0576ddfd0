//! The metrics ledger of `orchestrate-tdd`: one line for each run of an agent.

use super::Delivery;
use super::attempt::AgentRun;
use super::journal::AgentCall;
use super::triage::{Risk, Size};
use crate::project::LEDGER;
use crate::runner::Phase;
use anyhow::Result;
use serde::Serialize;
use std::io::Write;
use std::path::Path;
use std::time::Duration;
use yoke_core::domain::Verdict;
use yoke_core::domain::council::Tokens;
use yoke_core::process::End;
use yoke_council::provider::Model;

/// The fields, their order and their words are the ledger's. What is not known is `null`.
#[derive(Default, Serialize)]
struct Line<'a> {
    ts: String,
    task_slug: String,
    phase: String,
    tool: &'a str,
    model: &'a str,
    reasoning_effort: Option<&'a str>,
    size: Option<Size>,
    risk: Option<Risk>,
    budget: Option<&'a str>,
    exit_code: i32,
    duration_ms: u128,
    handoff_complete: Option<bool>,
    review_verdict: Option<&'a str>,
    retries: usize,
    tokens_in: Option<u64>,
    tokens_out: Option<u64>,
    cache_read: Option<u64>,
    cache_creation: Option<u64>,
}

impl Line<'_> {
    fn count(&mut self, tokens: Tokens) {
        self.tokens_in = Some(tokens.input);
        self.tokens_out = Some(tokens.output);
        self.cache_read = Some(tokens.cached);
    }
}

impl Delivery<'_> {
    pub(super) fn note(&mut self, run: &AgentRun) {
        let AgentRun {
            call,
            output,
            accepted,
        } = *run;
        let mut line = self.line(call.phase, output.finished.elapsed);
        line.tool = call.agent.program.name();
        line.model = call.agent.model.as_deref().unwrap_or("default");
        line.reasoning_effort = call.agent.effort.as_deref();
        line.exit_code = match output.finished.end {
            End::Exit(code) => code,
            _ => -1,
        };
        if matches!(call.phase, Phase::Red | Phase::Green | Phase::Refactor) {
            line.handoff_complete = Some(accepted);
        }
        // A plain command reports no tokens, which is not the same as using none.
        if output.tokens.total() > 0 {
            line.count(output.tokens);
        }
        self.append(&line);
        self.journal.calls.push(AgentCall {
            phase: call.phase.to_string(),
            agent: call.agent.name(),
            seconds: output.finished.elapsed.as_secs(),
            tokens: output.tokens.total(),
            result: if accepted { "accepted" } else { "not accepted" }.into(),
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
        let mut line = self.line(Phase::Review, elapsed);
        line.tool = "council";
        line.model = model;
        line.review_verdict = Some(match verdict {
            Verdict::Pass => "approve",
            Verdict::Bounce => "request-changes",
            Verdict::Escalate => "escalate",
        });
        line.count(tokens);
        self.append(&line);
        self.journal.calls.push(AgentCall {
            phase: Phase::Review.to_string(),
            agent: model.to_owned(),
            seconds: elapsed.as_secs(),
            tokens: tokens.total(),
            result: verdict.name().to_owned(),
        });
    }

    /// What every line has.
    fn line<'l>(&self, phase: Phase, elapsed: Duration) -> Line<'l> {
        let mut line = Line {
            ts: format!("{:.0}", jiff::Timestamp::now()),
            task_slug: self.claim.name.to_lowercase().replace('_', "-"),
            phase: match phase {
                Phase::Triage => "plan".into(),
                Phase::Document => "maintenance".into(),
                other => other.to_string(),
            },
            duration_ms: elapsed.as_millis(),
            retries: self.journal.tries as usize + self.journal.bounces.len(),
            ..Line::default()
        };
        if phase != Phase::Triage
            && let Some(triage) = &self.journal.triage
        {
            line.size = Some(triage.size);
            line.risk = Some(triage.risk);
            line.budget = Some(match triage.size {
                Size::Trivial | Size::Small => "low",
                Size::Medium => "medium",
                Size::Large => "high",
            });
        }
        line
    }

    fn append(&self, line: &Line) {
        if let Err(error) = append_to(&self.project.root.join(LEDGER), line) {
            self.say(&format!(
                "cannot add to {LEDGER} ({error}); going on without it"
            ));
        }
    }
}

fn append_to(path: &Path, line: &Line) -> Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut file = std::fs::File::options()
        .create(true)
        .append(true)
        .open(path)?;
    // One write, so that the lines of parallel runs stay whole.
    let text = serde_json::to_string(line)? + "\n";
    Ok(file.write_all(text.as_bytes())?)
}
