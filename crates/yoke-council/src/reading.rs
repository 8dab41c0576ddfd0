//! What one member reads of the diff: what is new to it, and of that what the budget allows.

use crate::diff_view::{DiffView, ShownFile};
use crate::follow_up::FollowUp;
use crate::parts::{Part, Parts};
use crate::prompt::PromptWriter;
use crate::rows::{self, Row};
use std::cmp::Reverse;
use yoke_core::policy::stacks::Role;

/// Less of a file than this is not worth a request.
const MIN_START: usize = 2000;

/// Some or all rows of one file.
pub(crate) struct Extract<'a> {
    pub shown: &'a ShownFile<'a>,
    pub rows: Vec<&'a Row>,
}

impl Extract<'_> {
    fn size(&self) -> usize {
        let rows: usize = self.rows.iter().map(|row| row.text.len() + 1).sum();
        self.shown.heading.len() + rows
    }
}

/// A file that the budget had no room for.
pub(crate) struct Unread<'a> {
    pub path: &'a str,
    /// Where the reading stopped, if it began.
    pub from_line: Option<u32>,
}

pub(crate) struct Reading<'a> {
    pub extracts: Vec<Extract<'a>>,
    /// At least one. Together they hold every row of `extracts`, by whose positions they name files.
    pub parts: Vec<Part>,
    pub unread: Vec<Unread<'a>>,
    pub is_follow_up: bool,
    /// In a follow-up, the edits since the last review.
    pub edits: String,
}

impl<'a> Reading<'a> {
    /// `room` is how many bytes of diff the budget can pay for.
    pub(crate) fn new(
        writer: &PromptWriter,
        view: &'a DiffView<'a>,
        follow_up: Option<&FollowUp>,
        room: usize,
    ) -> Self {
        let mut extracts = Vec::new();
        for shown in &view.files {
            let rows = match follow_up {
                Some(follow_up) => follow_up.rows_to_read(shown),
                None => Some(shown.rows.iter().collect()),
            };
            extracts.extend(rows.map(|rows| Extract { shown, rows }));
        }
        let mut unread = Vec::new();
        if extracts.iter().map(Extract::size).sum::<usize>() > room && room >= MIN_START {
            extracts.sort_by_key(|extract| Reverse(risk(writer, extract.shown)));
            unread = fit(&mut extracts, room);
        }
        for path in view.code_too_large() {
            unread.push(Unread {
                path,
                from_line: None,
            });
        }
        let mut parts = Parts::new(writer.input.policy.settings.council.part_size);
        for (index, extract) in extracts.iter().enumerate() {
            let rows = rows::written(extract.rows.iter().copied());
            parts.add(index, &extract.shown.title(), &rows);
        }
        Self {
            extracts,
            parts: parts.finish(),
            unread,
            is_follow_up: follow_up.is_some(),
            edits: follow_up.map(|it| it.edits.clone()).unwrap_or_default(),
        }
    }

    pub(crate) fn leaves_unread(&self, path: &str) -> bool {
        self.unread.iter().any(|unread| unread.path == path)
    }

    pub(crate) fn unread_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for Unread { path, from_line } in &self.unread {
            names.push(match from_line {
                Some(line) => format!("{path} from line {line}"),
                None => (*path).to_owned(),
            });
        }
        names
    }

    /// What the approver should know of it.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        if self.parts.len() > 1 {
            let parts = self.parts.len();
            remarks.push(format!("The diff was reviewed in {parts} parts."));
        }
        if self.is_follow_up {
            remarks
                .push("It read what changed since its last review, and its open findings.".into());
        }
        remarks
    }
}

/// Earlier fields weigh more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Risk {
    is_high_security: bool,
    is_product: bool,
    is_no_prose: bool,
    unproven_lines: usize,
}

fn risk(writer: &PromptWriter, shown: &ShownFile) -> Risk {
    let (path, policy) = (shown.file.path(), &writer.input.policy);
    let role = policy.tests.role(path);
    let mut unproven_lines = 0;
    for passage in writer.unproven() {
        if passage.span.path == path {
            unproven_lines += passage.span.size();
        }
    }
    Risk {
        is_high_security: policy.security.matches_path(path),
        is_product: !matches!(role, Role::Test | Role::Inert),
        is_no_prose: role != Role::Inert,
        unproven_lines,
    }
}

/// Keeps the first `extracts` that fit `room`, and gives the rest.
fn fit<'a>(extracts: &mut Vec<Extract<'a>>, mut room: usize) -> Vec<Unread<'a>> {
    let mut unread = Vec::new();
    for mut extract in std::mem::take(extracts) {
        let path = extract.shown.file.path();
        if extract.size() > room {
            if room < MIN_START {
                unread.push(Unread {
                    path,
                    from_line: None,
                });
                continue;
            }
            let mut size = extract.shown.heading.len();
            let end = extract.rows.iter().position(|row| {
                size += row.text.len() + 1;
                size > room
            });
            let rest = extract.rows.split_off(end.unwrap_or(0));
            let from_line = rest.first().map(|row| row.at);
            unread.push(Unread { path, from_line });
        }
        room = room.saturating_sub(extract.size());
        extracts.push(extract);
    }
    unread
}
