//! The table that puts each criterion beside its evidence.

mod naming;

use crate::CheckInput;
use crate::evidence::RecordedRuns;
use anyhow::Result;
use yoke_core::domain::council::{Met, Role};
use yoke_core::domain::tdd::Test;
use yoke_core::domain::{CheckName, CheckResult, Note};
use yoke_plans::work::{Criterion, some_of};

/// The title of the reviewer's own table. Its columns are an id, a text, an answer and a reason.
pub const JUDGEMENTS: &str = "Acceptance criteria";
const HEADER: [&str; 3] = ["Id", "Criterion", "Evidence"];
const OPEN: &str = "for the approver";

/// `None` if the change is judged by no criteria.
pub(crate) fn table(input: &CheckInput) -> Result<Option<Note>> {
    let Some(item) = input.judged_by().filter(|item| !item.criteria.is_empty()) else {
        return Ok(None);
    };
    let mut tests = vec![Vec::new(); item.criteria.len()];
    let names = naming::Names::of(&item.criteria);
    for test in red_tests(input)? {
        for position in names.named_by(&test.name) {
            tests[position].push(format!("`{}`", test.id()));
        }
    }
    let mut rows = Vec::new();
    for (criterion, tests) in item.criteria.iter().zip(tests) {
        let evidence = evidence(criterion, &tests);
        rows.push(vec![criterion.id.clone(), criterion.text.clone(), evidence]);
    }
    let whose = match input.item() {
        Some(_) => "",
        None => ", the author's own plan,",
    };
    let title = match &input.binding.issues[..] {
        [] | [_] => format!("What {}{whose} asks for", item.id),
        several => format!("What {} ask for", some_of(several)),
    };
    Ok(Some(Note::Table {
        title,
        header: HEADER.map(String::from).into(),
        rows,
    }))
}

fn red_tests(input: &CheckInput) -> Result<Vec<&Test>> {
    let mut tests = Vec::new();
    if let Some(runs) = RecordedRuns::of(input)? {
        for stack in crate::tdd::affected(input) {
            if let Some(suite) = runs.stack(stack).filter(|suite| suite.red.is_some()) {
                tests.extend(suite.red_tests());
            }
        }
    }
    Ok(tests)
}

fn evidence(criterion: &Criterion, tests: &[String]) -> String {
    if !tests.is_empty() {
        format!("red, then green: {}", some_of(tests))
    } else if criterion.verify.is_empty() {
        OPEN.to_owned()
    } else {
        "see its commands in the proof".to_owned()
    }
}

/// Moves the reviewer's answers from its own table into that of the criteria.
pub fn add_judgements(results: &mut [CheckResult]) {
    let work = results.iter().position(|it| it.name == CheckName::WORK);
    let reviewer = results
        .iter()
        .position(|it| it.role == Some(Role::Reviewer));
    let (Some(work), Some(reviewer)) = (work, reviewer) else {
        return;
    };
    let Ok([work, reviewer]) = results.get_disjoint_mut([work, reviewer]) else {
        return;
    };
    let Some(rows) = work.notes.iter_mut().find_map(own_rows) else {
        return;
    };
    let is_judgements =
        |note: &mut Note| matches!(note, Note::Table { title, .. } if title == JUDGEMENTS);
    for note in reviewer.notes.extract_if(.., is_judgements) {
        if let Note::Table { rows: answers, .. } = note {
            for answer in &answers {
                add_answer(rows, answer);
            }
        }
    }
}

fn own_rows(note: &mut Note) -> Option<&mut Vec<Vec<String>>> {
    match note {
        Note::Table { header, rows, .. } if *header == HEADER => Some(rows),
        _ => None,
    }
}

fn add_answer(rows: &mut [Vec<String>], answer: &[String]) {
    let [id, _, status, reason] = answer else {
        return;
    };
    let row = rows.iter_mut().find(|row| row.first() == Some(id));
    let Some(evidence) = row.and_then(|row| row.last_mut()) else {
        return;
    };
    let said = format!("the reviewer: {status}. {reason}");
    // An answer that decides nothing leaves the criterion to the approver.
    *evidence = if evidence == OPEN && *status != Met::Unknown.to_string() {
        said
    } else {
        format!("{evidence}; {said}")
    };
    evidence.truncate(evidence.trim_end().len());
}
