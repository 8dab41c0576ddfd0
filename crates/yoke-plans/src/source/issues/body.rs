//! The criteria and the files in an issue's body, as people type it and as issue forms write it.

use crate::source::features::paths_in;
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
        // A form's field may ask to be rendered as code, and people fence a list of paths.
        let rendered = regex!(
            r"(?ims)^((?:#+ |\*\*)?(?:(?:affected )?files(?: to \w+| affected| touched)?|acceptance criteria)[*: ]*\n\s*)```\w*\n(.*?)\n```"
        );
        let unfenced = rendered.replace_all(&text, "${1}${2}");
        let on_one_line = regex!(r"(?im)^((?:\*\*)?files:(?:\*\*)?|\*\*files\*\*:) +(\S.*)$");
        let blocks =
            outline::blocks(&on_one_line.replace_all(&unfenced, "${1}\n- ${2}\n\n**End**\n"));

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
            // `Modified:` may stand under `**Files**`, and `Notes:` ends it.
            Kind::Text if open_level.is_some() && is_subtitle(&block.text) => continue,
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

fn is_subtitle(text: &str) -> bool {
    regex_is_match!(
        r"(?i)^\W*(to )?(new|add|creat|modif|chang|edit|updat|delet|remov|source|test|doc)\w*( files)?[*:]+$",
        text
    )
}

/// A rule, or what stands in a field that was left empty.
fn is_filler(text: &str) -> bool {
    regex_is_match!(r"(?i)^([-=*_ ]*|_No response_|none\.?|n/a|tbd)$", text)
}

/// The paths of one line: those in backticks, the word that opens each part between commas, and any
/// other word that has a path's shape.
fn entries(line: &str) -> Vec<String> {
    let line = regex!(r"\[([^\]]+)\]\(\S+\)").replace_all(line, "${1}");
    let span = regex!(r"`([^`]+)`");
    let mut paths: Vec<_> = span
        .captures_iter(&line)
        .map(|it| it[1].trim().to_owned())
        .collect();
    paths.retain(|text| !text.ends_with(')'));
    let prose = span.replace_all(&line, "-");
    for part in prose.split(", ") {
        let word = part.split_whitespace().next().unwrap_or_default();
        let word = word.trim_end_matches([':', ',', '.']);
        let is_plain =
            word.contains(['/', '.', '*']) && !word.starts_with("**") || word.starts_with("**/");
        if is_plain || word == line {
            paths.push(word.to_owned());
        }
    }
    for path in paths_in(&prose) {
        if !paths.contains(&path) {
            paths.push(path);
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
        for body in [
            "## Files\n\n```\nsrc/cart.py\n```",
            "**Files**\n\nModified:\n- src/cart.py\n\nNotes:\n- see docs/a.md",
            "Files: `src/cart.py`\nIt is like docs/a.md.",
            "## Files\n- Update src/cart.py",
            "## Files\n- src/cart.py: add `total()`",
            "## Files\n- [src/cart.py](https://example.com/a/b.py)",
        ] {
            assert_eq!(Body::read(body).files, ["src/cart.py"], "{body}");
        }
        let empty = Body::read("### Files\n\n_No response_\n\n```\n- [ ] code\n```");
        assert!(empty.criteria.is_empty() && empty.files.is_empty());
    }
}
