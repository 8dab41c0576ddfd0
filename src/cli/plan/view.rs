//! The commands that show the work of every format together.

use crate::cli::common::{Exit, say, tell};
use crate::cli::issues;
use crate::cli::prd::line;
use anyhow::Result;
use clap::ValueEnum;
use serde_json::json;
use std::collections::{HashMap, HashSet};
use yoke_core::domain::text::count;
use yoke_core::domain::{Finding, Verdict};
use yoke_core::input;
use yoke_core::output::text::table;
use yoke_core::policy::Policy;
use yoke_plans::source::herder::Place;
use yoke_plans::trail::Trail;
use yoke_plans::work::view::{Name, Overview, mermaid};
use yoke_plans::work::{Flaw, Work, WorkItem};

/// GitHub refuses a matrix of more jobs.
const MAX_MATRIX: usize = 256;
const NO_WORK: &str =
    "No work is planned here. Write .yoke/prd.yaml, or run `yoke plan init` or `yoke task new`.\n";

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum ReadyFormat {
    #[default]
    Text,
    Json,
    Matrix,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum GraphFormat {
    #[default]
    Text,
    Mermaid,
    Json,
}

pub(super) fn ready(place: &Place, format: ReadyFormat) -> Result<Exit> {
    let work = load(place)?;
    let (ready, together, warnings) = (work.ready(), work.startable(&[]), work.warnings());
    let ids: Vec<_> = together.iter().map(|item| &item.id).collect();
    say(&match format {
        ReadyFormat::Json => input::json_pretty(
            &json!({"ready": names(&ready), "together": ids, "findings": warnings}),
        )?,
        ReadyFormat::Matrix => {
            if together.len() > MAX_MATRIX {
                tell(&format!(
                    "{} items can start; a matrix holds the first {MAX_MATRIX}\n",
                    together.len()
                ));
            }
            format!(
                "{}\n",
                json!({"include": names(&together[..together.len().min(MAX_MATRIX)])})
            )
        }
        ReadyFormat::Text if work.is_empty() => NO_WORK.to_owned(),
        ReadyFormat::Text if ready.is_empty() => {
            format!(
                "Nothing is ready, with {} open. See `yoke plan graph`.\n",
                count(work.open().len(), "item")
            )
        }
        ReadyFormat::Text => {
            let ids: HashSet<_> = ids.into_iter().collect();
            let row = |item: &&WorkItem| {
                let when = if ids.contains(&item.id) {
                    "now"
                } else {
                    "in turn"
                };
                vec![
                    item.id.clone(),
                    when.to_owned(),
                    item.branch(),
                    item.title.clone(),
                ]
            };
            table(
                &["Item", "Start", "Branch", "Title"],
                &ready.iter().map(row).collect::<Vec<_>>(),
            )
        }
    })?;
    Ok(warn(&warnings))
}

pub(super) fn graph(place: &Place, format: GraphFormat) -> Result<Exit> {
    let work = load(place)?;
    let warnings = work.warnings();
    say(&match format {
        GraphFormat::Json => {
            input::json_pretty(&json!({"items": work.overview(), "findings": warnings}))?
        }
        GraphFormat::Mermaid => mermaid(&work.items, &HashMap::new()),
        GraphFormat::Text if work.is_empty() => NO_WORK.to_owned(),
        GraphFormat::Text => {
            let row = |Overview {
                           name,
                           status,
                           needs,
                           wave,
                           ready,
                           ..
                       }: Overview| {
                let status = if ready {
                    format!("{status}, ready")
                } else {
                    status.to_owned()
                };
                vec![
                    wave.to_string(),
                    name.id.into(),
                    name.source.noun().into(),
                    status,
                    needs.join(", "),
                    name.title.into(),
                ]
            };
            let rows: Vec<_> = work.overview().into_iter().map(row).collect();
            table(&["Wave", "Item", "Kind", "Status", "Needs", "Title"], &rows)
        }
    })?;
    Ok(warn(&warnings))
}

/// The work on disk, with what the state branch records of it.
fn load(place: &Place) -> Result<Work> {
    let files = place.files();
    let mut policy = Policy::load(&files, &yoke_lang::KnownLanguages)?;
    policy.settings.work.plan_dir.clone_from(&place.dir);
    let mut state = None;
    if let Some(repo) = &place.repo
        && let Some(tip) = policy.settings.state_tip(repo)?
    {
        state = Some(repo.snapshot(tip)?);
    }
    let trail = Trail::open(&policy, &files, state.as_ref())?;
    let mut work = Work::load(trail.view(), &policy)?;
    if policy.settings.work.issues
        && let Some(repo) = &place.repo
    {
        match issues::planned(repo, &policy, &trail) {
            Ok(planned) => work.items.extend(planned),
            Err(error) => work.flaws.push(Flaw::hiding("issues", &error)),
        }
    }
    Ok(work)
}

fn names<'a>(items: &[&'a WorkItem]) -> Vec<Name<'a>> {
    items.iter().map(|item| Name::from(*item)).collect()
}

/// A plan that cannot be read at all fails the command, since the answer then leaves work out.
fn warn(warnings: &[Finding]) -> Exit {
    tell(&warnings.iter().map(line).collect::<String>());
    if Verdict::of(warnings) == Verdict::Pass {
        Exit::Passed
    } else {
        Exit::Failed
    }
}
