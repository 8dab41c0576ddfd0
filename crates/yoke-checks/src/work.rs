//! Holds a change to the work item that it names.

use super::CheckInput;
use anyhow::Result;
use yoke_core::domain::text::{clip, nearest};
use yoke_core::domain::{CheckResult, Finding, Note, Severity};
use yoke_plans::source::herder::{self, Status};
use yoke_plans::work::{Flaw, Missing, Progress, Source, Work, WorkItem, some_of};

pub fn check(case: &CheckInput) -> Result<Option<CheckResult>> {
    let mut findings = case.binding.findings.clone();
    let only_plans = !case.change.files.is_empty() && only_plans(case);
    if !case.binding.missing.is_empty() {
        let head = Work::load(&case.change.after, &case.policy)?;
        findings.extend(
            case.binding
                .missing
                .iter()
                .filter_map(|name| missing(case, &head, name, only_plans)),
        );
    }
    findings.extend(
        case.binding
            .spoiled
            .iter()
            .map(|(id, flaw)| spoiled(id, flaw, only_plans)),
    );
    let refused = findings
        .iter()
        .any(|finding| finding.severity >= Severity::Error);
    match case.item() {
        Some(item) => {
            findings.extend(standing(&case.work, item));
            if only_plans && !item.progress.is_finished() {
                findings.extend(done_by_plans_alone(case, item)?);
            }
        }
        None if case.policy.settings.work.required && !only_plans && !refused => {
            let message = "this repository requires a work item; add a `Task: ID` line to the pull request's \
                           body, with an id from `yoke plan ready`";
            findings.push(Finding::error("work/required", message));
        }
        None => {}
    }
    findings.extend(hidden_work(case));
    // `files` is empty only when the two trees are equal: a change that cannot be listed is an error.
    if case.change.files.is_empty() {
        let message = "the change is empty: its files equal those of the merge base; commit the work, or close it";
        findings.push(Finding::warning("work/empty", message));
    }
    Ok(Some(CheckResult::ran("work", findings).with_notes(
        case.item().and_then(by_hand).into_iter().collect(),
    )))
}

/// Plans and records have to reach the base somehow, and no work item can ask for them.
pub(super) fn only_plans(case: &CheckInput) -> bool {
    let mut others = case
        .change
        .paths()
        .filter(|path| !case.work.is_plan_file(path))
        .peekable();
    others.peek().is_none() || {
        let folded = super::policy::folded(case);
        others.all(|path| folded.contains(path))
    }
}

fn missing(
    case: &CheckInput,
    head: &Work,
    Missing { id, place }: &Missing,
    only_plans: bool,
) -> Option<Finding> {
    let shown = clip(id, 80);
    if head.find(id).is_some() {
        let message = format!(
            "{shown} is defined by this change and not by the base, so nothing holds the change to it and the \
             merge will not complete it; to be held to a plan, merge the plan first"
        );
        return (!only_plans).then(|| Finding::warning("work/new-item", message));
    }
    let is_planning = ["rfcs", "plans", "spikes"].iter().any(|folder| {
        let path = format!(".cloverleaf/{folder}/{}.json", id.to_uppercase());
        case.policy.source.exists(&path) || case.change.after.exists(&path)
    });
    if is_planning {
        let message = format!(
            "{shown} is an RFC, a plan or a spike, which binds no code; name one of its tasks"
        );
        return (!only_plans).then(|| Finding::warning("work/not-a-task", message));
    }
    let mut severity = Severity::Error;
    let remedy = match nearest(id, case.work.open().iter().map(|item| item.id.as_str())) {
        Some(near) => format!("did you mean {near}? `yoke plan ready` lists what can start"),
        None if !case.work.is_empty() => "correct it, or merge its plan first".to_owned(),
        None => {
            // Other trackers use `Task:` lines too, so where nothing is planned they prove no fault.
            if *place != Missing::FLAG && !case.policy.source.exists(".cloverleaf/projects") {
                severity = Severity::Info;
            }
            "the base has no plans; commit them there first".to_owned()
        }
    };
    let message = format!("`{shown}` in {place} is no work item on the base; {remedy}");
    Some(Finding::old("work/unknown", severity, message).keyed(id))
}

