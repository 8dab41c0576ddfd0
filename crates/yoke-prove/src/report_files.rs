//! Finds and reads the report files that a run wrote.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use yoke_core::input;
use yoke_core::policy::globs::Globs;
use yoke_lang::report::{self, MAX_REPORT, ReportError, TestReport, junit};

const NOT_SEARCHED: [&str; 3] = [".git", "node_modules", "vendor"];
/// The roots of coverage and lint reports, which often lie beside test reports.
const NOT_ABOUT_TESTS: [&str; 6] = [
    "coverage",
    "report",
    "checkstyle",
    "pmd",
    "BugCollection",
    "CoverageSession",
];
/// Where builds copy the tests' own data, which may be damaged reports.
const COPIED_DATA: [&str; 2] = ["test-classes/", "resources/"];

/// A report's text, with paths in the checkout given from its root.
pub(crate) fn text(file: &Path, root: &Path) -> Result<String, ReportError> {
    if file
        .metadata()
        .is_ok_and(|about| about.len() > MAX_REPORT as u64)
    {
        return Err(ReportError::TooLarge);
    }
    match input::read_file("report", file, MAX_REPORT) {
        Ok(Some(bytes)) => Ok(from_root(&input::decode(&bytes), root)),
        Ok(None) => Err(ReportError::Missing),
        Err(error) => Err(ReportError::Malformed(error.root_cause().to_string())),
    }
}

pub(crate) fn from_root(text: &str, root: &Path) -> String {
    text.replace(&format!("{}/", root.display()), "")
}

/// The search for JUnit XML in the checkout.
pub(crate) struct Search<'a> {
    pub root: &'a Path,
    pub folder: &'a str,
    /// The stack's `report` setting. Without it, any XML file may be a report.
    pub promised: Option<&'a Globs>,
    pub started: SystemTime,
}

impl Search<'_> {
    /// All reports as one. `None` if the run wrote none.
    pub(crate) fn read(&self) -> Option<TestReport> {
        let mut all = TestReport::default();
        let mut outcomes = Vec::new();
        let mut found_any = false;
        for file in self.written_files(&mut all) {
            let name = file.strip_prefix(self.root).unwrap_or(&file);
            match text(&file, self.root).and_then(|text| junit::read(&text)) {
                Ok(mut report) => {
                    found_any = true;
                    // Two modules of a build may each have a class of one name.
                    let folder = name.parent().unwrap_or(name).to_string_lossy();
                    for outcome in report.outcomes.drain(..) {
                        outcomes.push((outcome, folder.to_string()));
                    }
                    all.append(report);
                }
                Err(error) if self.is_meant_as_report(&file, &error) => {
                    all.unreadable(&name.to_string_lossy(), &error);
                }
                Err(error) => tracing::debug!(file = %name.display(), %error, "not a test report"),
            }
        }
        all.outcomes = report::separate_namesakes(outcomes);
        (found_any || !all.gaps.is_empty()).then_some(all)
    }

    fn is_meant_as_report(&self, file: &Path, error: &ReportError) -> bool {
        if let ReportError::OtherXml(root) = error {
            return self.promised.is_some() && !NOT_ABOUT_TESTS.contains(&root.as_str());
        }
        if self.promised.is_some() {
            return true;
        }
        let path = file
            .strip_prefix(self.root)
            .unwrap_or(file)
            .to_string_lossy();
        if COPIED_DATA.iter().any(|folder| path.contains(folder)) {
            return false;
        }
        let named_so = lazy_regex::regex!(r"(^|/)TEST-[^/]*$|(?i:junit)[^/]*$").is_match(&path);
        named_so || starts_like_junit(file)
    }

    /// In the order of their paths. A folder that cannot be listed may hide one, which `report` is told.
    fn written_files(&self, report: &mut TestReport) -> Vec<PathBuf> {
        let folder = self.root.join(self.folder);
        let committed = git2::Repository::open(self.root).and_then(|git| git.index());
        let mut walker = ignore::WalkBuilder::new(&folder);
        walker
            .standard_filters(false)
            .sort_by_file_name(Ord::cmp)
            .filter_entry(|entry| !NOT_SEARCHED.iter().any(|name| entry.file_name() == *name));
        let mut files = Vec::new();
        for entry in walker.build() {
            let file = match entry {
                Ok(entry) => entry.into_path(),
                Err(error) if self.promised.is_some() => {
                    let error = from_root(&error.to_string(), self.root);
                    report.unreadable("", &ReportError::Malformed(error));
                    continue;
                }
                Err(_) => continue,
            };
            let relative = file
                .strip_prefix(&folder)
                .unwrap_or(&file)
                .to_string_lossy();
            let fits = match self.promised {
                Some(globs) => globs.matches(&relative),
                None => relative.ends_with(".xml"),
            };
            if !fits || file.is_dir() {
                continue;
            }
            let is_committed = match (&committed, file.strip_prefix(self.root)) {
                (Ok(index), Ok(path)) => index.get_path(path, 0).is_some(),
                _ => false,
            };
            if self.was_written_by_the_run(&file, is_committed) {
                files.push(file);
            }
        }
        files
    }

    fn was_written_by_the_run(&self, file: &Path, is_committed: bool) -> bool {
        let Ok(modified) = file.metadata().and_then(|about| about.modified()) else {
            // Reading it will say what is wrong.
            return !is_committed;
        };
        if is_committed {
            // It was laid out just before the run, and counts only if the run wrote over it.
            return self.promised.is_some() && modified > self.started;
        }
        // File times come from a coarser clock than `started`.
        modified >= self.started - Duration::from_millis(20)
    }
}

fn starts_like_junit(file: &Path) -> bool {
    use std::io::Read;
    // Opening a named pipe would wait for ever.
    if !file.is_file() {
        return false;
    }
    let mut start = Vec::new();
    match std::fs::File::open(file).and_then(|file| file.take(4096).read_to_end(&mut start)) {
        Ok(_) => input::decode(&start).contains("<testsuite"),
        Err(_) => false,
    }
}
