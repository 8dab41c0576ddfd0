//! Whether the right people approved this exact change.

use super::commands;
use super::facts::{Facts, Spoken};
use jiff::Timestamp;
use std::collections::BTreeMap;
use yoke_core::domain::council::Role;
use yoke_core::domain::text::count;
use yoke_core::domain::{Account, GateState, Permission, Report, ReviewState, Severity, Verdict};
use yoke_core::output::summary::CHANGES;
use yoke_core::policy::gate::Required;
use yoke_plans::trail::{Event, RecordedCommand};

/// The commands that no later revocation, rejection or escalation has voided.
pub(crate) fn unrevoked(facts: &Facts) -> (Vec<Spoken<'_>>, bool) {
    let mut spoken = facts.spoken();
    let voids = |spoken: &Spoken| {
        matches!(
            spoken.said,
            RecordedCommand::Revoke
                | RecordedCommand::Reject { .. }
                | RecordedCommand::Revise { .. }
                | RecordedCommand::Escalate { .. }
        )
    };
    let last = spoken.iter().rposition(voids);
    (
        spoken.split_off(last.map_or(0, |index| index + 1)),
        last.is_some(),
    )
}

/// Who gave a recorded command, if the forge still shows it as it was given.
pub(crate) fn giver<'a>(facts: &'a Facts, spoken: &Spoken) -> Option<&'a Account> {
    let account = if let Some(id) = spoken.comment() {
        &facts
            .comments
            .iter()
            .find(|comment| comment.id == id && !comment.edited)?
            .author
    } else {
        let id: u64 = spoken.source.strip_prefix("review/")?.parse().ok()?;
        &facts
            .reviews
            .iter()
            .find(|review| review.id == id && review.state == ReviewState::Approved)?
            .author
    };
    account.is(spoken.by).then_some(account)
}

/// The admin who passed this head, if that still holds.
pub(crate) fn overrider(facts: &Facts) -> Option<String> {
    let holds = |spoken: &Spoken| {
        matches!(spoken.said, RecordedCommand::Override { .. })
            && spoken.entry.head == facts.pull.head
            && (spoken.entry.fingerprint.is_empty()
                || spoken.entry.fingerprint == facts.fingerprint)
            && giver(facts, spoken).is_some_and(|who| facts.may_favour(who).is_ok())
            && facts.people.permission(spoken.by) == Permission::Admin
    };
    unrevoked(facts)
        .0
        .into_iter()
        .rfind(holds)
        .map(|spoken| spoken.by.to_owned())
}

/// When each maintainer whose last word is a request for changes made it.
fn requests_for_changes(facts: &Facts) -> BTreeMap<&str, Timestamp> {
    let mut requests = BTreeMap::new();
    for review in facts
        .reviews
        .iter()
        .filter(|review| facts.may_write(&review.author).is_ok())
    {
        match review.state {
            ReviewState::ChangesRequested => {
                drop(requests.insert(review.author.login.as_str(), review.submitted_at))
            }
            ReviewState::Approved => drop(requests.remove(review.author.login.as_str())),
            ReviewState::Commented | ReviewState::Dismissed => {}
        }
    }
    requests
}

/// When the record first said that this change passed without the security member.
fn told_of_absent_security(facts: &Facts) -> Option<Timestamp> {
    let mut passes = facts
        .sightings()
        .filter(|entry| entry.fingerprint == facts.fingerprint);
    let told = passes.find(|entry| match &entry.event {
        Event::Verdict {
            verdict: Verdict::Pass,
            high_security: true,
            feedback,
            ..
        } => feedback
            .iter()
            .all(|said| Role::of(&said.member) != Role::Security),
        _ => false,
    });
    told.map(|entry| entry.at)
}

