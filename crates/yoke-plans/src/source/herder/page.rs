//! A Markdown file as Herder sees it: without fenced code, comments and indented lines.
//!
//! The CommonMark parser finds the code, the headings and the links. Table rows are split here, since
//! Herder refuses what GitHub's dialect quietly pads or cuts, and since an edit needs each cell's bytes.

use crate::work::Problems;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag};
use std::ops::Range;

const RULE: &str = "plan/markdown";
const RAW_TAGS: [&str; 4] = ["pre", "script", "style", "textarea"];

/// Lines are counted from 1.
pub(super) struct Page {
    /// The source with spaces in place of what is hidden, so that offsets hold for both.
    pub visible: String,
    starts: Vec<usize>,
    /// The `##` headings.
    pub headings: Vec<(u32, String)>,
    /// The code spans, with their backticks.
    spans: Vec<Range<usize>>,
}

#[derive(Clone, Debug)]
pub(super) struct Cell {
    /// Trimmed, with `\|` as a pipe.
    pub text: String,
    /// All the bytes between its pipes.
    pub range: Range<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Row {
    pub line: u32,
    /// Without the line's end.
    pub range: Range<usize>,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    pub header: Row,
    /// Those as wide as the header.
    pub rows: Vec<Row>,
}

impl Page {
    pub(super) fn read(source: &str, problems: &mut Problems) -> Self {
        let starts = std::iter::once(0)
            .chain(memchr::memchr_iter(b'\n', source.as_bytes()).map(|at| at + 1))
            .collect();
        let mut page = Self {
            visible: source.to_owned(),
            starts,
            headings: Vec::new(),
            spans: Vec::new(),
        };
        let mut headings = page.parse(source, problems);
        page.hide_comments(source, problems);
        if source.contains('<') {
            // To CommonMark, a tag on a line of its own hides all up to the next blank line. Herder reads on.
            headings = page.parse(&page.visible.replace('<', "."), problems);
        }
        for line in page.lines() {
            let range = page.range(line..line + 1);
            if is_indented(&source[range.clone()]) {
                page.hide(range);
            }
        }
        page.spans
            .retain(|span| page.visible[span.start..].starts_with('`'));
        page.refuse_markup(problems);
        let title = |line: u32| {
            let text = page.line(line).trim().strip_prefix("##")?;
            let unclosed = text.trim_end_matches('#');
            Some((
                line,
                if unclosed.ends_with(' ') {
                    unclosed
                } else {
                    text
                }
                .trim()
                .to_owned(),
            ))
        };
        page.headings = headings.into_iter().filter_map(title).collect();
        page
    }

    pub(super) fn lines(&self) -> Range<u32> {
        1..u32::try_from(self.starts.len() + 1).unwrap_or(u32::MAX)
    }

    pub(super) fn line(&self, line: u32) -> &str {
        self.visible[self.range(line..line + 1)].trim_end_matches('\n')
    }

    /// The bytes of `lines`.
    pub(super) fn range(&self, lines: Range<u32>) -> Range<usize> {
        let start = |line: u32| {
            self.starts
                .get(line as usize - 1)
                .copied()
                .unwrap_or(self.visible.len())
        };
        start(lines.start)..start(lines.end)
    }

    pub(super) fn line_of(&self, offset: usize) -> u32 {
        u32::try_from(self.starts.partition_point(|start| *start <= offset)).unwrap_or(u32::MAX)
    }

    /// What the code spans that start in `range` hold, exactly, and their lines.
    pub(super) fn spans_in(&self, range: Range<usize>) -> impl Iterator<Item = (&str, u32)> {
        let inside = self
            .spans
            .iter()
            .filter(move |span| range.contains(&span.start));
        inside.map(|span| {
            (
                self.visible[span.clone()].trim_matches('`'),
                self.line_of(span.start),
            )
        })
    }

    /// The cells of a line that has a pipe. With `escapes`, `\|` splits nothing.
    pub(super) fn row(&self, line: u32, escapes: bool) -> Option<Row> {
        let (text, start) = (self.line(line), self.range(line..line).start);
        let pipes = memchr::memchr_iter(b'|', text.as_bytes())
            .filter(|at| !escapes || !text[..*at].ends_with('\\'));
        let mut pipes = pipes.peekable();
        pipes.peek()?;
        let mut from = 0;
        let mut cells = Vec::new();
        for end in pipes.chain([text.len()]) {
            let cell = text[from..end].trim();
            if !cell.is_empty() || (from > 0 && end < text.len()) {
                cells.push(Cell {
                    text: cell.replace("\\|", "|"),
                    range: start + from..start + end,
                });
            }
            from = end + 1;
        }
        Some(Row {
            line,
            range: start..start + text.len(),
            cells,
        })
    }

