//! Whether the right people approved this exact change.

use super::commands::accept_review;
use super::facts::{CommandEntry, Facts};
use super::pending::pending_reviews;
use super::refusal::Refusal;
use super::risk::Risk;
use super::source::{CommandSource, Post};
use super::unattended;
use super::version::Likeness;
use jiff::Timestamp;
use std::collections::BTreeMap;
use yoke_core::domain::council::Role;
use yoke_core::domain::{
    Account, Authorship, GateState, Login, Report, ReviewState, Severity, Verdict, Wanted,
};
use yoke_core::policy::gate::Required;
use yoke_plans::trail::entry::Ruling;
use yoke_plans::trail::{Event, RecordedCommand};

/// Where a pull request is, and what people should know about that.
pub(super) struct Outcome {
    pub state: GateState,
    pub remarks: Vec<String>,
}

/// The commands since the last hold, which voids every approval and override before it.
pub(super) fn commands_in_force(facts: &Facts) -> Vec<CommandEntry<'_>> {
    let mut commands = facts.commands();
    match commands.iter().rposition(CommandEntry::is_hold) {
        Some(hold) => commands.split_off(hold + 1),
        None => commands,
    }
}

/// Who gave a recorded command, if the forge still shows it as it was given.
pub fn verified_author<'a>(facts: &'a Facts, given: &CommandEntry) -> Option<&'a Account> {
    let author = match given.source {
        CommandSource::Line {
            post: Post::Comment(id),
            ..
        } => {
            let comment = facts.comments.iter().find(|comment| comment.id == id)?;
            if comment.edited {
                return None;
            }
            &comment.author
        }
        CommandSource::ApprovingReview(id) => {
            let review = facts.reviews.iter().find(|review| review.id == id)?;
            if review.state != ReviewState::Approved {
                return None;
            }
            &review.author
        }
        // Nothing shows whether a review's text was edited, or who wrote a line on their own machine.
        CommandSource::Line { .. } | CommandSource::Other(_) => return None,
    };
    author.is(given.by).then_some(author)
}

/// When each writer whose last review asks for changes did so.
pub(super) fn requests_for_changes(facts: &Facts) -> BTreeMap<&Login, Timestamp> {
    let mut requests = BTreeMap::new();
    for review in &facts.reviews {
        if facts.require_writer(&review.author).is_err() {
            continue;
        }
        let login = &review.author.login;
        match review.state {
            ReviewState::ChangesRequested => {
                requests.insert(login, review.submitted_at);
            }
            ReviewState::Approved => {
                requests.remove(login);
            }
            ReviewState::Commented | ReviewState::Dismissed => {}
        }
    }
    requests
}

/// Decides on a change whose report is a pass.
pub(super) fn decide(facts: &Facts, report: &Report) -> Outcome {
    let approvals = Approvals::count(facts, report);
    let ruling = unattended::ruling(facts, report);
    let has_rule = ruling.as_ref().is_some_and(Ruling::applies);
    let state = if let Some(login) = approvals.first_open_request(facts) {
        let requested_by = login.to_owned();
        let wanted = Wanted::Changes { requested_by };
        GateState::NeedsApproval { wanted }
    } else {
        let by = approvals.approvers();
        match missing_approval(facts, &by) {
            None => GateState::Approved { by },
            Some(_) if has_rule || needs_nobody(facts, report) => GateState::Unattended,
            Some(wanted) => GateState::NeedsApproval { wanted },
        }
    };
    let mut remarks = match &state {
        GateState::Approved { by } => unchecked_approvers(facts, by),
        GateState::NeedsApproval { .. } => why_still_waiting(facts, &approvals),
        _ => Vec::new(),
    };
    if (has_rule && state == GateState::Unattended)
        || matches!(state, GateState::NeedsApproval { .. })
    {
        remarks.extend(ruling.as_ref().map(Ruling::sentence));
    }
    Outcome { state, remarks }
}

struct Approvals<'a> {
    valid: Vec<CommandEntry<'a>>,
    /// Why the last approval of each of these people does not count.
    void: BTreeMap<&'a Login, Refusal>,
}

impl<'a> Approvals<'a> {
    fn count(facts: &'a Facts, report: &Report) -> Self {
        let mut valid = Vec::new();
        let mut void = BTreeMap::new();
        for given in commands_in_force(facts) {
            if *given.command != RecordedCommand::Approve {
                continue;
            }
            match verify(facts, report, &given) {
                Ok(()) => valid.push(given),
                Err(why) => {
                    void.insert(given.by, why);
                }
            }
        }
        for review in pending_reviews(facts) {
            // Anyone can review a public repository, and needs no telling that it does not count.
            if facts.require_writer(&review.author).is_ok()
                && let Err(why) = accept_review(facts, review)
            {
                void.insert(&review.author.login, why);
            }
        }
        for given in &valid {
            void.remove(given.by);
        }
        Self { valid, void }
    }

