//! YAML, with errors that give the file, the line and the way to mend it.

use super::{InputError, MAX_VALUES, advice};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::{Budget, Error, Options, UserMessageFormatter};

/// How deep YAML may nest.
pub const MAX_DEPTH: usize = 64;

/// YAML 1.2: `yes`, `no` and `off` are strings.
pub fn yaml<T: DeserializeOwned>(path: &str, text: &str) -> Result<T, InputError> {
    // A file of comments is the null document, whatever `T` expects.
    let text = if is_blank(text) { "null" } else { text };
    parse(text).map_err(|error| refusal(path, text, &error))
}

/// As [`yaml`], but a key with no value, such as `mode:`, counts as left out.
///
/// Released settings files may rely on that, and serde gives a default only to a key that is
/// absent. So such a file is read again without those keys.
pub fn yaml_settings<T: DeserializeOwned>(path: &str, text: &str) -> Result<Option<T>, InputError> {
    let error = match parse(text) {
        _ if is_blank(text) => return Ok(None),
        Ok(settings) => return Ok(settings),
        Err(error) => error,
    };
    if !matches!(error, Error::SerdeUnknownField { .. })
        && let Ok(mut document) = parse::<Value>(text)
    {
        drop_empty_keys(&mut document);
        if let Ok(settings) = serde_json::from_value(document) {
            return Ok(settings);
        }
    }
    Err(refusal(path, text, &error))
}

/// The keys that a settings file sets, as a map.
pub fn yaml_keys(path: &str, text: &str) -> Result<Value, InputError> {
    let keys: Option<serde_json::Map<String, Value>> = yaml(path, text)?;
    let mut keys = Value::Object(keys.unwrap_or_default());
    drop_empty_keys(&mut keys);
    Ok(keys)
}

fn drop_empty_keys(value: &mut Value) {
    if let Some(keys) = value.as_object_mut() {
        keys.retain(|_, value| !value.is_null());
        keys.values_mut().for_each(drop_empty_keys);
    }
}

fn is_blank(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim);
    lines.all(|line| line.is_empty() || line.starts_with('#') || line == "---")
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    let mut budget = Budget::default();
    budget.max_depth = MAX_DEPTH;
    budget.max_nodes = MAX_VALUES;
    budget.max_events = 2 * MAX_VALUES;
    let mut options = Options::default();
    options.budget = Some(budget);
    options.strict_booleans = true;
    options.with_snippet = false;
    serde_saphyr::from_str_with_options(text, options)
}

fn refusal(path: &str, text: &str, error: &Error) -> InputError {
    if let Some(leftover) = advice::leftover(path, text) {
        return leftover;
    }
    let problem = match error {
        Error::InvalidScalar {
            ty: "u64" | "u32", ..
        } => advice::correct_line("this must be a whole number, without quotes"),
        _ => unknown_name(error).unwrap_or_else(|| advice::correct_line(&cause(error))),
    };
    let line = error
        .location()
        .and_then(|at| u32::try_from(at.line()).ok());
    InputError::new(path, line, problem)
}

/// The parser's message without the position, which [`InputError`] shows in its own way.
fn cause(error: &Error) -> String {
    use serde_saphyr::MessageFormatter;
    UserMessageFormatter.format_message(error).into_owned()
}

/// What to say if `text` fails as a `T` for a key or a value that `T` does not know.
pub(super) fn misspelling<T: DeserializeOwned>(text: &str) -> Option<String> {
    unknown_name(&parse::<T>(text).err()?)
}

fn unknown_name(error: &Error) -> Option<String> {
    match error {
        Error::SerdeUnknownField {
            field, expected, ..
        } => Some(advice::unknown("key", field, expected)),
        Error::SerdeUnknownVariant {
            variant, expected, ..
        } => Some(advice::unknown("value", variant, expected)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::Settings;

    fn settings(text: &str) -> Result<Settings, String> {
        let read = yaml_settings("f", text).map_err(|error| error.to_string())?;
        Ok(read.unwrap_or_default())
    }

    #[test]
    fn a_key_with_no_value_takes_its_default() {
        let read =
            settings("mode:\napproval:\n  count:\n  codeowners: true\nwork:\n  # required: true\n")
                .unwrap();
        assert!(read.approval.count == 1 && read.approval.codeowners && !read.work.required);
        assert_eq!(settings("# Nothing yet.\n").unwrap().approval.count, 1);
    }

    #[test]
    fn a_mistake_gets_its_line_its_cause_and_a_next_step() {
        for (text, refusal) in [
            (
                "aproval:\n",
                "f:1: unknown key `aproval`; did you mean `approval`?",
            ),
            (
                "\nmode: advisry\n",
                "f:2: unknown value `advisry`; did you mean `advisory`?",
            ),
            (
                "approval: {count: many}",
                "f:1: this must be a whole number, without quotes; correct this line",
            ),
            (
                "mode: enforce\n<<<<<<< HEAD\n",
                "f:2: a merge conflict starts here; resolve it",
            ),
        ] {
            assert_eq!(settings(text).unwrap_err(), refusal);
        }
    }
}
