//! The sweep for the literals that announce a credential: one SIMD search for all of them.

use crate::rules::{RULES, Rule, Trigger};
use aho_corasick::{AhoCorasick, Input, MatchKind, Span, packed};
use std::ops::Range;
use std::sync::LazyLock;

#[derive(Clone, Copy)]
pub(super) enum Cue {
    Name,
    /// A name, or a private key's header.
    Key,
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

const LITERALS: [(Cue, &[&str]); 15] = [
    (Cue::Key, &["Key", "KEY"]),
    (
        Cue::Name,
        &[
            "key", "token", "Token", "TOKEN", "secret", "Secret", "SECRET", "_PAT", "psk", "PSK",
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
    (Cue::PasswordFlag, &[" -p"]),
    (Cue::Phrase, &["FIED BY ", "fied by ", "SecureString "]),
    (Cue::GoDsn, &["@tcp("]),
    (Cue::Oracle, &[":thin:"]),
    (Cue::Pgpass, &[":5432:"]),
];

struct Sweep {
    cues: Vec<Cue>,
    /// `None` on a processor without the instructions.
    simd: Option<packed::Searcher>,
    plain: Option<AhoCorasick>,
}

static SWEEP: LazyLock<Sweep> = LazyLock::new(|| {
    let fixed = LITERALS
        .iter()
        .flat_map(|(cue, literals)| literals.iter().map(|literal| (*cue, *literal)));
    let infixes = RULES.iter().filter(|rule| rule.trigger == Trigger::Infix);
    let infixes = infixes.flat_map(|rule| {
        rule.literals()
            .map(move |literal| (Cue::Infix(rule), literal))
    });
    let (cues, literals): (Vec<_>, Vec<_>) = fixed.chain(infixes).unzip();
    let simd = packed::Config::new()
        .heuristic_pattern_limits(false)
        .builder()
        .extend(&literals)
        .build();
    let plain = || {
        AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .build(&literals)
            .ok()
    };
    Sweep {
        cues,
        plain: simd.is_none().then(plain).flatten(),
        simd,
    }
});

pub(super) fn each(text: &[u8], mut visit: impl FnMut(Cue, Range<usize>)) {
    let sweep = &*SWEEP;
    let next = |start| match &sweep.simd {
        Some(simd) => simd.find_in(
            text,
            Span {
                start,
                end: text.len(),
            },
        ),
        None => sweep.plain.as_ref()?.find(Input::new(text).range(start..)),
    };
    let mut start = 0;
    while let Some(found) = next(start) {
        visit(sweep.cues[found.pattern()], found.range());
        start = found.start() + 1;
    }
}
