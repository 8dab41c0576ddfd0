//! The decision as a whole, on facts that are made by hand.

use super::facts::Facts;
use super::{commands, decide};
use jiff::SignedDuration;
use yoke_core::domain::{
    Account, Attestation, CheckName, CheckResult, Comment, Contribution, Decision, Finding,
    Fingerprint, GateState, Message, Permission, Review, ReviewState, Severity,
};
use yoke_core::policy::gate::Author;
use yoke_council::CouncilRun;

/// A pull request by `agent` that passes. `ann` and `bob` may write, and `olga` is an admin.
struct Pull {
    facts: Facts,
    council: CouncilRun,
    /// What the last run replied.
    replies: String,
}

impl Pull {
    fn new() -> Self {
        let mut facts = Facts::default();
        facts.pull.author = Account::person("agent");
        facts.pull.head = "a".repeat(40).into();
        facts.fingerprint = "edit".into();
        facts.people.permissions.extend([
            ("ann".into(), Permission::Write),
            ("bob".into(), Permission::Write),
            ("olga".into(), Permission::Admin),
        ]);
        Self {
            facts,
            council: CouncilRun::default(),
            replies: String::new(),
        }
    }

    fn tick(&mut self) {
        self.facts.now += SignedDuration::from_secs(60);
    }

    fn post(&mut self, author: &str, body: &str) {
        self.tick();
        self.facts.comments.push(Comment {
            id: self.facts.comments.len() as u64 + 1,
            author: Account::person(author),
            body: body.into(),
            created_at: self.facts.now,
            edited: false,
            mine: author == "yoke",
            url: String::new(),
        });
    }

    fn run(&mut self) -> Decision {
        self.tick();
        let answers = commands::apply(&mut self.facts, || Err("none".into()));
        let decision = decide(&mut self.facts, &self.council);
        self.replies.clear();
        for answer in answers.iter().filter(|answer| answer.needs_reply()) {
            let reply = answer.reply(&decision);
            self.post("yoke", &reply);
            self.replies += &reply;
        }
        decision
    }

    fn comment(&mut self, author: &str, body: &str) -> Decision {
        self.post(author, body);
        self.run()
    }

    fn review(&mut self, author: &str, state: ReviewState, body: &str) -> Decision {
        self.tick();
        self.facts.reviews.push(Review {
            id: self.facts.reviews.len() as u64 + 1,
            author: Account::person(author),
            state,
            body: body.into(),
            commit: Some(self.facts.pull.head.clone()),
            submitted_at: self.facts.now,
        });
        self.run()
    }
}

fn passed() -> Pull {
    let mut pull = Pull::new();
    pull.run();
    pull
}

fn is_green(decision: Decision) -> bool {
    decision.state.is_green()
}

fn finding(severity: Severity) -> Finding {
    Finding::custom("some/rule", severity, Message::keyed("key", "It is wrong."))
}

fn outage(check: &str, findings: Vec<Finding>) -> CheckResult {
    let mut result = CheckResult::could_not_run(check, "it is down");
    result.findings = findings;
    result
}

fn member(result: CheckResult) -> CheckResult {
    CheckResult {
        decisive: false,
        ..result
    }
}

#[test]
fn an_override_passes_a_warning_and_no_error_in_a_check_that_could_not_run() {
    let mut pull = Pull::new();
    pull.facts.checks = vec![outage("tdd", vec![finding(Severity::Warning)])];
    pull.run();
    assert!(is_green(pull.comment("olga", "/yoke override down")));

    // The error turns up after the override.
    let error = finding(Severity::Error);
    pull.facts.checks = vec![outage("tdd", vec![error.clone()])];
    let decision = pull.run();
    assert!(decision.remarks[0].contains(&error.id));
    assert!(!is_green(decision));
    assert!(!is_green(pull.comment("olga", "/yoke override again")));
    assert!(pull.replies.contains("Fix or waive"), "{}", pull.replies);

    let waiver = format!("/yoke waive {} fine", error.id);
    assert!(is_green(pull.comment("ann", &waiver)));
}

#[test]
fn an_override_does_not_pass_one_members_error_while_another_is_down() {
    let mut pull = Pull::new();
    pull.council.checks = vec![
        member(CheckResult::ran("reviewer", vec![finding(Severity::Error)])),
        outage("council", Vec::new()),
    ];
    pull.run();
    assert!(!is_green(pull.comment("olga", "/yoke override down")));
    pull.council.checks[0].findings.clear();
    assert!(is_green(pull.run()));
}

#[test]
fn an_outage_does_not_hide_the_error_that_this_change_had_before_it() {
    let mut pull = Pull::new();
    pull.facts.checks = vec![CheckResult::ran(
        CheckName::SCOPE,
        vec![finding(Severity::Error)],
    )];
    assert_eq!(pull.run().state, GateState::Bounced);

    pull.facts.checks = vec![outage("change", Vec::new())];
    pull.facts.fingerprint = Fingerprint::default();
    pull.run();
    assert!(!is_green(pull.comment("olga", "/yoke override down")));

    // The checks run again and find nothing. Only the council is down.
    pull.facts.checks.clear();
    pull.facts.fingerprint = "edit".into();
    pull.council.checks = vec![outage("council", Vec::new())];
    assert!(is_green(pull.run()));
}

