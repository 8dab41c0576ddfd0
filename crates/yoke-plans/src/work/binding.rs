//! Finds the work item that a pull request is for.

use super::problems::{quoted, some_of};
use super::{Flaw, Progress, Work, WorkItem};
use std::collections::{HashMap, HashSet};
use yoke_core::domain::{Declarations, Finding, Proposal};

/// No id is looked for past this many bytes of a title or a branch's name.
const MAX_ID: usize = 120;
const BRANCH: &str = "the branch's name";

#[derive(Clone, Default)]
pub struct Binding {
    pub item: Option<WorkItem>,
    /// Names that contradict each other, or that fit two items.
    pub findings: Vec<Finding>,
    /// Explicit ids that the base lacks. Whether that is a fault depends on the change, which may add them.
    pub missing: Vec<Missing>,
    /// Items that are named, and not bound because their plan is broken.
    pub spoiled: Vec<(String, Flaw)>,
}

#[derive(Clone, Debug)]
pub struct Missing {
    pub id: String,
    /// Where it is written, in words.
    pub place: &'static str,
}

impl Missing {
    pub const FLAG: &str = "--task";
}

/// Every id that can be named, by its exact and its loose spelling.
struct Names<'a>(HashMap<String, Vec<&'a str>>);

/// The ids named so far, each with the first place that names it.
struct Search<'a> {
    names: Names<'a>,
    found: Vec<(&'a str, &'static str)>,
    binding: Binding,
}

impl Work {
    /// `task` decides alone. Otherwise `Task:` lines, the branch and the title must agree.
    pub fn bind(
        &self,
        task: Option<&str>,
        declarations: &Declarations,
        proposal: &Proposal,
    ) -> Binding {
        let mut search = Search {
            names: Names::of(self),
            found: Vec::new(),
            binding: Binding::default(),
        };
        if let Some(task) = task {
            search.explicit(task.trim(), Missing::FLAG);
        } else {
            let placeholder = |id: &&String| {
                ["none", "n/a", "na", "-", "—"].contains(&id.to_lowercase().as_str())
            };
            for id in declarations
                .tasks
                .iter()
                .filter(|id| !placeholder(id) && !id.starts_with("<!--"))
            {
                search.explicit(id, "a `Task:` line");
            }
            match self.respelt_in(&proposal.branch) {
                Some(story) => search.explicit(&story.id, BRANCH),
                None => search.branch(&proposal.branch, &self.plan_dir),
            }
            search.title(&proposal.title);
        }
        let Search {
            found, mut binding, ..
        } = search;
        let found = self.current(found);
        if found.len() > 1 {
            let places: Vec<_> = found
                .iter()
                .map(|(id, place)| format!("{id} in {place}"))
                .collect();
            let message = format!(
                "the change names more than one work item: {}; keep one, and move other work to its own pull request",
                some_of(&places)
            );
            binding
                .findings
                .push(Finding::error("work/conflict", message));
        }
        if let Some((id, _)) = found.first() {
            match self
                .flaws
                .iter()
                .find(|flaw| flaw.items.iter().any(|item| item == id))
            {
                Some(flaw) => binding.spoiled.push(((*id).to_owned(), flaw.clone())),
                None => binding.item = self.get(id).cloned(),
            }
        }
        binding
    }

    /// The item that a person means by `id`: the exact one, else the only one that differs from it in
    /// letter case or zero padding.
    pub fn find(&self, id: &str) -> Option<&WorkItem> {
        match Names::of(self).matching(id)[..] {
            [only] => self.get(only),
            _ => None,
        }
    }

    /// The story whose id git refuses in a branch's name, and which `branch` spells another way.
    fn respelt_in(&self, branch: &str) -> Option<&WorkItem> {
        let written = branch
            .strip_prefix("yoke/")
            .filter(|written| self.get(written).is_none())?;
        self.items.iter().find(|item| {
            item.id.chars().count() == written.chars().count() && item.branch() == branch
        })
    }

    /// Hands a pull request from superseded work to its successor: to the one that is named as well,
    /// or, for escalated work, to the only one there is.
    fn current<'a>(&'a self, named: Vec<(&'a str, &'static str)>) -> Vec<(&'a str, &'static str)> {
        let successors = self.successors();
        let is_named = |id: &str| named.iter().any(|(other, _)| *other == id);
        let mut current: Vec<(&str, _)> = Vec::new();
        for &(mut id, place) in &named {
            let mut seen = HashSet::from([id]);
            while let Some(heirs) = successors.get(id) {
                let escalated = self
                    .get(id)
                    .is_some_and(|item| item.progress == Progress::Escalated);
                let only = heirs.first().filter(|_| escalated && heirs.len() == 1);
                match heirs.iter().find(|heir| is_named(&heir.id)).or(only) {
                    Some(heir) if seen.insert(&heir.id) => id = &heir.id,
                    _ => break,
                }
            }
            if current.iter().all(|(other, _)| *other != id) {
                current.push((id, place));
            }
        }
        current
    }
}

