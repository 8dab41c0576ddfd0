//! Judges KEPT: each old test that the head's source fails must still be there to say so.

use super::Findings;
use super::causes::{self, MIN_FOLDED};
use super::exemptions::ChangeExemption;
use super::judge::{Judge, WrittenTest};
use super::signatures::Signatures;
use super::stack_diff::File;
use super::weakened::is_weaker;
use super::wording::{named, old_and_new, quoted_list, why_unfinished, with_detail};
use crate::evidence::left_out;
use std::collections::{BTreeSet, HashSet};
use yoke_core::domain::tdd::{Exit, Reading, Run, State, Suite, Test};
use yoke_core::domain::text::clip;
use yoke_core::domain::{Finding, Message, Side, digest};
use yoke_core::policy::stacks::Role;
use yoke_core::{message, rules};
use yoke_lang::{Block, idioms};

/// An old test that no longer holds.
struct ChangedTest<'a> {
    test: &'a Test,
    /// How the base has it, if that is in a changed file.
    old: Option<WrittenTest<'a>>,
    /// The test of that name in the same file of the head.
    new: Option<&'a Block>,
}

impl<'a> ChangedTest<'a> {
    fn new(test: &'a Test, old: Option<WrittenTest<'a>>) -> Self {
        let new = old.and_then(successor);
        Self { test, old, new }
    }

    fn path(&self) -> Option<&'a str> {
        match self.old {
            Some(old) => Some(&old.file.old.path),
            None => self.test.file.as_deref(),
        }
    }

    /// The name that its source gives it.
    fn own_name(&self) -> Option<&'a str> {
        let name = &self.old?.block.name;
        if name.is_empty() { None } else { Some(name) }
    }

    fn subject(&self) -> String {
        match self.own_name() {
            Some(name) if self.test.name.is_empty() => format!("`{}`", clip(name, 200)),
            _ => named(self.test),
        }
    }

    /// Whether its own text is gone or different.
    fn is_rewritten(&self) -> bool {
        match (self.old, self.new) {
            (Some(old), Some(new)) => old.block.text != new.text,
            (Some(_), None) => true,
            (None, _) => false,
        }
    }

    fn fate(&self) -> &'static str {
        if self.old.is_some() && self.new.is_none() {
            "was deleted or renamed"
        } else if self.test.green == Some(State::Skipped) {
            "is now skipped"
        } else if self.is_rewritten() {
            "was edited"
        } else if self.test.green == Some(State::Absent) {
            "no longer runs"
        } else {
            "had its helpers, snapshots or settings changed"
        }
    }

    /// What a declaration gives up, besides an expected value.
    fn loss(&self) -> &'static str {
        match (self.old, self.new) {
            (Some(_), None) => "DELETES ASSERTIONS. ",
            _ if matches!(self.test.green, Some(State::Skipped)) => "SWITCHES ASSERTIONS OFF. ",
            (Some(old), Some(new)) if is_weaker(old.block, new) => "LOOSENS ASSERTIONS. ",
            _ => "",
        }
    }

    fn place(&self, mut finding: Finding) -> Finding {
        match (self.old, self.new, self.path()) {
            (Some(old), Some(new), _) => finding.at(&old.file.new.path, new.line),
            (Some(old), None, _) => {
                finding.side = Side::Old;
                finding.at(&old.file.old.path, old.block.line)
            }
            (None, _, Some(path)) => finding.in_file(path),
            (None, _, None) => finding,
        }
    }
}

/// Of two tests with the old name, the new or edited one is what hides it.
fn successor<'a>(old: WrittenTest<'a>) -> Option<&'a Block> {
    let fresh = old.file.fresh().into_iter();
    fresh
        .chain(&old.file.new.outline.tests)
        .find(|new| new.name == old.block.name)
}

