//! Issues as planned work. They are on a forge, so whoever has a token reads them and brings them here.

mod body;
mod references;
mod standing;

pub use references::{Reference, number_in, references};
pub use standing::{Doubt, IssueVersion, Standing, standing};

use super::{BranchName, Loaded, PlanSource, Source};
use crate::work::{Class, Criterion, Progress, WorkItem, Writes};
use anyhow::Result;
use serde_json::json;
use yoke_core::change::Snapshot;
use yoke_core::domain::issue::Issue;
use yoke_core::policy::Policy;
use yoke_core::policy::security::mentions_risk;

pub(crate) struct Issues;

impl PlanSource for Issues {
    fn noun(&self) -> &'static str {
        "issue"
    }

    fn load(&self, _files: &Snapshot, _policy: &Policy) -> Result<Loaded> {
        Ok(Loaded::default())
    }

    fn is_plan_file(&self, _path: &str, _plan_dir: &str) -> bool {
        false
    }

    fn branch(&self, item: &WorkItem) -> String {
        format!("issue-{}", item.id.trim_start_matches('#'))
    }

    /// [`references`] reads that branch.
    fn read_branch<'a>(&self, _: &str, _: &'a str, _: &str) -> Option<BranchName<'a>> {
        None
    }

    /// The forge closes an issue.
    fn mark_done(&self, _files: &Snapshot, _plan_dir: &str, _ids: &[&str]) -> Result<Writes> {
        Ok(Writes::new())
    }
}

/// Whether an issue with this body says what must hold once it is done.
pub fn has_criteria(body: &str) -> bool {
    !body::Body::read(body).criteria.is_empty()
}

/// Its criteria are only text: no command in an issue is ever run.
pub fn item(issue: &Issue, policy: &Policy) -> WorkItem {
    let body = body::Body::read(&issue.body);
    let (status, progress) = match issue.open {
        true => ("open", Progress::Pending),
        false => ("closed", Progress::Done),
    };
    let mut item = WorkItem {
        id: issue.id(),
        source: Source::Issue,
        path: String::new(),
        title: issue.title.clone(),
        status: status.to_owned(),
        progress,
        criteria: Criterion::numbered(body.criteria.iter().map(String::as_str)),
        scope: body.files,
        reserved: None,
        needs: issue.blockers.clone(),
        supersedes: Vec::new(),
        risk: Class::Low,
        security: Class::Low,
        needs_red: true,
        document: json!({"id": issue.id(), "title": issue.title, "text": body.shown}),
    };
    let is_risky = item.wording().any(mentions_risk);
    item.risk = Class::high_if(is_risky);
    item.infer_security(&policy.security)
}

/// One item, with the id of the first, that asks for all that `items` do.
pub fn combined(items: &[WorkItem]) -> Option<WorkItem> {
    let mut all = items.first()?.clone();
    if items.len() == 1 {
        return Some(all);
    }
    let documents: Vec<_> = items.iter().map(|item| &item.document).collect();
    all.document = json!({"id": all.id, "title": all.title, "issues": documents});
    (all.criteria, all.scope, all.needs) = Default::default();
    for item in items {
        for criterion in &item.criteria {
            let id = format!("{}.{}", item.id, criterion.id);
            all.criteria
                .push(Criterion::new(id, criterion.text.clone()));
        }
        all.scope.extend_from_slice(&item.scope);
        all.needs.extend_from_slice(&item.needs);
        all.risk = all.risk.max(item.risk);
        all.security = all.security.max(item.security);
        if item.progress.is_finished() {
            all.status = format!("{} is closed", item.id);
            all.progress = item.progress;
        }
    }
    // The same merge closes these.
    all.needs
        .retain(|need| items.iter().all(|item| item.id != *need));
    all.needs.sort();
    all.needs.dedup();
    Some(all)
}
