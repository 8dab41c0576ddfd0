//! A finding's wording, kept apart from what identifies the finding.

/// What a finding says, and the key that makes it the same finding after a push.
///
/// A waiver follows the key. So the key holds all that the person agreed to, and neither the
/// wording nor anything that a rebase changes, such as a line number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub(super) key: String,
    pub(super) text: String,
}

impl Message {
    /// A message with a key of its own, for when the text shows more or less than what identifies it.
    pub fn keyed(key: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            key: key.into(),
            text: text.into(),
        }
    }

    /// What [`message!`](crate::message) expands to.
    #[doc(hidden)]
    pub fn of_facts(_name: &str, _facts: &[(&str, &str)], text: String) -> Self {
        Self {
            key: text.clone(),
            text,
        }
    }

    /// Opens the message with `subject`, which then is part of what identifies it.
    pub fn about(self, subject: &str) -> Self {
        Self {
            key: format!("{subject}{}", self.key),
            text: format!("{subject}{}", self.text),
        }
    }

    /// Ends the message with words that are no part of what identifies it, such as a hint.
    pub fn followed_by(mut self, words: &str) -> Self {
        self.text.push_str(words);
        self
    }

    /// Ends the message with `more`, which then is part of what identifies it.
    pub fn and(mut self, more: Self) -> Self {
        self.key.push_str(&more.key);
        self.text.push_str(&more.text);
        self
    }

    /// Keeps what identifies the message, and shows `text` in place of its own words.
    pub fn shown_as(mut self, text: &str) -> Self {
        text.clone_into(&mut self.text);
        self
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}

/// A [`Message`] that is identified by its name and its facts, so that it can be reworded freely.
///
/// `message!("plan-removed", "the change removes plan {id}", id = plan.id)`. The name is unique in
/// the workspace and never changes. Each fact is listed, and must be shown.
#[macro_export]
macro_rules! message {
    ($name:literal, $template:literal $(, $fact:ident $(= $value:expr)?)* $(,)?) => {
        match ($($crate::message!(@value $fact $(= $value)?).to_string(),)*) {
            ($($fact,)*) => $crate::domain::Message::of_facts(
                $name,
                &[$((stringify!($fact), $fact.as_str())),*],
                // `concat!` stops `format!` from capturing a variable that is not among the facts.
                format!(concat!($template) $(, $fact = $fact)*),
            ),
        }
    };
    (@value $fact:ident) => { $fact };
    (@value $fact:ident = $value:expr) => { $value };
}
