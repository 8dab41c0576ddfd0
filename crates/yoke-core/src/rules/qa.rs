//! The `qa/` rules.

rules! {
    QA_FAILED: "qa/failed", Error, "rules/qa.md",
        "A QA rule's command failed.";
    QA_NO_TESTS: "qa/no-tests", Error, "rules/qa.md",
        "A QA rule's command succeeded, and said that it ran no tests.";
    QA_UNSTABLE: "qa/unstable", Warning, "rules/qa.md",
        "A QA rule fails only in tests that are flaky, or failed before the change.";
}
