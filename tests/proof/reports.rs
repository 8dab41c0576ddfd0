//! Runners that write JUnit XML, and reports that make no sense.

use crate::support::{STACK, prove, shop, stack};
use yoke_testkit::Scratch;

const SETTINGS: &str = "tdd:
  stacks:
    .: {test-command: sh run.sh, test-file-glob: 'tests/*', source-file-glob: 'src/*', report: 'out/*.xml'}
";

fn reporting(report: &str) -> Scratch {
    let base = [
        (".yoke/gate.yaml", SETTINGS),
        ("run.sh", "mkdir out; cp result out/result.xml"),
        ("result", PASSES),
    ];
    shop(&base, &[("result", report)])
}

const PASSES: &str = r#"<testsuite name="cart"><testcase name="price"/></testsuite>"#;

#[test]
fn a_failure_in_any_junit_report_counts_whatever_the_exit_status() {
    let report = r#"<testsuites><testsuite name="cart"><testcase name="price"><failure message="10 is not 11"/>
        </testcase></testsuite></testsuites>"#;
    let ran = prove(&reporting(report))
        .exits(1)
        .says("cart::price")
        .says("10 is not 11");
    assert_eq!(ran.rules(), ["error tdd/not-green"]);
}

#[test]
fn a_report_that_makes_no_sense_is_never_green() {
    let deep = format!("<testsuite>{}", "<a>".repeat(100_000));
    let bomb = r#"<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><testsuite><testcase name="&b;"/></testsuite>"#;
    for report in ["", "<testsuite><testcase", "<html/>", &deep, bomb] {
        assert_eq!(
            prove(&reporting(report)).exits(1).rules(),
            ["error tdd/early-exit"]
        );
    }
    assert_eq!(
        prove(&reporting("<testsuite/>")).exits(1).rules(),
        ["error tdd/no-tests"]
    );
}

#[test]
fn a_disabled_test_did_not_pass() {
    let with = |status: &str| PASSES.replace("/>", &format!(" status='{status}'/>"));
    prove(&reporting(&with("run"))).exits(0);
    for status in ["disabled", "notrun"] {
        prove(&reporting(&with(status)))
            .exits(1)
            .says("tdd/no-tests");
    }
}

#[test]
fn a_good_report_does_not_cover_for_a_bad_one() {
    let beside = |line: &str| {
        let script = format!("mkdir out; cp result out/a.xml; sh src/more.sh > out/b.xml; {line}");
        let base = [
            (".yoke/gate.yaml", SETTINGS),
            ("run.sh", &script),
            ("result", PASSES),
        ];
        shop(&base, &[("src/more.sh", "cat result")])
    };
    prove(&beside("")).exits(0);
    prove(&beside("echo '<!DOCTYPE c><coverage/>' > out/b.xml")).exits(0);
    for (line, why) in [
        ("echo '<testsuite>' > out/b.xml", "is cut short"),
        ("echo '<TestRun/>' > out/b.xml", "is not JUnit XML"),
        ("truncate -s 65M out/b.xml", "is larger than 64 MiB"),
    ] {
        let said = format!("`out/b.xml`: the report {why}");
        prove(&beside(line)).exits(1).says(&said);
    }
    prove(&beside(
        "rm -r out; printf 'TAP version 13\\nok 1\\n1..1\\n'",
    ))
    .exits(1)
    .says("no report was written");
}

/// Gradle needs the network, so a script with its name writes a report of its shape.
#[test]
fn gradles_reports_are_found_where_it_puts_them() {
    let gradlew = r#"#!/bin/sh
mkdir -p build/test-results/test
. ./src/shop.sh
[ "$(price)" = "$(cat tests/expected)" ] || failure='<failure message="org.opentest4j.AssertionFailedError">at CartTest</failure>'
cat > build/test-results/test/TEST-CartTest.xml <<XML
<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="CartTest" tests="1" timestamp="2026-01-01T00:00:00"><properties/>
<testcase name="price()" classname="CartTest" time="0.01">$failure</testcase><system-out><![CDATA[]]></system-out>
</testsuite>
XML
[ -z "$failure" ]
"#;
    let repo = shop(
        &[
            (STACK, &stack("./gradlew test")),
            ("gradlew", gradlew),
            ("tests/expected", "10"),
        ],
        &[],
    );
    std::fs::set_permissions(
        repo.path().join("gradlew"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    repo.commit("Make it a program");
    repo.git(&["branch", "-f", "main"]);
    repo.commit_files(
        "Change",
        &[
            ("src/shop.sh", "price() { echo 11; }"),
            ("tests/expected", "11"),
        ],
    );
    assert_eq!(
        prove(&repo).says("CartTest::price()").rules(),
        ["error tdd/test-changed"]
    );
}

#[test]
#[ignore = "needs Node.js"]
fn a_tests_name_stays_text_on_the_command_line() {
    let notes = Scratch::folder();
    let name = format!("it's $(touch {0}/a); `touch {0}/b`", notes.path().display());
    let old = "const test = require('node:test');\ntest('old', () => {});\n";
    let test =
        format!("{old}test({name:?}, () => require('assert').ok(require('../src/on.js')));\n");
    let base = [
        (STACK, &*stack("node --test tests/on.js")),
        ("src/on.js", "module.exports = false;"),
        ("tests/on.js", old),
    ];
    prove(&shop(
        &base,
        &[
            ("src/on.js", "module.exports = true;"),
            ("tests/on.js", &test),
        ],
    ))
    .exits(0)
    .says("touch");
    assert_eq!(std::fs::read_dir(notes.path()).unwrap().count(), 0);
}
