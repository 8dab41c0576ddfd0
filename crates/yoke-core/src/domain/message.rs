//! A finding's wording, kept apart from what identifies the finding.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Format version 1 hashed these messages' sentences into their ids, and stored waivers name those ids.
/// So each keeps its sentence of that time as its key, whatever it says today. Never edit an entry, and add
/// none for a new message.
static RELEASED_KEYS: LazyLock<HashMap<&str, String>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("released_keys.json")).expect("the table of keys is JSON")
});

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
    pub fn of_facts(name: &str, facts: &[(&str, &str)], text: String) -> Self {
        let key = match RELEASED_KEYS.get(name) {
            Some(template) => fill(template, facts),
            None => super::digest(
                [name]
                    .into_iter()
                    .chain(facts.iter().map(|(_, value)| *value)),
            ),
        };
        Self { key, text }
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

/// `template` as `format!` would fill it. A fact's own braces are left alone.
fn fill(template: &str, facts: &[(&str, &str)]) -> String {
    let places = lazy_regex::regex!(r"\{\{|\}\}|\{[a-z_0-9]+\}");
    let filled = places.replace_all(template, |found: &regex::Captures| {
        let place = &found[0];
        let name = &place[1..place.len() - 1];
        match facts.iter().find(|(fact, _)| *fact == name) {
            Some((_, value)) => (*value).to_owned(),
            // A doubled brace. `tests/core/messages.rs` sees to it that no fact is missing.
            None => place[..1].to_owned(),
        }
    });
    filled.into_owned()
}

/// A [`Message`] that is identified by its name and its facts, so that it can be reworded freely.
///
/// `message!(NAME, "the change removes plan {id}", id = plan.id)`. The name is unique in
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

#[cfg(test)]
mod tests {
    #[test]
    fn rewording_keeps_the_key_and_another_fact_changes_it() {
        let first = message!("sample", "{path} is wrong", path = "a");
        assert_eq!(first.key, message!("sample", "mend {path}", path = "a").key);
        assert_ne!(
            first.key,
            message!("sample", "{path} is wrong", path = "b").key
        );
        assert_ne!(
            first.key,
            message!("other", "{path} is wrong", path = "a").key
        );
    }

    #[test]
    fn the_released_keys_are_never_edited() {
        let mut entries = Vec::from_iter(super::RELEASED_KEYS.iter());
        entries.sort();
        let parts = entries
            .iter()
            .flat_map(|(name, key)| [**name, key.as_str()]);
        assert_eq!(
            crate::domain::digest(parts),
            "a924dac721bb8aa9bbd3ba1ec552dc8e058d8b6bafef7c862d76b6dfa36f5baa"
        );
    }

    #[test]
    fn a_released_message_keeps_its_released_sentence_as_its_key() {
        let reworded = message!("doctor-not-following", "follow {name}", name = "{prove}");
        assert_eq!(reworded.text, "follow {prove}");
        assert_eq!(
            reworded.key,
            "the gate does not run when the evidence is ready; under `on:`, add `workflow_run: {workflows: [\"{prove}\"], types: [requested, completed]}`"
        );
    }
}
