//! Cargo refuses a cycle among the crates. This holds the one rule that it cannot know.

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
