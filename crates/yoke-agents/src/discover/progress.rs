//! How far an RFC has come, read from the trail alone. That is why any run can resume any other.

use anyhow::{Result, bail};
use yoke_core::change::Snapshot;
use yoke_plans::source::cloverleaf::ItemStatus::{
    Abandoned, Approved, Completed, Drafting, GatePending, Pending, Planning, Rejected, Running,
    SpikeInFlight,
};
use yoke_plans::source::cloverleaf::{Decision, EVENTS, Item, ItemKind};
use yoke_plans::trail::discovery::{REVISIONS, find};
use yoke_plans::trail::listing::Listing;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DiscoveryStep {
    /// Draft or rewrite the RFC
    Research,
    /// Answer its unknowns
    Spikes,
    /// Ask a person about the RFC or the plan
    Decide,
    /// Break the approved RFC into tasks
    Breakdown,
}

pub enum Next<'a> {
    Research,
    Spike,
    Breakdown,
    Decide(&'a Item),
    /// The plan is approved, and its tasks exist.
    Planned(&'a Item),
    /// A person has ended it.
    Ended(&'a Item),
}

pub struct Progress {
    pub rfc: Item,
    pub spikes: Vec<Item>,
    /// Oldest first.
    plans: Vec<Item>,
}

/// What people asked for when they sent an item back.
#[derive(Default)]
pub(super) struct RevisionRequests {
    /// How many times it was sent back for a revision.
    pub count: u64,
    comments: Vec<String>,
}

impl Progress {
    /// Of the RFC that `id` names, or that its spike or plan belongs to.
    pub fn of(files: &Snapshot, id: &str) -> Result<Self> {
        let named = find(files, &[ItemKind::Rfc, ItemKind::Spike, ItemKind::Plan], id)?;
        let rfc = if named.kind == ItemKind::Rfc {
            named
        } else {
            let Some(id) = named.rfc() else {
                bail!("{} names no RFC; give it a `parent_rfc`", named.id)
            };
            find(files, &[ItemKind::Rfc], id)?
        };
        Ok(Self {
            spikes: items_under(files, &rfc, ItemKind::Spike)?,
            plans: items_under(files, &rfc, ItemKind::Plan)?,
            rfc,
        })
    }

    pub fn next(&self, files: &Snapshot) -> Result<Next<'_>> {
        let planned = self.plans.iter().rfind(|plan| plan.status() != Rejected);
        Ok(match (self.rfc.status(), self.undecided_plan(), planned) {
            (Rejected | Abandoned, ..) => Next::Ended(&self.rfc),
            (Drafting, ..) if is_sent_back(files, &self.rfc)? => Next::Research,
            (Drafting | SpikeInFlight | Planning, ..) if self.has_unknowns() => Next::Spike,
            (Approved, Some(plan), _) if is_sent_back(files, plan)? => Next::Breakdown,
            (Approved, Some(plan), _) => Next::Decide(plan),
            (Approved | Completed, _, Some(plan)) => Next::Planned(plan),
            (Approved, ..) => self.plans.last().map_or(Next::Breakdown, Next::Ended),
            (Completed, ..) => Next::Ended(&self.rfc),
            _ => Next::Decide(&self.rfc),
        })
    }

    pub fn has_unknowns(&self) -> bool {
        self.open_spike().is_some() || self.unasked().is_some()
    }

    pub fn open_spike(&self) -> Option<&Item> {
        self.spikes
            .iter()
            .find(|spike| matches!(spike.status(), Pending | Running))
    }

    /// The first unknown that has no spike.
    pub fn unasked(&self) -> Option<&str> {
        self.rfc
            .fields()
            .texts("/unknowns")
            .find(|question| !question.trim().is_empty() && !self.is_asked(question))
    }

    pub fn is_asked(&self, question: &str) -> bool {
        self.spikes
            .iter()
            .any(|spike| spike.fields().text("/question").map(str::trim) == Some(question.trim()))
    }

    pub fn undecided_plan(&self) -> Option<&Item> {
        self.plans
            .iter()
            .rfind(|plan| matches!(plan.status(), Drafting | GatePending))
    }

    /// The RFC or the plan that a person could decide on now.
    pub fn undecided(&self) -> Result<&Item> {
        match (self.rfc.status(), self.undecided_plan()) {
            (Drafting | SpikeInFlight | Planning | GatePending, _) => Ok(&self.rfc),
            (Approved, Some(plan)) => Ok(plan),
            (status, _) => bail!(
                "{} is {status}, and no plan under it waits for a decision",
                self.rfc.id
            ),
        }
    }

    pub fn require_approved(&self) -> Result<()> {
        match self.rfc.status() {
            Approved => Ok(()),
            status => bail!(
                "{} is {status}, and only an approved RFC is broken into tasks",
                self.rfc.id
            ),
        }
    }

    /// The RFC and what its spikes found, for an agent.
    pub fn for_agent(&self) -> String {
        let spikes = self
            .spikes
            .iter()
            .filter(|spike| spike.status() == Completed);
        let spikes: String = spikes
            .map(|spike| format!("\nA spike under it:\n\n{}", spike.text()))
            .collect();
        format!("The RFC:\n\n{}{spikes}", self.rfc.text())
    }
}

/// Oldest first.
fn items_under(files: &Snapshot, rfc: &Item, kind: ItemKind) -> Result<Vec<Item>> {
    let mut items = Item::each(files, kind)?.collect::<Result<Vec<_>, _>>()?;
    items.retain(|item| item.rfc() == Some(&rfc.id));
    // The length comes first, so that 1000 follows 999.
    items.sort_by_key(|item| (item.id.len(), item.id.clone()));
    Ok(items)
}

/// Whether a person has asked for a revision that no agent has made yet.
fn is_sent_back(files: &Snapshot, item: &Item) -> Result<bool> {
    let made = item
        .value
        .pointer(REVISIONS)
        .and_then(|count| count.as_u64());
    Ok(revision_requests(files, item)?.count > made.unwrap_or(0))
}

pub(super) fn revision_requests(files: &Snapshot, item: &Item) -> Result<RevisionRequests> {
    let mut requests = RevisionRequests::default();
    for event in Listing::of([files], EVENTS)?.read(files, &item.id, &item.id)? {
        let decision = event.decision();
        requests.count += u64::from(decision == Some(Decision::Revise));
        if matches!(decision, Some(Decision::Revise | Decision::Reject))
            && let Some(comment) = event.note()
        {
            requests.comments.push(comment.to_owned());
        }
    }
    Ok(requests)
}

impl RevisionRequests {
    pub(super) fn in_words(&self) -> String {
        self.comments
            .iter()
            .map(|comment| format!("\nA person sent it back, saying: {comment}\n"))
            .collect()
    }
}
