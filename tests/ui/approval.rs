use crate::support::{BASELINE, HOME, approve, clean_run, edit, evidence, input, png, site, touch};
use serde_json::json;
use yoke_checks::{CheckInput, ui};
use yoke_core::domain::Verdict;
use yoke_core::domain::ui::UiEvidence;
use yoke_testkit::{Scratch, yoke};

const IMAGE: &str = ".git/yoke/ui/ui/chromium/index-desktop.png";

/// Leaves what `yoke review ui` would, had the page looked like `image`.
fn shown(repo: &Scratch, image: &[u8], tamper: impl FnOnce(&mut UiEvidence)) -> UiEvidence {
    let input = input(repo);
    let mut ui = clean_run(&input, image);
    tamper(&mut ui);
    repo.write(
        ".git/yoke/ui/evidence.json",
        serde_json::to_vec(&evidence(&input, Some(ui.clone()))).unwrap(),
    );
    repo.write(IMAGE, image);
    ui
}

#[test]
fn approval_commits_the_shown_image_and_the_same_evidence_passes() {
    let repo = touch(site(json!({})));
    let head = repo.git(&["rev-parse", "HEAD"]);
    for shade in [1, 2] {
        let seen = shown(&repo, &png(10, 10, shade), |_| {});
        let verdict = || {
            let input = input(&repo);
            ui::member(&CheckInput {
                evidence: Some(evidence(&input, Some(seen.clone()))),
                ..input
            })
            .unwrap()
            .unwrap()
            .verdict()
        };
        assert_eq!(verdict(), None);
        approve(&repo)
            .exits(0)
            .says("Committed 1 baseline to yoke/state")
            .says("git push origin yoke/state");
        assert_eq!(verdict(), Some(Verdict::Pass));
        assert_eq!(
            repo.git(&["rev-parse", &format!("yoke/state:{BASELINE}")]),
            repo.git(&["hash-object", IMAGE])
        );
    }
    approve(&repo).exits(0).says("No screenshot waits");
    assert_eq!(
        repo.git(&["log", "--format=%an", "yoke/state"]),
        "Dana\nDana"
    );
    assert_eq!(
        (
            repo.git(&["status", "--porcelain"]),
            repo.git(&["rev-parse", "HEAD"])
        ),
        (String::new(), head)
    );
}

#[test]
fn only_what_the_member_showed_is_approved() {
    let repo = touch(site(json!({})));
    shown(&repo, &png(10, 10, 1), |ui| {
        for slug in ["checkout", "../../config/council"] {
            ui.visits.push(ui.visits[0].clone());
            ui.visits.last_mut().unwrap().view.slug = slug.into();
        }
    });
    repo.write(IMAGE.replace("index", "checkout"), png(10, 10, 1));
    approve(&repo).exits(0);
    let files = repo.git(&["ls-tree", "-r", "--name-only", "yoke/state"]);
    assert_eq!(
        files,
        format!("{BASELINE}\n.cloverleaf/yoke/BASELINES.jsonl")
    );
}

#[test]
fn nothing_is_approved_but_the_very_image_of_a_sane_size() {
    let repo = touch(site(json!({})));
    approve(&repo).exits(2).says("run `yoke review ui` first");
    let padded = [png(10, 10, 1), b"a script".to_vec()].concat();
    let files = [
        (b"<html>".to_vec(), "not a whole, still PNG"),
        (padded, "other data"),
        (png(4097, 1, 0), "over the limit"),
    ];
    for (image, cause) in files {
        shown(&repo, &image, |_| {});
        approve(&repo).exits(2).says(cause);
    }
    shown(&repo, &png(10, 10, 1), |_| {});
    yoke!(&repo)
        .run(&["baselines", "approve"])
        .exits(2)
        .says("pass --yes");
    approve(repo.write(IMAGE, png(10, 10, 2)))
        .exits(2)
        .says("not the image that was shown");
    std::fs::remove_file(repo.path().join(IMAGE)).unwrap();
    approve(&repo).exits(2).says("the evidence lacks");
    shown(&repo, &png(10, 10, 1), |_| {});
    edit(&repo, HOME, "Book", "Buy");
    approve(&repo).exits(2).says("the screenshots show commit");
    assert_eq!(repo.git(&["branch", "--list", "yoke/state"]), "");
}
