//! Issues, and what people do to them.

use super::{Event, Hub};
use serde_json::json;

/// Who did something, and when.
type Act = (String, i64);

#[derive(Clone, Debug, Default)]
pub struct Issue {
    pub author: String,
    pub title: String,
    pub body: String,
    pub closed: bool,
    pub edit: Option<Act>,
    pub rename: Option<Act>,
    pub labels: Vec<String>,
    /// Each time that a label was put on.
    pub labellings: Vec<(String, Act)>,
    pub blocked_by: Vec<u64>,
    /// The pull requests that were linked to it by hand.
    pub linked: Vec<u64>,
}

impl Hub {
    /// Issues and pull requests share their numbers.
    pub fn open_issue(&self, author: &str, title: &str, body: &str) -> u64 {
        let mut state = self.state();
        state.tick();
        let number = (state.pulls.len() + state.issues.len()) as u64 + 1;
        let [author, title, body] = [author, title, body].map(str::to_owned);
        let issue = Issue {
            author,
            title,
            body,
            ..Issue::default()
        };
        state.issues.insert(number, issue);
        number
    }

    /// `who` changes it. What GitHub notes of that is noted, and the event is given.
    pub fn change_issue(&self, number: u64, who: &str, change: impl FnOnce(&mut Issue)) -> Event {
        let mut state = self.state();
        state.tick();
        let act = (who.to_owned(), state.clock);
        let issue = state.issues.get_mut(&number).unwrap();
        let old = issue.clone();
        change(issue);
        if issue.body != old.body {
            issue.edit = Some(act.clone());
        }
        if issue.title != old.title {
            issue.rename = Some(act.clone());
        }
        for label in issue.labels.iter().filter(|it| !old.labels.contains(it)) {
            issue.labellings.push((label.clone(), act.clone()));
        }
        drop(state);
        self.event(
            "issues",
            json!({ "action": "edited", "issue": { "number": number } }),
        )
    }
}
