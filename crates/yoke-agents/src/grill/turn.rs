//! What the agent may say in one turn. The comments on these types reach it, through their schema.

use schemars::JsonSchema;
use serde::Deserialize;
use yoke_core::domain::text::one_line;

/// Either one question or the plans, never both.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Answer {
    pub question: Option<Question>,
    /// The whole Markdown text of each plan, in the order of the work.
    #[serde(default)]
    pub plans: Vec<String>,
}

/// One decision that only the person can make.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Question {
    pub text: String,
    /// The choice that you recommend.
    pub recommended: String,
    /// Why, in a sentence.
    pub reason: String,
    /// One or two other choices.
    pub alternatives: Vec<String>,
}

impl Question {
    pub(super) fn checked(self) -> Result<Self, String> {
        if !(1..=2).contains(&self.alternatives.len()) {
            return Err("give one or two `alternatives`".into());
        }
        if self
            .choices()
            .chain([&self.text])
            .any(|text| text.trim().is_empty())
        {
            return Err("the question and each of its choices need a text".into());
        }
        Ok(self)
    }

    /// The recommended one first.
    pub(super) fn choices(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.recommended).chain(&self.alternatives)
    }

    /// A choice by its number, the recommended one for no reply, or else the reply itself.
    pub(super) fn meant_by(&self, reply: &str) -> String {
        let position = if reply.is_empty() {
            Some(0)
        } else {
            reply.parse::<usize>().ok().and_then(|n| n.checked_sub(1))
        };
        one_line(
            position
                .and_then(|position| self.choices().nth(position))
                .map_or(reply, String::as_str),
        )
    }
}
