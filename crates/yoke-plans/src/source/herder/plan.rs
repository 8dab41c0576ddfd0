//! One plan file: its title, sections, fields and markers.

use super::contract::{self, Contract, Toolchain};
use super::page::{Page, is_blank};
use super::{ids_in, number};
use crate::work::Problems;
use crate::work::problems::quoted;
use regex::Regex;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

pub(super) const SECTIONS: [&str; 7] = [
    "Status",
    ACCEPTANCE,
    BOUNDARIES,
    CONDITIONS,
    "Implementation route",
    VERIFICATION,
    "Escalation and handoff",
];
pub(super) const ACCEPTANCE: &str = "Outcome and acceptance";
pub(super) const CONDITIONS: &str = "Starting conditions";
pub(super) const VERIFICATION: &str = "Verification";
const BOUNDARIES: &str = "Boundaries";
const V1_SECTIONS: [&str; 5] = [
    "Why this matters",
    "Current state",
    "Commands you will need",
    "Done criteria",
    "STOP conditions",
];
const CATEGORIES: [&str; 10] = [
    "feature",
    "bug",
    "security",
    "perf",
    "tests",
    "tech-debt",
    "migration",
    "dx",
    "docs",
    "direction",
];
/// Each field, with its values where they are few.
const FIELDS: [(&str, &[&str]); 8] = [
    ("Priority", &["P1", "P2", "P3"]),
    ("Effort", &["S", "M", "L"]),
    ("Risk", &["LOW", "MED", "HIGH"]),
    ("Depends on", &[]),
    ("Category", &CATEGORIES),
    ("Planned at", &[]),
    (
        "WorkKind",
        &["behavioral", "mechanical", "migration", "spike"],
    ),
    ("Parent objective", &[]),
];

static COMMIT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)\bcommit\s+`?[0-9a-f]{7,64}\b").expect("a fixed pattern"));
static DATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b\d{4}-\d\d-\d\d\b").expect("a fixed pattern"));

/// What could be read of a plan file, valid or not.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub text: String,
    /// The number in its heading.
    pub(super) id: Option<String>,
    pub title: String,
    pub(super) fields: Vec<Field>,
    /// `None` if the field is missing or cannot be read.
    pub(super) needs: Option<Vec<String>>,
    pub writes: Vec<String>,
    pub(super) contract: Contract,
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub name: &'static str,
    pub line: u32,
    /// Of the value.
    pub range: Range<usize>,
}

/// The lines below each known heading.
pub(super) struct Sections(Vec<(&'static str, Range<u32>)>);

impl Sections {
    pub(super) fn get(&self, name: &str) -> Option<Range<u32>> {
        self.0
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, lines)| lines.clone())
    }

    fn read(page: &Page, problems: &mut Problems) -> Self {
        let mut sections = Self(Vec::new());
        let mut reached = 0;
        for (at, (line, name)) in page.headings.iter().enumerate() {
            let mut refuse = |fault: String| {
                problems.error("plan/section", *line, format!("{} {fault}", quoted(name)))
            };
            let Some(position) = SECTIONS
                .iter()
                .position(|known| known.eq_ignore_ascii_case(name))
            else {
                refuse(format!(
                    "is not a section of a plan; make it a `###`, or one of: {}",
                    SECTIONS.join(", ")
                ));
                continue;
            };
            let known = SECTIONS[position];
            if sections.get(known).is_some() {
                refuse("is there twice; merge the two sections".into());
                continue;
            }
            let lines = line + 1
                ..page
                    .headings
                    .get(at + 1)
                    .map_or(page.lines().end, |(next, _)| *next);
            if known != name {
                refuse(format!("has the wrong letter case; write `## {known}`"));
            }
            if position < reached {
                refuse(format!(
                    "is out of order; move it above `## {}`",
                    SECTIONS[reached]
                ));
            }
            if is_blank(&page.visible[page.range(lines.clone())]) {
                refuse("is empty; write it, outside code blocks and comments".into());
            }
            reached = reached.max(position);
            sections.0.push((known, lines));
        }
        for name in SECTIONS.iter().filter(|name| sections.get(name).is_none()) {
            problems.error(
                "plan/section",
                1,
                format!("the section `## {name}` is missing; add it"),
            );
        }
        sections
    }
}

