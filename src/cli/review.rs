//! `yoke review`: one council member's opinion.

use super::common::{Exit, FormatArgs, RangeArgs, note_if_dirty, note_if_empty};
use super::prove::progress;
use anyhow::Result;
use yoke_core::domain::{Note, Report};
use yoke_core::policy::council::{EVIDENCE_MEMBERS, QA, UI};
use yoke_council::provider::Models;
use yoke_prove::Parts;

/// Ask one council member about the committed change. Records nothing
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  yoke review reviewer --model claude             the `claude` program, as you are signed in
  ANTHROPIC_API_KEY=… yoke review security --model anthropic:MODEL
  OPENAI_BASE_URL=http://localhost:11434/v1 yoke review reviewer --model MODEL
  yoke review qa                                  runs the QA rules; needs no model
  yoke review ui                                  opens the site in a browser; needs no model")]
pub(super) struct Args {
    /// `reviewer`, `security`, `qa`, `ui`, or a member of your own from council.json
    member: String,
    /// The model to ask [default: from YOKE_MODEL and the settings]
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,
    #[command(flatten)]
    range: RangeArgs,
    #[command(flatten)]
    output: FormatArgs,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let mut input = args.range.input_with_issues()?;
    note_if_empty(&input);
    let models = args
        .model
        .iter()
        .fold(Models::from_env(true)?, |models, name| models.forcing(name));
    let member = args.member.as_str();
    if EVIDENCE_MEMBERS.contains(&member) {
        note_if_dirty(&input);
    }
    let (evidence, report) = match member {
        QA => (
            Some(yoke_prove::prove_tests(&input, Parts::Qa, &progress)?),
            None,
        ),
        UI => yoke_prove::ui::review(&input).map(|(evidence, report)| (Some(evidence), report))?,
        _ => (None, None),
    };
    input.evidence = evidence;
    let mut result = yoke_council::consult(&input, member, &models)?;
    result.notes.extend(report.map(|path| Note::Text {
        text: format!("UI report: {}", path.display()),
    }));
    let checks = yoke_checks::mask(&input, vec![result]);
    args.output.report(&Report {
        task: input.item().map(|item| item.id.clone()),
        checks,
    })
}
