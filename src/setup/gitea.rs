//! What `init` and `doctor` do otherwise on Gitea and Forgejo.

use super::workflows;
use anyhow::Result;
use serde_json::{Value, json};
use yoke_core::change::{Repo, Snapshot};
use yoke_core::input::{self, MAX_FILE, variable_value};
use yoke_forge::ForgeKind;
use yoke_forge::github::Origin;
use yoke_gate::CONTEXT;

pub(super) const TEMPLATE: &str = include_str!("../../templates/yoke-gitea.yml");
/// The login that the commands give the gate.
pub(crate) const ACCOUNT: &str = "yoke";
const GITEA_FOLDER: &str = ".gitea/workflows";
const FORGEJO_FOLDER: &str = ".forgejo/workflows";

/// The forge that a repository is on, by the signs that are there without asking it.
pub(crate) fn detect(repo: &Repo) -> Result<ForgeKind> {
    if let Some(api) = variable_value("GITHUB_API_URL") {
        let is_gitea = api.trim_end_matches('/').ends_with("/api/v1");
        return Ok(kind(is_gitea));
    }
    if Origin::of(repo).is_some_and(|origin| origin.host == "github.com") {
        return Ok(ForgeKind::GitHub);
    }
    let files = Snapshot::of_folder(repo.root()?);
    let gate = files.bytes(workflows::GATE, MAX_FILE).ok().flatten();
    let says_so = input::decode(&gate.unwrap_or_default()).contains("forge: gitea");
    Ok(kind(
        says_so || files.has(".gitea")? || files.has(".forgejo")?,
    ))
}

fn kind(is_gitea: bool) -> ForgeKind {
    if is_gitea {
        ForgeKind::Gitea
    } else {
        ForgeKind::GitHub
    }
}

/// Gitea reads only the first of these folders that exists. Making an earlier one would switch off
/// the workflows that the project has.
pub(super) fn workflow_folder(files: &Snapshot) -> Result<&'static str> {
    for folder in [FORGEJO_FOLDER, GITEA_FOLDER, workflows::FOLDER] {
        if files.has(folder)? {
            return Ok(folder);
        }
    }
    Ok(GITEA_FOLDER)
}

/// A command that requires the status `yoke` on `branch`, and lets only the gate push there.
pub(crate) fn require_status(repository: &str, branch: &str) -> String {
    let mut rule = only_the_gate_pushes(branch);
    rule["enable_status_check"] = true.into();
    rule["status_check_contexts"] = json!([CONTEXT]);
    command(repository, &rule)
}

/// A command that lets only the gate push to `branch`, and nobody delete or rewrite it.
pub(crate) fn keep_record(repository: &str, branch: &str) -> String {
    command(repository, &only_the_gate_pushes(branch))
}

fn only_the_gate_pushes(branch: &str) -> Value {
    json!({
        "rule_name": branch,
        "enable_push": true,
        "enable_push_whitelist": true,
        "push_whitelist_usernames": [ACCOUNT],
    })
}

/// The lines have no indent, which would break the here-document.
fn command(repository: &str, rule: &Value) -> String {
    let repository = repository.replace(|c: char| !c.is_alphanumeric() && !"-_./".contains(c), "");
    format!(
        r#"curl -sS --fail-with-body -H "Authorization: token $GITHUB_TOKEN" --json @- \
  "$GITHUB_SERVER_URL/api/v1/repos/{repository}/branch_protections" <<'JSON'
{rule}
JSON
"#
    )
}
