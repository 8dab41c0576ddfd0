//! The PRD, `.yoke/prd.yaml`: a list of stories.

mod acceptance;
mod advice;
pub mod config;
mod node;
mod requirements;
mod schema;
mod source;
mod story;
mod unreadable;

pub(crate) use source::Stories;
pub use unreadable::UnreadablePrd;

use crate::work::graph::Graph;
use crate::work::problems::{WHOLE_FILE, quoted, some_of};
use crate::work::{Class, HiddenScope, Problems, Progress, Source, WorkItem};
use anyhow::{Result, bail};
use node::Node;
use std::collections::{HashMap, HashSet};
use yoke_core::change::Snapshot;
use yoke_core::domain::Message;
use yoke_core::input::{self, InputError};
use yoke_core::message;
use yoke_core::policy::security::mentions_risk;
use yoke_core::rules::{self, Rule};

pub const PATH: &str = ".yoke/prd.yaml";
pub const CONFIG: &str = ".yoke/config.yaml";
const REQUIREMENTS: &str = ".yoke/requirements.yaml";
/// The approved plan, whose hash the requirements hold.
const PLAN: &str = ".yoke/plan.md";
/// The files that define stories.
pub const FILES: [&str; 3] = [PATH, REQUIREMENTS, PLAN];

#[derive(Clone, Debug)]
pub struct Story {
    pub item: WorkItem,
    pub line: u32,
    pub passes_line: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Prd {
    /// Every story that has an id, valid or not.
    pub stories: Vec<Story>,
    pub problems: Problems,
    /// For a file that is no list of stories.
    pub unreadable: Option<UnreadablePrd>,
    /// What broken stories may own beyond the scopes in `stories`, by id. `None` is for those without one.
    hidden_scopes: HashMap<Option<String>, HiddenScope>,
}

impl Story {
    pub fn passes(&self) -> bool {
        self.item.progress == Progress::Done
    }

    fn report(&self, rule: Rule, message: Message, problems: &mut Problems) {
        problems
            .about(PATH, Some(&self.item.id))
            .named(&self.item.id)
            .add(rule, self.line, message);
    }
}

impl Prd {
    /// Reads and lints the PRD, with the settings and requirements beside it. `None` if there is none.
    pub fn load(files: &Snapshot) -> Result<Option<Self>> {
        if !files.has(PATH)? {
            return Ok(None);
        }
        let mut prd = Self::default();
        let config = config::lint(files, &mut prd.problems)?;
        let Some((text, list)) = prd
            .problems
            .about(PATH, None)
            .catch(rules::PRD_SYNTAX, read(files))?
        else {
            prd.unreadable = Some(match files.bytes(PATH, input::MAX_FILE) {
                Ok(Some(bytes)) => UnreadablePrd::guess(&input::decode(&bytes)),
                // It is too large or is a link, as the problem says.
                _ => UnreadablePrd::default(),
            });
            return Ok(Some(prd));
        };
        if list.items().is_empty() {
            let message = message!(
                "prd-no-stories",
                "the PRD has no stories; write some, or run `yoke prd draft`"
            );
            prd.problems.add(rules::PRD_NO_STORIES, WHOLE_FILE, message);
        }
        prd.read_stories(list.items(), &text, config.verify.require_criteria);
        let graph = Graph::new(
            prd.stories
                .iter()
                .map(|story| (story.item.id.as_str(), &story.item.needs[..])),
        );
        prd.report_cycles(&graph);
        requirements::lint(files, &prd.stories, &graph, &mut prd.problems)?;
        advice::on_list(&prd.stories, &mut prd.problems);
        if config.verify_command(files).is_none() {
            advice::on_first_story(&prd.stories, &mut prd.problems);
        }
        Ok(Some(prd))
    }

    /// Lints `text` as the PRD of the project in `files`.
    pub fn of_text(files: &Snapshot, text: &str) -> Result<Self> {
        Ok(Self::load(&files.edited([(PATH.to_owned(), Some(text.into()))]))?.unwrap_or_default())
    }

    pub fn passing(&self) -> usize {
        self.stories.iter().filter(|story| story.passes()).count()
    }

    pub fn into_items(self) -> Vec<WorkItem> {
        self.stories.into_iter().map(|story| story.item).collect()
    }

