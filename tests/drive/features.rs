//! Agents build a feature from its task list.

use crate::support::{agent, assert_tidy, drive, project};
use yoke_testkit::yoke;

const TASKS: &str = "specs/001-step/tasks.md";

#[test]
fn a_feature_is_built_ticked_and_merged_and_its_revert_shows_on_the_board() {
    let list = "- [ ] T001 Add `src/001-step.sh`\r\n- [ ] T002 Add `src/forgotten.sh`\r\n- [ ]* T003 Polish\r\n";
    let spec = "### User Story 1\n\n1. **Given** a step, **Then** it prints its name\n";
    let repo = project(&[(TASKS, list), ("specs/001-step/spec.md", spec)]);
    let agent = agent(&[]);
    drive(&repo, &agent, &["run", "001-step"]).exits(0);
    assert!(agent.prompts("red")[0].contains("[US1.1] Given a step"));
    yoke!(&repo)
        .run(&["check", "--head", "001-step"])
        .says("there is no src/forgotten.sh")
        .never_says("there is no src/001-step.sh");
    yoke!(&repo)
        .run(&["merge", "001-step", "--by", "ada"])
        .exits(0);
    assert_eq!(repo.read(TASKS), list.replace("[ ] T", "[x] T"));
    assert_tidy(&repo);

    let board = || yoke!(&repo).run(&["state", "status"]).exits(0);
    board().says("0 open, 1 finished").never_says("reverted");
    let merge = repo.git(&["rev-list", "--merges", "main"]);
    repo.git(&["revert", "--no-edit", "-m", "1", &merge]);
    board().says(&format!(
        "reverted in {}",
        repo.git(&["rev-parse", "--short=12", "HEAD"])
    ));
    repo.git(&["revert", "--no-edit", "HEAD"]);
    board().never_says("reverted");
}
