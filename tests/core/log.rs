//! The log: off unless asked for, on standard error, and free of secrets.

use yoke_testkit::github::{GitHub, REPO};
use yoke_testkit::shell::{SHOP, STACK};
use yoke_testkit::{Scratch, live_key, yoke};

#[test]
fn a_flag_a_variable_or_a_runners_debugging_turns_it_on_and_the_report_stays_the_same() {
    let repo = Scratch::with(&[]);
    let quiet = yoke!(&repo).run(&["check"]).exits(0).never_says("INFO");
    for loud in [
        yoke!(&repo).run(&["-v", "check"]),
        yoke!(&repo).run(&["check", "--verbose"]),
        yoke!(&repo)
            .env("YOKE_LOG", "yoke_checks=info")
            .run(&["check"]),
        yoke!(&repo).env("RUNNER_DEBUG", "1").run(&["check"]),
    ] {
        assert_eq!(loud.stdout, quiet.stdout);
        assert!(
            loud.stderr.contains("INFO") && loud.stderr.contains("secret"),
            "{}",
            loud.stderr
        );
    }
    yoke!(&repo).run(&["-v", "check"]).never_says("DEBUG");
    yoke!(&repo).run(&["-vv", "check"]).says("DEBUG");
    yoke!(&repo)
        .env("RUNNER_DEBUG", "1")
        .env("YOKE_LOG", "off")
        .run(&["check"])
        .never_says("INFO");
    yoke!(&repo)
        .env("YOKE_LOG", "loud")
        .run(&["check"])
        .exits(2)
        .says("use `info`");
}

#[test]
fn it_shows_each_request_and_never_the_token() {
    let github = GitHub::start(&[]);
    github.push("docs", "Explain", &[("README.md", "# Shop\n")]);
    github.open("agent", "docs", "Explain");
    let (folder, token) = (Scratch::folder(), github.token());
    let yoke = github.point(yoke!(&folder)).env("GITHUB_TOKEN", &token);
    let ran = yoke
        .run(&["-vv", "gate", "--repo", REPO, "--pr", "1"])
        .exits(0)
        .never_says(&token);
    for request in github.log() {
        let path = request.target.split('?').next().unwrap();
        assert!(
            ran.stderr.contains(path),
            "{request} is not in:\n{}",
            ran.stderr
        );
    }
}

#[test]
fn it_shows_each_test_command_with_its_secrets_masked() {
    let key = live_key();
    let stack = SHOP[0]
        .1
        .replace("sh run.sh", &format!("STRIPE={key} sh run.sh"));
    let repo = Scratch::with(&[&SHOP[..], &[(STACK, &stack)]].concat());
    repo.branch("change")
        .commit_files("Tidy", &[("src/shop.sh", "price() { echo '10'; }\n")]);
    let ran = yoke!(&repo).run(&["-vv", "tdd", "prove"]).never_says(&key);
    let mut logged = ran.stderr.lines().filter(|line| line.contains("INFO"));
    assert!(
        logged.any(|line| line.contains("sh run.sh")),
        "{}",
        ran.stderr
    );
}
