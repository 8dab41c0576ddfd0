//! One plan file.

use super::contract::{self, Contract, Toolchain};
use super::fields::{FieldName, Fields};
use super::ids;
use super::markdown::{Page, is_blank};
use super::sections::{self, Section, Sections};
use crate::work::problems::quoted;
use crate::work::{HiddenScope, Problems};
use std::collections::HashSet;
use std::ops::Range;
use yoke_core::{message, rules};

const BOUNDARY_MARKERS: [&str; 2] = ["Write paths", "Out of scope"];
const CONDITION_MARKERS: [&str; 3] = [
    "Observed baseline",
    "Required starting state",
    "Expected dependency changes",
];

/// What could be read of a plan file, valid or not.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub text: String,
    /// The number in its heading.
    pub(super) id: Option<String>,
    pub title: String,
    pub(super) fields: Fields,
    pub writes: Vec<String>,
    /// The write paths that are not among `writes`, because Herder allows none such.
    refused_writes: Vec<String>,
    pub(super) contract: Contract,
}

impl Body {
    /// `None` for a V1 plan. `shared` are the toolchains of the context.
    pub(super) fn read(
        text: String,
        shared: &[Toolchain],
        problems: &mut Problems,
    ) -> Option<Self> {
        let page = Page::read(&text, problems);
        if sections::refuse_v1(&page, problems) {
            return None;
        }
        let mut body = Self {
            text,
            ..Self::default()
        };
        body.read_title(page.line(1), problems);
        let sections = Sections::read(&page, problems);
        if let Some(lines) = sections.get(Section::Status) {
            body.fields = Fields::read(&page, lines, problems);
        }
        if let Some(lines) = sections.get(Section::Boundaries)
            && let [Some(from), Some(to)] =
                sections::markers(&page, lines, BOUNDARY_MARKERS, problems)
        {
            body.read_writes(&page, from..to.max(from), problems);
        }
        if let Some(lines) = sections.get(Section::Conditions) {
            sections::markers(&page, lines, CONDITION_MARKERS, problems);
        }
        body.contract = contract::read(&page, &sections, shared, body.needs(), problems);
        Some(body)
    }

    pub fn field(&self, name: FieldName) -> Option<&str> {
        Some(&self.text[self.fields.get(name)?.range.clone()])
    }

    /// `None` if `Depends on` is missing or cannot be read.
    pub(super) fn needs(&self) -> Option<&[String]> {
        self.fields.needs.as_deref()
    }

    /// What the plan may mean to own beyond `writes`. Every plan must name a file, so one that seems
    /// to name none has not been read in full.
    pub(super) fn hidden_scope(&self) -> HiddenScope {
        if !self.refused_writes.is_empty() {
            HiddenScope::Entries(self.refused_writes.clone())
        } else if self.writes.is_empty() {
            HiddenScope::Unknown
        } else {
            HiddenScope::Nothing
        }
    }

    fn read_title(&mut self, first_line: &str, problems: &mut Problems) {
        if let Some(rest) = first_line.strip_prefix("# Plan ")
            && let Some((number, title)) = rest.split_once(':')
            && let Some(id) = ids::number(number)
            && !is_blank(title)
        {
            self.id = Some(id);
            self.title = title.trim().to_owned();
        } else {
            let message = message!(
                "herder-no-title",
                "the file does not open with its title; write `# Plan 001: Title`"
            );
            problems.add(rules::PLAN_TITLE, 1, message);
        }
    }

    fn read_writes(&mut self, page: &Page, lines: Range<u32>, problems: &mut Problems) {
        let mut seen = HashSet::new();
        for (path, line) in page.code_in(lines.clone()) {
            let is_new = seen.insert(path);
            if !is_safe_path(path) {
                let message = message!(
                    "herder-write-path-unsafe",
                    "{path} is not a safe write path; name one file from the root, with no glob or `..`; all code up to `Out of scope` counts",
                    path = quoted(path)
                );
                problems.add(rules::PLAN_WRITE_PATH, line, message);
                self.refused_writes.push(path.to_owned());
            } else if is_new {
                self.writes.push(path.to_owned());
            } else {
                let message = message!(
                    "herder-write-path-twice",
                    "{path} is listed twice; keep one",
                    path = quoted(path)
                );
                problems.add(rules::PLAN_WRITE_PATH, line, message);
            }
        }
        if seen.is_empty() {
            let message = message!(
                "herder-no-write-path",
                "there is no write path; list each file in backticks, indented by less than 4 spaces"
            );
            problems.add(rules::PLAN_WRITE_PATH, lines.start, message);
        }
    }
}

/// One file inside the repository, which no shell would expand.
pub(super) fn is_safe_path(path: &str) -> bool {
    path.trim() == path
        && !path.starts_with('~')
        && !path.contains(|c: char| c.is_control() || "`\\:*?[]{}$%".contains(c))
        && !["!(", "+(", "@("].iter().any(|glob| path.contains(glob))
        && path
            .split('/')
            .all(|segment| !matches!(segment, "" | "." | ".." | ".git" | ".herder"))
}
