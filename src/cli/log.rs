//! The log on standard error: what turns it on, and what is kept out of it.

use super::common::tell;
use anyhow::{Context, Result};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use yoke_core::domain::text::{clip, printable};
use yoke_core::input::variable_value;
use yoke_core::process::holds_credential;

/// A shorter value, such as `true`, would hide ordinary words and protect nothing.
const SHORTEST_SECRET: usize = 8;
const MAX_LINE: usize = 4000;

/// Starts the log, if `-v`, `YOKE_LOG` or a runner's debug logging asks for it.
pub(super) fn start(verbosity: u8) -> Result<()> {
    let Some(wanted) = wanted(verbosity)? else {
        return Ok(());
    };
    let secrets = secrets_in(std::env::vars_os());
    let lines = tracing_subscriber::fmt::layer()
        .with_timer(uptime())
        .with_writer(move || MaskedLine {
            secrets: secrets.clone(),
        });
    // The HTTP libraries log headers and bodies, so only Yoke's own crates are let through.
    let own = filter_fn(|event| event.target().starts_with("yoke"));
    tracing_subscriber::registry()
        .with(own)
        .with(wanted)
        .with(lines)
        .init();
    Ok(())
}

fn wanted(verbosity: u8) -> Result<Option<Targets>> {
    if let Some(written) = variable_value("YOKE_LOG") {
        return parse(&written).map(Some).with_context(|| {
            format!(
                "YOKE_LOG is `{}`; use `info`, `debug` or `off`, or a list such as `info,yoke_forge=debug`",
                clip(&written, 80)
            )
        });
    }
    // GitHub sets this when a workflow is run again with debug logging.
    let runner_debugs = variable_value("RUNNER_DEBUG").as_deref() == Some("1");
    let level = match verbosity {
        _ if runner_debugs => LevelFilter::DEBUG,
        0 => return Ok(None),
        1 => LevelFilter::INFO,
        _ => LevelFilter::DEBUG,
    };
    Ok(Some(Targets::new().with_default(level)))
}

fn parse(written: &str) -> Option<Targets> {
    let targets: Targets = written.parse().ok()?;
    // Any other word parses as a crate's name, so a misspelt level would log nothing, in silence.
    let all_own = targets.iter().all(|(name, _)| name.starts_with("yoke"));
    all_own.then_some(targets)
}

/// The values of the variables that hold credentials. A key of many lines gives each line.
fn secrets_in(variables: std::env::VarsOs) -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, value) in variables {
        if holds_credential(&name.to_string_lossy()) {
            let value = value.to_string_lossy();
            let lines = value.lines().map(str::trim);
            secrets.extend(
                lines
                    .filter(|line| line.len() >= SHORTEST_SECRET)
                    .map(str::to_owned),
            );
        }
    }
    secrets
}

/// Takes one whole event in each write, which is how the subscriber hands them over.
struct MaskedLine {
    secrets: Vec<String>,
}

impl std::io::Write for MaskedLine {
    fn write(&mut self, event: &[u8]) -> std::io::Result<usize> {
        tell(&masked(&String::from_utf8_lossy(event), &self.secrets));
        Ok(event.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// One line that holds no secret, and that neither a terminal nor a runner takes for a command.
fn masked(event: &str, secrets: &[String]) -> String {
    let mut line = event.trim().to_owned();
    for secret in secrets {
        line = line.replace(secret, "***");
    }
    // Cutting comes after masking, since half a secret is no longer recognised.
    let line = clip(&yoke_secrets::mask_line(&line), MAX_LINE);
    printable(&line.replace('\n', "\\n")) + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_holds_no_secret_and_no_command() {
        let (key, own) = (yoke_testkit::live_key(), yoke_testkit::random(12));
        let event = format!("run {key} as {own}\n::add-mask::x \x1b[2J\n");
        let line = masked(&event, std::slice::from_ref(&own));
        assert!(
            !line.contains(&key) && !line.contains(&own) && !line.contains('\x1b'),
            "{line}"
        );
        assert_eq!(line.lines().count(), 1);
        assert_eq!(
            masked("GET /repos/acme/shop 200\n", &[own]),
            "GET /repos/acme/shop 200\n"
        );
    }

    #[test]
    fn a_misspelt_level_is_refused() {
        assert!(parse("info,yoke_forge=debug").is_some() && parse("off").is_some());
        assert!(parse("verbose").is_none() && parse("yoke_forge=loud").is_none());
    }
}
