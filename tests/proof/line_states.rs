//! The state of each changed line, and the findings that follow, judged on evidence that is built here.

use serde_json::{Value, json};
use yoke_checks::{CheckInput, Range};
use yoke_core::change::Repo;
use yoke_core::domain::lines::{LineSpan, LineState};
use yoke_core::domain::{CheckName, Finding, Report, Severity};
use yoke_core::output::{self, Format};
use yoke_testkit::Scratch;

/// A change to source files alone, whose tests all pass in every run.
struct Change {
    repo: Scratch,
    lines: Value,
    has_red: bool,
}

fn change(path: &str, old: &str, new: &str) -> Change {
    let language = yoke_lang::Language::of(path).name;
    let settings = format!("tdd: {{stacks: {{.: {{language: {language}, test-command: check}}}}}}");
    let repo = Scratch::with(&[(".yoke/gate.yaml", &settings), (path, old)]);
    repo.branch("change").commit_files("Change", &[(path, new)]);
    Change {
        repo,
        lines: json!({"head": [], "base": [], "mutants": []}),
        has_red: true,
    }
}

impl Change {
    fn path(&self) -> String {
        let changed = self.repo.git(&["diff", "--name-only", "main"]);
        changed.lines().next().unwrap().to_owned()
    }

    fn add(mut self, list: &str, mut entry: Value) -> Self {
        entry["path"] = self.path().into();
        self.lines[list].as_array_mut().unwrap().push(entry);
        self
    }

    fn reach(self, side: &str, run: &[u32], not_run: &[u32]) -> Self {
        let entry = json!({"reach": "measured", "run": run, "not_run": not_run});
        self.add(side, entry)
    }

    fn mutant(self, kind: &str, [start, end]: [u32; 2], outcome: &str) -> Self {
        let entry = json!({"kind": kind, "start": start, "end": end, "replacement": "MUTANT", "outcome": outcome});
        self.add("mutants", entry)
    }

    fn without_red(mut self) -> Self {
        self.has_red = false;
        self
    }

    fn declared(self) -> Self {
        self.repo.commit("Tidy\n\nKind: refactor");
        self
    }

    fn unmeasured(mut self) -> Self {
        self.lines = Value::Null;
        self
    }

    fn judge(&self) -> Report {
        let repo = Repo::discover(self.repo.path()).unwrap();
        let range = Range {
            base: Some("main".into()),
            ..Range::default()
        };
        let mut input = CheckInput::local(&repo, &range).unwrap();
        let run = json!({"command": "check", "exit": {"code": 0}, "millis": 1, "reading": "by-test",
            "passed": 1, "failed": 0, "skipped": 0});
        let mut suite = json!({"folder": "", "command": "check", "green": run, "red": run, "kept": run, "lines": self.lines});
        if self.has_red {
            suite["tests"] = json!([{"name": "new", "red": "failed", "green": "passed"}]);
        }
        let mut evidence = yoke_checks::evidence::blank(&input);
        evidence.tests = Some(serde_json::from_value(json!({"stacks": [suite]})).unwrap());
        input.evidence = Some(evidence);
        Report::of(yoke_checks::run(&input, |name| *name == CheckName::TDD))
    }

    /// The head's changed lines, then the removed ones with a minus.
    fn states(&self) -> String {
        let report = self.judge();
        let proof = report.lines().unwrap();
        let shown = |sign: &str, span: &LineSpan| {
            let lines = span.place().replace(&format!("{}:", span.path), sign);
            format!("{lines} {:?}", span.state).to_lowercase()
        };
        let added = proof.added.iter().map(|span| shown("", span));
        let removed = proof.removed.iter().map(|span| shown("-", span));
        added.chain(removed).collect::<Vec<_>>().join(", ")
    }

    fn objections(&self) -> Vec<Finding> {
        let mut findings: Vec<_> = self.judge().findings().cloned().collect();
        findings.retain(|finding| finding.severity > Severity::Info);
        findings
    }

    fn rules(&self) -> String {
        let named = |finding: &Finding| format!("{} {}", finding.severity.name(), finding.rule);
        Vec::from_iter(self.objections().iter().map(named)).join(", ")
    }
}

