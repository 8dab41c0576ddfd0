//! The tables of a plan: acceptance (A), verification (V), toolchains (T) and dependencies.

use super::page::{Page, Row, Table, only_code, plain};
use super::plan::{ACCEPTANCE, CONDITIONS, Sections, VERIFICATION, is_safe_path};
use super::{dependencies, number};
use crate::work::problems::quoted;
use crate::work::{Criterion, Problems};
use serde::Serialize;
use std::collections::HashSet;
use std::ops::Range;

const MAX_ROWS: usize = 64;
const RESERVED: [&str; 8] = [
    "required behavior",
    "proof",
    "criteria",
    "toolchain",
    "consumes",
    "cwd",
    "prerequisites",
    "probe",
];

struct WorkKind {
    name: &'static str,
    section: &'static str,
    header: &'static [&'static str],
}

const A: WorkKind = WorkKind {
    name: "A",
    section: ACCEPTANCE,
    header: &["ID", "Required behavior", "Proof"],
};
const V: WorkKind = WorkKind {
    name: "V",
    section: VERIFICATION,
    header: &[
        "ID",
        "Phase",
        "Criteria",
        "Toolchain",
        "Command",
        "Expected",
    ],
};
const T: WorkKind = WorkKind {
    name: "T",
    section: VERIFICATION,
    header: &["ID", "Owner", "Cwd", "Prerequisites", "Probe", "Evidence"],
};
const DEPENDENCY: WorkKind = WorkKind {
    name: "dependency",
    section: CONDITIONS,
    header: &dependencies::HEADER,
};
const KINDS: [WorkKind; 4] = [A, V, T, DEPENDENCY];

#[derive(Clone, Debug, Default)]
pub(super) struct Contract {
    pub acceptance: Vec<Acceptance>,
    pub verification: Vec<Verification>,
    /// The rows of the dependency table.
    pub consumes: Vec<Row>,
    /// Where `Dependencies: none.` stands.
    pub none_line: Option<Range<usize>>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Acceptance {
    id: String,
    behavior: String,
    proof: Vec<String>,
    #[serde(skip)]
    line: u32,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Verification {
    id: String,
    phase: String,
    criteria: Vec<String>,
    command: String,
    expected: String,
    /// What the proof runs at the repository's root, for an acceptance check that is one code span.
    run: Option<String>,
    #[serde(skip)]
    line: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Toolchain {
    id: String,
    cwd: String,
}

impl WorkKind {
    fn heads(&self, table: &Table) -> bool {
        table
            .header
            .cells
            .iter()
            .map(|cell| cell.text.as_str())
            .eq(self.header.iter().copied())
    }

    fn layout(&self) -> String {
        format!("`| {} |`", self.header.join(" | "))
    }

    /// The one table of this kind, wherever it stands.
    fn only<'a>(&self, tables: &'a [Table], problems: &mut Problems) -> Option<&'a Table> {
        let mut found = tables.iter().filter(|table| self.heads(table));
        let first = found.next();
        for extra in found {
            let message = format!(
                "this is a second {} table; merge it into the first",
                self.name
            );
            problems.error("plan/table", extra.header.line, message);
        }
        first
    }

    /// The rows whose ids are well formed and new. `taken` are the ids in the context.
    fn rows<'a>(
        &self,
        table: Option<&'a Table>,
        taken: &[Toolchain],
        problems: &mut Problems,
    ) -> Vec<&'a Row> {
        let (name, mut seen, mut rows) = (self.name, HashSet::new(), Vec::new());
        for row in table.iter().flat_map(|table| &table.rows) {
            let id = &row.cells[0].text;
            let fault = if !is_row_id(name, id) {
                format!("is not an id of this table; write {name}1, {name}2 and so on")
            } else if !seen.insert(id) {
                "is there twice; give each row its own id".to_owned()
            } else if taken.iter().any(|toolchain| toolchain.id == *id) {
                "is also in CONTEXT.md; keep it in one place".to_owned()
            } else if rows.len() + taken.len() >= MAX_ROWS {
                problems.error(
                    "plan/row-id",
                    row.line,
                    format!("there are over {MAX_ROWS} {name} rows; split the plan"),
                );
                break;
            } else {
                rows.push(row);
                continue;
            };
            problems.error("plan/row-id", row.line, format!("{} {fault}", quoted(id)));
        }
        rows
    }
}

