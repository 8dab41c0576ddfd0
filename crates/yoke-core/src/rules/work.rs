//! The `work/` rules.

rules! {
    WORK_UNKNOWN: "work/unknown", Error, "rules/work.md",
        "`--task`, a `Task:` line or the branch names an id that the base lacks.";
    WORK_AMBIGUOUS: "work/ambiguous", Error, "rules/work.md",
        "The id fits several items once letter case and zero padding are set aside.";
    WORK_CONFLICT: "work/conflict", Error, "rules/work.md",
        "The `Task:` lines, the branch and the title name different items.";
    WORK_REQUIRED: "work/required", Error, "rules/work.md",
        "`work.required` is on, and the change names no item.";
    WORK_FINISHED: "work/finished", Error, "rules/work.md",
        "The item is done, rejected or superseded.";
    WORK_DEPENDENCY: "work/dependency", Error, "rules/work.md",
        "An item that this one needs is not done, was rejected, or is not on the base.";
    WORK_INVALID_PLAN: "work/invalid-plan", Error, "rules/work.md",
        "The item's definition is broken on the base, so nothing can be held to it.";
    WORK_UNREADABLE: "work/unreadable", Warning, "rules/work.md",
        "Another plan on the base cannot be read, so the files that it owns are unguarded.";
    WORK_BLOCKED: "work/blocked", Warning, "rules/work.md",
        "The Herder plan is `BLOCKED`.";
    WORK_NEW_ITEM: "work/new-item", Warning, "rules/work.md",
        "The change both defines the item and does its work, so no approved plan holds it, and the merge will not complete it.";
    WORK_NOT_A_TASK: "work/not-a-task", Warning, "rules/work.md",
        "The id is that of an RFC, a spike or a Cloverleaf plan, which binds no code.";
    WORK_PLANS_ONLY: "work/plans-only", Warning, "rules/work.md",
        "The change edits only plans, yet it names an item, which its merge would complete.";
    WORK_ISSUE_NOT_A_PLAN: "work/issue-not-a-plan", Warning, "rules/work.md",
        "The change names an issue that is closed, or behind whose text no writer stands but its authors.";
    WORK_TICKED_NOT_DONE: "work/ticked-not-done", Warning, "rules/work.md",
        "The change ticks a task, but touches no file that the task names, or one of them does not exist.";
    WORK_NEEDS_CLARIFICATION: "work/needs-clarification", Warning, "rules/work.md",
        "The feature's plan still has a `[NEEDS CLARIFICATION]` mark.";
    WORK_EMPTY: "work/empty", Warning, "rules/work.md",
        "The head's files equal those of the merge base.";
}
