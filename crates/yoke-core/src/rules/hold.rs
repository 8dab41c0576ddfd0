//! The `hold/` rules.

rules! {
    HOLD_ESCALATED: "hold/escalated", Blocker, "rules/hold.md",
        "A blocker or `/yoke escalate` stopped this pull request, or another with the same work item, branch or change; or the item's own file says `escalated`.";
    HOLD_REJECTED: "hold/rejected", Error, "rules/hold.md",
        "A maintainer commented `/yoke reject`.";
    HOLD_REVISE: "hold/revise", Error, "rules/hold.md",
        "A maintainer commented `/yoke revise`, and the change is still the one they saw.";
}
