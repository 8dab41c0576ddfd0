//! Cloverleaf Standard 0.8.0 at L2, against the Standard's own schemas, examples and machines.

use crate::support::{Project, event_files, step};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use yoke_testkit::cloverleaf::{schema_errors, with};
use yoke_testkit::{Scratch, shared, yoke};

fn read(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The examples of one class, by schema.
fn examples(class: &str) -> BTreeMap<String, Vec<PathBuf>> {
    let entries = |folder: PathBuf| {
        std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for path in entries(shared("cloverleaf/examples").join(class)).flat_map(entries) {
        if let Some(stem) = path.to_str().unwrap().strip_suffix(".meta.json") {
            let schema = read(&path)["fixture_of"]
                .as_str()
                .unwrap()
                .replace(".schema.json", "");
            found
                .entry(schema)
                .or_default()
                .push(format!("{stem}.json").into());
        }
    }
    found
}

/// The files that `yoke state validate` refuses.
fn refused(schema: &str, files: &[PathBuf]) -> BTreeSet<PathBuf> {
    let names: Vec<_> = files.iter().map(|file| file.to_str().unwrap()).collect();
    let ran = yoke!(files[0].parent().unwrap()).run(
        &[
            &["state", "validate", "--format", "json", schema],
            &names[..],
        ]
        .concat(),
    );
    let refused: BTreeSet<_> = ran
        .findings()
        .iter()
        .map(|finding| finding["path"].as_str().unwrap().into())
        .collect();
    ran.exits((!refused.is_empty()).into());
    refused
}

#[test]
#[ignore = "needs ../shared"]
fn every_valid_example_is_accepted() {
    let examples = examples("valid");
    assert_eq!(examples.values().flatten().count(), 26);
    for (schema, files) in examples {
        assert_eq!(refused(&schema, &files), BTreeSet::new());
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_invalid_example_is_refused() {
    let examples = examples("invalid");
    assert_eq!(examples.values().flatten().count(), 25);
    for (schema, files) in examples {
        assert_eq!(refused(&schema, &files), files.into_iter().collect());
    }
}

/// `value` with one thing changed, in every way: a value replaced, a key or entry dropped or added.
fn mutants(value: &Value) -> Vec<Value> {
    let mut all = vec![
        json!(null),
        json!(""),
        json!("x"),
        json!(0),
        json!(1.5),
        json!(true),
        json!([]),
        json!({}),
    ];
    if let Some(object) = value.as_object() {
        all.push(with(value.clone(), json!({"surplus": 1})));
        for (key, inner) in object {
            all.push(
                object
                    .clone()
                    .into_iter()
                    .filter(|(other, _)| other != key)
                    .collect(),
            );
            all.extend(
                mutants(inner)
                    .into_iter()
                    .map(|mutant| with(value.clone(), json!({key: mutant}))),
            );
        }
    }
    if let Some([first, rest @ ..]) = value.as_array().map(Vec::as_slice) {
        all.push(json!([first, first]));
        all.extend(
            mutants(first)
                .into_iter()
                .map(|mutant| [&[mutant], rest].concat().into()),
        );
    }
    all
}

#[test]
#[ignore = "needs ../shared"]
fn the_built_in_schemas_agree_with_the_real_ones_on_every_mutant_of_the_examples() {
    let (mut tried, mut disputes) = (0, Vec::new());
    for (schema, files) in examples("valid") {
        let folder = Scratch::folder();
        let documents: Vec<_> = files.iter().flat_map(|file| mutants(&read(file))).collect();
        let paths: Vec<_> = (0..documents.len())
            .map(|number| folder.path().join(format!("{number}.json")))
            .collect();
        paths
            .iter()
            .zip(&documents)
            .for_each(|(path, document)| std::fs::write(path, document.to_string()).unwrap());
        let refused = refused(&schema, &paths);
        for (path, document) in paths.iter().zip(&documents) {
            let errors = schema_errors(&schema, document);
            if refused.contains(path) == errors.is_empty() {
                disputes.push(format!(
                    "{schema}: the real schema says {errors:?} of {document}"
                ));
            }
        }
        tried += documents.len();
    }
    println!("{tried} mutants");
    assert!(
        tried > 3000 && disputes.is_empty(),
        "of {tried}:\n{}",
        disputes.join("\n")
    );
}

#[test]
#[ignore = "needs ../shared"]
fn the_scenario_passes() {
    let project = Project::empty();
    project.copy(&shared("cloverleaf/scenarios/oauth-rollout"), ".cloverleaf");
    let ran = project
        .ok("state verify")
        .says("Checked 5 items, 4 events, 1 feedback file");
    // It holds only some of its events, and nothing else is amiss.
    assert!(
        project
            .verify()
            .rules()
            .iter()
            .all(|rule| rule == "warning state/gap"),
        "{}",
        ran.text()
    );
    project.ok("state validate path-rules .cloverleaf/rules/path-rules.json");
    project.ok("state validate risk-classifier-rules .cloverleaf/rules/risk-classifier.json");
}

#[test]
#[ignore = "needs ../shared"]
fn every_possible_step_is_judged_as_the_real_machines_judge_it() {
    let project = Project::with(&[]);
    let strings = |list: &Value| -> Vec<String> { serde_json::from_value(list.clone()).unwrap() };
    let (mut number, mut illegal) = (0, BTreeSet::new());
    for kind in ["rfc", "spike", "plan", "task"] {
        let mut machines = vec![read(&shared(&format!(
            "cloverleaf/state-machines/{kind}.json"
        )))];
        machines.extend(
            (kind == "task").then(|| read(&shared("cloverleaf/legacy/task-state-machine.json"))),
        );
        let statuses: BTreeSet<_> = machines
            .iter()
            .flat_map(|machine| strings(&machine["states"]["all"]))
            .collect();
        let edges: Vec<_> = machines
            .iter()
            .flat_map(|machine| machine["transitions"].as_array().unwrap())
            .collect();
        for (from, to) in statuses
            .iter()
            .flat_map(|from| statuses.iter().map(move |to| (from, to)))
        {
            for actor in ["agent", "human", "system"] {
                number += 1;
                let id = format!("DEMO-{number}");
                let files = event_files(
                    &id,
                    1,
                    &[with(
                        step(&id, from, to, actor),
                        json!({"work_item_type": kind}),
                    )],
                );
                project.put_files(&files);
                let admits = |edge: &&Value| {
                    strings(&edge["allowed_actors"])
                        .iter()
                        .any(|kind| kind == actor)
                };
                if !edges
                    .iter()
                    .any(|edge| edge["from"] == **from && edge["to"] == **to && admits(edge))
                {
                    illegal.insert(files[0].0.clone());
                }
            }
        }
    }
    let findings = project.verify().exits(1).findings();
    let errors = findings
        .iter()
        .filter(|finding| finding["rule"] == "state/illegal-transition");
    assert_eq!(
        errors
            .map(|finding| finding["path"].as_str().unwrap().to_owned())
            .collect::<BTreeSet<_>>(),
        illegal
    );
    assert_eq!(number, 3 * (8 * 8 + 4 * 4 + 5 * 5 + 13 * 13));
}
