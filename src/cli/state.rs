//! `yoke state`

use super::common::{Exit, FormatArgs, say};
use super::documents::{Output, labelled};
use anyhow::Result;
use std::path::PathBuf;
use yoke_core::change::Repo;
use yoke_core::domain::text::{count, one_line, printable};
use yoke_core::domain::{CheckResult, Note, Report, Severity, short};
use yoke_core::output::text::{BOLD, CAUTION, DIM, paint, table};
use yoke_forge::fold::{self, Folded};
use yoke_forge::{ForgeKind, Settings};
use yoke_plans::source::cloverleaf::document::Document;
use yoke_plans::source::cloverleaf::schema::Schema;
use yoke_plans::trail::Workspace;
use yoke_plans::trail::board::{Board, Row};
use yoke_plans::trail::log::{Log, Moment, log};
use yoke_plans::trail::verify::Machine;

/// Read, verify and fold the trail in .cloverleaf/
#[derive(clap::Args)]
#[command(
    after_help = "These read the work tree together with the state branch, so run `git fetch` first.

Examples:
  yoke state status
  yoke state log APP-001
  yoke state log 42 --ref origin/main
  yoke state verify
  yoke state fold --repo acme/app"
)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show a board of the work
    Status {
        /// List finished work too
        #[arg(long, short)]
        all: bool,
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        output: Output,
    },
    /// Show what happened to an item or a pull request, and why it merged
    Log {
        /// An item's id, or a pull request's number
        #[arg(value_name = "ID|PR")]
        name: String,
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        output: Output,
    },
    Verify(Verify),
    /// Check any files against one of the Standard's schemas
    Validate {
        #[arg(value_enum)]
        schema: Schema,
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        output: FormatArgs,
    },
    /// Bring what the state branch holds to the default branch
    Fold {
        /// Commit to this new branch, for a pull request, and not to the default branch
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
        /// Fold on GitHub with GITHUB_TOKEN, by a pull request if protection refuses a commit
        #[arg(long, value_name = "OWNER/NAME", conflicts_with = "branch")]
        repo: Option<String>,
    },
}

#[derive(clap::Args)]
struct Source {
    /// Read this branch or commit, and not the work tree
    #[arg(long = "ref", value_name = "REF")]
    revision: Option<String>,
}

impl Source {
    fn open(&self) -> Result<Workspace> {
        Workspace::read(self.revision.as_deref())
    }
}

/// Check schemas, references and transitions, and that history was only ever appended to
#[derive(clap::Args)]
struct Verify {
    /// Trust the history up to this commit; repeat it for the state branch
    #[arg(long, value_name = "REF")]
    since: Vec<String>,
    /// A state machine of your own, in the Standard's format, to judge its kind of item by
    #[arg(long, value_name = "FILE")]
    machine: Vec<PathBuf>,
    /// Fail on gaps too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    output: FormatArgs,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    match args.command {
        Command::Status {
            all,
            source,
            output,
        } => {
            let board = source.open()?.board()?;
            output.print(&board, || board_text(&board, all))
        }
        Command::Log {
            name,
            source,
            output,
        } => {
            let workspace = source.open()?;
            let log = log(&workspace.trail, &workspace.policy, &name)?;
            output.print(&log, || log_text(&log))
        }
        Command::Verify(args) => verify(&args),
        Command::Validate {
            schema,
            files,
            output,
        } => {
            let findings = files
                .iter()
                .map(|file| Document::validate(file, schema))
                .collect::<Result<Vec<_>>>()?;
            output.report(&Report::of(vec![CheckResult::ran(
                "schema",
                findings.concat(),
            )]))
        }
        Command::Fold { branch, repo } => {
            let folded = match &repo {
                Some(name) => {
                    let forge =
                        yoke_forge::connect(ForgeKind::GitHub, name, Settings::ENVIRONMENT)?;
                    fold::remotely(&*forge, yoke_gate::CONTEXT)?
                }
                None => fold::locally(&Repo::here()?, branch.as_deref())?,
            };
            say(&printable(&fold_text(&folded, repo.is_none())))?;
            Ok(Exit::Passed)
        }
    }
}