impl<'a> Judge<'a> {
    /// Gives the names of the tests that it reported.
    pub(super) fn judge_kept(&self, suite: &'a Suite, out: &mut Findings) -> Vec<String> {
        if self.lacks_kept_results(suite) {
            out.gaps.push(left_out("the KEPT run"));
        }
        let mut reported = Vec::new();
        let mut changed_tests = Vec::new();
        for test in &suite.tests {
            if !self.stopped_failing(test) {
                continue;
            }
            let files = self.files_behind(test);
            if test.kept == Some(State::Missing)
                && matches!(test.green, Some(State::Passed | State::Absent))
                && let Some(followed) = self.diff.followed(&files)
            {
                out.findings.extend(renamed(followed.renames.iter()));
                out.findings.extend(new_signatures(followed.signatures));
                continue;
            }
            for changed in self.changed_tests(test, &files) {
                if let Some(old) = changed.old {
                    reported.push(old.block.name.clone());
                }
                changed_tests.push(changed);
            }
        }
        // The cases of one edited test all show the same edit, and take the same declaration.
        let mut shown = HashSet::new();
        changed_tests.retain(|changed| match changed.old {
            Some(old) if changed.is_rewritten() && changed.new.is_some() => shown.insert((
                &old.file.old.path,
                old.block.line,
                changed.fate(),
                self.exemption(changed),
            )),
            _ => true,
        });
        for group in causes::grouped(changed_tests, |changed| self.cause(changed)) {
            let is_folded = group.len() >= MIN_FOLDED;
            let mut alike = Vec::new();
            for changed in &group {
                let name = changed.own_name().map_or(changed.test.id(), str::to_owned);
                alike.push((name, self.test_changed(changed, suite, is_folded)));
            }
            out.findings.extend(causes::folded(alike));
        }
        if let Some(run) = &suite.kept {
            out.findings.extend(self.judge_unrun_old_tests(run, suite));
        }
        reported
    }

