//! When a failure on the base excuses one on the head, and when it does not.

use crate::support::{SHOP, STACK, TAX, plain, prove, prove_with, shop, stack};
use yoke_testkit::{Scratch, random, yoke};

const BROKEN: (&str, &str) = ("tests/old.sh", "exit 1");
const SETTINGS: &str = ".yoke/gate.yaml";
const QA_RULES: &str = ".cloverleaf/config/qa-rules.json";
const QA_RULE: &str = r#"{"rules": [{"match": ["**"], "command": "sh run.sh"}]}"#;
const TWO_STACKS: &str = "tdd:\n  stacks:
    api: {test-command: sh run.sh, test-file-glob: 'tests/*', source-file-glob: 'src/*'}
    web: {test-command: COMMAND, test-file-glob: 'tests/*', source-file-glob: 'src/*'}\n";

fn qa(repo: &Scratch) -> Vec<String> {
    yoke!(repo)
        .run(&["review", "qa", "--format", "json"])
        .rules()
}

/// A shop in `api` with these further files, and a stack in `web` that `command` tests.
fn monorepo(command: &str, base: &[(&str, &str)], change: &[(&str, &str)]) -> Scratch {
    let repo = Scratch::with(&[(SETTINGS, &TWO_STACKS.replace("COMMAND", command))]);
    for (path, text) in SHOP[1..].iter().chain(base) {
        repo.write(format!("api/{path}"), text);
    }
    repo.commit("Add the shop");
    repo.branch("change").commit_files("Change", change);
    repo
}

#[test]
fn a_failure_on_the_base_excuses_nothing_once_the_dependencies_change() {
    for path in [
        "package.json",
        "uv.lock",
        "test/requirements.txt",
        "requirements/dev.txt",
        "dev-requirements.in",
        "constraints.txt",
        "pnpm-workspace.yaml",
        "gradle.properties",
        "environment.yml",
        "mix.exs",
        ".nvmrc",
        ".github/workflows/yoke-prove.yml",
    ] {
        let repo = shop(&[BROKEN], &[TAX[0], TAX[1], (path, "{}")]);
        let ran = prove(&repo).exits(1).says(path).says("new dependencies");
        assert_eq!(ran.rules(), ["error tdd/not-green"], "{path}");
    }
    let honest = shop(&[BROKEN], &[TAX[0], TAX[1], ("rates.json", "{}")]);
    assert_eq!(prove(&honest).exits(0).rules(), ["warning tdd/broken"]);
}

#[test]
fn a_bump_that_breaks_nothing_passes() {
    let repo = shop(&[], &[("uv.lock", "version = 2")]);
    assert!(prove(&repo).exits(0).rules().is_empty());
}

#[test]
#[ignore = "needs Node.js"]
fn a_test_that_a_bump_may_have_switched_off_is_shown() {
    let settings = "tdd: {stacks: {.: {language: javascript, test-command: node --test}}}";
    let tests = "const test = require('node:test'), money = {version: 2};\n\
        test('runs', () => {});\ntest('pays', {skip: money.version > 1}, () => {});\n";
    for (package, rules) in [("money", &["warning tdd/test-silenced"][..]), ("time", &[])] {
        let manifest = format!("{{\"dependencies\": {{\n\"{package}\": \"1.0\"\n}}}}");
        let files = [
            (SETTINGS, settings),
            ("a.test.js", tests),
            ("package.json", &manifest),
        ];
        let repo = Scratch::with(&files);
        repo.branch("change")
            .commit_files("Bump", &[("package.json", &manifest.replace('1', "2"))]);
        let ran = prove(&repo).exits(0).says("The run skipped");
        assert_eq!(ran.rules(), rules, "{package}");
    }
}

#[test]
fn another_stacks_manifest_leaves_the_base_comparable() {
    for (manifest, rule) in [
        ("web/package.json", "warning tdd/broken"),
        ("package.json", "error tdd/not-green"),
    ] {
        let change = [("api/rates.json", "{}"), (manifest, "{}")];
        assert_eq!(
            prove(&monorepo("'true'", &[BROKEN], &change)).rules(),
            [rule]
        );
    }
}

