//! Reports the mutants that no test noticed.

use super::{FileLines, StackLines};
use crate::tdd::Findings;
use std::cmp::Reverse;
use yoke_core::domain::lines::LineState;
use yoke_core::domain::reach::{Mutant, MutantKind, MutantOutcome};
use yoke_core::domain::text::{clip, count};
use yoke_core::domain::{Finding, Message, digest};
use yoke_core::policy::tuning::{Level, Tuning};
use yoke_core::rules;

/// More would not be read. The lines of the others are still listed as unpinned.
const MAX_SHOWN: usize = 5;
/// Of each side of a mutant's diff.
const MAX_DIFF_LINES: usize = 6;

pub(in crate::tdd) struct Survivor {
    /// The lower, the more it tells.
    rank: u8,
    finding: Finding,
}

pub(in crate::tdd) fn survivors(lines: &StackLines) -> Vec<Survivor> {
    let mut survivors = Vec::new();
    for file in &lines.files {
        let mut alive = file.mutants.clone();
        alive.retain(|mutant| mutant.outcome == MutantOutcome::Survived);
        let mut emptied = alive.clone();
        emptied.retain(|mutant| mutant.kind == MutantKind::EmptyFunction);
        for mutant in alive {
            // Where nothing checks a function at all, each fault in it has that one cause.
            let is_explained = emptied.iter().any(|function| is_inside(mutant, function));
            if !is_explained {
                survivors.extend(survivor(file, mutant));
            }
        }
    }
    survivors
}

/// Shows the most telling survivors of all stacks.
pub(in crate::tdd) fn report(mut survivors: Vec<Survivor>, tuning: &Tuning, out: &mut Findings) {
    // One that the team made an error must not lose its place to one that it switched off.
    survivors.sort_by_key(|survivor| {
        let level = tuning.level(&survivor.finding.rule, survivor.finding.subject());
        (Reverse(level.unwrap_or(Level::Warning)), survivor.rank)
    });
    if survivors.len() > MAX_SHOWN {
        let rest = count(survivors.len() - MAX_SHOWN, "more mutant");
        out.note(format!("The tests missed {rest}, in the lines to read."));
    }
    let shown = survivors.into_iter().take(MAX_SHOWN);
    out.findings.extend(shown.map(|survivor| survivor.finding));
}

fn is_inside(inner: &Mutant, outer: &Mutant) -> bool {
    let is_same = inner.kind == outer.kind && (inner.start, inner.end) == (outer.start, outer.end);
    !is_same && outer.start <= inner.start && inner.end <= outer.end
}

/// `None` for a mutant that leaves no changed line unpinned.
fn survivor(file: &FileLines, mutant: &Mutant) -> Option<Survivor> {
    let (rank, fault) = match mutant.kind {
        MutantKind::UndoHunk => return None,
        MutantKind::EmptyFunction => (0, "this function does nothing"),
        MutantKind::UndoFile => (1, "the change to this file is undone"),
        MutantKind::Condition => (2, "this condition is changed"),
        MutantKind::DropCall => (3, "this call is dropped"),
        MutantKind::Operator => (4, "this operator is changed"),
        MutantKind::Constant => (5, "this value is changed"),
    };
    let is_whole_file = mutant.kind == MutantKind::UndoFile;
    let mut unpinned = file.added.iter().filter(|l| l.state == LineState::Unpinned);
    let first = unpinned.find(|l| is_whole_file || (mutant.start..=mutant.end).contains(&l.number));
    let lost_lines = file.removed.iter().any(|l| l.state == LineState::Unpinned);
    if first.is_none() && !(is_whole_file && lost_lines) {
        return None;
    }

    let change = file.file.change;
    let (now, mutated): (Vec<&str>, Vec<&str>) = if is_whole_file {
        let now = change.added().map(|line| line.text.as_str());
        let before = change.removed().map(|line| line.text.as_str());
        (now.collect(), before.collect())
    } else {
        let lines = file.file.new.text.lines().take(mutant.end as usize);
        let now = lines.skip((mutant.start as usize).saturating_sub(1));
        (now.collect(), mutant.replacement.lines().collect())
    };
    let diff = side('-', &now) + &side('+', &mutated);
    let text = format!("The tests still pass if {fault}. Add an assertion that would fail.");
    let message = Message::keyed(digest([&diff]), text);
    let mut finding = Finding::new(rules::TDD_UNPINNED, message).in_file(change.path());
    finding.line = first.map(|line| line.number);
    finding.detail = Some(diff.trim_end().to_owned());
    Some(Survivor { rank, finding })
}

fn side(sign: char, lines: &[&str]) -> String {
    let mut text = String::new();
    for line in lines.iter().take(MAX_DIFF_LINES) {
        text += &format!("{sign} {}\n", clip(line, 200));
    }
    if lines.len() > MAX_DIFF_LINES {
        text += &format!("{sign} …\n");
    }
    text
}
