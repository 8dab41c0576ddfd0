//! What a file is for, by its path.

use super::names::{among, split};

/// The later the kind, the more a value must look like chance to count as a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    /// Settings of a place that is deployed, where any password is a real one.
    Deployment,
    Settings,
    /// Code, prose and all else.
    Live,
    /// Tests and examples.
    Test,
}

/// As a folder's whole name, or a word of a file's name.
const TESTS: &[u8] =
    b"test tests testing testdata testsuite spec specs fixture fixtures mock mocks \
    example examples sample samples conftest dummyserver";
/// As the first or last word of a folder's name.
const TEST_FOLDERS: &[u8] = b"test tests specs fixtures mocks examples samples";
/// What is typed from these is typed into real systems, whatever they are about.
const RUNBOOKS: &[u8] = b"runbook runbooks playbook playbooks oncall";
const SETTINGS: &[u8] =
    b"env yml yaml properties ini toml conf cfg cnf config json xml tf tfvars settings sh \
    dockerfile";
const DEPLOYMENTS: &[u8] = b"prod production staging live secret secrets credentials";
/// These hold a program's sentences, under names such as `password`.
const TRANSLATIONS: &[u8] = b"locale locales lang translations messages";

impl Purpose {
    pub(crate) fn of(path: &str) -> Self {
        let name = path.rsplit('/').next().unwrap_or(path);
        if is_for_tests(path) && !has_word(path, RUNBOOKS) {
            Self::Test
        } else if !(has_word(name, SETTINGS) || name.ends_with(".service"))
            || has_word(path, TRANSLATIONS)
            || has_part(path, "i18n")
        {
            Self::Live
        } else if name == ".env" || has_word(path, DEPLOYMENTS) {
            Self::Deployment
        } else {
            Self::Settings
        }
    }
}

fn is_for_tests(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    // A workflow that runs tests holds real keys.
    if folders.ends_with("workflows") {
        return false;
    }
    // Below this, the folders are a package's name, such as `com/example`.
    let folders = folders.split("src/main/").next().unwrap_or_default();
    for folder in folders.split('/') {
        let words: Vec<_> = split(folder.as_bytes()).collect();
        let mut ends = words.first().into_iter().chain(words.last());
        if among(folder.as_bytes(), TESTS) || ends.any(|word| among(word, TEST_FOLDERS)) {
            return true;
        }
    }
    has_word(name, TESTS) || name.contains(".stories.") || has_part(path, "e2e")
}

fn has_word(path: &str, list: &[u8]) -> bool {
    split(path.as_bytes()).any(|word| among(word, list))
}

/// For a word that its digits would part in two.
fn has_part(path: &str, part: &str) -> bool {
    path.split(['/', '.', '-', '_']).any(|own| own == part)
}
