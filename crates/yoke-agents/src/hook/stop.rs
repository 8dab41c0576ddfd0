//! Judges all of an agent's work, committed or not: before it stops, and before it commits or pushes.

use super::event::{Action, Event};
use super::told::Told;
use super::{Answer, HookAgent, Run};
use crate::feedback;
use crate::runner::Phase;
use anyhow::{Result, bail};
use yoke_core::change::Repo;
use yoke_core::domain::text::count;
use yoke_core::domain::{CheckName, Finding, Report, Severity};
use yoke_prove::Parts;

/// How often in a row an agent is sent back. Codex has no such limit of its own.
const MAX_ROUNDS: u32 = 4;
/// An agent mends these first, and then sees the rest.
const MAX_SHOWN: usize = 12;

const ADVICE: &str = "Mend the cause of each: do not weaken a test, add a suppression or change the settings. \
    `yoke check --uncommitted` shows what is left. If a finding is wrong, or you cannot mend it, say so \
    in your last message and stop; you will not be held for it again.";

pub(super) fn judge(agent: HookAgent, event: &Event, is_repeat: bool, run: &Run) -> Result<Answer> {
    let repo = Repo::discover(&event.folder)?;
    let mut told = Told::read(&repo, agent, &event.session);
    // With no round on record, nothing says what the agent has heard, and its signal is all there is.
    if is_repeat && !(1..MAX_ROUNDS).contains(&told.rounds) {
        return Ok(Answer::GoOn);
    }
    let mut input = run.input(&repo, true)?;
    if input.change.files.is_empty() && input.change.commits.is_empty() {
        return Ok(Answer::GoOn);
    }
    let mut report = Report::of(yoke_checks::run(&input, |_| true));
    if input.policy.settings.hooks.prove && run.phase != Some(Phase::Red) && report.passed() {
        input.evidence = Some(yoke_prove::prove_tests(&input, Parts::Tdd, &|_| {})?);
        report = Report::of(yoke_checks::run(&input, |_| true));
    }

    let mut findings: Vec<&Finding> = report.findings().collect();
    findings.retain(|finding| is_for_the_agent(finding, run, input.evidence.is_some()));
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let errors = findings.iter().filter(|it| blocks(it)).count();
    // A warning is worth one round. An error is worth one each time that the agent is set to work.
    findings.retain(|it| !told.findings.contains(&it.id) || (blocks(it) && !is_repeat));
    findings.truncate(MAX_SHOWN);
    if findings.is_empty() {
        if let Some((check, reason)) = report.failure() {
            bail!("{check}: {reason}");
        }
        return Ok(match errors {
            0 => Answer::GoOn,
            _ => Answer::Note(format!(
                "Yoke still finds {}; `yoke check --uncommitted` shows them.",
                count(errors, "error")
            )),
        });
    }
    told.rounds = if is_repeat { told.rounds + 1 } else { 1 };
    let ids = findings.iter().map(|finding| finding.id.clone());
    told.findings.extend(ids);
    told.save();
    Ok(Answer::SendBack(format!(
        "Yoke, this repository's required check, found this in your work. {ADVICE}\n\n{}",
        feedback::listed(&findings)
    )))
}

/// Stops a key that came by a way that the write hook does not see, while it is still private.
pub(super) fn before_git(event: &Event, run: &Run) -> Result<Answer> {
    let input = run.input(&Repo::discover(&event.folder)?, true)?;
    let report = Report::of(yoke_checks::run(&input, |name| *name == CheckName::SECRET));
    let mut leaks: Vec<&Finding> = report.findings().collect();
    // It takes a commit to rewrite the one that holds a key.
    leaks.retain(|it| blocks(it) && (event.action == Action::Push || it.commit.is_none()));
    leaks.truncate(MAX_SHOWN);
    if !leaks.is_empty() {
        return Ok(Answer::Refuse(format!(
            "Yoke refused this command, since your work holds a credential, and one that is pushed cannot be taken back. \
             Take it out, or have git ignore its file, in a step of its own. Then try again.\n\n{}",
            feedback::listed(&leaks)
        )));
    }
    match report.failure() {
        Some((_, reason)) => bail!("{reason}"),
        None => Ok(Answer::GoOn),
    }
}

fn blocks(finding: &Finding) -> bool {
    finding.severity > Severity::Warning
}

fn is_for_the_agent(finding: &Finding, run: &Run, has_run_tests: bool) -> bool {
    let family = finding.rule.split('/').next().unwrap_or_default();
    match (finding.severity, family) {
        (Severity::Info, _) => false,
        // `yoke run` binds the work, and reads the agent's declarations from its last message.
        (_, "work") if run.item.is_some() => false,
        (_, "tdd") if run.phase == Some(Phase::Red) => false,
        // These tell the approver what to read, and there is nothing in them to mend.
        (Severity::Warning, "policy") => false,
        // The old tests may well reach these lines; only a run can tell.
        (Severity::Warning, _) if finding.rule == yoke_core::rules::TDD_UNTESTED.name => {
            has_run_tests
        }
        _ => true,
    }
}
