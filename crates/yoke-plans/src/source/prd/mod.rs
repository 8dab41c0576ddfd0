//! The PRD, `.yoke/prd.yaml`: a list of stories.

mod advice;
pub mod config;
mod node;
mod requirements;
mod schema;
mod story;

use crate::work::graph::Graph;
use crate::work::problems::{quoted, some_of};
use crate::work::{Class, Flaw, Problems, Progress, Source, WorkItem, Writes};
use anyhow::Result;
use node::{Body, Node};
use std::collections::HashSet;
use yoke_core::change::Snapshot;
use yoke_core::input;
use yoke_core::policy::security::mentions_risk;

pub const PATH: &str = ".yoke/prd.yaml";
pub const CONFIG: &str = ".yoke/config.yaml";
pub const REQUIREMENTS: &str = ".yoke/requirements.yaml";
/// The approved plan, whose hash the requirements hold.
pub const PLAN: &str = ".yoke/plan.md";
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
    /// For a file that is no list of stories: the ids that its text seems to hold.
    pub unreadable: Option<Vec<String>>,
}

impl Prd {
    /// Reads and lints the PRD, with the settings and requirements beside it. `None` if there is none.
    pub fn load(files: &Snapshot) -> Result<Option<Self>> {
        if !files.exists(PATH) {
            return Ok(None);
        }
        let mut prd = Self::default();
        let config = config::lint(files, &mut prd.problems)?;
        let Some((text, list)) = prd
            .problems
            .about(PATH, None)
            .caught("prd/syntax", read(files))?
        else {
            let bytes = files
                .bytes(PATH, input::MAX_FILE)
                .ok()
                .flatten()
                .unwrap_or_default();
            prd.unreadable = Some(seeming_ids(&input::decode(&bytes)));
            return Ok(Some(prd));
        };
        if list.items().is_empty() {
            prd.problems.error(
                "prd/no-stories",
                0,
                "the PRD has no stories; write some, or run `yoke prd draft`",
            );
        }
        prd.read_stories(list.items(), &text, config.verify.require_criteria);
        let graph = Graph::new(
            prd.stories
                .iter()
                .map(|story| (story.item.id.as_str(), &story.item.needs[..])),
        );
        for cycle in &graph.cycles {
            let ids: Vec<_> = cycle
                .iter()
                .map(|node| &prd.stories[*node].item.id)
                .collect();
            let message = format!(
                "{} need each other in a cycle; remove one of those `needs`",
                some_of(&ids)
            );
            prd.problems.about(PATH, Some(ids[0])).error(
                "prd/cycle",
                prd.stories[cycle[0]].line,
                message,
            );
        }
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
        self.stories
            .iter()
            .filter(|story| story.item.progress == Progress::Done)
            .count()
    }

    pub fn into_items(self) -> Vec<WorkItem> {
        self.stories.into_iter().map(|story| story.item).collect()
    }

    pub(crate) fn flaws(&self) -> Vec<Flaw> {
        let errors = self
            .problems
            .list
            .iter()
            .filter(|problem| problem.is_error());
        // A new project's empty list plans nothing, and spoils nothing.
        let errors = errors.filter(|problem| problem.finding.rule != "prd/no-stories");
        errors
            .map(|problem| match &self.unreadable {
                Some(ids) if problem.finding.rule == "prd/syntax" => {
                    problem.flaw(ids.clone(), true)
                }
                _ => problem.flaw(problem.item.iter().cloned().collect(), false),
            })
            .collect()
    }

