//! The stage for a story: a repository on the stand-in, and the workflow that runs Yoke there.
//!
//! Some things are checked in every story. A run makes at most one state commit, which touches only the
//! trail. No token or secret is printed, posted or stored. Yoke says nothing that the story did not read.
//! When they are played against the descriptions, each file written fits its schema.

mod pull;

pub(crate) use pull::Pr;

use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use yoke_testkit::cloverleaf::{self, RFC, borrowed, rfc, task};
use yoke_testkit::github::{Event, Fault, GitHub, Hub, Logged, Options, Protection, REPO, When};
use yoke_testkit::{Ran, Scratch, Yoke, yoke};

pub(crate) const STATE: &str = "yoke/state";
pub(crate) const TASK: &str = "DEMO-001";
pub(crate) const BRANCH: &str = "cloverleaf/DEMO-001";
/// Belongs to another open task, so touching it bounces.
pub(crate) const THEIRS: &str = "other/b.rs";

/// The forty numbered lines of `src/a.rs`, with these replaced.
pub(crate) fn source(changes: &[(usize, &str)]) -> String {
    let line = |n| {
        changes
            .iter()
            .find(|(at, _)| *at == n)
            .map_or(format!("// line {n}\n"), |(_, text)| format!("{text}\n"))
    };
    (1..=40).map(line).collect()
}

/// Two tasks: `DEMO-001` owns `src/a.rs`, and `DEMO-002` owns `other/`.
pub(crate) fn tasks() -> Vec<(String, String)> {
    cloverleaf::tree(&[
        rfc(RFC, "approved"),
        task(TASK, &["src/a.rs"]),
        task("DEMO-002", &["other/"]),
    ])
}

pub(crate) struct Story {
    hub: GitHub,
    /// Given to every run.
    env: Mutex<BTreeMap<String, String>>,
    secrets: Mutex<Vec<String>>,
    /// The ids of Yoke's replies and inline comments that the story has looked at.
    read: Mutex<BTreeSet<u64>>,
}

/// One run of the gate.
pub(crate) struct Run {
    pub ran: Ran,
    pub requests: Vec<Logged>,
    /// Holds the files `output` and `summary`.
    pub runner: Scratch,
}

impl Run {
    pub(crate) fn api_requests(&self) -> usize {
        self.requests.iter().filter(|request| request.api).count()
    }

    /// The bytes that git sent.
    pub(crate) fn fetched(&self) -> usize {
        let of_git = self.requests.iter().filter(|request| !request.api);
        of_git.map(|request| request.bytes).sum()
    }

    pub(crate) fn writes(&self) -> Vec<String> {
        self.requests
            .iter()
            .filter(|request| request.is_write())
            .map(Logged::to_string)
            .collect()
    }

    pub(crate) fn told(&self) -> String {
        self.requests
            .iter()
            .map(|request| format!("{request}\n"))
            .collect()
    }

    /// An action output, in either of the forms that a runner reads.
    #[track_caller]
    pub(crate) fn output(&self, name: &str) -> String {
        let file = self.runner.read("output");
        let mut lines = file.lines();
        while let Some(line) = lines.next() {
            let (key, value) = match line.split_once("<<") {
                Some((key, end)) => (
                    key,
                    lines
                        .by_ref()
                        .take_while(|line| *line != end)
                        .collect::<Vec<_>>()
                        .join("\n"),
                ),
                None => line
                    .split_once('=')
                    .map(|(key, value)| (key, value.to_owned()))
                    .unwrap(),
            };
            if key == name {
                return value;
            }
        }
        panic!("no output {name} in:\n{file}");
    }
}

impl std::ops::Deref for Story {
    type Target = Hub;

    fn deref(&self) -> &Hub {
        &self.hub
    }
}

impl Story {
    /// No plans and no settings. The default branch requires the status `yoke`.
    pub(crate) fn bare() -> Self {
        Self::set(Options::default(), &[])
    }

    /// With [`tasks`].
    pub(crate) fn planned() -> Self {
        Self::set(Options::default(), &tasks())
    }

