use crate::support::{REVIEW, ROUTES, input};
use yoke_core::policy::ui::{Plan, slug};
use yoke_testkit::Scratch;

const ASTRO: (&str, &str) = (
    "package.json",
    r#"{"scripts": {"dev": "astro dev"}, "dependencies": {"astro": "5"}}"#,
);
const NEXT: (&str, &str) = (
    "package.json",
    r#"{"scripts": {"dev": "next dev"}, "dependencies": {"next": "15"}}"#,
);

fn plan(base: &[(&str, &str)], pages: &[&str], changed: &[&str]) -> Plan {
    let files: Vec<_> = base
        .iter()
        .copied()
        .chain(pages.iter().map(|&page| (page, "page\n")))
        .collect();
    let repo = Scratch::with(&files);
    repo.branch("change").commit_files(
        "Change",
        &changed
            .iter()
            .map(|&path| (path, "new\n"))
            .collect::<Vec<_>>(),
    );
    plan_of(&repo)
}

fn plan_of(repo: &Scratch) -> Plan {
    let input = input(repo);
    let plan = input.policy.ui.plan(&input.change).unwrap();
    assert_eq!(input.policy.ui.touched_by(&input.change), !plan.is_empty());
    plan
}

fn routes(plan: &Plan) -> Vec<&str> {
    let mut routes: Vec<_> = plan
        .visits
        .iter()
        .map(|stop| stop.view.route.as_str())
        .collect();
    routes.dedup();
    routes
}

