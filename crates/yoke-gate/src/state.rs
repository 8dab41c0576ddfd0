//! Writes a run's lines to the trail in one commit, and chooses the branch that takes it.

use super::CONTEXT;
use super::ground::Ground;
use super::observe::Scene;
use anyhow::{Result, bail};
use yoke_core::change::Oid;
use yoke_forge::{Committed, Forge, NewCommit, Status, StatusState};
use yoke_plans::source::cloverleaf::ItemKind;
use yoke_plans::trail::history::is_history;
use yoke_plans::trail::{Entry, Event, RecordedCommand, Update, record};
use yoke_plans::work::{Work, Writes};

const FOLDER: &str = ".cloverleaf";

/// Why the trail goes to the state branch: the word kept in the summary's marker, and its meaning.
pub(crate) const REASONS: [(&str, &str); 5] = [
    ("chosen", "`state-branch` says so"),
    ("no-folder", "the default branch has no `.cloverleaf/`"),
    (
        "queue",
        "each commit to the default branch would upset its merge queue",
    ),
    (
        "up-to-date",
        "each commit to the default branch would put every pull request out of date",
    ),
    (
        "refused",
        "the default branch's protection refused the commit",
    ),
];
const ON_DEFAULT: &str = "default";

pub(crate) enum Saved {
    Nothing,
    Raced,
    Commit {
        branch: String,
        id: Oid,
        place: &'static str,
    },
}

pub(crate) fn save(forge: &dyn Forge, ground: &Ground, scene: &Scene) -> Result<Saved> {
    let lines = scene.new_lines();
    let Some(last) = lines.last() else {
        return Ok(Saved::Nothing);
    };
    let record = scene.facts.record();
    // The case's copy of the item already has this run's scope extension.
    let work = match &scene.case {
        Some(case) => &case.work,
        None => &Work::load(scene.trail.view(), &ground.policy)?,
    };
    let item = scene.facts.task.as_ref().and_then(|id| work.get(id));
    let carries_events = scene.facts.pull.open
        && scene
            .case
            .as_ref()
            .is_some_and(yoke_checks::cloverleaf::carries_events);
    let mut files = scene.trail.writes(
        &ground.policy,
        &Update {
            record: &record,
            item,
            entries: &lines,
            carries_events,
        },
    )?;
    files.extend(scene.baselines.clone());
    let message = format!(
        "cloverleaf: {} {} [skip ci]",
        yoke_core::domain::text::one_line(&record),
        happened(last)
    );

    let place = match avoid_default_branch(forge, ground, scene)? {
        Some(reason) => reason,
        None => {
            let all: Writes = scene
                .trail
                .unfolded()
                .into_iter()
                .chain(files.clone())
                .collect();
            match commit(
                forge,
                ground,
                &ground.default_branch,
                &message,
                &all,
                ON_DEFAULT,
            )? {
                Ok(saved) => return Ok(saved),
                Err(why) if ground.state_branch == ground.default_branch => {
                    bail!(
                        "`{}` refused the commit ({why}); let Yoke's App bypass its rules, or change `state-branch`",
                        ground.state_branch
                    )
                }
                Err(_) => "refused",
            }
        }
    };
    files.retain(|path, _| {
        path.strip_prefix(FOLDER)
            .is_some_and(|rest| rest.starts_with('/'))
    });
    match commit(forge, ground, &ground.state_branch, &message, &files, place)? {
        Ok(saved) => Ok(saved),
        Err(why) => bail!(
            "`{}` refused the commit ({why}); let Yoke push to that branch",
            ground.state_branch
        ),
    }
}

/// Moves `ground` and `scene` to the branches' present tips, if all that those gained is the progress
/// of other work. False if this run must read and decide again.
pub(crate) fn catch_up(forge: &dyn Forge, ground: &mut Ground, scene: &mut Scene) -> Result<bool> {
    let pull = &scene.facts.pull;
    let newer = Ground::load(forge, &pull.default_branch, &pull.base)?;
    let own = scene.facts.record();
    let own = [record::path(&own), ItemKind::Task.path(&own)];
    let is_others_progress = |path: &String| {
        (is_history(path) || matches!(ItemKind::of_path(path), Some((ItemKind::Task, _))))
            && !own.contains(path)
    };
    for (branch, tip) in &newer.tips {
        let changed = forge
            .repo()
            .deltas(ground.tips.get(branch).copied(), *tip)?;
        let mut entries = changed
            .iter()
            .flat_map(|delta| delta.old.iter().chain(&delta.new));
        if !entries.all(|entry| is_others_progress(&entry.path)) {
            return Ok(false);
        }
    }
    let trail = newer.trail(forge)?;
    let recorded = scene.facts.history.len() - scene.new_lines().len();
    if ground
        .tips
        .keys()
        .any(|branch| !newer.tips.contains_key(branch))
        || trail.history(Some(pull.number))?.len() != recorded
    {
        return Ok(false);
    }
    (*ground, scene.trail) = (newer, trail);
    Ok(true)
}

fn avoid_default_branch(
    forge: &dyn Forge,
    ground: &Ground,
    scene: &Scene,
) -> Result<Option<&'static str>> {
    if ground.state_branch_chosen {
        return Ok((ground.state_branch != ground.default_branch).then_some("chosen"));
    }
    if !scene.trail.base().exists(FOLDER) {
        return Ok(Some("no-folder"));
    }
    let rules = forge.branch_rules(&ground.default_branch)?;
    Ok(rules
        .merge_queue
        .then_some("queue")
        .or(rules.up_to_date.then_some("up-to-date")))
}

/// The inner error is protection's refusal.
fn commit(
    forge: &dyn Forge,
    ground: &Ground,
    branch: &str,
    message: &str,
    files: &Writes,
    place: &'static str,
) -> Result<Result<Saved, String>> {
    let parent = ground.tips.get(branch).copied();
    // Asking git costs none of the token's allowance, and a commit that loses the race costs four writes.
    if forge.fetch_branches(&[branch])?.get(branch) != parent.as_ref() {
        return Ok(Ok(Saved::Raced));
    }
    let status = Status {
        context: CONTEXT.into(),
        state: StatusState::Success,
        description: "Yoke's own record".into(),
        url: None,
    };
    let status = (branch == ground.default_branch).then_some(&status);
    Ok(
        match forge.commit(&NewCommit {
            branch,
            parent,
            create: parent.is_none(),
            message,
            files,
            status,
        })? {
            Committed::Done(id) => Ok(Saved::Commit {
                branch: branch.to_owned(),
                id,
                place,
            }),
            Committed::Raced => Ok(Saved::Raced),
            Committed::Refused(why) => Err(why),
        },
    )
}

/// For the commit's subject. It names no `#N`, which would link each state commit into the pull request.
fn happened(entry: &Entry) -> String {
    match &entry.event {
        Event::Verdict { verdict, .. } => format!("verdict {}", verdict.name()),
        Event::Hold { .. } => "on hold".into(),
        Event::Command {
            command: RecordedCommand::Approve,
            by,
            ..
        } => format!("approved by {by}"),
        Event::Command { by, .. } => format!("command by {by}"),
        Event::Merge { .. } => "merged".into(),
        Event::Closed => "closed".into(),
        _ => "recorded".into(),
    }
}
