//! Finds pull requests on Gitea, and restores what it forgets about closed ones.

use crate::client::Client;
use crate::rest::{Pages, escape};
use crate::{PullQuery, wire};
use anyhow::{Context, Result};
use yoke_core::domain::{CommitSha, PullRequest};

/// Gitea cannot list pull requests by branch, so only this many closed ones are searched.
const RECENTLY_CLOSED: usize = 200;

pub(super) fn get(client: &Client, number: u64) -> Result<PullRequest> {
    let pull = client
        .api
        .get(&client.path(format_args!("/pulls/{number}")))?;
    let mut converted = convert(client, vec![pull])?;
    converted.pop().context("the pull request is missing")
}

pub(super) fn find(client: &Client, query: &PullQuery) -> Result<Vec<PullRequest>> {
    match query {
        PullQuery::Open => open(client),
        PullQuery::Closed(most) => closed(client, *most),
        PullQuery::Branch { owner, branch } => {
            let mut pulls = open(client)?;
            pulls.extend(closed(client, RECENTLY_CLOSED)?);
            pulls.retain(|pull| {
                pull.proposal.branch == *branch
                    && head_owner(client, pull).eq_ignore_ascii_case(owner)
            });
            Ok(pulls)
        }
        PullQuery::Commit(commit) => {
            let path = client.path(format_args!("/commits/{}/pull", escape(commit)));
            let merged = convert(client, Vec::from_iter(client.api.find(&path, &[404])?))?;
            let mut pulls = open(client)?;
            pulls.retain(|pull| pull.head == *commit);
            pulls.extend(merged);
            Ok(pulls)
        }
    }
}

fn open(client: &Client) -> Result<Vec<PullRequest>> {
    convert(client, client.api.list(&client.path("/pulls?state=open"))?)
}

fn closed(client: &Client, most: usize) -> Result<Vec<PullRequest>> {
    let path = client.path("/pulls?state=closed&sort=recentupdate");
    convert(client, client.api.pages(&path, Pages::first(most))?)
}

fn head_owner<'a>(client: &'a Client, pull: &'a PullRequest) -> &'a str {
    match pull.fork.as_deref().and_then(|fork| fork.split_once('/')) {
        Some((owner, _)) => owner,
        None => &client.location.owner,
    }
}

/// Gitea describes a closed pull request by where its two branches are now. This restores what it
/// was.
fn convert(client: &Client, listed: Vec<wire::Pull>) -> Result<Vec<PullRequest>> {
    let mut pulls = Vec::new();
    let mut closed_heads = Vec::new();
    for mut pull in listed {
        // Once the branch is deleted, only the label has its name.
        if pull.head.branch.starts_with("refs/pull/")
            && let Some(label) = pull.head.label.take()
        {
            pull.head.branch = label;
        }
        if pull.merged_at.is_some()
            && let Some(merge_base) = pull.merge_base.take()
            && !merge_base.is_empty()
        {
            pull.base.sha = merge_base;
        }
        let pull = client.convert_pull(pull)?;
        if !pull.open {
            closed_heads.push(head_ref(&pull));
        }
        pulls.push(pull);
    }
    let heads = client.mirror.refs(&closed_heads)?;
    for pull in &mut pulls {
        if let Some(head) = heads.get(&head_ref(pull)) {
            pull.head = CommitSha::from(*head);
        }
    }
    Ok(pulls)
}

fn head_ref(pull: &PullRequest) -> String {
    format!("refs/pull/{}/head", pull.number)
}
