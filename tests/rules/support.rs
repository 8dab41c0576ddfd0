use yoke_checks::{CheckInput, Range, evidence};
use yoke_core::change::Repo;
use yoke_core::domain::Report;
use yoke_core::domain::lines::LineProof;
use yoke_gate::foresee::foresee;
use yoke_testkit::Scratch;

pub(crate) const SETTINGS: &str = ".yoke/gate.yaml";
pub(crate) const PYTHON: &str = "tdd: {stacks: {'.': {language: python}}}\n";

pub(crate) type Files<'a> = &'a [(&'a str, &'a str)];

/// A repository with these settings and files on `main`, now on the branch `pr`.
pub(crate) fn project(settings: &str, files: Files) -> Scratch {
    let repo = Scratch::with(&[&[(SETTINGS, settings)], files].concat());
    repo.branch("pr");
    repo
}

/// Settings with one rule, which has these keys.
pub(crate) fn rule(keys: &str) -> String {
    format!("approval: {{unattended: [{{name: only, {keys}}}]}}\n")
}

/// Makes the branch hold only this edit. A file with no text is removed.
pub(crate) fn propose(repo: &Scratch, files: Files) {
    repo.git(&["reset", "-q", "--hard", "main"]);
    for (path, text) in files {
        if text.is_empty() {
            repo.git(&["rm", "-q", path]);
        } else {
            repo.write(path, text);
        }
    }
    repo.commit("Work");
}

pub(crate) fn input(repo: &Scratch) -> CheckInput {
    CheckInput::local(&Repo::discover(repo.path()).unwrap(), &Range::default()).unwrap()
}

/// `input` with evidence that its one stack's suite ran, in which these fields differ from a pass.
pub(crate) fn with_run(mut input: CheckInput, fields: serde_json::Value) -> CheckInput {
    let run = serde_json::json!({ "command": "", "exit": { "code": 0 }, "millis": 1, "reading": "by-test", "passed": 2, "failed": 0, "skipped": 0 });
    let command = &input.policy.tests.stacks[0].binding.test_command;
    let mut suite = serde_json::json!({ "folder": "", "command": command, "green": run, "red": run, "kept": run });
    for (key, value) in fields.as_object().unwrap() {
        suite[key] = value.clone();
    }
    let mut evidence = evidence::blank(&input);
    evidence.tests = serde_json::from_value(serde_json::json!({ "stacks": [suite] })).unwrap();
    input.evidence = Some(evidence);
    input
}

/// Why the change needs a person; empty if it needs none. `lines` takes the line proof's place.
pub(crate) fn obstacle_given(input: &CheckInput, lines: Option<LineProof>) -> String {
    let mut report = Report::of(yoke_checks::run(input, |_| true));
    for result in &mut report.checks {
        result.lines.clone_from(&lines);
    }
    let foreseen = foresee(input, &report).unwrap();
    let obstacle = match foreseen.ruling {
        Some(ruling) => ruling.obstacle.unwrap_or_default(),
        None => format!("it does not pass: {:?}", report.checks),
    };
    assert_eq!(foreseen.needs_nobody, obstacle.is_empty());
    obstacle
}

pub(crate) fn obstacle(repo: &Scratch) -> String {
    obstacle_given(&input(repo), None)
}

/// With no `words`, there must be no obstacle.
#[track_caller]
pub(crate) fn expect(obstacle: &str, words: &str, case: impl std::fmt::Debug) {
    let fits = obstacle.contains(words) && obstacle.is_empty() == words.is_empty();
    assert!(fits, "{case:?}: expected {words:?}, found {obstacle:?}");
}
