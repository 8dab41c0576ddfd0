//! One simple command, whose words can be read and edited.

use crate::shell::{self, Word};
use lazy_regex::regex;

#[derive(Clone, Debug, Default)]
pub struct Call {
    words: Vec<Word>,
}

impl Call {
    pub fn new(words: Vec<Word>) -> Self {
        Self { words }
    }

    /// The first command of `line`.
    pub fn of(line: &str) -> Self {
        match shell::steps(line).into_iter().next() {
            Some(step) => Self::new(step.words),
            None => Self::default(),
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|word| word.text.as_str())
    }

    /// The words after any `NAME=value`.
    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.texts()
            .skip_while(|word| regex!(r"^\w+=").is_match(word))
    }

    /// The arguments as names of programs, without their folders.
    pub(super) fn programs(&self) -> impl Iterator<Item = &str> {
        self.arguments()
            .map(|word| word.rsplit('/').next().unwrap_or(word))
    }

    pub(super) fn has_any(&self, wanted: &[&str]) -> bool {
        self.programs().any(|word| wanted.contains(&word))
    }

    /// Whether it has one of `flags`, alone or as `flag=value`.
    pub(super) fn has_flag(&self, flags: &[&str]) -> bool {
        self.texts().any(|word| is_flag(word, flags))
    }

    pub(super) fn has_word_starting(&self, starts: &[&str]) -> bool {
        self.texts()
            .any(|word| starts.iter().any(|start| word.starts_with(start)))
    }

    pub(super) fn position(&self, text: &str) -> Option<usize> {
        self.texts().position(|word| word == text)
    }

    /// Where the program of one of these `names` is, whatever its folder. `None` if two words could be it.
    pub(super) fn position_of_program(&self, names: &[&str]) -> Option<usize> {
        let mut places = Vec::new();
        for (index, word) in self.texts().enumerate() {
            if names.contains(&word.rsplit('/').next().unwrap_or(word)) {
                places.push(index);
            }
        }
        match places[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// Adds shell text at the end. Whatever it holds of the pull request must be quoted.
    pub(super) fn push(&mut self, written: impl Into<String>) {
        self.insert(self.words.len(), written);
    }

    pub(super) fn insert(&mut self, index: usize, written: impl Into<String>) {
        let written = written.into();
        let text = written.clone();
        self.words.insert(index, Word { written, text });
    }

    pub(super) fn replace(&mut self, index: usize, written: impl Into<String>) {
        self.words.remove(index);
        self.insert(index, written);
    }

    pub(super) fn remove_range(&mut self, indices: std::ops::Range<usize>) {
        self.words.drain(indices);
    }

    /// Takes out each of `flags`, alone or as `flag=value`.
    pub(super) fn remove(&mut self, flags: &[&str]) {
        self.words.retain(|word| !is_flag(&word.text, flags));
    }

    /// Like [`Self::remove`], and also the next word if it is the flag's value.
    pub(super) fn remove_with_value(&mut self, flags: &[&str], is_value: fn(&str) -> bool) {
        let mut expects_value = false;
        self.words.retain(|word| {
            let goes = is_flag(&word.text, flags) || (expects_value && is_value(&word.text));
            expects_value = flags.contains(&word.text.as_str());
            !goes
        });
    }
}

fn is_flag(word: &str, flags: &[&str]) -> bool {
    let name = word.split_once('=').map_or(word, |(name, _)| name);
    flags.contains(&name)
}

pub(super) fn is_number(word: &str) -> bool {
    word.parse::<u32>().is_ok()
}

impl std::fmt::Display for Call {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let written: Vec<&str> = self.words.iter().map(|word| &*word.written).collect();
        f.write_str(&written.join(" "))
    }
}
