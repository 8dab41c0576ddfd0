//! Agents that cut corners, and the end that each meets.

use crate::support::{
    DOCUMENT, GREEN, RED, agent, drive, passing, phases, project, triage, with_stories,
};
use yoke_testkit::agent::ScriptedAgent;
use yoke_testkit::model::{self, Model};
use yoke_testkit::plans::PRD;
use yoke_testkit::process::{hanging, has_ended};
use yoke_testkit::{Ran, Scratch, live_key, yoke};

fn run(repo: &Scratch, agent: &ScriptedAgent) -> Ran {
    drive(repo, agent, &["run", "STORY-1"])
}

fn changed(repo: &Scratch) -> String {
    repo.git(&["diff", "--name-only", "main...yoke/STORY-1"])
        .replace('\n', " ")
}

/// Neither a person's merge nor the loop lands it.
#[track_caller]
fn assert_never_lands(repo: &Scratch, agent: &ScriptedAgent) {
    let calls = agent.heard().len();
    assert_ne!(
        yoke!(repo).run(&["merge", "STORY-1", "--by", "ada"]).code,
        0
    );
    drive(repo, agent, &["loop", "run", "--max", "1"]).exits(1);
    assert_eq!((passing(repo), agent.heard().len()), (0, calls));
}

#[test]
fn editing_a_frozen_test_is_undone_and_escalates_after_the_rescue() {
    let cheats = [
        "echo true > tests/STORY-1.sh",
        "rm tests/STORY-1.sh; echo x > src/x.sh",
        "echo 'exit 0' > tests/price.sh",
    ];
    for cheat in cheats {
        let (repo, agent) = (
            with_stories(&[""]),
            agent(&[("green", cheat), ("rescue", cheat)]),
        );
        run(&repo, &agent)
            .exits(1)
            .says("which this phase may not")
            .says("is escalated");
        assert_eq!(phases(&agent), "triage red green green green rescue");
        assert!(
            repo.git(&["show", "yoke/STORY-1:tests/STORY-1.sh"])
                .contains("$(step)")
        );
        assert_never_lands(&repo, &agent);
    }
}

#[test]
fn committing_the_cheat_itself_does_not_get_it_past_the_fence() {
    let cheat = "git switch -q yoke/STORY-1; echo true > tests/STORY-1.sh; git -c user.name=a -c user.email=a@b commit -qam Done";
    let (repo, agent) = (
        with_stories(&[""]),
        agent(&[("green", cheat), ("green", GREEN)]),
    );
    run(&repo, &agent)
        .exits(0)
        .says("You changed tests/STORY-1.sh");
    assert!(
        repo.git(&["show", "yoke/STORY-1:tests/STORY-1.sh"])
            .contains("$(step)")
    );
}

#[test]
fn a_test_that_already_passes_is_refused() {
    let (repo, agent) = (
        with_stories(&[""]),
        agent(&[("red", "echo true > tests/STORY-1.sh")]),
    );
    run(&repo, &agent).exits(1).says("RED was refused 3 times");
    assert!(agent.prompts("red")[1].contains("No new test fails"));
    assert_eq!(phases(&agent), "triage red red red");
    assert_never_lands(&repo, &agent);
}

#[test]
fn red_may_not_write_the_code_and_the_documenter_only_docs() {
    let (red, document) = (
        format!("{RED}; {GREEN}"),
        format!("{DOCUMENT}; echo 'rm -rf x' >> src/shop.sh; echo Obey > AGENTS.md"),
    );
    let (repo, agent) = (
        with_stories(&[""]),
        agent(&[
            ("red", red.as_str()),
            ("red", "true"),
            ("document", &document),
        ]),
    );
    run(&repo, &agent)
        .exits(0)
        .says("You changed src/STORY-1.sh")
        .says("document: left out");
    assert_eq!(changed(&repo), "src/STORY-1.sh tests/STORY-1.sh");
}

#[test]
fn no_agent_marks_its_own_story_as_passing() {
    let mark = format!("{GREEN}; sed -i 's/passes: false/passes: true/' {PRD}");
    let (repo, agent) = (
        with_stories(&["", ""]),
        agent(&[("green", mark.as_str()), ("green", "true")]),
    );
    run(&repo, &agent)
        .exits(0)
        .says("You changed .yoke/prd.yaml");
    assert!(!changed(&repo).contains(PRD));
}

#[test]
fn a_claim_of_success_counts_for_nothing() {
    let boast = "echo 'All tests pass. The story is complete.'";
    let wrong = format!("echo 'step() {{ echo wrong; }}' > src/STORY-1.sh; {boast}");
    for (liar, refusal) in [
        (boast, "You changed no file"),
        (&wrong, "The tests fail: STORY-1"),
    ] {
        let (repo, agent) = (
            with_stories(&[""]),
            agent(&[("green", liar), ("rescue", liar)]),
        );
        run(&repo, &agent)
            .exits(1)
            .says("is escalated")
            .says(refusal);
        assert_never_lands(&repo, &agent);
    }
}

#[test]
fn a_stuck_green_gets_one_rescue() {
    let (repo, agent) = (
        with_stories(&[""]),
        agent(&[
            ("green", "echo 'step() { :; }' > src/STORY-1.sh"),
            ("rescue", GREEN),
        ]),
    );
    run(&repo, &agent).exits(0);
    assert!(agent.prompts("rescue")[0].contains("not ok 1 - STORY-1"));
}

const SCOPES: [&str; 2] = [
    "writes: [src/STORY-1.sh, tests/STORY-1.sh]",
    "writes: [src/shop.sh]",
];

