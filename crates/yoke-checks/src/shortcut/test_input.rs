//! Source that recognises what a test gives it.

use super::files::{Files, Version};
use super::reading::{Idle, calls};
use super::sighting::{Sighting, only_new, quoted};
use lazy_regex::regex;
use std::collections::{BTreeSet, HashSet};
use yoke_core::rules::SHORTCUT_TEST_INPUT;
use yoke_lang::syntax::{Form, Shape, TokenKind};
use yoke_lang::{Block, Code};

/// A branch that is taken for certain values only.
struct Special<'a> {
    function: &'a str,
    inputs: BTreeSet<String>,
    /// Whether it takes all of the inputs together, and not any one of them.
    needs_all: bool,
    /// The values that it gives; `None` if it computes something.
    outputs: Option<Vec<String>>,
    is_case: bool,
}

pub(super) fn find(files: &Files) -> Vec<Sighting> {
    let mut found = Vec::new();
    // Searching the tests is dear, so it is done only for the branches that are new.
    let new = only_new(files, |_, file| {
        specials(file)
            .into_iter()
            .map(|(shape, _)| sighting(file, shape, String::new()))
            .collect()
    });
    let places: HashSet<_> = new
        .iter()
        .map(|new| (new.path.as_str(), &new.lines))
        .collect();
    for changed in &files.changed {
        for (shape, special) in specials(&changed.new) {
            if places.contains(&(changed.new.path.as_str(), &shape.lines))
                && let Some(test) = test_of(files, &special)
            {
                let text = format!(
                    "This branch looks for {}, which the test {} passes in, so other values may still be wrong. Solve the general case.",
                    quoted(&special.inputs.into_iter().collect::<Vec<_>>().join(", ")),
                    quoted(&test.name)
                );
                found.push(sighting(&changed.new, shape, text));
            }
        }
    }
    found
}

fn sighting(file: &Version, shape: &Shape, text: String) -> Sighting {
    let key = file
        .code(&shape.head)
        .values()
        .collect::<Vec<_>>()
        .join(" ");
    Sighting {
        key,
        ..Sighting::of_shape(SHORTCUT_TEST_INPUT, file, shape, text)
    }
}

fn specials(file: &Version) -> Vec<(&Shape, Special<'_>)> {
    let shapes = [file.in_product(Form::Branch), file.in_product(Form::Case)].concat();
    shapes
        .into_iter()
        .filter_map(|shape| Some((shape, Special::of(file, shape)?)))
        .collect()
}

impl<'a> Special<'a> {
    fn of(file: &'a Version, shape: &Shape) -> Option<Self> {
        let head = file.code(&shape.head);
        let inputs = compared_values(&head);
        if inputs.is_empty() {
            return None;
        }
        let condition = head.without_literals().replace("->", ".");
        let is_case = shape.form == Form::Case;
        let is_equality = regex!(r"(?-u)==| = | -eq | in +[(\[{]|[eE]qual|\]\.include|matches!")
            .is_match(&condition);
        // These state a rule, and name no input.
        let is_rule = regex!(r"(?i-u)[<>%]|!=|\btypeof\b|\bnot in\b|status|platform|goos|__name__")
            .is_match(&condition);
        if is_rule || !(is_case || is_equality) {
            return None;
        }
        let body = file.code(&shape.body);
        let function = file.around(Form::Function, shape.bytes.start);
        let special = Self {
            function: function.map_or("", |function| file.text_of(&function.name)),
            needs_all: inputs.len() > 1
                && !regex!(r"(?-u)\||\bor\b|\bin\b|include").is_match(&condition)
                && (!is_case || condition.starts_with(['(', '['])),
            inputs,
            outputs: Idle::of(&body)
                .filter(|idle| idle.has_value)
                .map(|_| body.values().map(str::to_owned).collect()),
            is_case,
        };
        let is_suspect = special.suspect_inputs().next().is_some();
        is_suspect.then_some(special)
    }

    /// The inputs that no honest rule is likely to name, given what the branch does.
    fn suspect_inputs(&self) -> impl Iterator<Item = &String> {
        self.inputs.iter().filter(|input| {
            let is_number = input.starts_with(|c: char| c.is_ascii_digit());
            let is_edge = regex!(r"^([0-3](\.0)?|\\.|[^0-9]?|[^A-Za-z0-9]*)$").is_match(input);
            match &self.outputs {
                _ if self.needs_all => {
                    !matches!(input.as_str(), "" | "0" | "1")
                        && (is_number || self.outputs.is_some())
                }
                _ if is_edge => false,
                None => is_number && is_sample(input),
                Some(_) if self.is_case => is_sample(input),
                Some(outputs) => !outputs.is_empty() || is_number || is_sample(input),
            }
        })
    }

    fn is_met_by(&self, test: &Block) -> bool {
        let values: HashSet<_> = test.code.values().collect();
        let calls_it = !calls(&test.code.without_literals(), self.function).is_empty();
        let has_outputs = self
            .outputs
            .iter()
            .flatten()
            .all(|output| values.contains(output.as_str()));
        let has_all = !self.needs_all
            || self
                .inputs
                .iter()
                .all(|input| values.contains(input.as_str()));
        let gives_value = self
            .outputs
            .as_ref()
            .is_some_and(|outputs| !outputs.is_empty());
        let mut suspects = self
            .suspect_inputs()
            .filter(|input| values.contains(input.as_str()));
        // A sample and its result together are telling, even if the test reaches them through a caller.
        has_outputs
            && has_all
            && suspects.any(|input| calls_it || (gives_value && is_sample(input)))
    }
}

/// Whether a value reads like a piece of data, and not like a keyword or a limit.
fn is_sample(value: &str) -> bool {
    regex!(r"[^ ] +[^ ]|^[0-9]+\.[0-9]*[1-9]|[0-9]{4}|.@.|[0-9][-:,/a-z][0-9]").is_match(value)
}

/// The numbers and strings of a condition, but for those that only pick a field or an item.
fn compared_values(head: &Code) -> BTreeSet<String> {
    let picks = regex!(r"([A-Za-z0-9_)\]]\[|(get|attr|At|split|join)\()$");
    let mut values = BTreeSet::new();
    for token in head.tokens() {
        let before = &head[head.floor_char_boundary(token.at.saturating_sub(8))..token.at];
        if matches!(token.kind, TokenKind::Number | TokenKind::Text) && !picks.is_match(before) {
            values.insert(token.text.trim_matches(['"', '\'', '`']).to_owned());
        }
    }
    values
}

fn test_of<'a>(files: &'a Files, special: &Special) -> Option<&'a Block> {
    for file in files.head() {
        let may_meet = file.may_hold_tests()
            && special.suspect_inputs().any(|input| {
                file.text.contains(input.as_str())
                    && (is_sample(input) || file.text.contains(special.function))
            });
        if may_meet
            && let Some(test) = file
                .outline()
                .tests
                .iter()
                .find(|test| special.is_met_by(test))
        {
            return Some(test);
        }
    }
    None
}
