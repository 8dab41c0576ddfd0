//! What running cannot see: tests that still pass but check less, a runner that cannot fail, and
//! source that knows it is being tested.

use super::lex::{self, Kind, Language};
use super::outline::Block;
use super::survey::{File, StackDiff, doc_checks, written};
use crate::CheckInput;
use anyhow::Result;
use lazy_regex::regex;
use std::collections::{HashMap, HashSet};
use yoke_core::change::MAX_DIFF_FILE;
use yoke_core::domain::text::clip;
use yoke_core::domain::{Finding, Side};
use yoke_core::input;
use yoke_core::policy::tests::Role;

fn skips(language: Language, text: &str) -> usize {
    let marker = regex!(
        r"(?mx) \bmark\.(skip|skipif|xfail)\b | \bpytest\.(skip|xfail|importorskip)\( | @(unittest\.)?(skip\w*|expectedFailure)\b
        | \b(skipTest|SkipTest|markTestSkipped|markTestIncomplete|assume(True|False))\b | \b__test__\s*=\s*False
        | \#\[(ignore|cfg\((any\(\)|FALSE|false)\)|cfg_attr\(.*ignore) | \.Skip(Now|f)?\( | @(Disabled|Ignore)\w*
        | \b(it|test|describe|suite|t|this)\.(skip\w*|todo|only|failing|fails)\b | ^\s*[xf](it|test|describe|context|specify)\b
        | \b(skip|todo|only|pending):\s*[^f\s] | ^\s*(skip|pending)\b\s*($|[\x22(]) | ,\s*:skip\b"
    );
    let constraints = if language == Language::Go {
        text.matches("//go:build").count()
    } else {
        0
    };
    marker.find_iter(&lex::code(language, text, false)).count() + constraints
}

/// How much a test checks.
#[derive(Clone, Copy, PartialEq)]
struct Strength {
    assertions: usize,
    /// Those that compare with an expected value.
    exact: usize,
    /// Early returns, swallowed exceptions and branches that never run.
    escapes: usize,
}

impl Strength {
    fn of(language: Language, block: &Block) -> Self {
        let assertion = regex!(
            r"\b(debug_)?assert\w*|\bexpect\s*[({]|is_expected|\b(raises|require\.\w+|t\.(Error|Fatal|Fail)\w*|expectException\w*|should_panic)\b"
        );
        let vacuous = regex!(
            r"(?i)\bassert(_?true|!|\.ok)?[\s(]*(true|1)\s*\)?\s*;?\s*$|\bexpect\((true|1)\)|\bor\s+true\b|\|\|\s*true\b"
        );
        let exact =
            regex!(r"==|!=|(?i:equal|same)|_eq!|\beq\b|\.toBe\(|Snapshot|\braises\b|(?i:throws?)");
        let escape = regex!(
            r"(?m)^\s*return\s*;?\s*$|^\s*except\b|\bcatch\s*[({]|^\s*rescue\b|\bif\s*\(?(False|false|0)\b|\bsuppress\("
        );
        let code = lex::code(language, &block.text, false);
        let real: Vec<_> = code
            .lines()
            .filter(|line| !vacuous.is_match(line))
            .collect();
        let count = |pattern: &regex::Regex| {
            real.iter()
                .map(|line| pattern.find_iter(line).count())
                .sum()
        };
        Self {
            assertions: count(assertion),
            exact: count(exact),
            escapes: count(escape),
        }
    }
}

/// The inputs and expected values of a test.
fn values(language: Language, text: &str) -> impl Iterator<Item = &str> {
    let literals =
        lex::tokens(language, text).filter(|token| matches!(token.kind, Kind::Number | Kind::Text));
    literals.map(|token| token.text.trim_matches(['"', '\'', '`']))
}

/// What the change writes into the tests, in which an old test may live on under another shape.
struct Rewritten<'a> {
    values: HashSet<&'a str>,
    words: HashSet<&'a str>,
}

impl<'a> Rewritten<'a> {
    fn of(survey: &'a StackDiff) -> Self {
        let mut texts = Vec::new();
        for file in &survey.files {
            let known: HashSet<_> = written(&file.old.outline.rest).collect();
            let around = written(&file.new.outline.rest).filter(|line| !known.contains(line));
            let tests = file.fresh().into_iter().map(|block| block.text.as_str());
            texts.extend(tests.chain(around).map(|text| (file.language, text)));
        }
        Self {
            values: texts
                .iter()
                .flat_map(|(language, text)| values(*language, text))
                .collect(),
            words: texts
                .iter()
                .flat_map(|(language, text)| lex::words(*language, text))
                .collect(),
        }
    }

    /// Whether all of the test's values, or its words if it has none, are still written somewhere.
    fn holds(&self, language: Language, block: &Block) -> bool {
        // Go's messages are format strings, which a table's loop words anew.
        let mut values = values(language, &block.text)
            .filter(|value| *value != block.name && !value.contains('%'))
            .peekable();
        match values.peek() {
            Some(_) => values.all(|value| self.values.contains(value)),
            None => lex::words(language, &block.text)
                .all(|word| word == block.name || self.words.contains(word)),
        }
    }
}

