//! The report that ends a run: what changed, what Yoke itself ran, and what the gate said.

use super::{Delivery, Ending, Outcome};
use crate::project::REPORTS;
use anyhow::Result;
use yoke_core::domain::tdd::Run;
use yoke_core::domain::{Decision, Note, Report, short};
use yoke_core::input;
use yoke_core::output::{escape, markdown};
use yoke_core::policy::tests::Role;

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
        let judgement = decision.map(|decision| decision.judgement);
        let outcome = Outcome {
            ending,
            notes: self.notes()?,
            judgement,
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
        if let Some(Report { sections, .. }) = &outcome.judgement {
            text += &format!("### The gate\n\n{}\n", markdown::body(sections));
        }
        for (phase, run) in self.journal.runs.iter().filter(|_| whole) {
            text += &format!(
                "### Output of {phase}: {}\n\n{}\n",
                escape::code(&run.command),
                escape::block("text", &run.output)
            );
        }
        text
    }

    fn notes(&self) -> Result<Vec<Note>> {
        let (case, journal) = (self.tested_case(self.head)?, &self.journal);
        let files = case.change.files.iter().map(|file| {
            let path = file.path();
            let kind = match case.policy.tests.role(path) {
                Role::Test | Role::Runner => "test",
                Role::Source => "source",
                _ if super::fence::is_documentation(path) => "docs",
                _ => "other",
            };
            let frozen = journal.frozen.get(path).filter(|id| {
                file.new
                    .as_ref()
                    .is_some_and(|new| new.id.to_string() == **id)
            });
            let lines = format!("+{} -{}", file.added().count(), file.removed().count());
            vec![
                path.to_owned(),
                kind.to_owned(),
                lines,
                frozen.map_or(String::new(), |id| short(id).to_owned()),
            ]
        });
        let mut files: Vec<_> = files.collect();
        files.sort_by_key(|row| row[1] != "test");
        let runs = journal.runs.iter().map(|(phase, run)| {
            vec![
                phase.clone(),
                run.command.clone(),
                run.exit.to_string(),
                yoke_checks::tdd::tally(Some(run)),
            ]
        });
        let calls = journal.calls.iter().map(|call| {
            let tokens = if call.tokens == 0 {
                "-".into()
            } else {
                call.tokens.to_string()
            };
            vec![
                call.phase.clone(),
                call.result.clone(),
                format!("{} s", call.seconds),
                tokens,
                call.agent.clone(),
            ]
        });
        let tables = [
            table(
                "Changed files",
                &["file", "kind", "lines", "as RED left it"],
                files,
            ),
            table(
                "Tests that Yoke ran",
                &["phase", "command", "end", "tests"],
                runs.collect(),
            ),
            table(
                "Phases",
                &["phase", "result", "time", "tokens", "agent"],
                calls.collect(),
            ),
        ];
        let triage = journal
            .triage
            .iter()
            .map(|triage| format!("Triage: {triage}."));
        let lessons = journal
            .lessons
            .iter()
            .map(|lesson| format!("Lesson: {lesson}"));
        Ok(triage
            .chain(lessons)
            .map(|text| Note::Text { text })
            .chain(tables.into_iter().flatten())
            .collect())
    }
}

fn table(title: &str, header: &[&str], rows: Vec<Vec<String>>) -> Option<Note> {
    let header = header.iter().map(|cell| (*cell).to_owned()).collect();
    (!rows.is_empty()).then(|| Note::Table {
        title: title.into(),
        header,
        rows,
    })
}
