//! Issues, through GraphQL, which alone tells who last edited one and what was linked by hand.

use super::graphql::{self, Answer};
use crate::client::Client;
use crate::{MAX_OPEN_ISSUES, OpenIssue};
use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use yoke_core::domain::Account;
use yoke_core::domain::issue::{Act, Edits, Issue, Labelling};

const LINKED: &str = "pullRequest(number:$number){closingIssuesReferences(first:100,userLinkedOnly:true)\
    {nodes{number state repository{nameWithOwner}}}}";
const OPEN: &str = "issues(states:OPEN,first:100,after:$after){totalCount pageInfo{hasNextPage endCursor} nodes{number body}}";
const FIELDS: &str = "number title body state lastEditedAt author{__typename login} editor{__typename login} \
    labels(first:100){nodes{name}} \
    labellings:timelineItems(last:100,itemTypes:[LABELED_EVENT]){nodes{...on LabeledEvent{id createdAt label{name} actor{__typename login}}}} \
    renames:timelineItems(last:1,itemTypes:[RENAMED_TITLE_EVENT]){nodes{...on RenamedTitleEvent{createdAt actor{__typename login}}}}";
const BLOCKED_BY: &str = "blockedBy(first:100){nodes{number state repository{nameWithOwner}}}";
const ISSUES_PER_QUERY: usize = 50;

