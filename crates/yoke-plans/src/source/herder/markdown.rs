//! A Markdown file as Herder sees it: without fenced code, comments and indented lines.
//!
//! The CommonMark parser finds the code, the headings and the links.

use crate::work::Problems;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag};
use std::ops::Range;
use yoke_core::message;
use yoke_core::rules::PLAN_MARKDOWN as RULE;

/// The tags whose content a renderer hides, or shows as other than Markdown.
const RAW_TAGS: [&str; 4] = ["pre", "script", "style", "textarea"];

/// Lines are counted from 1.
pub(super) struct Page {
    /// The source with spaces in place of what is hidden, so that offsets hold for both.
    visible: String,
    line_starts: Vec<usize>,
    pub headings: Vec<Heading>,
    /// With their backticks.
    code_spans: Vec<Range<usize>>,
}

/// A `##` heading.
pub(super) struct Heading {
    pub line: u32,
    pub name: String,
}

impl Page {
    pub(super) fn read(source: &str, problems: &mut Problems) -> Self {
        let after_line_ends = memchr::memchr_iter(b'\n', source.as_bytes()).map(|at| at + 1);
        let mut page = Self {
            visible: source.to_owned(),
            line_starts: std::iter::once(0).chain(after_line_ends).collect(),
            headings: Vec::new(),
            code_spans: Vec::new(),
        };
        let mut heading_lines = page.parse(source, problems);
        page.hide_comments(source, problems);
        if source.contains('<') {
            // To CommonMark, a tag on a line of its own hides all up to the next blank line. Herder reads on.
            heading_lines = page.parse(&page.visible.replace('<', "."), problems);
        }
        for line in page.lines() {
            let range = page.range(line..line + 1);
            if is_indented(&source[range.clone()]) {
                page.hide(range);
            }
        }
        page.code_spans
            .retain(|span| page.visible[span.start..].starts_with('`'));
        page.refuse_raw_tags(problems);
        page.refuse_false_fences(problems);
        page.headings = heading_lines
            .into_iter()
            .filter_map(|line| page.heading(line))
            .collect();
        page
    }

    pub(super) fn lines(&self) -> Range<u32> {
        1..u32::try_from(self.line_starts.len() + 1).unwrap_or(u32::MAX)
    }

    /// Empty past the end.
    pub(super) fn line(&self, line: u32) -> &str {
        self.text(line..line + 1).trim_end_matches('\n')
    }

    /// What is visible of `lines`.
    pub(super) fn text(&self, lines: Range<u32>) -> &str {
        &self.visible[self.range(lines)]
    }

    pub(super) fn start_of(&self, line: u32) -> usize {
        self.line_starts
            .get(line as usize - 1)
            .copied()
            .unwrap_or(self.visible.len())
    }

    fn range(&self, lines: Range<u32>) -> Range<usize> {
        self.start_of(lines.start)..self.start_of(lines.end)
    }

    pub(super) fn line_of(&self, offset: usize) -> u32 {
        u32::try_from(self.line_starts.partition_point(|start| *start <= offset))
            .unwrap_or(u32::MAX)
    }

    /// What the code spans that start in `lines` hold, exactly, and the line of each.
    pub(super) fn code_in(&self, lines: Range<u32>) -> impl Iterator<Item = (&str, u32)> {
        let range = self.range(lines);
        let inside = self
            .code_spans
            .iter()
            .filter(move |span| range.contains(&span.start));
        inside.map(|span| {
            (
                self.visible[span.clone()].trim_matches('`'),
                self.line_of(span.start),
            )
        })
    }

    /// `None` for a heading that is hidden, or is underlined instead of opening with `##`.
    fn heading(&self, line: u32) -> Option<Heading> {
        let text = self.line(line).trim().strip_prefix("##")?;
        // `## Name ##` closes with hashes, while those of `## C#` are part of the name.
        let unclosed = text.trim_end_matches('#');
        let name = if unclosed.ends_with(' ') {
            unclosed
        } else {
            text
        };
        Some(Heading {
            line,
            name: name.trim().to_owned(),
        })
    }

