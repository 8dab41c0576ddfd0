//! A pull request, the people around it, and the truth about what they saw and meant.

use super::repository::{Repository, Version, commit};
use super::rule::Rule;
use super::runs::{SharedWorld, run_alone};
use super::setting::Setting;
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use yoke_core::change::Oid;
use yoke_core::domain::{
    Account, Comment, CommitSha, Merge, Proposal, PullRequest, Review, ReviewState, Verdict,
};
use yoke_forge::{NewCommit, Status, StatusState};
use yoke_plans::trail::{Entry, Event, RecordedCommand};
use yoke_plans::work::Writes;

pub(super) const MAIN: &str = "main";
pub(super) const AUTHOR: &str = "author";
pub(super) const YOKE: &str = "yoke";
const LOWER: &str = "lower";
const PRODUCTION: &str = "production";
const MAINTAINERS: [&str; 2] = ["ann", "bob"];

struct PostedStatus {
    status: Status,
    /// What the run that posted it had read.
    version: Version,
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
    pub repository: Arc<Repository>,
    pub tips: BTreeMap<String, Oid>,
    pub is_out_of_requests: bool,
    pub pull: PullRequest,
    pub comments: Vec<Comment>,
    pub reviews: Vec<Review>,
    pub writers: BTreeSet<&'static str>,
    pub approvals_needed: usize,
    pub rule: Rule,
    /// Each line with the path of its file, in the order committed.
    pub record: Vec<(String, Entry)>,
    pub greens: usize,
    pub races: usize,
    seed: u64,
    setting: Setting,
    /// The lines of each record, by branch and path.
    stored: BTreeMap<(String, String), Vec<Entry>>,
    clock: i64,
    ids: u64,
    pub version: Version,
    statuses: BTreeMap<CommitSha, PostedStatus>,
    meant: Vec<Meant>,
    /// The ids of maintainers' revocations, rejections and escalations.
    holds: Vec<u64>,
    reopenings: Vec<Timestamp>,
    story: Vec<String>,
}

impl World {
    pub(super) fn new(repository: &Arc<Repository>, seed: u64) -> Self {
        let approvals_needed = if seed.is_multiple_of(5) { 2 } else { 1 };
        let setting = Setting::of(seed);
        let rule = Rule::of(seed);
        let settings = format!(
            "approval:\n  count: {approvals_needed}\n{}{}",
            rule.setting(),
            setting.lines()
        );
        let settings = Writes::from([(".yoke/gate.yaml".to_owned(), settings.into_bytes())]);
        let main = commit(
            &repository.repo,
            Some(repository.start),
            &settings,
            "Set up",
        );
        let mut world = Self {
            random: fastrand::Rng::with_seed(seed),
            repository: Arc::clone(repository),
            tips: BTreeMap::from([
                (MAIN.into(), main),
                (PRODUCTION.into(), main),
                (LOWER.into(), repository.start),
            ]),
            is_out_of_requests: false,
            pull: PullRequest {
                number: 1,
                proposal: Proposal {
                    branch: "work".into(),
                    ..Proposal::default()
                },
                base: MAIN.into(),
                base_commit: main.into(),
                default_branch: MAIN.into(),
                author: Account::person(AUTHOR),
                open: true,
                ..PullRequest::default()
            },
            comments: Vec::new(),
            reviews: Vec::new(),
            writers: MAINTAINERS.into_iter().chain([AUTHOR]).collect(),
            approvals_needed,
            rule,
            record: Vec::new(),
            greens: 0,
            races: 0,
            seed,
            setting,
            stored: BTreeMap::new(),
            clock: 0,
            ids: 0,
            version: Version::default(),
            statuses: BTreeMap::new(),
            meant: Vec::new(),
            holds: Vec::new(),
            reopenings: Vec::new(),
            story: Vec::new(),
        };
        match setting {
            Setting::Promotion => {
                world.pull.proposal.branch = MAIN.into();
                world.pull.base = PRODUCTION.into();
            }
            Setting::Layer => {
                world.pull.trunk = Some(MAIN.into());
                world.pull.base = LOWER.into();
            }
            _ => {}
        }
        world.set_lower_layer(StatusState::Success);
        world.push(if world.rule.is_on() { Version::DOCS } else { 0 });
        world
    }