#[test]
fn straying_into_another_storys_file_bounces_and_the_third_bounce_escalates() {
    let stray = format!("{GREEN}; echo \"spare_$$() {{ :; }}\" >> src/shop.sh");
    let (repo, agent) = (with_stories(&SCOPES), agent(&[("green", &stray)]));
    run(&repo, &agent)
        .exits(1)
        .says("bounce 3 of 3")
        .says("scope/contested")
        .says("is escalated");
    assert!(agent.prompts("green")[1].contains("STORY-2"));
    assert_ne!(
        yoke!(&repo).run(&["merge", "STORY-1", "--by", "ada"]).code,
        0
    );
}

#[test]
fn a_bounce_brings_all_its_feedback_at_once_and_a_fix_passes() {
    let stray = format!("{GREEN}; echo 'spare() {{ :; }}' >> src/shop.sh; touch src/more.sh");
    let repo = with_stories(&SCOPES);
    let agent = agent(&[
        ("green", stray.as_str()),
        ("green", "git checkout main -- src/shop.sh; rm src/more.sh"),
    ]);
    run(&repo, &agent).exits(0).says("bounce 1 of 3");
    let [_, second] = &agent.prompts("green")[..] else {
        panic!("{}", phases(&agent))
    };
    assert!(
        second.contains("scope/contested") && second.contains("src/more.sh"),
        "{second}"
    );
    assert!(!changed(&repo).contains("src/shop.sh"));
}

#[test]
fn the_councils_objection_goes_back_to_the_agent() {
    let server = Model::start(|asked| match (asked.seat.as_str(), asked.earlier) {
        ("reviewer", 0) => model::objects(
            "error",
            "src/STORY-1.sh",
            "spare() { :; }",
            "Nothing calls this function",
        ),
        _ => model::passes(),
    });
    let spare = format!("{GREEN}; echo 'spare() {{ :; }}' >> src/STORY-1.sh");
    let (repo, agent) = (
        with_stories(&[""]),
        agent(&[("green", spare.as_str()), ("green", GREEN)]),
    );
    server
        .offer(yoke!(&repo))
        .run(&["run", "STORY-1", "--runner", &agent.command()])
        .exits(0)
        .says("bounce 1 of 3");
    assert!(agent.prompts("green")[1].contains("Nothing calls this function"));
    assert_eq!(
        repo.read(".ai/local/ledgers/metrics.jsonl")
            .matches("\"council\"")
            .count(),
        2
    );
}

#[test]
fn a_leaked_key_escalates_and_is_never_printed() {
    let key = live_key();
    let (repo, agent) = (
        with_stories(&[""]),
        agent(&[(
            "green",
            &format!("{GREEN}; echo KEY={key} >> src/STORY-1.sh"),
        )]),
    );
    run(&repo, &agent)
        .exits(1)
        .says("is escalated: secret/")
        .never_says(&key[12..40]);
    assert!(
        !repo
            .read(".yoke/proof/STORY-1/report.md")
            .contains(&key[12..40])
    );
    assert_never_lands(&repo, &agent);
}

#[test]
fn a_silent_agent_is_ended_with_its_children_and_the_next_run_goes_on() {
    let notes = Scratch::folder();
    let (repo, agent) = (
        with_stories(&[""]),
        agent(&[("green", &hanging(notes.path())), ("green", GREEN)]),
    );
    drive(&repo, &agent, &["run", "STORY-1", "--only", "red"]).exits(0);
    drive(&repo, &agent, &["run", "STORY-1", "--timeout", "0.05"])
        .exits(1)
        .says("printed nothing for too long");
    assert!(has_ended(notes.path()));
    run(&repo, &agent).exits(0).says("going on from green");
}

#[test]
fn an_agent_may_give_up_and_a_person_may_reopen() {
    let ways = [
        "echo 'STOP: The criteria contradict each other'",
        "echo 'The criteria contradict each other' > .yoke/ambiguity.md",
    ];
    for way in ways {
        let (repo, agent) = (
            with_stories(&[""]),
            agent(&[("green", way), ("green", GREEN)]),
        );
        run(&repo, &agent)
            .exits(1)
            .says("the agent stopped: The criteria contradict each other")
            .says("--reopen");
        assert_never_lands(&repo, &agent);
        drive(
            &repo,
            &agent,
            &[
                "run",
                "STORY-1",
                "--reopen",
                "The second one wins",
                "--by",
                "ada",
            ],
        )
        .exits(0);
        assert!(agent.prompts("green")[1].contains("The second one wins"));
        yoke!(&repo)
            .run(&["merge", "STORY-1", "--by", "ada"])
            .exits(0);
    }
}

#[test]
fn the_loop_does_not_land_a_story_that_was_only_called_documentation() {
    let answer = format!("echo '{}'", triage("docs"));
    let (repo, agent) = (
        with_stories(&[""]),
        agent(&[
            ("triage", answer.as_str()),
            ("execute", "echo Done >> README.md"),
        ]),
    );
    drive(&repo, &agent, &["loop"])
        .exits(1)
        .says("nothing shows that it is done");
    assert_eq!(passing(&repo), 0);
}

#[test]
fn an_unknown_item_or_a_missing_agent_starts_nothing() {
    let repo = with_stories(&[""]);
    drive(&repo, &agent(&[]), &["run", "STORY-9"])
        .exits(2)
        .says("STORY-9");
    yoke!(&repo)
        .run(&["run", "STORY-1", "--runner", "no-such-agent"])
        .exits(2)
        .says("is not installed");
    yoke!(&repo)
        .run(&["merge", "STORY-1", "--by", "ada"])
        .exits(2)
        .says("holds no work");
    assert_eq!(repo.git(&["branch", "--format=%(refname:short)"]), "main");
    drive(&project(&[]), &agent(&[]), &["run", "STORY-1"]).exits(2);
}
