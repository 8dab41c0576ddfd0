//! The tables of a plan: acceptance (A), verification (V), toolchains (T) and dependencies.

mod dependencies;
mod tables;

use super::body::is_safe_path;
use super::markdown::{Page, only_code};
use super::sections::{Section, Sections};
use super::table::{self, Row, Table};
use crate::work::problems::quoted;
use crate::work::{Criterion, Problems};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use strum::{Display, EnumString, VariantArray};
use tables::{MAX_ROWS, TableKind};
use yoke_core::{message, rules};

#[derive(Clone, Debug, Default)]
pub(super) struct Contract {
    pub acceptance: Vec<Acceptance>,
    pub verification: Vec<Verification>,
    /// The rows of the dependency table.
    pub consumes: Vec<Row>,
    /// The bytes of `Dependencies: none.`.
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Verification {
    pub id: String,
    pub phase: Phase,
    criteria: Vec<String>,
    pub command: String,
    pub expected: String,
    /// What the proof runs at the repository's root, for an acceptance check that is one code span.
    pub run: Option<String>,
    #[serde(skip)]
    line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum Phase {
    Development,
    Acceptance,
    Final,
    /// A fault, kept as it is written.
    #[serde(untagged)]
    #[strum(default)]
    Other(String),
}

#[derive(Clone, Debug)]
pub(super) struct Toolchain {
    id: String,
    cwd: String,
}

/// `needs` is the plan's `Depends on`, if that could be read.
pub(super) fn read(
    page: &Page,
    sections: &Sections,
    shared: &[Toolchain],
    needs: Option<&[String]>,
    problems: &mut Problems,
) -> Contract {
    let tables = table::read_all(page, problems);
    tables::refuse_lookalikes(&tables, TableKind::VARIANTS, problems);
    let acceptance = TableKind::Acceptance.find_in_section(&tables, sections, problems);
    let verification = TableKind::Verification.find_in_section(&tables, sections, problems);
    let toolchain = TableKind::Toolchain.find_in_section(&tables, sections, problems);
    let dependency = TableKind::Dependency.find_in_section(&tables, sections, problems);

    let mut contract = Contract::default();
    let toolchains = [
        shared.to_vec(),
        read_toolchains(toolchain, shared, problems),
    ]
    .concat();
    for row in TableKind::Acceptance.rows(acceptance, &[], problems) {
        contract.acceptance.push(Acceptance::read(row, problems));
    }
    for row in TableKind::Verification.rows(verification, &[], problems) {
        contract
            .verification
            .push(Verification::read(row, &toolchains, problems));
    }
    // With a table missing, every link would be reported as broken too.
    if acceptance.is_some() && verification.is_some() {
        contract.check_proofs(problems);
        contract.check_criteria(problems);
    }

    if let Some(table) = dependency {
        contract.consumes.clone_from(&table.rows);
    }
    if let Some(lines) = sections.get(Section::Conditions) {
        contract.none_line = lines
            .clone()
            .find_map(|line| dependencies::none_line(page, line));
        if let Some(needs) = needs {
            let none_at = contract
                .none_line
                .as_ref()
                .map(|range| page.line_of(range.start));
            dependencies::check(needs, dependency, none_at, lines.start - 1, problems);
        }
    }
    contract
}

/// The toolchains that `CONTEXT.md` gives to every plan.
pub(super) fn shared_toolchains(text: &str, problems: &mut Problems) -> Vec<Toolchain> {
    let tables = table::read_all(&Page::read(text, problems), problems);
    tables::refuse_lookalikes(&tables, &[TableKind::Toolchain], problems);
    let table = TableKind::Toolchain.find(&tables, problems);
    read_toolchains(table, &[], problems)
}

impl Contract {
    /// A criterion for each A row, and one for each acceptance check that serves none, since that
    /// must pass too.
    pub(super) fn criteria(&self) -> Vec<Criterion> {
        let mut criteria = Vec::new();
        for row in &self.acceptance {
            let proofs = self
                .verification
                .iter()
                .filter(|check| row.proof.contains(&check.id));
            criteria.push(criterion(&row.id, &row.behavior, proofs));
        }
        for check in &self.verification {
            if check.phase == Phase::Acceptance && check.criteria.is_empty() {
                criteria.push(criterion(&check.id, &check.expected, [check]));
            }
        }
        criteria
    }

    /// Each link from an A row must resolve and be answered, and one must be to an acceptance check.
    fn check_proofs(&self, problems: &mut Problems) {
        for Acceptance {
            id, proof, line, ..
        } in &self.acceptance
        {
            let mut is_proven = false;
            for other in proof {
                let Some(check) = self.verification.iter().find(|check| check.id == *other) else {
                    let message = message!(
                        "herder-proof-unknown",
                        "{id} lists {other}, which is no V row; add it or correct it",
                        id,
                        other
                    );
                    problems.add(rules::PLAN_REFERENCE, *line, message);
                    continue;
                };
                if !check.criteria.contains(id) {
                    let message = message!(
                        "herder-proof-unanswered",
                        "{id} lists {other}, but not the reverse; add {id} to its Criteria",
                        id,
                        other
                    );
                    problems.add(rules::PLAN_REFERENCE, check.line, message);
                }
                is_proven |= check.phase == Phase::Acceptance;
            }
            if !is_proven {
                let message = message!(
                    "herder-no-proof",
                    "{id} has no proof in the `acceptance` phase; add one",
                    id
                );
                problems.add(rules::PLAN_REFERENCE, *line, message);
            }
        }
    }

    /// Each link from a V row must resolve and be answered.
    fn check_criteria(&self, problems: &mut Problems) {
        for Verification {
            id, criteria, line, ..
        } in &self.verification
        {
            for other in criteria {
                match self.acceptance.iter().find(|row| row.id == *other) {
                    None => {
                        let message = message!(
                            "herder-criterion-unknown",
                            "{id} lists {other}, which is no A row; add it or correct it",
                            id,
                            other
                        );
                        problems.add(rules::PLAN_REFERENCE, *line, message);
                    }
                    Some(row) if !row.proof.contains(id) => {
                        let message = message!(
                            "herder-criterion-unanswered",
                            "{id} lists {other}, but not the reverse; add {id} to its Proof",
                            id,
                            other
                        );
                        problems.add(rules::PLAN_REFERENCE, row.line, message);
                    }
                    Some(_) => {}
                }
            }
        }
    }
}

fn criterion<'a>(
    id: &str,
    text: &str,
    checks: impl IntoIterator<Item = &'a Verification>,
) -> Criterion {
    let mut criterion = Criterion {
        id: id.to_owned(),
        text: text.to_owned(),
        verify: Vec::new(),
        manual: Vec::new(),
    };
    for Verification {
        id,
        phase,
        command,
        expected,
        run,
        ..
    } in checks
    {
        match run {
            Some(run) => criterion.verify.push(run.clone()),
            None => criterion
                .manual
                .push(format!("{id} ({phase}): {command}; expected: {expected}")),
        }
    }
    criterion
}

impl Acceptance {
    fn read(row: &Row, problems: &mut Problems) -> Self {
        let [id, behavior, proof] = cells(row);
        let proof = linked_ids(TableKind::Verification, &proof, row, problems);
        Self {
            id,
            behavior,
            proof,
            line: row.line,
        }
    }
}

impl Verification {
    fn read(row: &Row, toolchains: &[Toolchain], problems: &mut Problems) -> Self {
        let [id, phase, criteria, toolchain, command, expected] = cells(row);
        let phase = phase.parse().unwrap_or(Phase::Other(phase));
        if let Phase::Other(written) = &phase {
            let message = message!(
                "herder-phase",
                "the Phase of {id} is {phase}; write development, acceptance or final",
                id,
                phase = quoted(written)
            );
            problems.add(rules::PLAN_PHASE, row.line, message);
        }
        let run = match toolchains.iter().find(|known| known.id == toolchain) {
            Some(toolchain) if phase == Phase::Acceptance => toolchain.command_line(&command),
            Some(_) => None,
            None => {
                let message = message!(
                    "herder-toolchain-unknown",
                    "the Toolchain of {id} is {toolchain}; name one T row of this plan or CONTEXT.md",
                    id,
                    toolchain = quoted(&toolchain)
                );
                problems.add(rules::PLAN_TOOLCHAIN, row.line, message);
                None
            }
        };
        let criteria = if criteria == "none" {
            Vec::new()
        } else {
            linked_ids(TableKind::Acceptance, &criteria, row, problems)
        };
        Self {
            id,
            phase,
            criteria,
            command,
            expected,
            run,
            line: row.line,
        }
    }
}

impl Toolchain {
    /// What a shell at the repository's root runs for `cell`. `None` leaves the check to a person.
    fn command_line(&self, cell: &str) -> Option<String> {
        let code = only_code(cell)?;
        if self.cwd == "." {
            return Some(code);
        }
        let folder = format!("./{}", self.cwd);
        Some(format!(
            "cd {} || exit; {code}",
            shlex::try_quote(&folder).ok()?
        ))
    }
}

fn read_toolchains(
    table: Option<&Table>,
    shared: &[Toolchain],
    problems: &mut Problems,
) -> Vec<Toolchain> {
    let mut toolchains = Vec::new();
    for row in TableKind::Toolchain.rows(table, shared, problems) {
        let [id, _owner, cwd] = cells(row);
        let cwd = cwd.trim_matches('`').to_owned();
        if cwd != "." && !is_safe_path(&cwd) {
            let message = message!(
                "herder-cwd",
                "the Cwd of {id} is {cwd}; write `.`, or a folder below the root",
                id,
                cwd = quoted(&cwd)
            );
            problems.add(rules::PLAN_TOOLCHAIN, row.line, message);
        }
        toolchains.push(Toolchain { id, cwd });
    }
    toolchains
}

/// The first cells of a row, which is as wide as the header of its kind of table.
fn cells<const N: usize>(row: &Row) -> [String; N] {
    std::array::from_fn(|position| row.cells[position].text.clone())
}

/// The ids of rows of `kind` that `cell` lists.
fn linked_ids(kind: TableKind, cell: &str, row: &Row, problems: &mut Problems) -> Vec<String> {
    let mut ids: Vec<String> = Vec::new();
    for id in cell.split(',').map(str::trim) {
        if ids.len() < MAX_ROWS && kind.is_row_id(id) && ids.iter().all(|listed| listed != id) {
            ids.push(id.to_owned());
        }
    }
    if ids.len() != cell.split(',').count() {
        let message = message!(
            "herder-linked-ids",
            "{id} lists {cell}; write distinct {kind} ids with commas",
            id = row.key(),
            cell = quoted(cell),
            kind
        );
        problems.add(rules::PLAN_REFERENCE, row.line, message);
    }
    ids
}
