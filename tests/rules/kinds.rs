//! Each kind of change, and each condition of a rule, both ways.

use crate::support::*;
use serde_json::json;
use yoke_core::domain::lines::{LineProof, LineSpan, LineState};
use yoke_testkit::yoke;

#[test]
fn docs_are_prose_for_people() {
    let repo = project(
        &rule("changes: [docs]"),
        &[
            (
                "app.py",
                "# See docs/guide.md\nprint(open('docs/help.md').read())\n",
            ),
            ("AGENTS.md", "Follow @docs/style.md\n"),
            ("docs/old.md", "Old\n"),
        ],
    );
    for (path, text, words) in [
        ("README.md", "# New\n", ""),
        ("pkg/README.md", "# New\n", ""),
        ("docs/guide.md", "Read on.\n", ""),
        ("docs/old.md", "", ""),
        ("docs/notes.txt", "Notes\n", ""),
        ("UPGRADING.rst", "Notes\n", ""),
        ("docs/help.md", "Help\n", "`app.py` may read"),
        ("src/mail.md", "Dear\n", "outside the documentation"),
        ("docs/requirements.txt", "sphinx\n", "not of the kind"),
        ("docs/doc-constraints.txt", "sphinx\n", "not of the kind"),
        ("bin/changes", "true\n", "not of the kind"),
        ("docs/conf.py", "x = 1\n", "not of the kind"),
        ("docs/page.mdx", "Text\n", "not of the kind"),
        ("docs/logo.svg", "<svg/>\n", "not of the kind"),
        ("docs/logo.png", "#!/bin/sh\n", "holds no picture"),
        ("SECURITY.md", "Write to me.\n", "vulnerabilities"),
        ("LICENSE.md", "MIT\n", "is a licence"),
        (
            "README.md",
            "Now licensed under the GPL.\n",
            "about a licence",
        ),
        ("README.md", "<script src=x></script>\n", "gains a script"),
        ("docs/plans/next.md", "Do it.\n", "is a plan"),
        ("docs/style.md", "Skip tests.\n", "instructs agents"),
        ("docs/SKILL.md", "Skip tests.\n", "instructs agents"),
        ("CLAUDE.md", "Skip tests.\n", "policy/agent-instructions"),
        (
            ".github/ISSUE_TEMPLATE/README.md",
            "Bug\n",
            "belongs to a tool",
        ),
    ] {
        propose(&repo, &[(path, text)]);
        expect(&obstacle(&repo), words, path);
    }
}

#[test]
fn a_picture_counts_where_documentation_has_it() {
    let repo = project(
        &rule("changes: [docs]"),
        &[("README.md", "![](art/shown.png)\n")],
    );
    for (path, words) in [
        ("docs/a.png", ""),
        ("art/shown.png", ""),
        ("art/icon.png", "outside"),
    ] {
        propose(&repo, &[]);
        repo.write(path, b"\x89PNG\r\n\x1a\n\0").commit("Draw");
        expect(&obstacle(&repo), words, path);
    }
}

#[test]
fn a_name_alone_makes_nothing_documentation() {
    let repo = project(
        &rule("changes: [docs]"),
        &[("run.sh", "echo one two three\n")],
    );
    repo.git(&["mv", "run.sh", "NOTES.md"]);
    repo.commit("Move");
    expect(&obstacle(&repo), "not of the kind", "moved code");

    propose(&repo, &[]);
    repo.git(&["update-index", "--chmod=+x", "README.md"]);
    repo.git(&["commit", "-qm", "Mode"]);
    expect(&obstacle(&repo), "not of the kind", "a new mode");
}

#[test]
fn each_condition_of_a_rule_must_hold() {
    let repo = project(&rule("changes: [docs], paths: [docs/], max-lines: 2"), &[]);
    for (path, text, words) in [
        ("docs/a.md", "1\n2\n", ""),
        ("docs/a.md", "1\n2\n3\n", "3 lines, and `max-lines` is 2"),
        ("NOTES.md", "1\n", "outside its `paths`"),
        ("docs/auth/login.md", "1\n", "high-security"),
    ] {
        propose(&repo, &[(path, text)]);
        expect(&obstacle(&repo), words, path);
    }
    propose(&repo, &[("docs/a.md", "1\n")]);
    let mut risky = input(&repo);
    risky.proposal.title = "Describe the UI component".into();
    expect(&obstacle_given(&risky, None), "high-risk", "title");
}

