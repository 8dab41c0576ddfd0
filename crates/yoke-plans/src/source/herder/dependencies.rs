//! What a plan says it takes from the plans before it: a row for each, or one line for none.

use super::number;
use super::page::{Page, Table};
use crate::work::Problems;
use crate::work::problems::quoted;
use std::collections::HashSet;
use std::ops::Range;

pub(super) const HEADER: [&str; 2] = ["Plan", "Consumes"];
const NONE_LINE: &str = "Dependencies: none.";

/// The none line stands alone, or right after a marker.
pub(super) fn none_line(page: &Page, line: u32) -> Option<Range<usize>> {
    let before = page.line(line).trim_end().strip_suffix(NONE_LINE)?;
    let marker = before.trim().trim_end_matches(':');
    let start = page.range(line..line).start + before.len();
    (marker.is_empty() || (marker.starts_with("**") && marker.ends_with("**")))
        .then(|| start..start + NONE_LINE.len())
}

/// `none_at` is the line of the none line, and `heading` that of the section.
pub(super) fn check(
    needs: &[String],
    table: Option<&Table>,
    none_at: Option<u32>,
    heading: u32,
    problems: &mut Problems,
) {
    let mut refuse = |line, message: String| problems.error("plan/consumes", line, message);
    match (needs.is_empty(), table, none_at) {
        (true, Some(table), _) => {
            return refuse(
                table.header.line,
                format!("the plan depends on nothing; replace this table with `{NONE_LINE}`"),
            );
        }
        (true, None, None) => refuse(
            heading,
            format!("the plan depends on nothing; say so with the line `{NONE_LINE}`"),
        ),
        (false, _, Some(line)) => refuse(
            line,
            format!("the plan has dependencies; remove `{NONE_LINE}`"),
        ),
        _ => {}
    }
    let mut left: HashSet<_> = needs.iter().collect();
    for row in table.iter().flat_map(|table| &table.rows) {
        let cell = &row.cells[0].text;
        if !number(cell).is_some_and(|id| left.remove(&id)) {
            refuse(
                row.line,
                format!(
                    "{} is repeated, or is not in `Depends on`; keep one row for each",
                    quoted(cell)
                ),
            );
        }
    }
    for need in needs.iter().filter(|need| left.contains(need)) {
        let message = format!(
            "nothing says what it takes from {need}; add a row to a `| {} |` table",
            HEADER.join(" | ")
        );
        refuse(table.map_or(heading, |table| table.header.line), message);
    }
}
