//! The labels of pull requests.

use super::{Call, Reply, not_found, ok};
use crate::github::State;
use serde_json::json;

pub fn add(state: &mut State, call: &Call) -> Reply {
    let labels = &mut state
        .pulls
        .get_mut(&call.id()?)
        .ok_or_else(not_found)?
        .labels;
    for name in call.body["labels"].as_array().into_iter().flatten() {
        let name = name.as_str().unwrap_or_default().to_owned();
        if !labels.contains(&name) {
            labels.push(name);
        }
    }
    list(labels)
}

/// The route's star is the label, so the number is read from the path.
pub fn remove(state: &mut State, call: &Call) -> Reply {
    let number = call
        .path
        .rsplit('/')
        .nth(2)
        .and_then(|part| part.parse().ok());
    let pull = number.and_then(|number| state.pulls.get_mut(&number));
    let labels = &mut pull.ok_or_else(not_found)?.labels;
    let place = labels.iter().position(|name| *name == call.part);
    labels.remove(place.ok_or_else(not_found)?);
    list(labels)
}

fn list(labels: &[String]) -> Reply {
    let labels = labels.iter().zip(1..).map(|(name, id)| {
        json!({
            "id": id, "node_id": format!("LA_{id}"), "url": format!("https://example.invalid/labels/{id}"),
            "name": name, "description": null, "color": "ededed", "default": false,
            "archived_at": null, "archived_by": null,
        })
    });
    ok(labels.collect())
}