fn numbered(line: &str, count: u32) -> String {
    let lines = (1..=count).map(|number| line.replace('N', &number.to_string()) + "\n");
    lines.collect()
}

fn fee() -> Change {
    let old = "def fee(n):\n    return n\n";
    change("shop.py", old, &old.replace("return n", "return n + 1"))
}

#[test]
fn a_line_is_pinned_only_on_all_of_the_evidence() {
    let reached = || fee().reach("head", &[1, 2], &[]);
    let needed = || reached().mutant("undo-hunk", [2, 2], "caught");
    for (change, state) in [
        (needed(), "pinned"),
        (needed().without_red(), "reached"),
        (needed().mutant("operator", [2, 2], "caught"), "pinned"),
        (needed().mutant("operator", [2, 2], "not-viable"), "pinned"),
        (needed().mutant("operator", [2, 2], "untried"), "reached"),
        (needed().mutant("operator", [2, 2], "survived"), "unpinned"),
        (
            needed().mutant("empty-function", [1, 2], "survived"),
            "unpinned",
        ),
        (reached().mutant("operator", [2, 2], "caught"), "reached"),
        (reached().mutant("undo-hunk", [2, 2], "survived"), "reached"),
        (reached().mutant("undo-hunk", [1, 1], "caught"), "reached"),
        (
            fee()
                .reach("head", &[1], &[2])
                .mutant("undo-hunk", [2, 2], "caught"),
            "unreached",
        ),
        (fee().mutant("undo-hunk", [2, 2], "caught"), "unknown"),
        (needed().unmeasured(), "unknown"),
    ] {
        assert_eq!(change.states(), format!("2 {state}"), "{}", change.lines);
        let wanted = match state {
            "unpinned" => "warning tdd/unpinned",
            "unreached" => "warning tdd/untested",
            _ => "",
        };
        assert_eq!(change.rules(), wanted, "{}", change.lines);
    }
}

#[test]
fn a_new_function_that_the_tests_cannot_load_without_needs_a_caught_mutant() {
    let added = || change("shop.py", "", "def fee(n):\n    return n\n").reach("head", &[1, 2], &[]);
    let needed = || added().mutant("undo-hunk", [1, 2], "not-viable");
    for (change, states) in [
        (
            needed().mutant("empty-function", [1, 2], "caught"),
            "1-2 pinned",
        ),
        (needed(), "1-2 reached"),
        (
            added().mutant("empty-function", [1, 2], "caught"),
            "1-2 reached",
        ),
    ] {
        assert_eq!(change.states(), states, "{}", change.lines);
    }
}

#[test]
fn evidence_that_makes_no_sense_proves_nothing() {
    let most = u32::MAX;
    for (change, states) in [
        (fee().reach("head", &[2], &[2]), "2 unreached"),
        (fee().reach("head", &[], &[]), "2 unknown"),
        (
            fee().reach("head", &[2], &[]).reach("head", &[2], &[]),
            "2 unknown",
        ),
        (fee().reach("head", &[most, 0], &[]), "2 unknown"),
        (
            fee()
                .reach("head", &[2], &[])
                .mutant("undo-hunk", [most, 0], "caught"),
            "2 reached",
        ),
        (
            fee()
                .reach("head", &[2], &[])
                .mutant("constant", [0, most], "survived"),
            "2 unpinned",
        ),
    ] {
        assert_eq!(change.states(), states, "{}", change.lines);
    }
}

#[test]
fn comments_types_and_layout_are_inert_beside_a_real_change() {
    let old = "def fee(n):\n    return n\n\ndef tax(n):\n    return max(n, 1)\n";
    let new = "# Fees.\ndef fee(n: int) -> int:\n    return n + 1\n\ndef tax(n):\n    return max(\n        n,\n        1,\n    )\n";
    assert_eq!(
        change("shop.py", old, new).states(),
        "1-2 inert, 3 unknown, 6-9 inert"
    );
}

