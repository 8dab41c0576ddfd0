//! What the commands share: range and format flags, output, questions and exit statuses.

use anyhow::{Context, Result, bail};
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::PathBuf;
use yoke_checks::{CheckInput, Range};
use yoke_core::change::Repo;
use yoke_core::domain::{Proposal, Report};
use yoke_core::input;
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
