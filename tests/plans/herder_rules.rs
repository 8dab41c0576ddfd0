//! `yoke plan validate`: a case that breaks each rule of the format, and cases that keep it.

use crate::support::*;
use yoke_testkit::{Scratch, yoke};

const VALIDATE: [&str; 2] = ["plan", "validate"];
const FIRST: &str = "herder-plans/001-step.md";
const SECOND: &str = "herder-plans/002-step.md";
const CONTEXT: &str = "herder-plans/CONTEXT.md";
const PROSE: &str = "Add the sum.";
const A1: &str = "| A1 | The total is right. | V1 |";
const V1: &str = "| V1 | acceptance | A1 | T1 | `sh check.sh` | exit 0 |";
const T_TABLE: &str = "| ID | Owner | Cwd | Prerequisites | Probe | Evidence |
| --- | --- | --- | --- | --- | --- |
| T1 | shell | . | none | `sh -c true` | the script |
";

fn two_plans() -> Scratch {
    on_disk(&folder(&[
        ["001", "none", "src/a.rs", "TODO"],
        ["002", "001", "src/b.rs", "TODO"],
    ]))
}

#[test]
fn all_errors_come_at_once_each_with_its_line_and_remedy() {
    let scratch = two_plans();
    edit(&scratch, FIRST, "**Risk**: LOW", "**Risk**: low");
    edit(&scratch, SECOND, "`src/b.rs`", "`src/*.rs`");
    edit(&scratch, INDEX, "TODO", "BLOCKED");
    let ran = yoke!(&scratch).run(&VALIDATE).exits(1);
    assert_eq!(
        ran.stderr,
        "ERROR herder-plans/001-step.md:7: `Risk` is `low`; write one of: LOW, MED, HIGH [plan/field]
ERROR herder-plans/002-step.md:23: `src/*.rs` is not a safe write path; name one file from the root, with no glob or `..`; \
all code up to `Out of scope` counts [plan/write-path]
ERROR herder-plans/README.md:5: plan 001: the status is `BLOCKED`; add the reason after a dash [plan/status]
✗ Plans invalid — 3 errors\n"
    );
}

#[test]
fn code_comments_and_indented_lines_are_not_read() {
    let rule = "plan/markdown";
    let faults: &[Fault] = &[
        (PROSE, "```sh\nmake", rule, "fence is never closed", "```sh"),
        (
            PROSE,
            "Go. <!-- later",
            rule,
            "comment is never closed",
            "<!--",
        ),
        (
            PROSE,
            "```a`b\nGo.",
            rule,
            "a backtick after its opening",
            "```a",
        ),
        (
            PROSE,
            "Use <SCRIPT src=x>",
            rule,
            "`<script` is not allowed",
            "SCRIPT",
        ),
        (PROSE, "<pre>x</pre>", rule, "`<pre` is not allowed", "<pre"),
        (
            PROSE,
            "```\nAll code.\n```",
            "plan/section",
            "is empty",
            "## Implementation route",
        ),
        (
            PROSE,
            "<!-- Only a comment. -->",
            "plan/section",
            "is empty",
            "## Implementation route",
        ),
        (
            "- `src/a.rs`",
            "- see below\n    - `src/a.rs`",
            "plan/write-path",
            "there is no write path",
            "Write paths",
        ),
    ];
    assert_faults(&two_plans(), &VALIDATE, FIRST, faults);
    let hidden = [
        (
            PROSE,
            "Go.\n\n~~~\n## Not a section\n| stray\n<script>\n<!--\n~~~",
        ),
        (PROSE, "Go.\n\n````\n```\n## Nested\n````"),
        (PROSE, "Go.\n\n<!--\n## Not a section\n| stray\n-->"),
        (PROSE, "Go.\n\n<!--\n```\n-->"),
        (PROSE, "Go.\n\n    ## Not a section\n\t| stray <pre>"),
        (
            PROSE,
            "Go, with `<script>`, `<!--` and <prefix>.\n\n### A deeper heading\n\nUnderlined\n---",
        ),
        ("Add the sum.\n\n", "<details>Add the sum.</details>\n"),
    ];
    assert_allowed(&two_plans(), &VALIDATE, FIRST, &hidden);
}

