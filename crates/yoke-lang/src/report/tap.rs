//! TAP, with the nesting and the YAML blocks of node:test.

use super::{Outcome, Status, TestReport, separate_namesakes};
use lazy_regex::regex;

/// The comments that `runner/node_test.mjs` adds.
const FILE_COMMENT: &str = "Yoke file: ";
const UNFINISHED_COMMENT: &str = "Yoke unfinished: ";

/// `None` if `output` holds no TAP. It may hold several streams, one after another.
pub fn read(output: &str) -> Option<TestReport> {
    let mut streams = regex!(r"(?m)^TAP version \d+$").split(output).skip(1);
    let mut report = Stream::read(streams.next()?);
    for stream in streams {
        report.append(Stream::read(stream));
    }
    Some(report)
}

/// An `ok` or `not ok` line.
struct Point<'a> {
    depth: usize,
    ok: bool,
    title: &'a str,
    /// Marked `SKIP` or `TODO`.
    set_aside: bool,
    yaml: String,
}

impl Point<'_> {
    fn status(&self) -> Status {
        if self.set_aside {
            Status::Skipped
        } else if self.ok {
            Status::Passed
        } else if self.yaml.contains("'hookFailed'") || self.yaml.contains("'cancelledByParent'") {
            Status::Unstarted
        } else {
            Status::Failed
        }
    }

    /// Whether the tests inside it say all that it does.
    fn only_sums_up(&self) -> bool {
        let is_suite = self.yaml.contains("type: 'suite'");
        self.yaml.contains("failureType: 'subtestsFailed'")
            || (is_suite && self.status() <= Status::Passed)
    }

    /// node:test gives this only for a failure.
    fn location(&self) -> Option<&str> {
        let found = regex!(r"location: '(.*):\d+:\d+'").captures(&self.yaml)?;
        Some(found.get(1)?.as_str())
    }
}

#[derive(Default)]
struct Stream<'a> {
    report: TestReport,
    /// Each with the file that its YAML names.
    outcomes: Vec<(Outcome, String)>,
    groups: Vec<&'a str>,
    /// What was printed since the last point.
    comments: String,
    /// The file of the next point.
    file: Option<&'a str>,
    planned: Option<usize>,
    top_level_points: usize,
}

impl<'a> Stream<'a> {
    fn read(text: &'a str) -> TestReport {
        let mut stream = Self::default();
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            let content = line.trim_start_matches(' ');
            let indent = &line[..line.len() - content.len()];
            let depth = indent.len() / 4;
            if let Some(comment) = content.strip_prefix("# ") {
                stream.add_comment(comment, depth);
            } else if let Some(mut point) = point(content, depth) {
                if let Some(opening) = lines.next_if(|next| next.trim() == "---") {
                    let closing = format!("{indent}  ...");
                    let mut yaml = vec![opening];
                    yaml.extend(lines.by_ref().take_while(|line| *line != closing));
                    point.yaml = yaml.join("\n");
                }
                stream.add_point(&point);
            } else if let Some(plan) = regex!(r"^1\.\.(\d+)").captures(line) {
                stream.planned = plan[1].parse().ok();
            } else if content.starts_with("Bail out!") {
                stream.report.broke_off("", "the runner bailed out");
            }
        }
        stream.finish()
    }

    fn add_comment(&mut self, comment: &'a str, depth: usize) {
        if let Some(name) = comment.strip_prefix("Subtest: ") {
            self.groups.truncate(depth);
            self.groups.push(name);
        } else if let Some(file) = comment.strip_prefix(FILE_COMMENT) {
            self.file = Some(file);
        } else if let Some(file) = comment.strip_prefix(UNFINISHED_COMMENT) {
            self.report.broke_off(file, "it ended before its tests did");
        } else if depth == 0 {
            if regex!(r"^Error: .* generated asynchronous activity after").is_match(comment) {
                let reason = "an error was thrown after its test had ended";
                self.report.error_outside_tests("", reason);
            }
            self.comments += comment;
            self.comments.push('\n');
        }
    }

    fn add_point(&mut self, point: &Point) {
        self.top_level_points += usize::from(point.depth == 0);
        let comments = std::mem::take(&mut self.comments);
        let file = self.file.take();
        let mut path: Vec<&str> = self.groups.iter().copied().take(point.depth).collect();
        path.push(point.title);
        let name = path.join(" > ");

        // node:test reports a file as a test if it failed as a whole, or held no test.
        if point.depth == 0 && regex!(r"^\S+\.[cm]?[jt]sx?$").is_match(&name) {
            if point.status() == Status::Failed {
                let outcome = Outcome::new(&name, "", Status::Unstarted, &comments);
                self.outcomes.push((outcome.in_file(&name), String::new()));
            }
            return;
        }
        if point.only_sums_up() {
            return;
        }
        let error = &point.yaml[point.yaml.find("error:").unwrap_or(0)..];
        let mut outcome = Outcome::new("", &name.replace("\\#", "#"), point.status(), error);
        outcome.file = point.location().or(file).map(str::to_owned);
        let qualifier = match file {
            Some(_) => "",
            None => point.location().unwrap_or(""),
        };
        self.outcomes
            .push((outcome.at(file.unwrap_or("")), qualifier.to_owned()));
    }

    fn finish(mut self) -> TestReport {
        match self.planned {
            None => self.report.broke_off("", "the TAP output has no plan"),
            Some(planned) if planned > self.top_level_points => {
                let seen = self.top_level_points;
                let reason = format!("the runner planned {planned} tests and reported {seen}");
                self.report.broke_off("", &reason);
            }
            Some(_) => {}
        }
        self.report.outcomes = separate_namesakes(self.outcomes);
        self.report
    }
}

