//! JUnit XML, as pytest, PHPUnit, Maven, Gradle and most others write it.

use super::{Outcome, ReportError, Status, TestReport, merge_same_test, separate_namesakes};
use crate::runner::pytest;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use yoke_core::domain::text::clip;

const MAX_DEPTH: usize = 200;

/// A `<testcase>`.
#[derive(Default)]
pub(crate) struct Case {
    pub class: String,
    pub name: String,
    pub file: Option<String>,
    /// The `name` of the suite that holds it.
    pub suite: String,
    /// The names and hosts of all the suites around it. Playwright puts the project in the host.
    suite_path: String,
    /// What its `status` or `result` attribute says, if it has one.
    stated: Option<Status>,
    skipped: bool,
    pub failures: usize,
    /// The `message` of its first failure, or of its skip.
    pub summary: String,
    details: String,
}

impl Case {
    fn status(&self) -> Status {
        if self.failures > 0 {
            Status::Failed
        } else if self.skipped {
            Status::Skipped
        } else {
            self.stated.unwrap_or(Status::Passed)
        }
    }

    pub(crate) fn outcome(&self) -> Outcome {
        let first_line = self.summary.lines().next().unwrap_or("");
        let message = if self.details.contains(first_line) {
            self.details.clone()
        } else {
            format!("{}\n{}", self.summary, self.details)
        };
        let unit = if self.class.is_empty() {
            &self.suite
        } else {
            &self.class
        };
        let outcome = Outcome::new(unit, &self.name, self.status(), &message);
        match &self.file {
            Some(file) if file != unit => outcome.in_file(file).at(file),
            Some(file) => outcome.in_file(file),
            None => outcome,
        }
    }
}

/// A `<testsuite>` that is still open.
struct Suite {
    name: String,
    host: String,
    states_failure: bool,
    /// How many failures had been seen when it opened.
    failures_before: usize,
}

#[derive(Default)]
struct Document {
    cases: Vec<Case>,
    /// The suites that failed in none of their tests.
    failed_suites: Vec<String>,
    suites: Vec<Suite>,
    case: Option<Case>,
    failures: usize,
    depth: usize,
    /// The depth of the failure whose text is being read.
    failure_depth: Option<usize>,
}

pub fn read(text: &str) -> Result<TestReport, ReportError> {
    let document = Document::parse(text)?;
    let mut report = TestReport::default();
    let mut outcomes = Vec::new();
    let mut from_pytest = Vec::new();
    for case in &document.cases {
        if pytest::wrote(case) {
            from_pytest.push(case);
        } else {
            outcomes.push((case.outcome(), case.suite_path.clone()));
        }
    }
    report.outcomes = separate_namesakes(outcomes);
    let from_pytest = merge_same_test(pytest::outcomes(&from_pytest));
    report.outcomes.extend(from_pytest);
    for suite in &document.failed_suites {
        report.error_outside_tests(suite, "the suite reports a failure that is in no test");
    }
    Ok(report)
}

pub(super) fn malformed(error: impl ToString) -> ReportError {
    ReportError::Malformed(clip(&error.to_string(), 200))
}

