//! Who must approve.

use crate::story::{BRANCH, Story, TASK, source};
use yoke_testkit::cloverleaf::{self, task};
use yoke_testkit::github::{Fault, Method, When};

#[test]
fn two_approvals_must_come_from_two_people() {
    let story = Story::planned().with("approval:\n  count: 2\n");
    let pr = story.propose().gate().has_status("pending", "2 approvals");
    pr.approved_by("ada")
        .reviewed_by("Ada", "APPROVED")
        .has_status("pending", "1 more")
        .approved_by("bob")
        .is_green();
}

#[test]
fn one_of_two_approvals_is_not_recorded_as_an_approved_merge() {
    let story = Story::planned().with("mode: advisory\napproval:\n  count: 2\n");
    story
        .propose()
        .gate()
        .approved_by("ada")
        .merged_by("ada", Method::Merge);
    assert_eq!(story.told(TASK).last().unwrap(), "merge bypassed");
    story
        .propose_on("docs", &[("x.md", "x\n")])
        .gate()
        .approved_by("ada")
        .approved_by("bob")
        .merged_by("ada", Method::Merge);
    assert_eq!(story.told("PR-2").last().unwrap(), "merge approved");
}

#[test]
fn only_named_people_approve_and_they_still_need_write_permission() {
    let story = Story::planned().with("approval:\n  people: [Bob, rita]\n");
    let pr = story
        .propose()
        .gate()
        .approved_by("olga")
        .refused("Bob")
        .approved_by("rita")
        .refused("write permission");
    pr.reviewed_by("ada", "APPROVED")
        .awaits_approval()
        .approved_by("bob")
        .is_green();
}

#[test]
fn each_changed_file_needs_one_of_its_owners_as_the_base_names_them() {
    let story = Story::bare().with("approval:\n  codeowners: true\n");
    story.push(
        "main",
        "Owners",
        &[(
            ".github/CODEOWNERS",
            "* @olga\n/src/ @ada\n*.md @bob\n/.github/ @bob\n",
        )],
    );
    let pr = story
        .propose()
        .pushes(&[("docs/x.md", "x\n"), (".github/CODEOWNERS", "* @olga\n")])
        .lists("policy/");
    pr.approved_by("olga")
        .has_status("pending", "owner")
        .approved_by("ada")
        .has_status("pending", "bob");
    pr.approved_by("bob").is_green();
}

#[test]
fn a_renamed_file_needs_the_owner_of_its_old_name() {
    let story = Story::bare().with("approval:\n  codeowners: true\n");
    story.push("main", "Owners", &[("CODEOWNERS", "/src/ @ada\n")]);
    story.push_edits(
        "pr",
        "Move",
        &[
            ("src/a.rs".into(), None),
            (
                "lib/a.rs".into(),
                Some((0o100644, source(&[]).into_bytes())),
            ),
        ],
    );
    let pr = story.pr(story.open("agent", "pr", "Move"));
    pr.gate()
        .approved_by("bob")
        .has_status("pending", "ada")
        .approved_by("ada")
        .is_green();
}

fn owned(codeowners: &str) -> Story {
    let story = Story::bare().with("approval:\n  codeowners: true\n");
    story.push("main", "Owners", &[("CODEOWNERS", codeowners)]);
    story
}

#[test]
fn an_escaped_bracket_names_its_folder_and_an_invalid_line_is_skipped_with_a_warning() {
    let story = owned("* @bob\n/app/\\[id\\]/ @ada\n/app/ web-team\n");
    let pr = story.propose_on("page", &[("app/[id]/page.txt", "a\n")]);
    pr.gate()
        .lists("policy/codeowners-line")
        .shows("line 3")
        .approved_by("bob")
        .has_status("pending", "ada");
    pr.approved_by("ada").is_green();
}

#[test]
fn an_owner_may_be_an_address_that_a_commit_or_a_profile_ties_to_an_account() {
    let story = owned("* Ada@example.com\n");
    let address = || "ada@example.com".to_owned();
    let alike = format!("not-{}", address());
    story.state().public_addresses.insert("bob".into(), alike);
    let pr = story.propose().gate();
    pr.approved_by("bob")
        .has_status("error", "")
        .shows("no account with that");

    story
        .state()
        .public_addresses
        .insert("ada".into(), address());
    pr.gate().has_status("pending", "owner");
    pr.approved_by("ada").is_green();

    story.state().public_addresses.clear();
    story
        .state()
        .commit_addresses
        .insert(address(), "Ada".into());
    pr.gate().is_green();
    story.on(
        When::next("GET", "commits?author").always(),
        Fault::Fail(422),
    );
    pr.gate().has_status("error", "cannot look up");
}

#[test]
fn whoever_pushed_cannot_approve_unless_they_only_updated_the_branch() {
    let story = Story::planned();
    let pr = story.propose().gate();
    story.pushing_as("ada", || pr.changes("// ada's"));
    pr.approved_by("ada").refused("one of its authors");
    story.push("main", "Elsewhere", &[("x", "x")]);
    story.pushing_as("bob", || story.update_branch(1));
    pr.gate().approved_by("bob").is_green();
}

