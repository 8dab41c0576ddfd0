//! Finds the credentials in one text.
//!
//! Two vectorised sweeps find the few places worth a look: [`words`] gives the starts of long
//! words, and [`cues`] the literals such as `password` and `://`. Each look reads a bounded stretch
//! or moves a cursor, so time is linear in the input.

mod assignment;
mod bytes;
mod calls;
mod chance;
mod context;
mod cues;
mod encoded;
mod files;
mod keys;
mod link;
mod literal;
mod logins;
mod names;
mod purpose;
mod value;
mod vendor;
mod words;

pub(crate) use purpose::Purpose;
pub(crate) use value::looks_random;

use super::rules::{Rule, Trigger};
use bytes::{Bytes, is_base64, is_blank, is_quote, is_unquoted};
use cues::Cue;
use std::ops::Range;
use words::Mark;
use yoke_core::domain::Severity;
use yoke_core::policy::secrets::SecretConfig;
use yoke_core::rules::Rule as ListedRule;

/// How many layers of encoding are undone.
const MAX_LAYERS: usize = 3;

#[derive(Clone, Copy)]
pub(crate) enum HitKind {
    BuiltIn(&'static Rule),
    /// An index into the repository's own patterns.
    Custom(usize),
}

pub(crate) struct Hit {
    pub kind: HitKind,
    /// The value, or the encoded text that holds it.
    pub span: Range<usize>,
    /// Where the match starts: at the name, for an assignment.
    pub from: usize,
    /// Decoded.
    pub value: Vec<u8>,
    /// False for a token with a wrong checksum, which is masked and not reported.
    pub counts: bool,
    /// The format may not be the vendor's, so this is no blocker.
    pub doubtful: bool,
    pub has_expired: bool,
    /// Found by its context, so it yields to a hit found by its own form.
    contextual: bool,
}

/// Sorted by position.
pub(crate) fn hits(text: &[u8], path: &str, purpose: Purpose, config: &SecretConfig) -> Vec<Hit> {
    Search::run(text, path, purpose, config, 0)
}

struct Search<'a> {
    text: &'a [u8],
    purpose: Purpose,
    config: &'a SecretConfig,
    layer: usize,
    hits: Vec<Hit>,
    /// Public keys and documented examples, which no generic rule may report.
    harmless: Vec<Range<usize>>,
    /// How far each reader has come, so that none reads a stretch twice.
    done: Done,
}

#[derive(Default)]
struct Done {
    token: usize,
    name: usize,
    base64: usize,
    escapes: usize,
    wide: usize,
    key: usize,
    bare_key: usize,
    web_key: usize,
    cookie: usize,
    manifest: usize,
    /// The last rule whose match was made of words, and that match's end.
    wordy_rule: &'static str,
    wordy_end: usize,
}

impl<'a> Search<'a> {
    fn run(
        text: &'a [u8],
        path: &str,
        purpose: Purpose,
        config: &'a SecretConfig,
        layer: usize,
    ) -> Vec<Hit> {
        let mut search = Self {
            text,
            purpose,
            config,
            layer,
            hits: Vec::new(),
            harmless: Vec::new(),
            done: Done::default(),
        };
        search.binary_key();
        search.lone_value(path);
        words::each(text, |mark, at| match mark {
            Mark::Word => search.word(at),
            Mark::Escape => search.escape(at),
            Mark::Wide => search.wide(at),
            Mark::Call => search.call(at),
        });
        cues::each(text, |cue, at| match cue {
            Cue::Name => search.assignment(at),
            Cue::Secret => {
                search.kubernetes_secret(at.start);
                search.assignment(at);
            }
            Cue::Cookie => search.cookie(at),
            Cue::BareCall => search.call_without_brackets(at),
            Cue::Key => {
                search.armoured_key(at.start);
                search.assignment(at);
            }
            Cue::Accounts => search.wallet_accounts(at),
            Cue::WebKey => search.web_key(at.start),
            Cue::Signature => search.signature(at),
            Cue::Url => search.url(at.start),
            Cue::Bearer => search.bearer(at),
            Cue::Basic => search.basic(at),
            Cue::UserFlag => search.user_flag(at),
            Cue::PasswordFlag => search.flag(at),
            Cue::Phrase => search.after_phrase(at),
            Cue::GoDsn => search.go_dsn(at.start),
            Cue::Oracle => search.oracle(at),
            Cue::Pgpass => search.pgpass(at),
            Cue::Infix(rule) => search.infix(rule, at.start),
        });
        search.custom();
        search.finish()
    }

