//! What `run`, `merge`, `run-plan` and `loop` share: their flags for agents, their progress and their reports.

use super::common::{Exit, say, tell};
use anyhow::Result;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use yoke_agents::deliver::{self, Agents, Delivery, Ending, Outcome, Review};
use yoke_agents::project::Project;
use yoke_agents::runner::{Choice, Runner};
use yoke_agents::walk::{Tally, WalkState, Walked};
use yoke_core::domain::text::{one_line, printable};
use yoke_core::output::text::{self, BAD, BOLD, CAUTION, DIM, GOOD, paint};

#[derive(Default, clap::Args)]
pub(super) struct AgentArgs {
    #[command(flatten)]
    choice: Choice,
    /// Have an agent refactor the code once the tests pass
    #[arg(long)]
    refactor: bool,
    /// Merge nothing unattended that no reviewer has passed
    #[arg(long)]
    review: bool,
    /// The agent that reviews, in place of any configured model; implies --review
    #[arg(long, value_name = "NAME", value_parser = ["claude", "codex", "gemini"])]
    reviewer: Option<String>,
    /// Whether an agent takes the plainest reading of unclear work, or stops [default: `loop.onAmbiguity`, else resolve]
    #[arg(long, value_name = "ACTION", value_parser = ["resolve", "abort"])]
    on_ambiguity: Option<String>,
}

impl AgentArgs {
    pub(super) fn agents<'a>(
        &self,
        project: &Project,
        say: &'a (dyn Fn(&str, &str) + Sync),
    ) -> Result<Agents<'a>> {
        let mut runner = Runner::new(&project.files(), &self.choice)?;
        if let Some(action) = &self.on_ambiguity {
            runner.set_on_ambiguity(action);
        }
        let review = match &self.reviewer {
            Some(agent) => Review::By(agent.clone()),
            None if self.review => Review::Required,
            None => Review::IfSetUp,
        };
        review.require(project, &runner)?;
        let refactor = self.refactor || runner.config().runner.phases.contains_key("refactor");
        Ok(Agents {
            runner,
            refactor,
            review,
            records: true,
            say,
        })
    }
}

/// Readies the repository for a run, and completes what a crash left half landed.
pub(super) fn open(folder: &Path) -> Result<(Project, Vec<String>)> {
    let project = Project::open(folder)?;
    yoke_core::process::sweep_temp_folders();
    if let Some(undone) = project.repo.undo_unfinished_move()? {
        tell(&printable(&format!("{undone}.\n")));
    }
    project.prepare()?;
    let recovered = deliver::recover(&project)?;
    for id in &recovered {
        tell(&printable(&format!(
            "The merge of {id} was cut short, and is now complete.\n"
        )));
    }
    Ok((project, recovered))
}

/// Live progress, a line for each event.
pub(super) struct Console {
    started: Instant,
    /// While a question is open, the lines wait here.
    held: Mutex<Option<String>>,
    last: Mutex<Tally>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Console {
    pub(super) fn start() -> Self {
        Self {
            started: Instant::now(),
            held: Mutex::default(),
            last: Mutex::default(),
        }
    }

    pub(super) fn item(&self, id: &str, text: &str) {
        self.line(&format!(
            "{} {}",
            paint(BOLD, &one_line(id)),
            printable(&one_line(text))
        ));
    }

    pub(super) fn tally(&self, tally: &Tally) {
        if std::mem::replace(&mut *lock(&self.last), tally.clone()) != *tally
            && !tally.running.is_empty()
        {
            let running = Vec::from_iter(tally.running.iter().map(String::as_str)).join(", ");
            self.line(&paint(
                BOLD,
                &one_line(&format!(
                    "{} of {} done; at work: {running}",
                    tally.done, tally.total
                )),
            ));
        }
    }

    fn line(&self, text: &str) {
        let seconds = self.started.elapsed().as_secs();
        let line = format!(
            "{} {text}\n",
            paint(DIM, &format!("{:>2}:{:02}", seconds / 60, seconds % 60))
        );
        match &mut *lock(&self.held) {
            Some(held) => *held += &line,
            None => tell(&line),
        }
    }

    /// Runs `talk` with the terminal to itself.
    pub(super) fn alone<T>(&self, talk: impl FnOnce() -> T) -> T {
        *lock(&self.held) = Some(String::new());
        let result = talk();
        tell(&lock(&self.held).take().unwrap_or_default());
        result
    }
}

/// The evidence, the gate's report, and where the item stands.
pub(super) fn report(delivery: &Delivery, outcome: &Outcome) -> Result<()> {
    let mut out = String::from("\n");
    out.extend(outcome.notes.iter().map(|note| text::note(note) + "\n"));
    if let Some(report) = &outcome.report {
        out += &text::render(report);
        out.push('\n');
    }
    let style = match outcome.ending {
        Ending::Passed { .. } | Ending::StageDone => GOOD,
        Ending::Stopped(_) => CAUTION,
        Ending::Escalated(_) => BAD,
    };
    out += &paint(
        style,
        &one_line(&format!(
            "{} {}",
            delivery.item.id,
            outcome.ending.headline()
        )),
    );
    say(&format!(
        "{out}\n{}\n",
        paint(
            DIM,
            &format!(
                "Branch {}; report in {}",
                delivery.branch(),
                delivery.report_path()
            )
        )
    ))
}

pub(super) fn summary(walked: &Walked) -> (String, Exit) {
    let (style, word, exit) = match walked.state {
        WalkState::Complete => (GOOD, "Complete", Exit::Passed),
        WalkState::Blocked => (BAD, "Blocked", Exit::Failed),
        WalkState::CapReached => (CAUTION, "Stopped at the cap of --max", Exit::Failed),
        WalkState::Paused => (CAUTION, "Paused", Exit::Paused),
    };
    let mut out = format!(
        "{}: {} of {} done.\n",
        paint(style, word),
        walked.tally.done,
        walked.tally.total
    );
    out.extend(
        walked
            .left
            .iter()
            .map(|(id, reason)| format!("  {}\n", printable(&one_line(&format!("{id} {reason}"))))),
    );
    (out, exit)
}
