//! Commands in comments, and declarations in a pull request's text.

use yoke_core::domain::Declarations;
use yoke_gate::decide::syntax::{Command, parse};

const APPROVE: Command = Command::Approve { commit: None };

#[test]
fn a_command_that_is_only_shown_does_nothing() {
    for comment in [
        "> /yoke approve",
        "> they said\n/yoke approve",
        "`/yoke approve`",
        "type `this:\n/yoke approve\n` to go on",
        "```\n/yoke approve\n```",
        "~~~sh\n/yoke approve",
        "    /yoke approve",
        "<!--\n/yoke approve\n-->",
        "text <!-- hidden\n/yoke approve\n-->",
        "<blockquote>\n\n/yoke approve\n\n</blockquote>",
        "<pre>\n\n/yoke approve\n\n</pre>",
        "![alt\n/yoke approve\n](x)",
        "[link](x '\n/yoke approve\n')",
        "[ref]: x '\n/yoke approve\n'",
        "please /yoke approve",
        "- /yoke approve",
        "/yokes approve",
        "\\/yoke approve",
    ] {
        assert_eq!(parse(comment), [], "{comment:?}");
    }
}

#[test]
fn case_spaces_and_line_ends_do_not_matter() {
    for comment in [
        "/yoke approve\r\nthanks",
        "Looks good.\r/yoke approve",
        "  /YOKE   Approve  ",
        "\u{feff}/yoke\tapprove",
        "/yoke\u{a0}approve",
        "> quoted\n\n/yoke approve",
        "```\ncode\n```\n/yoke approve",
    ] {
        assert_eq!(parse(comment), [Ok(APPROVE)], "{comment:?}");
    }
}

#[test]
fn arguments_are_read() {
    let one = |comment| parse(comment).remove(0).unwrap();
    assert_eq!(
        one("/yoke approve `0123456789AB`"),
        Command::Approve {
            commit: Some("0123456789ab".into())
        }
    );
    assert_eq!(
        one("/yoke waive 3F9A1C it is  fine"),
        Command::Waive {
            finding: "3f9a1c".into(),
            reason: "it is  fine".into()
        }
    );
    let files = ["Makefile", "src/a.rs", "my docs/b", "src/**"]
        .map(String::from)
        .to_vec();
    let extension = Command::ExtendScope {
        files,
        reason: "needed. See a/b".into(),
    };
    assert_eq!(
        one("/yoke extend-scope Makefile .\\src\\a.rs `my docs/b/` src/** needed. See a/b"),
        extension
    );
    assert_eq!(one("/yoke"), Command::Help);
    assert_eq!(
        parse("/yoke status\n/yoke revoke"),
        [Ok(Command::Status), Ok(Command::Revoke)]
    );
}

#[test]
fn a_slip_is_explained() {
    for (comment, hint) in [
        ("/yoke aprove", "Did you mean `/yoke approve`?"),
        ("/yoke zzz", "`/yoke help`"),
        ("/yoke approve abc1234", "12 digits"),
        ("/yoke approve once the tests are in", "Only a commit"),
        ("/yoke reject", "needs a reason"),
        ("/yoke waive it is fine", "needs the id"),
        ("/yoke waive 3f9a1c", "needs a reason"),
        ("/yoke extend-scope", "at least one path"),
        ("/yoke extend-scope ../x why", "without `..`"),
    ] {
        let refusal = parse(comment).remove(0).unwrap_err();
        assert!(refusal.contains(hint), "{comment}: {refusal}");
    }
}

#[test]
fn declarations_are_read_as_people_write_them() {
    let read = Declarations::read([
        "**Task:** DEMO-1.\r\n- kind: Refactor\nChanges-Tests: `test a*` it rounds now",
        "x\n\nTASK: `DEMO-1`",
    ]);
    assert_eq!(
        (read.tasks.join(","), read.kinds.join(",")),
        ("DEMO-1".into(), "refactor".into())
    );
    assert_eq!(
        (
            &*read.changes_tests[0].pattern,
            &*read.changes_tests[0].reason
        ),
        ("test a*", "it rounds now")
    );
    let template = "<!-- Task: DEMO-1 -->\nTask: <!-- its id -->\n\n> Kind: refactor\n\n```\nChanges-Tests: * all\n```\nTask:";
    assert_eq!(Declarations::read([template]), Declarations::default());
}
