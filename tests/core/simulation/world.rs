//! A pull request, the people around it, and the truth about what they saw and meant.

use super::run::Run;
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::domain::{
    Account, CheckResult, Comment, Finding, Merge, PullRequest, Review, ReviewState, Severity,
    Verdict, digest,
};
use yoke_plans::trail::{Entry, Event, RecordedCommand};

const AUTHOR: &str = "author";
const MAINTAINERS: [&str; 2] = ["ann", "bob"];

/// What a fingerprint stands for: the diff, and the text that binds it to a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version {
    diff: u8,
    text: u8,
}

impl Version {
    const BOUNCES: u8 = 4;
    const LEAKS: u8 = 5;

    pub(super) fn fingerprint(self) -> String {
        format!("{self:?}")
    }

    pub(super) fn of(fingerprint: &str) -> Option<Self> {
        let mut all =
            (0..=Self::LEAKS).flat_map(|diff| (0..3).map(move |text| Self { diff, text }));
        all.find(|version| version.fingerprint() == fingerprint)
    }

    pub(super) fn has_diff_of(self, other: Self) -> bool {
        self.diff == other.diff
    }

    pub(super) fn task(self) -> Option<String> {
        (self.text > 0).then(|| format!("DEMO-{}", self.text))
    }

    pub(super) fn may_pass(self) -> bool {
        self.diff != Self::BOUNCES
    }

    pub(super) fn checks(self) -> Vec<CheckResult> {
        let findings = match self.diff {
            Self::BOUNCES => vec![Finding::error("scope/contested", "strays")],
            Self::LEAKS => vec![Finding::old("secret/key", Severity::Blocker, "leaks")],
            _ => Vec::new(),
        };
        vec![CheckResult::ran("check", findings)]
    }
}

/// An approval as its giver meant it.
struct Meant {
    id: u64,
    by: &'static str,
    /// What the giver had read. Commands name a commit, so under one commit the version that the
    /// summary showed counts as read too.
    read: BTreeSet<Version>,
}

pub(super) struct World {
    pub random: fastrand::Rng,
    pub pull: PullRequest,
    pub comments: Vec<Comment>,
    pub reviews: Vec<Review>,
    pub writers: BTreeSet<&'static str>,
    pub approvals_needed: usize,
    pub record: Vec<(String, Entry)>,
    pub greens: usize,
    pub races: usize,
    seed: u64,
    clock: i64,
    ids: u64,
    version: Version,
    statuses: BTreeMap<String, Option<Version>>,
    meant: Vec<Meant>,
    /// The ids of maintainers' revocations, rejections and escalations.
    holds: Vec<u64>,
    reopenings: Vec<Timestamp>,
    story: Vec<String>,
}

impl World {
    pub(super) fn new(seed: u64) -> Self {
        let mut world = Self {
            random: fastrand::Rng::with_seed(seed),
            pull: PullRequest {
                number: 1,
                author: Account::person(AUTHOR),
                open: true,
                ..PullRequest::default()
            },
            comments: Vec::new(),
            reviews: Vec::new(),
            writers: MAINTAINERS.into_iter().chain([AUTHOR]).collect(),
            approvals_needed: if seed.is_multiple_of(5) { 2 } else { 1 },
            record: Vec::new(),
            greens: 0,
            races: 0,
            seed,
            clock: 0,
            ids: 0,
            version: Version::default(),
            statuses: BTreeMap::new(),
            meant: Vec::new(),
            holds: Vec::new(),
            reopenings: Vec::new(),
            story: Vec::new(),
        };
        world.push(0);
        world
    }

    pub(super) fn tick(&mut self) {
        self.clock += 1;
    }

    pub(super) fn now(&self) -> Timestamp {
        Timestamp::from_second(self.clock).unwrap()
    }

    pub(super) fn version(&self) -> Version {
        self.version
    }

    pub(super) fn is_green(&self) -> bool {
        matches!(self.statuses.get(&self.pull.head), Some(Some(_)))
    }

    fn note(&mut self, text: String) -> u64 {
        self.tick();
        self.ids += 1;
        self.story
            .push(format!("{:>4}s [{}] {text}", self.clock, self.ids));
        self.ids
    }

    pub(super) fn someone_acts(&mut self) {
        if !self.pull.open {
            return;
        }
        let who = *self
            .random
            .choice(&["ann", "ann", "ann", "bob", "bob", AUTHOR, "outsider", "bot"])
            .unwrap();
        let (diff, text) = (self.random.u8(..=Version::LEAKS), self.random.u8(..3));
        match self.random.u8(..26) {
            0..=2 => self.push(diff),
            3 => self.push(self.version.diff),
            4 => self.edit_text(text),
            5..=9 => self.approve(who, true),
            10..=12 => self.approve(who, false),
            13..=15 => self.review(who, ReviewState::Approved),
            16 => self.review(who, ReviewState::ChangesRequested),
            17 | 18 => self.hold(
                who,
                [
                    "revoke",
                    "revoke",
                    "revoke",
                    "reject no",
                    "reject no",
                    "escalate stuck",
                ][usize::from(diff)],
            ),
            19 | 20 => self.reopen(who),
            21 | 22 => self.tamper_with_a_comment(),
            23 if self.writers.remove("bob") => {
                drop(self.note("bob loses write permission".into()))
            }
            _ if self.is_green() || diff == 0 && text == 0 => self.merge(),
            _ => {}
        }
    }