#[test]
fn a_plan_has_its_title_and_seven_sections_in_order() {
    let (route, rule) = ("## Implementation route", "plan/section");
    let faults: &[Fault] = &[
        (
            "# Plan 001: Step 001",
            "\n# Plan 001: Step 001",
            "plan/title",
            "does not open with its title",
            "",
        ),
        (
            "# Plan 001: Step 001",
            "# Plan 001:",
            "plan/title",
            "does not open with its title",
            "# Plan",
        ),
        (
            "# Plan 001",
            "# Plan 007",
            "plan/title",
            "says plan 007 and the index 001",
            "# Plan",
        ),
        (
            route,
            "## Notes",
            rule,
            "`Notes` is not a section",
            "## Notes",
        ),
        (
            route,
            "## Notes",
            rule,
            "`## Implementation route` is missing",
            "# Plan",
        ),
        (
            route,
            "## Implementation Route",
            rule,
            "wrong letter case",
            "Route",
        ),
        (
            route,
            "## Boundaries",
            rule,
            "is there twice",
            "## Boundaries",
        ),
        (
            "## Status",
            "## Escalation and handoff\n\nStop.\n\n## Status",
            rule,
            "out of order",
            "## Status",
        ),
        (PROSE, "** __ ``", rule, "is empty", route),
    ];
    assert_faults(&two_plans(), &VALIDATE, FIRST, faults);
    assert_allowed(
        &two_plans(),
        &VALIDATE,
        FIRST,
        &[
            ("# Plan 001", "# Plan 1"),
            (route, "## Implementation route ##"),
        ],
    );
}

#[test]
fn the_eight_fields_take_only_their_values() {
    let (rule, kind) = ("plan/field", "- **Kind**: behavioral");
    let faults: &[Fault] = &[
        ("P1", "P0", rule, "one of: P1, P2, P3", "Priority"),
        ("**: S", "**: XL", rule, "one of: S, M, L", "Effort"),
        ("LOW", "MEDIUM", rule, "one of: LOW, MED, HIGH", "Risk"),
        (
            "**Depends on**: none",
            "**Depends on**: —",
            rule,
            "write `none`",
            "Depends on",
        ),
        (
            "**Depends on**: none",
            "**Depends on**: 2, 002",
            rule,
            "distinct plan numbers",
            "Depends on",
        ),
        ("feature", "chore", rule, "one of: feature, bug", "Category"),
        (
            "0c0ffee",
            "0c0ffe",
            rule,
            "write it like: commit",
            "Planned at",
        ),
        (
            ", 2026-01-05",
            "",
            rule,
            "write it like: commit",
            "Planned at",
        ),
        (
            "behavioral",
            "behavioural",
            rule,
            "one of: behavioral",
            "Kind",
        ),
        (" A working shop.", "", rule, "is empty", "Parent objective"),
        (kind, "", rule, "`Kind` is missing", "## Status"),
        (
            kind,
            "- **Kind**: spike\n- **Kind**: migration",
            rule,
            "is there twice",
            "migration",
        ),
        (
            kind,
            "- **Kind**: spike\n- **Owner**: me",
            rule,
            "`Owner` is not a field",
            "Owner",
        ),
    ];
    assert_faults(&two_plans(), &VALIDATE, FIRST, faults);
    assert_allowed(
        &two_plans(),
        &VALIDATE,
        FIRST,
        &[(kind, "* **Kind**: mechanical"), ("`0c0ffee`", "0c0ffee")],
    );
}

