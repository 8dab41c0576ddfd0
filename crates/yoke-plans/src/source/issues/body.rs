//! The criteria and the files in an issue's body, as people type it and as issue forms write it.

use crate::source::outline::{self, Block, Kind, plain};
use lazy_regex::{Regex, regex, regex_is_match};
use yoke_core::domain::declarations::MAX_TEXT;

pub(super) struct Body {
    pub criteria: Vec<String>,
    pub files: Vec<String>,
    /// Without its comments, which whoever vouches for it does not see.
    pub shown: String,
}

impl Body {
    pub(super) fn read(body: &str) -> Self {
        let body = &body[..body.floor_char_boundary(MAX_TEXT)];
        let text = body.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        // A form's field may ask to be rendered as code.
        let rendered = regex!(r"(?ims)^(### (?:files|acceptance criteria)\s*\n)```\w*\n(.*?)\n```");
        let blocks = outline::blocks(&rendered.replace_all(&text, "${1}${2}"));

        let files_title = regex!(r"(?i)^\W*(affected )?files( to \w+| affected| touched)?\W*$");
        let listed = section(&blocks, files_title);
        let files = listed
            .iter()
            .flat_map(|block| entries(&block.text))
            .collect();
        let shown = regex!(r"(?s)<!--.*?-->").replace_all(&text, "");
        Self {
            criteria: criteria(&outline::flattened(blocks)),
            files,
            shown: shown.into_owned(),
        }
    }
}

fn criteria(blocks: &[Block]) -> Vec<String> {
    let mut found = section(
        blocks,
        regex!(r"(?i)^\W*acceptance criteria\W*(\(.*\))?\W*$"),
    );
    // Beside a list, other lines only introduce it.
    if found.iter().any(|block| block.item().is_some()) {
        found.retain(|block| block.item().is_some());
    }
    if found.is_empty() {
        // "I have searched for duplicates" is a form's question to the reporter.
        let is_task = |block: &&Block| {
            block.checkbox().is_some() && !regex_is_match!(r"^I\b[ '’]", &block.text)
        };
        found = blocks.iter().filter(is_task).collect();
    }
    let texts = found.iter().map(|block| plain(&block.text));
    texts.filter(|text| !text.is_empty()).collect()
}

/// The lines and items under each heading or label that matches `title`.
fn section<'a>(blocks: &'a [Block], title: &Regex) -> Vec<&'a Block> {
    let mut found = Vec::new();
    let mut open_level = None;
    for block in blocks {
        let level = match block.kind {
            Kind::Heading { level } => Some(level),
            Kind::Text if title.is_match(&block.text) || is_label(&block.text) => Some(usize::MAX),
            _ => None,
        };
        match level {
            Some(level) if title.is_match(&block.text) => open_level = Some(level),
            Some(level) => open_level = open_level.filter(|open| *open < level),
            None if open_level.is_some() && !is_filler(&block.text) => found.push(block),
            None => {}
        }
    }
    found
}

/// `**Notes**` or `Notes:`, on a line of its own.
fn is_label(text: &str) -> bool {
    regex_is_match!(r"^(\*\*[^*]+\*\*:?|[\w ]{1,30}:)$", text)
}

/// A rule, or what stands in a field that was left empty.
fn is_filler(text: &str) -> bool {
    regex_is_match!(r"(?i)^([-=*_ ]*|_No response_|none\.?|n/a|tbd)$", text)
}

/// The paths of one line: those in backticks, or else the word that opens each part between commas.
fn entries(line: &str) -> Vec<String> {
    let spans = regex!(r"`([^`]+)`").captures_iter(line);
    let quoted: Vec<_> = spans.map(|span| span[1].trim().to_owned()).collect();
    if !quoted.is_empty() {
        return quoted;
    }
    let mut paths = Vec::new();
    for (position, part) in line.split(", ").enumerate() {
        let word = part.split_whitespace().next().unwrap_or_default();
        let word = word.trim_end_matches([':', ',', '.']);
        if word.contains(['/', '.', '*']) || (position == 0 && word == line) {
            paths.push(word.to_owned());
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_issue_and_a_form_give_their_criteria_and_files() {
        for body in [
            "Why.\r\n\r\n## Acceptance criteria\r\nAll of:\r\n- [ ] It adds\r\n- It **lists**\r\n<!--\r\n- Hidden\r\n-->\r\n## Files\r\n- `a b.rs` (new)\r\n- src/: all of it\r\n## Notes\r\n- [ ] Later",
            "### Acceptance Criteria\n\nIt adds\nIt lists\n\n### Files\n\n```text\n`a b.rs`\nsrc/\n```\n\n### Terms\n\n- [x] Agreed",
            "**Acceptance criteria:**\n1. It adds\n2. It lists\n\n**Files**\n`a b.rs`, `src/`\n\nNotes:\nsee.this",
            "### Acceptance criteria\n\n_No response_\n\n### Work\n- [ ] It adds\n  - [x] It lists\n- [x] I have searched\n\nFiles\n---\n- `a b.rs`\n- src/",
        ] {
            let read = Body::read(body);
            assert_eq!(read.criteria, ["It adds", "It lists"], "{body}");
            assert_eq!(read.files, ["a b.rs", "src/"], "{body}");
        }
        let empty = Body::read("### Files\n\n_No response_\n\n```\n- [ ] code\n```");
        assert!(empty.criteria.is_empty() && empty.files.is_empty());
    }
}
