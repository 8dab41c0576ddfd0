//! Which criteria a test's name names. It must hold the id or the whole text: likeness is no match.

use lazy_regex::regex;
use std::ops::Range;
use yoke_plans::work::Criterion;

/// An id such as `2`, `A1` or `success` could be in a name by chance, so it must follow one of these.
const LEADS: [&str; 5] = ["ac", "criterion", "req", "requirement", "scenario"];
/// A shorter text could be there by chance too.
const MIN_TEXT_WORDS: usize = 3;

pub(super) struct Names(Vec<Name>);

/// One run of words that names a criterion.
struct Name {
    criterion: usize,
    words: Vec<String>,
}

impl Names {
    pub(super) fn of(criteria: &[Criterion]) -> Self {
        let mut names = Vec::new();
        for (criterion, Criterion { id, text, .. }) in criteria.iter().enumerate() {
            let mut add = |words| names.push(Name { criterion, words });
            let (id, text) = (words(id), words(text));
            if is_distinctive(&id) {
                add(id);
            } else if !id.is_empty() {
                for lead in LEADS {
                    add([&[lead.to_owned()], &id[..]].concat());
                }
            }
            if text.len() >= MIN_TEXT_WORDS {
                add(text);
            }
        }
        Self(names)
    }

    /// The positions of the criteria that `test` names, in order.
    pub(super) fn named_by(&self, test: &str) -> Vec<usize> {
        let test = words(test);
        let mut found: Vec<(usize, Range<usize>)> = Vec::new();
        for name in &self.0 {
            for (start, run) in test.windows(name.words.len()).enumerate() {
                let end = start + run.len();
                // `ac_1_2` does not name criterion 1.
                let goes_on =
                    is_number(&test[end - 1]) && test.get(end).is_some_and(|it| is_number(it));
                if run == name.words && !goes_on {
                    found.push((name.criterion, start..end));
                }
            }
        }
        // Words that are part of a longer name, or that fit two criteria, name neither by themselves.
        let mut named = Vec::new();
        for (criterion, span) in &found {
            let is_rivalled = found.iter().any(|(other, outer)| {
                other != criterion && outer.start <= span.start && span.end <= outer.end
            });
            if !is_rivalled {
                named.push(*criterion);
            }
        }
        named.dedup();
        named
    }
}

/// In lower case, and without zero padding. A new word starts at a capital, and at a digit.
fn words(text: &str) -> Vec<String> {
    let pattern = regex!(r"[0-9]+|\p{Lu}\p{Ll}+|\p{Lu}+|[\p{L}--\p{Lu}]+");
    // In `TestHTTPServer`, the `S` belongs to the last word.
    let spaced = regex!(r"(\p{Lu})(\p{Lu}\p{Ll})").replace_all(text, "$1 $2");
    let mut words = Vec::new();
    for word in pattern.find_iter(&spaced) {
        words.push(word.as_str().trim_start_matches('0').to_lowercase());
    }
    words
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// `US1.2`, `AC-3` or `adds-item`.
fn is_distinctive(id: &[String]) -> bool {
    id.len() > 1 && id.iter().any(|word| !is_number(word) && word.len() > 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_names_a_criterion_by_its_id_or_its_whole_text_and_by_nothing_less() {
        let criteria = [
            ("1", "An expired coupon is refused"),
            ("2.3", "Fast"),
            ("US1.2", "x"),
            ("expired-coupon", "x"),
            ("expired-coupon-with-grace", "x"),
            ("A1", "x"),
        ];
        let names = Names::of(&criteria.map(|(id, text)| Criterion::new(id.into(), text.into())));
        for (test, named) in [
            ("test_ac1_refuses", &[0][..]),
            ("an expired coupon is refused", &[0]),
            ("TestReq2_3", &[1]),
            ("US1.2: lists, and AC 01", &[0, 2]),
            ("testExpiredCoupon", &[3]),
            ("test_expired_coupon_with_grace", &[4]),
            ("criterion_a1", &[5]),
            ("test_1", &[]),
            ("test_ac_12", &[]),
            ("test_ac_1_2", &[]),
            ("status1_2", &[]),
            ("is_fast", &[]),
            ("cell_a1", &[]),
            ("refuses_a_coupon_that_expired", &[]),
        ] {
            assert_eq!(names.named_by(test), named, "{test}");
        }
    }
}
