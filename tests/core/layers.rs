//! Cargo refuses a cycle among the crates. This holds the rules of the layout that it cannot know.

use std::collections::BTreeSet;
use yoke_testkit::manual::read;

/// Yoke's own crates that `name` is built on, however indirectly.
fn built_on(name: &str) -> BTreeSet<String> {
    let manifest: toml::Table = read(&format!("crates/{name}/Cargo.toml")).parse().unwrap();
    let mut found = BTreeSet::new();
    for dependency in manifest["dependencies"].as_table().unwrap().keys() {
        if dependency.starts_with("yoke-") {
            found.extend(built_on(dependency));
            found.insert(dependency.clone());
        }
    }
    found
}

#[test]
fn what_holds_a_token_or_a_key_cannot_run_a_pull_requests_code() {
    for trusted in ["yoke-gate", "yoke-forge", "yoke-council", "yoke-core"] {
        assert!(
            !built_on(trusted).contains("yoke-prove"),
            "{trusted} is built on yoke-prove"
        );
    }
    // The same search finds the edge where there is one, and follows it.
    let agents = built_on("yoke-agents");
    assert!(agents.contains("yoke-prove") && agents.contains("yoke-lang"));
}

/// The proof goes by names. It would take such a module for a test, and prove none of its lines.
#[test]
fn no_module_of_the_product_is_named_like_a_test() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let test_name = regex::Regex::new(r"src/(.*/)?tests?/|_tests?\.rs$").unwrap();
    let mut files = Vec::new();
    for folder in ["src", "crates"] {
        for entry in ignore::Walk::new(root.join(folder)) {
            let path = entry.unwrap().into_path();
            files.push(path.strip_prefix(root).unwrap().display().to_string());
        }
    }
    assert!(files.iter().any(|path| path == "src/main.rs"));
    files.retain(|path| test_name.is_match(path));
    assert_eq!(files, [""; 0]);
}
