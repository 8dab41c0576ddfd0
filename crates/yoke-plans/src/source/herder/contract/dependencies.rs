//! What a plan says it takes from the plans before it: a row for each, or one line for none.

use crate::source::herder::ids;
use crate::source::herder::markdown::Page;
use crate::source::herder::table::Table;
use crate::work::Problems;
use crate::work::problems::quoted;
use std::collections::HashSet;
use std::ops::Range;
use yoke_core::message;
use yoke_core::rules::PLAN_CONSUMES as RULE;

const NONE_LINE: &str = "Dependencies: none.";

/// The bytes of the none line, if `line` has it alone or right after a marker.
pub(super) fn none_line(page: &Page, line: u32) -> Option<Range<usize>> {
    let before = page.line(line).trim_end().strip_suffix(NONE_LINE)?;
    let marker = before.trim().trim_end_matches(':');
    let is_marker = marker.starts_with("**") && marker.ends_with("**");
    if !marker.is_empty() && !is_marker {
        return None;
    }
    let start = page.start_of(line) + before.len();
    Some(start..start + NONE_LINE.len())
}

/// `none_at` is the line of the none line, and `heading` that of the section.
pub(super) fn check(
    needs: &[String],
    table: Option<&Table>,
    none_at: Option<u32>,
    heading: u32,
    problems: &mut Problems,
) {
    if needs.is_empty() {
        if let Some(table) = table {
            let message = message!(
                "herder-consumes-needless",
                "the plan depends on nothing; replace this table with `Dependencies: none.`"
            );
            problems.add(RULE, table.header.line, message);
        } else if none_at.is_none() {
            let message = message!(
                "herder-none-line-missing",
                "the plan depends on nothing; say so with the line `Dependencies: none.`"
            );
            problems.add(RULE, heading, message);
        }
        return;
    }
    if let Some(line) = none_at {
        problems.add(
            RULE,
            line,
            message!(
                "herder-none-line-wrong",
                "the plan has dependencies; remove `Dependencies: none.`"
            ),
        );
    }
    let mut without_row: HashSet<_> = needs.iter().collect();
    for row in table.iter().flat_map(|table| &table.rows) {
        if !ids::number(row.key()).is_some_and(|id| without_row.remove(&id)) {
            let message = message!(
                "herder-consumes-extra",
                "{cell} is repeated, or is not in `Depends on`; keep one row for each",
                cell = quoted(row.key())
            );
            problems.add(RULE, row.line, message);
        }
    }
    for need in needs.iter().filter(|need| without_row.contains(need)) {
        let message = message!(
            "herder-consumes-missing",
            "nothing says what it takes from {need}; add a row to a `| Plan | Consumes |` table",
            need
        );
        problems.add(
            RULE,
            table.map_or(heading, |table| table.header.line),
            message,
        );
    }
}
