//! Finds and replaces values in the text of a JSON document, so that an edit leaves the rest of the
//! file as its author wrote it. The text must have parsed already. A place is a JSON pointer.

use serde_json::Value;
use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use yoke_core::input;

/// One member of an object, or element of an array.
struct Child<'a> {
    name: Cow<'a, str>,
    /// Where its key starts; in an array, its value.
    start: usize,
    value: Range<usize>,
}

/// Gives the lines of many places in one pass over each container.
pub struct Lines<'a> {
    text: &'a str,
    line_ends: Vec<usize>,
    containers: HashMap<usize, HashMap<Cow<'a, str>, (usize, usize)>>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
            containers: HashMap::new(),
        }
    }

    /// The line of `pointer`, or of the nearest value above it that exists.
    pub fn of(&mut self, pointer: &str) -> u32 {
        let text = self.text;
        let mut value = skip_space(text, 0);
        let mut start = value;
        for name in names(pointer) {
            let index = || {
                children(text, value)
                    .into_iter()
                    .map(|child| (child.name, (child.start, child.value.start)))
            };
            let Some(found) = self
                .containers
                .entry(value)
                .or_insert_with(|| index().collect())
                .get(name.as_str())
            else {
                break;
            };
            (start, value) = *found;
        }
        u32::try_from(self.line_ends.partition_point(|end| *end < start) + 1).unwrap_or(u32::MAX)
    }
}

/// `text` with `value` at `pointer`. Objects that are missing on the way are made.
pub fn set(text: &str, pointer: &str, value: &Value) -> String {
    let names: Vec<_> = names(pointer).collect();
    let nested = |names: &[String]| {
        names.iter().rev().fold(
            value.clone(),
            |inner, name| serde_json::json!({name: inner}),
        )
    };
    let start = skip_space(text, 0);
    let mut span = start..value_end(text, start);
    for (depth, name) in names.iter().enumerate() {
        let members = children(text, span.start);
        // Of two equal keys, the parser keeps the last.
        match (
            members.iter().rfind(|member| member.name == name.as_str()),
            members.last(),
        ) {
            (Some(member), _) => span = member.value.clone(),
            (None, Some(last)) if text[span.start..].starts_with('{') => {
                let gap = &text[text[..last.start].trim_end().len()..last.start];
                let added = render(text, last.start, &nested(&names[depth + 1..]));
                let (before, after) = text.split_at(last.value.end);
                return format!(
                    "{before},{gap}{}: {added}{after}",
                    Value::from(name.as_str())
                );
            }
            (None, _) => return replace(text, span, &nested(&names[depth..])),
        }
    }
    replace(text, span, value)
}

fn replace(text: &str, span: Range<usize>, value: &Value) -> String {
    [
        &text[..span.start],
        &render(text, span.start, value),
        &text[span.end..],
    ]
    .concat()
}

/// `value`, indented to continue the line that holds offset `at`.
fn render(text: &str, at: usize, value: &Value) -> String {
    if !text.trim().contains('\n') {
        return value.to_string();
    }
    let indent = |line: &str| line[..line.len() - line.trim_start().len()].to_owned();
    let here = text
        .lines()
        .nth(input::line_at(text, at) as usize - 1)
        .map(indent)
        .unwrap_or_default();
    let unit = text
        .lines()
        .map(indent)
        .find(|unit| !unit.is_empty())
        .unwrap_or_else(|| "  ".into());
    let pretty = format!("{value:#}");
    let lines = pretty
        .lines()
        .map(|line| unit.repeat(indent(line).len() / 2) + line.trim_start());
    lines.collect::<Vec<_>>().join(&format!("\n{here}"))
}

fn names(pointer: &str) -> impl Iterator<Item = String> {
    pointer
        .split('/')
        .skip(1)
        .map(|name| name.replace("~1", "/").replace("~0", "~"))
}

/// The pointer to the member `name` of the value at `pointer`.
pub fn child(pointer: &str, name: &str) -> String {
    format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"))
}

/// A pointer as people write it: `tasks[2].title`.
pub fn field(pointer: &str) -> String {
    let part = |name: String| {
        if name.parse::<usize>().is_ok() {
            format!("[{name}]")
        } else {
            format!(".{name}")
        }
    };
    names(pointer)
        .map(part)
        .collect::<String>()
        .trim_start_matches('.')
        .to_owned()
}

fn children(text: &str, open: usize) -> Vec<Child<'_>> {
    let bytes = text.as_bytes();
    let mut children = Vec::new();
    let Some(bracket @ (b'{' | b'[')) = bytes.get(open) else {
        return children;
    };
    let mut at = skip_space(text, open + 1);
    while !matches!(bytes.get(at), None | Some(b'}' | b']')) {
        let start = at;
        let name = if *bracket == b'{' {
            let end = value_end(text, at);
            at = skip_space(text, skip_space(text, end) + 1);
            let key = &text[start..end];
            serde_json::from_str(key).map_or_else(
                |_| Cow::Owned(serde_json::from_str(key).unwrap_or_default()),
                Cow::Borrowed,
            )
        } else {
            Cow::Owned(children.len().to_string())
        };
        let end = value_end(text, at);
        children.push(Child {
            name,
            start,
            value: at..end,
        });
        at = skip_space(text, end);
        if bytes.get(at) != Some(&b',') {
            break;
        }
        at = skip_space(text, at + 1);
    }
    children
}

fn skip_space(text: &str, at: usize) -> usize {
    (at + text
        .as_bytes()
        .iter()
        .skip(at)
        .take_while(|byte| byte.is_ascii_whitespace())
        .count())
    .min(text.len())
}

fn value_end(text: &str, start: usize) -> usize {
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    for (at, byte) in text.as_bytes().iter().enumerate().skip(start) {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if quoted => escaped = true,
            b'"' if quoted && depth == 0 => return at + 1,
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' | b',' | b' ' | b'\t' | b'\n' | b'\r' if depth == 0 => return at,
            b'}' | b']' if depth == 1 => return at + 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}
