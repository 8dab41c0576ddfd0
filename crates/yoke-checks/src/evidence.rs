//! Which evidence a change needs, and whether a file is that evidence.

use super::{CheckInput, qa, tdd};
use anyhow::{Result, bail};
use serde::Deserialize;
use yoke_core::domain::evidence::{FILE, VERSION};
use yoke_core::domain::text::clip;
use yoke_core::domain::{Evidence, digest, short};
use yoke_core::input::{self, InputError};

/// The size limit of an evidence file.
pub const MAX_EVIDENCE: usize = 4 << 20;

/// Whether the proof, a `verify` command, QA or the UI member has anything to run for this change.
pub fn needed(case: &CheckInput) -> bool {
    tdd::affected(case).next().is_some()
        || !tdd::verify_commands(case).is_empty()
        || !qa::rules(case).is_empty()
        || case.policy.ui.touched_by(&case.change)
}

/// The hash of everything, besides the two commits, that decides what is run.
pub fn settings(case: &CheckInput) -> String {
    digest([
        case.policy.tests.digest(),
        &digest(tdd::verify_commands(case)),
        &case.policy.ui.digest(),
    ])
}

/// Evidence for this change that has no results yet.
pub fn blank(case: &CheckInput) -> Evidence {
    Evidence {
        version: VERSION,
        head: case.change.head.to_string(),
        merge_base: case.change.merge_base.to_string(),
        settings: settings(case),
        ..Evidence::default()
    }
}

/// Parses an evidence file as untrusted input.
pub fn parse(bytes: &[u8]) -> Result<Evidence> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    if bytes.len() > MAX_EVIDENCE {
        return Err(InputError::too_large(FILE, MAX_EVIDENCE).into());
    }
    let text = input::text(FILE, bytes)?;
    let Versioned { version } = input::json(FILE, &text)?;
    if version != VERSION {
        bail!(
            "{FILE} has version {version}, and this Yoke reads version {VERSION}; use one release for both jobs"
        );
    }
    Ok(input::json(FILE, &text)?)
}

/// Why `evidence` is not for this head, merge base and settings; `None` if it is.
pub fn mismatch(case: &CheckInput, evidence: &Evidence) -> Option<String> {
    let wanted = blank(case);
    let other = |what: &str, given: &str, wanted: &str| {
        format!(
            "it is for the {what} {}, not {}",
            clip(short(given), 16),
            short(wanted)
        )
    };
    if evidence.version != wanted.version {
        Some(format!(
            "it has version {}, not {VERSION}",
            evidence.version
        ))
    } else if evidence.head != wanted.head {
        Some(other("head", &evidence.head, &wanted.head))
    } else if evidence.merge_base != wanted.merge_base {
        Some(other(
            "merge base",
            &evidence.merge_base,
            &wanted.merge_base,
        ))
    } else if evidence.settings != wanted.settings {
        Some(
            "the test settings, QA rules or `verify` commands have changed since it was made"
                .into(),
        )
    } else {
        None
    }
}
