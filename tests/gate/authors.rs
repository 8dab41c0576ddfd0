//! Whom the gate takes for an author, from what the forge attests.

use crate::story::{BRANCH, Pr, Story, TASK, source};
use yoke_testkit::github::{Fault, InlineComment, When};

/// Each author in the record, as `login how`.
fn recorded(story: &Story) -> Vec<String> {
    let mut lines = story.record(TASK);
    lines.retain(|line| line["event"] == "author");
    let named = lines
        .iter()
        .map(|line| format!("{} {}", line["by"], line["how"]));
    named.map(|text| text.replace('"', "")).collect()
}

fn push_as(story: &Story, login: &str, line: &str) {
    let files = [("src/a.rs", &source(&[(5, line)])[..])];
    story.pushing_as(login, || story.push(BRANCH, "More", &files));
}

fn opened_by<'a>(story: &'a Story, bot: &str) -> Pr<'a> {
    push_as(story, bot, "// five");
    story.pr(story.open(bot, BRANCH, "Greet by name"))
}

#[test]
fn a_push_counts_though_it_came_before_the_opening_or_its_event_was_lost() {
    let story = Story::planned();
    push_as(&story, "ada", "// ada's");
    let pr = story.propose();
    push_as(&story, "bob", "// bob's");
    push_as(&story, "agent", "// the agent's");
    pr.gate().is_settled();
    assert_eq!(recorded(&story), ["bob pushed", "ada pushed"]);
    pr.approved_by("ada").awaits_approval().refused("");
    pr.approved_by("olga").is_green();
}

#[test]
fn bringing_the_branch_up_to_date_makes_no_author_unless_it_edits() {
    let story = Story::planned();
    let pr = story.propose().gate();
    story.pushing_as("ada", || story.update_branch(1));
    pr.gate();
    story.push("main", "Elsewhere", &[("log", "1\n")]);
    story.pushing_as("ada", || story.rebase(1));
    pr.gate().approved_by("ada").is_green();
    assert_eq!(recorded(&story), [""; 0]);

    let edit = Some((0o100644, source(&[(5, "// in the merge")]).into_bytes()));
    let edits = [("src/a.rs".to_owned(), edit)];
    story.pushing_as("ada", || story.push_merge(BRANCH, "main", &edits));
    pr.gate().approved_by("ada").awaits_approval().refused("");
}

#[test]
fn with_no_log_the_events_sender_is_recorded_for_later_runs() {
    let story = Story::planned();
    story.state().hides_activity = true;
    let pr = story.propose().gate();
    push_as(&story, "ada", "// ada's");
    pr.gate().changes("// the agent's");
    assert_eq!(recorded(&story), ["ada pushed"]);
    pr.approved_by("ada").awaits_approval().refused("");
    pr.approved_by("bob").is_green();
}

#[test]
fn a_log_that_fails_or_lags_clears_nobody() {
    let story = Story::planned();
    let pr = story.propose().gate().approved_by("ada").is_green();
    story.on(When::next("GET", "/activity").always(), Fault::Fail(400));
    assert_ne!(pr.gate().state(), "success");
    story.heal();
    pr.gate().is_green();

    story.state().activity.clear();
    assert_ne!(pr.gate().state(), "success");
}

#[test]
fn whoever_set_copilot_to_work_is_an_author_and_its_reviewers_are_not() {
    let story = Story::planned();
    let pr = opened_by(&story, "Copilot");
    story.assign(1, "Copilot", "ada");
    story.edit(1, |pull| pull.assignees.clear());
    story.start_copilot(1, "olga", "copilot-swe-agent");
    story.assign(1, "bob", "bob");
    story.start_copilot(1, "bob", "copilot-pull-request-reviewer");
    pr.gate();
    assert_eq!(recorded(&story), ["ada started-bot", "olga started-bot"]);
    pr.approved_by("ada").awaits_approval().refused("");
    pr.approved_by("bob").is_green();
}

#[test]
fn an_assignee_that_no_event_explains_is_an_agents_requester_and_dependabots_reviewer() {
    for (bot, authors) in [
        ("Copilot", &["ada started-bot"][..]),
        ("dependabot[bot]", &[]),
    ] {
        let story = Story::planned();
        let pr = opened_by(&story, bot);
        story.edit(1, |pull| pull.assignees.push("ada".into()));
        pr.gate();
        assert_eq!(recorded(&story), authors);
    }
}

#[test]
fn calling_a_bot_makes_an_author_once_it_pushes() {
    let story = Story::planned();
    let pr = story.propose().hears("ada", "@claude make it a digit");
    assert_eq!(recorded(&story), [""; 0]);
    story.comment(1, "bob", "Looks fine.");
    push_as(&story, "claude[bot]", "// 5");
    pr.gate();
    assert_eq!(recorded(&story), ["ada started-bot"]);
}

#[test]
fn calling_a_bot_on_a_line_of_the_diff_makes_an_author_too() {
    let story = Story::planned();
    let pr = story.propose().gate();
    for (author, body) in [("ada", "**@claude** make it a digit"), ("bob", "Why five?")] {
        let review = story.review(1, author, "COMMENTED");
        let commit = pr.head();
        let mut state = story.state();
        let at = state.clock;
        state.inline.push(InlineComment {
            id: 9000 + review,
            pull: 1,
            review,
            author: author.into(),
            commit,
            path: "src/a.rs".into(),
            side: "RIGHT".into(),
            start_line: None,
            line: 5,
            body: body.into(),
            created_at: at,
            updated_at: at,
        });
    }
    push_as(&story, "claude[bot]", "// 5");
    pr.gate().approved_by("ada").awaits_approval().refused("");
    assert_eq!(recorded(&story), ["ada started-bot"]);
    pr.approved_by("bob").is_green();
    assert_eq!(pr.inline().len(), 2, "Yoke added none");
}

#[test]
fn a_timeline_that_is_not_found_clears_nobody() {
    let story = Story::planned();
    let pr = opened_by(&story, "Copilot");
    story.start_copilot(1, "ada", "copilot-swe-agent");
    story.on(When::next("GET", "/timeline").always(), Fault::Fail(404));
    assert_ne!(pr.gate().approved_by("ada").state(), "success");
    story.heal();
    pr.gate().awaits_approval().refused("");
    pr.approved_by("bob").is_green();
}
