//! An item in words, for people.

use super::rules::NO_RFC;
use super::{Item, ItemKind, MERGED_MARK, strings};
use serde_json::Value;
use yoke_core::domain::text::count;

/// A label, and the pointer to a string or a list of strings.
const FIELDS: [(&str, &str); 18] = [
    ("status", "/status"),
    ("merged unattended", MERGED_MARK),
    ("owner", "/owner/id"),
    ("rfc", "/context/rfc/id"),
    ("rfc", "/parent_rfc/id"),
    ("parent", "/parent/id"),
    ("risk", "/risk_class"),
    ("security", "/security_class"),
    ("security verdict", "/security_review_verdict"),
    ("problem", "/problem"),
    ("solution", "/solution"),
    ("unknowns", "/unknowns"),
    ("method", "/method"),
    ("findings", "/findings"),
    ("recommendation", "/recommendation"),
    ("criteria", "/acceptance_criteria"),
    ("done when", "/definition_of_done"),
    ("out of scope", "/out_of_scope"),
];

impl Item {
    /// A plan has none of its own.
    pub fn title(&self) -> String {
        match self.kind {
            ItemKind::Plan => format!("{} for {}", count(self.nodes().count(), "task"), self.rfc()),
            _ => self.string("/title").to_owned(),
        }
    }

    /// Its fields as labelled lines.
    pub fn outline(&self) -> Vec<(&'static str, String)> {
        let mut lines = Vec::new();
        let question =
            (self.string("/question") != self.title()).then_some(("question", "/question"));
        for (label, pointer) in FIELDS
            .into_iter()
            .chain(question)
            .chain([("scope", "/scope/files_touched")])
        {
            let value = self.value.pointer(pointer).unwrap_or(&Value::Null);
            let texts = value.as_str().into_iter().chain(strings(value));
            lines.extend(
                texts
                    .filter(|text| !(label == "rfc" && text.ends_with(NO_RFC)))
                    .map(|text| (label, text.to_owned())),
            );
        }
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let related = |link: &Value| {
            format!(
                "{} {}",
                text(&link["type"]).replace('_', " "),
                text(&link["target"]["id"])
            )
        };
        lines.extend(
            self.list("/relationships")
                .iter()
                .map(|link| ("related", related(link))),
        );
        lines.extend(self.list("/tasks").iter().map(|task| {
            (
                "tasks",
                format!("{} {}", text(&task["id"]), text(&task["title"])),
            )
        }));
        lines.extend(
            self.edges()
                .map(|(first, then)| ("order", format!("{first} → {then}"))),
        );
        lines
    }
}
