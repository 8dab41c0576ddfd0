//! Turns new comments and reviews into lines of the record, or into refusals.
//!
//! A command binds to what the record showed when it was said, not to the head at the time of this
//! run, so a push between the two gains nothing. Refusals are not recorded, or anyone could make the
//! gate commit; Yoke's reply marks them as answered.

use super::command::{self, Command};
use super::facts::Facts;
use super::holds;
use crate::marker;
use jiff::Timestamp;
use std::collections::{BTreeSet, HashSet};
use yoke_core::domain::{
    Account, Comment, Permission, Review, ReviewState, Severity, Verdict, short,
};
use yoke_plans::trail::{Entry, Event, RecordedCommand};

/// What one comment is owed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    pub comment: u64,
    pub refusals: Vec<String>,
    pub status: bool,
    pub help: bool,
}

impl Answer {
    pub fn needs_reply(&self) -> bool {
        !self.refusals.is_empty() || self.status || self.help
    }
}

/// A command that has been neither recorded nor answered.
pub struct Unheard {
    pub comment: Comment,
    pub source: String,
    pub command: Result<Command, String>,
    /// The comment has had its one reply, and was edited since.
    answered: bool,
}

/// A comment is heard once. The exception is an edit that adds a hold, as when `revok` is corrected.
pub fn unheard(facts: &Facts) -> Vec<Unheard> {
    let (answered, spoken) = (marker::answered(&facts.comments), facts.spoken());
    let recorded: HashSet<_> = spoken.iter().map(|spoken| spoken.source).collect();
    let mut unheard = Vec::new();
    for comment in facts
        .comments
        .iter()
        .filter(|comment| !marker::is_yokes(comment))
    {
        let answered = answered.contains(&comment.id);
        for (command, position) in command::parse(&comment.body).into_iter().zip(1u32..) {
            let suffix = if position == 1 {
                String::new()
            } else {
                format!("#{position}")
            };
            let mut source = format!("comment/{}{suffix}", comment.id);
            match command
                .as_ref()
                .ok()
                .filter(|command| comment.edited && command.is_hold())
            {
                Some(hold) => {
                    if spoken.iter().any(|old| {
                        old.comment() == Some(comment.id) && is_recorded_as(hold, old.said)
                    }) {
                        continue;
                    }
                    while recorded.contains(source.as_str()) {
                        source += "#edited";
                    }
                }
                None if answered || recorded.contains(source.as_str()) => continue,
                None => {}
            }
            unheard.push(Unheard {
                comment: comment.clone(),
                source,
                command,
                answered,
            });
        }
    }
    unheard
}

fn is_recorded_as(hold: &Command, said: &RecordedCommand) -> bool {
    matches!(
        (hold, said),
        (Command::Revoke, RecordedCommand::Revoke)
            | (Command::Reject { .. }, RecordedCommand::Reject { .. })
            | (Command::Revise { .. }, RecordedCommand::Revise { .. })
            | (Command::Escalate { .. }, RecordedCommand::Escalate { .. })
    )
}

/// Adds the accepted commands to `facts`, and says what each comment is owed.
///
/// `baselines` fetches the images that a head's evidence showed, and names the files they become.
pub fn hear(
    facts: &mut Facts,
    mut baselines: impl FnMut() -> Result<Vec<String>, String>,
) -> Vec<Answer> {
    let mut answers: Vec<Answer> = Vec::new();
    for Unheard {
        mut comment,
        source,
        command,
        answered,
    } in unheard(facts)
    {
        // A refusal is final, and a later run may find this person in a team.
        if facts.people.incomplete && command.as_ref().is_ok_and(Command::needs_approver) {
            continue;
        }
        // An edit may be of any age, and the hold that it adds must void the approvals before it.
        if comment.edited {
            comment.created_at = facts.now.max(comment.created_at);
        }
        let mut answer = answers
            .pop_if(|last| last.comment == comment.id)
            .unwrap_or_default();
        answer.comment = comment.id;
        match command {
            Ok(Command::Status) => answer.status = true,
            Ok(Command::Help) => answer.help = true,
            command => {
                match command.and_then(|command| accept(facts, &comment, command, &mut baselines)) {
                    Ok((said, about)) => record(
                        facts,
                        (&comment.author, source, comment.created_at),
                        said,
                        about,
                    ),
                    Err(refusal) => answer.refusals.push(refusal),
                }
            }
        }
        if !answered {
            answers.push(answer);
        }
    }
    for review in unheard_reviews(facts).cloned().collect::<Vec<_>>() {
        if let Ok(about) = facts
            .may_approve(&review.author)
            .and_then(|()| reviewed(facts, &review))
        {
            let origin = (
                &review.author,
                format!("review/{}", review.id),
                review.submitted_at,
            );
            record(facts, origin, RecordedCommand::Approve, Some(about));
        }
    }
    answers
}

