//! What is left of the token's hourly allowance, and what may be done with it.

use crate::OutOfAllowance;
use crate::rest::Api;
use anyhow::{Result, bail};
use jiff::Timestamp;
use std::time::Duration;

/// One request in this many is kept back, so that runs can still say why they stop.
const RESERVE: u64 = 20;

struct Allowance {
    whole: u64,
    remaining: u64,
}

/// `None` on an Enterprise Server, which has no limit unless its owner sets one.
fn known(api: &Api) -> Option<Allowance> {
    Some(Allowance {
        whole: api.allowance.get()?,
        remaining: api.remaining.get()?,
    })
}

struct Renewal {
    at: Timestamp,
    wait: Duration,
}

fn renewal(api: &Api) -> Option<Renewal> {
    let at = Timestamp::from_second(api.reset.get()?.try_into().ok()?).ok()?;
    let seconds = at.as_second() - api.http.now().as_second() + 1;
    let wait = Duration::from_secs(seconds.max(0).unsigned_abs());
    Some(Renewal { at, wait })
}

pub(super) fn has_requests_to_spare(api: &Api) -> bool {
    known(api).is_none_or(|left| left.remaining > left.whole / 2)
}

pub(super) fn ensure(api: &Api) -> Result<()> {
    if let Some(left) = known(api)
        && left.remaining < left.whole / RESERVE
        && let Some(renewal) = renewal(api)
        && !api.http.may_wait(renewal.wait)
    {
        bail!(OutOfAllowance { until: renewal.at });
    }
    Ok(())
}

pub(super) fn wait(api: &Api) -> Result<()> {
    if !has_requests_to_spare(api)
        && let Some(renewal) = renewal(api)
        && api.http.may_wait(renewal.wait)
    {
        api.http.wait(renewal.wait)?;
    }
    Ok(())
}