impl Document {
    /// The parser streams, and expands no entity that a document defines.
    fn parse(text: &str) -> Result<Self, ReportError> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        let mut document = Self::default();
        let mut has_root = false;
        loop {
            match reader.read_event().map_err(malformed)? {
                Event::Start(element) => {
                    let tag = element.local_name();
                    if document.depth == 0 && !tag.as_ref().starts_with("testsuite") {
                        return Err(ReportError::OtherXml(clip(tag.as_ref(), 60)));
                    }
                    has_root = true;
                    document.open(&element)?;
                }
                Event::End(element) => document.close(element.local_name().as_ref()),
                Event::Text(text) => document.add_text(&text.xml10_content()),
                Event::CData(text) => document.add_text(&text.xml10_content()),
                Event::GeneralRef(reference) => document.add_text(&resolved(&reference)),
                Event::Eof if has_root && document.depth == 0 => return Ok(document),
                Event::Eof => return Err(ReportError::Cut),
                _ => {}
            }
        }
    }

    fn open(&mut self, element: &BytesStart) -> Result<(), ReportError> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(malformed(format!("it is over {MAX_DEPTH} levels deep")));
        }
        match (element.local_name().as_ref(), &mut self.case) {
            ("testcase", Some(_)) => return Err(malformed("a test is inside another")),
            ("testcase", None) => self.case = Some(self.new_case(element)?),
            ("testsuite", None) => self.suites.push(Suite {
                name: attribute(element, "name")?.unwrap_or_default(),
                host: attribute(element, "hostname")?.unwrap_or_default(),
                states_failure: counts_any(element, "failures")? || counts_any(element, "errors")?,
                failures_before: self.failures,
            }),
            ("failure" | "error", Some(case)) => {
                if case.failures == 0 {
                    case.summary = message(element);
                    self.failure_depth = Some(self.depth);
                }
                case.failures += 1;
                self.failures += 1;
            }
            ("failure" | "error", None) => {
                let suite = self.suites.last().map(|suite| suite.name.clone());
                self.failed_suites.push(suite.unwrap_or_default());
                self.failures += 1;
            }
            // Surefire counts a test that passed on a rerun among the suite's failures.
            ("flakyFailure" | "flakyError", Some(_)) => self.failures += 1,
            ("skipped", Some(case)) if case.failures == 0 => {
                case.skipped = true;
                case.summary = message(element);
            }
            _ => {}
        }
        Ok(())
    }

    fn new_case(&self, element: &BytesStart) -> Result<Case, ReportError> {
        let mut stated = None;
        for key in ["status", "result"] {
            if let Some(word) = attribute(element, key)?
                && stated.is_none_or(|known| known == Status::Passed)
            {
                stated = Some(stated_status(&word));
            }
        }
        let mut path = Vec::new();
        for suite in &self.suites {
            path.extend([suite.host.as_str(), suite.name.as_str()]);
        }
        path.retain(|part| !part.is_empty());
        let suite = self.suites.last().map(|suite| suite.name.clone());
        Ok(Case {
            class: attribute(element, "classname")?.unwrap_or_default(),
            name: attribute(element, "name")?.unwrap_or_default(),
            file: attribute(element, "file")?,
            suite: suite.unwrap_or_default(),
            suite_path: clip(&path.join("::"), 300),
            stated,
            ..Case::default()
        })
    }

    fn close(&mut self, tag: &str) {
        if self.failure_depth == Some(self.depth) {
            self.failure_depth = None;
        }
        self.depth = self.depth.saturating_sub(1);
        if tag == "testcase"
            && let Some(case) = self.case.take()
        {
            self.failures += usize::from(case.stated == Some(Status::Failed));
            self.cases.push(case);
        } else if tag == "testsuite"
            && self.case.is_none()
            && let Some(suite) = self.suites.pop()
            && suite.states_failure
            && suite.failures_before == self.failures
        {
            self.failures += 1;
            self.failed_suites.push(suite.name);
        }
    }

    fn add_text(&mut self, text: &str) {
        if self.failure_depth.is_some()
            && let Some(case) = &mut self.case
        {
            case.details += text;
        }
    }
}

/// Only a word for success is a pass: `disabled`, `notrun` and whatever else is unknown did not run.
fn stated_status(word: &str) -> Status {
    match word.to_lowercase().as_str() {
        "" | "run" | "completed" | "ok" | "pass" | "passed" | "success" | "successful" => {
            Status::Passed
        }
        "fail" | "failed" | "failure" | "error" | "errored" | "broken" | "timeout" => {
            Status::Failed
        }
        _ => Status::Skipped,
    }
}

/// The longest attribute that is kept whole. A suite's name is copied to each of its tests.
const MAX_NAME: usize = 2000;

