//! `.yoke/requirements.yaml`: what was asked for, tied to the criteria that prove it.

use super::node::Node;
use super::schema::{self, SHA256, TEXT};
use super::{PLAN, REQUIREMENTS, Story};
use crate::shape::Shape::{self, Open, Such, Text};
use crate::shape::{optional, required, sized_list};
use crate::work::Problems;
use crate::work::graph::Graph;
use crate::work::problems::{quoted, some_of};
use anyhow::Result;
use serde_json::json;
use std::collections::HashSet;
use yoke_core::change::Snapshot;
use yoke_core::domain::sha256;
use yoke_core::rules::PRD_REQUIREMENTS as RULE;
use yoke_core::{input, message};

const MAX_BYTES: usize = 200_000;
const ENTRY: Shape = Open(&[&[
    required("id", Text(120)),
    required("text", Text(2000)),
    required(
        "criteria",
        sized_list(
            &Open(&[&[required("story", TEXT), required("criterion", TEXT)]]),
            1,
            50,
        ),
    ),
]]);
const FILE: Shape = Open(&[&[
    required("version", Such(|version| version.as_u64() == Some(1), "1")),
    required(
        "objective",
        Open(&[&[
            required("idea", TEXT),
            required("approvedPlanSha256", SHA256),
            required("sha256", SHA256),
        ]]),
    ),
    required("requirements", sized_list(&ENTRY, 1, 100)),
    optional("invariants", sized_list(&ENTRY, 0, 50)),
]]);

pub(super) fn lint(
    files: &Snapshot,
    stories: &[Story],
    graph: &Graph,
    problems: &mut Problems,
) -> Result<()> {
    if !files.has(REQUIREMENTS)? {
        for story in stories {
            if story
                .item
                .document
                .get("requirementsFor")
                .is_some_and(|hash| !hash.is_null())
            {
                let message = message!(
                    "prd-requirements-missing",
                    "it has `requirementsFor`, but {file} is missing; restore that file",
                    file = REQUIREMENTS
                );
                story.report(RULE, message, problems);
            }
        }
        return Ok(());
    }
    lint_stories(stories, graph, problems);
    let Some(file) = problems
        .about(REQUIREMENTS, None)
        .catch(RULE, read(files))?
    else {
        return Ok(());
    };
    schema::check(FILE, RULE, "", &file, problems);
    lint_references(&file, stories, problems);
    // A plan that is missing has the hash of no bytes, and so is not the one that was approved.
    let plan = problems
        .catch(RULE, files.bytes(PLAN, input::MAX_FILE))?
        .flatten()
        .unwrap_or_default();
    if let Some(objective) = file.get("objective") {
        lint_hashes(objective, &plan, problems);
    }
    Ok(())
}

fn read(files: &Snapshot) -> Result<Node> {
    let bytes = files.bytes(REQUIREMENTS, MAX_BYTES)?.unwrap_or_default();
    Ok(Node::parse(
        REQUIREMENTS,
        &input::text(REQUIREMENTS, &bytes)?,
    )?)
}

fn lint_hashes(objective: &Node, plan: &[u8], problems: &mut Problems) {
    // The shape has reported one that is missing.
    let [Some(idea), Some(approved), Some(seal)] =
        ["idea", "approvedPlanSha256", "sha256"].map(|key| objective.text_at(key))
    else {
        return;
    };
    // A checkout may have changed the plan's line ends.
    let is_approved_plan = sha256(plan) == approved
        || input::text(PLAN, plan).is_ok_and(|text| sha256(text) == approved);
    if !is_approved_plan {
        let message = message!(
            "prd-plan-changed",
            "{file} is not the plan that was approved; restore it",
            file = PLAN
        );
        problems.add(RULE, objective.line, message);
    }
    if seal != sha256(json!({"idea": idea, "approvedPlanSha256": approved}).to_string()) {
        let message = message!(
            "prd-objective-changed",
            "`objective` no longer matches its `sha256`; restore it"
        );
        problems.add(RULE, objective.line, message);
    }
}

fn lint_references(file: &Node, stories: &[Story], problems: &mut Problems) {
    let mut known = HashSet::new();
    for Story { item, .. } in stories {
        known.extend(
            item.criteria
                .iter()
                .map(|criterion| (item.id.as_str(), criterion.id.as_str())),
        );
    }
    let mut ids = HashSet::new();
    for entry in file
        .items_at("requirements")
        .iter()
        .chain(file.items_at("invariants"))
    {
        if let Some(id) = entry.text_at("id")
            && !ids.insert(id)
        {
            let message = message!(
                "prd-requirement-id-twice",
                "two entries have the id {id}; rename one",
                id = quoted(id)
            );
            problems.add(RULE, entry.line, message);
        }
        let mut listed = HashSet::new();
        for link in entry.items_at("criteria") {
            let (Some(story), Some(criterion)) = (link.text_at("story"), link.text_at("criterion"))
            else {
                continue;
            };
            let is_known = known.contains(&(story, criterion));
            let is_new = listed.insert((story, criterion));
            let (story, criterion) = (quoted(story), quoted(criterion));
            if !is_known {
                let message = message!(
                    "prd-requirement-unknown",
                    "criterion {criterion} of {story} is not in the PRD; name one that is",
                    criterion,
                    story
                );
                problems.add(RULE, link.line, message);
            } else if !is_new {
                let message = message!(
                    "prd-requirement-twice",
                    "criterion {criterion} of {story} is listed twice; remove one",
                    criterion,
                    story
                );
                problems.add(RULE, link.line, message);
            }
        }
    }
}

/// What the file's presence asks of the stories.
fn lint_stories(stories: &[Story], graph: &Graph, problems: &mut Problems) {
    let file = REQUIREMENTS;
    for story in stories {
        if story.item.scope.is_empty() {
            let message = message!(
                "prd-requires-writes",
                "with {file}, each story needs `writes`; list the files that it changes",
                file
            );
            story.report(RULE, message, problems);
        }
        if story
            .item
            .criteria
            .iter()
            .any(|criterion| criterion.verify.is_empty())
        {
            let message = message!(
                "prd-requires-commands",
                "with {file}, no criterion may be plain text; give each an `id`, a `text` and `verify` commands",
                file
            );
            story.report(RULE, message, problems);
        }
    }
    for overlap in graph.overlaps(
        stories
            .iter()
            .map(|story| &story.item.scope[..])
            .enumerate(),
    ) {
        if overlap.ordered {
            continue;
        }
        let [first, second] = overlap.nodes.map(|node| &stories[node]);
        let message = message!(
            "prd-requires-order",
            "with {file}, stories that write {paths} need an order; add {first} to `needs`",
            file,
            paths = some_of(&overlap.paths),
            first = first.item.id
        );
        second.report(RULE, message, problems);
    }
}