    /// Each person once, in the order in which they approved.
    fn approvers(&self) -> Vec<Login> {
        let mut approvers = Vec::new();
        for given in &self.valid {
            if !approvers.contains(given.by) {
                approvers.push(given.by.to_owned());
            }
        }
        approvers
    }

    /// Someone who asked for changes, and has not commented `/yoke approve` since.
    fn first_open_request(&self, facts: &'a Facts) -> Option<&'a Login> {
        for (login, asked_at) in by_spelling(requests_for_changes(facts)) {
            let mut approvals = self.valid.iter();
            if !approvals.any(|given| given.by == login && given.at > asked_at) {
                return Some(login);
            }
        }
        None
    }
}

/// Whether a recorded approval counts today, for the present change.
fn verify(facts: &Facts, report: &Report, approval: &CommandEntry) -> Result<(), Refusal> {
    let Some(approver) = verified_author(facts, approval) else {
        return Err(Refusal::Withdrawn);
    };
    match facts.likeness_to(approval.entry) {
        Likeness::Same => {}
        Likeness::Different => return Err(Refusal::EarlierVersion),
        Likeness::Unknown => return Err(Refusal::MayHaveMoved),
    }
    // The approver then takes the security member's place, and must have known that.
    if facts.high_security && report.security_verdict().is_none() {
        let was_told = security_notice_time(facts).is_some_and(|told| told <= approval.at);
        if !was_told {
            return Err(Refusal::BeforeSecurityNotice);
        }
    }
    facts.require_approver(approver)
}

/// When the record first said that this change passed without the security member.
fn security_notice_time(facts: &Facts) -> Option<Timestamp> {
    for entry in facts.verdict_entries() {
        if let Event::Verdict {
            verdict: Verdict::Pass,
            high_security: true,
            feedback,
            ..
        } = &entry.event
            && facts.likeness_to(entry) == Likeness::Same
            && !feedback
                .iter()
                .any(|said| Role::of(&said.member) == Role::Security)
        {
            return Some(entry.at);
        }
    }
    None
}

/// The order in which people are shown: capitals first.
fn by_spelling<'a, T>(people: impl IntoIterator<Item = (&'a Login, T)>) -> Vec<(&'a Login, T)> {
    let mut people = Vec::from_iter(people);
    people.sort_by_key(|(login, _)| login.as_str());
    people
}

fn missing_approval(facts: &Facts, approvers: &[Login]) -> Option<Wanted> {
    for (owners, path) in &facts.owners {
        let mut logins = approvers.iter();
        if !logins.any(|login| facts.people.include(owners, login)) {
            return Some(Wanted::Owner {
                path: path.clone(),
                owners: owners.clone(),
            });
        }
    }
    // A code owner whom the settings do not name approves their files, and adds nothing to the count.
    let given = approvers
        .iter()
        .filter(|login| facts.is_named_approver(login))
        .count();
    if given >= facts.approval.count {
        return None;
    }
    Some(Wanted::Approvals {
        given,
        missing: facts.approval.count - given,
        named: facts.named_approvers(),
    })
}

/// By `on-risk`, or for the story loop.
fn needs_nobody(facts: &Facts, report: &Report) -> bool {
    // Once a person has held it back, only a person lets it go.
    if facts.is_from_outsider() || facts.commands().iter().any(CommandEntry::is_hold) {
        return false;
    }
    // A waived finding counts here too: a waiver is no approval.
    let mut findings = report.findings();
    let has_warning = findings.any(|finding| finding.severity > Severity::Info)
        || unattended::lowered_guard(report).is_some();
    facts.unattended || (facts.is_low_risk() && !has_warning)
}

fn why_still_waiting(facts: &Facts, approvals: &Approvals) -> Vec<String> {
    let mut remarks = Vec::new();
    for (login, why) in by_spelling(approvals.void.iter().map(|(login, why)| (*login, why))) {
        remarks.push(format!("The approval by `{login}` does not count. {why}"));
    }
    if facts.approval.required == Required::OnRisk
        && let Risk::Unproven(why) = &facts.risk
    {
        remarks.push(format!("`on-risk` does not apply: {why}."));
    }
    remarks
}

/// Says so if an approver could be an author for all that the forge will ever show.
fn unchecked_approvers(facts: &Facts, approvers: &[Login]) -> Vec<String> {
    let mut remarks = Vec::new();
    for login in approvers {
        if facts.authors.of(login) == Authorship::NotSeen && !facts.may_pass_own_work(login) {
            remarks.push(format!(
                "The forge shows no log of this branch, so Yoke could not rule out that `{login}` pushed to it."
            ));
        }
    }
    remarks
}
