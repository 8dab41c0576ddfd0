//! The read-only tools of a member. They see the change's git objects, and never the disk.

use crate::lenient;
use crate::provider::{Tool, ToolCall};
use crate::sanitizer::Sanitizer;
use crate::schema::strict_schema;
use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;
use yoke_core::change::{Change, Snapshot};
use yoke_core::domain::text::{clip, count};
use yoke_core::input;

const READ_FILE: &str = "read_file";
const READ_BASE: &str = "read_base";
const SEARCH: &str = "search";

const MAX_FILE: usize = 2 << 20;
/// Each result is paid for again, from the cache, with every later one.
pub(crate) const MAX_RESULT: usize = 6000;
const MAX_LINE: usize = 500;
const MAX_MATCHES: usize = 30;
/// The bytes that one search reads.
const MAX_SEARCH: usize = 256 << 20;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ReadArguments {
    #[serde(deserialize_with = "lenient::or_default")]
    path: String,
    #[serde(deserialize_with = "lenient::or_default")]
    line: usize,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SearchArguments {
    #[serde(deserialize_with = "lenient::or_default")]
    text: String,
    #[serde(deserialize_with = "lenient::or_default")]
    folder: String,
}

pub(crate) fn offered() -> Vec<Tool> {
    vec![
        Tool {
            name: READ_FILE,
            description: "Reads a file as it is after the change, from `line` on (1 for its start). Lists a folder.",
            parameters: strict_schema::<ReadArguments>(),
        },
        Tool {
            name: READ_BASE,
            description: "Like read_file, for a file as it was before the change.",
            parameters: strict_schema::<ReadArguments>(),
        },
        Tool {
            name: SEARCH,
            description: "Finds the lines that hold exactly `text`, under `folder` (empty for all files).",
            parameters: strict_schema::<SearchArguments>(),
        },
    ]
}

/// The result of `call`, marked as data. A mistake is explained to the model.
pub(crate) fn run(call: &ToolCall, change: &Change, sanitizer: &Sanitizer) -> String {
    let files = &change.after;
    let result = match call.name.as_str() {
        READ_FILE => read(files, sanitizer, &lenient::read(&call.arguments)),
        READ_BASE => read(&change.before, sanitizer, &lenient::read(&call.arguments)),
        SEARCH => search(files, sanitizer, &lenient::read(&call.arguments)),
        _ => Ok("There is no such tool; use read_file, read_base or search.".to_owned()),
    };
    let tool = sanitizer.line(&call.name, 40);
    tracing::debug!(%tool, ok = result.is_ok(), "a member called a tool");
    let text = match result {
        Ok(text) => text,
        Err(error) => sanitizer.line(&error.to_string(), MAX_LINE),
    };
    sanitizer.block("result", &text)
}

/// A path as a snapshot takes it: the root is empty.
fn normalized(path: &str) -> &str {
    match path.trim_start_matches("./").trim_end_matches('/') {
        "." => "",
        path => path,
    }
}

fn is_text(bytes: &[u8]) -> bool {
    input::is_utf16(bytes) || !bytes[..bytes.len().min(8000)].contains(&0)
}

pub(crate) fn masked_text(files: &Snapshot, sanitizer: &Sanitizer, path: &str) -> Result<String> {
    let bytes = files
        .bytes(path, MAX_FILE)?
        .with_context(|| format!("the repository has no file `{path}`"))?;
    if !is_text(&bytes) {
        bail!("`{path}` is binary");
    }
    Ok(sanitizer.code(&input::decode(&bytes)))
}

fn read(files: &Snapshot, sanitizer: &Sanitizer, arguments: &ReadArguments) -> Result<String> {
    let path = normalized(&arguments.path);
    let names = files.list(path)?;
    if !names.is_empty() {
        return Ok(clip(&sanitizer.code(&names.join("\n")), MAX_RESULT));
    }
    let text = masked_text(files, sanitizer, path)?;
    let skipped = arguments.line.saturating_sub(1);
    let mut result = String::new();
    for (number, line) in (1..).zip(text.lines()).skip(skipped) {
        if result.len() > MAX_RESULT {
            return Ok(format!("{result}(The file goes on at line {number}.)"));
        }
        result += &format!("{number:>5} {}\n", clip(line, MAX_LINE));
    }
    Ok(result + "(End of the file.)")
}

const FETCHED_TOGETHER: usize = 1000;

fn search(files: &Snapshot, sanitizer: &Sanitizer, arguments: &SearchArguments) -> Result<String> {
    let wanted = arguments.text.as_str();
    if wanted.trim().is_empty() {
        bail!("`text` is empty");
    }
    let folder = normalized(&arguments.folder);
    let mut paths = files.walk(folder)?;
    // The "folder" may be one file.
    if paths.is_empty() && files.has(folder)? {
        paths.push(folder.to_owned());
    }

    let mut lines = Vec::new();
    let mut bytes_read = 0;
    let mut unread = 0;
    for (index, path) in paths.iter().enumerate() {
        // In steps, since the search may stop early.
        if index % FETCHED_TOGETHER == 0 {
            files.prefetch(paths[index..].iter().take(FETCHED_TOGETHER))?;
        }
        let Ok(Some(bytes)) = files.bytes(path, MAX_FILE) else {
            unread += 1;
            continue;
        };
        bytes_read += bytes.len();
        let content = input::decode(&bytes);
        if is_text(&bytes) && content.contains(wanted) {
            // Matching after masking keeps a search from guessing a secret letter by letter.
            for (number, line) in (1..).zip(sanitizer.code(&content).lines()) {
                if lines.len() <= MAX_MATCHES && line.contains(wanted) {
                    let path = sanitizer.code(path);
                    lines.push(format!("{path}:{number}: {}", clip(line.trim(), 160)));
                }
            }
        }
        if lines.len() > MAX_MATCHES || bytes_read > MAX_SEARCH {
            lines.truncate(MAX_MATCHES);
            lines.push("(The search stopped early; narrow it.)".to_owned());
            break;
        }
    }
    if lines.is_empty() {
        lines.push("No line holds that text.".to_owned());
    }
    // "No line holds it" can refute a finding, so the model must know what was left out.
    if unread > 0 {
        lines.push(format!(
            "(Not searched, being links, too large or unreadable: {}.)",
            count(unread, "file")
        ));
    }
    Ok(lines.join("\n"))
}
