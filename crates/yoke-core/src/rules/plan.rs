//! The `plan/` rules.

rules! {
    PLAN_SCHEMA: "plan/schema", Error, "rules/cloverleaf.md",
        "A file cannot be read, or does not fit the Standard's schema.";
    PLAN_STATUS_BY_TYPE: "plan/status-by-type", Error, "rules/cloverleaf.md",
        "The status is not one of this kind of item.";
    PLAN_OLD_STATUS: "plan/old-status", Warning, "rules/cloverleaf.md",
        "The status is one of Cloverleaf 0.6.";
    PLAN_ID_PATTERN: "plan/id-pattern", Error, "rules/cloverleaf.md",
        "The id differs from the file's name, or does not fit the project's pattern.";
    PLAN_CROSS_PROJECT_REF: "plan/cross-project-ref", Error, "rules/cloverleaf.md",
        "It names a project that has no file.";
    PLAN_MISSING_REFERENCE: "plan/missing-reference", Error, "rules/cloverleaf.md",
        "It names an item that has no file.";
    PLAN_RELATIONSHIP_MIRROR: "plan/relationship-mirror", Error, "rules/cloverleaf.md",
        "The other item lacks the opposite relationship.";
    PLAN_TASKS_MATCH_DAG: "plan/tasks-match-dag", Error, "rules/cloverleaf.md",
        "A plan's tasks and its graph list different ids.";
    PLAN_DAG_ACYCLIC: "plan/dag-acyclic", Error, "rules/cloverleaf.md",
        "A plan's graph has a cycle, so none of those tasks could start.";
    PLAN_OVERLAP_EDGE: "plan/overlap-edge", Warning, "rules/cloverleaf.md",
        "Two tasks of an undecided plan share a file in no set order.";
    PLAN_CLASS_LOWERED: "plan/class-lowered", Warning, "rules/cloverleaf.md",
        "The change lowers a task's risk or security class, so fewer members will review it.";
    PLAN_INDEX: "plan/index", Error, "rules/plan.md",
        "`README.md` is missing, has no table of plans or two, or has a row with no number.";
    PLAN_LINK: "plan/link", Error, "rules/plan.md",
        "A row leads to no file, to another plan's, or out of the folder.";
    PLAN_UNINDEXED: "plan/unindexed", Error, "rules/plan.md",
        "A plan file has no row.";
    PLAN_DUPLICATE_ID: "plan/duplicate-id", Error, "rules/plan.md",
        "Two rows or two files have one number.";
    PLAN_STATUS: "plan/status", Error, "rules/plan.md",
        "A status is unknown, `BLOCKED` or `REJECTED` has no reason, or another has one.";
    PLAN_DEPENDS: "plan/depends", Error, "rules/plan.md",
        "`Depends on` is malformed, names the plan itself or no plan, or differs between the index and the file.";
    PLAN_CYCLE: "plan/cycle", Error, "rules/plan.md",
        "Plans depend on each other.";
    PLAN_DONE_EARLY: "plan/done-early", Warning, "rules/plan.md",
        "A plan is `DONE`, and one that it depends on is not.";
    PLAN_FILE: "plan/file", Error, "rules/plan.md",
        "A file is a link, is not text, or is over a limit.";
    PLAN_V1: "plan/v1", Error, "rules/plan.md",
        "The plan has the sections of format V1, which has no checkable contract.";
    PLAN_MARKDOWN: "plan/markdown", Error, "rules/plan.md",
        "A fence or comment is never closed, a fence has a backtick after its opening, or `<pre`, `<script`, `<style` or `<textarea` stands outside code.";
    PLAN_TITLE: "plan/title", Error, "rules/plan.md",
        "The file does not open with `# Plan NNN: Title`, or with its own number.";
    PLAN_SECTION: "plan/section", Error, "rules/plan.md",
        "One of the seven sections is missing, repeated, empty or out of order, or there is another `##`.";
    PLAN_FIELD: "plan/field", Error, "rules/plan.md",
        "One of the eight fields is missing, repeated or has an unknown value, or there is another field.";
    PLAN_MARKER: "plan/marker", Error, "rules/plan.md",
        "A bold marker such as `**Write paths**` is missing, repeated, out of order or followed by nothing.";
    PLAN_WRITE_PATH: "plan/write-path", Error, "rules/plan.md",
        "There is no write path, or one is repeated, a glob, or outside the repository.";
    PLAN_TABLE: "plan/table", Error, "rules/plan.md",
        "A table is malformed, has an empty cell, is missing, repeated or in the wrong section, or looks like one of the contract's and is not.";
    PLAN_ROW_ID: "plan/row-id", Error, "rules/plan.md",
        "An A, V or T id is malformed or repeated, also across `CONTEXT.md`, or there are over 64 of one kind.";
    PLAN_REFERENCE: "plan/reference", Error, "rules/plan.md",
        "A and V rows do not list each other, or an A row has no `acceptance` check.";
    PLAN_PHASE: "plan/phase", Error, "rules/plan.md",
        "A phase is not `development`, `acceptance` or `final`.";
    PLAN_TOOLCHAIN: "plan/toolchain", Error, "rules/plan.md",
        "A V row names no T row, or a `Cwd` is outside the repository.";
    PLAN_CONSUMES: "plan/consumes", Error, "rules/plan.md",
        "The `Plan`, `Consumes` table lacks a dependency or has another; or a plan with none lacks the line `Dependencies: none.`.";
    PLAN_TOO_LONG: "plan/too-long", Warning, "rules/plan.md",
        "A plan has over 1,200 words, or `CONTEXT.md` over 1,600.";
    PLAN_OVERLAP: "plan/overlap", Warning, "rules/plan.md",
        "Two items write the same files in no set order.";
    PLAN_OWN_CRITERIA: "plan/own-criteria", Error, "rules/plan.md",
        "The change removes its own plan, or drops or rewords one of its criteria or their checks.";
    PLAN_UNPROVEN: "plan/unproven", Warning, "rules/plan.md",
        "A first folder arrives with plans that are already `DONE`.";
    PLAN_REMOVED: "plan/removed", Warning, "rules/plan.md",
        "The change removes open plans.";
}
