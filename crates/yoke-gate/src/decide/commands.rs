//! Turns new comments and reviews into lines of the record, or into refusals.
//!
//! A command binds to what the record showed when it was written, not to the head at the time of
//! this run, so a push between the two gains nothing. Refusals are not recorded, or anyone could
//! make the gate commit; Yoke's reply marks them as answered.

use super::facts::Facts;
use super::pending::{PendingCommand, pending_commands, pending_reviews};
use super::refusal::Refusal;
use super::reply::Answer;
use super::source::{CommandSource, Post};
use super::syntax::Command;
use super::version::Version;
use super::{approved_version, holds, overrides, waivers};
use jiff::Timestamp;
use yoke_core::domain::{Account, Review};
use yoke_plans::trail::{Event, RecordedCommand};

/// Fetches the images that the head's evidence showed, and names the files that they become.
type FetchBaselines<'a> = dyn FnMut() -> Result<Vec<String>, String> + 'a;

/// A command that goes into the record.
struct Accepted {
    command: RecordedCommand,
    /// The change that it is about.
    version: Version,
}

/// Adds the accepted commands and approving reviews to `facts`, and says what each post is owed.
pub fn apply(
    facts: &mut Facts,
    mut fetch_baselines: impl FnMut() -> Result<Vec<String>, String>,
) -> Vec<Answer> {
    let mut answers = Vec::new();
    for post in pending_commands(facts).chunk_by(|one, next| one.post == next.post) {
        answers.extend(apply_post(facts, post, &mut fetch_baselines));
    }
    let reviews: Vec<Review> = pending_reviews(facts).into_iter().cloned().collect();
    for review in reviews {
        // A review gets no reply. If it does not count, the summary says why.
        if let Ok(version) = accept_review(facts, &review) {
            let source = CommandSource::ApprovingReview(review.id);
            let command = RecordedCommand::Approve;
            let accepted = Accepted { command, version };
            record(
                facts,
                &review.author,
                &source,
                review.submitted_at,
                accepted,
            );
        }
    }
    answers
}

/// Applies the commands of one post. `None` if it is owed nothing, or nothing yet.
fn apply_post(
    facts: &mut Facts,
    commands: &[PendingCommand],
    fetch_baselines: &mut FetchBaselines,
) -> Option<Answer> {
    let first = commands.first()?;
    let mut answer = Answer::to(first.post);
    let mut postponed = Vec::new();
    for pending in commands {
        let (by, source) = (&pending.author, &pending.source);
        let outcome = match &pending.command {
            Ok(Command::Status) => {
                answer.status = true;
                continue;
            }
            Ok(Command::Help) => {
                answer.help = true;
                continue;
            }
            Ok(command) => accept(facts, pending, command, fetch_baselines),
            Err(problem) => Err(Refusal::Explained(problem.clone())),
        };
        match outcome {
            Ok(accepted) => record(facts, by, source, pending.written_at, accepted),
            Err(refusal) if refusal.is_temporary() => {
                tracing::info!(by = by.login.as_str(), %source, "a command has to wait");
                postponed.push(refusal);
            }
            Err(refusal) => {
                tracing::info!(by = by.login.as_str(), %source, why = %refusal, "refused a command");
                answer.refusals.push(refusal);
            }
        }
    }
    if first.is_answered || postponed.len() == commands.len() {
        return None;
    }
    // After a reply the post is not read again, so a command cannot wait behind one.
    if answer.needs_reply() {
        for refusal in postponed {
            answer.refusals.push(Refusal::NotKept(Box::new(refusal)));
        }
    }
    Some(answer)
}

/// A remark on each command that waits because the pull request's authors are not known.
pub(super) fn postponed(facts: &Facts) -> Vec<String> {
    let mut remarks = Vec::new();
    for pending in pending_commands(facts) {
        if let Ok(command) = &pending.command
            && let Err(why @ Refusal::AuthorsUnknown(_)) = authorise(facts, &pending, command)
        {
            let login = &pending.author.login;
            remarks.push(format!("The command by `{login}` has to wait. {why}"));
        }
    }
    remarks.dedup();
    remarks
}