pub(super) fn attribute(element: &BytesStart, key: &str) -> Result<Option<String>, ReportError> {
    let Some(attribute) = element.try_get_attribute(key).map_err(malformed)? else {
        return Ok(None);
    };
    let value = attribute.normalized_value(XmlVersion::Implicit1_0);
    Ok(Some(clip(&value.map_err(malformed)?, MAX_NAME)))
}

fn counts_any(element: &BytesStart, key: &str) -> Result<bool, ReportError> {
    let count = attribute(element, key)?.unwrap_or_default();
    Ok(count.parse::<u64>().is_ok_and(|count| count > 0))
}

/// Runners copy any bytes into a message, and it decides nothing, so a bad one is kept as written.
fn message(element: &BytesStart) -> String {
    let Ok(Some(attribute)) = element.try_get_attribute("message") else {
        return String::new();
    };
    match attribute.normalized_value(XmlVersion::Implicit1_0) {
        Ok(value) => value.into_owned(),
        Err(_) => attribute.value.into_owned(),
    }
}

fn resolved(reference: &BytesRef) -> String {
    let written = format!("&{};", &**reference);
    match quick_xml::escape::unescape(&written) {
        Ok(text) => text.into_owned(),
        Err(_) => written,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(cases: &str) -> Vec<String> {
        let text = format!("<testsuite name='s'>{cases}</testsuite>");
        read(&text).unwrap().lines()
    }

    #[test]
    fn only_a_word_for_success_is_a_pass() {
        for (attributes, status) in [
            ("", "Passed"),
            ("status='run' result='completed'", "Passed"),
            ("status='PASSED'", "Passed"),
            ("status='disabled'", "Skipped"),
            ("status='notrun'", "Skipped"),
            ("status='run' result='skipped'", "Skipped"),
            ("status='undefined'", "Skipped"),
            ("status='fail'", "Failed"),
        ] {
            let found = lines(&format!("<testcase name='a' {attributes}/>"));
            assert_eq!(found, [format!("{status} s|a")], "{attributes}");
        }
    }

    #[test]
    fn namesakes_stay_apart() {
        let by_file = "<testcase name='a' file='x.js'><failure/></testcase>
            <testcase name='a' file='y.js'/>";
        assert_eq!(lines(by_file), ["Failed x.js::s|a", "Passed y.js::s|a"]);
        let case = "<testcase classname='c' name='a'/></testsuite>";
        let by_project = format!("<testsuite hostname='x'>{case}<testsuite hostname='y'>{case}");
        assert_eq!(lines(&by_project), ["Passed s::x::c|a", "Passed s::y::c|a"]);
        let twice = "<testcase name='a'><error/></testcase><testcase name='a'/>";
        assert_eq!(lines(twice), ["Failed s|a", "Passed s|a"]);
    }

    #[test]
    fn a_failure_in_no_test_is_a_gap() {
        let counted = "<testsuite name='t' errors='1'><testcase name='a'/></testsuite>";
        assert_eq!(lines(counted), ["Passed t|a", "ErrorOutsideTests t"]);
        assert_eq!(lines("<error/>"), ["ErrorOutsideTests s"]);
        let rerun = "<testsuite name='t' errors='1'><testcase name='a'><flakyError/></testcase>";
        assert_eq!(lines(&format!("{rerun}</testsuite>")), ["Passed t|a"]);
    }

    #[test]
    fn a_doctype_and_colour_codes_do_no_harm() {
        let text = "<!DOCTYPE testsuite><testsuite><testcase name='a'>
            <failure message='&#0;'>\x1b[31m1 &lt; 2&#x1b;[0m</failure></testcase></testsuite>";
        let outcome = &read(text).unwrap().outcomes[0];
        assert!(outcome.failed() && outcome.message.contains("1 < 2"));
    }

    #[test]
    fn a_report_that_is_cut_anywhere_is_refused() {
        let text = "<testsuites><testsuite><testcase name='a'/></testsuite></testsuites>";
        for end in 0..text.len() {
            assert!(read(&text[..end]).is_err(), "{}", &text[..end]);
        }
        assert!(read(text).is_ok());
    }
}
