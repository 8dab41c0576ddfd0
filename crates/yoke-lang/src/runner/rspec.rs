//! RSpec.

use super::call::is_number;
use super::picks::{CallForm, each_after};
use super::{Call, Picks, Project, ReportFiles, Runner, Source, USUAL};
use crate::report::{Outcome, ReportError, Status, TestReport};
use lazy_regex::regex;
use serde::Deserialize;

pub(crate) static RSPEC: Runner = Runner {
    name: "RSpec",
    usual_command: Some("bundle exec rspec"),
    launchers: &["bundle", "rspec"],
    is_named_by: |word, _| word == "rspec",
    instrument,
    source: Source::File(read),
    fail_fast_flags: &["--fail-fast"],
    filter_flags: &["-e", "-E", "-t", "--example", "--tag"],
    pick,
    ..USUAL
};

const FORM: CallForm = CallForm {
    programs: &["rspec"],
    subcommands: &[],
    flags_with_value: &[
        "--format",
        "-f",
        "--out",
        "--require",
        "-r",
        "--order",
        "-I",
    ],
};

fn instrument(call: &mut Call, files: &ReportFiles) {
    call.remove_with_value(&["--fail-fast"], is_number);
    // The flag also wins over `.rspec` and `config.fail_fast`.
    call.push("--no-fail-fast --format progress --format json");
    call.push(format!("--out {}", files.quoted_report()));
}

fn pick(call: &mut Call, picks: &Picks, project: &Project) -> bool {
    !project.may_set(&[".rspec"], regex!("--example"))
        && picks.by_name_and_file(call, &FORM, |names| each_after("--example=", names))
}

#[derive(Deserialize)]
struct Report {
    examples: Vec<Example>,
    #[serde(default)]
    messages: Vec<String>,
    summary: Summary,
}

#[derive(Deserialize)]
struct Summary {
    #[serde(default)]
    errors_outside_of_examples_count: u64,
}

#[derive(Deserialize)]
struct Example {
    /// As `./spec/cart_spec.rb[1:2]`.
    #[serde(default)]
    id: String,
    file_path: String,
    description: String,
    full_description: String,
    status: Verdict,
    exception: Option<Exception>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Passed,
    Failed,
    #[serde(other)]
    NotRun,
}

#[derive(Deserialize)]
struct Exception {
    class: Option<String>,
    message: Option<String>,
}

fn read(text: &str, _output: &str) -> Result<TestReport, ReportError> {
    let mut parsed: Report = serde_json::from_str(text)?;
    // Examples often run in random order.
    parsed.examples.sort_by(|a, b| a.id.cmp(&b.id));
    let mut report = TestReport::of(parsed.examples.iter().map(Example::outcome).collect());
    if parsed.summary.errors_outside_of_examples_count > 0 {
        let messages = parsed.messages.join("\n");
        let load = Outcome::new("load", "", Status::Unstarted, &messages);
        report.outcomes.push(load);
    }
    Ok(report)
}

impl Example {
    fn outcome(&self) -> Outcome {
        let file = self.file_path.trim_start_matches("./");
        let full = &self.full_description;
        let groups = full.strip_suffix(&self.description).unwrap_or(full);
        let name = format!("{} > {}", groups.trim_end(), self.description);
        let status = match self.status {
            Verdict::Passed => Status::Passed,
            Verdict::Failed => Status::Failed,
            Verdict::NotRun => Status::Skipped,
        };
        let message = match &self.exception {
            Some(Exception { class, message }) => format!(
                "{}: {}",
                class.as_deref().unwrap_or(""),
                message.as_deref().unwrap_or("")
            ),
            None => String::new(),
        };
        // A shared example is written in one file and run from another.
        let run_from = self.id.split('[').next().unwrap_or("");
        let run_from = run_from.trim_start_matches("./");
        let place = if run_from == file { "" } else { run_from };
        Outcome::new(file, &name, status, &message)
            .in_file(file)
            .at(place)
    }
}