fn verify(args: &Verify) -> Result<Exit> {
    let machines = args
        .machine
        .iter()
        .map(|file| Machine::new(&Document::open(file)?))
        .collect::<Result<Vec<_>>>()?;
    let mut verified = args.source.open()?.verify(&machines, &args.since)?;
    if args.strict {
        verified
            .findings
            .iter_mut()
            .for_each(|finding| finding.severity = finding.severity.max(Severity::Error));
    }
    let counts = [
        (verified.items, "item"),
        (verified.events, "event"),
        (verified.feedback, "feedback file"),
        (verified.records, "record"),
    ];
    let text = format!(
        "Checked {}.",
        counts.map(|(number, noun)| count(number, noun)).join(", ")
    );
    args.output.report(&Report::of(vec![
        CheckResult::ran("state", verified.findings).with_notes(vec![Note::Text { text }]),
    ]))
}

fn board_text(board: &Board, all: bool) -> String {
    let cells = |row: &Row| {
        let pull = row
            .pr
            .and_then(yoke_core::domain::pull_label)
            .unwrap_or_default();
        let [title, last] = [&row.title, row.last.as_ref().unwrap_or(&String::new())]
            .map(|text| yoke_core::domain::text::clip(text, 56));
        let mut status = match &row.reverted_by {
            Some(commit) => format!("{}, reverted in {}", row.status, commit.short()),
            None => row.status.clone(),
        };
        if row.leaked {
            status += ", leak caught";
        }
        vec![
            row.id.clone(),
            row.kind.to_owned(),
            status,
            title,
            pull,
            last,
        ]
    };
    let rows: Vec<_> = board
        .items
        .iter()
        .filter(|row| all || !row.finished || row.reverted_by.is_some())
        .map(cells)
        .collect();
    let finished = board.items.iter().filter(|row| row.finished).count();
    let mut text = if rows.is_empty() {
        String::new()
    } else {
        table(&["ID", "Kind", "Status", "Title", "PR", "Last"], &rows) + "\n"
    };
    text += &match board.items.len() {
        0 => "There is no work yet; `yoke task new TITLE` starts some.\n".to_owned(),
        total => format!(
            "{} open, {finished} finished{}.\n",
            total - finished,
            if all || finished == 0 {
                ""
            } else {
                " (--all lists them)"
            }
        ),
    };
    if board.unfolded > 0 {
        text += &format!(
            "The state branch is ahead by {}; `yoke state fold` brings it over.\n",
            count(board.unfolded, "file")
        );
    }
    text.extend(
        board
            .problems
            .iter()
            .map(|problem| format!("{}: {}\n", paint(CAUTION, "warning"), printable(problem))),
    );
    text
}

fn log_text(log: &Log) -> String {
    let mut text = format!("{}\n{}", paint(BOLD, &log.id), labelled(&log.plan));
    if !log.merge.is_empty() {
        text += &format!(
            "\n{}\n{}",
            paint(BOLD, "Why it merged"),
            labelled(&log.merge)
        );
    }
    let moments = log.moments();
    text += &format!(
        "\n{}\n",
        if moments.is_empty() {
            "Nothing has happened to it yet.".to_owned()
        } else {
            paint(BOLD, "History (UTC)")
        }
    );
    for Moment {
        at,
        headline,
        details,
    } in moments
    {
        let at = at
            .map(|at| at.strftime("%Y-%m-%d %H:%M").to_string())
            .unwrap_or_default();
        text += &format!(
            "  {}  {}\n",
            paint(DIM, &format!("{at:16}")),
            printable(&one_line(&headline))
        );
        text.extend(
            details
                .iter()
                .map(|line| format!("{:22}{}\n", "", printable(&one_line(line)))),
        );
    }
    text
}

fn fold_text(folded: &Folded, local: bool) -> String {
    match folded {
        Folded::NoState(branch) if local => {
            format!(
                "Nothing to fold: this clone has no branch {branch}. If the remote has, fetch it.\n"
            )
        }
        Folded::NoState(branch) => format!("Nothing to fold: there is no branch {branch}.\n"),
        Folded::UpToDate => {
            "Nothing to fold: the default branch has all that the state branch holds.\n".to_owned()
        }
        Folded::Committed {
            branch,
            commit,
            files,
        } => {
            let next = if local {
                format!(" Run `git push origin {branch}` to publish it.")
            } else {
                String::new()
            };
            format!(
                "Folded {} into {branch} as {}.{next}\n",
                count(*files, "file"),
                short(&commit.to_string())
            )
        }
        Folded::Proposed { url, reason } => {
            format!(
                "The default branch refused a commit ({}). The fold waits in {url}\n",
                one_line(reason)
            )
        }
    }
}
