//! The `state/` rules.

rules! {
    STATE_ILLEGAL_TRANSITION: "state/illegal-transition", Error, "rules/cloverleaf.md",
        "The item's machine has no such step, or none for this actor.";
    STATE_GATE_DECISION: "state/gate-decision", Error, "rules/cloverleaf.md",
        "The gate does not admit this decision, or no person made it.";
    STATE_SECURITY_GATE: "state/security-gate", Error, "rules/cloverleaf.md",
        "Under `--machine`, a high-security task passed a security gate without a pass.";
    STATE_DUPLICATE_EVENT: "state/duplicate-event", Error, "rules/cloverleaf.md",
        "Two events share an id.";
    STATE_RECORD: "state/record", Error, "rules/cloverleaf.md",
        "A line of Yoke's record cannot be read.";
    STATE_REWRITTEN: "state/rewritten", Error, "rules/cloverleaf.md",
        "A commit or the work tree changed or deleted history.";
    STATE_GAP: "state/gap", Warning, "rules/cloverleaf.md",
        "A step has no event, or events have no item, as Cloverleaf 0.6 left them.";
    STATE_HISTORY: "state/history", Warning, "rules/cloverleaf.md",
        "The clone is shallow, or this is no repository, so history was not checked in full.";
}