#[test]
fn what_only_looks_like_a_comment_or_layout_is_not_inert() {
    for (path, old, new, states) in [
        (
            "a.py",
            "if a:\n    b()\n    c()\n",
            "if a:\n    b()\nc()\n",
            "3 unknown",
        ),
        (
            "a.py",
            "A = '''\n'''\n",
            "A = '''\n# x\n\n'''\n",
            "2-3 unknown",
        ),
        ("a.py", "a()\n", "#!/bin/sh\na()\n", "1 unknown"),
        (
            "a.py",
            "def f():\n    '>>> f(1)'\n",
            "def f():\n    '>>> f(2)'\n",
            "2 unknown",
        ),
        ("a.py", "a()\n", "a()\n# b\rb()\n", "2 unknown"),
        (
            "a.go",
            "package a\n",
            "//go:build x\npackage a\n",
            "1 unknown",
        ),
        (
            "a.go",
            "package a\nvar A int8\n",
            "package a\nvar A int16\n",
            "2 unknown",
        ),
        (
            "a.js",
            "guard();\na();\nb(1);\n",
            "/*\nguard();\n*/\na();\nb(2);\n",
            "1-3 inert, 5 unknown, -1 unknown",
        ),
        ("a.js", "a();\n", "a();\n\0", "1 unknown"),
    ] {
        assert_eq!(change(path, old, new).states(), states, "{new:?}");
    }
}

#[test]
fn a_line_with_no_statement_takes_its_blocks_state_and_an_import_that_of_its_uses() {
    let new = "package a\nimport (\n\t\"errors\"\n\t\"strings\"\n)\nfunc F(s string) (string, error) {\n\tif s == \"\" {\n\t\treturn s, errors.New(\n\t\t\t\"empty\")\n\t}\n\treturn strings.ToUpper(s), nil\n}\ntype T int\n";
    let change = change("a.go", "package a\n", new)
        .reach("head", &[7, 11], &[8])
        .mutant("undo-hunk", [2, 13], "caught");
    assert_eq!(
        change.states(),
        "2 pinned, 3 unreached, 4-7 pinned, 8-10 unreached, 11-12 pinned, 13 unknown"
    );
}

#[test]
fn the_tests_inside_a_source_file_are_no_source_lines() {
    let old = "fn a() -> u8 {\n    1\n}\n#[cfg(test)]\nmod tests {\n}\n";
    let new = old
        .replace('1', "2")
        .replace("tests {\n", "tests {\n    #[test]\n    fn b() {}\n");
    assert_eq!(change("src/lib.rs", old, &new).states(), "2 unknown");
}

#[test]
fn a_removed_branch_counts() {
    let old = "def fee(n):\n    if n < 0:\n        raise ValueError\n    return n\n";
    let deleted = || change("shop.py", old, "def fee(n):\n    return n\n");
    let unrun = deleted().reach("base", &[1, 2, 4], &[3]);
    assert_eq!(unrun.states(), "-2 reached, -3 unreached");
    assert_eq!(unrun.rules(), "warning tdd/untested");
    assert_eq!(
        unrun.mutant("undo-hunk", [2, 1], "caught").states(),
        "-2-3 pinned"
    );
    let run = deleted().reach("base", &[1, 2, 3, 4], &[]);
    assert_eq!(run.without_red().rules(), "");
    assert_eq!(deleted().states(), "-2-3 unknown");

    let rewritten = change("shop.py", old, "def fee(n):\n    return n + 1\n")
        .reach("head", &[1, 2], &[])
        .reach("base", &[1, 2, 4], &[3])
        .mutant("undo-hunk", [2, 2], "caught");
    assert_eq!(rewritten.states(), "2 pinned, -2 reached, -3 unreached");
}

#[test]
fn one_failing_test_does_not_pay_for_code_that_no_test_runs() {
    for (count, rules) in [(10, "warning tdd/untested"), (11, "error tdd/untested")] {
        let new = "def fee(n):\n".to_owned() + &numbered("    n += N", count);
        let not_run = Vec::from_iter(2..=count + 1);
        let change = change("shop.py", "", &new).reach("head", &[1], &not_run);
        let change = change.declared();
        assert_eq!(change.rules(), rules);
        let finding = &change.objections()[0];
        assert_eq!((finding.line, finding.end_line), (Some(2), Some(count + 1)));
    }
}

