//! `yoke action`: the runner's environment in; the log, the job summary and the outputs out.

use super::common::{Exit, say, tell};
use super::gate::{print, verdict_exit};
use anyhow::{Context, Result};
use std::io::Write;
use std::path::{Path, PathBuf};
use yoke_core::domain::text::{one_line, printable};
use yoke_core::input::{self, variable_value};
use yoke_core::output::{Format, summary, workflow};
use yoke_council::provider::Models;
use yoke_forge::github::Trigger;
use yoke_forge::{ForgeKind, Settings};
use yoke_gate::{Gate, Reconciled};

/// GitHub caps payloads at 25 MB.
const MAX_PAYLOAD: usize = 32 << 20;
/// A runner drops a job summary over 1 MiB, and each pull request's takes up to 64 KiB.
const MAX_SUMMARIES: usize = 15;
const REPORT: &str = "yoke-report.json";

/// The GitHub Action's entry point: reconcile what the workflow's event is about
#[derive(clap::Args)]
#[command(
    after_help = "Reads GITHUB_EVENT_NAME, GITHUB_EVENT_PATH, GITHUB_REPOSITORY and the action's inputs.

Example, in a workflow:
  - uses: org/yoke-action@v1"
)]
pub(super) struct Args {}

pub(super) fn run(_: Args) -> Result<Exit> {
    let trigger = trigger()?;
    let results = match &trigger {
        Trigger::Nothing(why) => {
            say(&printable(&format!("Nothing to do: {why}.\n")))?;
            Vec::new()
        }
        trigger => {
            let (forge, models) = (
                yoke_forge::connect(
                    ForgeKind::GitHub,
                    &required("GITHUB_REPOSITORY")?,
                    Settings::ENVIRONMENT,
                )?,
                Models::from_env(false),
            );
            yoke_gate::run_trigger(&Gate::new(&*forge, &models), trigger)?
        }
    };
    let mut exit = Exit::Passed;
    let mut all = Vec::new();
    for result in results {
        match result {
            Ok(done) => all.push(done),
            Err(error) => {
                tell(&printable(&format!("error: {error:#}\n")));
                exit = Exit::CouldNotRun;
            }
        }
    }
    for done in &all {
        print(done, Format::Text)?;
        if done.read_only
            && let Some(decision) = &done.decision
        {
            say(&workflow::annotations(&decision.report))?;
            exit = exit.max(verdict_exit(done));
        }
    }
    job_summary(&all)?;
    // A sweep is about no pull request in particular.
    let is_sweep = matches!(
        trigger,
        Trigger::Sweep | Trigger::CatchUp | Trigger::Push { .. }
    );
    outputs(if is_sweep { None } else { all.last() })?;
    Ok(exit)
}

fn required(name: &str) -> Result<String> {
    variable_value(name).with_context(|| {
        format!(
            "{name} is not set. `yoke action` runs in a GitHub workflow; elsewhere, use `yoke gate`"
        )
    })
}

fn trigger() -> Result<Trigger> {
    let (event, path) = (
        required("GITHUB_EVENT_NAME")?,
        required("GITHUB_EVENT_PATH")?,
    );
    let bytes = input::read_file(&path, Path::new(&path), MAX_PAYLOAD)?
        .with_context(|| format!("{path}, the event's payload, does not exist"))?;
    Trigger::of(&event, &input::json(&path, &input::text(&path, &bytes)?)?)
}

fn job_summary(all: &[Reconciled]) -> Result<()> {
    let pages: String = all.iter().filter_map(page).take(MAX_SUMMARIES).collect();
    append("GITHUB_STEP_SUMMARY", &pages)
}

fn page(done: &Reconciled) -> Option<String> {
    let comment = summary::comment(done.decision.as_ref()?);
    let unposted = if done.read_only {
        "The token is read-only, so this verdict is shown here and nowhere else.\n\n"
    } else {
        ""
    };
    Some(format!(
        "{comment}\nPull request {}. {unposted}\n\n",
        done.number
    ))
}

fn outputs(done: Option<&Reconciled>) -> Result<()> {
    let Some((decision, number)) =
        done.and_then(|done| Some((done.decision.as_ref()?, done.number)))
    else {
        return append("GITHUB_OUTPUT", "verdict=none\n");
    };
    let workspace = variable_value("GITHUB_WORKSPACE")
        .map_or_else(std::env::current_dir, |folder| Ok(PathBuf::from(folder)))?;
    let report = workspace.join(REPORT);
    input::write_atomic(
        &report,
        input::json_pretty(&summary::json(decision, number))?,
    )?;
    // Later steps run outside the container, where the workspace has another path.
    let report = report
        .strip_prefix("/github/workspace")
        .unwrap_or(&report)
        .display()
        .to_string();
    let task = decision.report.task.clone().unwrap_or_default();
    let outputs = [
        ("verdict", summary::verdict(decision).to_string()),
        ("task", task),
        ("report", report),
        ("mergeable", decision.state.is_green().to_string()),
    ];
    append(
        "GITHUB_OUTPUT",
        &outputs
            .map(|(name, value)| format!("{name}={}\n", one_line(&value)))
            .concat(),
    )
}

/// Adds to the runner's file that `variable` names, if there is one.
fn append(variable: &str, text: &str) -> Result<()> {
    let Some(path) = variable_value(variable) else {
        return Ok(());
    };
    let file = std::fs::OpenOptions::new()
        .append(true)
        .create(true)
        .open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {variable} ({path})"))
}
