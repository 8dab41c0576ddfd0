//! GitHub's merge queue, as its branches show it.

use crate::QueueEntry;
use crate::client::Client;
use anyhow::Result;
use yoke_core::change::Oid;

const PREFIX: &str = "gh-readonly-queue/";

pub(super) fn read(client: &Client, base: &str) -> Result<Vec<QueueEntry>> {
    let mut entries = Vec::new();
    for (branch, commit) in client.mirror.branches_under(&format!("{PREFIX}{base}/"))? {
        // A branch with another name is no entry, and the gate never makes it green.
        entries.extend(entry(&branch, commit));
    }
    Ok(entries)
}

/// The branch is named `gh-readonly-queue/<base>/pr-<number>-<the commit that it builds on>`.
pub(super) fn entry(branch: &str, commit: Oid) -> Option<QueueEntry> {
    let name = branch.trim_start_matches("refs/heads/");
    let (base, rest) = name.strip_prefix(PREFIX)?.rsplit_once("/pr-")?;
    let (number, parent) = rest.split_once('-')?;
    Some(QueueEntry {
        base: base.to_owned(),
        number: number.parse().ok()?,
        parent: Oid::from_str(parent).ok()?,
        commit,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit(digit: &str) -> Oid {
        Oid::from_str(&digit.repeat(40)).unwrap()
    }

    fn queued(number: u64, parent: &str, own: &str) -> QueueEntry {
        let branch = format!(
            "refs/heads/{PREFIX}release/pr-1/pr-{number}-{}",
            commit(parent)
        );
        entry(&branch, commit(own)).unwrap()
    }

    #[test]
    fn a_branch_names_its_base_its_pull_request_and_its_parent() {
        let entry = queued(7, "a", "b");
        assert_eq!((&entry.base[..], entry.number), ("release/pr-1", 7));
        assert_eq!(entry.parent, commit("a"));
        assert_eq!(super::entry("main/pr-7-abc", commit("b")), None);
    }

    #[test]
    fn a_group_holds_what_is_ahead_and_ends_even_in_a_loop() {
        let queue = [
            queued(1, "a", "b"),
            queued(2, "b", "c"),
            queued(3, "c", "d"),
        ];
        assert_eq!(queue[1].group(&queue), [&queue[1], &queue[0]]);
        let circle = [queued(1, "a", "b"), queued(2, "b", "a")];
        assert_eq!(circle[0].group(&circle).len(), 2);
    }
}
