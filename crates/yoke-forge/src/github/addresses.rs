//! Whose account an e-mail address is on. No request asks just that.

use crate::client::Client;
use crate::rest::escape;
use crate::wire::User;
use anyhow::Result;
use serde::Deserialize;
use yoke_core::domain::Login;

/// A search also finds addresses that are only alike, and each costs a request to rule out.
const MAX_CANDIDATES: usize = 3;

pub(super) fn login_of(client: &Client, address: &str) -> Result<Option<Login>> {
    match by_commit(client, address)? {
        Some(login) => Ok(Some(login)),
        None => by_profile(client, address),
    }
}

#[derive(Deserialize)]
struct ListedCommit {
    commit: Commit,
    /// The account that has the commit's address, whoever made the commit.
    author: Option<Linked>,
}

/// For an address that no account has, this may be an empty object.
#[derive(Deserialize)]
struct Linked {
    login: Option<Login>,
}

#[derive(Deserialize)]
struct Commit {
    author: Option<Signature>,
}

#[derive(Deserialize)]
struct Signature {
    email: Option<String>,
}

/// Works for a private address too, if a commit on the default branch has it.
fn by_commit(client: &Client, address: &str) -> Result<Option<Login>> {
    let query = escape(address);
    let path = client.path(format_args!("/commits?author={query}&per_page=1"));
    let listed: Option<Vec<ListedCommit>> = client.api.find(&path, &[404])?;
    for ListedCommit { commit, author } in listed.unwrap_or_default() {
        if let (Some(signature), Some(account)) = (commit.author, author)
            && is_address(signature.email, address)
        {
            return Ok(account.login);
        }
    }
    Ok(None)
}

#[derive(Deserialize)]
struct Found {
    items: Vec<User>,
}

fn by_profile(client: &Client, address: &str) -> Result<Option<Login>> {
    let query = escape(&format!("{address} in:email type:user"));
    let path = format!("/search/users?q={query}&per_page={MAX_CANDIDATES}");
    let Some(Found { items }) = client.api.find(&path, &[404])? else {
        return Ok(None);
    };
    for candidate in items {
        let profile: User = client
            .api
            .get(&format!("/users/{}", escape(&candidate.login)))?;
        if is_address(profile.email, address) {
            return Ok(Some(profile.login));
        }
    }
    Ok(None)
}

fn is_address(shown: Option<String>, address: &str) -> bool {
    shown.is_some_and(|shown| shown.eq_ignore_ascii_case(address))
}
