//! How questions and proposals look in the terminal. The agent's words are made printable here.

use super::turn::Question;
use yoke_core::domain::text::{one_line, printable};
use yoke_core::output::text::{BOLD, DIM, paint, table};
use yoke_plans::source::herder::{Plan, Revised};

pub(super) fn question(number: usize, question: &Question) -> String {
    let mut out = format!(
        "\n{}\n",
        paint(
            BOLD,
            &format!("Question {number}: {}", one_line(&question.text))
        )
    );
    for (choice, position) in question.choices().zip(1..) {
        out += &format!("  {position}. {}", printable(&one_line(choice)));
        if position == 1 {
            out += &format!(
                " (recommended)\n     {}",
                paint(DIM, &one_line(&question.reason))
            );
        }
        out.push('\n');
    }
    out
}

/// The plans that are written or rewired and those that they need, wave by wave; then what each new one
/// promises, with the commands that the proof would run.
pub(super) fn graph(revised: &Revised) -> String {
    let mut rows = Vec::new();
    for (nodes, wave) in revised.after.graph().waves().into_iter().zip(1u32..) {
        for plan in nodes.into_iter().map(|node| &revised.after.plans[node]) {
            let Some(change) = change_to(plan, revised) else {
                continue;
            };
            let cells = [
                &wave.to_string(),
                &plan.id,
                change,
                plan.status.name(),
                &plan.needs.join(", "),
                &plan.title,
            ];
            rows.push(cells.map(str::to_owned).to_vec());
        }
    }
    let header = ["Wave", "Plan", "Change", "Status", "Needs", "Title"];
    let mut out = format!(
        "\n{}\n{}",
        paint(BOLD, "The proposed plans"),
        table(&header, &rows)
    );
    for item in parts(revised).map(Plan::item) {
        out += &format!(
            "\n{}\n",
            paint(BOLD, &format!("{}: {}", item.id, item.title))
        );
        out += &printable(&format!("  writes {}\n", item.scope.join(", ")));
        for criterion in &item.criteria {
            let commands: String = criterion
                .verify
                .iter()
                .map(|command| format!("     runs {command}\n"))
                .collect();
            out += &printable(&format!(
                "  {} {}\n{commands}",
                criterion.id, criterion.text
            ));
        }
    }
    out + "\n"
}

pub(super) fn context(text: &str) -> String {
    let title = paint(BOLD, "CONTEXT.md, which every plan shares, becomes");
    format!("{title}\n{}\n\n", printable(text.trim()))
}

pub(super) fn texts(revised: &Revised) -> String {
    let mut out = String::new();
    for plan in parts(revised) {
        if let Some(body) = &plan.body {
            out += &format!("\n{}\n{}\n", paint(DIM, &plan.path), printable(&body.text));
        }
    }
    out
}

/// What the proposal does to `plan`: nothing, if it only needs it. `None` if it has no part in it.
fn change_to(plan: &Plan, revised: &Revised) -> Option<&'static str> {
    if revised.replaced.iter().any(|(id, _)| *id == plan.id) {
        Some("rewritten")
    } else if revised.parts.iter().any(|(id, _)| *id == plan.id) {
        Some("new")
    } else if revised.rewired.contains(&plan.id) {
        Some("rewired")
    } else if parts(revised).any(|part| part.needs.contains(&plan.id)) {
        Some("")
    } else {
        None
    }
}

fn parts(revised: &Revised) -> impl Iterator<Item = &Plan> {
    revised
        .parts
        .iter()
        .filter_map(|(id, _)| revised.after.plan(id))
}
