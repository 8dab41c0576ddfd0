//! Puts a departure from a schema in words.

use crate::shape::{PathStep, Shape, Violation, ViolationKind};
use crate::source::cloverleaf::json_pointer;
use serde_json::Value;
use yoke_core::domain::Message;
use yoke_core::domain::text::{clip, nearest};
use yoke_core::message;

/// What is wrong at one place of a document.
pub(in crate::source::cloverleaf) struct SchemaFault {
    pub pointer: String,
    complaint: Complaint,
}

enum Complaint {
    EmptyString,
    EmptyList,
    Mismatch { found: String, wanted: String },
    Missing,
    Misspelt { meant: String },
    BelongsInExtensions,
    UnknownKey,
    MalformedExtensionKey,
    Repeated,
}

impl SchemaFault {
    pub(super) fn new(violation: &Violation) -> Self {
        let mut pointer = String::new();
        for step in &violation.path {
            pointer = match step {
                PathStep::Key(key) => json_pointer::child(&pointer, key),
                PathStep::Index(index) => format!("{pointer}/{index}"),
            };
        }
        Self {
            pointer,
            complaint: Complaint::new(&violation.kind),
        }
    }

    /// Whether the value is there, and not among those allowed.
    pub(in crate::source::cloverleaf) fn is_mismatch(&self) -> bool {
        matches!(self.complaint, Complaint::Mismatch { .. })
    }

    pub(in crate::source::cloverleaf) fn message(&self) -> Message {
        self.worded(str::to_owned)
    }

    /// The same words, identified without the indexes of lists, so that an old fault stays the same
    /// one when entries move.
    pub(in crate::source::cloverleaf) fn position_free_message(&self) -> Message {
        self.worded(without_indexes).shown_as(self.message().text())
    }

    /// Each fact passes through `spell`.
    fn worded(&self, spell: fn(&str) -> String) -> Message {
        let field = if self.pointer.is_empty() {
            "the document".to_owned()
        } else {
            spell(&format!(
                "`{}`",
                clip(&json_pointer::for_people(&self.pointer), 120)
            ))
        };
        match &self.complaint {
            Complaint::EmptyString => {
                message!("schema-empty-string", "{field} is empty; fill it in", field)
            }
            Complaint::EmptyList => message!(
                "schema-empty-list",
                "{field} is empty; add at least one entry",
                field
            ),
            Complaint::Mismatch { found, wanted } => {
                message!(
                    "schema-mismatch",
                    "{field} is {found}; it must be {wanted}",
                    field,
                    found = spell(found),
                    wanted
                )
            }
            Complaint::Missing => message!("schema-missing", "{field} is missing; add it", field),
            Complaint::Misspelt { meant } => {
                message!(
                    "schema-misspelt-key",
                    "{field} is an unknown key; did you mean `{meant}`?",
                    field,
                    meant
                )
            }
            Complaint::BelongsInExtensions => {
                message!(
                    "schema-key-for-extensions",
                    "{field} is an unknown key; move it under `extensions`",
                    field
                )
            }
            Complaint::UnknownKey => message!(
                "schema-unknown-key",
                "{field} is an unknown key; remove it",
                field
            ),
            Complaint::MalformedExtensionKey => message!(
                "schema-extension-key",
                "{field} is no extension key; name it `namespace.name`, in lower case with one dot",
                field
            ),
            Complaint::Repeated => message!(
                "schema-repeated",
                "{field} repeats an earlier entry; remove it",
                field
            ),
        }
    }
}

impl Complaint {
    fn new(violation: &ViolationKind) -> Self {
        match *violation {
            ViolationKind::Mismatch { found, wanted } => match (wanted, found) {
                (Shape::Filled, Value::String(_)) => Self::EmptyString,
                // The Standard limits a list only by asking for one entry.
                (Shape::List(_), Value::Array(_)) => Self::EmptyList,
                _ => Self::Mismatch {
                    found: describe_value(found),
                    wanted: describe_shape(wanted),
                },
            },
            ViolationKind::Missing { .. } => Self::Missing,
            ViolationKind::UnknownKey { key, object } => match nearest(key, object.absent_fields())
            {
                Some(meant) => Self::Misspelt {
                    meant: meant.to_owned(),
                },
                None if object.allows("extensions") => Self::BelongsInExtensions,
                None => Self::UnknownKey,
            },
            ViolationKind::MalformedKey => Self::MalformedExtensionKey,
            ViolationKind::Repeated => Self::Repeated,
        }
    }
}

fn describe_value(value: &Value) -> String {
    match value {
        Value::Array(_) => "a list".to_owned(),
        Value::Object(_) => "an object".to_owned(),
        plain => format!("`{}`", clip(&plain.to_string(), 60)),
    }
}

fn describe_shape(shape: Shape) -> String {
    match shape {
        Shape::Any | Shape::OrNull(_) | Shape::Choice(_) => "a value".to_owned(),
        Shape::Bool => "`true` or `false`".to_owned(),
        Shape::AnyString | Shape::Filled | Shape::Text(_) => "a string".to_owned(),
        Shape::OneOf([word]) => format!("`{word}`"),
        Shape::OneOf(words) => format!("one of: {}", words.join(", ")),
        Shape::NameOf(words) => format!("one of: {}", words().join(", ")),
        Shape::Such(_, description) => description.to_owned(),
        Shape::List(_) => "a list".to_owned(),
        Shape::MapOf(_) | Shape::Closed(_) | Shape::Open(_) | Shape::Keys(_) => {
            "an object".to_owned()
        }
    }
}

/// `tasks[2].title` as `tasks].title`. Stored ids rest on exactly this spelling.
pub(in crate::source::cloverleaf) fn without_indexes(text: &str) -> String {
    text.split('[')
        .map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::super::Schema;
    use super::*;
    use serde_json::json;

    #[test]
    fn a_fault_in_a_list_is_shown_with_its_index_and_identified_without() {
        let graph = json!({"nodes": [{"project": "A", "id": 7}], "edges": []});
        let faults = Schema::DependencyDag.faults(&graph);
        let wanted = Message::keyed(
            "`nodes].id` is `7`; it must be a string",
            "`nodes[0].id` is `7`; it must be a string",
        );
        assert_eq!(faults[0].position_free_message(), wanted);
    }
}
