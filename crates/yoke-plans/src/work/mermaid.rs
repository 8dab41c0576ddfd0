//! Draws work as a Mermaid flowchart.

use super::view::graph_of;
use super::{Progress, WorkItem};
use std::collections::{BTreeSet, HashMap};
use strum::Display;
use yoke_core::domain::text::{clip, is_hidden, one_line};

/// What a change did to an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Mark {
    Added,
    Changed,
    Removed,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "lowercase")]
enum Style {
    Done,
    Stuck,
    Added,
    Changed,
    Removed,
}

impl Style {
    fn of(progress: Progress, mark: Option<Mark>) -> Option<Self> {
        match (mark, progress) {
            (Some(Mark::Added), _) => Some(Self::Added),
            (Some(Mark::Changed), _) => Some(Self::Changed),
            (Some(Mark::Removed), _) => Some(Self::Removed),
            (None, Progress::Done | Progress::Rejected) => Some(Self::Done),
            (None, Progress::Blocked | Progress::Escalated) => Some(Self::Stuck),
            (None, Progress::Pending | Progress::Active) => None,
        }
    }

    fn definition(self) -> &'static str {
        match self {
            Self::Done => "stroke:#8c959f,color:#8c959f",
            Self::Stuck => "stroke:#cf222e",
            Self::Added => "stroke:#1a7f37,stroke-width:3px",
            Self::Changed => "stroke:#bf8700,stroke-width:3px",
            Self::Removed => "stroke:#cf222e,stroke-width:3px,stroke-dasharray:4",
        }
    }
}

/// An arrow runs from an item to one that needs it.
pub fn mermaid(items: &[WorkItem], marks: &HashMap<String, Mark>) -> String {
    let mut out = String::from("flowchart LR\n");
    let mut styles = BTreeSet::new();
    for (node, item) in items.iter().enumerate() {
        let mark = marks.get(&item.id).copied();
        let state = match mark {
            Some(mark) => mark.to_string(),
            None => label(&item.status),
        };
        out += &format!(
            "  n{node}[\"{}: {} ({state})\"]",
            label(&item.id),
            label(&item.title)
        );
        if let Some(style) = Style::of(item.progress, mark) {
            out += &format!(":::{style}");
            styles.insert(style);
        }
        out.push('\n');
    }
    for (node, needs) in graph_of(items).needs.iter().enumerate() {
        for need in needs {
            out += &format!("  n{need} --> n{node}\n");
        }
    }
    for style in styles {
        out += &format!("  classDef {style} {}\n", style.definition());
    }
    out
}

/// Text that stays text in a label: whatever Mermaid, Markdown or HTML could act on is an entity.
fn label(text: &str) -> String {
    let mut label = String::new();
    for c in clip(&one_line(text), 60).chars() {
        if c.is_control() || is_hidden(c) {
            continue;
        }
        if c.is_alphanumeric() || !c.is_ascii() || " -.,/'".contains(c) {
            label.push(c);
        } else {
            label += &format!("#{};", u32::from(c));
        }
    }
    label
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_label_cannot_end_itself() {
        assert_eq!(super::label("a\"]\n<b>é"), "a#34;#93; #60;b#62;é");
    }
}
