//! Renders a judgement. Text from a pull request or a model is escaped here and nowhere else.

pub mod checklist;
pub mod escape;
pub mod json;
pub mod markdown;
pub mod sarif;
pub mod summary;
pub mod text;
pub mod workflow;

use crate::domain::Report;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Markdown,
}

pub fn render(judgement: &Report, format: Format) -> String {
    match format {
        Format::Text => text::render(judgement),
        Format::Json => format!("{:#}\n", serde_json::json!(json::render(judgement))),
        Format::Sarif => format!("{:#}\n", sarif::render(judgement)),
        Format::Markdown => markdown::render(judgement),
    }
}

/// The one word for how a judgement came out.
pub fn verdict_name(judgement: &Report) -> &'static str {
    match judgement.verdict() {
        crate::domain::Verdict::Pass if judgement.failure().is_some() => "error",
        crate::domain::Verdict::Pass if judgement.waiting_for().is_some() => "pending",
        verdict => verdict.name(),
    }
}