    /// With `DEMO-002` under way, so that it owns [`THEIRS`] against an unplanned change too.
    pub(crate) fn under_way() -> Self {
        let status = serde_json::json!({"status": "implementing"});
        let begun = cloverleaf::with(task("DEMO-002", &["other/"]), status);
        let items = [rfc(RFC, "approved"), task(TASK, &["src/a.rs"]), begun];
        Self::set(Options::default(), &cloverleaf::tree(&items))
    }

    pub(crate) fn set(options: Options, files: &[(String, String)]) -> Self {
        let (branch, lines) = (options.default_branch, source(&[]));
        let hub = GitHub::start_with(
            options,
            &[
                &[("src/a.rs", &lines[..]), (THEIRS, "// theirs\n")],
                &borrowed(files)[..],
            ]
            .concat(),
        );
        hub.protect(branch, Protection::requiring("yoke"));
        let story = Self {
            hub,
            env: Mutex::default(),
            secrets: Mutex::default(),
            read: Mutex::default(),
        };
        story.use_token(story.token());
        story
    }

    pub(crate) fn trunk(&self) -> String {
        self.state().default_branch.clone()
    }

    /// Commits `.yoke/gate.yaml` to the default branch.
    pub(crate) fn with(self, settings: &str) -> Self {
        self.push(
            &self.trunk(),
            "Set Yoke up",
            &[(".yoke/gate.yaml", settings)],
        );
        self
    }

    pub(crate) fn set_env(&self, name: &str, value: impl Into<String>) {
        self.env
            .lock()
            .unwrap()
            .insert(name.to_owned(), value.into());
    }

    pub(crate) fn use_token(&self, token: String) {
        self.set_env("INPUT_GITHUB-TOKEN", self.guard(token));
    }

    /// Installs an App, and gives its credentials to the action. Returns its login.
    pub(crate) fn use_app(&self) -> String {
        let app = self.install_app("acme-yoke");
        self.guard(app.private_key.lines().nth(3).unwrap().to_owned());
        self.set_env("INPUT_APP-ID", app.id.to_string());
        self.set_env("INPUT_APP-PRIVATE-KEY", &app.private_key);
        app.login()
    }

    /// From now on, no run may let this out.
    pub(crate) fn guard(&self, secret: String) -> String {
        self.secrets.lock().unwrap().push(secret.clone());
        secret
    }

    /// A line of code that holds a live key.
    pub(crate) fn leak(&self) -> String {
        format!(
            "const KEY: &str = \"{}\";",
            self.guard(yoke_testkit::live_key())
        )
    }

