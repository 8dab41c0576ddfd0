//! The manual's examples.

use yoke_testkit::manual::{blocks, pages, read};
use yoke_testkit::{Scratch, Yoke, git, yoke};

/// Whether `output` has each of the lines shown. `…` stands for any text, and spacing does not matter.
fn missing<'a>(shown: &[&'a str], output: &str) -> Vec<&'a str> {
    let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let lines: Vec<_> = output.lines().map(squeeze).collect();
    let is_there = |line: &str| {
        let pattern = squeeze(line)
            .split('…')
            .map(|part| regex::escape(part.trim()))
            .collect::<Vec<_>>()
            .join(".*");
        let pattern = regex::Regex::new(&pattern).unwrap();
        pattern.is_match("") || lines.iter().any(|line| pattern.is_match(line))
    };
    shown
        .iter()
        .copied()
        .filter(|line| !is_there(line))
        .collect()
}

#[test]
fn a_line_that_was_not_printed_is_noticed() {
    assert_eq!(
        missing(&["a … c", "…", "", "a  b", "b … a", "d"], "a b c\n"),
        ["b … a", "d"]
    );
}

/// Each page's `console` blocks run in order, in a fresh copy of the demo's repository.
#[test]
fn console_examples_print_what_they_show() {
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_yoke"))
        .parent()
        .unwrap()
        .display();
    let path = format!("{binary}:{}", std::env::var("PATH").unwrap());
    let (mut wrong, mut ran) = (Vec::new(), 0);
    for (name, page) in pages() {
        let script = format!("\n{}", blocks(&page, "console").concat());
        if script.trim().is_empty() {
            continue;
        }
        let folder = Scratch::folder();
        yoke!(&folder).run(&["demo", "shop"]).exits(0);
        let shop = folder.path().join("shop");
        git(&shop, &["config", "user.name", "maintainer"]);
        git(
            &shop,
            &["config", "user.email", "maintainer@example.invalid"],
        );
        for example in script.split("\n$ ").skip(1) {
            let lines: Vec<_> = example.lines().collect();
            let result = Yoke::new("sh", &shop)
                .env("PATH", &path)
                .run(&["-c", lines[0]]);
            let absent = missing(&lines[1..], &result.text());
            if !absent.is_empty() || (result.code != 0 && lines[1..].concat().is_empty()) {
                wrong.push(format!(
                    "{name}: `{}` did not print {absent:#?} but:\n{}",
                    lines[0],
                    result.text()
                ));
            }
            ran += 1;
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(ran >= 10, "only {ran} examples were found");
}

#[test]
fn example_settings_load() {
    let schema: serde_json::Value = serde_json::from_str(&read("schema/gate.schema.json")).unwrap();
    let is_settings = |block: &String| {
        let first = block
            .lines()
            .find(|line| !line.starts_with('#'))
            .and_then(|line| line.split(':').next());
        first.is_some_and(|key| schema["properties"].get(key).is_some())
    };
    let mut loaded = 0;
    for (name, page) in pages() {
        for block in blocks(&page, "yaml").into_iter().filter(is_settings) {
            let repo = Scratch::with(&[(".yoke/gate.yaml", &block), ("CODEOWNERS", "* @ada\n")]);
            let ran = yoke!(&repo).run(&["check", "--only", "policy"]);
            assert_eq!(ran.code, 0, "{name}:\n{block}\n{}", ran.text());
            loaded += 1;
        }
    }
    assert!(loaded >= 3, "only {loaded} examples were found");
}

#[test]
fn the_readme_shows_the_real_workflow_and_real_output() {
    let code = |text: &str| -> Vec<String> {
        let lines = text
            .lines()
            .map(|line| line.split(" #").next().unwrap().trim_end());
        lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(str::to_owned)
            .collect()
    };
    assert_eq!(
        code(&blocks(&read("README.md"), "yaml")[0]),
        code(&read("templates/yoke-alone.yml"))
    );

    let folder = Scratch::folder();
    let output = yoke!(&folder).run(&["demo", "shop"]).exits(0).stdout;
    let picture = read("docs/demo.svg");
    let picture = roxmltree::Document::parse(&picture).unwrap();
    let words = |line: roxmltree::Node| {
        line.descendants()
            .filter(|node| node.is_text())
            .filter_map(|node| node.text())
            .collect::<String>()
    };
    let ids = regex::Regex::new(r"\b[0-9a-f]{10,}\b").unwrap();
    let lines = picture
        .descendants()
        .filter(|node| node.has_tag_name("text"));
    let lines: Vec<_> = lines
        .map(|line| ids.replace_all(&words(line), "…").into_owned())
        .collect();
    let absent = missing(
        &lines.iter().map(String::as_str).collect::<Vec<_>>(),
        &output,
    );
    assert!(
        absent.is_empty() && lines.len() > 8,
        "run scripts/picture.py again; the demo no longer prints {absent:#?}"
    );
}
