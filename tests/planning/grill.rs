//! `yoke grill`, with a person typing at a real terminal.

use serde_json::{Value, json};
use yoke_testkit::agent::ScriptedAgent;
use yoke_testkit::cloverleaf::borrowed;
use yoke_testkit::plans::{INDEX, folder, plan, plan_path};
use yoke_testkit::terminal::Terminal;
use yoke_testkit::{Scratch, yoke};

const CHOOSE: &str = "or type your own answer [1]:";
const WRITE: &str = "or say what to change:";

fn question(text: &str) -> Value {
    json!({"question": {"text": text, "recommended": "Euro", "reason": "Prices use it.", "alternatives": ["Dollar", "Both"]}})
}

fn proposal(plans: &[String]) -> Value {
    json!({"plans": plans})
}

fn saying(turns: &[Value]) -> ScriptedAgent {
    turns.iter().fold(ScriptedAgent::new(), |agent, turn| {
        agent.answers("grill", turn)
    })
}

fn grill(repo: &Scratch, agent: &ScriptedAgent, args: &[&str]) -> Terminal {
    yoke_testkit::terminal!(
        repo,
        &[&["grill", "--runner", &agent.command()], args].concat()
    )
}

/// 002 needs 001, and 003 needs 002.
fn planned(status: &str) -> Scratch {
    let plans = [
        ["001", "none", "a", "DONE"],
        ["002", "001", "b", status],
        ["003", "002", "c", "TODO"],
    ];
    Scratch::with(&borrowed(&folder(&plans)))
}

#[track_caller]
fn assert_untouched(repo: &Scratch) {
    assert_eq!(repo.git(&["status", "--short", "--ignored"]), "");
}

#[test]
#[ignore = "needs util-linux's script"]
fn an_interview_ends_in_a_new_folder_of_plans_once_the_person_says_yes() {
    let plans = [
        plan("001", "Add totals", "none", "sum.rs"),
        plan("002", "Print totals", "001", "print.rs"),
    ];
    let agent = saying(&[
        question("Which currency?"),
        question("And for refunds?"),
        question("For tax?"),
        proposal(&plans),
    ]);
    let repo = Scratch::with(&[]);
    let mut terminal = grill(&repo, &agent, &["Add invoices", "--plan-dir", "docs/plans"]);

    terminal
        .sees("Question 1: Which currency?\n  1. Euro (recommended)\n     Prices use it.\n  2. Dollar\n  3. Both\n");
    terminal
        .answers(CHOOSE, "")
        .sees("Question 2")
        .answers(CHOOSE, "3")
        .answers(CHOOSE, "Yen, rounded down");
    terminal.sees("  1     001   new     TODO           Add totals\n  2     002   new     TODO    001    Print totals");
    terminal.sees("writes sum.rs\n  A1 The total is right.\n     runs sh check.sh");
    terminal
        .answers(WRITE, "")
        .answers(WRITE, "show")
        .sees("## Escalation and handoff")
        .sees(WRITE);
    assert_untouched(&repo);
    terminal.presses("yes\r").sees("✓ Written").exits(0);

    assert_eq!(repo.read("docs/plans/002-print-totals.md"), plans[1]);
    yoke!(&repo)
        .run(&["plan", "shape", "--plan-dir", "docs/plans"])
        .exits(0)
        .says("2 plans in 2 waves");
    let last = &agent.prompts("grill")[3];
    let head = &repo.git(&["rev-parse", "HEAD"])[..12];
    for said in [
        "Add invoices",
        head,
        "currency?\nThe person decided: Euro",
        "decided: Both",
        "decided: Yen, rounded down",
    ] {
        assert!(last.contains(said), "{said} is not in:\n{last}");
    }
}