    /// The agent opens a pull request for `DEMO-001` that changes line 5 of `src/a.rs`.
    pub(crate) fn propose(&self) -> Pr<'_> {
        self.propose_on(BRANCH, &[("src/a.rs", &source(&[(5, "// five")]))])
    }

    /// A fork's owner is its author.
    pub(crate) fn propose_on(&self, branch: &str, files: &[(&str, &str)]) -> Pr<'_> {
        self.push(branch, "Work", files);
        self.pr(self.open(
            branch.split_once(':').map_or("agent", |(owner, _)| owner),
            branch,
            "Greet by name",
        ))
    }

    pub(crate) fn pr(&self, number: u64) -> Pr<'_> {
        Pr {
            story: self,
            number,
        }
    }

    fn yoke(&self, runner: &Scratch) -> Yoke {
        let binary =
            std::env::var_os("YOKE_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_yoke").into());
        // The time limit also scales the pauses between retries.
        let yoke = self
            .point(Yoke::new(binary, runner))
            .env("TMPDIR", runner.path())
            .env("YOKE_HTTP_TIMEOUT", "12");
        self.env
            .lock()
            .unwrap()
            .iter()
            .fold(yoke, |yoke, (name, value)| yoke.env(name, value))
    }

    /// Runs `yoke action` on the event, with no checkout. It checks nothing, so that runs may race.
    pub(crate) fn launch(&self, event: &Event) -> (Ran, Scratch) {
        let runner = Scratch::folder();
        runner
            .write("event.json", event.payload.to_string())
            .write("output", "")
            .write("summary", "");
        let files = [
            ("GITHUB_EVENT_PATH", "event.json"),
            ("GITHUB_OUTPUT", "output"),
            ("GITHUB_STEP_SUMMARY", "summary"),
        ];
        let yoke = files.iter().fold(self.yoke(&runner), |yoke, (name, file)| {
            yoke.env(name, runner.path().join(file))
        });
        let yoke = yoke
            .env("GITHUB_EVENT_NAME", &event.name)
            .env("GITHUB_ACTIONS", "true");
        (
            self.run(
                yoke.env("GITHUB_WORKSPACE", runner.path())
                    .env("RUNNER_TEMP", runner.path()),
                &["action"],
            ),
            runner,
        )
    }

    /// Runs `yoke action`, whatever its exit status.
    #[track_caller]
    pub(crate) fn attempt(&self, event: &Event) -> Run {
        self.watch(|| self.launch(event))
    }

    /// Runs `yoke action`, which must exit 0.
    #[track_caller]
    pub(crate) fn deliver(&self, event: &Event) -> Run {
        let run = self.attempt(event);
        assert_eq!(run.ran.code, 0, "{}", run.ran.text());
        run
    }

    /// Runs `yoke gate`, as from any CI.
    #[track_caller]
    pub(crate) fn gate(&self, number: u64, more: &[&str]) -> Run {
        self.watch(|| {
            let (runner, token) = (
                Scratch::folder(),
                self.env.lock().unwrap()["INPUT_GITHUB-TOKEN"].clone(),
            );
            let yoke = self
                .yoke(&runner)
                .env("INPUT_GITHUB-TOKEN", "")
                .env("GITHUB_TOKEN", token);
            (
                self.run(
                    yoke,
                    &[&["gate", "--repo", REPO, "--pr", &number.to_string()], more].concat(),
                ),
                runner,
            )
        })
    }

    /// Holds the run of `event` at a request while something else happens, then lets it finish.
    #[track_caller]
    pub(crate) fn overtake(&self, when: When, event: &Event, meanwhile: impl FnOnce()) {
        let (held, waiting) = std::sync::mpsc::channel();
        let (release, released) = std::sync::mpsc::channel::<()>();
        let (ended, released) = (held.clone(), Mutex::new(released));
        self.on(
            when,
            Fault::before(move |_| {
                held.send(()).unwrap();
                _ = released.lock().unwrap().recv();
            }),
        );
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let ran = self.launch(event).0;
                ended.send(()).unwrap();
                ran.exits(0);
            });
            waiting.recv().unwrap();
            self.heal();
            meanwhile();
            drop(release);
        });
    }

    #[track_caller]
    pub(crate) fn sweep(&self) -> Run {
        self.deliver(&self.schedule_event())
    }

    #[track_caller]
    fn watch(&self, run: impl FnOnce() -> (Ran, Scratch)) -> Run {
        self.take_log();
        let (ran, runner) = run();
        let run = Run {
            ran,
            requests: self.take_log(),
            runner,
        };
        let sent = run
            .requests
            .iter()
            .map(|request| format!("{} {}", request.target, request.body));
        let said: String = sent
            .chain([run.ran.text(), everything_in(run.runner.path())])
            .collect();
        let said: Vec<_> = said
            .lines()
            .filter(|line| !line.starts_with("::add-mask::"))
            .collect();
        for secret in self.secrets.lock().unwrap().iter() {
            assert!(
                said.iter().all(|line| !line.contains(secret)),
                "a secret got out"
            );
        }
        for request in run
            .requests
            .iter()
            .filter(|request| request.is_write() && request.target.contains("/git/refs"))
        {
            assert_ne!(request.body["force"], true);
            let is_to_trunk = request
                .target
                .ends_with(&format!("/heads/{}", self.trunk()));
            self.inspect_commit(request.body["sha"].as_str().unwrap(), is_to_trunk);
        }
        if !self.env.lock().unwrap().contains_key("INPUT_APP-ID") {
            let mut bodies = run.requests.iter().map(|request| &request.body);
            assert!(
                bodies.all(|body| body["status"] != "in_progress"),
                "the workflow token left a check run in progress"
            );
        }
        run
    }

    #[track_caller]
    fn inspect_commit(&self, commit: &str, is_to_trunk: bool) {
        let commits = self.commits(None, commit);
        let (parent, message) = (
            commits.iter().rev().nth(1).map(|(id, _)| id.as_str()),
            &commits.last().unwrap().1,
        );
        let is_fold = is_to_trunk && (message.contains(" merged") || message.contains("day's"));
        assert_eq!(message.contains("[skip ci]"), !is_fold, "{message}");
        for path in self.paths(parent, commit) {
            let flag = [".yoke/prd.yaml", "herder-plans/README.md"].contains(&path.as_str());
            assert!(
                flag || path.starts_with(".cloverleaf/"),
                "a state commit touched {path}"
            );
            let text = self
                .file(commit, &path)
                .unwrap_or_else(|| panic!("a state commit deleted {path}"));
            assert!(
                self.secrets
                    .lock()
                    .unwrap()
                    .iter()
                    .all(|secret| !text.contains(secret)),
                "{path} holds a secret"
            );
            if yoke_testkit::descriptions::are_given() {
                cloverleaf::assert_valid(&path, text.as_bytes());
            }
        }
    }

    /// A file under `.cloverleaf/`, wherever the trail has it.
    pub(crate) fn stored(&self, path: &str) -> Option<String> {
        self.trail_file(&format!(".cloverleaf/{path}"))
    }

    /// The messages of Yoke's commits on the default branch.
    pub(crate) fn folds(&self) -> Vec<String> {
        let commits = self.commits(None, &self.trunk()).into_iter();
        let messages = commits.map(|(_, message)| message);
        messages
            .filter(|text| text.starts_with("cloverleaf: "))
            .collect()
    }

    #[track_caller]
    pub(crate) fn item(&self, folder: &str, id: &str) -> Value {
        serde_json::from_str(&self.stored(&format!("{folder}/{id}.json")).unwrap()).unwrap()
    }

    pub(crate) fn record(&self, id: &str) -> Vec<Value> {
        let text = self.stored(&format!("yoke/{id}.jsonl")).unwrap_or_default();
        text.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Each line of a record in a word or two, such as `pass`, `approve` or `merge approved`.
    pub(crate) fn told(&self, id: &str) -> Vec<String> {
        let word = |line: &Value| match line["event"].as_str().unwrap() {
            "merge" => format!("merge {}", line["route"].as_str().unwrap()),
            kind @ ("verdict" | "command") => line[kind].as_str().unwrap().to_owned(),
            kind => kind.to_owned(),
        };
        self.record(id).iter().map(word).collect()
    }

    /// A work tree on the default branch, with every branch of the repository.
    pub(crate) fn checkout(&self) -> Scratch {
        let clone = Scratch::folder();
        clone.git(&[
            "clone",
            "-q",
            "--shared",
            "--template=",
            self.git_dir().to_str().unwrap(),
            ".",
        ]);
        clone
    }

    #[track_caller]
    pub(crate) fn verify(&self) {
        let clone = self.checkout();
        yoke!(&clone).run(&["state", "verify"]).exits(0);
    }

    /// For a story about something else, in which replies and inline comments are many.
    pub(crate) fn skim(&self) {
        let state = self.state();
        let ids = state
            .comments
            .iter()
            .map(|comment| comment.id)
            .chain(state.inline.iter().map(|comment| comment.id));
        self.read.lock().unwrap().extend(ids);
    }
}

impl Drop for Story {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        let numbers: Vec<_> = self.state().pulls.keys().copied().collect();
        for pr in numbers.into_iter().map(|number| self.pr(number)) {
            assert_eq!(
                pr.unread(),
                [""; 0],
                "Yoke said what the story did not expect"
            );
            assert!(pr.summaries().len() <= 1, "more than one summary");
        }
    }
}

fn everything_in(folder: &std::path::Path) -> String {
    let read = |entry: std::io::Result<std::fs::DirEntry>| match entry.unwrap().path() {
        path if path.is_dir() => everything_in(&path),
        path if path.ends_with("event.json") => String::new(),
        path => String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned(),
    };
    std::fs::read_dir(folder).unwrap().map(read).collect()
}
