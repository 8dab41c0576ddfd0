//! Adds a marked section to the file that instructs an agent, or takes it out.

use super::{Options, Plan};
use anyhow::Result;
use yoke_core::change::Snapshot;
use yoke_core::input::{self, MAX_FILE};

const START: &str = "<!-- yoke: retrofit -->";
const END: &str = "<!-- yoke: end -->";
const ABOUT_HOOKS: &str = include_str!("hooks.md");

pub(super) fn plan(
    project: &Snapshot,
    file: &str,
    options: &Options,
    plan: &mut Plan,
) -> Result<()> {
    let names = project.list("")?;
    let spelled = names.iter().find(|name| name.eq_ignore_ascii_case(file));
    let path = spelled.map_or(file, String::as_str);
    if project.is_link(path) {
        plan.remarks.push(format!(
            "{path} is a link to another file, and is left as it is."
        ));
        return Ok(());
    }
    let old = project.bytes(path, MAX_FILE)?;
    let bytes = old.clone().unwrap_or_default();
    let text = input::decode(&bytes).replace("\r\n", "\n");
    let new = match (options.remove, text.contains(START)) {
        (false, false) => Some(with_section(&bytes, &text, options.gate_instructions)),
        (true, true) => without_section(path, &bytes)?,
        _ => return Ok(()),
    };
    plan.change(path, old, new);
    Ok(())
}

/// The old bytes stay as they are, and one line break parts them from the section.
fn with_section(bytes: &[u8], text: &str, gate: &str) -> Vec<u8> {
    let marker = gate.lines().next().unwrap_or(gate);
    let gate = if text.contains(marker) {
        String::new()
    } else {
        format!("{gate}\n")
    };
    let gap = if text.is_empty() { "" } else { "\n" };
    let section = format!("{gap}{START}\n{gate}{ABOUT_HOOKS}{END}\n");
    let mark = input::encode_like(bytes, "").len();
    [bytes, &input::encode_like(bytes, &section)[mark..]].concat()
}

/// `None` if nothing else is in the file.
fn without_section(path: &str, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let text = input::text(path, bytes)?;
    let parts = text.split_once(START);
    let Some((before, (_, after))) =
        parts.and_then(|(before, rest)| Some((before, rest.split_once(END)?)))
    else {
        let problem = format!("`{START}` has no `{END}` after it; remove Yoke's section by hand");
        return Err(input::InputError::new(path, None, problem).into());
    };
    let after = after.strip_prefix('\n').unwrap_or(after);
    let rest = match before.strip_suffix('\n') {
        Some(before) if after.is_empty() || before.ends_with('\n') => format!("{before}{after}"),
        _ => format!("{before}{after}"),
    };
    Ok((!rest.is_empty()).then(|| input::encode_like(bytes, &rest)))
}
