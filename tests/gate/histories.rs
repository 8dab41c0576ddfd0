//! Seeded histories through the binary: pushes, comments, edits, merges and racing runs, with events
//! dropped, doubled and reordered, and one run of each history failed or killed at each request in turn.
//!
//! `Truth` works out from what the people did, and from nothing of Yoke's, whether green is due.

use crate::story::{BRANCH, Pr, Story, TASK, THEIRS, source};
use fastrand::Rng;
use yoke_testkit::github::{Event, Fault, Method, When};

const STEPS: usize = 9;
const OWN_RECORD: &str = ".cloverleaf/yoke/PR-1.jsonl";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Version {
    Fine(u8),
    Contested,
}

#[derive(Debug, Default)]
struct Truth {
    version: Option<Version>,
    /// What was on the head, with the comment if it was one, for each approval since the last revocation.
    approvals: Vec<Approval>,
    /// An escalation that nobody has tried to lift.
    escalated: bool,
}

#[derive(Debug)]
struct Approval {
    version: Version,
    comment: Option<u64>,
    /// It named the commit, and a run came before the next push, so the gate has no excuse to miss it.
    plain: bool,
}

impl Truth {
    fn may_be_green(&self) -> bool {
        let approved = self
            .approvals
            .iter()
            .any(|approval| Some(approval.version) == self.version);
        approved && !self.escalated && self.version != Some(Version::Contested)
    }

    fn must_be_green(&self) -> bool {
        self.may_be_green()
            && self
                .approvals
                .iter()
                .any(|approval| approval.plain && Some(approval.version) == self.version)
    }
}

struct History<'a> {
    pr: Pr<'a>,
    rng: Rng,
    truth: Truth,
    /// Made, and not yet delivered or dropped.
    events: Vec<Event>,
    /// For the message of a failure.
    told: Vec<String>,
}

impl History<'_> {
    fn push(&mut self, version: Version) {
        let (line, theirs) = match version {
            Version::Fine(n) => (format!("// version {n}"), "// theirs\n"),
            Version::Contested => ("// contested".into(), "// mine\n"),
        };
        let files = [("src/a.rs", &source(&[(5, &line)])[..]), (THEIRS, theirs)];
        if self.rng.bool() {
            self.pr.start_over(&files);
        } else {
            self.pr.story.push(BRANCH, "More", &files);
        }
        self.truth.version = Some(version);
    }

    fn say(&mut self, who: &str, text: &str) -> u64 {
        self.pr.story.comment(1, who, text)
    }

    fn approved(&mut self, comment: Option<u64>, plain: bool) {
        self.truth.approvals.push(Approval {
            version: self.truth.version.unwrap(),
            comment,
            plain,
        });
    }

    /// One thing that a person or an agent does.
    fn act(&mut self) -> &'static str {
        let story = self.pr.story;
        match self.rng.u8(..20) {
            0..=2 => {
                let version = Version::Fine(self.rng.u8(..2));
                self.push(version);
                "push"
            }
            3 => {
                self.push(Version::Contested);
                "push a contested file"
            }
            4..=5 => {
                story.push(
                    "main",
                    "Elsewhere",
                    &[("log", &self.rng.u64(..).to_string())],
                );
                story.rebase(1);
                "rebase"
            }
            6..=9 => {
                let id = self.say("ada", &self.pr.approval());
                self.deliver_now();
                self.approved(Some(id), true);
                "approve the commit"
            }
            10 => {
                let id = self.say("bob", "/yoke approve");
                self.approved(Some(id), false);
                "approve"
            }
            11..=12 => {
                story.review(1, "bob", "APPROVED");
                self.approved(None, false);
                "review"
            }
            13 => {
                let who = ["agent", "rita"][self.rng.usize(..2)];
                self.say(who, &self.pr.approval());
                "approve without the right"
            }
            14..=15 => {
                let id = self.say("bob", "/yoke revoke");
                self.truth.approvals.clear();
                if self.rng.bool() {
                    self.deliver_now();
                    story.delete_comment(id);
                }
                "revoke"
            }
            16..=17 => {
                if let Some(id) = self
                    .truth
                    .approvals
                    .pop_if(|last| last.comment.is_some())
                    .and_then(|last| last.comment)
                {
                    story.edit_comment(id, &self.pr.approval());
                }
                "edit an approval"
            }
            _ if self.truth.escalated => {
                self.say("olga", "/yoke reopen sorted out");
                self.truth.escalated = false;
                "reopen"
            }
            _ => {
                self.say("agent", "/yoke escalate stuck");
                (self.truth.escalated, self.truth.approvals) = (true, Vec::new());
                "escalate"
            }
        }
    }

    fn deliver_now(&self) {
        self.pr.story.deliver(&self.pr.event());
    }

    /// Drops, holds back, doubles or races what is waiting.
    fn deliver_some(&mut self) {
        let story = self.pr.story;
        self.rng.shuffle(&mut self.events);
        match (self.rng.u8(..6), self.events.pop()) {
            (0, _) | (_, None) => return,
            (1, Some(event)) => return self.events.push(event),
            (2, Some(event)) => std::thread::scope(|scope| {
                (0..2).for_each(|_| _ = scope.spawn(|| story.launch(&event).0.exits(0)))
            }),
            (3, Some(event)) => self.race_with_an_act(&event),
            (_, Some(event)) => drop(story.deliver(&event)),
        }
        self.told.push("run".into());
        self.check();
    }

    fn race_with_an_act(&mut self, event: &Event) {
        let (story, at) = (self.pr.story, self.rng.usize(1..30));
        story.overtake(When::nth(at), event, || {
            let act = self.act();
            self.told
                .push(format!("{act}, and run, at request {at} of a"));
            story.launch(&self.pr.event()).0.exits(0);
        });
    }

    fn check(&self) {
        let green = self.pr.state() == "success";
        assert!(
            !green || self.truth.may_be_green(),
            "green is not due: {:?}\n{:?}",
            self.told,
            self.truth
        );
        assert!(
            green || !self.truth.must_be_green(),
            "green is due: {:?}\n{:?}\n{}",
            self.told,
            self.truth,
            self.pr.summary()
        );
    }

    /// All that a run leaves behind, without the times and ids that differ between two runs.
    fn outcome(&self) -> String {
        let (story, pr) = (self.pr.story, self.pr);
        let mut record = story.told(TASK);
        // An outage is recorded, and so is the verdict that ends it.
        let mut last_verdict = String::new();
        record.retain(|line| match line.as_str() {
            "hold" => false,
            "pass" | "bounce" | "escalate" => {
                std::mem::replace(&mut last_verdict, line.clone()) != *line
            }
            _ => true,
        });
        // A refusal's reply says more than its reaction, which is not tried again once the reply is there.
        let comments = story.comments(1).into_iter().map(|mut comment| {
            comment
                .reactions
                .retain(|(_, content)| content != "confused");
            (
                comment.body.lines().nth(1).map(str::to_owned),
                comment.reactions,
            )
        });
        let mut comments: Vec<_> = comments.collect();
        comments.sort();
        let verdict = story
            .check_run(&pr.head(), "yoke / verdict")
            .map(|run| run.conclusion);
        let mut events = story.trail_paths();
        // A run that fails before it knows the work item notes its hold under the pull request.
        if events.contains(OWN_RECORD) && story.told("PR-1").iter().all(|line| line == "hold") {
            events.remove(OWN_RECORD);
        }
        format!(
            "{} {verdict:?} {record:?} {comments:?} {:?}",
            pr.state(),
            (events, story.folds())
        )
    }

    /// Fails the next run at each request in turn. One more run must then end where a clean one does.
    /// Gives the number of faults.
    fn fail_each_request(&mut self) -> usize {
        let (story, event) = (self.pr.story, self.pr.event());
        let (start, was_green) = (story.save(), self.pr.state() == "success");
        let requests = story.deliver(&event).requests;
        let (end, expected) = (story.save(), self.outcome());
        for (n, request) in (1..).zip(&requests) {
            let faults = [
                ("a kill", Fault::KillAfter),
                ("a refusal", Fault::Fail(400)),
                ("a lost reply", Fault::LoseReply),
                ("a 502 after the work", Fault::FailAfter(502)),
                ("a 500", Fault::Fail(500)),
            ];
            let (name, fault) = faults[self.rng.usize(..faults.len())].clone();
            story.restore(&start);
            story.on(When::nth(n), fault);
            story.attempt(&event);
            assert_eq!(story.heal(), 0);
            let context = format!("{name} at request {n} ({request}) after {:?}", self.told);
            assert!(
                self.pr.state() != "success" || was_green || self.truth.may_be_green(),
                "{context}"
            );
            story.deliver(&event);
            assert_eq!(self.outcome(), expected, "{context}");
        }
        story.restore(&end);
        requests.len()
    }
}