#[test]
fn markers_stand_once_in_order_and_are_followed_by_something() {
    let (rule, out) = ("plan/marker", "**Out of scope**: Prices.");
    let faults: &[Fault] = &[
        (
            out,
            "",
            rule,
            "`**Out of scope**` is missing",
            "## Boundaries",
        ),
        (
            out,
            "**Out of scope**:",
            rule,
            "has nothing after it",
            "Out of scope",
        ),
        (
            out,
            "**Out of scope**: a\n\n**Out of scope**: b",
            rule,
            "is there twice",
            ": b",
        ),
        (
            "**Write paths**",
            "**Out of scope**: a\n\n**Write paths**",
            rule,
            "is out of order",
            ": a",
        ),
        (
            "**Observed baseline**",
            "The **Observed baseline**",
            rule,
            "is missing",
            "## Starting conditions",
        ),
    ];
    assert_faults(&two_plans(), &VALIDATE, FIRST, faults);
    assert_allowed(
        &two_plans(),
        &VALIDATE,
        FIRST,
        &[(out, "   **Out of scope**\n- `src/*`")],
    );
}

#[test]
fn every_span_between_the_markers_is_a_safe_distinct_path() {
    let paths = [
        "/etc/x",
        "~/x",
        "src/",
        "a//b",
        "./a",
        "../a",
        ".git/x",
        "a/.herder/x",
        "a\\b",
        "c:a",
        "a?",
        "[a]",
        "{a}",
    ];
    let paths = paths
        .into_iter()
        .chain(["$a", "a%20", "!(a)", "+(a)", "@(a)", " a"]);
    let mut faults: Vec<Fault> = paths
        .map(|path| ("src/a.rs", path, "plan/write-path", "not a safe", path))
        .collect();
    faults.push((
        "`src/a.rs`",
        "`src/a.rs` (see `src/a.rs`)",
        "plan/write-path",
        "listed twice",
        "see",
    ));
    faults.push((
        "`src/a.rs`",
        "src/a.rs",
        "plan/write-path",
        "there is no write path",
        "Write paths",
    ));
    assert_faults(&two_plans(), &VALIDATE, FIRST, &faults);
    assert_allowed(
        &two_plans(),
        &VALIDATE,
        FIRST,
        &[("`src/a.rs`", "`.github/é x (1).yml`, `@scope/a+b`")],
    );
}

#[test]
fn tables_are_well_formed_and_in_their_places() {
    let (rule, a_table) = (
        "plan/table",
        format!("| ID | Required behavior | Proof |\n| --- | --- | --- |\n{A1}"),
    );
    let faults: &[Fault] = &[
        (PROSE, "| stray | row |", rule, "in no table", "stray"),
        (
            PROSE,
            "| a | b |\n| -- | -- |\n| c | d |",
            rule,
            "in no table",
            "| a",
        ),
        (
            PROSE,
            "| a | b |\n| --- | --- |",
            rule,
            "has no rows",
            "| a",
        ),
        (
            "`sh check.sh`",
            "`ls | wc`",
            rule,
            "7 cells and its header 6",
            "wc",
        ),
        ("exit 0", "**", rule, "an empty cell", "V1"),
        (
            "Required behavior",
            "Required behaviour",
            rule,
            "head it exactly `| ID | Required behavior",
            "| ID",
        ),
        (
            PROSE,
            "| Name | PROBE |\n| --- | --- |\n| a | b |",
            rule,
            "a reserved column or id",
            "PROBE",
        ),
        (
            PROSE,
            "| Name | Note |\n| --- | --- |\n| A7 | b |",
            rule,
            "a reserved column or id",
            "Name",
        ),
        (
            &a_table,
            "It adds up.",
            rule,
            "there is no A table",
            "## Outcome",
        ),
        (PROSE, &a_table, rule, "a second A table", "| ID"),
        (
            PROSE,
            T_TABLE,
            rule,
            "move the T table under `## Verification`",
            "Owner",
        ),
    ];
    assert_faults(&two_plans(), &VALIDATE, FIRST, faults);
    let allowed = [
        ("`sh check.sh`", "`ls \\| wc`"),
        (
            &*a_table,
            "ID | Required behavior | Proof\n:--- | :---: | ---:\nA1 | It adds up. | V1",
        ),
        (PROSE, "| Name | Note |\n| --- | --- |\n| a | b |"),
    ];
    assert_allowed(&two_plans(), &VALIDATE, FIRST, &allowed);
}

