//! Checks a YAML value against a description of its fields, and goes on after a fault.

use super::node::{Body, Node};
use crate::work::Problems;
use crate::work::problems::quoted;
use serde_json::Value;
use yoke_core::domain::text::nearest;

pub(super) const MANY: usize = usize::MAX;

pub(super) enum Shape {
    Any,
    /// Not blank, and of at most so many characters.
    Text(usize),
    Sha256,
    Number,
    /// From the first to the second.
    Whole(u64, u64),
    Flag,
    OneOf(&'static [&'static str]),
    /// With the least and the most entries.
    List(&'static Shape, usize, usize),
    /// Other keys are allowed.
    Map(&'static [Field]),
    Exactly(&'static [Field]),
}

/// A name that ends in `?` is optional.
pub(super) type Field = (&'static str, Shape);

pub(super) const TEXT: Shape = Shape::Text(MANY);
pub(super) const TEXTS: Shape = Shape::List(&TEXT, 0, MANY);

impl Shape {
    /// `name` is the value's path, and empty for a whole document or story.
    pub(super) fn check(&self, rule: &str, name: &str, node: &Node, problems: &mut Problems) {
        if !self.fits(node) {
            let subject = if name.is_empty() {
                "this".to_owned()
            } else {
                format!("`{name}`")
            };
            problems.error(
                rule,
                node.line,
                format!("{subject} is {}; write {}", found(node), self.wanted(node)),
            );
        }
        match (self, &node.body) {
            (Self::List(shape, ..), Body::List(items)) => {
                for item in items {
                    shape.check(rule, &format!("{name}[]"), item, problems);
                }
            }
            (Self::Map(fields) | Self::Exactly(fields), Body::Map(entries)) => {
                let path = |key: &str| {
                    if name.is_empty() {
                        key.to_owned()
                    } else {
                        format!("{name}.{key}")
                    }
                };
                let known = |key: &str| {
                    fields
                        .iter()
                        .any(|(field, _)| field.trim_end_matches('?') == key)
                };
                let others = || entries.iter().filter(|(key, _)| !known(key));
                for (field, shape) in *fields {
                    match node.get(field.trim_end_matches('?')) {
                        Some(value) => {
                            shape.check(rule, &path(field.trim_end_matches('?')), value, problems)
                        }
                        None if field.ends_with('?') => {}
                        None => {
                            let remedy = match nearest(field, others().map(|(key, _)| key.as_str()))
                            {
                                Some(slip) => format!("is {} meant to be it?", quoted(slip)),
                                None => format!("add it, as {}", shape.wanted(node)),
                            };
                            problems.error(
                                rule,
                                node.line,
                                format!("`{}` is missing; {remedy}", path(field)),
                            );
                        }
                    }
                }
                for (key, value) in others().filter(|_| matches!(self, Self::Exactly(_))) {
                    problems.error(
                        rule,
                        value.line,
                        format!("{} is no known key; remove it", quoted(&path(key))),
                    );
                }
            }
            _ => {}
        }
    }

    fn fits(&self, node: &Node) -> bool {
        let is_hash =
            |text: &str| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        match self {
            Self::Any => true,
            Self::Text(most) => node
                .text()
                .is_some_and(|text| !text.trim().is_empty() && text.chars().count() <= *most),
            Self::Sha256 => node.text().is_some_and(is_hash),
            Self::Number => node.scalar().is_number(),
            Self::Whole(least, most) => node
                .scalar()
                .as_u64()
                .is_some_and(|n| (*least..=*most).contains(&n)),
            Self::Flag => node.scalar().is_boolean(),
            Self::OneOf(words) => node.text().is_some_and(|text| words.contains(&text)),
            Self::List(_, least, most) => {
                matches!(&node.body, Body::List(items) if (*least..=*most).contains(&items.len()))
            }
            Self::Map(_) | Self::Exactly(_) => matches!(node.body, Body::Map(_)),
        }
    }

    fn wanted(&self, node: &Node) -> String {
        match self {
            Self::Text(_) if node.scalar().is_number() || node.scalar().is_boolean() => {
                "it in quotes".into()
            }
            Self::Any | Self::Text(MANY) => "text".into(),
            Self::Text(most) => format!("text of at most {most} characters"),
            Self::Sha256 => "a SHA-256 of 64 hex digits".into(),
            Self::Number => "a number, without quotes".into(),
            Self::Whole(least, u64::MAX) => format!("a whole number from {least}"),
            Self::Whole(least, most) if least == most => least.to_string(),
            Self::Whole(least, most) => format!("a whole number from {least} to {most}"),
            Self::Flag => "true or false, without quotes".into(),
            Self::OneOf(words) => format!("one of: {}", words.join(", ")),
            Self::List(_, 0, MANY) => "a list".into(),
            Self::List(_, least, MANY) => format!("a list of at least {least}"),
            Self::List(_, least, most) => format!("a list of {least} to {most}"),
            Self::Map(fields) | Self::Exactly(fields) => {
                let required = fields
                    .iter()
                    .map(|(name, _)| *name)
                    .filter(|name| !name.ends_with('?'));
                let required = required.collect::<Vec<_>>().join(", ");
                if required.is_empty() {
                    "a map".into()
                } else {
                    format!("a map with {required}")
                }
            }
        }
    }
}

fn found(node: &Node) -> String {
    match &node.body {
        Body::Scalar(Value::String(text)) if !text.trim().is_empty() => {
            format!("the text {}", quoted(text))
        }
        Body::Scalar(Value::Number(number)) => format!("the number {number}"),
        Body::Scalar(Value::Bool(flag)) => flag.to_string(),
        Body::Scalar(_) => "empty".into(),
        Body::List(items) => format!("a list of {}", items.len()),
        Body::Map(_) => "a map".into(),
    }
}
