//! Issues as plans, on GitHub.

use crate::story::{BRANCH, Pr, Story, source};
use yoke_testkit::github::{Fault, Issue, Method, REPO, When};
use yoke_testkit::{Ran, Scratch, yoke};

const ON: &str = "work: {issues: true, required: true}\n";
const PLAN: &str = "## Acceptance criteria\n- [ ] It greets by name\n- [ ] `touch ran` is only text\n\n## Files\n- `src/a.rs`\n";
const LABEL: &str = "yoke-plan";

fn propose<'a>(story: &'a Story, branch: &str, body: &str) -> Pr<'a> {
    let pr = story.propose_on(
        branch,
        &[("src/a.rs", &source(&[(5, &format!("// {branch}"))]))],
    );
    story.edit(pr.number, |pull| pull.body = body.into());
    pr.gate()
}

/// `who` changes the issue, and the workflow runs on that event.
fn change(story: &Story, issue: u64, who: &str, change: impl FnOnce(&mut Issue)) {
    story.deliver(&story.change_issue(issue, who, change));
}

fn label(story: &Story, issue: u64, who: &str) {
    story.change_issue(issue, who, |issue| issue.labels.clear());
    change(story, issue, who, |issue| issue.labels.push(LABEL.into()));
}

#[test]
fn an_issue_is_taken_to_a_merge_and_an_edit_voids_the_approval() {
    let story = Story::bare().with(ON);
    let issue = story.open_issue("ada", "Greet", &format!("{}\n\n{PLAN}", story.leak()));
    let pr = propose(&story, "work", "This fixes #1.").awaits_approval();
    pr.shows("It greets by name | for the approver")
        .is_settled();
    pr.approved_by("bob").is_green();

    change(&story, issue, "ada", |issue| {
        issue.body = PLAN.replace("name", "title")
    });
    pr.awaits_approval().shows("It greets by title");
    pr.approved_by("bob").merged_by("bob", Method::Squash);
    let record = story
        .stored(&yoke_plans::trail::record::path("#1").replace(".cloverleaf/", ""))
        .unwrap();
    for held in ["greets by name", "greets by title", r#""route":"approved""#] {
        assert!(record.contains(held), "{record}");
    }
    story.verify();
    yoke!(&story.checkout())
        .run(&["state", "status", "--all"])
        .says("#1  issue  merged");
}

#[test]
fn an_issue_is_a_plan_only_while_a_writer_who_is_no_author_stands_behind_its_text() {
    let story = Story::bare().with(ON);
    let issue = story.open_issue("rita", "Greet", PLAN);
    let pr = propose(&story, "work", "Closes #1");
    let is_no_plan = |why: &str| pr.is_bounced("work/required").shows(why);
    is_no_plan("rita, who had the last word").shows("It greets by name");
    change(&story, issue, "ada", |issue| {
        issue.title = "Greet people".into()
    });
    is_no_plan("rita, who had the last word");
    label(&story, issue, "triage[bot]");
    is_no_plan("no person with write access");
    label(&story, issue, "agent");
    is_no_plan("is one of this pull request");
    label(&story, issue, "ada");
    pr.awaits_approval();
    change(&story, issue, "rita", |issue| issue.body += "- `other/`\n");
    is_no_plan("rita, who had the last word");
    change(&story, issue, "ada", |issue| issue.body = PLAN.into());
    pr.awaits_approval();
    change(&story, issue, "agent", |issue| {
        issue.title = "Do anything".into()
    });
    is_no_plan("agent, who had the last word");
    story.skim();
}

#[test]
fn whoever_pushes_to_it_is_an_author_unless_the_settings_let_authors_approve() {
    for (author, verdict) in [("never", "failure"), ("write", "pending")] {
        let story = Story::bare().with(&format!("{ON}approval: {{author: {author}}}\n"));
        story.open_issue("ada", "Greet", PLAN);
        let pr = propose(&story, "work", "Task: #1").awaits_approval();
        story.state().pusher = Some("ada".into());
        assert_eq!(pr.changes("// hers").state(), verdict);
    }
}

#[test]
fn several_issues_add_up_and_an_open_blocker_stops_them() {
    let story = Story::bare().with(&format!("{ON}scope: {{extension: error}}\n"));
    let first = story.open_issue("ada", "Greet", PLAN);
    story.open_issue("ada", "Part", "- [ ] It parts\n\n### Files\n\ndocs/\n");
    let blocker = story.open_issue("ada", "Decide", "");
    story.change_issue(first, "ada", |issue| issue.blocked_by = vec![2, blocker]);
    let pr = propose(
        &story,
        "work",
        &format!("Closes #1, closes {REPO}#2, closes other/repo#3"),
    );
    pr.is_bounced("work/dependency")
        .shows("It parts")
        .shows("It greets");
    change(&story, blocker, "ada", |issue| issue.closed = true);
    pr.awaits_approval();
    change(&story, blocker, "ada", |issue| issue.closed = false);
    pr.is_bounced("work/dependency");
    change(&story, blocker, "ada", |issue| issue.closed = true);
    pr.awaits_approval()
        .pushes(&[("docs/a.md", "a\n")])
        .awaits_approval();
    pr.pushes(&[("b.md", "b\n")]).is_bounced("scope/extension");
    story.skim();
}

