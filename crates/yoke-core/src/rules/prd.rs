//! The `prd/` rules.

rules! {
    PRD_MISSING: "prd/missing", Error, "rules/prd.md",
        "There is no `.yoke/prd.yaml`.";
    PRD_SYNTAX: "prd/syntax", Error, "rules/prd.md",
        "It is empty, no YAML, no list, or over a limit.";
    PRD_NO_STORIES: "prd/no-stories", Error, "rules/prd.md",
        "The list is empty.";
    PRD_FIELD: "prd/field", Error, "rules/prd.md",
        "A field is missing or of the wrong type.";
    PRD_DUPLICATE_ID: "prd/duplicate-id", Error, "rules/prd.md",
        "Two stories have one id.";
    PRD_NEEDS: "prd/needs", Error, "rules/prd.md",
        "`needs` names the story itself, or no story.";
    PRD_CYCLE: "prd/cycle", Error, "rules/prd.md",
        "Stories need each other, so none could start.";
    PRD_WRITES: "prd/writes", Error, "rules/prd.md",
        "A `writes` entry is absolute, a glob, or has an empty, `.` or `..` segment.";
    PRD_AGENT: "prd/agent", Warning, "rules/prd.md",
        "`agent` is no known agent.";
    PRD_CONFIG: "prd/config", Error, "rules/prd.md",
        "`.yoke/config.yaml` cannot be read (error), or lacks a key or has an odd value (warning).";
    PRD_REQUIREMENTS: "prd/requirements", Error, "rules/prd.md",
        "`.yoke/requirements.yaml` is malformed, cites a missing criterion, or no longer matches its hashes; or a story lacks what that file demands: `writes`, criteria with commands, and an order among writers of one path.";
    PRD_NO_CRITERIA: "prd/no-criteria", Error, "rules/prd.md",
        "`acceptance` is empty.";
    PRD_UNDECIDED: "prd/undecided", Error, "rules/prd.md",
        "A criterion says `TBD`, `TODO`, `to be decided`, `decide later` or `???`, in any case.";
    PRD_PLAIN_CRITERION: "prd/plain-criterion", Error, "rules/prd.md",
        "`verify.requireCriteria` is on, and a criterion is plain text.";
    PRD_CRITERIA_COUNT: "prd/criteria-count", Error, "rules/prd.md",
        "A story with commands has fewer than 2 criteria, or more than 5.";
    PRD_CRITERION_ID: "prd/criterion-id", Error, "rules/prd.md",
        "A criterion's id is repeated, or is not letters, digits, `.`, `_` and `-`.";
    PRD_VERIFY_SHELL: "prd/verify-shell", Error, "rules/prd.md",
        "A command holds `&`, `;`, a pipe, `<`, `>`, a backtick, `$(` or a line break, which could hide a failure.";
    PRD_VERIFY_RUNNER: "prd/verify-runner", Error, "rules/prd.md",
        "A command does not start with a known test runner.";
    PRD_VERIFY_TARGET: "prd/verify-target", Error, "rules/prd.md",
        "A command does not hold its criterion's id, case and punctuation aside.";
    PRD_OTHER_STORY: "prd/other-story", Error, "rules/prd.md",
        "The change marks a story as passing that is not its work.";
    PRD_OWN_CRITERIA: "prd/own-criteria", Error, "rules/prd.md",
        "The change removes its own story, or drops or rewords one of its criteria or commands.";
    PRD_UNPROVEN: "prd/unproven", Warning, "rules/prd.md",
        "A first PRD arrives with stories that already pass.";
    PRD_REMOVED: "prd/removed", Warning, "rules/prd.md",
        "The change removes open stories.";
    PRD_DRAFT_PASSES: "prd/draft-passes", Error, "rules/prd.md",
        "An agent's draft marks a story as passing.";
    PRD_ADVICE_STORIES: "prd/advice-stories", Info, "rules/prd.md",
        "5 to 12 stories.";
    PRD_ADVICE_CRITERIA: "prd/advice-criteria", Info, "rules/prd.md",
        "2 to 5 criteria a story.";
    PRD_ADVICE_PRIORITIES: "prd/advice-priorities", Info, "rules/prd.md",
        "Priorities that run 1, 2, 3, with no gap or tie.";
    PRD_ADVICE_TITLE: "prd/advice-title", Info, "rules/prd.md",
        "A title that gives an order, and does not open with a word like \"The\" or \"Added\".";
    PRD_ADVICE_OBSERVABLE: "prd/advice-observable", Info, "rules/prd.md",
        "Criteria that a test can observe, without phrases like \"works well\".";
    PRD_ADVICE_SIZE: "prd/advice-size", Info, "rules/prd.md",
        "At most 15 `writes`, so that a story ships in one go.";
    PRD_ADVICE_FIRST_STORY: "prd/advice-first-story", Info, "rules/prd.md",
        "In a project with no verify command, a first story that sets up the tests.";
}