    fn read_stories(&mut self, nodes: &[Node], source: &str, require_criteria: bool) {
        let known: HashSet<_> = nodes.iter().filter_map(id_of).collect();
        let mut seen = HashSet::new();
        for (node, position) in nodes.iter().zip(1..) {
            let id = id_of(node);
            self.note_hidden_scope(node, id.as_ref(), position == nodes.len());
            let name = match (&id, node.text_at("title")) {
                (Some(id), _) => id.clone(),
                (None, Some(title)) => quoted(title),
                (None, None) => "a story".to_owned(),
            };
            let problems = self.problems.about(PATH, id.as_deref()).named(&name);
            story::lint(node, source, require_criteria, problems);
            let Some(id) = id else { continue };
            if !seen.insert(id.clone()) {
                let message = message!(
                    "prd-id-twice",
                    "an earlier story has this id; give each its own"
                );
                problems.add(rules::PRD_DUPLICATE_ID, node.line, message);
            }
            lint_needs(node, &id, &known, problems);
            let passes_line = node.get("passes").unwrap_or(node).line;
            self.stories.push(Story {
                item: work_item(id, node),
                line: node.line,
                passes_line,
            });
        }
    }

    fn note_hidden_scope(&mut self, story: &Node, id: Option<&String>, is_last: bool) {
        let passes = story.get("passes").and_then(Node::flag);
        if passes == Some(true) {
            return;
        }
        let writes_are_readable = story.get("writes").is_none_or(|writes| {
            writes.is_empty()
                || (writes.is_list() && writes.items().iter().all(|entry| entry.text().is_some()))
        });
        // A file that is cut short is often still YAML, and then its last story is unfinished.
        let may_be_cut_short = is_last && passes.is_none();
        if !writes_are_readable || may_be_cut_short {
            self.hidden_scopes.insert(id.cloned(), HiddenScope::Unknown);
        } else if id.is_none()
            && let HiddenScope::Entries(entries) = self
                .hidden_scopes
                .entry(None)
                .or_insert(HiddenScope::Entries(Vec::new()))
        {
            entries.extend(texts(story, "writes"));
        }
    }

    fn report_cycles(&mut self, graph: &Graph) {
        for cycle in &graph.cycles {
            let ids: Vec<_> = cycle
                .iter()
                .map(|node| &self.stories[*node].item.id)
                .collect();
            let message = message!(
                "prd-cycle",
                "{ids} need each other in a cycle; remove one of those `needs`",
                ids = some_of(&ids)
            );
            let first = &self.stories[cycle[0]];
            self.problems.about(PATH, Some(&first.item.id)).add(
                rules::PRD_CYCLE,
                first.line,
                message,
            );
        }
    }
}

/// The PRD's text, and the list that it holds.
fn read(files: &Snapshot) -> Result<(String, Node)> {
    let text = files.text(PATH)?.unwrap_or_default();
    let root = Node::parse(PATH, &text)?;
    if root.is_list() {
        return Ok((text, root));
    }
    let problem = if root.is_empty() {
        "the file is empty; write a list of stories, each opening with `- id:`"
    } else {
        "this is not a list; put the stories at the top level, each opening with `- id:`"
    };
    bail!(InputError::new(PATH, Some(root.line), problem))
}

/// `id: 1` is an error, but still tells which story is meant.
fn id_of(story: &Node) -> Option<String> {
    let id = story.get("id")?;
    match id.text() {
        Some(text) if !text.trim().is_empty() => Some(text.to_owned()),
        _ => id.scalar().as_number().map(ToString::to_string),
    }
}

fn lint_needs(story: &Node, id: &str, known: &HashSet<String>, problems: &mut Problems) {
    for (need, line) in story.texts_at("needs") {
        if need == id {
            problems.add(
                rules::PRD_NEEDS,
                line,
                message!("prd-needs-itself", "it needs itself; remove that entry"),
            );
        } else if !known.contains(need) {
            let message = message!(
                "prd-needs-unknown",
                "it needs {need}, which is no story's id; correct or remove it",
                need = quoted(need)
            );
            problems.add(rules::PRD_NEEDS, line, message);
        }
    }
}

fn work_item(id: String, story: &Node) -> WorkItem {
    let passes = story.get("passes").and_then(Node::flag) == Some(true);
    let assessment = story.get("assessment");
    let mut item = WorkItem {
        id,
        source: Source::Prd,
        path: PATH.to_owned(),
        title: story.text_at("title").unwrap_or_default().trim().to_owned(),
        status: if passes { "passes" } else { "open" }.to_owned(),
        progress: if passes {
            Progress::Done
        } else {
            Progress::Pending
        },
        criteria: acceptance::criteria(story),
        scope: texts(story, "writes"),
        needs: texts(story, "needs"),
        supersedes: Vec::new(),
        reserved: None,
        risk: Class::Low,
        security: Class::Low,
        needs_red: assessment.and_then(|assessment| assessment.text_at("taskClass"))
            != Some("mechanical"),
        document: story.to_json(),
    };
    item.risk = Class::high_if(
        match assessment.and_then(|assessment| assessment.text_at("risk")) {
            Some(risk) => risk != "low",
            None => item.wording().any(mentions_risk),
        },
    );
    item
}

fn texts(story: &Node, key: &str) -> Vec<String> {
    story
        .texts_at(key)
        .map(|(text, _)| text.to_owned())
        .collect()
}
