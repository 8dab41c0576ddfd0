//! Finds the evidence for a change: in the record, else in the prove workflow's runs on its head.

use crate::decide::facts::Facts;
use crate::{EvidenceSource, Gate};
use anyhow::{Context, Result, bail};
use serde_json::Value;
use std::collections::BTreeMap;
use yoke_checks::CheckInput;
use yoke_checks::evidence::{mismatch, needed, parse};
use yoke_core::domain::evidence::{ARTIFACT, FILE};
use yoke_core::domain::{CheckName, CheckResult, Evidence, Note};
use yoke_forge::{Forge, RunConclusion, WorkflowRun};
use yoke_plans::trail::{Entry, Event};
use yoke_secrets::Scanner;

/// Edits of the title or text start runs that upload nothing; this many runs are searched.
const MAX_RUNS: usize = 30;
/// In the record, the run of evidence that no workflow made.
const LOCAL_RUN: u64 = 0;

/// Evidence that fits the change, and the workflow run that made it.
#[derive(PartialEq)]
pub(super) struct RunEvidence {
    pub run: u64,
    evidence: Box<Evidence>,
}

enum Search {
    Found(RunEvidence),
    /// There is no prove workflow, so the proof reads "not run".
    NoSource,
    StillRunning,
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
            Some(why) => Search::Missing(why),
            None => Search::Found(RunEvidence {
                run: LOCAL_RUN,
                evidence: evidence.clone(),
            }),
        },
        EvidenceSource::Recorded if recorded.is_some() => Search::NoSource,
        EvidenceSource::Recorded | EvidenceSource::NewRun => {
            match search_runs(gate.forge, input, facts) {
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
        (Search::NoSource, None) => return Ok(None),
        (Search::StillRunning, None) => {
            let awaited = "the prove job's evidence";
            return Ok(Some(CheckResult::waiting(CheckName::EVIDENCE, awaited)));
        }
        (Search::Missing(why), None) => {
            return Ok(Some(CheckResult::could_not_run(CheckName::EVIDENCE, why)));
        }
    };
    tracing::debug!(run = found.run, "using the evidence of a prove run");
    let link = link_to(&found, &facts.pull.url);
    input.evidence = Some(*found.evidence);
    Ok(link.map(|link| CheckResult::ran(CheckName::EVIDENCE, Vec::new()).with_notes(vec![link])))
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

fn search_runs(forge: &dyn Forge, input: &CheckInput, facts: &Facts) -> Result<Search> {
    let prove = &input.policy.settings.prove;
    if !input.policy.source.has(&prove.path())? {
        return Ok(Search::NoSource);
    }
    let Some(mut runs) = forge.workflow_runs(&prove.workflow, &facts.pull.head)? else {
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
        let Some(files) = forge.artifact(run.id, ARTIFACT)? else {
            continue;
        };
        match accept(input, &files) {
            Ok(evidence) => {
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
        return Ok(Search::StillRunning);
    }
    let why = first_refusal.unwrap_or_else(|| remedy(&prove.workflow, &runs));
    Ok(Search::Missing(why))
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

/// What to do when all of `runs` have ended without evidence.
fn remedy(workflow: &str, runs: &[WorkflowRun]) -> String {
    for run in runs {
        let url = &run.url;
        match &run.conclusion {
            Some(RunConclusion::ActionRequired) => {
                return format!(
                    "the prove run needs a maintainer's permission to start. Give it at {url}"
                );
            }
            Some(RunConclusion::Other(conclusion)) => {
                return format!(
                    "the prove run ended ({conclusion}) without evidence. Read its log and re-run it at {url}"
                );
            }
            Some(RunConclusion::Success | RunConclusion::Skipped) | None => {}
        }
    }
    match runs.last() {
        Some(oldest) => format!(
            "the prove run left no evidence, or it has expired. Re-run it at {}",
            oldest.url
        ),
        None => format!(
            "`{workflow}` has not run on this commit. It does not run while there is a merge conflict: resolve any, or push again."
        ),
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
