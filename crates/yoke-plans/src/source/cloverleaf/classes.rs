//! A task's risk and security class: as declared, or else inferred from its words and files.
//!
//! A declaration that cannot be read counts as high, so that a slip never lowers the scrutiny.

use super::Fields;
use crate::work::Class;
use yoke_core::policy::security::{SecurityPaths, mentions_risk};

pub fn risk(task: Fields) -> Class {
    Class::high_if(match task.get("/risk_class") {
        Some(declared) => declared != "low",
        None => wording(task).any(mentions_risk),
    })
}

pub fn security(task: Fields, patterns: &SecurityPaths) -> Class {
    Class::high_if(match task.get("/security_class") {
        Some(declared) => declared != "low",
        None => {
            wording(task).any(|text| patterns.matches_text(text))
                || task.files_touched().any(|path| patterns.matches_path(path))
        }
    })
}

fn wording(task: Fields<'_>) -> impl Iterator<Item = &str> {
    task.title()
        .into_iter()
        .chain(task.criteria())
        .chain(task.texts("/definition_of_done"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn only_the_word_low_declares_a_low_risk() {
        assert_eq!(risk(Fields(&json!({"risk_class": "low"}))), Class::Low);
        for declared in [json!("high"), json!("Low"), json!(0), json!([])] {
            assert_eq!(
                risk(Fields(&json!({"risk_class": declared}))),
                Class::High,
                "{declared}"
            );
        }
    }
}