pub fn unheard_reviews(facts: &Facts) -> impl Iterator<Item = &Review> {
    let recorded: HashSet<_> = facts
        .spoken()
        .into_iter()
        .map(|spoken| spoken.source)
        .collect();
    let approving = facts
        .reviews
        .iter()
        .filter(|review| review.state == ReviewState::Approved);
    approving.filter(move |review| !recorded.contains(format!("review/{}", review.id).as_str()))
}

/// The head and fingerprint that a command is about, where those may not be the present ones.
type About = (String, String);

fn about(entry: &Entry) -> About {
    (entry.head.clone(), entry.fingerprint.clone())
}

fn record(
    facts: &mut Facts,
    (who, source, said_at): (&Account, String, Timestamp),
    command: RecordedCommand,
    about: Option<About>,
) {
    let own = facts.pull.author.is(&who.login);
    let mut entry = facts.entry(Event::Command {
        by: who.login.clone(),
        source,
        said_at,
        own,
        command,
    });
    if let Some(about) = about {
        (entry.head, entry.fingerprint) = about;
    }
    facts.remember(entry);
}

fn accept(
    facts: &Facts,
    comment: &Comment,
    command: Command,
    baselines: &mut impl FnMut() -> Result<Vec<String>, String>,
) -> Result<(RecordedCommand, Option<About>), String> {
    authorise(facts, comment, &command)?;
    let at = comment.created_at;
    let shown = facts.shown_at(at);
    let shown_head = || {
        let late = "Yoke had not shown the present commit when you wrote this. Read the summary and comment again.";
        shown
            .filter(|entry| entry.head == facts.pull.head)
            .ok_or(late)
    };
    let said = match command {
        Command::Approve { commit } => {
            let about = commit.map_or_else(|| sole_pass(facts, at), |commit| named_commit(facts, &commit, at))?;
            return Ok((RecordedCommand::Approve, Some(about)));
        }
        Command::Revise { reason } => return Ok((RecordedCommand::Revise { reason }, shown.map(about))),
        Command::Override { reason } => {
            match shown_head()? {
                entry @ Entry { event: Event::Hold { .. }, .. } => {
                    return Ok((RecordedCommand::Override { reason }, Some(about(entry))));
                }
                _ => return Err(
                    "There is no outage to override: the gate gave its verdict. Use `approve`, `waive` or `reopen`."
                        .into(),
                ),
            }
        }
        Command::Revoke => RecordedCommand::Revoke,
        Command::Reject { reason } => RecordedCommand::Reject { reason },
        Command::Escalate { reason } => RecordedCommand::Escalate { branch: facts.branch(), reason },
        Command::Waive { finding, reason } => RecordedCommand::Waive { rule: waivable_rule(facts, &finding)?, finding, reason },
        Command::Reopen { reason } => RecordedCommand::Reopen { findings: holds::liftable(facts, at)?, reason },
        Command::ExtendScope { .. } if facts.task.is_none() => {
            return Err("This pull request has no work item, so no scope. Add a `Task: ID` line to its text.".into());
        }
        Command::ExtendScope { files, reason } => RecordedCommand::ExtendScope { files, reason },
        Command::ApproveBaselines => {
            let proved = |entry: &Entry| matches!(entry.event, Event::Evidence { .. }) && entry.head == facts.pull.head;
            if facts.lines().rfind(|entry| proved(entry)).is_none_or(|entry| entry.at > at) {
                return Err(
                    "The present screenshots had not been shown when you wrote this. Look at them and comment again."
                        .into(),
                );
            }
            RecordedCommand::ApproveBaselines { files: baselines()? }
        }
        Command::Review | Command::Status | Command::Help => RecordedCommand::Review,
    };
    Ok((said, None))
}

fn authorise(facts: &Facts, comment: &Comment, command: &Command) -> Result<(), String> {
    let who = &comment.author;
    match command {
        Command::Escalate { .. } if facts.pull.author.is(&who.login) => Ok(()),
        _ if command.is_hold() => facts.may_write(who),
        _ if comment.edited => Err("An edited comment does not count. Write a new one.".into()),
        Command::Review => facts.may_write(who),
        Command::Override { .. } if facts.people.permission(&who.login) < Permission::Admin => {
            Err("Only an admin of the repository may override.".into())
        }
        Command::Override { .. } => facts.may_favour(who),
        _ => facts.may_approve(who),
    }
}

