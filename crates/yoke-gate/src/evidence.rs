//! Finds the evidence for a change: in the record, else in the prove workflow's runs on its head.

use super::decide::facts::Facts;
use super::{EvidenceSource, Gate};
use anyhow::Result;
use serde_json::Value;
use yoke_checks::CheckInput;
use yoke_core::domain::evidence::{ARTIFACT, FILE};
use yoke_core::domain::{CheckResult, Evidence, Note};
use yoke_forge::WorkflowRun;
use yoke_plans::trail::Event;
use yoke_secrets::Scanner;

pub(crate) const SECTION: &str = "evidence";
/// Edits of the title or text start runs that upload nothing; this many runs are searched.
const MAX_RUNS: usize = 30;

enum Search {
    Found(u64, Box<Evidence>),
    /// There is no prove workflow, so the proof reads "not run".
    NoSource,
    Live,
    Missing(String),
}

/// Puts the evidence into `case` and, if it is new, into `facts`. Gives a section if there is more to say.
pub(crate) fn gather(
    gate: &Gate,
    case: &mut CheckInput,
    facts: &mut Facts,
    scanner: &Scanner,
) -> Result<Option<CheckResult>> {
    if !yoke_checks::evidence::needed(case) {
        return Ok(None);
    }
    let recorded = recorded(case, facts);
    let search = match (&gate.evidence, &recorded) {
        (EvidenceSource::Given(given), _) => yoke_checks::evidence::mismatch(case, given)
            .map_or_else(|| Search::Found(0, given.clone()), Search::Missing),
        (EvidenceSource::Recorded, Some(_)) => Search::NoSource,
        _ => {
            search(gate, case, facts).unwrap_or_else(|error| Search::Missing(format!("{error:#}")))
        }
    };
    let (run, evidence) = match (search, recorded) {
        (Search::Found(run, found), recorded) => {
            let found = (run, masked(&found, scanner)?);
            if recorded.as_ref() != Some(&found) {
                facts.remember(facts.entry(Event::Evidence {
                    run,
                    evidence: Box::new(found.1.clone()),
                }));
            }
            found
        }
        (_, Some(recorded)) => recorded,
        (Search::NoSource, None) => return Ok(None),
        (Search::Live, None) => {
            return Ok(Some(CheckResult::waiting(
                SECTION,
                "the prove job's evidence",
            )));
        }
        (Search::Missing(why), None) => return Ok(Some(CheckResult::could_not_run(SECTION, why))),
    };
    let title = if evidence.ui.is_some() {
        "The prove run, whose artifact holds the screenshot report"
    } else {
        "The prove run"
    };
    case.evidence = Some(evidence);
    let repository = facts.pull.url.rsplit_once("/pull/").filter(|_| run > 0);
    let link = repository.map(|(repository, _)| Note::Link {
        title: title.into(),
        url: format!("{repository}/actions/runs/{run}"),
    });
    Ok(link.map(|link| CheckResult::ran(SECTION, Vec::new()).with_notes(vec![link])))
}

/// The newest recorded evidence that fits, and its run.
pub(crate) fn recorded(case: &CheckInput, facts: &Facts) -> Option<(u64, Evidence)> {
    facts.lines().rev().find_map(|entry| match &entry.event {
        Event::Evidence { run, evidence }
            if yoke_checks::evidence::mismatch(case, evidence).is_none() =>
        {
            Some((*run, (**evidence).clone()))
        }
        _ => None,
    })
}

fn search(gate: &Gate, case: &CheckInput, facts: &Facts) -> Result<Search> {
    let prove = &case.policy.settings.prove;
    if !case.policy.source.exists(&prove.path()) {
        return Ok(Search::NoSource);
    }
    let Some(mut runs) = gate
        .forge
        .workflow_runs(&prove.workflow, &facts.pull.head)?
    else {
        return Ok(Search::NoSource);
    };
    // A run that anything else started may have used another version of the workflow.
    runs.retain(|run| run.event == "pull_request" && run.branch == case.proposal.branch);
    let mut refusal = None;
    for run in runs
        .iter()
        .filter(|run| run.conclusion.is_some())
        .take(MAX_RUNS)
    {
        if let Some(known) = recorded_since(case, facts, run) {
            return Ok(Search::Found(run.id, known));
        }
        let Some(files) = gate.forge.artifact(run.id, ARTIFACT)? else {
            continue;
        };
        let parsed = files.get(FILE).map_or_else(
            || Err(anyhow::anyhow!("it has no {FILE}")),
            |bytes| yoke_checks::evidence::parse(bytes),
        );
        let why = match parsed {
            Ok(evidence) => match yoke_checks::evidence::mismatch(case, &evidence) {
                None => return Ok(Search::Found(run.id, Box::new(evidence))),
                Some(why) => why,
            },
            Err(error) => format!("{error:#}"),
        };
        refusal.get_or_insert(format!(
            "the evidence of prove run {} was refused: {why}. Re-run that job, or push again.",
            run.id
        ));
    }
    if runs.iter().any(|run| run.conclusion.is_none()) {
        return Ok(Search::Live);
    }
    Ok(Search::Missing(
        refusal.unwrap_or_else(|| remedy(&prove.workflow, &runs)),
    ))
}

/// What the record holds of `run`, unless it has been run again since.
fn recorded_since(case: &CheckInput, facts: &Facts, run: &WorkflowRun) -> Option<Box<Evidence>> {
    facts
        .lines()
        .rev()
        .take_while(|entry| entry.at > run.updated_at)
        .find_map(|entry| match &entry.event {
            Event::Evidence { run: id, evidence } if *id == run.id => {
                yoke_checks::evidence::mismatch(case, evidence)
                    .is_none()
                    .then(|| evidence.clone())
            }
            _ => None,
        })
}

fn remedy(workflow: &str, runs: &[WorkflowRun]) -> String {
    let troubled = runs
        .iter()
        .find(|run| !matches!(run.conclusion.as_deref(), Some("success" | "skipped")));
    match troubled
        .or(runs.last())
        .map(|run| (run.conclusion.as_deref().unwrap_or_default(), &run.url))
    {
        None => format!(
            "`{workflow}` has not run on this commit. It does not run while there is a merge conflict: resolve any, or push again."
        ),
        Some(("action_required", url)) => {
            format!("the prove run needs a maintainer's permission to start. Give it at {url}")
        }
        Some(("success" | "skipped", url)) => {
            format!("the prove run left no evidence, or it has expired. Re-run it at {url}")
        }
        Some((conclusion, url)) => {
            format!(
                "the prove run ended ({conclusion}) without evidence. Read its log and re-run it at {url}"
            )
        }
    }
}

/// The prove job masks its output too, but this copy goes into the repository.
fn masked(evidence: &Evidence, scanner: &Scanner) -> Result<Evidence> {
    fn mask(value: &mut Value, scanner: &Scanner) {
        match value {
            Value::String(text) => *text = scanner.mask(text),
            Value::Array(items) => items.iter_mut().for_each(|item| mask(item, scanner)),
            Value::Object(fields) => fields.values_mut().for_each(|field| mask(field, scanner)),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(evidence)?;
    mask(&mut value, scanner);
    Ok(serde_json::from_value(value)?)
}
