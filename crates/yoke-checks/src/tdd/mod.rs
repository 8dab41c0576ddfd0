//! The test proof's verdict: red before, green after, and nothing weakened. It reads the diff and
//! the evidence, and runs nothing.

mod affected;
pub mod baseline;
pub(crate) mod causes;
mod changed_file;
mod criteria;
mod exemptions;
mod green;
mod ignored_failures;
pub mod incomplete;
mod judge;
mod kept;
mod lines;
mod parts;
mod red;
mod renames;
mod revert;
pub mod selection;
mod signatures;
mod silenced;
pub mod stack_diff;
mod test_aware;
mod test_edits;
mod untested;
mod weakened;
pub(crate) mod wording;

pub use affected::affected;
pub use criteria::verify_commands;
pub(crate) use green::shows_a_passing_test;
pub(crate) use revert::reverted_files;
pub(crate) use test_edits::only_adds_cases;
pub use wording::tally;

use crate::CheckInput;
use crate::evidence::RecordedRuns;
use anyhow::Result;
pub use lines::edits::{Edit, FileEdits};
use lines::unpinned::{self, Survivor};
use stack_diff::StackDiff;
use std::collections::{BTreeMap, HashMap};
use wording::reproduce;
use yoke_core::domain::lines::LineProof;
use yoke_core::domain::text::clip;
use yoke_core::domain::{CheckName, CheckResult, Finding, Message, Note, Outcome, Verdict, short};
use yoke_core::policy::stacks::Stack;
use yoke_core::policy::tuning::Level;

/// Past this many findings of one rule and severity, the rest are counted in one.
const MAX_ALIKE: usize = 20;

/// What the judging has found so far.
#[derive(Default)]
struct Findings {
    findings: Vec<Finding>,
    notes: Vec<Note>,
    /// The table of runs, with a row for each stack.
    rows: Vec<Vec<String>>,
    /// Why something that had to be proven was not.
    gaps: Vec<String>,
    lines: LineProof,
    /// Whether a stack could not be read, so that `lines` leaves some out.
    lacks_lines: bool,
    survivors: Vec<Survivor>,
}

pub fn check(input: &CheckInput) -> Result<Option<CheckResult>> {
    let runs = RecordedRuns::of(input)?;
    let mut out = Findings::default();
    let mut needs_runs = !verify_commands(input).is_empty();
    if let Some(evidence) = &input.evidence {
        out.gaps.extend(crate::shards::why_partial(evidence));
    }
    for stack in affected(input) {
        needs_runs = true;
        // A stack that cannot be judged must not take another's errors with it: an override
        // covers what could not be checked, and no more.
        if let Err(error) = judge_stack(input, stack, runs.as_ref(), &mut out) {
            out.gaps.push(format!("{error:#}"));
            out.lacks_lines = true;
        }
    }
    let survivors = std::mem::take(&mut out.survivors);
    unpinned::report(survivors, &input.policy.tuning, &mut out);
    if needs_runs && let Some(kind) = input.declarations.kinds.first() {
        out.note(format!("The author declares `Kind: {}`.", clip(kind, 40)));
    }
    if !input.policy.tests.stacks.is_empty() {
        out.findings
            .extend(ignored_failures::ignored_failures(input));
    }
    if let Some(evidence) = &input.evidence
        && let Some(tests) = &evidence.tests
    {
        incomplete::judge(input, tests, &mut out);
    }
    out.notes.extend(affected::notes(input));
    if let Err(error) = criteria::judge(input, runs.as_ref(), &mut out) {
        out.gaps.push(format!("{error:#}"));
    }
    if !needs_runs && out.findings.is_empty() && out.notes.is_empty() && out.gaps.is_empty() {
        return Ok(None);
    }
    Ok(Some(out.into_result(input, needs_runs)))
}

fn judge_stack(
    input: &CheckInput,
    stack: &Stack,
    runs: Option<&RecordedRuns>,
    out: &mut Findings,
) -> Result<()> {
    let suite = runs.and_then(|runs| runs.stack(stack));
    match (runs, suite) {
        (_, Some(suite)) => out.rows.push(vec![
            reproduce(&stack.folder, &stack.binding.test_command),
            tally(suite.red.as_ref()),
            tally(Some(&suite.green)),
            tally(suite.kept.as_ref()),
        ]),
        (Some(runs), None) => out.gaps.push(runs.why_unrun(stack)),
        (None, None) => {}
    }
    let stack_diff = StackDiff::of(input, stack)?;
    parts::judge(input, &stack_diff, suite, out)?;
    out.findings.extend(stack_diff.unparsed());
    out.findings.extend(weakened::changed_examples(&stack_diff));
    out.findings
        .extend(test_aware::test_aware(input, &stack_diff)?);
    Ok(())
}

impl Findings {
    fn note(&mut self, text: String) {
        self.notes.push(Note::Text { text });
    }