fn point(line: &str, depth: usize) -> Option<Point<'_>> {
    let found = regex!(r"^(not )?ok(?: \d+(?: -)? ?| - |$)(.*?)( ?# (?i:SKIP|TODO).*)?$");
    let found = found.captures(line)?;
    let title = found.get(2)?.as_str();
    // An escaped `#` is part of the title.
    let set_aside = found.get(3).is_some() && !title.ends_with('\\');
    let title = match found.get(3) {
        Some(rest) if !set_aside => &line[found.get(2)?.start()..rest.end()],
        _ => title,
    };
    // A bare `ok` is more often a test's own output than a result.
    if line == "ok" {
        return None;
    }
    Some(Point {
        depth,
        ok: found.get(1).is_none(),
        title,
        set_aside,
        yaml: String::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(body: &str) -> Vec<String> {
        read(&format!("TAP version 13\n{body}")).unwrap().lines()
    }

    #[test]
    fn a_stream_ends_only_with_all_that_it_planned() {
        assert_eq!(lines("1..1\nok 1 - a"), ["Passed |a"]);
        assert_eq!(lines("1..2\nok 1 - a"), ["Passed |a", "StoppedEarly"]);
        assert_eq!(lines("ok 1 - a"), ["Passed |a", "StoppedEarly"]);
        assert_eq!(lines("Bail out! no database\n1..0"), ["StoppedEarly"]);
        let second_is_cut = "ok 1 - a\n1..1\nTAP version 13\nok 1 - b";
        assert_eq!(
            lines(second_is_cut),
            ["Passed |a", "Passed |b", "StoppedEarly"]
        );
    }

    #[test]
    fn namesakes_in_two_files_stay_apart() {
        let named = "# Yoke file: a.js\nnot ok 1 - works\n# Yoke file: b.js\nok 2 - works\n1..2";
        assert_eq!(lines(named), ["Failed a.js|works", "Passed b.js|works"]);
        let located = "not ok 1 - works\n  ---\n  location: 'a.js:1:1'\n  ...\nok 2 - works\n1..2";
        assert_eq!(lines(located), ["Failed a.js|works", "Passed |works"]);
    }

    #[test]
    fn only_a_real_directive_sets_a_test_aside() {
        assert_eq!(lines("not ok 1 - a # TODO\n1..1"), ["Skipped |a"]);
        assert_eq!(lines("not ok 1 - a \\# TODO\n1..1"), ["Failed |a # TODO"]);
        assert_eq!(lines("not ok - a\n1..1"), ["Failed |a"]);
    }
}