#[test]
fn criteria_and_checks_name_each_other() {
    let check = |n: usize| format!("\n| V{n} | final | none | T1 | Look | Fine |");
    let up_to = |last: usize| V1.to_owned() + &(2..=last).map(check).collect::<String>();
    let reference = "plan/reference";
    let faults: &[Fault] = &[
        (
            "| A1 | The",
            "| A01 | The",
            "plan/row-id",
            "`A01` is not an id of this table",
            "A01",
        ),
        (
            A1,
            &format!("{A1}\n| A1 | Again. | V1 |"),
            "plan/row-id",
            "is there twice",
            "Again",
        ),
        (V1, &up_to(65), "plan/row-id", "over 64 V rows", "V65"),
        (
            "right. | V1",
            "right. | V1, V2",
            reference,
            "A1 lists V2, which is no V row",
            "right",
        ),
        (
            "right. | V1",
            "right. | V1, V1",
            reference,
            "distinct V ids",
            "right",
        ),
        (
            "acceptance | A1",
            "acceptance | A1, A2",
            reference,
            "V1 lists A2, which is no A row",
            "check.sh",
        ),
        (
            "acceptance | A1",
            "acceptance | none",
            reference,
            "add A1 to its Criteria",
            "check.sh",
        ),
        (
            V1,
            &format!("{V1}\n| V2 | final | A1 | T1 | Look | Fine |"),
            reference,
            "add V2 to its Proof",
            "right",
        ),
        (
            "| acceptance |",
            "| final |",
            reference,
            "no proof in the `acceptance` phase",
            "right",
        ),
        (
            "| acceptance |",
            "| Acceptance |",
            "plan/phase",
            "write development, acceptance or final",
            "check.sh",
        ),
        (
            "A1 | T1",
            "A1 | T2",
            "plan/toolchain",
            "name one T row",
            "check.sh",
        ),
        (
            "shell | .",
            "shell | ../up",
            "plan/toolchain",
            "the Cwd of T1 is `../up`",
            "shell",
        ),
    ];
    assert_faults(&two_plans(), &VALIDATE, FIRST, faults);
    let allowed = [
        (V1, &*up_to(64)),
        (V1, &(V1.to_owned() + &check(9))),
        ("shell | .", "shell | `web/app`"),
    ];
    assert_allowed(&two_plans(), &VALIDATE, FIRST, &allowed);
}

#[test]
fn a_plan_says_what_it_takes_from_each_dependency_or_that_it_has_none() {
    let (rule, none, row) = (
        "plan/consumes",
        "Dependencies: none.",
        "| 001 | Its result. |",
    );
    let table = format!("| Plan | Consumes |\n| --- | --- |\n{row}");
    let without: &[Fault] = &[
        (
            none,
            "",
            rule,
            "say so with the line",
            "## Starting conditions",
        ),
        (
            none,
            &format!("{none}\n\n{table}"),
            rule,
            "replace this table",
            "Consumes",
        ),
    ];
    assert_faults(&two_plans(), &VALIDATE, FIRST, without);
    let with: &[Fault] = &[
        (
            &table,
            "",
            rule,
            "nothing says what it takes from 001",
            "## Starting conditions",
        ),
        (
            &table,
            &format!("{table}\n\n{none}"),
            rule,
            "the plan has dependencies",
            none,
        ),
        (
            row,
            &format!("{row}\n| 1 | Again. |"),
            rule,
            "is repeated",
            "Again",
        ),
        (
            row,
            "| 003 | Other. |",
            rule,
            "is not in `Depends on`",
            "Other",
        ),
        (
            "on**: 001",
            "on**: none",
            "plan/depends",
            "none here and 001 in the index",
            "Depends on",
        ),
    ];
    assert_faults(&two_plans(), &VALIDATE, SECOND, with);
    let after_marker = (
        " A clean checkout.\n\nDependencies: none.",
        " Dependencies: none.",
    );
    assert_allowed(&two_plans(), &VALIDATE, FIRST, &[after_marker]);
}

