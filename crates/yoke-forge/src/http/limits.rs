//! How long Yoke waits for a forge.

use crate::Settings;
use anyhow::{Context, Result};
use std::time::Duration;

/// How often a request is tried when the network or the forge fails.
pub(super) const ATTEMPTS: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// For a whole API request, and for a silence during a transfer.
    pub request: Duration,
    /// For all the rate limits of a run together.
    pub rate_limit_wait: Duration,
}

impl Limits {
    pub(super) fn read(settings: Settings<'_>) -> Result<Self> {
        Ok(Self {
            request: seconds(settings, "YOKE_HTTP_TIMEOUT", 30.0, 0.01)?,
            rate_limit_wait: seconds(settings, "YOKE_RATE_LIMIT_WAIT", 300.0, 0.0)?,
        })
    }

    /// For a whole git transfer or download.
    pub(super) fn transfer(&self) -> Duration {
        self.request * 20
    }

    /// The pause after the nth failure, from 1. Jitter keeps racing gates from retrying in step.
    pub(super) fn pause(&self, failures: u32) -> Duration {
        (self.request / 60)
            .min(Duration::from_secs(1))
            .mul_f64(0.75 + fastrand::f64() / 2.0)
            * (1 << (failures - 1))
    }
}

fn seconds(settings: Settings<'_>, name: &str, default: f64, least: f64) -> Result<Duration> {
    let Some(text) = settings.variable(name) else {
        return Ok(Duration::from_secs_f64(default));
    };
    let value = text
        .parse()
        .ok()
        .filter(|value| (least..=86_400.0).contains(value));
    value.map(Duration::from_secs_f64).with_context(|| {
        format!("{name} is `{text}`; set it to a number of seconds from {least} to 86400")
    })
}