/// Where a change that passed stands, and why any approvals of it do not count.
pub(crate) fn standing(facts: &Facts, judgement: &Report) -> (GateState, Vec<String>) {
    let (spoken, revoked) = unrevoked(facts);
    let mut requests = requests_for_changes(facts);
    let security_sat = judgement.security_verdict().is_some();
    let stands_in = facts.high_security && !security_sat;

    let mut approvers: Vec<String> = Vec::new();
    let mut doubts = BTreeMap::new();
    for approval in spoken
        .iter()
        .filter(|spoken| *spoken.said == RecordedCommand::Approve)
    {
        let counts = match giver(facts, approval) {
            None => Err("It was edited, deleted or dismissed.".to_owned()),
            Some(_) if approval.entry.fingerprint != facts.fingerprint => {
                Err("It was for an earlier version.".into())
            }
            Some(_)
                if stands_in
                    && told_of_absent_security(facts).is_none_or(|told| told > approval.at) =>
            {
                Err("It came before the notice that the security member did not sit.".into())
            }
            Some(who) => facts.may_approve(who),
        };
        match counts {
            Ok(()) => {
                requests.retain(|login, at| {
                    !login.eq_ignore_ascii_case(approval.by) || *at >= approval.at
                });
                if approvers
                    .iter()
                    .all(|known| !known.eq_ignore_ascii_case(approval.by))
                {
                    approvers.push(approval.by.to_owned());
                }
            }
            Err(why) => drop(doubts.insert(approval.by.to_owned(), why)),
        }
    }
    for review in
        commands::unheard_reviews(facts).filter(|review| facts.may_write(&review.author).is_ok())
    {
        if let Err(why) = facts
            .may_approve(&review.author)
            .and_then(|()| commands::reviewed(facts, review))
        {
            doubts.insert(review.author.login.clone(), why);
        }
    }
    doubts.retain(|login, _| !approvers.contains(login));

    let calm = judgement
        .findings()
        .all(|finding| finding.severity == Severity::Info);
    let low_risk = facts.approval.required == Required::OnRisk && facts.low_risk && calm;
    let needs_nobody = (low_risk || facts.unattended) && !revoked && !facts.by_outsider();
    let standing = match (requests.keys().next(), missing(facts, &approvers)) {
        (Some(login), _) => GateState::NeedsApproval {
            wanted: format!("{CHANGES} `{login}` requested"),
        },
        (None, None) => GateState::Approved { by: approvers },
        (None, Some(_)) if needs_nobody => GateState::Unattended,
        (None, Some(wanted)) => GateState::NeedsApproval { wanted },
    };
    let remark = |(login, why)| format!("The approval by `{login}` does not count. {why}");
    let remarks = if standing.is_green() {
        Vec::new()
    } else {
        doubts.into_iter().map(remark).collect()
    };
    (standing, remarks)
}

/// Whose approval is still wanted.
fn missing(facts: &Facts, approvers: &[String]) -> Option<String> {
    let approved = |owners: &[String]| {
        owners.iter().any(|owner| {
            approvers
                .iter()
                .any(|login| facts.people.names(owner, login))
        })
    };
    if let Some((owners, path)) = facts.owners.iter().find(|(owners, _)| !approved(owners)) {
        return Some(format!(
            "approval by an owner of `{path}`: `{}`",
            owners.join("`, `")
        ));
    }
    let given = approvers
        .iter()
        .filter(|login| facts.is_named(login))
        .count();
    let named = [&facts.approval.people[..], &facts.approval.teams].concat();
    let by = if named.is_empty() {
        String::new()
    } else {
        format!(" by `{}`", named.join("` or `"))
    };
    match facts.approval.count.saturating_sub(given) {
        0 => None,
        1 if given == 0 => Some(format!("approval{by}")),
        wanted => Some(format!(
            "{}{by}",
            count(
                wanted,
                if given == 0 {
                    "approval"
                } else {
                    "more approval"
                }
            )
        )),
    }
}

/// An override passes an outage, not a colleague's objection.
pub(crate) fn changes_requested(facts: &Facts) -> bool {
    !requests_for_changes(facts).is_empty()
}
