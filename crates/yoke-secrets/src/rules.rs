//! The kinds of credential, read from `rules.txt`, which explains its own columns.

use regex::bytes::{Regex, RegexBuilder};
use std::sync::{LazyLock, OnceLock};
use yoke_core::domain::Severity;

pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| parse(include_str!("rules.txt")));

const ALPHABETS: [(&str, &str); 8] = [
    ("<an>", "[A-Za-z0-9]"),
    ("<url>", "[A-Za-z0-9_-]"),
    ("<b64>", "[A-Za-z0-9+/]"),
    ("<any>", "[A-Za-z0-9+/=_-]"),
    ("<hex>", "[0-9a-fA-F]"),
    ("<lo>", "[a-z0-9]"),
    ("<up>", "[A-Z0-9]"),
    (
        "<uuid>",
        "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    ),
];

pub struct Rule {
    /// Without its `secret/` prefix.
    pub name: &'static str,
    /// Completes "this is …".
    pub what: &'static str,
    /// Completes "remove it, and …".
    pub revoke: &'static str,
    /// `None` for a key that is meant to be public, which silences the generic rules.
    pub severity: Option<Severity>,
    /// Whether the vendor's own documentation or code was seen to give this format's prefix.
    pub confirmed: bool,
    pub trigger: Trigger,
    literals: &'static str,
    shape: &'static str,
    regex: OnceLock<Regex>,
}

/// How a rule's literals relate to its pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Trigger {
    /// One of them opens the token, and the pattern is the rest.
    Prefix,
    /// One of them stands inside the token, and the pattern is all of it.
    Infix,
    /// One of them is a word in the name that the token is assigned to.
    Name,
    /// A parser finds this kind.
    Parser,
}

impl Rule {
    /// The entry of a rule that a parser finds, and that the table of rules therefore lists too.
    pub(crate) fn of(listed: yoke_core::rules::Rule) -> &'static Self {
        let name = listed.name.trim_start_matches("secret/");
        let rule = RULES.iter().find(|rule| rule.name == name);
        rule.expect("a test finds every listed rule in rules.txt")
    }

    /// Whether it is in the group of private keys, which tests often make for themselves.
    pub(crate) fn is_private_key(&self) -> bool {
        self.what == Self::of(yoke_core::rules::SECRET_PRIVATE_KEY_HEADER).what
    }

    pub fn literals(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.literals.split(',')
    }

    /// The pattern as a plain regex.
    pub fn pattern(&self) -> String {
        let mut pattern = self.shape.to_owned();
        for (name, class) in ALPHABETS {
            pattern = pattern.replace(name, class);
        }
        pattern
    }

    /// The length of the pattern's match at the very start of `text`.
    pub(crate) fn match_length(&self, text: &[u8]) -> Option<usize> {
        let regex = self.regex.get_or_init(|| self.compile());
        Some(regex.find(text)?.end())
    }

    fn compile(&self) -> Regex {
        RegexBuilder::new(&format!("^(?:{})", self.pattern()))
            .unicode(false)
            .build()
            .expect("a test compiles every pattern of rules.txt")
    }
}

fn parse(table: &'static str) -> Vec<Rule> {
    let mut rules = Vec::new();
    let (mut what, mut revoke) = ("", "");
    for line in table.lines() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if let Some(heading) = line.strip_prefix("= ")
            && let Some(halves) = heading.split_once(": ")
        {
            (what, revoke) = halves;
            continue;
        }
        // A parser's rule has only the first three columns.
        let mut columns = line.split_ascii_whitespace();
        let [name, level, trigger, literals, shape] =
            std::array::from_fn(|_| columns.next().unwrap_or_default());
        rules.push(Rule {
            name,
            what,
            revoke,
            severity: match level.trim_end_matches('?') {
                "public" => None,
                "error" => Some(Severity::Error),
                _ => Some(Severity::Blocker),
            },
            confirmed: !level.ends_with('?'),
            trigger: trigger.parse().expect("a test reads rules.txt"),
            literals,
            shape,
            regex: OnceLock::new(),
        });
    }
    rules
}

#[cfg(test)]
mod tests {
    use super::*;
    use yoke_core::rules::{SECRET_NOT_SCANNED, all};

    #[test]
    fn every_pattern_compiles() {
        assert!(RULES.len() > 100);
        for rule in RULES.iter().filter(|rule| rule.trigger != Trigger::Parser) {
            assert_eq!(rule.match_length(b""), None, "{}", rule.name);
        }
    }

    #[test]
    fn the_table_of_rules_agrees_with_the_scanners() {
        let listed: Vec<_> = all()
            .filter(|rule| rule.name.starts_with("secret/"))
            .collect();
        assert!(listed.len() > 1);
        for rule in listed
            .into_iter()
            .filter(|rule| **rule != SECRET_NOT_SCANNED)
        {
            assert_eq!(
                Rule::of(*rule).severity,
                Some(rule.severity),
                "{}",
                rule.name
            );
        }
    }
}
