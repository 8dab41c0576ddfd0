//! The manual's lists are whole, and its links lead somewhere.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;
use yoke_testkit::manual::{files, pages, read};
use yoke_testkit::root;

const PREFIXES: &str = "work|prd|plan|secret|scope|policy|tdd|qa|review|ui|hold|state";

fn all_matches(pattern: &str, texts: &[(String, String)]) -> BTreeSet<String> {
    let pattern = regex::Regex::new(pattern).unwrap();
    texts
        .iter()
        .flat_map(|(_, text)| pattern.captures_iter(text))
        .map(|found| found[1].to_owned())
        .collect()
}

#[test]
fn every_rule_has_its_row_and_every_row_its_rule() {
    let mut sources = [files("src", ".rs"), files("crates", ".rs")].concat();
    sources.retain(|(path, _)| !path.starts_with("crates/yoke-testkit"));
    let raised = all_matches(&format!(r#""((?:{PREFIXES})/[a-z0-9-]+)""#), &sources);
    let rows = all_matches(r"(?m)^(\| *`[^|]+)\|", &files("docs/rules", ".md"));
    let rows: Vec<_> = rows.into_iter().map(|row| (String::new(), row)).collect();
    let listed = all_matches(&format!("`((?:{PREFIXES})/[a-z0-9-]+)`"), &rows);
    assert!(raised.len() > 80, "only {} rules were found", raised.len());
    assert_eq!(
        raised.difference(&listed).collect::<Vec<_>>(),
        [""; 0],
        "these rules have no row in docs/rules"
    );

    // The scanner's rules are data, and a rule's prefix may be added in one place for many.
    let code = sources
        .into_iter()
        .map(|(_, text)| text)
        .collect::<String>();
    let data = read("crates/yoke-secrets/src/rules.txt");
    let is_gone = |rule: &&String| {
        let (prefix, name) = rule.split_once('/').unwrap();
        !(code.contains(&format!("\"{name}\"")) || prefix == "secret" && data.contains(name))
    };
    assert_eq!(
        listed
            .difference(&raised)
            .filter(is_gone)
            .collect::<Vec<_>>(),
        [""; 0],
        "no code raises these"
    );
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
    for action in ["action.yml", "prove/action.yml"] {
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
