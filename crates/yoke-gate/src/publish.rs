//! Makes the forge show a decision. What is there already is not posted again.

use super::{evidence, marker};
use anyhow::Result;
use yoke_core::domain::text::{clip, one_line};
use yoke_core::domain::{
    CheckResult, Comment, Decision, GateState, Severity, Side, Verdict, digest,
};
use yoke_core::output::{markdown, summary};
use yoke_forge::{Annotation, CheckRun, Conclusion, Forge, Status, StatusState};

const VERDICT_CHECK: &str = "yoke / verdict";
/// More would cost a request for every fifty, and nobody reads them.
const MAX_ANNOTATIONS: usize = 500;

pub(crate) fn status(context: &str, decision: &Decision, url: Option<String>) -> Status {
    let state = match decision.standing {
        _ if decision.advisory || decision.standing.is_green() => StatusState::Success,
        GateState::Escalated | GateState::Bounced => StatusState::Failure,
        GateState::CouldNotRun { .. } => StatusState::Error,
        _ => StatusState::Pending,
    };
    plain_status(context, state, &summary::headline(decision), url)
}

pub(crate) fn plain_status(
    context: &str,
    state: StatusState,
    text: &str,
    url: Option<String>,
) -> Status {
    let plain: String = one_line(text)
        .chars()
        .filter(|c| *c != '`' && c.len_utf8() < 4 && !c.is_control())
        .collect();
    Status {
        context: context.to_owned(),
        state,
        description: clip(&plain, 140),
        url,
    }
}

/// The statuses on one commit, as last known.
pub(crate) struct Statuses<'a> {
    forge: &'a dyn Forge,
    commit: String,
    known: Vec<Status>,
    pub changed: bool,
}

impl<'a> Statuses<'a> {
    pub(crate) fn read(forge: &'a dyn Forge, commit: &str) -> Result<Self> {
        Ok(Self {
            known: forge.statuses(commit)?,
            ..Self::unknown(forge, commit)
        })
    }

    pub(crate) fn unknown(forge: &'a dyn Forge, commit: &str) -> Self {
        Self {
            forge,
            commit: commit.to_owned(),
            known: Vec::new(),
            changed: false,
        }
    }

    pub(crate) fn commit(&self) -> &str {
        &self.commit
    }

    fn get(&self, context: &str) -> Option<&Status> {
        self.known
            .iter()
            .rfind(|status| status.context.eq_ignore_ascii_case(context))
    }

    pub(crate) fn is_green(&self, context: &str) -> bool {
        self.get(context)
            .is_some_and(|status| status.state == StatusState::Success)
    }

    /// Unlike [`Self::is_green`], false where only advisory mode made it so.
    pub(crate) fn earned_green(&self, context: &str) -> bool {
        self.is_green(context)
            && self
                .get(context)
                .is_some_and(|status| !summary::only_advises(&status.description))
    }

    pub(crate) fn set(&mut self, status: Status) -> Result<()> {
        if self
            .get(&status.context)
            .is_none_or(|old| (old.state, &old.description) != (status.state, &status.description))
        {
            self.forge.set_status(&self.commit, &status)?;
            self.known.push(status);
            self.changed = true;
        }
        Ok(())
    }

    /// Takes back a green that no longer has a basis.
    pub(crate) fn withdraw(&mut self, context: &str, why: &str) -> Result<()> {
        if self.is_green(context) {
            self.set(plain_status(context, StatusState::Pending, why, None))
        } else {
            Ok(())
        }
    }
}

/// Posts or edits the one summary. Gives its address, and whether anything was written.
pub(crate) fn summary(
    forge: &dyn Forge,
    number: u64,
    comments: &[Comment],
    body: &str,
) -> Result<(String, bool)> {
    let Some(first) = marker::summaries(comments).next() else {
        return Ok((forge.post_comment(number, body)?.url, true));
    };
    let stale = first.body.replace("\r\n", "\n").trim() != body.trim();
    if stale {
        forge.edit_comment(first.id, body)?;
    }
    Ok((first.url.clone(), stale))
}