#[derive(Deserialize)]
struct Nodes<T> {
    nodes: Vec<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IssueNode {
    number: u64,
    title: String,
    body: String,
    state: State,
    author: Option<Actor>,
    editor: Option<Actor>,
    // Only a null says "never edited". A reply without the field says nothing.
    #[serde(deserialize_with = "Option::deserialize")]
    last_edited_at: Option<Timestamp>,
    labels: Nodes<Label>,
    labellings: Nodes<LabeledEvent>,
    renames: Nodes<Event>,
    /// An issue that the token may not see is null.
    blocked_by: Option<Nodes<Option<Other>>>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
enum State {
    Open,
    Closed,
}

#[derive(Deserialize)]
struct Actor {
    #[serde(rename = "__typename")]
    kind: String,
    login: String,
}

#[derive(Deserialize)]
struct Label {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    created_at: Timestamp,
    actor: Option<Actor>,
}

#[derive(Deserialize)]
struct LabeledEvent {
    id: String,
    label: Label,
    #[serde(flatten)]
    event: Event,
}

/// An issue of any repository.
#[derive(Deserialize)]
struct Other {
    number: u64,
    state: State,
    repository: Repository,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    name_with_owner: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OpenPage {
    total_count: usize,
    page_info: PageInfo,
    nodes: Vec<OpenIssue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

pub(super) fn linked(client: &Client, pull: u64) -> Result<Vec<u64>> {
    let mut repository = ask(client, ",$number:Int!", LINKED, json!({ "number": pull }))?;
    let links = repository.pointer_mut("/pullRequest/closingIssuesReferences");
    let links: Nodes<Other> = parse(links.map(Value::take).unwrap_or_default())?;
    let own = links.nodes.into_iter().filter(|issue| issue.is_in(client));
    Ok(own.map(|issue| issue.number).collect())
}

pub(super) fn open(client: &Client) -> Result<Vec<OpenIssue>> {
    let (mut issues, mut after) = (Vec::new(), None);
    loop {
        let mut repository = ask(client, ",$after:String", OPEN, json!({ "after": after }))?;
        let page: OpenPage = parse(repository["issues"].take())?;
        let has_more = page.page_info.has_next_page && !page.nodes.is_empty();
        issues.extend(page.nodes);
        ensure!(
            page.total_count.max(issues.len()) <= MAX_OPEN_ISSUES,
            "more than {MAX_OPEN_ISSUES} issues are open, so they are not listed"
        );
        if !has_more {
            return Ok(issues);
        }
        after = page.page_info.end_cursor;
    }
}

pub(super) fn read(client: &Client, numbers: &[u64], label: &str) -> Result<Vec<Issue>> {
    let mut issues = Vec::new();
    for batch in numbers.chunks(ISSUES_PER_QUERY) {
        let ask_with = |more: &str| {
            let each = |number| format!("i{number}:issue(number:{number}){{{FIELDS} {more}}} ");
            ask(
                client,
                "",
                &batch.iter().map(each).collect::<String>(),
                json!({}),
            )
        };
        let mut repository = match ask_with(BLOCKED_BY) {
            // On an older Enterprise Server, no issue can block another.
            Err(error) if error.to_string().contains("'blockedBy' doesn't exist") => ask_with("")?,
            answer => answer?,
        };
        for number in batch {
            let node = repository.get_mut(format!("i{number}")).map(Value::take);
            let node: Option<IssueNode> = parse(node.context("GitHub left an issue out")?)?;
            issues.extend(node.map(|node| node.into_issue(client, label)));
        }
    }
    Ok(issues)
}

/// The repository's `fields`, as an object. That an issue is not found is no error, and makes it null.
fn ask(client: &Client, parameters: &str, fields: &str, mut variables: Value) -> Result<Value> {
    variables["owner"] = json!(client.location.owner);
    variables["name"] = json!(client.location.name);
    let query = format!(
        "query($owner:String!,$name:String!{parameters}){{repository(owner:$owner,name:$name){{{fields}}}}}"
    );
    let request = json!({ "query": query, "variables": variables });
    let answer: Answer<Value> = graphql::ask(&client.api, &request)?;
    let mut refusals = answer.errors.iter();
    if let Some(refusal) =
        refusals.find(|it| !it.message.starts_with("Could not resolve to an Issue"))
    {
        bail!(
            "GitHub refused: {}; the token needs `issues: read`",
            client.api.http.quote(&refusal.message)
        );
    }
    let repository = answer
        .data
        .and_then(|mut data| data.get_mut("repository").map(Value::take));
    repository
        .filter(Value::is_object)
        .context("GitHub's answer holds no repository")
}

fn parse<T: serde::de::DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).context("cannot read GitHub's answer about issues")
}

impl IssueNode {
    fn into_issue(self, client: &Client, label: &str) -> Issue {
        let is_wanted = |it: &Label| it.name.to_lowercase() == label.to_lowercase();
        let mut labellings = self.labellings.nodes;
        labellings.retain(|it| is_wanted(&it.label) && self.labels.nodes.iter().any(is_wanted));
        let (mut blockers, mut closed_blockers) = (Vec::new(), Vec::new());
        for blocker in self.blocked_by.into_iter().flat_map(|list| list.nodes) {
            match blocker {
                Some(other) if other.state == State::Closed => closed_blockers.push(other.number),
                Some(other) if other.is_in(client) => blockers.push(format!("#{}", other.number)),
                Some(other) => blockers.push(format!(
                    "{}#{}",
                    other.repository.name_with_owner, other.number
                )),
                None => blockers.push("an issue that the token may not read".to_owned()),
            }
        }
        let editor = account(self.editor);
        Issue {
            number: self.number,
            title: self.title,
            body: self.body,
            open: self.state == State::Open,
            author: account(self.author),
            edits: Edits::Known {
                body: self.last_edited_at.map(|at| Act { by: editor, at }),
                title: self
                    .renames
                    .nodes
                    .into_iter()
                    .next_back()
                    .map(Event::into_act),
            },
            label: labellings.pop().map(|last| Labelling {
                id: last.id,
                act: last.event.into_act(),
            }),
            blockers,
            closed_blockers,
        }
    }
}

impl Event {
    fn into_act(self) -> Act {
        Act {
            by: account(self.actor),
            at: self.created_at,
        }
    }
}

impl Other {
    fn is_in(&self, client: &Client) -> bool {
        client.location.is(&self.repository.name_with_owner)
    }
}

fn account(actor: Option<Actor>) -> Account {
    match actor {
        Some(Actor { kind, login }) => Account {
            login: login.into(),
            bot: kind != "User",
        },
        None => crate::wire::account(None),
    }
}
