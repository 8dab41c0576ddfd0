//! Gitea's lists that have no links and no true total.

use crate::client::Client;
use crate::rest::MAX_PAGES;
use anyhow::{Result, bail};
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;

pub(super) trait Listed: DeserializeOwned {
    fn id(&self) -> u64;
}

/// Oldest first. Gitea drops entries from a page after cutting it, so only a page with nothing new is
/// the last. A list whose first reply has one of the `absent` statuses is empty.
pub(super) fn all<T: Listed>(client: &Client, path: &str, absent: &[u16]) -> Result<Vec<T>> {
    let mut entries = BTreeMap::new();
    for page in 1..=MAX_PAGES {
        let absent = if page == 1 { absent } else { &[] };
        let path = format!("{path}?limit=50&page={page}");
        let listed: Option<Option<Vec<T>>> = client.api.find(&path, absent)?;
        let known = entries.len();
        for entry in listed.flatten().unwrap_or_default() {
            entries.insert(entry.id(), entry);
        }
        if entries.len() == known {
            return Ok(entries.into_values().collect());
        }
    }
    bail!("{path} has more than {MAX_PAGES} pages")
}
