//! Finds the evidence for a change: in the prove workflow's runs on its head, else in the record.

use crate::decide::facts::Facts;
use crate::{EvidenceSource, Gate};
use anyhow::{Context, Result, bail};
use serde_json::Value;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use yoke_checks::CheckInput;
use yoke_checks::evidence::{mismatch, needed, parse};
use yoke_core::domain::ReviewState;
use yoke_core::domain::evidence::{ARTIFACT, FILE};
use yoke_core::domain::{CheckName, CheckResult, CommitSha, Evidence, Note};
use yoke_core::policy::gate::Required;
use yoke_forge::{RunConclusion, WorkflowRun};
use yoke_plans::trail::{Entry, Event};
use yoke_secrets::Scanner;

/// Edits of the title or text start runs that upload nothing; this many runs are searched.
const MAX_RUNS: usize = 30;
/// In the record, the run of evidence that no workflow made.
pub(super) const LOCAL_RUN: u64 = 0;

/// Evidence that fits the change, and the workflow run that made it.
#[derive(PartialEq)]
pub(super) struct RunEvidence {
    pub run: u64,
    evidence: Box<Evidence>,
}

enum Search {
    Found(RunEvidence),
    /// There is no prove workflow, so the proof reads "not run", unless `prove.required` is set.
    NoSource,
    /// It is still to come. This completes "waiting for …".
    Awaited(String),
    /// The prove workflow has no run on this commit.
    NotStarted,
    /// The runs were read and none left evidence that fits, for this reason.
    Missing(String),
}

/// Puts the evidence into `input` and, if it is new, into `facts`. Gives a result if there is more
/// to say.
pub(super) fn gather(
    gate: &Gate,
    input: &mut CheckInput,
    facts: &mut Facts,
    scanner: &Scanner,
) -> Result<Option<CheckResult>> {
    if !needed(input) {
        return Ok(None);
    }
    let recorded = recorded(input, facts);
    let search = match &gate.evidence {
        EvidenceSource::Given(evidence) => match mismatch(input, evidence) {
            Some(why) => Search::Missing(format!(
                "the evidence that the gate was given is refused: {why}. Run `yoke prove` again, on this head and against the present base."
            )),
            None => Search::Found(RunEvidence {
                run: LOCAL_RUN,
                evidence: evidence.clone(),
            }),
        },
        EvidenceSource::Recorded if recorded.is_some() && !could_turn_green(facts) => {
            Search::NoSource
        }
        // For a green the record is not enough: the job for a newer run's event may have failed, or never started.
        EvidenceSource::Recorded | EvidenceSource::NewRun => {
            match search_runs(gate, input, facts) {
                Ok(search) => search,
                // Older evidence does not stand in: the run that cannot be read may contradict it.
                Err(error) => {
                    let reason = format!("{error:#}");
                    return Ok(Some(CheckResult::could_not_run(
                        CheckName::EVIDENCE,
                        reason,
                    )));
                }
            }
        }
    };
    input.expects_evidence = !matches!(search, Search::NoSource);
    let found = match (search, recorded) {
        (Search::Found(mut found), recorded) => {
            *found.evidence = masked(&found.evidence, scanner)?;
            if recorded.as_ref() != Some(&found) {
                facts.remember(facts.entry(Event::Evidence {
                    run: found.run,
                    evidence: found.evidence.clone(),
                }));
            }
            found
        }
        (_, Some(recorded)) => recorded,
        (Search::NoSource, None) if input.policy.settings.prove.required => {
            return Ok(Some(not_given()));
        }
        (Search::NoSource, None) => return Ok(None),
        (Search::Awaited(awaited), None) => {
            return Ok(Some(CheckResult::waiting(CheckName::EVIDENCE, awaited)));
        }
        (Search::NotStarted, None) => return Ok(Some(not_started(input))),
        (Search::Missing(why), None) => {
            return Ok(Some(CheckResult::could_not_run(CheckName::EVIDENCE, why)));
        }
    };
    tracing::debug!(run = found.run, "using the evidence of a prove run");
    let link = link_to(&found, &facts.pull.url);
    input.evidence = Some(*found.evidence);
    Ok(link.map(|link| CheckResult::ran(CheckName::EVIDENCE, Vec::new()).with_notes(vec![link])))
}