impl Body {
    /// `None` for a V1 plan. `shared` are the toolchains of the context.
    pub(super) fn read(
        text: String,
        shared: &[Toolchain],
        problems: &mut Problems,
    ) -> Option<Self> {
        let page = Page::read(&text, problems);
        let old: Vec<_> = page
            .headings
            .iter()
            .filter(|(_, name)| V1_SECTIONS.contains(&name.as_str()))
            .collect();
        if let [(line, _), _, ..] = old[..] {
            let message = format!(
                "this is a V1 plan; rewrite it as V2, with the sections {}",
                SECTIONS.join(", ")
            );
            problems.error("plan/v1", *line, message);
            return None;
        }
        let mut body = Self {
            text,
            ..Self::default()
        };
        let heading = page
            .line(1)
            .strip_prefix("# Plan ")
            .and_then(|rest| rest.split_once(':'));
        match heading
            .and_then(|(id, title)| Some((number(id)?, title.trim())))
            .filter(|(_, title)| !is_blank(title))
        {
            Some((id, title)) => (body.id, body.title) = (Some(id), title.to_owned()),
            None => problems.error(
                "plan/title",
                1,
                "the file does not open with its title; write `# Plan 001: Title`",
            ),
        }
        let sections = Sections::read(&page, problems);
        if let Some(lines) = sections.get("Status") {
            body.read_fields(&page, lines, problems);
        }
        if let Some(lines) = sections.get(BOUNDARIES)
            && let [Some(from), Some(to)] =
                markers(&page, lines, ["Write paths", "Out of scope"], problems)
        {
            body.read_writes(&page, from..to.max(from), problems);
        }
        if let Some(lines) = sections.get(CONDITIONS) {
            let names = [
                "Observed baseline",
                "Required starting state",
                "Expected dependency changes",
            ];
            markers(&page, lines, names, problems);
        }
        body.contract = contract::read(&page, &sections, shared, body.needs.as_deref(), problems);
        Some(body)
    }

    /// A field's value; empty if it is missing.
    pub fn field(&self, name: &str) -> &str {
        self.find_field(name)
            .map_or("", |field| &self.text[field.range.clone()])
    }

    pub(super) fn find_field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    fn read_fields(&mut self, page: &Page, lines: Range<u32>, problems: &mut Problems) {
        for line in lines.clone() {
            let text = page.line(line).trim_end();
            let bullet = text
                .trim_start()
                .strip_prefix(['-', '*'])
                .filter(|rest| rest.starts_with([' ', '\t']));
            let Some((name, value)) =
                bullet.and_then(|rest| rest.trim_start().strip_prefix("**")?.split_once("**:"))
            else {
                continue;
            };
            let value = value.trim_start();
            let mut refuse = |fault: String| {
                problems.error("plan/field", line, format!("{} {fault}", quoted(name)))
            };
            let Some((name, values)) = FIELDS.into_iter().find(|(known, _)| *known == name) else {
                refuse(format!(
                    "is not a field of a plan; use: {}",
                    FIELDS.map(|(name, _)| name).join(", ")
                ));
                continue;
            };
            if self.find_field(name).is_some() {
                refuse("is there twice; keep one".into());
                continue;
            }
            if name == "Depends on" {
                self.needs = if value == "none" {
                    Some(Vec::new())
                } else {
                    ids_in(value)
                };
            }
            let remedy = match name {
                "Depends on" if self.needs.is_none() => {
                    Some("`none`, or distinct plan numbers with commas".into())
                }
                "Planned at" if !is_planned_at(value) => {
                    Some("it like: commit `a1b2c3d`, 2026-06-01".into())
                }
                "Parent objective" if is_blank(value) => {
                    Some("the goal that this plan serves".into())
                }
                _ => (!values.is_empty() && !values.contains(&value))
                    .then(|| format!("one of: {}", values.join(", "))),
            };
            if let Some(remedy) = remedy {
                refuse(format!(
                    "is {}; write {remedy}",
                    if is_blank(value) {
                        "empty".into()
                    } else {
                        quoted(value)
                    }
                ));
            }
            let end = page.range(line..line).start + text.len();
            self.fields.push(Field {
                name,
                line,
                range: end - value.len()..end,
            });
        }
        for (name, _) in FIELDS
            .iter()
            .filter(|(name, _)| self.find_field(name).is_none())
        {
            problems.error(
                "plan/field",
                lines.start - 1,
                format!("`{name}` is missing; add `- **{name}**: …`"),
            );
        }
    }

