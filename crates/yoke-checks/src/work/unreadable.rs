//! Plans on the base that cannot be read, other than that of the change's own item.
//!
//! Read in full, such a plan might have stopped the change: it may own one of its files, or put other
//! work before it. Wherever that is possible the finding is an error, and elsewhere a warning.

use crate::CheckInput;
use anyhow::Result;
use std::collections::BTreeSet;
use yoke_core::domain::{Finding, Message, Severity};
use yoke_core::rules;
use yoke_plans::work::Flaw;

/// One finding is enough, and it is for a plan that stops the change if there is one.
pub(super) fn finding(input: &CheckInput, only_plans: bool) -> Result<Option<Finding>> {
    let mut flaws: Vec<_> = input.work.flaws.iter().collect();
    // The change's own broken plan has been reported, and stops it unless it edits only plans.
    flaws.retain(|flaw| {
        input
            .binding
            .spoiled
            .iter()
            .all(|own| own.flaw.error != flaw.error && !flaw.items.contains(&own.id))
    });
    if flaws.is_empty() {
        return Ok(None);
    }
    // A change of plans alone must be able to pass, or nothing could be mended.
    if !only_plans {
        // A file in the item's own scope, or with a known owner, is settled whatever the plan says.
        let buckets = crate::scope::buckets(input)?;
        let unsettled: BTreeSet<_> = buckets.extension.iter().map(String::as_str).collect();
        for flaw in &flaws {
            if flaw.may_own(&unsettled) {
                return Ok(Some(error(flaw, "and may own files of this change")));
            }
            if let Some(item) = input.item()
                && flaw.hides_order_of == Some(item.source)
            {
                return Ok(Some(error(
                    flaw,
                    &format!("and may put other work before {}", item.id),
                )));
            }
        }
    }
    // A change that edits the file is linted instead.
    let Some(flaw) = flaws
        .iter()
        .find(|flaw| flaw.hides && input.change.file(&flaw.error.path).is_none())
    else {
        return Ok(None);
    };
    let text = format!(
        "a plan on the base cannot be read, so the files it owns are unguarded: {}",
        flaw.error
    );
    Ok(Some(Finding::new(
        rules::WORK_UNREADABLE,
        Message::keyed(&flaw.error.path, text),
    )))
}

fn error(flaw: &Flaw, doubt: &str) -> Finding {
    let text = format!(
        "a plan on the base cannot be read, {doubt}, so mend it first, in a pull request of its own: {}",
        flaw.error
    );
    Finding::new(
        rules::WORK_UNREADABLE,
        Message::keyed(&flaw.error.path, text),
    )
    .with_severity(Severity::Error)
}
