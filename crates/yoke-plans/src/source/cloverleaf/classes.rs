//! A task's risk and security class: as declared, or else inferred from its words and files.

use super::strings;
use crate::work::Class;
use serde_json::Value;
use yoke_core::policy::security::{SecurityPaths, mentions_risk};

pub fn risk(task: &Value) -> Class {
    class(&task["risk_class"], || words(task).any(mentions_risk))
}

pub fn security(task: &Value, patterns: &SecurityPaths) -> Class {
    class(&task["security_class"], || {
        words(task).any(|text| patterns.matches_text(text))
            || strings(&task["scope"]["files_touched"]).any(|path| patterns.matches_path(path))
    })
}

fn words(task: &Value) -> impl Iterator<Item = &str> {
    task["title"]
        .as_str()
        .into_iter()
        .chain(strings(&task["acceptance_criteria"]))
        .chain(strings(&task["definition_of_done"]))
}

/// A declaration that cannot be read counts as high, so that a slip never lowers the scrutiny.
fn class(declared: &Value, infer: impl FnOnce() -> bool) -> Class {
    let high = if declared.is_null() {
        infer()
    } else {
        declared != "low"
    };
    if high { Class::High } else { Class::Low }
}
