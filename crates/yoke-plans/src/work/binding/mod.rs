//! Finds the work item that a pull request is for.

mod ids;

use super::problems::{quoted, some_of};
use super::{Flaw, Progress, Source, Work, WorkItem};
use crate::source::BranchName;
use crate::source::features::Edit;
use crate::source::issues::{self, Reference};
use ids::{KnownIds, is_distinctive, is_number, is_ticket};
use std::collections::HashSet;
use yoke_core::domain::{Declarations, Finding, Note, Proposal};
use yoke_core::{message, rules};

#[derive(Clone, Default)]
pub struct Binding {
    pub item: Option<WorkItem>,
    /// Names that contradict each other, or that fit two items.
    pub findings: Vec<Finding>,
    /// Explicit ids that the base lacks. Whether that is a fault depends on the change, which may add them.
    pub missing: Vec<Missing>,
    /// An item that is named, and not bound because its plan is broken.
    pub spoiled: Vec<Spoiled>,
    /// Features that only the change's author stands behind. They are shown, and hold nothing.
    pub claimed: Vec<WorkItem>,
    /// The issues that the change names, until they have been read from the forge.
    pub unread_issues: Vec<Reference>,
    /// The ids of the issues that `item` stands for.
    pub issues: Vec<String>,
    /// What could not be taken into account.
    pub notes: Vec<Note>,
}

/// What a change does to the plans.
#[derive(Clone, Copy, Default)]
pub struct PlanEdits<'a> {
    pub features: &'a [Edit],
    /// Whether it changes nothing else.
    pub alone: bool,
}

#[derive(Clone, Debug)]
pub struct Missing {
    pub id: String,
    pub place: NamedIn,
}

#[derive(Clone, Debug)]
pub struct Spoiled {
    pub id: String,
    pub flaw: Flaw,
}

/// Where an id is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum NamedIn {
    #[strum(to_string = "--task")]
    Flag,
    #[strum(to_string = "a `Task:` line")]
    TaskLine,
    #[strum(to_string = "the branch's name")]
    Branch,
    #[strum(to_string = "the title")]
    Title,
    #[strum(to_string = "the boxes that it ticks")]
    Ticks,
}

#[derive(Clone, Copy)]
struct Mention<'a> {
    id: &'a str,
    place: NamedIn,
}

impl Work {
    /// `task` decides alone. Otherwise `Task:` lines, the branch, the title and the ticks must agree.
    pub fn bind(
        &self,
        task: Option<&str>,
        declarations: &Declarations,
        proposal: &Proposal,
        edits: PlanEdits,
    ) -> Binding {
        let mut search = Search {
            work: self,
            known: KnownIds::of(self),
            found: Vec::new(),
            binding: Binding::default(),
        };
        if let Some(task) = task {
            search.explicit(task.trim(), NamedIn::Flag);
        } else {
            for id in declarations.tasks.iter().filter(|id| !is_placeholder(id)) {
                search.explicit(id, NamedIn::TaskLine);
            }
            search.branch(&proposal.branch);
            search.title(&proposal.title);
            search.ticks(edits.features);
        }
        search.found.retain(|mention| self.is_meant(mention, edits));
        let mut binding = search.binding;
        if !edits.alone {
            self.note_claims(&mut binding, edits.features, &proposal.branch);
        }
        let found = self.follow_successors(&search.found);
        if found.len() > 1 {
            binding.findings.push(conflict(&found));
        }
        if let Some(&Mention { id, place }) = found.first() {
            match self
                .flaws
                .iter()
                .find(|flaw| flaw.items.iter().any(|item| item == id))
            {
                Some(flaw) => binding.spoiled.push(Spoiled {
                    id: id.to_owned(),
                    flaw: flaw.clone(),
                }),
                None => binding.item = self.get(id).cloned(),
            }
            tracing::info!(id, %place, bound = binding.item.is_some(), "the change names a work item");
        }
        binding
    }

