//! Field readers for JSON that models and look-alike servers write, where a field may be null or of
//! another type. What an empty field then means is for the reader of the struct to decide.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// `value` as a `T`, or the empty `T` if it is something else.
pub(crate) fn read<T: DeserializeOwned + Default>(value: &Value) -> T {
    T::deserialize(value).unwrap_or_default()
}

pub(crate) fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    field: D,
) -> Result<T, D::Error> {
    Ok(read(&Value::deserialize(field)?))
}

/// A string, or a number's digits. Anything else is empty.
pub(crate) fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

pub(crate) fn text<'de, D: Deserializer<'de>>(field: D) -> Result<String, D::Error> {
    Ok(as_text(&Value::deserialize(field)?))
}

/// [`text`], with `None` for null.
pub(crate) fn optional_text<'de, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<String>, D::Error> {
    Ok(Option::<Value>::deserialize(field)?.as_ref().map(as_text))
}

/// A list, or null. Anything else is an error: to read it as empty would lose what it holds.
pub(crate) fn list<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    field: D,
) -> Result<Vec<T>, D::Error> {
    match Value::deserialize(field)? {
        Value::Null => Ok(Vec::new()),
        Value::Array(items) => Ok(items.iter().map(read).collect()),
        _ => Err(D::Error::custom("no list")),
    }
}