#[test]
fn a_refactor_needs_no_declaration_and_one_excuses_no_new_logic() {
    let (old, all) = (numbered("t += N", 12), Vec::from_iter(1..=12));
    let renamed = || change("shop.py", &old, &old.replace('t', "total")).without_red();
    let tested = || change("shop.py", &old, &old.replace('+', "*"));
    let rewritten = || tested().without_red();
    for (change, rules) in [
        (renamed().reach("head", &all, &[]), ""),
        (renamed().reach("head", &[], &all), "warning tdd/untested"),
        (renamed().unmeasured(), "error tdd/untested"),
        (renamed().unmeasured().declared(), "warning tdd/untested"),
        (
            rewritten().reach("head", &[], &all).declared(),
            "error tdd/untested",
        ),
        (rewritten().unmeasured().declared(), "error tdd/untested"),
        (tested().unmeasured(), ""),
    ] {
        assert_eq!(change.rules(), rules, "{}", change.lines);
    }
    let shown = output::render(&renamed().declared().judge(), Format::Text);
    assert!(shown.contains("The author declares `Kind: refactor`"));
}

#[test]
fn a_finding_keeps_its_id_until_a_push_adds_to_it() {
    let lines = numbered("print(N)", 15);
    let id = |new: &str| {
        change("shop.py", "", new).without_red().objections()[0]
            .id
            .clone()
    };
    assert_eq!(id(&lines), id(&lines.replace("(1)", "('one')")));
    assert_ne!(id(&lines), id(&(lines.clone() + "print(16)\n")));
}

#[test]
fn five_survivors_are_shown_as_diffs_the_most_telling_first() {
    let mut change =
        change("shop.py", "", &numbered("aN = b(N)", 8)).reach("head", &Vec::from_iter(1..=8), &[]);
    for line in 1..=7 {
        change = change.mutant("constant", [line, line], "survived");
    }
    let change = change.mutant("condition", [8, 8], "survived");
    let findings = change.objections();
    assert_eq!(findings.len(), 5);
    assert_eq!(findings[0].detail.as_deref(), Some("- a8 = b(8)\n+ MUTANT"));
    assert_eq!(change.states(), "1-8 unpinned");
    let emptied = change.mutant("empty-function", [1, 8], "survived");
    assert_eq!(emptied.objections().len(), 1);
}

#[test]
fn a_file_that_the_source_loads_is_judged_by_undoing_it() {
    for (outcome, state) in [
        ("caught", LineState::Pinned),
        ("survived", LineState::Unpinned),
        ("untried", LineState::Unknown),
    ] {
        let change = change("shop.py", "a()\n", "a()\n");
        change
            .repo
            .commit_files("Ask", &[("open.sql", "SELECT 1\n")]);
        let change = change.mutant("undo-file", [1, 1], outcome);
        assert_eq!(change.judge().lines().unwrap().added[0].state, state);
        assert_eq!(change.rules().is_empty(), outcome != "survived");
    }
}

#[test]
fn every_format_says_what_to_read() {
    let report = change("shop.py", "", "a()\nb()\n# c\nd()\n")
        .reach("head", &[1], &[2, 4])
        .mutant("undo-hunk", [1, 4], "caught")
        .judge();
    for format in [Format::Text, Format::Markdown] {
        let shown = output::render(&report, format);
        assert!(
            shown.contains("4 changed lines: 1 pinned, 1 inert, 2 to read"),
            "{shown}"
        );
        assert!(shown.contains("shop.py:2-4"), "{shown}");
    }
    let json: Value = serde_json::from_str(&output::render(&report, Format::Json)).unwrap();
    let first = json!({"path": "shop.py", "start": 1, "end": 1, "state": "pinned"});
    assert_eq!(json["lines"][0], first);
    let annotations = output::workflow::annotations(&report);
    assert!(annotations.contains("::notice file=shop.py,line=2,endLine=4"));
}

#[test]
fn many_small_functions_with_no_test_count_with_their_headings() {
    for (functions, rule) in [(5, "warning tdd/untested"), (6, "error tdd/untested")] {
        let mut new = "ONE = 1\n".to_owned();
        let mut not_run = Vec::new();
        for n in 1..=functions {
            new += &format!("def offer{n}(n):\n    return n - {n}\n");
            not_run.push(2 * n + 1);
        }
        let untested = change("shop.py", "ONE = 1\n", &new).reach("head", &[1], &not_run);
        assert_eq!(untested.without_red().rules(), rule);
    }
}
