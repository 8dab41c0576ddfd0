//! The member's verdict on evidence made up here, as the gate would receive it.

use crate::support::{BASELINE, HOME, clean_run, evidence, input, png, site, touch};
use serde_json::{Value, json};
use yoke_checks::CheckInput;
use yoke_checks::ui::{baselines_pending, member};
use yoke_core::domain::ui::{Browser, Comparison, Obstacle, Request, UiEvidence, Violation};
use yoke_core::domain::{CheckResult, Outcome, sha256};
use yoke_testkit::Scratch;

/// A change to a page whose baseline is `png(10, 10, 0)`.
fn approved() -> Scratch {
    let repo = site(json!({}));
    repo.write(BASELINE, png(10, 10, 0)).commit("Approve");
    touch(repo)
}

fn judge(input: &CheckInput, image: &[u8], tamper: impl FnOnce(&mut UiEvidence)) -> CheckResult {
    let mut ui = clean_run(input, image);
    tamper(&mut ui);
    let sent = serde_json::to_string(&evidence(input, Some(ui))).unwrap();
    member(&CheckInput {
        evidence: Some(serde_json::from_str(&sent).unwrap()),
        ..input.clone()
    })
    .unwrap()
    .unwrap()
}

/// As `bounce: error ui/page-error, …`.
fn told(result: &CheckResult) -> String {
    let outcome = match &result.outcome {
        Outcome::Ran { verdict } => verdict.name(),
        Outcome::NotRun { .. } => "not run",
        Outcome::Waiting { .. } => "waiting",
        Outcome::CouldNotRun { .. } => "could not run",
    };
    let findings: Vec<_> = result
        .findings
        .iter()
        .map(|found| format!("{} {}", found.severity.name(), found.rule))
        .collect();
    format!("{outcome}: {}", findings.join(", "))
}

fn violation(rule: &str, impact: &str, target: &str) -> Violation {
    let [rule, impact, target, help, html, fix] =
        [rule, impact, target, "Help", "<p>", "Fix"].map(str::to_owned);
    Violation {
        rule,
        impact,
        target,
        help,
        html,
        fix,
    }
}

fn request(kind: &str) -> Request {
    Request {
        url: "/thing".into(),
        kind: kind.into(),
        status: Some(404),
    }
}

#[test]
fn each_fact_has_its_verdict() {
    let repo = approved();
    let input = input(&repo);
    type Tamper = fn(&mut UiEvidence);
    let facts: [(Tamper, &str); 10] = [
        (|_| {}, "pass: "),
        (
            |ui| ui.visits[0].errors.push("boom".into()),
            "bounce: error ui/page-error",
        ),
        (
            |ui| ui.visits[0].failed.push(request("image")),
            "bounce: error ui/failed-request",
        ),
        (
            |ui| ui.visits[0].failed.push(request("fetch")),
            "pass: warning ui/failed-request",
        ),
        (
            |ui| ui.visits[0].failure = Some("status 500".into()),
            "bounce: error ui/page-failed",
        ),
        (
            |ui| ui.visits[0].shot.as_mut().unwrap().stable = false,
            "pass: warning ui/unstable",
        ),
        (
            |ui| ui.visits[0].shot.as_mut().unwrap().cut = true,
            "pass: warning ui/cut-off",
        ),
        (
            |ui| {
                (ui.visits[0].errors, ui.visits[0].blocked) =
                    (vec!["$ is not defined".into()], vec![request("script")])
            },
            "pass: warning ui/page-error, info ui/blocked-request",
        ),
        (
            |ui| {
                (ui.visits, ui.obstacles) = (
                    vec![],
                    vec![Obstacle::Install {
                        ended: "x".into(),
                        log: "y".into(),
                    }],
                )
            },
            "bounce: error ui/install-failed",
        ),
        (
            |ui| {
                (ui.visits, ui.obstacles) = (
                    vec![],
                    vec![Obstacle::Browser {
                        browser: Browser::Chromium,
                        log: "y".into(),
                    }],
                )
            },
            "escalate: blocker ui/no-browser",
        ),
    ];
    for (tamper, expected) in facts {
        assert_eq!(told(&judge(&input, &png(10, 10, 0), tamper)), expected);
    }
}