#[test]
fn a_link_made_by_hand_binds_and_the_body_serves_where_links_cannot_be_read() {
    let story = Story::bare().with(ON);
    let issue = story.open_issue("ada", "Greet", PLAN);
    let pr = propose(&story, "work", "").is_bounced("work/required");
    story.change_issue(issue, "ada", |issue| issue.linked.push(pr.number));
    pr.gate().awaits_approval();
    story.state().hides_links = true;
    pr.gate()
        .is_bounced("work/required")
        .shows("linked by hand could not be read");
    propose(&story, "other", "Resolves #1").awaits_approval();
}

#[test]
fn an_issue_that_cannot_be_read_is_never_green_and_a_wrong_one_is_named() {
    let story = Story::bare().with("work: {issues: true}\n");
    let issue = story.open_issue("ada", "Greet", PLAN);
    propose(&story, "unknown", "Task: #77").is_bounced("work/unknown");
    let pr = propose(&story, "work", "Task: #1")
        .approved_by("bob")
        .is_green();
    story.use_token(story.token_with(&[
        "contents:write",
        "statuses:write",
        "checks:write",
        "pull_requests:write",
        "actions:read",
    ]));
    story.attempt(&pr.event());
    pr.has_status("error", "Could not run")
        .shows("issues: read");
    story.use_token(story.token());
    pr.gate().is_green();
    change(&story, issue, "ada", |issue| issue.closed = true);
    pr.is_bounced("work/finished");
}

#[test]
fn an_edit_while_the_gate_runs_leaves_no_green() {
    let story = Story::bare().with(ON);
    let issue = story.open_issue("ada", "Greet", PLAN);
    let pr = propose(&story, "work", "Closes #1");
    story.comment(pr.number, "bob", &pr.approval());
    story.on(
        When::next("POST", "/statuses/"),
        Fault::before(move |hub| {
            drop(hub.change_issue(issue, "ada", |issue| issue.body += "- b\n"))
        }),
    );
    story.deliver(&pr.event());
    pr.awaits_approval();
    story.skim();
}

#[test]
fn issues_cost_no_request_when_they_are_off_or_another_item_is_bound() {
    for (settings, branch, queries) in [("", "work", 0), (ON, BRANCH, 0), (ON, "work", 2)] {
        let story = Story::planned().with(settings);
        story.open_issue("ada", "Greet", PLAN);
        let pr = propose(&story, branch, "Closes #1").awaits_approval();
        let run = pr.run();
        let asked = run
            .requests
            .iter()
            .filter(|it| it.body["query"].to_string().contains("ssue"));
        assert_eq!(asked.count(), queries, "{}", run.told());
        story.skim();
    }
    let story = Story::planned().with(ON);
    propose(&story, BRANCH, "Task: #1").is_bounced("work/conflict");
}

fn locally(story: &Story, clone: &Scratch, args: &[&str]) -> Ran {
    let yoke = story.point(yoke!(clone)).env("GITHUB_REPOSITORY", REPO);
    story.run(yoke.env("GITHUB_TOKEN", story.token()), args)
}

#[test]
fn the_local_commands_read_issues_with_a_token_and_say_so_without() {
    let story = Story::bare().with(ON);
    story.state().page_limit = 2;
    for (author, body) in [
        ("rita", PLAN),
        ("ada", "Only words"),
        ("ada", PLAN),
        ("bob", PLAN),
    ] {
        story.open_issue(author, "Greet", body);
    }
    story.change_issue(4, "ada", |issue| issue.blocked_by.push(3));
    let clone = story.checkout();
    let graph = locally(&story, &clone, &["plan", "graph"]).exits(0);
    graph
        .says("#3    issue  open, ready")
        .says("2     #4")
        .never_says("#1")
        .never_says("#2");
    locally(&story, &clone, &["plan", "ready"])
        .says("issue-3")
        .never_says("#4");
    yoke!(&clone)
        .run(&["plan", "ready"])
        .exits(0)
        .says("issues are left out");

    clone
        .branch("work")
        .commit_files("Greet\n\nCloses #3", &[("b.md", "b\n")]);
    locally(&story, &clone, &["check"])
        .exits(0)
        .says("It greets by name")
        .says("scope/extension");
    locally(&story, &clone, &["check", "--task", "#1"])
        .exits(1)
        .says("work/required");
    yoke!(&clone)
        .run(&["check"])
        .says("it names #3, which was not read")
        .never_says("work/required");
}

#[test]
fn naming_other_issues_sheds_no_escalation() {
    for (first, second) in [
        ("Closes #2", "Closes #2, closes #1"),
        ("Closes #2, closes #1", "Closes #2"),
    ] {
        let story = Story::bare().with(ON);
        for _ in 0..3 {
            story.open_issue("ada", "Greet", PLAN);
        }
        let pr = propose(&story, "work", first).hears("bob", "/yoke escalate stop");
        story.close(pr.number);
        pr.gate();
        propose(&story, "again", second).is_escalated("hold/escalated");
        propose(&story, "other", "Closes #3").awaits_approval();
    }
}

#[test]
fn the_fix_of_a_bare_bug_report_is_a_hotfix_to_the_backlog() {
    let story = Story::planned().with(ON);
    story.open_issue("ada", "It crashes", "See the log.");
    story.open_issue("ada", "Greet", "## Acceptance criteria\n- [ ] It greets\n");
    propose(&story, "fix", "Fixes #1")
        .awaits_approval()
        .shows("scope/backlog");
    propose(&story, "work", "Closes #2").is_bounced("scope/contested");
}
