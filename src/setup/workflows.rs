//! The gate's workflows: writing them for a project, and reading the ones that it has.

use super::action_ref::ActionRef;
use anyhow::Result;
use serde_json::Value;
use yoke_core::change::Snapshot;
use yoke_core::input;
use yoke_core::policy::gate::Prove;
use yoke_lang::toolchain::{Detected, detect};

pub(crate) const FOLDER: &str = ".github/workflows";
pub(crate) const GATE: &str = ".github/workflows/yoke.yml";
pub(super) const SWEEP: &str = ".github/workflows/yoke-sweep.yml";

pub(super) const SWEEP_TEMPLATE: &str = include_str!("../../templates/yoke-sweep.yml");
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

/// The path and text of each workflow, for a project with these files and this default branch.
pub(crate) fn pair(
    files: &Snapshot,
    branch: &str,
    action: &ActionRef,
) -> Result<Vec<(String, String)>> {
    Ok(vec![
        (GATE.to_owned(), action.fill(&gate(branch))),
        (SWEEP.to_owned(), action.fill(SWEEP_TEMPLATE)),
        (
            Prove::default().path(),
            action.fill(&prove(files, detect(files)?.first())?),
        ),
    ])
}

pub(super) fn gate(branch: &str) -> String {
    // A branch filter is a pattern, and a JSON string is a YAML string.
    let pattern = Value::from(branch.replace('+', "\\+").replace('!', "\\!"));
    GATE_TEMPLATE.replace("[\"main\"]", &format!("[{pattern}]"))
}

pub(super) fn prove(files: &Snapshot, found: Option<&Detected>) -> Result<String> {
    with_project_steps(PROVE_TEMPLATE, files, found)
}

/// `template`, with what its prove job needs for this project.
pub(super) fn with_project_steps(
    template: &str,
    files: &Snapshot,
    found: Option<&Detected>,
) -> Result<String> {
    let has_submodules = files.has(".gitmodules")?;
    let has_large_files = uses_lfs(files)?;
    let steps = match found {
        Some(found) => found.toolchain.steps.as_slice(),
        None => &[],
    };
    let mut text = String::new();
    for line in template.lines() {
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
            for step in steps {
                push_indented(&mut text, indent, &step.to_yaml());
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