pub(crate) fn check_runs(forge: &dyn Forge, decision: &Decision) -> Result<()> {
    let Some(posted) = forge.check_runs(&decision.head)? else {
        return Ok(());
    };
    let sections = &decision.judgement.sections;
    // These only sum up or point elsewhere; the verdict's run shows them.
    let own = sections
        .iter()
        .filter(|section| !["council", "hold", evidence::SECTION].contains(&section.name.as_str()));
    let mut runs: Vec<_> = own
        .filter_map(|section| section_run(section, decision.advisory))
        .collect();
    // A check that ran on this commit before and does not now must not stay red or green.
    let stale = posted.iter().filter(|old| {
        old.name.starts_with("yoke / ") && old.name != VERDICT_CHECK && !old.digest.is_empty()
    });
    let stale: Vec<_> = stale
        .filter(|old| runs.iter().all(|run| run.name != old.name))
        .collect();
    runs.extend(stale.iter().map(|old| {
        run(
            &old.name,
            Some(Conclusion::Neutral),
            "Not run",
            "See `yoke / verdict`.".into(),
            Vec::new(),
        )
    }));
    runs.push(verdict_run(decision));
    for run in runs {
        match posted.iter().find(|old| old.name == run.name) {
            Some(old) if old.digest == run.digest => {}
            // Annotations can only be added to, so a finished run is replaced rather than changed.
            old => forge.put_check_run(
                &decision.head,
                old.filter(|old| !old.completed).map(|old| old.id),
                &run,
            )?,
        }
    }
    Ok(())
}

fn run(
    name: &str,
    conclusion: Option<Conclusion>,
    title: &str,
    summary: String,
    annotations: Vec<Annotation>,
) -> CheckRun {
    let title = clip(&one_line(title).replace('`', ""), 250);
    let digest = digest([&format!("{conclusion:?} {annotations:?}"), &title, &summary]);
    CheckRun {
        name: name.to_owned(),
        digest,
        conclusion,
        title,
        summary,
        annotations,
    }
}

fn verdict_run(decision: &Decision) -> CheckRun {
    let conclusion = match decision.standing {
        _ if decision.standing.is_green() => Some(Conclusion::Success),
        _ if decision.advisory => Some(Conclusion::Neutral),
        GateState::Waiting { .. } => None,
        GateState::NeedsApproval { .. } => Some(Conclusion::ActionRequired),
        _ => Some(Conclusion::Failure),
    };
    run(
        VERDICT_CHECK,
        conclusion,
        &summary::headline(decision),
        summary::comment(decision, None),
        Vec::new(),
    )
}

fn section_run(section: &CheckResult, advisory: bool) -> Option<CheckRun> {
    let conclusion = match section.verdict()? {
        Verdict::Pass => Conclusion::Success,
        _ if advisory => Conclusion::Neutral,
        _ => Conclusion::Failure,
    };
    let mut findings: Vec<_> = section
        .findings
        .iter()
        .filter(|finding| finding.stands())
        .collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let annotations = findings
        .into_iter()
        .filter(|finding| finding.severity > Severity::Info || finding.line.is_some())
        .filter_map(|finding| {
            // An annotation can only point into the head's version of a file.
            let line = finding
                .line
                .filter(|_| finding.side == Side::New && finding.commit.is_none());
            let first = line.unwrap_or(1).max(1);
            Some(Annotation {
                path: finding.path.clone()?,
                line: first,
                end_line: line.and(finding.end_line).unwrap_or(first).max(first),
                severity: finding.severity,
                title: clip(&format!("{} ({})", finding.rule, finding.id), 250),
                message: clip(&finding.message, 4000),
            })
        });
    let name = format!("yoke / {}", clip(&one_line(&section.name), 80));
    let body = markdown::body(std::slice::from_ref(section));
    Some(run(
        &name,
        Some(conclusion),
        &markdown::title(section),
        body,
        annotations.take(MAX_ANNOTATIONS).collect(),
    ))
}