fn record(
    facts: &mut Facts,
    by: &Account,
    source: &CommandSource,
    written_at: Timestamp,
    Accepted { command, version }: Accepted,
) {
    tracing::info!(by = by.login.as_str(), %source, "accepted a command");
    let mut entry = facts.entry(Event::Command {
        by: by.login.clone(),
        source: source.to_string(),
        said_at: written_at,
        own: facts.is_author(&by.login),
        command,
    });
    entry.head = version.head;
    entry.fingerprint = version.fingerprint;
    entry.placement = version.placement;
    facts.remember(entry);
}

/// The change that an approving review approves.
pub(super) fn accept_review(facts: &Facts, review: &Review) -> Result<Version, Refusal> {
    facts.require_approver(&review.author)?;
    approved_version::of_review(facts, review)
}

fn accept(
    facts: &Facts,
    pending: &PendingCommand,
    command: &Command,
    fetch_baselines: &mut FetchBaselines,
) -> Result<Accepted, Refusal> {
    authorise(facts, pending, command)?;
    let at = pending.written_at;
    let mut version = facts.version();
    let command = match command.clone() {
        Command::Approve { commit } => {
            version = approved_version::of_comment(facts, commit.as_deref(), at)?;
            RecordedCommand::Approve
        }
        Command::Revise { reason } => {
            if let Some(shown) = facts.shown_at(at) {
                version = Version::of(shown);
            }
            RecordedCommand::Revise { reason }
        }
        Command::Override { reason } => {
            version = overrides::overridable_version(facts, at)?;
            RecordedCommand::Override { reason }
        }
        Command::Revoke => RecordedCommand::Revoke,
        Command::Reject { reason } => RecordedCommand::Reject { reason },
        Command::Escalate { reason } => RecordedCommand::Escalate {
            branch: facts.branch(),
            reason,
        },
        Command::Waive { finding, reason } => RecordedCommand::Waive {
            rule: waivers::waivable_rule(facts, &finding)?,
            finding,
            reason,
        },
        Command::Reopen { reason } => RecordedCommand::Reopen {
            findings: holds::liftable(facts, at)?,
            reason,
        },
        Command::ExtendScope { files, reason } => {
            if facts.task.is_none() {
                return Err(Refusal::NoWorkItem);
            }
            RecordedCommand::ExtendScope { files, reason }
        }
        Command::ApproveBaselines => {
            if !was_evidence_shown(facts, at) {
                return Err(Refusal::ScreenshotsNotShown);
            }
            let files = fetch_baselines().map_err(Refusal::Explained)?;
            RecordedCommand::ApproveBaselines { files }
        }
        Command::Review => RecordedCommand::Review,
        Command::Status | Command::Help => {
            return Err(Refusal::Explained("A question is not recorded.".into()));
        }
    };
    Ok(Accepted { command, version })
}

fn authorise(facts: &Facts, pending: &PendingCommand, command: &Command) -> Result<(), Refusal> {
    let who = &pending.author;
    // An agent that is stuck must be able to say so, whatever its permission.
    if matches!(command, Command::Escalate { .. }) && facts.pull.author.is(&who.login) {
        return Ok(());
    }
    if command.is_hold() {
        return facts.require_writer(who);
    }
    // Any writer can edit another's text, so changed words may not be their author's.
    if pending.is_edited {
        return Err(match pending.post {
            Post::Comment(_) => Refusal::Edited,
            Post::Review(_) => Refusal::InReview,
        });
    }
    if command.needs_approver() {
        if facts.people.incomplete {
            return Err(Refusal::ApproversUnknown);
        }
        return facts.require_approver(who);
    }
    match command {
        Command::Override { .. } => facts.require_admin(who),
        _ => facts.require_writer(who),
    }
}

/// Whether the head's newest evidence was on record at `time`.
fn was_evidence_shown(facts: &Facts, time: Timestamp) -> bool {
    let newest = facts.lines().rfind(|entry| {
        matches!(entry.event, Event::Evidence { .. }) && entry.head == facts.pull.head
    });
    newest.is_some_and(|entry| entry.at <= time)
}
