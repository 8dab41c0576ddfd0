//! From the prove job's artifact, through the gate, to an approved baseline.

use crate::support::{BASELINE, HOME, clean_run, edit, equipped, input, png, site, touch};
use serde_json::{Value, json};
use yoke_core::domain::Evidence;
use yoke_core::domain::ui::Violation;
use yoke_testkit::github::{GitHub, REPO};
use yoke_testkit::{Ran, Scratch, cloverleaf, git, yoke};

const WORKFLOW: &str = ".github/workflows/yoke-prove.yml";
const OUT: &str = ".git/out";
const IMAGE: &str = "ui/chromium/index-desktop.png";

/// A pull request that touches the fixture site's home page, and the clone that its prove job has.
struct Pull {
    hub: GitHub,
    repo: Scratch,
}

impl Pull {
    fn open(base: &[(&str, &str)], title: &str) -> Self {
        let (hub, repo) = (GitHub::start(&[]), site(json!({})));
        repo.commit_files(
            "Set up",
            &[&[(WORKFLOW, "on: pull_request\n")], base].concat(),
        );
        let pull = Self {
            hub,
            repo: touch(repo),
        };
        pull.push("main");
        pull.push("change");
        pull.hub.open("agent", "change", title);
        pull
    }

    fn push(&self, branch: &str) {
        git(
            &self.hub.git_dir(),
            &["fetch", "-q", self.repo.path().to_str().unwrap(), branch],
        );
        self.hub
            .set_branch(branch, &self.repo.git(&["rev-parse", branch]));
    }

    fn artifact(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.repo.path().join(OUT).join(name)).unwrap()
    }

    /// Ends a prove run whose artifact is what [`OUT`] holds.
    fn upload(&self) -> u64 {
        let run = self
            .hub
            .start_run("yoke-prove.yml", "pull_request", "change");
        let files = ["evidence.json", IMAGE].map(|name| (name, self.artifact(name)));
        self.hub.upload(
            run,
            "yoke-evidence",
            &files.each_ref().map(|(name, bytes)| (*name, &bytes[..])),
        );
        self.hub.finish_run(run, "success");
        run
    }

    /// A prove run, with no browser, that saw a new page with a missing label.
    fn upload_unlabelled(&self) {
        let (input, image) = (input(&self.repo), png(10, 10, 1));
        let mut ui = clean_run(&input, &image);
        let violation = json!({"rule": "label", "impact": "critical", "target": "#name", "help": "Label it", "html": "", "fix": ""});
        ui.visits[0].violations = Some(vec![
            serde_json::from_value::<Violation>(violation).unwrap(),
        ]);
        let evidence = Evidence {
            ui: Some(ui),
            ..yoke_checks::evidence::blank(&input)
        };
        self.repo
            .write(format!("{OUT}/evidence.json"), json!(evidence).to_string())
            .write(format!("{OUT}/{IMAGE}"), image);
        self.upload();
    }

    fn gate(&self) -> Ran {
        let yoke = self
            .hub
            .point(yoke!(&self.repo))
            .env("GITHUB_TOKEN", self.hub.token());
        yoke.run(&["gate", "--repo", REPO, "--pr", "1", "--format", "json"])
            .exits(0)
    }

    fn verdict_after(&self, who: &str, comment: &str) -> Value {
        self.hub.comment(1, who, comment);
        self.gate().json()["verdict"].take()
    }
}

#[test]
#[ignore = "needs Node.js and Chromium"]
fn a_new_page_waits_in_the_gate_until_a_maintainer_approves_its_screenshot() {
    let pull = Pull::open(&[], "Add a note");
    let prove = || equipped(&pull.repo).run(&["prove", "--out", OUT]).exits(0);
    prove().says("needs a new baseline");
    assert!(
        pull.artifact("ui-report.html")
            .starts_with(b"<!doctype html>")
    );
    let run = pull.upload();
    assert_eq!(
        pull.gate().says("/yoke approve-baselines").json()["verdict"],
        "pending"
    );
    assert!(
        pull.hub.comments(1)[0]
            .body
            .contains(&format!("/actions/runs/{run}"))
    );

    assert_eq!(
        pull.verdict_after("agent", "/yoke approve-baselines"),
        "pending"
    );
    assert_eq!(pull.verdict_after("ada", "/yoke approve-baselines"), "pass");
    let committed = git(
        &pull.hub.git_dir(),
        &["rev-parse", &format!("yoke/state:{BASELINE}")],
    );
    assert_eq!(
        committed,
        pull.repo.git(&["hash-object", &format!("{OUT}/{IMAGE}")])
    );
    assert_eq!(pull.verdict_after("ada", "/yoke approve"), "pass");
    assert_eq!(
        pull.hub.status(&pull.hub.head(1), "yoke").unwrap().state,
        "success"
    );

    edit(
        &pull.repo,
        HOME,
        "<label for=\"name\">Your name</label>",
        "",
    );
    pull.push("change");
    pull.repo.git(&[
        "fetch",
        "-q",
        pull.hub.git_dir().to_str().unwrap(),
        "yoke/state:yoke/state",
    ]);
    prove();
    pull.upload();
    assert_eq!(
        pull.gate().rules(),
        ["error ui/accessibility", "warning ui/changed"]
    );
}

#[test]
fn waiving_the_members_error_does_not_approve_its_screenshots() {
    let pull = Pull::open(&[], "Add a note");
    pull.upload_unlabelled();
    let ran = pull.gate();
    assert_eq!(ran.rules(), ["error ui/accessibility"]);
    let waiver = format!(
        "/yoke waive {} It is decoration",
        ran.findings()[0]["id"].as_str().unwrap()
    );
    assert_eq!(pull.verdict_after("ada", &waiver), "pending");
    assert_eq!(pull.verdict_after("ada", "/yoke approve-baselines"), "pass");
}

#[test]
fn a_member_that_does_not_block_still_holds_the_pass_for_its_screenshots() {
    let profile =
        json!({"rounds": [[{"member": "ui", "blocking": false}]], "aggregation": "majority"});
    let council = json!({"profiles": {"p": profile}, "gates": {"task.review": "p"}}).to_string();
    let pull = Pull::open(
        &[(".cloverleaf/config/council.json", &council)],
        "Add a note",
    );
    pull.upload_unlabelled();
    assert_eq!(pull.gate().json()["verdict"], "pending");
    assert_eq!(pull.verdict_after("ada", "/yoke approve-baselines"), "pass");
}

#[test]
fn where_a_task_of_low_risk_leaves_the_member_no_seat_its_error_is_shown_to_the_approver() {
    let files = cloverleaf::tree(&[
        cloverleaf::rfc(cloverleaf::RFC, "approved"),
        cloverleaf::task("DEMO-001", &[]),
    ]);
    let pull = Pull::open(&cloverleaf::borrowed(&files), "DEMO-001: Add a note");
    pull.upload_unlabelled();
    assert_eq!(
        pull.gate().says("Label it").rules(),
        ["warning review/unseated"]
    );
}
