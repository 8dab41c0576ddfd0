//! The numbers of plans.

use std::collections::HashSet;

/// A whole number as an id: padded to three digits.
pub(super) fn number(text: &str) -> Option<String> {
    let digits = text.trim();
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let number: u32 = digits.parse().ok()?;
    Some(format!("{number:03}"))
}

/// Distinct numbers with commas between them, sorted.
pub(super) fn parse_list(text: &str) -> Option<Vec<String>> {
    let mut ids = text.split(',').map(number).collect::<Option<Vec<_>>>()?;
    if ids.iter().collect::<HashSet<_>>().len() != ids.len() {
        return None;
    }
    sort(&mut ids);
    Some(ids)
}

/// By number, and each once.
pub(super) fn sort(ids: &mut Vec<String>) {
    ids.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    ids.dedup();
}

/// The id in a name like `004-add-parser.md`.
pub(super) fn of_file(name: &str) -> Option<String> {
    let (digits, rest) = name.split_once('-')?;
    if digits.trim().len() < 3 || !rest.ends_with(".md") {
        return None;
    }
    number(digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_has_distinct_numbers_and_nothing_else() {
        assert_eq!(parse_list("1000, 2").unwrap(), ["002", "1000"]);
        for text in ["", "1,", "1, 001", "+1", "1 2", "99999999999"] {
            assert_eq!(parse_list(text), None, "{text}");
        }
    }
}
