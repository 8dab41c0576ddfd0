//! Sample Cloverleaf documents, and a check of files against the Standard's real schemas.

use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

pub const PROJECT_PATH: &str = ".cloverleaf/projects/DEMO.json";
pub const PROJECT: &str = "{\n  \"key\": \"DEMO\",\n  \"name\": \"Demo\"\n}\n";
/// The RFC that the samples belong to.
pub const RFC: &str = "DEMO-100";

pub fn reference(id: &str) -> Value {
    json!({"project": "DEMO", "id": id})
}

/// A pending, low-risk task. With no `files`, it declares no scope.
pub fn task(id: &str, files: &[&str]) -> Value {
    let mut task = item(
        "task",
        id,
        "pending",
        json!({
            "title": "Add a greeting",
            "context": {"rfc": reference(RFC)},
            "definition_of_done": ["The greeting is tested"],
            "acceptance_criteria": ["It greets by name"],
            "risk_class": "low",
        }),
    );
    if !files.is_empty() {
        task["scope"] = json!({"files_touched": files});
    }
    task
}

pub fn rfc(id: &str, status: &str) -> Value {
    item(
        "rfc",
        id,
        status,
        json!({
            "title": "Greetings",
            "problem": "Nobody is greeted.",
            "solution": "Greet them.",
            "unknowns": [],
            "acceptance_criteria": ["Everyone is greeted"],
            "out_of_scope": [],
        }),
    )
}

/// A plan under [`RFC`]. The first task of an edge must merge before the second starts.
pub fn plan(id: &str, status: &str, tasks: &[Value], edges: &[(&str, &str)]) -> Value {
    let nodes: Vec<_> = tasks
        .iter()
        .map(|task| reference(task["id"].as_str().unwrap()))
        .collect();
    let edges: Vec<_> = edges
        .iter()
        .map(|(from, to)| json!({"from": reference(from), "to": reference(to)}))
        .collect();
    item(
        "plan",
        id,
        status,
        json!({"parent_rfc": reference(RFC), "task_dag": {"nodes": nodes, "edges": edges}, "tasks": tasks}),
    )
}

fn item(kind: &str, id: &str, status: &str, fields: Value) -> Value {
    let item = json!({"id": id, "type": kind, "status": status, "owner": {"kind": "agent", "id": "implementer"}, "project": "DEMO"});
    with(item, fields)
}

/// `document` with the top-level `fields` set.
pub fn with(mut document: Value, fields: Value) -> Value {
    document
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    document
}

/// A work item's path and text.
pub fn file(item: &Value) -> (String, String) {
    (
        format!(
            ".cloverleaf/{}s/{}.json",
            item["type"].as_str().unwrap(),
            item["id"].as_str().unwrap()
        ),
        format!("{item:#}\n"),
    )
}

/// The project's file, and one for each of `items`.
pub fn tree(items: &[Value]) -> Vec<(String, String)> {
    std::iter::once((PROJECT_PATH.to_owned(), PROJECT.to_owned()))
        .chain(items.iter().map(file))
        .collect()
}

/// `files` in the form that [`crate::Scratch`] takes.
pub fn borrowed(files: &[(String, String)]) -> Vec<(&str, &str)> {
    files
        .iter()
        .map(|(path, text)| (path.as_str(), text.as_str()))
        .collect()
}

struct Offline;

impl jsonschema::Retrieve for Offline {
    fn retrieve(
        &self,
        uri: &jsonschema::Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        let name = uri.as_str().rsplit('/').next().unwrap();
        Ok(serde_json::from_slice(&std::fs::read(
            crate::descriptions::cloverleaf_schemas().join(name),
        )?)?)
    }
}

static SCHEMAS: LazyLock<HashMap<String, jsonschema::Validator>> = LazyLock::new(|| {
    let load = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        let schema = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let validator = jsonschema::options()
            .with_retriever(Offline)
            .should_validate_formats(true)
            .build(&schema)
            .unwrap();
        (
            path.file_name()
                .unwrap()
                .to_str()
                .unwrap()
                .replace(".schema.json", ""),
            validator,
        )
    };
    std::fs::read_dir(crate::descriptions::cloverleaf_schemas())
        .unwrap()
        .map(load)
        .collect()
});

/// What the real schema `name` (such as `task`) says against `document`. Needs `../shared`.
pub fn schema_errors(name: &str, document: &Value) -> Vec<String> {
    SCHEMAS[name]
        .iter_errors(document)
        .map(|error| error.to_string())
        .collect()
}

/// Checks one file by the schema that its path calls for, and the council results in a record.
/// Gives the number of documents checked. Needs `../shared`.
#[track_caller]
pub fn assert_valid(path: &str, bytes: &[u8]) -> usize {
    let parse = |bytes: &[u8]| {
        serde_json::from_slice::<Value>(bytes).unwrap_or_else(|error| panic!("{path}: {error}"))
    };
    let folder = path
        .strip_prefix(".cloverleaf/")
        .and_then(|rest| rest.split_once('/'))
        .map_or("", |(folder, _)| folder);
    let (schema, documents) = match folder {
        "projects" | "rfcs" | "spikes" | "plans" | "tasks" => {
            (folder.trim_end_matches('s'), vec![parse(bytes)])
        }
        "feedback" => ("feedback", vec![parse(bytes)]),
        "events" if path.ends_with("-gate.json") => ("gate-decision-event", vec![parse(bytes)]),
        "events" => ("status-transition-event", vec![parse(bytes)]),
        "yoke" => {
            let lines = bytes
                .split(|byte| *byte == b'\n')
                .filter(|line| !line.is_empty())
                .map(parse);
            (
                "council-result",
                lines
                    .flat_map(|line| line["council"].as_array().cloned().unwrap_or_default())
                    .collect(),
            )
        }
        _ => return 0,
    };
    for document in &documents {
        let errors = schema_errors(schema, document);
        assert!(
            errors.is_empty(),
            "{path} is not a valid {schema}: {errors:#?}"
        );
    }
    documents.len()
}

/// [`assert_valid`] for every file under `.cloverleaf/` at `revision` of the repository, bare or not.
#[track_caller]
pub fn assert_valid_tree(repository: &Path, revision: &str) -> usize {
    let git = git2::Repository::open(repository).unwrap();
    let tree = git
        .revparse_single(revision)
        .unwrap()
        .peel_to_tree()
        .unwrap();
    let mut files = Vec::new();
    tree.walk(git2::TreeWalkMode::PreOrder, |folder, entry| {
        files.push((
            format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes())),
            entry.id(),
        ));
        git2::TreeWalkResult::Ok
    })
    .unwrap();
    files
        .iter()
        .filter_map(|(path, id)| Some(assert_valid(path, git.find_blob(*id).ok()?.content())))
        .sum()
}
