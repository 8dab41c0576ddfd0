//! Which version of the change a new approval is about: the one that its giver could have read.

use super::facts::Facts;
use super::refusal::Refusal;
use super::version::{Likeness, Version};
use jiff::Timestamp;
use std::collections::BTreeSet;
use yoke_core::domain::{CommitSha, Review, Verdict, short};
use yoke_plans::trail::{Entry, Event};

/// For `/yoke approve`, written at `time`, with or without the first digits of a commit.
pub(super) fn of_comment(
    facts: &Facts,
    commit: Option<&str>,
    time: Timestamp,
) -> Result<Version, Refusal> {
    let version = match commit {
        Some(commit) => named_version(facts, commit, time)?,
        None => only_passed_version(facts, time)?,
    };
    // The change cannot be read just now. A later run compares them.
    if facts.fingerprint.is_empty() {
        return Ok(version);
    }
    // An approval of an outdated change would do nothing, and its giver should be told.
    if facts.compare(&version, &facts.version()) != Likeness::Same {
        return Err(Refusal::Outdated {
            shown: version.head.short().to_owned(),
            head: facts.pull.head.clone(),
        });
    }
    Ok(Version {
        head: version.head,
        ..facts.version()
    })
}

/// The forge may have moved a review to a later commit before this run, so the commit that it names
/// counts only if that change was on show when the review was given.
pub(super) fn of_review(facts: &Facts, review: &Review) -> Result<Version, Refusal> {
    let mut shown = readable_entries(facts);
    shown.retain(|entry| entry.at <= review.submitted_at);
    let named = shown
        .iter()
        .rfind(|entry| review.commit.as_ref() == Some(&entry.head));
    let (Some(named), Some(last)) = (named, shown.last()) else {
        return Err(Refusal::UnseenCommit);
    };
    let version = Version::of(named);
    if facts.compare(&version, &Version::of(last)) != Likeness::Same {
        return Err(Refusal::UnseenCommit);
    }
    Ok(version)
}

fn only_passed_version(facts: &Facts, time: Timestamp) -> Result<Version, Refusal> {
    let mut passed = Vec::new();
    for entry in facts.verdict_entries() {
        if let Event::Verdict { verdict, .. } = entry.event
            && verdict == Verdict::Pass
            && entry.at <= time
        {
            passed.push(Version::of(entry));
        }
    }
    let head = facts.pull.head.clone();
    let Some(last) = passed.pop() else {
        return Err(Refusal::NothingPassed { head });
    };
    for earlier in &passed {
        if facts.compare(earlier, &last) != Likeness::Same {
            return Err(Refusal::SeveralPassed { head });
        }
    }
    Ok(last)
}

fn named_version(facts: &Facts, commit: &str, time: Timestamp) -> Result<Version, Refusal> {
    let mut entries = readable_entries(facts);
    entries.retain(|entry| entry.head.starts_with(commit));
    let mut heads: BTreeSet<&CommitSha> = entries.iter().map(|entry| &entry.head).collect();
    if facts.pull.head.starts_with(commit) {
        heads.insert(&facts.pull.head);
    }
    if heads.len() > 1 {
        return Err(Refusal::AmbiguousCommit);
    }
    if heads.is_empty() {
        return Err(Refusal::ForeignCommit {
            named: short(commit).to_owned(),
            head: facts.pull.head.clone(),
        });
    }
    // The pull request's text can change under one commit. What counts is the version that was on show.
    let on_show = entries.iter().rfind(|entry| entry.at <= time);
    if let Some(entry) = on_show.or(entries.first()) {
        return Ok(Version::of(entry));
    }
    if facts.fingerprint.is_empty() {
        return Err(Refusal::Unreadable);
    }
    Ok(facts.version())
}

/// The verdict entries of the runs that could read the change.
fn readable_entries(facts: &Facts) -> Vec<&Entry> {
    facts
        .verdict_entries()
        .filter(|entry| !entry.fingerprint.is_empty())
        .collect()
}