#[test]
fn a_request_to_revise_holds_while_the_change_cannot_be_read() {
    let mut pull = passed();
    pull.comment("ann", "/yoke revise split it");
    pull.facts.checks = vec![outage("change", Vec::new())];
    pull.facts.fingerprint = Fingerprint::default();
    assert_eq!(pull.run().state, GateState::Bounced);
    assert!(!is_green(pull.comment("olga", "/yoke override down")));
}

#[test]
fn whoever_pushed_or_started_the_bot_is_an_author() {
    for how in [Contribution::Pushed, Contribution::StartedBot] {
        let mut pull = passed();
        pull.facts.authors.add(&"Ann".into(), how);
        assert!(!is_green(pull.comment("ann", "/yoke approve")));
        assert!(pull.replies.contains("one of its authors"));
        assert!(!is_green(pull.review("ann", ReviewState::Approved, "")));
        assert!(is_green(pull.comment("bob", "/yoke approve")));

        pull.facts.authors.add(&"bob".into(), how);
        assert!(!is_green(pull.run()));
        pull.facts.approval.author = Author::Write;
        assert!(is_green(pull.run()));
    }
}

#[test]
fn while_the_pushers_are_unknown_an_approval_waits_and_is_not_lost() {
    let unknown = Attestation::Unknown("the log is down".into());
    let mut pull = passed();
    pull.facts.authors.attestation = unknown.clone();
    let decision = pull.comment("ann", "/yoke approve");
    assert!(decision.remarks[0].contains("the log is down"));
    assert!(!is_green(decision) && pull.replies.is_empty());

    pull.facts.authors.attestation = Attestation::Whole;
    assert!(is_green(pull.run()));
    pull.facts.authors.attestation = unknown;
    assert!(!is_green(pull.run()));

    pull.facts.authors.attestation = Attestation::EventsOnly;
    let decision = pull.run();
    assert!(decision.remarks[0].contains("could not rule out"));
    assert!(is_green(decision));
}

#[test]
fn a_command_that_cannot_wait_behind_a_reply_is_refused() {
    let mut pull = passed();
    pull.facts.people.incomplete = true;
    pull.comment("ann", "/yoke approve\n/yoke status");
    assert!(pull.replies.contains("Write the command again"));
}

#[test]
fn a_hold_in_a_review_counts_once() {
    for state in [ReviewState::Commented, ReviewState::Approved] {
        let mut pull = passed();
        assert!(is_green(pull.comment("bob", "/yoke approve")));
        let decision = pull.review("ann", state, "/yoke reject it drops the log");
        assert_eq!(decision.state, GateState::Bounced);
        assert!(is_green(pull.comment("ann", "/yoke approve")));
        assert!(is_green(pull.run()) && pull.replies.is_empty());
    }
}

#[test]
fn a_hold_that_is_edited_into_a_review_voids_the_approvals_since() {
    let mut pull = passed();
    pull.review("ann", ReviewState::Commented, "Hm.");
    assert!(is_green(pull.comment("bob", "/yoke approve")));
    pull.facts.reviews[0].body = "/yoke revoke".into();
    assert!(!is_green(pull.run()));
}

#[test]
fn any_other_command_in_a_review_gets_one_reply() {
    let mut pull = passed();
    let decision = pull.review("ann", ReviewState::Commented, "/yoke approve");
    assert!(!is_green(decision) && pull.replies.contains("in a comment"));
    pull.review("rita", ReviewState::Commented, "/yoke reject no");
    assert_eq!(pull.replies.matches("Not done").count(), 1);
    assert!(pull.replies.contains("write permission"));

    let decision = pull.review("ann", ReviewState::Approved, "/yoke approve");
    assert!(is_green(decision) && pull.replies.is_empty());
}

#[test]
fn the_fifty_first_command_holds_or_is_refused() {
    let fifty = "/yoke review\n".repeat(50);
    let mut pull = passed();
    assert!(!is_green(
        pull.comment("ann", &format!("{fifty}/yoke approve"))
    ));
    assert!(pull.replies.contains("50 commands"));
    let decision = pull.comment("ann", &format!("{fifty}/yoke escalate stop"));
    assert_eq!(decision.state, GateState::Escalated);
}

#[test]
fn an_owners_address_stands_for_the_account_behind_it() {
    let mut pull = Pull::new();
    let address = "ann@example.com".to_owned();
    pull.facts.owners.insert(vec![address.clone()], "a".into());
    let state = pull.run().state;
    assert!(matches!(state, GateState::CouldNotRun { reason } if reason.contains(&address)));

    pull.facts.people.addresses.insert(address, "ann".into());
    pull.run();
    assert!(!is_green(pull.comment("bob", "/yoke approve")));
    assert!(is_green(pull.comment("ann", "/yoke approve")));
}

#[test]
fn one_line_does_for_each_wording_of_a_checks_outage() {
    let mut pull = Pull::new();
    for (check, reason, lines) in [("a", "x: 1", 1), ("a", "y: 2", 1), ("ab", "y: 2", 2)] {
        pull.facts.checks = vec![CheckResult::could_not_run(check, reason)];
        pull.run();
        assert_eq!(pull.facts.history.len(), lines);
    }
}