    /// Hides the fences of `text` and notes its code spans. Gives the lines of its second-level headings.
    fn parse(&mut self, text: &str, problems: &mut Problems) -> Vec<u32> {
        let mut headings = Vec::new();
        self.code_spans.clear();
        for (event, range) in Parser::new(text).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                    if !is_closed(&text[range.clone()]) {
                        let message = message!(
                            "herder-open-fence",
                            "this code fence is never closed; close it"
                        );
                        problems.add(RULE, self.line_of(range.start), message);
                    }
                    self.hide(range);
                }
                Event::Start(Tag::Heading {
                    level: HeadingLevel::H2,
                    ..
                }) => headings.push(self.line_of(range.start)),
                Event::Code(_) => self.code_spans.push(range),
                _ => {}
            }
        }
        headings
    }

    fn hide(&mut self, range: Range<usize>) {
        let spaces: String = self.visible[range.clone()]
            .bytes()
            .map(|byte| if byte == b'\n' { '\n' } else { ' ' })
            .collect();
        self.visible.replace_range(range, &spaces);
    }

    fn is_in_code(&self, offset: usize) -> bool {
        let next = self.code_spans.partition_point(|span| span.end <= offset);
        self.code_spans
            .get(next)
            .is_some_and(|span| span.start <= offset)
    }

    fn find(&self, mark: &str, from: usize) -> Option<usize> {
        Some(from + self.visible[from..].find(mark)?)
    }

    fn hide_comments(&mut self, source: &str, problems: &mut Problems) {
        let mut from = 0;
        while let Some(start) = self.find("<!--", from) {
            // Not past the dashes, since `<!-->` is a whole comment.
            from = start + "<!".len();
            let line = self.line_of(start);
            if self.is_in_code(start) || is_indented(&source[self.start_of(line)..]) {
                continue;
            }
            from = match self.find("-->", from) {
                Some(end) => end + "-->".len(),
                None => {
                    problems.add(
                        RULE,
                        line,
                        message!(
                            "herder-open-comment",
                            "this comment is never closed; end it with `-->`"
                        ),
                    );
                    self.visible.len()
                }
            };
            self.hide(start..from);
        }
    }

    fn refuse_raw_tags(&self, problems: &mut Problems) {
        for (at, _) in self.visible.match_indices('<') {
            let rest = &self.visible[at + 1..];
            let name = &rest[..rest
                .find(|c: char| !c.is_ascii_alphanumeric() && c != '-')
                .unwrap_or(rest.len())];
            if !self.is_in_code(at)
                && let Some(tag) = RAW_TAGS.iter().find(|tag| name.eq_ignore_ascii_case(tag))
            {
                let message = message!(
                    "herder-raw-tag",
                    "`<{tag}` is not allowed; put it in backticks or a fence",
                    tag
                );
                problems.add(RULE, self.line_of(at), message);
            }
        }
    }

    /// A real fence is hidden by now, so one that is left is one that the parser did not take for a fence.
    fn refuse_false_fences(&self, problems: &mut Problems) {
        for line in self.lines() {
            if let Some(rest) = self.line(line).trim_start().strip_prefix("```")
                && rest.trim_start_matches('`').contains('`')
            {
                let message = message!(
                    "herder-false-fence",
                    "this fence has a backtick after its opening; remove it, or fence with `~~~`"
                );
                problems.add(RULE, line, message);
            }
        }
    }
}

fn is_indented(line: &str) -> bool {
    line.starts_with("    ") || line.starts_with('\t')
}

fn is_closed(block: &str) -> bool {
    let block = block.trim();
    let Some(mark) = block.chars().next() else {
        return false;
    };
    let length = block.chars().take_while(|c| *c == mark).count();
    let last = block
        .rsplit_once('\n')
        .map_or("", |(_, last)| last.trim_start_matches([' ', '\t', '>']));
    last.len() >= length && last.chars().all(|c| c == mark)
}

/// Nothing but white space and emphasis.
pub(super) fn is_blank(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_whitespace() || matches!(c, '`' | '*' | '_'))
}

/// In lower case, without emphasis.
pub(super) fn plain(text: &str) -> String {
    text.replace(['`', '*', '_'], "").trim().to_lowercase()
}

/// The code, if `cell` is one code span and nothing else.
pub(super) fn only_code(cell: &str) -> Option<String> {
    let mut inline = Parser::new(cell)
        .filter(|event| !matches!(event, Event::Start(Tag::Paragraph) | Event::End(_)));
    match (inline.next(), inline.next()) {
        (Some(Event::Code(code)), None) => Some(code.trim().to_owned()),
        _ => None,
    }
}

/// Where the first link in `cell` leads.
pub(super) fn link(cell: &str) -> Option<String> {
    Parser::new(cell).find_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_in_code_or_in_a_comment_is_none() {
        let text = "## One ##\n```\n## Two\n```\n<!--\n## Three\n-->\n\n## C#\n";
        let mut problems = Problems::default();
        let page = Page::read(text, &mut problems);
        let names: Vec<_> = page
            .headings
            .iter()
            .map(|heading| heading.name.as_str())
            .collect();
        assert_eq!(names, ["One", "C#"]);
        assert!(!problems.has_errors());
    }
}
