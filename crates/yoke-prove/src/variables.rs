//! The variables that a test command gets although their names look secret, and those that it does not.

use yoke_core::policy::stacks::is_yokes_own_variable;
use yoke_core::process::is_withheld;

/// A shorter value cannot be told from ordinary output.
const MIN_MASKED: usize = 4;

#[derive(Default)]
pub(crate) struct Variables {
    /// Those of `tdd.env` that would otherwise be withheld. The longest value comes first.
    passed: Vec<Variable>,
    /// The names that `tdd.env` could add.
    pub withheld: Vec<String>,
}

#[derive(Clone)]
struct Variable {
    name: String,
    value: String,
}

impl Variables {
    pub(crate) fn of_this_process(wanted: &[String]) -> Self {
        let mut all = Vec::new();
        for (name, value) in std::env::vars_os() {
            all.push(Variable {
                name: name.to_string_lossy().into_owned(),
                value: value.to_string_lossy().trim().to_owned(),
            });
        }
        Self::new(all, wanted)
    }

    fn new(mut all: Vec<Variable>, wanted: &[String]) -> Self {
        all.retain(|variable| is_withheld(&variable.name));
        let (own, others): (Vec<_>, Vec<_>) = all
            .into_iter()
            .partition(|variable| is_yokes_own_variable(&variable.name));
        let mut variables = Self::default();
        for variable in others {
            if !wanted.contains(&variable.name) {
                variables.withheld.push(variable.name);
            } else if own.iter().any(|token| variable.holds(token)) {
                tracing::warn!(
                    name = variable.name,
                    "withheld, as it holds Yoke's own token"
                );
                variables.withheld.push(variable.name);
            } else {
                variables.passed.push(variable);
            }
        }
        variables.withheld.sort();
        variables
            .passed
            .sort_by_key(|variable| std::cmp::Reverse(variable.value.len()));
        variables
    }

    pub(crate) fn passes(&self, name: &str) -> bool {
        self.passed.iter().any(|variable| variable.name == name)
    }

    /// `text` with `$NAME` for each value that was passed on.
    pub(crate) fn mask(&self, text: &str) -> String {
        let mut masked = text.to_owned();
        for variable in &self.passed {
            // A key of several lines may be printed with an indent.
            for line in variable.value.lines().map(str::trim) {
                if line.len() >= MIN_MASKED {
                    masked = masked.replace(line, &format!("${}", variable.name));
                }
            }
        }
        masked
    }
}

impl Variable {
    fn holds(&self, token: &Self) -> bool {
        yoke_core::process::holds_credential(&token.name)
            && token.value.len() >= 8
            && self.value.contains(&token.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn yokes_token_is_withheld_under_any_name() {
        let all = [
            ("GITHUB_TOKEN", "the gate's own"),
            ("REPO_TOKEN", "Bearer the gate's own"),
            ("DB_PASSWORD", "for the tests"),
            ("MAIL_KEY", "not asked for"),
            ("MODE", "plain"),
        ];
        let all = all.map(|(name, value)| Variable {
            name: name.into(),
            value: value.into(),
        });
        let wanted = ["GITHUB_TOKEN", "REPO_TOKEN", "DB_PASSWORD", "MODE"].map(String::from);
        let variables = Variables::new(all.into(), &wanted);
        assert!(variables.passes("DB_PASSWORD"));
        assert!(!variables.passes("GITHUB_TOKEN") && !variables.passes("REPO_TOKEN"));
        assert_eq!(variables.withheld, ["MAIL_KEY", "REPO_TOKEN"]);
        assert_eq!(
            variables.mask("plain, for the tests"),
            "plain, $DB_PASSWORD"
        );
    }
}
