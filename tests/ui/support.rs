use serde_json::{Value, json};
use yoke_checks::{CheckInput, Range};
use yoke_core::change::Repo;
use yoke_core::domain::ui::{Shot, UiEvidence, Visit};
use yoke_core::domain::{Evidence, sha256};
use yoke_plans::trail::baselines::Image;
use yoke_testkit::{Ran, Scratch, Yoke, root, tool, yoke};

pub(crate) const REVIEW: &str = ".cloverleaf/config/ui-review.json";
pub(crate) const ROUTES: &str = ".cloverleaf/config/affected-routes.json";
pub(crate) const HOME: &str = "src/pages/index.html";
pub(crate) const BASELINE: &str = ".cloverleaf/baselines/chromium/index-desktop.png";

pub(crate) fn input(repo: &Scratch) -> CheckInput {
    CheckInput::local(&Repo::discover(repo.path()).unwrap(), &Range::default()).unwrap()
}

/// The fixture site on `main`, at one viewport unless `settings` says otherwise.
pub(crate) fn site(settings: Value) -> Scratch {
    let repo = Scratch::with(&[]);
    repo.git(&["config", "user.name", "Dana"]);
    repo.git(&["config", "user.email", "dana@example.invalid"]);
    repo.copy(&root().join("fixtures/site"), "");
    let mut review: Value = serde_json::from_str(&repo.read(REVIEW)).unwrap();
    review["viewports"] = json!({"desktop": review["viewports"]["desktop"]});
    review
        .as_object_mut()
        .unwrap()
        .extend(settings.as_object().unwrap().clone());
    repo.commit_files("Add the site", &[(REVIEW, &review.to_string())]);
    repo
}

pub(crate) fn edit(repo: &Scratch, path: &str, from: &str, to: &str) {
    let text = repo.read(path);
    assert!(text.contains(from), "{path} lacks {from}");
    repo.commit_files("Edit", &[(path, &text.replace(from, to))]);
}

/// Starts a branch that changes the home page's file and not its looks.
pub(crate) fn touch(repo: Scratch) -> Scratch {
    edit(repo.branch("change"), HOME, "<main>", "<main><!-- note -->");
    repo
}

pub(crate) fn png(width: u32, height: u32, shade: u8) -> Vec<u8> {
    Image {
        width,
        height,
        pixels: vec![[shade; 3]; (width * height) as usize],
    }
    .encode()
    .unwrap()
}

/// What a faultless run would report, if every page looked like `image`.
pub(crate) fn clean_run(input: &CheckInput, image: &[u8]) -> UiEvidence {
    let (width, height) = Image::size("image", image).unwrap_or((10, 10));
    let shot = Shot {
        sha256: sha256(image),
        width,
        height,
        stable: true,
        cut: false,
        compared: None,
    };
    let visits = input
        .policy
        .ui
        .plan(&input.change)
        .unwrap()
        .visits
        .into_iter()
        .map(|stop| Visit {
            view: stop.view,
            failure: None,
            shot: stop.screenshot.then(|| shot.clone()),
            violations: stop.audit.then(Vec::new),
            errors: Vec::new(),
            failed: Vec::new(),
            blocked: Vec::new(),
        });
    UiEvidence {
        obstacles: Vec::new(),
        visits: visits.collect(),
    }
}

pub(crate) fn evidence(input: &CheckInput, ui: Option<UiEvidence>) -> Evidence {
    Evidence {
        version: 1,
        head: input.change.head.into(),
        ui,
        ..Evidence::default()
    }
}

/// The binary, with the packages that `.ci/run` has installed.
pub(crate) fn equipped(repo: &Scratch) -> Yoke {
    yoke!(repo)
        .env("YOKE_UI_TOOLS", tool("ui"))
        .env("HOME", repo.path().join(".git"))
}

pub(crate) const REVIEW_UI: &[&str] = &["review", "ui", "--format", "json"];

pub(crate) fn review(repo: &Scratch) -> Ran {
    equipped(repo).run(REVIEW_UI)
}

pub(crate) fn approve(repo: &Scratch) -> Ran {
    yoke!(repo).run(&["baselines", "approve", "--yes"])
}
