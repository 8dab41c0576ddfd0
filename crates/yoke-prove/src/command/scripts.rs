//! Finds the `package.json` script that a step calls.

use serde::Deserialize;
use std::collections::BTreeMap;
use yoke_core::change::Snapshot;
use yoke_lang::runner::{Call, Project};
use yoke_lang::shell::Step;

pub(super) struct Script {
    /// With its `pre` and `post` hooks, in order.
    pub lines: Vec<String>,
    /// Whether its lines can run in the place of the call: that has no arguments or variables, and
    /// they use nothing that the package manager sets.
    pub runs_without_its_manager: bool,
}

#[derive(Deserialize)]
struct Package {
    #[serde(default)]
    scripts: BTreeMap<String, serde_json::Value>,
}

/// `None` also if `package.json` cannot be read. The package manager then says so itself.
pub(super) fn called_by(step: &Step, project: &Project) -> Option<Script> {
    let call = Call::new(step.words.clone());
    let mut words: Vec<&str> = call.arguments().collect();
    let has_variables = words.len() < step.words.len();
    words.retain(|word| !matches!(*word, "-s" | "--silent"));
    let (name, arguments) = match words[..] {
        [
            "npm" | "pnpm" | "yarn" | "bun",
            "run" | "run-script",
            name,
            ref rest @ ..,
        ] => (name, rest),
        ["npm" | "pnpm", "t", ref rest @ ..] => ("test", rest),
        ["npm" | "pnpm" | "yarn", name, ref rest @ ..] => (name, rest),
        _ => return None,
    };
    let package: Package = Snapshot::of_folder(&project.0)
        .json("package.json")
        .ok()??;
    package.scripts.get(name)?.as_str()?;
    let mut lines = Vec::new();
    for hook in ["pre", "", "post"] {
        if let Some(line) = package.scripts.get(&format!("{hook}{name}"))
            && let Some(line) = line.as_str()
            && !line.trim().is_empty()
        {
            lines.push(line.to_owned());
        }
    }
    let uses_manager = lines.iter().any(|line| line.contains("npm_"));
    Some(Script {
        lines,
        runs_without_its_manager: arguments.is_empty() && !has_variables && !uses_manager,
    })
}
