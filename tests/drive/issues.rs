//! Agents build what an issue asks for.

use crate::support::{agent, assert_tidy, project};
use yoke_testkit::github::{GitHub, REPO};
use yoke_testkit::yoke;

#[test]
fn an_issue_that_is_a_plan_is_built_and_merged_and_no_other_is_begun() {
    let hub = GitHub::start(&[]);
    for author in ["ada", "rita"] {
        hub.open_issue(author, "Add a step", "- [ ] It prints its name\n");
    }
    let repo = project(&[(".yoke/gate.yaml", "work: {issues: true, required: true}\n")]);
    let red = r#"echo '. src/step.sh; [ "$(step)" = a ]' > tests/ac_1.sh"#;
    let green = "echo 'step() { echo a; }' > src/step.sh";
    let agent = agent(&[("red", red), ("green", green), ("document", "true")]);
    let run = |id| {
        let yoke = hub.point(yoke!(&repo)).env("GITHUB_REPOSITORY", REPO);
        let args = ["run", id, "--runner", &agent.command()];
        hub.run(yoke.env("GITHUB_TOKEN", hub.token()), &args)
    };
    run("#2").exits(2).says("#2 is no plan");
    assert!(agent.heard().is_empty());
    run("#1").exits(0).says("waits at the final gate");
    assert!(agent.prompts("red")[0].contains("[1] It prints its name"));
    yoke!(&repo).run(&["merge", "#1", "--by", "bob"]).exits(0);
    assert!(
        repo.git(&["log", "--merges", "main"])
            .contains("Close #1: Add a step")
    );
    assert_tidy(&repo);
}
