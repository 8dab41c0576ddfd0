//! Phrases that the findings of the proof and of the QA rules share.

use yoke_core::domain::Finding;
use yoke_core::domain::run_gap::RunGap;
use yoke_core::domain::tdd::{Reading, Run, Suite, Test};
use yoke_core::domain::text::{clip, one_line};
use yoke_lang::Block;

/// "`a::b`", or "`a::b` and 3 more".
pub(super) fn named(test: &Test) -> String {
    let name = if test.is_command() {
        test.id()
    } else {
        format!("`{}`", clip(&test.id(), 200))
    };
    if test.more == 0 {
        name
    } else {
        format!("{name} and {} more", test.more)
    }
}

pub(crate) fn with_detail(mut finding: Finding, detail: &str) -> Finding {
    let detail = detail.trim_end();
    if !detail.is_empty() {
        finding.detail = Some(clip(detail, 4000));
    }
    finding
}

/// `command` as one would type it at the repository's root.
pub(crate) fn reproduce(folder: &str, command: &str) -> String {
    match shlex::try_quote(folder) {
        Ok(quoted) if !folder.is_empty() => format!("cd {quoted} && {command}"),
        _ => command.to_owned(),
    }
}

/// "1 failed, 3 passed".
pub fn tally(run: Option<&Run>) -> String {
    let Some(run) = run else {
        return "not needed".into();
    };
    let mut counts = Vec::new();
    for (count, word) in [
        (run.failed, "failed"),
        (run.passed, "passed"),
        (run.skipped, "skipped"),
    ] {
        if count > 0 {
            counts.push(format!("{count} {word}"));
        }
    }
    match run.reading {
        Reading::ExitStatus => run.exit.to_string(),
        Reading::Unfinished => format!("unfinished, {}", run.exit),
        Reading::ByTest if counts.is_empty() => "no tests".into(),
        Reading::ByTest => counts.join(", "),
    }
}

/// A test's two versions as a diff, with three lines around each change.
pub(super) fn old_and_new(old: Option<&Block>, new: Option<&Block>) -> String {
    let [old, new] = [old, new].map(|block| match block {
        Some(block) => format!("{}\n", clip(block.text.trim_end(), 20_000)),
        None => String::new(),
    });
    let diff = similar::TextDiff::from_lines(&old, &new);
    let mut hunks = Vec::new();
    for group in diff.grouped_ops(3) {
        let mut hunk = String::new();
        for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
            hunk += &format!("{} {}", change.tag(), change.value());
        }
        hunks.push(hunk);
    }
    clip(hunks.join("  …\n").trim_end(), 2400)
}

/// Why `run` is unfinished, as a clause.
pub(super) fn why_unfinished(run: &Run, gaps: &[RunGap]) -> String {
    match gaps {
        [] => run.exit.to_string(),
        [only] => clip(&one_line(&only.to_string()), 300),
        [first, others @ ..] => {
            let first = clip(&one_line(&first.to_string()), 300);
            format!("{first}, and {} more", others.len())
        }
    }
}

/// A sentence that names the variables that `suite` ran without, with no full stop.
pub(crate) fn withheld(suite: &Suite) -> Option<String> {
    if suite.withheld.is_empty() {
        return None;
    }
    Some(format!(
        "Yoke withheld {}; if the tests need one, list it under `tdd.env` on the base",
        quoted_list(&suite.withheld, 20)
    ))
}

/// "`a`, `b` and 3 more".
pub(super) fn quoted_list(names: &[String], limit: usize) -> String {
    let mut quoted = Vec::new();
    for name in names.iter().take(limit) {
        quoted.push(format!("`{}`", clip(name, 200)));
    }
    let list = quoted.join(", ");
    if names.len() > limit {
        format!("{list} and {} more", names.len() - limit)
    } else {
        list
    }
}