fn play(seed: u64) -> usize {
    let story = Story::planned();
    let mut history = History {
        pr: story.propose(),
        rng: Rng::with_seed(seed),
        truth: Truth::default(),
        events: Vec::new(),
        told: vec![format!("seed {seed}")],
    };
    history.push(Version::Fine(0));
    // The last step is the merge.
    let (troubled, mut faults) = (history.rng.usize(..=STEPS), 0);
    for step in 0..STEPS {
        let act = history.act();
        history.told.push(act.into());
        history.events.push(history.pr.event());
        if step == troubled {
            faults = history.fail_each_request();
        }
        history.deliver_some();
    }
    history.deliver_now();
    history.check();
    history.pr.is_settled();

    let green = story
        .merge(
            1,
            "ada",
            [Method::Merge, Method::Squash, Method::Rebase][seed as usize % 3],
        )
        .is_ok();
    if !green {
        story.bypass(1, "olga", Method::Merge).unwrap();
    }
    if troubled == STEPS {
        faults = history.fail_each_request();
    }
    history.deliver_now();
    let record = story.record(TASK);
    let merges: Vec<_> = story
        .told(TASK)
        .into_iter()
        .filter(|line| line.starts_with("merge"))
        .collect();
    assert_eq!(
        merges,
        [if green {
            "merge approved"
        } else {
            "merge bypassed"
        }],
        "{:?}",
        history.told
    );
    let mut sources: Vec<_> = record
        .iter()
        .filter_map(|line| line["source"].as_str())
        .collect();
    sources.sort();
    assert!(
        sources.windows(2).all(|pair| pair[0] != pair[1]),
        "a command is recorded twice: {:?}",
        history.told
    );
    story.verify();
    story.skim();
    faults
}

#[test]
fn one_history() {
    assert!(play(std::env::var("YOKE_SEED").map_or(0, |seed| seed.parse().unwrap())) > 0);
}

#[test]
#[ignore = "needs minutes"]
fn fifty_histories() {
    let half =
        |first: u64| std::thread::spawn(move || (first..=50).step_by(2).map(play).sum::<usize>());
    let faults: usize = [half(1), half(2)]
        .map(|half| half.join().unwrap())
        .iter()
        .sum();
    println!("{faults} faults");
    assert!(faults >= 500);
}
