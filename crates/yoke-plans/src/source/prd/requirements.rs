//! `.yoke/requirements.yaml`: what was asked for, tied to the criteria that prove it.

use super::node::Node;
use super::schema::Shape::{self, List, Map, Sha256, Text, Whole};
use super::schema::TEXT;
use super::{PATH, PLAN, REQUIREMENTS, Story};
use crate::work::Problems;
use crate::work::graph::Graph;
use crate::work::problems::{quoted, some_of};
use anyhow::Result;
use std::collections::HashSet;
use yoke_core::change::Snapshot;
use yoke_core::domain::sha256;
use yoke_core::input;

const RULE: &str = "prd/requirements";
const MAX_BYTES: usize = 200_000;
const ENTRY: Shape = Map(&[
    ("id", Text(120)),
    ("text", Text(2000)),
    (
        "criteria",
        List(&Map(&[("story", TEXT), ("criterion", TEXT)]), 1, 50),
    ),
]);
const FILE: Shape = Map(&[
    ("version", Whole(1, 1)),
    (
        "objective",
        Map(&[
            ("idea", TEXT),
            ("approvedPlanSha256", Sha256),
            ("sha256", Sha256),
        ]),
    ),
    ("requirements", List(&ENTRY, 1, 100)),
    ("invariants?", List(&ENTRY, 0, 50)),
]);

pub(super) fn lint(
    files: &Snapshot,
    stories: &[Story],
    graph: &Graph,
    problems: &mut Problems,
) -> Result<()> {
    if !files.exists(REQUIREMENTS) {
        for Story { item, line, .. } in stories
            .iter()
            .filter(|story| !story.item.document["requirementsFor"].is_null())
        {
            let message = format!(
                "it has `requirementsFor`, but {REQUIREMENTS} is missing; restore that file"
            );
            problems
                .about(PATH, Some(&item.id))
                .named(&item.id)
                .error(RULE, *line, message);
        }
        return Ok(());
    }
    demands(stories, graph, problems);
    let read = || -> Result<Node> {
        let bytes = files.bytes(REQUIREMENTS, MAX_BYTES)?.unwrap_or_default();
        Ok(Node::parse(
            REQUIREMENTS,
            &input::text(REQUIREMENTS, &bytes)?,
        )?)
    };
    let Some(file) = problems.about(REQUIREMENTS, None).caught(RULE, read())? else {
        return Ok(());
    };
    FILE.check(RULE, "", &file, problems);
    references(&file, stories, problems);
    let plan = problems
        .caught(RULE, files.bytes(PLAN, input::MAX_FILE))?
        .flatten()
        .unwrap_or_default();
    if let Some(objective) = file.get("objective") {
        hashes(objective, &plan, problems);
    }
    Ok(())
}

fn hashes(objective: &Node, plan: &[u8], problems: &mut Problems) {
    let [Some(idea), Some(approved), Some(seal)] =
        ["idea", "approvedPlanSha256", "sha256"].map(|key| objective.text_at(key))
    else {
        return;
    };
    // A checkout may have changed the plan's line ends.
    if approved != sha256(plan) && input::text(PLAN, plan).map(sha256).as_deref() != Ok(approved) {
        problems.error(
            RULE,
            objective.line,
            format!("{PLAN} is not the plan that was approved; restore it"),
        );
    }
    if seal != sha256(serde_json::json!({"idea": idea, "approvedPlanSha256": approved}).to_string())
    {
        problems.error(
            RULE,
            objective.line,
            "`objective` no longer matches its `sha256`; restore it",
        );
    }
}

fn references(file: &Node, stories: &[Story], problems: &mut Problems) {
    let items = stories.iter().map(|story| &story.item);
    let known: HashSet<_> = items
        .flat_map(|item| {
            item.criteria
                .iter()
                .map(|criterion| (&*item.id, &*criterion.id))
        })
        .collect();
    let mut ids = HashSet::new();
    for entry in file
        .items_at("requirements")
        .iter()
        .chain(file.items_at("invariants"))
    {
        if let Some(id) = entry.text_at("id").filter(|id| !ids.insert(*id)) {
            problems.error(
                RULE,
                entry.line,
                format!("two entries have the id {}; rename one", quoted(id)),
            );
        }
        let mut seen = HashSet::new();
        for link in entry.items_at("criteria") {
            let Some(pair) = link.text_at("story").zip(link.text_at("criterion")) else {
                continue;
            };
            let name = format!("criterion {} of {}", quoted(pair.1), quoted(pair.0));
            if !known.contains(&pair) {
                problems.error(
                    RULE,
                    link.line,
                    format!("{name} is not in the PRD; name one that is"),
                );
            } else if !seen.insert(pair) {
                problems.error(
                    RULE,
                    link.line,
                    format!("{name} is listed twice; remove one"),
                );
            }
        }
    }
}

/// What the file's presence asks of the stories.
fn demands(stories: &[Story], graph: &Graph, problems: &mut Problems) {
    let mut demand = |story: &Story, what: &str| {
        let problems = problems
            .about(PATH, Some(&story.item.id))
            .named(&story.item.id);
        problems.error(RULE, story.line, format!("with {REQUIREMENTS}, {what}"));
    };
    for story in stories {
        if story.item.scope.is_empty() {
            demand(
                story,
                "each story needs `writes`; list the files that it changes",
            );
        }
        if story
            .item
            .criteria
            .iter()
            .any(|criterion| criterion.verify.is_empty())
        {
            demand(
                story,
                "no criterion may be plain text; give each an `id`, a `text` and `verify` commands",
            );
        }
    }
    let overlaps = graph.overlaps(
        stories
            .iter()
            .map(|story| &story.item.scope[..])
            .enumerate(),
    );
    for overlap in overlaps.iter().filter(|overlap| !overlap.ordered) {
        let [one, other] = overlap.nodes.map(|node| &stories[node]);
        let paths = some_of(&overlap.paths);
        demand(
            other,
            &format!(
                "stories that write {paths} need an order; add {} to `needs`",
                one.item.id
            ),
        );
    }
}
