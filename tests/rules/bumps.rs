//! The three kinds of bump, in the shapes that Renovate and Dependabot write.

use crate::support::*;
use serde_json::json;
use yoke_lang::DependencyFile;
use yoke_lang::Rise::{Major, Minor, Patch};

/// Each manifest's name and text, where `V` stands for a version.
const MANIFESTS: [(&str, &str); 5] = [
    (
        "package.json",
        r#"{"name": "a2", "dependencies": {"b64": "^V", "c": "1.0.0"}}"#,
    ),
    (
        "Cargo.toml",
        "[dependencies]\nb = { version = \"V\", features = [\"x\"] }\n",
    ),
    (
        "pyproject.toml",
        "[project]\ndependencies = [\"b[x]==V ; python_version > '3.9'\"]\n",
    ),
    (
        "requirements.txt",
        "b==V \\\n    --hash=sha256:ab12\n    # via V\n",
    ),
    (
        "go.mod",
        "module a\n\ngo 1.22\n\nrequire example.com/b vV\n",
    ),
];

#[test]
fn a_bump_is_as_large_as_the_rise_of_its_version() {
    for (name, text) in MANIFESTS {
        for (from, to, rise) in [
            ("1.2.3", "1.2.10", Some(Patch)),
            ("1.9.3", "1.10.0", Some(Minor)),
            ("1.2.3", "2.0.0", Some(Major)),
            ("0.2.3", "0.2.4", Some(Patch)),
            ("0.2.3", "0.3.0", Some(Major)),
            ("0.0.3", "0.0.4", Some(Major)),
            ("1.2.3", "1.2.4-rc.1", Some(Major)),
            ("0.0.0-20240101-ab", "0.0.0-20250101-12", Some(Major)),
            ("1.2.3", "1.2.3-rc.1", None),
            ("1.2.3", "1.2.2", None),
            ("1.10.0", "1.9.9", None),
            ("1.2.3", "1.2.3", None),
        ] {
            let format = DependencyFile::of(name).unwrap();
            let found = format.rise(&text.replace('V', from), &text.replace('V', to));
            assert_eq!(found, rise, "{name}: {from} to {to}");
        }
    }
}

#[test]
fn anything_beside_a_rise_is_no_bump() {
    let format = DependencyFile::of("package.json").unwrap();
    let old = r#"{"scripts": {"t": "x 1"}, "dependencies": {"a1": "^1.0.0", "b": "2.0.0"}}"#;
    let bumped = old.replace("^1.0.0", "^1.0.1");
    assert_eq!(format.rise(old, &bumped), Some(Patch));
    assert_eq!(
        format.rise(old, &bumped.replace("2.0.0", "3.0.0")),
        Some(Major)
    );
    for (from, to) in [
        ("2.0.0", "1.0.0"),
        ("^", ">="),
        ("x 1", "x 2"),
        ("a1", "a2"),
        ("2.0.0", "2.0.0 || 3.0.0"),
    ] {
        assert_eq!(format.rise(old, &bumped.replace(from, to)), None, "{to}");
    }
}

fn lock(version: &str, host: &str) -> String {
    let resolved = format!("https://{host}/b/-/b-{version}.tgz");
    json!({ "packages": { "node_modules/b": { "version": version, "resolved": resolved } } })
        .to_string()
}

fn manifest(version: &str) -> String {
    json!({ "dependencies": { "b": version } }).to_string()
}

#[test]
fn a_lock_file_goes_with_its_manifest_and_names_no_new_source() {
    const HOST: &str = "registry.example";
    let (old_manifest, old_lock) = (manifest("1.2.3"), lock("1.2.3", HOST));
    let files = [
        ("package.json", &*old_manifest),
        ("package-lock.json", &old_lock),
        ("web/package-lock.json", &old_lock),
    ];
    let repo = project(&rule("changes: [patch-bump, minor-bump]"), &files);
    for (version, lock_path, host, words) in [
        ("1.2.4", "package-lock.json", HOST, ""),
        ("1.3.0", "package-lock.json", HOST, ""),
        ("2.0.0", "package-lock.json", HOST, "has a"),
        (
            "1.2.4",
            "package-lock.json",
            "other.example",
            "a new source",
        ),
        (
            "1.2.4",
            "web/package-lock.json",
            HOST,
            "shortcut/lock-mismatch",
        ),
        ("1.2.3", "package-lock.json", HOST, "shortcut/lock-mismatch"),
    ] {
        propose(
            &repo,
            &[
                ("package.json", &manifest(version)),
                (lock_path, &lock(&version.replace("1.2.3", "1.2.4"), host)),
            ],
        );
        expect(&obstacle(&repo), words, (version, lock_path, host));
    }
}

#[test]
fn where_a_stack_is_set_the_suite_must_pass() {
    let settings = rule("changes: [major-bump]") + PYTHON + "rules: {tdd/*: off}\n";
    let repo = project(&settings, &[("requirements.txt", "b==1.0\n")]);
    propose(&repo, &[("requirements.txt", "b==2.0\n")]);
    expect(&obstacle(&repo), "no evidence shows", "no run");
    expect(
        &obstacle_given(&with_run(input(&repo), json!({})), None),
        "",
        "a pass",
    );
    let green = json!({ "command": "", "exit": { "code": 1 }, "millis": 1, "reading": "by-test", "passed": 1, "failed": 1, "skipped": 0 });
    let tests = json!([{ "name": "test_a", "green": "failed", "base": "passed" }]);
    let failed = with_run(input(&repo), json!({ "green": green, "tests": tests }));
    expect(
        &obstacle_given(&failed, None),
        "`tdd/not-green`",
        "a failure",
    );
}

#[test]
fn the_lock_files_own_rise_counts_and_a_release_is_no_bump() {
    const HOST: &str = "registry.example";
    let manifest = |own: &str, wanted: &str| {
        format!(
            "{:#}",
            json!({ "version": own, "dependencies": { "b": wanted } })
        )
    };
    let files = [
        ("package.json", &*manifest("1.0.0", ">=1.2.3")),
        ("package-lock.json", &lock("1.2.5", HOST)),
    ];
    let repo = project(&rule("changes: [patch-bump]"), &files);
    for (own, wanted, locked, words) in [
        ("1.0.0", ">=1.2.4", "1.2.6", ""),
        ("1.0.0", ">=1.2.4", "4.0.0", "has a major bump"),
        ("1.0.0", ">=1.2.4", "1.2.4", "lowers a version"),
        ("1.0.1", ">=1.2.3", "1.2.6", "package"),
    ] {
        let (manifest, lock) = (manifest(own, wanted), lock(locked, HOST));
        propose(
            &repo,
            &[("package.json", &manifest), ("package-lock.json", &lock)],
        );
        expect(&obstacle(&repo), words, (own, wanted, locked));
    }
}

#[test]
fn a_lock_file_alone_is_no_bump_even_where_its_mismatch_is_no_finding() {
    let settings = rule("changes: [patch-bump]") + "\nrules:\n  shortcut/lock-mismatch: off\n";
    let (old_manifest, old_lock) = (manifest("1.2.3"), lock("1.2.3", "registry.example"));
    let repo = project(
        &settings,
        &[
            ("package.json", &old_manifest),
            ("package-lock.json", &old_lock),
        ],
    );
    propose(
        &repo,
        &[("package-lock.json", &lock("1.2.4", "registry.example"))],
    );
    expect(&obstacle(&repo), "no version rose", "package-lock.json");
}
