//! What coding agents are told about the gate, and the files in which they look for it.

use anyhow::Result;
use yoke_core::change::Snapshot;
use yoke_core::input;

pub(crate) const SECTION: &str = include_str!("../../templates/instructions.md");

pub(super) const SHARED: &str = "AGENTS.md";
const COPILOT: &str = ".github/copilot-instructions.md";
/// The agents that do not read the shared file, each with its own.
const OWN: [(&str, &str); 2] = [("claude", "CLAUDE.md"), ("gemini", "GEMINI.md")];

/// The instruction files that a project has, and those of the agents whose settings folder it has.
/// With no sign of any agent, the shared file.
pub(super) fn files(project: &Snapshot) -> Result<Vec<String>> {
    let root = project.list("")?;
    let mut found = Vec::from_iter(as_spelled(&root, SHARED));
    for (agent, file) in OWN {
        if let Some(name) = as_spelled(&root, file) {
            found.push(name);
        } else if project.has(&format!(".{agent}"))? {
            found.push(file.to_owned());
        }
    }
    if project.has(COPILOT)? {
        found.push(COPILOT.to_owned());
    }
    if found.is_empty() {
        found.push(SHARED.to_owned());
    }
    Ok(found)
}

fn as_spelled(names: &[String], file: &str) -> Option<String> {
    names
        .iter()
        .find(|name| name.eq_ignore_ascii_case(file))
        .cloned()
}

/// `existing` with the section at its end, in the file's own encoding and line ends. `None` if the
/// file has the section already, or imports the shared file, which gets it.
pub(super) fn extended(existing: &[u8], has_shared_file: bool) -> Option<Vec<u8>> {
    let text = input::decode(existing);
    let marker = SECTION.lines().next().unwrap_or(SECTION);
    let imports = has_shared_file
        && text
            .lines()
            .any(|line| line.trim().strip_prefix('@') == Some(SHARED));
    if imports || text.contains(marker) {
        return None;
    }
    let gap = match text.chars().next_back() {
        None => "",
        Some('\n' | '\r') => "\n",
        Some(_) => "\n\n",
    };
    // The old bytes stay as they are, so only the byte order mark of the new ones is dropped.
    let mark = input::encode_like(existing, "").len();
    Some(
        [
            existing,
            &input::encode_like(existing, &format!("{gap}{SECTION}"))[mark..],
        ]
        .concat(),
    )
}