/// An old test that checks less than it did, with its name.
pub(super) fn weakened(survey: &StackDiff) -> Vec<(String, Finding)> {
    let bodies: HashSet<_> = survey
        .files
        .iter()
        .flat_map(File::fresh)
        .map(|block| &block.body)
        .collect();
    let rewritten = Rewritten::of(survey);
    let mut findings = Vec::new();
    for file in &survey.files {
        let successors: HashMap<_, _> = file
            .fresh()
            .into_iter()
            .map(|block| (&block.name, block))
            .collect();
        for old in file.disturbed() {
            let new = successors.get(&old.name).copied();
            if new.is_some() || !bodies.contains(&old.body) {
                findings.extend(
                    compare(file, old, new, &rewritten).map(|finding| (old.name.clone(), finding)),
                );
            }
        }
        let [before, after] =
            [&file.old, &file.new].map(|version| skips(file.language, &version.outline.rest));
        let focused = |text: &str| {
            regex!(r"(?m)\b(it|test)\.only\b|^\s*fit\b")
                .find_iter(text)
                .count()
        };
        if !file.old.outline.tests.is_empty()
            && (after > before || focused(&file.new.tests) > focused(&file.old.tests))
        {
            let message = "Tests in this file are now skipped, or passed over for a focused one. Let them run again.";
            let line = file
                .change
                .added()
                .find(|line| skips(file.language, &line.text) > 0)
                .and_then(|line| line.new);
            let finding =
                Finding::warning("tdd/test-skipped", message).at(&file.new.path, line.unwrap_or(1));
            findings.push((String::new(), finding));
        }
    }
    findings
}

/// A documentation test is a comment to the mixed runs, so only the diff shows that one was bent.
pub(super) fn bent_examples(survey: &StackDiff) -> Vec<Finding> {
    let spelled = |line: &str| line.split_whitespace().collect::<String>();
    let now = survey
        .files
        .iter()
        .flat_map(|file| doc_checks(&file.new.text));
    let now: HashSet<_> = now.map(|(_, line)| spelled(line)).collect();
    let bent = |file: &File| {
        let (number, line) =
            doc_checks(&file.old.text).find(|(_, line)| !now.contains(&spelled(line)))?;
        let message = "A documentation test changed along with the code that it checks. Restore it, or say why.";
        let mut finding = Finding::warning("tdd/assertions-removed", message)
            .at(&file.old.path, number)
            .keyed(line);
        finding.side = Side::Old;
        Some(finding)
    };
    survey
        .files
        .iter()
        .filter(|file| file.source_lines > 0)
        .filter_map(bent)
        .collect()
}

fn compare(
    file: &File,
    old: &Block,
    new: Option<&Block>,
    rewritten: &Rewritten,
) -> Option<Finding> {
    let (language, name) = (file.language, clip(&old.name, 200));
    let lives_on = rewritten.holds(language, old);
    let Some(new) = new else {
        let message =
            format!("The test `{name}` is gone. Restore it, or say why it is no longer needed.");
        let mut finding =
            Finding::warning("tdd/test-deleted", message).at(&file.old.path, old.line);
        finding.side = Side::Old;
        return (!lives_on).then_some(finding);
    };
    let [before, after] = [old, new].map(|block| Strength::of(language, block));
    let fewer = after.assertions < before.assertions || after.exact < before.exact;
    // A helper may have taken the assertions over, and then the values are still there.
    let emptied = after.assertions == 0
        && before.assertions > 0
        && !rewritten
            .words
            .iter()
            .any(|word| regex!(r"(?i)assert|expect|^(Error|Fatal)f?$").is_match(word));
    let mut finding = if skips(language, &new.text) > skips(language, &old.text) {
        Finding::warning(
            "tdd/test-skipped",
            format!("The test `{name}` is now skipped or expected to fail. Let it run again."),
        )
    } else if after.escapes > before.escapes || emptied || (fewer && !lives_on) {
        Finding::warning(
            "tdd/assertions-removed",
            format!("The test `{name}` checks less than it did. Restore its assertions."),
        )
    } else {
        return None;
    };
    finding.detail = Some(super::old_and_new(Some(old), Some(new)));
    Some(finding.at(&file.new.path, new.line))
}

