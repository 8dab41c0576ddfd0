//! The `##` sections of a plan, and the bold markers inside them.

use super::markdown::{Heading, Page, is_blank};
use crate::work::Problems;
use crate::work::problems::quoted;
use std::collections::BTreeMap;
use std::ops::Range;
use strum::{Display, VariantArray};
use yoke_core::message;
use yoke_core::rules::{PLAN_MARKER, PLAN_SECTION, PLAN_V1};

const V1_SECTIONS: [&str; 5] = [
    "Why this matters",
    "Current state",
    "Commands you will need",
    "Done criteria",
    "STOP conditions",
];

/// In the order in which a plan must have them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, VariantArray)]
pub(super) enum Section {
    Status,
    #[strum(to_string = "Outcome and acceptance")]
    Acceptance,
    Boundaries,
    #[strum(to_string = "Starting conditions")]
    Conditions,
    #[strum(to_string = "Implementation route")]
    Route,
    Verification,
    #[strum(to_string = "Escalation and handoff")]
    Handoff,
}

/// The lines below each heading.
pub(super) struct Sections(BTreeMap<Section, Range<u32>>);

fn all_names() -> String {
    Vec::from_iter(Section::VARIANTS.iter().map(Section::to_string)).join(", ")
}

/// Reports a plan of format V1, and tells whether it is one. One old heading alone may be a slip.
pub(super) fn refuse_v1(page: &Page, problems: &mut Problems) -> bool {
    let mut old = page
        .headings
        .iter()
        .filter(|heading| V1_SECTIONS.contains(&heading.name.as_str()));
    let (Some(first), Some(_)) = (old.next(), old.next()) else {
        return false;
    };
    let message = message!(
        "herder-v1",
        "this is a V1 plan; rewrite it as V2, with the sections {sections}",
        sections = all_names()
    );
    problems.add(PLAN_V1, first.line, message);
    true
}

impl Sections {
    pub(super) fn read(page: &Page, problems: &mut Problems) -> Self {
        let mut sections = Self(BTreeMap::new());
        for (position, heading) in page.headings.iter().enumerate() {
            let end = page
                .headings
                .get(position + 1)
                .map_or(page.lines().end, |next| next.line);
            sections.add(page, heading, heading.line + 1..end, problems);
        }
        for section in Section::VARIANTS {
            if !sections.0.contains_key(section) {
                let message = message!(
                    "herder-section-missing",
                    "the section `## {section}` is missing; add it",
                    section
                );
                problems.add(PLAN_SECTION, 1, message);
            }
        }
        sections
    }

    pub(super) fn get(&self, section: Section) -> Option<Range<u32>> {
        self.0.get(&section).cloned()
    }

    fn add(&mut self, page: &Page, heading: &Heading, lines: Range<u32>, problems: &mut Problems) {
        let (name, line) = (quoted(&heading.name), heading.line);
        let known = Section::VARIANTS
            .iter()
            .find(|section| section.to_string().eq_ignore_ascii_case(&heading.name));
        let Some(&section) = known else {
            let message = message!(
                "herder-section-unknown",
                "{name} is not a section of a plan; make it a `###`, or one of: {sections}",
                name,
                sections = all_names()
            );
            return problems.add(PLAN_SECTION, line, message);
        };
        if self.0.contains_key(&section) {
            let message = message!(
                "herder-section-twice",
                "{name} is there twice; merge the two sections",
                name
            );
            return problems.add(PLAN_SECTION, line, message);
        }
        if section.to_string() != heading.name {
            let message = message!(
                "herder-section-case",
                "{name} has the wrong letter case; write `## {section}`",
                name,
                section
            );
            problems.add(PLAN_SECTION, line, message);
        }
        if let Some((&furthest, _)) = self.0.last_key_value()
            && section < furthest
        {
            let message = message!(
                "herder-section-order",
                "{name} is out of order; move it above `## {furthest}`",
                name,
                furthest
            );
            problems.add(PLAN_SECTION, line, message);
        }
        if is_blank(page.text(lines.clone())) {
            let message = message!(
                "herder-section-empty",
                "{name} is empty; write it, outside code blocks and comments",
                name
            );
            problems.add(PLAN_SECTION, line, message);
        }
        self.0.insert(section, lines);
    }
}

/// The line of each of the markers `names`, which must be in `lines` once each and in order.
pub(super) fn markers<const N: usize>(
    page: &Page,
    lines: Range<u32>,
    names: [&str; N],
    problems: &mut Problems,
) -> [Option<u32>; N] {
    let found = names.map(|name| find_marker(page, lines.clone(), name, problems));
    for (position, name) in names.into_iter().enumerate() {
        let Some(line) = found[position] else {
            continue;
        };
        if let Some(misplaced) = (0..position).find(|earlier| found[*earlier] > Some(line)) {
            let message = message!(
                "herder-marker-order",
                "`**{name}**` is out of order; move it below `**{other}**`",
                name,
                other = names[misplaced]
            );
            problems.add(PLAN_MARKER, line, message);
        }
        let next = found
            .into_iter()
            .flatten()
            .filter(|next| *next > line)
            .min()
            .unwrap_or(lines.end);
        let rest_of_line = after_marker(page.line(line), name).unwrap_or_default();
        if is_blank(rest_of_line.trim_start_matches(':')) && is_blank(page.text(line + 1..next)) {
            let message = message!(
                "herder-marker-empty",
                "`**{name}**` has nothing after it; write something, if only `none`",
                name
            );
            problems.add(PLAN_MARKER, line, message);
        }
    }
    found
}

fn find_marker(page: &Page, lines: Range<u32>, name: &str, problems: &mut Problems) -> Option<u32> {
    let heading = lines.start - 1;
    let mut places = lines.filter(|line| after_marker(page.line(*line), name).is_some());
    let first = places.next();
    if first.is_none() {
        let message = message!(
            "herder-marker-missing",
            "`**{name}**` is missing from this section; start a line with it",
            name
        );
        problems.add(PLAN_MARKER, heading, message);
    } else if let Some(again) = places.next() {
        problems.add(
            PLAN_MARKER,
            again,
            message!(
                "herder-marker-twice",
                "`**{name}**` is there twice; keep one",
                name
            ),
        );
    }
    first
}

/// The rest of a line that opens with `**name**`.
fn after_marker<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.trim_start()
        .strip_prefix("**")?
        .strip_prefix(name)?
        .strip_prefix("**")
}