    /// Like GitHub, it may move earlier reviews to the new commit.
    fn push(&mut self, diff: u8) {
        self.version.diff = diff;
        let id = self.note(format!("push of {:?}", self.version));
        self.pull.head = digest([id.to_string()])[..40].to_owned();
        if self.random.bool() {
            self.reviews
                .iter_mut()
                .for_each(|review| review.commit = Some(self.pull.head.clone()));
        }
    }

    fn edit_text(&mut self, text: u8) {
        self.version.text = text;
        self.pull.proposal.body = text.to_string();
        self.note(format!("text edited: {:?}", self.version));
    }

    fn comment(&mut self, who: &str, body: &str) -> u64 {
        let id = self.note(format!("{who}: {body}"));
        let author = Account {
            login: who.into(),
            bot: who == "bot" || who == "yoke",
        };
        self.comments.push(Comment {
            id,
            author,
            body: body.into(),
            created_at: self.now(),
            edited: false,
            mine: who == "yoke",
            url: String::new(),
        });
        id
    }

    pub(super) fn reply(&mut self, body: &str) {
        self.comment("yoke", body);
    }

    fn approve(&mut self, by: &'static str, name_the_commit: bool) {
        let commit = if name_the_commit {
            self.pull.head[..12].to_owned()
        } else {
            String::new()
        };
        let id = self.comment(by, &format!("/yoke approve {commit}"));
        // A bare approval answers the verdict that passed, even if a push has come since.
        let answered = self.shown(|line| {
            !name_the_commit
                && matches!(
                    line.event,
                    Event::Verdict {
                        verdict: Verdict::Pass,
                        ..
                    }
                )
        });
        let named = self.shown(|line| name_the_commit && line.head == self.pull.head);
        let mut read = answered.or(named).map_or_else(
            || self.versions_of_this_commit(),
            |version| [version].into(),
        );
        // The text that is on the page counts as read, since its verdict may be a moment from being shown.
        read.extend(name_the_commit.then_some(self.version));
        self.meant.push(Meant { id, by, read });
    }

    /// With nothing on show yet, the commit is all that an approval can name.
    fn versions_of_this_commit(&self) -> BTreeSet<Version> {
        (0..3)
            .map(|text| Version {
                text,
                ..self.version
            })
            .collect()
    }

    /// The version in the last such verdict that the record holds.
    fn shown(&self, wanted: impl Fn(&Entry) -> bool) -> Option<Version> {
        let (_, line) = self
            .record
            .iter()
            .rfind(|(_, line)| matches!(line.event, Event::Verdict { .. }) && wanted(line))?;
        Version::of(&line.fingerprint)
    }

    fn review(&mut self, by: &'static str, state: ReviewState) {
        let id = self.note(format!("{by} reviews: {state:?}"));
        let author = Account {
            login: by.into(),
            bot: by == "bot",
        };
        self.reviews.push(Review {
            id,
            author,
            state,
            body: String::new(),
            commit: Some(self.pull.head.clone()),
            submitted_at: self.now(),
        });
        if state == ReviewState::Approved {
            let read = self
                .shown(|line| line.head == self.pull.head)
                .into_iter()
                .chain([self.version])
                .collect();
            self.meant.push(Meant { id, by, read });
        }
    }

    fn hold(&mut self, who: &str, command: &str) {
        let id = self.comment(who, &format!("/yoke {command}"));
        if who == "ann" {
            self.holds.push(id);
        }
    }

    fn reopen(&mut self, who: &str) {
        self.comment(who, "/yoke reopen dealt with");
        if MAINTAINERS.contains(&who) {
            self.reopenings.push(self.now());
        }
    }

    fn tamper_with_a_comment(&mut self) {
        let Some(index) = self.random.choice(0..self.comments.len()) else {
            return;
        };
        let id = self.comments[index].id;
        if self.random.bool() {
            self.comments.remove(index);
            self.note(format!("comment {id} is deleted"));
        } else {
            (self.comments[index].body, self.comments[index].edited) =
                (format!("/yoke approve {}", &self.pull.head[..12]), true);
            self.note(format!("comment {id} is edited into an approval"));
        }
    }

