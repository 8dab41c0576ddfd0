//! Lets `overrides` apply file by file to the findings that join a stack's source files.
//!
//! Such a finding is shown in one file and counts the lines of all. So where the files have different
//! severities, each part is judged as if it were all the source that changed.

use super::Findings;
use super::judge::Judge;
use super::stack_diff::{File, StackDiff};
use crate::CheckInput;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use yoke_core::domain::Finding;
use yoke_core::domain::tdd::Suite;
use yoke_core::rules::{self, Rule};

const JOINED: [Rule; 3] = [rules::TDD_UNTESTED, rules::TDD_NO_RED, rules::TDD_WRONG_RED];

/// Judges the stack of `diff`.
pub(super) fn judge(
    input: &CheckInput,
    diff: &StackDiff,
    suite: Option<&Suite>,
    out: &mut Findings,
) -> Result<()> {
    let start = out.findings.len();
    Judge::new(input, diff)?.judge(suite, out);
    let parts = parts(input, diff);
    if parts.len() > 1 {
        let mut whole = out.findings.split_off(start);
        whole.retain(|finding| !is_joined(finding));
        out.findings.extend(whole);
    }
    for paths in &parts {
        let mut findings = if parts.len() == 1 {
            out.findings.split_off(start)
        } else {
            judge_part(input, diff, suite, paths)?
        };
        // It may be shown at a test, whose own overrides have no say.
        if let Some(source) = paths.first() {
            for finding in findings.iter_mut().filter(|it| is_joined(it)) {
                finding.about = Some((*source).to_owned());
            }
        }
        out.findings.extend(findings);
    }
    Ok(())
}

fn judge_part(
    input: &CheckInput,
    whole: &StackDiff,
    suite: Option<&Suite>,
    paths: &BTreeSet<&str>,
) -> Result<Vec<Finding>> {
    let mut part = StackDiff::of(input, whole.stack)?;
    part.files
        .retain(|file| !changes_source(file) || paths.contains(file.change.path()));
    let mut own = Findings::default();
    Judge::new(input, &part)?.judge(suite, &mut own);
    own.findings.retain(is_joined);
    Ok(own.findings)
}

/// The paths of the changed source, parted so that each joined rule has one level in each part.
fn parts<'a>(input: &CheckInput, diff: &StackDiff<'a>) -> Vec<BTreeSet<&'a str>> {
    let mut by_levels: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
    for file in diff.files.iter().filter(|file| changes_source(file)) {
        let path = file.change.path();
        let levels = JOINED.map(|rule| input.policy.tuning.level(rule.name, Some(path)));
        by_levels.entry(levels).or_default().insert(path);
    }
    by_levels.into_values().collect()
}

fn changes_source(file: &File) -> bool {
    file.source_lines > 0
}

fn is_joined(finding: &Finding) -> bool {
    JOINED.iter().any(|rule| rule.name == finding.rule)
}