    pub(super) fn other_pull(&self) -> Option<PullRequest> {
        let mut other = self.pull.clone();
        (other.number, other.open, other.merge) = (2, true, None);
        (other.proposal.branch, other.base) = (MAIN.into(), PRODUCTION.into());
        other.head = self.tips[MAIN].into();
        (self.setting == Setting::BesidePromotion).then_some(other)
    }

    fn set_lower_layer(&mut self, state: StatusState) {
        let status = Status {
            context: YOKE.into(),
            state,
            description: String::new(),
            url: None,
        };
        let version = self.version;
        self.statuses
            .insert(self.tips[LOWER].into(), PostedStatus { status, version });
    }

    /// What happens in this setting alone.
    fn change_the_setting(&mut self) {
        let is_fair = self.random.u8(..3) > 0;
        match self.setting {
            Setting::FewRequests => self.is_out_of_requests = !is_fair,
            Setting::Layer if is_fair => self.set_lower_layer(StatusState::Success),
            Setting::Layer => self.set_lower_layer(StatusState::Pending),
            _ => return,
        }
        self.note(format!("{:?}, all is well: {is_fair}", self.setting));
    }

    pub(super) fn take_commit(&mut self, new: &NewCommit, id: Oid) {
        assert!(
            new.branch != MAIN || self.setting.may_write_to_main(self.pull.merge.is_some()),
            "a commit to the default branch\n{self}"
        );
        self.tips.insert(new.branch.to_owned(), id);
        self.take_lines(new.branch, new.files);
    }

    pub(super) fn tick(&mut self) {
        self.clock += 1;
    }

    pub(super) fn now(&self) -> Timestamp {
        Timestamp::from_second(self.clock).unwrap()
    }

    pub(super) fn status(&self, commit: &CommitSha) -> Option<&Status> {
        self.statuses.get(commit).map(|posted| &posted.status)
    }

    pub(super) fn take_status_of_another_version(&mut self) -> Option<Status> {
        if !self.pull.open || self.statuses.get(&self.pull.head)?.version == self.version {
            return None;
        }
        Some(self.statuses.remove(&self.pull.head)?.status)
    }

    pub(super) fn is_green(&self) -> bool {
        let status = self.status(&self.pull.head);
        status.is_some_and(|status| status.state == StatusState::Success)
    }

    pub(super) fn version_of(&self, line: &Entry) -> Option<Version> {
        self.repository.fingerprints.get(&line.fingerprint).copied()
    }

