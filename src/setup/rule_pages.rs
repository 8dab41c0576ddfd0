//! The manual's pages of rules, built into the binary.

use yoke_core::rules;

macro_rules! pages {
    ($($page:literal),+ $(,)?) => {
        &[$(($page, include_str!(concat!("../../docs/", $page)))),+]
    };
}

/// By their paths under `docs/`, as the table of rules has them.
const PAGES: &[(&str, &str)] = pages![
    "preflight.md",
    "rules/cloverleaf.md",
    "rules/doctor.md",
    "rules/hold.md",
    "rules/plan.md",
    "rules/policy.md",
    "rules/prd.md",
    "rules/qa.md",
    "rules/review.md",
    "rules/scope.md",
    "rules/secret.md",
    "rules/shortcut.md",
    "rules/tdd.md",
    "rules/ui.md",
    "rules/work.md",
];

/// A rule's row in its page: each column's heading, with its Markdown. The first, which has the name,
/// is left out.
pub(crate) fn row(rule: &str) -> Option<Vec<(String, String)>> {
    let page = rules::page(rule)?;
    let (_, text) = PAGES.iter().find(|(name, _)| *name == page)?;
    let quoted = format!("`{rule}`");
    let mut headings = Vec::new();
    let mut above: Vec<String> = Vec::new();
    for line in text.lines() {
        let mut cells = cells(line);
        if cells.is_empty() || headings.is_empty() {
            headings = cells;
            continue;
        }
        for (cell, earlier) in cells.iter_mut().zip(&above) {
            if cell.trim_end_matches('.').eq_ignore_ascii_case("the same") {
                cell.clone_from(earlier);
            }
        }
        if cells[0].contains(&quoted) {
            return Some(headings.into_iter().zip(cells).skip(1).collect());
        }
        above = cells;
    }
    None
}

/// Empty for a line that is no row of a table.
fn cells(line: &str) -> Vec<String> {
    let Some(inside) = line.strip_prefix("| ").and_then(|it| it.strip_suffix(" |")) else {
        // The rule under the headings belongs to the table.
        return Vec::from_iter(line.starts_with("|-").then(String::new));
    };
    let cells = inside.split(" | ");
    cells.map(|cell| cell.replace("\\|", "|")).collect()
}
