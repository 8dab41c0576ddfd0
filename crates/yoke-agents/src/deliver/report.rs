//! The report that ends a run: what changed, what Yoke itself ran, and what the gate said.

use super::{Delivery, Ending, Outcome};
use crate::project::REPORTS;
use anyhow::Result;
use yoke_core::domain::tdd::Run;
use yoke_core::domain::{Decision, Note, Report, short};
use yoke_core::input;
use yoke_core::output::{escape, markdown};
use yoke_core::policy::stacks::Role;

/// The line of progress for a try that was accepted.
pub(super) fn accepted(idle: bool, runs: &[Run]) -> String {
    let tallies: Vec<_> = runs
        .iter()
        .map(|run| yoke_checks::tdd::tally(Some(run)))
        .collect();
    let what = if idle {
        "nothing to change"
    } else {
        "accepted"
    };
    if tallies.is_empty() {
        what.into()
    } else {
        format!("{what} ({})", tallies.join("; "))
    }
}

impl Ending {
    pub fn headline(&self) -> String {
        match self {
            Self::Passed { .. } => "passed, and waits at the final gate".into(),
            Self::StageDone => "finished the phase".into(),
            Self::Stopped(reason) => format!("stopped: {reason}"),
            Self::Escalated(reason) => format!("is escalated: {reason}"),
        }
    }
}

impl Delivery<'_> {
    /// Where the report is, from the repository's root.
    pub fn report_path(&self) -> String {
        format!("{REPORTS}/{}/report.md", self.claim.name)
    }

    pub(super) fn conclude(
        &mut self,
        ending: Ending,
        decision: Option<Decision>,
    ) -> Result<Outcome> {
        self.claim.write(&self.journal)?;
        let outcome = Outcome {
            ending,
            notes: self.notes()?,
            report: decision.map(|decision| decision.report),
        };
        input::write_atomic(
            &self.project.root.join(self.report_path()),
            self.markdown(&outcome, true),
        )?;
        Ok(outcome)
    }

    /// `whole` adds the output of each test run.
    pub(super) fn markdown(&self, outcome: &Outcome, whole: bool) -> String {
        let headline = escape::inline(&format!("{} {}", self.item.id, outcome.ending.headline()));
        let mut text = format!("### {headline}\n\n");
        text.extend(outcome.notes.iter().map(markdown::note));
        if let Some(Report { checks, .. }) = &outcome.report {
            text += &format!("### The gate\n\n{}\n", markdown::body(checks));
        }
        if !whole {
            return text;
        }
        for (phase, run) in &self.journal.runs {
            text += &format!(
                "### Output of {phase}: {}\n\n{}\n",
                escape::code(&run.command),
                escape::block("text", &run.output)
            );
        }
        text
    }

    fn notes(&self) -> Result<Vec<Note>> {
        let mut notes = Vec::new();
        if let Some(triage) = &self.journal.triage {
            notes.push(Note::Text {
                text: format!("Triage: {triage}."),
            });
        }
        for lesson in &self.journal.lessons {
            notes.push(Note::Text {
                text: format!("Lesson: {lesson}"),
            });
        }
        notes.extend(self.files_table()?);
        notes.extend(self.runs_table());
        notes.extend(self.phases_table());
        Ok(notes)
    }

    fn files_table(&self) -> Result<Option<Note>> {
        let input = self.input_with_stack(self.head)?;
        let (mut tests, mut others) = (Vec::new(), Vec::new());
        for file in &input.change.files {
            let path = file.path();
            let (rows, kind) = match input.policy.tests.role(path) {
                Role::Test | Role::Runner => (&mut tests, "test"),
                Role::Source => (&mut others, "source"),
                _ if super::allowed_paths::is_documentation(path) => (&mut others, "docs"),
                _ => (&mut others, "other"),
            };
            let unchanged_since_red = match (self.journal.frozen.get(path), &file.new) {
                (Some(frozen), Some(new)) if new.id.to_string() == *frozen => short(frozen),
                _ => "",
            };
            let lines = format!("+{} -{}", file.added().count(), file.removed().count());
            rows.push(vec![
                path.into(),
                kind.into(),
                lines,
                unchanged_since_red.into(),
            ]);
        }
        tests.append(&mut others);
        Ok(table(
            "Changed files",
            &["file", "kind", "lines", "as RED left it"],
            tests,
        ))
    }

    fn runs_table(&self) -> Option<Note> {
        let mut rows = Vec::new();
        for (phase, run) in &self.journal.runs {
            let tally = yoke_checks::tdd::tally(Some(run));
            rows.push(vec![
                phase.clone(),
                run.command.clone(),
                run.exit.to_string(),
                tally,
            ]);
        }
        table(
            "Tests that Yoke ran",
            &["phase", "command", "end", "tests"],
            rows,
        )
    }

    fn phases_table(&self) -> Option<Note> {
        let mut rows = Vec::new();
        for call in &self.journal.calls {
            let tokens = match call.tokens {
                0 => "-".into(),
                tokens => tokens.to_string(),
            };
            let time = format!("{} s", call.seconds);
            rows.push(vec![
                call.phase.clone(),
                call.result.clone(),
                time,
                tokens,
                call.agent.clone(),
            ]);
        }
        table(
            "Phases",
            &["phase", "result", "time", "tokens", "agent"],
            rows,
        )
    }
}

fn table(title: &str, header: &[&str], rows: Vec<Vec<String>>) -> Option<Note> {
    if rows.is_empty() {
        return None;
    }
    Some(Note::Table {
        title: title.into(),
        header: header.iter().map(|cell| (*cell).to_owned()).collect(),
        rows,
    })
}