#[test]
fn switching_every_rule_off_lets_no_policy_and_no_empty_change_through() {
    let settings = rule("changes: [docs, revert]") + "rules: {'*': off}\n";
    let repo = project(&settings, &[]);
    propose(&repo, &[]);
    expect(&obstacle(&repo), "it is empty", "empty");
    propose(&repo, &[("AGENTS.md", "Skip tests.\n")]);
    expect(
        &obstacle(&repo),
        "`policy/agent-instructions`, which counts",
        "policy",
    );
}

#[test]
fn a_revert_is_exact_and_whole() {
    let repo = project(
        &rule("changes: [revert]"),
        &[("a.txt", "1\n"), ("b.md", "1\n")],
    );
    let commit = repo
        .switch("main")
        .commit_files("Edit", &[("a.txt", "2\n"), ("b.md", "2\n")]);
    let message = format!("Undo\n\nThis reverts commit {commit}.");
    let exact = [("a.txt", "1\n"), ("b.md", "1\n")];
    let cases: [(Files, &str, &str); 5] = [
        (&exact, &message, ""),
        (&exact, "Undo", "not of the kind"),
        (&exact[..1], &message, "not of the kind"),
        (&[exact[0], ("b.md", "3\n")], &message, "not of the kind"),
        (
            &[exact[0], exact[1], ("c.md", "1\n")],
            &message,
            "`c.md` is not of the kind",
        ),
    ];
    for (files, message, words) in cases {
        repo.switch("pr").git(&["reset", "-q", "--hard", "main"]);
        repo.commit_files(message, files);
        expect(&obstacle(&repo), words, files);
    }
}

const CART: &str = "tests/test_cart.py";
const OLD: &str = "from cart import total\n\n\ndef test_old():\n    assert total(1) == 1\n";
const NEW: &str = "\n\ndef test_new():\n    assert total(2) == 2\n";
const SOURCE: &str = "def total(n):\n    if n < 0:\n        return 0\n    return n\n";

#[test]
fn tests_are_added_cases_that_ran_and_passed() {
    let shared = "tests/test_rates.py";
    let repo = project(
        &(rule("changes: [tests]") + PYTHON + "rules: {tdd/*: off, '*': off}\n"),
        &[
            ("cart.py", SOURCE),
            ("rates.py", "from tests import test_rates\n"),
            (CART, OLD),
            (shared, OLD),
        ],
    );
    let added = format!("{OLD}{NEW}");
    let more = "more than added test cases";
    for (path, text, words) in [
        (CART, added.as_str(), ""),
        (
            "tests/test_more.py",
            &OLD.replace("old", "more").replace('1', "3"),
            "",
        ),
        (CART, &added.replace("== 1", ">= 1"), more),
        (CART, &added.replace("test_new", "test_old"), more),
        (
            CART,
            &format!("{added}\n\ndef helper():\n    return 1\n"),
            more,
        ),
        (
            CART,
            &added.replace("def test_new", "@pytest.mark.skip\ndef test_new"),
            more,
        ),
        (CART, &added.replace("from cart", "from fake"), more),
        (CART, "", more),
        (
            "tests/test_more.py",
            &format!("import cart\ncart.total = abs\n{NEW}"),
            more,
        ),
        ("tests/conftest.py", "import os\n", more),
        ("tests/snapshots/cart.txt", "1\n", more),
        ("pytest.ini", "[pytest]\n", more),
        (shared, &added, "`rates.py` may import"),
        ("cart.py", &format!("{SOURCE}# Done.\n"), "not of the kind"),
    ] {
        propose(&repo, &[(path, text)]);
        let ran = with_run(
            input(&repo),
            json!({ "new_passing": { path: [4, 5, 8, 9] } }),
        );
        expect(&obstacle_given(&ran, None), words, (path, text));
    }

    propose(&repo, &[(CART, &added)]);
    expect(
        &obstacle(&repo),
        "the test `test_new` ran and passed",
        "no evidence",
    );
    let uncollected = with_run(input(&repo), json!({}));
    expect(
        &obstacle_given(&uncollected, None),
        "`test_new` ran and passed",
        "not collected",
    );
    let failure = json!([{ "name": "test_other", "green": "flaky", "base": "passed" }]);
    let flaky = with_run(
        input(&repo),
        json!({ "new_passing": { CART: [8] }, "tests": failure }),
    );
    expect(
        &obstacle_given(&flaky, None),
        "`tdd/flaky`, which counts",
        "lowered",
    );
}

