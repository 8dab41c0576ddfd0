//! The fields of a plan: the bullets such as `- **Risk**: LOW` under `## Status`.

use super::ids;
use super::markdown::{Page, is_blank};
use crate::work::Problems;
use crate::work::problems::quoted;
use lazy_regex::regex_is_match;
use std::ops::Range;
use strum::{Display, EnumString, VariantArray, VariantNames};
use yoke_core::domain::Message;
use yoke_core::message;
use yoke_core::rules::PLAN_FIELD as RULE;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray, VariantNames)]
pub enum FieldName {
    Priority,
    Effort,
    Risk,
    #[strum(serialize = "Depends on")]
    DependsOn,
    Category,
    #[strum(serialize = "Planned at")]
    PlannedAt,
    Kind,
    #[strum(serialize = "Parent objective")]
    ParentObjective,
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub name: FieldName,
    pub line: u32,
    /// Of the value.
    pub range: Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Fields {
    pub list: Vec<Field>,
    /// `None` if `Depends on` is missing or cannot be read.
    pub needs: Option<Vec<String>>,
}

impl Fields {
    /// `lines` are those of the section.
    pub(super) fn read(page: &Page, lines: Range<u32>, problems: &mut Problems) -> Self {
        let mut fields = Self::default();
        for line in lines.clone() {
            fields.read_line(page, line, problems);
        }
        for &name in <FieldName as VariantArray>::VARIANTS {
            if fields.get(name).is_none() {
                let message = message!(
                    "herder-field-missing",
                    "`{name}` is missing; add `- **{name}**: …`",
                    name
                );
                problems.add(RULE, lines.start - 1, message);
            }
        }
        fields
    }

    pub(super) fn get(&self, name: FieldName) -> Option<&Field> {
        self.list.iter().find(|field| field.name == name)
    }

    fn read_line(&mut self, page: &Page, line: u32, problems: &mut Problems) {
        let text = page.line(line).trim_end();
        let Some((written, value)) = split_bullet(text) else {
            return;
        };
        let Ok(name) = written.parse() else {
            let message = message!(
                "herder-field-unknown",
                "{name} is not a field of a plan; use: {known}",
                name = quoted(written),
                known = <FieldName as VariantNames>::VARIANTS.join(", ")
            );
            return problems.add(RULE, line, message);
        };
        if self.get(name).is_some() {
            return problems.add(
                RULE,
                line,
                message!(
                    "herder-field-twice",
                    "`{name}` is there twice; keep one",
                    name
                ),
            );
        }
        if name == FieldName::DependsOn {
            self.needs = parse_needs(value);
        }
        if let Some(message) = fault(name, value) {
            problems.add(RULE, line, message);
        }
        let end = page.start_of(line) + text.len();
        self.list.push(Field {
            name,
            line,
            range: end - value.len()..end,
        });
    }
}

/// The name and the value of `- **Name**: value`.
fn split_bullet(text: &str) -> Option<(&str, &str)> {
    let after_mark = text
        .trim_start()
        .strip_prefix(['-', '*'])?
        .strip_prefix([' ', '\t'])?;
    let (name, value) = after_mark
        .trim_start()
        .strip_prefix("**")?
        .split_once("**:")?;
    Some((name, value.trim_start()))
}

fn parse_needs(value: &str) -> Option<Vec<String>> {
    if value == "none" {
        Some(Vec::new())
    } else {
        ids::parse_list(value)
    }
}

fn fault(name: FieldName, value: &str) -> Option<Message> {
    let found = if is_blank(value) {
        "empty".to_owned()
    } else {
        quoted(value)
    };
    let allowed: &[&str] = match name {
        FieldName::Priority => &["P1", "P2", "P3"],
        FieldName::Effort => &["S", "M", "L"],
        FieldName::Risk => &["LOW", "MED", "HIGH"],
        FieldName::Category => &CATEGORIES,
        FieldName::Kind => &["behavioral", "mechanical", "migration", "spike"],
        FieldName::DependsOn if parse_needs(value).is_none() => {
            return Some(message!(
                "herder-field-depends",
                "`Depends on` is {found}; write `none`, or distinct plan numbers with commas",
                found
            ));
        }
        FieldName::PlannedAt if !has_commit_and_date(value) => {
            return Some(message!(
                "herder-field-planned-at",
                "`Planned at` is {found}; write it like: commit `a1b2c3d`, 2026-06-01",
                found
            ));
        }
        FieldName::ParentObjective if is_blank(value) => {
            return Some(message!(
                "herder-field-objective",
                "`Parent objective` is empty; write the goal that this plan serves"
            ));
        }
        FieldName::DependsOn | FieldName::PlannedAt | FieldName::ParentObjective => return None,
    };
    if allowed.contains(&value) {
        return None;
    }
    Some(message!(
        "herder-field-value",
        "`{name}` is {found}; write one of: {allowed}",
        name,
        found,
        allowed = allowed.join(", ")
    ))
}

fn has_commit_and_date(value: &str) -> bool {
    regex_is_match!(r"(?i-u)\bcommit\s+`?[0-9a-f]{7,64}\b", value)
        && regex_is_match!(r"(?-u)\b\d{4}-\d\d-\d\d\b", value)
}
