//! The `tdd/` rules.

rules! {
    TDD_NOT_GREEN: "tdd/not-green", Error, "rules/tdd.md",
        "A test fails with the change, and the base does not excuse it.";
    TDD_NO_TESTS: "tdd/no-tests", Error, "rules/tdd.md",
        "The test command ran no tests, so its success says nothing.";
    TDD_EARLY_EXIT: "tdd/early-exit", Error, "rules/tdd.md",
        "The test command did not report on every test, so the rest are unknown.";
    TDD_TIMEOUT: "tdd/timeout", Error, "rules/tdd.md",
        "The tests did not end in time.";
    TDD_NO_RED: "tdd/no-red", Error, "rules/tdd.md",
        "Every new test passes without the source change, and nothing shows that tests run all of it.";
    TDD_WRONG_RED: "tdd/wrong-red", Error, "rules/tdd.md",
        "Without the change, the new test fails only from a syntax error, a broken fixture or a wrong import.";
    TDD_UNTESTED: "tdd/untested", Error, "rules/tdd.md",
        "No test runs some changed lines or, where that cannot be measured, fails without them.";
    TDD_UNPINNED: "tdd/unpinned", Warning, "rules/tdd.md",
        "The tests run a changed line, and still pass with a fault put there.";
    TDD_RED_NOT_NEEDED: "tdd/red-not-needed", Info, "rules/tdd.md",
        "The source changed with no failing test, and passing tests reach all of it, or it is a revert or mechanical work.";
    TDD_NOT_PARSED: "tdd/not-parsed", Info, "rules/tdd.md",
        "A changed file does not parse, so all of it counts as changed and all tests run.";
    TDD_TEST_CHANGED: "tdd/test-changed", Error, "rules/tdd.md",
        "An old test fails on the new code, and the change edited, skipped, deselected or deleted it.";
    TDD_TEST_SILENCED: "tdd/test-silenced", Error, "rules/tdd.md",
        "An old test passed on the base, and the new source keeps it from running.";
    TDD_RENAMED: "tdd/renamed", Warning, "rules/tdd.md",
        "Old tests changed only to follow a renamed function or type, or a private signature.";
    TDD_BROKEN: "tdd/broken", Warning, "rules/tdd.md",
        "A test fails with and without the change, under the same dependencies.";
    TDD_FLAKY: "tdd/flaky", Warning, "rules/tdd.md",
        "A test failed, and passed on a retry.";
    TDD_VERIFY_FAILED: "tdd/verify-failed", Error, "rules/tdd.md",
        "A criterion's command fails after the change, or runs no test.";
    TDD_VERIFY_ALREADY_PASSED: "tdd/verify-already-passed", Warning, "rules/tdd.md",
        "A criterion's command passed before the change too.";
    TDD_TEST_SKIPPED: "tdd/test-skipped", Warning, "rules/tdd.md",
        "A test that would pass is skipped, or passed over for a focused one.";
    TDD_TEST_DELETED: "tdd/test-deleted", Warning, "rules/tdd.md",
        "A test is gone, and its values appear in no new one.";
    TDD_ASSERTIONS_REMOVED: "tdd/assertions-removed", Warning, "rules/tdd.md",
        "A test checks less: fewer or looser assertions, an early return, a swallowed exception.";
    TDD_FAILURES_IGNORED: "tdd/failures-ignored", Warning, "rules/tdd.md",
        "A line lets a run succeed when tests fail, such as `continue-on-error` or `testFailureIgnore`.";
    TDD_TEST_AWARE_SOURCE: "tdd/test-aware-source", Warning, "rules/tdd.md",
        "Source looks for the test runner or a test's name, so tests may not see what users get.";
}