    /// What the tests of one finding share. A test that ran and was edited has a cause of its own,
    /// unless others had the very same words replaced.
    fn cause(&self, changed: &ChangedTest<'a>) -> Option<impl Eq + std::hash::Hash + use<'a>> {
        let mut replaced = BTreeSet::new();
        if let (Some(old), Some(new)) = (changed.old, changed.new)
            && changed.is_rewritten()
            && !changed.test.name.is_empty()
        {
            replaced = causes::replacements(old.block, new)?;
        }
        let (fate, loss) = (changed.fate(), changed.loss());
        Some((
            changed.path()?,
            fate,
            loss,
            replaced,
            self.exemption(changed),
        ))
    }

    fn exemption(&self, changed: &ChangedTest<'a>) -> ChangeExemption<'a> {
        let names = self.declarable_names(changed);
        match ChangeExemption::of(self.input, self.is_revert, &names) {
            ChangeExemption::None => match self.dropped_package(changed) {
                Some(name) => ChangeExemption::DroppedPackage(name),
                None => ChangeExemption::None,
            },
            exemption => exemption,
        }
    }

    /// The package for want of which the old test cannot load, on the base's source either. The test
    /// must live on, and check as much.
    fn dropped_package(&self, changed: &ChangedTest) -> Option<String> {
        let changes_product = |file: &File| file.source_lines > 0 || file.has_role(Role::Other);
        if !matches!(changed.test.kept, Some(State::Missing | State::Broken))
            || !changed.loss().is_empty()
            || self.diff.files.iter().any(changes_product)
        {
            return None;
        }
        let (mut before, mut after) = (String::new(), String::new());
        for file in self
            .diff
            .files
            .iter()
            .filter(|f| f.has_role(Role::Manifest))
        {
            before += &file.old.text;
            after += &file.new.text;
        }
        let mut complaints: Vec<_> = changed.test.message.lines().collect();
        complaints.retain(|line| idioms::says_code_is_missing(line));
        let tests = self
            .diff
            .files
            .iter()
            .filter(|file| file.old.is_test_side());
        let imports = tests.flat_map(|file| file.old.syntax.imports());
        for module in imports.flat_map(|import| &import.modules) {
            // Python names a package by the start of a path, and the others by all of it.
            let package = match module.split_once('.') {
                Some((first, _)) if !module.contains('/') => first,
                _ => module,
            };
            if mentions(&before, package)
                && !mentions(&after, package)
                && complaints.iter().any(|line| mentions(line, package))
            {
                return Some(package.to_owned());
            }
        }
        None
    }

    fn lacks_kept_results(&self, suite: &Suite) -> bool {
        let Some(run) = &suite.kept else {
            return self.diff.kept().is_some();
        };
        let lists_a_failure = suite
            .tests
            .iter()
            .any(|test| test.fails_in_kept() || test.kept == Some(State::Flaky));
        run.failed > 0 && !lists_a_failure
    }

    /// Whether the old test fails on the new code, and the head's own tests do not say so.
    fn stopped_failing(&self, test: &'a Test) -> bool {
        if !test.fails_in_kept() || test.fails_in_green() {
            return false;
        }
        // Being flaky covers for a test as it was, and not for an edit of it.
        test.green != Some(State::Flaky)
            || ChangedTest::new(test, self.on_base(test)).is_rewritten()
    }

    /// The changed files that a failure may come from: the one that the runner names, else all.
    fn files_behind(&self, test: &Test) -> Vec<&'a File<'a>> {
        let mut files: Vec<_> = self.diff.files.iter().collect();
        files.retain(|file| file.touches_tests());
        if let Some(path) = &test.file
            && files.iter().any(|file| file.old.path == *path)
        {
            files.retain(|file| file.old.path == *path);
        }
        files
    }

    /// The changed fixtures, snapshots, settings and other test files that held no test.
    fn changed_helpers(&self) -> Vec<&'a File<'a>> {
        let files = self.diff.files.iter();
        files
            .filter(|file| file.touches_tests() && file.old.outline.tests.is_empty())
            .collect()
    }

    /// A unit that did not load names no test, so each of its tests that the change edited stands for it.
    fn changed_tests(&self, test: &'a Test, files: &[&'a File<'a>]) -> Vec<ChangedTest<'a>> {
        let mut changed = Vec::new();
        if test.name.is_empty() {
            for &file in files {
                for block in file.disturbed() {
                    if !self.diff.new_tests().any(|(_, new)| new.body == block.body) {
                        changed.push(ChangedTest::new(test, Some(WrittenTest { file, block })));
                    }
                }
            }
        }
        // Those that keep all that they checked are not to blame, if another is.
        let signatures = Signatures::of(self.diff);
        let keeps_all = |changed: &ChangedTest| match (changed.old, changed.new) {
            (Some(old), Some(new)) => signatures.keeps(old.block, new),
            _ => false,
        };
        if !changed.iter().all(keeps_all) {
            changed.retain(|changed| !keeps_all(changed));
        }
        if changed.is_empty() {
            changed.push(ChangedTest::new(test, self.on_base(test)));
        }
        changed
    }

    /// With `is_folded`, the advice must cover the other tests of its file too.
    fn test_changed(&self, changed: &ChangedTest<'a>, suite: &Suite, is_folded: bool) -> Finding {
        let names = self.declarable_names(changed);
        let exemption = self.exemption(changed);
        let advice = exemption.sentence(match changed.path() {
            Some(path) if is_folded => path,
            _ => suggested_pattern(changed, &names),
        });
        let loss = match exemption {
            ChangeExemption::Declared { .. } => changed.loss(),
            _ => "",
        };
        let (subject, fate) = (changed.subject(), changed.fate());
        let what = match (changed.own_name(), changed.test.name.as_str()) {
            (None, _) if changed.test.is_command() => "command fails on".into(),
            (Some(_), "") => format!("{subject} is among tests that do not load with"),
            _ => format!("{subject} fails on"),
        };
        let text = format!("{loss}The old test {what} the new code, and {fate}. {advice}");

        // A waiver holds for the test and its helpers as they now are.
        let helpers = self.changed_helpers();
        let mut state: Vec<&String> = helpers.iter().map(|file| &file.change.digest).collect();
        state.extend(changed.new.map(|new| &new.text));
        let mut key = format!("{subject} {}", digest(state));
        let timed_out = matches!(&suite.kept, Some(run) if run.exit == Exit::TimedOut);
        if timed_out && changed.test.is_command() {
            key = format!("{key} {}", self.input.change.head);
        }

        let shown = match changed.old {
            Some(old) if changed.is_rewritten() => old_and_new(Some(old.block), changed.new),
            _ if helpers.is_empty() => changed_lines(&self.files_behind(changed.test)),
            _ => changed_lines(&helpers),
        };
        let finding = Finding::new(rules::TDD_TEST_CHANGED, Message::keyed(key, text))
            .with_severity(exemption.severity());
        let detail = format!("{shown}\nthe old test says:\n{}", changed.test.message);
        with_detail(changed.place(finding), &detail)
    }

    /// Every name under which a `Changes-Tests:` line can declare this change.
    fn declarable_names(&self, changed: &ChangedTest) -> Vec<String> {
        let test = changed.test;
        let mut names = Vec::new();
        names.extend(changed.path().map(str::to_owned));
        names.push(test.unit.clone());
        // One test's name must not declare the others that its row counts.
        if test.more == 0 {
            names.push(test.id());
            if let Some(name) = changed.own_name() {
                names.extend(changed.path().map(|path| format!("{path}::{name}")));
                names.push(name.to_owned());
            }
        }
        let mut files = Vec::new();
        if !changed.is_rewritten() {
            files.extend(self.changed_helpers());
        }
        if test.unit.is_empty() && changed.old.is_none() {
            // With no results by test, any test file that the change touches may be the one.
            files.extend(self.files_behind(test));
        }
        names.extend(files.iter().map(|file| file.change.path().to_owned()));
        names
    }

    /// An unfinished KEPT leaves unknown whether the old tests hold. Each file that could have
    /// changed one of them then needs a reason.
    fn judge_unrun_old_tests(&self, run: &Run, suite: &'a Suite) -> Vec<Finding> {
        let is_reported = suite.green_is_unfinished()
            || suite
                .tests
                .iter()
                .any(|test| test.is_command() && self.stopped_failing(test));
        if is_reported || !(suite.kept_is_unfinished() || self.lost_its_report(run, suite)) {
            return Vec::new();
        }
        let misses_code = suite.tests.iter().any(|t| t.kept == Some(State::Missing));
        let why = why_unfinished(run, &suite.kept_gaps);
        let mut findings = Vec::new();
        for file in self.files_that_change_old_tests() {
            if misses_code && self.diff.followed(&[file]).is_some() {
                continue;
            }
            let path = file.change.path();
            let names: Vec<_> = file.change.paths().map(str::to_owned).collect();
            let exemption = ChangeExemption::of(self.input, self.is_revert, &names);
            let text = format!(
                "The old tests did not all run on the new code ({why}), so nothing shows that they hold without the change to `{}`. {}",
                clip(path, 200),
                exemption.sentence(path)
            );
            let key = format!("unfinished {}", self.input.change.head);
            let finding = Finding::new(rules::TDD_TEST_CHANGED, Message::keyed(key, text))
                .with_severity(exemption.severity())
                .in_file(path);
            findings.push(with_detail(finding, &run.output));
        }
        findings
    }

    /// Whether the runner that names its tests in GREEN claims success in KEPT, and names none.
    fn lost_its_report(&self, kept: &Run, suite: &Suite) -> bool {
        let mut files = self.diff.files.iter();
        kept.reading == Reading::ExitStatus
            && kept.succeeded()
            && suite.green.reading == Reading::ByTest
            && !files.any(|file| file.has_role(Role::Runner) || file.has_role(Role::Manifest))
    }

    /// The edited and deleted test files, or else whatever made KEPT run: new helpers and settings.
    fn files_that_change_old_tests(&self) -> Vec<&'a File<'a>> {
        let mut files: Vec<_> = self.diff.files.iter().collect();
        files.retain(|file| file.touches_tests() || file.has_role(Role::Manifest));
        let mut edited = files.clone();
        edited.retain(|file| {
            file.touches_tests() && (file.old.role.is_some() || file.new.outline.tests.is_empty())
        });
        if edited.is_empty() { files } else { edited }
    }
}

/// The narrowest pattern that declares `changed`.
fn suggested_pattern<'n>(changed: &ChangedTest<'n>, names: &'n [String]) -> &'n str {
    match (changed.own_name(), changed.path()) {
        (Some(name), _) if changed.test.more == 0 => name,
        (_, Some(path)) => path,
        _ => match names.iter().rfind(|name| !name.is_empty()) {
            Some(name) => name,
            None => "*",
        },
    }
}

fn renamed<'r>(renames: impl Iterator<Item = (&'r String, &'r String)>) -> Option<Finding> {
    let mut pairs = Vec::new();
    for (old, new) in renames.take(10) {
        pairs.push(format!("`{old}` to `{new}`"));
    }
    if pairs.is_empty() {
        return None;
    }
    let message = message!(
        "tdd-renamed",
        "The old tests follow a rename, {renames}, and check the same. Callers outside the repository must follow too.",
        renames = pairs.join(", ")
    );
    Some(Finding::new(rules::TDD_RENAMED, message))
}

fn new_signatures(functions: BTreeSet<String>) -> Option<Finding> {
    if functions.is_empty() {
        return None;
    }
    let message = message!(
        "tdd-new-signature",
        "The old tests follow the new signature of {functions}, and expect the same.",
        functions = quoted_list(&Vec::from_iter(functions), 10)
    );
    Some(Finding::new(rules::TDD_RENAMED, message))
}

/// Whether `text` has the name of `package` as a whole word, in either spelling.
fn mentions(text: &str, package: &str) -> bool {
    let plain = |text: &str| text.to_lowercase().replace('-', "_");
    let is_boundary = |c: char| !c.is_alphanumeric() && !"_/@.".contains(c);
    let package = plain(package);
    !package.is_empty() && plain(text).split(is_boundary).any(|word| word == package)
}

/// The start of the diff of the first few `files`.
fn changed_lines(files: &[&File]) -> String {
    let mut text = String::new();
    for file in files.iter().take(3) {
        text += &format!("{}:\n", file.change.path());
        for line in file.change.removed().take(12) {
            text += &format!("- {}\n", clip(&line.text, 160));
        }
        for line in file.change.added().take(12) {
            text += &format!("+ {}\n", clip(&line.text, 160));
        }
    }
    text.trim_end().to_owned()
}
