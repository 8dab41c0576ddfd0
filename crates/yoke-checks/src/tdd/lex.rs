//! Tells code from comments and strings, well enough for the languages that the proof knows.

use regex::Regex;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    Rust,
    Go,
    Script,
    Php,
    Ruby,
    Java,
    Shell,
    Unknown,
}

impl Language {
    pub fn of(path: &str) -> Self {
        match path
            .rsplit_once('.')
            .map_or(String::new(), |(_, extension)| extension.to_lowercase())
            .as_str()
        {
            "py" => Self::Python,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Self::Script,
            "php" => Self::Php,
            "rb" => Self::Ruby,
            "java" | "kt" | "cs" | "c" | "h" | "cc" | "cpp" | "swift" | "scala" => Self::Java,
            "sh" | "bash" => Self::Shell,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Text,
    Comment,
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub at: usize,
}

const DOUBLE: &str = r#""(?:[^"\\\n]|\\(?s:.))*""#;
const SINGLE: &str = r"'(?:[^'\\\n]|\\(?s:.))*'";
const TRIPLE: &str = r#"(?s:"""(?:[^\\]|\\.)*?"""|'''(?:[^\\]|\\.)*?''')"#;
const SLASHES: &str = r"//[^\n]*|(?s:/\*.*?\*/)";
const HASH: &str = r"#[^\n]*";
const NEVER: &str = r"[^\s\S]";

fn lexer(language: Language) -> &'static Regex {
    fn build(comment: &str, texts: &[&str]) -> Regex {
        let texts = texts.join("|");
        let source = format!(
            r"{comment}|{texts}|[0-9][0-9A-Za-z_]*(?:\.[0-9]+)?|[A-Za-z_$][0-9A-Za-z_$]*|\S"
        );
        Regex::new(&source).expect("a fixed pattern")
    }
    macro_rules! once {
        ($comment:expr, $texts:expr) => {{
            static LEXER: LazyLock<Regex> = LazyLock::new(|| build($comment, &$texts));
            &LEXER
        }};
    }
    match language {
        Language::Python => once!(HASH, [TRIPLE, DOUBLE, SINGLE]),
        Language::Rust => once!(
            SLASHES,
            [
                r###"(?s:r##".*?"##|r#".*?"#|r"[^"]*"|"(?:[^"\\]|\\.)*")"###,
                r"'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"
            ]
        ),
        Language::Go => once!(SLASHES, [DOUBLE, SINGLE, "`[^`]*`"]),
        Language::Script => once!(SLASHES, [DOUBLE, SINGLE, r"(?s:`(?:[^`\\]|\\.)*`)"]),
        Language::Php => once!(r"//[^\n]*|(?s:/\*.*?\*/)|#[^\[\n][^\n]*", [DOUBLE, SINGLE]),
        Language::Java => once!(SLASHES, [TRIPLE, DOUBLE, SINGLE]),
        Language::Ruby => once!(HASH, [DOUBLE, SINGLE]),
        Language::Shell => once!(r"(?m:(?:^|[ \t]+)#[^\n]*)", [DOUBLE, SINGLE]),
        Language::Unknown => once!(NEVER, [DOUBLE]),
    }
}

pub fn tokens(language: Language, text: &str) -> impl Iterator<Item = Token<'_>> {
    lexer(language).find_iter(text).map(move |found| {
        let text = found.as_str();
        let kind = match text.as_bytes() {
            [b'#'] if matches!(language, Language::Python | Language::Ruby) => Kind::Comment,
            [b'/', b'/' | b'*', ..] | [b'#' | b' ' | b'\t', _, ..] => Kind::Comment,
            [b'"' | b'\'' | b'`', _, ..] | [b'r', b'"' | b'#', ..] => Kind::Text,
            [b'0'..=b'9', ..] => Kind::Number,
            [b'A'..=b'Z' | b'a'..=b'z' | b'_' | b'$', ..] => Kind::Word,
            _ => Kind::Mark,
        };
        Token {
            kind,
            text,
            at: found.start(),
        }
    })
}

/// The tokens that mean something, spelled so that a formatter changes none of them.
pub fn meaning(language: Language, text: &str) -> Vec<String> {
    let meant = tokens(language, text)
        .filter(|token| token.kind != Kind::Comment && !matches!(token.text, "," | ";"));
    meant
        .map(|token| {
            if token.kind == Kind::Text {
                token.text.replace('\'', "\"")
            } else {
                token.text.into()
            }
        })
        .collect()
}

pub fn words(language: Language, text: &str) -> impl Iterator<Item = &str> {
    tokens(language, text)
        .filter(|token| token.kind == Kind::Word)
        .map(|token| token.text)
}

/// `text` with the same lines and offsets, its comments and docstrings blanked. Unless `strings` is
/// set, so is what each string holds.
pub fn code(language: Language, text: &str, strings: bool) -> String {
    let mut out = String::with_capacity(text.len());
    let mut previous = ":";
    let mut depth = 0usize;
    for token in tokens(language, text) {
        let gap = &text[out.len()..token.at];
        let opens_line = out.is_empty() || gap.contains('\n');
        let docstring = language == Language::Python
            && (opens_line && depth == 0 && previous != "\\")
            && (token.text.starts_with("\"\"\"") || token.text.starts_with("'''"));
        out.push_str(gap);
        if token.kind == Kind::Comment || docstring || (token.kind == Kind::Text && !strings) {
            let quoted = token.kind == Kind::Text && !docstring;
            out.extend(
                token
                    .text
                    .bytes()
                    .enumerate()
                    .map(|(index, byte)| match byte {
                        b'\n' => '\n',
                        _ if quoted && index == 0 => '"',
                        _ => ' ',
                    }),
            );
        } else {
            out.push_str(token.text);
        }
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = token.text;
    }
    out + "\n"
}
