//! A local project, a project on the GitHub stand-in, and sample events.

use serde_json::{Value, json};
use yoke_testkit::cloverleaf::{RFC, borrowed, file, reference, rfc, task, tree, with};
use yoke_testkit::github::{GitHub, Method, REPO};
use yoke_testkit::{Ran, Scratch, Yoke, random, yoke};

pub(crate) const ONE: &str = "DEMO-001";
pub(crate) const TWO: &str = "DEMO-002";
pub(crate) const PLAN: &str = "DEMO-101";

/// An approved RFC, and two pending tasks that own `one.txt` and `two.txt`.
pub(crate) fn sample() -> Vec<Value> {
    vec![
        rfc(RFC, "approved"),
        task(ONE, &["one.txt"]),
        task(TWO, &["two.txt"]),
    ]
}

pub(crate) fn in_status(item: Value, status: &str) -> Value {
    with(item, json!({"status": status}))
}

pub(crate) fn related(item: Value, relationship: &str, target: &str) -> Value {
    with(
        item,
        json!({"relationships": [{"type": relationship, "target": reference(target)}]}),
    )
}

/// A task's status event.
pub(crate) fn step(id: &str, from: &str, to: &str, actor: &str) -> Value {
    let actor = json!({"kind": actor, "id": "someone"});
    event(
        id,
        "status_transition",
        json!({"work_item_type": "task", "from_status": from, "to_status": to, "actor": actor}),
    )
}

pub(crate) fn decision(id: &str, gate: &str, decision: &str, actor: &str) -> Value {
    let approver = json!({"kind": actor, "id": "someone"});
    event(
        id,
        "gate_decision",
        json!({"gate": gate, "decision": decision, "approver": approver}),
    )
}

fn event(id: &str, kind: &str, fields: Value) -> Value {
    let at = "2026-04-17T09:00:00.000Z";
    with(
        json!({"event_id": random(12), "event_type": kind, "occurred_at": at, "work_item_id": reference(id)}),
        fields,
    )
}

/// An agent's steps through `statuses`.
pub(crate) fn walk(id: &str, statuses: &[&str]) -> Vec<Value> {
    statuses
        .windows(2)
        .map(|pair| step(id, pair[0], pair[1], "agent"))
        .collect()
}

pub(crate) const TO_COUNCIL: [&str; 5] = [
    "pending",
    "tactical-plan",
    "implementing",
    "documenting",
    "council",
];

/// The files of `events`, numbered in `series` from `first`.
pub(crate) fn event_files(series: &str, first: usize, events: &[Value]) -> Vec<(String, String)> {
    let file = |(number, event): (usize, &Value)| {
        let suffix = if event["event_type"] == "gate_decision" {
            "gate"
        } else {
            "status"
        };
        (
            format!(".cloverleaf/events/{series}-{number:03}-{suffix}.json"),
            format!("{event:#}\n"),
        )
    };
    (first..).zip(events).map(file).collect()
}

/// An item's events as `state log` gives them, each as `to:who` or `decision@gate:who`.
pub(crate) fn story(log: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let told = |event: &Value| match event["gate"].as_str() {
        Some(gate) => format!(
            "{}@{gate}:{}",
            text(&event["decision"]),
            text(&event["approver"]["id"])
        ),
        None => format!(
            "{}:{}",
            text(&event["to_status"]),
            text(&event["actor"]["id"])
        ),
    };
    log["events"].as_array().unwrap().iter().map(told).collect()
}

/// A clone in which `ada` works.
pub(crate) struct Project(pub Scratch);

impl std::ops::Deref for Project {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl Project {
    pub(crate) fn empty() -> Self {
        Self(Scratch::with(&[]))
    }

    pub(crate) fn with(items: &[Value]) -> Self {
        Self(Scratch::with(&borrowed(&tree(items))))
    }

    /// Runs a command line, in which double quotes hold words together.
    pub(crate) fn run(&self, line: &str) -> Ran {
        let quoted = line.split('"').enumerate();
        let words = quoted.flat_map(|(at, part)| {
            if at % 2 == 1 {
                vec![part]
            } else {
                part.split_whitespace().collect()
            }
        });
        yoke!(&self.0)
            .env("GIT_AUTHOR_NAME", "ada")
            .run(&words.collect::<Vec<_>>())
    }

    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> Ran {
        self.run(line).exits(0)
    }

    pub(crate) fn put(&self, item: &Value) -> &Self {
        self.put_files(&[file(item)])
    }

    pub(crate) fn put_files(&self, files: &[(String, String)]) -> &Self {
        for (path, text) in files {
            self.write(path, text);
        }
        self
    }

    pub(crate) fn remove(&self, path: &str) -> &Self {
        std::fs::remove_file(self.path().join(path)).unwrap();
        self
    }

    /// `folder` is such as `tasks`.
    #[track_caller]
    pub(crate) fn item(&self, folder: &str, id: &str) -> Value {
        serde_json::from_str(&self.read(&format!(".cloverleaf/{folder}/{id}.json"))).unwrap()
    }

