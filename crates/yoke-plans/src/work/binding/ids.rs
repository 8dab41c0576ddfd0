//! How people spell ids.

use crate::work::Work;
use std::collections::HashMap;

/// No id is looked for past this many bytes of a title or a branch's name.
const MAX_ID: usize = 120;

/// Every id that can be named, by its loose spelling. Those of broken plans are among them, so that
/// naming one stops the change instead of leaving it unbound.
pub(super) struct KnownIds<'a>(HashMap<String, Vec<&'a str>>);

impl<'a> KnownIds<'a> {
    pub(super) fn of(work: &'a Work) -> Self {
        let spoiled = work.flaws.iter().flat_map(|flaw| &flaw.items);
        let mut ids: HashMap<_, Vec<_>> = HashMap::with_capacity(work.items.len());
        for id in work.items.iter().map(|item| &item.id).chain(spoiled) {
            let spellings = ids.entry(loose(id)).or_default();
            if !spellings.contains(&id.as_str()) {
                spellings.push(id.as_str());
            }
        }
        Self(ids)
    }

    /// The exact id, or else all that differ from `written` in letter case or zero padding.
    pub(super) fn matching(&self, written: &str) -> Vec<&'a str> {
        let Some(spellings) = self.0.get(&loose(written)) else {
            return Vec::new();
        };
        match spellings.iter().find(|id| **id == written) {
            Some(exact) => vec![exact],
            None => spellings.clone(),
        }
    }

    /// The longest known id that opens `text` and ends with a word, and what follows it.
    pub(super) fn split_off<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        for end in (1..=text.len().min(MAX_ID)).rev() {
            if let Some((id, rest)) = text.split_at_checked(end)
                && !continues_a_word(rest)
                && self.0.contains_key(&loose(id))
            {
                return Some((id, rest));
            }
        }
        None
    }
}

/// `1.2` is not the id `1` with something after it.
fn continues_a_word(rest: &str) -> bool {
    match rest.strip_prefix('.') {
        Some(fraction) => fraction.starts_with(|c: char| c.is_ascii_digit()),
        None => rest.starts_with(char::is_alphanumeric),
    }
}

/// Lower case, with no zero padding.
fn loose(id: &str) -> String {
    let mut loose = String::with_capacity(id.len());
    let mut chars = id.chars().peekable();
    while let Some(c) = chars.next() {
        let starts_a_number = !loose.ends_with(|before: char| before.is_ascii_digit());
        let is_padding =
            c == '0' && starts_a_number && chars.peek().is_some_and(char::is_ascii_digit);
        if !is_padding {
            loose.extend(c.to_lowercase());
        }
    }
    loose
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `id` could hardly be there by chance.
pub(super) fn is_distinctive(id: &str) -> bool {
    id.contains(char::is_alphabetic) && id.contains(|c: char| c.is_ascii_digit() || c == '-')
}

/// `DEMO-12`, but not Yoke's own branches `state-1` and `fold-1`.
pub(super) fn is_ticket(text: &str) -> bool {
    let Some((key, number)) = text.split_once('-') else {
        return false;
    };
    key.starts_with(char::is_alphabetic)
        && key.chars().all(char::is_alphanumeric)
        && !matches!(key, "state" | "fold")
        && is_number(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_leading_zeros_are_padding() {
        assert_eq!(
            ["DEMO-007", "a-100", "000"].map(loose),
            ["demo-7", "a-100", "0"]
        );
    }
}
