//! The `tdd.env` setting: variables that tests get although their names look secret.

use crate::input::InputError;
use crate::policy::SETTINGS;

/// Whether a variable holds Yoke's own token or key, or controls the job or the user's repository.
pub fn is_yokes_own_variable(name: &str) -> bool {
    const PREFIXES: [&str; 3] = ["YOKE_", "INPUT_", "ACTIONS_"];
    const TOKENS: [&str; 6] = [
        "GITHUB_TOKEN",
        "GITHUB_ENTERPRISE_TOKEN",
        "GH_TOKEN",
        "GH_ENTERPRISE_TOKEN",
        "GITEA_TOKEN",
        "FORGEJO_TOKEN",
    ];
    let name = name.to_ascii_uppercase();
    let is_withheld = crate::process::is_withheld(&name);
    let controls_the_job = is_withheld && !crate::process::holds_credential(&name);
    controls_the_job
        || TOKENS.contains(&name.as_str())
        || (is_withheld && PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
}

/// The names in order, each once.
pub(super) fn checked(names: &[String]) -> Result<Vec<String>, InputError> {
    let mut checked = Vec::new();
    for name in names {
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let problem = if name.contains('=') {
            // The value may be a secret, and is not repeated.
            "`tdd.env` holds a value; list only names, and set the values in the job".to_owned()
        } else if name.is_empty() || !is_name {
            format!("`tdd.env` holds `{name}`; give each variable's whole name, with no pattern")
        } else if is_yokes_own_variable(name) {
            format!(
                "`tdd.env` holds `{name}`, which belongs to Yoke or its job; give the tests a variable of their own"
            )
        } else {
            checked.push(name.clone());
            continue;
        };
        return Err(InputError::new(SETTINGS, None, problem));
    }
    checked.sort();
    checked.dedup();
    Ok(checked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_names_of_the_tests_own_variables_are_taken() {
        for name in ["DB_PASSWORD", "STRIPE_KEY", "GITHUB_SHA"] {
            assert!(checked(&[name.into()]).is_ok(), "{name}");
        }
        let refused =
            "GITHUB_TOKEN gh_token YOKE_APP_PRIVATE_KEY INPUT_TOKEN GITHUB_ENV GIT_DIR DB_* A=b";
        for name in refused.split(' ') {
            assert!(checked(&[name.into()]).is_err(), "{name}");
        }
    }
}
