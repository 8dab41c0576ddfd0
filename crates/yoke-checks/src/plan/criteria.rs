//! Stops a change that lowers the bar which it is judged by.

use yoke_core::domain::text::{clip, one_line};
use yoke_core::domain::{Finding, Message};
use yoke_core::message;
use yoke_core::rules::Rule;
use yoke_plans::work::{Criterion, WorkItem};

/// An error for each criterion of the bound item that the change drops or rewords. `own` is the base's
/// item, `old` the merge base's and `new` the head's.
pub(crate) fn lost(
    rule: Rule,
    own: &WorkItem,
    old: Option<&WorkItem>,
    new: Option<&WorkItem>,
) -> Vec<Finding> {
    let id = &own.id;
    let new = match (old, new) {
        (_, Some(new)) => new,
        // The base has gained the item since the branch began.
        (None, None) => return Vec::new(),
        (Some(_), None) => {
            let message = message!(
                "plan-own-item-removed",
                "the change removes {id}, which it is judged by; restore it, and change the plan in a pull request of its own",
                id
            );
            return vec![Finding::new(rule, message)];
        }
    };
    // Every valid item has criteria, so an old one with none could not be read, and excuses nothing.
    let old = old.filter(|old| !old.criteria.is_empty()).unwrap_or(own);
    let mut findings = Vec::new();
    for criterion in &old.criteria {
        // What the base has dropped since is no longer asked for.
        if demands(own, criterion) && !demands(new, criterion) {
            let text = format!(
                "the change drops or rewords a criterion of {id} or its check, \"{}\"; restore it, and change the plan in a pull request of its own",
                clip(&one_line(&criterion.text), 100)
            );
            findings.push(Finding::new(
                rule,
                Message::keyed(key(criterion, &new.criteria), text),
            ));
        }
    }
    findings
}

/// Whether `item` has this criterion, with at least its checks.
fn demands(item: &WorkItem, wanted: &Criterion) -> bool {
    item.criteria.iter().any(|criterion| {
        one_line(&criterion.text) == one_line(&wanted.text)
            && wanted
                .verify
                .iter()
                .all(|command| criterion.verify.contains(command))
            && wanted
                .manual
                .iter()
                .all(|check| criterion.manual.contains(check))
    })
}

/// A waiver is for the wording that the person saw, old and new. Stored waivers rest on exactly these bytes.
fn key(lost: &Criterion, new: &[Criterion]) -> String {
    format!(
        "{} {}",
        spell_criterion(lost),
        spell_list(new.iter().map(spell_criterion))
    )
}

fn spell_criterion(criterion: &Criterion) -> String {
    format!(
        "Criterion {{ id: {}, text: {}, verify: {}, manual: {} }}",
        spell_text(&criterion.id),
        spell_text(&criterion.text),
        spell_list(criterion.verify.iter().map(|command| spell_text(command))),
        spell_list(criterion.manual.iter().map(|check| spell_text(check)))
    )
}

fn spell_list(entries: impl Iterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(entries).join(", "))
}

/// As a string literal of Rust.
fn spell_text(text: &str) -> String {
    let mut spelt = String::from('"');
    for c in text.chars() {
        match c {
            '\'' => spelt.push(c),
            _ => spelt.extend(c.escape_debug()),
        }
    }
    spelt + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_has_the_bytes_that_stored_waivers_have() {
        let criterion = Criterion {
            id: "A1".to_owned(),
            text: "it's \"é\"\n\\ e\u{301}\u{200b}".to_owned(),
            verify: vec!["a".to_owned(), "b".to_owned()],
            manual: Vec::new(),
        };
        let spelt = r#"Criterion { id: "A1", text: "it's \"é\"\n\\ e\u{301}\u{200b}", verify: ["a", "b"], manual: [] }"#;
        assert_eq!(key(&criterion, &[]), format!("{spelt} []"));
        assert_eq!(
            key(&criterion, &[criterion.clone(), criterion.clone()]),
            format!("{spelt} [{spelt}, {spelt}]")
        );
    }
}
