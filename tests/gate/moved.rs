//! An approval covers an edit in the place where it was read, wherever a rebase takes that place.

use crate::story::{Pr, STATE, Story};
use yoke_testkit::model::Model;

const FILE: &str = "views.py";

/// Handlers that are alike but for their names. The one named `open` lacks its guard.
fn handlers(names: &[&str], open: &str) -> String {
    let mut text = String::new();
    for name in names {
        let guard = if *name == open { "" } else { "    guard()\n" };
        text += &format!(
            "def {name}():\n    a()\n    b()\n    c()\n{guard}    d()\n    e()\n    f()\n\n"
        );
    }
    text
}

fn proposed<'a>(story: &'a Story, base: &str, head: &str) -> Pr<'a> {
    story.push("main", "Add views", &[(FILE, base)]);
    story.propose_on("open", &[(FILE, head)]).gate()
}

fn approved<'a>(story: &'a Story, names: &[&str]) -> Pr<'a> {
    proposed(story, &handlers(names, ""), &handlers(names, "shop"))
        .approved_by("ada")
        .is_green()
}

/// The base becomes `names`, and the pull request starts over on it with the guard of `open` removed.
fn rebased<'a>(pr: Pr<'a>, names: &[&str], open: &str) -> Pr<'a> {
    pr.story
        .push("main", "More views", &[(FILE, &handlers(names, ""))]);
    pr.start_over(&[(FILE, &handlers(names, open))]).gate()
}

/// Leaves the record as format 1 had it.
fn forget_placements(story: &Story) {
    let mut text = String::new();
    for mut line in story.record("PR-1") {
        assert!(line.as_object_mut().unwrap().remove("placement").is_some());
        text += &format!("{line}\n");
    }
    story.push(STATE, "Forget", &[(".cloverleaf/yoke/PR-1.jsonl", &text)]);
}

#[test]
fn an_approval_does_not_follow_its_edit_to_another_function() {
    let (story, names) = (Story::bare(), ["shop", "payroll"]);
    let pr = approved(&story, &names);
    let read = pr.approval();
    pr.pushes(&[(FILE, &handlers(&names, "payroll"))])
        .awaits_approval()
        .shows("earlier version");
    pr.hears("bob", &read).refused("no longer the one");
    pr.hears("bob", "/yoke approve").refused("More than one");
    pr.pushes(&[(FILE, &handlers(&names, "shop"))]).is_green();
}

#[test]
fn it_survives_a_rebase_over_like_functions_and_not_one_that_replaces_its_own() {
    let story = Story::bare();
    let pr = approved(&story, &["shop"]);
    rebased(pr, &["payroll", "shop", "audit"], "shop").is_green();
    rebased(pr, &["payroll"], "payroll").awaits_approval();
}

#[test]
fn like_places_that_no_block_tells_apart_are_told_by_their_order() {
    let story = Story::bare();
    let hosts = |modes: &[&str]| -> String {
        let blocks = modes
            .iter()
            .map(|mode| format!("a\nb\nc\n{mode}\nd\ne\nf\n"));
        blocks.collect()
    };
    let pr = proposed(&story, &hosts(&["on", "on"]), &hosts(&["off", "on"])).approved_by("ada");
    let longer = format!("{}end\n", hosts(&["on", "on"]));
    story.push("main", "Longer", &[(FILE, &longer)]);
    story.rebase(1);
    pr.gate().is_green();
    pr.pushes(&[(FILE, &format!("{}end\n", hosts(&["on", "off"])))])
        .awaits_approval();

    // The first of three need not be the first of two.
    story.push("main", "A third", &[(FILE, &hosts(&["on", "on", "on"]))]);
    pr.start_over(&[(FILE, &hosts(&["off", "on", "on"]))])
        .gate()
        .awaits_approval();
}

#[test]
fn an_approval_without_a_placement_survives_a_rebase_if_its_edit_fits_only_once() {
    let story = Story::bare();
    let pr = approved(&story, &["shop"]);
    forget_placements(&story);
    pr.gate().is_green().is_settled();
    story.push("main", "Elsewhere", &[("x", "x")]);
    story.rebase(1);
    pr.gate().is_green();
}

#[test]
fn otherwise_it_counts_only_for_its_own_commit() {
    let (story, names) = (Story::bare(), ["shop", "payroll"]);
    let pr = approved(&story, &names);
    forget_placements(&story);
    pr.gate().is_green();
    pr.pushes(&[(FILE, &handlers(&names, "payroll"))])
        .awaits_approval()
        .shows("more than one place");
}

#[test]
fn the_council_reads_a_moved_edit_again_and_a_rebased_one_not() {
    let (story, model, names) = (Story::bare(), Model::passing(), ["shop", "payroll"]);
    for (name, value) in model.env() {
        story.set_env(name, value);
    }
    let pr = proposed(&story, &handlers(&names, ""), &handlers(&names, "shop"));
    let opinions = || {
        let lines = story.told("PR-1");
        lines.iter().filter(|line| *line == "opinion").count()
    };
    let first = opinions();
    assert!(first > 0);
    rebased(pr, &["audit", "shop", "payroll"], "shop");
    assert_eq!(opinions(), first);
    pr.pushes(&[(FILE, &handlers(&["audit", "shop", "payroll"], "payroll"))]);
    assert_eq!(opinions(), 2 * first);
}