    fn into_result(mut self, input: &CheckInput, needs_runs: bool) -> CheckResult {
        for finding in &mut self.findings {
            keep_old_overrides(input, finding);
        }
        // Before any are joined, since each file may have severities of its own.
        let tuned = input.policy.tuning.apply(&mut self.findings);
        let mut findings = capped(distinct(std::mem::take(&mut self.findings)));
        let command = prove_command(input);
        for finding in &mut findings {
            finding.reproduce.get_or_insert_with(|| command.clone());
        }
        let outcome = self.outcome(
            Verdict::of(&findings),
            needs_runs && input.evidence.is_none(),
        );
        tracing::info!(?outcome, findings = findings.len(), "judged the test proof");
        if !self.rows.is_empty() {
            let table = Note::Table {
                title: "Test proof".into(),
                header: ["tests", "red", "green", "kept"].map(String::from).into(),
                rows: self.rows,
            };
            self.notes.insert(0, table);
        }
        CheckResult {
            findings,
            tuned: Some(tuned),
            notes: self.notes,
            lines: (!self.lacks_lines).then_some(self.lines),
            ..CheckResult::new(CheckName::TDD, outcome)
        }
    }

    /// What the outcome has no room for goes into the notes.
    fn outcome(&mut self, verdict: Verdict, lacks_evidence: bool) -> Outcome {
        let mut gaps = std::mem::take(&mut self.gaps).into_iter();
        if let Some(reason) = gaps.next() {
            for other in gaps.take(MAX_ALIKE) {
                self.note(format!("Also, {other}."));
            }
            return Outcome::CouldNotRun { reason };
        }
        if lacks_evidence {
            let reason = "no evidence; `yoke tdd prove` runs the tests".to_owned();
            if verdict == Verdict::Pass {
                return Outcome::NotRun { reason };
            }
            self.note(format!("The tests were not run: {reason}."));
        }
        Outcome::Ran { verdict }
    }
}

/// Moving a test into a folder with milder rules must not quiet what the same change does to it.
fn keep_old_overrides(input: &CheckInput, finding: &mut Finding) {
    let Some(file) = finding.subject().and_then(|path| input.change.file(path)) else {
        return;
    };
    let level = |path| {
        let level = input.policy.tuning.level(&finding.rule, Some(path));
        level.map_or(Some(finding.severity), Level::severity)
    };
    if let Some(old) = file.renamed_from()
        && level(old) > level(file.path())
    {
        finding.about = Some(old.to_owned());
    }
}

/// The command that makes this proof again.
fn prove_command(input: &CheckInput) -> String {
    let change = &input.change;
    // The policy's commit also brings the same settings, so it is the better base where it leads
    // to the same merge base.
    let base = match change.repo.merge_base(input.policy_commit, change.head) {
        Ok(Some(found)) if found == change.merge_base => input.policy_commit,
        _ => change.merge_base,
    };
    let head = if change.repo.is_work_tree(change.head) {
        "--uncommitted".to_owned()
    } else {
        format!("--head {}", short(&change.head.to_string()))
    };
    format!("yoke tdd prove --base {} {head}", short(&base.to_string()))
}

/// One finding for each id: the most severe, lest a warning stand in for an error.
fn distinct(all: Vec<Finding>) -> Vec<Finding> {
    let mut places: HashMap<String, usize> = HashMap::new();
    let mut findings: Vec<Finding> = Vec::new();
    for finding in all {
        match places.get(&finding.id) {
            Some(&place) if findings[place].severity < finding.severity => {
                findings[place] = finding;
            }
            Some(_) => {}
            None => {
                places.insert(finding.id.clone(), findings.len());
                findings.push(finding);
            }
        }
    }
    findings
}

fn capped(all: Vec<Finding>) -> Vec<Finding> {
    let mut ids_by_kind: BTreeMap<_, Vec<String>> = BTreeMap::new();
    let mut shown = Vec::new();
    for finding in all {
        let kind = (finding.rule.clone(), finding.severity);
        let ids = ids_by_kind.entry(kind).or_default();
        ids.push(finding.id.clone());
        if ids.len() <= MAX_ALIKE {
            shown.push(finding);
        }
    }
    for ((rule, severity), ids) in ids_by_kind {
        if ids.len() > MAX_ALIKE {
            let hidden = &ids[MAX_ALIKE..];
            let text = format!("There are {} more findings like those above.", hidden.len());
            let message = Message::keyed(hidden.concat(), text);
            shown.push(Finding::custom(rule, severity, message));
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;
    use yoke_core::domain::Severity;
    use yoke_core::rules;

    fn changed(key: &str, severity: Severity) -> Finding {
        Finding::new(rules::TDD_TEST_CHANGED, Message::keyed(key, "")).with_severity(severity)
    }

    #[test]
    fn a_warning_does_not_stand_in_for_an_error_of_the_same_id() {
        let twins = vec![
            changed("a", Severity::Warning),
            changed("a", Severity::Error),
        ];
        assert_eq!(distinct(twins), [changed("a", Severity::Error)]);
    }

    #[test]
    fn findings_past_the_cap_are_counted_in_one_of_their_severity() {
        let many = (0..25).map(|n| changed(&n.to_string(), Severity::Error));
        let shown = capped(many.collect());
        assert_eq!(shown.len(), MAX_ALIKE + 1);
        assert_eq!(shown[MAX_ALIKE].severity, Severity::Error);
        assert!(shown[MAX_ALIKE].message.contains("5 more"));
    }
}
