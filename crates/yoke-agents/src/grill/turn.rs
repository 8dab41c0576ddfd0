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
    /// Only with `plans`, and only if `CONTEXT.md` changes: its whole new text.
    pub context: Option<String>,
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
        if reply.is_empty() {
            return one_line(&self.recommended);
        }
        if let Ok(number @ 1..) = reply.parse::<usize>()
            && let Some(choice) = self.choices().nth(number - 1)
        {
            return one_line(choice);
        }
        one_line(reply)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_a_choice_or_the_persons_own_words() {
        let question = Question {
            text: "Currency?".into(),
            recommended: "euros".into(),
            reason: String::new(),
            alternatives: vec!["cents".into()],
        };
        for (reply, meant) in [
            ("", "euros"),
            ("2", "cents"),
            ("0", "0"),
            ("3", "3"),
            ("both", "both"),
        ] {
            assert_eq!(question.meant_by(reply), meant);
        }
    }
}
