//! How far the versions of a manifest rose.

use lazy_regex::{regex, regex_captures};
use std::cmp::Ordering;

/// Ordered by how much it may break.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rise {
    Patch,
    Minor,
    Major,
}

impl Rise {
    /// `None` unless `to` is a later version than `from`.
    pub fn between(from: &str, to: &str) -> Option<Self> {
        let [from, to] = [from, to].map(|text| Version::read(text.trim_start_matches('v')));
        from?.rise_to(&to?)
    }
}

/// The largest rise from `old` to `new`. `None` if no version rose, if one fell, or if anything else
/// differs, such as the operator of a range.
pub(super) fn largest(old: &str, new: &str) -> Option<Rise> {
    let version = regex!(r"[0-9][0-9A-Za-z.*+_!-]*");
    let (old, new) = (without_remarks(old), without_remarks(new));
    if !version.split(&old).eq(version.split(&new)) {
        return None;
    }
    let mut largest = None;
    for (from, to) in version.find_iter(&old).zip(version.find_iter(&new)) {
        if from.as_str() != to.as_str() {
            let rise = Version::read(from.as_str())?.rise_to(&Version::read(to.as_str())?)?;
            largest = largest.max(Some(rise));
        }
    }
    largest
}

/// Without what a tool writes anew at each bump: pip's hashes, and comments such as `# via`.
fn without_remarks(text: &str) -> String {
    let remark = regex!(r"(?m)^[ \t]*#.*|--hash[= ]\w+:[0-9a-f]+|\\\r?$");
    let text = remark.replace_all(text, "");
    Vec::from_iter(text.split_whitespace()).join(" ")
}

struct Version<'a> {
    /// At least three.
    numbers: Vec<u64>,
    /// Such as `-rc.1`, `.*` or the commit of a Go pseudo-version.
    suffix: &'a str,
}

impl<'a> Version<'a> {
    fn read(text: &'a str) -> Option<Self> {
        // What follows a `+` tells builds of one version apart.
        let (_, digits, suffix) = regex_captures!(r"^([0-9]+(?:\.[0-9]+)*)([^+]*)", text)?;
        let mut numbers = Vec::new();
        for part in digits.split('.') {
            numbers.push(part.parse().ok()?);
        }
        numbers.resize(numbers.len().max(3), 0);
        Some(Self { numbers, suffix })
    }

    fn rise_to(&self, later: &Self) -> Option<Rise> {
        let has_same_suffix = self.suffix == later.suffix;
        match later.numbers.cmp(&self.numbers) {
            Ordering::Less => None,
            // A version with a suffix comes before the one without.
            Ordering::Equal if has_same_suffix || self.suffix.is_empty() => None,
            Ordering::Equal if !later.suffix.is_empty() && later.suffix < self.suffix => None,
            // A pre-release promises nothing, and neither does 0.0.x.
            _ if !has_same_suffix || self.numbers[..2] == [0, 0] => Some(Rise::Major),
            _ if later.numbers[0] != self.numbers[0] => Some(Rise::Major),
            _ if later.numbers[1] == self.numbers[1] => Some(Rise::Patch),
            _ if self.numbers[0] == 0 => Some(Rise::Major),
            _ => Some(Rise::Minor),
        }
    }
}
