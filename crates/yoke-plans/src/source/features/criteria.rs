//! A feature's scenarios, as criteria.

use super::read_text;
use super::tools::Criteria;
use crate::source::outline::{self, Block, Kind, plain};
use crate::work::Criterion;
use anyhow::Result;
use lazy_regex::{Regex, regex, regex_captures, regex_is_match};
use std::collections::HashMap;
use yoke_core::change::Snapshot;
use yoke_core::domain::text::clip;

impl Criteria {
    /// The files that hold those of the feature in the folder `feature`.
    pub(super) fn paths(&self, files: &Snapshot, feature: &str) -> Result<Vec<String>> {
        match self {
            Self::Listed { file, .. } => Ok(vec![format!("{feature}/{file}")]),
            Self::Scenarios { folder } => {
                let mut paths = files.walk(&format!("{feature}/{folder}"))?;
                paths.retain(|path| path.ends_with("/spec.md"));
                Ok(paths)
            }
        }
    }

    pub(super) fn read(&self, files: &Snapshot, feature: &str) -> Result<Vec<Criterion>> {
        let mut all = Vec::new();
        for path in self.paths(files, feature)? {
            let text = read_text(files, &path)?.unwrap_or_default();
            all.extend(match self {
                Self::Listed {
                    group,
                    form,
                    id_prefix,
                    ..
                } => listed(&text, group, form, id_prefix),
                Self::Scenarios { .. } => scenarios(&text),
            });
        }
        Ok(with_distinct_ids(all))
    }
}

fn listed(text: &str, group_heading: &Regex, form: &Regex, id_prefix: &str) -> Vec<Criterion> {
    let mut criteria = Vec::new();
    let mut group: Option<Group> = None;
    let mut under_label = false;
    let mut last_number = 0u32;
    for block in outline::flattened(outline::blocks(text)) {
        match &block.kind {
            Kind::Heading { level } if !is_label(&block) => {
                under_label = false;
                if let Some(found) = group_heading.captures(&block.text) {
                    let number = found[1].to_owned();
                    let level = *level;
                    group = Some(Group { number, level });
                    last_number = 0;
                } else {
                    group.take_if(|group| *level <= group.level);
                }
            }
            Kind::Item(item) if under_label || (group.is_some() && form.is_match(&block.text)) => {
                // Markdown lets every item be `1.`.
                last_number = item.number.unwrap_or(0).max(last_number.saturating_add(1));
                let id = match &group {
                    Some(group) => format!("{id_prefix}{}.{last_number}", group.number),
                    None => last_number.to_string(),
                };
                criteria.push(Criterion::new(id, plain(&block.text)));
            }
            Kind::Item(_) => {}
            _ if is_label(&block) => under_label = true,
            // Another label, such as `**Edge cases**:`.
            _ if block.text.starts_with("**") => under_label = false,
            _ => {}
        }
    }
    criteria
}

/// A user story, or a requirement.
struct Group {
    number: String,
    /// Of its heading.
    level: usize,
}

fn is_label(block: &Block) -> bool {
    regex_is_match!(r"(?i)^\W*acceptance (scenarios?|criteria)\b", &block.text)
}

fn scenarios(text: &str) -> Vec<Criterion> {
    let mut criteria: Vec<Criterion> = Vec::new();
    let (mut in_scenario, mut is_removed) = (false, false);
    for block in outline::blocks(text) {
        let Kind::Heading { level } = block.kind else {
            if in_scenario && let Some(scenario) = criteria.last_mut() {
                scenario.text.push(' ');
                scenario.text.push_str(&plain(&block.text));
            }
            continue;
        };
        if level <= 2 {
            is_removed = regex_is_match!(r"(?i)^removed\b", &block.text);
        }
        in_scenario = false;
        if !is_removed
            && let Some((_, name)) = regex_captures!(r"(?i)^scenario:\s*(.*)", &block.text)
        {
            criteria.push(Criterion::new(slug(name), format!("{}:", plain(name))));
            in_scenario = true;
        }
    }
    criteria
}

/// A scenario has no id, so its name serves, in the form in which a test's name can hold it.
fn slug(name: &str) -> String {
    let lower = name.to_lowercase();
    let words = regex!(r"[\p{L}\p{M}\p{N}]+").find_iter(&lower);
    let words: Vec<_> = words.map(|word| word.as_str()).collect();
    clip(&words.join("-"), 200)
}

/// Criteria that share an id each get a number after it.
fn with_distinct_ids(mut criteria: Vec<Criterion>) -> Vec<Criterion> {
    let mut places: HashMap<String, Vec<usize>> = HashMap::new();
    for (place, criterion) in criteria.iter().enumerate() {
        places.entry(criterion.id.clone()).or_default().push(place);
    }
    for shared in places.values().filter(|places| places.len() > 1) {
        for (place, number) in shared.iter().zip(1..) {
            criteria[*place].id += &format!("-{number}");
        }
    }
    criteria
}
