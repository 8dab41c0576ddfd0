//! Whether an edited test still has every old input and expected value: its calls only follow a private
//! function's new parameters, or it only gained statements at its end.

use super::stack_diff::StackDiff;
use std::collections::BTreeSet;
use yoke_lang::Block;
use yoke_lang::syntax::{Mark, TokenKind};

/// Calls that are nested deeper, or have more arguments, are not followed.
const MAX_NESTING: usize = 4;
const MAX_ARGUMENTS: usize = 16;

/// The functions that no file exports, and whose signatures the change alters.
pub(super) struct Signatures(pub BTreeSet<String>);

impl Signatures {
    pub(super) fn of(diff: &StackDiff) -> Self {
        let mut names = BTreeSet::new();
        for file in diff.files.iter().filter(|file| file.source_lines > 0) {
            let (old, new) = (&file.old.syntax, &file.new.syntax);
            let exported = BTreeSet::from_iter(old.exports().iter().map(|name| name.local_name()));
            let new_names = BTreeSet::from_iter(new.definitions().iter().map(|found| &found.name));
            let kept = BTreeSet::from_iter(new.definitions().iter().map(|found| &found.signature));
            for found in old.definitions() {
                let is_public = exported.contains(found.name.as_str())
                    || found.signature.contains("public ")
                    || found.name.starts_with(char::is_uppercase);
                if !is_public && new_names.contains(&found.name) && !kept.contains(&found.signature)
                {
                    names.insert(found.name.clone());
                }
            }
        }
        Self(names)
    }

    pub(super) fn keeps(&self, old: &Block, new: &Block) -> bool {
        let gains = |mark| new.code.count(mark) > old.code.count(mark);
        if old.name != new.name || [Mark::Skip, Mark::Escape].into_iter().any(gains) {
            return false;
        }
        let (old_tokens, new_tokens) = (tokens(old), tokens(new));
        let (old_rest, new_rest) = self.after_common_start(&old_tokens, &new_tokens, 0);
        let Some(next) = new_rest.first() else {
            return old_rest.is_empty();
        };
        let is_at_the_end = match old_rest {
            [] => true,
            [brace, closers @ ..] => {
                brace.text == "}" && closers.iter().all(|t| matches!(t.text, ")" | ";"))
            }
        };
        is_at_the_end && next.starts_a_statement
    }

    /// What is left of each side from the first difference that no new signature explains.
    fn after_common_start<'t, 'a>(
        &self,
        mut old: &'t [Token<'a>],
        mut new: &'t [Token<'a>],
        nesting: usize,
    ) -> (&'t [Token<'a>], &'t [Token<'a>]) {
        while let ([a, old_rest @ ..], [b, new_rest @ ..]) = (old, new)
            && a.text == b.text
        {
            (old, new) = (old_rest, new_rest);
            if self.0.contains(a.text)
                && nesting < MAX_NESTING
                && let (Some(before), Some(after)) = (Call::at(old), Call::at(new))
                && self.only_adds_or_drops(&before.arguments, &after.arguments, nesting + 1)
            {
                (old, new) = (before.rest, after.rest);
            }
        }
        (old, new)
    }

    /// Whether the shorter list of arguments is in the longer, in order.
    fn only_adds_or_drops(&self, old: &[&[Token]], new: &[&[Token]], nesting: usize) -> bool {
        let (shorter, longer) = if old.len() <= new.len() {
            (old, new)
        } else {
            (new, old)
        };
        let mut longer = longer.iter();
        shorter.iter().all(|wanted| {
            longer.any(|given| matches!(self.after_common_start(wanted, given, nesting), ([], [])))
        })
    }
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    /// It is a word at the start of a line.
    starts_a_statement: bool,
}

fn tokens(test: &Block) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    for token in test.code.tokens() {
        let before = test.code[..token.at].trim_end_matches([' ', '\t']);
        if token.kind != TokenKind::Comment {
            tokens.push(Token {
                text: token.text,
                starts_a_statement: token.kind == TokenKind::Word && before.ends_with('\n'),
            });
        }
    }
    tokens
}

struct Call<'t, 'a> {
    arguments: Vec<&'t [Token<'a>]>,
    /// What follows its closing parenthesis.
    rest: &'t [Token<'a>],
}

impl<'t, 'a> Call<'t, 'a> {
    /// `None` unless `tokens` start with a list of arguments.
    fn at(tokens: &'t [Token<'a>]) -> Option<Self> {
        if tokens.first()?.text != "(" {
            return None;
        }
        let (mut arguments, mut start, mut depth) = (Vec::new(), 1, 0_usize);
        for (index, token) in tokens.iter().enumerate() {
            match token.text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            if depth == 0 || (depth == 1 && token.text == ",") {
                if start < index {
                    arguments.push(&tokens[start..index]);
                }
                start = index + 1;
            }
            if depth == 0 {
                let rest = &tokens[index + 1..];
                return (arguments.len() <= MAX_ARGUMENTS).then_some(Self { arguments, rest });
            }
        }
        None
    }
}
