//! Renders a report. Text from a pull request or a model is escaped here and nowhere else.

pub mod checklist;
pub mod escape;
pub mod json;
pub mod lines;
mod links;
pub mod markdown;
mod outline;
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

pub fn render(report: &Report, format: Format) -> String {
    match format {
        Format::Text => text::render(report),
        Format::Json => format!("{:#}\n", serde_json::json!(json::render(report))),
        Format::Sarif => format!("{:#}\n", sarif::render(report)),
        Format::Markdown => markdown::render(report),
    }
}