#[test]
fn evidence_that_leaves_something_out_is_never_green() {
    let repo = approved();
    let input = input(&repo);
    let gaps: [fn(&mut UiEvidence); 7] = [
        |ui| ui.visits.clear(),
        |ui| ui.visits[0].view.route = "/other/".into(),
        |ui| ui.visits[0].shot = None,
        |ui| ui.visits[0].violations = None,
        |ui| ui.visits.push(ui.visits[0].clone()),
        |ui| {
            ui.obstacles.push(Obstacle::Tools {
                log: "no node".into(),
            })
        },
        |ui| {
            (ui.visits, ui.obstacles) = (
                vec![],
                vec![Obstacle::Browser {
                    browser: Browser::Webkit,
                    log: "y".into(),
                }],
            )
        },
    ];
    for gap in gaps {
        assert_eq!(
            told(&judge(&input, &png(10, 10, 0), gap)),
            "could not run: "
        );
    }
    let without_ui = CheckInput {
        evidence: Some(evidence(&input, None)),
        ..input.clone()
    };
    assert_eq!(
        told(&member(&without_ui).unwrap().unwrap()),
        "could not run: "
    );
    assert_eq!(told(&member(&input).unwrap().unwrap()), "not run: ");
}

#[test]
fn axes_impacts_map_to_severities_and_none_escalates() {
    let repo = approved();
    let input = input(&repo);
    let impacts = [
        ("critical", "bounce: error"),
        ("serious", "bounce: error"),
        ("moderate", "pass: warning"),
        ("minor", "pass: info"),
        ("new", "bounce: error"),
    ];
    for (impact, expected) in impacts {
        let result = judge(&input, &png(10, 10, 0), |ui| {
            ui.visits[0].violations = Some(vec![violation("label", impact, "#a")])
        });
        assert_eq!(told(&result), format!("{expected} ui/accessibility"));
        assert_eq!(result.findings[0].path.as_deref(), Some(HOME));
    }
}

#[test]
fn repeats_are_merged_and_ignored_elements_left_out() {
    let found = |dedupe: Value| {
        let ignored = json!([{"ruleId": "label", "target": "#old"}, {"ruleId": "region"}]);
        let repo = site(
            json!({"visualDiff": {"enabled": false}, "axe": {"dedupeBy": dedupe, "ignored": ignored}}),
        );
        repo.branch("change").commit_files(
            "Add",
            &[("src/pages/a.html", "a"), ("src/pages/b.html", "b")],
        );
        let elements = [
            ("label", "#old"),
            ("label", "#a"),
            ("label", "#b"),
            ("region", "#a"),
        ];
        let all = elements.map(|(rule, target)| violation(rule, "serious", target));
        judge(&input(&repo), b"", |ui| {
            ui.visits
                .iter_mut()
                .for_each(|visit| visit.violations = Some(all.to_vec()))
        })
        .findings
    };
    let merged = found(json!(["ruleId", "target"]));
    assert_eq!(merged.len(), 2);
    assert!(
        merged[0]
            .message
            .starts_with("`/a.html` and 1 other page: Help; mend `#a`"),
        "{}",
        merged[0].message
    );
    assert_eq!(found(json!(["ruleId"])).len(), 1);
    assert_eq!(found(json!(["ruleId", "target", "route"])).len(), 4);
}

#[test]
fn a_flood_of_findings_is_cut_and_still_counts() {
    let flood = (0..5000)
        .map(|n| violation("label", "serious", &format!("#n{n}")))
        .collect();
    let result = judge(&input(&approved()), &png(10, 10, 0), |ui| {
        ui.visits[0].violations = Some(flood)
    });
    assert_eq!(result.findings.len(), 201);
    assert!(told(&result).ends_with("error ui/more"));
}

