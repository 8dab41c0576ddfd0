//! The manual's lists are whole, and its links lead somewhere.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;
use yoke_core::rules;
use yoke_testkit::manual::{files, pages, read};
use yoke_testkit::root;

fn all_matches(pattern: &str, texts: &[(String, String)]) -> BTreeSet<String> {
    let pattern = regex::Regex::new(pattern).unwrap();
    texts
        .iter()
        .flat_map(|(_, text)| pattern.captures_iter(text))
        .map(|found| found[1].to_owned())
        .collect()
}

/// The first two cells of each row that names rules, by page.
fn rule_rows(page: &str) -> Vec<(BTreeSet<String>, String)> {
    let mut rows = Vec::new();
    for line in read(page).lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<_> = line.split('|').collect();
        let names = all_matches(
            "`([a-z]+/[a-z0-9-]+)`",
            &[(String::new(), cells[1].to_owned())],
        );
        rows.push((names, cells[2].to_owned()));
    }
    rows
}

#[test]
fn every_rule_has_its_row_and_every_row_its_rule() {
    assert!(rules::all().count() > 150);
    for rule in rules::all() {
        let rows = rule_rows(&format!("docs/{}", rule.page));
        let Some((_, severity)) = rows.iter().find(|(names, _)| names.contains(rule.name)) else {
            panic!("{} has no row in docs/{}", rule.name, rule.page);
        };
        let says_none = ["the same", "the member's choice"]
            .iter()
            .any(|words| severity.contains(words));
        assert!(
            says_none || severity.contains(rule.severity.name()),
            "{}: {severity}",
            rule.name
        );
    }
    for (page, _) in files("docs/rules", ".md") {
        for name in rule_rows(&page).into_iter().flat_map(|(names, _)| names) {
            assert!(
                rules::named(&name).is_some(),
                "{page} lists {name}, which is not in the table"
            );
        }
    }
}

#[test]
fn some_code_raises_every_rule() {
    let mut sources = [files("src", ".rs"), files("crates", ".rs")].concat();
    sources.retain(|(path, _)| !path.starts_with("crates/yoke-core/src/rules/"));
    let words = all_matches(r"\b([A-Z][A-Z0-9_]+)\b", &sources);
    let scanner = read("crates/yoke-secrets/src/rules.txt");
    for rule in rules::all() {
        let constant = rule.name.to_uppercase().replace(['/', '-'], "_");
        // The scanner's rules are data.
        let is_data = rule
            .name
            .strip_prefix("secret/")
            .is_some_and(|name| scanner.contains(name));
        assert!(
            words.contains(&constant) || is_data,
            "no code raises {}",
            rule.name
        );
    }
}

/// The dotted path of each setting. A map whose keys the user chooses counts as one.
fn settings(schema: &Value, node: &Value, path: &str) -> Vec<String> {
    let reference = node["$ref"].as_str().or(node["allOf"][0]["$ref"].as_str());
    let node = reference.map_or(node, |reference| schema.pointer(&reference[1..]).unwrap());
    let Some(keys) = node["properties"].as_object() else {
        return vec![path[1..].to_owned()];
    };
    keys.iter()
        .flat_map(|(key, node)| settings(schema, node, &format!("{path}.{key}")))
        .collect()
}

#[test]
fn every_setting_and_action_input_is_listed() {
    let schema = serde_json::from_str(&read("schema/gate.schema.json")).unwrap();
    let real: BTreeSet<_> = settings(&schema, &schema, "").into_iter().collect();
    let page = read("docs/settings.md");
    let table = page
        .split("\n## ")
        .find(|section| section.starts_with("Keys"))
        .unwrap();
    assert_eq!(
        all_matches(
            r"(?m)^\| `([a-z.-]+)`",
            &[(String::new(), table.to_owned())]
        ),
        real
    );

    let manual: String = pages().into_iter().map(|(_, page)| page).collect();
    for action in ["action.yml", "gate/action.yml", "prove/action.yml"] {
        let action: Value = serde_saphyr::from_str(&read(action)).unwrap();
        for name in ["inputs", "outputs"]
            .iter()
            .filter_map(|key| action[key].as_object())
            .flat_map(|keys| keys.keys())
        {
            assert!(
                manual.contains(&format!("`{name}`")),
                "the manual never names `{name}`"
            );
        }
    }
}

/// As GitHub makes them from headings.
fn anchors(page: &str) -> Vec<String> {
    let kept = |c: &char| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_');
    let headings = page
        .lines()
        .filter(|line| line.starts_with('#'))
        .map(|line| line.trim_start_matches('#').trim());
    headings
        .map(|heading| {
            heading
                .to_lowercase()
                .chars()
                .filter(kept)
                .collect::<String>()
                .replace(' ', "-")
        })
        .collect()
}

#[test]
fn links_resolve_and_reach_every_page() {
    let (mut broken, mut reached) = (Vec::new(), BTreeSet::new());
    for (name, page) in pages() {
        for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            let (path, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = root().join(if path.is_empty() {
                name.clone().into()
            } else {
                Path::new(&name).with_file_name(path)
            });
            let has_anchor = || {
                anchors(&std::fs::read_to_string(&target).unwrap())
                    .iter()
                    .any(|known| known == anchor)
            };
            match target.canonicalize() {
                Ok(target) if anchor.is_empty() || has_anchor() => drop(reached.insert(target)),
                _ if path.contains("://") => {}
                _ => broken.push(format!("{name}: {dest_url}")),
            }
        }
    }
    let is_reached = |name: &String| {
        name == "README.md" || reached.contains(&root().join(name).canonicalize().unwrap())
    };
    broken.extend(
        pages()
            .into_iter()
            .filter(|(name, _)| !is_reached(name))
            .map(|(name, _)| format!("nothing links to {name}")),
    );
    assert!(broken.is_empty(), "{broken:#?}");
}