fn paste(facts: &Facts) -> String {
    format!(
        "To approve the present change, comment `/yoke approve {}`.",
        short(&facts.pull.head)
    )
}

fn sole_pass(facts: &Facts, at: Timestamp) -> Result<About, String> {
    let passed = |entry: &&Entry| {
        entry.at <= at
            && matches!(
                entry.event,
                Event::Verdict {
                    verdict: Verdict::Pass,
                    ..
                }
            )
    };
    let passes: Vec<_> = facts.sightings().filter(passed).collect();
    let fingerprints: BTreeSet<_> = passes.iter().map(|entry| &entry.fingerprint).collect();
    match passes.last() {
        None => Err(format!(
            "Nothing had passed yet when you wrote this. {}",
            paste(facts)
        )),
        Some(_) if fingerprints.len() > 1 => Err(format!(
            "More than one version has passed, so name the one you read. {}",
            paste(facts)
        )),
        Some(entry) => still_present(facts, about(entry)),
    }
}

fn named_commit(facts: &Facts, commit: &str, at: Timestamp) -> Result<About, String> {
    let sightings = || {
        facts
            .sightings()
            .filter(|entry| entry.head.starts_with(commit) && !entry.fingerprint.is_empty())
    };
    let heads: BTreeSet<_> = sightings()
        .map(|entry| &entry.head)
        .chain([&facts.pull.head])
        .filter(|head| head.starts_with(commit))
        .collect();
    if heads.len() > 1 {
        return Err(
            "Two commits of this pull request start with those digits. Give the whole id.".into(),
        );
    }
    // The text can change under one commit; what counts is the version that was on show.
    match sightings()
        .rfind(|entry| entry.at <= at)
        .or_else(|| sightings().next())
    {
        Some(entry) => still_present(facts, about(entry)),
        None if heads.is_empty() => Err(format!(
            "`{}` is not a head of this pull request. {}",
            short(commit),
            paste(facts)
        )),
        None if facts.fingerprint.is_empty() => {
            Err("The change could not be read, so it cannot be approved.".into())
        }
        None => Ok((facts.pull.head.clone(), facts.fingerprint.clone())),
    }
}

/// An approval of an outdated change would do nothing; its giver should hear that.
fn still_present(facts: &Facts, about: About) -> Result<About, String> {
    if about.1 == facts.fingerprint || facts.fingerprint.is_empty() {
        return Ok(about);
    }
    Err(format!(
        "The change is no longer the one that was shown as `{}`. Read it again. {}",
        short(&about.0),
        paste(facts)
    ))
}

/// The forge may have moved a review to a later commit before this run, so the commit it names
/// counts only if that change was on show when the review was given.
pub fn reviewed(facts: &Facts, review: &Review) -> Result<About, String> {
    let before = facts
        .sightings()
        .filter(|entry| entry.at <= review.submitted_at && !entry.fingerprint.is_empty());
    let before: Vec<_> = before.collect();
    let named = before
        .iter()
        .rfind(|entry| Some(&entry.head) == review.commit.as_ref());
    match (named, before.last()) {
        (Some(named), Some(shown)) if named.fingerprint == shown.fingerprint => Ok(about(named)),
        _ => Err(
            "It was given before Yoke had seen that commit, so what it covers is unknown.".into(),
        ),
    }
}

fn waivable_rule(facts: &Facts, id: &str) -> Result<String, String> {
    let recorded = facts
        .sightings()
        .rev()
        .flat_map(|entry| match &entry.event {
            Event::Verdict { findings, .. } => &findings[..],
            _ => &[],
        });
    let mut known = facts
        .checks
        .iter()
        .flat_map(|section| &section.findings)
        .chain(recorded);
    match known.find(|finding| finding.id == id) {
        None => Err(format!(
            "No finding here has the id `{id}`. Copy one from the summary."
        )),
        Some(finding) if finding.severity == Severity::Blocker || holds::is_hold(finding) => {
            Err(format!(
                "`{id}` cannot be waived. Once it is dealt with, comment `/yoke reopen REASON`."
            ))
        }
        Some(finding) => Ok(finding.rule.clone()),
    }
}
