//! One self-contained HTML page: the findings, and before, after and difference side by side.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use yoke_checks::CheckInput;
use yoke_core::domain::text::{count, printable};
use yoke_core::domain::ui::View;
use yoke_core::domain::{CheckResult, Finding, Outcome, Verdict, short};

const STYLE: &str = include_str!("report.css");
/// Past this many bytes of images, the page names the files beside it instead.
const MAX_EMBEDDED: usize = 48 << 20;

pub(super) struct Picture {
    pub view: View,
    pub width: u32,
    pub summary: String,
    pub matches: bool,
    pub images: Images,
}

/// Each as PNG.
#[derive(Default)]
pub(super) struct Images {
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    pub difference: Option<Vec<u8>>,
}

impl Images {
    /// Those that there are, each after its caption.
    fn captioned(&self) -> impl Iterator<Item = (&str, &Vec<u8>)> {
        [
            ("Before", &self.before),
            ("After", &self.after),
            ("Difference", &self.difference),
        ]
        .into_iter()
        .filter_map(|(caption, image)| Some((caption, image.as_ref()?)))
    }
}

#[derive(Default)]
pub(super) struct Gallery {
    pictures: Vec<Picture>,
    bytes: usize,
}

impl Gallery {
    pub(super) fn add(&mut self, mut picture: Picture) {
        let size: usize = picture
            .images
            .captioned()
            .map(|(_, image)| image.len())
            .sum();
        // Pages that match may take only half of the room.
        let room = if picture.matches {
            MAX_EMBEDDED / 2
        } else {
            MAX_EMBEDDED
        };
        if self.bytes + size > room {
            picture.images = Images::default();
        } else {
            self.bytes += size;
        }
        self.pictures.push(picture);
    }
}

pub(super) fn render(input: &CheckInput, result: &CheckResult, gallery: &Gallery) -> String {
    let (same, changed): (Vec<_>, Vec<_>) =
        gallery.pictures.iter().partition(|picture| picture.matches);
    let (class, word, reason) = match &result.outcome {
        Outcome::Ran {
            verdict: Verdict::Pass,
        } => ("good", "pass", String::new()),
        Outcome::Ran { verdict } => ("error", verdict.name(), String::new()),
        Outcome::Waiting { reason } => ("warning", "pending", format!("Waiting for {reason}.")),
        Outcome::NotRun { reason } | Outcome::CouldNotRun { reason } => {
            ("error", "could not run", reason.clone())
        }
    };
    let head = input.change.head.to_string();
    let body = [
        format!("<h1>UI report <span class=\"tag {class}\">{word}</span></h1>"),
        format!(
            "<p class=\"quiet\">Commit <code>{}</code> · {} to look at · {} matching</p>",
            short(&head),
            count(changed.len(), "screenshot"),
            same.len()
        ),
        if reason.is_empty() {
            reason
        } else {
            format!("<p>{}</p>", prose(&reason))
        },
        part("Findings", result.findings.iter().map(finding)),
        part("To look at", changed.into_iter().map(picture)),
        part("Matching their baselines", same.into_iter().map(picture)),
    ];
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>Yoke UI report, {}</title>\n<style>\n{STYLE}</style>\n<main>\n{}\n</main>\n</html>\n",
        short(&head),
        body.join("\n")
    )
}

fn part(title: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.collect();
    if items.is_empty() {
        items
    } else {
        format!("<h2>{title}</h2>\n{items}")
    }
}

fn finding(finding: &Finding) -> String {
    let severity = finding.severity.name();
    let place = finding
        .place()
        .map_or(String::new(), |place| format!(" · {}", escape(&place)));
    let detail = finding.detail.as_ref().map_or(String::new(), |detail| {
        format!("<pre>{}</pre>", escape(detail))
    });
    format!(
        "<div class=\"finding\"><span class=\"tag {severity}\">{severity}</span><div>{}\
         <div class=\"quiet\">{}{place} · {}</div>{detail}</div></div>\n",
        prose(&finding.message),
        escape(&finding.rule),
        finding.id
    )
}

fn picture(picture: &Picture) -> String {
    let Picture {
        view,
        width,
        summary,
        matches,
        images,
    } = picture;
    let name = format!(
        "<b>{}</b> <span class=\"quiet\">{}</span>",
        escape(&view.route),
        escape(&view.setting())
    );
    let title = format!(
        "{name} <span class=\"tag {}\">{summary}</span>",
        if *matches { "good" } else { "warning" }
    );
    if images.captioned().next().is_none() {
        let file = format!(
            " This page is full: open <code>{}</code> beside it.",
            escape(&view.image())
        );
        return format!(
            "<p class=\"row\">{title}{}</p>\n",
            if *matches { "" } else { &file }
        );
    }
    let mut figures = String::new();
    for (caption, image) in images.captioned() {
        figures += &format!(
            "<figure tabindex=\"0\" style=\"--width:{width}px\"><figcaption>{caption}</figcaption>\
             <img alt=\"{caption}: {}\" src=\"data:image/png;base64,{}\"></figure>",
            escape(&view.route),
            BASE64_STANDARD.encode(image)
        );
    }
    let open = if *matches { "" } else { " open" };
    format!(
        "<details{open}><summary>{title}</summary><div class=\"images\">{figures}</div></details>\n"
    )
}

/// Plain text in which backticks mark code.
fn prose(text: &str) -> String {
    let mut html = String::new();
    for (index, piece) in text.split('`').enumerate() {
        if index % 2 == 1 {
            html += &format!("<code>{}</code>", escape(piece));
        } else {
            html += &escape(piece);
        }
    }
    html
}

fn escape(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sites_text_stays_text() {
        assert_eq!(
            prose("mend `<a b=\"&\">` <i>"),
            "mend <code>&lt;a b=&quot;&amp;&quot;&gt;</code> &lt;i&gt;"
        );
    }
}
