//! Keeps text as text on its way to a model and back.

use anyhow::Result;
use yoke_checks::CheckInput;
use yoke_core::domain::text::{clip, is_hidden, one_line};
use yoke_core::domain::{digest, short};
use yoke_secrets::Scanner;

pub(crate) struct Sanitizer {
    scanner: Scanner,
    /// Hashed from everything that a block can hold, so no block can hold its own closing tag.
    mark: String,
}

impl Sanitizer {
    pub(crate) fn new(input: &CheckInput) -> Result<Self> {
        let proposal = &input.proposal;
        let hash = digest([
            &input.change.head.to_string(),
            &proposal.title,
            &proposal.body,
            &proposal.branch,
        ]);
        Ok(Self {
            scanner: Scanner::new(&input.policy.secrets)?,
            mark: format!("data-{}", short(&hash)),
        })
    }

    /// `text` marked as data. It must be masked already.
    pub(crate) fn block(&self, name: &str, text: &str) -> String {
        let mark = &self.mark;
        // A model knows the tag, and what it said is shown to the next one.
        format!(
            "<{mark} name=\"{name}\">\n{}\n</{mark}>",
            text.trim_end().replace(mark, "data")
        )
    }

    /// Code, masked, with its lines in place. Hidden characters are spelled out, since they can be the fault.
    pub(crate) fn code(&self, text: &str) -> String {
        let mut out = String::with_capacity(text.len());
        for c in self.scanner.mask(text).replace("\r\n", "\n").chars() {
            if is_unseen(c) {
                out.extend(c.escape_unicode());
            } else {
                out.push(c);
            }
        }
        out
    }

    /// Prose, masked, without what a person who reads the pull request would not see.
    pub(crate) fn prose(&self, text: &str) -> String {
        let mut kept = String::with_capacity(text.len());
        let visible: String = text.chars().filter(|c| !is_unseen(*c)).collect();
        let mut rest = visible.as_str();
        while let Some((before, comment)) = rest.split_once("<!--") {
            kept.push_str(before);
            // A comment that is never closed hides all that follows it.
            rest = comment.split_once("-->").map_or("", |(_, after)| after);
        }
        self.scanner.mask(&(kept + rest))
    }

    /// Text such as a model's, fit to store: masked, on one line, of at most `max` bytes.
    pub(crate) fn line(&self, text: &str, max: usize) -> String {
        let visible: String = text
            .chars()
            .filter(|c| c.is_whitespace() || !is_unseen(*c))
            .collect();
        clip(&one_line(&self.scanner.mask(&visible)), max)
    }
}

fn is_unseen(c: char) -> bool {
    // Runs of variation selectors can spell out a hidden message too.
    is_hidden(c)
        || (c.is_control() && c != '\n' && c != '\t')
        || ('\u{e0100}'..='\u{e01ef}').contains(&c)
}