    fn read_stories(&mut self, nodes: &[Node], source: &str, strict: bool) {
        let known: HashSet<_> = nodes.iter().filter_map(id_of).collect();
        let mut seen = HashSet::new();
        for node in nodes {
            let id = id_of(node);
            let name = id.clone().or_else(|| node.text_at("title").map(quoted));
            let problems = self
                .problems
                .about(PATH, id.as_deref())
                .named(name.as_deref().unwrap_or("a story"));
            story::lint(node, source, strict, problems);
            let Some(id) = id else { continue };
            if !seen.insert(id.clone()) {
                problems.error(
                    "prd/duplicate-id",
                    node.line,
                    "an earlier story has this id; give each its own",
                );
            }
            for (need, line) in node.texts_at("needs") {
                if need == id {
                    problems.error("prd/needs", line, "it needs itself; remove that entry");
                } else if !known.contains(need) {
                    let message = format!(
                        "it needs {}, which is no story's id; correct or remove it",
                        quoted(need)
                    );
                    problems.error("prd/needs", line, message);
                }
            }
            let passes_line = node.get("passes").unwrap_or(node).line;
            self.stories.push(Story {
                item: item(id, node),
                line: node.line,
                passes_line,
            });
        }
    }
}

fn read(files: &Snapshot) -> Result<(String, Node)> {
    let text = files.text(PATH)?.unwrap_or_default();
    let list = Node::parse(PATH, &text)?;
    let problem = match list.body {
        Body::List(_) => return Ok((text, list)),
        Body::Scalar(serde_json::Value::Null) => {
            "the file is empty; write a list of stories, each opening with `- id:`"
        }
        _ => "this is not a list; put the stories at the top level, each opening with `- id:`",
    };
    Err(input::InputError::new(PATH, Some(list.line), problem).into())
}

/// `id: 1` is an error, but still tells which story is meant.
fn id_of(story: &Node) -> Option<String> {
    let id = story.get("id")?;
    let number = || id.scalar().as_number().map(ToString::to_string);
    id.text()
        .filter(|id| !id.trim().is_empty())
        .map(str::to_owned)
        .or_else(number)
}

/// Lets a pull request that names a story of an unreadable PRD be stopped, instead of passing as unbound.
fn seeming_ids(text: &str) -> Vec<String> {
    let values = text
        .split("id:")
        .skip(1)
        .chain(text.split("\"id\":").skip(1));
    let ids = values.filter_map(|rest| rest.split(['\n', ',', '}', '#']).next());
    ids.map(|id| id.trim().trim_matches(['"', '\'']).to_owned())
        .filter(|id| !id.is_empty())
        .collect()
}

fn item(id: String, story: &Node) -> WorkItem {
    let passes = story
        .get("passes")
        .is_some_and(|passes| passes.scalar() == true);
    let texts = |key| {
        story
            .texts_at(key)
            .map(|(text, _)| text.to_owned())
            .collect()
    };
    let assessed = |key| {
        story
            .get("assessment")
            .and_then(|assessment| assessment.text_at(key))
    };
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
        criteria: story::criteria(story),
        scope: texts("writes"),
        needs: texts("needs"),
        supersedes: Vec::new(),
        risk: Class::Low,
        security: Class::Low,
        needs_red: assessed("taskClass") != Some("mechanical"),
        document: story.to_json(),
    };
    item.risk = Class::high_if(
        assessed("risk").map_or_else(|| item.brief().any(mentions_risk), |risk| risk != "low"),
    );
    item
}

/// The edit that turns `passes` of these stories to true, and leaves every other byte.
pub(crate) fn mark_passing(files: &Snapshot, ids: &[&str]) -> Result<Writes> {
    if !files.exists(PATH) {
        return Ok(Writes::new());
    }
    let Some((mut text, list)) = Problems::default().caught("prd/syntax", read(files))? else {
        return Ok(Writes::new());
    };
    let ids: HashSet<_> = ids.iter().copied().collect();
    let stories = list
        .items()
        .iter()
        .filter(|story| story.text_at("id").is_some_and(|id| ids.contains(id)));
    let open = stories
        .filter_map(|story| story.get("passes"))
        .filter(|passes| passes.scalar() == false);
    let spans: Vec<_> = open.filter_map(|passes| passes.flag_span(&text)).collect();
    if spans.is_empty() {
        return Ok(Writes::new());
    }
    for span in spans.into_iter().rev() {
        text.replace_range(span, "true");
    }
    let original = files.bytes(PATH, input::MAX_FILE)?.unwrap_or_default();
    Ok(Writes::from([(
        PATH.to_owned(),
        input::encode_like(&original, &text),
    )]))
}