impl Contract {
    /// A criterion for each A row, and one for each acceptance check that serves none, since that
    /// must pass too.
    pub(super) fn criteria(&self) -> Vec<Criterion> {
        let criterion = |id: &str, text: &str, checks: Vec<&Verification>| Criterion {
            id: id.to_owned(),
            text: text.to_owned(),
            verify: checks
                .iter()
                .filter_map(|check| check.run.clone())
                .collect(),
            manual: (checks.iter().filter(|check| check.run.is_none()))
                .map(|check| {
                    format!(
                        "{} ({}): {}; expected: {}",
                        check.id, check.phase, check.command, check.expected
                    )
                })
                .collect(),
        };
        let proofs = |row: &Acceptance| {
            self.verification
                .iter()
                .filter(|check| row.proof.contains(&check.id))
                .collect()
        };
        let loose = self
            .verification
            .iter()
            .filter(|check| check.phase == "acceptance" && check.criteria.is_empty());
        (self
            .acceptance
            .iter()
            .map(|row| criterion(&row.id, &row.behavior, proofs(row))))
        .chain(loose.map(|check| criterion(&check.id, &check.expected, vec![check])))
        .collect()
    }

    /// Each link between the A and the V table must resolve, and be answered.
    fn check_links(&self, problems: &mut Problems) {
        let mut refuse = |line, message: String| problems.error("plan/reference", line, message);
        let check = |id: &String| self.verification.iter().find(|check| check.id == *id);
        for Acceptance {
            id, proof, line, ..
        } in &self.acceptance
        {
            for other in proof {
                match check(other) {
                    None => refuse(
                        *line,
                        format!("{id} lists {other}, which is no V row; add it or correct it"),
                    ),
                    Some(check) if !check.criteria.contains(id) => {
                        refuse(
                            check.line,
                            format!(
                                "{id} lists {other}, but not the reverse; add {id} to its Criteria"
                            ),
                        );
                    }
                    Some(_) => {}
                }
            }
            if !proof
                .iter()
                .filter_map(check)
                .any(|check| check.phase == "acceptance")
            {
                refuse(
                    *line,
                    format!("{id} has no proof in the `acceptance` phase; add one"),
                );
            }
        }
        for Verification {
            id, criteria, line, ..
        } in &self.verification
        {
            for other in criteria {
                match self.acceptance.iter().find(|row| row.id == *other) {
                    None => refuse(
                        *line,
                        format!("{id} lists {other}, which is no A row; add it or correct it"),
                    ),
                    Some(row) if !row.proof.contains(id) => {
                        refuse(
                            row.line,
                            format!(
                                "{id} lists {other}, but not the reverse; add {id} to its Proof"
                            ),
                        );
                    }
                    Some(_) => {}
                }
            }
        }
    }
}

/// `needs` is the plan's `Depends on`, if that could be read.
pub(super) fn read(
    page: &Page,
    sections: &Sections,
    shared: &[Toolchain],
    needs: Option<&[String]>,
    problems: &mut Problems,
) -> Contract {
    let tables = page.tables(problems);
    refuse_lookalikes(&tables, &KINDS, problems);
    let [a, v, t, dependency] = KINDS.map(|kind| {
        let table = kind.only(&tables, problems);
        let (name, section) = (kind.name, kind.section);
        match (table, sections.get(section)) {
            (Some(table), Some(lines)) if !lines.contains(&table.header.line) => {
                problems.error(
                    "plan/table",
                    table.header.line,
                    format!("move the {name} table under `## {section}`"),
                );
            }
            (None, Some(lines)) if matches!(name, "A" | "V") => {
                problems.error(
                    "plan/table",
                    lines.start - 1,
                    format!("there is no {name} table; add {}", kind.layout()),
                );
            }
            _ => {}
        }
        table
    });
    let toolchains = [shared.to_vec(), toolchains(t, shared, problems)].concat();
    let acceptance = A
        .rows(a, &[], problems)
        .into_iter()
        .map(|row| acceptance(row, problems))
        .collect();
    let verification = V
        .rows(v, &[], problems)
        .into_iter()
        .map(|row| verification(row, &toolchains, problems))
        .collect();
    let consumes = dependency
        .map(|table| table.rows.clone())
        .unwrap_or_default();
    let none_line = sections
        .get(CONDITIONS)
        .and_then(|mut lines| lines.find_map(|line| dependencies::none_line(page, line)));
    let contract = Contract {
        acceptance,
        verification,
        consumes,
        none_line,
    };
    if a.is_some() && v.is_some() {
        contract.check_links(problems);
    }
    if let Some((needs, lines)) = needs.zip(sections.get(CONDITIONS)) {
        let none_at = contract
            .none_line
            .as_ref()
            .map(|range| page.line_of(range.start));
        dependencies::check(needs, dependency, none_at, lines.start - 1, problems);
    }
    contract
}

/// The toolchains that `CONTEXT.md` gives to every plan.
pub(super) fn shared(text: &str, problems: &mut Problems) -> Vec<Toolchain> {
    let tables = Page::read(text, problems).tables(problems);
    refuse_lookalikes(&tables, &[T], problems);
    let table = T.only(&tables, problems);
    toolchains(table, &[], problems)
}

