//! Fetches the other shards of a proof that a matrix of jobs made.

use anyhow::{Context, Result};
use yoke_checks::CheckInput;
use yoke_checks::evidence::{mismatch, parse};
use yoke_core::domain::evidence::FILE;
use yoke_core::domain::{Evidence, shard};
use yoke_forge::Forge;

/// `first` with the newest evidence of each other shard. `runs` have ended, and the newest comes first.
pub(super) fn complete(
    forge: &dyn Forge,
    input: &CheckInput,
    runs: &[u64],
    first: Evidence,
) -> Result<Evidence> {
    let Some(shards) = &first.shards else {
        return Ok(first);
    };
    let missing = shards.missing();
    let mut joined = first;
    for index in missing.into_iter().take(shard::MAX_SHARDS.into()) {
        let refusal = || format!("the evidence of shard {index} was refused; re-run its job");
        if let Some(part) = newest(forge, input, runs, index).with_context(refusal)? {
            joined = yoke_checks::shards::join(&joined, part).with_context(refusal)?;
        }
    }
    Ok(joined)
}

/// An artifact that cannot be read is an error, since it may contradict an older one.
fn newest(
    forge: &dyn Forge,
    input: &CheckInput,
    runs: &[u64],
    index: u8,
) -> Result<Option<Evidence>> {
    for run in runs {
        let Some(files) = forge.artifact(*run, &shard::artifact(index))? else {
            continue;
        };
        let bytes = files.get(FILE);
        let part = parse(bytes.with_context(|| format!("it has no {FILE}"))?)?;
        if mismatch(input, &part).is_none() {
            return Ok(Some(part));
        }
    }
    Ok(None)
}
