//! The one language in which plan formats describe their documents, and the check against it.
//!
//! The check goes on after a fault, so that an author sees all of them at once. It gives facts, which
//! each format puts in its own words: JSON has objects and strings where YAML has maps and text.

use serde_json::{Map, Value};
use std::collections::HashSet;

pub(crate) const UNLIMITED: usize = usize::MAX;

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Any,
    Bool,
    AnyString,
    /// A string of at least one character.
    Filled,
    /// A string that is more than white space, of at most so many characters.
    Text(usize),
    OneOf(&'static [&'static str]),
    /// As `OneOf`, for words that an enum defines.
    NameOf(fn() -> Vec<&'static str>),
    /// A value that passes the test. The text describes such a value.
    Such(fn(&Value) -> bool, &'static str),
    OrNull(&'static Shape),
    /// The function picks the shape that the value must have.
    Choice(fn(&Value) -> Shape),
    List(List),
    /// An object with any keys, whose values all have one shape.
    MapOf(&'static Shape),
    /// An object with these groups of fields, and no other key.
    Closed(&'static [&'static [Field]]),
    /// An object with these groups of fields, and any other key.
    Open(&'static [&'static [Field]]),
    /// An object whose keys all pass the test.
    Keys(fn(&str) -> bool),
}

#[derive(Clone, Copy)]
pub(crate) struct List {
    of: &'static Shape,
    pub least: usize,
    pub most: usize,
    unique: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub required: bool,
}

pub(crate) const fn required(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        required: true,
    }
}

pub(crate) const fn optional(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        required: false,
    }
}

pub(crate) const fn sized_list(of: &'static Shape, least: usize, most: usize) -> Shape {
    Shape::List(List {
        of,
        least,
        most,
        unique: false,
    })
}

pub(crate) const fn list(of: &'static Shape) -> Shape {
    sized_list(of, 0, UNLIMITED)
}

pub(crate) const fn filled_list(of: &'static Shape) -> Shape {
    sized_list(of, 1, UNLIMITED)
}

pub(crate) const fn set(of: &'static Shape) -> Shape {
    Shape::List(List {
        of,
        least: 0,
        most: UNLIMITED,
        unique: true,
    })
}

pub(crate) const fn filled_set(of: &'static Shape) -> Shape {
    Shape::List(List {
        of,
        least: 1,
        most: UNLIMITED,
        unique: true,
    })
}

/// One step of the way from a document's root to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PathStep<'a> {
    Key(&'a str),
    Index(usize),
}

pub(crate) struct Violation<'a> {
    pub path: Vec<PathStep<'a>>,
    pub kind: ViolationKind<'a>,
}

pub(crate) enum ViolationKind<'a> {
    Mismatch {
        found: &'a Value,
        wanted: Shape,
    },
    Missing {
        field: Field,
        object: Object<'a>,
    },
    UnknownKey {
        key: &'a str,
        object: Object<'a>,
    },
    /// A key that fails the test of [`Shape::Keys`].
    MalformedKey,
    /// An entry of a set that equals an earlier one.
    Repeated,
}

/// An object beside the fields that it should have, from which a misspelt key can be guessed.
#[derive(Clone, Copy)]
pub(crate) struct Object<'a> {
    members: &'a Map<String, Value>,
    groups: &'static [&'static [Field]],
}

impl<'a> Object<'a> {
    pub(crate) fn allows(self, key: &str) -> bool {
        fields(self.groups).any(|field| field.name == key)
    }

    pub(crate) fn unknown_keys(self) -> impl Iterator<Item = &'a str> {
        self.members
            .keys()
            .map(String::as_str)
            .filter(move |key| !self.allows(key))
    }

    pub(crate) fn absent_fields(self) -> impl Iterator<Item = &'a str> {
        fields(self.groups)
            .map(|field| field.name)
            .filter(move |name| !self.members.contains_key(*name))
    }
}

pub(crate) fn fields(groups: &'static [&'static [Field]]) -> impl Iterator<Item = &'static Field> {
    groups.iter().copied().flatten()
}

impl Shape {
    /// The first `limit` ways in which `value` departs from this shape.
    pub(crate) fn check(self, value: &Value, limit: usize) -> Vec<Violation<'_>> {
        let mut walk = Walk {
            path: Vec::new(),
            found: Vec::new(),
            limit,
        };
        walk.value(self, value);
        walk.found
    }

    /// Whether `value` itself fits, whatever it holds inside.
    fn admits(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Any | Self::OrNull(_) | Self::Choice(_), _)
            | (Self::Bool, Value::Bool(_))
            | (Self::AnyString, Value::String(_))
            | (
                Self::MapOf(_) | Self::Closed(_) | Self::Open(_) | Self::Keys(_),
                Value::Object(_),
            ) => true,
            (Self::Filled, Value::String(text)) => !text.is_empty(),
            (Self::Text(most), Value::String(text)) => {
                !text.trim().is_empty() && text.chars().count() <= most
            }
            (Self::OneOf(words), Value::String(text)) => words.contains(&text.as_str()),
            (Self::NameOf(words), Value::String(text)) => words().contains(&text.as_str()),
            (Self::Such(test, _), _) => test(value),
            (Self::List(list), Value::Array(entries)) => {
                (list.least..=list.most).contains(&entries.len())
            }
            _ => false,
        }
    }
}