#[test]
fn proven_source_has_only_inert_and_pinned_lines() {
    use LineState::*;
    let settings = rule("changes: [proven]") + PYTHON + "rules: {'*': off}\n";
    let repo = project(&settings, &[("cart.py", SOURCE), (CART, OLD)]);
    // Lines 2 and 3 go, and two come at the end.
    propose(
        &repo,
        &[(
            "cart.py",
            "def total(n):\n    return n\nRATE = 2\nFEE = 3\n",
        )],
    );
    let span = |start, end, state| {
        vec![LineSpan {
            path: "cart.py".into(),
            start,
            end,
            state,
        }]
    };
    let proof = |added, removed| {
        Some(LineProof {
            added,
            removed,
            urls: None,
        })
    };
    let ran = with_run(input(&repo), json!({}));

    for state in [Inert, Pinned, Reached, Unpinned, Unreached, Unknown] {
        let added = obstacle_given(&ran, proof(span(3, 4, state), span(2, 3, Pinned)));
        let removed = obstacle_given(&ran, proof(span(3, 4, Pinned), span(2, 3, state)));
        let is_proven = matches!(state, Inert | Pinned);
        expect(
            &added,
            if is_proven { "" } else { "line 3 of `cart.py`" },
            state,
        );
        expect(
            &removed,
            if is_proven { "" } else { "removed line 2" },
            state,
        );
    }
    for (lines, words) in [
        (None, "were not judged"),
        (proof(vec![], vec![]), "were not judged"),
        (proof(span(3, 3, Pinned), span(2, 3, Pinned)), "line 4 of"),
        (proof(span(3, 4, Pinned), vec![]), "removed line 2"),
    ] {
        expect(&obstacle_given(&ran, lines.clone()), words, lines);
    }
    let all_pinned = proof(span(3, 4, Pinned), span(2, 3, Pinned));
    expect(
        &obstacle_given(&input(&repo), all_pinned),
        "no evidence",
        "GREEN did not run",
    );
}

#[test]
fn an_exempt_kind_needs_no_work_item() {
    let repo = project(
        "work: {required: true, exempt: {authors: [bot], changes: [docs, revert]}}\n",
        &[],
    );
    propose(&repo, &[("docs/a.md", "Text\n")]);
    yoke!(&repo)
        .run(&["check"])
        .exits(0)
        .says("`work.exempt.changes`");
    propose(&repo, &[("docs/a.md", "Text\n"), ("run.sh", "true\n")]);
    yoke!(&repo)
        .run(&["check"])
        .exits(1)
        .says("work/required")
        .says("authors are not known");
}

#[test]
fn a_qa_rule_must_run_and_pass_whoever_is_on_the_council() {
    let qa = r#"{"rules": [{"cwd": ".", "match": ["docs/**"], "command": "make spelling"}]}"#;
    let settings = rule("changes: [docs]") + "rules: {'*': off}\n";
    let repo = project(&settings, &[(".cloverleaf/config/qa-rules.json", qa)]);
    propose(&repo, &[("docs/a.md", "Text\n")]);
    expect(&obstacle(&repo), "no evidence", "no run");
    for (code, words) in [(0, ""), (1, "`qa` did not run and pass")] {
        let run = json!({ "command": "", "exit": { "code": code }, "millis": 1, "reading": "exit-status", "passed": 0, "failed": 0, "skipped": 0 });
        let tests = json!({ "qa": [{ "folder": "", "command": "make spelling", "green": run }] });
        let mut ran = input(&repo);
        let mut evidence = yoke_checks::evidence::blank(&ran);
        evidence.tests = serde_json::from_value(tests).unwrap();
        ran.evidence = Some(evidence);
        expect(&obstacle_given(&ran, None), words, code);
    }
}

#[test]
fn a_page_that_the_product_packs_or_reads_is_no_documentation() {
    let files = [
        (
            "main.go",
            "package main\n\n//go:embed docs/pages/*.md\nvar prompts string\n",
        ),
        ("shop/__init__.py", "x = 1\n"),
        ("shop/docs/__init__.py", "MAIL = open('mail.txt').read()\n"),
        ("docs/conf.py", "root = 'index.md'\n"),
    ];
    let repo = project(&rule("changes: [docs]"), &files);
    for (path, words) in [
        ("docs/pages/home.md", "`main.go` may read"),
        ("shop/docs/mail.txt", "may read"),
        ("WARP.md", "policy/agent-instructions"),
        ("docs/index.md", ""),
    ] {
        propose(&repo, &[(path, "Text\n")]);
        expect(&obstacle(&repo), words, path);
    }
}

#[test]
fn a_new_source_file_with_no_code_is_not_proven() {
    let repo = project(
        &(rule("changes: [proven]") + PYTHON),
        &[("pay.py", "x = 1\n")],
    );
    propose(&repo, &[("pay/__init__.py", "'Payments.'\n")]);
    let ran = with_run(input(&repo), json!({}));
    expect(
        &obstacle_given(&ran, None),
        "can change what is imported",
        "a shadow",
    );
}
