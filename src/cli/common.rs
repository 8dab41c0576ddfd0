//! What the commands share: range and format flags, output, questions and exit statuses.

use anyhow::{Context, Result, bail};
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::PathBuf;
use yoke_checks::{CheckInput, Range};
use yoke_core::change::Repo;
use yoke_core::domain::{Proposal, Report};
use yoke_core::input;
use yoke_core::output::text::{CAUTION, paint};
use yoke_core::output::{self, Format};
use yoke_forge::ForgeKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exit {
    Passed = 0,
    Failed = 1,
    CouldNotRun = 2,
    /// Only a walk of `run-plan` or `loop` ends so.
    Paused = 3,
}

impl Exit {
    pub(super) fn of(report: &Report) -> Self {
        match report.failure() {
            Some(_) => Self::CouldNotRun,
            None if report.passed() => Self::Passed,
            None => Self::Failed,
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum ForgeName {
    Github,
    #[value(alias = "forgejo")]
    Gitea,
}

impl From<ForgeName> for ForgeKind {
    fn from(name: ForgeName) -> Self {
        match name {
            ForgeName::Github => Self::GitHub,
            ForgeName::Gitea => Self::Gitea,
        }
    }
}

#[derive(clap::Args)]
pub(super) struct RangeArgs {
    /// The branch or commit to merge into [default: the default branch]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// The change to judge [default: HEAD]
    #[arg(long, value_name = "REF")]
    pub head: Option<String>,
    /// The work item that the change is for [default: from a `Task:` line or the branch name]
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// A file with the pull request's text, for its `Task:`, `Kind:` and `Changes-Tests:` lines
    #[arg(long, value_name = "FILE")]
    pub body: Option<PathBuf>,
}

impl RangeArgs {
    pub(super) fn range(&self) -> Result<Range> {
        let mut proposal = Proposal::default();
        if let Some(path) = &self.body {
            let name = path.display().to_string();
            let bytes = input::read_file(&name, path, input::MAX_FILE)?
                .with_context(|| format!("{name} does not exist"))?;
            proposal.body = input::text(&name, &bytes)?;
        }
        Ok(Range {
            base: self.base.clone(),
            head: self.head.clone(),
            uncommitted: false,
            task: self.task.clone(),
            proposal,
        })
    }

    pub(super) fn input(&self) -> Result<CheckInput> {
        CheckInput::local(&Repo::here()?, &self.range()?)
    }

    /// For a command that holds the change to its plan.
    pub(super) fn input_with_issues(&self) -> Result<CheckInput> {
        let mut input = self.input()?;
        super::issues::bind(&mut input)?;
        Ok(input)
    }
}

/// The range of a command that can judge the work tree too.
#[derive(clap::Args)]
pub(super) struct WorkArgs {
    #[command(flatten)]
    range: RangeArgs,
    /// Judge the work tree as if all of it were committed, untracked files included
    #[arg(long, conflicts_with = "head")]
    uncommitted: bool,
}

impl WorkArgs {
    pub(super) fn input(&self) -> Result<CheckInput> {
        let range = Range {
            uncommitted: self.uncommitted,
            ..self.range.range()?
        };
        CheckInput::local(&Repo::here()?, &range)
    }

    /// What `judge` gives. Git meanwhile looks for work that is left out, which takes about as long.
    pub(super) fn noting_the_rest<T>(&self, input: &CheckInput, judge: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            let search = scope.spawn(|| !self.uncommitted && leaves_out_work(input));
            let result = judge();
            if matches!(search.join(), Ok(true)) {
                note(
                    "uncommitted changes in your work tree are left out; --uncommitted judges them too",
                );
            }
            note_if_empty(input);
            result
        })
    }
}

/// Someone who has just saved a fix, or a key, would otherwise take the verdict for that file's.
fn leaves_out_work(input: &CheckInput) -> bool {
    let repo = &input.change.repo;
    // With no git program or no work tree there is only the note to lose.
    matches!(repo.resolve("HEAD"), Ok(head) if head == input.change.head)
        && matches!(repo.has_uncommitted_work(), Ok(true))
}

pub(super) fn note_if_dirty(input: &CheckInput) {
    if leaves_out_work(input) {
        note("only commits are proven; the changes in your work tree are left out");
    }
}

pub(super) fn note_if_empty(input: &CheckInput) {
    if input.change.commits.is_empty() {
        note(
            "the head has no commit that the base lacks. Commit your work on a branch, or name a --base.",
        );
    }
}

fn note(text: &str) {
    tell(&format!("{}: {text}\n", paint(CAUTION, "note")));
}

#[derive(clap::Args)]
pub(super) struct FormatArgs {
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

impl FormatArgs {
    /// Prints the report and gives its exit status.
    pub(super) fn report(&self, report: &Report) -> Result<Exit> {
        say(&output::render(report, self.format))?;
        Ok(Exit::of(report))
    }
}

/// Writes to standard output, in colour where that is wanted. A closed pipe is no error.
pub(super) fn say(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the output")
        }
        _ => Ok(()),
    }
}

/// Writes to standard error, where a failure has nowhere to be reported.
pub(super) fn tell(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// Asks at the terminal. Without one, fails with `otherwise`, which names the flag to use.
pub(super) fn ask(question: &str, otherwise: &str) -> Result<String> {
    if !std::io::stdin().is_terminal() {
        bail!("there is no terminal to ask at; {otherwise}");
    }
    tell(&format!("{question} "));
    // Once a program has run, Ctrl-C only sets a flag, which a blocked read would never look at.
    let reader = std::thread::spawn(|| std::io::stdin().lines().next());
    while !reader.is_finished() {
        yoke_core::process::check_interrupt()?;
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let answer = reader
        .join()
        .ok()
        .flatten()
        .with_context(|| format!("no answer was given; {otherwise}"))??;
    Ok(answer.trim().to_owned())
}

/// Whether the user agrees, or has done so with `--yes`.
pub(super) fn confirm(question: &str, yes: bool) -> Result<bool> {
    Ok(yes
        || matches!(
            ask(&format!("{question} [y/N]"), "pass --yes to agree")?
                .to_lowercase()
                .as_str(),
            "y" | "yes"
        ))
}
