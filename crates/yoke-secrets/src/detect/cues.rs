//! The sweep for the literals that announce a credential: one SIMD search for all of them.

use crate::rules::{RULES, Rule, Trigger};
use aho_corasick::{AhoCorasick, Input, Match, MatchKind, Span, packed};
use std::ops::Range;
use std::sync::LazyLock;

#[derive(Clone, Copy)]
pub(super) enum Cue {
    Name,
    /// A name, or a private key's header.
    Key,
    /// A name, or the kind of a Kubernetes object.
    Secret,
    Cookie,
    BareCall,
    Accounts,
    WebKey,
    Signature,
    Url,
    Bearer,
    Basic,
    UserFlag,
    PasswordFlag,
    Phrase,
    GoDsn,
    Oracle,
    Pgpass,
    Infix(&'static Rule),
}

/// The search stops wherever a literal's first three bytes may stand, so each starts at a rare place.
const LITERALS: [(Cue, &[&str]); 20] = [
    (Cue::Secret, &["Secret"]),
    (Cue::Cookie, &["okie"]),
    (Cue::BareCall, &["JWT.", "_auth ", "vider :"]),
    (Cue::Accounts, &["ts: ["]),
    (
        Cue::Name,
        &["nemonic", "NEMONIC", "hrase", "HRASE", "_SALT"],
    ),
    (Cue::Key, &["Key", "KEY"]),
    (
        Cue::Name,
        &[
            "key", "token", "Token", "TOKEN", "secret", "SECRET", "_PAT", "psk", "PSK",
        ],
    ),
    (
        Cue::Name,
        &["pass", "Pass", "PASS", "pwd", "Pwd", "PWD", "_pw", "_PW"],
    ),
    (
        Cue::Name,
        &["auth", "Auth", "AUTH", "cred", "Cred", "CRED", "login"],
    ),
    (Cue::WebKey, &["kty"]),
    (Cue::Signature, &["sig="]),
    (Cue::Url, &["://", ":\\/"]),
    (Cue::Bearer, &["earer "]),
    (Cue::Basic, &["Basic "]),
    (Cue::UserFlag, &[" -u ", "--user "]),
    (Cue::PasswordFlag, &[" -p", " -P", " -a ", " -w ", " -k "]),
    (Cue::Phrase, &["FIED BY ", "fied by ", "SecureString "]),
    (Cue::GoDsn, &["@tcp("]),
    (Cue::Oracle, &[":thin:"]),
    (Cue::Pgpass, &[":5432:"]),
];

struct Sweep {
    /// The cue of each literal, in the searcher's order.
    cues: Vec<Cue>,
    searcher: Searcher,
}

enum Searcher {
    Simd(packed::Searcher),
    /// For a processor without the instructions.
    Plain(AhoCorasick),
}

static SWEEP: LazyLock<Sweep> = LazyLock::new(|| {
    let mut cues = Vec::new();
    let mut literals = Vec::new();
    for (cue, texts) in LITERALS {
        for text in texts {
            cues.push(cue);
            literals.push(*text);
        }
    }
    for rule in RULES.iter().filter(|rule| rule.trigger == Trigger::Infix) {
        for text in rule.literals() {
            cues.push(Cue::Infix(rule));
            literals.push(text);
        }
    }
    Sweep {
        cues,
        searcher: Searcher::new(&literals),
    }
});

impl Searcher {
    fn new(literals: &[&str]) -> Self {
        let mut config = packed::Config::new();
        config.heuristic_pattern_limits(false);
        if let Some(simd) = config.builder().extend(literals).build() {
            return Self::Simd(simd);
        }
        let plain = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .build(literals);
        Self::Plain(plain.expect("a fixed list of literals"))
    }

    fn find(&self, text: &[u8], start: usize) -> Option<Match> {
        match self {
            Self::Simd(simd) => simd.find_in(text, Span::from(start..text.len())),
            Self::Plain(plain) => plain.find(Input::new(text).range(start..)),
        }
    }
}

pub(super) fn each(text: &[u8], mut visit: impl FnMut(Cue, Range<usize>)) {
    let sweep = &*SWEEP;
    let mut start = 0;
    while let Some(found) = sweep.searcher.find(text, start) {
        visit(sweep.cues[found.pattern()], found.range());
        // Literals may overlap.
        start = found.start() + 1;
    }
}
