//! What makes a PRD easy to deliver. None of it is a fault.

use super::{PATH, Story};
use crate::work::Problems;
use crate::work::problems::{WHOLE_FILE, quoted};
use crate::work::view::urgency;
use yoke_core::{message, rules};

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
    if (1..5).contains(&stories.len()) {
        let message = message!(
            "prd-few-stories",
            "the PRD has fewer than 5 stories; 5 to 12 work best"
        );
        problems.add(rules::PRD_ADVICE_STORIES, WHOLE_FILE, message);
    } else if stories.len() > 12 {
        let message = message!(
            "prd-many-stories",
            "the PRD has more than 12 stories; 5 to 12 work best"
        );
        problems.add(rules::PRD_ADVICE_STORIES, WHOLE_FILE, message);
    }
    if has_uneven_priorities(stories) {
        let message = message!(
            "prd-priorities",
            "priorities have gaps or ties; 1, 2, 3 and so on make the order plain"
        );
        problems.add(rules::PRD_ADVICE_PRIORITIES, WHOLE_FILE, message);
    }
    for story in stories.iter().filter(|story| !story.passes()) {
        on_story(story, problems);
    }
}

fn has_uneven_priorities(stories: &[Story]) -> bool {
    // A story without a priority has an error of its own.
    let Some(mut priorities) = stories
        .iter()
        .map(|story| story.item.priority())
        .collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    priorities.sort_by(f64::total_cmp);
    priorities
        .into_iter()
        .zip(1u32..)
        .any(|(priority, position)| priority != f64::from(position))
}

fn on_story(story: &Story, problems: &mut Problems) {
    let item = &story.item;
    if let Some(opening) = item.title.split_whitespace().next()
        && NOT_AN_ORDER.contains(&opening.to_lowercase().as_str())
    {
        let message = message!(
            "prd-title",
            "the title describes; give an order, such as \"Add a login form\""
        );
        story.report(rules::PRD_ADVICE_TITLE, message, problems);
    }
    for criterion in &item.criteria {
        let text = criterion.text.to_lowercase();
        if let Some(phrase) = VAGUE.iter().find(|phrase| text.contains(**phrase)) {
            let message = message!(
                "prd-vague",
                "no test can observe {phrase}; say what happens",
                phrase = quoted(phrase)
            );
            story.report(rules::PRD_ADVICE_OBSERVABLE, message, problems);
        }
    }
    if item.scope.len() > MANY_WRITES {
        let message = message!(
            "prd-size",
            "it writes over {limit} paths; a story should ship in one go",
            limit = MANY_WRITES
        );
        story.report(rules::PRD_ADVICE_SIZE, message, problems);
    }
}

/// For a project that has no verify command yet.
pub(super) fn on_first_story(stories: &[Story], problems: &mut Problems) {
    let Some(first) = stories
        .iter()
        .min_by(|a, b| urgency(&a.item).total_cmp(&urgency(&b.item)))
    else {
        return;
    };
    let sets_up_tests = first
        .item
        .wording()
        .map(str::to_lowercase)
        .any(|text| text.contains("test") || text.contains("verif"));
    if !sets_up_tests && !stories.iter().any(Story::passes) {
        let message = message!(
            "prd-first-story",
            "the project has no verify command; let this first story set up the tests and that command"
        );
        first.report(rules::PRD_ADVICE_FIRST_STORY, message, problems);
    }
}
