//! Fills in what the author of a new item left out.

use super::ids::Ids;
use crate::source::cloverleaf::{Fields, ItemKind, Reference, classes};
use crate::trail::draft::Actor;
use serde_json::{Value, json};
use yoke_core::policy::security::SecurityPaths;

/// Gives a document the fields that every item has, first, unless it has them; and gives its id.
pub(super) fn fill_identity(
    document: &mut Value,
    kind: ItemKind,
    ids: &mut Ids,
    owner: &Actor,
) -> String {
    let id = match Fields(document).id() {
        Some(id) => id.to_owned(),
        None => ids.take(),
    };
    let fields = [
        ("id", json!(id)),
        ("type", json!(kind)),
        ("status", json!(kind.initial())),
        ("owner", json!(owner)),
        ("project", json!(ids.project)),
    ];
    if let Some(object) = document.as_object_mut() {
        for (index, (key, value)) in fields.into_iter().enumerate() {
            if !object.contains_key(key) {
                object.shift_insert(index, key.to_owned(), value);
            }
        }
    }
    id
}

/// Gives a task the other fields that it lacks, with its classes inferred.
pub(super) fn fill_task(task: &mut Value, rfc: Reference, patterns: &SecurityPaths) {
    let fields = [
        ("context", json!({"rfc": rfc})),
        (
            "definition_of_done",
            json!(["The acceptance criteria hold, and tests show it"]),
        ),
        ("risk_class", json!(classes::risk(Fields(task)))),
        (
            "security_class",
            json!(classes::security(Fields(task), patterns)),
        ),
    ];
    for (key, value) in fields {
        fill(task, key, value);
    }
}

/// Gives an object the field `key`, last, unless it has it.
pub(super) fn fill(object: &mut Value, key: &str, value: Value) {
    if let Some(object) = object.as_object_mut() {
        object.entry(key).or_insert(value);
    }
}