#[test]
fn teams_need_app_credentials() {
    let story = Story::planned().with("approval:\n  teams: [acme/core]\n");
    story
        .state()
        .teams
        .insert("acme/core".into(), vec!["Bob".into()]);
    let pr = story
        .propose()
        .gate()
        .approved_by("bob")
        .has_status("error", "")
        .shows("App");
    story.delete_comment(pr.summaries()[0].id);
    story.use_app();
    pr.gate()
        .has_status("success", "bob")
        .approved_by("ada")
        .refused("acme/core");
    story.state().teams.insert("acme/core".into(), Vec::new());
    pr.gate().awaits_approval();
}

const ON_RISK: &str = "approval:\n  required: on-risk\n";

#[test]
fn a_low_risk_change_passes_alone_and_the_trail_invents_no_approval() {
    let story = Story::planned().with(ON_RISK);
    let (path, text) = cloverleaf::file(&task(TASK, &["docs/a.md"]));
    story.push("main", "Plan", &[(&path, &text)]);
    story
        .propose_on(BRANCH, &[("docs/a.md", "a\n")])
        .gate()
        .is_green()
        .merged_by("bob", Method::Squash);
    assert_eq!(story.told(TASK), ["pass", "merge unattended"]);
    let merge = story.record(TASK).pop().unwrap();
    assert_eq!(
        (&merge["by"], &merge["approvers"]),
        (&"bob".into(), &serde_json::json!([]))
    );
    story.verify();
}

#[test]
fn source_that_no_test_is_set_up_for_asks_for_a_person() {
    let story = Story::planned().with(ON_RISK);
    let pr = story.propose().gate().awaits_approval();
    pr.shows("no tests are set up for `src/a.rs`")
        .approved_by("ada")
        .is_green();
}

#[test]
fn only_documentation_and_bumps_of_versions_pass_alone_without_a_work_item() {
    let manifest = r#"{"scripts": {"test": "vitest run"}, "dependencies": {"left": "1.2.0"}}"#;
    let lock = r#"{"packages": {"node_modules/left": {"resolved": "https://r.example/left/-/left-1.2.0.tgz"}}}"#;
    let story = Story::bare().with(ON_RISK);
    let files = [("package.json", manifest), ("package-lock.json", lock)];
    story.push("main", "Depend", &files);
    let bumped = files.map(|(path, text)| (path, text.replace("1.2.0", "1.3.0")));
    let bumped = bumped.each_ref().map(|(path, text)| (*path, text.as_str()));
    let pr = story.propose_on("bump", &bumped).gate().is_green();

    for (path, text, why) in [
        (
            "package.json",
            manifest.replace("vitest run", "exit 0"),
            "bump of versions",
        ),
        (
            "package-lock.json",
            lock.replace("r.example", "x.example"),
            "bump of versions",
        ),
        ("pdm.lock", "[metadata]\n".into(), "bump of versions"),
        (
            "LICENSE.md",
            "All rights reserved.\n".into(),
            "is a licence",
        ),
    ] {
        pr.start_over(&[(path, &text), ("README.md", "More.\n")])
            .gate()
            .awaits_approval()
            .shows(why);
        if path == "package-lock.json" {
            pr.lists("shortcut/dependency-source");
        }
    }
    let link = Some((0o120000, b"src/a.rs".to_vec()));
    pr.start_over(&[("README.md", "More.\n")]).gate().is_green();
    story.push_edits("bump", "Link", &[("docs/a.md".into(), link)]);
    pr.gate().awaits_approval();
}

#[test]
fn a_warning_a_high_risk_task_a_sensitive_path_or_a_revocation_asks_for_a_person() {
    let story = Story::planned().with(ON_RISK);
    let (path, text) = cloverleaf::file(&cloverleaf::with(
        task("DEMO-003", &[]),
        serde_json::json!({ "risk_class": "high" }),
    ));
    story.push("main", "Plan", &[(&path, &text)]);
    story
        .propose_on("cloverleaf/DEMO-003", &[("x.md", "x\n")])
        .gate()
        .awaits_approval();
    story
        .propose_on("rules", &[("AGENTS.md", "Be bold.\n")])
        .gate()
        .awaits_approval()
        .lists("policy/");
    story
        .propose_on("login", &[("src/auth/login.rs", "// open\n")])
        .gate()
        .awaits_approval();
    story
        .propose_on("docs", &[("docs/x.md", "x\n")])
        .gate()
        .is_green()
        .hears("ada", "/yoke revoke")
        .awaits_approval();
}

#[test]
fn without_the_security_member_an_approval_counts_only_after_the_notice() {
    let story = Story::bare();
    let pr = story.propose_on("login", &[("src/auth/login.rs", "// open\n")]);
    pr.approved_by("ada")
        .awaits_approval()
        .shows("security")
        .is_settled()
        .approved_by("ada")
        .is_green();
}
