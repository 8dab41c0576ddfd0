//! The `shortcut/` rules.

rules! {
    SHORTCUT_STUB: "shortcut/stub", Warning, "rules/shortcut.md",
        "New code is not implemented, or gives one result whatever it is asked.";
    SHORTCUT_SWALLOWED_ERROR: "shortcut/swallowed-error", Warning, "rules/shortcut.md",
        "An error is dropped, and the code goes on as if there had been none.";
    SHORTCUT_TEST_INPUT: "shortcut/test-input", Warning, "rules/shortcut.md",
        "The source branches on the very values that a test gives it.";
    SHORTCUT_SKIPPED_TEST: "shortcut/skipped-test", Warning, "rules/shortcut.md",
        "A new test is skipped on every machine, or expected to fail.";
    SHORTCUT_EMPTY_TEST: "shortcut/empty-test", Warning, "rules/shortcut.md",
        "A new test asserts nothing of a result.";
    SHORTCUT_MOCKED_SUBJECT: "shortcut/mocked-subject", Warning, "rules/shortcut.md",
        "A new test mocks the thing that it tests.";
    SHORTCUT_CODE_IN_TESTS: "shortcut/code-in-tests", Warning, "rules/shortcut.md",
        "Code that belongs to the product is among the tests.";
    SHORTCUT_TEST_ONLY_FUNCTION: "shortcut/test-only-function", Warning, "rules/shortcut.md",
        "Only tests call a new private function.";
    SHORTCUT_SUPPRESSION: "shortcut/suppression", Warning, "rules/shortcut.md",
        "The source tells a linter, a type checker or a coverage tool to look away.";
    SHORTCUT_LOOSER_SETTING: "shortcut/looser-setting", Warning, "rules/shortcut.md",
        "A threshold is lower, or a compiler or linter lets more through.";
    SHORTCUT_WIDER_TOLERANCE: "shortcut/wider-tolerance", Warning, "rules/shortcut.md",
        "An old test accepts a result that is further off.";
    SHORTCUT_LOCK_MISMATCH: "shortcut/lock-mismatch", Warning, "rules/shortcut.md",
        "A manifest asks for something that its lock file does not have.";
    SHORTCUT_DEPENDENCY_SOURCE: "shortcut/dependency-source", Warning, "rules/shortcut.md",
        "A dependency comes from a git or web address.";
    SHORTCUT_INSTALL_SCRIPT: "shortcut/install-script", Warning, "rules/shortcut.md",
        "New code runs when the package is installed.";
}
