//! Joins the evidence of the jobs that each ran a share of the stacks.

use crate::evidence::MAX_EVIDENCE;
use anyhow::{Result, ensure};
use yoke_core::domain::Evidence;
use yoke_core::domain::shard::Shards;

/// `joined` with one more shard. What is still missing stays marked, and keeps the proof from passing.
pub fn join(joined: &Evidence, part: Evidence) -> Result<Evidence> {
    ensure!(
        (&joined.head, &joined.merge_base) == (&part.head, &part.merge_base)
            && (joined.version, &joined.settings) == (part.version, &part.settings),
        "the shards are of different commits or settings"
    );
    let (Some(have), Some(more)) = (&joined.shards, &part.shards) else {
        anyhow::bail!("one piece of the evidence is a whole proof, and no shard");
    };
    ensure!(
        have.count == more.count,
        "one shard is of {}, and another of {}",
        have.count,
        more.count
    );
    ensure!(have.held.is_disjoint(&more.held), "a shard is there twice");

    let mut all = joined.clone();
    all.shards = Some(Shards {
        held: &have.held | &more.held,
        count: have.count,
    });
    all.ui = all.ui.or(part.ui);
    if let Some(more) = part.tests {
        let tests = all.tests.get_or_insert_default();
        tests.stacks.extend(more.stacks);
        tests.verify.extend(more.verify);
        tests.qa.extend(more.qa);
        tests.unrun.extend(more.unrun);
        for missing in more.missing {
            if !tests.missing.contains(&missing) {
                tests.missing.push(missing);
            }
        }
    }
    ensure!(
        serde_json::to_vec(&all)?.len() <= MAX_EVIDENCE,
        "the shards together are over {} MiB",
        MAX_EVIDENCE >> 20
    );
    Ok(all)
}

/// Why `evidence` is only a part of the proof; `None` if it is all of it.
pub(crate) fn why_partial(evidence: &Evidence) -> Option<String> {
    let shards = evidence.shards.as_ref()?;
    let missing: Vec<_> = shards.missing().iter().map(u8::to_string).collect();
    if missing.is_empty() {
        return None;
    }
    Some(format!(
        "the evidence lacks shard {} of {}; re-run that job",
        missing.join(", "),
        shards.count
    ))
}
