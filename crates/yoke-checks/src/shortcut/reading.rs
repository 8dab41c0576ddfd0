//! What a few statements do, read from their tokens.

use super::files::Version;
use lazy_regex::regex;
use yoke_lang::syntax::{Form, Shape, Token, TokenKind};
use yoke_lang::{Code, idioms};

/// Statements that compute nothing: at most they log, and return or store a constant.
pub(super) struct Idle {
    pub logs: bool,
    pub stores: bool,
    /// Whether they spell a constant, be it an empty one.
    pub has_value: bool,
    /// Whether that constant tells the caller of a failure.
    pub says_no: bool,
}

impl Idle {
    pub(super) fn of(code: &Code) -> Option<Self> {
        let bare = code.without_literals();
        if regex!("Fatal|Panic").is_match(&bare) {
            return None;
        }
        let logs: Vec<_> = idioms::log_calls(&bare).collect();
        let (mut stores, mut rest) = (false, String::new());
        for token in code.tokens() {
            if token.kind == TokenKind::Comment || logs.iter().any(|call| call.contains(&token.at))
            {
                continue;
            }
            let after = code.get(token.at + token.text.len()..).unwrap_or_default();
            let is_word = token.kind == TokenKind::Word;
            if is_word && regex!("^ *=[^=>]").is_match(after) {
                stores = true;
            } else if !(is_constant(token) || (is_word && names_a_field_or_type(token.text, after)))
            {
                return None;
            }
            rest.push_str(token.text);
            rest.push(' ');
        }
        let has_no_value =
            regex!(r"^(?:(?:\{|\}|;|:|,|\.|\( \)|return|pass|continue|next|then|end) )*$");
        Some(Self {
            logs: !logs.is_empty(),
            stores,
            has_value: !has_no_value.is_match(&rest) || rest.contains("return {"),
            says_no: regex!(r"(?i-u)\bfalse\b|- 1 |return [1-9] ;? ?\}? ?$|error|invalid|fail")
                .is_match(&rest),
        })
    }
}

fn names_a_field_or_type(word: &str, after: &str) -> bool {
    regex!("^: ").is_match(after)
        || (word.starts_with(char::is_uppercase) && after.starts_with('{'))
}

pub(super) fn is_constant(token: Token) -> bool {
    match token.kind {
        TokenKind::Word => idioms::is_plain_word(token.text),
        TokenKind::Text => {
            !regex!(r#"^[rR]?[fF]|^["`<](?s:.*)(\$[{(A-Za-z_0-9@]|#\{)"#).is_match(token.text)
        }
        TokenKind::Number | TokenKind::Punctuation | TokenKind::Comment => true,
    }
}

/// Where `code`, which has no comments or strings, has `word` as a whole word.
pub(super) fn occurrences(code: &str, word: &str) -> Vec<usize> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut places = Vec::new();
    for (at, _) in code.match_indices(word) {
        if !word.is_empty()
            && !code[..at].ends_with(is_in_word)
            && !code[at + word.len()..].starts_with(is_in_word)
        {
            places.push(at);
        }
    }
    places
}

/// Where it calls a function or a method of that name.
pub(super) fn calls(code: &str, name: &str) -> Vec<usize> {
    let mut places = occurrences(code, name);
    // Ruby needs no brackets after a method.
    places.retain(|&at| {
        let after = &code[at + name.len()..];
        after.starts_with('(') || (code[..at].ends_with('.') && after.starts_with([')', '\n']))
    });
    places
}

/// The line of `text` that holds `offset`.
pub(super) fn line_around(text: &str, offset: usize) -> &str {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let start = before.rfind('\n').map_or(0, |at| at + 1);
    &text[start..before.len() + after.find('\n').unwrap_or(after.len())]
}

/// A function's decorators, attributes and modifiers.
pub(super) fn heading(file: &Version, function: &Shape) -> String {
    let above = file
        .text_of(&(0..function.bytes.start))
        .lines()
        .rev()
        .map(str::trim);
    let mut parts: Vec<_> = above
        .skip_while(|line| line.is_empty())
        .take_while(|line| line.starts_with('@') || line.starts_with("#["))
        .collect();
    parts.push(file.text_of(&(function.bytes.start..function.name.start)));
    parts.join(" ")
}

/// What is written before the body of the class that holds `function`; nothing for a free function.
pub(super) fn owner<'a>(file: &'a Version, function: &Shape) -> &'a str {
    file.around(Form::Class, function.bytes.start)
        .map_or("", |class| file.text_of(&class.head))
}
