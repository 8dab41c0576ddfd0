//! What makes a PRD easy to deliver. None of it is a fault.

use super::{PATH, Story};
use crate::work::problems::quoted;
use crate::work::{Problems, Progress};
use yoke_core::domain::Severity;

/// Words that open a description, where a title should give an order.
const NOT_AN_ORDER: [&str; 8] = [
    "a",
    "an",
    "the",
    "as",
    "added",
    "adding",
    "implemented",
    "implementing",
];
/// Phrases that no test can observe.
const VAGUE: [&str; 9] = [
    "works well",
    "works correctly",
    "works properly",
    "works as expected",
    "user-friendly",
    "looks good",
    "clean code",
    "best practices",
    "intuitive",
];
/// More paths than one iteration is likely to deliver.
const MANY_WRITES: usize = 15;

pub(super) fn on_list(stories: &[Story], problems: &mut Problems) {
    problems.about(PATH, None);
    if !stories.is_empty() && !(5..=12).contains(&stories.len()) {
        let size = if stories.len() < 5 {
            "fewer than 5"
        } else {
            "more than 12"
        };
        problems.add(
            Severity::Info,
            "prd/advice-stories",
            0,
            format!("the PRD has {size} stories; 5 to 12 work best"),
        );
    }
    let mut priorities: Vec<_> = stories
        .iter()
        .filter_map(|story| story.item.document["priority"].as_f64())
        .collect();
    priorities.sort_by(f64::total_cmp);
    if priorities.len() == stories.len()
        && priorities
            .iter()
            .zip(1u32..)
            .any(|(have, want)| *have != f64::from(want))
    {
        let message = "priorities have gaps or ties; 1, 2, 3 and so on make the order plain";
        problems.add(Severity::Info, "prd/advice-priorities", 0, message);
    }
    for Story { item, line, .. } in stories
        .iter()
        .filter(|story| story.item.progress != Progress::Done)
    {
        problems.about(PATH, Some(&item.id)).named(&item.id);
        let mut advise = |rule, message: String| problems.add(Severity::Info, rule, *line, message);
        let opening = item
            .title
            .split_whitespace()
            .next()
            .unwrap_or_default()
            .to_lowercase();
        if NOT_AN_ORDER.contains(&opening.as_str()) {
            advise(
                "prd/advice-title",
                "the title describes; give an order, such as \"Add a login form\"".into(),
            );
        }
        for text in item
            .criteria
            .iter()
            .map(|criterion| criterion.text.to_lowercase())
        {
            if let Some(phrase) = VAGUE.iter().find(|phrase| text.contains(**phrase)) {
                advise(
                    "prd/advice-observable",
                    format!("no test can observe {}; say what happens", quoted(phrase)),
                );
            }
        }
        if item.scope.len() > MANY_WRITES {
            advise(
                "prd/advice-size",
                format!("it writes over {MANY_WRITES} paths; a story should ship in one go"),
            );
        }
    }
}

/// For a project that has no verify command yet.
pub(super) fn on_first_story(stories: &[Story], problems: &mut Problems) {
    let priority = |story: &Story| story.item.document["priority"].as_f64().unwrap_or(f64::MAX);
    let Some(first) = stories
        .iter()
        .min_by(|a, b| priority(a).total_cmp(&priority(b)))
    else {
        return;
    };
    let sets_up = first
        .item
        .brief()
        .map(str::to_lowercase)
        .any(|text| text.contains("test") || text.contains("verif"));
    if !sets_up
        && stories
            .iter()
            .all(|story| story.item.progress != Progress::Done)
    {
        let message = "the project has no verify command; let this first story set up the tests and that command";
        let problems = problems
            .about(PATH, Some(&first.item.id))
            .named(&first.item.id);
        problems.add(
            Severity::Info,
            "prd/advice-first-story",
            first.line,
            message,
        );
    }
}