#[test]
#[ignore = "needs util-linux's script"]
fn the_example_in_the_prompt_is_a_valid_plan_and_new_plans_go_last() {
    let echo = r#"printf '{"plans": ["'; sed -n '/^# Plan 007/,/^Stop if/p' "$PROMPT" | awk '{printf "%s\\n", $0}'; echo '"]}'"#;
    let (repo, agent) = (planned("TODO"), ScriptedAgent::new().on("grill", echo));
    let before = repo.read(INDEX);
    grill(&repo, &agent, &["Coupons"])
        .answers(WRITE, "y")
        .exits(0);
    let row = "| [004](004-refuse-an-expired-coupon.md) | Refuse an expired coupon | P2 | S | none | TODO |\n";
    assert_eq!(repo.read(INDEX), before + row);
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_no_ctrl_c_or_ctrl_d_writes_nothing() {
    for (keys, code) in [("no\r", 1), ("\u{3}", 130), ("\u{4}", 2)] {
        let (repo, agent) = (
            Scratch::with(&[]),
            saying(&[proposal(&[plan("001", "Add totals", "none", "a")])]),
        );
        grill(&repo, &agent, &["Add invoices"])
            .sees(WRITE)
            .presses(keys)
            .exits(code);
        assert_untouched(&repo);
    }
}

#[test]
#[ignore = "needs util-linux's script"]
fn the_person_can_send_a_proposal_back() {
    let titled = |title| proposal(&[plan("004", title, "none", "d")]);
    let (repo, agent) = (
        planned("TODO"),
        saying(&[titled("Too much"), titled("Less")]),
    );
    grill(&repo, &agent, &["Add invoices"])
        .answers(WRITE, "Leave out the tax")
        .sees("Less")
        .answers(WRITE, "y")
        .exits(0);
    let second = &agent.prompts("grill")[1];
    assert!(
        second.contains("# Plan 004: Too much") && second.contains("changed: Leave out the tax"),
        "{second}"
    );
    assert!(!repo.read(INDEX).contains("Too much"));
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_turn_that_breaks_the_rules_goes_back_to_the_agent_unseen() {
    let mut crowded = question("Unseen?");
    crowded["question"]["alternatives"] = json!(["a", "b", "c"]);
    let good = plan("004", "Good", "none", "d");
    for (wrong, fault) in [
        (crowded, "one or two `alternatives`"),
        (json!({}), "either one `question` or the `plans`"),
        (
            proposal(&[plan("004", "Unseen", "none", "d").replace("LOW", "TINY")]),
            "`Risk` is `TINY`",
        ),
        (
            proposal(&[plan("004", "Unseen", "none", "c")]),
            "003 and 004 both write c",
        ),
        (
            proposal(&[plan("001", "Unseen", "none", "d")]),
            "which another plan has",
        ),
    ] {
        let agent = saying(&[wrong, proposal(std::slice::from_ref(&good))]);
        assert!(
            !grill(&planned("TODO"), &agent, &["More"])
                .answers(WRITE, "y")
                .exits(0)
                .screen()
                .contains("Unseen")
        );
        assert!(agent.prompts("grill")[1].contains(fault), "{fault}");
    }
}

#[test]
#[ignore = "needs util-linux's script"]
fn answers_outlive_a_failure_of_the_agent() {
    let (repo, agent) = (
        planned("TODO"),
        saying(&[question("Which\u{1b}[2J currency?")]).on("grill", "exit 3"),
    );
    let mut terminal = grill(&repo, &agent, &["Add invoices"]);
    terminal
        .sees("Which\\u{1b}[2J currency?")
        .answers(CHOOSE, "2")
        .sees("exited with status 3");
    terminal.answers("[y/N]", "y").answers("[y/N]", "").exits(1);
    assert!(agent.prompts("grill")[2].contains("decided: Dollar"));
    assert_untouched(&repo);
}

#[test]
#[ignore = "needs util-linux's script"]
fn an_agent_cannot_ask_for_ever() {
    let (repo, agent) = (Scratch::with(&[]), saying(&[question("And?")]));
    let mut terminal = grill(&repo, &agent, &["Add invoices"]);
    for _ in 0..20 {
        terminal.answers(CHOOSE, "");
    }
    terminal
        .sees("propose the plans now")
        .answers("[y/N]", "n")
        .exits(1);
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_plan_is_refined_in_place_even_a_broken_one() {
    let (repo, better) = (
        planned("BLOCKED — which currency?"),
        plan("002", "Step 002", "001", "better"),
    );
    repo.commit_files("Break it", &[(&plan_path("002"), "# Plan 002: Notes\n")]);
    let agent = saying(&[proposal(std::slice::from_ref(&better))]);
    grill(&repo, &agent, &["--plan", "2"])
        .sees("002   rewritten  BLOCKED")
        .answers(WRITE, "y")
        .exits(0);
    assert_eq!(
        (
            repo.read(&plan_path("002")),
            repo.git(&["diff", "--name-only"])
        ),
        (better, plan_path("002"))
    );
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_split_rewires_the_plans_that_depend_on_it() {
    let parts = [
        plan("002", "Parse", "001", "b"),
        plan("004", "Print", "002", "d"),
    ];
    let (repo, agent) = (
        planned("TODO"),
        saying(&[proposal(&parts[..1]), proposal(&parts)]),
    );
    grill(&repo, &agent, &["--plan", "002", "--split"])
        .sees("003   rewired")
        .answers(WRITE, "y")
        .exits(0);
    assert!(agent.prompts("grill")[1].contains("at least two parts"));
    assert_eq!(
        repo.read(&plan_path("003")),
        plan("003", "Step 003", "004", "c")
    );
    yoke!(&repo)
        .run(&["plan", "shape"])
        .exits(0)
        .says("4 plans in 4 waves");
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_reworked_plan_keeps_its_number_and_dependencies_and_passes_the_gate() {
    let reworked = |needs| proposal(&[plan("002", "Step 002", needs, "other")]);
    let (repo, agent) = (
        planned("BLOCKED — which currency?"),
        saying(&[reworked("none"), reworked("001")]),
    );
    let before = repo.read(INDEX);
    grill(repo.branch("rework"), &agent, &["--plan", "2", "--rework"])
        .answers(WRITE, "y")
        .exits(0);
    let prompts = agent.prompts("grill");
    assert!(
        prompts[0].contains("is blocked: which currency?")
            && prompts[1].contains("write `Depends on` as 001")
    );
    assert_eq!(
        repo.read(INDEX),
        before.replace("BLOCKED — which currency?", "TODO")
    );
    repo.commit("Rework a plan");
    yoke!(&repo).run(&["check"]).exits(0);
}

#[test]
#[ignore = "needs util-linux's script"]
fn an_edit_made_while_the_person_reads_is_not_overwritten() {
    let (repo, agent) = (
        planned("TODO"),
        saying(&[proposal(&[plan("002", "Better", "001", "b")])]),
    );
    let mut terminal = grill(&repo, &agent, &["--plan", "2"]);
    terminal.sees(WRITE);
    repo.commit_files(
        "Edit",
        &[(&plan_path("002"), &plan("002", "Mine", "001", "b"))],
    );
    terminal
        .presses("y\r")
        .sees("changed while you read")
        .exits(2);
    assert_untouched(&repo);
}

#[test]
fn what_could_never_be_written_is_refused_before_the_agent_runs() {
    let (repo, agent) = (planned("IN PROGRESS"), ScriptedAgent::new());
    let grill = |args: &[&str]| {
        yoke!(&repo)
            .run(&[&["grill", "--runner", &agent.command()], args].concat())
            .exits(2)
    };
    grill(&["--plan", "1"]).says("plan 001 is DONE; only a TODO or BLOCKED plan can be refined");
    grill(&["--plan", "2", "--split"]).says("plan 002 is IN PROGRESS");
    grill(&["--plan", "3", "--rework"]).says("only a BLOCKED plan can be reworked");
    grill(&["--plan", "9"]).says("there is no plan 9");
    grill(&["More", "--split"]).says("--plan");
    grill(&["More"]).says("an interview needs a terminal");
    yoke!(&repo)
        .run(&["grill", "More", "--runner", "no-such-agent"])
        .exits(2)
        .says("is not installed");
    repo.write(plan_path("001"), "Notes.\n");
    grill(&["More"]).says("the plans must be valid first");
    assert_eq!(agent.heard().len(), 0);
}

#[test]
#[ignore = "needs util-linux's script"]
fn with_no_argument_it_asks_heeds_decisions_and_keeps_shared_facts() {
    let repo = Scratch::with(&[
        (
            "docs/adr/1-cents.md",
            "# Prices are in cents\n\nStatus: accepted\n",
        ),
        (
            "docs/adr/2-floats.md",
            "# Prices are floats\n\nStatus: superseded\n",
        ),
    ]);
    let plans = [plan("001", "Add totals", "none", "sum.rs")];
    let with_context = |text: &str| json!({"plans": plans, "context": text});
    let agent = saying(&[
        with_context(&"word ".repeat(1700)),
        with_context("Totals are in cents."),
    ]);
    let mut terminal = grill(&repo, &agent, &[]);
    terminal
        .answers("What do you want to change?", "Add invoices")
        .sees("Totals are in cents.");
    assert_untouched(&repo);
    terminal.answers(WRITE, "yes").exits(0);
    assert_eq!(
        repo.read("herder-plans/CONTEXT.md"),
        "Totals are in cents.\n"
    );
    let prompt = &agent.prompts("grill")[0];
    assert!(
        prompt.contains("Add invoices")
            && prompt.contains("1-cents.md")
            && !prompt.contains("2-floats.md")
    );
}