#[test]
fn a_command_that_cannot_start_after_a_bump_is_the_changes_fault() {
    let base = [(STACK, &*stack("no-such-runner"))];
    let bump = shop(&base, &[("package.json", "{}")]);
    assert_eq!(prove(&bump).exits(1).rules(), ["error tdd/not-green"]);
    prove(&shop(&base, &[("rates.json", "{}")])).exits(2);
}

#[test]
fn a_qa_rule_needs_a_comparable_base_and_a_test_that_passes() {
    let base = [(QA_RULES, QA_RULE), BROKEN];
    let data = [("rates.json", "{}")];
    assert_eq!(qa(&shop(&base, &data)), ["warning qa/unstable"]);
    assert_eq!(qa(&shop(&base, &[("uv.lock", "")])), ["error qa/failed"]);
    let all_fail = [base[0], ("tests/price.sh", "exit 1")];
    assert_eq!(qa(&shop(&all_fail, &data)), ["error qa/failed"]);
}

#[test]
fn a_run_in_which_every_test_fails_names_the_withheld_variables() {
    let needs_key = ("tests/price.sh", "test -n \"$SHOP_SECRET_KEY\"");
    let (key, change) = (random(12), [("rates.json", "{}")]);
    prove_with(plain(&shop(&[needs_key], &change)).env("SHOP_SECRET_KEY", &key))
        .exits(2)
        .says("`SHOP_SECRET_KEY`")
        .says("`tdd.env`")
        .never_says(&key);
    let passed_on = [needs_key, (SETTINGS, "tdd: {env: [SHOP_SECRET_KEY]}")];
    prove_with(plain(&shop(&passed_on, &change)).env("SHOP_SECRET_KEY", &key)).exits(0);
}

#[test]
fn an_unknown_runner_must_show_that_some_test_passes() {
    for (output, code) in [("FAIL old", 2), ("FAIL old; echo 2 passed", 0)] {
        let command = stack(&format!("echo {output}; exit 1"));
        prove(&shop(&[(STACK, &command)], &[("rates.json", "{}")])).exits(code);
    }
}

#[test]
fn an_old_failure_outside_the_tests_does_not_cover_for_a_new_one() {
    let command = stack("sh run.sh && ! grep -r error: src");
    let base = [(STACK, &*command), ("src/old.sh", "# error: old\n")];
    let worse = shop(&base, &[("src/new.sh", "# error: new\n")]);
    assert_eq!(prove(&worse).exits(1).rules(), ["error tdd/not-green"]);
    let same = shop(&base, &[("src/new.sh", "# fine\n")]);
    assert_eq!(prove(&same).exits(0).rules(), ["warning tdd/broken"]);
}

#[test]
fn a_stack_that_cannot_start_hides_neither_a_failing_test_nor_its_own_untested_code() {
    let code: String = (0..20).map(|n| format!("rate{n}=1\n")).collect();
    let change = [("api/tests/new.sh", "exit 1"), ("web/src/rates.sh", &code)];
    let ran = prove(&monorepo("no-such-runner", &[], &change)).exits(2);
    assert_eq!(ran.rules(), ["error tdd/not-green", "error tdd/untested"]);
}

#[test]
fn a_stack_whose_folder_is_gone_does_not_lose_the_evidence_of_another() {
    let repo = monorepo("'true'", &[], &[("web/src/a.sh", "")]);
    repo.git(&["branch", "-f", "main"]);
    repo.git(&["rm", "-rq", "web"]);
    repo.commit_files(
        "Change",
        &[("web", "a file"), ("api/tests/new.sh", "exit 1")],
    );
    let ran = prove(&repo).exits(2).says("could not be run");
    assert_eq!(ran.rules(), ["error tdd/not-green"]);
}

#[test]
fn the_id_of_a_time_out_ends_with_the_push() {
    let base = [(SETTINGS, "tdd: {timeout: 1}")];
    let repo = shop(&base, &[("tests/slow.sh", "sleep 60")]);
    let first = prove(&repo).exits(1).findings();
    assert_eq!(first[0]["rule"], "tdd/timeout");
    assert_eq!(prove(&repo).findings()[0]["id"], first[0]["id"]);
    repo.commit_files("More", &[("rates.json", "{}")]);
    assert_ne!(prove(&repo).findings()[0]["id"], first[0]["id"]);
}
