//! `rules` and `overrides`.

use crate::support::*;
use yoke_testkit::{Scratch, live_key, yoke};

fn found(repo: &Scratch) -> Vec<String> {
    let mut found = Vec::new();
    for finding in yoke!(repo).run(&["check", "--format", "json"]).findings() {
        let [severity, rule, path] =
            ["severity", "rule", "path"].map(|key| finding[key].as_str().unwrap_or(""));
        found.push(format!("{severity} {rule} {path}").trim().to_owned());
    }
    found.sort();
    found
}

#[test]
fn the_more_exact_pattern_wins_and_a_later_override_wins() {
    let settings = "
work: {required: true}
rules: {'*': off, policy/*: info, policy/agent-instructions: error, work/required: warning}
overrides:
  - {paths: [a/, b/], rules: {policy/agent-instructions: off}}
  - {paths: [b/], rules: {policy/*: warning}}
  - {paths: ['**'], rules: {work/*: off}}
";
    let repo = project(settings, &[]);
    let paths = ["AGENTS.md", "a/AGENTS.md", "b/AGENTS.md", ".gitattributes"];
    propose(&repo, &paths.map(|path| (path, "x\n")));
    assert_eq!(
        found(&repo),
        [
            "error policy/agent-instructions AGENTS.md",
            "info policy/attributes .gitattributes",
            "warning policy/agent-instructions b/AGENTS.md",
            "warning work/required",
        ]
    );
    let off = "Switched off by the settings: 1 finding of `policy/agent-instructions`.";
    yoke!(&repo).run(&["check"]).exits(1).says(off);
    yoke!(&repo)
        .run(&["check", "--format", "markdown"])
        .says(off);
    assert_eq!(
        yoke!(&repo).run(&["check", "--format", "json"]).json()["switched_off"],
        1
    );
}

#[test]
fn a_blocker_can_be_lowered_in_one_folder_and_stays_in_the_others() {
    let repo = project(
        "overrides: [{paths: [samples/], rules: {secret/*: warning}}]\n",
        &[],
    );
    let leak = format!("key = '{}'\n", live_key());
    propose(&repo, &[("samples/a.py", &leak)]);
    yoke!(&repo)
        .run(&["check"])
        .exits(0)
        .says("warning[secret/");
    propose(&repo, &[("samples/a.py", &leak), ("a.py", &leak)]);
    yoke!(&repo)
        .run(&["check"])
        .exits(1)
        .says("blocker[secret/");
}

#[test]
fn an_override_applies_to_each_file_before_findings_are_joined() {
    let repo = project(
        &format!("{PYTHON}overrides: [{{paths: [tools/], rules: {{tdd/*: off}}}}]\n"),
        &[],
    );
    let code = |lines| -> String { (0..lines).map(|n| format!("print({n})\n")).collect() };
    for (in_tools, outside, expected) in [
        (40, 2, "warning tdd/untested app.py"),
        (40, 20, "error tdd/untested app.py"),
        (2, 20, "error tdd/untested app.py"),
    ] {
        propose(
            &repo,
            &[
                ("tools/make.py", &code(in_tools)),
                ("app.py", &code(outside)),
            ],
        );
        // As in a gate that expects no evidence; `yoke check` would leave the error to the run.
        let mut input = input(&repo);
        input.expects_evidence = false;
        assert_eq!(raised(&input), [expected]);
    }
    propose(&repo, &[("tools/make.py", &code(40))]);
    yoke!(&repo)
        .run(&["check"])
        .exits(0)
        .says("1 finding of `tdd/untested`");
}

#[test]
fn a_missing_red_is_judged_by_the_source_and_not_by_the_test_that_shows_it() {
    let code: String = (0..30).map(|n| format!("print({n})\n")).collect();
    let test = "def test_a():\n    assert 1 + 1 == 2\n";
    for (quiet, is_raised) in [("tests/", true), ("app/", false)] {
        let repo = project(
            &format!("{PYTHON}overrides: [{{paths: [{quiet}], rules: {{tdd/*: off}}}}]\n"),
            &[],
        );
        propose(&repo, &[("app/a.py", &code), ("tests/test_a.py", test)]);
        let results = yoke_checks::run(&with_run(input(&repo), serde_json::json!({})), |_| true);
        let mut findings = results.iter().flat_map(|result| &result.findings);
        assert_eq!(
            findings.any(|it| it.rule == "tdd/no-red"),
            is_raised,
            "{quiet}"
        );
    }
}

#[test]
fn a_wrong_setting_gets_its_line_and_the_nearest_name() {
    for (settings, refusal) in [
        (
            "rules:\n  tdd/untested: off\n  tdd/untest: off\n",
            ":3: unknown rule `tdd/untest`; did you mean `tdd/untested`?",
        ),
        (
            "\nenforce: [secrets/*]\n",
            ":2: unknown rule `secrets/*`; did you mean `secret/*`?",
        ),
        (
            "enforce: [secret/jwtt]\n",
            ":1: unknown rule `secret/jwtt`; did you mean `secret/jwt`?",
        ),
        (
            "overrides:\n  - paths: [a/]\n    rules: {no-red: off}\n",
            ":3: unknown rule `no-red`; did you mean `tdd/no-red`?",
        ),
        ("rules: {tdd: off}\n", "did you mean `tdd/*`?"),
        (
            "rules: {tdd/*: warn}\n",
            ":1: unknown value `warn`; did you mean `warning`?",
        ),
        ("rules: {hold/*: off}\n", ":1: `hold/*` cannot be tuned"),
        (
            "rules: {doctor/advisory: off}\n",
            "never raised on a pull request",
        ),
        (
            "overrides: [{paths: ['!a/'], rules: {}}]\n",
            "is an exception",
        ),
        (&rule("changes: [doc]"), "did you mean `docs`?"),
        (
            &rule("changes: []"),
            ":1: the rule `only` of `approval.unattended` has no `changes`",
        ),
        (&rule("changes: [docs], authors: []"), "has no `authors`"),
        (
            &rule("changes: [docs], max_lines: 3"),
            "did you mean `max-lines`?",
        ),
    ] {
        yoke!(&project(settings, &[]))
            .run(&["check"])
            .exits(2)
            .says(refusal);
    }
    let own = r#"{"patterns": [{"name": "acme", "regex": "acme_[0-9]{30}"}]}"#;
    let files = [(".cloverleaf/config/secret-patterns.json", own)];
    let repo = project(
        "enforce: [secret/acme, secret/age-secret-key, hold/*]\n",
        &files,
    );
    yoke!(&repo).run(&["check"]).exits(0);
}

#[test]
fn no_pattern_tunes_a_hold() {
    let tuning = input(&project("rules: {'*': off}\n", &[])).policy.tuning;
    assert!(tuning.level("hold/rejected", None).is_none());
    assert!(tuning.level("work/empty", None).is_some());
}

fn raised(input: &yoke_checks::CheckInput) -> Vec<String> {
    let mut lines = Vec::new();
    for finding in yoke_checks::run(input, |_| true)
        .iter()
        .flat_map(|it| &it.findings)
    {
        let (severity, path) = (finding.severity.name(), finding.path.clone());
        lines.push(format!(
            "{severity} {} {}",
            finding.rule,
            path.unwrap_or_default()
        ));
    }
    lines
}

#[test]
fn a_finding_that_is_switched_off_stands_in_for_no_other() {
    let code: String = (0..30).map(|n| format!("print({n})\n")).collect();
    let test = "def test_a():\n    assert 1 + 1 == 2\n";
    for (rules, expected) in [
        ("{}", "error tdd/no-red"),
        ("{tdd/no-red: off}", "error tdd/untested"),
    ] {
        let repo = project(&format!("{PYTHON}rules: {rules}\n"), &[]);
        propose(&repo, &[("app/a.py", &code), ("tests/test_a.py", test)]);
        let mut found = raised(&with_run(input(&repo), serde_json::json!({})));
        found.retain(|line| line.starts_with("error"));
        assert!(
            found.len() == 1 && found[0].starts_with(expected),
            "{found:?}"
        );
    }
}

#[test]
fn raising_a_family_blocks_neither_its_notes_nor_what_a_run_may_clear() {
    let repo = project(
        &format!("{PYTHON}rules: {{tdd/*: error}}\n"),
        &[("a.py", "print(1)\n")],
    );
    propose(&repo, &[("a.py", "print(2)\n")]);
    yoke!(&repo)
        .run(&["check"])
        .exits(0)
        .says("warning[tdd/untested]");
    propose(&repo, &[("a.py", "print((\n")]);
    yoke!(&repo)
        .run(&["check"])
        .exits(0)
        .says("info[tdd/not-parsed]");
}

#[test]
fn moving_a_test_under_an_override_does_not_quiet_its_weakening() {
    let settings = format!("{PYTHON}overrides: [{{paths: [scripts/], rules: {{tdd/*: off}}}}]\n");
    let test = "import shop\n\ndef test_a():\n    assert shop.one() == 1\n    assert shop.two() == 2\n    assert shop.three() == 3\n";
    let repo = project(&settings, &[("test_a.py", test)]);
    let weaker = test.replace("    assert shop.three() == 3\n", "");
    propose(&repo, &[("test_a.py", ""), ("scripts/test_a.py", &weaker)]);
    assert_eq!(
        found(&repo),
        ["warning tdd/assertions-removed scripts/test_a.py"]
    );
}