#[test]
fn toolchains_may_be_shared_through_the_context() {
    let scratch = two_plans();
    scratch.write(CONTEXT, format!("# Context\n\nFacts.\n\n{T_TABLE}"));
    yoke!(&scratch)
        .run(&VALIDATE)
        .exits(1)
        .says("`T1` is also in CONTEXT.md");
    for plan in [FIRST, SECOND] {
        edit(&scratch, plan, T_TABLE, "");
    }
    let faults: &[Fault] = &[
        (
            "Facts.",
            "| Plan | Consumes |\n| --- | --- |\n| 001 | x |",
            "plan/table",
            "a reserved column",
            "Consumes",
        ),
        ("Facts.", T_TABLE, "plan/table", "a second T table", "Owner"),
        (
            "| T1 |",
            "| T2 |",
            "plan/toolchain",
            "name one T row",
            "check.sh",
        ),
    ];
    assert_faults(&scratch, &VALIDATE, CONTEXT, faults);
}

#[test]
fn the_index_has_one_table_with_a_sound_row_for_each_plan() {
    let (link, header) = (
        "[001](001-step.md)",
        "| Plan | Title | Priority | Effort | Depends on | Status |",
    );
    let faults: &[Fault] = &[
        (
            "| Effort ",
            "| Size ",
            "plan/index",
            "no table has the columns",
            "# Plans",
        ),
        (
            "# Plans",
            &format!("{header}\n{}|", "| --- ".repeat(6)),
            "plan/index",
            "a second table",
            "| Plan",
        ),
        (link, "first", "plan/index", "holds no plan number", "first"),
        (
            "[002](002-step.md)",
            "1",
            "plan/duplicate-id",
            "an earlier row has this number",
            "Step 002",
        ),
        (
            link,
            "[001](001-gone.md)",
            "plan/link",
            "leads to no file",
            "gone",
        ),
        (
            link,
            "[001](002-step.md)",
            "plan/link",
            "is not this plan's file",
            "Step 001",
        ),
        (
            link,
            "[001](../001-step.md)",
            "plan/link",
            "leaves the folder",
            "Step 001",
        ),
        (
            link,
            "[001](https://example.invalid/001-step.md)",
            "plan/link",
            "leaves the folder",
            "Step 001",
        ),
        (
            "[002](002-step.md)",
            "003",
            "plan/link",
            "no file is named `003-….md`",
            "003",
        ),
        (
            "| P1 | S | 001 | TODO |",
            "| TODO |",
            "plan/unindexed",
            "plan 002 has no row",
            "# Plan 002",
        ),
        (
            "| none |",
            "| nothing |",
            "plan/depends",
            "write `none`",
            "nothing",
        ),
        (
            "| none |",
            "| 001 |",
            "plan/depends",
            "it depends on itself",
            "Step 001",
        ),
        (
            "| none |",
            "| 9 |",
            "plan/depends",
            "009, which is not in the index",
            "Step 001",
        ),
        (
            "| none |",
            "| 002 |",
            "plan/cycle",
            "plans 001, 002 depend on each other",
            "Step 001",
        ),
        (
            "TODO",
            "WIP",
            "plan/status",
            "write TODO, IN PROGRESS",
            "WIP",
        ),
        (
            "TODO",
            "REJECTED —",
            "plan/status",
            "add the reason",
            "REJECTED",
        ),
        (
            "TODO",
            "DONE: at last",
            "plan/status",
            "only BLOCKED and REJECTED take a reason",
            "DONE",
        ),
    ];
    assert_faults(&two_plans(), &VALIDATE, INDEX, faults);
    let allowed = [
        (link, "1"),
        (link, "[Plan 1](./001%2Dstep.md#status)"),
        ("| none |", "| — |"),
        ("| 001 | TODO", "| 1 | `In Progress`"),
        ("TODO", "**blocked**: needs a decision"),
        ("TODO", "REJECTED not needed"),
        ("Step 001 | P1 | S", "Another title | high | 3 days"),
        (
            header,
            "| **plan** | TITLE | `Effort` | Priority | depends on | _Status_ |",
        ),
    ];
    assert_allowed(&two_plans(), &VALIDATE, INDEX, &allowed);
}

