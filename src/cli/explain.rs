//! `yoke explain`.

use super::common::{Exit, tell};
use super::documents::{Output, labelled};
use crate::setup::rule_pages;
use crate::setup::settings::{self, InForce};
use anyhow::{Result, bail};
use lazy_regex::regex;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::PathBuf;
use yoke_checks::settings::SECRET_RULES;
use yoke_core::change::{Repo, Snapshot};
use yoke_core::domain::text::{clip, one_line, printable};
use yoke_core::output::text::{BOLD, CAUTION, DIM, paint};
use yoke_core::policy::extends::Extended;
use yoke_core::policy::{SETTINGS, tuning};
use yoke_core::rules;
use yoke_secrets::rules::RULES;

/// Explain a rule, or show the settings in force with the source of each
#[derive(clap::Args)]
#[command(after_help = "Examples:
  yoke explain tdd/no-red
  yoke explain 'secret/*'
  yoke explain
  yoke explain --settings stricter.yaml")]
pub(super) struct Args {
    /// A rule, or a family such as 'tdd/*' to list
    #[arg(conflicts_with_all = ["base", "settings"])]
    rule: Option<String>,
    /// The branch whose settings are shown [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Show what this file would set, in place of .yoke/gate.yaml
    #[arg(long, value_name = "FILE", conflicts_with = "base")]
    settings: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let Some(name) = &args.rule else {
        return show_settings(&args);
    };
    let mut known: BTreeSet<&str> = rules::all().map(|rule| rule.name).collect();
    known.extend(SECRET_RULES.iter().map(String::as_str));
    if known.contains(name.as_str()) {
        return show_rule(name, &args.output);
    }
    let mut family = known.clone();
    family.retain(|rule| {
        name.strip_suffix('*')
            .is_some_and(|start| rule.starts_with(start))
    });
    if family.is_empty() {
        let hint = tuning::rule_hint(name, &Vec::from_iter(known));
        bail!("unknown rule `{}`; {hint}", clip(name, 80));
    }
    args.output.print(&family, || {
        let lines: Vec<_> = family
            .iter()
            .map(|rule| (*rule, description(rule)))
            .collect();
        labelled(&lines)
    })
}

fn vendors_rule(name: &str) -> Option<&'static yoke_secrets::rules::Rule> {
    let name = name.strip_prefix("secret/")?;
    RULES.iter().find(|rule| rule.name == name)
}

fn description(name: &str) -> String {
    match (rules::named(name), vendors_rule(name)) {
        (Some(rule), _) => rule.description.to_owned(),
        (None, Some(rule)) => format!("This is {}.", rule.what),
        (None, None) => String::new(),
    }
}

fn show_rule(name: &str, output: &Output) -> Result<Exit> {
    let mut parts = rule_pages::row(name).unwrap_or_default();
    if parts.is_empty() {
        parts.push(("What and why".into(), description(name)));
        if let Some(rule) = vendors_rule(name) {
            let severity = rule
                .severity
                .map_or("none: it is meant to be public", |it| it.name());
            parts.insert(0, ("Severity".into(), severity.into()));
            let remedy = format!(
                "Take it out of the file and its history, and {}.",
                rule.revoke
            );
            parts.push(("Remedy".into(), remedy));
        }
    }
    let mut shown = json!({ "rule": name, "page": rules::anchor(name) });
    let mut text = format!("{}\n", paint(BOLD, name));
    for (heading, markdown) in parts {
        // A link to another page leads nowhere from a terminal.
        let words = regex!(r"\[([^\]]*)\]\([^)]*\)").replace_all(&markdown, "$1");
        text += &format!("\n{}\n  {words}\n", paint(DIM, &heading));
        shown[heading.to_lowercase().replace(' ', "_")] = json!(words);
    }
    if let Some(page) = rules::page(name) {
        text += &format!("\n{}\n  docs/{page}\n", paint(DIM, "In the manual"));
    }
    output.print(&shown, || text)
}

fn show_settings(args: &Args) -> Result<Exit> {
    let repo = Repo::here()?;
    let work_tree = repo.root().map(Snapshot::of_folder);
    let (policy, own_file) = if let Some(path) = &args.settings {
        let policy = settings::load(&repo, &work_tree?, Some(path))?;
        (policy, path.display().to_string())
    } else {
        let base = repo.snapshot(repo.base(args.base.as_deref())?)?;
        if let Ok(work_tree) = work_tree
            && work_tree.text(SETTINGS).ok() != base.text(SETTINGS).ok()
        {
            note(&format!(
                "Your {SETTINGS} differs from the base's, and counts once it has merged. `--settings {SETTINGS}` shows it."
            ));
        }
        (settings::load(&repo, &base, None)?, SETTINGS.to_owned())
    };
    if let Some(said) = policy.extended.as_ref().and_then(Extended::note) {
        note(&said);
    }
    let all = settings::in_force(&policy, &own_file)?;
    args.output.print(&all, || listed(&all))
}

fn note(text: &str) {
    tell(&format!(
        "{}: {}\n",
        paint(CAUTION, "note"),
        printable(text)
    ));
}

fn listed(all: &[InForce]) -> String {
    let mut out = String::new();
    for InForce { key, value, source } in all {
        let style = if source == "default" { DIM } else { BOLD };
        let (shown, items) = match value {
            Value::Array(items) if items.iter().any(Value::is_object) => {
                (String::new(), &items[..])
            }
            _ => (plain(value), &[][..]),
        };
        let line = one_line(&format!("{key}: {shown}"));
        let source = paint(DIM, &format!("# {source}"));
        out += &format!("{} {source}\n", paint(style, &format!("{line:44}")));
        for item in items {
            out += &printable(&format!("  - {}\n", one_line(&plain(item))));
        }
    }
    out
}

/// As it would be written on one line, less any quotes.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => "none".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(plain)).join(", ")),
        Value::Object(map) => {
            let pairs = map
                .iter()
                .map(|(key, value)| format!("{key}: {}", plain(value)));
            format!("{{{}}}", Vec::from_iter(pairs).join(", "))
        }
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}