    pub(crate) fn story(&self, id: &str) -> Vec<String> {
        story(&self.ok(&format!("state log {id} --format json")).json())
    }

    pub(crate) fn verify(&self) -> Ran {
        self.run("state verify --format json")
    }

    /// The errors that `state verify` finds, each as its rule.
    pub(crate) fn violations(&self) -> Vec<String> {
        self.verify()
            .rules()
            .iter()
            .filter_map(|rule| Some(rule.strip_prefix("error ")?.to_owned()))
            .collect()
    }

    /// Commits the work tree, and judges the branch.
    pub(crate) fn check(&self) -> Ran {
        self.commit("Change");
        self.run("check --format json")
    }

    #[track_caller]
    pub(crate) fn assert_untouched(&self) {
        assert_eq!(self.git(&["status", "--porcelain"]), "");
    }
}

/// A repository on the GitHub stand-in, where `agent` proposes, `ada` approves and `bob` merges.
pub(crate) struct Hosted(pub GitHub);

impl std::ops::Deref for Hosted {
    type Target = GitHub;

    fn deref(&self) -> &GitHub {
        &self.0
    }
}

impl Hosted {
    pub(crate) fn with(items: &[Value]) -> Self {
        Self(GitHub::start(&borrowed(&tree(items))))
    }

    /// The same, with the trail kept on the branch `yoke/state`.
    pub(crate) fn with_state_branch(items: &[Value]) -> Self {
        let hub = Self::with(items);
        hub.push(
            "main",
            "Settings",
            &[(".yoke/gate.yaml", "state-branch: yoke/state\n")],
        );
        hub
    }

    pub(crate) fn yoke(&self) -> Yoke {
        self.point(yoke!(self.git_dir()))
            .env("GITHUB_TOKEN", self.token())
    }

    #[track_caller]
    pub(crate) fn gate_with(&self, yoke: Yoke, pull: u64) -> Ran {
        yoke.run(&[
            "gate",
            "--repo",
            REPO,
            "--pr",
            &pull.to_string(),
            "--format",
            "json",
        ])
        .exits(0)
    }

    #[track_caller]
    pub(crate) fn gate(&self, pull: u64) -> Ran {
        self.gate_with(self.yoke(), pull)
    }

    /// Opens a pull request, and has the gate judge it.
    pub(crate) fn propose(&self, branch: &str, files: &[(&str, &str)]) -> u64 {
        self.push(branch, "Work", files);
        let pull = self.open("agent", branch, "Work");
        self.gate(pull);
        pull
    }

    pub(crate) fn work_on(&self, id: &str, path: &str) -> u64 {
        self.propose(&format!("cloverleaf/{id}"), &[(path, "hello\n")])
    }

    pub(crate) fn say(&self, pull: u64, who: &str, comment: &str) -> Ran {
        self.comment(pull, who, comment);
        self.gate(pull)
    }

    /// Approves and merges, with a run of the gate after each.
    #[track_caller]
    pub(crate) fn land(&self, pull: u64) {
        let ran = self.say(pull, "ada", &format!("/yoke approve {}", self.head(pull)));
        assert_eq!(
            self.status(&self.head(pull), "yoke").unwrap().state,
            "success",
            "{}",
            ran.text()
        );
        self.merge(pull, "bob", Method::Merge).unwrap();
        self.gate(pull);
    }

    /// Wherever the trail has it.
    #[track_caller]
    pub(crate) fn open_item(&self, folder: &str, id: &str) -> Value {
        let text = self.trail_file(&format!(".cloverleaf/{folder}/{id}.json"));
        serde_json::from_str(&text.unwrap()).unwrap()
    }

    /// As main has it.
    #[track_caller]
    pub(crate) fn item(&self, folder: &str, id: &str) -> Value {
        let path = format!(".cloverleaf/{folder}/{id}.json");
        serde_json::from_str(
            &self
                .file("main", &path)
                .unwrap_or_else(|| panic!("main has no {path}")),
        )
        .unwrap()
    }

    /// Runs a `yoke state` command on main.
    pub(crate) fn read(&self, args: &[&str]) -> Ran {
        yoke!(self.git_dir()).run(&[&["state"], args, &["--ref", "main"]].concat())
    }

    pub(crate) fn story(&self, id: &str) -> Vec<String> {
        story(&self.read(&["log", id, "--format", "json"]).exits(0).json())
    }

    /// The trail has no violation, and no gap in the history of `id`.
    #[track_caller]
    pub(crate) fn assert_whole(&self, id: &str) {
        self.read(&["verify"]).exits(0).never_says(id);
    }

    pub(crate) fn cloned(&self) -> Project {
        let clone = Scratch::folder();
        clone.git(&[
            "clone",
            "-q",
            "--template=",
            self.git_dir().to_str().unwrap(),
            ".",
        ]);
        Project(clone)
    }
}
