//! The test proof's verdict: red before, green after, and nothing weakened. It reads the diff and
//! the evidence, and runs nothing.

mod criteria;
mod diff;
mod excuses;
mod kept;
pub mod lex;
pub mod outline;
pub mod runner_settings;
mod runs;
pub mod rust;
pub mod selection;
pub mod survey;

pub use criteria::verify_commands;

use super::CheckInput;
use anyhow::Result;
use outline::Block;
use survey::StackDiff;
use yoke_core::domain::tdd::{Reading, Run, TestEvidence};
use yoke_core::domain::text::clip;
use yoke_core::domain::{CheckResult, Finding, Note, Outcome, Verdict, short};
use yoke_core::policy::tests::{Role, Stack};

const NAME: &str = "tdd";
/// Past this many findings of one rule and severity, the rest are counted in one.
const MAX_ALIKE: usize = 20;

#[derive(Default)]
struct Findings {
    findings: Vec<Finding>,
    notes: Vec<Note>,
    /// Why something that had to be proven was not.
    gaps: Vec<String>,
}

/// The stacks whose tests this change can affect.
pub fn affected(case: &CheckInput) -> impl Iterator<Item = &Stack> {
    let tests = &case.policy.tests;
    tests.stacks.iter().filter(move |stack| {
        let owns = |path| {
            tests
                .stack_of(path)
                .is_some_and(|owner| owner.folder == stack.folder)
        };
        case.change
            .paths()
            .any(|path| stack.watches(path) || (owns(path) && stack.role(path) != Role::Inert))
    })
}

pub fn check(case: &CheckInput) -> Result<Option<CheckResult>> {
    let none = TestEvidence::default();
    let evidence = case
        .evidence
        .as_ref()
        .map(|evidence| evidence.tests.as_ref().unwrap_or(&none));
    let mut out = Findings::default();
    let mut rows = Vec::new();
    for stack in affected(case) {
        let survey = StackDiff::of(case, stack)?;
        let suite = evidence
            .and_then(|evidence| evidence.stack(&stack.folder, &stack.binding.test_command));
        if evidence.is_some() && suite.is_none() {
            out.gaps
                .push(unproven(&format!("`{}`", stack.binding.test_command)));
        }
        runs::Judge::new(case, &survey, suite).judge(&mut out);
        out.findings.extend(diff::bent_examples(&survey));
        out.findings.extend(diff::test_aware(case, &survey)?);
        rows.extend(suite.map(|suite| {
            let runs = [suite.red.as_ref(), Some(&suite.green), suite.kept.as_ref()].map(tally);
            [reproduce(&stack.folder, &stack.binding.test_command)]
                .into_iter()
                .chain(runs)
                .collect()
        }));
    }
    if !rows.is_empty() {
        let header = ["tests", "red", "green", "kept"].map(String::from).into();
        out.notes.insert(
            0,
            Note::Table {
                title: "Test proof".into(),
                header,
                rows,
            },
        );
    }
    if !case.policy.tests.stacks.is_empty() {
        out.findings.extend(diff::ignored_failures(case));
    }
    if let Some(text) = evidence.and_then(TestEvidence::incomplete_checkout) {
        out.notes.push(Note::Text { text });
    }
    criteria::judge(case, evidence, &mut out);
    let has_runs = affected(case).next().is_some() || !verify_commands(case).is_empty();
    Ok(
        (has_runs || !out.findings.is_empty() || !out.notes.is_empty())
            .then(|| section(case, out, has_runs)),
    )
}

fn section(
    case: &CheckInput,
    Findings {
        findings,
        mut notes,
        gaps,
    }: Findings,
    has_runs: bool,
) -> CheckResult {
    let mut findings = capped(findings);
    let [base, head] = [case.change.merge_base, case.change.head].map(|commit| commit.to_string());
    // The policy's commit is the base that finds the same merge base and the same settings.
    let policy = case.policy_commit.to_string();
    let same = case
        .change
        .repo
        .merge_base(case.policy_commit, case.change.head)
        .ok()
        .flatten();
    let base = if same == Some(case.change.merge_base) {
        policy
    } else {
        base
    };
    for finding in &mut findings {
        finding.reproduce.get_or_insert_with(|| {
            format!(
                "yoke tdd prove --base {} --head {}",
                short(&base),
                short(&head)
            )
        });
    }
    let verdict = Verdict::of(&findings);
    let not_run = (has_runs && case.evidence.is_none())
        .then_some("no evidence; `yoke tdd prove` runs the tests");
    let outcome = match (gaps.into_iter().next(), not_run) {
        (Some(reason), _) => Outcome::CouldNotRun { reason },
        (None, Some(reason)) if verdict == Verdict::Pass => Outcome::NotRun {
            reason: reason.into(),
        },
        (None, reason) => {
            notes.extend(reason.map(|reason| Note::Text {
                text: format!("The tests were not run: {reason}."),
            }));
            Outcome::Ran { verdict }
        }
    };
    CheckResult {
        findings,
        notes,
        ..CheckResult::new(NAME, outcome)
    }
}

fn capped(all: Vec<Finding>) -> Vec<Finding> {
    let mut seen = std::collections::HashSet::new();
    let mut alike: std::collections::BTreeMap<_, Vec<String>> = Default::default();
    let mut shown = Vec::new();
    for finding in all
        .into_iter()
        .filter(|finding| seen.insert(finding.id.clone()))
    {
        let ids = alike
            .entry((finding.rule.clone(), finding.severity))
            .or_default();
        ids.push(finding.id.clone());
        shown.extend((ids.len() <= MAX_ALIKE).then_some(finding));
    }
    for ((rule, severity), ids) in alike.into_iter().filter(|(_, ids)| ids.len() > MAX_ALIKE) {
        let message = format!(
            "There are {} more findings like those above.",
            ids.len() - MAX_ALIKE
        );
        shown.push(Finding::old(rule, severity, message).keyed(ids[MAX_ALIKE..].concat()));
    }
    shown
}

/// The reason for a run that the evidence should hold and does not.
pub(super) fn unproven(what: &str) -> String {
    format!(
        "the evidence leaves out {what}; run the prove job again, with the same release of Yoke as the gate"
    )
}

/// `command` as one would type it at the repository's root.
pub(super) fn reproduce(folder: &str, command: &str) -> String {
    match shlex::try_quote(folder) {
        Ok(quoted) if !folder.is_empty() => format!("cd {quoted} && {command}"),
        _ => command.to_owned(),
    }
}

/// "3 passed, 1 failed".
pub fn tally(run: Option<&Run>) -> String {
    let Some(run) = run else {
        return "not needed".into();
    };
    let counts = [
        (run.failed, "failed"),
        (run.passed, "passed"),
        (run.skipped, "skipped"),
    ];
    let counted: Vec<_> = counts
        .iter()
        .filter(|(n, _)| *n > 0)
        .map(|(n, word)| format!("{n} {word}"))
        .collect();
    match run.reading {
        Reading::ExitStatus => run.exit.to_string(),
        Reading::Unfinished => format!("unfinished, {}", run.exit),
        Reading::ByTest if counted.is_empty() => "no tests".into(),
        Reading::ByTest => counted.join(", "),
    }
}

fn old_and_new(old: Option<&Block>, new: Option<&Block>) -> String {
    let shown =
        |block: Option<&Block>| block.map_or("(gone)".into(), |block| clip(&block.text, 1200));
    format!("old:\n{}\nnew:\n{}", shown(old), shown(new))
}
