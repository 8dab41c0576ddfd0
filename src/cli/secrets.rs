//! `yoke secrets`.

use super::common::{Exit, FormatArgs, say, tell};
use anyhow::{Result, bail};
use std::path::PathBuf;
use yoke_core::domain::text::count;
use yoke_core::domain::{Report, Severity};
use yoke_core::output::text::table;
use yoke_core::policy::secrets::BASELINE;
use yoke_secrets::rules::RULES;
use yoke_secrets::sources::{ScanTarget, Shard};

/// Find credentials in files, staged changes or history, without a network call
#[derive(clap::Args)]
#[command(after_help = "Examples:
  yoke secrets                          the current folder
  yoke secrets --staged                 as a pre-commit hook
  yoke secrets --history --shard 1/4    a quarter of all history
  kubectl get secrets -o yaml | yoke secrets -
  yoke secrets --update-baseline        accept what is there today")]
pub(super) struct Args {
    /// Files and folders, or `-` for standard input [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Scan what the next commit would add
    #[arg(long, group = "source")]
    staged: bool,
    /// Scan every commit that a branch, tag or other ref reaches
    #[arg(long, group = "source")]
    history: bool,
    /// Scan only part I of N of the history
    #[arg(long, value_name = "I/N", requires = "history", conflicts_with_all = ["staged", "no_ignore"])]
    shard: Option<Shard>,
    /// Scan the files that git ignores as well
    #[arg(long, group = "source")]
    no_ignore: bool,
    /// Accept every secret found, by adding its fingerprint to .yoke/secrets-baseline
    #[arg(long, conflicts_with = "format")]
    update_baseline: bool,
    /// List the kinds of credential, and scan nothing
    #[arg(long, exclusive = true)]
    list_rules: bool,
    #[command(flatten)]
    output: FormatArgs,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    if args.list_rules {
        return list_rules();
    }
    let piped = args.paths.iter().any(|path| path.as_os_str() == "-");
    if piped && (args.paths.len() > 1 || args.staged || args.history) {
        bail!("`-` scans standard input alone; scan the rest in a second run");
    }
    let target = ScanTarget::of(if piped { &[] } else { &args.paths })?;
    let progress = |line: String| tell(&format!("{line}\n"));
    let mut result = match args {
        _ if piped => target.standard_input(),
        Args { staged: true, .. } => target.staged(),
        Args { history: true, .. } => target.history(args.shard, &progress),
        _ => target.files(args.no_ignore, &progress),
    }?;
    if args.update_baseline {
        say(&format!(
            "Added {} to {BASELINE}.\n",
            count(target.accept(&result)?, "fingerprint")
        ))?;
        let unscanned: Vec<_> = result
            .findings
            .into_iter()
            .filter(|finding| finding.fingerprint.is_none())
            .collect();
        return args
            .output
            .report(&Report::of(vec![yoke_core::domain::CheckResult::ran(
                result.name,
                unscanned,
            )]));
    }
    yoke_secrets::join_places(&mut result.findings);
    args.output.report(&Report::of(vec![result]))
}

fn list_rules() -> Result<Exit> {
    let rows = RULES.iter().filter_map(|rule| {
        let format = if rule.confirmed {
            "confirmed"
        } else {
            "unconfirmed"
        };
        let name = format!("secret/{}", rule.name);
        Some(
            [
                &name,
                rule.severity.map(Severity::name)?,
                format,
                rule.revoke,
            ]
            .map(str::to_owned)
            .to_vec(),
        )
    });
    say(&table(
        &["rule", "severity", "format", "to revoke"],
        &rows.collect::<Vec<_>>(),
    ))?;
    Ok(Exit::Passed)
}