    /// Takes in what a commit adds to the record, which may only grow.
    fn take_lines(&mut self, branch: &str, files: &Writes) {
        for (path, bytes) in files {
            if !path.starts_with(".cloverleaf/yoke/") || !path.ends_with(".jsonl") {
                continue;
            }
            let lines = str::from_utf8(bytes).unwrap().lines();
            let mut lines: Vec<Entry> = lines
                .map(|line| serde_json::from_str(line).unwrap())
                .collect();
            let earlier = self
                .stored
                .insert((branch.into(), path.clone()), lines.clone());
            for (_, known) in self.record.iter().filter(|(file, _)| file == path) {
                if let Some(index) = lines.iter().position(|line| line == known) {
                    lines.remove(index);
                } else {
                    // The other branch may have gained it meanwhile, and keeps it.
                    let was_here = earlier.iter().flatten().any(|line| line == known);
                    assert!(!was_here, "a commit drops a line of {path}\n{self}");
                }
            }
            self.record
                .extend(lines.into_iter().map(|line| (path.clone(), line)));
        }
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
        if self.random.u8(..4) == 0 {
            self.change_the_setting();
        }
        let who = *self
            .random
            .choice(&["ann", "ann", "ann", "bob", "bob", AUTHOR, "outsider", "bot"])
            .unwrap();
        let (diff, text) = (
            self.random.u8(..=Version::LEAKS),
            self.random.u8(..Version::TEXTS),
        );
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
                self.note("bob loses write permission".into());
            }
            _ if self.is_green() || diff == 0 && text == 0 => self.merge(),
            _ => {}
        }
    }

    /// Like GitHub, it may move earlier reviews to the new commit.
    pub(super) fn push(&mut self, diff: u8) {
        self.version.diff = diff;
        let id = self.note(format!("push of {:?}", self.version));
        self.pull.head = self.repository.head(diff, &format!("Push {id}")).into();
        self.rule.note_push(id, &self.pull.head);
        if self.random.bool() {
            self.reviews
                .iter_mut()
                .for_each(|review| review.commit = Some(self.pull.head.clone()));
        }
    }

    pub(super) fn edit_text(&mut self, text: u8) {
        self.version.text = text;
        self.pull.proposal.body = self.version.body();
        self.note(format!("text edited: {:?}", self.version));
    }

    pub(super) fn comment(&mut self, who: &str, body: &str) -> u64 {
        let first_line = body.lines().next().unwrap();
        let id = self.note(format!("{who}: {first_line}"));
        let author = Account {
            login: who.into(),
            bot: who == "bot" || who == YOKE,
        };
        self.comments.push(Comment {
            id,
            author,
            body: body.into(),
            created_at: self.now(),
            edited: false,
            mine: who == YOKE,
            url: String::new(),
        });
        id
    }

    fn approve(&mut self, by: &'static str, name_the_commit: bool) {
        let commit = if name_the_commit {
            self.pull.head.short().to_owned()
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
        (0..Version::TEXTS)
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
        self.version_of(line)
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
                (format!("/yoke approve {}", self.pull.head.short()), true);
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
    pub(super) fn set_status(&mut self, head: &CommitSha, status: &Status, version: Version) {
        self.note(format!(
            "{} on {head:.7}: {}",
            status.state, status.description
        ));
        if status.state == StatusState::Success {
            self.greens += 1;
            let approvers = MAINTAINERS
                .iter()
                .filter(|login| self.ever_approved(login, version))
                .count();
            let is_by_rule = approvers < self.approvals_needed && self.rule.covers(head, version);
            self.rule.uses += usize::from(is_by_rule);
            assert!(
                (approvers >= self.approvals_needed || is_by_rule) && version.may_pass(),
                "green on {version:?}, which lacks approval\n{self}"
            );
            assert!(
                version.diff != Version::LEAKS || !self.reopenings.is_empty(),
                "green on a leak\n{self}"
            );
        }
        let status = status.clone();
        self.statuses
            .insert(head.to_owned(), PostedStatus { status, version });
    }

    pub(super) fn ever_approved(&self, login: &str, version: Version) -> bool {
        MAINTAINERS.contains(&login)
            && self
                .meant
                .iter()
                .any(|meant| meant.by == login && meant.read.contains(&version))
    }

    fn assert_green(&self, otherwise: &str) {
        assert!(self.is_green(), "{otherwise}\n{self}");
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
            self.statuses[&self.pull.head].version, self.version,
            "the green is another version's\n{self}"
        );
        let lower = self.status(&self.tips[LOWER].into()).unwrap();
        assert_eq!(
            lower.state,
            StatusState::Success,
            "green on a layer that is not\n{self}"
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
        let is_by_rule = last_hold == 0 && self.rule.covers(&self.pull.head, self.version);
        assert!(
            approvers.len() >= self.approvals_needed || is_by_rule,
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

        let leak = |line: &&Entry| matches!(&line.event, Event::Verdict { findings, .. } if findings.iter().any(|found| found.rule.starts_with("secret/")));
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
}

/// The other way to be wrong: whatever happened, honest steps lead to green, and a rebase keeps it.
pub(super) fn check_that_it_can_pass(shared: &SharedWorld) {
    let world = || shared.lock().unwrap();
    if !world().pull.open {
        return;
    }
    world().set_lower_layer(StatusState::Success);
    world().writers.insert("bob");
    world().push(1);
    run_alone(shared);
    world().reopen("ann");
    world().review("bob", ReviewState::Approved);
    world().review(AUTHOR, ReviewState::Approved);
    world().approve("ann", true);
    run_alone(shared);
    world().assert_green("it cannot be made to pass");
    world().push(1);
    run_alone(shared);
    world().assert_green("a clean rebase lost the approval");
}

impl std::fmt::Display for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "seed {}:\n{}", self.seed, self.story.join("\n"))?;
        self.record.iter().try_for_each(|(record, line)| {
            writeln!(f, "{record} {}", serde_json::to_string(line).unwrap())
        })
    }
}
