//! The report as Markdown, with charts in Mermaid, which GitHub and Gitea draw.

use super::sections::{Bar, Content, headline, sections};
use yoke_core::domain::Note;
use yoke_core::domain::text::clip;
use yoke_core::output::escape::inline;
use yoke_core::output::markdown::note;
use yoke_plans::trail::statistics::Statistics;

pub(super) fn render(all: &Statistics) -> String {
    let mut text = format!("## Yoke's report\n\n{}\n\n", inline(&headline(all)));
    for section in sections(all) {
        let title = section.title;
        text += &match section.content {
            Content::Bars(bars) => note(&Note::Mermaid {
                title,
                source: bar_chart(&bars),
            }),
            Content::Shares(bars) => note(&Note::Mermaid {
                title,
                source: pie_chart(&bars),
            }),
            Content::Table(header, rows) => {
                let header = header.iter().map(|name| name.to_string()).collect();
                note(&Note::Table {
                    title,
                    header,
                    rows,
                })
            }
            Content::Lines(lines) => {
                let items: String = lines
                    .iter()
                    .map(|line| format!("- {}\n", inline(line)))
                    .collect();
                format!("**{title}**\n\n{items}\n")
            }
        };
    }
    text
}

fn bar_chart(bars: &[Bar]) -> String {
    let (mut labels, mut values) = (Vec::new(), Vec::new());
    for bar in bars {
        labels.push(quoted(&format!(
            "{} ({})",
            clip(&bar.label, 40),
            bar.figure
        )));
        values.push(bar.value.to_string());
    }
    let largest = bars.iter().map(|bar| bar.value).max().unwrap_or(1);
    format!(
        "xychart-beta horizontal\n  x-axis [{}]\n  y-axis \"pull requests\" 0 --> {largest}\n  bar [{}]",
        labels.join(", "),
        values.join(", ")
    )
}

fn pie_chart(bars: &[Bar]) -> String {
    let mut source = "pie showData".to_owned();
    for bar in bars {
        source += &format!("\n  {} : {}", quoted(&bar.label), bar.value);
    }
    source
}

/// Mermaid has no escape that every kind of chart reads, so all but plain characters are left out.
fn quoted(label: &str) -> String {
    let mut plain = label.to_owned();
    plain.retain(|c| c.is_alphanumeric() || " /._-()[]".contains(c));
    format!("\"{plain}\"")
}
