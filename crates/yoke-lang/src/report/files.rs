//! The JSON reports of Jest, Vitest and RSpec.

use super::{Outcome, Status};
use serde_json::Value;

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(text)
        .filter(|text| !text.is_empty())
        .collect()
}

fn status(value: &Value) -> Status {
    match text(value) {
        "passed" => Status::Passed,
        "failed" => Status::Failed,
        _ => Status::Skipped,
    }
}

pub(super) fn jest(report: &str) -> Option<Vec<Outcome>> {
    let report: Value = serde_json::from_str(report).ok()?;
    let mut outcomes = Vec::new();
    for suite in report["testResults"].as_array()? {
        let file = text(&suite["name"]);
        let tests = suite["assertionResults"].as_array().into_iter().flatten();
        for test in tests.clone() {
            let name = [texts(&test["ancestorTitles"]), vec![text(&test["title"])]]
                .concat()
                .join(" > ");
            let message = texts(&test["failureMessages"]).join("\n");
            outcomes.push(
                Outcome::new(file, &name, status(&test["status"]), &message).in_file(Some(file)),
            );
        }
        if suite["status"] == "failed" && tests.clone().all(|test| test["status"] != "failed") {
            outcomes.push(
                Outcome::new(file, "", Status::Unstarted, text(&suite["message"]))
                    .in_file(Some(file)),
            );
        }
    }
    Some(outcomes)
}

pub(super) fn rspec(report: &str) -> Option<Vec<Outcome>> {
    let report: Value = serde_json::from_str(report).ok()?;
    let mut outcomes = Vec::new();
    for example in report["examples"].as_array()? {
        let file = text(&example["file_path"]).trim_start_matches("./");
        let (own, full) = (
            text(&example["description"]),
            text(&example["full_description"]),
        );
        let name = format!(
            "{} > {own}",
            full.strip_suffix(own).unwrap_or(full).trim_end()
        );
        let problem = &example["exception"];
        let message = format!("{}: {}", text(&problem["class"]), text(&problem["message"]));
        outcomes.push(
            Outcome::new(file, &name, status(&example["status"]), &message).in_file(Some(file)),
        );
    }
    if report["summary"]["errors_outside_of_examples_count"]
        .as_u64()
        .is_some_and(|errors| errors > 0)
    {
        outcomes.push(Outcome::new(
            "load",
            "",
            Status::Unstarted,
            &texts(&report["messages"]).join("\n"),
        ));
    }
    Some(outcomes)
}
