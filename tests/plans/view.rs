//! `yoke plan graph` and `yoke plan ready`, over all three kinds of work.

use crate::support::*;
use serde_json::{Value, json};
use yoke_testkit::cloverleaf::{self, task, with};
use yoke_testkit::{Scratch, yoke};

fn mixed() -> Scratch {
    let tasks = [task("DEMO-1", &["t1"]), task("DEMO-2", &["t2"])];
    let plan = cloverleaf::plan("DEMO-50", "approved", &tasks, &[("DEMO-1", "DEMO-2")]);
    let stories = [
        passing(&story(1, "")),
        story(2, "needs: [STORY-1]"),
        story(3, "needs: [STORY-2]"),
    ];
    let mut files = cloverleaf::tree(&[&tasks[..], &[plan]].concat());
    files.extend(folder(&[
        ["001", "none", "p1", "TODO"],
        ["002", "001", "p2", "TODO"],
    ]));
    files.push((PRD.into(), stories.concat()));
    on_disk(&files)
}

fn stories(stories: &[String]) -> Scratch {
    on_disk(&[(PRD.into(), stories.concat())])
}

fn together(scratch: &Scratch) -> Value {
    let matrix = yoke!(scratch)
        .run(&["plan", "ready", "--format", "matrix"])
        .exits(0)
        .json();
    matrix["include"]
        .as_array()
        .unwrap()
        .iter()
        .map(|job| job["id"].clone())
        .collect()
}

#[test]
fn the_graph_shows_tasks_stories_and_plans_wave_by_wave() {
    let expected = "  Wave  Item     Kind   Status          Needs    Title
  1     DEMO-1   task   pending, ready           Add a greeting
  1     STORY-1  story  passes                   Add step 1
  1     001      plan   TODO, ready              Step 001
  2     DEMO-2   task   pending         DEMO-1   Add a greeting
  2     STORY-2  story  open, ready     STORY-1  Add step 2
  2     002      plan   TODO            001      Step 002
  3     STORY-3  story  open            STORY-2  Add step 3
";
    assert_eq!(
        yoke!(&mixed()).run(&["plan", "graph"]).exits(0).text(),
        expected
    );
    let graph = yoke!(&mixed())
        .run(&["plan", "graph", "--format", "json"])
        .exits(0)
        .json();
    let second = json!({
        "id": "002", "source": "herder", "title": "Step 002", "branch": "herder/herder-plans/002",
        "path": plan_path("002"), "status": "TODO", "progress": "pending",
        "needs": ["001"], "writes": ["p2"], "criteria": ["A1"], "wave": 2, "ready": false,
    });
    assert_eq!(graph["items"][5], second);
}

#[test]
fn a_title_stays_text_in_mermaid() {
    let hostile = story(2, "needs: [STORY-1]").replace("Add step 2", r#"'x"] --> y; <b>`z`'"#);
    let ran = yoke!(&stories(&[passing(&story(1, "")), hostile]))
        .run(&["plan", "graph", "--format", "mermaid"]);
    let expected = r#"flowchart LR
  n0["STORY-1: Add step 1 (passes)"]:::done
  n1["STORY-2: x#34;#93; --#62; y#59; #60;b#62;#96;z#96; (open)"]
  n0 --> n1
  classDef done stroke:#8c959f,color:#8c959f
"#;
    assert_eq!(ran.exits(0).stdout, expected);
}

#[test]
fn the_matrix_is_one_line_of_the_items_that_can_start() {
    let ran = yoke!(&mixed())
        .run(&["plan", "ready", "--format", "matrix"])
        .exits(0);
    let expected = json!({"include": [
        {"id": "DEMO-1", "source": "cloverleaf", "title": "Add a greeting", "branch": "cloverleaf/DEMO-1"},
        {"id": "STORY-2", "source": "prd", "title": "Add step 2", "branch": "yoke/STORY-2"},
        {"id": "001", "source": "herder", "title": "Step 001", "branch": "herder/herder-plans/001"},
    ]});
    assert_eq!(ran.text(), format!("{expected}\n"));
}

#[test]
fn items_that_write_the_same_files_or_share_an_area_take_turns() {
    let scratch = stories(&[
        story(3, "writes: [src/cart/total.js]"),
        story(1, "writes: [SRC/cart/]"),
        story(2, "writes: [src/cart.js]\narea: web"),
        story(4, "area: web"),
    ]);
    assert_eq!(together(&scratch), json!(["STORY-1", "STORY-2"]));
    let ran = yoke!(&scratch)
        .run(&["plan", "ready"])
        .exits(0)
        .says("STORY-3  in turn");
    ran.says("STORY-3 and STORY-1 both write src/cart/total.js in no set order")
        .never_says("STORY-2 and");
}

#[test]
fn nothing_starts_on_files_that_running_work_of_another_kind_writes() {
    let scratch = on_disk(&cloverleaf::tree(&[with(
        task("DEMO-1", &["src/**"]),
        json!({"status": "implementing"}),
    )]));
    scratch.write(
        PRD,
        story(1, "writes: [src/a.js]") + &story(2, "writes: [docs]"),
    );
    assert_eq!(together(&scratch), json!(["STORY-2"]));
    yoke!(&scratch)
        .run(&["plan", "graph"])
        .exits(0)
        .says("DEMO-1 and STORY-1 both write src/a.js");
}

#[test]
fn ordered_or_finished_writers_raise_no_warning() {
    let scratch = stories(&[
        story(1, "writes: [a]"),
        story(2, "needs: [STORY-1]"),
        story(3, "writes: [a]\nneeds: [STORY-2]"),
        passing(&story(4, "writes: [a]")),
    ]);
    assert_eq!(yoke!(&scratch).run(&["plan", "graph"]).exits(0).stderr, "");
}

#[test]
fn a_matrix_never_passes_githubs_limit() {
    let scratch = stories(
        &(1..=300)
            .map(|number| story(number, ""))
            .collect::<Vec<_>>(),
    );
    assert_eq!(together(&scratch).as_array().unwrap().len(), 256);
}

#[test]
fn a_broken_item_is_not_ready_and_an_unreadable_plan_fails_the_command() {
    let scratch = stories(&[story(1, "writes: ['*']"), story(2, "")]);
    assert_eq!(together(&scratch), json!(["STORY-2"]));
    scratch.write(PRD, "- id: [");
    yoke!(&scratch)
        .run(&["plan", "ready"])
        .exits(1)
        .says("[work/invalid-plan]");
}

#[test]
fn with_no_work_it_says_how_to_plan_some() {
    let scratch = Scratch::folder();
    yoke!(&scratch)
        .run(&["plan", "ready"])
        .exits(0)
        .says("No work is planned here");
    assert_eq!(together(&scratch), json!([]));
}

#[test]
fn a_long_chain_does_not_overflow_the_stack() {
    let link = |n: u32| {
        format!(
            "- {{id: s{n}, title: t, priority: 1, acceptance: [x], passes: false, needs: [s{}]}}\n",
            n + 1
        )
    };
    let scratch = stories(&(0..5000).map(link).collect::<Vec<_>>());
    edit(&scratch, PRD, "[s5000]", "[s0]");
    yoke!(&scratch)
        .run(&["plan", "ready"])
        .says("and 4992 more need each other in a cycle");
}
