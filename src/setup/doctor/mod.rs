//! Checks an installation, and gives each problem with its remedy. It changes nothing.

mod action;
mod branches;
mod forge;
mod gitea;
mod workflows;

use crate::setup::workflow_file::Workflow;
use anyhow::Result;
use std::collections::BTreeMap;
use yoke_core::change::{Repo, Snapshot};
use yoke_core::domain::text::count;
use yoke_core::domain::{CheckResult, Finding, Message, Note, Report};
use yoke_core::input::{self, InputError};
use yoke_core::policy::council::CHAIR;
use yoke_core::policy::{Policy, SETTINGS};
use yoke_core::rules::Rule;
use yoke_core::{message, rules};
use yoke_council::provider::Models;
use yoke_forge::ForgeKind;
use yoke_plans::work::Work;

/// Reads the work tree's files. `repository` is `OWNER/NAME`, in place of `origin`'s.
pub(crate) fn examine(repo: &Repo, kind: ForgeKind, repository: Option<&str>) -> Result<Report> {
    let files = Snapshot::of_folder(repo.root()?);
    let policy =
        super::settings::with_loader(repo, |loader| Policy::load_leniently(&files, loader))?;
    let mut checks = vec![attempt("settings", settings(&files, &policy))];
    let mut found = Vec::new();
    let folder = match kind {
        ForgeKind::GitHub => super::workflows::FOLDER,
        ForgeKind::Gitea => super::gitea::workflow_folder(&files)?,
    };
    match Workflow::all(&files, folder) {
        Ok(all) => {
            found = all;
            match kind {
                ForgeKind::GitHub => checks.extend(workflows::examine(&found, &policy)?),
                ForgeKind::Gitea => checks.push(gitea::workflow(&found, &policy)),
            }
            checks.extend(action::examine(&found));
        }
        Err(error) => {
            let finding = broken(rules::DOCTOR_WORKFLOW, &error.downcast()?);
            checks.push(CheckResult::ran("workflows", vec![finding]));
        }
    }
    checks.extend(forge::examine(repo, kind, repository, &policy, &found));
    checks.push(attempt("model", model(&policy)));
    Ok(Report::of(checks))
}

fn attempt(name: &str, result: Result<CheckResult>) -> CheckResult {
    result.unwrap_or_else(|error| CheckResult::could_not_run(name, format!("{error:#}")))
}

/// A check that ran, with a line on what is the case.
fn checked(name: &str, text: impl Into<String>, findings: Vec<Finding>) -> CheckResult {
    CheckResult::ran(name, findings).with_notes(vec![Note::Text { text: text.into() }])
}

fn broken(rule: Rule, error: &InputError) -> Finding {
    let mut finding = Finding::new(rule, quoting(&error.problem)).in_file(&error.path);
    finding.line = error.line;
    finding
}

/// An error from elsewhere, whose words are all that identifies it.
fn quoting(error: impl std::fmt::Display) -> Message {
    message!("doctor-error", "{error}", error = format!("{error:#}"))
}

fn settings(files: &Snapshot, policy: &Policy) -> Result<CheckResult> {
    let work = Work::load(files, policy)?;
    let errors = policy
        .broken
        .iter()
        .chain(&policy.owners.problems)
        .chain(work.flaws.iter().map(|flaw| &flaw.error));
    let mut findings: Vec<_> = errors
        .map(|error| broken(rules::DOCTOR_SETTINGS, error))
        .collect();
    for name in files.list(".yoke")? {
        let path = format!(".yoke/{name}");
        let looks_like_settings = matches!(
            name.to_lowercase().as_str(),
            "gate.yaml" | "gate.yml" | "gate.json"
        );
        if looks_like_settings && path != SETTINGS {
            let message = message!(
                "doctor-misnamed",
                "the gate does not read this file; name it {right}",
                right = SETTINGS
            );
            findings.push(Finding::new(rules::DOCTOR_SETTINGS, message).in_file(path));
        }
    }
    if let Some((extended, why)) = policy.unread() {
        let problem = format!("`extends: {}` was not read: {why}", extended.name);
        let finding = Finding::new(rules::DOCTOR_SETTINGS, quoting(problem)).in_file(SETTINGS);
        // The gate's token may well read what this one cannot.
        findings.push(match extended.file {
            Some(_) => finding,
            None => finding.with_severity(yoke_core::domain::Severity::Warning),
        });
    }
    if policy.blocks_nothing() {
        let message = message!(
            "doctor-advisory",
            "`mode` is `advisory`, so nothing is blocked; set it to `enforce` when the verdicts suit you"
        );
        findings.push(Finding::new(rules::DOCTOR_ADVISORY, message).in_file(SETTINGS));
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
    Ok(checked(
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
        match models.for_member(seat, &policy.settings.council) {
            Ok(model) => distinct.extend(model.map(|model| (model.name(), model))),
            Err(error) => {
                return Ok(CheckResult::ran(
                    "model",
                    vec![Finding::new(rules::DOCTOR_MODEL, quoting(error))],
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
    let mut findings = Vec::new();
    for (name, model) in &distinct {
        if let Err(error) = model.ping() {
            let message = message!(
                "doctor-model-silent",
                "`{name}` does not answer: {error}",
                name,
                error = format!("{error:#}")
            );
            findings.push(Finding::new(rules::DOCTOR_MODEL, message));
        }
    }
    let names: Vec<_> = distinct.keys().map(|name| format!("`{name}`")).collect();
    Ok(checked(
        "model",
        format!("asked {}", names.join(", ")),
        findings,
    ))
}
