//! Resolving a review thread, which only GraphQL can do.

use super::graphql;
use crate::client::Client;
use crate::rest::MAX_PAGES;
use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

const LIST: &str = "query($owner:String!,$name:String!,$number:Int!,$after:String){\
    repository(owner:$owner,name:$name){pullRequest(number:$number){\
    reviewThreads(first:100,after:$after){pageInfo{hasNextPage endCursor}\
    nodes{id isResolved comments(first:1){nodes{fullDatabaseId}}}}}}}";
const RESOLVE: &str = "mutation($id:ID!){resolveReviewThread(input:{threadId:$id}){thread{id}}}";
const REOPEN: &str = "mutation($id:ID!){unresolveReviewThread(input:{threadId:$id}){thread{id}}}";

#[derive(Deserialize)]
struct ListData {
    repository: Repository,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    pull_request: Pull,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pull {
    review_threads: Page,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    page_info: PageInfo,
    nodes: Vec<Thread>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Thread {
    id: String,
    is_resolved: bool,
    comments: Comments,
}

#[derive(Deserialize)]
struct Comments {
    nodes: Vec<Comment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Comment {
    /// The id that REST has, as text, since it does not fit GraphQL's numbers.
    full_database_id: Option<String>,
}

pub(super) fn list(client: &Client, number: u64) -> Result<Vec<Thread>> {
    let (owner, name) = (&client.location.owner, &client.location.name);
    let mut threads = Vec::new();
    let mut after: Option<String> = None;
    for _ in 0..MAX_PAGES {
        let variables = json!({ "owner": owner, "name": name, "number": number, "after": after });
        let data: ListData = graphql::data(&client.api, LIST, &variables)?;
        let page = data.repository.pull_request.review_threads;
        threads.extend(page.nodes);
        if !page.page_info.has_next_page {
            return Ok(threads);
        }
        after = page.page_info.end_cursor;
    }
    bail!("pull request {number} has more than {MAX_PAGES} pages of review threads")
}

impl Thread {
    pub(super) fn began_with(&self, comment: u64) -> bool {
        let first = self.comments.nodes.first();
        first.is_some_and(|first| first.full_database_id == Some(comment.to_string()))
    }

    pub(super) fn set_resolved(&mut self, client: &Client, resolved: bool) -> Result<()> {
        if self.is_resolved != resolved {
            let mutation = if resolved { RESOLVE } else { REOPEN };
            let _: IgnoredAny = graphql::data(&client.api, mutation, &json!({ "id": self.id }))?;
            self.is_resolved = resolved;
        }
        Ok(())
    }
}
