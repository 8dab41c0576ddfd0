//! Finds the skipped tests that the report should name.

use super::ProofRun;
use super::red::is_new_test;
use lazy_regex::regex;
use std::collections::{HashMap, HashSet};
use yoke_checks::tdd::baseline::ChangedDependency;
use yoke_checks::tdd::stack_diff::StackDiff;
use yoke_lang::report::{Outcome, Status, TestId};

impl ProofRun<'_, '_> {
    /// Under new dependencies, those that these may have switched off; otherwise the new ones.
    pub(super) fn skips_to_list(&self, diff: &StackDiff) -> Vec<(&TestId, &Outcome)> {
        if !self.base_is_comparable {
            return self.skipped_for_a_changed_package();
        }
        let outcomes = self.green.outcomes.iter();
        outcomes
            .filter(|(_, test)| test.status == Status::Skipped && is_new_test(test, diff))
            .collect()
    }

    /// No run can show that a bump switched a test off, since the base too runs with what is
    /// installed. So this looks for a changed package in the reason, and in the skips of its file.
    fn skipped_for_a_changed_package(&self) -> Vec<(&TestId, &Outcome)> {
        let mut suspects = Vec::new();
        let packages = ChangedDependency::packages(self.input);
        let mut by_file = HashMap::new();
        for (id, outcome) in &self.green.outcomes {
            if outcome.status != Status::Skipped {
                continue;
            }
            let is_in_its_file = match &outcome.file {
                Some(path) => *by_file
                    .entry(path)
                    .or_insert_with(|| self.file_skips_for(path, &packages)),
                None => false,
            };
            if is_in_its_file || names_any(&outcome.message, &packages) {
                suspects.push((id, outcome));
            }
        }
        suspects
    }

    /// A file that cannot be read may skip for anything.
    fn file_skips_for(&self, path: &str, packages: &HashSet<String>) -> bool {
        match self.input.change.after.text(path) {
            Ok(Some(text)) => skips_for(&text, packages),
            Ok(None) => false,
            Err(_) => true,
        }
    }
}

fn skips_for(source: &str, packages: &HashSet<String>) -> bool {
    // The condition may be in an `if` above the skip, or wrapped on to the next line.
    let skip = regex!(r"(?im)(^[ \t]*if\b.*\n)?^.*(skip|xfail|assume|runif).*");
    let skip_and_next_line = regex!(r"(?im)(skip|xfail|assume|runif)\w*\(\s*\n.*");
    let mut places = skip
        .find_iter(source)
        .chain(skip_and_next_line.find_iter(source));
    places.any(|place| names_any(place.as_str(), packages))
}

fn names_any(text: &str, packages: &HashSet<String>) -> bool {
    // Every skip names its runner, which is no condition.
    let runner = regex!(r"\bpytest\.(mark\.|skip|xfail|importorskip)");
    let text = runner.replace_all(text, "$1").to_lowercase();
    // A name may hold a dash, and may be a part of a constant such as `HAS_MONEY`.
    let whole = regex!(r"[\w-]+").find_iter(&text);
    let mut words = whole.chain(regex!(r"[a-z0-9]+").find_iter(&text));
    words.any(|word| packages.contains(word.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runner_counts_only_in_the_condition() {
        let packages = HashSet::from(["pytest".to_owned()]);
        assert!(!skips_for("@pytest.mark.xfail(reason='later')", &packages));
        assert!(skips_for(
            "@pytest.mark.skipif(pytest.version_tuple > (9,))",
            &packages
        ));
    }

    #[test]
    fn only_a_skip_that_names_the_package_counts() {
        for line in [
            r#"    "money": "^2.0.0","#,
            "money>=2",
            "gem 'money', '2.0'",
            "\texample.com/shop/money v2.0.0",
            r#"sdist = { url = "https://example.com/a/money-2.0.0.tar.gz" }"#,
        ] {
            let packages = HashSet::from_iter(yoke_lang::files::packages_in(line));
            for source in [
                "@skipif(\n    money.version > 1,\n)",
                "    if not HAS_MONEY:\n        skip()",
                "test('a', {skip: money.v > 1})",
            ] {
                assert!(skips_for(source, &packages), "{line}: {source}");
            }
            assert!(!skips_for("import money\n@skipif(WINDOWS)\n", &packages));
        }
    }
}
