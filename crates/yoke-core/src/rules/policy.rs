//! The `policy/` rules.

rules! {
    POLICY_TRAIL_REWRITTEN: "policy/trail-rewritten", Error, "rules/cloverleaf.md",
        "The change edits or removes history, writes Yoke's own record, or removes an item that was worked on.";
    POLICY_FORGED_DECISION: "policy/forged-decision", Error, "rules/cloverleaf.md",
        "It brings a person's decision, or a status that only a person can give.";
    POLICY_OTHER_ITEM: "policy/other-item", Error, "rules/cloverleaf.md",
        "It moves an item that is not its own, or adds events or feedback for one.";
    POLICY_ILLEGAL_TRANSITION: "policy/illegal-transition", Error, "rules/cloverleaf.md",
        "An event or a status of its own item does not follow from the last.";
    POLICY_ITEM_REMOVED: "policy/item-removed", Warning, "rules/cloverleaf.md",
        "It removes an item on which no work has begun.";
    POLICY_SETTINGS: "policy/settings", Warning, "rules/policy.md",
        "The change edits Yoke's or Cloverleaf's settings.";
    POLICY_PROMPT: "policy/prompt", Warning, "rules/policy.md",
        "The change edits a council member's prompt.";
    POLICY_BASELINE: "policy/baseline", Warning, "rules/policy.md",
        "The change edits an approved picture.";
    POLICY_TEST_COMMAND: "policy/test-command", Warning, "rules/policy.md",
        "The change edits how the tests are run.";
    POLICY_WORKFLOW: "policy/workflow", Warning, "rules/policy.md",
        "The change edits a workflow or an action.";
    POLICY_CODEOWNERS: "policy/codeowners", Warning, "rules/policy.md",
        "The change edits CODEOWNERS.";
    POLICY_CODEOWNERS_LINE: "policy/codeowners-line", Warning, "rules/policy.md",
        "The base's CODEOWNERS has a line that GitHub does not accept.";
    POLICY_ATTRIBUTES: "policy/attributes", Warning, "rules/policy.md",
        "The change edits `.gitattributes`.";
    POLICY_AGENT_INSTRUCTIONS: "policy/agent-instructions", Warning, "rules/policy.md",
        "The change edits a coding agent's instructions or settings.";
    POLICY_HOOKS: "policy/hooks", Warning, "rules/policy.md",
        "The change edits or removes a file that holds Yoke's hooks for an agent.";
    POLICY_PROVE_WORKFLOW: "policy/prove-workflow", Error, "rules/policy.md",
        "The change edits the workflow that makes its own evidence, so the evidence cannot be trusted.";
    POLICY_MENDS_SETTINGS: "policy/mends-settings", Warning, "rules/policy.md",
        "A settings file is broken on the base, so the change that mends it was judged by that file's defaults.";
    POLICY_STATUS: "policy/status", Error, "rules/policy.md",
        "The change reopens another story, changes another Herder plan's status, or adds a plan as `DONE`.";
    POLICY_UNBLOCKED: "policy/unblocked", Warning, "rules/policy.md",
        "An unbound change of plans alone takes a Herder plan from `BLOCKED` to `TODO`, as `yoke grill --rework` does.";
    POLICY_SECRET_ALLOWED: "policy/secret-allowed", Warning, "rules/secret.md",
        "The change exempts a secret with an allow comment.";
}
