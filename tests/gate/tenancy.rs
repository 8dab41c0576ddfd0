//! What Yoke costs a repository: jobs, requests and commits, with the workflows that `init` writes.
//! `benches/tenancy.sh` plays a whole day.

use crate::evidence::{WORKFLOW, prove, tested};
use crate::story::{Pr, Story};
use std::collections::BTreeMap;
use yoke_testkit::cloverleaf::{file, task};
use yoke_testkit::github::{Event, Method, Protection};
use yoke_testkit::manual::read;

const HOUR: i64 = 3600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Push(u8),
    Edit,
    Review,
    Approval,
    Merge,
}

const LIFE: [Step; 7] = [
    Step::Push(1),
    Step::Push(2),
    Step::Edit,
    Step::Review,
    Step::Push(3),
    Step::Approval,
    Step::Merge,
];

/// Starts the gate's jobs as GitHub would, and counts what they use.
struct Actions<'a> {
    story: &'a Story,
    /// By task, its pull request's number.
    pulls: BTreeMap<usize, u64>,
    jobs: usize,
    failed_jobs: usize,
    requests: usize,
    writes: usize,
    /// Of the stand-in's hours, the most requests and the most writes in one.
    peak: (usize, usize),
    /// When the sweep's job, which a failed one started, stops waiting.
    catch_up_at: Option<i64>,
}

/// A project with a test stack, a prove workflow and that many more tasks, each with files of its own.
fn project(tasks: usize) -> Story {
    let story = tested();
    let mut files = Vec::new();
    for n in 0..tasks {
        let scope = [format!("say{n}.sh"), format!("tests/say{n}.sh")];
        files.push(file(&task(&id(n), &[&scope[0], &scope[1]])));
    }
    story.push("main", "Plan", &yoke_testkit::cloverleaf::borrowed(&files));
    story
}

fn id(task: usize) -> String {
    format!("DEMO-{}", 200 + task)
}

impl<'a> Actions<'a> {
    fn new(story: &'a Story) -> Self {
        // `act` plays these conditions by hand, so it must follow when they change.
        let (gate, prove) = (read("templates/yoke.yml"), read("templates/yoke-prove.yml"));
        assert!(gate.contains("types: [requested, completed]"));
        assert!(gate.contains("!startsWith(github.event.workflow_run.display_title, 'Prove: ')"));
        assert!(prove.contains(
            r#"'["edited", "reopened"]'), github.event.action)) && 'Recheck' || 'Prove' }}: "#
        ));
        // The clock here does not move while a job sleeps.
        story.set_env("YOKE_RATE_LIMIT_WAIT", "0");
        Self {
            story,
            pulls: BTreeMap::new(),
            jobs: 0,
            failed_jobs: 0,
            requests: 0,
            writes: 0,
            peak: (0, 0),
            catch_up_at: None,
        }
    }

    fn job(&mut self, event: &Event) {
        let run = self.story.attempt(event);
        self.jobs += 1;
        self.requests += run.api_requests();
        self.writes += run.writes().len();
        let (start, requests, writes) = self.story.state().hour;
        self.peak = (self.peak.0.max(requests), self.peak.1.max(writes));
        if run.ran.code != 0 {
            run.ran.says("rate limit");
            self.failed_jobs += 1;
            self.catch_up_at = Some(start + HOUR);
        }
    }

    /// A run of the prove workflow that has tests to run.
    fn tests_run(&mut self, pr: Pr, is_edit: bool) {
        let run = self.story.start_run(WORKFLOW, "pull_request", &pr.branch());
        if is_edit {
            // The title changed, but not the work item, so the job finds nothing to do.
            self.job(&self.story.run_event(run));
        } else {
            self.story
                .upload(run, "yoke-evidence", &[("evidence.json", &prove(pr))]);
        }
        self.story.finish_run(run, "success");
        self.job(&self.story.run_event(run));
    }

    /// One that only passes its event on.
    fn skipped_run(&mut self, pr: Pr, event: &str) {
        let run = self.story.start_run(WORKFLOW, event, &pr.branch());
        self.story.finish_run(run, "skipped");
        self.job(&self.story.run_event(run));
    }

