//! Which stacks run, and what each file is to them.

use crate::support::{BENT, SHOP, STACK, TAX, prove, shop, stack};
use yoke_testkit::{Scratch, yoke};

const SETTINGS: &str = ".yoke/gate.yaml";

#[test]
fn with_no_stack_the_proof_is_dormant() {
    let repo = Scratch::with(&SHOP[1..]);
    repo.branch("change").commit_files("Change", &BENT);
    yoke!(&repo)
        .run(&["tdd", "prove"])
        .exits(0)
        .says("yoke tdd init");
}

#[test]
fn check_reads_the_diff_and_runs_nothing() {
    let repo = shop(&[(STACK, &stack("exit 1"))], &TAX);
    yoke!(&repo)
        .run(&["check", "--only", "tdd"])
        .exits(0)
        .says("not run");
}

#[test]
fn only_the_affected_folders_of_a_monorepo_run() {
    let one = "test-command: sh run.sh, test-file-glob: 'tests/*', source-file-glob: 'src/*'";
    let settings =
        format!("tdd:\n  stacks:\n    api: {{{one}}}\n    web: {{{one}, watch: ['shared/**']}}\n");
    let repo = Scratch::with(&[(SETTINGS, &settings)]);
    let put = |folder: &str, files: &[(&str, &str)]| {
        files
            .iter()
            .for_each(|(path, text)| _ = repo.write(format!("{folder}/{path}"), text));
        repo.commit("Write");
    };
    put("api", &SHOP[1..]);
    put("web", &SHOP[1..]);
    repo.branch("change");
    put("api", &BENT);
    let ran = prove(&repo)
        .exits(1)
        .says("(in api)")
        .never_says("(in web)");
    assert_eq!(ran.rules(), ["error tdd/test-changed"]);
    put("shared", &[("rates.csv", "1")]);
    prove(&repo).says("(in web)");
}

#[test]
fn bad_settings_are_named() {
    for (settings, cause) in [
        ("tdd: {timeout: 0}", "`tdd.timeout` is 0"),
        (
            "tdd: {stacks: {../up: {language: go}}}",
            "outside the repository",
        ),
        (
            "tdd: {stacks: {api: {language: cobol}}}",
            "set `language` to one of",
        ),
        (
            "tdd: {stacks: {api: {language: go, test-file-glob: '[a'}}}",
            "correct the pattern",
        ),
        ("tdd: {carry: [/etc]}", "outside the repository"),
        ("tdd: {untested-line: 3}", "did you mean `untested-lines`"),
    ] {
        prove(&shop(&[(SETTINGS, settings)], &TAX))
            .exits(2)
            .says(cause);
    }
}

#[test]
fn an_untested_change_is_an_error_only_past_the_limit() {
    let grown = |lines: usize| {
        SHOP[2].1.to_owned()
            + &(0..lines)
                .map(|n| format!("rate{n}=1\n"))
                .collect::<String>()
    };
    let rules = |base: &[(&str, &str)], lines| {
        prove(&shop(base, &[("src/shop.sh", &grown(lines))])).rules()
    };
    assert_eq!(rules(&[], 10), ["warning tdd/untested"]);
    assert_eq!(rules(&[], 11), ["error tdd/untested"]);
    assert_eq!(
        rules(&[(SETTINGS, "tdd: {untested-lines: 0}")], 1),
        ["error tdd/untested"]
    );
}

/// Whether a change to `path` counts as one to the source.
fn is_source(binding: &[(&str, &str)], language: Option<&str>, path: &str) -> bool {
    let repo = Scratch::with(binding);
    if let Some(language) = language {
        yoke!(&repo)
            .run(&["tdd", "init", "--yes", "--language", language])
            .exits(0);
        repo.commit("Bind");
    }
    repo.branch("change")
        .commit_files("Change", &[(path, "one(1);\n")]);
    yoke!(&repo)
        .run(&["check", "--only", "tdd"])
        .stdout
        .contains("tdd/untested")
}

#[test]
fn the_globs_avoid_forgeplans_traps() {
    for (language, sources, tests) in [
        (
            "rust",
            "src/a/latest.rs",
            &["src/tests.rs", "src/foo_test.rs", "crates/x/tests/a.rs"][..],
        ),
        (
            "python",
            "pkg/contest.py",
            &["pkg/tests/util.py", "pkg/Test_a.py"],
        ),
        (
            "java",
            "src/main/java/Latest.java",
            &["src/test/java/FooTest.java"],
        ),
        (
            "php",
            "src/Latest.php",
            &["tests/Unit/FooTest.php", "src/FooTest.php"],
        ),
        (
            "typescript",
            "a.mjs",
            &["a.spec.tsx", "a.test.jsx", "__tests__/a.ts", "a.test.mjs"],
        ),
    ] {
        assert!(is_source(&[], Some(language), sources), "{sources}");
        tests
            .iter()
            .for_each(|path| assert!(!is_source(&[], Some(language), path), "{path}"));
    }
}

#[test]
fn forgeplans_own_files_are_read_as_they_were_meant() {
    for (tests, source, test) in [
        (
            "tests/*.rs|src/**/*test*.rs",
            "src/a/latest.rs",
            "src/tests.rs",
        ),
        (
            "*Test.java|*Tests.java",
            "lib/Latest.java",
            "lib/FooTest.java",
        ),
    ] {
        let binding = format!(
            r#"{{"test_command": "x", "test_file_glob": "{tests}", "source_file_glob": "*.rs|*.java"}}"#
        );
        assert!(is_source(&[(STACK, &binding)], None, source), "{source}");
        assert!(!is_source(&[(STACK, &binding)], None, test), "{test}");
    }
}