/// False only if a person must approve, and nobody has tried to.
fn could_turn_green(facts: &Facts) -> bool {
    let needs_a_person = facts.approval.required == Required::Always
        && facts.approval.unattended.is_empty()
        && !facts.unattended;
    let mut comments = facts.comments.iter().filter(|comment| !comment.mine);
    let mut reviews = facts.reviews.iter();
    !needs_a_person
        || !facts.commands().is_empty()
        || comments.any(|comment| comment.body.to_lowercase().contains("/yoke"))
        || reviews.any(|review| review.state == ReviewState::Approved)
}

fn not_given() -> CheckResult {
    let awaited = "the evidence of `yoke prove` for this commit";
    let text = "`prove.required` is set. If no job is testing this commit, push again, or give what \
                `yoke prove --out FOLDER` writes to `yoke gate --evidence FOLDER`.";
    let remedy = Note::Text { text: text.into() };
    CheckResult::waiting(CheckName::EVIDENCE, awaited).with_notes(vec![remedy])
}

/// The newest recorded evidence that fits.
pub(super) fn recorded(input: &CheckInput, facts: &Facts) -> Option<RunEvidence> {
    facts.lines().rev().find_map(|entry| fitting(input, entry))
}

fn fitting(input: &CheckInput, entry: &Entry) -> Option<RunEvidence> {
    match &entry.event {
        Event::Evidence { run, evidence } if mismatch(input, evidence).is_none() => {
            Some(RunEvidence {
                run: *run,
                evidence: evidence.clone(),
            })
        }
        _ => None,
    }
}

fn link_to(found: &RunEvidence, pull_url: &str) -> Option<Note> {
    if found.run == LOCAL_RUN {
        return None;
    }
    let (repository, _) = pull_url.rsplit_once("/pull/")?;
    let title = if found.evidence.ui.is_some() {
        "The prove run, whose artifact holds the screenshot report"
    } else {
        "The prove run"
    };
    Some(Note::Link {
        title: title.into(),
        url: format!("{repository}/actions/runs/{}", found.run),
    })
}

fn not_started(input: &CheckInput) -> CheckResult {
    let workflow = &input.policy.settings.prove.workflow;
    let awaited = format!("a push, since `{workflow}` has not run on this commit");
    let text = "The prove workflow starts at a push. So it has no run on a commit from before \
                Yoke came, on one marked `[skip ci]`, or while there is a merge conflict.";
    let why = Note::Text { text: text.into() };
    CheckResult::waiting(CheckName::EVIDENCE, awaited).with_notes(vec![why])
}

/// The workflow's runs on `head`, newest first; `None` on a forge that has no workflows.
fn runs_on(gate: &Gate, workflow: &str, head: &CommitSha) -> Result<Option<Vec<WorkflowRun>>> {
    let Some(mut runs) = gate.forge.workflow_runs(workflow, head)? else {
        return Ok(None);
    };
    // The list comes from an index that can lag: it may lack the event's run, or its last attempt.
    if let Some(named) = gate.named_run {
        let has_ended = matches!(gate.evidence, EvidenceSource::NewRun);
        let is_listed = runs.iter().any(|run| {
            run.id == named.id
                && Some(run.updated_at) >= named.updated_at
                && (run.conclusion.is_some() || !has_ended)
        });
        if !is_listed && let Some(run) = gate.forge.workflow_run(named.id, workflow, head)? {
            runs.retain(|listed| listed.id != run.id);
            runs.push(run);
            runs.sort_by_key(|run| Reverse(run.id));
        }
    }
    Ok(Some(runs))
}