    /// [`Self::bind`] where `#14` is an issue. `messages` are those of the change's commits.
    pub fn bind_with_issues<'a>(
        &self,
        task: Option<&str>,
        declarations: &Declarations,
        proposal: &'a Proposal,
        edits: PlanEdits,
        messages: impl Iterator<Item = &'a str>,
    ) -> Binding {
        if let Some(task) = task {
            return match issues::number_in(task) {
                Some(_) => Binding {
                    unread_issues: issues::references(&[task.to_owned()], "", []),
                    ..Binding::default()
                },
                None => self.bind(Some(task), declarations, proposal, edits),
            };
        }
        let mut others = declarations.clone();
        others.tasks.retain(|id| issues::number_in(id).is_none());
        let texts = messages.chain([proposal.title.as_str(), proposal.body.as_str()]);
        Binding {
            unread_issues: issues::references(&declarations.tasks, &proposal.branch, texts),
            ..self.bind(None, &others, proposal, edits)
        }
    }

    /// A feature's name is an ordinary phrase, and its branch also carries its planning and later fixes.
    /// So only a change that builds an open feature is bound to it without being told to.
    fn is_meant(&self, mention: &Mention, edits: PlanEdits) -> bool {
        let Some(feature) = self.get(mention.id).filter(|it| it.source.is_feature()) else {
            return true;
        };
        match mention.place {
            NamedIn::Flag | NamedIn::TaskLine => true,
            NamedIn::Branch | NamedIn::Ticks => !edits.alone && !feature.progress.is_finished(),
            NamedIn::Title => false,
        }
    }

    /// Notes the features that the change builds, and that have no open plan on the base.
    fn note_claims(&self, binding: &mut Binding, edits: &[Edit], branch: &str) {
        for edit in edits {
            let Some(feature) = &edit.after else { continue };
            let on_base = self.get(&edit.id);
            let is_named = binding.missing.iter().any(|it| it.id == edit.id)
                || (on_base.is_none() && branch.rsplit('/').next() == Some(&edit.id));
            if on_base.is_none_or(|item| item.progress.is_finished())
                && (is_named || !edit.ticks.is_empty())
            {
                binding.missing.retain(|missing| missing.id != edit.id);
                binding.claimed.push(feature.item.clone());
            }
        }
    }

    /// The item that a person means by `id`: the exact one, else the only one that differs from it in
    /// letter case or zero padding.
    pub fn find(&self, id: &str) -> Option<&WorkItem> {
        match KnownIds::of(self).matching(id)[..] {
            [only] => self.get(only),
            _ => None,
        }
    }

    /// Hands a pull request from superseded work to its successor: to the one that is named as well,
    /// or, for escalated work, to the only one there is. Each id is given once.
    fn follow_successors<'a>(&'a self, named: &[Mention<'a>]) -> Vec<Mention<'a>> {
        let successors = self.successors();
        let named_ids: HashSet<_> = named.iter().map(|mention| mention.id).collect();
        let mut current: Vec<Mention> = Vec::new();
        for &Mention { mut id, place } in named {
            let mut seen = HashSet::from([id]);
            while let Some(candidates) = successors.get(id) {
                let is_escalated = self
                    .get(id)
                    .is_some_and(|item| item.progress == Progress::Escalated);
                let next = match candidates[..] {
                    [only] if is_escalated => Some(only),
                    _ => candidates
                        .iter()
                        .copied()
                        .find(|item| named_ids.contains(&*item.id)),
                };
                match next {
                    Some(successor) if seen.insert(&successor.id) => id = &successor.id,
                    _ => break,
                }
            }
            if current.iter().all(|other| other.id != id) {
                current.push(Mention { id, place });
            }
        }
        current
    }
}

/// What people leave after `Task:` in a template when there is none.
fn is_placeholder(id: &str) -> bool {
    id.starts_with("<!--") || ["none", "n/a", "na", "-", "—"].contains(&id.to_lowercase().as_str())
}

fn conflict(found: &[Mention]) -> Finding {
    let mentions: Vec<_> = found
        .iter()
        .map(|Mention { id, place }| format!("{id} in {place}"))
        .collect();
    let message = message!(
        "work-conflict",
        "the change names more than one work item: {mentions}; keep one, and move other work to its own pull request",
        mentions = some_of(&mentions)
    );
    Finding::new(rules::WORK_CONFLICT, message)
}

struct Search<'a> {
    work: &'a Work,
    known: KnownIds<'a>,
    found: Vec<Mention<'a>>,
    binding: Binding,
}

