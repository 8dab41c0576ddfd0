//! `yoke run-plan`, and how a walk orders its items.

use crate::support::{
    GREEN, agent, apart, assert_tidy, drive, passing, project, recorded, with_stories,
};
use yoke_testkit::cloverleaf::{
    self, assert_valid_tree, borrowed, plan, reference, rfc, task, with,
};
use yoke_testkit::{Scratch, terminal, yoke};

/// A plan whose second task needs its first.
pub(crate) fn planned() -> Scratch {
    let tasks = ["DEMO-001", "DEMO-002"].map(|id| {
        let files = [
            format!("src/{id}.sh"),
            format!("tests/{id}.sh"),
            format!("docs/{id}.md"),
        ];
        with(
            task(id, &files.each_ref().map(String::as_str)),
            serde_json::json!({"parent": reference("DEMO-101")}),
        )
    });
    let plan = plan("DEMO-101", "approved", &tasks, &[("DEMO-001", "DEMO-002")]);
    project(&borrowed(&cloverleaf::tree(
        &[&[rfc(cloverleaf::RFC, "approved"), plan][..], &tasks].concat(),
    )))
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_person_is_asked_at_each_final_gate_and_the_last_merge_completes_the_plan() {
    let (repo, agent) = (planned(), agent(&[]));
    let args = [
        "run-plan",
        "DEMO-101",
        "--by",
        "ada",
        "--runner",
        &agent.command(),
    ];
    let mut first = terminal!(&repo, &args);
    first
        .answers("Approve DEMO-001 and merge", "y")
        .answers("Approve DEMO-002 and merge", "n");
    first.sees("you did not approve it").exits(1);
    assert!(!repo.path().join("src/DEMO-002.sh").exists());

    let calls = agent.heard().len();
    terminal!(&repo, &args)
        .answers("Approve DEMO-002 and merge", "y")
        .sees("2 of 2 done")
        .exits(0);
    assert_eq!(agent.heard().len(), calls);
    assert_eq!(
        recorded(&repo, "DEMO-002", "merge")[0]["approvers"][0],
        "ada"
    );
    for path in ["plans/DEMO-101", "rfcs/DEMO-100"] {
        assert!(
            repo.read(&format!(".cloverleaf/{path}.json"))
                .contains("\"completed\""),
            "{path}"
        );
    }
    assert_valid_tree(repo.path(), "main");
    yoke!(&repo).run(&["state", "verify"]).exits(0);
}

#[test]
fn without_a_terminal_nothing_is_merged() {
    let (repo, agent) = (apart(&["", "", "needs: [STORY-1]"]), agent(&[]));
    drive(&repo, &agent, &["run-plan", "prd"])
        .exits(1)
        .says("`yoke merge STORY-2` lands it")
        .says("0 of 3 done");
    assert!(agent.heard().iter().all(|call| call.item != "STORY-3"));
    // The second merge finds the base moved, and proves its branch again.
    for id in ["STORY-1", "STORY-2"] {
        yoke!(&repo).run(&["merge", id, "--by", "ada"]).exits(0);
    }
    assert_eq!(passing(&repo), 2);
    assert_tidy(&repo);
}

/// The most items that were between RED and the end of GREEN at one time. Each waits for `company` to arrive.
fn most_at_once(repo: &Scratch, company: usize) -> usize {
    let green = format!(
        r#"cd "$AGENT_HOME"; touch "in-$YOKE_ITEM" "seen-$YOKE_ITEM"
        for _ in $(seq 1200); do [ "$(ls seen-* | wc -l)" -lt {company} ] || break; sleep 0.1; done
        sleep 0.5; ls in-* | wc -l >> counts; sleep 0.5; rm "in-$YOKE_ITEM"; cd - > /dev/null; {GREEN}"#
    );
    let agent = agent(&[("green", &green)]);
    drive(repo, &agent, &["loop"]).exits(0);
    assert_tidy(repo);
    let counts = std::fs::read_to_string(agent.home().join("counts")).unwrap();
    counts
        .lines()
        .map(|count| count.trim().parse().unwrap())
        .max()
        .unwrap()
}

#[test]
fn three_run_at_a_time_unless_walker_json_says_otherwise() {
    assert_eq!(most_at_once(&apart(&[""; 4]), 3), 3);
    let walker = (".cloverleaf/config/walker.json", r#"{"max_concurrent": 2}"#);
    let repo = apart(&[""; 3]);
    repo.commit_files("Settings", &[walker]);
    assert_eq!(most_at_once(&repo, 2), 2);
}

#[test]
fn two_that_write_the_same_files_never_run_together() {
    assert_eq!(
        most_at_once(&with_stories(&["writes: [src, tests, docs]"; 2]), 1),
        1
    );
}

#[test]
fn a_story_that_breaks_on_the_newer_base_is_not_merged() {
    let repo = apart(&["", ""]);
    let lonely = r#"echo 'step() { basename -s .sh src/STORY*; }' > "src/$YOKE_ITEM.sh""#;
    let agent = agent(&[("green", lonely)]);
    drive(&repo, &agent, &["run-plan", "prd"]).exits(1);
    yoke!(&repo)
        .run(&["merge", "STORY-1", "--by", "ada"])
        .exits(0);
    yoke!(&repo)
        .run(&["merge", "STORY-2", "--by", "ada"])
        .exits(1)
        .says("tdd/");
    assert_eq!(passing(&repo), 1);
}

#[test]
fn a_conflict_goes_to_the_agent() {
    let repo = apart(&["", ""]);
    let resolve = "sed -i '/^[<=>|]\\{7\\}/d' README.md";
    let agent = agent(&[
        ("document", "echo $YOKE_ITEM >> README.md"),
        ("execute", resolve),
    ]);
    drive(&repo, &agent, &["run-plan", "prd"]).exits(1);
    drive(&repo, &agent, &["loop"]).exits(0);
    let readme = repo.read("README.md");
    assert!(
        readme.contains("STORY-1\n") && readme.contains("STORY-2\n") && !readme.contains("<<<"),
        "{readme}"
    );
}