/// A table that is nearly one of the contract's would be ignored, and its rows with it.
fn refuse_lookalikes(tables: &[Table], allowed: &[WorkKind], problems: &mut Problems) {
    for table in tables
        .iter()
        .filter(|table| !allowed.iter().any(|kind| kind.heads(table)))
    {
        let names: Vec<_> = table
            .header
            .cells
            .iter()
            .map(|cell| plain(&cell.text))
            .collect();
        let opens_with_id = |row: &Row| {
            matches!(
                row.cells[0].text.as_bytes(),
                [b'A' | b'V' | b'T', b'0'..=b'9', ..]
            )
        };
        if names.iter().any(|name| RESERVED.contains(&name.as_str()))
            || table.rows.iter().any(opens_with_id)
        {
            let likeness = |kind: &&WorkKind| {
                kind.header
                    .iter()
                    .filter(|column| names.contains(&plain(column)))
                    .count()
            };
            let layout = allowed
                .iter()
                .rev()
                .max_by_key(likeness)
                .map(WorkKind::layout)
                .unwrap_or_default();
            let message = format!(
                "this table has a reserved column or id; head it exactly {layout}, or rename them"
            );
            problems.error("plan/table", table.header.line, message);
        }
    }
}

fn toolchains(
    table: Option<&Table>,
    shared: &[Toolchain],
    problems: &mut Problems,
) -> Vec<Toolchain> {
    let rows = T.rows(table, shared, problems);
    let toolchain = |row: &Row| {
        let (id, cwd) = (&row.cells[0].text, row.cells[2].text.trim_matches('`'));
        if cwd != "." && !is_safe_path(cwd) {
            let message = format!(
                "the Cwd of {id} is {}; write `.`, or a folder below the root",
                quoted(cwd)
            );
            problems.error("plan/toolchain", row.line, message);
        }
        Toolchain {
            id: id.clone(),
            cwd: cwd.to_owned(),
        }
    };
    rows.into_iter().map(toolchain).collect()
}

fn acceptance(row: &Row, problems: &mut Problems) -> Acceptance {
    let [id, behavior] = std::array::from_fn(|at| row.cells[at].text.clone());
    Acceptance {
        id,
        behavior,
        proof: row_ids("V", row, problems),
        line: row.line,
    }
}

fn verification(row: &Row, toolchains: &[Toolchain], problems: &mut Problems) -> Verification {
    let [id, phase, criteria, toolchain, command, expected] =
        std::array::from_fn(|at| row.cells[at].text.clone());
    if !["development", "acceptance", "final"].contains(&phase.as_str()) {
        let message = format!(
            "the Phase of {id} is {}; write development, acceptance or final",
            quoted(&phase)
        );
        problems.error("plan/phase", row.line, message);
    }
    let cwd = toolchains
        .iter()
        .find(|known| known.id == toolchain)
        .map(|known| known.cwd.as_str());
    if cwd.is_none() {
        let message = format!(
            "the Toolchain of {id} is {}; name one T row of this plan or CONTEXT.md",
            quoted(&toolchain)
        );
        problems.error("plan/toolchain", row.line, message);
    }
    let run = (phase == "acceptance")
        .then(|| only_code(&command))
        .flatten()
        .and_then(|code| match cwd? {
            "." => Some(code),
            cwd => Some(format!(
                "cd {} || exit; {code}",
                shlex::try_quote(&format!("./{cwd}")).ok()?
            )),
        });
    let criteria = if criteria == "none" {
        Vec::new()
    } else {
        row_ids("A", row, problems)
    };
    Verification {
        id,
        phase,
        criteria,
        command,
        expected,
        run,
        line: row.line,
    }
}

/// The ids in a row's third cell, which is Proof in an A row and Criteria in a V row.
fn row_ids(letter: &str, row: &Row, problems: &mut Problems) -> Vec<String> {
    let (own, cell) = (&row.cells[0].text, &row.cells[2].text);
    let mut seen = HashSet::new();
    let ids = cell
        .split(',')
        .map(str::trim)
        .filter(|id| is_row_id(letter, id) && seen.insert(*id));
    let ids: Vec<_> = ids.take(MAX_ROWS).map(str::to_owned).collect();
    if ids.len() != cell.split(',').count() {
        let message = format!(
            "{own} lists {}; write distinct {letter} ids with commas",
            quoted(cell)
        );
        problems.error("plan/reference", row.line, message);
    }
    ids
}

fn is_row_id(letter: &str, id: &str) -> bool {
    id.strip_prefix(letter)
        .is_some_and(|digits| !digits.starts_with('0') && number(digits).is_some())
}
