//! `yoke report`.

mod markdown;
mod sections;
mod text;

use super::common::{Exit, say};
use anyhow::Result;
use jiff::tz::Offset;
use jiff::{Span, Timestamp, civil};
use yoke_core::input;
use yoke_plans::trail::{Workspace, statistics};

/// Sum up the record: what was stopped, what merged and how, and which rules people waive
#[derive(clap::Args)]
#[command(
    after_help = "It reads the work tree together with the state branch, so run `git fetch` first.

Examples:
  yoke report
  yoke report --since 2026-01-01 --format markdown"
)]
pub(super) struct Args {
    /// A time ago, such as 30d, 12w or 6mo; a date; or `all`
    #[arg(long, value_name = "WHEN", default_value = "30d", value_parser = Since::parse)]
    since: Since,
    /// Read this branch or commit, and not the work tree
    #[arg(long = "ref", value_name = "REF")]
    revision: Option<String>,
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

/// `None` is the whole record.
#[derive(Clone)]
struct Since(Option<Timestamp>);

impl Since {
    fn parse(text: &str) -> Result<Self, String> {
        if text == "all" {
            return Ok(Self(None));
        }
        let now = Offset::UTC.to_datetime(Timestamp::now());
        let start = match (text.parse::<civil::DateTime>(), text.parse::<Span>()) {
            (Ok(date), _) => Ok(date),
            (_, Ok(span)) => now.checked_sub(span.abs()),
            _ => {
                return Err("write a time such as 30d, a date such as 2026-01-31, or `all`".into());
            }
        };
        match start.and_then(|start| Offset::UTC.to_timestamp(start)) {
            Ok(start) => Ok(Self(Some(start))),
            Err(error) => Err(format!("{error}; `all` is the whole record")),
        }
    }
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let workspace = Workspace::read(args.revision.as_deref())?;
    let figures = statistics::gather(workspace.trail.view(), args.since.0)?;
    say(&match args.format {
        Format::Text => text::render(&figures),
        Format::Markdown => markdown::render(&figures),
        Format::Json => input::json_pretty(&figures)?,
    })?;
    Ok(if figures.problems.is_empty() {
        Exit::Passed
    } else {
        Exit::CouldNotRun
    })
}
