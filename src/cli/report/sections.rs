//! What the report says, in the order said. Text and Markdown each draw these sections.

use yoke_core::domain::pull_label;
use yoke_core::domain::text::{clip, count};
use yoke_plans::trail::statistics::{Exception, Spread, Statistics};

/// JSON has the rest.
const MAX_ROWS: usize = 10;

pub(super) struct Section {
    pub title: String,
    pub content: Content,
}

pub(super) enum Content {
    Bars(Vec<Bar>),
    /// Bars that are parts of a whole.
    Shares(Vec<Bar>),
    Table(&'static [&'static str], Vec<Vec<String>>),
    Lines(Vec<String>),
}

pub(super) struct Bar {
    pub label: String,
    pub value: usize,
    /// What is printed for the value.
    pub figure: String,
}

impl Bar {
    fn new(label: &str, value: usize) -> Self {
        Self {
            label: label.to_owned(),
            value,
            figure: value.to_string(),
        }
    }
}

pub(super) fn headline(all: &Statistics) -> String {
    let since = match all.since {
        Some(since) => format!("since {}", since.strftime("%Y-%m-%d")),
        None => "on record".to_owned(),
    };
    if all.pull_requests == 0 {
        return format!(
            "No pull request {since}. Run `git fetch`, or look further back with `--since all`."
        );
    }
    let merged = &all.merged;
    format!(
        "{} {since}: {} stopped at least once, {} merged",
        count(all.pull_requests, "pull request"),
        all.stopped,
        merged.approved + merged.unattended + merged.overridden + merged.bypassed
    )
}

/// Those that have something to say.
pub(super) fn sections(all: &Statistics) -> Vec<Section> {
    let mut sections = Vec::new();
    let rules = all.stopped_by_rule.iter();
    let rules = rules.map(|it| Bar::new(&it.rule, it.pull_requests));
    add(
        &mut sections,
        "Stopped, by rule",
        rules.collect(),
        Content::Bars,
    );
    let authors = all
        .by_author
        .iter()
        .filter(|it| it.stopped > 0)
        .map(|it| Bar {
            figure: format!("{} of {}", it.stopped, it.pull_requests),
            ..Bar::new(&it.author, it.stopped)
        });
    add(
        &mut sections,
        "Stopped, by author",
        authors.collect(),
        Content::Bars,
    );
    let mut merged = vec![
        Bar::new("approved by a person", all.merged.approved),
        Bar::new("with no person", all.merged.unattended),
        Bar::new("on an override", all.merged.overridden),
        Bar::new("bypassing the gate", all.merged.bypassed),
    ];
    merged.retain(|bar| bar.value > 0);
    add(&mut sections, "Merged", merged, Content::Shares);
    add(&mut sections, "Time and cost", costs(all), Content::Lines);

    let waived = all.most_waived.iter().map(|it| {
        let waivers = count(it.waivers, "waiver");
        format!("`{}`, {waivers}: `{}`", it.rule, it.setting)
    });
    let title = "Waived most, with the setting that would quiet each";
    add(&mut sections, title, waived.collect(), Content::Lines);
    for (title, list) in [
        ("Waivers", &all.waivers),
        ("Overrides", &all.overrides),
        ("Merges that bypassed the gate", &all.bypasses),
    ] {
        let rows = list.iter().map(row).collect();
        add(&mut sections, title, rows, |rows| {
            Content::Table(&["date", "pull request", "by", "why"], rows)
        });
    }
    let title = "Not counted, since it cannot be read";
    add(&mut sections, title, all.problems.clone(), Content::Lines);
    sections
}

fn add<T>(
    sections: &mut Vec<Section>,
    title: &str,
    mut rows: Vec<T>,
    content: fn(Vec<T>) -> Content,
) {
    let title = match rows.len() {
        0 => return,
        1..=MAX_ROWS => title.to_owned(),
        all => format!("{title} ({MAX_ROWS} of {all})"),
    };
    rows.truncate(MAX_ROWS);
    let content = content(rows);
    sections.push(Section { title, content });
}

fn row(exception: &Exception) -> Vec<String> {
    let number = pull_label(exception.pr).unwrap_or_default();
    let title = clip(exception.title.as_deref().unwrap_or_default(), 40);
    vec![
        exception.at.strftime("%Y-%m-%d").to_string(),
        format!("{number} {title}").trim().to_owned(),
        exception.by.clone(),
        match &exception.rule {
            Some(rule) => format!("{rule}: {}", exception.reason),
            None => exception.reason.clone(),
        },
    ]
}

fn costs(all: &Statistics) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, spread) in [
        ("To green, from the gate's first look", &all.time_to_green),
        ("To approval, from green", &all.time_to_approval),
    ] {
        if let Some(Spread {
            count: size,
            median_seconds,
            p90_seconds,
        }) = spread
        {
            lines.push(format!(
                "{name}: median {}, nine in ten within {} ({})",
                duration(*median_seconds),
                duration(*p90_seconds),
                count(*size, "pull request")
            ));
        }
    }
    if all.tokens > 0 {
        lines.push(format!("Tokens for reviews: {}", all.tokens));
    }
    lines
}

fn duration(seconds: i64) -> String {
    const HOUR: i64 = 3600;
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", seconds / 60),
        7200..172_800 => format!("{} h", seconds / HOUR),
        _ => format!("{} days", seconds / (24 * HOUR)),
    }
}