fn search_runs(gate: &Gate, input: &CheckInput, facts: &Facts) -> Result<Search> {
    let prove = &input.policy.settings.prove;
    if !input.policy.source.has(&prove.path())? {
        return Ok(Search::NoSource);
    }
    let Some(mut runs) = runs_on(gate, &prove.workflow, &facts.pull.head)? else {
        return Ok(Search::NoSource);
    };
    // A run that anything else started may have used another version of the workflow.
    runs.retain(|run| run.for_pull_request && run.branch == input.proposal.branch);

    let mut first_refusal = None;
    let ended = runs.iter().filter(|run| run.conclusion.is_some());
    for run in ended.take(MAX_RUNS) {
        if let Some(known) = recorded_since(input, facts, run) {
            return Ok(Search::Found(known));
        }
        // It ran no job, so it has no artifact to ask for.
        if run.conclusion == Some(RunConclusion::Skipped) {
            continue;
        }
        let Some(files) = gate.forge.artifact(run.id, ARTIFACT)? else {
            continue;
        };
        match accept(input, &files) {
            Ok(first) => {
                let ended = runs.iter().filter(|run| run.conclusion.is_some());
                let ended: Vec<_> = ended.take(MAX_RUNS).map(|run| run.id).collect();
                let evidence = super::shards::complete(gate.forge, input, &ended, first)?;
                return Ok(Search::Found(RunEvidence {
                    run: run.id,
                    evidence: Box::new(evidence),
                }));
            }
            Err(why) => {
                tracing::info!(run = run.id, "refused the evidence of a prove run");
                first_refusal.get_or_insert(format!(
                    "the evidence of prove run {} was refused: {why:#}. Re-run that job, or push again.",
                    run.id
                ));
            }
        }
    }
    if runs.iter().any(|run| run.conclusion.is_none()) {
        return Ok(Search::Awaited("the prove job's evidence".into()));
    }
    Ok(match first_refusal {
        Some(why) => Search::Missing(why),
        None => without_evidence(&runs),
    })
}

fn accept(input: &CheckInput, artifact: &BTreeMap<String, Vec<u8>>) -> Result<Evidence> {
    let bytes = artifact.get(FILE);
    let evidence = parse(bytes.with_context(|| format!("it has no {FILE}"))?)?;
    if let Some(why) = mismatch(input, &evidence) {
        bail!(why);
    }
    Ok(evidence)
}

/// What the record holds of `run`, unless it has been run again since.
fn recorded_since(input: &CheckInput, facts: &Facts, run: &WorkflowRun) -> Option<RunEvidence> {
    for entry in facts.lines().rev() {
        if entry.at <= run.updated_at {
            break;
        }
        if let Some(found) = fitting(input, entry)
            && found.run == run.id
        {
            return Some(found);
        }
    }
    None
}

/// What it means that all of `runs` have ended without evidence.
fn without_evidence(runs: &[WorkflowRun]) -> Search {
    for run in runs {
        let url = &run.url;
        match &run.conclusion {
            // As on Copilot's pull requests, and on a newcomer's fork.
            Some(RunConclusion::ActionRequired) => {
                return Search::Awaited(format!(
                    "a maintainer to let the tests start, with \"Approve and run workflows\" at {url}"
                ));
            }
            Some(RunConclusion::Other(conclusion)) => {
                return Search::Missing(format!(
                    "the prove run ended ({conclusion}) without evidence. Read its log and re-run it at {url}"
                ));
            }
            Some(RunConclusion::Success | RunConclusion::Skipped) | None => {}
        }
    }
    // Running a skipped one again would only skip it again.
    match runs
        .iter()
        .rfind(|run| run.conclusion == Some(RunConclusion::Success))
    {
        Some(oldest) => Search::Missing(format!(
            "the prove run left no evidence, or it has expired. Re-run it at {}",
            oldest.url
        )),
        None => Search::NotStarted,
    }
}

/// The prove job masks its output too, but this copy goes into the repository.
fn masked(evidence: &Evidence, scanner: &Scanner) -> Result<Evidence> {
    let mut value = serde_json::to_value(evidence)?;
    mask_strings(&mut value, scanner);
    Ok(serde_json::from_value(value)?)
}

fn mask_strings(value: &mut Value, scanner: &Scanner) {
    match value {
        Value::String(text) => *text = scanner.mask(text),
        Value::Array(items) => {
            for item in items {
                mask_strings(item, scanner);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                mask_strings(field, scanner);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
