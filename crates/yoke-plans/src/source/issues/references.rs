//! The issues that a pull request names.

use lazy_regex::{regex, regex_captures};
use std::collections::BTreeSet;
use yoke_core::domain::declarations::spoken_lines;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub number: u64,
    /// `owner/name`, where that is written.
    pub repository: Option<String>,
    /// By `Task:` or `--task`, and so certainly meant as the plan.
    pub is_task: bool,
}

/// The number of the issue that the id `#14` names. With zero padding, it is a Herder plan's.
pub fn number_in(id: &str) -> Option<u64> {
    let (_, digits) = regex_captures!(r"^[\[*]*#([1-9][0-9]{0,8})(?:\]\(.*\)|[\]*]*)$", id.trim())?;
    digits.parse().ok()
}

/// From the ids of `Task:` lines, the branch `issue-14`, and a forge's closing words in `texts`.
pub fn references<'a>(
    tasks: &[String],
    branch: &str,
    texts: impl IntoIterator<Item = &'a str>,
) -> Vec<Reference> {
    let own = |number, is_task| Reference {
        number,
        repository: None,
        is_task,
    };
    let tasks = tasks.iter().filter_map(|id| number_in(id));
    let mut found: BTreeSet<_> = tasks.map(|number| own(number, true)).collect();
    if let Some((_, digits)) = regex_captures!(r"^issue-([1-9][0-9]{0,8})$", branch) {
        found.extend(digits.parse().map(|number| own(number, false)));
    }
    let closing = regex!(
        r"(?ix)`[^`]*`
        | \b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?) \**:?\** \s+ \[?
          (?: (?<repository>[\w.-]+/[\w.-]+)?\# | https?://\S*/(?<linked>[\w.-]+/[\w.-]+)/issues/ )
          (?<number>[1-9][0-9]{0,8})\b"
    );
    for line in texts.into_iter().flat_map(spoken_lines) {
        for words in closing.captures_iter(&line) {
            if let Some(Ok(number)) = words.name("number").map(|it| it.as_str().parse()) {
                let repository = words.name("repository").or(words.name("linked"));
                found.insert(Reference {
                    repository: repository.map(|name| name.as_str().to_owned()),
                    ..own(number, false)
                });
            }
        }
    }
    found.into_iter().collect()
}

impl Reference {
    pub fn id(&self) -> String {
        let repository = self.repository.as_deref().unwrap_or_default();
        format!("{repository}#{}", self.number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_issue_needs_its_own_closing_word_in_the_authors_own_voice() {
        let body = "Closes #1, #90 and FIXED: #2. **Resolves** a/b#3\n\n- fix https://forge.test/a/b/issues/4\n\n\
                    See #91, prefix #92, `closes #93`, closes #94a <!-- closes #95 -->\n\n> Closes #96";
        let found = references(&["#5".into(), "#006".into()], "issue-7", [body]);
        let ids: Vec<_> = found.iter().map(Reference::id).collect();
        assert_eq!(ids, ["#1", "#2", "a/b#3", "a/b#4", "#5", "#7"]);
    }
}
