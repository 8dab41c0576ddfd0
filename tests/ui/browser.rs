//! The fixture site in real browsers.

use crate::support::{BASELINE, HOME, approve, edit, review, site, touch};
use serde_json::{Value, json};
use std::net::TcpListener;
use yoke_testkit::Scratch;

const REPORT: &str = ".git/yoke/ui/ui-report.html";

/// A branch of the site whose home page has an approved baseline.
fn approved(settings: Value) -> Scratch {
    let repo = touch(site(settings));
    assert_eq!(
        review(&repo)
            .exits(1)
            .says("/yoke approve-baselines")
            .json()["verdict"],
        "pending"
    );
    approve(&repo).exits(0);
    repo
}

#[test]
#[ignore = "needs Node.js and Chromium"]
fn a_new_page_waits_for_approval_and_then_passes_twenty_times_out_of_twenty() {
    // With no tolerance, so that one stray pixel would show.
    let repo =
        approved(json!({"visualDiff": {"threshold": 0, "maxDiffRatio": 0, "mask": ["#clock"]}}));
    for _ in 0..20 {
        assert_eq!(review(&repo).exits(0).findings(), [] as [Value; 0]);
    }
}

#[test]
#[ignore = "needs Node.js and Chromium"]
fn a_moved_button_is_shown_and_a_taller_page_waits() {
    let repo = approved(json!({}));
    let baseline = || repo.git(&["rev-parse", &format!("yoke/state:{BASELINE}")]);
    let before = baseline();
    edit(
        &repo,
        "public/site.css",
        "button { width",
        "button { margin-left: auto; width",
    );
    assert_eq!(
        review(&repo).exits(0).says("% of pixels differ").rules(),
        ["warning ui/changed"]
    );
    let report = repo.read(REPORT);
    assert_eq!(report.matches("src=\"data:image/png;base64,").count(), 3);
    assert!(!report.contains("src=\"http") && !report.contains("<script"));
    assert_eq!(baseline(), before);
    approve(&repo).exits(0);
    assert_ne!(baseline(), before);

    edit(
        &repo,
        "public/site.css",
        "main {",
        "main { height: 20000px;",
    );
    let ran = review(&repo)
        .exits(1)
        .says("resized from 1024×640 to 1024×12000");
    assert_eq!(ran.rules(), ["warning ui/cut-off"]);
}

#[test]
#[ignore = "needs Node.js and Chromium"]
fn a_missing_label_bounces() {
    let repo = touch(site(json!({})));
    edit(&repo, HOME, "<label for=\"name\">Your name</label>", "");
    let ran = review(&repo)
        .exits(1)
        .says("axe rule `label`")
        .says("#name");
    assert_eq!(
        (ran.json()["verdict"].clone(), ran.rules()),
        ("bounce".into(), vec!["error ui/accessibility".into()])
    );
}

#[test]
#[ignore = "needs Node.js and Chromium"]
fn exceptions_failed_requests_and_missing_pages_are_findings() {
    let repo = touch(site(json!({"visualDiff": {"enabled": false}})));
    repo.write("src/pages/unserved.astro", "");
    let faults = "<img src='/gone.svg?token=1' alt=''><script>throw new Error('<i>boom</i>')</script></main>";
    edit(&repo, HOME, "</main>", faults);
    let ran = review(&repo).exits(1).says("`/gone.svg` got status 404");
    assert_eq!(
        ran.rules(),
        [
            "error ui/failed-request",
            "error ui/page-error",
            "error ui/page-failed"
        ]
    );
    assert!(repo.read(REPORT).contains("&lt;i&gt;boom"));
}

#[test]
#[ignore = "needs Node.js, Chromium and Linux's 127.0.0.2"]
fn a_page_reaches_no_other_host() {
    // This listener is the test's own, and stands for another machine.
    let other = TcpListener::bind("127.0.0.2:0").unwrap();
    other.set_nonblocking(true).unwrap();
    let address = other.local_addr().unwrap();
    let repo = touch(site(json!({"visualDiff": {"enabled": false}})));
    let reach = format!(
        "<img src='http://{address}/a.png' alt=''><script>new WebSocket('ws://{address}')</script></main>"
    );
    edit(&repo, HOME, "</main>", &reach);
    review(&repo).exits(0).says("ui/blocked-request");
    assert!(other.accept().is_err());
}

#[test]
#[ignore = "needs Node.js and Firefox"]
fn firefox_sees_a_missing_label() {
    let repo = approved(json!({"browsers": ["firefox"]}));
    assert_eq!(review(&repo).exits(0).findings(), [] as [Value; 0]);
    edit(&repo, HOME, "<label for=\"name\">Your name</label>", "");
    assert_eq!(
        review(&repo).exits(1).says("firefox, desktop").rules(),
        ["error ui/accessibility", "warning ui/changed"]
    );
}
