use crate::support::{REVIEW, ROUTES, input};
use yoke_testkit::{Scratch, yoke};

#[test]
fn a_wrong_setting_names_its_file_line_and_remedy() {
    let faults = [
        (
            REVIEW,
            r#""browsers": ["chrome"]"#,
            "did you mean `chromium`",
        ),
        (REVIEW, r#""viewports": {}"#, "at least one viewport"),
        (
            REVIEW,
            r#""viewports": {"../up": {"width": 1, "height": 1}}"#,
            "letters, digits",
        ),
        (
            REVIEW,
            r#""viewports": {"wall": {"width": 90000, "height": 1}}"#,
            "from 1 to 4096",
        ),
        (
            REVIEW,
            r#""visualDiff": {"maxDiffRatio": 5}"#,
            "from 0 to 1",
        ),
        (
            REVIEW,
            r#""axe": {"viewports": ["watch"]}"#,
            "`viewports` lacks",
        ),
        (REVIEW, r#""maxCombinations": 0"#, "from 1 to 1000"),
        (REVIEW, r#""devCommand": ,"#, "not valid JSON"),
        (
            ROUTES,
            r#""contentRoutes": {"a/**": "//host/"}"#,
            "starts with one `/`",
        ),
        (
            ROUTES,
            r#""contentRoutes": {"a/**": "@host/"}"#,
            "starts with one `/`",
        ),
    ];
    let repo = Scratch::with(&[]);
    for (path, setting, remedy) in faults {
        repo.commit_files(
            "Set",
            &[(REVIEW, "{}"), (path, &format!("{{\n{setting}\n}}"))],
        );
        yoke!(&repo)
            .run(&["baselines", "approve"])
            .exits(2)
            .says(&format!("{path}:2: "))
            .says(remedy);
    }
}

#[test]
fn missing_keys_keep_their_defaults_in_a_file_saved_on_windows() {
    let repo = Scratch::with(&[(
        REVIEW,
        "\u{feff}{\r\n\t\"$comment\": \"ours\",\r\n\t\"visualDiff\": {\"threshold\": 0.3}\r\n}",
    )]);
    let review = input(&repo).policy.ui.review;
    assert_eq!(
        (
            review.visual_diff.threshold,
            review.visual_diff.max_diff_ratio
        ),
        (0.3, 0.01)
    );
    assert_eq!(review.viewports.len(), 3);
}

#[test]
fn the_install_hint_names_the_pinned_playwright() {
    let lock: serde_json::Value = serde_json::from_str(include_str!(
        "../../crates/yoke-prove/src/ui/driver/package-lock.json"
    ))
    .unwrap();
    assert_eq!(
        lock["packages"]["node_modules/playwright-core"]["version"],
        yoke_checks::ui::PLAYWRIGHT
    );
}

#[test]
#[ignore = "needs Cloverleaf's default settings in ../shared"]
fn cloverleafs_default_files_ask_for_the_same_visits_as_none() {
    let manifest = r#"{"scripts": {"dev": "astro dev"}, "dependencies": {"astro": "5"}}"#;
    let plans = [false, true].map(|with_files| {
        let repo = Scratch::with(&[("package.json", manifest), ("src/pages/a.astro", "")]);
        for name in ["ui-review.json", "ui-paths.json", "affected-routes.json"]
            .iter()
            .filter(|_| with_files)
        {
            let file = yoke_testkit::shared("cloverleaf/config-defaults").join(name);
            repo.write(
                format!(".cloverleaf/config/{name}"),
                std::fs::read(file).unwrap(),
            );
        }
        repo.commit("Settings");
        repo.branch("change")
            .commit_files("Change", &[("src/lib/a.ts", "a")]);
        let input = input(&repo);
        format!("{:?}", input.policy.ui.plan(&input.change).unwrap())
    });
    assert!(plans[0].contains("/a/"));
    assert_eq!(plans[0], plans[1]);
}
