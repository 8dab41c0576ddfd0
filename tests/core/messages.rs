//! What keeps a finding's id the same when its message is reworded.

use std::collections::{BTreeMap, BTreeSet};
use yoke_testkit::manual::{files, read};

fn facts(template: &str) -> BTreeSet<String> {
    let places = lazy_regex::regex!(r"\{\{|\{([a-z_0-9]+)\}").captures_iter(template);
    places
        .filter_map(|place| Some(place.get(1)?.as_str().to_owned()))
        .collect()
}

#[test]
fn each_message_has_its_own_name_and_a_released_one_keeps_its_name_and_its_facts() {
    let call = lazy_regex::regex!(r#"(?s)\bmessage!\(\s*"([^"]+)",\s*"((?:[^"\\]|\\.)*)""#);
    let mut written = BTreeMap::new();
    for (path, text) in [files("src", ".rs"), files("crates", ".rs")].concat() {
        let without_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for found in call.captures_iter(without_tests) {
            let earlier = written.insert(found[1].to_owned(), facts(&found[2]));
            assert!(earlier.is_none(), "{path}: the name {} is taken", &found[1]);
        }
    }
    let released: BTreeMap<String, String> =
        serde_json::from_str(&read("crates/yoke-core/src/domain/released_keys.json")).unwrap();
    assert!(released.len() > 200);
    for (name, template) in released {
        assert_eq!(written.get(&name), Some(&facts(&template)), "{name}");
    }
}