#[test]
fn a_repository_with_no_front_end_seats_nobody() {
    let service = (
        "package.json",
        r#"{"scripts": {"dev": "tsx watch src"}, "devDependencies": {"vite": "7"}}"#,
    );
    let copied = (REVIEW, r#"{"devCommand": "npm run dev -- --port=$PORT"}"#);
    for base in [
        &[][..],
        &[service],
        &[copied, (ROUTES, r#"{"routeScope": ["src/**"]}"#)],
    ] {
        assert!(
            plan(
                base,
                &[],
                &["src/main.rs", "src/components/mod.rs", "src/pages/table.rs"]
            )
            .is_empty()
        );
    }
    assert!(
        plan(
            &[ASTRO, (REVIEW, r#"{"browsers": []}"#)],
            &[],
            &["src/pages/index.astro"]
        )
        .is_empty()
    );
}

#[test]
fn a_change_cannot_hide_the_front_end_or_its_settings() {
    let changed = ["package.json", "src/pages/index.astro", REVIEW];
    assert_eq!(routes(&plan(&[ASTRO], &[], &changed)), ["/"]);
}

#[test]
fn astro_pages_map_to_their_routes() {
    let pages = [
        "index.astro",
        "about.md",
        "docs/index.mdx",
        "docs/a b#c.astro",
        "_draft.astro",
        "404.astro",
        "rss.ts",
    ];
    let pages = pages.map(|page| format!("src/pages/{page}"));
    let pages = pages.each_ref().map(String::as_str);
    assert_eq!(
        routes(&plan(&[ASTRO], &pages, &["src/pages/docs/index.mdx"])),
        ["/docs/"]
    );
    assert!(plan(&[ASTRO], &pages, &["docs/guide.md"]).is_empty());
    for shared in [
        "src/layouts/Base.astro",
        "public/logo.svg",
        "src/lib/dates.ts",
    ] {
        assert_eq!(
            routes(&plan(&[ASTRO], &pages, &[shared])),
            ["/", "/about/", "/docs/", "/docs/a%20b%23c/"]
        );
    }
}

#[test]
fn next_has_two_routers() {
    let pages = [
        "app/page.tsx",
        "app/(shop)/cart/page.tsx",
        "app/(shop)/cart/button.tsx",
        "app/@modal/login/page.tsx",
        "app/api/ping/route.ts",
        "app/posts/[id]/page.tsx",
        "pages/_app.tsx",
        "pages/api/users.ts",
        "pages/legacy/index.jsx",
    ];
    assert_eq!(
        routes(&plan(&[NEXT], &pages, &["app/(shop)/cart/page.tsx"])),
        ["/cart"]
    );
    assert_eq!(
        routes(&plan(&[NEXT], &pages, &["app/layout.tsx"])),
        ["/", "/cart", "/legacy"]
    );
}

#[test]
fn a_single_page_app_has_one_route() {
    let vite = (
        "package.json",
        r#"{"scripts": {"dev": "vite"}, "devDependencies": {"vite": "7"}}"#,
    );
    assert_eq!(
        routes(&plan(&[vite], &["index.html"], &["src/pages/Cart.tsx"])),
        ["/"]
    );
}

#[test]
fn content_and_dynamic_pages_get_their_address_from_the_settings() {
    let settings = r#"{"pageRoots": ["./site/src/pages"], "routeScope": ["site/**"],
        "contentRoutes": {"site/content/**": "/guide/", "site/src/pages/blog/[slug].astro": "/blog/first/"}}"#;
    let base = [("site/package.json", ASTRO.1), (ROUTES, settings)];
    let changed = [
        "site/content/a.md",
        "site/src/pages/blog/[slug].astro",
        "site/src/pages/[tag].astro",
        "src/main.rs",
    ];
    let plan = plan(&base, &["site/src/pages/index.astro"], &changed);
    assert_eq!(routes(&plan), ["/guide/", "/blog/first/"]);
    assert_eq!(
        (plan.folder.as_str(), &plan.unaddressed[..]),
        ("site/", &[changed[2].to_owned()][..])
    );
}

#[test]
fn ui_paths_narrow_the_default_scope() {
    let base = [
        ASTRO,
        (
            ".cloverleaf/config/ui-paths.json",
            r#"{"patterns": ["theme/**"]}"#,
        ),
    ];
    assert!(plan(&base, &["src/pages/index.astro"], &["src/server/db.ts"]).is_empty());
    assert_eq!(
        routes(&plan(&base, &["src/pages/index.astro"], &["theme/a.css"])),
        ["/"]
    );
}

#[test]
fn a_moved_page_is_visited_at_its_new_address_only() {
    let repo = Scratch::with(&[ASTRO, ("src/pages/old.astro", "page\n")]);
    repo.branch("change")
        .git(&["mv", "src/pages/old.astro", "src/pages/new.astro"]);
    repo.commit("Move");
    assert_eq!(routes(&plan_of(&repo)), ["/new/"]);
}

#[test]
fn the_base_path_comes_from_the_settings_or_the_framework() {
    let config = (
        "astro.config.mjs",
        "export default {\n  // base: '/old',\n  database: 'x',\n  base: '/docs/',\n};\n",
    );
    let base = |files: &[(&str, &str)]| plan(files, &[], &["src/pages/index.astro"]).base;
    assert_eq!(base(&[ASTRO]), "");
    assert_eq!(base(&[ASTRO, config]), "/docs");
    assert_eq!(
        base(&[
            ASTRO,
            config,
            (
                ".cloverleaf/config/astro-base.json",
                r#"{"base": "manual"}"#
            )
        ]),
        "/manual"
    );
}

#[test]
fn the_cap_keeps_the_changed_pages_and_names_the_rest() {
    let pages = [
        "src/pages/index.astro",
        "src/pages/a.astro",
        "src/pages/b.astro",
        "src/pages/z.astro",
    ];
    let plan = plan(
        &[ASTRO, (REVIEW, r#"{"maxCombinations": 7}"#)],
        &pages,
        &["src/styles/a.css", pages[3]],
    );
    assert_eq!((routes(&plan), plan.visits.len()), (vec!["/z/", "/"], 6));
    assert_eq!(plan.skipped, ["/a/", "/b/"]);
}

#[test]
fn axe_runs_somewhere_whatever_the_viewports_are_called() {
    let settings = r#"{"browsers": ["webkit", "firefox"],
        "viewports": {"phone": {"width": 300, "height": 600}, "laptop": {"width": 1400, "height": 900}}}"#;
    let plan = plan(
        &[ASTRO, (REVIEW, settings)],
        &[],
        &["src/pages/index.astro"],
    );
    let audited: Vec<_> = plan
        .visits
        .iter()
        .filter(|stop| stop.audit)
        .map(|stop| stop.view.setting())
        .collect();
    assert_eq!(
        (plan.visits.len(), audited),
        (4, vec!["firefox, laptop".to_owned()])
    );
}

#[test]
fn slugs_are_cloverleafs_and_no_two_pages_share_one() {
    for (route, name) in [
        ("/", "index"),
        ("/Docs/Get_Started/?a=1#b", "docs-get-started"),
        ("/../é/", "index"),
    ] {
        assert_eq!(slug(route), name);
    }
    let plan = plan(
        &[ASTRO],
        &[],
        &["src/pages/a-b.astro", "src/pages/a/b.astro"],
    );
    let mut slugs: Vec<_> = plan
        .visits
        .iter()
        .map(|stop| stop.view.slug.as_str())
        .collect();
    slugs.dedup();
    assert!(
        matches!(slugs[..], ["a-b", other] if other.starts_with("a-b-")),
        "{slugs:?}"
    );
}
