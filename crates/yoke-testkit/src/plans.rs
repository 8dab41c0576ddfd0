//! Sample stories and Herder plans.

pub const PRD: &str = ".yoke/prd.yaml";
pub const INDEX: &str = "herder-plans/README.md";

/// An open story, `STORY-<number>`. `more` is further lines of YAML, without their indent.
pub fn story(number: u32, more: &str) -> String {
    let more: String = more.lines().map(|line| format!("  {line}\n")).collect();
    format!(
        "- id: STORY-{number}
  title: Add step {number}
  priority: {number}
  acceptance:
    - A test shows that step {number} runs
    - Step {number} prints its name
  passes: false
{more}"
    )
}

pub fn passing(story: &str) -> String {
    story.replace("passes: false", "passes: true")
}

/// A valid plan that writes one file. `needs` is `none`, or numbers with `, ` between them.
pub fn plan(id: &str, title: &str, needs: &str, writes: &str) -> String {
    let rows: String = needs
        .split(", ")
        .map(|need| format!("\n| {need} | Its result. |"))
        .collect();
    let dependencies = if needs == "none" {
        "Dependencies: none.".into()
    } else {
        format!("| Plan | Consumes |\n| --- | --- |{rows}")
    };
    format!(
        "# Plan {id}: {title}

## Status

- **Priority**: P1
- **Effort**: S
- **Risk**: LOW
- **Depends on**: {needs}
- **Category**: feature
- **Planned at**: commit `0c0ffee`, 2026-01-05
- **Kind**: behavioral
- **Parent objective**: A working shop.

## Outcome and acceptance

| ID | Required behavior | Proof |
| --- | --- | --- |
| A1 | The total is right. | V1 |

## Boundaries

**Write paths**
- `{writes}`

**Out of scope**: Prices.

## Starting conditions

**Observed baseline**: No total.

**Required starting state**: A clean checkout.

{dependencies}

**Expected dependency changes**: none

## Implementation route

Add the sum.

## Verification

| ID | Phase | Criteria | Toolchain | Command | Expected |
| --- | --- | --- | --- | --- | --- |
| V1 | acceptance | A1 | T1 | `sh check.sh` | exit 0 |

| ID | Owner | Cwd | Prerequisites | Probe | Evidence |
| --- | --- | --- | --- | --- | --- |
| T1 | shell | . | none | `sh -c true` | the script |

## Escalation and handoff

Stop if prices must change.
"
    )
}

/// The path of a plan in [`folder`].
pub fn plan_path(id: &str) -> String {
    format!("herder-plans/{id}-step.md")
}

/// The index and the files of a folder, from each plan's id, dependencies, write path and status.
pub fn folder(plans: &[[&str; 4]]) -> Vec<(String, String)> {
    let mut index =
        "# Plans\n\n| Plan | Title | Priority | Effort | Depends on | Status |\n".to_owned();
    index += "| --- | --- | --- | --- | --- | --- |\n";
    let mut files = Vec::new();
    for [id, needs, writes, status] in plans {
        index += &format!("| [{id}]({id}-step.md) | Step {id} | P1 | S | {needs} | {status} |\n");
        files.push((
            plan_path(id),
            plan(id, &format!("Step {id}"), needs, writes),
        ));
    }
    files.push((INDEX.to_owned(), index));
    files
}
