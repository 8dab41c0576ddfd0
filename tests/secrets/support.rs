//! Short ways to scan, and to read what a scan found.

use base64::Engine;
use serde_json::Value;
use std::collections::BTreeSet;
use yoke_testkit::{Ran, Scratch, yoke};

pub(crate) const BASELINE: &str = ".yoke/secrets-baseline";
pub(crate) const PATTERNS: &str = ".cloverleaf/config/secret-patterns.json";

pub(crate) fn check(repo: &Scratch) -> Ran {
    yoke!(repo).run(&["check", "--only", "secret", "--format", "json"])
}

pub(crate) fn secrets(folder: &Scratch, args: &[&str]) -> Ran {
    yoke!(folder).run(&[&["secrets", "--format", "json"], args].concat())
}

/// Scans a folder that holds one file.
pub(crate) fn scan(path: &str, content: impl AsRef<[u8]>) -> Ran {
    secrets(Scratch::folder().write(path, content), &[])
}

/// The findings, with each further place of a value as one of its own.
fn at_each_place(ran: &Ran) -> Vec<Value> {
    let mut all = Vec::new();
    for finding in ran.findings() {
        all.push(finding.clone());
        for place in finding["also"].as_array().into_iter().flatten() {
            all.push(yoke_testkit::cloverleaf::with(
                finding.clone(),
                place.clone(),
            ));
        }
    }
    all
}

/// Each place of each finding as `severity rule path:line`.
pub(crate) fn places(ran: &Ran) -> Vec<String> {
    let place = |finding: &Value| {
        let text = |field: &str| finding[field].as_str().unwrap_or("").to_owned();
        format!(
            "{} {} {}:{}",
            text("severity"),
            text("rule"),
            text("path"),
            finding["line"].as_u64().unwrap_or(0)
        )
    };
    at_each_place(ran).iter().map(place).collect()
}

/// The place of a key from `live_key`, as [`places`] gives it.
pub(crate) fn live_at(place: &str) -> String {
    format!("blocker secret/stripe-live-key {place}")
}

/// Each finding's line and column.
pub(crate) fn positions(ran: &Ran) -> Vec<(u64, u64)> {
    at_each_place(ran)
        .iter()
        .map(|found| {
            (
                found["line"].as_u64().unwrap(),
                found["column"].as_u64().unwrap(),
            )
        })
        .collect()
}

/// Scans each text as a file of its own, all in one run, and gives the rules that each raised.
pub(crate) fn rules_raised(texts: &[impl AsRef<[u8]>]) -> Vec<BTreeSet<String>> {
    let folder = Scratch::folder();
    for (index, text) in texts.iter().enumerate() {
        folder.write(index.to_string(), text);
    }
    let mut raised = vec![BTreeSet::new(); texts.len()];
    for finding in at_each_place(&secrets(&folder, &[])) {
        let index: usize = finding["path"].as_str().unwrap().parse().unwrap();
        raised[index].insert(finding["rule"].as_str().unwrap().to_owned());
    }
    raised
}

#[track_caller]
pub(crate) fn assert_found(texts: &[String]) {
    let missed: Vec<_> = texts
        .iter()
        .zip(rules_raised(texts))
        .filter(|(_, rules)| rules.is_empty())
        .collect();
    assert!(missed.is_empty(), "missed: {missed:#?}");
}

#[track_caller]
pub(crate) fn assert_quiet(texts: &[String]) {
    let alarms: Vec<_> = texts
        .iter()
        .zip(rules_raised(texts))
        .filter(|(_, rules)| !rules.is_empty())
        .collect();
    assert!(alarms.is_empty(), "false alarms: {alarms:#?}");
}

/// Each of `forms` with `value` in place of `§`.
pub(crate) fn filled(forms: &[&str], mut value: impl FnMut() -> String) -> Vec<String> {
    forms
        .iter()
        .map(|form| form.replace('§', &value()))
        .collect()
}

pub(crate) fn base64(bytes: impl AsRef<[u8]>) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

pub(crate) fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}
