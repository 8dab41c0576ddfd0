//! Checks YAML against a shape, and puts each fault in words at its line.

use super::node::Node;
use crate::shape::{self, PathStep, Shape, UNLIMITED, ViolationKind, list};
use crate::work::Problems;
use crate::work::problems::{MAX_PER_ITEM, quoted};
use serde_json::Value;
use yoke_core::domain::Message;
use yoke_core::domain::text::nearest;
use yoke_core::message;
use yoke_core::rules::Rule;

pub(super) const TEXT: Shape = Shape::Text(UNLIMITED);
pub(super) const TEXTS: Shape = list(&TEXT);
pub(super) const NUMBER: Shape = Shape::Such(Value::is_number, "a number, without quotes");
pub(super) const SHA256: Shape = Shape::Such(is_sha256, "a SHA-256 of 64 hex digits");

fn is_sha256(value: &Value) -> bool {
    value
        .as_str()
        .is_some_and(|text| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// `name` is the path of `node`, and empty for a whole document or story.
pub(super) fn check(shape: Shape, rule: Rule, name: &str, node: &Node, problems: &mut Problems) {
    for violation in shape.check(&node.to_json(), MAX_PER_ITEM) {
        let line = node.nearest_to(&violation.path).line;
        problems.add(
            rule,
            line,
            describe(&violation.kind, &spell(name, &violation.path)),
        );
    }
}

/// `quality.candidate.paths[]`. It has no index, so that an old fault stays the same one when entries move.
fn spell(name: &str, path: &[PathStep]) -> String {
    let mut spelt = name.to_owned();
    for step in path {
        match step {
            PathStep::Index(_) => spelt += "[]",
            PathStep::Key(key) if spelt.is_empty() => spelt += key,
            PathStep::Key(key) => spelt += &format!(".{key}"),
        }
    }
    spelt
}

fn describe(violation: &ViolationKind, name: &str) -> Message {
    match *violation {
        ViolationKind::Mismatch { found, wanted } => {
            let subject = if name.is_empty() {
                "this".to_owned()
            } else {
                format!("`{name}`")
            };
            // YAML reads `1` and `true` as other things than text.
            if matches!(wanted, Shape::Text(_)) && (found.is_number() || found.is_boolean()) {
                return message!(
                    "yaml-needs-quotes",
                    "{subject} is {found}; write it in quotes",
                    subject,
                    found = describe_value(found)
                );
            }
            message!(
                "yaml-mismatch",
                "{subject} is {found}; write {wanted}",
                subject,
                found = describe_value(found),
                wanted = describe_shape(wanted)
            )
        }
        ViolationKind::Missing { field, object } => {
            match nearest(field.name, object.unknown_keys()) {
                Some(slip) => message!(
                    "yaml-misspelt-key",
                    "`{name}` is missing; is {slip} meant to be it?",
                    name,
                    slip = quoted(slip)
                ),
                None => message!(
                    "yaml-missing",
                    "`{name}` is missing; add it, as {wanted}",
                    name,
                    wanted = describe_shape(field.shape)
                ),
            }
        }
        ViolationKind::UnknownKey { .. } | ViolationKind::MalformedKey => {
            message!(
                "yaml-unknown-key",
                "{name} is no known key; remove it",
                name = quoted(name)
            )
        }
        ViolationKind::Repeated => message!(
            "yaml-repeated",
            "`{name}` repeats an earlier entry; remove it",
            name
        ),
    }
}

fn describe_value(value: &Value) -> String {
    match value {
        Value::String(text) if !text.trim().is_empty() => format!("the text {}", quoted(text)),
        Value::String(_) | Value::Null => "empty".into(),
        Value::Number(number) => format!("the number {number}"),
        Value::Bool(flag) => flag.to_string(),
        Value::Array(items) => format!("a list of {}", items.len()),
        Value::Object(_) => "a map".into(),
    }
}

fn describe_shape(shape: Shape) -> String {
    match shape {
        Shape::Any | Shape::OrNull(_) | Shape::Choice(_) => "a value".into(),
        Shape::AnyString | Shape::Filled | Shape::Text(UNLIMITED) => "text".into(),
        Shape::Text(most) => format!("text of at most {most} characters"),
        Shape::Bool => "true or false, without quotes".into(),
        Shape::OneOf(words) => format!("one of: {}", words.join(", ")),
        Shape::NameOf(words) => format!("one of: {}", words().join(", ")),
        Shape::Such(_, description) => description.into(),
        Shape::List(list) => match (list.least, list.most) {
            (0, UNLIMITED) => "a list".into(),
            (least, UNLIMITED) => format!("a list of at least {least}"),
            (least, most) => format!("a list of {least} to {most}"),
        },
        Shape::Open(groups) | Shape::Closed(groups) => {
            let required: Vec<_> = shape::fields(groups)
                .filter(|field| field.required)
                .map(|field| field.name)
                .collect();
            if required.is_empty() {
                "a map".into()
            } else {
                format!("a map with {}", required.join(", "))
            }
        }
        Shape::MapOf(_) | Shape::Keys(_) => "a map".into(),
    }
}
