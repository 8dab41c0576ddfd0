//! What a member is given beside the diff, and what it is spared.

use crate::prompts::{holds, told};
use crate::support::*;
use serde_json::json;
use yoke_testkit::live_key;
use yoke_testkit::model::{Model, Reply, passes};

#[test]
fn a_member_gets_the_callers_and_what_the_changed_code_calls_but_nothing_excluded_or_secret() {
    let key = live_key();
    let caller = format!(
        "def pay(cart):\n    return charge(total(cart), \"{key}\")\n\ndef refund():\n    far_away()\n"
    );
    let repo = change(&[
        ("shop/pay.py", &caller),
        (
            "shop/tax.py",
            "def with_tax(price, rate=19):\n    return price * rate\n",
        ),
        ("private/use.py", "def hidden():\n    total([])\n"),
        (SETTINGS, "council:\n  exclude: [private/]\n"),
    ]);
    repo.commit_files(
        "Tax",
        &[(
            CART,
            &AFTER.replace("return price", "return with_tax(price)"),
        )],
    );
    let present = [
        "shop/pay.py (uses `total`)",
        "return charge(total(cart)",
        "def with_tax(price, rate=19)",
        "You have 10 tool calls",
    ];
    holds(
        &told(&repo),
        &present,
        &["far_away", "def hidden", &key[8..]],
    );
}

#[test]
fn a_long_function_is_shown_whole() {
    let steps: String = (1..=200).map(|n| format!("    step({n})\n")).collect();
    let code = format!("def long_one():\n{steps}");
    let repo = change(&[("long.py", &code)]);
    repo.commit_files("Edit", &[("long.py", &code.replace("step(100)", "leap()"))]);
    holds(&told(&repo), &["def long_one", "step(200)"], &[]);
}

#[test]
fn the_nearest_guidance_of_the_base_and_the_commits_bodies_are_given() {
    let repo = change(&[
        ("shop/AGENTS.md", "Money is in cents."),
        ("web/AGENTS.md", "Use rem."),
    ]);
    repo.commit_files(
        "Tidy\n\nI updated every caller.",
        &[("shop/deep/a.py", "x = 1\n")],
    );
    holds(
        &told(&repo),
        &["Money is in cents.", "every caller"],
        &["Use rem."],
    );
}

#[test]
fn a_hunk_of_only_comments_is_left_out_but_not_one_that_moves_code_or_hides_a_character() {
    let code = "def f(x: Admin):\n    if x:\n        a()\n        b()\n";
    for (edited, is_shown) in [
        (code.replace("a()", "a()  # A note."), false),
        (code.replace("Admin", "Anyone"), true),
        (code.replace("        b()", "    b()"), true),
        (code.replace("a()", "a()  # \u{202e}"), true),
    ] {
        let repo = change(&[("f.py", code)]);
        repo.commit_files("Edit", &[("f.py", &edited)]);
        let text = told(&repo);
        assert_eq!(text.contains("b()"), is_shown, "{text}");
        assert_eq!(text.contains("without 1 hunk of only comments"), !is_shown);
    }
}

#[test]
fn the_verifier_can_read_the_base() {
    let model = Model::start(|asked| match (asked.seat.as_str(), asked.earlier) {
        ("verifier", 0) => Reply::Call("read_base", json!({"path": CART})),
        ("verifier", _) => passes(),
        _ => finds("error"),
    });
    review(&change(&[]), &model).exits(1);
    holds(
        &model.asked()[2].text,
        &["    3     return price\n(End"],
        &[],
    );
}

#[test]
fn code_that_is_too_large_to_show_is_no_pass_and_data_is() {
    let large = format!("{}\n", "x".repeat(1000)).repeat(9000);
    for (path, status) in [("big.py", 1), ("big.csv", 0)] {
        let repo = change(&[]);
        repo.commit_files("Grow", &[(path, &large)]);
        review(&repo, &Model::passing()).exits(status).says(path);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_does_not_lower_a_finding_on_it() {
    let huge = "x".repeat(yoke_core::input::MAX_FILE.max(2 << 20) + 1);
    let repo = change(&[
        ("AGENTS.md", "Be kind."),
        ("shop/AGENTS.md", &huge),
        ("pay.py", &huge),
    ]);
    let claim =
        yoke_testkit::model::objects("error", "pay.py", "total(cart)", "This caller breaks.");
    let ran = review(&repo, &reviewer(claim)).exits(1);
    assert_eq!(
        ran.says("shop/AGENTS.md on the base").rules(),
        ["error review/finding"]
    );
}
