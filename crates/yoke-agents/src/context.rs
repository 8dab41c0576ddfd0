//! The pages in `.yoke/context/`, which every agent's prompt holds.

use crate::runner::prompt;
use anyhow::Result;
use std::path::Path;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::count;
use yoke_core::input;
use yoke_plans::work::CONTEXT;

pub(crate) const DECISIONS: &str = "DECISIONS.md";
pub(crate) const NO_IDEA: &str = "Say here what this project is for.";
const PAGES: [(&str, &str); 3] = [
    ("PROJECT.md", include_str!("new/PROJECT.md")),
    (
        DECISIONS,
        "# Decisions\n\nGive each decision a `##` heading, the newest last, and say why it was made.\n",
    ),
    (
        "KNOWLEDGE.md",
        "# Knowledge\n\nList the conventions and traps that the code does not show.\n",
    ),
];

/// Writes each page that is missing, and gives a line for each page.
pub fn init(root: &Path) -> Result<Vec<String>> {
    let root = root.canonicalize()?;
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let mut lines = Vec::new();
    for (page, template) in PAGES {
        let path = format!("{CONTEXT}/{page}");
        if root.join(&path).symlink_metadata().is_ok() {
            lines.push(format!("Kept {path}"));
        } else {
            let text = prompt(template, &[("name", &name), ("idea", NO_IDEA)]);
            input::write_atomic(&root.join(&path), text)?;
            lines.push(format!("Wrote {path}"));
        }
    }
    lines.push(
        "Next: fill them in and commit them; agents read them from the default branch.".into(),
    );
    Ok(lines)
}

/// Each page's size, the last decision, and how many items have left lessons.
pub fn status(root: &Path) -> Result<Vec<String>> {
    let files = Snapshot::of_folder(root);
    let mut lines = Vec::new();
    for (page, _) in PAGES {
        let Some(text) = files.text(&format!("{CONTEXT}/{page}"))? else {
            lines.push(format!("{page}: missing; `yoke context init` writes it"));
            continue;
        };
        let mut line = format!("{page}: {}", count(text.split_whitespace().count(), "word"));
        if page == DECISIONS
            && let Some(last) = text.lines().rev().find_map(|line| line.strip_prefix("## "))
        {
            line += &format!("; the last is \"{}\"", last.trim());
        }
        lines.push(line);
    }
    let lessons = files.walk(&format!("{CONTEXT}/lessons"))?;
    lines.push(format!("Lessons: from {}", count(lessons.len(), "item")));
    Ok(lines)
}