    fn read_writes(&mut self, page: &Page, lines: Range<u32>, problems: &mut Problems) {
        let mut seen = HashSet::new();
        for (path, line) in page.spans_in(page.range(lines.clone())) {
            if !is_safe_path(path) {
                let remedy = "name one file from the root, with no glob or `..`; all code up to `Out of scope` counts";
                problems.error(
                    "plan/write-path",
                    line,
                    format!("{} is not a safe write path; {remedy}", quoted(path)),
                );
            } else if seen.contains(path) {
                problems.error(
                    "plan/write-path",
                    line,
                    format!("{} is listed twice; keep one", quoted(path)),
                );
            } else {
                self.writes.push(path.to_owned());
            }
            seen.insert(path);
        }
        if seen.is_empty() {
            let message = "there is no write path; list each file in backticks, indented by less than 4 spaces";
            problems.error("plan/write-path", lines.start, message);
        }
    }
}

/// The line of each of the markers `names`, which must stand in `lines` once each and in order.
fn markers<const N: usize>(
    page: &Page,
    lines: Range<u32>,
    names: [&str; N],
    problems: &mut Problems,
) -> [Option<u32>; N] {
    let mut refuse = |line, name: &str, fault: &str| {
        problems.error("plan/marker", line, format!("`**{name}**` {fault}"))
    };
    let after = |line: u32, name: &str| {
        page.line(line)
            .trim_start()
            .strip_prefix("**")?
            .strip_prefix(name)?
            .strip_prefix("**")
    };
    let found = names.map(|name| {
        let mut places = lines.clone().filter(|line| after(*line, name).is_some());
        let first = places.next();
        match (first, places.next()) {
            (None, _) => refuse(
                lines.start - 1,
                name,
                "is missing from this section; start a line with it",
            ),
            (_, Some(again)) => refuse(again, name, "is there twice; keep one"),
            _ => {}
        }
        first
    });
    for (position, (name, line)) in names.iter().zip(found).enumerate() {
        let Some(line) = line else { continue };
        if let Some(later) = (0..position).find(|earlier| found[*earlier] > Some(line)) {
            refuse(
                line,
                name,
                &format!("is out of order; move it below `**{}**`", names[later]),
            );
        }
        let end = found
            .into_iter()
            .flatten()
            .filter(|next| *next > line)
            .min()
            .unwrap_or(lines.end);
        let own = after(line, name)
            .unwrap_or_default()
            .trim_start_matches(':');
        if is_blank(own) && is_blank(&page.visible[page.range(line + 1..end)]) {
            refuse(
                line,
                name,
                "has nothing after it; write something, if only `none`",
            );
        }
    }
    found
}

fn is_planned_at(value: &str) -> bool {
    COMMIT.is_match(value) && DATE.is_match(value)
}

pub(super) fn is_safe_path(path: &str) -> bool {
    path.trim() == path
        && !path.starts_with('~')
        && !path.contains(|c: char| c.is_control() || "`\\:*?[]{}$%".contains(c))
        && !["!(", "+(", "@("].iter().any(|glob| path.contains(glob))
        && path
            .split('/')
            .all(|segment| !matches!(segment, "" | "." | ".." | ".git" | ".herder"))
}
