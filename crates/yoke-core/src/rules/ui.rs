//! The `ui/` rules.

rules! {
    UI_ACCESSIBILITY: "ui/accessibility", Error, "rules/ui.md",
        "An element breaks an axe-core rule, so some people cannot use it.";
    UI_PAGE_FAILED: "ui/page-failed", Error, "rules/ui.md",
        "The page answered with status 400 or above, or did not finish loading.";
    UI_PAGE_ERROR: "ui/page-error", Error, "rules/ui.md",
        "A script threw an exception that nothing caught.";
    UI_FAILED_REQUEST: "ui/failed-request", Error, "rules/ui.md",
        "Something that the page loads from this machine failed.";
    UI_BLOCKED_REQUEST: "ui/blocked-request", Info, "rules/ui.md",
        "The page asked another host for something, and was drawn without it.";
    UI_CHANGED: "ui/changed", Warning, "rules/ui.md",
        "The page differs from its baseline by more than `maxDiffRatio`.";
    UI_BASELINE_PENDING: "ui/baseline-pending", Info, "rules/ui.md",
        "The page has no baseline of this size, or its baseline was replaced after the run.";
    UI_BASELINE_EDITED: "ui/baseline-edited", Error, "rules/ui.md",
        "The change writes a baseline that nobody approved.";
    UI_BASELINE_REMOVED: "ui/baseline-removed", Warning, "rules/ui.md",
        "The change removes a baseline.";
    UI_UNSTABLE: "ui/unstable", Warning, "rules/ui.md",
        "No two screenshots in a row were equal.";
    UI_CUT_OFF: "ui/cut-off", Warning, "rules/ui.md",
        "The page is larger than the largest image, so only its start was compared.";
    UI_CAPPED: "ui/capped", Warning, "rules/ui.md",
        "`maxCombinations` left out the routes named.";
    UI_NO_ADDRESS: "ui/no-address", Warning, "rules/ui.md",
        "A changed page has a parameter in its route, or is an error page, and was not visited.";
    UI_MORE: "ui/more", Error, "rules/ui.md",
        "There are more than 200 findings.";
    UI_INSTALL_FAILED: "ui/install-failed", Error, "rules/ui.md",
        "`installCommand` failed.";
    UI_NO_SERVER: "ui/no-server", Blocker, "rules/ui.md",
        "`devCommand` ended, or did not answer in time, so no page was seen.";
    UI_NO_BROWSER: "ui/no-browser", Blocker, "rules/ui.md",
        "A configured browser is missing or does not start.";
}