fn spoiled(id: &str, flaw: &Flaw, only_plans: bool) -> Finding {
    let (severity, remedy) = if only_plans {
        (Severity::Warning, "this change counts as unbound")
    } else {
        (Severity::Error, "mend it in a pull request of its own")
    };
    let message = format!(
        "the plan of {id} is broken on the base, so {remedy}: {}",
        flaw.error
    );
    Finding::old("work/invalid-plan", severity, message).keyed([id, &flaw.error.problem].concat())
}

/// Whether the item may be worked on now. An escalation is the gate's to judge.
fn standing(work: &Work, item: &WorkItem) -> Vec<Finding> {
    let WorkItem { id, status, .. } = item;
    let noun = item.source.noun();
    let heirs: Vec<_> = work
        .successors()
        .remove(id.as_str())
        .into_iter()
        .flatten()
        .map(|heir| &heir.id)
        .collect();
    let finished = match item.progress {
        Progress::Done | Progress::Rejected => Some(format!(
            "is finished ({status}); plan further work as a new {noun}"
        )),
        _ if !heirs.is_empty() => Some(format!(
            "is superseded by {}; name that in a `Task:` line",
            some_of(&heirs)
        )),
        _ => None,
    };
    if let Some(finished) = finished {
        return vec![Finding::error(
            "work/finished",
            format!("{noun} {id} {finished}"),
        )];
    }
    let mut findings = Vec::new();
    if item.progress == Progress::Blocked {
        let message = format!(
            "{noun} {id} is {status}; settle that, and let this change take it out of that status"
        );
        findings.push(Finding::warning("work/blocked", message));
    }
    let delivered = work.delivered();
    for need in item
        .needs
        .iter()
        .filter(|need| !delivered.contains(need.as_str()))
    {
        let state = match work.get(need) {
            Some(other) if other.progress == Progress::Rejected => {
                "was rejected; change the plan".to_owned()
            }
            Some(other) => format!("is not done ({}); merge that first", other.status),
            None => "is not on the base; merge its plan and its work first".to_owned(),
        };
        let message = format!("{id} depends on {need}, which {state}");
        findings.push(Finding::error("work/dependency", message).keyed(format!("{id} {need}")));
    }
    findings
}

/// "DEMO-1: widen the scope" is a natural title for an edit to a plan, and it binds the change to DEMO-1.
fn done_by_plans_alone(case: &CheckInput, item: &WorkItem) -> Result<Option<Finding>> {
    let sets_aside =
        |(id, status, _): &(String, Status, u32)| *id == item.id && status.needs_reason();
    if herder::statuses(&case.change.after, &case.work.plan_dir)?
        .iter()
        .any(sets_aside)
    {
        return Ok(None);
    }
    let message = format!(
        "the change edits only plans, yet its merge completes {0}; unless that work is done, take {0} out of the \
         title, the branch's name and any `Task:` line",
        item.id
    );
    Ok(Some(Finding::warning("work/plans-only", message)))
}

/// Work that cannot be read may own files of this change. The change that edits the file is linted instead.
fn hidden_work(case: &CheckInput) -> Option<Finding> {
    let told = |flaw: &&Flaw| {
        case.binding
            .spoiled
            .iter()
            .any(|(_, named)| named.error == flaw.error)
    };
    let mut hiding = case
        .work
        .flaws
        .iter()
        .filter(|flaw| flaw.hides && !told(flaw));
    let flaw = hiding.find(|flaw| case.change.file(&flaw.error.path).is_none())?;
    let message = format!(
        "a plan on the base cannot be read, so the files it owns are unguarded: {}",
        flaw.error
    );
    Some(Finding::warning("work/unreadable", message).keyed(&flaw.error.path))
}

/// The checks of a Herder plan that the proof does not run.
fn by_hand(item: &WorkItem) -> Option<Note> {
    let checks = item.document["verification"]
        .as_array()
        .filter(|_| item.source == Source::Herder)?;
    let cell = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let left = checks.iter().filter(|check| check["run"].is_null());
    let rows: Vec<_> = left
        .map(|check| {
            ["id", "phase", "command", "expected"]
                .map(|key| cell(&check[key]))
                .to_vec()
        })
        .collect();
    let header = ["Check", "Phase", "Command", "Expected"]
        .map(str::to_owned)
        .to_vec();
    let title = format!(
        "Checks of plan {} that Yoke does not run, left to the approver",
        item.id
    );
    (!rows.is_empty()).then_some(Note::Table {
        title,
        header,
        rows,
    })
}
