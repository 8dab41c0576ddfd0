//! The report for a terminal.

use super::sections::{Bar, Content, headline, sections};
use yoke_core::domain::text::{clip, one_line, printable};
use yoke_core::output::text::{BOLD, paint, table};
use yoke_plans::trail::statistics::Statistics;

const BAR_WIDTH: usize = 30;

pub(super) fn render(all: &Statistics) -> String {
    let mut text = format!("{}\n", paint(BOLD, &headline(all)));
    for section in sections(all) {
        text += &format!("\n{}\n", paint(BOLD, &section.title));
        match section.content {
            Content::Bars(rows) | Content::Shares(rows) => text += &bars(&rows),
            Content::Table(header, rows) => text += &table(header, &rows),
            Content::Lines(lines) => {
                for line in lines {
                    text += &format!("  {}\n", printable(&one_line(&line)));
                }
            }
        }
    }
    text
}

fn bars(bars: &[Bar]) -> String {
    let labels: Vec<_> = bars
        .iter()
        .map(|bar| printable(&clip(&one_line(&bar.label), 40)))
        .collect();
    let width = labels
        .iter()
        .map(|label| label.chars().count())
        .max()
        .unwrap_or(0);
    let largest = bars.iter().map(|bar| bar.value).max().unwrap_or(0).max(1);
    let mut text = String::new();
    for (bar, label) in bars.iter().zip(labels) {
        let blocks = "█".repeat((bar.value * BAR_WIDTH).div_ceil(largest));
        text += &format!("  {label:width$}  {blocks} {}\n", bar.figure);
    }
    text
}