    fn merge(&mut self) {
        self.note(format!("merged, green: {}", self.is_green()));
        (self.pull.open, self.pull.merge) = (
            false,
            Some(Merge {
                commit: None,
                by: Some(Account::person("ann")),
                at: self.now(),
            }),
        );
    }

    /// At any moment, and whatever died: green goes only on a change that a maintainer approved and that can pass.
    pub(super) fn set_status(&mut self, head: &str, green: Option<Version>) {
        if let Some(version) = green {
            self.greens += 1;
            let approvers = MAINTAINERS
                .iter()
                .filter(|login| self.ever_approved(login, version))
                .count();
            assert!(
                approvers >= self.approvals_needed && version.may_pass(),
                "green on {version:?}, which lacks approval\n{self}"
            );
            assert!(
                version.diff != Version::LEAKS || !self.reopenings.is_empty(),
                "green on a leak\n{self}"
            );
        }
        self.statuses.insert(head.to_owned(), green);
    }

    pub(super) fn ever_approved(&self, login: &str, version: Version) -> bool {
        MAINTAINERS.contains(&login)
            && self
                .meant
                .iter()
                .any(|meant| meant.by == login && meant.read.contains(&version))
    }

    fn is_shown(&self, id: u64) -> bool {
        self.comments
            .iter()
            .any(|comment| comment.id == id && !comment.edited)
            || self.reviews.iter().any(|review| review.id == id)
    }

    pub(super) fn holds_still_shown(&self) -> Vec<u64> {
        self.holds
            .iter()
            .copied()
            .filter(|id| self.is_shown(*id))
            .collect()
    }

    /// After a clean run, green rests on approvals that still stand, with no hold after them.
    pub(super) fn check_settled(&self) {
        if !self.is_green() || !self.pull.open {
            return;
        }
        assert_eq!(
            self.statuses[&self.pull.head],
            Some(self.version),
            "the green is another version's\n{self}"
        );
        let recorded = |id: &u64| {
            self.record.iter().any(
                |(_, line)| matches!(&line.event, Event::Command { source, .. } if *source == format!("comment/{id}")),
            )
        };
        let last_hold = self
            .holds
            .iter()
            .copied()
            .filter(|id| self.is_shown(*id) || recorded(id))
            .max()
            .unwrap_or(0);
        let stands = |meant: &&Meant| {
            meant.id > last_hold && self.is_shown(meant.id) && meant.read.contains(&self.version)
        };
        let approvers: BTreeSet<_> = self
            .meant
            .iter()
            .filter(stands)
            .map(|meant| meant.by)
            .filter(|by| *by != AUTHOR && self.writers.contains(by))
            .collect();
        assert!(
            approvers.len() >= self.approvals_needed,
            "green without a standing approval\n{self}"
        );

        let anns_last = self
            .reviews
            .iter()
            .rfind(|review| review.author.is("ann"))
            .filter(|review| review.state == ReviewState::ChangesRequested);
        let withdrawn = |request: &Review| {
            self.meant
                .iter()
                .any(|meant| meant.by == "ann" && meant.id > request.id)
        };
        assert!(
            anns_last.is_none_or(withdrawn),
            "green despite a request for changes\n{self}"
        );

        let leak = |line: &&Entry| matches!(&line.event, Event::Verdict { findings, .. } if findings.iter().any(|found| found.rule == "secret/key"));
        let lines = || self.record.iter().map(|(_, line)| line);
        let commanded = lines().filter_map(|line| match &line.event {
            Event::Command {
                command: RecordedCommand::Escalate { .. },
                said_at,
                ..
            } => Some(*said_at),
            _ => None,
        });
        let escalated = commanded
            .chain(lines().find(leak).map(|line| line.at))
            .max();
        assert!(
            escalated.is_none_or(|at| self.reopenings.iter().any(|reopened| *reopened >= at)),
            "an escalation was shed\n{self}"
        );
    }

    /// The other way to be wrong: whatever happened, honest steps lead to green, and a rebase keeps it.
    pub(super) fn check_that_it_can_pass(&mut self) {
        if !self.pull.open {
            return;
        }
        self.writers.insert("bob");
        self.push(1);
        Run::default().finish(self);
        self.reopen("ann");
        self.review("bob", ReviewState::Approved);
        self.review(AUTHOR, ReviewState::Approved);
        self.approve("ann", true);
        Run::default().finish(self);
        assert!(self.is_green(), "it cannot be made to pass\n{self}");
        self.push(1);
        Run::default().finish(self);
        assert!(self.is_green(), "a clean rebase lost the approval\n{self}");
    }
}

impl std::fmt::Display for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "seed {}:\n{}", self.seed, self.story.join("\n"))?;
        self.record.iter().try_for_each(|(record, line)| {
            writeln!(f, "{record} {}", serde_json::to_string(line).unwrap())
        })
    }
}
