//! A small language for the shape of a JSON document, and the check of a value against one.

use crate::source::cloverleaf::json_text::{child, field};
use serde_json::{Map, Value};
use std::collections::HashSet;
use yoke_core::domain::text::{clip, nearest};

/// A document's problems past this many are not listed.
const MAX_PROBLEMS: usize = 100;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Any,
    Bool,
    /// Any string.
    Text,
    /// A string that is not empty.
    Words,
    OneOf(&'static [&'static str]),
    /// A value that passes the test; the text completes "must be …".
    Such(fn(&Value) -> bool, &'static str),
    OrNull(&'static Shape),
    /// The function picks the shape that the value must have.
    Choice(fn(&Value) -> Shape),
    List {
        of: &'static Shape,
        filled: bool,
        unique: bool,
    },
    /// An object with any keys.
    Map(&'static Shape),
    /// An object with no keys but these groups of fields.
    Closed(&'static [&'static [Field]]),
    Open(&'static [&'static [Field]]),
    /// An object whose keys are `namespace.name`.
    Extensions,
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    name: &'static str,
    shape: Shape,
    required: bool,
}

pub(super) const fn need(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        required: true,
    }
}

pub(super) const fn may(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        required: false,
    }
}

/// What is wrong at one place, and how to mend it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub pointer: String,
    pub message: String,
}

pub(super) fn check(shape: Shape, value: &Value) -> Vec<Problem> {
    let mut walk = Walk {
        path: Vec::new(),
        problems: Vec::new(),
    };
    walk.value(shape, value);
    walk.problems
}

/// One step of a path. A pointer is spelt out only for a problem, since most documents have none.
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

struct Walk<'a> {
    path: Vec<Step<'a>>,
    problems: Vec<Problem>,
}

impl<'a> Walk<'a> {
    fn value(&mut self, shape: Shape, value: &'a Value) {
        let expected = match (shape, value) {
            (Shape::Any, _) | (Shape::Bool, Value::Bool(_)) | (Shape::Text, Value::String(_)) => {
                return;
            }
            (Shape::OrNull(_), Value::Null) => return,
            (Shape::Words, Value::String(text)) if text.is_empty() => {
                return self.report("is empty; fill it in");
            }
            (Shape::Words, Value::String(_)) => return,
            (Shape::OneOf(words), Value::String(text)) if words.contains(&text.as_str()) => return,
            (Shape::Such(test, _), _) if test(value) => return,
            (Shape::OrNull(inner), _) => return self.value(*inner, value),
            (Shape::Choice(pick), _) => return self.value(pick(value), value),
            (Shape::List { of, filled, unique }, Value::Array(list)) => {
                return self.list(*of, filled, unique, list);
            }
            (Shape::Closed(groups), Value::Object(object)) => {
                return self.object(groups, true, object);
            }
            (Shape::Open(groups), Value::Object(object)) => {
                return self.object(groups, false, object);
            }
            (Shape::Map(inner), Value::Object(object)) => {
                return object.iter().for_each(|(key, value)| {
                    self.inside(Step::Key(key), |walk| walk.value(*inner, value))
                });
            }
            (Shape::Extensions, Value::Object(object)) => {
                let wrong =
                    "is no extension key; name it `namespace.name`, in lower case with one dot";
                let keys = object.keys().filter(|key| !is_extension_key(key));
                return keys.for_each(|key| self.inside(Step::Key(key), |walk| walk.report(wrong)));
            }
            (Shape::Bool, _) => "`true` or `false`".to_owned(),
            (Shape::Text | Shape::Words, _) => "a string".to_owned(),
            (Shape::OneOf([word]), _) => format!("`{word}`"),
            (Shape::OneOf(words), _) => format!("one of: {}", words.join(", ")),
            (Shape::Such(_, what), _) => what.to_owned(),
            (Shape::List { .. }, _) => "a list".to_owned(),
            (Shape::Map(_) | Shape::Closed(_) | Shape::Open(_) | Shape::Extensions, _) => {
                "an object".to_owned()
            }
        };
        let found = match value {
            Value::Array(_) => "a list".to_owned(),
            Value::Object(_) => "an object".to_owned(),
            plain => format!("`{}`", clip(&plain.to_string(), 60)),
        };
        self.report(&format!("is {found}; it must be {expected}"));
    }

    fn list(&mut self, of: Shape, filled: bool, unique: bool, list: &'a [Value]) {
        if filled && list.is_empty() {
            self.report("is empty; add at least one entry");
        }
        let mut seen = HashSet::new();
        for (index, entry) in list.iter().enumerate() {
            self.inside(Step::Index(index), |walk| {
                if unique && list.len() > 1 && !seen.insert(entry) {
                    walk.report("repeats an earlier entry; remove it");
                }
                walk.value(of, entry);
            });
        }
    }

    fn object(&mut self, groups: &[&[Field]], closed: bool, object: &'a Map<String, Value>) {
        let fields = || groups.iter().copied().flatten();
        for field in fields() {
            match object.get(field.name) {
                Some(value) => {
                    self.inside(Step::Key(field.name), |walk| walk.value(field.shape, value))
                }
                None if field.required => self.inside(Step::Key(field.name), |walk| {
                    walk.report("is missing; add it")
                }),
                None => {}
            }
        }
        for key in object
            .keys()
            .filter(|key| closed && !fields().any(|field| field.name == *key))
            .take(MAX_PROBLEMS)
        {
            let unused = fields()
                .map(|field| field.name)
                .filter(|name| !object.contains_key(*name));
            let remedy = match nearest(key, unused) {
                Some(near) => format!("did you mean `{near}`?"),
                None if fields().any(|field| field.name == "extensions") => {
                    "move it under `extensions`".to_owned()
                }
                None => "remove it".to_owned(),
            };
            self.inside(Step::Key(key), |walk| {
                walk.report(&format!("is an unknown key; {remedy}"))
            });
        }
    }

    fn inside(&mut self, step: Step<'a>, visit: impl FnOnce(&mut Self)) {
        self.path.push(step);
        visit(self);
        self.path.pop();
    }

    fn report(&mut self, complaint: &str) {
        if self.problems.len() == MAX_PROBLEMS {
            return;
        }
        let pointer = self
            .path
            .iter()
            .fold(String::new(), |pointer, step| match step {
                Step::Key(key) => child(&pointer, key),
                Step::Index(index) => format!("{pointer}/{index}"),
            });
        let name = if pointer.is_empty() {
            "the document".to_owned()
        } else {
            format!("`{}`", clip(&field(&pointer), 120))
        };
        self.problems.push(Problem {
            pointer,
            message: format!("{name} {complaint}"),
        });
    }
}

fn is_extension_key(key: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && name
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'))
    };
    key.split_once('.')
        .is_some_and(|(namespace, name)| is_name(namespace) && is_name(name))
}
