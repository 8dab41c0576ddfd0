//! Checks an installation, and gives each problem with its remedy. It changes nothing.

mod branches;
mod forge;
mod workflows;

use crate::setup::workflows::Workflow;
use anyhow::Result;
use std::collections::BTreeMap;
use yoke_core::change::{Repo, Snapshot};
use yoke_core::domain::text::count;
use yoke_core::domain::{CheckResult, Finding, Note, Report};
use yoke_core::input::{self, InputError};
use yoke_core::policy::council::CHAIR;
use yoke_core::policy::gate::Mode;
use yoke_core::policy::{Policy, SETTINGS};
use yoke_council::provider::Models;
use yoke_plans::work::Work;

/// Reads the work tree's files. `repository` is `OWNER/NAME`, in place of `origin`'s.
pub(crate) fn examine(repo: &Repo, repository: Option<&str>) -> Result<Report> {
    let files = Snapshot::of_folder(repo.root()?);
    let policy = Policy::load_leniently(&files)?;
    let (found, unreadable) = match Workflow::all(&files) {
        Ok(found) => (found, None),
        Err(error) => (
            Vec::new(),
            Some(broken("doctor/workflow", &error.downcast()?)),
        ),
    };
    let mut sections = vec![attempt("settings", settings(&files, &policy))];
    match unreadable {
        Some(finding) => sections.push(CheckResult::ran("workflows", vec![finding])),
        None => sections.extend(workflows::examine(&found, &policy)),
    }
    sections.extend(forge::examine(repo, repository, &policy, &found));
    sections.push(attempt("model", model(&policy)));
    Ok(Report::of(sections))
}

fn attempt(name: &str, section: Result<CheckResult>) -> CheckResult {
    section.unwrap_or_else(|error| CheckResult::could_not_run(name, format!("{error:#}")))
}

/// A section that ran, with a line on what is the case.
fn seen(name: &str, text: impl Into<String>, findings: Vec<Finding>) -> CheckResult {
    CheckResult::ran(name, findings).with_notes(vec![Note::Text { text: text.into() }])
}

fn broken(rule: &str, error: &InputError) -> Finding {
    let mut finding = Finding::error(rule, &error.problem).in_file(&error.path);
    finding.line = error.line;
    finding
}

fn settings(files: &Snapshot, policy: &Policy) -> Result<CheckResult> {
    let work = Work::load(files, policy)?;
    let errors = policy
        .broken
        .iter()
        .chain(work.flaws.iter().map(|flaw| &flaw.error));
    let mut findings: Vec<_> = errors
        .map(|error| broken("doctor/settings", error))
        .collect();
    let misnamed = |path: &String| {
        path != SETTINGS
            && [SETTINGS, ".yoke/gate.yml", ".yoke/gate.json"].contains(&&*path.to_lowercase())
    };
    for path in files
        .list(".yoke")?
        .iter()
        .map(|name| format!(".yoke/{name}"))
        .filter(misnamed)
    {
        findings.push(
            Finding::error(
                "doctor/settings",
                format!("the gate does not read this file; name it {SETTINGS}"),
            )
            .in_file(path),
        );
    }
    if policy.settings.mode == Mode::Advisory {
        let message = "`mode` is `advisory`, so nothing is blocked; set it to `enforce` when the verdicts suit you";
        findings.push(Finding::warning("doctor/advisory", message).in_file(SETTINGS));
    }
    let commands: Vec<_> = policy
        .tests
        .stacks
        .iter()
        .map(|stack| format!("`{}`", stack.binding.test_command))
        .collect();
    let tests = if commands.is_empty() {
        "no test stack (`yoke tdd init` adds one)".to_owned()
    } else {
        format!("tests run with {}", commands.join(", "))
    };
    Ok(seen(
        "settings",
        format!("{tests}; {}", count(work.items.len(), "work item")),
        findings,
    ))
}

/// Asks each distinct model of the council for a few tokens.
fn model(policy: &Policy) -> Result<CheckResult> {
    // The gate runs no local program, so one may be named only for this machine's own commands.
    let models = Models::from_env(input::variable_value("YOKE_MODEL").is_some())?;
    let members = policy
        .council
        .members()
        .filter(|member| !member.judges_evidence());
    let mut distinct = BTreeMap::new();
    let chair = policy
        .settings
        .council
        .models
        .contains_key(CHAIR)
        .then_some(CHAIR);
    for seat in members.map(|member| member.id.as_str()).chain(chair) {
        match models.for_seat(seat, &policy.settings.council) {
            Ok(model) => distinct.extend(model.map(|model| (model.name(), model))),
            Err(error) => {
                return Ok(CheckResult::ran(
                    "model",
                    vec![Finding::error("doctor/model", format!("{error:#}"))],
                ));
            }
        }
    }
    if distinct.is_empty() {
        return Ok(CheckResult::not_run(
            "model",
            "none is set up here; to try one, set YOKE_MODEL and its key",
        ));
    }
    let silent = distinct.iter().filter_map(|(name, model)| {
        let error = model.ping().err()?;
        Some(Finding::error(
            "doctor/model",
            format!("`{name}` does not answer: {error:#}"),
        ))
    });
    let names: Vec<_> = distinct.keys().map(|name| format!("`{name}`")).collect();
    Ok(seen(
        "model",
        format!("asked {}", names.join(", ")),
        silent.collect(),
    ))
}
