//! Finds the rules that people waive most, and the narrowest setting that would spare them that.

use super::Exception;
use serde::Serialize;
use std::collections::BTreeMap;

const MAX_RULES: usize = 5;

#[derive(Serialize)]
pub struct Waived {
    pub rule: String,
    pub waivers: usize,
    /// One line of `.yoke/gate.yaml`.
    pub setting: String,
}

pub(super) fn most_waived(waivers: &[Exception]) -> Vec<Waived> {
    let mut paths_by_rule: BTreeMap<&str, Vec<Option<&str>>> = BTreeMap::new();
    for waiver in waivers {
        if let Some(rule) = &waiver.rule {
            paths_by_rule
                .entry(rule)
                .or_default()
                .push(waiver.path.as_deref());
        }
    }
    let mut rules = Vec::new();
    for (rule, paths) in paths_by_rule {
        let is_warning = yoke_core::rules::named(rule)
            .is_some_and(|rule| rule.severity == yoke_core::domain::Severity::Warning);
        let level = if is_warning { "info" } else { "warning" };
        let levels = format!("rules: {{{rule}: {level}}}");
        rules.push(Waived {
            rule: rule.to_owned(),
            waivers: paths.len(),
            setting: match common_folder(&paths) {
                Some(folder) => format!("overrides: [{{paths: [{folder}], {levels}}}]"),
                None => levels,
            },
        });
    }
    rules.sort_by_key(|rule| std::cmp::Reverse(rule.waivers));
    rules.truncate(MAX_RULES);
    rules
}

/// The deepest folder that holds all of `paths`, as far as its name needs no quoting in YAML or a glob.
fn common_folder<'a>(paths: &[Option<&'a str>]) -> Option<&'a str> {
    let first = (*paths.first()?)?;
    let plain = first
        .split(|c: char| !c.is_alphanumeric() && !"/._-".contains(c))
        .next()?;
    let mut folders = plain.rmatch_indices('/').map(|(end, _)| &first[..=end]);
    folders.find(|folder| {
        paths
            .iter()
            .all(|path| path.is_some_and(|path| path.starts_with(folder)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_is_the_deepest_that_holds_every_waived_file() {
        let folder = |paths: &[&'static str]| {
            common_folder(&Vec::from_iter(paths.iter().copied().map(Some)))
        };
        assert_eq!(folder(&["a/b/c.py", "a/b/d/e.py"]), Some("a/b/"));
        assert_eq!(folder(&["a/b/c.py", "a/bc/e.py"]), Some("a/"));
        assert_eq!(folder(&["app/[id]/page.ts"]), Some("app/"));
        assert_eq!(folder(&["a/c.py", "e.py"]), None);
        assert_eq!(common_folder(&[Some("a/b"), None]), None);
    }
}
