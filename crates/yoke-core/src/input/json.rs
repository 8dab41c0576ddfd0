//! JSON and YAML, with errors that give the file, the line and the way to mend it.

use super::InputError;
use crate::domain::text::{clip, nearest};
use serde::{Serialize, de::DeserializeOwned};

/// How deep YAML may nest.
pub const MAX_DEPTH: usize = 64;
/// The most that serde_json reads.
const MAX_JSON_DEPTH: usize = 127;
/// A value takes some fifty times more memory than its shortest spelling, so a size limit is not enough.
const MAX_VALUES: usize = 1_000_000;

pub fn json<T: DeserializeOwned>(path: &str, text: &str) -> Result<T, InputError> {
    within_limits(path, text)?;
    serde_json::from_str(text).map_err(|error| {
        if let Some(slip) = (!error.is_data())
            .then(|| leftover(path, text).or_else(|| json_slip(path, text, &error)))
            .flatten()
        {
            return slip;
        }
        // Tracking the field slows parsing, so only a failed file is read that way.
        let field =
            serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(text))
                .err()
                .map(|error| error.path().to_string())
                .filter(|field| error.is_data() && field != ".");
        let cause = explain(&error.to_string());
        let problem = match field {
            Some(field) => format!("`{}`: {cause}", clip(&field, 200)),
            None if error.is_data() => cause,
            None => format!("not valid JSON: {cause}"),
        };
        InputError::new(path, u32::try_from(error.line().max(1)).ok(), problem)
    })
}

/// Counts the levels and the values of JSON before any is built.
fn within_limits(path: &str, text: &str) -> Result<(), InputError> {
    let (mut depth, mut values, mut quoted, mut escaped) = (0usize, 0usize, false, false);
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = quoted,
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
        let problem = if depth > MAX_JSON_DEPTH {
            format!("this nests more than {MAX_JSON_DEPTH} levels deep; flatten it")
        } else if values > MAX_VALUES {
            format!("the file holds more than {MAX_VALUES} values; shorten or split it")
        } else {
            continue;
        };
        return Err(InputError::new(
            path,
            Some(super::line_at(text, offset)),
            problem,
        ));
    }
    Ok(())
}

/// What people and editors put in JSON, where the parser would only say what it expected.
fn json_slip(path: &str, text: &str, error: &serde_json::Error) -> Option<InputError> {
    let line = text
        .lines()
        .nth(error.line().saturating_sub(1))
        .unwrap_or_default();
    let rest = &line[line.floor_char_boundary(error.column().saturating_sub(1))..];
    let problem = match rest.chars().next() {
        _ if text.trim().is_empty() => "the file is empty; fill it in, or delete it",
        Some('/' | '#') => "JSON has no comments; remove this one",
        Some('\'' | '“' | '”' | '‘' | '’') => {
            "JSON takes only straight double quotes; use `\"`"
        }
        Some('\u{a0}') => "this holds a no-break space; type a plain one",
        _ => return None,
    };
    Some(InputError::new(
        path,
        u32::try_from(error.line().max(1)).ok(),
        format!("not valid JSON: {problem}"),
    ))
}

/// What merging and pasting leave behind, which a parser reports as something else or elsewhere.
fn leftover(path: &str, text: &str) -> Option<InputError> {
    text.lines().zip(1..).find_map(|(line, number)| {
        let problem = match line {
            _ if line.starts_with("<<<<<<< ") => "a merge conflict starts here; resolve it",
            _ if line.starts_with("```") => {
                "this is Markdown's code fence; remove it, and the one that closes it"
            }
            _ if line.contains(":\u{a0}") || line.trim_start_matches(' ').starts_with('\u{a0}') => {
                "this holds a no-break space; type a plain one"
            }
            _ => return None,
        };
        Some(InputError::new(path, Some(number), problem))
    })
}

/// YAML 1.2: `yes`, `no` and `off` are strings.
pub fn yaml<T: DeserializeOwned>(path: &str, text: &str) -> Result<T, InputError> {
    // A file of comments is the null document, whatever `T` expects.
    let blank = text
        .lines()
        .map(str::trim)
        .all(|line| line.is_empty() || line.starts_with('#') || line == "---");
    let text = if blank { "null" } else { text };
    let mut budget = serde_saphyr::Budget::default();
    budget.max_depth = MAX_DEPTH;
    budget.max_nodes = MAX_VALUES;
    budget.max_events = 2 * MAX_VALUES;
    let mut options = serde_saphyr::Options::default();
    options.budget = Some(budget);
    options.strict_booleans = true;
    options.with_snippet = false;
    // Commenting out all of a section's lines leaves its key with no value.
    let without_empty_keys = || {
        let mut document = serde_saphyr::from_str_with_options(text, options.clone()).ok()?;
        drop_nulls(&mut document);
        serde_json::from_value(document).ok()
    };
    let read = serde_saphyr::from_str_with_options(text, options.clone());
    let is_typo = |error: &serde_saphyr::Error| error.to_string().contains("unknown field");
    read.or_else(|error| {
        if is_typo(&error) {
            Err(error)
        } else {
            without_empty_keys().ok_or(error)
        }
    })
    .map_err(|error| {
        let line = error
            .location()
            .and_then(|location| u32::try_from(location.line()).ok());
        let problem = explain(&error.render_with_formatter(&serde_saphyr::UserMessageFormatter));
        leftover(path, text).unwrap_or_else(|| InputError::new(path, line, problem))
    })
}

fn drop_nulls(value: &mut serde_json::Value) {
    if let Some(keys) = value.as_object_mut() {
        keys.retain(|_, value| !value.is_null());
        keys.values_mut().for_each(drop_nulls);
    }
}

/// Turns a parser's message into a cause and a next step, without the position.
fn explain(message: &str) -> String {
    let message = message
        .rsplit_once(" at line ")
        .map_or(message, |(cause, _)| cause);
    if matches!(message, "invalid u64" | "invalid u32") {
        return "this must be a whole number, without quotes; correct this line".into();
    }
    let unknown = ["unknown field `", "unknown variant `"]
        .iter()
        .find_map(|start| message.strip_prefix(start));
    let Some((word, rest)) = unknown.and_then(|rest| rest.split_once('`')) else {
        return format!("{}; correct this line", clip(message, 300));
    };
    let listed = rest
        .rsplit_once("expected ")
        .map_or("", |(_, list)| list.trim_start_matches("one of "));
    let known: Vec<_> = listed
        .split([',', '`', ' '])
        .filter(|name| !name.is_empty() && *name != "or")
        .collect();
    let what = if message.starts_with("unknown field") {
        "key"
    } else {
        "value"
    };
    let word = clip(word, 80);
    match nearest(&word, known.iter().copied()) {
        Some(near) => format!("unknown {what} `{word}`; did you mean `{near}`?"),
        None if known.is_empty() => format!("unknown {what} `{word}`; remove it"),
        None => format!("unknown {what} `{word}`; use one of: {}", known.join(", ")),
    }
}

/// JSON as Cloverleaf writes it: two-space indent and a final newline.
pub fn json_pretty(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// The first line on which `key` stands as a JSON key, for errors found after parsing.
pub fn json_line(text: &str, key: &str) -> Option<u32> {
    let quoted = format!("\"{key}\"");
    let is_key = |(at, _): &(usize, &str)| text[at + quoted.len()..].trim_start().starts_with(':');
    text.match_indices(&quoted)
        .find(is_key)
        .map(|(at, _)| super::line_at(text, at))
}