impl<'a> Names<'a> {
    fn of(work: &'a Work) -> Self {
        let mut names: HashMap<_, Vec<_>> = HashMap::with_capacity(work.items.len());
        for id in work
            .items
            .iter()
            .map(|item| &item.id)
            .chain(work.flaws.iter().flat_map(|flaw| &flaw.items))
        {
            let spellings = names.entry(loose(id)).or_default();
            if !spellings.contains(&id.as_str()) {
                spellings.push(id.as_str());
            }
        }
        Self(names)
    }

    fn matching(&self, written: &str) -> Vec<&'a str> {
        let spellings = self.0.get(&loose(written)).cloned().unwrap_or_default();
        spellings
            .iter()
            .find(|id| **id == written)
            .map(|exact| vec![*exact])
            .unwrap_or(spellings)
    }

    /// The longest known id that opens `text` and ends with a word, and what follows it.
    fn opening<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        let ends = (1..=text.len().min(MAX_ID))
            .rev()
            .filter_map(|end| text.split_at_checked(end));
        let continues = |rest: &str| {
            rest.starts_with(char::is_alphanumeric)
                || rest
                    .strip_prefix('.')
                    .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        ends.filter(|(_, rest)| !continues(rest))
            .find(|(id, _)| self.0.contains_key(&loose(id)))
    }
}

impl Search<'_> {
    fn explicit(&mut self, written: &str, place: &'static str) {
        // `[DEMO-1](url)`, `**DEMO-1**` and `#DEMO-1` are how an id gets written in Markdown.
        let bare = written
            .split("](")
            .next()
            .unwrap_or(written)
            .trim_matches(['[', ']', '(', ')', '*', '#', ':', ';']);
        let written = if self.names.matching(written).is_empty() && !bare.is_empty() {
            bare
        } else {
            written
        };
        match self.names.matching(written)[..] {
            [] if self
                .binding
                .missing
                .iter()
                .any(|missing| missing.id == written) => {}
            [] => self.binding.missing.push(Missing {
                id: written.to_owned(),
                place,
            }),
            [id] => self.found.push((id, place)),
            ref several => {
                let (written, several) = (quoted(written), some_of(several));
                let message =
                    format!("{written} in {place} could be any of {several}; write the id exactly");
                self.binding
                    .findings
                    .push(Finding::error("work/ambiguous", message));
            }
        }
    }

    fn branch(&mut self, branch: &str, plan_dir: &str) {
        let (owner, rest) = branch.split_once('/').unwrap_or(("", branch));
        let last = rest.rsplit('/').next().unwrap_or(rest);
        match owner.to_lowercase().as_str() {
            "herder" if is_number(last) => match rest.split_once('/') {
                Some((folder, _)) if Some(folder) == plan_dir.rsplit('/').next() => {
                    self.explicit(last, BRANCH)
                }
                _ => self.binding.missing.push(Missing {
                    id: rest.to_owned(),
                    place: BRANCH,
                }),
            },
            "cloverleaf" | "yoke" => match self.names.opening(rest) {
                Some((id, tail)) if tail.is_empty() || is_distinctive(id) => {
                    self.explicit(id, BRANCH)
                }
                _ if is_ticket(rest)
                    && !rest.starts_with("state-")
                    && !rest.starts_with("fold-") =>
                {
                    self.explicit(rest, BRANCH);
                }
                _ => {}
            },
            _ => {
                if let Some((id, _)) = self
                    .names
                    .opening(last)
                    .filter(|(id, _)| is_distinctive(id))
                {
                    self.explicit(id, BRANCH);
                }
            }
        }
    }

    fn title(&mut self, title: &str) {
        let title = title.trim_start().trim_start_matches(['[', '(']);
        let plan = title
            .split_at_checked(5)
            .filter(|(word, _)| word.eq_ignore_ascii_case("plan "));
        let Some((id, rest)) = self
            .names
            .opening(title)
            .or_else(|| self.names.opening(plan?.1))
        else {
            return;
        };
        // An id that is a plain word or number must be set off, or "2 fixes" would name plan 002.
        let set_off = rest.is_empty()
            || [":", "]", ")", " - ", " – ", " — "]
                .iter()
                .any(|mark| rest.starts_with(mark));
        if is_distinctive(id) || set_off || (plan.is_some() && id.len() >= 3 && is_number(id)) {
            self.explicit(id, "the title");
        }
    }
}

/// Lower case, with no zero padding.
fn loose(id: &str) -> String {
    let mut loose = String::with_capacity(id.len());
    let mut chars = id.chars().peekable();
    while let Some(c) = chars.next() {
        let pads = c == '0' && chars.peek().is_some_and(char::is_ascii_digit);
        if !pads || loose.ends_with(|before: char| before.is_ascii_digit()) {
            loose.extend(c.to_lowercase());
        }
    }
    loose
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `id` could hardly be there by chance.
fn is_distinctive(id: &str) -> bool {
    id.contains(char::is_alphabetic) && id.contains(|c: char| c.is_ascii_digit() || c == '-')
}

/// `DEMO-12`.
fn is_ticket(text: &str) -> bool {
    text.split_once('-').is_some_and(|(key, number)| {
        key.starts_with(char::is_alphabetic)
            && key.chars().all(char::is_alphanumeric)
            && is_number(number)
    })
}
