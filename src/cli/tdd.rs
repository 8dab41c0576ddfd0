//! `yoke tdd`: binds a project to its test runner, and proves a change's tests.

use super::common::{Exit, FormatArgs, WorkArgs, ask, confirm, say, tell};
use super::prove::progress;
use anyhow::{Result, bail};
use yoke_core::change::{Repo, Snapshot};
use yoke_core::domain::text::printable;
use yoke_core::domain::{CheckName, CheckResult, Report};
use yoke_core::policy::stacks::{Binding, binding_path};
use yoke_prove::{Parts, init};

/// Prove a change's tests: red before, green after, and nothing weakened
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  yoke tdd init\n  yoke tdd prove")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Detect how this project is tested, and write it to .forgeplan/tdd/stack.json
    #[command(after_help = "Examples:
  yoke tdd init
  yoke tdd init --yes --test-command 'make check'
  yoke tdd init --yes --language zig --test-command 'zig build test' --test-files 'test/*' --source-files '*.zig'")]
    Init(Init),
    /// Run the tests on both sides of a change, and judge them
    #[command(
        after_help = "It runs in a temporary folder; your work tree is left as it is.

Examples:
  yoke tdd prove
  yoke tdd prove --uncommitted
  yoke tdd prove --base main --head fix-rounding --format json"
    )]
    Prove {
        #[command(flatten)]
        work: WorkArgs,
        #[command(flatten)]
        output: FormatArgs,
    },
}

#[derive(clap::Args)]
struct Init {
    /// Write the file without asking
    #[arg(long, short)]
    yes: bool,
    /// The project's language, in place of the detected one
    #[arg(long, value_name = "NAME")]
    language: Option<String>,
    /// The shell command that runs the tests
    #[arg(long, value_name = "COMMAND")]
    test_command: Option<String>,
    /// The test files, as patterns joined by |
    #[arg(long, value_name = "GLOBS")]
    test_files: Option<String>,
    /// The source files, as patterns joined by |
    #[arg(long, value_name = "GLOBS")]
    source_files: Option<String>,
    /// What a runner that Yoke cannot read prints on a failed assertion
    #[arg(long, value_name = "TEXT")]
    red_confirm: Option<String>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    match args.command {
        Command::Init(args) => bind(args),
        Command::Prove { work, output } => {
            let mut input = work.input()?;
            let prove = || yoke_prove::prove_tests(&input, Parts::Tdd, &progress);
            input.evidence = Some(work.noting_the_rest(&input, prove)?);
            let proof = [CheckName::TDD, CheckName::SHORTCUT];
            let mut checks = yoke_checks::run(&input, |name| proof.contains(name));
            if checks.iter().all(|check| check.name == CheckName::SHORTCUT) {
                checks.insert(0, CheckResult::not_run(CheckName::TDD, dormant(&input)));
            }
            output.report(&Report {
                task: input.item().map(|item| item.id.clone()),
                checks,
            })
        }
    }
}

fn dormant(input: &yoke_checks::CheckInput) -> String {
    if input.policy.tests.stacks.is_empty() {
        format!(
            "the base has no stack; run `yoke tdd init`, and commit {} to it",
            binding_path()
        )
    } else if input.change.files.is_empty() {
        "the head has no changes that the base lacks; name another with --base".into()
    } else {
        "the change touches nothing that tests can tell".into()
    }
}

fn bind(args: Init) -> Result<Exit> {
    let root = Repo::here()
        .and_then(|repo| repo.root())
        .or_else(|_| std::env::current_dir())?;
    let mut proposal = init::propose(&Snapshot::of_folder(&root), args.language.as_deref())?;
    let binding = &mut proposal.binding;
    for (field, given) in [
        (&mut binding.test_command, args.test_command),
        (&mut binding.test_file_glob, args.test_files),
        (&mut binding.source_file_glob, args.source_files),
        (&mut binding.red_confirm, args.red_confirm),
    ] {
        *field = given.unwrap_or(std::mem::take(field));
    }
    complete(binding)?;
    let (path, changes) = (binding_path(), proposal.changes());
    let mut shown = proposal
        .remarks
        .iter()
        .map(|remark| format!("{remark}\n"))
        .collect::<String>();
    if let Some(record) = &proposal.record
        && !changes.is_empty()
    {
        let keys: Vec<_> = changes.iter().map(|(key, _)| *key).collect();
        shown += &format!(
            "Drift: {path} differs from {record} in {}.\n",
            keys.join(", ")
        );
    }
    for (key, value) in proposal.binding.clone().fields() {
        let was = changes
            .iter()
            .find(|(changed, _)| *changed == key)
            .map(|(_, was)| format!("   (was: {was})"));
        shown += &format!("  {key:16}  {value}{}\n", was.unwrap_or_default());
    }
    say(&printable(&shown))?;
    if proposal.existing.is_some() && changes.is_empty() {
        return say(&format!("{path} is up to date.\n")).map(|()| Exit::Passed);
    }
    if !confirm(&format!("Write {path}?"), args.yes)? {
        tell("Nothing was written.\n");
        return Ok(Exit::Failed);
    }
    proposal.write(&root)?;
    say(&format!(
        "Wrote {path}. Commit it to the default branch; `yoke tdd prove` then proves each change.\n"
    ))?;
    Ok(Exit::Passed)
}

/// Asks for what nothing has decided.
fn complete(binding: &mut Binding) -> Result<()> {
    let otherwise = "the stack is not known, so pass --language, or --test-command, --test-files and --source-files";
    if binding.language.is_empty() && binding.test_command.is_empty() {
        let language = ask(
            &format!(
                "No stack was detected. Its language ({} or another)?",
                yoke_lang::preset_names().join(", ")
            ),
            otherwise,
        )?;
        *binding = yoke_lang::preset(&language).unwrap_or(Binding {
            language,
            ..binding.clone()
        });
    }
    for (field, question) in [
        (
            &mut binding.test_command,
            "The command that runs the tests?",
        ),
        (
            &mut binding.test_file_glob,
            "The test files, as patterns joined by |?",
        ),
        (
            &mut binding.source_file_glob,
            "The source files, as patterns joined by |?",
        ),
    ] {
        if field.trim().is_empty() {
            *field = ask(question, otherwise)?;
        }
        if field.is_empty() {
            bail!("the proof cannot do without that; nothing was written");
        }
    }
    Ok(())
}
