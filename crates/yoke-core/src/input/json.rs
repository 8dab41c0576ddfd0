//! JSON, with errors that give the file, the line and the way to mend it.

use super::{InputError, MAX_VALUES, advice, line_at};
use crate::domain::text::clip;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Error, Value};

/// serde_json's own limit.
const MAX_DEPTH: usize = 127;

pub fn json<T: DeserializeOwned>(path: &str, text: &str) -> Result<T, InputError> {
    // Each value but the first follows one of these marks. Those in strings count too, which is safe.
    let marks = memchr::memchr3_iter(b',', b'[', b'{', text.as_bytes());
    if let Some(offset) = marks.clone().nth(MAX_VALUES) {
        let problem = format!("the file holds more than {MAX_VALUES} values; shorten or split it");
        return Err(InputError::new(path, Some(line_at(text, offset)), problem));
    }
    // The parser applies its limit only to what it builds, and `T` may have no field for the deep part.
    if marks.count() > MAX_DEPTH
        && let Err(error) = serde_json::from_str::<Value>(text)
        && is_too_deep(text, &error)
    {
        let problem = format!("this nests more than {MAX_DEPTH} levels deep; flatten it");
        return Err(InputError::new(path, line(&error), problem));
    }
    match serde_json::from_str(text) {
        Ok(value) => Ok(value),
        Err(error) if error.is_data() => Err(wrong_shape::<T>(path, text, &error)),
        Err(error) => Err(wrong_syntax(path, text, &error)),
    }
}

/// Whether the parser stopped at a bracket that it passes when it builds nothing.
fn is_too_deep(text: &str, error: &Error) -> bool {
    if !matches!(stopped_at(text, error), Some('[' | '{')) {
        return false;
    }
    match serde_json::from_str::<IgnoredAny>(text) {
        Ok(_) => true,
        Err(later) => (later.line(), later.column()) > (error.line(), error.column()),
    }
}

fn wrong_shape<T: DeserializeOwned>(path: &str, text: &str, error: &Error) -> InputError {
    // JSON is YAML too, and only that parser's errors list the names that were expected.
    let cause = match super::yaml::misspelling::<T>(text) {
        Some(problem) => problem,
        None => advice::correct_line(&cause(error)),
    };
    // Tracking the field slows parsing, so only a file that has failed is read that way.
    let mut parser = serde_json::Deserializer::from_str(text);
    let problem = match serde_path_to_error::deserialize::<_, T>(&mut parser) {
        Err(tracked) if tracked.path().iter().next().is_some() => {
            format!("`{}`: {cause}", clip(&tracked.path().to_string(), 200))
        }
        _ => cause,
    };
    InputError::new(path, line(error), problem)
}

/// Names what people and editors put in JSON, where the parser only says what it expected.
fn wrong_syntax(path: &str, text: &str, error: &Error) -> InputError {
    if let Some(leftover) = advice::leftover(path, text) {
        return leftover;
    }
    let problem = match stopped_at(text, error) {
        _ if text.trim().is_empty() => "the file is empty; fill it in, or delete it".into(),
        Some('/' | '#') => "JSON has no comments; remove this one".into(),
        Some('\'' | '“' | '”' | '‘' | '’') => {
            "JSON takes only straight double quotes; use `\"`".into()
        }
        Some('\u{a0}') => advice::NO_BREAK_SPACE.into(),
        _ => advice::correct_line(&cause(error)),
    };
    InputError::new(path, line(error), format!("not valid JSON: {problem}"))
}

fn stopped_at(text: &str, error: &Error) -> Option<char> {
    let line = text.lines().nth(error.line().saturating_sub(1))?;
    let start = line.floor_char_boundary(error.column().saturating_sub(1));
    line[start..].chars().next()
}

fn line(error: &Error) -> Option<u32> {
    u32::try_from(error.line().max(1)).ok()
}

/// The parser's message without the position, which [`InputError`] shows in its own way.
fn cause(error: &Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_end_matches(&position).to_owned()
}

/// JSON as Cloverleaf writes it: two-space indent and a final newline.
pub fn json_pretty(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// The first line on which `key` stands as a JSON key, for errors found after parsing.
pub fn json_line(text: &str, key: &str) -> Option<u32> {
    let quoted = format!("\"{key}\"");
    for (at, _) in text.match_indices(&quoted) {
        if text[at + quoted.len()..].trim_start().starts_with(':') {
            return Some(line_at(text, at));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Strict {
        count: u32,
    }

    fn refusal(text: &str) -> String {
        json::<Strict>("f", text).unwrap_err().to_string()
    }

    #[test]
    fn a_mistake_gets_its_line_its_cause_and_a_next_step() {
        assert_eq!(json::<Strict>("f", r#"{"count": 2}"#).unwrap().count, 2);
        assert_eq!(
            refusal("{\n\"cuont\": 2}"),
            "f:2: `cuont`: unknown key `cuont`; did you mean `count`?"
        );
        assert_eq!(
            refusal("{\"count\": 2,\n}"),
            "f:2: not valid JSON: trailing comma; correct this line"
        );
        assert_eq!(
            refusal("// Ours\n{}"),
            "f:1: not valid JSON: JSON has no comments; remove this one"
        );
        assert_eq!(
            refusal("{}"),
            "f:1: missing field `count`; correct this line"
        );
    }

    #[test]
    fn depth_is_limited_even_where_nothing_reads_it() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(json::<IgnoredAny>("f", &nested(MAX_DEPTH)).is_ok());
        let error = json::<IgnoredAny>("f", &nested(MAX_DEPTH + 1)).unwrap_err();
        assert!(error.problem.contains("nests"), "{error}");
    }
}