#[test]
fn a_screenshot_is_held_against_the_present_baseline() {
    let repo = approved();
    let input = input(&repo);
    let compared = |image: Vec<u8>, baseline: Vec<u8>, pixels| {
        let compared = Some(Comparison {
            baseline: sha256(baseline),
            pixels,
        });
        told(&judge(&input, &image, |ui| {
            ui.visits[0].shot.as_mut().unwrap().compared = compared
        }))
    };
    assert_eq!(compared(png(10, 10, 1), png(10, 10, 0), 1), "pass: ");
    assert_eq!(
        compared(png(10, 10, 1), png(10, 10, 0), 2),
        "pass: warning ui/changed"
    );
    assert_eq!(
        compared(png(10, 11, 0), png(10, 10, 0), 0),
        "waiting: info ui/baseline-pending"
    );
    assert_eq!(
        compared(png(10, 10, 1), png(10, 10, 5), 0),
        "waiting: info ui/baseline-pending"
    );
    assert_eq!(compared(png(10, 10, 0), png(10, 10, 5), 100), "pass: ");
}

#[test]
fn a_page_that_bounces_still_waits_for_its_baseline() {
    let result = judge(&input(&touch(site(json!({})))), &png(10, 10, 0), |ui| {
        ui.visits[0].errors.push("boom".into())
    });
    assert_eq!(
        told(&result),
        "bounce: error ui/page-error, info ui/baseline-pending"
    );
    assert!(
        baselines_pending(&result)
            .unwrap()
            .contains("/yoke approve-baselines")
    );
}

#[test]
fn a_change_cannot_bring_its_own_baseline() {
    let repo = touch(site(json!({})));
    repo.write(BASELINE, png(10, 10, 0))
        .commit("Approve myself");
    let result = judge(&input(&repo), &png(10, 10, 0), |_| {});
    assert_eq!(
        told(&result),
        "bounce: error ui/baseline-edited, info ui/baseline-pending"
    );

    repo.switch("main")
        .branch("only-the-baseline")
        .write(BASELINE, png(10, 10, 0))
        .commit("For later");
    let alone = input(&repo);
    assert!(alone.policy.ui.touched_by(&alone.change));
    assert_eq!(
        told(&member(&alone).unwrap().unwrap()),
        "bounce: error ui/baseline-edited"
    );

    repo.switch("main").git(&["merge", "only-the-baseline"]);
    repo.branch("removal").git(&["rm", BASELINE]);
    repo.commit("Remove");
    assert_eq!(
        told(&member(&input(&repo)).unwrap().unwrap()),
        "pass: warning ui/baseline-removed"
    );
}

#[test]
fn pages_that_were_left_out_are_named() {
    let repo = site(json!({"maxCombinations": 1, "visualDiff": {"enabled": false}}));
    let pages = [
        ("src/pages/a.html", "a"),
        ("src/pages/b.html", "b"),
        ("src/pages/[id].astro", "c"),
    ];
    repo.branch("change").commit_files("Add", &pages);
    let result = judge(&input(&repo), b"", |_| {});
    assert_eq!(
        told(&result),
        "pass: warning ui/no-address, warning ui/capped"
    );
    assert_eq!(result.findings[1].detail.as_deref(), Some("/b.html"));
}

#[test]
fn no_obstacle_goes_unread() {
    let input = input(&approved());
    let result = judge(&input, &png(10, 10, 0), |ui| {
        let (browser, log) = (Browser::Firefox, String::new());
        ui.obstacles = vec![Obstacle::Browser { browser, log }; 8];
        ui.obstacles.push(Obstacle::Tools {
            log: "broke".into(),
        });
    });
    assert_eq!(told(&result), "could not run: ");
}

#[test]
fn removing_a_baseline_that_cannot_be_read_is_not_passed_over() {
    let repo = site(json!({}));
    repo.write(BASELINE, "").commit("Approve");
    let file = repo.path().join(BASELINE);
    std::fs::remove_file(&file).unwrap();
    std::os::unix::fs::symlink("elsewhere.png", &file).unwrap();
    repo.commit("Link");
    repo.branch("change").git(&["rm", "-q", BASELINE]);
    repo.commit("Remove");
    let result = member(&input(&repo)).unwrap().unwrap();
    assert_eq!(told(&result), "pass: warning ui/baseline-removed");
}