impl Search<'_> {
    /// For text that is certainly meant as an id.
    fn explicit(&mut self, written: &str, place: NamedIn) {
        // `[DEMO-1](url)`, `**DEMO-1**` and `#DEMO-1` are how an id gets written in Markdown.
        let link_text = written.split_once("](").map_or(written, |(text, _)| text);
        let bare = link_text.trim_matches(['[', ']', '(', ')', '*', '#', ':', ';']);
        let written = if self.known.matching(written).is_empty() && !bare.is_empty() {
            bare
        } else {
            written
        };
        match self.known.matching(written)[..] {
            [] => self.missing(written, place),
            [id] => self.found.push(Mention { id, place }),
            ref several => {
                let message = message!(
                    "work-ambiguous",
                    "{written} in {place} could be any of {ids}; write the id exactly",
                    written = quoted(written),
                    place,
                    ids = some_of(several)
                );
                self.binding
                    .findings
                    .push(Finding::new(rules::WORK_AMBIGUOUS, message));
            }
        }
    }

    fn missing(&mut self, id: &str, place: NamedIn) {
        if self.binding.missing.iter().all(|missing| missing.id != id) {
            self.binding.missing.push(Missing {
                id: id.to_owned(),
                place,
            });
        }
    }

    fn branch(&mut self, branch: &str) {
        // A forge's Revert button puts `revert-12-` before the name of the branch that it undoes.
        if lazy_regex::regex_is_match!(r"^revert-[0-9]+-", branch) {
            return;
        }
        let work = self.work;
        let (prefix, rest) = branch.split_once('/').unwrap_or(("", branch));
        let prefix = prefix.to_lowercase();
        let name = Source::ALL
            .iter()
            .find_map(|source| source.format().read_branch(&prefix, rest, &work.plan_dir));
        match name {
            Some(BranchName::Id(id)) => self.explicit(id, NamedIn::Branch),
            Some(BranchName::Elsewhere(id)) => self.missing(id, NamedIn::Branch),
            Some(BranchName::StartsWithId(text)) => self.branch_of_format(branch, text),
            // In a branch of any other name, only an id that cannot be there by chance counts.
            None => {
                let last = rest.rsplit_once('/').map_or(rest, |(_, last)| last);
                let is_feature = work.get(last).is_some_and(|it| it.source.is_feature());
                if let Some((id, _)) = self.known.split_off(last)
                    && (is_distinctive(id) || is_feature)
                {
                    self.explicit(id, NamedIn::Branch);
                }
            }
        }
    }

    /// `text` is what follows the format's prefix in `branch`.
    fn branch_of_format(&mut self, branch: &str, text: &str) {
        let work = self.work;
        // Git refuses some ids in a branch's name, which then has another character in each such place.
        if work.get(text).is_none() {
            let length = text.chars().count();
            let respelt = work
                .items
                .iter()
                .find(|item| item.id.chars().count() == length && item.branch() == branch);
            if let Some(item) = respelt {
                return self.explicit(&item.id, NamedIn::Branch);
            }
        }
        match self.known.split_off(text) {
            Some((id, tail)) if tail.is_empty() || is_distinctive(id) => {
                self.explicit(id, NamedIn::Branch)
            }
            _ if is_ticket(text) => self.explicit(text, NamedIn::Branch),
            _ => {}
        }
    }

    fn ticks(&mut self, edits: &[Edit]) {
        for edit in edits.iter().filter(|edit| !edit.ticks.is_empty()) {
            if let Some(item) = self.work.get(&edit.id) {
                let (id, place) = (item.id.as_str(), NamedIn::Ticks);
                self.found.push(Mention { id, place });
            }
        }
    }

    fn title(&mut self, title: &str) {
        let title = title.trim_start().trim_start_matches(['[', '(']);
        let after_plan = match title.split_at_checked("plan ".len()) {
            Some((word, rest)) if word.eq_ignore_ascii_case("plan ") => Some(rest),
            _ => None,
        };
        let Some((id, rest)) = self
            .known
            .split_off(title)
            .or_else(|| self.known.split_off(after_plan?))
        else {
            return;
        };
        // An id that is a plain word or number must be set off, or "2 fixes" would name plan 002.
        let is_set_off = rest.is_empty()
            || [":", "]", ")", " - ", " – ", " — "]
                .iter()
                .any(|mark| rest.starts_with(mark));
        let is_plan_number = after_plan.is_some() && id.len() >= 3 && is_number(id);
        if is_distinctive(id) || is_set_off || is_plan_number {
            self.explicit(id, NamedIn::Title);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bind(branch: &str, title: &str) -> Binding {
        let items = ["DEMO-1", "DEMO-12", "002"].map(WorkItem::example).to_vec();
        let work = Work {
            items,
            plan_dir: "plans".to_owned(),
            ..Work::default()
        };
        let proposal = Proposal {
            branch: branch.to_owned(),
            title: title.to_owned(),
            ..Proposal::default()
        };
        work.bind(
            None,
            &Declarations::default(),
            &proposal,
            PlanEdits::default(),
        )
    }

    fn bound(branch: &str, title: &str) -> Option<String> {
        bind(branch, title).item.map(|item| item.id)
    }

    #[test]
    fn a_branch_or_a_title_names_an_item_in_any_case_and_padding() {
        assert_eq!(
            bound("cloverleaf/demo-012-parser", "").as_deref(),
            Some("DEMO-12")
        );
        assert_eq!(bound("herder/plans/2", "").as_deref(), Some("002"));
        assert_eq!(bound("fix", "[DEMO-1] Parse").as_deref(), Some("DEMO-1"));
    }

    #[test]
    fn a_number_by_chance_names_nothing() {
        assert_eq!(bound("fix/2", "2 fixes"), None);
        assert!(bind("yoke/fold-1", "").missing.is_empty());
        assert_eq!(bind("yoke/DEMO-3", "").missing[0].id, "DEMO-3");
    }

    #[test]
    fn two_names_conflict() {
        assert_eq!(
            bind("cloverleaf/DEMO-1", "DEMO-12: Parse").findings[0].rule,
            rules::WORK_CONFLICT.name
        );
    }
}
