//! An item in words, for people.

use super::{Item, ItemKind, MERGED_MARK, NO_RFC, SECURITY_VERDICT};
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
    ("security verdict", SECURITY_VERDICT),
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
    /// To show. A plan has none of its own.
    pub fn title(&self) -> String {
        match self.kind {
            ItemKind::Plan => format!(
                "{} for {}",
                count(self.nodes().count(), "task"),
                self.rfc().unwrap_or_default()
            ),
            _ => self.fields().title().unwrap_or_default().to_owned(),
        }
    }

    /// Its fields as labelled lines.
    pub fn outline(&self) -> Vec<(&'static str, String)> {
        let fields = self.fields();
        let mut shown = FIELDS.to_vec();
        // A spike's title is usually its question.
        if fields.text("/question") != fields.title() {
            shown.push(("question", "/question"));
        }
        shown.push(("scope", "/scope/files_touched"));

        let mut lines = Vec::new();
        for (label, pointer) in shown {
            for text in fields
                .text(pointer)
                .into_iter()
                .chain(fields.texts(pointer))
            {
                let is_placeholder = label == "rfc" && text.ends_with(NO_RFC);
                if !is_placeholder {
                    lines.push((label, text.to_owned()));
                }
            }
        }
        for link in fields.relationships() {
            let relation = link.relation.to_string().replace('_', " ");
            lines.push(("related", format!("{relation} {}", link.target)));
        }
        for task in fields.tasks() {
            lines.push((
                "tasks",
                format!(
                    "{} {}",
                    task.id().unwrap_or_default(),
                    task.title().unwrap_or_default()
                ),
            ));
        }
        for edge in fields.edges() {
            lines.push(("order", format!("{} → {}", edge.first, edge.then)));
        }
        lines
    }
}
