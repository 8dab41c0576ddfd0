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
    regex: OnceLock<Option<Regex>>,
}

/// How a rule's literals relate to its pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub fn named(name: &str) -> Option<&'static Self> {
        RULES
            .iter()
            .find(|rule| rule.name == name.trim_start_matches("secret/"))
    }

    pub fn literals(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.literals.split(',')
    }

    /// The pattern as a plain regex.
    pub fn pattern(&self) -> String {
        ALPHABETS
            .iter()
            .fold(self.shape.to_owned(), |pattern, (name, class)| {
                pattern.replace(name, class)
            })
    }

    /// The length of the pattern's match at the very start of `text`.
    pub(super) fn match_length(&self, text: &[u8]) -> Option<usize> {
        // A test generates a token for every rule, so none fails to compile.
        let compile = || {
            RegexBuilder::new(&format!("^(?:{})", self.pattern()))
                .unicode(false)
                .build()
                .ok()
        };
        self.regex
            .get_or_init(compile)
            .as_ref()?
            .find(text)
            .map(|found| found.end())
    }
}

fn parse(table: &'static str) -> Vec<Rule> {
    let (mut rules, mut what, mut revoke) = (Vec::new(), "", "");
    for line in table
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        if let Some(heading) = line
            .strip_prefix("= ")
            .and_then(|heading| heading.split_once(": "))
        {
            (what, revoke) = heading;
            continue;
        }
        let mut columns = line.split_ascii_whitespace();
        let [name, level, trigger, literals, shape] =
            std::array::from_fn(|_| columns.next().unwrap_or_default());
        let severity = match level.trim_end_matches('?') {
            "public" => None,
            "error" => Some(Severity::Error),
            _ => Some(Severity::Blocker),
        };
        let trigger = match trigger {
            "prefix" => Trigger::Prefix,
            "infix" => Trigger::Infix,
            "name" => Trigger::Name,
            _ => Trigger::Parser,
        };
        let confirmed = !level.ends_with('?');
        rules.push(Rule {
            name,
            what,
            revoke,
            severity,
            confirmed,
            trigger,
            literals,
            shape,
            regex: OnceLock::new(),
        });
    }
    rules
}
