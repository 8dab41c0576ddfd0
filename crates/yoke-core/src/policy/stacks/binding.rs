//! ForgePlan's `stack.json`, which binds a stack to its commands and patterns.

use crate::input;
use serde::{Deserialize, Serialize};

/// Where `stack.json` is, from the repository's root.
pub fn binding_path() -> String {
    let moved = input::variable_value("FORGEPLAN_TDD_DIR")
        .and_then(|folder| super::inside_repository(&folder).ok());
    format!(
        "{}/stack.json",
        moved
            .filter(|folder| !folder.is_empty())
            .as_deref()
            .unwrap_or(".forgeplan/tdd")
    )
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Binding {
    pub language: String,
    pub test_command: String,
    pub test_file_glob: String,
    pub source_file_glob: String,
    pub red_confirm: String,
    pub lint_command: String,
}

impl Binding {
    /// Each key with its value, in the file's order.
    pub fn fields(&mut self) -> [(&'static str, &mut String); 6] {
        [
            ("language", &mut self.language),
            ("test_command", &mut self.test_command),
            ("test_file_glob", &mut self.test_file_glob),
            ("source_file_glob", &mut self.source_file_glob),
            ("red_confirm", &mut self.red_confirm),
            ("lint_command", &mut self.lint_command),
        ]
    }
}