    fn word(&mut self, at: usize) {
        // In a log, a colour code such as `ESC[32m` runs into the word after it.
        let digits = self.text.run(at, 2, |byte| byte.is_ascii_digit());
        let coloured = self.text.at(digits) == b'm'
            && digits > at
            && matches!(self.text.before(at), b'[' | b';');
        let at = if coloured { digits + 1 } else { at };
        self.prefixed(at);
        self.bare_key(at);
        self.base64(at);
    }

    /// Records a hit of a rule that code finds.
    fn found(&mut self, rule: ListedRule, from: usize, span: Range<usize>) {
        self.found_in_context(Rule::of(rule), from, span);
    }

    fn found_in_context(&mut self, rule: &'static Rule, from: usize, span: Range<usize>) {
        self.hits.push(Hit {
            contextual: true,
            from,
            ..Hit::new(HitKind::BuiltIn(rule), self.text, span)
        });
    }

    /// Records `span` if it could be a real password.
    fn password(&mut self, rule: ListedRule, from: usize, span: Range<usize>) {
        let value = &self.text[span.clone()];
        let is_chosen = self.purpose != Purpose::Test
            && (value::is_typed_password(value) || value::is_app_password(value));
        if is_chosen || value::is_secret(value, names::Role::Password, self.purpose) {
            self.found(rule, from, span);
        }
    }

    /// The repository's own patterns match within a line, as they do in Cloverleaf.
    fn custom(&mut self) {
        for (index, pattern) in self.config.patterns.iter().enumerate() {
            // One search of the whole text is far quicker than one of each line.
            if !pattern.regex.is_match(self.text) {
                continue;
            }
            let mut start = 0;
            for line in self.text.split(|byte| *byte == b'\n') {
                for found in pattern.regex.find_iter(line) {
                    if !found.is_empty() {
                        let span = start + found.start()..start + found.end();
                        self.hits
                            .push(Hit::new(HitKind::Custom(index), self.text, span));
                    }
                }
                start += line.len() + 1;
            }
        }
    }

    /// Leaves one hit for each secret.
    fn finish(mut self) -> Vec<Hit> {
        self.harmless.sort_by_key(|span| span.start);
        self.hits.retain(|hit| {
            let is_harmless = hit.contextual && lies_within(&hit.span, &self.harmless);
            let matched = &self.text[hit.from..hit.span.end];
            !is_harmless && !self.config.is_placeholder(matched, hit.is_built_in())
        });
        // At one place, what a name says is more exact than what a position or a file does.
        self.hits
            .sort_by_key(|hit| (hit.span.start, hit.is_by_position()));
        let mut hits = merge_overlaps(self.hits);
        hits.retain(|hit| !context::is_meant_for_git(self.text, hit));
        for hit in &mut hits {
            hit.has_expired |= context::has_expired(self.text, hit);
        }
        hits
    }
}

/// Whether the nearest of `spans`, which are sorted by their start, covers `inner`.
fn lies_within(inner: &Range<usize>, spans: &[Range<usize>]) -> bool {
    let before = spans.partition_point(|span| span.start <= inner.start);
    spans[..before]
        .last()
        .is_some_and(|span| span.end >= inner.end)
}

/// `hits` are sorted by their start. Of two that overlap, the one found by its own form names the secret.
fn merge_overlaps(hits: Vec<Hit>) -> Vec<Hit> {
    let mut kept: Vec<Hit> = Vec::with_capacity(hits.len());
    for mut hit in hits {
        if let Some(last) = kept.last_mut()
            && hit.span.start < last.span.end
        {
            let end = last.span.end.max(hit.span.end);
            if hit.contextual {
                last.span.end = end;
                continue;
            }
            if last.contextual {
                hit.span.end = end;
                *last = hit;
                continue;
            }
            if last.is_built_in() == hit.is_built_in() && last.value == hit.value {
                continue;
            }
        }
        kept.push(hit);
    }
    kept
}

impl Hit {
    /// Whether nothing but its surroundings, or a format that anyone may issue, makes it a secret.
    pub(crate) fn is_generic(&self) -> bool {
        let HitKind::BuiltIn(rule) = self.kind else {
            return false;
        };
        let is_by_context =
            matches!(rule.trigger, Trigger::Parser | Trigger::Name) || rule.name == "jwt";
        is_by_context && rule.severity == Some(Severity::Error) && !rule.is_private_key()
    }

    pub(crate) fn is_by_position(&self) -> bool {
        matches!(self.kind, HitKind::BuiltIn(rule) if rule.name.starts_with("credential-"))
    }

    fn is_built_in(&self) -> bool {
        matches!(self.kind, HitKind::BuiltIn(_))
    }

    fn new(kind: HitKind, text: &[u8], span: Range<usize>) -> Self {
        let value = text[span.clone()].to_vec();
        Self {
            kind,
            from: span.start,
            span,
            value,
            counts: true,
            doubtful: false,
            has_expired: false,
            contextual: false,
        }
    }
}
