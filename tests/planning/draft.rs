//! `yoke prd draft`.

use yoke_testkit::agent::{ScriptedAgent, writing};
use yoke_testkit::plans::{PRD, passing, story};
use yoke_testkit::{Ran, Scratch, yoke};

pub(crate) fn stories(count: u32) -> String {
    (1..=count).map(|number| story(number, "")).collect()
}

/// An agent that answers with each of these PRDs in turn, among prose and other fences.
pub(crate) fn drafting(prds: &[&str]) -> ScriptedAgent {
    let script = |prd| {
        format!("cat <<'END'\nHere it is.\n\n```yaml\n{prd}```\n\nThen run:\n\n```sh\nls\n```\nEND")
    };
    prds.iter().fold(ScriptedAgent::new(), |agent, prd| {
        agent.on("draft", &script(prd))
    })
}

fn draft(project: &Scratch, agent: &ScriptedAgent, more: &[&str]) -> Ran {
    yoke!(project).run(
        &[
            &[
                "prd",
                "draft",
                "--idea",
                "A shop; $(x) {{guide}}",
                "--runner",
                &agent.command(),
            ],
            more,
        ]
        .concat(),
    )
}

fn with_prd(text: &str) -> Scratch {
    let project = Scratch::folder();
    project.write(PRD, text);
    project
}

#[test]
fn a_good_draft_is_written_as_the_agent_gave_it() {
    let (project, agent) = (Scratch::folder(), drafting(&[&stories(5)]));
    draft(&project, &agent, &[])
        .exits(0)
        .says("✓ PRD drafted — 5 stories")
        .says("Add step 5");
    assert_eq!(project.read(PRD), stories(5));
    let [prompt] = &agent.prompts("draft")[..] else {
        panic!("one run was expected")
    };
    assert!(
        prompt.contains("A shop; $(x) {{guide}}") && prompt.contains("5 to 12 stories"),
        "{prompt}"
    );
}

#[test]
fn the_example_in_the_prompt_has_no_fault_of_its_own() {
    let example = r#"sed -n '/^```yaml/,/^```$/p' "$PROMPT" | sed '/needs:/d'"#;
    draft(
        &Scratch::folder(),
        &ScriptedAgent::new().on("draft", example),
        &[],
    )
    .exits(0);
}

#[test]
fn a_known_agent_only_reads_and_gets_the_idea_on_standard_input() {
    let (project, agent) = (Scratch::folder(), drafting(&[&stories(5)]));
    project.write(
        ".yoke/config.yaml",
        "canonVersion: 0.1.0\nagents: [codex]\nloop: {enabled: false}\n",
    );
    let path = project.path().to_str().unwrap();
    yoke!(&Scratch::folder())
        .env("PATH", agent.path_as("codex"))
        .run(&["prd", "draft", path, "--idea", "A shop"])
        .exits(0);
    let arguments = &agent.heard()[0].arguments;
    assert!(
        arguments.contains("--sandbox read-only") && !arguments.contains("shop"),
        "{arguments}"
    );
}

#[test]
fn a_wrong_draft_goes_back_once_with_its_faults() {
    let wrong = passing(&story(1, "needs: [STORY-9]"));
    let (project, agent) = (Scratch::folder(), drafting(&[&wrong, &stories(5)]));
    draft(&project, &agent, &[]).exits(0);
    assert_eq!(project.read(PRD), stories(5));
    let second = &agent.prompts("draft")[1];
    for fault in [
        "prd.yaml:8: STORY-1: it needs `STORY-9`",
        "write `passes: false`",
        "fewer than 5 stories",
    ] {
        assert!(second.contains(fault), "{second}");
    }
}

#[test]
fn a_draft_that_only_misses_the_advice_is_kept_if_no_better_one_comes() {
    for second in ["echo '- id: ['", "exit 3"] {
        let (project, agent) = (
            Scratch::folder(),
            drafting(&[&stories(3)]).on("draft", second),
        );
        draft(&project, &agent, &[])
            .exits(0)
            .says("[prd/advice-stories]");
        assert_eq!((project.read(PRD), agent.heard().len()), (stories(3), 2));
    }
}

#[test]
fn existing_stories_or_unreadable_text_need_force() {
    let agent = drafting(&[&stories(5)]);
    for held in [story(7, ""), "- id: [".into(), "- title: No id\n".into()] {
        let project = with_prd(&held);
        draft(&project, &agent, &[]).exits(1).says("pass --force");
        assert_eq!(project.read(PRD), held);
    }
    assert_eq!(agent.heard().len(), 0);
    for (held, flags) in [
        ("# None yet.\n[]\n", &[][..]),
        ("", &[]),
        (&story(7, ""), &["--force"]),
    ] {
        let project = with_prd(held);
        draft(&project, &agent, flags).exits(0);
        assert_eq!(project.read(PRD), stories(5));
    }
}

#[test]
fn existing_stories_survive_every_kind_of_failed_draft() {
    let ruin = writing(&[(PRD, "[]\n")]);
    for (script, flags, said) in [
        ("echo I have written it.", &[][..], "this is not a list"),
        (
            &format!("echo '{}'", passing(&stories(5))),
            &[],
            "[prd/draft-passes]",
        ),
        (&ruin, &[], "the PRD has no stories"),
        (
            &format!("rm {PRD}; echo out of credit >&2; exit 3"),
            &[],
            "exited with status 3: out of credit",
        ),
        (
            &format!("{ruin}sleep 600"),
            &["--timeout", "0.01"],
            "printed nothing for too long",
        ),
    ] {
        let (project, agent) = (
            with_prd(&story(7, "")),
            ScriptedAgent::new().on("draft", script),
        );
        draft(&project, &agent, &[&["--force"], flags].concat())
            .exits(1)
            .says(said);
        assert_eq!(project.read(PRD), story(7, ""), "{script}");
        assert!(agent.heard().len() <= 2);
    }
}

#[test]
fn a_command_may_answer_by_writing_the_file() {
    let (project, agent) = (
        Scratch::folder(),
        ScriptedAgent::new().writes("draft", &[(PRD, &stories(5))]),
    );
    draft(&project, &agent, &[]).exits(0);
    assert_eq!(project.read(PRD), stories(5));
}

#[test]
fn a_project_that_demands_commands_says_so_and_takes_no_less() {
    let (project, agent) = (Scratch::folder(), drafting(&[&stories(5)]));
    project.write(".yoke/config.yaml", "verify: {requireCriteria: true}\n");
    draft(&project, &agent, &[])
        .exits(1)
        .says("[prd/plain-criterion]");
    assert!(agent.prompts("draft")[0].contains("no criterion in plain text"));
}

#[test]
fn no_idea_exits_1_and_no_agent_exits_2() {
    let project = Scratch::folder();
    yoke!(&project)
        .run(&["prd", "draft"])
        .exits(1)
        .says("there is no --idea");
    yoke!(&project)
        .run(&["prd", "draft", "--idea", " "])
        .exits(1);
    yoke!(&project)
        .env("PATH", "/nonexistent")
        .run(&["prd", "draft", "--idea", "A shop"])
        .exits(2)
        .says("`claude` is not installed");
    yoke!(&project)
        .run(&["prd", "draft", "gone", "--idea", "A shop"])
        .exits(2)
        .says("gone is no folder");
    assert_eq!(std::fs::read_dir(project.path()).unwrap().count(), 0);
}