    /// The row on `line`, if the line below it is a table's separator.
    pub(super) fn header(&self, line: u32, escapes: bool) -> Option<Row> {
        let is_rule = |cell: &Cell| {
            let dashes = cell.text.strip_prefix(':').unwrap_or(&cell.text);
            let dashes = dashes.strip_suffix(':').unwrap_or(dashes);
            dashes.len() >= 3 && dashes.bytes().all(|byte| byte == b'-')
        };
        let below = self
            .line(line + 1)
            .contains("---")
            .then(|| self.row(line + 1, escapes))??;
        let header = self.row(line, escapes)?;
        (!below.cells.is_empty()
            && below.cells.len() == header.cells.len()
            && below.cells.iter().all(is_rule))
        .then_some(header)
    }

    /// The tables of a plan or of the context.
    pub(super) fn tables(&self, problems: &mut Problems) -> Vec<Table> {
        let (mut tables, mut line) = (Vec::new(), 1);
        let piped = |line: u32| self.line(line).trim_start().starts_with('|');
        while self.lines().contains(&line) {
            let Some(header) = self.header(line, true) else {
                if piped(line) && (line == 1 || !piped(line - 1)) {
                    let remedy = "put it under a header and a separator of `---` cells as wide as that header";
                    problems.error(
                        "plan/table",
                        line,
                        format!("this row is in no table; {remedy}"),
                    );
                }
                line += 1;
                continue;
            };
            let mut rows: Vec<_> = (line + 2..)
                .map_while(|line| self.row(line, true))
                .collect();
            line = rows.last().map_or(line + 2, |last| last.line + 1);
            if rows.is_empty() {
                problems.error(
                    "plan/table",
                    header.line,
                    "this table has no rows; add one, or remove the table",
                );
            }
            let width = header.cells.len();
            for row in std::iter::once(&header).chain(&rows) {
                if row.cells.len() != width {
                    let remedy =
                        "match the header, and write a pipe inside a cell as `\\|`, even in code";
                    let message = format!(
                        "this row has {} cells and its header {width}; {remedy}",
                        row.cells.len()
                    );
                    problems.error("plan/table", row.line, message);
                } else if row.cells.iter().any(|cell| is_blank(&cell.text)) {
                    problems.error(
                        "plan/table",
                        row.line,
                        "this row has an empty cell; fill it, if only with `none`",
                    );
                }
            }
            rows.retain(|row| row.cells.len() == width);
            tables.push(Table { header, rows });
        }
        tables
    }

    /// Hides the fences of `text` and notes its code spans. Gives the lines of its second-level headings.
    fn parse(&mut self, text: &str, problems: &mut Problems) -> Vec<u32> {
        let mut headings = Vec::new();
        self.spans.clear();
        for (event, range) in Parser::new(text).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                    if !is_closed(&text[range.clone()]) {
                        problems.error(
                            RULE,
                            self.line_of(range.start),
                            "this code fence is never closed; close it",
                        );
                    }
                    self.hide(range);
                }
                Event::Start(Tag::Heading {
                    level: HeadingLevel::H2,
                    ..
                }) => headings.push(self.line_of(range.start)),
                Event::Code(_) => self.spans.push(range),
                _ => {}
            }
        }
        headings
    }

    fn hide(&mut self, range: Range<usize>) {
        let spaces: String = self.visible[range.clone()]
            .bytes()
            .map(|b| if b == b'\n' { '\n' } else { ' ' })
            .collect();
        self.visible.replace_range(range, &spaces);
    }

    fn in_code(&self, offset: usize) -> bool {
        self.spans
            .get(self.spans.partition_point(|span| span.end <= offset))
            .is_some_and(|span| span.start <= offset)
    }

    fn hide_comments(&mut self, source: &str, problems: &mut Problems) {
        let mut from = 0;
        while let Some(start) = self.visible[from..].find("<!--").map(|at| from + at) {
            from = start + "<!".len();
            let line_start = self.starts[self.line_of(start) as usize - 1];
            if self.in_code(start) || is_indented(&source[line_start..]) {
                continue;
            }
            let end = self.visible[from..]
                .find("-->")
                .map(|at| from + at + "-->".len());
            if end.is_none() {
                problems.error(
                    RULE,
                    self.line_of(start),
                    "this comment is never closed; end it with `-->`",
                );
            }
            from = end.unwrap_or(self.visible.len());
            self.hide(start..from);
        }
    }

    fn refuse_markup(&self, problems: &mut Problems) {
        for (at, _) in self
            .visible
            .match_indices('<')
            .filter(|(at, _)| !self.in_code(*at))
        {
            let name = self.visible[at + 1..]
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
                .next();
            if let Some(tag) = RAW_TAGS
                .iter()
                .find(|tag| name.is_some_and(|name| name.eq_ignore_ascii_case(tag)))
            {
                problems.error(
                    RULE,
                    self.line_of(at),
                    format!("`<{tag}` is not allowed; put it in backticks or a fence"),
                );
            }
        }
        // A real fence is hidden by now, so this is one that the parser did not take for a fence.
        for line in self.lines() {
            let info = self
                .line(line)
                .trim_start()
                .strip_prefix("```")
                .map(|rest| rest.trim_start_matches('`'));
            if info.is_some_and(|info| info.contains('`')) {
                problems.error(
                    RULE,
                    line,
                    "this fence has a backtick after its opening; remove it, or fence with `~~~`",
                );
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
