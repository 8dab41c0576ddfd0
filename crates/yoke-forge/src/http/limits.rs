//! How long Yoke waits for a forge.

use crate::Settings;
use anyhow::{Result, bail};
use std::time::Duration;

/// How often a request is tried when the network or the forge fails.
pub(super) const ATTEMPTS: u32 = 4;
const MAX_SECONDS: f64 = 86_400.0;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// For a whole API request, and for a silence during a transfer.
    pub request: Duration,
    /// For the answer to a green status. One that is given up on can still land, on top of a later
    /// run's red one.
    pub green_status: Duration,
    /// For all the rate limits of a run together.
    pub rate_limit_wait: Duration,
}

impl Limits {
    pub(super) fn read(settings: Settings<'_>) -> Result<Self> {
        let request = seconds(settings, "YOKE_HTTP_TIMEOUT", 30.0, 0.01)?;
        Ok(Self {
            request,
            green_status: request + seconds(settings, "YOKE_LATE_STATUS_WAIT", 120.0, 0.0)?,
            rate_limit_wait: seconds(settings, "YOKE_RATE_LIMIT_WAIT", 300.0, 0.0)?,
        })
    }

    /// For a whole git transfer or download.
    pub(super) fn transfer(&self) -> Duration {
        self.request * 20
    }

    /// The pause after the nth failure, from 1. Jitter keeps racing gates from retrying in step.
    pub(super) fn pause(&self, failures: u32) -> Duration {
        let first = (self.request / 60).min(Duration::from_secs(1));
        let jitter = 0.75 + fastrand::f64() / 2.0;
        first.mul_f64(jitter) * (1 << (failures - 1))
    }
}

fn seconds(settings: Settings<'_>, name: &str, default: f64, least: f64) -> Result<Duration> {
    let Some(text) = settings.variable(name) else {
        return Ok(Duration::from_secs_f64(default));
    };
    match text.parse() {
        Ok(value) if (least..=MAX_SECONDS).contains(&value) => Ok(Duration::from_secs_f64(value)),
        _ => {
            bail!("{name} is `{text}`; set it to a number of seconds from {least} to {MAX_SECONDS}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_green_status_gets_two_minutes_more_however_short_the_time_limit() {
        let settings = Settings(&|name| match name {
            "YOKE_HTTP_TIMEOUT" => Some("3".into()),
            _ => None,
        });
        let limits = Limits::read(settings).unwrap();
        assert_eq!(limits.request, Duration::from_secs(3));
        assert_eq!(limits.green_status, Duration::from_secs(123));
    }
}
