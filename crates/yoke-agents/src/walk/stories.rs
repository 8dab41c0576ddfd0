//! The story loop: walks the PRD unattended, and keeps `.yoke/loop-status.json` as `@hecer/yoke` does.

use super::{FinalDecision, Goal, Tally, Walk, WalkState, Walked, lock};
use crate::deliver::{self, Agents, Delivery, Ending, Lander, Outcome, journal};
use crate::project::{PAUSE, Project, STATUS};
use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use yoke_core::change::Snapshot;
use yoke_core::input;
use yoke_plans::source::prd::config::Config;
use yoke_plans::source::prd::{self, CONFIG, Prd};
use yoke_plans::work::{Source, some_of};

/// Is given each status as it is written, with `"type": "status"` added.
pub type OnStatus<'a> = &'a dyn Fn(&serde_json::Value);

/// The state in the status file while a walk has not ended.
const RUNNING: &str = "running";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StatusFile<'a> {
    state: &'a str,
    iteration: usize,
    progress: StatusProgress,
    percent: usize,
    started_at: String,
    updated_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    story: Option<&'a String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

#[derive(Serialize)]
struct StatusProgress {
    passed: usize,
    total: usize,
}

/// What is read of the status file, which the other program may have written.
#[derive(Deserialize)]
struct LastStatus {
    state: String,
    reason: Option<String>,
}

impl<'a> StatusFile<'a> {
    fn new(state: &'a str, tally: &'a Tally, started: Timestamp) -> Self {
        Self {
            state,
            iteration: tally.started,
            progress: StatusProgress {
                passed: tally.done,
                total: tally.total,
            },
            percent: (tally.done * 100).checked_div(tally.total).unwrap_or(0),
            started_at: format!("{started:.3}"),
            updated_at: format!("{:.3}", Timestamp::now()),
            story: tally.running.first(),
            reason: None,
        }
    }

    fn write(&self, project: &Project, on_status: OnStatus) -> Result<()> {
        let mut event = serde_json::to_value(self)?;
        event["type"] = "status".into();
        on_status(&event);
        input::write_atomic(&project.root.join(STATUS), input::json_pretty(self)?)
    }
}

/// Fails unless the loop is on and has a PRD that can be read.
pub fn require(project: &Project, config: &Config) -> Result<()> {
    if !config.story_loop.enabled {
        bail!("the loop is off, since it merges without asking; turn it on with `yoke loop on`");
    }
    if !project.files().has(prd::PATH)? {
        bail!(
            "there is no {}; write one with `yoke prd draft --idea TEXT`, and commit it",
            prd::PATH
        );
    }
    Ok(())
}

pub fn run(
    project: &Project,
    agents: &Agents,
    parallel: usize,
    max: usize,
    watch: &dyn Fn(&Tally),
    on_status: OnStatus,
) -> Result<Walked> {
    let started = Timestamp::now();
    let goal = Goal::All(Source::Prd);
    let mut walked = match obstacle(project)? {
        Some(reason) => Walked {
            state: WalkState::Blocked,
            tally: goal.tally(&project.present()?.work),
            left: BTreeMap::from([("The loop".to_owned(), reason)]),
        },
        None => Walk {
            project,
            agents,
            goal,
            parallel,
            max,
            final_gate: &unattended,
            watch: &|tally| {
                // The last write reports a failure; one on the way is no reason to stop the work.
                drop(StatusFile::new(RUNNING, tally, started).write(project, on_status));
                watch(tally);
            },
        }
        .run()?,
    };
    if walked.state == WalkState::Complete {
        let (present, completion) = (project.present()?, &agents.runner.config().completion);
        if let Some(finding) =
            deliver::run_setting(&present, present.policy_commit, completion, "")?
        {
            let reason = format!(
                "is not complete: {} {}",
                finding.message,
                finding.detail.unwrap_or_default()
            );
            walked.left.insert("The PRD".into(), reason);
            walked.state = WalkState::Blocked;
        }
    }
    let mut status = StatusFile::new(walked.state.into(), &walked.tally, started);
    if walked.state == WalkState::Blocked {
        let first = walked.left.iter().take(10);
        let reasons: Vec<_> = first.map(|(id, reason)| format!("{id} {reason}")).collect();
        status.reason = Some(reasons.join("; "));
    }
    status.write(project, on_status)?;
    Ok(walked)
}