struct Walk<'a> {
    path: Vec<PathStep<'a>>,
    found: Vec<Violation<'a>>,
    limit: usize,
}

impl<'a> Walk<'a> {
    fn value(&mut self, shape: Shape, value: &'a Value) {
        if !shape.admits(value) {
            self.report(ViolationKind::Mismatch {
                found: value,
                wanted: shape,
            });
        }
        match (shape, value) {
            (Shape::OrNull(_), Value::Null) => {}
            (Shape::OrNull(inner), _) => self.value(*inner, value),
            (Shape::Choice(pick), _) => self.value(pick(value), value),
            (Shape::List(list), Value::Array(entries)) => self.entries(list, entries),
            (Shape::Open(groups), Value::Object(members)) => {
                self.fields(Object { members, groups })
            }
            (Shape::Closed(groups), Value::Object(members)) => {
                let object = Object { members, groups };
                self.fields(object);
                for key in object.unknown_keys() {
                    self.report_at(
                        PathStep::Key(key),
                        ViolationKind::UnknownKey { key, object },
                    );
                }
            }
            (Shape::MapOf(inner), Value::Object(members)) => {
                for (key, member) in members {
                    self.value_at(PathStep::Key(key), *inner, member);
                }
            }
            (Shape::Keys(is_valid), Value::Object(members)) => {
                for key in members.keys().filter(|key| !is_valid(key)) {
                    self.report_at(PathStep::Key(key), ViolationKind::MalformedKey);
                }
            }
            _ => {}
        }
    }

    fn entries(&mut self, list: List, entries: &'a [Value]) {
        let mut seen = HashSet::new();
        for (index, entry) in entries.iter().enumerate() {
            if list.unique && entries.len() > 1 && !seen.insert(entry) {
                self.report_at(PathStep::Index(index), ViolationKind::Repeated);
            }
            self.value_at(PathStep::Index(index), *list.of, entry);
        }
    }

    fn fields(&mut self, object: Object<'a>) {
        for &field in fields(object.groups) {
            let step = PathStep::Key(field.name);
            match object.members.get(field.name) {
                Some(value) => self.value_at(step, field.shape, value),
                None if field.required => {
                    self.report_at(step, ViolationKind::Missing { field, object })
                }
                None => {}
            }
        }
    }

    fn value_at(&mut self, step: PathStep<'a>, shape: Shape, value: &'a Value) {
        self.path.push(step);
        self.value(shape, value);
        self.path.pop();
    }

    fn report_at(&mut self, step: PathStep<'a>, kind: ViolationKind<'a>) {
        self.path.push(step);
        self.report(kind);
        self.path.pop();
    }

    fn report(&mut self, kind: ViolationKind<'a>) {
        if self.found.len() < self.limit {
            self.found.push(Violation {
                path: self.path.clone(),
                kind,
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::PathStep::{Index, Key};
    use super::*;
    use serde_json::json;

    const DOCUMENT: Shape = Shape::Closed(&[&[
        required("name", Shape::Text(3)),
        optional("tags", filled_set(&Shape::OneOf(&["a", "b"]))),
    ]]);

    #[test]
    fn a_fitting_document_has_no_violation() {
        assert!(
            DOCUMENT
                .check(&json!({"name": "abc", "tags": ["a", "b"]}), 9)
                .is_empty()
        );
    }

    #[test]
    fn every_fault_is_found_with_its_path() {
        let document = json!({"tags": ["a", "a", "c"], "nmae": "x"});
        let paths: Vec<_> = DOCUMENT
            .check(&document, 9)
            .into_iter()
            .map(|found| found.path)
            .collect();
        let wanted = [
            vec![Key("name")],
            vec![Key("tags"), Index(1)],
            vec![Key("tags"), Index(2)],
            vec![Key("nmae")],
        ];
        assert_eq!(paths, wanted);
        assert_eq!(DOCUMENT.check(&document, 2).len(), 2);
    }

    #[test]
    fn text_is_neither_blank_nor_too_long() {
        for name in [json!(" "), json!("abcd"), json!(1), json!(null)] {
            assert_eq!(DOCUMENT.check(&json!({"name": name}), 9).len(), 1, "{name}");
        }
    }
}