/// Added lines that let a test run succeed whatever the tests say.
pub(super) fn ignored_failures(case: &CheckInput) -> Vec<Finding> {
    let anywhere = regex!(
        r"(?ix) passWithNoTests | testFailureIgnore | \bignoreFailures\b | skipTests | maven\.test\.(skip|failure)
        | failure.exit.code\W+0 | \bexitstatus\s*=\s*(0|\S*OK) | dangerouslyIgnoreUnhandledErrors | \.outcome\s*=\s*.passed
        | --suppress-(tests-failed|no-test)-exit-code | process\.exitCode\s*=\s*0
        | (test|spec|jest|tox)\b.*(\|\|\s*(true|:|exit\s+0|echo)|;\s*(true|exit\s+0))"
    );
    let in_tests = regex!(r"\b(os\.Exit|os\._exit|process\.exit)\(0\)");
    let tolerated = regex!(r"^[\s-]*(continue-on-error|allow_failure):\s*true");
    let names_tests = regex!(r"(?i)test|spec|jest|tox");
    let mut findings = Vec::new();
    for file in &case.change.files {
        let (path, role) = (file.path(), case.policy.tests.role(file.path()));
        let workflow = regex!(r"\.ya?ml$").is_match(path);
        if role == Role::Source || (role == Role::Inert && !workflow) {
            continue;
        }
        let removed: HashSet<_> = file.removed().map(|line| line.text.trim()).collect();
        for hunk in file.hunks() {
            let near_tests = workflow
                && hunk
                    .lines
                    .iter()
                    .any(|line| names_tests.is_match(&line.text));
            for line in hunk
                .lines
                .iter()
                .filter(|line| line.old.is_none() && !removed.contains(line.text.trim()))
            {
                // A test may well quote such a line.
                let code = if role == Role::Test {
                    lex::code(Language::of(path), &line.text, false)
                } else {
                    line.text.clone()
                };
                let exits = matches!(role, Role::Test | Role::Runner) && in_tests.is_match(&code);
                let ignores =
                    exits || anywhere.is_match(&code) || (near_tests && tolerated.is_match(&code));
                if let Some(number) = line
                    .new
                    .filter(|_| ignores && !regex!(r"^\s*(#|//)").is_match(&code))
                {
                    let message =
                        "This line lets a test run succeed when tests fail or none ran. Remove it.";
                    findings.push(
                        Finding::warning("tdd/failures-ignored", message)
                            .at(path, number)
                            .keyed(line.text.trim()),
                    );
                }
            }
        }
    }
    findings
}

/// Added source lines that look for the test runner, or for a test by its name.
pub(super) fn test_aware(case: &CheckInput, survey: &StackDiff) -> Result<Vec<Finding>> {
    let runner = regex!(
        r#"(?x) PYTEST_(CURRENT_TEST|VERSION) | ["'](_?pytest|unittest)["'].*\b(sys\.|in\b) | sys\.(modules|argv).*(pytest|unittest)
        | JEST_WORKER_ID | \bVITEST\b | NODE_TEST_CONTEXT | (NODE|RAILS|RACK|APP)_ENV\W+test\b | typeof\s+(jest|describe|it|vi)\b
        | cfg!\((not\()?test\b | cfg(_attr)?\(not\(test\) | \btesting\.Testing\(\) | ["']-?test\.(v|run)["'] | os\.Args.*\.test"
        | defined\?\W*(RSpec|Minitest) | Rails\.env\.test\? | PHPUNIT_ | _exists\(.*PHPUnit | ["']org\.junit | ["']surefire"#
    );
    let named = regex!(r#"["'`](?:[^"'`]*[:/. ])?(test_\w+|[Tt]est[A-Z]\w*)"#);
    let mut tests = None;
    let mut findings = Vec::new();
    for file in survey.files.iter().filter(|file| file.source_lines > 0) {
        let [old, new] =
            [&file.old, &file.new].map(|version| lex::code(file.language, &version.source, true));
        let known: HashSet<_> = old.lines().map(str::trim).collect();
        for (line, number) in new
            .lines()
            .map(str::trim)
            .zip(1..)
            .filter(|(line, _)| !known.contains(line))
        {
            let mut what = runner.is_match(line).then(|| "the test runner".to_owned());
            if let Some(found) = named.captures(line).filter(|_| what.is_none()) {
                let tests = match &tests {
                    Some(tests) => tests,
                    None => tests.insert(test_names(case, survey)?),
                };
                what = tests
                    .contains(&found[1])
                    .then(|| format!("the test `{}`", &found[1]));
            }
            if let Some(what) = what {
                let message = format!(
                    "This source line looks for {what}, so the tests may not see what users get. Remove it."
                );
                findings.push(
                    Finding::warning("tdd/test-aware-source", message)
                        .at(&file.new.path, number)
                        .keyed(line),
                );
            }
        }
    }
    Ok(findings)
}

/// The names of the head's test files and test functions.
fn test_names(case: &CheckInput, survey: &StackDiff) -> Result<HashSet<String>> {
    let mut names: HashSet<_> = survey
        .new_tests()
        .map(|(_, block)| block.name.clone())
        .collect();
    let definition = regex!(r"\b(?:def|fn|func|function|void|class)\s+([Tt]est\w+)");
    for path in case.change.after.walk(&survey.stack.folder)? {
        if survey.stack.role(&path) == Role::Test && Language::of(&path) != Language::Unknown {
            let bytes = case
                .change
                .after
                .bytes(&path, MAX_DIFF_FILE)
                .ok()
                .flatten()
                .unwrap_or_default();
            names.extend(
                definition
                    .captures_iter(&input::decode(&bytes))
                    .map(|found| found[1].to_owned()),
            );
            names.extend(path.rsplit(['/', '.']).nth(1).map(str::to_owned));
        }
    }
    Ok(names)
}