    /// False if protection refused the merge.
    fn act(&mut self, task: usize, step: Step) -> bool {
        let story = self.story;
        if let Step::Push(version) = step {
            let branch = format!("cloverleaf/{}", id(task));
            let test =
                format!("[ \"$(sh say{task}.sh)\" = {version} ] || {{ echo FAIL; exit 1; }}\n");
            let files = [
                (format!("say{task}.sh"), format!("echo {version}\n")),
                (format!("tests/say{task}.sh"), test),
            ];
            story.push(&branch, "Work", &yoke_testkit::cloverleaf::borrowed(&files));
            self.pulls
                .entry(task)
                .or_insert_with(|| story.open("agent", &branch, "Say it"));
        }
        let pr = story.pr(self.pulls[&task]);
        match step {
            Step::Push(_) => self.tests_run(pr, false),
            Step::Edit => {
                story.edit(pr.number, |pull| pull.title = "Say it well".into());
                self.tests_run(pr, true);
            }
            Step::Review => {
                story.review(pr.number, "bob", "COMMENTED");
                self.skipped_run(pr, "pull_request_review");
            }
            Step::Approval => {
                self.job(&story.comment_event(story.comment(pr.number, "ada", &pr.approval())));
            }
            Step::Merge => {
                let before = story.tip("main").unwrap();
                if story.merge(pr.number, "ada", Method::Squash).is_err() {
                    return false;
                }
                let pushed = story.push_event("main", &before);
                self.skipped_run(pr, "pull_request");
                self.job(&pushed);
            }
        }
        true
    }

    fn wait_until(&mut self, time: i64) {
        if let Some(at) = self.catch_up_at.take_if(|at| *at <= time) {
            self.wait_until(at);
            self.job(&self.story.failed_job_event());
        }
        let mut state = self.story.state();
        state.clock = state.clock.max(time);
    }
}

#[test]
fn one_pull_requests_life_takes_9_jobs_130_requests_and_1_commit_on_main() {
    let story = project(11);
    let mut others = Actions::new(&story);
    for task in 1..=10 {
        others.act(task, Step::Push(1));
    }
    let mut life = Actions::new(&story);
    for step in LIFE {
        let before = (life.jobs, life.requests);
        assert!(life.act(0, step));
        let (jobs, requests) = (life.jobs - before.0, life.requests - before.1);
        println!("{step:?}: {jobs} jobs, {requests} requests");
    }
    let (jobs, requests, commits) = (life.jobs, life.requests, story.folds().len());
    println!(
        "in all: {jobs} jobs, {requests} requests, {} writes, {commits} commit on main",
        life.writes
    );
    assert!(jobs <= 9 && requests <= 130 && commits == 1);
    assert_eq!(story.item("tasks", &id(0))["status"], "merged");
    story.verify();
}

/// Opens `pulls` pull requests evenly over `hours`. Each takes a step every ten minutes until it has
/// merged, and the schedule sweeps every six hours. Gives how many jobs failed.
fn play_day(story: &Story, pulls: usize, hours: i64) -> usize {
    let start = story.state().clock;
    let mut agenda = std::collections::BTreeSet::new();
    for task in 0..pulls {
        let opening = start + hours * HOUR * task as i64 / pulls as i64;
        for (index, step) in (0..).zip(LIFE) {
            agenda.insert((opening + index * 600, task, step));
        }
    }
    let mut day = Actions::new(story);
    let mut next_sweep = start + 6 * HOUR;
    while let Some((time, task, step)) = agenda.pop_first() {
        assert!(time < start + 24 * HOUR, "task {task} never merges");
        day.wait_until(time);
        if time >= next_sweep {
            next_sweep += 6 * HOUR;
            day.job(&story.schedule_event());
        }
        if !day.act(task, step) {
            agenda.insert((time + 600, task, step));
        }
    }
    day.wait_until(start + 24 * HOUR);
    println!(
        "{pulls} pull requests in {hours} h: {} jobs, of which {} ran out; {} requests; at most {} requests and {} writes in an hour; {} commits on main",
        day.jobs,
        day.failed_jobs,
        day.requests,
        day.peak.0,
        day.peak.1,
        story.folds().len()
    );
    for task in 0..pulls {
        assert_eq!(story.told(&id(task)).last().unwrap(), "merge approved");
    }
    assert_eq!(story.folds().len(), pulls);
    story.verify();
    day.failed_jobs
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Small, unless the benchmark says otherwise.
#[test]
fn a_day_ends_with_everything_merged_and_recorded() {
    let pulls = setting("YOKE_DAY_PULLS", 2);
    let story = project(pulls);
    let failed_jobs = play_day(&story, pulls, setting("YOKE_DAY_HOURS", 1) as i64);
    assert!(failed_jobs == 0 || std::env::var_os("YOKE_DAY_PULLS").is_some());
}

#[test]
fn so_does_a_day_of_too_few_requests() {
    let story = project(3);
    story.state().hourly_limit = Some(200);
    assert!(play_day(&story, 3, 1) > 0);
}

#[test]
fn so_does_a_day_of_lagging_lists_under_an_up_to_date_rule() {
    let story = project(2);
    let rule = Protection {
        up_to_date: true,
        classic: true,
        ..Protection::requiring("yoke")
    };
    story.protect("main", rule);
    story.freeze_run_lists();
    // Neither is open when the other merges, so only Yoke's own commits could outdate one.
    assert_eq!(play_day(&story, 2, 4), 0);
}
