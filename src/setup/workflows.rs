//! The gate's two workflows: writing them for a project, and reading the ones that it has.

use super::toolchain;
use anyhow::Result;
use serde_json::Value;
use yoke_core::change::Snapshot;
use yoke_core::input;
use yoke_core::policy::gate::Prove;
use yoke_prove::detect::{Detected, detect};

pub(crate) const FOLDER: &str = ".github/workflows";
pub(crate) const GATE: &str = ".github/workflows/yoke.yml";

const GATE_TEMPLATE: &str = include_str!("../../templates/yoke.yml");
const PROVE_TEMPLATE: &str = include_str!("../../templates/yoke-prove.yml");
/// The comment in the prove template after which the toolchain's steps go.
const INSTALL_HERE: &str = "# Install here";
const LAST_CHECKOUT_INPUT: &str = "persist-credentials: false";
const FETCH_LFS_STEP: &str = r#"# The checkout has the head's large files. The proof needs the merge base's too.
- env:
    BASE: ${{ github.event.pull_request.base.sha }}
    READ_TOKEN: ${{ github.token }}
  run: |
    header="Authorization: Basic $(printf 'x-access-token:%s' "$READ_TOKEN" | base64 -w0)"
    git -c "http.$GITHUB_SERVER_URL/.extraheader=$header" lfs fetch origin "$(git merge-base "$BASE" HEAD)"
"#;

/// The path and text of both workflows, for a project with these files and this default branch.
pub(crate) fn pair(files: &Snapshot, branch: &str) -> Result<Vec<(String, String)>> {
    Ok(vec![
        (GATE.to_owned(), gate(branch)),
        (
            Prove::default().path(),
            prove(files, detect(files)?.first())?,
        ),
    ])
}

pub(super) fn gate(branch: &str) -> String {
    // A branch filter is a pattern, and a JSON string is a YAML string.
    let pattern = Value::from(branch.replace('+', "\\+").replace('!', "\\!"));
    GATE_TEMPLATE.replace("[\"main\"]", &format!("[{pattern}]"))
}

pub(super) fn prove(files: &Snapshot, found: Option<&Detected>) -> Result<String> {
    let has_submodules = files.has(".gitmodules")?;
    let has_large_files = uses_lfs(files)?;
    let steps = match found {
        Some(found) => toolchain::steps(files, found),
        None => Vec::new(),
    };
    let mut text = String::new();
    for line in PROVE_TEMPLATE.lines() {
        let content = line.trim_start();
        let indent = &line[..line.len() - content.len()];
        if content.starts_with(INSTALL_HERE) && has_large_files {
            push_indented(&mut text, indent, FETCH_LFS_STEP);
        }
        text.push_str(line);
        text.push('\n');
        if content == LAST_CHECKOUT_INPUT && has_submodules {
            push_indented(&mut text, indent, "submodules: recursive");
        }
        if content == LAST_CHECKOUT_INPUT && has_large_files {
            push_indented(&mut text, indent, "lfs: true");
        }
        if content.starts_with(INSTALL_HERE) {
            for step in &steps {
                push_indented(&mut text, indent, step);
            }
        }
    }
    Ok(text)
}

fn push_indented(text: &mut String, indent: &str, lines: &str) {
    for line in lines.lines() {
        text.push_str(&format!("{indent}{line}\n"));
    }
}

/// Whether a `.gitattributes`, in any folder, sends files to Git LFS.
fn uses_lfs(files: &Snapshot) -> Result<bool> {
    for path in files.walk("")? {
        if path.rsplit('/').next() != Some(".gitattributes") {
            continue;
        }
        let bytes = files.bytes(&path, input::MAX_FILE)?.unwrap_or_default();
        for line in input::decode(&bytes).lines() {
            let is_comment = line.trim_start().starts_with('#');
            if !is_comment && line.split_whitespace().any(|word| word == "filter=lfs") {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Which of Yoke's two actions a step uses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Gate,
    Prove,
}

/// A workflow file that mentions Yoke.
pub(super) struct Workflow {
    pub path: String,
    pub document: Value,
}

impl Workflow {
    /// Other workflows are not parsed: their faults are not Yoke's to report.
    pub(super) fn all(files: &Snapshot) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for name in files
            .list(FOLDER)?
            .into_iter()
            .filter(|name| name.ends_with(".yml") || name.ends_with(".yaml"))
        {
            let path = format!("{FOLDER}/{name}");
            let text = files.text(&path).ok().flatten().unwrap_or_default();
            if name.contains("yoke") || text.contains("yoke-action") {
                found.push(Self {
                    document: files.yaml(&path)?.unwrap_or_default(),
                    path,
                });
            }
        }
        Ok(found)
    }

    /// What `workflow_run` knows it by.
    pub(super) fn name(&self) -> &str {
        self.document["name"].as_str().unwrap_or(&self.path)
    }

    /// The first job that uses `action`, and the step that does.
    pub(super) fn job(&self, action: Action) -> Option<(&Value, &Value)> {
        self.document["jobs"].as_object()?.values().find_map(|job| {
            let step = items(&job["steps"])
                .iter()
                .find(|step| action_of(step) == Some(action))?;
            Some((job, step))
        })
    }

    /// The filters of `event`, if the workflow runs on it.
    pub(super) fn on(&self, event: &str) -> Option<&Value> {
        let on = &self.document["on"];
        on.get(event).or_else(|| {
            items(on)
                .iter()
                .any(|name| name == event)
                .then_some(&Value::Null)
        })
    }

    /// Whether it runs when the workflow of this name has ended.
    pub(super) fn follows(&self, name: &str) -> bool {
        self.on("workflow_run").is_some_and(|filters| {
            let types = items(&filters["types"]);
            items(&filters["workflows"])
                .iter()
                .any(|listed| listed == name)
                && (types.is_empty() || types.iter().any(|listed| listed == "completed"))
        })
    }
}

/// By the repository's name alone, so that a fork or a mirror of the action counts.
fn action_of(step: &Value) -> Option<Action> {
    let (place, _) = step["uses"]
        .as_str()?
        .split_once('@')
        .unwrap_or((step["uses"].as_str()?, ""));
    let place = place.to_lowercase();
    // Yoke's own repository uses its actions by their paths.
    match place.trim_end_matches('/') {
        place if place.ends_with("/yoke-action/prove") || place == "./prove" => Some(Action::Prove),
        place if place.ends_with("/yoke-action") || place == "." => Some(Action::Gate),
        _ => None,
    }
}

/// A list's items. Workflows may write a list of one without its brackets.
pub(super) fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::String(_) => std::slice::from_ref(value),
        _ => &[],
    }
}
