//! The story loop: walks the PRD unattended, and keeps `.yoke/loop-status.json` as `@hecer/yoke` does.

use super::{Goal, State, Tally, Walk, Walked, lock};
use crate::deliver::{self, Crew, Delivery, Ending, Lander, Outcome, journal};
use crate::project::{PAUSE, Project, STATUS};
use anyhow::{Result, bail};
use jiff::Timestamp;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;
use yoke_core::change::Snapshot;
use yoke_core::input;
use yoke_plans::source::prd::config::Config;
use yoke_plans::source::prd::{self, CONFIG, Prd};
use yoke_plans::work::{Source, some_of};

/// Fails unless the loop is on and has a PRD that can be read.
pub fn require(project: &Project, config: &Config) -> Result<()> {
    if !config.story_loop.enabled {
        bail!("the loop is off, since it merges without asking; turn it on with `yoke loop on`");
    }
    if !project.files().exists(prd::PATH) {
        bail!(
            "there is no {}; write one with `yoke prd draft --idea TEXT`, and commit it",
            prd::PATH
        );
    }
    Ok(())
}

pub fn run(
    project: &Project,
    crew: &Crew,
    parallel: usize,
    max: usize,
    watch: &dyn Fn(&Tally),
) -> Result<Walked> {
    let started = Timestamp::now();
    let publish = |state: &str, tally: &Tally, reason: Option<String>| {
        let mut status = json!({
            "state": state,
            "iteration": tally.started,
            "progress": {"passed": tally.done, "total": tally.total},
            "percent": (tally.done * 100).checked_div(tally.total).unwrap_or(0),
            "startedAt": format!("{started:.3}"),
            "updatedAt": format!("{:.3}", Timestamp::now()),
        });
        for (key, value) in [
            ("story", tally.running.first().cloned()),
            ("reason", reason),
        ] {
            if let Some(value) = value {
                status[key] = value.into();
            }
        }
        input::write_atomic(&project.root.join(STATUS), input::json_pretty(&status)?)
    };
    let watch = |tally: &Tally| {
        // The last write reports a failure; one on the way is no reason to stop the work.
        drop(publish("running", tally, None));
        watch(tally);
    };
    let goal = Goal::All(Source::Prd);
    let mut walked = match obstacle(project)? {
        Some(reason) => {
            let (done, total) = goal.progress(&project.present()?.work);
            let left = BTreeMap::from([("The loop".to_owned(), reason)]);
            Walked {
                state: State::Blocked,
                tally: Tally {
                    done,
                    total,
                    ..Tally::default()
                },
                left,
            }
        }
        None => Walk {
            project,
            crew,
            goal,
            parallel,
            max,
            final_gate: &unattended,
            watch: &watch,
        }
        .run()?,
    };
    if walked.state == State::Complete {
        let (present, completion) = (project.present()?, &crew.runner.config().completion);
        if let Some(finding) =
            deliver::run_setting(&present, present.policy_commit, completion, "")?
        {
            let reason = format!(
                "is not complete: {} {}",
                finding.message,
                finding.detail.unwrap_or_default()
            );
            walked.left.insert("The PRD".into(), reason);
            walked.state = State::Blocked;
        }
    }
    let state = match walked.state {
        State::Complete => "complete",
        State::Blocked => "blocked",
        State::CapReached => "cap-reached",
        State::Paused => "paused",
    };
    let reasons: Vec<_> = walked
        .left
        .iter()
        .take(10)
        .map(|(id, reason)| format!("{id} {reason}"))
        .collect();
    publish(
        state,
        &walked.tally,
        (walked.state == State::Blocked).then(|| reasons.join("; ")),
    )?;
    Ok(walked)
}

fn unattended(_: &Delivery, outcome: &Outcome) -> Result<Result<Lander, String>> {
    Ok(match &outcome.ending {
        Ending::Passed { doubt: Some(doubt) } => Err(doubt.clone()),
        _ => Ok(Lander::Unattended),
    })
}

/// Why the loop cannot begin. It completes "The loop …".
fn obstacle(project: &Project) -> Result<Option<String>> {
    let mut options = git2::StatusOptions::new();
    let git = project.repo.git();
    let statuses = git.statuses(Some(
        options.include_untracked(true).recurse_untracked_dirs(true),
    ))?;
    let mut dirty: Vec<_> = statuses
        .iter()
        .map(|entry| String::from_utf8_lossy(entry.path_bytes()).into_owned())
        .collect();
    drop(statuses);
    drop(git);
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
    let empty = present
        .work
        .items
        .iter()
        .all(|item| item.source != Source::Prd);
    Ok(empty.then(|| {
        format!(
            "has no stories on `{}`; write some with `yoke prd draft --idea TEXT`, and commit them",
            project.base
        )
    }))
}

/// Sets `loop.enabled` in the settings under `root`.
pub fn switch(root: &Path, enabled: bool) -> Result<()> {
    let writes = Config::set_loop_enabled(&Snapshot::of_folder(root), enabled)?;
    writes
        .into_iter()
        .try_for_each(|(path, bytes)| input::write_atomic(&root.join(path), bytes))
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
    let prd = Prd::load(&files)?;
    let stories = prd
        .as_ref()
        .map_or("there is no PRD".into(), |prd| match &prd.unreadable {
            Some(_) => "the PRD cannot be read; see `yoke prd check`".into(),
            None => format!("{} of {} pass", prd.passing(), prd.stories.len()),
        });
    lines.push(("Stories".into(), stories));
    let Ok(project) = &Project::open(root) else {
        return Ok(lines);
    };
    // The file is only a report, so a damaged one is no report.
    let last: Value = files.json(STATUS).ok().flatten().unwrap_or_default();
    let state = match (lock::holder(project)?, last["state"].as_str()) {
        (Some(holder), _) if files.exists(PAUSE) => {
            format!("running ({holder}), and about to pause")
        }
        (Some(holder), _) => format!("running ({holder})"),
        (None, Some("running")) => "cut short; `yoke loop` goes on from there".into(),
        (None, Some(state)) => last["reason"]
            .as_str()
            .map_or(state.into(), |reason| format!("{state}: {reason}")),
        (None, None) => "not started".into(),
    };
    lines.push(("State".into(), state));
    for journal in journal::all(project)? {
        let place = match (&journal.escalated, &journal.passed) {
            (Some(reason), _) => format!("escalated: {reason}"),
            (None, Some(_)) => "at the final gate".into(),
            (None, None) => format!("at {}", journal.stage.name()),
        };
        lines.push((journal.id, place));
    }
    Ok(lines)
}
