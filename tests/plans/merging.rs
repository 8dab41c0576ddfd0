//! Pull requests on a forge: what their titles bind, and what their merges write.

use crate::saved::SAVINGS;
use crate::support::*;
use yoke_testkit::github::{GitHub, Method, REPO};
use yoke_testkit::{Ran, Scratch, shared, yoke};

fn gate(hub: &GitHub, number: u64, more: &[&str]) -> Ran {
    let runner = Scratch::folder();
    let yoke = hub.point(yoke!(&runner)).env("GITHUB_TOKEN", hub.token());
    hub.run(
        yoke,
        &[&["gate", "--repo", REPO, "--pr", &number.to_string()], more].concat(),
    )
}

/// Takes a pull request from `branch` through the gate to its merge, and pulls the result into `repo`.
fn deliver(repo: &Scratch, branch: &str) {
    let hub = GitHub::start(&[]);
    let origin = hub.git_dir().display().to_string();
    repo.commit_files(
        "Keep the record on main",
        &[(".cloverleaf/README.md", "The record.\n")],
    );
    repo.git(&["push", "-q", "--force", &origin, "main"]);
    // As in a repository that was moved, pull request numbers start again, and comment ids do not.
    hub.state().last_id += 1000
        * repo
            .git(&["rev-list", "--count", "main"])
            .parse::<u64>()
            .unwrap();
    let head = hub.push(branch, "Work", &[("work.txt", branch)]);
    let number = hub.open("agent", branch, "Work");
    gate(&hub, number, &[]).exits(0);
    hub.comment(number, "ada", &format!("/yoke approve {head}"));
    gate(&hub, number, &[]).exits(0);
    hub.merge(number, "ada", Method::Squash).unwrap();
    gate(&hub, number, &[]).exits(0);
    repo.git(&["pull", "-q", "--ff-only", &origin, "main"]);
}

#[test]
fn an_id_binds_only_where_it_opens_the_title() {
    let plans = folder(&[["001", "none", "a", "TODO"], ["002", "001", "b", "TODO"]]);
    let prd = story(1, "") + &story(2, "needs: [STORY-1]");
    let hub = GitHub::start(
        &[
            &yoke_testkit::cloverleaf::borrowed(&plans)[..],
            &[(PRD, &prd)],
        ]
        .concat(),
    );
    hub.push("fix", "Work", &[("work.txt", "work\n")]);
    let number = hub.open("agent", "fix", "Work");
    for (title, bound) in [
        ("STORY-2: add the step", true),
        ("[story-02] Add the step", true),
        ("Plan 002 the step", true),
        ("002: add the step", true),
        ("2 fixes", false),
        ("STORY-22 is another tracker's", false),
        ("Prepare for STORY-2", false),
    ] {
        hub.edit(number, |pull| pull.title = title.into());
        let said = gate(&hub, number, &["--dry-run"])
            .never_says("work/unknown")
            .text();
        assert_eq!(said.contains("work/dependency"), bound, "{title}:\n{said}");
    }
}

#[test]
fn a_merge_changes_one_value_however_the_plan_was_saved() {
    let prd = format!(
        "# Größe\n{}{}",
        story(1, "# passes: false").replace("false\n  #", "false # é\n  #"),
        story(2, "")
    );
    let plans = folder(&[
        ["001", "none", "a", "REJECTED — später"],
        ["002", "none", "b", "IN PROGRESS"],
    ]);
    let index = &plans.last().unwrap().1;
    for (name, save) in SAVINGS
        .into_iter()
        .filter(|(name, _)| ["UTF-16LE", "aligned columns"].contains(name))
    {
        let repo = repository(&plans);
        repo.write(PRD, save(&prd)).write(INDEX, save(index));
        deliver(&repo, "yoke/STORY-1");
        deliver(&repo, "herder/herder-plans/002");
        let read = |path| std::fs::read(repo.path().join(path)).unwrap();
        assert_eq!(read(PRD), save(&prd.replacen("false", "true", 1)), "{name}");
        assert_eq!(
            read(INDEX),
            save(&index.replace("IN PROGRESS", "DONE")),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_merge_changes_one_word_of_each_real_prd() {
    for name in [
        "string-kit",
        "independent-utils",
        "devicelane-start",
        "devicelane-phase2",
        "dashboard",
    ] {
        let repo = Scratch::with(&[]);
        let before = repo
            .copy(&shared(&format!("prd/{name}/")), ".yoke")
            .read(PRD);
        // Without the settings there is no test command, and so no proof to wait for.
        let _ = std::fs::remove_file(repo.path().join(".yoke/config.yaml"));
        let ready = yoke!(&repo)
            .run(&["plan", "ready", "--format", "json"])
            .json();
        deliver(&repo, ready["ready"][0]["branch"].as_str().unwrap());
        assert!(
            repo.read(PRD) == before.replacen("passes: false", "passes: true", 1),
            "{name}"
        );
    }
}
