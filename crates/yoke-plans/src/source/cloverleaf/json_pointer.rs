//! Finds and replaces values in the text of a JSON document, so that an edit leaves the rest of the
//! file as its author wrote it. A place is a JSON pointer, and the text has been read as JSON before.
//!
//! jsonc-parser says where each value is. New values are spliced in at those places and not set
//! through its editable tree, which would put a list of strings on one line where Cloverleaf, and so
//! every stored file, has an entry on each line.

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::{Map, Value};
use std::ops::Range;
use yoke_core::input;

/// Gives the lines of many places from one reading of the text.
pub(crate) struct Lines<'a> {
    root: Option<ast::Value<'a>>,
    line_ends: Vec<usize>,
}

/// A member of an object, or an element of an array.
struct Child<'t, 'a> {
    /// Where its key starts; in an array, its value.
    start: usize,
    value: &'t ast::Value<'a>,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self {
            root: parse(text),
            line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        }
    }

    /// The line of `pointer`, or of the nearest value above it that exists.
    pub(crate) fn of(&self, pointer: &str) -> u32 {
        let Some(root) = &self.root else { return 1 };
        let mut reached = Child {
            start: root.start(),
            value: root,
        };
        for name in names(pointer) {
            match find_child(reached.value, &name) {
                Some(child) => reached = child,
                None => break,
            }
        }
        let lines_before = self.line_ends.partition_point(|end| *end < reached.start);
        u32::try_from(lines_before + 1).unwrap_or(u32::MAX)
    }
}

/// `text` with `value` at `pointer`, and with the objects that were missing on the way. `None` if
/// `text` is no JSON.
pub(super) fn set(text: &str, pointer: &str, value: &Value) -> Option<String> {
    let root = parse(text)?;
    let names: Vec<_> = names(pointer).collect();
    let mut reached = &root;
    for (depth, name) in names.iter().enumerate() {
        if let Some(child) = find_child(reached, name) {
            reached = child.value;
            continue;
        }
        return Some(
            match reached
                .as_object()
                .and_then(|object| object.properties.last())
            {
                Some(last) => add_after(text, last, name, &nested(&names[depth + 1..], value)),
                None => replace(
                    text,
                    reached.start()..reached.end(),
                    &nested(&names[depth..], value),
                ),
            },
        );
    }
    Some(replace(text, reached.start()..reached.end(), value))
}

/// The pointer to the member `name` of the value at `pointer`.
pub(super) fn child(pointer: &str, name: &str) -> String {
    format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"))
}

/// A pointer as people write it: `tasks[2].title`.
pub(super) fn for_people(pointer: &str) -> String {
    let mut written = String::new();
    for name in names(pointer) {
        if name.parse::<usize>().is_ok() {
            written += &format!("[{name}]");
        } else {
            written += &format!(".{name}");
        }
    }
    written.trim_start_matches('.').to_owned()
}

fn parse(text: &str) -> Option<ast::Value<'_>> {
    jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
        .ok()?
        .value
}

fn names(pointer: &str) -> impl Iterator<Item = String> {
    pointer
        .split('/')
        .skip(1)
        .map(|name| name.replace("~1", "/").replace("~0", "~"))
}

fn find_child<'t, 'a>(parent: &'t ast::Value<'a>, name: &str) -> Option<Child<'t, 'a>> {
    match parent {
        ast::Value::Object(object) => {
            // Of two equal keys, serde keeps the last.
            let member = object
                .properties
                .iter()
                .rfind(|member| member.name.as_str() == name)?;
            Some(Child {
                start: member.start(),
                value: &member.value,
            })
        }
        ast::Value::Array(array) => {
            let value = array.elements.get(name.parse::<usize>().ok()?)?;
            Some(Child {
                start: value.start(),
                value,
            })
        }
        _ => None,
    }
}

/// `value` inside one object for each of `names`.
fn nested(names: &[String], value: &Value) -> Value {
    let mut value = value.clone();
    for name in names.iter().rev() {
        value = Value::Object(Map::from_iter([(name.clone(), value)]));
    }
    value
}

/// Adds a member behind `last`, set off by the same white space as that one.
fn add_after(text: &str, last: &ast::ObjectProp, name: &str, value: &Value) -> String {
    let gap = &text[text[..last.start()].trim_end().len()..last.start()];
    let (before, after) = text.split_at(last.value.end());
    format!(
        "{before},{gap}{}: {}{after}",
        Value::from(name),
        render(text, last.start(), value)
    )
}

fn replace(text: &str, span: Range<usize>, value: &Value) -> String {
    [
        &text[..span.start],
        &render(text, span.start, value),
        &text[span.end..],
    ]
    .concat()
}

/// `value` in the layout of `text`, indented to continue the line that holds offset `at`.
fn render(text: &str, at: usize, value: &Value) -> String {
    if !text.trim().contains('\n') {
        return value.to_string();
    }
    let own_line = text.lines().nth(input::line_at(text, at) as usize - 1);
    let margin = own_line.map_or("", indentation);
    let unit = text
        .lines()
        .map(indentation)
        .find(|unit| !unit.is_empty())
        .unwrap_or("  ");
    let mut lines = Vec::new();
    for line in format!("{value:#}").lines() {
        lines.push(unit.repeat(indentation(line).len() / 2) + line.trim_start());
    }
    lines.join(&format!("\n{margin}"))
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn an_edit_keeps_every_other_byte() {
        let text = "{\n\t\"é\" : 1.50,\n\t\"status\":\"a\" \n}\n";
        assert_eq!(
            set(text, "/status", &json!("b")).unwrap(),
            text.replace("\"a\"", "\"b\"")
        );
    }

    #[test]
    fn a_new_member_takes_the_layout_of_the_file() {
        let added = set("{\n\t\"a\": 1\n}\n", "/scope/files", &json!(["x"])).unwrap();
        assert_eq!(
            added,
            "{\n\t\"a\": 1,\n\t\"scope\": {\n\t\t\"files\": [\n\t\t\t\"x\"\n\t\t]\n\t}\n}\n"
        );
        assert_eq!(
            set(r#"{"a":1}"#, "/b", &json!([1, 2])).unwrap(),
            r#"{"a":1,"b": [1,2]}"#
        );
        assert_eq!(
            set(r#"{"a":{}}"#, "/a/b~1c", &json!(1)).unwrap(),
            r#"{"a":{"b/c":1}}"#
        );
    }

    #[test]
    fn of_two_equal_keys_the_one_that_counts_is_edited() {
        assert_eq!(
            set(r#"{"a":1,"\u0061":2}"#, "/a", &json!(3)).unwrap(),
            r#"{"a":1,"\u0061":3}"#
        );
    }

    #[test]
    fn a_place_that_is_missing_has_the_line_of_its_parent() {
        let lines = Lines::new("\n{\n\"a\": [\n1,\n{}\n]}");
        assert_eq!(
            ["", "/a", "/a/1", "/a/1/b", "/c"].map(|place| lines.of(place)),
            [2, 3, 5, 5, 2]
        );
    }
}
