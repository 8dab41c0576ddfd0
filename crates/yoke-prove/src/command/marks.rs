//! The lines that a prepared command prints to say which of its steps started, and which failed.

use std::collections::BTreeMap;
use std::path::Path;
use yoke_core::domain::digest;

pub(crate) struct Marks {
    /// Differs from run to run, so that a Yoke that the tests start is not taken for this one.
    prefix: String,
}

/// A command's output, divided among its steps.
#[derive(Default)]
pub(crate) struct Transcript {
    /// Without the marks.
    pub output: String,
    /// Where in `output` each marked step started.
    starts: BTreeMap<usize, usize>,
    /// The exit status of each step that failed and was passed over.
    pub passed_over: BTreeMap<usize, i32>,
}

impl Marks {
    /// `unique` is a path that no other run has.
    pub(super) fn new(unique: &Path) -> Self {
        let hash = digest([unique.as_os_str().as_encoded_bytes()]);
        Self {
            prefix: format!("yoke-step-{}", &hash[..12]),
        }
    }

    pub(super) fn starting(&self, index: usize, step: &str) -> String {
        format!("echo {}:{index} && {step}", self.prefix)
    }

    pub(super) fn going_on(&self, index: usize, step: &str) -> String {
        format!("{{ {step} || echo {}:{index}:$?; }}", self.prefix)
    }

    pub(crate) fn read(&self, output: &str) -> Transcript {
        let mut transcript = Transcript::default();
        for line in output.split_inclusive('\n') {
            // The step before may have left its last line open.
            let Some((before, mark)) = line.split_once(&self.prefix) else {
                transcript.output += line;
                continue;
            };
            // `set -x` prints the `echo` itself.
            if before.ends_with("+ echo ") {
                continue;
            }
            if !before.is_empty() {
                transcript.output += before;
                transcript.output.push('\n');
            }
            let mut numbers = mark.trim().split(':').skip(1);
            let Some(Ok(index)) = numbers.next().map(str::parse) else {
                continue;
            };
            match numbers.next() {
                Some(status) => {
                    _ = transcript
                        .passed_over
                        .insert(index, status.parse().unwrap_or(1))
                }
                None => _ = transcript.starts.insert(index, transcript.output.len()),
            }
        }
        transcript
    }
}

impl Transcript {
    pub(crate) fn has_started(&self, index: usize) -> bool {
        self.starts.contains_key(&index)
    }

    /// The marked step that `index` shares its output with: itself, or the last one before it.
    pub(crate) fn section_of(&self, index: usize) -> usize {
        let start = self.starts.range(..=index).next_back();
        start.map_or(0, |(marked, _)| *marked)
    }

    /// What was printed from the mark before step `index` to the mark after it.
    pub(crate) fn output_of(&self, index: usize) -> &str {
        let start = self.starts.get(&self.section_of(index)).copied();
        let start = start.unwrap_or(0);
        // Steps in the background can start out of order.
        let end = self.starts.range(index + 1..).find(|(_, at)| **at >= start);
        &self.output[start..end.map_or(self.output.len(), |(_, at)| *at)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_divide_the_output_and_leave_it() {
        let marks = Marks::new(Path::new("a"));
        let mark = &marks.prefix;
        let transcript = marks.read(&format!("one{mark}:0:3\n{mark}:1\ntwo\n"));
        assert_eq!(transcript.output, "one\ntwo\n");
        assert_eq!(transcript.output_of(0), "one\n");
        assert_eq!(transcript.output_of(1), "two\n");
        assert_eq!(transcript.passed_over[&0], 3);
        assert!(transcript.has_started(1) && !transcript.has_started(2));
    }
}
