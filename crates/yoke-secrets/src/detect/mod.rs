//! Finds the credentials in one text.
//!
//! Two vectorised sweeps find the few places worth a look: [`words`] gives the starts of long
//! words, and [`cues`] the literals such as `password` and `://`. Each look reads a bounded stretch
//! or moves a cursor, so time is linear in the input.

mod assignment;
mod chance;
mod cues;
mod encoded;
mod keys;
mod link;
mod literal;
mod logins;
mod names;
mod value;
mod vendor;
mod words;

pub(crate) use value::looks_random;

use super::rules::Rule;
use cues::Cue;
use std::ops::Range;
use words::Mark;
use yoke_core::policy::secrets::SecretConfig;

/// How many layers of encoding are undone.
const MAX_LAYERS: usize = 3;

/// Where a file stands. In tests and examples, only random values count as passwords.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Setting {
    Live,
    Test,
}

impl Setting {
    pub(crate) fn of(path: &str) -> Self {
        const WORDS: &[u8] =
            b"test tests testing testdata testsuite spec specs fixture fixtures mock mocks \
            example examples sample samples e2e conftest dummyserver";
        let mut words = names::split(path.as_bytes());
        if words.any(|word| names::among(word, WORDS)) {
            Self::Test
        } else {
            Self::Live
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    BuiltIn(&'static Rule),
    /// An index into the repository's own patterns.
    Custom(usize),
}

pub(crate) struct Hit {
    pub kind: Kind,
    /// The value, or the encoded text that holds it.
    pub span: Range<usize>,
    /// Where the match starts: at the name, for an assignment.
    from: usize,
    /// Decoded.
    pub value: Vec<u8>,
    /// False for a token with a wrong checksum, which is masked and not reported.
    pub counts: bool,
    /// The format may not be the vendor's, so this is no blocker.
    pub doubtful: bool,
    /// Found by its context, so it yields to a hit found by its own form.
    contextual: bool,
}

/// Sorted by position.
pub(crate) fn hits(text: &[u8], setting: Setting, config: &SecretConfig) -> Vec<Hit> {
    Search::run(text, setting, config, 0)
}

struct Search<'a> {
    text: &'a [u8],
    setting: Setting,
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
    /// The last rule whose match was made of words, and that match's end.
    wordy: (&'static str, usize),
}

impl<'a> Search<'a> {
    fn run(text: &'a [u8], setting: Setting, config: &'a SecretConfig, layer: usize) -> Vec<Hit> {
        let (hits, harmless, done) = Default::default();
        let mut search = Self {
            text,
            setting,
            config,
            layer,
            hits,
            harmless,
            done,
        };
        search.binary_key();
        words::each(text, |mark, at| match mark {
            Mark::Word => search.word(at),
            Mark::Escape => search.escape(at),
            Mark::Wide => search.wide(at),
        });
        cues::each(text, |cue, at| match cue {
            Cue::Name => search.assignment(at),
            Cue::Key => {
                search.armoured_key(at.start);
                search.assignment(at);
            }
            Cue::WebKey => search.web_key(at.start),
            Cue::Signature => search.signature(at),
            Cue::Url => search.url(at.start),
            Cue::Bearer => search.bearer(at),
            Cue::Basic => search.basic(at),
            Cue::UserFlag => search.user_flag(at),
            Cue::PasswordFlag => search.password_flag(at),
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
    fn found(&mut self, rule: &str, from: usize, span: Range<usize>) {
        if let Some(rule) = Rule::named(rule) {
            self.hits.push(Hit {
                contextual: true,
                from,
                ..Hit::new(Kind::BuiltIn(rule), self.text, span)
            });
        }
    }

    /// Records `span` if it could be a real password.
    fn password(&mut self, rule: &str, from: usize, span: Range<usize>) {
        if value::is_secret(
            &self.text[span.clone()],
            names::Role::Password,
            self.setting,
        ) {
            self.found(rule, from, span);
        }
    }

    /// The repository's own patterns match within a line, as they do in Cloverleaf.
    fn custom(&mut self) {
        let patterns = self.config.patterns.iter().enumerate();
        for (index, pattern) in patterns.filter(|(_, pattern)| pattern.regex.is_match(self.text)) {
            let mut start = 0;
            for line in self.text.split(|byte| *byte == b'\n') {
                for found in pattern
                    .regex
                    .find_iter(line)
                    .filter(|found| !found.is_empty())
                {
                    self.hits.push(Hit::new(
                        Kind::Custom(index),
                        self.text,
                        start + found.start()..start + found.end(),
                    ));
                }
                start += line.len() + 1;
            }
        }
    }

    /// Leaves one hit for each secret.
    fn finish(self) -> Vec<Hit> {
        let Self {
            text,
            config,
            mut hits,
            mut harmless,
            ..
        } = self;
        let built_in = |hit: &Hit| matches!(hit.kind, Kind::BuiltIn(_));
        harmless.sort_by_key(|span| span.start);
        hits.retain(|hit| {
            let before = harmless.partition_point(|span| span.start <= hit.span.start);
            let known = harmless[..before]
                .last()
                .is_some_and(|span| span.end >= hit.span.end);
            !(hit.contextual && known
                || config.is_placeholder(&text[hit.from..hit.span.end], built_in(hit)))
        });
        hits.sort_by_key(|hit| hit.span.start);
        let mut kept: Vec<Hit> = Vec::with_capacity(hits.len());
        for hit in hits {
            match kept
                .last_mut()
                .filter(|last| hit.span.start < last.span.end)
            {
                Some(last) if hit.contextual => last.span.end = last.span.end.max(hit.span.end),
                Some(last) if last.contextual => {
                    *last = Hit {
                        span: hit.span.start..hit.span.end.max(last.span.end),
                        ..hit
                    }
                }
                Some(last) if built_in(last) == built_in(&hit) && last.value == hit.value => {}
                _ => kept.push(hit),
            }
        }
        kept
    }
}

impl Hit {
    fn new(kind: Kind, text: &[u8], span: Range<usize>) -> Self {
        let value = text[span.clone()].to_vec();
        Self {
            kind,
            from: span.start,
            span,
            value,
            counts: true,
            doubtful: false,
            contextual: false,
        }
    }
}

/// Reading around a position. Outside the text, a byte reads as a line end.
trait Bytes {
    fn at(&self, index: usize) -> u8;
    fn before(&self, index: usize) -> u8;
    /// The end of the run from `start`, of at most `most` bytes.
    fn run(&self, start: usize, most: usize, class: impl Fn(u8) -> bool) -> usize;
    /// The start of the run that ends at `end`, of at most `most` bytes.
    fn run_back(&self, end: usize, most: usize, class: impl Fn(u8) -> bool) -> usize;
    /// At most `most` bytes from `start`.
    fn ahead(&self, start: usize, most: usize) -> &[u8];
    fn holds(&self, part: &[u8]) -> bool;
}

impl Bytes for [u8] {
    fn at(&self, index: usize) -> u8 {
        self.get(index).copied().unwrap_or(b'\n')
    }

    fn before(&self, index: usize) -> u8 {
        self.at(index.wrapping_sub(1))
    }

    fn run(&self, start: usize, most: usize, class: impl Fn(u8) -> bool) -> usize {
        start
            + self
                .ahead(start, most)
                .iter()
                .take_while(|byte| class(**byte))
                .count()
    }

    fn run_back(&self, end: usize, most: usize, class: impl Fn(u8) -> bool) -> usize {
        end - self[..end]
            .iter()
            .rev()
            .take(most)
            .take_while(|byte| class(**byte))
            .count()
    }

    fn ahead(&self, start: usize, most: usize) -> &[u8] {
        let rest = self.get(start..).unwrap_or_default();
        &rest[..rest.len().min(most)]
    }

    fn holds(&self, part: &[u8]) -> bool {
        self.windows(part.len())
            .any(|window| window[0] == part[0] && window == part)
    }
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}
