//! A YAML document in which every value knows its place, so that all errors can be given at once,
//! each with its line, and one value can be replaced in place.

use crate::shape::PathStep;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::Spanned;
use std::ops::Range;
use yoke_core::input::{self, InputError};

pub(super) struct Node {
    pub line: u32,
    /// The bytes of a scalar.
    span: Range<usize>,
    body: Body,
}

enum Body {
    Scalar(Value),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    pub(super) fn parse(path: &str, text: &str) -> Result<Self, InputError> {
        let root = input::yaml::<Option<Self>>(path, text)?;
        Ok(root.unwrap_or(Self {
            line: 1,
            span: 0..0,
            body: Body::Scalar(Value::Null),
        }))
    }

    /// The value at `path`, or the nearest above it that exists.
    pub(super) fn nearest_to(&self, path: &[PathStep]) -> &Self {
        let mut reached = self;
        for step in path {
            let next = match *step {
                PathStep::Key(key) => reached.get(key),
                PathStep::Index(index) => reached.items().get(index),
            };
            let Some(next) = next else { break };
            reached = next;
        }
        reached
    }

    pub(super) fn is_list(&self) -> bool {
        matches!(self.body, Body::List(_))
    }

    /// Whether it is `null`, or a key with no value.
    pub(super) fn is_empty(&self) -> bool {
        matches!(self.body, Body::Scalar(Value::Null))
    }

    pub(super) fn flag(&self) -> Option<bool> {
        self.scalar().as_bool()
    }

    pub(super) fn entries(&self) -> &[(String, Node)] {
        if let Body::Map(entries) = &self.body {
            entries
        } else {
            &[]
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Node> {
        self.entries()
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, node)| node)
    }

    pub(super) fn items(&self) -> &[Node] {
        if let Body::List(items) = &self.body {
            items
        } else {
            &[]
        }
    }

    pub(super) fn scalar(&self) -> &Value {
        if let Body::Scalar(value) = &self.body {
            value
        } else {
            &Value::Null
        }
    }

    pub(super) fn text(&self) -> Option<&str> {
        self.scalar().as_str()
    }

    pub(super) fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    pub(super) fn items_at(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Self::items)
    }

    /// The strings in the list at `key`, with their lines.
    pub(super) fn texts_at(&self, key: &str) -> impl Iterator<Item = (&str, u32)> {
        self.items_at(key)
            .iter()
            .filter_map(|item| Some((item.text()?, item.line)))
    }

    /// Where this boolean is in `source`, unless it is shared through an anchor, an alias or a merge.
    pub(super) fn flag_span(&self, source: &str) -> Option<Range<usize>> {
        let written = source.get(self.span.clone())?;
        let word_before = source[..self.span.start].split_whitespace().next_back()?;
        // An alias has the span of its own name, which spells no boolean.
        let is_written_here = written.eq_ignore_ascii_case(&self.flag()?.to_string());
        if word_before.starts_with('&') || !is_written_here {
            return None;
        }
        Some(self.span.clone())
    }

    pub(super) fn to_json(&self) -> Value {
        match &self.body {
            Body::Scalar(value) => value.clone(),
            Body::List(items) => items.iter().map(Self::to_json).collect(),
            Body::Map(entries) => entries
                .iter()
                .map(|(key, node)| (key.clone(), node.to_json()))
                .collect(),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned {
            value: body,
            referenced: place,
            ..
        } = Spanned::<Body>::deserialize(deserializer)?;
        let start = byte_count(place.span().byte_offset());
        let span = start..start + byte_count(place.span().byte_len());
        Ok(Self {
            line: u32::try_from(place.line()).unwrap_or(0),
            span,
            body,
        })
    }
}

/// Where the parser gives no place, the span is empty, and so nothing is edited there.
fn byte_count(count: Option<u64>) -> usize {
    count
        .and_then(|count| usize::try_from(count).ok())
        .unwrap_or(0)
}

impl<'de> Deserialize<'de> for Body {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyBody)
    }
}

struct AnyBody;

macro_rules! scalars {
    ($($method:ident($kind:ty)),*) => {
        $(fn $method<E>(self, value: $kind) -> Result<Body, E> {
            Ok(Body::Scalar(value.into()))
        })*
    };
}

impl<'de> Visitor<'de> for AnyBody {
    type Value = Body;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("text, a number, true, false, a list or a map")
    }

    scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_unit<E>(self) -> Result<Body, E> {
        Ok(Body::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Body, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(Body::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Body, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, node)) = map.next_entry::<Value, Node>()? {
            let key = match key {
                Value::String(key) => key,
                other => other.to_string(),
            };
            entries.push((key, node));
        }
        Ok(Body::Map(entries))
    }
}