#[test]
fn each_number_has_one_file_and_other_files_are_left_alone() {
    let scratch = two_plans();
    scratch
        .write("herder-plans/leak/003-later.md", "x")
        .write("herder-plans/notes.md", "x");
    yoke!(&scratch)
        .run(&VALIDATE)
        .exits(0)
        .says("✓ Plans valid — 2 plans, 0 done, 1 ready");
    scratch.write("herder-plans/0001-twin.md", scratch.read(FIRST));
    yoke!(&scratch)
        .run(&VALIDATE)
        .exits(1)
        .says("0001-twin.md; give each plan its own [plan/duplicate-id]");
    std::fs::remove_file(scratch.path().join(INDEX)).unwrap();
    yoke!(&scratch)
        .run(&VALIDATE)
        .exits(1)
        .says("the index is missing");
}

#[cfg(unix)]
#[test]
fn a_link_in_a_files_place_is_refused() {
    for path in [INDEX, FIRST] {
        let scratch = two_plans();
        std::fs::rename(scratch.path().join(path), scratch.path().join("outside.md")).unwrap();
        std::os::unix::fs::symlink("../outside.md", scratch.path().join(path)).unwrap();
        yoke!(&scratch)
            .run(&VALIDATE)
            .exits(1)
            .says("put a regular file in its place [plan/file]");
    }
}

#[test]
fn a_plan_over_the_size_limit_is_refused() {
    let scratch = two_plans();
    edit(&scratch, FIRST, PROSE, &"word ".repeat(220_000));
    yoke!(&scratch)
        .run(&VALIDATE)
        .exits(1)
        .says("over the limit of 1 MiB");
}

#[test]
fn a_v1_plan_is_named_as_such_in_one_error() {
    let scratch = two_plans();
    let sections = [
        "Status",
        "Why this matters",
        "Current state",
        "Scope",
        "Steps",
        "Done criteria",
        "STOP conditions",
    ];
    scratch.write(
        FIRST,
        format!(
            "# Plan 001: Old\n{}",
            sections.map(|name| format!("\n## {name}\n\nx\n")).concat()
        ),
    );
    yoke!(&scratch)
        .run(&VALIDATE)
        .exits(1)
        .says("this is a V1 plan; rewrite it as V2")
        .says("— 1 error\n");
}

#[test]
fn a_plan_done_before_its_dependency_is_only_a_warning() {
    let scratch = two_plans();
    edit(&scratch, INDEX, "001 | TODO", "001 | DONE");
    yoke!(&scratch)
        .run(&VALIDATE)
        .exits(0)
        .says("WARNING")
        .says("[plan/done-early]");
}

#[test]
fn no_damage_to_a_folder_makes_it_panic() {
    let pieces = [
        "|", "`", "```", "\n", "<!--", "-->", "é", "\t", "## ", "**", "\\|", "| --- |", "\r",
        "    ", "> ",
    ];
    let (scratch, mut random) = (two_plans(), fastrand::Rng::with_seed(7));
    let clean = [FIRST, SECOND, INDEX].map(|path| (path, scratch.read(path)));
    for _ in 0..60 {
        for (path, text) in &clean {
            let mut text = text.clone();
            for _ in 0..random.usize(if *path == INDEX { 0..2 } else { 1..8 }) {
                let from = text.floor_char_boundary(random.usize(..text.len()));
                let to = text.floor_char_boundary(from + random.usize(..20));
                text.replace_range(from..to, pieces[random.usize(..pieces.len())]);
            }
            scratch.write(path, text);
        }
        assert!(
            yoke!(&scratch)
                .run(&["plan", "shape", "--format", "json"])
                .code
                <= 1
        );
    }
}