fn unattended(_: &Delivery, outcome: &Outcome) -> Result<FinalDecision> {
    Ok(match &outcome.ending {
        Ending::Passed { needs_human: None } => FinalDecision::Land(Lander::Unattended),
        Ending::Passed {
            needs_human: Some(reason),
        } => FinalDecision::Wait(reason.clone()),
        other => FinalDecision::Wait(other.headline()),
    })
}

/// Why the loop cannot begin. It completes "The loop …".
fn obstacle(project: &Project) -> Result<Option<String>> {
    let mut dirty = project.uncommitted_paths()?;
    // `yoke loop on` edits the settings, and they are read from disk.
    dirty.retain(|path| path != CONFIG);
    if !dirty.is_empty() {
        return Ok(Some(format!(
            "needs a clean work tree to merge into; commit or stash {}",
            some_of(&dirty)
        )));
    }
    let present = project.present()?;
    if let Some(flaw) = present
        .work
        .flaws
        .iter()
        .find(|flaw| flaw.hides && flaw.error.path == prd::PATH)
    {
        return Ok(Some(format!("cannot read the PRD: {}", flaw.error)));
    }
    if present
        .work
        .items
        .iter()
        .any(|item| item.source == Source::Prd)
    {
        return Ok(None);
    }
    Ok(Some(format!(
        "has no stories on `{}`; write some with `yoke prd draft --idea TEXT`, and commit them",
        project.base
    )))
}

/// Sets `loop.enabled` in the settings under `root`.
pub fn switch(root: &Path, enabled: bool) -> Result<()> {
    for (path, bytes) in Config::set_loop_enabled(&Snapshot::of_folder(root), enabled)? {
        input::write_atomic(&root.join(path), bytes)?;
    }
    Ok(())
}

/// Asks the walk to start nothing more. Says whether one is running; if not, the next one stops at once.
pub fn pause(project: &Project) -> Result<bool> {
    project.prepare()?;
    input::write_atomic(&project.root.join(PAUSE), "")?;
    Ok(lock::holder(project)?.is_some())
}

/// Where the loop stands, as pairs of a label and its value.
pub fn status(root: &Path) -> Result<Vec<(String, String)>> {
    let files = Snapshot::of_folder(root);
    let enabled = Config::load(&files)?.story_loop.enabled;
    let mut lines = vec![(
        "Loop".to_owned(),
        (if enabled { "on" } else { "off" }).to_owned(),
    )];
    let stories = match Prd::load(&files)? {
        None => "there is no PRD".into(),
        Some(prd) if prd.unreadable.is_some() => {
            "the PRD cannot be read; see `yoke prd check`".into()
        }
        Some(prd) => format!("{} of {} pass", prd.passing(), prd.stories.len()),
    };
    lines.push(("Stories".into(), stories));
    let Ok(project) = &Project::open(root) else {
        return Ok(lines);
    };
    // The file is only a report, so a damaged one is no report.
    let last: Option<LastStatus> = files.json(STATUS).unwrap_or_default();
    let state = match (lock::holder(project)?, last) {
        (Some(holder), _) if files.has(PAUSE)? => format!("running ({holder}), and about to pause"),
        (Some(holder), _) => format!("running ({holder})"),
        (None, Some(last)) if last.state == RUNNING => {
            "cut short; `yoke loop` goes on from there".into()
        }
        (None, Some(last)) => match last.reason {
            Some(reason) => format!("{}: {reason}", last.state),
            None => last.state,
        },
        (None, None) => "not started".into(),
    };
    lines.push(("State".into(), state));
    for journal in journal::all(project)? {
        let place = match (&journal.escalated, &journal.passed) {
            (Some(reason), _) => format!("escalated: {reason}"),
            (None, Some(_)) => "at the final gate".into(),
            (None, None) => format!("at {}", journal.stage),
        };
        lines.push((journal.id, place));
    }
    Ok(lines)
}
