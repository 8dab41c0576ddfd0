//! The two read-only tools of a member. They see the head's git objects, and never the disk.

use super::answer::object;
use super::guard::Guard;
use crate::provider::{Call, Tool};
use anyhow::{Context, Result, bail};
use serde_json::json;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::clip;
use yoke_core::input;

const MAX_FILE: usize = 2 << 20;
const MAX_RESULT: usize = 16_000;
const MAX_LINE: usize = 500;
const MAX_MATCHES: usize = 50;
/// The bytes that one search reads.
const MAX_SEARCH: usize = 256 << 20;

pub(super) fn offered() -> Vec<Tool> {
    vec![
        Tool {
            name: "read_file",
            description: "Reads a file as it is after the change, from `line` on (1 for its start). Lists a folder.",
            parameters: object(json!({"path": {"type": "string"}, "line": {"type": "integer"}})),
        },
        Tool {
            name: "search",
            description: "Finds the lines that hold exactly `text`, under `folder` (empty for all files).",
            parameters: object(json!({"text": {"type": "string"}, "folder": {"type": "string"}})),
        },
    ]
}

/// The result of `call`, marked as data. A mistake is explained to the model.
pub(super) fn run(call: &Call, files: &Snapshot, guard: &Guard) -> String {
    let text = |name: &str| call.arguments[name].as_str().unwrap_or_default();
    let path = |name: &str| text(name).trim_start_matches("./").trim_end_matches('/');
    let line = call.arguments["line"]
        .as_u64()
        .and_then(|line| usize::try_from(line).ok())
        .unwrap_or(1);
    let result = match call.name.as_str() {
        "read_file" => read(files, guard, path("path"), line),
        "search" => search(files, guard, text("text"), path("folder")),
        _ => Ok("There is no such tool; use read_file or search.".to_owned()),
    };
    guard.block(
        "result",
        &result.unwrap_or_else(|error| guard.said(&error.to_string(), MAX_LINE)),
    )
}

fn is_text(bytes: &[u8]) -> bool {
    input::is_utf16(bytes) || !bytes[..bytes.len().min(8000)].contains(&0)
}

fn read(files: &Snapshot, guard: &Guard, path: &str, first: usize) -> Result<String> {
    let names = files.list(if path == "." { "" } else { path })?;
    if !names.is_empty() {
        return Ok(clip(&guard.code(&names.join("\n")), MAX_RESULT));
    }
    let bytes = files
        .bytes(path, MAX_FILE)?
        .with_context(|| format!("the repository has no file `{path}`"))?;
    if !is_text(&bytes) {
        bail!("`{path}` is binary");
    }
    let mut result = String::new();
    for (number, line) in (1..)
        .zip(guard.code(&input::decode(&bytes)).lines())
        .skip(first.saturating_sub(1))
    {
        if result.len() > MAX_RESULT {
            return Ok(format!("{result}(The file goes on at line {number}.)"));
        }
        result += &format!("{number:>5} {}\n", clip(line, MAX_LINE));
    }
    Ok(result + "(End of the file.)")
}

fn search(files: &Snapshot, guard: &Guard, text: &str, folder: &str) -> Result<String> {
    if text.trim().is_empty() {
        bail!("`text` is empty");
    }
    let mut paths = files.walk(if folder == "." { "" } else { folder })?;
    if paths.is_empty() && files.exists(folder) {
        paths.push(folder.to_owned());
    }
    let (mut matches, mut read) = (Vec::new(), 0);
    for path in &paths {
        if matches.len() > MAX_MATCHES || read > MAX_SEARCH {
            break;
        }
        let Ok(Some(bytes)) = files.bytes(path, MAX_FILE) else {
            continue;
        };
        read += bytes.len();
        let content = input::decode(&bytes);
        if is_text(&bytes) && content.contains(text) {
            // Matching after masking keeps a search from guessing a secret letter by letter.
            let masked = guard.code(&content);
            let lines = (1..)
                .zip(masked.lines())
                .filter(|(_, line)| line.contains(text))
                .take(MAX_MATCHES + 1);
            matches.extend(lines.map(|(number, line)| {
                format!("{}:{number}: {}", guard.code(path), clip(line.trim(), 240))
            }));
        }
    }
    if matches.len() > MAX_MATCHES || read > MAX_SEARCH {
        matches.truncate(MAX_MATCHES);
        matches.push("(The search stopped early; narrow it.)".to_owned());
    }
    Ok(if matches.is_empty() {
        "No line holds that text.".to_owned()
    } else {
        matches.join("\n")
    })
}
